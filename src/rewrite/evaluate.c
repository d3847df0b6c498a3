/* An operation on a packed pair is done lane by lane. */
#include "rewrite/evaluate.h"

typedef struct {
    const FloatMode *mode;
    bool is_unknown;
} Evaluation;

static uint64_t unknown(Evaluation *evaluation)
{
    evaluation->is_unknown = true;
    return 0;
}

static int64_t signed_value(Literal literal)
{
    return sign_extend(literal.bits, element_bits(literal.type));
}

static uint64_t saturate_signed(__int128 value, unsigned width)
{
    int64_t highest = (int64_t)low_mask(width - 1);
    return (uint64_t)(value > highest ? highest : value < -highest - 1 ? -highest - 1 : value);
}

/* Reverses the order of the groups of `size` bits. */
static uint64_t reverse_groups(uint64_t value, unsigned width, unsigned size)
{
    uint64_t reversed = 0;
    for (unsigned bit = 0; bit < width; bit += size)
        reversed = reversed << size | (value >> bit & low_mask(size));
    return reversed;
}

static uint64_t bit_field(uint64_t extended, unsigned offset, unsigned width, bool is_signed)
{
    uint64_t field = extended >> offset & low_mask(width);
    return is_signed && width ? (uint64_t)sign_extend(field, width) : field;
}

static bool compare_integers(unsigned predicate, Literal a, Literal b)
{
    bool is_less = predicate & AS_SIGNED ? signed_value(a) < signed_value(b) : a.bits < b.bits;
    return predicate & (is_less ? IF_LESS : a.bits == b.bits ? IF_EQUAL : IF_GREATER);
}

static uint64_t divide(Evaluation *evaluation, Operation operation, Literal a, Literal b)
{
    bool is_signed = operation == IR_SDIV || operation == IR_SREM;
    __int128 dividend = is_signed ? signed_value(a) : (__int128)a.bits;
    __int128 divisor = is_signed ? signed_value(b) : (__int128)b.bits;
    if (!divisor)
        return unknown(evaluation);
    return (uint64_t)(operation == IR_UDIV || operation == IR_SDIV ? dividend / divisor : dividend % divisor);
}

/* The caller cuts the result to its width. */
static uint64_t evaluate_bits(Evaluation *evaluation, NodeHead head, const Literal *operands)
{
    uint64_t a = operands[0].bits, b = operands[1].bits, c = operands[2].bits;
    int64_t signed_a = signed_value(operands[0]), signed_b = signed_value(operands[1]);
    unsigned width = element_bits(operands[0].type);
    switch (head.operation) {
    case IR_POINTER_ADD:
    case IR_ADD: return a + b;
    case IR_SUB: return a - b;
    case IR_MUL: return a * b;
    case IR_UMUL_HIGH: return (uint64_t)((unsigned __int128)a * b >> width);
    case IR_SMUL_HIGH: return (uint64_t)((__int128)signed_a * signed_b >> width);
    case IR_UDIV ... IR_SREM: return divide(evaluation, head.operation, operands[0], operands[1]);
    case IR_AND: return a & b;
    case IR_OR: return a | b;
    case IR_XOR: return a ^ b;
    case IR_SHL: return a << b % width;
    case IR_LSHR: return a >> b % width;
    case IR_ASHR: return (uint64_t)(signed_a >> b % width);
    case IR_FSHL: return (uint64_t)(((unsigned __int128)a << width | b) << c % width >> width);
    case IR_FSHR: return (uint64_t)(((unsigned __int128)a << width | b) >> c % width);
    case IR_UMIN: return MINIMUM(a, b);
    case IR_UMAX: return MAXIMUM(a, b);
    case IR_SMIN: return signed_a < signed_b ? a : b;
    case IR_SMAX: return signed_a > signed_b ? a : b;
    case IR_ABS: return signed_a < 0 ? -a : a;
    case IR_UADD_SAT: return b > low_mask(width) - a ? UINT64_MAX : a + b;
    case IR_USUB_SAT: return a > b ? a - b : 0;
    case IR_SADD_SAT: return saturate_signed((__int128)signed_a + signed_b, width);
    case IR_SSUB_SAT: return saturate_signed((__int128)signed_a - signed_b, width);
    case IR_CTPOP: return count_ones(a);
    case IR_CTLZ: return width - bit_length(a);
    case IR_CTTZ: return MINIMUM(trailing_zeros(a), width);
    case IR_FIND_HIGH_BIT: return a ? width - bit_length(a) : UINT64_MAX;
    case IR_FIND_LOW_BIT: return a ? trailing_zeros(a) : UINT64_MAX;
    case IR_BITREVERSE: return reverse_groups(a, width, 1);
    case IR_BSWAP: return reverse_groups(a, width, 8);
    case IR_UBFE: return bit_field(a, b % 32, c % 32, false);
    case IR_SBFE: return bit_field((uint64_t)signed_a, b % 32, c % 32, true);
    case IR_ICMP: return compare_integers(head.immediate, operands[0], operands[1]);
    case IR_SELECT: return a ? b : c;
    case IR_FREEZE:
    case IR_NARROW:
    case IR_PTRTOINT:
    case IR_INTTOPTR:
    case IR_TRUNC:
    case IR_ZEXT: return a;
    case IR_SEXT: return (uint64_t)signed_a;
    case IR_FNEG: return a ^ sign_mask(head.type);
    case IR_FABS: return a & ~sign_mask(head.type);
    case IR_COPYSIGN: return (a & ~sign_mask(head.type)) | (signed_b < 0 ? sign_mask(head.type) : 0);
    case IR_IS_CLASS: return (float_class(operands[0].type, a) & b) != 0;
    default: return unknown(evaluation);
    }
}

