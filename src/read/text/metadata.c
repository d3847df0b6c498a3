/* Metadata in text. A node is known by the location of the ! that opens it. */
#include "read/text/parser.h"

MetadataNode parse_metadata_node(Parser *parser)
{
    Scanner *scanner = &parser->scanner;
    accept_word(scanner, "distinct");
    Location location = location_of(scanner);
    if (*scanner->at != '!')
        refuse_unexpected(scanner, "metadata");
    if (is_digit(scanner->at[1])) {
        Name name = scan_name(scanner);
        MetadataNode node = find_name(&parser->index->metadata, name);
        if (!node)
            REFUSE_AT(scanner, location, "!%.*s is not defined", STRING_ARGUMENT(name.text));
        return node;
    }
    skip_word(scanner, word_at(scanner->at + 1));
    if (*scanner->at != '{' && *scanner->at != '(')
        refuse_unexpected(scanner, "a metadata node");
    skip_brackets(scanner);
    return location;
}

MetadataItem parse_metadata_item(Parser *parser)
{
    Scanner *scanner = &parser->scanner;
    if (scanner->at[0] == '!' && scanner->at[1] == '"') {
        scanner->at++;
        return (MetadataItem){.string = scan_string(scanner)};
    }
    if (*scanner->at == '!' || is_at_word(scanner, "distinct"))
        return (MetadataItem){.node = parse_metadata_node(parser)};
    if (accept_word(scanner, "null"))
        return (MetadataItem){0};
    Constant value = parse_constant(parser, parse_type(parser));
    return (MetadataItem){.type = value.head.type, .bits = value.head.operation == IR_CONSTANT ? value.bits : 0};
}

Attachment parse_attachment(Parser *parser, MetadataNode *node)
{
    Scanner *scanner = &parser->scanner;
    scanner->at++;
    Attachment kind = accept_word(scanner, "dbg") ? ATTACHED_LOCATION : find_attachment(scan_bare_name(scanner).text);
    *node = parse_metadata_node(parser);
    return kind;
}

static MetadataTuple read_text_tuple(const MetadataReader *reader, MetadataNode node)
{
    Parser parser = parser_at(reader->context, node, reader->arena);
    MetadataTuple tuple = {0};
    expect(&parser.scanner, '!');
    if (!accept(&parser.scanner, '{') || accept(&parser.scanner, '}'))
        return tuple;
    do
        VECTOR_PUSH(reader->arena, &tuple, parse_metadata_item(&parser));
    while (accept(&parser.scanner, ','));
    expect(&parser.scanner, '}');
    return tuple;
}

static void parse_debug_field(Parser *parser, DebugNode *node)
{
    Scanner *scanner = &parser->scanner;
    String field = word_at(scanner->at);
    skip_word(scanner, field);
    if (!accept(scanner, ':'))
        return;
    if (string_is(field, "line"))
        node->line = (uint32_t)scan_number(scanner);
    else if (string_is(field, "column"))
        node->column = (uint32_t)scan_number(scanner);
    else if (string_is(field, "scope"))
        node->scope = parse_metadata_item(parser).node;
    else if (string_is(field, "file"))
        node->file = parse_metadata_item(parser).node;
    else if (string_is(field, "filename"))
        node->names.name = scan_string(scanner);
    else if (string_is(field, "directory"))
        node->names.directory = scan_string(scanner);
}

static DebugNode read_text_debug_node(const MetadataReader *reader, MetadataNode location)
{
    Parser parser = parser_at(reader->context, location, reader->arena);
    Scanner *scanner = &parser.scanner;
    DebugNode node = {0};
    skip_word(scanner, word_at(scanner->at + 1));
    for (bool has_more = accept(scanner, '('); has_more; has_more = accept(scanner, ',')) {
        parse_debug_field(&parser, &node);
        while (*scanner->at != ',' && *scanner->at != ')')
            skip_token(scanner);
    }
    return node;
}

MetadataReader text_metadata_reader(const Module *module, Arena *arena)
{
    return (MetadataReader){read_text_tuple, read_text_debug_node, module, arena};
}
