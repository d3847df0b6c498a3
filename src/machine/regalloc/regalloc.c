/* Runs the allocator for each kind of register, within the limits that occupancy sets. */
#include "machine/mir/check.h"
#include "machine/regalloc/allocator.h"

/* SGPRs that the code for EXEC and the moves on edges are expected to add to the pressure. */
enum { SCALAR_MARGIN = 12 };

static void start(Allocator *allocator, MirFunction *mir, OperandKind kind)
{
    static const unsigned firsts[] = {[OPERAND_VGPR] = REGISTER_FIRST_VGPR, [OPERAND_AGPR] = REGISTER_FIRST_AGPR};
    *allocator = (Allocator){.mir = mir, .scratch = mir->scratch, .kind = kind, .first_register = firsts[kind]};
    allocator->file_size = kind == OPERAND_VGPR ? reachable_vgprs(mir) : DIRECT_VGPRS;
    allocator->file_words = allocator->file_size / 64;
    allocator->owners = NEW_ZEROS(mir->scratch, uint32_t, allocator->file_size);
    allocator->claims = NEW_ZEROS(mir->scratch, uint32_t, allocator->file_size);
    allocator->next_uses = NEW_ZEROS(mir->scratch, Position, allocator->file_size);
    allocator->avoids_replays = target_has(mir->target, FEATURE_XNACK_REPLAY | FEATURE_REPLAY_COUNTER);
    allocator->reserved = registers_of_kind(allocator, &mir->reserved);
    for (unsigned end = DIRECT_VGPRS; end < allocator->file_size; end += DIRECT_VGPRS)
        bit_set(allocator->reserved.words, end - 1); /* so that all of a tuple has the same high bits */
    allocator->unwelcome = registers_of_kind(allocator, &mir->callee_saved);
    allocator->liveness = kind == OPERAND_SGPR ? find_liveness(mir, 1u << kind, mir->scratch) : mir->liveness;
    isolate_phi_sources(mir, kind, allocator->liveness);
    survey_function(allocator);
    park_units(allocator);
}

static void remove_leftovers(Allocator *allocator, BlockId id)
{
    MirBlock *block = mir_block(allocator->mir, id);
    uint32_t kept = 0;
    FOR_EACH (phi, &block->phis)
        if (phi->result.kind != allocator->kind)
            block->phis.items[kept++] = *phi;
    block->phis.count = kept;
    if (!allocator->blocks[id].has_leftovers)
        return;
    kept = 0;
    FOR_EACH (instruction, &block->instructions)
        if (!is_leftover(*instruction) || (*instruction)->definitions[0].reg == REGISTER_UNASSIGNED)
            block->instructions.items[kept++] = *instruction;
    block->instructions.count = kept;
}

/* Returns the number of slots that its spills take. */
static uint32_t run(Allocator *allocator, unsigned limit, unsigned hard_limit, unsigned step)
{
    allocator->hard_limit = hard_limit;
    allocator->limit_step = step;
    set_limit(allocator, hard_limit);
    allocator->capacity = count_free(allocator, &(RegisterMask){0});
    set_limit(allocator, MINIMUM(limit, hard_limit));
    allocator->is_crowded = 4 * allocator->pressure > 3 * allocator->limit && allocator->kind != OPERAND_SGPR &&
                            allocator->mir->source->signature->convention == CONVENTION_KERNEL;
    assign_blocks(allocator);
    resolve_edges(allocator);
    uint32_t slots = allocator->spiller ? assign_slots(allocator) : 0;
    if (allocator->mir->is_checked)
        check_allocation(allocator->mir, allocator->kind);
    for (BlockId id = ENTRY_BLOCK; id < allocator->mir->blocks.count; id++)
        remove_leftovers(allocator, id);
    return slots;
}

/* Scalar allocation comes later, but its spills are fastest in VGPRs, so some are left over for them. This guesses how
 * many, from the scalar pressure and the nesting of divergent branches. If it is too few, the rest go to memory. */
static unsigned guess_lane_registers(const MirFunction *mir, const RegisterBudget *budget)
{
    unsigned deepest = 0, depth = 0;
    for (BlockId id = ENTRY_BLOCK; id < mir->blocks.count; id++) {
        const MirBlock *block = mir_block(mir, id);
        depth -= depth && block->merges_lanes;
        depth += VECTOR_LAST(&block->instructions)->opcode == P_BRANCH_LANES && depth < 16;
        deepest = MAXIMUM(deepest, depth);
    }
    unsigned needed = mir->scalar_pressure + 2 * deepest * mask_size(mir->target) + SCALAR_MARGIN;
    unsigned available = mir->resources.callees.count || mir->resources.has_indirect_calls ? 32 : budget->sgprs;
    return needed <= available
               ? 0
               : (unsigned)divide_up(3 * (needed - available) / 2 + SCALAR_MARGIN, mir->target->wave_size);
}

static unsigned count_vgprs(const Operand *operands, unsigned count)
{
    unsigned total = 0;
    for (unsigned i = 0; i < count; i++)
        total += operands[i].kind == OPERAND_VGPR ? (unsigned)round_up(operands[i].size, 2) : 0;
    return total;
}

/* Where the two kinds share a file, the VGPRs keep a quarter of it, or more if the operands of one instruction or the
 * registers that inline assembly names need more. */
