/* Loops over the lanes of registers.
 *
 * They go through a whole wave with no branch inside, so that the host's compiler makes vector code of them. */
#pragma once

#include "sim/machine.h"

#ifdef __clang__
#define INDEPENDENT_ITERATIONS
#else
#define INDEPENDENT_ITERATIONS _Pragma("GCC ivdep") _Pragma("GCC unroll 4")
#endif

/* No lane may use what another writes to memory. At -O2, gcc makes vector code only of a loop whose length it knows. */
#define FOR_EACH_LANE(lane, lanes)                                                                     \
    for (size_t lane##_first = 0, lane##_end = (lanes); lane##_first < lane##_end; lane##_first += 32) \
    INDEPENDENT_ITERATIONS for (size_t lane = lane##_first; lane != lane##_first + 32; lane++)

/* Compiles a function, with all that it calls, once more for hosts with wide vectors and a fused multiply-add. */
#if !defined(__x86_64__) || !defined(__GLIBC__) || !defined(__OPTIMIZE__) || defined(__SANITIZE_THREAD__)
#define WIDE_VECTORS
#elif defined(__clang__)
#define WIDE_VECTORS __attribute__((target_clones("fma", "default")))
#else
#define WIDE_VECTORS __attribute__((target_clones("arch=x86-64-v3", "default"), flatten))
#if __GNUC__ >= 12
#pragma GCC diagnostic ignored "-Wdangling-pointer" /* it takes the address of such a function for a local's */
#endif
#endif

#define FOUR_BITS(first) 1u << (first), 2u << (first), 4u << (first), 8u << (first)

/* A table, since older hosts cannot shift each element of a vector by its own count. */
static inline uint32_t bit_of_lane(size_t lane)
{
    static const uint32_t bits[32] = {FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),  FOUR_BITS(12),
                                      FOUR_BITS(16), FOUR_BITS(20), FOUR_BITS(24), FOUR_BITS(28)};
    return bits[lane];
}

/* All ones in the lanes of the mask, and 0 in the others. */
static inline void spread_mask(uint32_t *row, uint64_t mask, unsigned lanes)
{
    for (unsigned first = 0; first < lanes; first += 32, row += 32)
        FOR_EACH_LANE (lane, 32)
            row[lane] = -(uint32_t)(((uint32_t)(mask >> first) & bit_of_lane(lane)) != 0);
}

static inline uint64_t nonzero_lanes(const uint32_t *row, unsigned lanes)
{
    uint64_t mask = 0;
    for (unsigned first = 0; first < lanes; first += 32, row += 32) {
        uint32_t part = 0;
        FOR_EACH_LANE (lane, 32)
            part |= choose(row[lane], bit_of_lane(lane), 0);
        mask |= (uint64_t)part << first;
    }
    return mask;
}

static inline uint64_t differing_lanes(const uint32_t *a, const uint32_t *b, unsigned lanes)
{
    Row differences;
    uint32_t any = 0;
    FOR_EACH_LANE (lane, lanes)
        any |= differences[lane] = a[lane] ^ b[lane];
    return any ? nonzero_lanes(differences, lanes) : 0;
}

/* Rows are filled and copied in the pieces that the loops use. libc's way is slower to start, and the host stalls on a
 * load that spans two recent stores. */
typedef uint32_t Piece __attribute__((vector_size(32), aligned(4), may_alias));

static inline void fill_row(uint32_t *row, uint32_t value, unsigned lanes)
{
    for (unsigned first = 0; first < MOST_LANES && first < lanes; first += 32, row += 32)
#pragma GCC unroll 4
        for (unsigned piece = 0; piece < 4; piece++)
            ((Piece *)row)[piece] = (Piece){0} + value;
}

static inline void copy_row(uint32_t *to, const uint32_t *from, unsigned lanes)
{
    for (unsigned first = 0; first < lanes; first += 32, to += 32, from += 32)
#pragma GCC unroll 4
        for (unsigned piece = 0; piece < 4; piece++)
            ((Piece *)to)[piece] = ((const Piece *)from)[piece];
}

/* Keeps the bits of `kept` in the lanes of the mask, and all of the other lanes. */
static inline void merge_lanes(uint32_t *restrict to, const uint32_t *restrict from, uint64_t mask, uint32_t kept,
                               unsigned lanes)
{
    if (!(~mask << (MOST_LANES - lanes)) && !kept) {
        copy_row(to, from, lanes);
        return;
    }
    Row chosen;
    spread_mask(chosen, mask, lanes);
    FOR_EACH_LANE (lane, lanes)
        to[lane] = (to[lane] & (kept | ~chosen[lane])) | (from[lane] & chosen[lane]);
}

static inline void copy_lanes(uint32_t *to, const uint32_t *from, uint64_t mask, unsigned lanes)
{
    merge_lanes(to, from, mask, 0, lanes);
}

static inline void clear_lanes(uint32_t *row, uint64_t mask, unsigned lanes)
{
    static const Row zeros;
    copy_lanes(row, zeros, mask, lanes);
}

/* Whether each lane's bytes follow those of the last, as in a coalesced access. */
static inline bool is_one_run(const uint32_t *offsets, unsigned size, unsigned lanes)
{
    uint32_t any_gap = 0;
    if (offsets[lanes - 1] - (uint64_t)offsets[0] != (lanes - 1) * size)
        return false;
    FOR_EACH_LANE (lane, lanes)
        any_gap |= (offsets[lane] - (uint32_t)lane * size) ^ offsets[0];
    return !any_gap;
}

/* Goes through the runs of lanes in which each one's bytes follow those of the last. */
typedef struct {
    uint64_t starts, followers; /* the lanes that are left */
    unsigned first, count;
} LaneRuns;

static inline LaneRuns runs_of_lanes(const uint32_t *offsets, uint64_t mask, unsigned size, unsigned lanes)
{
    uint64_t followers = mask & mask << 1;
    if (!is_one_run(offsets, size, lanes)) {
        _Alignas(32) uint32_t ends[MOST_LANES + 1];
        ends[0] = 0;
        FOR_EACH_LANE (lane, lanes)
            ends[lane + 1] = offsets[lane] + size;
        followers &= ~differing_lanes(ends, offsets, lanes);
    }
    return (LaneRuns){.starts = mask & ~followers, .followers = followers};
}

static inline bool next_run(LaneRuns *runs)
{
    if (!runs->starts)
        return false;
    runs->first = trailing_zeros(runs->starts);
    runs->count = 1 + trailing_zeros(~(runs->followers >> runs->first >> 1));
    runs->starts &= runs->starts - 1;
    return true;
}

typedef uint32_t UnalignedWord __attribute__((aligned(1), may_alias));

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (Piece){__VA_ARGS__})
#endif

