/* Blocks for the code on edges, and the final order of branches. */
#include "machine/exec/plan.h"

typedef struct {
    bool is_dropped;
    bool splits[2];
    BlockId first, last; /* the new numbers of the block and of the last block on its edges */
    BlockId exits[2];    /* the new block from which each edge arrives */
} Change;

static void add_edge_block(MirFunction *mir, MirBlock *blocks, const Change *change, unsigned edge)
{
    MirBlock *block = &blocks[change->first], *made = &blocks[change->exits[edge]];
    *made = (MirBlock){
        .instructions = block->edge_moves[edge],
        .successors = {block->successors[edge]},
        .place = {.loop = block->place.loop, .loop_depth = block->place.loop_depth},
    };
    append_operation(mir, &made->instructions, S_BRANCH, (Operand){0}, NULL, 0);
    block->successors[edge] = change->exits[edge];
    block->edge_moves[edge] = (InstructionList){0};
}

/* A block with phis keeps the order of its predecessors. */
static void list_predecessors(MirFunction *mir)
{
    FOR_EACH (block, &mir->blocks)
        if (!block->phis.count)
            block->predecessors = (IndexVector){0};
    for (BlockId id = ENTRY_BLOCK; id < mir->blocks.count; id++)
        for (unsigned i = 0; i < 2 && mir_block(mir, id)->successors[i]; i++) {
            MirBlock *successor = mir_block(mir, mir_block(mir, id)->successors[i]);
            if (!successor->phis.count)
                VECTOR_PUSH(mir->arena, &successor->predecessors, id);
        }
}

static uint32_t number_blocks(const MirFunction *mir, Change *changes)
{
    uint32_t count = ENTRY_BLOCK;
    for (BlockId id = ENTRY_BLOCK; id < mir->blocks.count; id++) {
        Change *change = &changes[id];
        const BlockId *successors = mir_block(mir, id)->successors;
        change->first = count;
        count += !change->is_dropped;
        /* The edge to the next block goes last, so that it can fall into it. */
        unsigned first = successors[0] == id + 1;
        change->exits[first] = change->splits[first] ? count++ : change->first;
        change->exits[!first] = change->splits[!first] ? count++ : change->first;
        change->last = count - 1;
    }
    return count;
}

static void apply_changes(MirFunction *mir, Change *changes)
{
    uint32_t count = number_blocks(mir, changes);
    MirBlock *blocks = count > mir->blocks.count ? NEW_ZEROS(mir->arena, MirBlock, count) : NULL;
    MirBlock *old = mir->blocks.items;
    if (!blocks) {
        blocks = old;
        old = arena_copy(mir->scratch, old, mir->blocks.count * sizeof *old);
    }
    for (BlockId id = ENTRY_BLOCK; id < mir->blocks.count; id++) {
        if (changes[id].is_dropped)
            continue;
        MirBlock *block = &blocks[changes[id].first];
        *block = old[id];
        block->place.loop = changes[block->place.loop].first;
        block->place.outer_loop = changes[block->place.outer_loop].first;
        block->place.loop_end = changes[block->place.loop_end].last;
        if (block->phis.count)
            FOR_EACH (predecessor, &block->predecessors)
                *predecessor = changes[*predecessor].exits[old[*predecessor].successors[0] != id];
        for (unsigned i = 0; i < 2; i++) {
            block->successors[i] = changes[block->successors[i]].first;
            if (changes[id].splits[i])
                add_edge_block(mir, blocks, &changes[id], i);
        }
    }
    mir->blocks.items = blocks;
    mir->blocks.count = mir->blocks.capacity = count;
    list_predecessors(mir);
}

static void make_jump(MirBlock *block)
{
    terminator_of(block)->opcode = S_BRANCH;
    terminator_of(block)->source_count = 0;
    block->successors[1] = 0;
}

