/* What every file needs: fixed-size integers, slices of text and arithmetic on bits. */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MINIMUM(a, b) ((a) < (b) ? (a) : (b))
#define MAXIMUM(a, b) ((a) > (b) ? (a) : (b))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Bytes that somebody else owns. They may hold anything, and need not end in a zero. */
typedef struct {
    const char *bytes;
    size_t length;
} String;

#define STRING(literal) ((String){literal, sizeof(literal) - 1})
#define STRING_ARGUMENT(string) (int)(string).length, (string).bytes /* for "%.*s" */

static inline String string_of(const char *text)
{
    return (String){text, strlen(text)};
}

static inline bool string_starts_with(String string, String prefix)
{
    return string.length >= prefix.length && (!prefix.length || memcmp(string.bytes, prefix.bytes, prefix.length) == 0);
}

static inline bool string_equal(String a, String b)
{
    return a.length == b.length && string_starts_with(a, b);
}

static inline bool string_is(String string, const char *text)
{
    return string_equal(string, string_of(text));
}

static inline uint64_t low_mask(unsigned bits)
{
    return bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
}

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline bool is_power_of_two(uint64_t value)
{
    return value && !(value & (value - 1));
}

static inline unsigned trailing_zeros(uint64_t value)
{
    return value ? (unsigned)__builtin_ctzll(value) : 64;
}

/* The number of bits that it takes to write the value. */
static inline unsigned bit_length(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static inline unsigned count_ones(uint64_t value)
{
    return (unsigned)__builtin_popcountll(value);
}

static inline uint64_t divide_up(uint64_t value, uint64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline uint64_t round_up(uint64_t value, uint64_t multiple)
{
    return divide_up(value, multiple) * multiple;
}

static inline bool bit_test(const uint64_t *set, size_t index)
{
    return set[index / 64] >> (index % 64) & 1;
}

static inline void bit_set(uint64_t *set, size_t index)
{
    set[index / 64] |= UINT64_C(1) << (index % 64);
}

static inline void bit_clear(uint64_t *set, size_t index)
{
    set[index / 64] &= ~(UINT64_C(1) << (index % 64));
}

/* The same bits as another type of the same size. */
#define BIT_CAST(To, From, value) \
    (((union {                    \
         From from;               \
         To to;                   \
     }){.from = (value)})         \
         .to)
