/* Liveness by walking up from each use to its definition (Appel and Palsberg's path exploration). It takes time in
 * proportion to its result, and needs no set as wide as the function.
 *
 * Blocks are in an order where a definition comes before its uses. On the wave's graph there are paths round a
 * definition that no wave takes with lanes that need it; the walk stops at any block that is not after it. */
#include "mir/liveness.h"

enum { ENTRIES_PER_BLOCK = 64, ENTRIES_ALWAYS_ALLOWED = 1 << 17, MOST_LOOPS_CLIMBED = 8 };

typedef struct {
    BlockId block;
    uint32_t next;
} Use;

typedef struct {
    const MirFunction *mir;
    KindSet kinds;
    struct {
        BlockId block;     /* of the definition */
        uint32_t last_use; /* heads a list of the other blocks that use it */
    } * units;
    BlockId *seen_in; /* by unit: the last block that defined or used it */
    VECTOR(Use) uses;
    IndexVector shared; /* the units that have such a list */
} Uses;

static void note_distant_use(Uses *uses, uint32_t unit, BlockId block)
{
    uint32_t last = uses->units[unit].last_use;
    if (!uses->units[unit].block)
        fail_bug(uses->mir->arena->failure, "unit %u is used in block %u before it is defined", unit, block);
    if (!last)
        VECTOR_PUSH(uses->mir->scratch, &uses->shared, unit);
    uses->seen_in[unit] = block;
    uses->units[unit].last_use = uses->uses.count;
    VECTOR_PUSH(uses->mir->scratch, &uses->uses, (Use){block, last});
}

static inline void note_use(Uses *uses, Operand operand, BlockId block)
{
    if (is_virtual_of(operand, uses->kinds))
        FOR_EACH_UNIT (unit, uses->mir, operand)
            if (uses->seen_in[unit] != block)
                note_distant_use(uses, unit, block);
}

static inline void note_definition(Uses *uses, Operand operand, BlockId block)
{
    if (is_virtual_of(operand, uses->kinds))
        FOR_EACH_UNIT (unit, uses->mir, operand)
            uses->seen_in[unit] = uses->units[unit].block = block;
}

static void note_block(Uses *uses, const Liveness *liveness, BlockId id)
{
    const MirBlock *block = mir_block(uses->mir, id);
    FOR_EACH (phi, &block->phis)
        note_definition(uses, phi->result, id);
    FOR_EACH (listed, &block->instructions) {
        Instruction *instruction = *listed;
        if (uses->kinds != REGISTER_KINDS && !(kinds_named_by(instruction) & uses->kinds))
            continue;
        const Operand *sources = sources_of(instruction), *definitions = definitions_of(instruction);
        for (unsigned i = 0; i < instruction->source_count; i++)
            note_use(uses, sources[i], id);
        unsigned updates = (instruction->marks & MARK_UPDATES) != 0;
        if (updates)
            note_use(uses, definitions[0], id);
        for (unsigned i = updates; i < instruction->definition_count; i++)
            note_definition(uses, definitions[i], id);
    }
    for (unsigned i = 0; i < 2; i++)
        FOR_EACH (phi, &mir_block(uses->mir, block->successors[i])->phis)
            note_use(uses, phi->sources[liveness->edge_index[id][i]], id);
}

/* Adds the blocks into which the unit is live to a list, which also serves as the walk's queue. */
static void walk_up(const Uses *uses, uint32_t unit, IndexVector *blocks, uint32_t *visited)
{
    BlockId definition = uses->units[unit].block;
    VECTOR_RESERVE(uses->mir->scratch, blocks, (size_t)blocks->count + uses->mir->blocks.count);
    uint32_t *next = blocks->items + blocks->count, *end = next;
    for (uint32_t use = uses->units[unit].last_use; use; use = uses->uses.items[use].next) {
        *end++ = uses->uses.items[use].block;
        visited[uses->uses.items[use].block] = unit;
    }
    for (; next < end; next++)
        FOR_EACH (predecessor, &mir_block(uses->mir, *next)->predecessors) {
            *end = *predecessor;
            end += (*predecessor > definition) & (visited[*predecessor] != unit);
            visited[*predecessor] = unit;
        }
    blocks->count = (uint32_t)(end - blocks->items);
}

typedef struct {
    BlockId last;      /* into which the unit may be live */
    unsigned thinness; /* the logarithm of the blocks that it spans for each that uses it */
} Span;

/* A unit is live to the end of each loop that it enters. Beyond a few, the outermost stands for the rest. */
static Span span_of(const Uses *uses, const BlockId *outermost_end, uint32_t unit)
{
    BlockId first = uses->units[unit].block, last = uses->uses.items[uses->units[unit].last_use].block;
    uint32_t count = 0;
    for (uint32_t use = uses->units[unit].last_use; use; use = uses->uses.items[use].next)
        count++;
    BlockId loop = mir_block(uses->mir, last)->place.loop;
    for (unsigned entered = 0; loop > first && entered <= MOST_LOOPS_CLIMBED; entered++) {
        last = entered < MOST_LOOPS_CLIMBED ? MAXIMUM(last, mir_block(uses->mir, loop)->place.loop_end)
                                            : outermost_end[last];
        loop = mir_block(uses->mir, loop)->place.outer_loop;
    }
    return (Span){last, bit_length((last - first) / MAXIMUM(count, 1))};
}

