/* A reload from memory takes as long as any load, so it starts some instructions before its user. It brings the whole
 * short tuple that the value was defined in, as far as the rest is needed soon, since one access then serves all. */
#include "isa/legality.h"
#include "machine/regalloc/allocator.h"

enum { LEAD = 40, MOST_EVICTIONS = 4 };

static bool is_in_memory(const Allocator *allocator, uint32_t unit)
{
    const UnitState *state = &allocator->units[unit];
    return state->reg == NO_REGISTER && state->defined_at <= allocator->position && !state->is_constant &&
           !parked_until(allocator->liveness, unit);
}

/* The instruction at the current position is done. A unit that it read may be dead, and would never be freed again. */
static bool is_wanted_whole(Allocator *allocator, uint32_t first, unsigned size)
{
    Position horizon = MINIMUM(allocator->position + 3 * LEAD, allocator->blocks[allocator->block].end);
    for (uint32_t unit = first; unit < first + size; unit++) {
        Position use = next_use(allocator, unit);
        if (!is_in_memory(allocator, unit) || use <= allocator->position || use > horizon)
            return false;
    }
    return true;
}

static unsigned find_free_window(const Allocator *allocator, unsigned size)
{
    unsigned alignment = register_alignment(allocator->mir->target, allocator->kind, size), run = 0;
    for (unsigned reg = 0; reg < allocator->limit; reg++) {
        bool is_free = !allocator->owners[reg] && bit_test(allocator->usable.words, reg);
        run = is_free && (run || reg % alignment == 0) ? run + 1 : 0;
        if (run == size)
            return reg + 1 - size;
    }
    return NO_REGISTER;
}

/* Only what is needed much later gives way. */
static bool try_reloading(Allocator *allocator, Operand operand)
{
    unsigned first;
    for (unsigned evictions = 0; (first = find_free_window(allocator, operand.size)) == NO_REGISTER; evictions++)
        if (evictions == MOST_EVICTIONS || !evict_beyond(allocator, allocator->position + 3 * LEAD))
            return false;
    gather(allocator, operand, first, false);
    return true;
}

static void reload_source(Allocator *allocator, Operand source)
{
    for (unsigned i = 0; i < source.size; i++)
        if (!is_in_memory(allocator, unit_of(allocator->mir, source, i)))
            return;
    Operand tuple = source;
    tuple.value = tuple_start(allocator->mir, unit_of(allocator->mir, source, 0));
    tuple.size = allocator->mir->units.items[tuple.value].tuple_size;
    bool widens =
        tuple.size > source.size && tuple.size <= WIDE_TUPLE && is_wanted_whole(allocator, tuple.value, tuple.size);
    if (!widens || !try_reloading(allocator, tuple))
        try_reloading(allocator, source);
}

void reload_ahead(Allocator *allocator, const InstructionList *list, uint32_t index)
{
    empty_mask(allocator, &allocator->locked);
    for (uint32_t *next = &allocator->reloaded_until; *next < MINIMUM(index + LEAD, list->count); ++*next) {
        const Instruction *later = list->items[*next];
        if (later->marks & MARK_LONG && *next >= index) /* a call would only evict it again */
            return;
        for (unsigned i = 0; *next >= index && i < later->source_count; i++)
            if (is_unplaced(allocator, later->sources[i]))
                reload_source(allocator, later->sources[i]);
    }
}