static uint64_t flush(Evaluation *evaluation, Type type, uint64_t bits, DenormalMode denormals)
{
    if (denormals == DENORMALS_KEPT || !(float_class(type, bits) & CLASS_DENORMAL))
        return bits;
    return denormals == DENORMALS_FLUSHED ? bits & sign_mask(type) : unknown(evaluation);
}

static uint64_t float_input(Evaluation *evaluation, Literal literal)
{
    if (!is_floating(literal.type))
        return literal.bits;
    return flush(evaluation, literal.type, literal.bits, input_denormals(evaluation->mode, literal.type));
}

/* With -0.0 below +0.0. A NaN loses to a number unless it is among those that `propagate`. */
static uint64_t extreme(Type type, uint64_t a, uint64_t b, unsigned wanted, unsigned propagate)
{
    if (float_class(type, a) & propagate || float_class(type, b) & propagate)
        return float_quiet(type, float_class(type, a) & propagate ? a : b);
    unsigned order = float_compare(type, a, b);
    if (order == IF_UNORDERED)
        return float_class(type, a) & CLASS_NAN ? b : a;
    if (order == IF_EQUAL)
        return wanted == IF_LESS ? a | b : a & b;
    return order == wanted ? a : b;
}

static uint64_t extreme_number(const Evaluation *evaluation, Type type, uint64_t a, uint64_t b, unsigned wanted)
{
    return extreme(type, a, b, wanted, evaluation->mode->ieee ? CLASS_SIGNALLING_NAN : 0);
}

static uint64_t multiply_then_add(Evaluation *evaluation, Type type, uint64_t a, uint64_t b, uint64_t c)
{
    a = flush(evaluation, type, a, DENORMALS_FLUSHED);
    b = flush(evaluation, type, b, DENORMALS_FLUSHED);
    c = flush(evaluation, type, c, DENORMALS_FLUSHED);
    uint64_t product = flush(evaluation, type, float_multiply(type, a, b), DENORMALS_FLUSHED);
    return flush(evaluation, type, float_add(type, product, c), DENORMALS_FLUSHED);
}

static uint64_t apply_clamp(const Evaluation *evaluation, Type type, uint64_t bits)
{
    if (float_class(type, bits) & CLASS_NAN)
        return evaluation->mode->dx10_clamp ? 0 : bits;
    return bits & sign_mask(type) ? 0 : MINIMUM(bits, float_of(type, 1));
}

static uint64_t evaluate_arithmetic(Evaluation *evaluation, NodeHead head, const Literal *operands)
{
    Type type = head.type, from = operands[0].type;
    uint64_t a = float_input(evaluation, operands[0]), b = float_input(evaluation, operands[1]);
    uint64_t c = float_input(evaluation, operands[2]);
    switch (head.operation) {
    case IR_FADD: return float_add(type, a, b);
    case IR_FSUB: return float_add(type, a, b ^ sign_mask(type));
    case IR_FMUL: return float_multiply(type, a, b);
    case IR_FDIV: return float_divide(type, a, b);
    case IR_SQRT: return float_square_root(type, a);
    case IR_FMA: return float_fma(type, a, b, c);
    case IR_FMAD: return multiply_then_add(evaluation, type, a, b, c);
    case IR_MINNUM: return extreme_number(evaluation, type, a, b, IF_LESS);
    case IR_MAXNUM: return extreme_number(evaluation, type, a, b, IF_GREATER);
    case IR_MINIMUM: return extreme(type, a, b, IF_LESS, CLASS_NAN);
    case IR_MAXIMUM: return extreme(type, a, b, IF_GREATER, CLASS_NAN);
    case IR_FLOOR: return float_round(type, a, DOWNWARDS);
    case IR_CEIL: return float_round(type, a, UPWARDS);
    case IR_FTRUNC: return float_round(type, a, TOWARDS_ZERO);
    case IR_RINT: return float_round(type, a, TO_NEAREST);
    case IR_LDEXP: return float_scale(type, a, signed_value(operands[1]));
    case IR_FCMP: return (head.immediate & float_compare(from, a, b)) != 0;
    case IR_CLAMP: return apply_clamp(evaluation, type, float_convert(type, type, a));
    case IR_CANONICALIZE:
    case IR_FPTRUNC:
    case IR_FPEXT: return float_convert(type, from, a);
    case IR_FPTOUI: return float_to_integer(from, a, element_bits(type), false);
    case IR_FPTOSI: return float_to_integer(from, a, element_bits(type), true);
    case IR_UITOFP: return float_from_integer(type, a, false);
    case IR_SITOFP: return float_from_integer(type, (uint64_t)signed_value(operands[0]), true);
    default: return unknown(evaluation);
    }
}

