/* Gives addresses to LDS variables and to allocas of fixed size.
 *
 * A kernel's LDS holds first the variables that its callees use, which have the same address in every kernel; then its
 * own, the most aligned first; and last what the launch adds, where all variables without a size lie. */
#include "ir/build.h"
#include "module/item_lds.h"
#include "module/passes.h"
#include "module/symbols.h"
#include "support/sort.h"

enum { WIDEST_ACCESS = 16, LARGEST_FRAME = 1 << 26 };

static bool is_dynamic(const Symbol *variable)
{
    return variable->variable.size == 0;
}

/* More than is asked for, so that the widest accesses that fit in the variable are aligned. */
static uint32_t lds_alignment(const Symbol *variable)
{
    uint64_t size = MINIMUM(variable->variable.size, WIDEST_ACCESS);
    return MAXIMUM(variable->alignment, size ? 1u << bit_length(size - 1) : 1);
}

static uint64_t add_variable(uint64_t *end, const Symbol *variable)
{
    uint64_t address = variable->variable.has_fixed_address ? variable->variable.fixed_address
                                                            : round_up(*end, lds_alignment(variable));
    *end = MAXIMUM(*end, MINIMUM(address + MINIMUM(variable->variable.size, UINT32_MAX), UINT32_MAX));
    return address;
}

/* The most aligned come first, and of those the ones that leave no gap. */
static uint64_t placement_key(const Module *module, SymbolId symbol)
{
    const Symbol *variable = symbol_at(module, symbol);
    uint64_t alignment = lds_alignment(variable), rank = 64 - bit_length(alignment);
    return (uint64_t)is_dynamic(variable) << 48 | rank << 40 |
           (uint64_t)(variable->variable.size % alignment != 0) << 32 | symbol;
}

/* Lists the LDS variables that a function and its callees use, in the order of placement. */
static KeyedVector reachable_variables(const Module *module, SymbolId root, SymbolId *last_root, Arena *scratch)
{
    KeyedVector variables = {0};
    IndexVector pending = {0};
    VECTOR_PUSH(scratch, &pending, root);
    while (pending.count) {
        const SymbolPlan *plan = plan_of(module, pending.items[--pending.count]);
        FOR_EACH (variable, &plan->named) {
            if (!is_lds_variable(symbol_at(module, *variable)))
                continue;
            if (last_root[*variable] != root)
                VECTOR_PUSH(scratch, &variables, (Keyed){placement_key(module, *variable), *variable});
            last_root[*variable] = root;
        }
        FOR_EACH (callee, &plan->callees) {
            if (last_root[*callee] != root)
                VECTOR_PUSH(scratch, &pending, *callee);
            last_root[*callee] = root;
        }
    }
    sort_keyed(scratch, variables.items, variables.count);
    return variables;
}

static bool is_kernel_plan(const SymbolPlan *plan)
{
    return plan->body && is_kernel(plan->body);
}

/* Marks the variables that are used outside kernels even after inlining. Gives whether there are any. */
static bool mark_callee_variables(const Module *module, Arena *scratch)
{
    bool *is_listed = NEW_ZEROS(scratch, bool, module->symbols.count), has_any = false;
    IndexVector pending = {0};
    FOR_EACH (function, &module->plan->order)
        VECTOR_PUSH(scratch, &pending, *function);
    while (pending.count) {
        const SymbolPlan *plan = plan_of(module, pending.items[--pending.count]);
        FOR_EACH (variable, &plan->named)
            if (is_lds_variable(symbol_at(module, *variable)))
                plan_of(module, *variable)->is_used_by_callee = has_any = true;
        FOR_EACH (callee, &plan->callees) {
            if (!is_listed[*callee])
                VECTOR_PUSH(scratch, &pending, *callee);
            is_listed[*callee] = true;
        }
    }
    return has_any;
}

/* A variable goes after what each of the kernels that reach it has so far. */
static void place_static_variable(const Module *module, SymbolId variable, const IndexVector *kernels)
{
    uint64_t end = 0;
    FOR_EACH (kernel, kernels)
        end = MAXIMUM(end, plan_of(module, *kernel)->lds_start);
    plan_of(module, variable)->address = add_variable(&end, symbol_at(module, variable));
    FOR_EACH (kernel, kernels)
        plan_of(module, *kernel)->lds_start = end;
}

/* Where dynamic LDS could start in a kernel, or 0 if no callee needs to know. */
static uint64_t earliest_dynamic_start(const Module *module, SymbolId kernel, const KeyedVector *variables)
{
    uint64_t end = plan_of(module, kernel)->lds_start;
    bool is_needed = false;
    FOR_EACH (variable, variables) {
        const Symbol *symbol = symbol_at(module, variable->index);
        bool is_shared = plan_of(module, variable->index)->is_used_by_callee;
        is_needed |= is_shared && is_dynamic(symbol);
        if (!is_shared || is_dynamic(symbol))
            add_variable(&end, symbol);
    }
    return is_needed ? end : 0;
}