static unsigned most_agprs(const MirFunction *mir, const RegisterBudget *budget)
{
    enum { SLACK = 8 }; /* for alignment, and relay_vgpr() */
    unsigned total = budget->vector_registers, kept = MAXIMUM(total / 4, (unsigned)mir->resources.vgprs + SLACK);
    if (!target_has(mir->target, FEATURE_UNIFIED_AGPRS) || total >= 2 * DIRECT_VGPRS)
        return MINIMUM(total, DIRECT_VGPRS);
    FOR_EACH (block, &mir->blocks)
        FOR_EACH (listed, &block->instructions)
            kept = MAXIMUM(kept, SLACK + count_vgprs(definitions_of(*listed), (*listed)->definition_count) +
                                     count_vgprs(sources_of(*listed), (*listed)->source_count));
    return MINIMUM(total - MINIMUM(total, kept), DIRECT_VGPRS);
}

/* The relay is normally the first VGPR that allocation leaves unused. If inline assembly names the last that is
 * allowed, there is none, and one is reserved instead. */
static void reserve_relay(Allocator *allocator, unsigned available)
{
    MirFunction *mir = allocator->mir;
    RegisterMask bound = find_bound_registers(allocator);
    for (unsigned reg = available + 1; reg-- && !mir->relay_vgpr;)
        if (!bit_test(bound.words, reg)) {
            mir->relay_vgpr = (uint16_t)(REGISTER_FIRST_VGPR + reg);
            bit_set(allocator->reserved.words, reg);
        }
}

static void allocate_agprs(MirFunction *mir, const RegisterBudget *budget, Allocator *allocator)
{
    start(allocator, mir, OPERAND_AGPR);
    unsigned hard_limit = most_agprs(mir, budget);
    uint32_t slots = run(allocator, (unsigned)round_up(allocator->pressure, 4), hard_limit, 4);
    mir->resources.agprs = (uint16_t)MAXIMUM(mir->resources.agprs, allocator->used);
    if (slots)
        house_vector_slots(mir, OPERAND_AGPR, slots, 0);
}

/* AGPRs that can hold spilled VGPRs. Only a kernel that makes no calls can use them without saving them. */
static unsigned count_spare_agprs(const MirFunction *mir, const RegisterBudget *budget, unsigned vgprs)
{
    if (!target_has(mir->target, FEATURE_AGPRS) || mir->source->signature->convention != CONVENTION_KERNEL ||
        mir->resources.callees.count || mir->resources.has_indirect_calls)
        return 0;
    unsigned taken = target_has(mir->target, FEATURE_UNIFIED_AGPRS) ? (unsigned)round_up(vgprs, 4) : 0;
    unsigned room = MINIMUM(budget->vector_registers - MINIMUM(taken, budget->vector_registers), DIRECT_VGPRS);
    return room - MINIMUM(room, mir->resources.agprs);
}

/* A call keeps only some registers. This is the lowest limit with enough of those for the units that live across it. */
static unsigned reach_across_calls(const Allocator *allocator)
{
    unsigned reach = 0;
    FOR_EACH (call, &allocator->calls) {
        unsigned reg = 0;
        for (uint32_t found = 0; found < call->survivors && reg < DIRECT_VGPRS; reg++)
            found += !bit_test(call->clobbered.words, reg);
        reach = MAXIMUM(reach, reg);
    }
    return reach;
}

void allocate_vector_registers(MirFunction *mir)
{
    const Target *target = mir->target;
    RegisterBudget budget = register_budget(mir);
    Allocator allocator;
    if (mir->has_agprs) {
        isolate_phi_sources(mir, OPERAND_VGPR, NULL);
        allocate_agprs(mir, &budget, &allocator);
    }
    start(&allocator, mir, OPERAND_VGPR);
    unsigned agprs = mir->resources.agprs, available = count_available_vgprs(mir, &budget);
    if (mir->has_agprs && mir->resources.vgprs > available)
        reserve_relay(&allocator, available);
    unsigned for_lanes = MINIMUM(guess_lane_registers(mir, &budget), available / 2),
             set_aside = for_lanes + mir->has_agprs;
    unsigned needed =
        vector_registers_for(mir, MAXIMUM(allocator.pressure, reach_across_calls(&allocator)) + set_aside, agprs);
    unsigned at_best_occupancy = most_vgprs_beside(mir, end_of_step(mir, &budget, needed), agprs);
    /* A few spills to memory cost less than the waves that AGPRs would. */
    bool keeps_waves = !agprs && allocator.pressure <= available + MOST_SPILLED && budget.most_waves > 1 &&
                       target_has(target, FEATURE_UNIFIED_AGPRS);
    allocator.spills_to_memory =
        keeps_waves || allocator.pressure > available + count_spare_agprs(mir, &budget, available);
    uint32_t slots = run(&allocator, at_best_occupancy - MINIMUM(at_best_occupancy, set_aside), available - for_lanes,
                         target->vgpr_granule);
    mir->resources.vgprs = (uint16_t)MAXIMUM(mir->resources.vgprs, allocator.used);
    if (slots)
        house_vector_slots(mir, OPERAND_VGPR, slots,
                           keeps_waves && slots <= 4 * MOST_SPILLED
                               ? 0
                               : count_spare_agprs(mir, &budget, mir->resources.vgprs + set_aside));
}

void allocate_scalar_registers(MirFunction *mir)
{
    Allocator allocator;
    start(&allocator, mir, OPERAND_SGPR);
    RegisterBudget budget = register_budget(mir);
    ScalarHomes homes = plan_scalar_homes(&allocator, &budget);
    uint32_t slots = run(&allocator, budget.sgprs, budget.sgprs, 0);
    mir->resources.sgprs = (uint16_t)MAXIMUM(mir->resources.sgprs, allocator.used);
    if (slots)
        house_scalar_slots(mir, &homes, slots);
}
