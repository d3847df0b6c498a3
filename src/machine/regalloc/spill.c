/* Which unit is evicted when the registers are full: the one whose next use is farthest away (Belady's rule). A use
 * after the current loop counts as very far. A constant goes sooner, since one move brings it back.
 *
 * A unit never changes, so one store right after its definition serves all its evictions. A vector is instead stored
 * where it is evicted if that is in the same block, since its load may have arrived by then; or if it is defined in a
 * loop and evicted after it, and would otherwise be stored in every round. */
#include "machine/regalloc/allocator.h"

enum { BEYOND_LOOP = 1 << 22, MOST_LOOPS_LEFT = 4, FARTHEST = 1 << 30, CONSTANT_DISCOUNT = 8, LOAD_TIME = 48 };

/* This runs twice: first to count each unit's uses, and then, once `uses` exists, to list them. */
static void note_use(const Allocator *allocator, Operand operand, Position position)
{
    const Spiller *spiller = allocator->spiller;
    for (unsigned i = 0; is_allocated_here(allocator, operand) && i < operand.size; i++) {
        uint32_t *count = &spiller->first_use[unit_of(allocator->mir, operand, i) + 1];
        if (spiller->uses)
            spiller->uses[*count] = position;
        ++*count;
    }
}

static void note_uses(const Allocator *allocator)
{
    const MirFunction *mir = allocator->mir;
    for (BlockId id = ENTRY_BLOCK; id < mir->blocks.count; id++) {
        const MirBlock *block = mir_block(mir, id);
        Position position = allocator->blocks[id].start, end = allocator->blocks[id].end;
        FOR_EACH (listed, &block->instructions) {
            position += position < end; /* finished blocks have more instructions than positions */
            for (unsigned i = 0; i < (*listed)->source_count; i++)
                note_use(allocator, sources_of(*listed)[i], position);
            if ((*listed)->marks & MARK_UPDATES)
                note_use(allocator, (*listed)->definitions[0], position);
        }
        for (unsigned i = 0; i < 2; i++)
            FOR_EACH (phi, &mir_block(mir, block->successors[i])->phis)
                note_use(allocator, phi->sources[allocator->liveness->edge_index[id][i]], end);
    }
}

Spiller *get_spiller(Allocator *allocator)
{
    if (allocator->spiller)
        return allocator->spiller;
    uint32_t count = allocator->mir->units.count, total = 0;
    Spiller *spiller = allocator->spiller = NEW_ZEROS(allocator->scratch, Spiller, 1);
    spiller->unit_count = count;
    spiller->units = NEW_ZEROS(allocator->scratch, SpillState, count);
    spiller->first_use = NEW_ZEROS(allocator->scratch, uint32_t, count + 1);
    note_uses(allocator);
    for (uint32_t unit = 0; unit < count; unit++) {
        uint32_t uses = spiller->first_use[unit + 1];
        spiller->first_use[unit + 1] = total;
        total += uses;
    }
    spiller->uses = NEW_ARRAY(allocator->scratch, Position, total);
    note_uses(allocator);
    return spiller;
}

