/* Liveness by walking up from each use to its definition (Appel and Palsberg's path exploration). It takes time in
 * proportion to its result, and needs no set as wide as the function.
 *
 * Blocks are in an order where a definition comes before its uses. On the wave's graph there are paths round a
 * definition that no wave takes with lanes that need it; the walk stops at any block that is not after it. */
#include "mir/liveness.h"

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
    VECTOR(Use) uses;
    IndexVector shared; /* the units that have such a list */
} Uses;

static inline void note_use(Uses *uses, Operand operand, BlockId block)
{
    if (!is_virtual_of(operand, uses->kinds))
        return;
    for (unsigned i = 0; i < operand.size; i++) {
        uint32_t unit = unit_of(uses->mir, operand, i), last = uses->units[unit].last_use;
        if (uses->units[unit].block == block || uses->uses.items[last].block == block)
            continue;
        if (!uses->units[unit].block)
            fail_bug(uses->mir->arena->failure, "unit %u is used in block %u before it is defined", unit, block);
        if (!last)
            VECTOR_PUSH(uses->mir->scratch, &uses->shared, unit);
        uses->units[unit].last_use = uses->uses.count;
        VECTOR_PUSH(uses->mir->scratch, &uses->uses, (Use){block, last});
    }
}

static inline void note_definition(Uses *uses, Operand operand, BlockId block)
{
    if (is_virtual_of(operand, uses->kinds))
        for (unsigned i = 0; i < operand.size; i++)
            uses->units[operand.value + i].block = block;
}

static void note_block(Uses *uses, const Liveness *liveness, BlockId id)
{
    const MirBlock *block = mir_block(uses->mir, id);
    FOR_EACH (phi, &block->phis)
        note_definition(uses, phi->result, id);
    FOR_EACH (listed, &block->instructions) {
        Instruction *instruction = *listed;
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

static void walk_up(const Uses *uses, Liveness *liveness, uint32_t unit, BlockId *stack, uint32_t *visited)
{
    BlockId definition = uses->units[unit].block;
    uint32_t depth = 0;
    for (uint32_t use = uses->units[unit].last_use; use; use = uses->uses.items[use].next) {
        stack[depth++] = uses->uses.items[use].block;
        visited[uses->uses.items[use].block] = unit;
    }
    while (depth) {
        BlockId block = stack[--depth];
        VECTOR_PUSH(uses->mir->scratch, &liveness->live_in[block], unit);
        FOR_EACH (predecessor, &mir_block(uses->mir, block)->predecessors)
            if (*predecessor > definition && visited[*predecessor] != unit) {
                visited[*predecessor] = unit;
                stack[depth++] = *predecessor;
            }
    }
}

Liveness find_liveness(const MirFunction *mir, KindSet kinds)
{
    Arena *scratch = mir->scratch;
    uint32_t count = mir->blocks.count;
    Liveness liveness = {kinds, NEW_ZEROS(scratch, IndexVector, count),
                         arena_allocate_zeros(scratch, count * sizeof *liveness.edge_index)};
    if (count == ENTRY_BLOCK + 1)
        return liveness;
    for (BlockId block = ENTRY_BLOCK; block < count; block++)
        for (uint32_t i = 0; i < mir_block(mir, block)->predecessors.count; i++) {
            BlockId predecessor = mir_block(mir, block)->predecessors.items[i];
            liveness.edge_index[predecessor][mir_block(mir, predecessor)->successors[0] != block] = i;
        }
    Uses uses = {.mir = mir, .kinds = kinds};
    uses.units = arena_allocate_zeros(scratch, mir->units.count * sizeof *uses.units);
    VECTOR_PUSH(scratch, &uses.uses, (Use){0});
    for (BlockId block = ENTRY_BLOCK; block < count; block++)
        note_block(&uses, &liveness, block);
    BlockId *stack = NEW_ARRAY(scratch, BlockId, count);
    uint32_t *visited = NEW_ZEROS(scratch, uint32_t, count);
    FOR_EACH (unit, &uses.shared)
        walk_up(&uses, &liveness, *unit, stack, visited);
    return liveness;
}

static inline void add_live(Arena *arena, uint32_t unit, BlockId block, uint32_t *stamps, IndexVector *live)
{
    if (stamps[unit] != block)
        VECTOR_PUSH(arena, live, unit);
    stamps[unit] = block;
}

void list_live_out(const MirFunction *mir, const Liveness *liveness, BlockId block, uint32_t *stamps, IndexVector *live)
{
    live->count = 0;
    for (unsigned i = 0; i < 2; i++) {
        BlockId successor = mir_block(mir, block)->successors[i];
        FOR_EACH (unit, &liveness->live_in[successor])
            add_live(mir->scratch, *unit, block, stamps, live);
        FOR_EACH (phi, &mir_block(mir, successor)->phis) {
            Operand source = phi->sources[liveness->edge_index[block][i]];
            for (unsigned j = 0; is_virtual_of(source, liveness->kinds) && j < source.size; j++)
                add_live(mir->scratch, unit_of(mir, source, j), block, stamps, live);
        }
    }
}
