/* The scheduler orders each block so that waves rarely wait, within the registers that the function can afford.
 *
 * Registers and latency pull against each other. A load that starts early hides its latency, but holds its register for
 * longer, and with more registers fewer waves fit to hide one another's. So there are two steps.
 *
 * 1. A block that needs more registers than the best occupancy allows is reordered to need fewer (sinking.c and
 *    raising.c). The neediest block then settles the occupancy. Registers come in steps, and LDS or the size of a
 *    work-group may limit the waves anyway, so there are usually some to spare.
 * 2. Each block is ordered again, from its start, and may use all those (latency.c). With room for two values:
 *
 *        a = load; use a; b = load; use b; c = load; use c     =>     a = load; b = load; use a; c = load; use b; use c
 *
 * Both steps keep to the dependences that dependences.c finds. */
#include "machine/mir/budget.h"
#include "machine/schedule/scheduler.h"

enum {
    SHORTEST_SCHEDULED = 3,
    VECTOR_SLACK = 3, /* left to allocation, which needs gaps to fit tuples without moves */
    WIDE_TUPLE_SLACK = 8,
    SCALAR_SLACK = 24, /* the same, and for the masks that control flow will add */
};

static void enter_block(Scheduler *scheduler, BlockId id)
{
    const InstructionList *list = &mir_block(scheduler->mir, id)->instructions;
    scheduler->instructions = list->items;
    scheduler->count = list->count - 1;
    scheduler->block = id;
}

static void exchange_orders(Scheduler *scheduler)
{
    for (uint32_t i = 0; i < scheduler->count; i++) {
        Instruction *old = scheduler->instructions[i];
        scheduler->instructions[i] = scheduler->order[i];
        scheduler->order[i] = old;
    }
}

static unsigned vector_registers(const MirFunction *mir, Pressure pressure)
{
    return vector_registers_for(mir, pressure.banks[BANK_VECTOR], pressure.banks[BANK_ACCUMULATOR]);
}

typedef enum { RAISE, SINK, SINK_GREEDILY, SINK_BETWEEN_BARRIERS } Strategy;

static Pressure reorder(Scheduler *scheduler, Strategy strategy)
{
    scheduler->stops_at_barriers = strategy == SINK_BETWEEN_BARRIERS;
    find_dependences(scheduler);
    scheduler->stops_at_barriers = false;
    if (strategy == RAISE)
        order_by_raising(scheduler);
    else
        order_by_sinking(scheduler, strategy != SINK);
    exchange_orders(scheduler);
    return measure_pressure(scheduler);
}

static unsigned vector_pressure(Pressure pressure)
{
    return pressure.banks[BANK_VECTOR] + pressure.banks[BANK_ACCUMULATOR];
}

static bool has_group_barrier(const Scheduler *scheduler)
{
    for (uint32_t i = 0; i < scheduler->count; i++)
        if (is_group_barrier(scheduler->instructions[i]))
            return true;
    return false;
}

/* Reorders the block for as long as it needs more vector registers than the function does so far. */
static Pressure lower_pressure(Scheduler *scheduler, unsigned free_registers)
{
    static const Strategy strategies[] = {SINK_BETWEEN_BARRIERS, SINK_GREEDILY, RAISE, SINK, RAISE};
    Pressure best = measure_pressure(scheduler);
    for (unsigned i = 0; i < COUNT_OF(strategies) && scheduler->count >= SHORTEST_SCHEDULED &&
                         vector_registers(scheduler->mir, best) + VECTOR_SLACK > free_registers;
         i++) {
        if (strategies[i] == SINK_BETWEEN_BARRIERS && !has_group_barrier(scheduler))
            continue;
        Pressure after = reorder(scheduler, strategies[i]);
        if (vector_pressure(after) <= vector_pressure(best)) {
            best = after;
            continue;
        }
        exchange_orders(scheduler);
        measure_pressure(scheduler);
    }
    return best;
}

/* What may be used for hiding latency, in a function that needs so much anyway. */
static Pressure allowance(const MirFunction *mir, const RegisterBudget *budget, Pressure most)
{
    unsigned step = end_of_step(mir, budget, vector_registers(mir, most));
    /* Where the callee saves registers, using more is not free. */
    if (mir->source->signature->convention == CONVENTION_C)
        step = MINIMUM(step, MAXIMUM(vector_registers(mir, most), 40));
    unsigned vgprs = most_vgprs_beside(mir, step, most.banks[BANK_ACCUMULATOR]);
    most.banks[BANK_VECTOR] =
        vgprs - MINIMUM(vgprs, VECTOR_SLACK + (mir->widest_vector_tuple > 4 ? WIDE_TUPLE_SLACK : 0u));
    if (mir->has_agprs && step > DIRECT_VGPRS + WIDE_TUPLE_SLACK)
        most.banks[BANK_ACCUMULATOR] = MAXIMUM(most.banks[BANK_ACCUMULATOR], step - DIRECT_VGPRS - WIDE_TUPLE_SLACK);
    most.banks[BANK_SCALAR] = budget->sgprs - MINIMUM(budget->sgprs, SCALAR_SLACK);
    return most;
}

