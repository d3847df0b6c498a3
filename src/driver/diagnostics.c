#include "driver/diagnostics.h"
#include "ir/print.h"
#include "read/read.h"
#include <stdio.h>

typedef struct {
    const Module *module;
    Arena *arena;
    VECTOR(const gcnc_diagnostic *) warnings;
} Collector;

SourceLine blame_line(const Function *function, Location location)
{
    SourceLine line = source_line_at(function, location);
    bool is_in_body = location && location != symbol_at(function->module, function->symbol)->location;
    return is_in_body && line.line ? line : function->defined_at;
}

static void check_call(const Function *function, Value call, FunctionResult *result, Arena *arena)
{
    const Node *address = node_at(function, operand(function, call, 0));
    const Symbol *callee = address->operation == IR_ADDRESS ? symbol_at(function->module, address->immediate) : NULL;
    const FunctionAttributes *attributes =
        callee && callee->kind == SYMBOL_FUNCTION ? &callee->function.attributes : NULL;
    if (!attributes || !(attributes->is_forbidden || attributes->is_discouraged))
        return;
    Location location = node_at(function, call)->location;
    Buffer message = {.arena = arena};
    buffer_format(&message, "call to '%.*s' declared with '%s' attribute: %.*s", STRING_ARGUMENT(callee->name),
                  attributes->is_forbidden ? "error" : "warning", STRING_ARGUMENT(attributes->objection));
    if (attributes->is_forbidden)
        fail(arena->failure, location, "%s", buffer_terminate(&message));
    VECTOR_PUSH(arena, &result->warnings,
                (Warning){"attribute-warning", buffer_terminate(&message), blame_line(function, location)});
}

void check_calls(const Function *function, FunctionResult *result, Arena *arena)
{
    for (BlockId block = ENTRY_BLOCK; may_contain(function, IR_CALL) && block < function->blocks.count; block++)
        FOR_EACH_VALUE (value, function, block)
            if (operation_of(function, value) == IR_CALL)
                check_call(function, value, result, arena);
}

gcnc_place describe_place(const Module *module, SourceLine line, char *name, size_t size, Arena *arena)
{
    String file = find_source_file(module, line.file, arena).name;
    snprintf(name, size, "%.*s", (int)file.length, file.length ? file.bytes : "");
    return (gcnc_place){name, line.line, line.column};
}

static gcnc_place keep_place(const Collector *collector, SourceLine line)
{
    if (!line.line)
        return (gcnc_place){.file = ""};
    size_t size = find_source_file(collector->module, line.file, collector->arena).name.length + 1;
    return describe_place(collector->module, line, NEW_ARRAY(collector->arena, char, size), size, collector->arena);
}

static void add_warning(Collector *collector, const gcnc_function *function, Warning warning)
{
    gcnc_diagnostic diagnostic = {.message = warning.message,
                                  .function = function->name,
                                  .source = keep_place(collector, warning.line),
                                  .kind = warning.kind};
    VECTOR_PUSH(collector->arena, &collector->warnings, arena_copy(collector->arena, &diagnostic, sizeof diagnostic));
}

static void check_occupancy(Collector *collector, const gcnc_function *function, const FunctionResult *result)
{
    unsigned wanted = symbol_at(collector->module, result->compiled.symbol)->function.attributes.fewest_waves;
    if (!function->is_kernel || wanted <= function->waves || wanted > function->most_waves)
        return;
    Buffer message = {.arena = collector->arena};
    buffer_format(&message,
                  "failed to meet occupancy target given by 'amdgpu-waves-per-eu' in '%s': desired occupancy was %u, "
                  "final occupancy is %u",
                  function->name, wanted, function->waves);
    add_warning(collector, function, (Warning){"pass-failed", buffer_terminate(&message), result->defined_at});
}

void add_diagnostics(gcnc_result *result, const Program *program, FunctionResult *const *by_symbol, Arena *arena)
{
    Collector collector = {.module = program->module, .arena = arena};
    gcnc_place *places = NEW_ARRAY(arena, gcnc_place, result->function_count);
    for (SymbolId id = 1, index = 0; id < program->module->symbols.count; id++) {
        if (!program->functions[id])
            continue;
        places[index] = keep_place(&collector, by_symbol[id]->defined_at);
        FOR_EACH (warning, &by_symbol[id]->warnings)
            add_warning(&collector, &result->functions[index], *warning);
        check_occupancy(&collector, &result->functions[index++], by_symbol[id]);
    }
    result->function_places = places;
    result->warnings = collector.warnings.items;
    result->warning_count = collector.warnings.count;
}
