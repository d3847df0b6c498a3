/* Each operation finds its result exactly, or with a sticky lowest bit, as a wide integer times a power of two. One
 * function rounds that to the format. */
#include "rewrite/floats.h"

typedef unsigned __int128 Wide;

/* A finite number: significand * 2^exponent. */
typedef struct {
    bool is_negative;
    int exponent;
    Wide significand;
} Exact;

static unsigned fraction_bits(Type type)
{
    return type == TYPE_F32 ? 23 : type == TYPE_F64 ? 52 : type == TYPE_F16 ? 10 : 7;
}

uint64_t float_infinity(Type type)
{
    return (sign_mask(type) - 1) & ~low_mask(fraction_bits(type));
}

/* The weight of a denormal's lowest bit. */
static int lowest_exponent(Type type)
{
    int bias = (int)(float_infinity(type) >> fraction_bits(type) >> 1);
    return 1 - bias - (int)fraction_bits(type);
}

uint64_t float_quiet(Type type, uint64_t nan)
{
    return nan | UINT64_C(1) << (fraction_bits(type) - 1);
}

static uint64_t default_nan(Type type)
{
    return float_quiet(type, float_infinity(type));
}

FloatClass float_class(Type type, uint64_t a)
{
    uint64_t magnitude = a & (sign_mask(type) - 1);
    if (magnitude > float_infinity(type))
        return a == float_quiet(type, a) ? CLASS_QUIET_NAN : CLASS_SIGNALLING_NAN;
    unsigned rank = (magnitude != 0) + (magnitude >> fraction_bits(type) != 0) + (magnitude == float_infinity(type));
    return a & sign_mask(type) ? CLASS_MINUS_ZERO >> rank : CLASS_PLUS_ZERO << rank;
}

unsigned negated_classes(unsigned classes)
{
    unsigned negated = classes & CLASS_NAN;
    for (unsigned bit = 2; bit < 10; bit++)
        negated |= (classes >> bit & 1) << (11 - bit);
    return negated;
}

static bool is_of(Type type, uint64_t a, unsigned classes)
{
    return float_class(type, a) & classes;
}

static int wide_length(Wide value)
{
    return (int)(value >> 64 ? 64 + bit_length((uint64_t)(value >> 64)) : bit_length((uint64_t)value));
}

static Exact unpack(Type type, uint64_t a)
{
    unsigned fraction = fraction_bits(type);
    int field = (int)((a & float_infinity(type)) >> fraction);
    uint64_t significand = (a & low_mask(fraction)) | (uint64_t)(field != 0) << fraction;
    return (Exact){(a & sign_mask(type)) != 0, lowest_exponent(type) + MAXIMUM(field, 1) - 1, significand};
}

/* The significand, which is below 2^127, in units of 2^exponent. */
static Wide round_to_units(Exact number, int exponent, Rounding rounding)
{
    if (exponent <= number.exponent)
        return number.significand << (number.exponent - exponent);
    bool is_tiny = exponent - number.exponent > 127;
    unsigned shift = is_tiny ? 127 : (unsigned)(exponent - number.exponent);
    Wide units = number.significand >> shift, rest = number.significand - (units << shift);
    Wide half = (Wide)1 << (shift - 1);
    if (rounding == TO_NEAREST)
        return units + (!is_tiny && rest + (units & 1) > half);
    return units + (rest && rounding == (number.is_negative ? DOWNWARDS : UPWARDS));
}

static uint64_t pack(Type type, Exact number)
{
    uint64_t sign = number.is_negative ? sign_mask(type) : 0;
    if (!number.significand)
        return sign;
    unsigned fraction = fraction_bits(type);
    int exponent = number.exponent + wide_length(number.significand) - 1 - (int)fraction;
    exponent = MAXIMUM(exponent, lowest_exponent(type));
    /* The leading bit adds one to the exponent's field, and so does a carry out of rounding. */
    Wide bits = ((Wide)(exponent - lowest_exponent(type)) << fraction) + round_to_units(number, exponent, TO_NEAREST);
    return sign | (bits < float_infinity(type) ? (uint64_t)bits : float_infinity(type));
}

static Exact normalise(Exact number, int length)
{
    int shift = length - wide_length(number.significand);
    return (Exact){number.is_negative, number.exponent - shift, number.significand << shift};
}

static Exact exact_sum(Exact a, Exact b)
{
    if (!a.significand && !b.significand)
        return (Exact){a.is_negative && b.is_negative, 0, 0};
    if (!a.significand || !b.significand)
        return a.significand ? a : b;
    a = normalise(a, 125);
    b = normalise(b, 125);
    bool a_is_larger = a.exponent != b.exponent ? a.exponent > b.exponent : a.significand > b.significand;
    Exact sum = a_is_larger ? a : b, small = a_is_larger ? b : a;
    unsigned shift = (unsigned)MINIMUM(sum.exponent - small.exponent, 127);
    Wide addend = small.significand >> shift;
    addend |= addend << shift != small.significand;
    sum.significand += sum.is_negative == small.is_negative ? addend : -addend;
    sum.is_negative &= sum.significand != 0;
    return sum;
}

