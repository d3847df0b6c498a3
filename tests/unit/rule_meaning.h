/* What a tree of nodes may compute: evaluate(), with the freedoms and promises that LLVM's flags add. */
#pragma once

#include "rewrite/match.h"
#include <math.h>

static uint64_t random_bits(void)
{
    static uint64_t counter;
    return hash_mix(hash_mix(++counter, 1), 2);
}

static unsigned random_below(size_t limit)
{
    return (unsigned)(random_bits() % limit);
}

typedef struct {
    const Function *function;
    const uint64_t *inputs;
    bool takes_liberties;
    bool is_poison, is_unknown;
} Run;

static bool takes_liberty(const Run *run)
{
    return run->takes_liberties && random_below(2);
}

static unsigned lane_count(Type type)
{
    return MAXIMUM(vector_lanes(type), 1);
}

static uint64_t lane_bits(Literal literal, unsigned lane)
{
    return literal.bits >> lane * element_bits(literal.type) & low_mask(element_bits(literal.type));
}

static unsigned lane_classes(Literal literal, unsigned lane)
{
    return is_floating(literal.type) ? float_class(element_type(literal.type), lane_bits(literal, lane)) : 0;
}

/* Checks an operand or a result against the flags, and may take the freedom of nsz. */
static Literal apply_float_flags(Run *run, Literal literal, unsigned flags)
{
    for (unsigned lane = 0; lane < lane_count(literal.type); lane++) {
        unsigned classes = lane_classes(literal, lane);
        run->is_poison |=
            (flags & NO_NANS && classes & CLASS_NAN) || (flags & NO_INFINITIES && classes & CLASS_INFINITY);
        if (flags & NO_SIGNED_ZEROS && classes & CLASS_ZERO && takes_liberty(run))
            literal.bits ^= sign_mask(literal.type) << lane * element_bits(literal.type);
    }
    return literal;
}

static bool breaks_signed_promise(NodeHead head, const Literal *operands)
{
    unsigned width = element_bits(head.type);
    __int128 a = sign_extend(operands[0].bits, width), b = sign_extend(operands[1].bits, width);
    if (head.operation == IR_SDIV)
        return head.flags & EXACT && b && a % b;
    __int128 wide = head.operation == IR_ADD   ? a + b
                    : head.operation == IR_SUB ? a - b
                    : head.operation == IR_MUL ? a * b
                                               : a * ((__int128)1 << operands[1].bits % width);
    return wide != sign_extend((uint64_t)wide, width);
}

static bool breaks_promise(NodeHead head, const Literal *operands)
{
    unsigned width = element_bits(head.type);
    if (head.operation == IR_FPTRUNC)
        return head.flags & EXACT &&
               float_convert(operands[0].type, head.type,
                             float_convert(head.type, operands[0].type, operands[0].bits)) != operands[0].bits;
    if (head.operation == IR_NARROW)
        return operands[0].bits > low_mask(head.immediate);
    if ((head.flags & NO_SIGNED_WRAP || head.operation == IR_SDIV) && breaks_signed_promise(head, operands))
        return true;
    if (head.operation == IR_UDIV)
        return head.flags & EXACT && operands[1].bits && operands[0].bits % operands[1].bits;
    if (head.operation == IR_SUB)
        return head.flags & NO_UNSIGNED_WRAP && operands[0].bits < operands[1].bits;
    for (unsigned lane = 0; head.flags & (NO_UNSIGNED_WRAP | EXACT) && lane < lane_count(head.type); lane++) {
        unsigned __int128 a = lane_bits(operands[0], lane), b = lane_bits(operands[1], lane);
        unsigned __int128 wide = head.operation == IR_ADD ? a + b : head.operation == IR_MUL ? a * b : a << b % width;
        if (head.operation == IR_LSHR || head.operation == IR_ASHR ? head.flags & EXACT && a & low_mask(b % width)
                                                                   : head.flags & NO_UNSIGNED_WRAP && wide >> width)
            return true;
    }
    return false;
}

/* An operation may keep a denormal that the mode would flush. */
static uint64_t run_operation(Run *run, NodeHead head, const Literal *operands, unsigned count)
{
    FloatMode mode = evaluation_mode(run->function);
    mode.is_strict = false;
    if (head.operation != IR_CANONICALIZE && takes_liberty(run))
        mode.f32_input = mode.other_input = DENORMALS_KEPT;
    if (head.operation != IR_CANONICALIZE && takes_liberty(run))
        mode.f32_output = mode.other_output = DENORMALS_KEPT;
    if (head.operation == MACHINE(V_SIN_F32) || head.operation == MACHINE(V_SIN_F16))
        return float_of(head.type,
                        sin(BIT_CAST(double, uint64_t, float_convert(TYPE_F64, head.type, operands[0].bits))));
    uint64_t bits = 0;
    run->is_unknown |= !evaluate(&mode, head, operands, count, &bits);
    return bits;
}

static Literal run_value(Run *run, Value value);

static Literal run_unary(Run *run, Operation operation, Type type, Literal source)
{
    return (Literal){type, run_operation(run, (NodeHead){.operation = operation, .type = type}, &source, 1)};
}