static uint32_t common_dynamic_start(const Module *module, const KeyedVector *variables_of)
{
    uint64_t start = 0, alignment = 1;
    for (SymbolId id = 1; id < module->symbols.count; id++) {
        const Symbol *symbol = symbol_at(module, id);
        start = MAXIMUM(start, earliest_dynamic_start(module, id, &variables_of[id]));
        if (is_lds_variable(symbol) && is_dynamic(symbol))
            alignment = MAXIMUM(alignment, symbol->alignment);
    }
    return MINIMUM(round_up(start, alignment), UINT32_MAX);
}

void place_shared_lds(const Module *module, Arena *scratch)
{
    if (!mark_callee_variables(module, scratch))
        return;
    uint32_t count = module->symbols.count;
    SymbolId *last_root = NEW_ZEROS(scratch, SymbolId, count);
    KeyedVector *variables_of = NEW_ZEROS(scratch, KeyedVector, count), shared = {0};
    IndexVector *kernels_of = NEW_ZEROS(scratch, IndexVector, count);
    for (SymbolId symbol = 1; symbol < count; symbol++) {
        if (is_kernel_plan(plan_of(module, symbol)))
            variables_of[symbol] = reachable_variables(module, symbol, last_root, scratch);
        FOR_EACH (variable, &variables_of[symbol])
            VECTOR_PUSH(scratch, &kernels_of[variable->index], symbol);
        if (plan_of(module, symbol)->is_used_by_callee)
            VECTOR_PUSH(scratch, &shared, (Keyed){placement_key(module, symbol), symbol});
    }
    sort_keyed(scratch, shared.items, shared.count);
    FOR_EACH (variable, &shared) {
        plan_of(module, variable->index)->has_address = kernels_of[variable->index].count != 0;
        if (!is_dynamic(symbol_at(module, variable->index)))
            place_static_variable(module, variable->index, &kernels_of[variable->index]);
    }
    uint32_t dynamic_start = common_dynamic_start(module, variables_of);
    FOR_EACH (variable, &shared) {
        if (!is_dynamic(symbol_at(module, variable->index)))
            continue;
        plan_of(module, variable->index)->address = dynamic_start;
        FOR_EACH (kernel, &kernels_of[variable->index])
            plan_of(module, *kernel)->dynamic_lds_start = dynamic_start;
    }
}

/* A module of kernels alone has no plans. */
static const SymbolPlan *plan_or_none(const Module *module, SymbolId symbol)
{
    static const SymbolPlan none = {0};
    return module->plan->symbols ? plan_of(module, symbol) : &none;
}

static void check_variable(const Function *function, const Symbol *variable)
{
    Failure *failure = function->arena->failure;
    if (variable->variable.space == SPACE_REGION)
        fail(failure, variable->location, "variables in GDS, such as '%.*s', are not supported",
             STRING_ARGUMENT(variable->name));
    if (variable->is_defined && !variable->variable.is_undefined && variable->variable.size)
        fail(failure, variable->location, "the LDS variable '%.*s' cannot have an initial value",
             STRING_ARGUMENT(variable->name));
}

/* The LDS variable that an ADDRESS names, perhaps through aliases; or 0. */
static SymbolId named_variable(const Function *function, Value address, uint64_t *offset)
{
    const Module *module = function->module;
    SymbolId symbol = node_at(function, address)->immediate;
    *offset = 0;
    for (uint32_t steps = module->symbols.count; steps && symbol_at(module, symbol)->kind == SYMBOL_ALIAS; steps--) {
        *offset += (uint64_t)symbol_at(module, symbol)->alias.offset;
        symbol = symbol_at(module, symbol)->alias.symbol;
    }
    return is_lds_variable(symbol_at(module, symbol)) ? symbol : 0;
}

static KeyedVector lds_addresses_in(Function *function)
{
    KeyedVector addresses = {0};
    for (uint32_t i = 0; i < function->symbolic.count; i++) {
        Value value = function->symbolic.items[i];
        if (operation_of(function, value) != IR_ADDRESS || !node_at(function, value)->uses)
            continue;
        uint64_t offset;
        SymbolId variable = named_variable(function, value, &offset);
        if (variable)
            VECTOR_PUSH(function->scratch, &addresses, (Keyed){placement_key(function->module, variable), value});
    }
    sort_keyed(function->scratch, addresses.items, addresses.count);
    return addresses;
}

