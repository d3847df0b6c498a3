/* What the operations on integers compute. This shares nothing with the compiler's constant folder. */
#include "differential.h"

typedef __int128 Signed;

static const Element unknown = {0, UNKNOWN};

static Bits sign_bit(unsigned width)
{
    return (Bits)1 << (width - 1);
}

typedef struct {
    Bits wrapped;
    bool is_unsigned_overflow, is_signed_overflow;
} Sum;

/* An addition, subtraction or multiplication. */
static Sum combine(unsigned operation, Bits a, Bits b, unsigned width)
{
    unsigned __int128 exact;
    Signed x = signed_value(a, width), y = signed_value(b, width), signed_exact;
    Sum sum;
    sum.is_unsigned_overflow = operation == IR_ADD   ? __builtin_add_overflow(a, b, &exact)
                               : operation == IR_SUB ? __builtin_sub_overflow(a, b, &exact)
                                                     : __builtin_mul_overflow(a, b, &exact);
    sum.is_signed_overflow = operation == IR_ADD   ? __builtin_add_overflow(x, y, &signed_exact)
                             : operation == IR_SUB ? __builtin_sub_overflow(x, y, &signed_exact)
                                                   : __builtin_mul_overflow(x, y, &signed_exact);
    sum.wrapped = exact & bits_mask(width);
    sum.is_unsigned_overflow |= sum.wrapped != exact;
    sum.is_signed_overflow |= signed_value(sum.wrapped, width) != signed_exact;
    return sum;
}

static Bits check_wrapping(Step *step, Sum sum)
{
    step->breaks_flag |= (step->head.flags & NO_UNSIGNED_WRAP && sum.is_unsigned_overflow) ||
                         (step->head.flags & NO_SIGNED_WRAP && sum.is_signed_overflow);
    return sum.wrapped;
}

static Bits saturate(unsigned operation, Bits a, Bits b, unsigned width)
{
    Sum sum = combine(operation == IR_UADD_SAT || operation == IR_SADD_SAT ? IR_ADD : IR_SUB, a, b, width);
    if (operation == IR_UADD_SAT || operation == IR_USUB_SAT)
        return !sum.is_unsigned_overflow ? sum.wrapped : operation == IR_UADD_SAT ? bits_mask(width) : 0;
    return !sum.is_signed_overflow ? sum.wrapped : a & sign_bit(width) ? sign_bit(width) : sign_bit(width) - 1;
}

static Bits divide(Step *step, Bits a, Bits b, unsigned width)
{
    unsigned operation = step->head.operation;
    bool is_signed = operation == IR_SDIV || operation == IR_SREM;
    if ((step->is_undefined = !b || (is_signed && a == sign_bit(width) && b == bits_mask(width))))
        return 0;
    Bits quotient = is_signed ? (Bits)(signed_value(a, width) / signed_value(b, width)) : a / b;
    Bits remainder = (a - quotient * b) & bits_mask(width);
    step->breaks_flag |= step->head.flags & EXACT && remainder;
    return operation == IR_UDIV || operation == IR_SDIV ? quotient : remainder;
}

static Bits shift(Step *step, Bits a, unsigned amount, unsigned width)
{
    if (step->head.operation == IR_SHL) {
        Bits result = a << amount & bits_mask(width);
        return check_wrapping(step, (Sum){result, result >> amount != a,
                                          signed_value(result, width) >> amount != signed_value(a, width)});
    }
    step->breaks_flag |= step->head.flags & EXACT && a & bits_mask(amount);
    return step->head.operation == IR_LSHR ? a >> amount : (Bits)(signed_value(a, width) >> amount);
}

static Bits funnel(unsigned operation, Bits high, Bits low, unsigned amount, unsigned width)
{
    if (!amount)
        return operation == IR_FSHL ? high : low;
    unsigned left = operation == IR_FSHL ? amount : width - amount;
    return high << left | low >> (width - left);
}

/* In groups of so many bits. */
static Bits reverse(Bits a, unsigned width, unsigned group)
{
    Bits result = 0;
    for (unsigned i = 0; i < width; i += group)
        result = result << group | (a >> i & bits_mask(group));
    return result;
}

static unsigned count_low_zeros(Bits a, unsigned width)
{
    unsigned count = 0;
    while (count < width && !(a >> count & 1))
        count++;
    return count;
}

static bool compare(unsigned predicate, Bits a, Bits b, unsigned width)
{
    Signed x = signed_value(a, width), y = signed_value(b, width);
    switch (predicate) {
    case ICMP_EQ: return a == b;
    case ICMP_NE: return a != b;
    case ICMP_ULT: return a < b;
    case ICMP_ULE: return a <= b;
    case ICMP_UGT: return a > b;
    case ICMP_UGE: return a >= b;
    case ICMP_SLT: return x < y;
    case ICMP_SLE: return x <= y;
    case ICMP_SGT: return x > y;
    default: return x >= y;
    }
}

static Bits extract_field(unsigned operation, Bits a, unsigned offset, unsigned width)
{
    Bits shifted = operation == IR_UBFE ? a >> offset : (Bits)(signed_value(a, 32) >> offset);
    return !width ? 0 : operation == IR_UBFE ? shifted & bits_mask(width) : (Bits)signed_value(shifted, width);
}

