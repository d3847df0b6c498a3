/* Types, with the typed pointers of older LLVM. */
#include "read/text/parser.h"

Parser parser_at(const Module *module, Location location, Arena *arena)
{
    String input = module->source->input;
    return (Parser){.scanner = {input.bytes + location - 1, input.bytes, input.bytes + input.length, arena},
                    .module = module,
                    .index = module->source->text};
}

void enter_nesting(Parser *parser)
{
    if (is_too_deep(parser->module, ++parser->depth))
        REFUSE_HERE(&parser->scanner, "this is nested more than %d deep", DEEPEST_NESTING);
}

AddressSpace parse_address_space(Parser *parser)
{
    Scanner *scanner = &parser->scanner;
    expect(scanner, '(');
    AddressSpace space;
    if (*scanner->at == '"') { /* the data layout's space for allocas, globals or programs */
        String name = scan_string(scanner);
        space = string_is(name, "A") ? SPACE_PRIVATE : string_is(name, "G") ? SPACE_GLOBAL : SPACE_FLAT;
    } else {
        space = known_space(scan_number(scanner));
    }
    expect(scanner, ')');
    return space;
}

uint32_t parse_alignment(Parser *parser)
{
    Location location = location_of(&parser->scanner);
    return checked_alignment(scan_number(&parser->scanner), parser->scanner.arena->failure, location);
}

static Type parse_struct_type(Parser *parser, bool is_packed)
{
    Scanner *scanner = &parser->scanner;
    IndexVector members = {0};
    expect(scanner, '{');
    if (!accept(scanner, '}')) {
        do
            VECTOR_PUSH(scanner->arena, &members, parse_type(parser));
        while (accept(scanner, ','));
        expect(scanner, '}');
    }
    if (is_packed)
        expect(scanner, '>');
    return make_struct_type(parser->module, members.items, members.count, is_packed, scanner->arena->failure,
                            location_of(scanner));
}

/* After the opening bracket of an array or a vector. */
static Type parse_sequence_type(Parser *parser, char closing)
{
    Scanner *scanner = &parser->scanner;
    Location location = location_of(scanner);
    if (is_at_word(scanner, "vscale"))
        REFUSE_HERE(scanner, "amdgcn has no scalable vectors");
    uint64_t count = scan_number(scanner);
    expect(scanner, 'x');
    Type element = parse_type(parser);
    expect(scanner, closing);
    if (closing == '>')
        return make_vector_type(element, count, scanner->arena->failure, location);
    return make_array_type(parser->module, element, count, scanner->arena->failure, location_of(scanner));
}

/* A type that is met again while it is read counts as opaque, which is all that a typed pointer needs. */
Type read_named_type(const Parser *parser, NamedType *named)
{
    if (!named->type) {
        Parser inner = parser_at(parser->module, named->definition, parser->scanner.arena);
        inner.depth = parser->depth;
        named->type = TYPE_OPAQUE;
        enter_nesting(&inner);
        Type type = accept_word(&inner.scanner, "opaque") ? TYPE_OPAQUE : parse_type(&inner);
        if (location_of(&inner.scanner) != named->end)
            refuse_unexpected(&inner.scanner, "a definition or a declaration");
        named->type = type ? type : TYPE_OPAQUE;
    }
    return named->type;
}

static __attribute__((noinline)) Type parse_type_name(Parser *parser)
{
    Scanner *scanner = &parser->scanner;
    Location location = location_of(scanner);
    Name name = scan_name(scanner);
    uint32_t number = find_name(&parser->index->type_numbers, name);
    if (!number)
        REFUSE_AT(scanner, location, "the type %%%.*s is not defined", STRING_ARGUMENT(name.text));
    if (*scanner->at == '*' || is_at_word(scanner, "addrspace"))
        return TYPE_OPAQUE;
    return read_named_type(parser, &parser->index->types.items[number - 1]);
}

