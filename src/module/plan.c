/* Plans a module: finds which functions are needed, which calls which, and what the callees use.
 *
 * Bodies that are read here are kept for compiling, so that nothing is read twice. */
#include "ir/build.h"
#include "ir/copy.h"
#include "module/symbols.h"
#include "read/read.h"

static bool is_defined_function(const Symbol *symbol)
{
    return symbol->kind == SYMBOL_FUNCTION && symbol->is_defined;
}

static bool is_kernel_symbol(const Symbol *symbol)
{
    return symbol->kind == SYMBOL_FUNCTION && symbol->function.signature.convention == CONVENTION_KERNEL;
}

/* Whether anything but this module's code may use it. */
static bool is_exported(const Symbol *symbol)
{
    return !symbol->is_from_library && (is_kernel_symbol(symbol) || symbol->is_kept || !is_internal(symbol));
}

/* Whether the object can do without it, if nothing in it uses it. Without optimising, llc's answer holds. */
static bool is_discardable(const Module *module, const Symbol *symbol)
{
    if (symbol->is_from_library || (symbol->kind == SYMBOL_FUNCTION && symbol->linkage == LINKAGE_AVAILABLE_EXTERNALLY))
        return true;
    if (symbol->kind != SYMBOL_FUNCTION && (!module->is_optimising || symbol->section.length))
        return false;
    bool others_have_it = symbol->linkage == LINKAGE_LINK_ONCE && !symbol->is_kept && !is_kernel_symbol(symbol);
    return !is_exported(symbol) || (module->is_optimising && others_have_it);
}

static void reach(const Module *module, SymbolId symbol)
{
    SymbolPlan *plan = plan_of(module, symbol);
    if (symbol_at(module, symbol)->is_defined && !plan->is_reached)
        VECTOR_PUSH(module->arena, &module->plan->reached, symbol);
    plan->is_reached = true;
}

static void take_address(const Module *module, SymbolId symbol)
{
    symbol = through_aliases(module, symbol);
    SymbolPlan *plan = plan_of(module, symbol);
    const Symbol *named = symbol_at(module, symbol);
    if (named->kind == SYMBOL_FUNCTION && !is_kernel_symbol(named) && !plan->is_address_taken)
        VECTOR_PUSH(module->arena, &plan_of(module, 0)->callees, symbol);
    plan->is_address_taken = true;
    reach(module, symbol);
}

/* Forgets what was reached before, which may have been inlined since. */
static void reach_roots(const Module *module)
{
    module->plan->reached.count = module->plan->followed = plan_of(module, 0)->callees.count = 0;
    for (SymbolId id = 1; id < module->symbols.count; id++)
        plan_of(module, id)->is_reached = plan_of(module, id)->is_address_taken = false;
    for (SymbolId id = 1; id < module->symbols.count; id++) {
        if (symbol_at(module, id)->kind == SYMBOL_ALIAS && !symbol_at(module, id)->is_from_library)
            take_address(module, id);
        else if (!is_discardable(module, symbol_at(module, id)))
            reach(module, id);
    }
    FOR_EACH (constructor, &module->constructors)
        take_address(module, constructor->function);
    FOR_EACH (destructor, &module->destructors)
        take_address(module, destructor->function);
}

/* Of the next symbol that has been reached. A function's uses must have been recorded. */
static void follow_uses(const Module *module)
{
    SymbolId id = module->plan->reached.items[module->plan->followed++];
    if (symbol_at(module, id)->kind == SYMBOL_VARIABLE)
        FOR_EACH (address, &symbol_at(module, id)->variable.addresses)
            take_address(module, address->symbol);
    FOR_EACH (callee, &plan_of(module, id)->callees) {
        plan_of(module, *callee)->call_count++;
        reach(module, *callee);
    }
    FOR_EACH (named, &plan_of(module, id)->named)
        take_address(module, *named);
}

typedef struct {
    SymbolId function;
    uint32_t next_callee;
} Visit;

typedef enum { UNSEEN, OPEN, FINISHED } VisitState;

/* Adds the function and what it calls, callees first. One function of each cycle is marked as recursive. */
static void visit_callees(const Module *module, SymbolId root, uint8_t *states, IndexVector *finished, Arena *scratch)
{
    VECTOR(Visit) path = {0};
    if (states[root] == UNSEEN)
        VECTOR_PUSH(scratch, &path, (Visit){root, 0});
    while (path.count) {
        Visit *visit = &VECTOR_LAST(&path);
        SymbolPlan *plan = plan_of(module, visit->function);
        plan->is_recursive &= states[visit->function] == OPEN;
        states[visit->function] = OPEN;
        if (visit->next_callee == plan->callees.count) {
            states[visit->function] = FINISHED;
            VECTOR_PUSH(scratch, finished, visit->function);
            path.count--;
            continue;
        }
        SymbolId callee = plan->callees.items[visit->next_callee++];
        if (states[callee] == UNSEEN)
            VECTOR_PUSH(scratch, &path, (Visit){callee, 0});
        else if (states[callee] == OPEN)
            plan_of(module, callee)->is_recursive = true;
    }
}

