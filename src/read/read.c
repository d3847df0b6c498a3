/* Chooses the reader, and finishes the module that it gives. */
#include "read/names.h"
#include "read/source.h"

enum { LARGEST_INPUT = INT32_MAX };

static bool is_bitcode(String input)
{
    return string_starts_with(input, STRING("BC\xc0\xde")) || string_starts_with(input, STRING("\xde\xc0\x17\x0b"));
}

void set_triple(Module *module, String triple, Location location)
{
    if (module->source->options.has_triple)
        return;
    if (triple.length && !string_starts_with(triple, STRING("amdgcn")) && !string_starts_with(triple, STRING("amdgpu")))
        fail(module->arena->failure, location, "the module is for %.*s, not for amdgcn", STRING_ARGUMENT(triple));
    module->triple = triple;
}

void check_module_assembly(const Module *module, String assembly, Location location)
{
    for (size_t i = 0; i < assembly.length; i++)
        if ((unsigned char)assembly.bytes[i] > ' ')
            fail(module->arena->failure, location, "module-level inline assembly is not supported");
}

uint32_t checked_alignment(uint64_t alignment, Failure *failure, Location location)
{
    if (!is_power_of_two(alignment) || alignment > UINT64_C(1) << 32)
        fail(failure, location, "an alignment must be a power of two, up to 2^32");
    return (uint32_t)MINIMUM(alignment, UINT32_C(1) << 31);
}

Type make_integer_type(uint64_t bits, Failure *failure, Location location)
{
    if (!bits || bits > WIDEST_INTEGER)
        fail(failure, location, "an integer can have 1 to %d bits", WIDEST_INTEGER);
    return integer_type((unsigned)bits);
}

Type make_vector_type(Type element, uint64_t lanes, Failure *failure, Location location)
{
    if (!lanes || lanes > MOST_LANES)
        fail(failure, location, "a vector can have 1 to %d elements", MOST_LANES);
    if (is_aggregate(element) || vector_lanes(element))
        fail(failure, location, "a vector can only hold numbers or pointers");
    return is_sized(element) ? vector_type(element, (unsigned)lanes) : TYPE_OPAQUE;
}

Type make_array_type(const Module *module, Type element, uint64_t count, Failure *failure, Location location)
{
    return is_sized(element) ? array_type(module, element, count, failure, location) : TYPE_OPAQUE;
}

Type make_struct_type(const Module *module, const Type *members, uint32_t count, bool is_packed, Failure *failure,
                      Location location)
{
    for (uint32_t i = 0; i < count; i++)
        if (!is_sized(members[i]))
            return TYPE_OPAQUE;
    return struct_type(module, members, count, is_packed, failure, location);
}

Convention find_convention(uint64_t number, Failure *failure, Location location)
{
    enum { C = 0, FAST = 8, COLD, SPIR_KERNEL = 76, VS = 87, GS, PS, CS, KERNEL, HS = 93, LS = 95, ES, GFX = 100 };
    enum { CHAIN = 104, CHAIN_PRESERVE, WHOLE_WAVE = 124 };
    switch (number) {
    case C:
    case FAST:
    case COLD: return CONVENTION_C;
    case SPIR_KERNEL:
    case KERNEL: return CONVENTION_KERNEL;
    case GFX: return CONVENTION_GFX;
    case CS: return CONVENTION_COMPUTE_SHADER;
    case PS: return CONVENTION_PIXEL_SHADER;
    case VS: return CONVENTION_VERTEX_SHADER;
    case GS: return CONVENTION_GEOMETRY_SHADER;
    case HS: return CONVENTION_HULL_SHADER;
    case LS: return CONVENTION_LOCAL_SHADER;
    case ES: return CONVENTION_EXPORT_SHADER;
    case CHAIN:
    case CHAIN_PRESERVE: fail(failure, location, "the graphics calling convention amdgpu_cs_chain is not supported");
    case WHOLE_WAVE: fail(failure, location, "the graphics calling convention amdgpu_gfx_whole_wave is not supported");
    default: fail(failure, location, "calling convention %llu is not one of amdgcn's", (unsigned long long)number);
    }
}

/* The variable is an array of {i32 priority, ptr function, ptr data}. */
static void collect_constructors(Module *module, const Symbol *list, bool are_destructors)
{
    enum { ENTRY_BYTES = 24, FUNCTION_OFFSET = 8 };
    FOR_EACH (address, &list->variable.addresses) {
        Constructor entry = {.function = address->symbol};
        if (address->offset % ENTRY_BYTES != FUNCTION_OFFSET)
            continue;
        if (list->variable.bytes)
            memcpy(&entry.priority, list->variable.bytes + address->offset - FUNCTION_OFFSET, sizeof entry.priority);
        VECTOR_PUSH(module->arena, are_destructors ? &module->destructors : &module->constructors, entry);
    }
}

bool is_special_variable(const Symbol *symbol)
{
    return symbol->kind == SYMBOL_VARIABLE &&
           (string_starts_with(symbol->name, STRING("llvm.")) || string_is(symbol->section, "llvm.metadata")) &&
           !string_starts_with(symbol->name, STRING("llvm.amdgcn."));
}

