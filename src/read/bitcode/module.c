/* The top level of a module in bitcode. Bodies are stepped over by their length. */
#include "read/bitcode/index.h"
#include "read/body.h"

enum {
    CODE_VERSION = 1,
    CODE_TRIPLE = 2,
    CODE_DATA_LAYOUT = 3,
    CODE_ASSEMBLY = 4,
    CODE_SECTION = 5,
    CODE_VARIABLE = 7,
    CODE_FUNCTION = 8,
    CODE_COMDAT = 12,
    CODE_ALIAS = 14,
    CODE_SOURCE_NAME = 16,
    CODE_INDIRECT_FUNCTION = 18,
};

enum { VERSION_WITH_STRING_TABLE = 2, BITS_PER_INSTRUCTION = 48, SMALLEST_BLOCK_BITS = 96 };

typedef VECTOR(String) StringList;

/* What a symbol needs once all constants are known. */
typedef struct {
    uint64_t value; /* one more than the number of a variable's or an alias's */
    const AttributeSet *attributes;
    uint64_t body;
} Pending;

typedef struct {
    Module *module;
    BitcodeIndex *index;
    String names;
    StringList sections, comdats;
    AttributeGroups groups;
    NamedMetadataList named_metadata;
    VECTOR(Pending) pending; /* by symbol */
    SymbolId last_body;
    bool has_constants;
} ModuleReader;

static String take_name(const ModuleReader *reader, Stream *stream)
{
    uint64_t offset = take(stream), length = take(stream);
    if (offset > reader->names.length || length > reader->names.length - offset)
        refuse_damaged(stream, "a name lies outside the table of strings");
    return (String){reader->names.bytes + offset, length};
}

/* Counted from 1, with 0 for none. */
static String listed_string(const StringList *list, const Stream *stream, uint32_t field)
{
    uint64_t number = operand_at(stream, field);
    if (number > list->count)
        refuse_damaged(stream, "a section or a comdat is not defined");
    return number ? list->items[number - 1] : (String){0};
}

/* Where a kind of record has the fields that all symbols share, or NO_FIELD. */
typedef struct {
    uint32_t linkage, visibility, dso_local, alignment, section, comdat, thread_local;
} SymbolFields;
#define NO_FIELD UINT32_MAX

static Symbol *add_symbol(ModuleReader *reader, Stream *stream, SymbolKind kind, String name,
                          const SymbolFields *fields)
{
    static const uint8_t linkages[] = {
        [2] = LINKAGE_APPENDING,  [3] = LINKAGE_INTERNAL, [7] = LINKAGE_EXTERNAL_WEAK,
        [8] = LINKAGE_COMMON,     [9] = LINKAGE_PRIVATE,  [12] = LINKAGE_AVAILABLE_EXTERNALLY,
        [16] = LINKAGE_WEAK,      [17] = LINKAGE_WEAK,    [18] = LINKAGE_LINK_ONCE,
        [19] = LINKAGE_LINK_ONCE,
    };
    enum { REPLACEABLE = 1 << 8 | 1 << 16 | 1 << 18 }; /* a bit for each */
    uint64_t linkage = operand_at(stream, fields->linkage), visibility = operand_at(stream, fields->visibility);
    if (linkage >= COUNT_OF(linkages) || visibility > VISIBILITY_PROTECTED)
        refuse_damaged(stream, "a linkage or a visibility is unknown");
    if (operand_at(stream, fields->thread_local))
        fail(stream->arena->failure, 0, "thread_local is not supported");
    VECTOR_PUSH(stream->arena, &reader->pending, (Pending){0});
    Symbol *symbol = VECTOR_ADD(stream->arena, &reader->module->symbols);
    *symbol = (Symbol){.name = name,
                       .kind = kind,
                       .linkage = linkages[linkage],
                       .is_replaceable = REPLACEABLE >> linkage & 1,
                       .visibility = (Visibility)visibility,
                       .is_local_to_object = operand_at(stream, fields->dso_local),
                       .alignment = decode_alignment(stream, operand_at(stream, fields->alignment)),
                       .section = listed_string(&reader->sections, stream, fields->section),
                       .comdat = listed_string(&reader->comdats, stream, fields->comdat)};
    return symbol;
}

static Constant last_symbol_address(const ModuleReader *reader, AddressSpace space)
{
    return (Constant){.head = {IR_ADDRESS, 0, pointer_type(space), {reader->module->symbols.count - 1}}};
}

