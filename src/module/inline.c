/* Decides which calls are inlined.
 *
 * A call is dear on a GPU: it saves registers to memory, keeps arrays whose addresses it takes out of registers, and
 * hides what is uniform. So when optimising, all but large functions with several callers are inlined.
 *
 * Callees are tidied first, and kept. If each also took in all of its own callees, a chain of wrappers around a large
 * function would copy it once for every link. So a kept callee takes in only small ones. For the others it *puts off*
 * the copying: it marks the call, and counts their size as its own. The function that is compiled copies them, once. */
#include "analysis/aliasing.h"
#include "analysis/costs.h"
#include "analysis/dependence.h"
#include "ir/build.h"
#include "ir/float_mode.h"
#include "module/passes.h"
#include "module/splice.h"
#include "module/symbols.h"
#include "rewrite/explain.h"
#include "rewrite/state.h"

enum {
    PLAIN_COST = 1000,         /* the most that a callee with several callers may cost */
    COST_WITH_ALLOCA = 4000,   /* likewise, if that may free an alloca */
    DEAD_END_COST = 10,        /* likewise, for a call that does not return, and so runs at most once */
    MOST_COPIED_EARLY = 150,   /* nodes */
    MOST_INDIRECT_CALLS = 256, /* that turn out to be direct: they might lead to one another without end */
    MOST_NODES = 1 << 23,
};

typedef struct {
    Function *caller;
    Copier copier;
    uint64_t added_nodes;
    unsigned indirect_count;
} Inliner;

static bool signatures_agree(const Signature *a, const Signature *b)
{
    if (a->is_variadic || b->is_variadic || a->parameter_count != b->parameter_count ||
        a->result.type != b->result.type)
        return false;
    for (uint32_t i = 0; i < a->parameter_count; i++)
        if (a->parameters[i].type != b->parameters[i].type)
            return false;
    return true;
}

static bool suits_denormals(uint8_t callee, uint8_t caller)
{
    return callee == caller || callee == DENORMALS_UNKNOWN;
}

static bool suits_mode(const FloatMode *callee, const FloatMode *caller)
{
    return suits_denormals(callee->f32_input, caller->f32_input) &&
           suits_denormals(callee->f32_output, caller->f32_output) &&
           suits_denormals(callee->other_input, caller->other_input) &&
           suits_denormals(callee->other_output, caller->other_output) && callee->ieee == caller->ieee &&
           callee->dx10_clamp == caller->dx10_clamp;
}

static bool passes_alloca(const Function *function, Value call)
{
    for (uint32_t i = 1; i < node_at(function, call)->operand_count; i++)
        if (operation_of(function, underlying_pointer(function, operand(function, call, i))) == IR_ALLOCA)
            return true;
    return false;
}

static CallSite *site_of(const Function *function, Value call)
{
    return &function->call_sites.items[node_at(function, call)->immediate];
}

/* 0 for an indirect call. */
static SymbolId callee_of(const Function *function, Value call)
{
    const Node *address = node_at(function, operand(function, call, 0));
    SymbolId symbol = address->operation == IR_ADDRESS ? address->immediate : 0;
    if (symbol_at(function->module, symbol)->kind == SYMBOL_ALIAS &&
        !symbol_at(function->module, symbol)->is_replaceable)
        symbol = through_aliases(function->module, symbol);
    return symbol_at(function->module, symbol)->kind == SYMBOL_FUNCTION ? symbol : 0;
}

/* For a call that nobody has asked to have inlined. */
static const char *weigh_call(const Function *caller, Value call, const Symbol *symbol, const SymbolPlan *plan)
{
    if (symbol->function.attributes.never_inline)
        return "it is marked noinline";
    if (symbol->is_replaceable)
        return "another definition may replace it";
    if (plan->kept.uses_float_mode &&
        !suits_mode(&symbol->function.attributes.float_mode, &caller->attributes->float_mode))
        return "its floating-point mode differs";
    if (plan->kept.has_dynamic_alloca)
        return "it takes stack space at run time";
    if (plan->is_called_once)
        return NULL;
    if (operation_of(caller, node_at(caller, call)->next) == IR_UNREACHABLE && plan->kept.cost > DEAD_END_COST)
        return "it does not return, and has several callers";
    if (plan->kept.cost <= (passes_alloca(caller, call) ? COST_WITH_ALLOCA : PLAIN_COST))
        return NULL;
    return "it is large and has several callers";
}

/* NULL if the call is to be inlined. */
static const char *find_obstacle(const Inliner *inliner, Value call, SymbolId callee)
{
    const Function *caller = inliner->caller;
    const Symbol *symbol = symbol_at(caller->module, callee);
    const SymbolPlan *plan = plan_of(caller->module, callee);
    const CallSite *site = site_of(caller, call);
    if (!callee || (site->was_indirect && inliner->indirect_count == MOST_INDIRECT_CALLS))
        return "the call is indirect";
    if (!symbol->is_defined)
        return "it is not defined in this module";
    if (!plan->kept.body || plan->is_recursive)
        return "it is recursive";
    if (!signatures_agree(&site->signature, &symbol->function.signature))
        return "it is variadic, or called with other types than its own";
    /* The caller would fold its constants as if rounding were to nearest. */
    if (symbol->function.attributes.float_mode.is_strict && !caller->attributes->float_mode.is_strict)
        return "it is strictfp, and the caller is not";
    if (site->inlining == INLINE_NEVER)
        return "the call is marked noinline";
    return site->inlining == INLINE_ALWAYS || symbol->function.attributes.always_inline
               ? NULL
               : weigh_call(caller, call, symbol, plan);
}

