/* Integer arithmetic at any width.
 *
 * The bits above an integer's width are undefined, so addition, multiplication, left shifts and the bitwise operations
 * just use the whole register, and only the others extend their operands first. Everything here is written once for
 * all widths, on a few primitives that hand tuples to wide.c. */
#include "lower/lowering.h"

static unsigned container_bits(unsigned width)
{
    return (unsigned)round_up(width, 32);
}

static Type container(unsigned width)
{
    return tuple_type(container_bits(width) / 32);
}

Value integer_constant(Lowering *pass, unsigned width, int64_t number)
{
    Value low = constant(pass->function, container(MINIMUM(width, 64)), (uint64_t)number);
    return width <= 64 ? low : cast_integer(pass, low, 64, width, true);
}

Value integer_limit(Lowering *pass, unsigned width, bool is_signed, bool is_largest)
{
    if (!is_signed)
        return is_largest ? extend_in_place(pass, integer_constant(pass, width, -1), width, false)
                          : integer_constant(pass, width, 0);
    Value ones = integer_constant(pass, width, -1);
    Value smallest = integer_shift(pass, IR_SHL, width, ones, word(pass, width - 1));
    return is_largest ? integer_binary(pass, IR_XOR, width, smallest, ones) : smallest;
}

Value extend_in_place(Lowering *pass, Value x, unsigned width, bool is_signed)
{
    if (width % 32 == 0)
        return x;
    if (width < 32)
        return is_signed ? ternary(pass, IR_SBFE, x, word(pass, 0), word(pass, width))
                         : with_constant(pass, IR_AND, x, low_mask(width));
    Value *words = split_words(pass, x, width / 32 + 1, 0);
    words[width / 32] = extend_in_place(pass, words[width / 32], width % 32, is_signed);
    return compose(pass, container(width), words, width / 32 + 1);
}

Value cast_integer(Lowering *pass, Value x, unsigned from, unsigned to, bool is_signed)
{
    Operation extension = is_signed ? IR_SEXT : IR_ZEXT;
    if (held_type(pass, x) == TYPE_I1)
        x = MAKE(pass, extension, TYPE_I32, x);
    else if (to > from)
        x = extend_in_place(pass, x, from, is_signed);
    unsigned old_count = container_bits(from) / 32, count = container_bits(to) / 32;
    if (count <= old_count)
        return extract(pass, container(to), x, 0);
    if (count == 2)
        return MAKE(pass, extension, TYPE_I64, x);
    Value filler =
        is_signed ? with_constant(pass, IR_ASHR, extract(pass, TYPE_I32, x, old_count - 1), 31) : word(pass, 0);
    return compose(pass, container(to), split_words(pass, x, count, filler), count);
}

unsigned significant_bits(Lowering *pass, Value x, bool is_signed)
{
    unsigned width = type_bits(held_type(pass, x));
    if (is_signed)
        return width - known_sign_bits(pass->simplifier, x);
    return bit_length(~known_bits(pass->simplifier, x).zeros & low_mask(width));
}

/* ---- 16-bit instructions ---- */

static bool is_extended(Lowering *pass, Value x, unsigned width, bool is_signed)
{
    return operation_of(pass->function, x) == IR_CONSTANT || significant_bits(pass, x, is_signed) + is_signed <= width;
}

/* The vector unit has 16-bit instructions, which spare the extensions but hide what is known of the result. */
static bool prefers_16_bits(Lowering *pass, unsigned width, Value a, Value b, bool is_signed)
{
    return width == 16 && target_has(pass->target, FEATURE_16_BIT_INSTRUCTIONS) &&
           (is_surely_divergent(pass, a) || is_surely_divergent(pass, b)) &&
           !(is_extended(pass, a, 16, is_signed) && is_extended(pass, b, 16, is_signed));
}