typedef uint64_t WordPairs __attribute__((vector_size(32)));
typedef uint64_t UnalignedPair __attribute__((aligned(1), may_alias));
typedef uint64_t UnalignedQuad __attribute__((vector_size(16), aligned(1), may_alias));

/* Each half of the four pieces is a square of 4 by 4 words. */
static inline void transpose_squares(Piece *pieces)
{
    Piece first = SHUFFLE(pieces[0], pieces[1], 0, 8, 1, 9, 4, 12, 5, 13),
          second = SHUFFLE(pieces[0], pieces[1], 2, 10, 3, 11, 6, 14, 7, 15),
          third = SHUFFLE(pieces[2], pieces[3], 0, 8, 1, 9, 4, 12, 5, 13),
          fourth = SHUFFLE(pieces[2], pieces[3], 2, 10, 3, 11, 6, 14, 7, 15);
    pieces[0] = SHUFFLE(first, third, 0, 1, 8, 9, 4, 5, 12, 13);
    pieces[1] = SHUFFLE(first, third, 2, 3, 10, 11, 6, 7, 14, 15);
    pieces[2] = SHUFFLE(second, fourth, 0, 1, 8, 9, 4, 5, 12, 13);
    pieces[3] = SHUFFLE(second, fourth, 2, 3, 10, 11, 6, 7, 14, 15);
}

/* These take the eight lanes from `first` on. */
static inline void gather_quads(Row *restrict rows, const uint8_t *memory, const uint32_t *offsets, size_t first)
{
    Piece pieces[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        UnalignedQuad low = *(const UnalignedQuad *)(memory + offsets[first + i]),
                      high = *(const UnalignedQuad *)(memory + offsets[first + i + 4]);
        pieces[i] = (Piece)(WordPairs){low[0], low[1], high[0], high[1]};
    }
    transpose_squares(pieces);
#pragma GCC unroll 4
    for (size_t word = 0; word < 4; word++)
        *(Piece *)(rows[word] + first) = pieces[word];
}

static inline void gather_pairs(Row *restrict rows, const uint8_t *memory, const uint32_t *offsets, size_t first)
{
    uint64_t pairs[8];
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; i++)
        pairs[i] = *(const UnalignedPair *)(memory + offsets[first + i]);
    Piece low = (Piece)(WordPairs){pairs[0], pairs[1], pairs[4], pairs[5]},
          high = (Piece)(WordPairs){pairs[2], pairs[3], pairs[6], pairs[7]};
    *(Piece *)(rows[0] + first) = SHUFFLE(low, high, 0, 2, 8, 10, 4, 6, 12, 14);
    *(Piece *)(rows[1] + first) = SHUFFLE(low, high, 1, 3, 9, 11, 5, 7, 13, 15);
}

static inline void scatter_quads(uint8_t *memory, const uint32_t *offsets, Row *restrict rows, size_t first)
{
    Piece pieces[4];
#pragma GCC unroll 4
    for (size_t word = 0; word < 4; word++)
        pieces[word] = *(const Piece *)(rows[word] + first);
    transpose_squares(pieces);
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; i++) {
        WordPairs both = (WordPairs)pieces[i % 4];
        *(UnalignedQuad *)(memory + offsets[first + i]) = (UnalignedQuad){both[i / 4 * 2], both[i / 4 * 2 + 1]};
    }
}

/* Each lane's 1, 2 or 4 words, from its offset in memory to the rows. The count should be a constant. */
static inline void gather_rows(Row *restrict rows, const uint8_t *memory, const uint32_t *offsets, size_t words,
                               unsigned lanes)
{
    if (words > 1) {
#pragma GCC unroll 2
        for (size_t first = 0; first < lanes; first += 8)
            (words == 2 ? gather_pairs : gather_quads)(rows, memory, offsets, first);
    } else if (is_one_run(offsets, 4, lanes)) {
        FOR_EACH_LANE (lane, lanes)
            rows[0][lane] = ((const UnalignedWord *)(memory + offsets[0]))[lane];
    } else {
        for (size_t first = 0; first < lanes; first += 32)
#pragma GCC unroll 32
            for (size_t lane = first; lane != first + 32; lane++)
                rows[0][lane] = *(const UnalignedWord *)(memory + offsets[lane]);
    }
}
