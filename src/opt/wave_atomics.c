/* Does one atomic for a wave instead of one for each lane, where all lanes give the same address and operand.
 *
 * The first active lane applies the operand as often as there are lanes. Each lane then works out what it would have
 * found from the number of lanes before it. */
#include "opt/access.h"
#include "opt/opt.h"

/* 0 for an operation that is left alone. */
static Operation operation_of_atomic(AtomicOperation atomic)
{
    return atomic >= ATOMIC_ADD && atomic <= ATOMIC_UMIN ? arithmetic_of_atomic(atomic) : IR_NOTHING;
}

/* Whether the block runs only where some divergent value equals a uniform one: commonly, for one chosen lane. */
static bool is_for_chosen_lanes(const Function *function, BlockId block)
{
    for (unsigned steps = 0; steps < 4 && block != ENTRY_BLOCK; steps++) {
        const Block *current = block_at(function, block), *above = block_at(function, current->place.dominator);
        if (current->predecessors.count == 1 && operation_of(function, above->last) == IR_BRANCH) {
            const Node *condition = node_at(function, operand(function, above->last, 0));
            if (condition->operation == IR_ICMP && condition->is_divergent &&
                condition->immediate == (above->successors.items[0] == block ? ICMP_EQ : ICMP_NE))
                return true;
        }
        block = current->place.dominator;
    }
    return false;
}

static bool is_combinable(const Function *function, Value value)
{
    const Node *node = node_at(function, value);
    return node->operation == IR_ATOMIC && node->block && !node->access.is_volatile &&
           (node->access.space == SPACE_GLOBAL || node->access.space == SPACE_LDS) && node->type == TYPE_I32 &&
           operation_of_atomic(node->access.variant) && !node_at(function, operand(function, value, 0))->is_divergent &&
           !node_at(function, operand(function, value, 1))->is_divergent && !is_for_chosen_lanes(function, node->block);
}

static Value count_earlier_lanes(Builder *builder, Value lanes)
{
    Function *function = builder->function;
    Value count = constant(function, TYPE_I32, 0);
    for (unsigned half = 0; half < mask_size(function->target); half++) {
        Value part = type_of(function, lanes) == TYPE_I32
                         ? lanes
                         : build_node(builder, (NodeHead){IR_EXTRACT, 0, TYPE_I32, {half}}, &lanes, 1);
        count = build_intrinsic(builder, half ? INTRINSIC_AMDGCN_MBCNT_HI : INTRINSIC_AMDGCN_MBCNT_LO, TYPE_I32,
                                VALUES(part, count));
    }
    return count;
}

static bool is_idempotent(Operation operation)
{
    return operation != IR_ADD && operation != IR_SUB && operation != IR_XOR;
}

/* The operand that does at once what the argument does so many times. */
static Value repeated(Builder *builder, Operation operation, Value argument, Value times)
{
    if (operation == IR_XOR)
        times = BUILD(builder, IR_AND, TYPE_I32, times, constant(builder->function, TYPE_I32, 1));
    return BUILD(builder, IR_MUL, TYPE_I32, times, argument);
}

static void combine_atomic(Function *function, Value atomic)
{
    NodeHead head = head_of(node_at(function, atomic));
    Operation operation = operation_of_atomic(head.access.variant);
    Value argument = operand(function, atomic, 1), total = argument;
    Builder builder = open_before(function, atomic);
    Value lanes = build_intrinsic(&builder, INTRINSIC_AMDGCN_BALLOT, integer_type(function->target->wave_size),
                                  VALUES(constant(function, TYPE_I1, 1)));
    Value earlier = count_earlier_lanes(&builder, lanes);
    Value is_first = build_comparison(&builder, ICMP_EQ, earlier, constant(function, TYPE_I32, 0));
    Choice choice = begin_if(&builder, is_first);
    if (!is_idempotent(operation))
        total = repeated(&builder, operation, argument, BUILD(&builder, IR_CTPOP, TYPE_I32, lanes));
    Value old = build_node(&builder, head, VALUES(operand(function, atomic, 0), total));
    begin_else(&builder, choice);
    end_if(&builder, choice);
    if (node_at(function, atomic)->uses) {
        old = build_join(&builder, old, undefined(function, TYPE_I32));
        old = build_intrinsic(&builder, INTRINSIC_AMDGCN_READFIRSTLANE, TYPE_I32, VALUES(old));
        if (is_idempotent(operation))
            old = BUILD(&builder, IR_SELECT, TYPE_I32, is_first, old,
                        BUILD(&builder, operation, TYPE_I32, old, argument));
        else
            old = BUILD(&builder, operation, TYPE_I32, old, repeated(&builder, operation, argument, earlier));
    }
    close_before(&builder, atomic);
    replace_value(function, atomic, old);
}

void combine_atomics(Function *function)
{
    /* A pixel shader's helper lanes must not count. */
    if (!may_contain(function, IR_ATOMIC) || function->signature->convention == CONVENTION_PIXEL_SHADER)
        return;
    IndexVector atomics = {0};
    for (Value value = function->nodes.count - 1; value; value--)
        if (is_combinable(function, value))
            VECTOR_PUSH(function->scratch, &atomics, value);
    FOR_EACH (atomic, &atomics)
        combine_atomic(function, *atomic);
    if (atomics.count)
        reanalyse(function);
}