static const uint16_t opcodes_16[IR_FIRST_MACHINE] = {
    [IR_MUL] = V_MUL_LO_U16,      [IR_LSHR] = V_LSHRREV_B16,    [IR_ASHR] = V_ASHRREV_I16,
    [IR_UMIN] = V_MIN_U16,        [IR_UMAX] = V_MAX_U16,        [IR_SMIN] = V_MIN_I16,
    [IR_SMAX] = V_MAX_I16,        [IR_UADD_SAT] = V_ADD_NC_U16, [IR_USUB_SAT] = V_SUB_NC_U16,
    [IR_SADD_SAT] = V_ADD_NC_I16, [IR_SSUB_SAT] = V_SUB_NC_I16,
};

static const uint16_t comparisons_16[] = {
    [ICMP_ULT] = V_CMP_LT_U16, [ICMP_EQ] = V_CMP_EQ_U16,  [ICMP_ULE] = V_CMP_LE_U16, [ICMP_UGT] = V_CMP_GT_U16,
    [ICMP_NE] = V_CMP_NE_U16,  [ICMP_UGE] = V_CMP_GE_U16, [ICMP_SLT] = V_CMP_LT_I16, [ICMP_SLE] = V_CMP_LE_I16,
    [ICMP_SGT] = V_CMP_GT_I16, [ICMP_SGE] = V_CMP_GE_I16,
};

/* ---- Primitives ---- */

Value integer_compare(Lowering *pass, IntegerPredicate predicate, unsigned width, Value a, Value b)
{
    if (width == 32 || width == 64)
        return compare(pass, predicate, a, b);
    bool is_signed = predicate & AS_SIGNED;
    if (width < 32 && (predicate == ICMP_EQ || predicate == ICMP_NE))
        is_signed = !is_extended(pass, a, width, false) && is_extended(pass, a, width, true);
    if (prefers_16_bits(pass, width, a, b, is_signed))
        return MAKE(pass, MACHINE(comparisons_16[predicate]), TYPE_I1, a, b);
    a = extend_in_place(pass, a, width, is_signed);
    b = extend_in_place(pass, b, width, is_signed);
    return width > 64 ? wide_compare(pass, predicate, a, b) : compare(pass, predicate, a, b);
}

Value integer_shift(Lowering *pass, Operation operation, unsigned width, Value x, Value amount)
{
    if (operation != IR_SHL) {
        bool is_signed = operation == IR_ASHR;
        if (operation_of(pass->function, amount) != IR_CONSTANT && prefers_16_bits(pass, width, x, x, is_signed))
            return binary(pass, MACHINE(opcodes_16[operation]), amount, x);
        x = extend_in_place(pass, x, width, is_signed);
    }
    return width > 64 ? wide_shift(pass, operation, x, amount) : binary(pass, operation, x, amount);
}

static Value minimum_or_maximum(Lowering *pass, Operation operation, unsigned width, Value a, Value b)
{
    bool is_signed = operation == IR_SMIN || operation == IR_SMAX;
    if (prefers_16_bits(pass, width, a, b, is_signed))
        return binary(pass, MACHINE(opcodes_16[operation]), a, b);
    if (is_legal(pass, operation, container(width)))
        return binary(pass, operation, extend_in_place(pass, a, width, is_signed),
                      extend_in_place(pass, b, width, is_signed));
    unsigned order = operation == IR_UMIN || operation == IR_SMIN ? IF_LESS : IF_GREATER;
    return choose(pass, integer_compare(pass, order | (is_signed ? AS_SIGNED : 0), width, a, b), a, b);
}

/* The full multiplier is four times as slow as the 24-bit one, which ignores the undefined bits too. */
static Value multiply_narrow(Lowering *pass, Value a, Value b)
{
    uint64_t factor;
    bool is_shift = get_constant(pass->function, b, &factor) && !(factor & (factor - 1));
    if (is_shift || !(is_surely_divergent(pass, a) || is_surely_divergent(pass, b)) ||
        MAXIMUM(significant_bits(pass, a, false), significant_bits(pass, b, false)) <= 24)
        return binary(pass, IR_MUL, a, b);
    return binary(pass, MACHINE(V_MUL_U32_U24), a, b);
}

/* Only the scalar unit has 64-bit logic, and halves that are apart already are best left so. */
static bool is_better_in_halves(const Lowering *pass, Value x)
{
    return is_surely_divergent(pass, x) || operation_of(pass->function, x) == IR_COMPOSE;
}

