/* Simplifies a whole function of the source form, in one walk over its blocks in order.
 *
 * Each node goes through the simplifier. A branch that turns out constant loses an edge at once, so the phis further on
 * lose operands before they are reached, and dead blocks are not simplified at all. A branch also tells the blocks that
 * only it leads to what its condition was:
 *
 *     if (n == 4) { if (n == 4) f(n); }   =>   if (n == 4) f(4); */
#include "ir/build.h"
#include "opt/loads.h"
#include "opt/opt.h"
#include "rewrite/state.h"

enum { DEEPEST_CONDITION = 3 };

/* In the blocks that `where` dominates, the replacement can stand for some value. */
typedef struct {
    Value replacement;
    BlockId where;
} Refinement;

typedef struct {
    Function *function;
    Simplifier *simplifier;
    LoadNumbering *loads;    /* or NULL */
    Refinement *refinements; /* by value, for those that were there at the start */
    uint32_t known_count;
} Propagation;

static void refine(Propagation *pass, Value value, Value replacement, BlockId where)
{
    if (value < pass->known_count && operation_of(pass->function, value) != IR_CONSTANT)
        pass->refinements[value] = (Refinement){replacement, where};
}

static void learn_condition(Propagation *pass, Value condition, bool holds, BlockId where, unsigned depth)
{
    Function *function = pass->function;
    refine(pass, condition, constant(function, TYPE_I1, holds), where);
    Node node = *node_at(function, condition);
    if (depth == DEEPEST_CONDITION || node.operand_count != 2 || !node.block)
        return;
    Value a = operand(function, condition, 0), b = operand(function, condition, 1);
    if (node.operation == (holds ? IR_AND : IR_OR)) {
        learn_condition(pass, a, holds, where, depth + 1);
        learn_condition(pass, b, holds, where, depth + 1);
    } else if (node.operation == IR_XOR && is_constant_equal(function, b, 1)) {
        learn_condition(pass, a, !holds, where, depth + 1);
    } else if (node.operation == IR_ICMP && node.immediate == (holds ? ICMP_EQ : ICMP_NE) &&
               operation_of(function, b) == IR_CONSTANT && type_kind(type_of(function, b)) == KIND_INTEGER) {
        refine(pass, a, b, where);
    }
}

static void learn_from_branch(Propagation *pass, BlockId block)
{
    const Function *function = pass->function;
    const IndexVector *predecessors = &block_at(function, block)->predecessors;
    if (predecessors->count != 1)
        return;
    const Block *source = block_at(function, predecessors->items[0]);
    if (operation_of(function, source->last) == IR_BRANCH)
        learn_condition(pass, operand(function, source->last, 0), source->successors.items[0] == block, block, 0);
}

static Value refined(const Propagation *pass, Value value, BlockId block)
{
    const Refinement *refinement = &pass->refinements[value < pass->known_count ? value : 0];
    return refinement->where && dominates(pass->function, refinement->where, block) ? refinement->replacement : value;
}

static void refine_operands(Propagation *pass, Value user, BlockId block)
{
    Function *function = pass->function;
    for (uint32_t i = 0; i < node_at(function, user)->operand_count; i++) {
        Value old = operand(function, user, i), replacement = refined(pass, old, block);
        if (replacement != old)
            set_operand(function, user, i, replacement);
    }
}

/* Only the edge back from a loop's latch comes from a block that is not earlier. */
static bool is_reached(const Function *function, BlockId block)
{
    FOR_EACH (predecessor, &block_at(function, block)->predecessors)
        if (*predecessor < block)
            return true;
    return block == ENTRY_BLOCK;
}

static void cut_off(Function *function, BlockId block)
{
    IndexVector *successors = &block_at(function, block)->successors;
    FOR_EACH (successor, successors)
        remove_predecessor(function, *successor, block);
    successors->count = 0;
}

