/* The map of registers where a block begins. Nothing here adds code: resolve_edges makes each way in agree with it. */
#include "machine/regalloc/allocator.h"
#include "support/heap.h"

/* Registers left for a loop's short-lived values to move about in. */
enum { LOOP_SLACK = 2 };

static Residents list_residents(const Allocator *allocator)
{
    Residents residents = {0};
    for (unsigned word = 0; word < allocator->file_words; word++)
        residents.capacity += count_ones(allocator->occupied.words[word]);
    residents.items = NEW_ARRAY(allocator->scratch, Resident, residents.capacity);
    for (unsigned word = 0; word < allocator->file_words; word++)
        for (uint64_t bits = allocator->occupied.words[word]; bits; bits &= bits - 1) {
            unsigned reg = 64 * word + trailing_zeros(bits);
            residents.items[residents.count++] = (Resident){allocator->owners[reg], (uint16_t)reg};
        }
    return residents;
}

/* The predecessor whose map the block starts with, so that its edge needs no moves. For vectors that is one which
 * branches, since moves on such an edge need a block or an EXEC mask of their own. Otherwise it is the latest: the wave
 * may skip a scalar's definition, and only the latest predecessor is sure to have every live unit in its map. */
static BlockId leading_predecessor(const Allocator *allocator, BlockId id)
{
    BlockId latest = 0;
    FOR_EACH (predecessor, &mir_block(allocator->mir, id)->predecessors) {
        if (*predecessor >= id)
            continue;
        if (allocator->kind != OPERAND_SGPR && mir_block(allocator->mir, *predecessor)->successors[1])
            return *predecessor;
        latest = MAXIMUM(latest, *predecessor);
    }
    return latest;
}

/* Replaces the map of the block before with the predecessor's, and keeps only the units that are still live. */
static void inherit_map(Allocator *allocator, BlockId id, BlockId predecessor)
{
    uint32_t live = ++allocator->stamp;
    FOR_EACH (unit, live_in(allocator, id))
        allocator->stamps[*unit] = live;
    bool follows = predecessor + 1 == id;
    FOR_EACH (resident, &allocator->blocks[id - 1].at_exit)
        if (!follows || allocator->stamps[resident->unit] != live)
            release(allocator, resident->reg);
    if (follows)
        return;
    FOR_EACH (resident, &allocator->blocks[predecessor].at_exit) {
        allocator->units[resident->unit].last_reg = resident->reg;
        if (allocator->stamps[resident->unit] == live)
            occupy(allocator, resident->unit, resident->reg);
    }
}

/* A unit that any predecessor has evicted starts this block evicted too. Otherwise that edge would reload it, perhaps
 * for nothing. */
static void drop_partly_spilled(Allocator *allocator, BlockId id)
{
    FOR_EACH (predecessor, &mir_block(allocator->mir, id)->predecessors) {
        if (*predecessor >= id)
            continue;
        uint32_t present = ++allocator->stamp;
        FOR_EACH (resident, &allocator->blocks[*predecessor].at_exit)
            allocator->stamps[resident->unit] = present;
        for (unsigned reg = 0; reg < allocator->file_size; reg++) {
            uint32_t unit = allocator->owners[reg];
            if (unit && allocator->stamps[unit] != present &&
                allocator->units[unit].defined_at < allocator->blocks[*predecessor].end)
                evict(allocator, reg);
        }
    }
}

static void place_phi(Allocator *allocator, const MirPhi *phi, uint32_t leading_index)
{
    Operand source = phi->sources[leading_index];
    unsigned hint = NO_REGISTER;
    if (is_allocated_here(allocator, source))
        hint = allocator->units[unit_of(allocator->mir, source, 0)].last_reg;
    empty_mask(allocator, &allocator->locked);
    unsigned first = choose_for_definition(allocator, phi->result, hint, &allocator->locked);
    if (first == NO_REGISTER)
        return; /* it is wider than the limit, and stays in memory */
    clear_window(allocator, first, phi->result.size);
    define_units(allocator, phi->result, first);
    for (unsigned i = 0; i < phi->result.size; i++)
        if (allocator->units[phi->result.value + i].is_unused_here)
            release(allocator, first + i);
}

/* Whether the register planned for the phi's chain is free. Such phis are placed first, before others can take it. */
static bool is_settled(const Allocator *allocator, const MirPhi *phi)
{
    unsigned reg = planned_register(allocator, allocator->units[phi->result.value].root);
    return reg < allocator->file_size && !allocator->owners[reg];
}