static Value binary_with_flags(Lowering *pass, Operation operation, unsigned flags, unsigned width, Value a, Value b)
{
    switch (operation) {
    case IR_UMIN:
    case IR_UMAX:
    case IR_SMIN:
    case IR_SMAX: return minimum_or_maximum(pass, operation, width, a, b);
    case IR_MUL:
        if (width <= 24)
            return multiply_narrow(pass, a, b);
        break;
    case IR_AND:
    case IR_OR:
    case IR_XOR:
        if (width > 32 && !(flags & DISJOINT && operation_of(pass->function, b) == IR_CONSTANT && width == 64) &&
            (is_better_in_halves(pass, a) || is_better_in_halves(pass, b)))
            return wide_binary(pass, operation, a, b);
        break;
    default: break;
    }
    if (width > 64)
        return wide_binary(pass, operation, a, b);
    return EMIT_WITH(pass, operation, width % 32 ? 0 : flags, container(width), 0, a, b);
}

Value integer_binary(Lowering *pass, Operation operation, unsigned width, Value a, Value b)
{
    return binary_with_flags(pass, operation, 0, width, a, b);
}

/* ---- What is built from them ---- */

Value sign_of(Lowering *pass, unsigned width, Value x)
{
    if (width != 64 || !is_surely_divergent(pass, x))
        return integer_shift(pass, IR_ASHR, width, x, word(pass, width - 1));
    Value sign = with_constant(pass, IR_ASHR, high_half(pass, x), 31);
    return join_halves(pass, sign, sign);
}

static Value is_negative(Lowering *pass, unsigned width, Value x)
{
    return integer_compare(pass, ICMP_SLT, width, x, integer_constant(pass, width, 0));
}

Value negate_if(Lowering *pass, unsigned width, Value x, Value sign)
{
    return integer_binary(pass, IR_SUB, width, integer_binary(pass, IR_XOR, width, x, sign), sign);
}

Value integer_absolute(Lowering *pass, unsigned width, Value x)
{
    if (prefers_16_bits(pass, width, x, x, true))
        return binary(pass, MACHINE(V_MAX_I16), x, binary(pass, IR_SUB, word(pass, 0), x));
    if (width <= 32)
        return unary(pass, IR_ABS, extend_in_place(pass, x, width, true));
    return negate_if(pass, width, x, sign_of(pass, width, x));
}

static Value multiply_with_overflow(Lowering *pass, bool is_signed, unsigned width, Value a, Value b, Value *overflow)
{
    if (2 * width > WIDEST_INTEGER)
        refuse(pass, "multiplying with overflow is not supported at %u bits", width);
    unsigned wide = container_bits(2 * width);
    Value full = integer_binary(pass, IR_MUL, wide, cast_integer(pass, a, width, wide, is_signed),
                                cast_integer(pass, b, width, wide, is_signed));
    Value product = cast_integer(pass, full, wide, width, false);
    Value high = cast_integer(pass, integer_shift(pass, IR_LSHR, wide, full, word(pass, width)), wide, width, false);
    Value expected = is_signed ? sign_of(pass, width, product) : integer_constant(pass, width, 0);
    *overflow = integer_compare(pass, ICMP_NE, width, high, expected);
    return product;
}

/* Gives 0 unless one vector instruction does it. */
static Value saturate_natively(Lowering *pass, Operation operation, unsigned width, Value a, Value b)
{
    if (!is_surely_divergent(pass, a) && !is_surely_divergent(pass, b))
        return 0;
    if (width == 32 && is_legal(pass, operation, TYPE_I32))
        return binary(pass, operation, a, b);
    if (width == 16 && has_opcode(pass->target, opcodes_16[operation]))
        return EMIT_WITH(pass, MACHINE(opcodes_16[operation]), CLAMPED, TYPE_I32, 0, a, b);
    return 0;
}