static Constant read_variable(ModuleReader *reader, Stream *stream, String name)
{
    enum { IS_CONSTANT = 1, HAS_VALUE_TYPE = 2, SPACE_SHIFT = 2, EXTERNALLY_INITIALISED_FIELD = 11 };
    static const SymbolFields fields = {
        .linkage = 5, .alignment = 6, .section = 7, .visibility = 8, .thread_local = 9, .comdat = 13, .dso_local = 15};
    Symbol *symbol = add_symbol(reader, stream, SYMBOL_VARIABLE, name, &fields);
    symbol->variable.type = take_type(reader->index, stream);
    uint64_t flags = take(stream);
    if (!(flags & HAS_VALUE_TYPE))
        refuse_damaged(stream, "a variable has no type");
    symbol->variable.is_constant = flags & IS_CONSTANT;
    symbol->variable.space = known_space(flags >> SPACE_SHIFT);
    symbol->variable.is_externally_initialised = operand_at(stream, EXTERNALLY_INITIALISED_FIELD);
    VECTOR_LAST(&reader->pending).value = take(stream);
    return last_symbol_address(reader, symbol->variable.space);
}

static Constant read_alias(ModuleReader *reader, Stream *stream, String name)
{
    static const SymbolFields fields = {.linkage = 5,
                                        .visibility = 6,
                                        .thread_local = 8,
                                        .dso_local = 10,
                                        .alignment = NO_FIELD,
                                        .section = NO_FIELD,
                                        .comdat = NO_FIELD};
    add_symbol(reader, stream, SYMBOL_ALIAS, name, &fields);
    take_type(reader->index, stream);
    AddressSpace space = known_space(take(stream));
    VECTOR_LAST(&reader->pending).value = take(stream) % UINT32_MAX + 1;
    return last_symbol_address(reader, space);
}

static Constant read_function(ModuleReader *reader, Stream *stream, String name)
{
    enum { ATTRIBUTES_FIELD = 6, PROLOGUE_FIELD = 12, PREFIX_FIELD = 15, SPACE_FIELD = 18 };
    static const SymbolFields fields = {.linkage = 5,
                                        .alignment = 7,
                                        .section = 8,
                                        .visibility = 9,
                                        .comdat = 14,
                                        .dso_local = 17,
                                        .thread_local = NO_FIELD};
    const TypeEntry *type = take_type_entry(reader->index, stream);
    uint64_t convention = take(stream);
    bool is_defined = !take(stream);
    if (!is_defined && string_starts_with(name, STRING("llvm.")))
        return named_constant(CONSTANT_INTRINSIC, pointer_type(SPACE_FLAT), name);
    if (operand_at(stream, PROLOGUE_FIELD) || operand_at(stream, PREFIX_FIELD) || operand_at(stream, SPACE_FIELD))
        fail(stream->arena->failure, 0, "@%.*s has a prefix, a prologue or an address space, which is not supported",
             STRING_ARGUMENT(name));
    Symbol *symbol = add_symbol(reader, stream, SYMBOL_FUNCTION, name, &fields);
    symbol->is_defined = is_defined;
    Signature *signature = &symbol->function.signature;
    *signature = (Signature){.convention = find_convention(convention, stream->arena->failure, 0),
                             .result = {.type = type->result},
                             .parameters = NEW_ARRAY(stream->arena, Parameter, type->parameter_count),
                             .parameter_count = type->parameter_count,
                             .fixed_count = type->parameter_count,
                             .is_variadic = type->is_variadic};
    for (uint32_t i = 0; i < type->parameter_count; i++)
        signature->parameters[i] = (Parameter){.type = type->parameters[i]};
    VECTOR_LAST(&reader->pending).attributes =
        apply_attribute_list(reader->index, stream, operand_at(stream, ATTRIBUTES_FIELD), signature);
    return last_symbol_address(reader, SPACE_FLAT);
}

static void read_symbol(ModuleReader *reader, Stream *stream)
{
    if (reader->has_constants)
        refuse_damaged(stream, "a symbol follows the constants");
    String name = take_name(reader, stream);
    Constant value = stream->code == CODE_VARIABLE   ? read_variable(reader, stream, name)
                     : stream->code == CODE_FUNCTION ? read_function(reader, stream, name)
                                                     : read_alias(reader, stream, name);
    VECTOR_PUSH(stream->arena, &reader->index->constants.constants, value);
}