static void park_thin_units(const Uses *uses, Liveness *liveness, Arena *arena)
{
    const MirFunction *mir = uses->mir;
    uint64_t allowed = ENTRIES_PER_BLOCK * (uint64_t)mir->blocks.count + ENTRIES_ALWAYS_ALLOWED, entries[33] = {0};
    if ((uint64_t)uses->shared.count * mir->blocks.count <= allowed)
        return;
    BlockId *outermost_end = NEW_ZEROS(mir->scratch, BlockId, mir->blocks.count);
    for (BlockId id = ENTRY_BLOCK; id < mir->blocks.count; id++)
        outermost_end[id] = outermost_end[id - 1] >= id ? outermost_end[id - 1] : mir_block(mir, id)->place.loop_end;
    FOR_EACH (unit, &uses->shared) {
        Span span = span_of(uses, outermost_end, *unit);
        entries[span.thinness] += span.last - uses->units[*unit].block;
    }
    unsigned thinnest_kept = 0;
    for (uint64_t total = entries[0]; thinnest_kept + 1 < COUNT_OF(entries); thinnest_kept++)
        if ((total += entries[thinnest_kept + 1]) > allowed)
            break;
    if (thinnest_kept + 1 == COUNT_OF(entries))
        return;
    liveness->unit_count = mir->units.count;
    liveness->parked_until = NEW_ZEROS(arena, BlockId, mir->units.count);
    FOR_EACH (unit, &uses->shared) {
        Span span = span_of(uses, outermost_end, *unit);
        liveness->parked_until[*unit] = span.thinness > thinnest_kept ? span.last : 0;
    }
}

/* Turns the blocks of each unit into the units of each block. */
static void list_live_in(const Uses *uses, const Liveness *liveness, OperandKind kind, Arena *arena)
{
    IndexVector *live_in = liveness->live_in[kind - OPERAND_SGPR];
    const MirFunction *mir = uses->mir;
    IndexVector blocks = {0};
    uint32_t *visited = NEW_ZEROS(mir->scratch, uint32_t, mir->blocks.count);
    uint32_t *ends = NEW_ARRAY(mir->scratch, uint32_t, uses->shared.count);
    for (uint32_t i = 0; i < uses->shared.count; i++) {
        if (mir->units.items[uses->shared.items[i]].kind == kind && !parked_until(liveness, uses->shared.items[i]))
            walk_up(uses, uses->shared.items[i], &blocks, visited);
        ends[i] = blocks.count;
    }
    FOR_EACH (block, &blocks)
        live_in[*block].capacity++;
    uint32_t *storage = NEW_ARRAY(arena, uint32_t, blocks.count);
    for (BlockId block = ENTRY_BLOCK; block < mir->blocks.count; storage += live_in[block++].capacity)
        live_in[block].items = storage;
    for (uint32_t i = 0, next = 0; next < blocks.count; i++)
        for (; next < ends[i]; next++) {
            IndexVector *live = &live_in[blocks.items[next]];
            live->items[live->count++] = uses->shared.items[i];
        }
}

static Uses find_uses(const MirFunction *mir, KindSet kinds, const Liveness *liveness)
{
    Uses uses = {.mir = mir, .kinds = kinds};
    if (mir->blocks.count == ENTRY_BLOCK + 1)
        return uses;
    uses.units = arena_allocate_zeros(mir->scratch, mir->units.count * sizeof *uses.units);
    uses.seen_in = NEW_ZEROS(mir->scratch, BlockId, mir->units.count);
    VECTOR_RESERVE(mir->scratch, &uses.uses, 64);
    VECTOR_RESERVE(mir->scratch, &uses.shared, 64);
    VECTOR_PUSH(mir->scratch, &uses.uses, (Use){0});
    for (BlockId block = ENTRY_BLOCK; block < mir->blocks.count; block++)
        note_block(&uses, liveness, block);
    return uses;
}

Liveness *find_liveness(const MirFunction *mir, KindSet kinds, Arena *arena)
{
    uint32_t count = mir->blocks.count;
    Liveness *liveness = NEW_ZEROS(arena, Liveness, 1);
    liveness->edge_index = arena_allocate_zeros(arena, count * sizeof *liveness->edge_index);
    for (BlockId block = ENTRY_BLOCK; block < count; block++)
        for (uint32_t i = 0; i < mir_block(mir, block)->predecessors.count; i++) {
            BlockId predecessor = mir_block(mir, block)->predecessors.items[i];
            liveness->edge_index[predecessor][mir_block(mir, predecessor)->successors[0] != block] = i;
        }
    Uses uses = find_uses(mir, kinds, liveness);
    park_thin_units(&uses, liveness, arena);
    for (OperandKind kind = OPERAND_SGPR; kind <= last_register_kind(mir); kind++) {
        if (!(kinds >> kind & 1))
            continue;
        liveness->live_in[kind - OPERAND_SGPR] = NEW_ZEROS(arena, IndexVector, count);
        if (uses.shared.count)
            list_live_in(&uses, liveness, kind, arena);
    }
    return liveness;
}