Value with_overflow(Lowering *pass, Operation operation, bool is_signed, unsigned width, Value a, Value b,
                    Value *overflow)
{
    if (operation == IR_MUL)
        return multiply_with_overflow(pass, is_signed, width, a, b, overflow);
    bool adds = operation == IR_ADD;
    if (!is_signed && width % 32 == 0 && (width > 64 || is_surely_divergent(pass, a) || is_surely_divergent(pass, b)))
        return wide_add(pass, operation, a, b, overflow);
    Value result = integer_binary(pass, operation, width, a, b);
    Value saturated = is_signed ? saturate_natively(pass, adds ? IR_SADD_SAT : IR_SSUB_SAT, width, a, b) : 0;
    if (saturated)
        *overflow = integer_compare(pass, ICMP_NE, width, result, saturated);
    else if (is_signed)
        *overflow = binary(pass, IR_XOR, integer_compare(pass, adds ? ICMP_SLT : ICMP_SGT, width, result, a),
                           is_negative(pass, width, b));
    else
        *overflow = integer_compare(pass, ICMP_ULT, width, adds ? result : a, adds ? a : b);
    return result;
}

static Value saturate_in_word(Lowering *pass, Operation plain, bool is_signed, unsigned width, Value a, Value b)
{
    a = extend_in_place(pass, a, width, is_signed);
    b = extend_in_place(pass, b, width, is_signed);
    if (!is_signed && plain == IR_SUB)
        return is_legal(pass, IR_USUB_SAT, TYPE_I32) ? binary(pass, IR_USUB_SAT, a, b)
                                                     : binary(pass, IR_SUB, binary(pass, IR_UMAX, a, b), b);
    if (width == 32)
        return binary(pass, IR_ADD, binary(pass, IR_UMIN, a, with_constant(pass, IR_XOR, b, UINT32_MAX)), b);
    Value exact = binary(pass, plain, a, b);
    if (!is_signed)
        return with_constant(pass, IR_UMIN, exact, low_mask(width));
    return with_constant(pass, IR_SMIN, with_constant(pass, IR_SMAX, exact, ~low_mask(width - 1)), low_mask(width - 1));
}

static Value saturate(Lowering *pass, Operation operation, unsigned width, Value a, Value b)
{
    bool is_signed = operation == IR_SADD_SAT || operation == IR_SSUB_SAT;
    Operation plain = operation == IR_UADD_SAT || operation == IR_SADD_SAT ? IR_ADD : IR_SUB;
    Value native = saturate_natively(pass, operation, width, a, b);
    if (native)
        return native;
    if (width == 32 && is_legal(pass, operation, TYPE_I32))
        return binary(pass, operation, a, b);
    if (width + is_signed <= 32)
        return saturate_in_word(pass, plain, is_signed, width, a, b);
    Value overflow, result = with_overflow(pass, plain, is_signed, width, a, b, &overflow);
    /* A signed result that has overflowed has the wrong sign. */
    Value limit = integer_limit(pass, width, is_signed, !is_signed && plain == IR_ADD);
    if (is_signed)
        limit = integer_binary(pass, IR_XOR, width, sign_of(pass, width, result), limit);
    return choose(pass, overflow, limit, result);
}

Value saturating_shift(Lowering *pass, bool is_signed, unsigned width, Value x, Value amount)
{
    amount = cast_integer(pass, amount, width, 32, false);
    Value shifted = integer_shift(pass, IR_SHL, width, x, amount);
    Value back = integer_shift(pass, is_signed ? IR_ASHR : IR_LSHR, width, shifted, amount);
    Value limit = integer_limit(pass, width, is_signed, true);
    if (is_signed)
        limit = integer_binary(pass, IR_XOR, width, sign_of(pass, width, x), limit);
    return choose(pass, integer_compare(pass, ICMP_NE, width, back, x), limit, shifted);
}

/* ---- Funnel shifts ---- */

