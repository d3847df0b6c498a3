/* Joins several inputs into one module, without reading a body.
 *
 * Each input is read as a module of its own, a part. The whole gets one symbol for each name that the parts share, and
 * one for each of their internal symbols. A part keeps a table from its own numbers to the whole's, so that a body,
 * whenever it is read, comes out naming the whole's symbols. What no one asks for is therefore never read.
 *
 * Where several parts define a name, the strongest definition wins: see Strength. */
#include "read/link.h"
#include "read/source.h"

enum { SYMBOLS_ADDED_LATER = 4 }; /* by the compiler: room for them spares a copy of all */

typedef enum { DECLARED, COPIED, FROM_LIBRARY, IF_NEEDED, WEAK, STRONG } Strength;

typedef struct {
    Module *whole;
    VECTOR(Definition) definitions; /* by the whole's symbols */
    StringMap shared;               /* the symbols that are not internal */
} Linker;

static Strength strength_of(const Symbol *symbol)
{
    if (!symbol->is_defined)
        return DECLARED;
    if (symbol->is_from_library)
        return FROM_LIBRARY;
    switch (symbol->linkage) {
    case LINKAGE_AVAILABLE_EXTERNALLY: return COPIED;
    case LINKAGE_LINK_ONCE: return IF_NEEDED;
    case LINKAGE_WEAK:
    case LINKAGE_COMMON: return WEAK;
    default: return STRONG;
    }
}

static void check_agreement(const Symbol *known, const Symbol *other, Failure *failure)
{
    if (strength_of(known) == STRONG && strength_of(other) == STRONG)
        fail(failure, other->location, "@%.*s is defined in two inputs", STRING_ARGUMENT(other->name));
    if (known->kind == SYMBOL_ALIAS || other->kind == SYMBOL_ALIAS)
        return;
    if (known->kind != other->kind)
        fail(failure, other->location, "@%.*s is a function in one input and a variable in another",
             STRING_ARGUMENT(other->name));
    if (known->kind == SYMBOL_VARIABLE && known->variable.space != other->variable.space)
        fail(failure, other->location, "@%.*s is in another address space in an earlier input",
             STRING_ARGUMENT(other->name));
}

static bool replaces(const Symbol *other, const Symbol *known)
{
    if (strength_of(other) != strength_of(known))
        return strength_of(other) > strength_of(known);
    if (known->linkage == LINKAGE_COMMON && other->linkage == LINKAGE_COMMON)
        return other->variable.size > known->variable.size;
    return known->linkage == LINKAGE_EXTERNAL_WEAK;
}

/* As in ELF, the narrowest visibility holds. */
static void merge_symbol(Linker *linker, SymbolId id, const Symbol *other, Definition definition)
{
    Symbol *known = symbol_at(linker->whole, id);
    check_agreement(known, other, linker->whole->arena->failure);
    Symbol loser = *other;
    if (replaces(other, known)) {
        loser = *known;
        *known = *other;
        linker->definitions.items[id] = definition;
    }
    if (loser.is_from_library)
        return;
    known->is_kept |= loser.is_kept;
    known->is_local_to_object |= loser.is_local_to_object;
    if (loser.visibility == VISIBILITY_HIDDEN || known->visibility == VISIBILITY_DEFAULT)
        known->visibility = loser.visibility;
    if (known->kind == SYMBOL_VARIABLE && loser.kind == SYMBOL_VARIABLE)
        known->alignment = MAXIMUM(known->alignment, loser.alignment);
}

static SymbolId add_symbol(Linker *linker, const Symbol *symbol, Definition definition)
{
    Module *whole = linker->whole;
    bool is_shared = !is_internal(symbol) && !is_special_variable(symbol);
    uint32_t *shared = is_shared ? string_map_slot(whole->arena, &linker->shared, symbol->name) : NULL;
    if (shared && *shared) {
        merge_symbol(linker, *shared, symbol, definition);
        return *shared;
    }
    if (shared)
        *shared = whole->symbols.count;
    VECTOR_PUSH(whole->arena, &whole->symbols, *symbol);
    VECTOR_PUSH(whole->arena, &linker->definitions, definition);
    return whole->symbols.count - 1;
}

static void add_symbols(Linker *linker, const Module *part, bool is_library)
{
    Source *source = part->source;
    source->numbers = NEW_ZEROS(part->arena, SymbolId, part->symbols.count);
    for (SymbolId id = 1; id < part->symbols.count; id++) {
        Symbol *symbol = symbol_at(part, id);
        symbol->location += source->first_location;
        symbol->is_from_library = is_library;
        source->numbers[id] = add_symbol(linker, symbol, (Definition){.part = part, .symbol_in_part = id});
    }
}

static bool have_same_alignments(const Module *one, const Module *other)
{
    for (uint32_t i = 0; i < MINIMUM(one->alignments.count, other->alignments.count); i++) {
        const TypeAlignment *left = &one->alignments.items[i], *right = &other->alignments.items[i];
        if (left->kind != right->kind || left->is_vector != right->is_vector || left->bits != right->bits ||
            left->required != right->required)
            return false;
    }
    return one->alignments.count == other->alignments.count;
}

