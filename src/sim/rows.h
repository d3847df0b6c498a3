/* Loops over the lanes of registers.
 *
 * They go through 32 lanes at a time, with no branch inside, so that the host's compiler makes vector code of them. */
#pragma once

#include "sim/numbers.h"

enum { BLOCK_LANES = 32 };

#define FOR_EACH_BLOCK_LANE(lane) for (unsigned lane = 0; lane < BLOCK_LANES; lane++)

/* Compiles a function, with all that it calls, once more for hosts with wide vectors and a fused multiply-add. */
#if !defined(__x86_64__) || !defined(__GLIBC__) || !defined(__OPTIMIZE__) || defined(__SANITIZE_THREAD__)
#define WIDE_VECTORS
#elif defined(__clang__)
#define WIDE_VECTORS __attribute__((target_clones("fma", "default")))
#else
#define WIDE_VECTORS __attribute__((target_clones("arch=x86-64-v3", "default"), flatten))
#endif

#define FOUR_BITS(first) 1u << (first), 2u << (first), 4u << (first), 8u << (first)

/* A table, since older hosts cannot shift each element of a vector by its own count. */
static inline uint32_t bit_of_lane(unsigned lane)
{
    static const uint32_t bits[BLOCK_LANES] = {FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),  FOUR_BITS(12),
                                               FOUR_BITS(16), FOUR_BITS(20), FOUR_BITS(24), FOUR_BITS(28)};
    return bits[lane];
}

/* Keeps the bits of `kept` in the lanes of the mask, and all of the other lanes. */
static inline void merge_block(uint32_t *restrict to, const uint32_t *restrict from, uint32_t mask, uint32_t kept)
{
    if (mask == UINT32_MAX && !kept)
        memcpy(to, from, BLOCK_LANES * sizeof *to);
    else
        FOR_EACH_BLOCK_LANE (lane)
            to[lane] = choose(mask & bit_of_lane(lane), (to[lane] & kept) | from[lane], to[lane]);
}

static inline void merge_lanes(uint32_t *to, const uint32_t *from, uint64_t mask, uint32_t kept, unsigned lanes)
{
    for (unsigned first = 0; first < lanes; first += BLOCK_LANES)
        merge_block(to + first, from + first, (uint32_t)(mask >> first), kept);
}

static inline void copy_lanes(uint32_t *to, const uint32_t *from, uint64_t mask, unsigned lanes)
{
    merge_lanes(to, from, mask, 0, lanes);
}

static inline uint64_t differing_lanes(const uint32_t *a, const uint32_t *b, unsigned lanes)
{
    uint64_t mask = 0;
    for (unsigned first = 0; first < lanes; first += BLOCK_LANES, a += BLOCK_LANES, b += BLOCK_LANES) {
        uint32_t part = 0;
        FOR_EACH_BLOCK_LANE (lane)
            part |= choose(a[lane] != b[lane], bit_of_lane(lane), 0);
        mask |= (uint64_t)part << first;
    }
    return mask;
}