uint64_t float_fma(Type type, uint64_t a, uint64_t b, uint64_t c)
{
    unsigned factors = float_class(type, a) | float_class(type, b);
    if ((factors | float_class(type, c)) & CLASS_NAN)
        return float_quiet(type, is_of(type, a, CLASS_NAN) ? a : is_of(type, b, CLASS_NAN) ? b : c);
    if (factors & CLASS_INFINITY) {
        uint64_t product = ((a ^ b) & sign_mask(type)) | float_infinity(type);
        return factors & CLASS_ZERO || c == (product ^ sign_mask(type)) ? default_nan(type) : product;
    }
    if (is_of(type, c, CLASS_INFINITY))
        return c;
    Exact x = unpack(type, a), y = unpack(type, b);
    Exact product = {x.is_negative != y.is_negative, x.exponent + y.exponent, x.significand * y.significand};
    return pack(type, exact_sum(product, unpack(type, c)));
}

uint64_t float_add(Type type, uint64_t a, uint64_t b)
{
    return float_fma(type, a, float_of(type, 1), b);
}

uint64_t float_multiply(Type type, uint64_t a, uint64_t b)
{
    return float_fma(type, a, b, sign_mask(type));
}

uint64_t float_divide(Type type, uint64_t a, uint64_t b)
{
    uint64_t sign = (a ^ b) & sign_mask(type);
    if (is_of(type, a, CLASS_NAN) || is_of(type, b, CLASS_NAN))
        return float_quiet(type, is_of(type, a, CLASS_NAN) ? a : b);
    if (is_of(type, b, CLASS_ZERO))
        return is_of(type, a, CLASS_ZERO) ? default_nan(type) : sign | float_infinity(type);
    if (is_of(type, a, CLASS_INFINITY))
        return is_of(type, b, CLASS_INFINITY) ? default_nan(type) : sign | float_infinity(type);
    if (is_of(type, b, CLASS_INFINITY))
        return sign;
    Exact x = normalise(unpack(type, a), 125), y = unpack(type, b);
    Wide quotient = x.significand / y.significand | (x.significand % y.significand != 0);
    return pack(type, (Exact){sign != 0, x.exponent - y.exponent, quotient});
}

uint64_t float_square_root(Type type, uint64_t a)
{
    if (is_of(type, a, CLASS_NAN | CLASS_ZERO | CLASS_PLUS_INFINITY))
        return float_convert(type, type, a);
    if (a & sign_mask(type))
        return default_nan(type);
    Exact x = normalise(unpack(type, a), 124);
    x = normalise(x, 124 + (x.exponent & 1));
    Wide root = 0;
    for (Wide bit = (Wide)1 << 62; bit; bit >>= 1)
        root |= (root | bit) * (root | bit) <= x.significand ? bit : 0;
    return pack(type, (Exact){false, x.exponent / 2, root | (root * root != x.significand)});
}

uint64_t float_scale(Type type, uint64_t a, int64_t exponent)
{
    if (is_of(type, a, CLASS_NAN | CLASS_INFINITY))
        return float_convert(type, type, a);
    Exact number = unpack(type, a);
    number.exponent += (int)MAXIMUM(MINIMUM(exponent, 4096), -4096);
    return pack(type, number);
}

uint64_t float_round(Type type, uint64_t a, Rounding rounding)
{
    Exact number = unpack(type, a);
    if (number.exponent >= 0)
        return float_convert(type, type, a);
    return pack(type, (Exact){number.is_negative, 0, round_to_units(number, 0, rounding)});
}

uint64_t float_convert(Type to, Type from, uint64_t a)
{
    if ((a & float_infinity(from)) != float_infinity(from))
        return pack(to, unpack(from, a));
    uint64_t infinity = (a & sign_mask(from) ? sign_mask(to) : 0) | float_infinity(to);
    uint64_t payload = a << (64 - fraction_bits(from));
    return payload ? float_quiet(to, infinity | payload >> (64 - fraction_bits(to))) : infinity;
}

uint64_t float_from_integer(Type type, uint64_t integer, bool is_signed)
{
    bool is_negative = is_signed && (int64_t)integer < 0;
    return pack(type, (Exact){is_negative, 0, is_negative ? -integer : integer});
}

uint64_t float_to_integer(Type type, uint64_t a, unsigned bits, bool is_signed)
{
    if (is_of(type, a, CLASS_NAN))
        return 0;
    Exact number = unpack(type, a);
    uint64_t limit = is_signed ? low_mask(bits - 1) + number.is_negative : number.is_negative ? 0 : low_mask(bits);
    bool is_huge = number.exponent > 64 || is_of(type, a, CLASS_INFINITY);
    Wide whole = is_huge ? limit : round_to_units(number, 0, TOWARDS_ZERO);
    uint64_t magnitude = (uint64_t)MINIMUM(whole, limit);
    return (number.is_negative ? -magnitude : magnitude) & low_mask(bits);
}

unsigned float_compare(Type type, uint64_t a, uint64_t b)
{
    if (is_of(type, a, CLASS_NAN) || is_of(type, b, CLASS_NAN))
        return IF_UNORDERED;
    uint64_t sign = sign_mask(type);
    int64_t x = a & sign ? -(int64_t)(a ^ sign) : (int64_t)a, y = b & sign ? -(int64_t)(b ^ sign) : (int64_t)b;
    return x < y ? IF_LESS : x > y ? IF_GREATER : IF_EQUAL;
}