static String take_rest(Stream *stream)
{
    return take_string(stream, operands_left(stream));
}

static void read_module_record(ModuleReader *reader, Stream *stream)
{
    Module *module = reader->module;
    switch (stream->code) {
    case CODE_VERSION:
        if (take(stream) != VERSION_WITH_STRING_TABLE)
            fail(stream->arena->failure, 0, "this version of bitcode is not supported");
        break;
    case CODE_TRIPLE: set_triple(module, take_rest(stream), 0); break;
    case CODE_ASSEMBLY: check_module_assembly(module, take_rest(stream), 0); break;
    case CODE_SOURCE_NAME: module->source_name = take_rest(stream); break;
    case CODE_SECTION: VECTOR_PUSH(stream->arena, &reader->sections, take_rest(stream)); break;
    case CODE_COMDAT: VECTOR_PUSH(stream->arena, &reader->comdats, take_name(reader, stream)); break;
    case CODE_VARIABLE:
    case CODE_FUNCTION:
    case CODE_ALIAS: read_symbol(reader, stream); break;
    case CODE_INDIRECT_FUNCTION: fail(stream->arena->failure, 0, "ifunc is not supported");
    }
}

static void read_metadata_kinds(BitcodeIndex *index, Stream *stream)
{
    while (next_record(stream)) {
        uint64_t number = take(stream);
        Attachment kind = find_attachment(take_rest(stream));
        if (kind)
            *integer_map_slot(stream->arena, &index->attachments, number) = kind;
    }
}

/* Bodies come in the order of their functions. */
static void note_body(ModuleReader *reader, const Stream *outer)
{
    const Module *module = reader->module;
    do
        if (++reader->last_body >= module->symbols.count)
            refuse_damaged(outer, "a body belongs to no function");
    while (!symbol_at(module, reader->last_body)->is_defined);
    reader->pending.items[reader->last_body].body = outer->start;
    symbol_at(module, reader->last_body)->function.body_size =
        (uint32_t)((outer->position - outer->start) / BITS_PER_INSTRUCTION);
}

static void read_inner_block(ModuleReader *reader, const Stream *outer)
{
    BitcodeIndex *index = reader->index;
    Stream stream = open_found_block(outer);
    switch (outer->code) {
    case BLOCK_INFORMATION: read_block_information(&index->file, &stream); break;
    case BLOCK_TYPES: read_type_block(reader->module, index, &stream); break;
    case BLOCK_ATTRIBUTE_GROUPS: read_attribute_groups(index, &reader->groups, &stream); break;
    case BLOCK_ATTRIBUTE_LISTS: read_attribute_lists(index, &reader->groups, &stream); break;
    case BLOCK_METADATA_KINDS: read_metadata_kinds(index, &stream); break;
    case BLOCK_METADATA: read_metadata_block(&index->metadata, &stream, &reader->named_metadata); break;
    case BLOCK_BUNDLE_TAGS: index->bundle_tags = outer->start; break;
    case BLOCK_FUNCTION: note_body(reader, outer); break;
    case BLOCK_CONSTANTS:
        reader->has_constants = true;
        read_constant_block(reader->module, &index->constants, &stream);
        break;
    case BLOCK_SCOPE_NAMES:
        while (next_record(&stream))
            VECTOR_PUSH(stream.arena, &index->scope_names, take_rest(&stream));
        break;
    }
}

static void finish_symbols(ModuleReader *reader, const Stream *stream)
{
    Module *module = reader->module;
    module->source->definitions = NEW_ZEROS(module->arena, Definition, module->symbols.count);
    for (SymbolId id = 1; id < module->symbols.count; id++) {
        const Pending *pending = &reader->pending.items[id];
        const Symbol *symbol = symbol_at(module, id);
        const Constant *value = pending->value ? find_constant(&reader->index->constants, pending->value - 1) : NULL;
        if ((pending->value && !value) || (symbol->is_defined && !pending->body))
            refuse_damaged(stream, "a symbol's value or body is missing");
        module->source->definitions[id].position = pending->body;
        if (symbol->kind == SYMBOL_FUNCTION)
            finish_function(module, id, pending->attributes);
        else if (symbol->kind == SYMBOL_VARIABLE)
            finish_variable(module, id, value);
        else
            finish_alias(module, id, value);
    }
}

