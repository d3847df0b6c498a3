/* Removes branches around a few pure operations.
 *
 * A divergent branch costs several instructions on the exec mask, and a move for each phi; the wave mostly runs both
 * arms anyway. So a short arm moves before the branch, and once both edges lead to the same block, its phis select.
 * In the same way, a second branch that shares a target with the first joins its condition to it.
 *
 * The shortest arms go whether or not the branch is divergent, so the optimiser removes those from the source form
 * already. A loop whose test holds a `?:` can then be rotated and counted. */
#include "ir/build.h"
#include "opt/opt.h"
#include "rewrite/source.h"

enum {
    DIVERGENT_BUDGET = 8,
    UNIFORM_BUDGET = 2,
    DIAMOND_BONUS = 2,
    SELECT_BUDGET = 2,
    LONGEST_ARM = 40,
    MOST_PREDECESSORS = 64,
    TOO_COSTLY = 1000
};

/* Anything else may become many instructions. A choice of pointers would hide which object is accessed. */
static bool is_plain_in_source_form(const Node *node)
{
    bool counts_zeros = node->operation == IR_CTLZ || node->operation == IR_CTTZ;
    return is_small_scalar(node->type) && type_kind(node->type) != KIND_POINTER && node->operation != IR_INTRINSIC &&
           (counts_zeros || !(properties_of(node) & SOURCE_ONLY) || node->operation == IR_PHI);
}

static unsigned cost_of(const Function *function, const Node *node)
{
    if (!function->is_legal && !is_plain_in_source_form(node))
        return TOO_COSTLY;
    if (node->operation == IR_LEAVE_LOOP || node->operation == IR_PHI)
        return 0;
    if (!is_movable_node(node))
        return TOO_COSTLY;
    switch (node->operation) {
    case IR_EXTRACT:
    case IR_BITCAST:
    case IR_COMPOSE:
    case IR_NARROW:
    case IR_FNEG:
    case IR_FABS: return 0;
    case IR_INTRINSIC: return 4;
    default: return register_count(node->type);
    }
}

static bool is_short(const Function *function, BlockId block)
{
    Value value = block_at(function, block)->first;
    for (unsigned i = 0; value && i < LONGEST_ARM; i++)
        value = node_at(function, value)->next;
    return !value;
}

/* Of running a block that has one predecessor whether or not it is needed. */
static unsigned cost_of_block(const Function *function, BlockId block)
{
    if (block_at(function, block)->predecessors.count != 1 || !is_short(function, block))
        return TOO_COSTLY;
    unsigned cost = 0;
    FOR_EACH_VALUE (value, function, block) {
        cost += value == block_at(function, block)->last ? 0 : cost_of(function, node_at(function, value));
        if (cost > DIVERGENT_BUDGET + DIAMOND_BONUS)
            return TOO_COSTLY;
    }
    return cost;
}

/* The selects that it takes to give a block's phis one edge for two. */
static unsigned cost_of_selects(const Function *function, BlockId join, BlockId a, BlockId b)
{
    if (block_at(function, join)->predecessors.count > MOST_PREDECESSORS)
        return TOO_COSTLY;
    uint32_t first = predecessor_index(function, join, a), second = predecessor_index(function, join, b);
    unsigned cost = 0;
    FOR_EACH_PHI (phi, function, join) {
        if (operand(function, phi, first) == operand(function, phi, second))
            continue;
        bool is_plain = function->is_legal || is_plain_in_source_form(node_at(function, phi));
        unsigned size = register_count(type_of(function, phi));
        cost += is_plain && size <= 2 ? size : TOO_COSTLY;
    }
    return cost;
}

/* The edge from `kept` takes over that from `dropped`, which was the one taken if the condition holds. */
static void merge_edges(Builder *builder, BlockId join, BlockId kept, BlockId dropped, Value condition, bool if_dropped)
{
    Function *function = builder->function;
    uint32_t own = predecessor_index(function, join, kept), other = predecessor_index(function, join, dropped);
    FOR_EACH_PHI (phi, function, join) {
        Value values[2];
        values[if_dropped] = operand(function, phi, other);
        values[!if_dropped] = operand(function, phi, own);
        if (values[0] != values[1])
            set_operand(function, phi, own,
                        BUILD(builder, IR_SELECT, type_of(function, phi), condition, values[1], values[0]));
    }
    remove_predecessor(function, join, dropped);
}

/* Moves all but its terminator before the builder, and leaves the block empty and without edges. */
static void absorb_block(Builder *builder, BlockId block)
{
    Function *function = builder->function;
    remove_value(function, block_at(function, block)->last);
    FOR_EACH_PHI (phi, function, block)
        replace_value(function, phi, operand(function, phi, 0));
    FOR_EACH_VALUE (value, function, block)
        move_value(function, value, builder->block, builder->before);
    block_at(function, block)->predecessors.count = block_at(function, block)->successors.count = 0;
}