/* By less than the width, but not by 0. */
static Value funnel_right_by_constant(Lowering *pass, unsigned width, Value high, Value low, unsigned amount)
{
    if (width % 32) {
        Value upper = integer_shift(pass, IR_SHL, width, high, word(pass, width - amount));
        return integer_binary(pass, IR_OR, width, upper, integer_shift(pass, IR_LSHR, width, low, word(pass, amount)));
    }
    if (width == 32)
        return ternary(pass, IR_FSHR, high, low, word(pass, amount));
    unsigned count = width / 32;
    Value *words = split_words(pass, low, 2 * count, 0);
    for (unsigned i = 0; i < count; i++)
        words[count + i] = extract(pass, TYPE_I32, high, i);
    for (unsigned i = 0; i < count; i++)
        words[i] = ternary(pass, IR_FSHR, words[amount / 32 + i + 1], words[amount / 32 + i], word(pass, amount % 32));
    return compose(pass, container(width), words, count);
}

static Value funnel_left_32(Lowering *pass, Value high, Value low, Value amount)
{
    if (high == low)
        return ternary(pass, IR_FSHR, high, low, binary(pass, IR_SUB, word(pass, 0), amount));
    if (!is_surely_divergent(pass, high) && !is_surely_divergent(pass, low) && !is_surely_divergent(pass, amount))
        return high_half(pass,
                         binary(pass, IR_SHL, join_halves(pass, low, high), with_constant(pass, IR_AND, amount, 31)));
    return ternary(pass, IR_FSHR, with_constant(pass, IR_LSHR, high, 1),
                   ternary(pass, IR_FSHR, high, low, word(pass, 1)), with_constant(pass, IR_XOR, amount, UINT32_MAX));
}

static Value modulo_width(Lowering *pass, unsigned width, Value amount)
{
    if (is_power_of_two(width))
        return with_constant(pass, IR_AND, low_half(pass, amount), width - 1);
    if (width <= 64)
        return low_half(pass, lower_division(pass, (NodeHead){IR_UREM, 0, integer_type(width), {0}}, amount,
                                             integer_constant(pass, width, width)));
    Value *words = split_words(pass, extend_in_place(pass, amount, width, false), container_bits(width) / 32, 0);
    Value remainder = word(pass, 0);
    for (unsigned i = container_bits(width) / 32; i--;)
        remainder =
            low_half(pass, lower_division(pass, (NodeHead){IR_UREM, 0, TYPE_I64, {0}},
                                          join_halves(pass, words[i], remainder), integer_constant(pass, 64, width)));
    return remainder;
}

static Value funnel_shift(Lowering *pass, bool goes_left, unsigned width, Value high, Value low, Value amount)
{
    uint64_t known;
    Value reduced = width == 32 ? amount : modulo_width(pass, width, amount);
    if (get_constant(pass->function, reduced, &known)) {
        known %= width;
        if (!known)
            return goes_left ? high : low;
        return funnel_right_by_constant(pass, width, high, low, goes_left ? width - known : known);
    }
    if (width == 32)
        return goes_left ? funnel_left_32(pass, high, low, amount) : ternary(pass, IR_FSHR, high, low, amount);
    if (width <= 16) {
        Value both =
            binary(pass, IR_OR, with_constant(pass, IR_SHL, high, width), extend_in_place(pass, low, width, false));
        return goes_left ? with_constant(pass, IR_LSHR, binary(pass, IR_SHL, both, reduced), width)
                         : binary(pass, IR_LSHR, both, reduced);
    }
    Operation forth = goes_left ? IR_SHL : IR_LSHR, back = goes_left ? IR_LSHR : IR_SHL;
    if (width == 64 && high == low)
        return integer_binary(pass, IR_OR, width, binary(pass, forth, high, reduced),
                              binary(pass, back, high, binary(pass, IR_SUB, word(pass, 0), low_half(pass, amount))));
    /* The other operand moves by one and then by the rest, since a shift by the whole width is not defined. */
    Value rest = width == 64 ? with_constant(pass, IR_XOR, low_half(pass, amount), UINT32_MAX)
                             : binary(pass, IR_SUB, word(pass, width - 1), reduced);
    Value other =
        integer_shift(pass, back, width, integer_shift(pass, back, width, goes_left ? low : high, word(pass, 1)), rest);
    return integer_binary(pass, IR_OR, width, integer_shift(pass, forth, width, goes_left ? high : low, reduced),
                          other);
}

/* ---- Counting and reversing bits ---- */