static void explain_call(const Function *caller, Value call, SymbolId callee, const char *obstacle)
{
    Buffer what = {.arena = caller->scratch};
    buffer_text(&what, "inlining ");
    buffer_string(&what, callee ? symbol_at(caller->module, callee)->name : STRING("a call"));
    explain(caller, node_at(caller, call)->location, buffer_terminate(&what), obstacle);
}

/* Calls within calls can double a function at each level, so its size is checked before anything is copied. */
static void count_nodes(Inliner *inliner, const KeptCallee *callee)
{
    const Symbol *caller = symbol_at(inliner->caller->module, inliner->caller->symbol);
    inliner->added_nodes += callee->node_count;
    if (inliner->added_nodes > MOST_NODES)
        fail(inliner->caller->arena->failure, caller->location, "inlining adds more than %d operations to %.*s",
             MOST_NODES, STRING_ARGUMENT(caller->name));
}

typedef struct {
    Value call;
    bool may_be_in_loop, is_copy;
} PendingCall;

typedef VECTOR(PendingCall) PendingCalls;

static void take_call(Inliner *inliner, PendingCall pending, PendingCalls *stack)
{
    Function *caller = inliner->caller;
    SymbolId callee = callee_of(caller, pending.call);
    const KeptCallee *kept = &plan_of(caller->module, callee)->kept;
    const char *obstacle = find_obstacle(inliner, pending.call, callee);
    if (obstacle && kept->only_gives_result && !node_at(caller, pending.call)->uses) {
        remove_value(caller, pending.call);
        caller->is_tidy = false;
        return;
    }
    if (obstacle) {
        if (caller->explanation && caller->module->is_optimising)
            explain_call(caller, pending.call, callee, obstacle);
        return;
    }
    CallSite *site = site_of(caller, pending.call);
    if (!pending.is_copy || site->inlining != INLINE_ALWAYS || site->was_indirect)
        count_nodes(inliner, kept);
    inliner->indirect_count += site->was_indirect;
    if (caller->module->plan->stage == KEEPING_CALLEES && kept->node_count > MOST_COPIED_EARLY) {
        site->inlining = INLINE_ALWAYS;
        return;
    }
    if (!pending.is_copy)
        VECTOR_RESERVE(caller->arena, &caller->nodes, caller->nodes.count + kept->node_count + kept->node_count / 16);
    if (inliner->copier.simplifier) /* it has seen what follows a call that is itself a copy */
        inliner->copier.simplifier->state->reuses_values = !pending.is_copy;
    splice_call(&inliner->copier, pending.call, kept, pending.may_be_in_loop);
    caller->is_tidy = false;
    const IndexVector *calls = &inliner->copier.calls;
    bool may_be_in_loop = pending.may_be_in_loop || (calls->count && has_loops(kept->body));
    for (uint32_t i = calls->count; i--;)
        VECTOR_PUSH(caller->scratch, stack, (PendingCall){calls->items[i], may_be_in_loop, true});
}

void inline_calls(Function *function)
{
    if (!may_contain(function, IR_CALL) || !function->module->plan->callees_first.count)
        return;
    order_blocks(function);
    PendingCalls stack = {0};
    for (BlockId block = function->blocks.count - 1; block >= ENTRY_BLOCK; block--)
        FOR_EACH_VALUE_BACKWARD (value, function, block)
            if (operation_of(function, value) == IR_CALL)
                VECTOR_PUSH(function->scratch, &stack,
                            (PendingCall){value, block_at(function, block)->place.loop != 0, false});
    Inliner inliner = {
        function,
        .copier = {function, .simplifier = function->module->is_optimising ? simplifier_create(function) : NULL}};
    while (stack.count)
        take_call(&inliner, stack.items[--stack.count], &stack);
    sort_source_lines(&inliner.copier);
}

/* ---- Keeping callees ---- */

static void measure_node(const Function *function, Value value, KeptCallee *kept)
{
    Node *node = node_at(function, value);
    kept->node_count++;
    kept->cost += estimate_cost(function, value);
    kept->uses_float_mode |= is_float_arithmetic(function, head_of(node), operand_slots(node), node->operand_count);
    kept->has_dynamic_alloca |= node->operation == IR_ALLOCA && !is_static_alloca(function, value);
    kept->only_gives_result &= !has_effects(node) || properties_of(node) & TERMINATES;
    if (node->operation != IR_CALL || site_of(function, value)->inlining != INLINE_ALWAYS)
        return;
    const KeptCallee *put_off = &plan_of(function->module, callee_of(function, value))->kept;
    kept->node_count += put_off->node_count;
    kept->cost += put_off->cost;
    kept->uses_float_mode |= put_off->uses_float_mode;
    kept->has_dynamic_alloca |= put_off->has_dynamic_alloca;
}

void keep_callee(Function *function, Arena *arena)
{
    Symbol *symbol = symbol_at(function->module, function->symbol);
    KeptCallee kept = {.body = keep_body(function, arena)};
    kept.only_gives_result = function->module->is_optimising && !symbol->is_replaceable && !has_loops(kept.body);
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_VALUE (value, function, block)
            measure_node(function, value, &kept);
    plan_of(function->module, function->symbol)->kept = kept;
    if (!symbol->is_replaceable && (symbol->function.attributes.never_inline || kept.cost > PLAIN_COST))
        symbol->function.attributes.memory = find_memory_effects(function);
}

void classify_for_callers(Function *function)
{
    bool has_own_pointer = false;
    for (uint32_t i = 0; i < function->signature->parameter_count; i++)
        has_own_pointer |= function->signature->parameters[i].flags & PARAMETER_NO_ALIAS;
    if (has_own_pointer && function->module->plan->stage == KEEPING_CALLEES)
        classify_accesses(function);
}