static Position first_use_from(const Spiller *spiller, uint32_t unit, Position position)
{
    uint32_t low = spiller->first_use[unit], high = spiller->first_use[unit + 1], end = high;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (spiller->uses[middle] < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low < end ? spiller->uses[low] : FARTHEST;
}

/* In a loop, the next use may be in the next round. Each loop that must be left first adds a penalty. */
Position next_use(Allocator *allocator, uint32_t unit)
{
    const Spiller *spiller = get_spiller(allocator);
    Position next = first_use_from(spiller, unit, allocator->position), penalty = 0;
    BlockId loop = mir_block(allocator->mir, allocator->block)->place.loop;
    for (; loop && penalty < MOST_LOOPS_LEFT * BEYOND_LOOP; loop = mir_block(allocator->mir, loop)->place.outer_loop) {
        Position start = allocator->blocks[loop].start;
        Position end = allocator->blocks[mir_block(allocator->mir, loop)->place.loop_end].end;
        if (next <= end)
            break;
        Position in_next_round = first_use_from(spiller, unit, start);
        if (allocator->units[unit].defined_at < start && in_next_round <= end)
            return end + in_next_round - start + penalty;
        penalty += BEYOND_LOOP;
    }
    return next + penalty;
}

static bool is_saved(const Allocator *allocator, uint32_t unit)
{
    const SpillState *state = &allocator->spiller->units[unit];
    return state->is_stored_at_definition || state->is_stored_in_own_block || state->is_always_in_slot;
}

static unsigned choose_victim(Allocator *allocator, const RegisterMask *barred, bool only_constants)
{
    unsigned victim = NO_REGISTER;
    uint64_t best = 0;
    for (unsigned word = 0; word < allocator->file_words; word++) {
        uint64_t bits = allocator->occupied.words[word] & allocator->usable.words[word] & ~barred->words[word];
        for (; bits; bits &= bits - 1) {
            unsigned reg = 64 * word + trailing_zeros(bits);
            uint32_t unit = allocator->owners[reg];
            bool is_constant = allocator->units[unit].is_constant;
            if (only_constants && !is_constant)
                continue;
            if (allocator->next_uses[reg] <= allocator->position)
                allocator->next_uses[reg] = next_use(allocator, unit);
            uint64_t distance = allocator->next_uses[reg] - allocator->position;
            uint64_t score = 1 + distance * (is_constant ? CONSTANT_DISCOUNT : 1 + is_saved(allocator, unit));
            /* Storing what has just been loaded would mean waiting for it. */
            Position age = allocator->position - allocator->units[unit].defined_at;
            if (allocator->units[unit].is_loaded && age < LOAD_TIME && allocator->kind != OPERAND_SGPR)
                score = 1 + score * age * age / (LOAD_TIME * LOAD_TIME);
            if (score > best) {
                best = score;
                victim = reg;
            }
        }
    }
    return victim;
}

/* The rest of a short tuple goes too, if that is needed no sooner: one access moves it all, and leaves a window. */
static void evict_with_neighbours(Allocator *allocator, unsigned victim, const RegisterMask *barred)
{
    uint32_t first = tuple_start(allocator->mir, allocator->owners[victim]);
    unsigned size = allocator->mir->units.items[first].tuple_size;
    Position horizon = allocator->position + (allocator->next_uses[victim] - allocator->position) / 2;
    if (!allocator->spills_to_memory || size == 1 || size > WIDE_TUPLE) {
        evict(allocator, victim);
        return;
    }
    for (uint32_t unit = first; unit < first + size; unit++) {
        unsigned reg = allocator->units[unit].reg;
        if (reg == victim || (reg != NO_REGISTER && allocator->owners[reg] == unit && !bit_test(barred->words, reg) &&
                              next_use(allocator, unit) > horizon))
            evict(allocator, reg);
    }
}

bool evict_beyond(Allocator *allocator, Position horizon)
{
    unsigned victim = choose_victim(allocator, &allocator->locked, false);
    if (victim == NO_REGISTER || allocator->next_uses[victim] <= horizon)
        return false;
    evict_with_neighbours(allocator, victim, &allocator->locked);
    return true;
}

/* While the limit can rise, only a constant is evicted instead. */
bool make_room(Allocator *allocator, const RegisterMask *barred)
{
    bool may_rise = allocator->limit < allocator->hard_limit;
    unsigned victim = choose_victim(allocator, barred, may_rise);
    if (victim != NO_REGISTER)
        evict_with_neighbours(allocator, victim, barred);
    else if (may_rise)
        raise_limit(allocator);
    return victim != NO_REGISTER || may_rise;
}

/* A parked unit is in no block's map, so it is stored at its definition and each block reloads it. */
void park_units(Allocator *allocator)
{
    for (uint32_t unit = 1; unit < allocator->liveness->unit_count; unit++) {
        BlockId last = parked_until(allocator->liveness, unit);
        if (!last || allocator->mir->units.items[unit].kind != allocator->kind || allocator->units[unit].is_constant)
            continue;
        allocator->units[unit].end = allocator->blocks[last].end;
        slot_of(allocator, unit);
        allocator->spiller->units[unit].is_stored_at_definition = true;
    }
}

void evict(Allocator *allocator, unsigned reg)
{
    get_spiller(allocator);
    if (allocator->output)
        save_unit(allocator, allocator->output, allocator->block, allocator->owners[reg], reg);
    release(allocator, reg);
}

static bool is_defined_in_earlier_loop(const Allocator *allocator, uint32_t unit, BlockId block)
{
    BlockId low = ENTRY_BLOCK, high = block;
    while (low < high) {
        BlockId middle = low + (high - low) / 2;
        if (allocator->blocks[middle].end < allocator->units[unit].defined_at)
            low = middle + 1;
        else
            high = middle;
    }
    const BlockPlace *definition = &mir_block(allocator->mir, low)->place;
    return definition->loop_depth > mir_block(allocator->mir, block)->place.loop_depth;
}

void save_unit(Allocator *allocator, InstructionList *list, BlockId block, uint32_t unit, unsigned reg)
{
    if (allocator->units[unit].is_constant || is_saved(allocator, unit))
        return;
    SpillSlot slot = slot_of(allocator, unit);
    bool is_own_block = list == allocator->output && allocator->units[unit].defined_at > allocator->blocks[block].start;
    allocator->spiller->units[unit].is_stored_in_own_block = is_own_block && allocator->kind != OPERAND_SGPR;
    if (allocator->kind != OPERAND_SGPR && (is_own_block || is_defined_in_earlier_loop(allocator, unit, block)))
        append_store(allocator, list, slot, reg);
    else
        allocator->spiller->units[unit].is_stored_at_definition = true;
}

void reload_unit(Allocator *allocator, InstructionList *list, uint32_t unit, unsigned reg)
{
    const UnitState *state = &allocator->units[unit];
    note_used(allocator, reg, 1);
    if (!state->is_constant)
        append_load(allocator, list, slot_of(allocator, unit), reg);
    else if (!state->is_undefined)
        append_operation(allocator->mir, list, P_COPY, unit_operand(allocator, 0, reg),
                         OPERANDS(constant_operand(state->constant)));
}