/* The intrinsics that give a pair come here twice: the step's type says which member is wanted. */
static Bits with_overflow(const Step *step, unsigned operation, bool is_signed, Bits a, Bits b)
{
    Sum sum = combine(operation, a, b, type_bits(step->source));
    return step->head.type != TYPE_I1 ? sum.wrapped : is_signed ? sum.is_signed_overflow : sum.is_unsigned_overflow;
}

static Bits compute_intrinsic(Step *step, Bits a, Bits b, unsigned width)
{
    switch (step->head.immediate) {
    case INTRINSIC_UADD_WITH_OVERFLOW: return with_overflow(step, IR_ADD, false, a, b);
    case INTRINSIC_SADD_WITH_OVERFLOW: return with_overflow(step, IR_ADD, true, a, b);
    case INTRINSIC_USUB_WITH_OVERFLOW: return with_overflow(step, IR_SUB, false, a, b);
    case INTRINSIC_SSUB_WITH_OVERFLOW: return with_overflow(step, IR_SUB, true, a, b);
    case INTRINSIC_UMUL_WITH_OVERFLOW: return with_overflow(step, IR_MUL, false, a, b);
    case INTRINSIC_SMUL_WITH_OVERFLOW: return with_overflow(step, IR_MUL, true, a, b);
    case INTRINSIC_UCMP: return (Bits)(compare(ICMP_UGT, a, b, width) - compare(ICMP_ULT, a, b, width));
    case INTRINSIC_SCMP: return (Bits)(compare(ICMP_SGT, a, b, width) - compare(ICMP_SLT, a, b, width));
    case INTRINSIC_AMDGCN_MUL_U24: return (a & bits_mask(24)) * (b & bits_mask(24));
    case INTRINSIC_AMDGCN_MUL_I24: return (Bits)(signed_value(a, 24) * signed_value(b, 24));
    default: step->is_undefined = true; return 0;
    }
}

static Bits compute(Step *step, Bits a, Bits b, Bits c, unsigned width)
{
    unsigned operation = step->head.operation, flags = step->head.flags, result_width = type_bits(step->head.type);
    switch (operation) {
    case IR_ADD:
    case IR_SUB:
    case IR_MUL: return check_wrapping(step, combine(operation, a, b, width));
    case IR_UDIV:
    case IR_SDIV:
    case IR_UREM:
    case IR_SREM: return divide(step, a, b, width);
    case IR_AND: return a & b;
    case IR_OR: step->breaks_flag |= flags & DISJOINT && a & b; return a | b;
    case IR_XOR: return a ^ b;
    case IR_SHL:
    case IR_LSHR:
    case IR_ASHR: return shift(step, a, (unsigned)b, width);
    case IR_FSHL:
    case IR_FSHR: return funnel(operation, a, b, (unsigned)(c % width), width);
    case IR_UMIN: return a < b ? a : b;
    case IR_UMAX: return a > b ? a : b;
    case IR_SMIN: return compare(ICMP_SLT, a, b, width) ? a : b;
    case IR_SMAX: return compare(ICMP_SGT, a, b, width) ? a : b;
    case IR_ABS: return a & sign_bit(width) ? -a : a;
    case IR_UADD_SAT:
    case IR_SADD_SAT:
    case IR_USUB_SAT:
    case IR_SSUB_SAT: return saturate(operation, a, b, width);
    case IR_CTPOP: return count_ones((uint64_t)a) + count_ones((uint64_t)(a >> 64));
    case IR_CTLZ: return count_low_zeros(reverse(a, width, 1), width);
    case IR_CTTZ: return count_low_zeros(a, width);
    case IR_BITREVERSE: return reverse(a, width, 1);
    case IR_BSWAP: return reverse(a, width, 8);
    case IR_UBFE:
    case IR_SBFE: return extract_field(operation, a, b % 32, c % 32);
    case IR_ICMP: return compare(step->head.immediate, a, b, width);
    case IR_TRUNC:
        return check_wrapping(
            step, (Sum){a, a > bits_mask(result_width), signed_value(a, width) != signed_value(a, result_width)});
    case IR_ZEXT: step->breaks_flag |= flags & NOT_NEGATIVE && a & sign_bit(width); return a;
    case IR_SEXT: return (Bits)signed_value(a, width);
    case IR_INTRINSIC: return compute_intrinsic(step, a, b, width);
    default: step->is_undefined = true; return 0;
    }
}

Element evaluate_integers(Step *step, const Element *operands)
{
    unsigned operation = step->head.operation, width = type_bits(step->source);
    Bits values[FEW_OPERANDS] = {0};
    for (uint32_t i = 0; i < step->count; i++)
        values[i] = operands[i].bits;
    for (uint32_t i = step->count; i--;) {
        if (operands[i].knowledge == KNOWN)
            continue;
        bool is_division = operation == IR_UDIV || operation == IR_SDIV || operation == IR_UREM || operation == IR_SREM;
        step->is_undefined = is_division && (i || !values[1] || values[1] == bits_mask(width));
        return unknown;
    }
    if ((operation == IR_SHL || operation == IR_LSHR || operation == IR_ASHR) && values[1] >= width)
        return unknown;
    if ((operation == IR_CTLZ || operation == IR_CTTZ) && !values[0] && values[1])
        return unknown;
    return (Element){compute(step, values[0], values[1], values[2], width) & bits_mask(type_bits(step->head.type)),
                     KNOWN};
}
