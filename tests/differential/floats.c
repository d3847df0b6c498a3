/* What the operations on floats compute. This shares nothing with the compiler's constant folder.
 *
 * Everything is done in doubles and rounded once more, which is exact for sums, products, quotients and roots of the
 * narrower types. Where the language allows several results, each is computed, and only what they share is known. */
#include "differential.h"
#include <math.h>

static const Element unknown = {0, UNKNOWN};

static int fraction_bits(Type type)
{
    return type == TYPE_F64 ? 52 : type == TYPE_F32 ? 23 : type == TYPE_F16 ? 10 : 7;
}

static uint64_t sign_bit(Type type)
{
    return UINT64_C(1) << (type_bits(type) - 1);
}

static uint64_t infinity_bits(Type type)
{
    return sign_bit(type) - (UINT64_C(1) << fraction_bits(type));
}

static int smallest_exponent(Type type)
{
    return type == TYPE_F64 ? -1022 : type == TYPE_F16 ? -14 : -126;
}

double float_value(Type type, uint64_t bits)
{
    if (type == TYPE_F64)
        return BIT_CAST(double, uint64_t, bits);
    if (type != TYPE_F16)
        return BIT_CAST(float, uint32_t, (uint32_t)bits << (32 - type_bits(type)));
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double magnitude = exponent == 31 ? (fraction ? NAN : INFINITY)
                                      : ldexp(fraction + (exponent ? 1024 : 0), MAXIMUM(exponent, 1) - 25);
    return bits & 0x8000 ? -magnitude : magnitude;
}

uint64_t round_to_type(Type type, double value)
{
    if (type == TYPE_F64)
        return BIT_CAST(uint64_t, double, value);
    if (type == TYPE_F32)
        return BIT_CAST(uint32_t, float, (float)value);
    uint64_t sign = signbit(value) ? sign_bit(type) : 0;
    if (!isfinite(value))
        return sign | infinity_bits(type) | (uint64_t)(isnan(value) != 0) << (fraction_bits(type) - 1);
    int exponent = value == 0 ? smallest_exponent(type) : MAXIMUM(ilogb(value), smallest_exponent(type));
    uint64_t significand = (uint64_t)rint(ldexp(fabs(value), fraction_bits(type) - exponent));
    return sign | MINIMUM(((uint64_t)(exponent - smallest_exponent(type)) << fraction_bits(type)) + significand,
                          infinity_bits(type));
}

static double rounded(Type type, double value)
{
    return float_value(type, round_to_type(type, value));
}

static bool is_denormal(Type type, uint64_t bits)
{
    return bits & (sign_bit(type) - 1) && !(bits & infinity_bits(type));
}

static bool is_signalling(Type type, uint64_t bits)
{
    return (bits & (sign_bit(type) - 1)) > infinity_bits(type) && !(bits >> (fraction_bits(type) - 1) & 1);
}

static bool may_flush(const Step *step, Type type)
{
    return (type != TYPE_F16 && type != TYPE_F64 && step->mode->f32_output != DENORMALS_KEPT) ||
           (type != TYPE_F32 && step->mode->other_output != DENORMALS_KEPT);
}

/* What rounding the sum lost. */
static double sum_error(double a, double b)
{
    double sum = a + b, part = sum - a;
    return (a - (sum - part)) + (b - part);
}

/* An inexact sum is rounded to odd, so that the second rounding gives what a single one would. */
static double fused(Type type, double a, double b, double c)
{
    if (type == TYPE_F64)
        return fma(a, b, c);
    double sum = a * b + c, error = sum_error(a * b, c);
    if (!isfinite(sum) || error == 0 || BIT_CAST(uint64_t, double, sum) & 1)
        return sum;
    return nextafter(sum, error * INFINITY);
}

static double from_integer(Type type, Bits magnitude)
{
    int lost = 0;
    for (; type != TYPE_F64 && magnitude >> 53; lost++)
        magnitude = magnitude >> 1 | (magnitude & 1);
    return ldexp((double)magnitude, lost);
}

