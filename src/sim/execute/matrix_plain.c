/* The products that GEMM and attention spend their time in: one dense block, with factors of 16 bits or fewer, no
 * modifiers, and results of 32 bits.
 *
 * A single holds the product of two such factors exactly. The products are summed in singles in the order of k, and
 * then added to C. Sums of integers stay below 2^24, so they are exact. The build lets the host fuse these
 * multiplications and additions, which changes a result only where a product of brain floats leaves the range of
 * singles. */
#include "sim/execute/matrix.h"
#include "sim/execute/rows.h"

enum { STRIP = 8, BLOCK_ROWS = 4, BLOCK_COLUMNS = 2 * STRIP, BLOCK_STRIPS = 2 * BLOCK_ROWS, LEAST_DEPTH = 4 };

typedef float Singles __attribute__((vector_size(4 * STRIP), aligned(4), may_alias));
typedef int32_t Integers __attribute__((vector_size(4 * STRIP), aligned(4), may_alias));

static bool is_plain_factor(const Step *step, unsigned source)
{
    const Dealing *dealing = &((const MatrixLayout *)step->plan)->dealings[source];
    Operand operand = step->instruction.sources[source];
    return dealing->is_regular && dealing->type.bits <= 16 && is_vector_register(operand) &&
           (dealing->type.kind != NUMBER_FLOAT || !operand.modifiers);
}

bool is_plain_product(const Step *step)
{
    const MatrixProduct *product = step->meaning->detail;
    return product->blocks == 1 && product->k % LEAST_DEPTH == 0 && product->m == product->n && !product->has_formats &&
           product->result.bits == 32 && !step->instruction.clamp && !step->instruction.sources[SOURCE_C].modifiers &&
           is_plain_factor(step, SOURCE_A) && is_plain_factor(step, SOURCE_B);
}

/* `bits` has the half in its upper part. The product moves the exponent, and makes a denormal half normal. */
static inline void decode_halves(const Piece *bits, Singles *values)
{
    Piece moved = (Piece)((Integers)*bits >> 3) & 0x8fffe000;
    Piece is_special = (Piece)((moved & 0x0f800000) == 0x0f800000);
    *values = (Singles)((Piece)((Singles)moved * 0x1p112f) | (is_special & 0x7f800000));
}

typedef enum { FROM_HALF, FROM_BRAIN_FLOAT, FROM_SIGNED, FROM_UNSIGNED, FROM_TABLE } Encoded;

static inline void decode_strip(const Dealing *dealing, Encoded encoded, const uint32_t *words, unsigned left_shift,
                                float *values)
{
    unsigned unused = 32u - dealing->type.bits;
    Piece bits = *(const Piece *)words << left_shift;
    Singles *strip = (Singles *)values;
    switch (encoded) {
    case FROM_HALF: decode_halves(&bits, strip); break;
    case FROM_BRAIN_FLOAT: *strip = (Singles)(bits & 0xffff0000); break;
    case FROM_SIGNED: *strip = __builtin_convertvector((Integers)bits >> unused, Singles); break;
    case FROM_UNSIGNED: *strip = __builtin_convertvector((Integers)(bits >> unused), Singles); break;
    case FROM_TABLE:
        for (size_t i = 0; i < STRIP; i++)
            values[i] = (float)dealing->table[words[i] << left_shift >> unused];
    }
}

/* Gives the factor as [k][row or column]. `encoded`, `width` and `groups` should be constants. */
static inline void unpack_groups(const Dealing *dealing, Encoded encoded, size_t width, size_t groups, Row *rows,
                                 float *matrix)
{
    unsigned bits = encoded <= FROM_BRAIN_FLOAT ? 16 : dealing->type.bits,
             in_word = encoded <= FROM_BRAIN_FLOAT ? 2 : 1;
    size_t run_size = dealing->run * width;
    for (unsigned item = 0; item < dealing->items; item += in_word) {
        float *values = matrix + position_of_item(dealing, item) * width;
#pragma GCC unroll 8
        for (size_t lane = 0; lane < groups * width; lane += STRIP)
#pragma GCC unroll 2
            for (unsigned i = 0; i < in_word; i++)
                decode_strip(dealing, encoded, rows[item * bits / 32] + lane,
                             32 - bits - (in_word == 2 ? 16 * i : item * bits % 32),
                             values + lane / width * run_size + i * width + lane % width);
    }
}

static inline void unpack_strips(const Dealing *dealing, Encoded encoded, size_t width, Row *rows, float *matrix)
{
    if (encoded == FROM_TABLE || dealing->groups > 2)
        unpack_groups(dealing, encoded, width, encoded == FROM_TABLE ? dealing->groups : MOST_LANES / width, rows,
                      matrix);
    else if (dealing->groups == 2)
        unpack_groups(dealing, encoded, width, 2, rows, matrix);
    else
        unpack_groups(dealing, encoded, width, 1, rows, matrix);
}