/* The symbol's number, and then pairs of a kind and a node. */
static void read_attachments(ModuleReader *reader, const MetadataReader *metadata, Stream *record)
{
    const Constant *address = find_constant(&reader->index->constants, take(record));
    while (address && address->head.operation == IR_ADDRESS && operands_left(record)) {
        Attachment kind = integer_map_get(&reader->index->attachments, take(record));
        attach_to_symbol(symbol_at(reader->module, address->head.immediate), metadata, kind,
                         (MetadataNode)take(record) + 1);
    }
}

static void read_named_metadata(ModuleReader *reader)
{
    Module *module = reader->module;
    const MetadataTable *table = &reader->index->metadata;
    MetadataReader metadata = bitcode_metadata_reader(table, module->arena);
    FOR_EACH (named, &reader->named_metadata) {
        Stream record = read_record_at(&table->block, named->position, module->arena);
        if (!named->name.length)
            read_attachments(reader, &metadata, &record);
        while (named->name.length && operands_left(&record))
            apply_named_metadata(module, &metadata, named->name, (MetadataNode)take(&record) + 1);
    }
}

/* A wrapper says where the bitcode proper is. */
static Bitstream unwrap(String input, Failure *failure)
{
    struct {
        uint32_t magic, version, offset, size;
    } wrapper = {.size = (uint32_t)input.length};
    if (input.bytes[0] != 'B')
        memcpy(&wrapper, input.bytes, MINIMUM(sizeof wrapper, input.length));
    if ((uint64_t)wrapper.offset + wrapper.size > input.length)
        fail(failure, 0, "the bitcode ends too soon");
    return (Bitstream){.bytes = (const uint8_t *)input.bytes + wrapper.offset, .size = wrapper.size};
}

/* The symbols' names are in a block after the module's. Gives where the module starts. */
static uint64_t find_module(ModuleReader *reader)
{
    Stream file = open_file(&reader->index->file, reader->module->arena);
    uint64_t start = 0;
    while (file.position + SMALLEST_BLOCK_BITS <= file.end && next_entry(&file) == FOUND_BLOCK) {
        if (file.code == BLOCK_MODULE && start)
            fail(file.arena->failure, 0, "the bitcode holds more than one module");
        if (file.code == BLOCK_MODULE)
            start = file.start;
        if (file.code != BLOCK_STRINGS)
            continue;
        Stream strings = open_found_block(&file);
        if (next_record(&strings) && start)
            reader->names = strings.blob;
    }
    if (!start || !reader->names.bytes)
        refuse_damaged(&file, "it has no module or no names, or is older than LLVM 5");
    return start;
}

/* It comes after the types, which need it, and before the symbols. */
static void read_data_layout(Module *module, Stream stream)
{
    while (next_record(&stream) && stream.code != CODE_VARIABLE && stream.code != CODE_FUNCTION) {
        if (stream.code == CODE_DATA_LAYOUT) {
            set_data_layout(module, take_rest(&stream), 0);
            return;
        }
    }
}

enum { BYTES_PER_NAME = 20, MOST_EXPECTED_SYMBOLS = 2048 };

void read_bitcode_module(Module *module)
{
    BitcodeIndex *index = NEW_ZEROS(module->arena, BitcodeIndex, 1);
    ModuleReader reader = {.module = module, .index = index};
    module->source->bitcode = index;
    index->file = unwrap(module->source->input, module->arena->failure);
    index->metadata.constants = &index->constants;
    Stream stream = open_block(&index->file, find_module(&reader), module->arena);
    size_t expected_symbols = MINIMUM(reader.names.length / BYTES_PER_NAME, MOST_EXPECTED_SYMBOLS);
    VECTOR_RESERVE(module->arena, &module->symbols, expected_symbols);
    VECTOR_RESERVE(module->arena, &reader.pending, expected_symbols);
    VECTOR_PUSH(module->arena, &reader.pending, (Pending){0});
    read_data_layout(module, stream);
    for (Found found; (found = next_entry(&stream)) != FOUND_END;) {
        if (found == FOUND_RECORD)
            read_module_record(&reader, &stream);
        else
            read_inner_block(&reader, &stream);
    }
    index->intrinsics = NEW_ZEROS(module->arena, atomic_uint, index->constants.constants.count);
    finish_symbols(&reader, &stream);
    read_named_metadata(&reader);
}
