/* Where the elements of a matrix instruction's operands lie. */
#pragma once

#include "sim/machine.h"

enum { MOST_FACTOR_ELEMENTS = 4096, MOST_RESULT_ROWS = 64, MOST_RESULT_ITEMS = 32, WIDEST_STRIP = 16 };
enum { SOURCE_A, SOURCE_B, SOURCE_C, SOURCE_INDICES, SOURCE_FIRST_SCALE = SOURCE_INDICES };

/* There are `blocks` independent products of an m by k and a k by n matrix. */
typedef struct {
    unsigned m, n, k, blocks;
    unsigned scale_span; /* the values along k that share a scale, or 0 */
    bool is_mfma, is_sparse, has_formats, is_reduced_single;
    NumberType factors[2], addend, result;
} MatrixProduct;

/* How the values of a row of A or a column of B are dealt out: in runs, to each group of lanes in turn. */
typedef struct {
    NumberType type;
    const double *table; /* for decode_line */
    unsigned rows, width, groups, items, run;
    bool is_compressed, is_regular; /* in a regular one, neighbouring lanes hold neighbouring rows, with no scale */
} Dealing;

/* A row of C or D lies across neighbouring lanes, from `lane` on. */
typedef struct {
    uint8_t lane, item;
} RowPlace;

typedef struct {
    Dealing dealings[2];
    unsigned items; /* of C and D in each lane */
    RowPlace places[MOST_RESULT_ROWS];
} MatrixLayout;

/* The value at `k` in its row or column that an item of the first group of lanes holds. */
static inline unsigned position_of_item(const Dealing *dealing, unsigned item)
{
    return (item & -dealing->run) * dealing->groups + (item & (dealing->run - 1));
}

/* matrix_plain.c */
bool is_plain_product(const Step *step);
Executor execute_plain_product;