static Scheduler make_scheduler(MirFunction *mir)
{
    Arena *scratch = mir->scratch;
    uint32_t longest = 0;
    FOR_EACH (block, &mir->blocks)
        longest = MAXIMUM(longest, block->instructions.count);
    Scheduler scheduler = {
        .mir = mir,

        .units = NEW_ZEROS(scratch, UnitFacts, mir->units.count),
        .tasks = NEW_ARRAY(scratch, Task, longest),
        .order = NEW_ARRAY(scratch, Instruction *, longest),
    };
    for (unsigned bank = 0; bank < BANK_COUNT; bank++)
        scheduler.profile[bank] = NEW_ZEROS(scratch, int16_t, longest + 8);
    VECTOR_RESERVE(scratch, &scheduler.dependences, 2 * (size_t)longest);
    return scheduler;
}

/* What the block needs at most, in any order. It is far cheaper to find than what it does need. */
static Pressure bound_pressure(const Scheduler *scheduler)
{
    const MirFunction *mir = scheduler->mir;
    Pressure bound = {0};
    for (OperandKind kind = OPERAND_SGPR; kind <= last_register_kind(mir); kind++)
        bound.banks[kind - OPERAND_SGPR] = live_into(mir->liveness, kind, scheduler->block)->count;
    FOR_EACH (phi, &mir_block(mir, scheduler->block)->phis)
        bound.banks[bank_of(phi->result)] += phi->result.size;
    for (uint32_t i = 0; i <= scheduler->count; i++)
        for (unsigned j = 0; j < scheduler->instructions[i]->definition_count; j++) {
            Operand definition = definitions_of(scheduler->instructions[i])[j];
            if (is_virtual(definition))
                bound.banks[bank_of(definition)] += definition.size;
        }
    return bound;
}

static bool is_within(Pressure pressure, Pressure budget)
{
    for (unsigned bank = 0; bank < BANK_COUNT; bank++)
        if (pressure.banks[bank] > budget.banks[bank])
            return false;
    return true;
}

/* Needs the block measured, unless it is roomy. */
static void hide_latency(Scheduler *scheduler, Pressure allowed)
{
    if (scheduler->count < SHORTEST_SCHEDULED || !has_latency_to_hide(scheduler))
        return;
    if (scheduler->is_roomy)
        note_values(scheduler);
    find_dependences(scheduler);
    order_for_latency(scheduler, allowed);
    exchange_orders(scheduler);
    gather_lines(scheduler->instructions, scheduler->count);
}

static void raise_to(Pressure *most, Pressure pressure)
{
    for (unsigned bank = 0; bank < BANK_COUNT; bank++)
        most->banks[bank] = MAXIMUM(most->banks[bank], pressure.banks[bank]);
}

/* AGPRs cost nothing once the function is sure to have a SIMD to itself. */
static bool wants_agprs(const MirFunction *mir, const RegisterBudget *budget, Pressure most)
{
    bool is_alone = budget->most_waves == 1 || vector_registers(mir, most) > DIRECT_VGPRS + MOST_SPILLED;
    return target_has(mir->target, FEATURE_AGPRS) && budget->vector_registers >= 2 * DIRECT_VGPRS && is_alone &&
           !mir->source->attributes->limits_agprs && mir->source->signature->convention == CONVENTION_KERNEL &&
           most.banks[BANK_VECTOR] > 3 * DIRECT_VGPRS / 4;
}

static Pressure measure_again(Scheduler *scheduler)
{
    MirFunction *mir = scheduler->mir;
    Pressure most = {0};
    mir->liveness = find_liveness(mir, REGISTER_KINDS, mir->arena);
    FOR_EACH_MIR_BLOCK (id, mir) {
        enter_block(scheduler, id);
        raise_to(&most, measure_pressure(scheduler));
    }
    return most;
}

void schedule_instructions(MirFunction *mir)
{
    mir->liveness = find_liveness(mir, REGISTER_KINDS, mir->arena);
    Scheduler scheduler = make_scheduler(mir);
    RegisterBudget budget = register_budget(mir);
    Pressure most = {0}, allowed = allowance(mir, &budget, most);
    unsigned free_registers = end_of_step(mir, &budget, 1);
    /* Most functions reach the best occupancy, and each of their blocks is measured once. */
    BlockId first_undone = mir->blocks.count;
    FOR_EACH_MIR_BLOCK (id, mir) {
        enter_block(&scheduler, id);
        Pressure pressure = bound_pressure(&scheduler);
        scheduler.is_roomy = is_within(pressure, allowed);
        if (!scheduler.is_roomy)
            pressure = lower_pressure(&scheduler, free_registers);
        raise_to(&most, pressure);
        if (vector_registers(mir, most) > free_registers || most.banks[BANK_ACCUMULATOR]) {
            free_registers = end_of_step(mir, &budget, vector_registers(mir, most));
            first_undone = MINIMUM(first_undone, id);
        }
        if (id < first_undone)
            hide_latency(&scheduler, allowed);
    }
    mir->scalar_pressure = most.banks[BANK_SCALAR];
    if (wants_agprs(mir, &budget, most) && move_into_agprs(mir)) {
        most = measure_again(&scheduler);
        budget.most_waves = 1;
        first_undone = ENTRY_BLOCK;
    }
    allowed = allowance(mir, &budget, most);
    scheduler.is_roomy = false;
    for (BlockId id = first_undone; id < mir->blocks.count; id++) {
        enter_block(&scheduler, id);
        measure_pressure(&scheduler);
        hide_latency(&scheduler, allowed);
    }
}