static IndexVector order_callees_first(const Module *module, Arena *scratch)
{
    uint8_t *states = NEW_ZEROS(scratch, uint8_t, module->symbols.count);
    IndexVector order = {0};
    for (SymbolId symbol = 1; symbol < module->symbols.count; symbol++)
        if (plan_of(module, symbol)->body)
            visit_callees(module, symbol, states, &order, scratch);
    return order;
}

static void read_bodies(const Module *module, const Target *target, Arena *scratch)
{
    const ModulePlan *plan = module->plan;
    reach_roots(module);
    while (plan->followed < plan->reached.count) {
        SymbolId symbol = plan->reached.items[plan->followed];
        if (symbol_at(module, symbol)->kind == SYMBOL_FUNCTION)
            record_uses(plan_of(module, symbol)->body = read_body(module, symbol, target, module->arena, scratch),
                        module->arena);
        follow_uses(module);
    }
}

/* Gives whether there is anything to do before the plan can be finished. */
static bool list_inlinable_callees(const Module *module, Arena *scratch)
{
    bool has_work = module->is_optimising;
    FOR_EACH (symbol, &module->plan->reached)
        has_work |= plan_of(module, *symbol)->body && symbol_at(module, *symbol)->function.attributes.always_inline;
    IndexVector order = has_work ? order_callees_first(module, scratch) : (IndexVector){0};
    FOR_EACH (id, &order) {
        SymbolPlan *plan = plan_of(module, *id);
        const Symbol *symbol = symbol_at(module, *id);
        plan->is_called_once = plan->call_count == 1 && !plan->is_address_taken && is_discardable(module, symbol);
        if (plan->body && !is_kernel_symbol(symbol) && (plan->call_count || plan->is_address_taken) &&
            (module->is_optimising || symbol->function.attributes.always_inline))
            VECTOR_PUSH(module->arena, &module->plan->callees_first, *id);
    }
    return has_work;
}

/* A module of kernels alone has nothing to plan, unless it may have data to drop. */
static bool needs_plan(const Module *module)
{
    for (SymbolId id = 1; id < module->symbols.count; id++) {
        const Symbol *symbol = symbol_at(module, id);
        if (symbol->is_from_library)
            return true;
        if (is_defined_function(symbol)
                ? !is_kernel_symbol(symbol)
                : symbol->is_defined && !is_lds_variable(symbol) && is_discardable(module, symbol))
            return true;
    }
    return false;
}

void start_plan(Module *module, const Target *target, bool may_inline, Arena *scratch)
{
    module->plan = NEW_ZEROS(module->arena, ModulePlan, 1);
    if (needs_plan(module)) {
        module->plan->symbols = NEW_ZEROS(module->arena, SymbolPlan, module->symbols.count);
        read_bodies(module, target, scratch);
    }
    if (!module->plan->symbols || !may_inline || !list_inlinable_callees(module, scratch))
        finish_plan(module, scratch);
}

Function *take_body(const Module *module, SymbolId symbol, const Target *target, Arena *arena, Arena *scratch)
{
    if (!module->plan->symbols)
        return read_body(module, symbol, target, arena, scratch);
    SymbolPlan *plan = plan_of(module, symbol);
    Function *body = plan->body ? plan->body : copy_function(plan->kept.body, arena, scratch);
    if (module->plan->stage != PLAN_FINISHED)
        plan->body = NULL;
    body->target = target;
    body->arena = arena;
    body->scratch = scratch;
    return body;
}

Function *keep_body(Function *function, Arena *arena)
{
    order_blocks(function);
    remove_dead_code(function);
    return copy_function(function, arena, function->scratch);
}