static Element to_integer(double value, unsigned width, bool is_signed, bool saturates)
{
    double whole = trunc(value), limit = ldexp(1, (int)width - is_signed);
    Bits largest = bits_mask(width - is_signed);
    if (whole < limit && whole >= (is_signed ? -limit : 0))
        return (Element){(is_signed ? (Bits)(__int128)whole : (Bits)fabs(whole)) & bits_mask(width), KNOWN};
    if (!saturates)
        return unknown;
    return (Element){isnan(value) ? 0 : value > 0 ? largest : is_signed ? largest + 1 : 0, KNOWN};
}

static unsigned class_of(Type type, uint64_t bits)
{
    double value = float_value(type, bits);
    if (isnan(value))
        return is_signalling(type, bits) ? 1 : 2;
    unsigned size = value == 0 ? 0 : is_denormal(type, bits) ? 1 : isinf(value) ? 3 : 2;
    return 1u << (bits & sign_bit(type) ? 5 - size : 6 + size);
}

static Element known(Bits bits)
{
    return (Element){bits, KNOWN};
}

static Element some_zero(void)
{
    return (Element){0, SOME_ZERO};
}

static Element arithmetic_result(const Step *step, double value)
{
    Type type = step->head.type;
    uint64_t bits = round_to_type(type, value);
    if (isnan(value))
        return (Element){bits, SOME_NAN};
    bool is_tiny = value != 0 && fabs(value) <= ldexp(1, smallest_exponent(type));
    return is_tiny && may_flush(step, type) ? unknown : known(bits);
}

static Element common_knowledge(Type type, Element a, Element b)
{
    if (a.knowledge == b.knowledge && (a.knowledge != KNOWN || a.bits == b.bits))
        return a;
    if (!is_floating(type) || a.knowledge == UNKNOWN || b.knowledge == UNKNOWN)
        return unknown;
    return float_value(type, (uint64_t)a.bits) == 0 && float_value(type, (uint64_t)b.bits) == 0 ? some_zero() : unknown;
}

/* With contraction a neighbour may see the result before it is rounded. */
static Element contractible_result(const Step *step, double value, double error)
{
    bool is_exact = error == 0 && rounded(step->head.type, value) == value;
    return step->head.flags & ALLOW_CONTRACT && !is_exact ? unknown : arithmetic_result(step, value);
}

static Element product(const Step *step, double a, double b)
{
    if (!isfinite(a) || !isfinite(b) || a == 0 || b == 0)
        return arithmetic_result(step, a * b);
    return contractible_result(step, a * b, fabs(a * b) < 0x1p-900 ? 1 : fma(a, b, -(a * b)));
}

/* The sequence for doubles, which llc uses too, may be off in the last bit if the divisor's fraction is all ones. */
static Element quotient(const Step *step, double a, double b)
{
    bool may_be_off =
        step->head.type == TYPE_F64 && !(~BIT_CAST(uint64_t, double, b) & low_mask(fraction_bits(TYPE_F64)));
    return may_be_off ? unknown : arithmetic_result(step, a / b);
}

static Element multiply_add(const Step *step, double a, double b, double c)
{
    if (c == 0 && step->head.flags & ALLOW_CONTRACT && product(step, a, b).knowledge == UNKNOWN)
        return unknown; /* it may become a product, and that be contracted */
    Type type = step->head.type;
    Element together = arithmetic_result(step, fused(type, a, b, c));
    if (step->head.operation == IR_FMA)
        return together;
    if (arithmetic_result(step, a * b).knowledge == UNKNOWN)
        return unknown;
    return common_knowledge(type, together, arithmetic_result(step, rounded(type, a * b) + c));
}

