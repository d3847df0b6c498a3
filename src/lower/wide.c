/* Integers of several registers, word by word. The tuples that pass between these functions never reach the machine:
 * the Simplifier cancels each EXTRACT against its COMPOSE. */
#include "lower/lowering.h"

static unsigned word_count(const Lowering *pass, Value x)
{
    return register_count(held_type(pass, x));
}

/* Those that the value lacks are the filler. */
Value *split_words(Lowering *pass, Value x, unsigned count, Value filler)
{
    Value *words = NEW_ARRAY(pass->scratch, Value, count);
    for (unsigned i = 0; i < count; i++)
        words[i] = i < word_count(pass, x) ? extract(pass, TYPE_I32, x, i) : filler;
    return words;
}

static Value widen(Lowering *pass, Value x)
{
    return MAKE(pass, IR_ZEXT, TYPE_I64, x);
}

/* One word of a sum or difference. Low words that are zero or constant start no chain of carries. */
static Value add_word(Lowering *pass, bool adds, Value a, Value b, Value *carry)
{
    uint64_t x, y, in;
    bool knows_carry = get_constant(pass->function, *carry, &in), knows_b = get_constant(pass->function, b, &y);
    if (knows_carry && knows_b && get_constant(pass->function, a, &x)) {
        uint64_t result = adds ? x + y + in : x - y - in;
        *carry = constant(pass->function, TYPE_I1, result >> 32);
        return word(pass, (uint32_t)result);
    }
    bool is_first = knows_carry && !in;
    if (is_first && knows_b && !y)
        return a;
    Value result = is_first ? binary(pass, MACHINE(adds ? V_ADD_CO_U32 : V_SUB_CO_U32), a, b)
                            : ternary(pass, MACHINE(adds ? V_ADD_CO_CI_U32 : V_SUB_CO_CI_U32), a, b, *carry);
    *carry = MAKE(pass, IR_SECOND_RESULT, TYPE_I1, result);
    return result;
}

Value wide_add(Lowering *pass, Operation operation, Value a, Value b, Value *carry)
{
    unsigned count = word_count(pass, a);
    Value *words = split_words(pass, a, count, 0);
    *carry = constant(pass->function, TYPE_I1, 0);
    for (unsigned i = 0; i < count; i++)
        words[i] = add_word(pass, operation == IR_ADD, words[i], extract(pass, TYPE_I32, b, i), carry);
    return compose(pass, held_type(pass, a), words, count);
}

/* Long multiplication. A product of two words plus two more words never overflows 64 bits. */
static Value *multiply_words(Lowering *pass, const Value *a, const Value *b, unsigned count)
{
    Value zero = word(pass, 0), *product = split_words(pass, zero, count, zero);
    for (unsigned i = 0; i < count; i++) {
        Value carry = zero;
        for (unsigned j = 0; i + j + 1 < count && a[i] != zero; j++) {
            Value sum = binary(pass, IR_MUL, widen(pass, a[i]), widen(pass, b[j]));
            sum = binary(pass, IR_ADD, binary(pass, IR_ADD, sum, widen(pass, product[i + j])), widen(pass, carry));
            product[i + j] = low_half(pass, sum);
            carry = high_half(pass, sum);
        }
        Value last = binary(pass, IR_ADD, binary(pass, IR_MUL, a[i], b[count - 1 - i]), carry);
        product[count - 1] = binary(pass, IR_ADD, product[count - 1], last);
    }
    return product;
}

Value wide_binary(Lowering *pass, Operation operation, Value a, Value b)
{
    Value carry;
    if (operation == IR_ADD || operation == IR_SUB)
        return wide_add(pass, operation, a, b, &carry);
    unsigned count = word_count(pass, a);
    Value *left = split_words(pass, a, count, 0), *right = split_words(pass, b, count, 0);
    if (operation == IR_MUL)
        left = multiply_words(pass, left, right, count);
    else
        for (unsigned i = 0; i < count; i++)
            left[i] = binary(pass, operation, left[i], right[i]);
    return compose(pass, held_type(pass, a), left, count);
}

