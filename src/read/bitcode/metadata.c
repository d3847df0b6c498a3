/* Metadata in bitcode. A node is known by one more than its number. */
#include "read/bitcode/index.h"

enum {
    CODE_VALUE = 2,
    CODE_NODE = 3,
    CODE_NAME = 4,
    CODE_DISTINCT_NODE = 5,
    CODE_KIND = 6,
    CODE_NAMED_NODE = 10,
    CODE_FILE = 16,
    CODE_SUBPROGRAM = 21,
    CODE_LEXICAL_BLOCK = 22,
    CODE_LEXICAL_BLOCK_FILE = 23,
    CODE_STRINGS = 35,
    CODE_DECLARATION_ATTACHMENT = 36,
    CODE_INDEX_OFFSET = 38,
    CODE_INDEX = 39,
};

/* The blob has the lengths, packed, and then the characters. */
static void read_strings(MetadataTable *table, Stream *stream)
{
    uint64_t count = take(stream), offset = take(stream);
    if (!stream->blob.length || offset > stream->blob.length || count > 2 * offset)
        refuse_damaged(stream, "the metadata's strings are too short");
    uint64_t blob = (uint64_t)((const uint8_t *)stream->blob.bytes - stream->file->bytes), position = 8 * blob;
    VECTOR_RESERVE(stream->arena, &table->entries, table->entries.count + 2 * count);
    for (; count; count--) {
        uint64_t length = read_variable_at(stream, &position, 6);
        if (length > stream->blob.length - offset)
            refuse_damaged(stream, "the metadata's strings are too short");
        table->entries.items[table->entries.count++] = (MetadataEntry){blob + offset, (uint32_t)length, true};
        offset += length;
    }
}

void read_metadata_block(MetadataTable *table, Stream *stream, NamedMetadataList *named)
{
    String name = {0};
    if (table->entries.count)
        refuse_damaged(stream, "there are two blocks of metadata");
    while (next_record(stream)) {
        switch (stream->code) {
        case CODE_STRINGS: read_strings(table, stream); break;
        case CODE_NAME: name = take_string(stream, operands_left(stream)); break;
        case CODE_NAMED_NODE:
            if (named && is_wanted_metadata(name))
                VECTOR_PUSH(stream->arena, named, (NamedMetadata){name, stream->start});
            break;
        case CODE_DECLARATION_ATTACHMENT:
            if (named)
                VECTOR_PUSH(stream->arena, named, (NamedMetadata){.position = stream->start});
            break;
        case CODE_KIND:
        case CODE_INDEX_OFFSET:
        case CODE_INDEX: break;
        default: VECTOR_PUSH(stream->arena, &table->entries, (MetadataEntry){.position = stream->start});
        }
    }
    if (table->entries.count || (named && named->count))
        table->block = *stream;
}

/* Gives the node's record, or else its string. */
static Stream read_node(const MetadataTable *table, uint64_t node, Arena *arena, String *string)
{
    uint64_t number = node - 1;
    if (table->outer && number < table->outer->entries.count)
        table = table->outer;
    else if (table->outer)
        number -= table->outer->entries.count;
    if (number >= table->entries.count)
        fail(arena->failure, 0, "the bitcode is damaged: a metadata node is not defined");
    const MetadataEntry *entry = &table->entries.items[number];
    if (!entry->is_string)
        return read_record_at(&table->block, entry->position, arena);
    *string = (String){(const char *)table->block.file->bytes + entry->position, entry->length};
    return (Stream){0};
}

MetadataItem read_metadata_item(const MetadataTable *table, MetadataNode node, Arena *arena)
{
    MetadataItem item = {0};
    if (!node)
        return item;
    Stream record = read_node(table, node, arena, &item.string);
    const Constant *value = record.code == CODE_VALUE ? find_constant(table->constants, operand_at(&record, 1)) : NULL;
    if (value)
        return (MetadataItem){.type = value->head.type, .bits = value->head.operation == IR_CONSTANT ? value->bits : 0};
    item.node = item.string.bytes ? 0 : node;
    return item;
}

static MetadataTuple read_bitcode_tuple(const MetadataReader *reader, MetadataNode node)
{
    String unused;
    Stream record = read_node(reader->context, node, reader->arena, &unused);
    MetadataTuple tuple = {0};
    if (record.code != CODE_NODE && record.code != CODE_DISTINCT_NODE)
        return tuple;
    VECTOR_RESERVE(reader->arena, &tuple, operands_left(&record));
    while (operands_left(&record))
        tuple.items[tuple.count++] = read_metadata_item(reader->context, (MetadataNode)take(&record), reader->arena);
    return tuple;
}

/* Instructions carry their own line and column, so only scopes and files are asked for. */
static DebugNode read_bitcode_debug_node(const MetadataReader *reader, MetadataNode number)
{
    String unused;
    Stream record = read_node(reader->context, number, reader->arena, &unused);
    DebugNode node = {0};
    if (record.code == CODE_FILE) {
        node.names.name =
            read_metadata_item(reader->context, (MetadataNode)operand_at(&record, 1), reader->arena).string;
        node.names.directory =
            read_metadata_item(reader->context, (MetadataNode)operand_at(&record, 2), reader->arena).string;
    } else if (record.code == CODE_SUBPROGRAM) {
        node.file = (MetadataNode)operand_at(&record, 4);
        node.line = (uint32_t)operand_at(&record, 5);
    } else if (record.code == CODE_LEXICAL_BLOCK || record.code == CODE_LEXICAL_BLOCK_FILE) {
        node.file = (MetadataNode)operand_at(&record, 2);
    }
    return node;
}

MetadataReader bitcode_metadata_reader(const MetadataTable *table, Arena *arena)
{
    return (MetadataReader){read_bitcode_tuple, read_bitcode_debug_node, table, arena};
}