Value count_zeros(Lowering *pass, Operation operation, unsigned width, Value x, bool may_be_zero)
{
    bool is_leading = operation == IR_CTLZ;
    unsigned whole = container_bits(width), spare = whole - width;
    if (is_leading && spare)
        x = integer_shift(pass, IR_SHL, whole, x, word(pass, spare));
    if (spare && may_be_zero) {
        /* A set bit just past the end stops the count there. */
        Value stop = integer_shift(pass, IR_SHL, whole, integer_constant(pass, whole, 1),
                                   word(pass, is_leading ? spare - 1 : width));
        x = integer_binary(pass, IR_OR, whole, x, stop);
    }
    Operation find = is_leading ? IR_FIND_HIGH_BIT : IR_FIND_LOW_BIT;
    Value count = word(pass, UINT32_MAX);
    if (whole == 32 || (whole == 64 && !is_surely_divergent(pass, x)))
        count = MAKE(pass, find, TYPE_I32, x);
    else
        for (unsigned i = 0; i < whole / 32; i++) {
            Value found = unary(pass, find, extract(pass, TYPE_I32, x, is_leading ? whole / 32 - 1 - i : i));
            count = i ? binary(pass, IR_UMIN, count, with_constant(pass, IR_OR, found, 32 * i)) : found;
        }
    /* A count that may be poison gets no NARROW: packed unmasked, its -1 would spoil the lanes beside it. */
    if (!may_be_zero)
        return count;
    return spare ? EMIT_WITH(pass, IR_NARROW, 0, TYPE_I32, bit_length(width), count)
                 : with_constant(pass, IR_UMIN, count, width);
}

static Value count_set_bits(Lowering *pass, unsigned width, Value x)
{
    x = extend_in_place(pass, x, width, false);
    if (width <= 64)
        return MAKE(pass, IR_CTPOP, TYPE_I32, x);
    Value count = word(pass, 0);
    for (unsigned i = 0; i < container_bits(width) / 32; i++)
        count = binary(pass, IR_ADD, unary(pass, IR_CTPOP, extract(pass, TYPE_I32, x, i)), count);
    return count;
}

static Value reverse_word(Lowering *pass, Operation operation, Value x)
{
    if (is_legal(pass, operation, TYPE_I32))
        return unary(pass, operation, x);
    return merge_bits(pass, word(pass, 0x00ff00ff), ternary(pass, IR_FSHR, x, x, word(pass, 24)),
                      ternary(pass, IR_FSHR, x, x, word(pass, 8)));
}

static Value reverse(Lowering *pass, Operation operation, unsigned width, Value x)
{
    if (operation == IR_BSWAP && width == 16 && is_surely_divergent(pass, x) && has_opcode(pass->target, V_PERM_B32))
        return ternary(pass, MACHINE(V_PERM_B32), x, x, word(pass, 0x0c0c0001));
    unsigned whole = container_bits(width), count = whole / 32;
    Value *words = NEW_ARRAY(pass->scratch, Value, count);
    for (unsigned i = 0; i < count; i++)
        words[count - 1 - i] = reverse_word(pass, operation, extract(pass, TYPE_I32, x, i));
    return integer_shift(pass, IR_LSHR, whole, compose(pass, container(width), words, count),
                         word(pass, whole - width));
}

/* ---- Dispatch ---- */

/* On one bit most operations are logic, which lane masks do without visiting a vector register. */
static Operation as_logic(Operation operation)
{
    switch (operation) {
    case IR_ADD:
    case IR_SUB:
    case IR_XOR: return IR_XOR;
    case IR_MUL:
    case IR_AND:
    case IR_UMIN:
    case IR_SMAX: return IR_AND;
    case IR_OR:
    case IR_UMAX:
    case IR_SMIN:
    case IR_UADD_SAT:
    case IR_SADD_SAT: return IR_OR;
    default: return IR_NOTHING;
    }
}