static Element extreme(const Step *step, double a, double b, bool is_maximum, bool keeps_nan)
{
    if (isnan(a) || isnan(b))
        return arithmetic_result(step, keeps_nan ? NAN : isnan(a) ? b : a);
    if (a != b || !signbit(a) == !signbit(b))
        return arithmetic_result(step, (a > b) == is_maximum ? a : b);
    return keeps_nan ? arithmetic_result(step, is_maximum ? 0.0 : -0.0) : some_zero();
}

static Element median(const Step *step, double a, double b, double c)
{
    double middle = fmax(fmin(a, b), fmin(fmax(a, b), c));
    return isnan(a) || isnan(b) || isnan(c) ? unknown : middle == 0 ? some_zero() : arithmetic_result(step, middle);
}

static Element compute_intrinsic(Step *step, double a, double b, double c)
{
    switch (step->head.immediate) {
    case INTRINSIC_AMDGCN_FMUL_LEGACY: return a == 0 || b == 0 ? known(0) : product(step, a, b);
    case INTRINSIC_AMDGCN_FMA_LEGACY:
        return arithmetic_result(step, a == 0 || b == 0 ? 0.0 + c : fused(TYPE_F32, a, b, c));
    case INTRINSIC_AMDGCN_FMED3: return median(step, a, b, c);
    case INTRINSIC_ROUND: return arithmetic_result(step, round(a));
    case INTRINSIC_FPTOSI_SAT: return to_integer(a, type_bits(step->head.type), true, true);
    case INTRINSIC_FPTOUI_SAT: return to_integer(a, type_bits(step->head.type), false, true);
    case INTRINSIC_MINIMUMNUM: return extreme(step, a, b, false, false);
    case INTRINSIC_MAXIMUMNUM: return extreme(step, a, b, true, false);
    default: step->is_undefined = true; return unknown;
    }
}

static Element compute_arithmetic(Step *step, const Element *operands, double a, double b, double c)
{
    Type type = step->head.type;
    switch (step->head.operation) {
    case IR_FADD: return arithmetic_result(step, a + b);
    case IR_FSUB: return arithmetic_result(step, a - b);
    case IR_FMUL: return product(step, a, b);
    case IR_FDIV: return quotient(step, a, b);
    case IR_SQRT: return arithmetic_result(step, sqrt(a));
    case IR_FMA:
    case IR_FMULADD: return multiply_add(step, a, b, c);
    case IR_MINNUM: return extreme(step, a, b, false, false);
    case IR_MAXNUM: return extreme(step, a, b, true, false);
    case IR_MINIMUM: return extreme(step, a, b, false, true);
    case IR_MAXIMUM: return extreme(step, a, b, true, true);
    case IR_FLOOR: return arithmetic_result(step, floor(a));
    case IR_CEIL: return arithmetic_result(step, ceil(a));
    case IR_FTRUNC: return arithmetic_result(step, trunc(a));
    case IR_RINT: return arithmetic_result(step, rint(a));
    case IR_LDEXP: return arithmetic_result(step, ldexp(a, (int32_t)operands[1].bits));
    case IR_CANONICALIZE:
    case IR_FPEXT:
    case IR_FPTRUNC: return arithmetic_result(step, a);
    case IR_FPTOUI: return to_integer(a, type_bits(type), false, false);
    case IR_FPTOSI: return to_integer(a, type_bits(type), true, false);
    case IR_INTRINSIC: return compute_intrinsic(step, a, b, c);
    default: step->is_undefined = true; return unknown;
    }
}

static Element convert_integer(Step *step, Bits bits)
{
    bool has_sign = signed_value(bits, type_bits(step->source)) < 0,
         is_negative = has_sign && step->head.operation == IR_SITOFP;
    double magnitude = from_integer(step->head.type, is_negative ? -bits & bits_mask(type_bits(step->source)) : bits);
    step->breaks_flag |= step->head.flags & NOT_NEGATIVE && has_sign;
    return arithmetic_result(step, is_negative ? -magnitude : magnitude);
}

static bool only_moves_bits(unsigned operation)
{
    return operation == IR_FNEG || operation == IR_FABS || operation == IR_COPYSIGN || operation == IR_IS_CLASS ||
           operation == IR_FREEZE;
}

