/* The compiler's own floating-point arithmetic agrees with the host's, and does not depend on the host's mode. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail

#include "rewrite/floats.h"
#include "support/map.h"
#include <fenv.h>
#include <math.h>

enum { TRIALS = 200000 };

/* Often special, and often with few bits set, so that ties and cancellation occur. */
static uint64_t random_float(Type type)
{
    static uint64_t counter;
    uint64_t bits = hash_mix(hash_mix(++counter, 1), 2), infinity = float_infinity(type), unit = infinity & -infinity;
    uint64_t fraction = bits & (unit - 1) & (bits >> 60 & 1 ? ~low_mask(bits >> 54 & 63) : UINT64_MAX);
    const uint64_t exponents[] = {0,
                                  unit,
                                  infinity - unit,
                                  infinity,
                                  bits & infinity,
                                  float_of(type, 1),
                                  float_of(type, 2),
                                  float_of(type, 1) - (bits & 31) * unit};
    return (bits >> 59 & 1 ? sign_mask(type) : 0) | exponents[bits >> 61] | fraction;
}

static void assert_same(Type type, uint64_t got, uint64_t expected)
{
    if (float_class(type, expected) & CLASS_NAN)
        assert_int_equal(float_class(type, got), CLASS_QUIET_NAN);
    else
        assert_int_equal(got, expected);
}

#define CHECK_ARITHMETIC(type, Host, Bits, suffix)                                                           \
    for (int trial = 0; trial < TRIALS; trial++) {                                                           \
        Bits a = random_float(type), b = random_float(type), c = random_float(type);                         \
        Host x = BIT_CAST(Host, Bits, a), y = BIT_CAST(Host, Bits, b), z = BIT_CAST(Host, Bits, c);          \
        int exponent = trial % 600 - 300;                                                                    \
        assert_same(type, float_add(type, a, b), BIT_CAST(Bits, Host, x + y));                               \
        assert_same(type, float_multiply(type, a, b), BIT_CAST(Bits, Host, x *y));                           \
        assert_same(type, float_divide(type, a, b), BIT_CAST(Bits, Host, x / y));                            \
        assert_same(type, float_square_root(type, a), BIT_CAST(Bits, Host, sqrt##suffix(x)));                \
        assert_same(type, float_fma(type, a, b, c), BIT_CAST(Bits, Host, fma##suffix(x, y, z)));             \
        assert_same(type, float_scale(type, a, exponent), BIT_CAST(Bits, Host, ldexp##suffix(x, exponent))); \
        assert_same(type, float_round(type, a, TO_NEAREST), BIT_CAST(Bits, Host, rint##suffix(x)));          \
        assert_same(type, float_round(type, a, DOWNWARDS), BIT_CAST(Bits, Host, floor##suffix(x)));          \
        assert_same(type, float_round(type, a, UPWARDS), BIT_CAST(Bits, Host, ceil##suffix(x)));             \
        assert_same(type, float_from_integer(type, a, false), BIT_CAST(Bits, Host, (Host)a));                \
        assert_int_equal(float_compare(type, a, b), x<y ? IF_LESS : x> y ? IF_GREATER                        \
                                                    : x == y             ? IF_EQUAL                          \
                                                                         : IF_UNORDERED);                                \
    }

static void arithmetic_agrees_with_the_host(void **state)
{
    (void)state;
    CHECK_ARITHMETIC(TYPE_F32, float, uint32_t, f)
    CHECK_ARITHMETIC(TYPE_F64, double, uint64_t, )
}

static void conversions_agree_with_the_host(void **state)
{
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        uint64_t a = random_float(TYPE_F64);
        double x = BIT_CAST(double, uint64_t, a);
        assert_same(TYPE_F32, float_convert(TYPE_F32, TYPE_F64, a), BIT_CAST(uint32_t, float, (float)x));
        int32_t saturated = isnan(x) ? 0 : (int32_t)fmax(fmin(x, INT32_MAX), INT32_MIN);
        assert_int_equal(float_to_integer(TYPE_F64, a, 32, true), (uint32_t)saturated);
    }
}

static void halves_round_to_even(void **state)
{
    (void)state;
    assert_int_equal(float_of(TYPE_F16, 65519), 0x7bff);
    assert_int_equal(float_of(TYPE_F16, 65520), 0x7c00);
    assert_int_equal(float_of(TYPE_F16, 0x1p-25), 0);
    assert_int_equal(float_of(TYPE_F16, 0x1.8p-24), 2);
    assert_int_equal(float_of(TYPE_BF16, 0x1.01p0), 0x3f80);
    assert_int_equal(float_of(TYPE_BF16, 0x1.03p0), 0x3f82);
}

static void the_host_rounding_mode_has_no_effect(void **state)
{
    (void)state;
    fesetround(FE_UPWARD);
    uint64_t sum = float_add(TYPE_F32, 0x3f800000, 1);
    fesetround(FE_TONEAREST);
    assert_int_equal(sum, 0x3f800000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_agrees_with_the_host),
        cmocka_unit_test(conversions_agree_with_the_host),
        cmocka_unit_test(halves_round_to_even),
        cmocka_unit_test(the_host_rounding_mode_has_no_effect),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