static Value lower_flags(Lowering *pass, const Lane *lane)
{
    Operation logic = as_logic(lane->head.operation);
    if (logic)
        return binary(pass, logic, lane->operands[0], lane->operands[1]);
    if (lane->head.operation == IR_ICMP && (lane->head.immediate == ICMP_EQ || lane->head.immediate == ICMP_NE))
        return with_constant(pass, IR_XOR, binary(pass, IR_XOR, lane->operands[0], lane->operands[1]),
                             lane->head.immediate == ICMP_EQ);
    Lane widened = *lane;
    for (unsigned i = 0; i < lane->count; i++)
        widened.operands[i] = cast_integer(pass, lane->operands[i], 1, 32, false);
    return lower_integer(pass, &widened);
}

static Value lower_pair(Lowering *pass, const Lane *lane)
{
    Value x = lane->operands[0];
    if (lane->head.operation == IR_ABS)
        return binary(pass, IR_SMAX, x, binary(pass, IR_SUB, constant(pass->function, TYPE_V2I16, 0), x));
    return binary(pass, lane->head.operation, x, lane->operands[1]);
}

static Value lower_shift(Lowering *pass, const Lane *lane, unsigned width)
{
    /* Below 5 bits, the hardware would see undefined bits of the amount. */
    Value amount =
        width < 5 ? extend_in_place(pass, lane->operands[1], width, false) : low_half(pass, lane->operands[1]);
    if (width == 32 || width == 64)
        return EMIT_WITH(pass, lane->head.operation, lane->head.flags, container(width), 0, lane->operands[0], amount);
    return integer_shift(pass, lane->head.operation, width, lane->operands[0], amount);
}

static Value lower_range(Lowering *pass, unsigned width, Value x, unsigned known_width)
{
    if (width > 64 || known_width >= width)
        return x;
    return EMIT_WITH(pass, IR_NARROW, 0, container(width), known_width, extend_in_place(pass, x, width, false));
}

static Value lower_bit_field(Lowering *pass, const Lane *lane)
{
    if (lane->head.type != TYPE_I32)
        refuse(pass, "bit-field extraction is supported on i32 only");
    return ternary(pass, lane->head.operation, lane->operands[0], lane->operands[1], lane->operands[2]);
}

Value lower_integer(Lowering *pass, const Lane *lane)
{
    const Value *x = lane->operands;
    Operation operation = lane->head.operation;
    unsigned width = element_bits(lane->types[0]);
    if (width == 1 && held_type(pass, x[0]) == TYPE_I1)
        return lower_flags(pass, lane);
    if (lane->types[0] == TYPE_V2I16)
        return lower_pair(pass, lane);
    switch (operation) {
    case IR_ICMP: return integer_compare(pass, lane->head.immediate, width, x[0], x[1]);
    case IR_SHL:
    case IR_LSHR:
    case IR_ASHR: return lower_shift(pass, lane, width);
    case IR_UDIV:
    case IR_SDIV:
    case IR_UREM:
    case IR_SREM: return lower_division(pass, lane->head, x[0], x[1]);
    case IR_UMUL_HIGH:
    case IR_SMUL_HIGH: return multiply_high(pass, x[0], x[1], operation == IR_SMUL_HIGH);
    case IR_FSHL:
    case IR_FSHR: return funnel_shift(pass, operation == IR_FSHL, width, x[0], x[1], x[2]);
    case IR_ABS: return integer_absolute(pass, width, x[0]);
    case IR_UADD_SAT:
    case IR_SADD_SAT:
    case IR_USUB_SAT:
    case IR_SSUB_SAT: return saturate(pass, operation, width, x[0], x[1]);
    case IR_CTPOP: return cast_integer(pass, count_set_bits(pass, width, x[0]), 32, width, false);
    case IR_CTLZ:
    case IR_CTTZ:
        return cast_integer(pass,
                            count_zeros(pass, operation, width, x[0], !is_constant_equal(pass->function, x[1], 1)), 32,
                            width, false);
    case IR_BITREVERSE:
    case IR_BSWAP: return reverse(pass, operation, width, x[0]);
    case IR_UBFE:
    case IR_SBFE: return lower_bit_field(pass, lane);
    case IR_NARROW: return lower_range(pass, width, x[0], lane->head.immediate);
    default: return binary_with_flags(pass, operation, lane->head.flags, width, x[0], x[1]);
    }
}