static unsigned budget_of(const Function *function, BlockId block)
{
    bool is_divergent = function->is_legal && node_at(function, block_at(function, block)->last)->is_divergent;
    return is_divergent ? DIVERGENT_BUDGET : UNIFORM_BUDGET;
}

static bool only_jumps_to(const Function *function, BlockId block, BlockId target)
{
    const IndexVector *successors = &block_at(function, block)->successors;
    return successors->count == 1 && successors->items[0] == target;
}

/* A triangle or a diamond. */
static bool flatten_choice(Function *function, BlockId head)
{
    BlockId arms[2] = {block_at(function, head)->successors.items[0], block_at(function, head)->successors.items[1]};
    const IndexVector *onward = &block_at(function, MINIMUM(arms[0], arms[1]))->successors;
    if (onward->count != 1)
        return false;
    BlockId join = onward->items[0], sources[2];
    unsigned cost = 0;
    for (unsigned i = 0; i < 2; i++) {
        sources[i] = arms[i] == join ? head : arms[i];
        if (arms[i] != join)
            cost += only_jumps_to(function, arms[i], join) ? cost_of_block(function, arms[i]) : TOO_COSTLY;
    }
    unsigned budget = budget_of(function, head) + (sources[0] != head && sources[1] != head ? DIAMOND_BONUS : 0);
    if (cost > budget || is_header(function, join) ||
        cost + cost_of_selects(function, join, sources[0], sources[1]) > budget + SELECT_BUDGET)
        return false;
    Value branch = block_at(function, head)->last;
    Builder builder = builder_before(function, branch);
    for (unsigned i = 0; i < 2; i++)
        if (sources[i] != head)
            absorb_block(&builder, sources[i]);
    merge_edges(&builder, join, sources[0], sources[1], operand(function, branch, 0), false);
    replace_predecessor(function, join, sources[0], head);
    rewrite_node(function, branch, (NodeHead){.operation = IR_JUMP}, NULL, 0);
    block_at(function, head)->successors.items[0] = join;
    block_at(function, head)->successors.count = 1;
    /* What is still short may be the arm of an outer branch. */
    if (block_at(function, join)->predecessors.count == 1 && is_short(function, join))
        merge_into_predecessor(function, join);
    return true;
}

static Value condition_for(Builder *builder, Value condition, bool holds)
{
    return holds ? condition : BUILD(builder, IR_XOR, TYPE_I1, condition, constant(builder->function, TYPE_I1, 1));
}

/* `if (a) if (b)`, and its like. `side` is the successor of the head that branches again. */
static bool join_conditions(Function *function, BlockId head, unsigned side)
{
    BlockId inner = block_at(function, head)->successors.items[side],
            shared = block_at(function, head)->successors.items[!side];
    const IndexVector *onward = &block_at(function, inner)->successors;
    if (onward->count != 2 || (onward->items[0] != shared && onward->items[1] != shared) || is_header(function, shared))
        return false;
    unsigned inner_side = onward->items[0] == shared;
    BlockId target = onward->items[inner_side];
    Value branch = block_at(function, head)->last, second = operand(function, block_at(function, inner)->last, 0);
    unsigned cost = cost_of_block(function, inner), budget = budget_of(function, head);
    if (budget != DIVERGENT_BUDGET || cost > budget || is_header(function, target) ||
        cost_of_selects(function, shared, head, inner) > 1)
        return false;
    Builder builder = builder_before(function, branch);
    Value first = operand(function, branch, 0);
    absorb_block(&builder, inner);
    merge_edges(&builder, shared, head, inner, first, side == 0);
    replace_predecessor(function, target, inner, head);
    first = condition_for(&builder, first, side == 0);
    set_operand(function, branch, 0,
                BUILD(&builder, IR_AND, TYPE_I1, first, condition_for(&builder, second, inner_side == 0)));
    block_at(function, head)->successors.items[0] = target;
    block_at(function, head)->successors.items[1] = shared;
    return true;
}

static bool flatten_branch(Function *function, BlockId head)
{
    return block_at(function, head)->successors.count == 2 &&
           (flatten_choice(function, head) || join_conditions(function, head, 0) || join_conditions(function, head, 1));
}

void flatten_branches(Function *function)
{
    for (BlockId block = function->blocks.count - 1; block >= ENTRY_BLOCK; block--)
        while (flatten_branch(function, block))
            function->is_tidy = false;
}