static __attribute__((noinline)) Type parse_rare_type(Parser *parser)
{
    static const struct {
        char name[12];
        Type type;
    } rows[] = {
        {"bfloat", TYPE_BF16},      {"fp128", TYPE_F128},  {"label", TYPE_LABEL},     {"metadata", TYPE_METADATA},
        {"ppc_fp128", TYPE_OPAQUE}, {"token", TYPE_TOKEN}, {"x86_fp80", TYPE_OPAQUE},
    };
    Scanner *scanner = &parser->scanner;
    if (accept_word(scanner, "target")) {
        Location location = location_of(scanner);
        expect(scanner, '(');
        String name = scan_string(scanner);
        if (!string_is(name, "amdgcn.named.barrier"))
            REFUSE_AT(scanner, location, "the type target(\"%.*s\") is not supported", STRING_ARGUMENT(name));
        while (!accept(scanner, ')'))
            skip_token(scanner);
        return TYPE_NAMED_BARRIER;
    }
    __typeof__(&rows[0]) row = ACCEPT_ROW(scanner, rows);
    if (!row)
        refuse_unexpected(scanner, "a type");
    return row->type;
}

/* A long type mostly comes several times in a row, so the last one is kept with its text. */
static Type parse_compound_type(Parser *parser)
{
    Scanner *scanner = &parser->scanner;
    const char *start = scanner->at;
    if (parser->last_compound &&
        string_starts_with((String){start, (size_t)(scanner->end - start)}, parser->last_compound_text)) {
        move_to(scanner, start + parser->last_compound_text.length);
        return parser->last_compound;
    }
    enter_nesting(parser);
    Type type;
    if (accept(scanner, '['))
        type = parse_sequence_type(parser, ']');
    else if (accept(scanner, '<'))
        type = *scanner->at == '{' ? parse_struct_type(parser, true) : parse_sequence_type(parser, '>');
    else
        type = parse_struct_type(parser, false);
    leave_nesting(parser);
    String text = {start, (size_t)(scanner->at - start)};
    if (!memchr(text.bytes, ';', text.length)) { /* a comment at its end might go on differently */
        parser->last_compound = type;
        parser->last_compound_text = text;
    }
    return type;
}

static inline __attribute__((always_inline)) Type parse_base_type(Parser *parser)
{
    Scanner *scanner = &parser->scanner;
    switch (*scanner->at) {
    case 'i':
        if (accept_word(scanner, "i32"))
            return TYPE_I32;
        /* fall through */
    case 'b': /* a byte type only differs in what optimisers may assume */
        if (is_digit(scanner->at[1])) {
            Location location = location_of(scanner);
            scanner->at++;
            return make_integer_type(scan_number(scanner), scanner->arena->failure, location);
        }
        break;
    case 'p':
        if (accept_word(scanner, "ptr"))
            return pointer_type(accept_word(scanner, "addrspace") ? parse_address_space(parser) : SPACE_FLAT);
        break;
    case 'f': return accept_word(scanner, "float") ? TYPE_F32 : parse_rare_type(parser);
    case 'h': return accept_word(scanner, "half") ? TYPE_F16 : parse_rare_type(parser);
    case 'd': return accept_word(scanner, "double") ? TYPE_F64 : parse_rare_type(parser);
    case 'v': return accept_word(scanner, "void") ? TYPE_VOID : parse_rare_type(parser);
    case '%': return parse_type_name(parser);
    case '[':
    case '<':
    case '{': return parse_compound_type(parser);
    }
    return parse_rare_type(parser);
}

static Type parse_function_type(Parser *parser, Type result)
{
    Scanner *scanner = &parser->scanner;
    uint32_t count = 0;
    bool is_variadic = false;
    enter_nesting(parser);
    if (*scanner->at != ')') {
        do {
            if ((is_variadic = accept_word(scanner, "...")))
                break;
            parse_type(parser);
            count++;
        } while (accept(scanner, ','));
    }
    expect(scanner, ')');
    leave_nesting(parser);
    parser->result_type = result;
    parser->fixed_count = count;
    parser->is_variadic = is_variadic;
    return TYPE_FUNCTION;
}

/* What makes a typed pointer or a function of the type before it. */
static __attribute__((noinline)) Type parse_suffixes(Parser *parser, Type type)
{
    Scanner *scanner = &parser->scanner;
    for (;;) {
        if (accept(scanner, '*')) {
            type = pointer_type(SPACE_FLAT);
        } else if (accept_word(scanner, "addrspace")) {
            type = pointer_type(parse_address_space(parser));
            expect(scanner, '*');
        } else if (accept(scanner, '(')) {
            type = parse_function_type(parser, type);
        } else {
            return type;
        }
    }
}

Type parse_type(Parser *parser)
{
    Type type = parse_base_type(parser);
    const char *next = parser->scanner.at;
    return UNLIKELY(*next == '*' || *next == '(' || (next[0] == 'a' && next[1] == 'd')) ? parse_suffixes(parser, type)
                                                                                        : type;
}
