/* What a floating-point value can be. These facts rest on flags, so they are found afresh each time, from a few
 * operations back. */
#include "rewrite/state.h"

enum { DEEPEST_SEARCH = 4, WIDEST_PHI = 3, NUMBERS = CLASS_ANY & ~CLASS_NAN, RESULTS = NUMBERS | CLASS_QUIET_NAN };

static unsigned constant_classes(const Node *node)
{
    Type type = element_type(node->type);
    unsigned width = element_bits(type), classes = float_class(type, node->bits & low_mask(width));
    return vector_lanes(node->type) ? classes | float_class(type, node->bits >> width) : classes;
}

static unsigned argument_classes(const Function *function, const Node *node)
{
    /* Arguments are numbered by parts, which agree with the parameters as far as each of those has one register. */
    const Signature *signature = function->signature;
    if (node->immediate >= signature->parameter_count || signature->convention == CONVENTION_KERNEL ||
        signature->parameters[node->immediate].type != node->type || type_bits(signature->result.type) > 512 ||
        is_aggregate(signature->result.type))
        return CLASS_ANY;
    for (uint32_t i = 0; i < node->immediate; i++) {
        Type type = signature->parameters[i].type;
        if (is_aggregate(type) || vector_lanes(type) || type_bits(type) > 32)
            return CLASS_ANY;
    }
    uint32_t flags = signature->parameters[node->immediate].flags;
    return CLASS_ANY & ~(flags & PARAMETER_NEVER_NAN ? CLASS_NAN : 0) &
           ~(flags & PARAMETER_NEVER_INFINITE ? CLASS_INFINITY : 0);
}

static unsigned classes_within(const Function *function, Value value, unsigned depth);

#define OPERAND_CLASSES(index) classes_within(function, operand(function, value, index), depth + 1)

#define LANE_CLASSES(index) (has_same_lanes(function, value, index) ? OPERAND_CLASSES(index) : CLASS_ANY)

static bool has_same_lanes(const Function *function, Value value, unsigned index)
{
    return element_type(type_of(function, operand(function, value, index))) == element_type(type_of(function, value));
}

/* Arithmetic makes a NaN only of a NaN or an infinity. */
static unsigned arithmetic_classes(unsigned sources)
{
    return sources & (CLASS_NAN | CLASS_INFINITY) ? RESULTS : NUMBERS;
}

static unsigned rounded_classes(unsigned source)
{
    return (source & CLASS_NAN ? RESULTS : NUMBERS) & ~(source & CLASS_MINUS ? 0 : CLASS_MINUS);
}

static unsigned extreme_classes(const Function *function, unsigned a, unsigned b)
{
    bool ieee = function->attributes->float_mode.ieee;
    bool may_be_nan = (a & CLASS_NAN && b & CLASS_NAN) || (ieee && (a | b) & CLASS_SIGNALLING_NAN);
    unsigned nans = ieee ? CLASS_QUIET_NAN : (a | b) & CLASS_NAN;
    return ((a | b) & NUMBERS) | CLASS_ZERO | (may_be_nan ? nans : 0);
}

static unsigned operation_classes(const Function *function, Value value, unsigned depth)
{
    const Node *node = node_at(function, value);
    switch (node->operation) {
    case IR_FNEG: return negated_classes(OPERAND_CLASSES(0));
    case IR_FABS:
    case IR_COPYSIGN: {
        unsigned source = OPERAND_CLASSES(0);
        return (source | negated_classes(source)) & ~(node->operation == IR_FABS ? CLASS_MINUS : 0);
    }
    case IR_SELECT: return OPERAND_CLASSES(1) | OPERAND_CLASSES(2);
    case IR_COMPOSE:
        return node->operand_count == 2 && vector_lanes(node->type) ? LANE_CLASSES(0) | LANE_CLASSES(1) : CLASS_ANY;
    case IR_EXTRACT:
    case IR_EXTRACT_LANE: return LANE_CLASSES(0);
    case IR_FADD:
    case IR_FSUB:
    case IR_FMUL: return arithmetic_classes(OPERAND_CLASSES(0) | OPERAND_CLASSES(1));
    case IR_MINNUM:
    case IR_MAXNUM: return extreme_classes(function, OPERAND_CLASSES(0), OPERAND_CLASSES(1));
    case IR_CANONICALIZE:
    case IR_FLOOR:
    case IR_CEIL:
    case IR_FTRUNC:
    case IR_RINT:
    case IR_LDEXP:
    case IR_FPEXT:
    case IR_FPTRUNC: return rounded_classes(OPERAND_CLASSES(0));
    case IR_UITOFP: return CLASS_PLUS_ZERO | CLASS_PLUS_NORMAL;
    case IR_SITOFP: return CLASS_PLUS_ZERO | CLASS_NORMAL;
    case IR_ARGUMENT: return argument_classes(function, node);
    default: return computes_canonically(function, value) ? RESULTS : CLASS_ANY;
    }
}

static unsigned classes_within(const Function *function, Value value, unsigned depth)
{
    const Node *node = node_at(function, value);
    if (!is_floating(node->type))
        return CLASS_ANY;
    if (node->operation == IR_CONSTANT)
        return constant_classes(node);
    unsigned classes = depth < DEEPEST_SEARCH ? operation_classes(function, value, depth) : CLASS_ANY;
    unsigned flags = properties_of(node) & PURE ? node->flags : 0;
    if (flags & OUTPUT_MODIFIER_BITS)
        classes |= NUMBERS;
    classes &= ~(flags & NO_NANS ? CLASS_NAN : 0) & ~(flags & NO_INFINITIES ? CLASS_INFINITY : 0);
    if (!(flags & CLAMPED))
        return classes;
    return CLASS_PLUS_ZERO | CLASS_PLUS_DENORMAL | CLASS_PLUS_NORMAL |
           (function->attributes->float_mode.dx10_clamp ? 0 : classes & CLASS_NAN);
}

