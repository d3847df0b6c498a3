#include "analysis/costs.h"

enum { DIVISION_COST = 10, CALL_COST = 6, BRANCH_COST = 2 };

static unsigned count_words(Type type)
{
    return is_aggregate(type) || !vector_lanes(type) ? 1 : register_count(type);
}

static bool has_constant_operand(const Function *function, Value value, unsigned index)
{
    return operation_of(function, operand(function, value, index)) == IR_CONSTANT;
}

unsigned estimate_cost(const Function *function, Value value)
{
    const Node *node = node_at(function, value);
    switch (node->operation) {
    case IR_PHI:
    case IR_FREEZE:
    case IR_NARROW:
    case IR_FNEG:
    case IR_FABS:
    case IR_TRUNC:
    case IR_BITCAST ... IR_INSERT:
    case IR_SHUFFLE:
    case IR_ALLOCA:
    case IR_JUMP:
    case IR_RETURN:
    case IR_UNREACHABLE: return 0;
    case IR_POINTER_ADD: return !has_constant_operand(function, value, 1);
    case IR_EXTRACT_LANE:
    case IR_INSERT_LANE: return has_constant_operand(function, value, node->operand_count - 1u) ? 0 : 2;
    case IR_UDIV ... IR_SREM:
    case IR_FDIV ... IR_SQRT:
        return count_words(node->type) *
               (has_constant_operand(function, value, node->operand_count - 1u) ? 2 : DIVISION_COST);
    case IR_CALL: return CALL_COST + node->operand_count;
    case IR_BRANCH: return BRANCH_COST;
    case IR_LOAD:
    case IR_INTRINSIC: return 1;
    default: return MAXIMUM(count_words(node->type), 1);
    }
}