static uint64_t apply_output_modifier(const Evaluation *evaluation, Type type, uint64_t bits, OutputModifier modifier)
{
    if (evaluation->mode->ieee || output_denormals(evaluation->mode, type) != DENORMALS_FLUSHED)
        return bits;
    bits = float_scale(type, bits, modifier == OUTPUT_HALVED ? -1 : (int)modifier);
    return float_class(type, bits) & (CLASS_ZERO | CLASS_DENORMAL) ? 0 : bits;
}

/* What the hardware does to the result of arithmetic. */
static uint64_t float_output(Evaluation *evaluation, NodeHead head, uint64_t bits)
{
    if (!is_floating(head.type))
        return bits;
    bits = flush(evaluation, head.type, bits, output_denormals(evaluation->mode, head.type));
    if (head.flags & OUTPUT_MODIFIER_BITS)
        bits = apply_output_modifier(evaluation, head.type, bits, head.flags >> OUTPUT_MODIFIER_SHIFT & 3);
    return head.flags & CLAMPED ? apply_clamp(evaluation, head.type, bits) : bits;
}

static uint64_t evaluate_lane(Evaluation *evaluation, NodeHead head, const Literal *operands)
{
    if (head.operation >= IR_FIRST_MACHINE) {
        uint64_t bits;
        bool is_known = evaluate_machine(evaluation->mode, head, operands, &bits);
        return is_known ? float_output(evaluation, head, bits) : unknown(evaluation);
    }
    if (!(operation_properties[head.operation] & USES_FLOAT_MODE))
        return evaluate_bits(evaluation, head, operands);
    if (evaluation->mode->is_strict)
        return unknown(evaluation);
    return float_output(evaluation, head, evaluate_arithmetic(evaluation, head, operands));
}

static Literal lane_of(Literal literal, unsigned lane)
{
    unsigned width = element_bits(literal.type), shift = vector_lanes(literal.type) ? lane * width : 0;
    return (Literal){element_type(literal.type), literal.bits >> shift & low_mask(width)};
}

static uint64_t evaluate_lanes(Evaluation *evaluation, NodeHead head, const Literal *operands, unsigned count)
{
    unsigned lanes = MAXIMUM(vector_lanes(head.type), 1), width = element_bits(head.type);
    head.type = element_type(head.type);
    uint64_t result = 0;
    for (unsigned lane = 0; lane < lanes; lane++) {
        Literal sources[FEW_OPERANDS];
        for (unsigned i = 0; i < FEW_OPERANDS; i++)
            sources[i] = i < count ? lane_of(operands[i], lane) : (Literal){TYPE_I32, 0};
        result |= (evaluate_lane(evaluation, head, sources) & low_mask(width)) << lane * width;
    }
    return result;
}

static uint64_t compose(Type type, const Literal *parts, unsigned count)
{
    unsigned width = is_packed_16(type) ? 16 : 32;
    return count == 1 ? parts[0].bits : (parts[0].bits & low_mask(width)) | parts[1].bits << width;
}

bool evaluate(const FloatMode *mode, NodeHead head, const Literal *operands, unsigned count, uint64_t *result)
{
    if (type_bits(head.type) > 64 || count > FEW_OPERANDS)
        return false;
    Evaluation evaluation = {mode, false};
    switch (head.operation) {
    case IR_BITCAST: *result = operands[0].bits; break;
    case IR_COMPOSE: *result = compose(head.type, operands, count); break;
    case IR_EXTRACT: *result = operands[0].bits >> 32 * (head.immediate & 1); break;
    case IR_EXTRACT_LANE: *result = lane_of(operands[0], operands[1].bits & 1).bits; break;
    default: *result = evaluate_lanes(&evaluation, head, operands, count);
    }
    *result &= low_mask(type_bits(head.type));
    return !evaluation.is_unknown;
}