unsigned possible_classes(const Function *function, Value value)
{
    return classes_within(function, value, 0);
}

static bool keeps_denormals(const Function *function, Type type)
{
    const FloatMode *mode = &function->attributes->float_mode;
    return input_denormals(mode, type) == DENORMALS_KEPT && output_denormals(mode, type) == DENORMALS_KEPT;
}

static bool extremes_are_canonical(const Function *function, Type type)
{
    return (function->attributes->float_mode.ieee || !target_has(function->target, FEATURE_IEEE_MODE_BIT)) &&
           (target_has(function->target, FEATURE_FLUSHING_MAXIMUM) || keeps_denormals(function, type));
}

static bool is_machine_arithmetic(const Function *function, Opcode opcode, Type type)
{
    switch (opcode) {
    case V_MIN3_F16:
    case V_MIN3_F32:
    case V_MAX3_F16:
    case V_MAX3_F32:
    case V_MED3_F16:
    case V_MED3_F32:
    case V_MINMAX_F16:
    case V_MINMAX_F32:
    case V_MAXMIN_F16:
    case V_MAXMIN_F32: return extremes_are_canonical(function, type);
    case V_MUL_DX9_ZERO_F32:
    case V_FMA_DX9_ZERO_F32:
    case V_MAD_LEGACY_F32:
    case V_DIV_FIXUP_F16:
    case V_DIV_FIXUP_F32:
    case V_DIV_FIXUP_F64:
    case V_DIV_FMAS_F32:
    case V_DIV_FMAS_F64:
    case V_FRACT_F16:
    case V_FRACT_F32:
    case V_FRACT_F64:
    case V_FREXP_MANT_F32:
    case V_FREXP_MANT_F64:
    case V_TRIG_PREOP_F64:
    case V_CVT_PK_RTZ_F16_F32: return true;
    default: return describe(opcode)->flags & IS_TRANSCENDENTAL;
    }
}

bool computes_canonically(const Function *function, Value value)
{
    const Node *node = node_at(function, value);
    if (node->operation == IR_MINNUM || node->operation == IR_MAXNUM)
        return extremes_are_canonical(function, node->type);
    if (node->operation < IR_FIRST_MACHINE)
        return operation_properties[node->operation] & USES_FLOAT_MODE;
    return is_machine_arithmetic(function, node->operation - IR_FIRST_MACHINE, node->type);
}

bool passes_denormals_on(const Function *function, Value value)
{
    unsigned operation = operation_of(function, value);
    bool may_choose = operation == IR_MINNUM || operation == IR_MAXNUM || operation >= IR_FIRST_MACHINE;
    return may_choose && !target_has(function->target, FEATURE_FLUSHING_MAXIMUM) &&
           !computes_canonically(function, value);
}

static bool is_canonical_within(const Function *function, Value value, unsigned depth)
{
    const Node *node = node_at(function, value);
    if (!is_floating(node->type))
        return false;
    if (node->operation == IR_UNDEFINED || computes_canonically(function, value))
        return true;
    unsigned first = node->operation == IR_SELECT, end = first;
    switch (node->operation) {
    case IR_COPYSIGN:
    case IR_FNEG:
    case IR_FABS:
    case IR_LEAVE_LOOP: end = 1; break;
    case IR_EXTRACT:
    case IR_EXTRACT_LANE: end = has_same_lanes(function, value, 0); break;
    case IR_COMPOSE: end = has_same_lanes(function, value, 0) && has_same_lanes(function, value, 1) ? 2 : 0; break;
    case IR_MINNUM:
    case IR_MAXNUM:
    case IR_SELECT:
    case IR_PHI: end = node->operand_count <= WIDEST_PHI ? node->operand_count : first; break;
    }
    bool inherits = end > first && depth < DEEPEST_SEARCH;
    for (unsigned i = first; inherits && i < end; i++)
        inherits = is_canonical_within(function, operand(function, value, i), depth + 1);
    unsigned changed = CLASS_SIGNALLING_NAN | (keeps_denormals(function, node->type) ? 0 : CLASS_DENORMAL);
    return inherits || !(classes_within(function, value, DEEPEST_SEARCH - 1) & changed);
}

bool is_canonical(const Function *function, Value value)
{
    return is_canonical_within(function, value, 0);
}

static bool is_half_within(const Function *function, Value value, unsigned depth)
{
    const Node *node = node_at(function, value);
    unsigned first = node->operation == IR_SELECT, end = node->operand_count;
    switch (node->flags & OUTPUT_MODIFIER_BITS ? IR_NOTHING : node->operation) {
    case IR_CONSTANT:
        return float_convert(TYPE_F32, TYPE_F16, float_convert(TYPE_F16, TYPE_F32, node->bits)) == node->bits;
    case IR_FPEXT: return true;
    case IR_COPYSIGN: end = 1; break;
    case IR_FNEG:
    case IR_FABS:
    case IR_SELECT:
    case IR_CANONICALIZE:
    case IR_MINNUM:
    case IR_MAXNUM:
    case IR_FLOOR:
    case IR_CEIL:
    case IR_FTRUNC:
    case IR_RINT: break;
    default: return false;
    }
    bool inherits = depth < DEEPEST_SEARCH;
    for (unsigned i = first; inherits && i < end; i++)
        inherits = is_half_within(function, operand(function, value, i), depth + 1);
    return inherits;
}

bool is_exactly_half(const Function *function, Value value)
{
    return is_half_within(function, value, 0);
}
