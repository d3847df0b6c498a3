/* Dominators, and the order of blocks that every later pass relies on.
 *
 * The order is a walk of the dominator tree with children in reverse postorder, in which the exits of a loop count as
 * the last children of its header. That keeps both loops and dominated regions in one piece, which is what lets a wave
 * run a divergent region straight through (Moll and Hack, "Partial control-flow linearization", 2018). */
#include "ir/loops.h"

/* `leap` is an ancestor at a skew-binary distance (Myers, 1983), so climbing takes logarithmic time. */
typedef struct {
    BlockId parent, leap;
    uint32_t depth;
} Ancestry;

static BlockId meet(const Ancestry *tree, BlockId a, BlockId b)
{
    if (tree[a].depth < tree[b].depth) {
        BlockId shallow = a;
        a = b;
        b = shallow;
    }
    while (tree[a].depth > tree[b].depth)
        a = tree[tree[a].leap].depth >= tree[b].depth ? tree[a].leap : tree[a].parent;
    while (a != b) {
        bool can_leap = tree[a].leap != tree[b].leap;
        a = can_leap ? tree[a].leap : tree[a].parent;
        b = can_leap ? tree[b].leap : tree[b].parent;
    }
    return a;
}

/* In a reducible graph the edges back change nothing, so one pass will do. */
static Ancestry *find_dominators(const Function *function, const LoopForest *forest)
{
    Ancestry *tree = NEW_ZEROS(function->scratch, Ancestry, function->blocks.count);
    for (uint32_t i = 0; i < forest->reachable; i++) {
        BlockId block = forest->reverse_postorder[i], parent = 0;
        FOR_EACH (predecessor, &block_at(function, block)->predecessors)
            if (tree[*predecessor].depth)
                parent = parent ? meet(tree, parent, *predecessor) : *predecessor;
        const Ancestry *near = &tree[tree[parent].leap];
        bool joins = tree[parent].depth - near->depth == near->depth - tree[near->leap].depth;
        tree[block] = (Ancestry){parent, joins ? near->leap : parent, tree[parent].depth + 1};
    }
    return tree;
}

static void place_blocks(Function *function, const LoopForest *forest)
{
    const Ancestry *tree = find_dominators(function, forest);
    for (uint32_t i = 0; i < forest->reachable; i++) {
        BlockId block = forest->reverse_postorder[i], enclosing = forest->enclosing[block];
        bool is_header = forest->is_header[block];
        block_at(function, block)->place = (BlockPlace){
            .dominator = tree[block].parent,
            .loop = is_header ? block : enclosing,
            .outer_loop = is_header ? enclosing : 0,
            .loop_end = is_header ? block_at(function, block)->predecessors.items[1] : 0,
            .loop_depth = block_at(function, enclosing)->place.loop_depth + is_header,
        };
    }
}

/* The header of the outermost loop that lies between the block and its dominator, or 0. */
static BlockId loop_left_for(const Function *function, const LoopForest *forest, BlockId block)
{
    BlockId left = 0, loop = block_at(function, block_at(function, block)->place.dominator)->place.loop;
    for (; loop != forest->enclosing[block]; loop = forest->enclosing[loop])
        left = loop;
    return left;
}

/* The new number of each block. */
static BlockId *number_blocks(const Function *function, const LoopForest *forest)
{
    Arena *scratch = function->scratch;
    uint32_t count = function->blocks.count;
    /* Two lists of children for each block: those that leave its loop, and the others. Both run last to first. */
    BlockId *children = NEW_ZEROS(scratch, BlockId, 2 * count), *sibling = NEW_ARRAY(scratch, BlockId, count);
    for (uint32_t i = 1; i < forest->reachable; i++) {
        BlockId block = forest->reverse_postorder[i], left = loop_left_for(function, forest, block);
        BlockId *list = &children[left ? 2 * left : 2 * block_at(function, block)->place.dominator + 1];
        sibling[block] = *list;
        *list = block;
    }
    BlockId *number = NEW_ZEROS(scratch, BlockId, count), *stack = NEW_ARRAY(scratch, BlockId, count);
    BlockId next = ENTRY_BLOCK, returning = 0;
    uint32_t depth = 0;
    for (stack[depth++] = ENTRY_BLOCK; depth;) {
        BlockId block = stack[--depth];
        if (!returning && operation_of(function, block_at(function, block)->last) == IR_RETURN)
            returning = block;
        else
            number[block] = next++;
        for (unsigned list = 0; list < 2; list++)
            for (BlockId child = children[2 * block + list]; child; child = sibling[child])
                stack[depth++] = child;
    }
    if (returning)
        number[returning] = next;
    return number;
}

static void renumber_block(Function *function, BlockId id, const BlockId *number)
{
    Block *block = block_at(function, id);
    FOR_EACH (predecessor, &block->predecessors)
        *predecessor = number[*predecessor];
    FOR_EACH (successor, &block->successors)
        *successor = number[*successor];
    block->place.dominator = number[block->place.dominator];
    block->place.loop = number[block->place.loop];
    block->place.outer_loop = number[block->place.outer_loop];
    block->place.loop_end = number[block->place.loop_end];
    if (number[id] != id)
        FOR_EACH_VALUE (value, function, id)
            node_at(function, value)->block = number[id];
}

static void renumber_blocks(Function *function, const LoopForest *forest)
{
    const BlockId *number = number_blocks(function, forest);
    BlockId unchanged = ENTRY_BLOCK;
    while (unchanged < function->blocks.count && number[unchanged] == unchanged)
        unchanged++;
    if (unchanged == function->blocks.count)
        return;
    for (uint32_t i = 0; i < forest->reachable; i++)
        renumber_block(function, forest->reverse_postorder[i], number);
    const Block *old = arena_copy(function->scratch, function->blocks.items, function->blocks.count * sizeof(Block));
    for (uint32_t i = 0; i < forest->reachable; i++)
        *block_at(function, number[forest->reverse_postorder[i]]) = old[forest->reverse_postorder[i]];
    function->blocks.count = forest->reachable + ENTRY_BLOCK;
}

/* A dominator comes before what it dominates, so sizes add up backwards and ranges are handed out forwards. */
static void number_dominator_tree(Function *function)
{
    uint32_t *size = NEW_ZEROS(function->scratch, uint32_t, function->blocks.count);
    for (BlockId block = function->blocks.count; --block;)
        size[block_at(function, block)->place.dominator] += ++size[block];
    for (BlockId block = ENTRY_BLOCK; block < function->blocks.count; block++) {
        BlockPlace *place = &block_at(function, block)->place;
        if (place->dominator) {
            place->tree_entry = block_at(function, place->dominator)->place.tree_exit;
            block_at(function, place->dominator)->place.tree_exit += size[block];
        }
        place->tree_exit = place->tree_entry + 1;
    }
}

void order_blocks(Function *function)
{
    if (function->is_ordered)
        return;
    ArenaMark mark = arena_mark(function->scratch);
    LoopForest forest = normalise_loops(function);
    place_blocks(function, &forest);
    renumber_blocks(function, &forest);
    number_dominator_tree(function);
    arena_release(function->scratch, mark);
    function->is_ordered = true;
}