static Element move_bits(const Step *step, const Element *operands)
{
    Bits sign = sign_bit(step->source);
    Element result = operands[0];
    switch (step->head.operation) {
    case IR_FNEG: result.bits ^= sign; return result;
    case IR_FABS: result.bits &= ~sign; return result;
    case IR_COPYSIGN:
        result.bits = (result.bits & ~sign) | (operands[1].bits & sign);
        return operands[1].knowledge == SOME_NAN ? unknown : result;
    case IR_IS_CLASS: return known((class_of(step->source, (uint64_t)result.bits) & operands[1].bits) != 0);
    default: /* a select with flags may become a minimum, as it does in LLVM, and that flushes */
        return is_denormal(step->source, (uint64_t)result.bits) && may_flush(step, step->source) ? unknown : result;
    }
}

static uint32_t count_float_operands(const Step *step)
{
    return step->head.operation == IR_LDEXP || step->head.operation == IR_IS_CLASS ? 1 : step->count;
}

static void check_flags(Step *step, double value)
{
    step->breaks_flag |=
        (step->head.flags & NO_NANS && isnan(value)) || (step->head.flags & NO_INFINITIES && isinf(value));
}

static Element compute(Step *step, const Element *operands)
{
    double values[FEW_OPERANDS] = {0};
    bool has_signalling = false;
    for (uint32_t i = 0; i < count_float_operands(step); i++) {
        check_flags(step, values[i] = float_value(step->source, (uint64_t)operands[i].bits));
        has_signalling |= is_signalling(step->source, (uint64_t)operands[i].bits);
    }
    if (only_moves_bits(step->head.operation))
        return move_bits(step, operands);
    if (step->head.operation == IR_FCMP) {
        unsigned outcome = values[0] < values[1]    ? IF_LESS
                           : values[0] == values[1] ? IF_EQUAL
                           : values[0] > values[1]  ? IF_GREATER
                                                    : IF_UNORDERED;
        return known((step->head.immediate & outcome) != 0);
    }
    /* The language lets a signalling NaN pass through, or count as a quiet one. */
    return has_signalling ? unknown : compute_arithmetic(step, operands, values[0], values[1], values[2]);
}

/* Tries each value that the operands from the index on may count as. */
static Element compute_alternatives(Step *step, Element *operands, uint32_t index)
{
    if (index == count_float_operands(step))
        return compute(step, operands);
    Element given = operands[index];
    Bits sign = sign_bit(step->source);
    bool is_either_zero = given.knowledge == SOME_ZERO || (step->head.flags & NO_SIGNED_ZEROS && !(given.bits & ~sign));
    bool may_be_flushed = is_denormal(step->source, (uint64_t)given.bits) && may_flush(step, step->source) &&
                          !only_moves_bits(step->head.operation);
    operands[index].knowledge = is_either_zero ? KNOWN : given.knowledge;
    Element result = compute_alternatives(step, operands, index + 1);
    if (is_either_zero || may_be_flushed) {
        operands[index] = known(is_either_zero ? given.bits ^ sign : given.bits & sign);
        result = common_knowledge(step->head.type, result, compute_alternatives(step, operands, index + 1));
    }
    operands[index] = given;
    return result;
}

Element evaluate_floats(Step *step, const Element *given)
{
    Element operands[FEW_OPERANDS] = {0};
    for (uint32_t i = 0; i < step->count; i++)
        if ((operands[i] = given[i]).knowledge == UNKNOWN)
            return unknown;
    Element result =
        is_floating(step->source) ? compute_alternatives(step, operands, 0) : convert_integer(step, operands[0].bits);
    if (!is_floating(step->head.type) || result.knowledge == UNKNOWN)
        return result;
    double value = float_value(step->head.type, (uint64_t)result.bits);
    check_flags(step, value);
    return step->head.flags & NO_SIGNED_ZEROS && value == 0 ? some_zero() : result;
}