uint32_t own_lds_bytes(Function *function)
{
    const Module *module = function->module;
    bool is_open = may_contain(function, IR_CALL) || function->attributes->least_lds_bytes ||
                   plan_or_none(module, function->symbol)->lds_start;
    for (uint32_t i = 0; i < function->signature->parameter_count; i++)
        is_open |= function->signature->parameters[i].type == pointer_type(SPACE_LDS);
    KeyedVector addresses = lds_addresses_in(function);
    uint64_t total = 0, offset;
    FOR_EACH (address, &addresses) {
        const Symbol *variable = symbol_at(module, named_variable(function, address->index, &offset));
        is_open |= is_dynamic(variable) || variable->variable.has_fixed_address;
        total += MINIMUM(variable->variable.size, UINT32_MAX) + lds_alignment(variable) - 1;
    }
    return is_open ? UINT32_MAX : MINIMUM(total, UINT32_MAX);
}

/* No kernel has room for the variable, so the function must never run. */
static void trap_on_entry(Function *function)
{
    Builder builder = builder_before(function, block_at(function, ENTRY_BLOCK)->first);
    build_node(&builder, (NodeHead){IR_INTRINSIC, 0, TYPE_VOID, {INTRINSIC_TRAP}}, NULL, 0);
}

static bool is_callable(const Function *function)
{
    return function->signature->convention == CONVENTION_C || function->signature->convention == CONVENTION_GFX;
}

static void lay_out_lds(Function *function)
{
    const Module *module = function->module;
    const SymbolPlan *plan = plan_or_none(module, function->symbol);
    uint64_t end = function->lds_bytes + MAXIMUM(plan->lds_start, function->attributes->least_lds_bytes), address = 0;
    KeyedVector addresses = may_contain(function, IR_ADDRESS) ? lds_addresses_in(function) : (KeyedVector){0};
    SymbolId previous = 0; /* aliases of a variable follow it */
    bool lacks_room = false;
    FOR_EACH (entry, &addresses) {
        uint64_t offset;
        SymbolId symbol = named_variable(function, entry->index, &offset);
        const Symbol *variable = symbol_at(module, symbol);
        check_variable(function, variable);
        function->has_dynamic_lds |= is_dynamic(variable);
        if (is_dynamic(variable))
            end = MAXIMUM(end, plan->dynamic_lds_start);
        if (plan_or_none(module, symbol)->has_address && (is_kernel(function) || is_callable(function)))
            address = plan_of(module, symbol)->address;
        else if (is_callable(function))
            lacks_room = true;
        else if (symbol != previous)
            address = add_variable(&end, variable);
        previous = symbol;
        replace_value(function, entry->index, constant(function, type_of(function, entry->index), address + offset));
    }
    if (lacks_room)
        trap_on_entry(function);
    function->lds_bytes = MAXIMUM(end, plan->dynamic_lds_start);
    if (function->lds_bytes > function->target->lds_bytes)
        fail(function->arena->failure, symbol_at(module, function->symbol)->location,
             "the kernel needs %u bytes of LDS, and %s has %u", function->lds_bytes, function->target->name,
             function->target->lds_bytes);
}

/* Small ones come first, where short offsets reach them. */
static void lay_out_frame(Function *function)
{
    KeyedVector allocas = {0};
    FOR_EACH_VALUE (value, function, ENTRY_BLOCK) {
        uint64_t size;
        if (operation_of(function, value) == IR_ALLOCA && get_constant(function, operand(function, value, 0), &size) &&
            node_at(function, value)->uses)
            VECTOR_PUSH(function->scratch, &allocas, (Keyed){size, value});
    }
    sort_keyed(function->scratch, allocas.items, allocas.count);
    uint64_t end = function->frame_bytes;
    FOR_EACH (alloca, &allocas) {
        const Node *node = node_at(function, alloca->index);
        uint32_t alignment = MAXIMUM(node->immediate, alloca->key >= 4 ? 4 : 1);
        uint64_t offset = round_up(end, alignment);
        end = offset + MAXIMUM(alloca->key, 1);
        if (end > LARGEST_FRAME)
            fail(function->arena->failure, node->location, "the stack frame is larger than %d bytes", LARGEST_FRAME);
        function->frame_alignment = MAXIMUM(function->frame_alignment, alignment);
        replace_value(function, alloca->index, floating_value(function, IR_STACK_SLOT, node->type, offset));
    }
    function->frame_bytes = round_up(end, 4);
}

static void place_named_barriers(Function *function)
{
    for (uint32_t i = 0; i < function->symbolic.count; i++) {
        Value value = function->symbolic.items[i];
        const Node *node = node_at(function, value);
        const Symbol *symbol = node->operation == IR_ADDRESS ? symbol_at(function->module, node->immediate) : NULL;
        if (symbol && symbol->kind == SYMBOL_VARIABLE && symbol->variable.is_named_barrier)
            replace_value(function, value, constant(function, node->type, symbol->variable.fixed_address));
    }
}

void lay_out_memory(Function *function)
{
    if (function->module->named_barrier_count)
        place_named_barriers(function);
    lay_out_lds(function);
    if (may_contain(function, IR_ALLOCA))
        lay_out_frame(function);
}