static void place_phis(Allocator *allocator, const MirBlock *block, BlockId leading)
{
    uint32_t index =
        allocator->liveness->edge_index[leading][mir_block(allocator->mir, leading)->successors[0] != allocator->block];
    for (unsigned round = 0; round < 2; round++)
        FOR_EACH (phi, &block->phis)
            if (is_allocated_here(allocator, phi->result) &&
                allocator->units[phi->result.value].last_reg == NO_REGISTER && (round || is_settled(allocator, phi)))
                place_phi(allocator, phi, index);
}

static uint32_t count_absent_live(const Allocator *allocator, BlockId id)
{
    uint32_t absent = 0;
    FOR_EACH (unit, live_in(allocator, id))
        absent += allocator->units[*unit].reg == NO_REGISTER;
    return absent;
}

static bool is_used_in_loop(Allocator *allocator, BlockId header, uint32_t unit)
{
    return next_use(allocator, unit) <= allocator->blocks[mir_block(allocator->mir, header)->place.loop_end].end;
}

/* Keeps spills and reloads out of a loop. If it has too many live units, those that it never reads are evicted before
 * it. If it has room, evicted units that it does read are reloaded before it. */
static void prepare_loop(Allocator *allocator, BlockId header)
{
    int64_t excess = (int64_t)allocator->blocks[header].pressure + LOOP_SLACK - allocator->capacity;
    if (excess <= LOOP_SLACK && !allocator->spiller)
        return;
    Heap idle = {0}, wanted = {0};
    excess -= count_absent_live(allocator, header);
    FOR_EACH (unit, live_in(allocator, header)) {
        bool is_present = allocator->units[*unit].reg != NO_REGISTER,
             is_used = is_used_in_loop(allocator, header, *unit);
        uint64_t use = next_use(allocator, *unit);
        if (is_present && !is_used)
            heap_push(allocator->scratch, &idle,
                      (allocator->units[*unit].is_constant ? 0 : UINT32_MAX - use) << 32 | *unit);
        else if (!is_present && is_used)
            heap_push(allocator->scratch, &wanted, use << 32 | *unit);
    }
    for (; idle.count && excess + wanted.count > 0; excess--)
        evict(allocator, allocator->units[(uint32_t)heap_pop(&idle)].reg);
    for (; wanted.count && excess < 0; excess++) {
        uint32_t unit = (uint32_t)heap_pop(&wanted);
        unsigned reg = allocator->units[unit].last_reg;
        if (reg >= allocator->limit || allocator->owners[reg] || !bit_test(allocator->usable.words, reg))
            reg = find_free_register(allocator, unit, &(RegisterMask){0});
        if (reg == NO_REGISTER)
            return;
        note_used(allocator, reg, 1);
        occupy(allocator, unit, reg);
    }
}

static void note_phis_in_memory(Allocator *allocator, BlockId id)
{
    FOR_EACH (phi, &mir_block(allocator->mir, id)->phis)
        for (unsigned i = 0; is_allocated_here(allocator, phi->result) && i < phi->result.size; i++) {
            const UnitState *state = &allocator->units[phi->result.value + i];
            if (state->end && state->reg == NO_REGISTER)
                keep_phi_in_memory(allocator, id, phi, i);
        }
}

static void enter_block(Allocator *allocator, BlockId id)
{
    const MirBlock *block = mir_block(allocator->mir, id);
    BlockId leading = leading_predecessor(allocator, id);
    inherit_map(allocator, id, leading);
    if (allocator->spiller) {
        memset(allocator->next_uses, 0, allocator->file_size * sizeof *allocator->next_uses);
        if (block->predecessors.count > 1)
            drop_partly_spilled(allocator, id);
    }
    if (block->phis.count)
        place_phis(allocator, block, leading);
    if (block->place.loop == id)
        prepare_loop(allocator, id);
    if (allocator->spiller)
        note_phis_in_memory(allocator, id);
    if (block->predecessors.count > 1 || block->phis.count || block->place.loop == id)
        allocator->blocks[id].at_entry = list_residents(allocator);
}

void assign_blocks(Allocator *allocator)
{
    FOR_EACH_MIR_BLOCK (id, allocator->mir) {
        allocator->block = id;
        allocator->position = allocator->blocks[id].start;
        if (id != ENTRY_BLOCK)
            enter_block(allocator, id);
        assign_instructions(allocator);
        allocator->blocks[id].at_exit = list_residents(allocator);
    }
}