void split_edges(MirFunction *mir)
{
    if (mir->blocks.count == ENTRY_BLOCK + 1)
        return;
    Change *changes = NEW_ZEROS(mir->scratch, Change, mir->blocks.count);
    for (BlockId id = ENTRY_BLOCK; id < mir->blocks.count; id++) {
        MirBlock *block = mir_block(mir, id);
        if (block->successors[1] && block->successors[0] == block->successors[1] && !block->edge_moves[0].count &&
            !block->edge_moves[1].count)
            make_jump(block);
        for (unsigned i = 0; i < 2; i++)
            changes[id].splits[i] = block->successors[1] && block->edge_moves[i].count;
        if (!block->successors[1] && block->edge_moves[0].count) {
            insert_before_terminator(mir, block, &block->edge_moves[0]);
            block->edge_moves[0].count = 0;
        }
    }
    apply_changes(mir, changes);
}

/* Whether the block before a latch can close the loop in its place. */
static bool follows_only_test(const MirFunction *mir, BlockId latch)
{
    const MirBlock *block = mir_block(mir, latch), *test = mir_block(mir, latch - 1);
    return block->predecessors.count == 1 && block->predecessors.items[0] == latch - 1 && test->successors[1] &&
           test->place.loop == block->place.loop && test->place.loop == block->successors[0];
}

/* Sends edges past blocks that only jump, and marks those to be dropped. A loop keeps a single edge back. */
static void thread_jumps(MirFunction *mir, Change *changes)
{
    for (BlockId id = mir->blocks.count; --id;) {
        MirBlock *block = mir_block(mir, id);
        for (unsigned i = 0; i < 2; i++)
            if (changes[block->successors[i]].is_dropped)
                block->successors[i] = mir_block(mir, block->successors[i])->successors[0];
        if (block->successors[1] && block->successors[0] == block->successors[1])
            make_jump(block);
        changes[id].is_dropped = block->instructions.count == 1 && terminator_of(block)->opcode == S_BRANCH &&
                                 id != ENTRY_BLOCK && block->place.loop != id &&
                                 (block->successors[0] > id || follows_only_test(mir, id));
    }
}

void invert_branch(MirBlock *block)
{
    static const uint16_t opposites[] = {S_CBRANCH_SCC0,  S_CBRANCH_SCC1,  S_CBRANCH_VCCZ,
                                         S_CBRANCH_VCCNZ, S_CBRANCH_EXECZ, S_CBRANCH_EXECNZ};
    unsigned index = 0;
    while (index + 1 < COUNT_OF(opposites) && opposites[index] != terminator_of(block)->opcode)
        index++;
    terminator_of(block)->opcode = opposites[index ^ 1];
    BlockId taken = block->successors[0];
    block->successors[0] = block->successors[1];
    block->successors[1] = taken;
}

/* Turns each conditional branch so that it falls into the next block that stays, or else into a new one that jumps. */
static void orient_branches(MirFunction *mir, Change *changes)
{
    for (BlockId id = mir->blocks.count, next = 0; --id;) {
        MirBlock *block = mir_block(mir, id);
        if (block->successors[1]) {
            terminator_of(block)->source_count = 0;
            if (block->successors[0] == next || (block->successors[1] <= id && block->successors[1] != next))
                invert_branch(block);
            changes[id].splits[1] = block->successors[1] != next;
        }
        next = changes[id].is_dropped ? next : id;
    }
}

void lay_out_blocks(MirFunction *mir)
{
    if (mir->blocks.count == ENTRY_BLOCK + 1)
        return;
    Change *changes = NEW_ZEROS(mir->scratch, Change, mir->blocks.count);
    thread_jumps(mir, changes);
    orient_branches(mir, changes);
    apply_changes(mir, changes);
    for (BlockId id = ENTRY_BLOCK; id < mir->blocks.count; id++) {
        MirBlock *block = mir_block(mir, id);
        if (terminator_of(block)->opcode == S_BRANCH && block->successors[0] == id + 1)
            block->instructions.count--;
    }
}
