/* Floating-point arithmetic on bit patterns. It rounds to nearest even and keeps denormals, whatever mode the process
 * that hosts the compiler is in. Each type is f16, bf16, f32 or f64. */
#pragma once

#include "ir/operation.h"
#include "ir/type.h"

/* The bits of llvm.is.fpclass and v_cmp_class. */
typedef enum {
    CLASS_SIGNALLING_NAN = 1 << 0,
    CLASS_QUIET_NAN = 1 << 1,
    CLASS_MINUS_INFINITY = 1 << 2,
    CLASS_MINUS_NORMAL = 1 << 3,
    CLASS_MINUS_DENORMAL = 1 << 4,
    CLASS_MINUS_ZERO = 1 << 5,
    CLASS_PLUS_ZERO = 1 << 6,
    CLASS_PLUS_DENORMAL = 1 << 7,
    CLASS_PLUS_NORMAL = 1 << 8,
    CLASS_PLUS_INFINITY = 1 << 9,
    CLASS_NAN = CLASS_SIGNALLING_NAN | CLASS_QUIET_NAN,
    CLASS_INFINITY = CLASS_MINUS_INFINITY | CLASS_PLUS_INFINITY,
    CLASS_NORMAL = CLASS_MINUS_NORMAL | CLASS_PLUS_NORMAL,
    CLASS_DENORMAL = CLASS_MINUS_DENORMAL | CLASS_PLUS_DENORMAL,
    CLASS_ZERO = CLASS_MINUS_ZERO | CLASS_PLUS_ZERO,
    CLASS_MINUS = CLASS_MINUS_INFINITY | CLASS_MINUS_NORMAL | CLASS_MINUS_DENORMAL | CLASS_MINUS_ZERO,
    CLASS_ANY = (1 << 10) - 1,
} FloatClass;

typedef enum { TO_NEAREST, TOWARDS_ZERO, DOWNWARDS, UPWARDS } Rounding;

static inline uint64_t sign_mask(Type type)
{
    return UINT64_C(1) << (element_bits(type) - 1);
}

FloatClass float_class(Type type, uint64_t a);
unsigned negated_classes(unsigned classes);
uint64_t float_quiet(Type type, uint64_t nan);
uint64_t float_infinity(Type type);

/* IF_LESS, IF_EQUAL, IF_GREATER or IF_UNORDERED. */
unsigned float_compare(Type type, uint64_t a, uint64_t b);

uint64_t float_add(Type type, uint64_t a, uint64_t b);
uint64_t float_multiply(Type type, uint64_t a, uint64_t b);
uint64_t float_divide(Type type, uint64_t a, uint64_t b);
uint64_t float_square_root(Type type, uint64_t a);
uint64_t float_fma(Type type, uint64_t a, uint64_t b, uint64_t c);
uint64_t float_scale(Type type, uint64_t a, int64_t exponent);
uint64_t float_round(Type type, uint64_t a, Rounding rounding);

uint64_t float_convert(Type to, Type from, uint64_t a);
uint64_t float_from_integer(Type type, uint64_t integer, bool is_signed);

/* Saturates, and makes 0 of a NaN, as the hardware does. */
uint64_t float_to_integer(Type type, uint64_t a, unsigned bits, bool is_signed);

static inline __attribute__((always_inline)) uint64_t float_of(Type type, double number)
{
    uint64_t bits = BIT_CAST(uint64_t, double, number);
    /* A cast that is exact does not depend on the host's mode, and of a literal it costs nothing. */
    if (__builtin_constant_p(number) && (float)number == number && (type == TYPE_F32 || type == TYPE_F64))
        return type == TYPE_F64 ? bits : BIT_CAST(uint32_t, float, (float)number);
    return float_convert(type, TYPE_F64, bits);
}