Value wide_choose(Lowering *pass, Value condition, Value if_true, Value if_false)
{
    unsigned count = word_count(pass, if_true);
    Value *words = split_words(pass, if_true, count, 0);
    for (unsigned i = 0; i < count; i++)
        words[i] = choose(pass, condition, words[i], extract(pass, TYPE_I32, if_false, i));
    return compose(pass, held_type(pass, if_true), words, count);
}

/* The word that a shift by so many words brings to the place. */
static Value word_from(const Value *words, unsigned count, Value filler, bool goes_left, unsigned place, unsigned by)
{
    unsigned from = goes_left ? place - by : place + by;
    return from < count ? words[from] : filler;
}

/* First by whole words, a power of two at a time, and then by the bits that remain. */
Value wide_shift(Lowering *pass, Operation operation, Value x, Value amount)
{
    bool goes_left = operation == IR_SHL;
    unsigned count = word_count(pass, x);
    Value *words = split_words(pass, x, count, 0), *next = NEW_ARRAY(pass->scratch, Value, count);
    Value filler = operation == IR_ASHR ? with_constant(pass, IR_ASHR, words[count - 1], 31) : word(pass, 0);
    for (unsigned by = 1; by < count; by *= 2) {
        Value moves = compare_with(pass, ICMP_NE, with_constant(pass, IR_AND, amount, 32 * by), 0);
        for (unsigned i = 0; i < count; i++)
            next[i] = choose(pass, moves, word_from(words, count, filler, goes_left, i, by), words[i]);
        memcpy(words, next, count * sizeof *words);
    }
    Value bits = with_constant(pass, IR_AND, amount, 31);
    uint64_t known;
    for (unsigned i = 0; i < count; i++) {
        Value neighbour = word_from(words, count, filler, goes_left, i, 1);
        if (i == (goes_left ? 0 : count - 1))
            next[i] = binary(pass, operation, words[i], bits);
        else if (!goes_left)
            next[i] = ternary(pass, IR_FSHR, neighbour, words[i], bits);
        else if (get_constant(pass->function, bits, &known))
            next[i] = known ? ternary(pass, IR_FSHR, words[i], neighbour, word(pass, 32 - known)) : words[i];
        else
            next[i] = high_half(pass, binary(pass, IR_SHL, join_halves(pass, neighbour, words[i]), bits));
    }
    return compose(pass, held_type(pass, x), next, count);
}

/* From the lowest two words up: a higher part decides, unless it is equal. */
Value wide_compare(Lowering *pass, IntegerPredicate predicate, Value a, Value b)
{
    unsigned count = word_count(pass, a);
    Value result = 0;
    for (unsigned i = 0; i < count; i += 2) {
        Type type = tuple_type(MINIMUM(count - i, 2));
        Value left = extract(pass, type, a, i), right = extract(pass, type, b, i);
        unsigned own = i + 2 < count ? predicate & ~(unsigned)AS_SIGNED : predicate;
        if (!result)
            result = compare(pass, own, left, right);
        else if (predicate == ICMP_EQ || predicate == ICMP_NE)
            result = binary(pass, predicate == ICMP_EQ ? IR_AND : IR_OR, result, compare(pass, own, left, right));
        else
            result = binary(pass, IR_OR, compare(pass, own & ~(unsigned)IF_EQUAL, left, right),
                            binary(pass, IR_AND, compare(pass, ICMP_EQ, left, right), result));
    }
    return result;
}

Value multiply_high(Lowering *pass, Value a, Value b, bool is_signed)
{
    if (held_type(pass, a) == TYPE_I32)
        return binary(pass, is_signed ? IR_SMUL_HIGH : IR_UMUL_HIGH, a, b);
    Value zero = word(pass, 0);
    Value *product = multiply_words(pass, split_words(pass, a, 4, zero), split_words(pass, b, 4, zero), 4);
    Value high = join_halves(pass, product[2], product[3]);
    if (!is_signed)
        return high;
    /* A negative factor was taken for 2^64 more than it is. */
    high = binary(pass, IR_SUB, high, integer_binary(pass, IR_AND, 64, with_constant(pass, IR_ASHR, a, 63), b));
    return binary(pass, IR_SUB, high, integer_binary(pass, IR_AND, 64, with_constant(pass, IR_ASHR, b, 63), a));
}