static void fold_terminator(Propagation *pass, BlockId block)
{
    Function *function = pass->function;
    Value branch = block_at(function, block)->last;
    if (operation_of(function, branch) != IR_BRANCH)
        return;
    const Node *condition = node_at(function, operand(function, branch, 0));
    if (condition->operation == IR_CONSTANT || condition->operation == IR_UNDEFINED)
        keep_successor(function, block, !condition->bits);
}

/* The successor of the head that leads to this edge into the join, or -1 if either may. */
static int side_of_edge(const Function *function, BlockId head, BlockId from, BlockId join)
{
    for (int side = 0; side < 2; side++) {
        BlockId arm = block_at(function, head)->successors.items[side];
        if (arm == join ? from == head
                        : block_at(function, arm)->predecessors.count == 1 && dominates(function, arm, from))
            return side;
    }
    return -1;
}

/* Gives the block of a phi that joins the two arms of a branch on the condition, or 0. */
static BlockId join_of_condition(const Function *function, Value phi, Value condition)
{
    const Node *node = node_at(function, phi);
    if (node->operation != IR_PHI || node->operand_count != 2 || is_header(function, node->block))
        return 0;
    Value branch = block_at(function, block_at(function, node->block)->place.dominator)->last;
    return operation_of(function, branch) == IR_BRANCH && operand(function, branch, 0) == condition ? node->block : 0;
}

/* Triton guards a product twice, and the select would keep the old sums alive beside the new ones:
 *
 *     if (c) x = f(a); else x = a;  y = c ? x : a;   =>   if (c) y = f(a); else y = a; */
static bool merge_select_with_phi(Function *function, Value select)
{
    Value condition = operand(function, select, 0), incoming[2];
    BlockId join = join_of_condition(function, operand(function, select, 1), condition);
    if (!join && !(join = join_of_condition(function, operand(function, select, 2), condition)))
        return false;
    const Block *block = block_at(function, join);
    for (uint32_t edge = 0; edge < 2; edge++) {
        int side = side_of_edge(function, block->place.dominator, block->predecessors.items[edge], join);
        if (side < 0)
            return false;
        Value chosen = operand(function, select, 1 + (unsigned)side);
        const Node *node = node_at(function, chosen);
        bool is_joined_here = node->block == join && node->operation == IR_PHI;
        if (!is_joined_here && node->block && (node->block == join || !dominates(function, node->block, join)))
            return false;
        incoming[edge] = is_joined_here ? operand(function, chosen, edge) : chosen;
    }
    Value phi = build_phi(function, join, type_of(function, select));
    for (uint32_t edge = 0; edge < 2; edge++)
        set_operand(function, phi, edge, incoming[edge]);
    replace_value(function, select, phi);
    return true;
}

static void simplify_block(Propagation *pass, BlockId block)
{
    Function *function = pass->function;
    learn_from_branch(pass, block);
    FOR_EACH_VALUE (value, function, block) {
        if (operation_of(function, value) != IR_PHI)
            refine_operands(pass, value, block);
        if (operation_of(function, value) == IR_SELECT && merge_select_with_phi(function, value))
            continue;
        if (simplify_value(pass->simplifier, value) == value && pass->loads && operation_of(function, value) == IR_LOAD)
            number_load(pass->loads, value);
    }
    fold_terminator(pass, block);
}

static void propagate(Function *function, LoadNumbering *loads)
{
    Propagation pass = {
        .function = function,
        .simplifier = simplifier_create(function),
        .loads = loads,
        .refinements = NEW_ZEROS(function->scratch, Refinement, function->nodes.count),
        .known_count = function->nodes.count,
    };
    pass.simplifier->state->sees_whole_graph = true;
    FOR_EACH_BLOCK (block, function) {
        if (is_reached(function, block))
            simplify_block(&pass, block);
        else
            cut_off(function, block);
    }
    order_blocks(function);
    remove_dead_code(function);
}

void propagate_values(Function *function)
{
    propagate(function, NULL);
}

void propagate_with_loads(Function *function)
{
    propagate(function, start_numbering_loads(function));
}