/* What a module says of itself as a whole. A library has no say in that. */
static void add_properties(Module *whole, const Module *part)
{
    const Source *source = part->source;
    Arena *arena = whole->arena;
    if (whole->code_object_version && part->code_object_version &&
        whole->code_object_version != part->code_object_version)
        fail(arena->failure, source->first_location, "the code object version is %u here, and %u in an earlier input",
             part->code_object_version, whole->code_object_version);
    whole->code_object_version |= part->code_object_version;
    whole->has_debug_information |= part->has_debug_information;
    if (!whole->triple.length)
        whole->triple = part->triple;
    if (!whole->source_name.length)
        whole->source_name = part->source_name;
    if (!whole->has_opencl_version)
        memcpy(whole->opencl_version, part->opencl_version, sizeof whole->opencl_version);
    whole->has_opencl_version |= part->has_opencl_version;
    FOR_EACH (format, &part->printf_formats)
        VECTOR_PUSH(arena, &whole->printf_formats, *format);
    FOR_EACH (entry, &part->constructors)
        VECTOR_PUSH(arena, &whole->constructors, (Constructor){entry->priority, source->numbers[entry->function]});
    FOR_EACH (entry, &part->destructors)
        VECTOR_PUSH(arena, &whole->destructors, (Constructor){entry->priority, source->numbers[entry->function]});
}

static void renumber_contents(Symbol *symbol, const SymbolId *numbers)
{
    if (symbol->kind == SYMBOL_ALIAS)
        symbol->alias.symbol = numbers[symbol->alias.symbol];
    else if (symbol->kind == SYMBOL_VARIABLE)
        FOR_EACH (address, &symbol->variable.addresses)
            address->symbol = numbers[address->symbol];
}

/* An internal symbol gives way to any other of its name. */
static void give_own_name(Linker *linker, SymbolId id)
{
    Symbol *symbol = symbol_at(linker->whole, id);
    uint32_t *owner;
    while (*(owner = string_map_slot(linker->whole->arena, &linker->shared, symbol->name))) {
        Buffer name = {.arena = linker->whole->arena};
        buffer_format(&name, "%.*s.%u", STRING_ARGUMENT(symbol->name), id);
        symbol->name = buffer_contents(&name);
    }
    *owner = id;
}

static void finish_linking(Linker *linker)
{
    Module *whole = linker->whole;
    whole->source->definitions = linker->definitions.items;
    for (SymbolId id = 1; id < whole->symbols.count; id++) {
        Symbol *symbol = symbol_at(whole, id);
        renumber_contents(symbol, linker->definitions.items[id].part->source->numbers);
        if (is_internal(symbol))
            give_own_name(linker, id);
    }
    finish_module(whole);
}

/* Bitcode's locations count instructions, which take at least half a byte. */
static uint64_t count_locations(const LinkInput *input)
{
    return 2 * (uint64_t)input->contents.length + 2;
}

static const Module *read_part(Module *whole, String contents, Location first_location)
{
    Module *part = create_source_module(contents, &whole->source->options, whole->arena);
    part->lock = whole->lock;
    part->aggregates = whole->aggregates;
    part->source->whole = whole;
    part->source->first_location = whole->arena->failure->origin = first_location;
    read_outline(part);
    whole->arena->failure->origin = 0;
    whole->arena->failure->function = (String){0};
    return part;
}

static const Module **read_parts(Module *whole, const LinkInput *inputs, size_t count)
{
    Failure *failure = whole->arena->failure;
    const Module **parts = NEW_ARRAY(whole->arena, const Module *, count);
    uint64_t first_location = 1;
    for (size_t i = 0; i < count; first_location += count_locations(&inputs[i++])) {
        if (first_location + count_locations(&inputs[i]) > UINT32_MAX)
            fail(failure, 0, "the inputs are larger than 2 GiB");
        if (is_listing(inputs[i].contents))
            fail(failure, (Location)first_location, "a listing cannot be linked");
        parts[i] = read_part(whole, inputs[i].contents, (Location)first_location);
        if (!have_same_alignments(parts[0], parts[i]))
            fail(failure, (Location)first_location, "the data layout differs from that of the first input");
    }
    whole->alignments = parts[0]->alignments;
    return parts;
}

Module *link_modules(const LinkInput *inputs, size_t count, const ReadOptions *options, Arena *arena)
{
    Linker linker = {.whole = create_source_module(STRING(""), options, arena)};
    const Module **parts = read_parts(linker.whole, inputs, count);
    size_t symbol_count = 0;
    for (size_t i = 0; i < count; i++)
        symbol_count += parts[i]->symbols.count;
    VECTOR_RESERVE(arena, &linker.whole->symbols, symbol_count + SYMBOLS_ADDED_LATER);
    VECTOR_RESERVE(arena, &linker.definitions, symbol_count);
    VECTOR_PUSH(arena, &linker.definitions, (Definition){0});
    for (size_t i = 0; i < count; i++) {
        add_symbols(&linker, parts[i], inputs[i].is_library);
        if (!inputs[i].is_library)
            add_properties(linker.whole, parts[i]);
    }
    finish_linking(&linker);
    return linker.whole;
}

size_t find_linked_input(const LinkInput *inputs, size_t count, Location *location)
{
    size_t index = 0;
    if (!*location)
        return index;
    for (--*location; index + 1 < count && *location >= count_locations(&inputs[index]); index++)
        *location -= (Location)count_locations(&inputs[index]);
    return index;
}
