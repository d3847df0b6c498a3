/* Allocation gives a register to the lanes that run a block, while the others may keep values of their own in it. A run
 * of whole-wave code writes all lanes, so each register that it writes is saved first, and put back for the others. */
#include "machine/regalloc/regalloc.h"

/* A function's caller may have lanes that wait. */
static bool may_have_idle_lanes(const MirFunction *mir, const MirBlock *block)
{
    bool has_left = false;
    for (BlockId loop = block->place.loop; loop; loop = mir_block(mir, loop)->place.outer_loop)
        has_left |= mir_block(mir, loop)->is_divergent_loop;
    return has_left || block->next_waiting || mir->source->signature->convention != CONVENTION_KERNEL;
}

/* The run starts after `start`. */
static RegisterSet find_written(const MirFunction *mir, Instruction **start, const Instruction *end)
{
    RegisterSet written = {0};
    for (Instruction **item = start + 1; *item != end; item++) {
        if ((*item)->opcode == P_SPILL)
            fail(mir->arena->failure, end->location, "whole-wave code needs more registers than the function may have");
        const Operand *definitions = definitions_of(*item);
        for (unsigned i = 0; i < (*item)->definition_count; i++)
            for (unsigned j = 0;
                 is_vector_register(definitions[i]) && !is_undefined(definitions[i]) && j < definitions[i].size; j++)
                bit_set(written.words, definitions[i].reg + j);
    }
    return written;
}

/* Gives the end of the slots in the frame. */
static uint32_t transfer_all(MirFunction *mir, InstructionList *list, Opcode opcode, const RegisterSet *set,
                             uint32_t offset)
{
    for (unsigned reg = REGISTER_FIRST_VGPR; reg < REGISTER_COUNT; reg++) {
        if (!bit_test(set->words, reg))
            continue;
        Operand data = physical_operand(reg, 1);
        append_operation(mir, list, opcode, opcode == P_RELOAD ? data : (Operand){0}, &data, opcode == P_SPILL)
            ->offset = (int32_t)offset;
        offset += 4;
    }
    return offset;
}

/* Gives the edges that are left. All runs use the same slots. */
static Instruction **preserve_in_block(MirFunction *mir, MirBlock *block, Instruction **edges, uint32_t first_slot)
{
    Instruction **last_edge = &VECTOR_LAST(&mir->run_edges);
    InstructionList list = {0};
    RegisterSet written = {0};
    bool saves = may_have_idle_lanes(mir, block);
    FOR_EACH (item, &block->instructions) {
        bool is_edge = edges <= last_edge && *item == *edges, is_start = is_edge && (last_edge - edges) % 2;
        if (!is_edge || is_start || saves)
            VECTOR_PUSH(mir->arena, &list, *item);
        if (is_start)
            written = find_written(mir, item, edges[1]);
        if (is_edge && saves) {
            uint32_t end = transfer_all(mir, &list, is_start ? P_SPILL : P_RELOAD, &written, first_slot);
            mir->resources.frame_bytes = MAXIMUM(mir->resources.frame_bytes, end);
        }
        edges += is_edge;
    }
    block->instructions = list;
    return edges;
}

void preserve_inactive_lanes(MirFunction *mir)
{
    Instruction **edges = mir->run_edges.items;
    uint32_t first_slot = (uint32_t)round_up(mir->resources.frame_bytes, 4);
    for (BlockId id = ENTRY_BLOCK; edges && id < mir->blocks.count; id++)
        edges = preserve_in_block(mir, mir_block(mir, id), edges, first_slot);
    if (edges && edges != mir->run_edges.items + mir->run_edges.count)
        fail_bug(mir->arena->failure, "a run of whole-wave code is lost");
}
