/* Does once what the arms of a branch have in common. A wave whose lanes part runs every arm, so an access that stands
 * in two arms is made twice, and the second starts only when the first arm is done.
 *
 *     if (c) out[i] = in[i] * x;                  v = in[i];
 *     else   out[i] = in[i] + x;          =>      if (c) r = v * x; else r = v + x;
 *                                                 out[i] = r;
 *
 * What both arms start with moves before the branch, and stores that all of them end with move to where they meet. What
 * is left is often short enough to become a select. */
#include "ir/alias_classes.h"
#include "ir/build.h"
#include "opt/opt.h"

enum { LONGEST_SEARCH = 32, MOST_ARMS = 8, LARGEST_ADDRESS = 16 };

static bool are_alike(const Node *a, const Node *b)
{
    return a->operation == b->operation && a->type == b->type && a->immediate == b->immediate &&
           a->operand_count == b->operand_count;
}

/* The flags of one node that stands for both. */
static unsigned common_flags(Function *function, NodeHead head, const Node *other)
{
    return is_access(head.operation) ? common_alias_class(function, head.flags, other->alias_class)
                                     : head.flags & other->flags;
}

/* ---- The start of two arms ---- */

/* Up to the first node with an effect. */
#define FOR_EACH_LEADING_VALUE(value, function, block)                                      \
    for (Value value = block_at(function, block)->first, value##_next_, value##_count_ = 0; \
         value##_count_++ < LONGEST_SEARCH && !has_effects(node_at(function, value)) &&     \
         (value##_next_ = node_at(function, value)->next, true);                            \
         value = value##_next_)

static bool can_leave_arm(const Function *function, Value value)
{
    const Node *node = node_at(function, value);
    for (uint32_t i = 0; i < node->operand_count; i++)
        if (node_at(function, operand(function, value, i))->block == node->block)
            return false;
    return is_movable_node(node) || node->operation == IR_LOAD;
}

static Value find_twin(const Function *function, Value value, BlockId arm)
{
    const Node *node = node_at(function, value);
    FOR_EACH_LEADING_VALUE (other, function, arm) {
        bool is_same = are_alike(node, node_at(function, other));
        for (uint32_t i = 0; is_same && i < node->operand_count; i++)
            is_same = operand(function, value, i) == operand(function, other, i);
        if (is_same)
            return other;
    }
    return 0;
}

static void hoist_from_arms(Function *function, BlockId head)
{
    const BlockId *arms = block_at(function, head)->successors.items;
    if (block_at(function, arms[0])->predecessors.count != 1 || block_at(function, arms[1])->predecessors.count != 1)
        return;
    FOR_EACH_LEADING_VALUE (value, function, arms[0]) {
        Value twin = can_leave_arm(function, value) ? find_twin(function, value, arms[1]) : 0;
        if (!twin)
            continue;
        node_at(function, value)->flags =
            common_flags(function, head_of(node_at(function, value)), node_at(function, twin));
        move_value(function, value, head, block_at(function, head)->last);
        replace_value(function, twin, value);
        function->is_tidy = false;
    }
}

/* ---- The end of all arms ---- */

/* A value for each predecessor of a block. */
typedef struct {
    Value values[MOST_ARMS];
    uint32_t count;
} Counterparts;

static Counterparts operands_of(const Function *function, Counterparts users, unsigned index)
{
    for (uint32_t i = 0; i < users.count; i++)
        users.values[i] = operand(function, users.values[i], index);
    return users;
}

static bool are_one_value(const Counterparts *each)
{
    for (uint32_t i = 1; i < each->count; i++)
        if (each->values[i] != each->values[0])
            return false;
    return true;
}

static bool are_all_alike(const Function *function, const Counterparts *each)
{
    for (uint32_t i = 1; i < each->count; i++)
        if (!are_alike(node_at(function, each->values[0]), node_at(function, each->values[i])))
            return false;
    return true;
}

static bool gives_same_again(const Node *node)
{
    return is_movable_node(node) && !(properties_of(node) & USES_FLOAT_MODE) && node->operation != IR_FREEZE;
}

/* Whether the arms compute them in the same way from the same values. `budget` counts down the operations. */
static bool are_computed_alike(const Function *function, Counterparts each, unsigned *budget)
{
    const Node *first = node_at(function, each.values[0]);
    if (are_one_value(&each))
        return true;
    if (!*budget || !first->block || !gives_same_again(first) || first->operand_count > FEW_OPERANDS ||
        !are_all_alike(function, &each))
        return false;
    --*budget;
    for (uint32_t i = 0; i < first->operand_count; i++)
        if (!are_computed_alike(function, operands_of(function, each, i), budget))
            return false;
    return true;
}

static NodeHead common_head(Function *function, const Counterparts *each)
{
    NodeHead head = head_of(node_at(function, each->values[0]));
    for (uint32_t i = 1; i < each->count; i++)
        head.flags = common_flags(function, head, node_at(function, each->values[i]));
    return head;
}

static Value compute_again(Builder *builder, Counterparts each)
{
    Function *function = builder->function;
    if (are_one_value(&each))
        return each.values[0];
    Value operands[FEW_OPERANDS];
    uint32_t count = node_at(function, each.values[0])->operand_count;
    for (uint32_t i = 0; i < count; i++)
        operands[i] = compute_again(builder, operands_of(function, each, i));
    return build_node(builder, common_head(function, &each), operands, count);
}

/* The plain store that only pure operations and a jump follow, or 0. */
static Value final_store(const Function *function, BlockId arm)
{
    Value value = node_at(function, block_at(function, arm)->last)->previous;
    for (unsigned count = 0; value && count < LONGEST_SEARCH && is_movable_node(node_at(function, value)); count++)
        value = node_at(function, value)->previous;
    const Node *node = node_at(function, value);
    bool is_plain_store = node->operation == IR_STORE && is_plain(node->access);
    return is_plain_store && block_at(function, arm)->successors.count == 1 ? value : 0;
}

static bool can_be_one_store(const Function *function, const Counterparts *stores)
{
    Counterparts stored = operands_of(function, *stores, 1);
    Type type = type_of(function, stored.values[0]);
    for (uint32_t i = 1; i < stored.count; i++)
        if (type_of(function, stored.values[i]) != type)
            return false;
    unsigned budget = LARGEST_ADDRESS;
    return !is_aggregate(type) && are_all_alike(function, stores) &&
           are_computed_alike(function, operands_of(function, *stores, 0), &budget);
}

/* Gives whether there was such a store. */
static bool sink_final_store(Function *function, BlockId join)
{
    const IndexVector *arms = &block_at(function, join)->predecessors;
    Counterparts stores = {.count = arms->count};
    for (uint32_t i = 0; i < stores.count; i++)
        if (!(stores.values[i] = final_store(function, arms->items[i])))
            return false;
    if (!can_be_one_store(function, &stores))
        return false;
    Counterparts stored = operands_of(function, stores, 1);
    Value phi = build_phi(function, join, type_of(function, stored.values[0]));
    for (uint32_t i = 0; i < stores.count; i++)
        set_operand(function, phi, i, stored.values[i]);
    Builder builder = {function, join, first_after_phis(function, join), node_at(function, stores.values[0])->location};
    Value address = compute_again(&builder, operands_of(function, stores, 0));
    build_node(&builder, common_head(function, &stores), VALUES(address, phi));
    for (uint32_t i = 0; i < stores.count; i++) {
        Value old_address = operand(function, stores.values[i], 0);
        remove_value(function, stores.values[i]);
        remove_if_dead(function, old_address);
    }
    function->is_tidy = false;
    return true;
}

/* Inner branches go first in both directions, so that what leaves them can go on to leave the outer ones. */
void merge_arms(Function *function)
{
    for (BlockId block = function->blocks.count - 1; block >= ENTRY_BLOCK; block--)
        if (block_at(function, block)->successors.count == 2)
            hoist_from_arms(function, block);
    FOR_EACH_BLOCK (block, function) {
        uint32_t arms = block_at(function, block)->predecessors.count;
        bool goes_on = arms > 1 && arms <= MOST_ARMS && !is_header(function, block);
        for (unsigned count = 0; goes_on && count < LONGEST_SEARCH; count++)
            goes_on = sink_final_store(function, block);
    }
}
