/* Integers of any width, and floating-point numbers. */
#include "read/text/parser.h"
#include <stdlib.h>

enum { MOST_DIGITS = 10000, DOUBLE_FRACTION_BITS = 52, DOUBLE_BIAS = 1023 };

/* words = words * factor + addend */
static void multiply_add(uint32_t *words, size_t count, uint32_t factor, uint64_t carry)
{
    for (size_t i = 0; i < count; i++, carry >>= 32) {
        carry += (uint64_t)words[i] * factor;
        words[i] = (uint32_t)carry;
    }
}

static Constant wide_integer(Scanner *scanner, Type type, String digits, unsigned base, bool is_negative)
{
    unsigned bits = type_bits(type);
    size_t count = divide_up(bits, 32);
    if (digits.length > MOST_DIGITS)
        REFUSE_HERE(scanner, "a number can have at most %d digits", MOST_DIGITS);
    uint32_t *words = NEW_ZEROS(scanner->arena, uint32_t, count);
    for (size_t i = 0; i < digits.length; i++)
        multiply_add(words, count, base, digit_value(digits.bytes[i]));
    for (size_t i = 0; is_negative && i < count; i++)
        words[i] = ~words[i];
    multiply_add(words, count, 1, is_negative);
    words[count - 1] &= (uint32_t)low_mask(bits - 32 * ((unsigned)count - 1));
    return named_constant(CONSTANT_BYTES, type, (String){(const char *)words, 4 * count});
}

/* As in LLVM, bits beyond the type's are dropped. */
static __attribute__((noinline)) Constant parse_any_integer(Parser *parser, Type type)
{
    Scanner *scanner = &parser->scanner;
    const char *at = scanner->at;
    bool is_negative = *at == '-', is_hexadecimal = is_at_hexadecimal_integer(scanner);
    unsigned base = is_hexadecimal ? 16 : 10;
    const char *digits = at += is_hexadecimal ? 3 : is_negative;
    uint64_t number = 0;
    for (; digit_value(*at) < base; at++)
        number = number * base + digit_value(*at);
    if (*scanner->at == 's' && number) { /* the highest bit that is set is the sign */
        if (type_bits(type) > 64 || at - digits > 16)
            REFUSE_HERE(scanner, "s0x is only supported up to 64 bits");
        number = (uint64_t)sign_extend(number, bit_length(number));
    }
    if (at == digits || is_in_name(*at) || type_kind(type) != KIND_INTEGER || vector_lanes(type))
        refuse_unexpected(scanner, type_kind(type) == KIND_INTEGER && !vector_lanes(type) ? "an integer"
                                                                                          : "a value of this type");
    Constant value = type_bits(type) > 64
                         ? wide_integer(scanner, type, (String){digits, (size_t)(at - digits)}, base, is_negative)
                         : number_constant(type, (is_negative ? -number : number) & low_mask(type_bits(type)));
    move_to(scanner, at);
    return value;
}

Constant parse_integer(Parser *parser, Type type)
{
    const char *at = parser->scanner.at;
    uint64_t number = 0;
    for (; is_digit(*at); at++)
        number = 10 * number + (unsigned)(*at - '0');
    if (at == parser->scanner.at || is_in_name(*at) || (type != TYPE_I32 && type != TYPE_I64))
        return parse_any_integer(parser, type);
    move_to(&parser->scanner, at);
    return number_constant(type, type == TYPE_I32 ? (uint32_t)number : number);
}

static uint64_t scan_hexadecimal(Scanner *scanner, const char *digits)
{
    const char *at = digits;
    uint64_t bits = 0;
    for (; digit_value(*at) < 16; at++)
        bits = bits << 4 | digit_value(*at);
    if (at == digits || at - digits > 16 || is_in_name(*at))
        refuse_unexpected(scanner, "a floating-point number of this type");
    move_to(scanner, at);
    return bits;
}

static const char *copy_digits(Buffer *digits, const char *at)
{
    const char *start = at;
    while (is_digit(*at))
        at++;
    buffer_bytes(digits, start, (size_t)(at - start));
    return at;
}

/* strtod would look for the locale's decimal point, so it is given the digits without one. */
static uint64_t scan_decimal(Scanner *scanner)
{
    ArenaMark mark = arena_mark(scanner->arena);
    Buffer text = {.arena = scanner->arena};
    VECTOR_RESERVE(scanner->arena, &text, 64);
    bool is_negative = *scanner->at == '-';
    const char *point = copy_digits(&text, scanner->at + (is_negative || *scanner->at == '+'));
    if (!text.count || *point != '.')
        refuse_unexpected(scanner, "a floating-point number, with a point");
    const char *at = copy_digits(&text, point + 1);
    int64_t exponent = point + 1 - at;
    if ((*at | 0x20) == 'e' && is_digit(at[1 + (at[1] == '-' || at[1] == '+')])) {
        char *end;
        long long written = strtoll(at + 1, &end, 10);
        exponent += MAXIMUM(MINIMUM(written, INT32_MAX), INT32_MIN);
        at = end;
    }
    for (; text.count > 1 && VECTOR_LAST(&text) == '0'; text.count--)
        exponent++;
    buffer_character(&text, 'e');
    buffer_decimal(&text, exponent);
    double number = strtod(buffer_terminate(&text), NULL);
    arena_release(scanner->arena, mark);
    move_to(scanner, at);
    return BIT_CAST(uint64_t, double, number) | (uint64_t)is_negative << 63;
}

/* Text writes every number as a double. False if the narrower type cannot hold it exactly. */
static bool narrow_double(uint64_t wide, Type type, uint64_t *narrow)
{
    unsigned width = type_bits(type), fraction_bits = type == TYPE_F32 ? 23 : type == TYPE_F16 ? 10 : 7;
    int largest = (1 << (width - 1 - fraction_bits)) - 1, wide_exponent = wide >> DOUBLE_FRACTION_BITS & 0x7ff;
    int exponent = wide_exponent - DOUBLE_BIAS + largest / 2;
    uint64_t fraction = wide & low_mask(DOUBLE_FRACTION_BITS);
    unsigned shift = DOUBLE_FRACTION_BITS - fraction_bits;
    if (wide_exponent == 0x7ff) {
        exponent = largest;
    } else if (exponent >= largest) {
        return false;
    } else if (exponent <= 0) {
        fraction |= (uint64_t)(wide_exponent != 0) << DOUBLE_FRACTION_BITS;
        shift = MINIMUM(shift + (unsigned)(1 - exponent), 63);
        exponent = 0;
    }
    *narrow = wide >> 63 << (width - 1) | (uint64_t)exponent << fraction_bits | fraction >> shift;
    return !(fraction & low_mask(shift));
}

Constant parse_float(Parser *parser, Type type)
{
    Scanner *scanner = &parser->scanner;
    Location location = location_of(scanner);
    const char *at = scanner->at;
    bool is_hexadecimal = at[0] == '0' && at[1] == 'x';
    if (is_hexadecimal && type_bits(type) == 16 && at[2] == (type == TYPE_F16 ? 'H' : 'R'))
        return number_constant(type, scan_hexadecimal(scanner, at + 3) & UINT16_MAX);
    uint64_t bits = is_hexadecimal ? scan_hexadecimal(scanner, at + 2) : scan_decimal(scanner);
    if (type != TYPE_F64 && !narrow_double(bits, type, &bits))
        REFUSE_AT(scanner, location, "this type cannot hold the number exactly");
    return number_constant(type, bits);
}