static inline void unpack_singles(const Wave *wave, const Step *step, unsigned source, size_t width, float *matrix)
{
    const Dealing dealing = ((const MatrixLayout *)step->plan)->dealings[source];
    Row *rows = wave->registers.vectors + (step->instruction.sources[source].reg - REGISTER_FIRST_VGPR);
    if (dealing.table)
        unpack_strips(&dealing, FROM_TABLE, width, rows, matrix);
    else if (dealing.type.kind != NUMBER_FLOAT)
        unpack_strips(&dealing, dealing.type.kind == NUMBER_SIGNED ? FROM_SIGNED : FROM_UNSIGNED, width, rows, matrix);
    else if (is_brain_float(dealing.type))
        unpack_strips(&dealing, FROM_BRAIN_FLOAT, width, rows, matrix);
    else
        unpack_strips(&dealing, FROM_HALF, width, rows, matrix);
}

/* The rows of registers that hold C and D. The two are the same registers, or have none in common. */
typedef struct {
    const uint32_t *addend;
    uint32_t *result;
    bool is_integer;
} Accumulator;

/* A block has enough independent sums to keep the host's pipes full. */
static inline void multiply_block(const float *a, const float *b, size_t width, size_t depth, Singles *sums)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < BLOCK_STRIPS; i++)
        sums[i] = -(Singles){0};
    for (const float *end = a + depth * width; a != end; a += LEAST_DEPTH * width, b += LEAST_DEPTH * width)
#pragma GCC unroll 4
        for (size_t k = 0; k < LEAST_DEPTH; k++)
#pragma GCC unroll 8
            for (size_t i = 0; i < BLOCK_STRIPS; i++)
                sums[i] += a[k * width + i / 2] * ((const Singles *)(b + k * width))[i % 2];
}

static inline void add_block(const Singles *sums, const RowPlace *places, size_t column, Accumulator accumulator)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < BLOCK_STRIPS; i++) {
        size_t word = places[i / 2].item * (size_t)MOST_LANES + places[i / 2].lane + column + i % 2 * STRIP;
        Piece addend = *(const Piece *)(accumulator.addend + word);
        if (accumulator.is_integer)
            *(Piece *)(accumulator.result + word) = addend + (Piece) __builtin_convertvector(sums[i], Integers);
        else
            *(Singles *)(accumulator.result + word) = (Singles)addend + sums[i];
    }
}

static inline void multiply_matrices(const Wave *wave, const Step *step, size_t width, Accumulator accumulator)
{
    const MatrixProduct *product = step->meaning->detail;
    const RowPlace *places = ((const MatrixLayout *)step->plan)->places;
    size_t depth = product->k;
    _Alignas(32) float factors[2][MOST_FACTOR_ELEMENTS];
    for (unsigned source = SOURCE_A; source <= SOURCE_B; source++)
        unpack_singles(wave, step, source, width, factors[source]);
    for (size_t row = 0; row < width; row += BLOCK_ROWS)
        for (size_t column = 0; column < width; column += BLOCK_COLUMNS) {
            Singles sums[BLOCK_STRIPS];
            multiply_block(factors[SOURCE_A] + row, factors[SOURCE_B] + column, width, depth, sums);
            add_block(sums, places + row, column, accumulator);
        }
}

WIDE_VECTORS static void run_plain_product(Wave *wave, const Step *step)
{
    const MatrixProduct *product = step->meaning->detail;
    const Operand *addend = &step->instruction.sources[SOURCE_C], *result = &step->instruction.definitions[0];
    _Alignas(32) Row spare[MOST_RESULT_ITEMS];
    Accumulator accumulator = {spare[0], row_of(wave, result->reg), product->result.kind != NUMBER_FLOAT};
    if (!is_vector_register(*addend)) {
        uint32_t value = read_lane(wave, step, *addend, 0, 0);
        for (unsigned item = 0; item < result->size; item++)
            fill_row(spare[item], value, wave->lanes);
    } else if (addend->reg != result->reg && addend->reg < result->reg + result->size &&
               result->reg < addend->reg + addend->size) {
        memcpy(spare, row_of(wave, addend->reg), addend->size * sizeof(Row));
    } else {
        accumulator.addend = row_of(wave, addend->reg);
    }
    if (product->n == 16)
        multiply_matrices(wave, step, 16, accumulator);
    else
        multiply_matrices(wave, step, 32, accumulator);
}

void execute_plain_product(Wave *wave, const Step *step)
{
    if (((const MatrixProduct *)step->meaning->detail)->is_mfma || exec_of(wave))
        run_plain_product(wave, step);
}