static void apply_special_variable(Module *module, Symbol *variable)
{
    if (string_is(variable->name, "llvm.used") || string_is(variable->name, "llvm.compiler.used")) {
        FOR_EACH (address, &variable->variable.addresses)
            symbol_at(module, address->symbol)->is_kept = true;
    } else if (string_is(variable->name, "llvm.global_ctors") || string_is(variable->name, "llvm.global_dtors")) {
        collect_constructors(module, variable, string_is(variable->name, "llvm.global_dtors"));
    }
    variable->is_defined = false;
    variable->variable.addresses.count = 0;
}

static void resolve_alias(const Module *module, Symbol *alias)
{
    for (unsigned steps = 0; symbol_at(module, alias->alias.symbol)->kind == SYMBOL_ALIAS; steps++) {
        const Symbol *next = symbol_at(module, alias->alias.symbol);
        if (steps == DEEPEST_NESTING)
            fail(module->arena->failure, alias->location, "the alias @%.*s leads to no definition",
                 STRING_ARGUMENT(alias->name));
        alias->alias.offset = (int64_t)((uint64_t)alias->alias.offset + (uint64_t)next->alias.offset);
        alias->alias.symbol = next->alias.symbol;
    }
}

static String invent_name(const Module *module, unsigned number)
{
    Buffer name = {.arena = module->arena};
    buffer_text(&name, "__unnamed_");
    buffer_decimal(&name, number);
    return buffer_contents(&name);
}

/* Whether an available_externally definition can stand in for the real one. A table of addresses is left out, since it
 * may name what the module lacks. */
static bool can_be_copied(const Symbol *symbol)
{
    if (symbol->kind == SYMBOL_FUNCTION)
        return symbol->function.signature.convention == CONVENTION_C;
    return symbol->kind == SYMBOL_VARIABLE && symbol->variable.is_constant && !symbol->variable.addresses.count;
}

static void finish_symbols(Module *module)
{
    unsigned unnamed = 0;
    for (SymbolId id = 1; id < module->symbols.count; id++) {
        Symbol *symbol = symbol_at(module, id);
        cut_prefix(&symbol->name, STRING("\1")); /* says that the name is not to be mangled */
        if (!symbol->name.length)
            symbol->name = invent_name(module, module->source->first_location + ++unnamed);
        if (memchr(symbol->name.bytes, 0, symbol->name.length))
            fail(module->arena->failure, symbol->location, "a symbol's name cannot hold a zero byte");
        if (is_special_variable(symbol))
            apply_special_variable(module, symbol);
    }
}

/* As in LLVM, either the module has laid out all of its LDS or none. */
static void check_fixed_addresses(const Module *module)
{
    const Symbol *fixed = NULL, *movable = NULL;
    for (SymbolId id = 1; id < module->symbols.count; id++) {
        const Symbol *symbol = symbol_at(module, id);
        if (symbol->kind == SYMBOL_VARIABLE && symbol->variable.space == SPACE_LDS && symbol->variable.size &&
            !symbol->variable.is_named_barrier)
            *(symbol->variable.has_fixed_address ? &fixed : &movable) = symbol;
    }
    if (fixed && movable)
        fail(module->arena->failure, movable->location, "@%.*s needs an absolute_symbol, since @%.*s has one",
             STRING_ARGUMENT(movable->name), STRING_ARGUMENT(fixed->name));
}

Module *create_source_module(String input, const ReadOptions *options, Arena *arena)
{
    if (input.length > LARGEST_INPUT)
        fail(arena->failure, 0, "the input is larger than 2 GiB");
    Module *module = module_create(arena);
    module->needs_large_stack = options->needs_large_stack;
    module->is_optimising = options->is_optimising;
    module->source = NEW_ARRAY(arena, Source, 1);
    *module->source = (Source){.input = input, .options = *options, .whole = module};
    return module;
}

void read_outline(Module *module)
{
    if (is_bitcode(module->source->input))
        read_bitcode_module(module);
    else if (is_listing(module->source->input))
        read_listed_module(module);
    else
        read_text_module(module);
    finish_symbols(module);
}

/* Nothing outside can use what a library gave, nor the hidden functions of a whole program. */
static bool becomes_internal(const Symbol *symbol, const ReadOptions *options)
{
    bool is_function = symbol->kind == SYMBOL_FUNCTION;
    if (!symbol->is_defined || (is_function && symbol->function.signature.convention == CONVENTION_KERNEL))
        return false;
    if (symbol->linkage == LINKAGE_AVAILABLE_EXTERNALLY)
        return options->is_whole_program && can_be_copied(symbol);
    return symbol->is_from_library || (options->is_whole_program && options->is_optimising && is_function &&
                                       symbol->visibility == VISIBILITY_HIDDEN);
}

static void make_internal(Symbol *symbol)
{
    symbol->linkage = LINKAGE_INTERNAL;
    symbol->visibility = VISIBILITY_DEFAULT;
    symbol->comdat = (String){0};
    symbol->is_replaceable = false;
}