/* Does an addition as one operation with the product that is its operand `side`, if the flags allow that. */
static bool run_contracted(Run *run, Value sum, unsigned side, Literal *result)
{
    const Function *function = run->function;
    const Node *node = node_at(function, sum);
    Value product = operand(function, sum, side);
    bool negates = operation_of(function, product) == IR_FNEG, extends = operation_of(function, product) == IR_FPEXT;
    product = negates || extends ? operand(function, product, 0) : product;
    unsigned operation = operation_of(function, product);
    bool doubles = operation == IR_FADD && operand(function, product, 0) == operand(function, product, 1);
    if (!(node->flags & node_at(function, product)->flags & ALLOW_CONTRACT) ||
        (operation != IR_FMUL && operation != MACHINE(V_MUL_DX9_ZERO_F32) && !doubles))
        return false;
    Value second = doubles ? splat_constant((Function *)function, node->type, float_of(element_type(node->type), 2))
                           : operand(function, product, 1);
    node = node_at(function, sum);
    Literal operands[] = {run_value(run, operand(function, product, 0)), run_value(run, second),
                          run_value(run, operand(function, sum, 1 - side))};
    for (unsigned i = 0; extends && i < 2; i++)
        operands[i] = run_unary(run, IR_FPEXT, node->type, operands[i]);
    if (negates != (node->operation == IR_FSUB && side))
        operands[0] = run_unary(run, IR_FNEG, node->type, operands[0]);
    if (node->operation == IR_FSUB && !side)
        operands[2] = run_unary(run, IR_FNEG, node->type, operands[2]);
    NodeHead fused = {.operation = operation < IR_FIRST_MACHINE ? IR_FMA : MACHINE(V_FMA_DX9_ZERO_F32),
                      .type = node->type};
    *result = (Literal){node->type, run_operation(run, fused, operands, 3)};
    return true;
}

static Literal run_value(Run *run, Value value)
{
    const Function *function = run->function;
    Node node = *node_at(function, value);
    Literal result = {node.type, 0}, operands[FEW_OPERANDS];
    switch (node.operation) {
    case IR_CONSTANT: return (Literal){node.type, node.bits};
    case IR_ARGUMENT: return (Literal){node.type, run->inputs[node.immediate]};
    case IR_UNDEFINED: return (Literal){node.type, random_bits() & low_mask(type_bits(node.type))};
    case IR_SECOND_RESULT: {
        Value sum = operand(function, value, 0);
        uint64_t terms[3] = {0};
        for (unsigned i = 0; i < node_at(function, sum)->operand_count; i++)
            terms[i] = run_value(run, operand(function, sum, i)).bits;
        unsigned opcode = operation_of(function, sum) - IR_FIRST_MACHINE;
        bool borrows = opcode == V_SUB_CO_U32 || opcode == V_SUB_CO_CI_U32;
        return (Literal){TYPE_I1,
                         borrows ? terms[0] < terms[1] + terms[2] : terms[0] + terms[1] + terms[2] > UINT32_MAX};
    }
    }
    bool adds = node.operation == IR_FADD || node.operation == IR_FSUB;
    if (!adds || !takes_liberty(run) || !run_contracted(run, value, random_below(2), &result)) {
        for (unsigned i = 0; i < node.operand_count; i++)
            operands[i] = apply_float_flags(run, run_value(run, operand(function, value, i)), node.flags);
        run->is_poison |= breaks_promise(head_of(&node), operands);
        result.bits = run_operation(run, head_of(&node), operands, node.operand_count);
    }
    return apply_float_flags(run, result, node.flags);
}

/* Any NaN stands for any other, and a flushed denormal for itself; but CANONICALIZE is there to tell them apart. */
static bool is_same_lane(const Function *function, Value pattern, Literal expected, Literal got, unsigned lane)
{
    unsigned before = lane_classes(expected, lane), after = lane_classes(got, lane);
    if (operation_of(function, pattern) == IR_CANONICALIZE)
        return before & CLASS_NAN ? after == CLASS_QUIET_NAN : lane_bits(expected, lane) == lane_bits(got, lane);
    const FloatMode *mode = &function->attributes->float_mode;
    bool flushes =
        input_denormals(mode, got.type) != DENORMALS_KEPT || output_denormals(mode, got.type) != DENORMALS_KEPT;
    bool may_differ_in_sign = node_at(function, pattern)->flags & NO_SIGNED_ZEROS;
    if (flushes && before & (CLASS_DENORMAL | CLASS_ZERO) && after & (CLASS_DENORMAL | CLASS_ZERO) &&
        (before | after) & CLASS_DENORMAL)
        return may_differ_in_sign || !(before & CLASS_MINUS) == !(after & CLASS_MINUS);
    return (before & CLASS_NAN && after & CLASS_NAN) || lane_bits(expected, lane) == lane_bits(got, lane);
}

static bool uses_undefined(const Function *function, Value value)
{
    for (unsigned i = 0; i < node_at(function, value)->operand_count; i++)
        if (operation_of(function, operand(function, value, i)) == IR_UNDEFINED)
            return true;
    return false;
}

static bool is_allowed(const Function *function, const uint64_t *inputs, Value pattern, Value result, uint64_t demanded)
{
    enum { ATTEMPTS = 1500 };
    Run before = {.function = function, .inputs = inputs}, after = before;
    Literal expected = run_value(&before, pattern), got = run_value(&after, result);
    if (before.is_poison || before.is_unknown || uses_undefined(function, pattern))
        return true;
    got.bits &= demanded;
    unsigned matched = 0;
    before.takes_liberties = true;
    for (unsigned attempt = 0; attempt < (is_floating(got.type) || got.type == TYPE_I1 ? ATTEMPTS : 1); attempt++) {
        expected.bits &= demanded;
        for (unsigned lane = 0; lane < lane_count(got.type); lane++)
            matched |= is_same_lane(function, pattern, expected, got, lane) << lane;
        if (matched == low_mask(lane_count(got.type)) && !after.is_poison && !after.is_unknown)
            return true;
        expected = run_value(&before, pattern);
        if (before.is_poison)
            return true;
    }
    return false;
}