IndexVector next_roots(const Module *module)
{
    ModulePlan *plan = module->plan;
    if (plan->stage == KEEPING_CALLEES) {
        FOR_EACH (symbol, &plan->reached) { /* a function that is not reached again takes no part in the plan */
            SymbolPlan *planned = plan_of(module, *symbol);
            planned->callees.count = planned->named.count = 0;
        }
        reach_roots(module);
    }
    plan->stage = SETTLING_ROOTS;
    IndexVector roots = {0};
    while (!roots.count && plan->followed < plan->reached.count) {
        while (plan->followed < plan->given)
            follow_uses(module);
        for (; plan->given < plan->reached.count; plan->given++)
            if (symbol_at(module, plan->reached.items[plan->given])->kind == SYMBOL_FUNCTION)
                VECTOR_PUSH(module->arena, &roots, plan->reached.items[plan->given]);
    }
    return roots;
}

bool settle_root(Function *function, Arena *arena)
{
    SymbolPlan *plan = plan_of(function->module, function->symbol);
    order_blocks(function);
    record_uses(function, arena);
    if (!is_kernel(function) || plan->callees.count)
        plan->body = keep_body(function, arena);
    return plan->body;
}

/* Nothing is known of a function that another object may define. Whatever the first sweep misses within a cycle, the
 * recursive functions have; so they all take the union of that. */
static void inherit_from_callees(const Module *module, const IndexVector *callees_first)
{
    for (unsigned sweep = 0; sweep < 2; sweep++) {
        uint32_t recursive_inputs = 0;
        FOR_EACH (function, callees_first) {
            SymbolPlan *plan = plan_of(module, *function);
            if (!plan->body || symbol_at(module, *function)->linkage == LINKAGE_WEAK)
                plan->inputs = ALL_INPUTS;
            plan->reaches_recursion |= plan->is_recursive || !plan->body;
            FOR_EACH (callee, &plan->callees) {
                plan->inputs |= plan_of(module, *callee)->inputs;
                plan->reaches_recursion |= plan_of(module, *callee)->reaches_recursion;
            }
            recursive_inputs |= plan->is_recursive ? plan->inputs : 0;
        }
        FOR_EACH (function, callees_first)
            plan_of(module, *function)->inputs |= plan_of(module, *function)->is_recursive ? recursive_inputs : 0;
    }
}

static void drop_what_is_not_reached(const Module *module)
{
    for (SymbolId id = 1; id < module->symbols.count; id++) {
        Symbol *symbol = symbol_at(module, id);
        if (plan_of(module, id)->is_reached)
            continue;
        plan_of(module, id)->body = NULL;
        if (symbol->kind == SYMBOL_VARIABLE || symbol->is_from_library)
            symbol->is_defined = false;
    }
}

static void plan_calls(const Module *module, Arena *scratch)
{
    drop_what_is_not_reached(module);
    IndexVector callees_first = order_callees_first(module, scratch);
    inherit_from_callees(module, &callees_first);
    FOR_EACH (function, &callees_first) {
        const Symbol *symbol = symbol_at(module, *function);
        if (plan_of(module, *function)->body && !is_kernel_symbol(symbol) &&
            symbol->linkage != LINKAGE_AVAILABLE_EXTERNALLY)
            VECTOR_PUSH(module->arena, &module->plan->order, *function);
    }
    place_shared_lds(module, scratch);
}

void finish_plan(const Module *module, Arena *scratch)
{
    ModulePlan *plan = module->plan;
    plan->stage = PLAN_FINISHED;
    if (plan->symbols)
        plan_calls(module, scratch);
    for (SymbolId id = 1; id < module->symbols.count; id++) {
        const Symbol *symbol = symbol_at(module, id);
        bool is_waiting = plan->symbols ? plan->symbols[id].body != NULL : symbol->is_defined;
        if (is_kernel_symbol(symbol) && is_waiting && symbol->linkage != LINKAGE_AVAILABLE_EXTERNALLY)
            VECTOR_PUSH(module->arena, &plan->order, id);
    }
}

bool has_known_code(const Module *module, SymbolId function)
{
    const SymbolPlan *plan = module->plan->symbols ? plan_of(module, function) : NULL;
    const Symbol *symbol = symbol_at(module, function);
    return plan && plan->body && !plan->reaches_recursion && !symbol->is_replaceable &&
           symbol->linkage != LINKAGE_WEAK && symbol->linkage != LINKAGE_LINK_ONCE &&
           symbol->linkage != LINKAGE_AVAILABLE_EXTERNALLY;
}

bool has_known_callers(const Module *module, SymbolId function)
{
    return has_known_code(module, function) && !is_exported(symbol_at(module, function)) &&
           !plan_of(module, function)->is_address_taken;
}

uint32_t inputs_of_callee(const Module *module, SymbolId callee)
{
    callee = through_aliases(module, callee);
    return module->plan->symbols && plan_of(module, callee)->body ? plan_of(module, callee)->inputs : ALL_INPUTS;
}