static bool holds_named_barriers(const Module *module, Type type)
{
    while (is_aggregate(type) && aggregate_of(module, type)->count)
        type = member_type(module, type, 0);
    return type == TYPE_NAMED_BARRIER;
}

static void number_named_barriers(Module *module, Symbol *symbol)
{
    if (symbol->kind != SYMBOL_VARIABLE || symbol->variable.space != SPACE_LDS ||
        !holds_named_barriers(module, symbol->variable.type))
        return;
    if (!symbol->variable.has_fixed_address)
        symbol->variable.fixed_address = NAMED_BARRIER_ORIGIN + NAMED_BARRIER_BYTES * (module->named_barrier_count + 1);
    uint64_t last = (symbol->variable.fixed_address - (uint64_t)NAMED_BARRIER_ORIGIN + symbol->variable.size) /
                        NAMED_BARRIER_BYTES -
                    1;
    if (last > MOST_NAMED_BARRIERS)
        fail(module->arena->failure, symbol->location, "a module can have only %d named barriers", MOST_NAMED_BARRIERS);
    module->named_barrier_count = MAXIMUM(module->named_barrier_count, (unsigned)last);
    symbol->variable.is_named_barrier = symbol->variable.has_fixed_address = true;
}

void finish_module(Module *module)
{
    for (SymbolId id = 1; id < module->symbols.count; id++) {
        Symbol *symbol = symbol_at(module, id);
        if (becomes_internal(symbol, &module->source->options))
            make_internal(symbol);
        if (module->source->options.is_whole_program && symbol->is_defined && symbol->visibility == VISIBILITY_HIDDEN)
            symbol->is_replaceable = false;
        if (is_internal(symbol) ||
            (symbol->visibility != VISIBILITY_DEFAULT && symbol->linkage != LINKAGE_EXTERNAL_WEAK))
            symbol->is_local_to_object = true;
        if (symbol->kind == SYMBOL_ALIAS)
            resolve_alias(module, symbol);
        number_named_barriers(module, symbol);
    }
    check_fixed_addresses(module);
}

Module *read_module(String input, const ReadOptions *options, Arena *arena)
{
    Module *module = create_source_module(input, options, arena);
    read_outline(module);
    finish_module(module);
    return module;
}

SymbolId add_made_function(Module *module, const Symbol *symbol, void (*make)(Function *))
{
    SymbolId id = module->symbols.count;
    Definition *definitions = NEW_ARRAY(module->arena, Definition, id + 1);
    memcpy(definitions, module->source->definitions, id * sizeof *definitions);
    definitions[id] = (Definition){.make = make};
    module->source->definitions = definitions;
    VECTOR_PUSH(module->arena, &module->symbols, *symbol);
    return id;
}

static Function *make_body(const Module *module, SymbolId symbol, const Target *target, Arena *arena, Arena *scratch)
{
    Function *function = function_create(module, symbol, target, arena, scratch, 0);
    module->source->definitions[symbol].make(function);
    return function;
}

static Function *read_own_body(const Module *module, SymbolId symbol, const Target *target, Arena *arena,
                               Arena *scratch)
{
    return (module->source->text ? read_text_body : read_bitcode_body)(module, symbol, target, arena, scratch);
}

static Function *read_linked_body(const Definition *definition, const Target *target, Arena *arena, Arena *scratch)
{
    Location origin = arena->failure->origin = definition->part->source->first_location;
    Function *function = read_own_body(definition->part, definition->symbol_in_part, target, arena, scratch);
    arena->failure->origin = 0;
    FOR_EACH (node, &function->nodes)
        node->location += origin;
    FOR_EACH (line, &function->source_lines)
        line->location += origin;
    return function;
}

Function *read_body(const Module *module, SymbolId symbol, const Target *target, Arena *arena, Arena *scratch)
{
    if (symbol_at(module, symbol)->kind != SYMBOL_FUNCTION || !symbol_at(module, symbol)->is_defined)
        fail_bug(arena->failure, "@%.*s has no body", STRING_ARGUMENT(symbol_at(module, symbol)->name));
    String outer_function = arena->failure->function;
    arena->failure->function = symbol_at(module, symbol)->name;
    ArenaMark mark = arena_mark(scratch);
    const Definition *definition = &module->source->definitions[symbol];
    Function *function = definition->make   ? make_body(module, symbol, target, arena, scratch)
                         : definition->part ? read_linked_body(definition, target, arena, scratch)
                                            : read_own_body(module, symbol, target, arena, scratch);
    arena_release(scratch, mark);
    arena->failure->function = outer_function;
    return function;
}

bool find_text_position(String input, Location location, TextPosition *position)
{
    if (!location || location - 1 > input.length || is_bitcode(input))
        return false;
    const char *place = input.bytes + location - 1;
    cut_prefix(&input, STRING("\xef\xbb\xbf"));
    const char *line = MINIMUM(input.bytes, place);
    position->line = 1;
    for (const char *newline; (newline = memchr(line, '\n', (size_t)(place - line))); line = newline + 1)
        position->line++;
    position->column = (uint32_t)(place - line) + 1;
    return true;
}
