/* Settles the function's occupancy, and then schedules each block within it. */
#include "mir/budget.h"
#include "schedule/scheduler.h"

enum {
    SHORTEST_SCHEDULED = 3,
    VECTOR_SLACK = 3,  /* left to allocation, which needs gaps to fit tuples without moves */
    SCALAR_SLACK = 24, /* the same, and for the masks that control flow will add */
};

static void enter_block(Scheduler *scheduler, BlockId id)
{
    const InstructionList *list = &mir_block(scheduler->mir, id)->instructions;
    scheduler->instructions = list->items;
    scheduler->count = list->count - 1;
    list_live_out(scheduler->mir, &scheduler->liveness, id, scheduler->stamps, &scheduler->live_out);
    FOR_EACH (unit, &scheduler->live_out)
        scheduler->stamps[*unit] = 0;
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

/* The most registers that give as many waves as these do. */
static unsigned end_of_step(const MirFunction *mir, const RegisterBudget *budget, unsigned registers)
{
    unsigned waves = waves_for_vgprs(mir->target, MINIMUM(registers, budget->vector_registers));
    return MINIMUM(vgprs_for_waves(mir->target, MAXIMUM(waves, 1)), budget->vector_registers);
}

/* Reorders the block if it needs more vector registers than the function does so far, and that helps. */
static Pressure lower_pressure(Scheduler *scheduler, unsigned free_registers)
{
    Pressure before = measure_pressure(scheduler);
    if (vector_registers(scheduler->mir, before) + VECTOR_SLACK <= free_registers ||
        scheduler->count < SHORTEST_SCHEDULED)
        return before;
    find_dependences(scheduler);
    order_for_pressure(scheduler);
    exchange_orders(scheduler);
    Pressure after = measure_pressure(scheduler);
    if (after.banks[BANK_VECTOR] + after.banks[BANK_ACCUMULATOR] <
        before.banks[BANK_VECTOR] + before.banks[BANK_ACCUMULATOR])
        return after;
    exchange_orders(scheduler);
    return before;
}

static Pressure settle_occupancy(Scheduler *scheduler, const RegisterBudget *budget)
{
    MirFunction *mir = scheduler->mir;
    Pressure most = {0};
    for (BlockId id = ENTRY_BLOCK; id < mir->blocks.count; id++) {
        enter_block(scheduler, id);
        Pressure pressure = lower_pressure(scheduler, end_of_step(mir, budget, vector_registers(mir, most)));
        for (unsigned bank = 0; bank < BANK_COUNT; bank++)
            most.banks[bank] = MAXIMUM(most.banks[bank], pressure.banks[bank]);
    }
    mir->scalar_pressure = most.banks[BANK_SCALAR];
    unsigned step = end_of_step(mir, budget, vector_registers(mir, most));
    /* Where the callee saves registers, using more is not free. */
    if (mir->source->signature->convention == CONVENTION_C)
        step = MINIMUM(step, MAXIMUM(vector_registers(mir, most), 40));
    unsigned vgprs = most_vgprs_beside(mir, step, most.banks[BANK_ACCUMULATOR]);
    most.banks[BANK_VECTOR] = vgprs - MINIMUM(vgprs, VECTOR_SLACK);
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
        .liveness = find_liveness(mir, 1u << OPERAND_SGPR | 1u << OPERAND_VGPR | 1u << OPERAND_AGPR),
        .stamps = NEW_ZEROS(scratch, uint32_t, mir->units.count),
        .units = NEW_ZEROS(scratch, UnitFacts, mir->units.count),
        .tasks = NEW_ARRAY(scratch, Task, longest),
        .order = NEW_ARRAY(scratch, Instruction *, longest),
    };
    for (unsigned bank = 0; bank < BANK_COUNT; bank++)
        scheduler.profile[bank] = NEW_ARRAY(scratch, int16_t, longest);
    VECTOR_RESERVE(scratch, &scheduler.dependences, 2 * (size_t)longest);
    return scheduler;
}

void schedule_instructions(MirFunction *mir)
{
    Scheduler scheduler = make_scheduler(mir);
    RegisterBudget budget = register_budget(mir);
    Pressure allowed = settle_occupancy(&scheduler, &budget);
    for (BlockId id = ENTRY_BLOCK; id < mir->blocks.count; id++) {
        if (mir_block(mir, id)->instructions.count <= SHORTEST_SCHEDULED)
            continue;
        enter_block(&scheduler, id);
        measure_pressure(&scheduler);
        find_dependences(&scheduler);
        order_for_latency(&scheduler, allowed);
        exchange_orders(&scheduler);
    }
}
