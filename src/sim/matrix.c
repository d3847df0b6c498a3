/* MFMA, WMMA and their sparse and scaled forms: D = A * B + C, with each matrix spread over the lanes of the wave.
 *
 * The matrices are unpacked to doubles. Products of inputs below 32 bits are summed there and rounded once, since the
 * hardware's order is not documented; wider ones are accumulated one k at a time. */
#include "sim/classes.h"
#include "sim/elements.h"
#include "sim/rows.h"
#include <math.h>
#include <stdlib.h>

#define FEATURE_REPEATED_FACTORS (GFX110 | GFX115) /* each 16 lanes hold all of A and B, and results are not packed */

enum { MOST_FACTOR_ELEMENTS = 4096, MOST_RESULT_ELEMENTS = 2048, WIDEST_STRIP = 16 };
enum { SOURCE_A, SOURCE_B, SOURCE_C, SOURCE_INDICES, SOURCE_FIRST_SCALE = SOURCE_INDICES };

/* There are `blocks` independent products of an m by k and a k by n matrix. */
typedef struct {
    unsigned m, n, k, blocks;
    unsigned scale_span; /* the values along k that share a scale, or 0 */
    bool is_mfma, is_sparse, has_formats, is_reduced_single;
    NumberType factors[2], addend, result;
} Product;

/* ---- A and B, as [block][k][row or column] ---- */

static NumberType factor_type(const Step *step, const Product *product, unsigned source)
{
    const NumberType formats[8] = {TYPE_FP8, TYPE_BF8, TYPE_FP6, TYPE_BF6, TYPE_FP4, TYPE_FP4, TYPE_FP4, TYPE_FP4};
    Control control = step->instruction.control;
    if (!product->has_formats)
        return resolve_sign(product->factors[source], step->instruction.sources[source]);
    if (product->is_mfma)
        return formats[source == SOURCE_A ? control.matrix.cbsz : control.matrix.blgp];
    return formats[source == SOURCE_A ? control.matrix.a_format : control.matrix.b_format];
}

/* Dense MFMA can take A from one block of lanes, and B from one or two rows of lanes. */
static unsigned broadcast_lane(const Step *step, const Product *product, unsigned source, unsigned lane)
{
    Control control = step->instruction.control;
    if (!product->is_mfma || product->is_sparse || product->has_formats || product->result.bits == 64)
        return lane;
    unsigned size = MOST_LANES >> MINIMUM(control.matrix.cbsz, 4), pattern = control.matrix.blgp;
    if (source == SOURCE_A)
        return (lane % size + size * control.matrix.abid) % MOST_LANES;
    return pattern == 0   ? lane
           : pattern < 3  ? lane % 32 + 32 * (pattern - 1)
           : pattern == 3 ? (lane + 16) % MOST_LANES
                          : lane % 16 + 16 * (pattern - 4);
}

static double signed_factor(const Step *step, const Product *product, unsigned source, unsigned item, double value)
{
    if (product->is_mfma)
        return product->result.bits == 64 && step->instruction.control.matrix.blgp >> source & 1 ? -value : value;
    unsigned negation = product->factors[source].bits == 16 && item % 2 ? MODIFIER_NEG_HIGH : MODIFIER_NEG;
    return product->factors[source].kind == NUMBER_FLOAT && step->instruction.sources[source].modifiers & negation
               ? -value
               : value;
}

/* Two of every four values along k are stored, and two bits for each say which. */
static unsigned expanded_position(const Wave *wave, const Step *step, const Product *product, unsigned lane,
                                  unsigned items, unsigned item, unsigned k)
{
    Control control = step->instruction.control;
    unsigned set = !product->is_mfma ? control.matrix.index_key : control.matrix.cbsz & 3 ? 0 : control.matrix.abid;
    Operand indices = step->instruction.sources[SOURCE_INDICES];
    unsigned first = 2 * (set * items + item) % (32u * indices.size);
    return k / 2 * 4 + (read_lane(wave, step, indices, first / 32, lane) >> first % 32 & 3);
}

/* One byte of each lane's word. An inline floating-point constant gives its exponent. */
static double mfma_scale(const Wave *wave, const Step *step, unsigned source, unsigned lane)
{
    Control control = step->instruction.control;
    Operand operand = step->instruction.sources[SOURCE_FIRST_SCALE + source];
    bool is_float = is_constant(operand) && ((int32_t)operand.value < -16 || (int32_t)operand.value > 64);
    unsigned byte = source == SOURCE_A ? control.matrix.a_scale : control.matrix.b_scale;
    return decode_scale(read_lane(wave, step, operand, 0, lane) >> (is_float ? 23 : 8 * byte) & 0xff);
}

/* A row's scales are the bytes of one lane. A scalar gives one for all, and the constant 0 means no scaling. */
static double wmma_scale(const Wave *wave, const Step *step, unsigned source, unsigned row, unsigned span)
{
    Control control = step->instruction.control;
    Operand operand = step->instruction.sources[SOURCE_FIRST_SCALE + source];
    if (is_constant(operand) && !operand.value)
        return 1;
    unsigned half = (source == SOURCE_A ? control.matrix.a_scale : control.matrix.b_scale) & 1;
    unsigned format = source == SOURCE_A ? control.matrix.a_scale_format : control.matrix.b_scale_format;
    unsigned byte = is_vector_register(operand) ? span : 0;
    unsigned bits = read_lane(wave, step, operand, byte / 4, (row + 16 * half) % 32) >> 8 * (byte % 4) & 0xff;
    return format ? decode_number(format == 1 ? TYPE_E5M3 : TYPE_FP8, bits) : decode_scale(bits);
}

static double scale_for(const Wave *wave, const Step *step, const Product *product, unsigned source, unsigned row,
                        unsigned k)
{
    unsigned span = k / product->scale_span;
    return product->is_mfma ? mfma_scale(wave, step, source, row + product->m * span)
                            : wmma_scale(wave, step, source, row, span);
}

/* How the values of a row of A or a column of B are dealt out: in runs, to each group of lanes in turn. */
typedef struct {
    unsigned width, groups, items, run;
} Dealing;

static Dealing dealing_of(const Wave *wave, const Product *product, NumberType type, unsigned depth)
{
    Dealing dealing = {.width = product->n * product->blocks};
    dealing.groups =
        wave_has(wave, FEATURE_REPEATED_FACTORS) ? 1 : MINIMUM(wave->lanes / dealing.width, depth * type.bits / 32);
    dealing.run = dealing.items = depth / dealing.groups;
    if (product->is_mfma || product->has_formats || product->scale_span)
        dealing.run = MINIMUM(dealing.items, type.bits >= 8 ? 128u / type.bits : 32);
    return dealing;
}

static void unpack_factor(const Wave *wave, const Step *step, unsigned source, double *matrix)
{
    const Product *product = step->meaning->detail;
    NumberType type = factor_type(step, product, source);
    bool is_compressed = product->is_sparse && source == SOURCE_A;
    unsigned rows = source == SOURCE_A ? product->m : product->n;
    Dealing dealing = dealing_of(wave, product, type, product->k >> is_compressed);
    uint64_t used_bits = product->is_reduced_single ? ~low_mask(13) : UINT64_MAX;
    if (is_compressed)
        memset(matrix, 0, sizeof(double) * rows * product->k);
    for (unsigned lane = 0; lane < dealing.width * dealing.groups; lane++) {
        LaneValue value;
        read_lane_value(wave, step, step->instruction.sources[source], broadcast_lane(step, product, source, lane),
                        &value);
        unsigned block = lane % dealing.width / product->n, group = lane / dealing.width, first_bit = 0;
        for (unsigned row = lane % product->n; row < rows; row += product->n) {
            for (unsigned item = 0; item < dealing.items; item++, first_bit += type.bits) {
                unsigned k = (item & -dealing.run) * dealing.groups + group * dealing.run + (item & (dealing.run - 1));
                double element = decode_number(type, get_bits(value.words, first_bit, type.bits) & used_bits);
                if (is_compressed)
                    k = expanded_position(wave, step, product, lane, dealing.items, item, k);
                if (product->scale_span)
                    element *= scale_for(wave, step, product, source, row, k);
                matrix[(block * product->k + k) * rows + row] = signed_factor(step, product, source, item, element);
            }
        }
    }
}

/* ---- C and D, as [block][row][column] ---- */

/* A row lies across neighbouring lanes, from `lane` on. */
typedef struct {
    unsigned lane, item;
} RowPlace;

static RowPlace place_of_row(const Wave *wave, const Product *product, unsigned block, unsigned row)
{
    unsigned groups = wave->lanes / product->n;
    if (wave_has(wave, FEATURE_REPEATED_FACTORS))
        return (RowPlace){16 * (row % groups), row / groups};
    if (!product->is_mfma)
        return groups == 2 ? (RowPlace){row / 8 % 2 * 16, row % 8 + row / 16 * 8}
                           : (RowPlace){row / 4 % 2 * 32 + row / 8 * 16, row % 4};
    if (product->result.bits == 64)
        return (RowPlace){product->n * block + 16 * (row % 4), row / 4};
    unsigned quad = (block * product->m + row) / 4;
    return (RowPlace){product->n * (quad % groups), row % 4 + quad / groups * 4};
}

static unsigned first_bit_of_item(const Wave *wave, const Step *step, NumberType type, unsigned item)
{
    if (type.bits == 16 && wave_has(wave, FEATURE_REPEATED_FACTORS))
        return 32 * item + half_offset(step->instruction.sources[SOURCE_C]);
    return item * type.bits;
}

static void unpack_addend(const Wave *wave, const Step *step, RowPlace place, double *row)
{
    const Product *product = step->meaning->detail;
    NumberType type = product->addend;
    Operand operand = step->instruction.sources[SOURCE_C];
    unsigned first = is_vector_register(operand) ? first_bit_of_item(wave, step, type, place.item) : 0;
    bool negates = product->is_mfma ? type.bits == 64 && step->instruction.control.matrix.blgp & 4
                                    : operand.modifiers & MODIFIER_NEG;
    for (unsigned column = 0; column < product->n; column++) {
        uint64_t bits = read_lane(wave, step, operand, first / 32, place.lane + column) >> first % 32;
        if (type.bits == 64)
            bits |= (uint64_t)read_lane(wave, step, operand, first / 32 + 1, place.lane + column) << 32;
        double value =
            type.mantissa_bits == TYPE_SINGLE.mantissa_bits ? as_single((uint32_t)bits) : decode_number(type, bits);
        row[column] = apply_signs(value, operand.modifiers & MODIFIER_NEG_HIGH, negates);
    }
}

static void pack_result(Wave *wave, const Step *step, RowPlace place, const double *row)
{
    const Product *product = step->meaning->detail;
    NumberType type = product->result;
    unsigned first = first_bit_of_item(wave, step, type, place.item),
             reg = step->instruction.definitions[0].reg + first / 32;
    uint32_t *words = row_of(wave, reg) + place.lane;
    for (unsigned column = 0; column < product->n; column++) {
        uint64_t bits = type.kind != NUMBER_FLOAT ? encode_integer(type, row[column], step->instruction.clamp)
                        : type.bits == 32
                            ? single_bits((float)row[column])
                            : encode_float(type, row[column], ROUND_NEAREST, wave->mode & MODE_SATURATE_SMALL_FLOATS);
        put_bits(words + column, first % 32, MINIMUM(type.bits, 32), bits);
        if (type.bits == 64)
            row_of(wave, reg + 1)[place.lane + column] = (uint32_t)(bits >> 32);
    }
}

/* `a` points at the row's first value; the next along k is `m` further on. */
static inline void accumulate_strip(const Product *product, const double *a, const double *b, double *row, size_t width)
{
    bool rounds_each_step = product->factors[SOURCE_A].bits == 32 && !product->is_reduced_single;
    double sums[WIDEST_STRIP];
    memcpy(sums, row, width * sizeof *sums);
    for (size_t k = 0; k < product->k; k++) {
#pragma GCC unroll WIDEST_STRIP
        for (size_t i = 0; i < width; i++)
            sums[i] = fma(a[k * product->m], b[k * product->n + i], sums[i]);
        if (rounds_each_step)
#pragma GCC unroll WIDEST_STRIP
            for (size_t i = 0; i < width; i++)
                sums[i] = (float)sums[i];
    }
    memcpy(row, sums, width * sizeof *sums);
}

WIDE_VECTORS static void accumulate_row(const Product *product, const double *a, const double *b, double *row)
{
    if (product->n < WIDEST_STRIP)
        accumulate_strip(product, a, b, row, 4);
    for (unsigned column = 0; column + WIDEST_STRIP <= product->n; column += WIDEST_STRIP)
        accumulate_strip(product, a, b + column, row + column, WIDEST_STRIP);
}

static void execute_product(Wave *wave, const Step *step)
{
    const Product *product = step->meaning->detail;
    double a[MOST_FACTOR_ELEMENTS], b[MOST_FACTOR_ELEMENTS], sums[MOST_RESULT_ELEMENTS];
    if (!product->is_mfma && !exec_of(wave))
        return;
    unpack_factor(wave, step, SOURCE_A, a);
    unpack_factor(wave, step, SOURCE_B, b);
    for (unsigned i = 0; i < product->blocks * product->m; i++) {
        unsigned block = i / product->m, row = i % product->m;
        unpack_addend(wave, step, place_of_row(wave, product, block, row), sums + i * product->n);
        accumulate_row(product, a + block * product->k * product->m + row, b + block * product->k * product->n,
                       sums + i * product->n);
    }
    for (unsigned i = 0; i < product->blocks * product->m; i++)
        pack_result(wave, step, place_of_row(wave, product, i / product->m, i % product->m), sums + i * product->n);
}

/* From a mnemonic such as v_mfma_f32_32x32x8_f16, v_mfma_i32_32x32x8i8 or v_wmma_f32_16x16x16_fp8_bf8. */
static void read_dimensions(const Name *name, Product *product)
{
    const char *sizes = strchr(name->mnemonic, 'x');
    while (sizes[-1] != '_')
        sizes--;
    char *rest;
    product->m = (unsigned)strtoul(sizes, &rest, 10);
    product->n = (unsigned)strtoul(rest + 1, &rest, 10);
    product->k = (unsigned)strtoul(rest + 1, &rest, 10);
    product->factors[SOURCE_A] = product->factors[SOURCE_B] =
        *rest == '_' ? source_type_of(name) : type_named(string_of(rest));
    if (name->type_count == 3)
        product->factors[SOURCE_A] = name->types[1];
}

void interpret_matrix(Machine *machine, const Description *description, Meaning *meaning)
{
    const Name *name = &meaning->name;
    if (!(description->flags & IS_MATRIX))
        return;
    Product product = {.is_mfma = name_has(name, "mfma"),
                       .is_sparse = name->shape[0] == 's',
                       .has_formats = strstr(name->mnemonic, "f8f6f4"),
                       .is_reduced_single = strstr(name->mnemonic, "xf32"),
                       .scale_span = name_has(name, "scale16") ? 16
                                     : name_has(name, "scale") ? 32
                                                               : 0,
                       .addend = result_type_of(name),
                       .result = result_type_of(name),
                       .blocks = 1};
    read_dimensions(name, &product);
    if (name_has(name, "bf16f32"))
        product.addend = TYPE_SINGLE;
    if (product.is_mfma)
        product.blocks =
            description->definitions[0].size * 32u * MOST_LANES / (product.result.bits * product.m * product.n);
    meaning->unit = UNIT_VECTOR;
    meaning->behaviour = DOES_READ_EXEC | DOES_CROSS_LANES |
                         (product.result.bits == 16 && machine_has(machine, FEATURE_REPEATED_FACTORS) ? DOES_MERGE : 0);
    meaning->execute = execute_product;
    meaning->detail = arena_copy(machine->arena, &product, sizeof product);
}

static unsigned mfma_passes(const Machine *machine, const Product *product, unsigned bits)
{
    if (bits == 64)
        return product->m == 4 ? 4 : machine_has(machine, GFX950) ? 16 : 8;
    bool is_fast =
        machine_has(machine, FROM(GFX942)) && product->blocks == 1 && bits < 32 && !(product->has_formats && bits == 8);
    return product->m / (is_fast ? 4 : 2);
}

static unsigned wmma_passes(const Machine *machine, const Product *product, unsigned bits)
{
    if (machine_has(machine, GFX125))
        return bits == 32 || product->result.kind != NUMBER_FLOAT || (product->has_formats && bits == 8) ? 16 : 8;
    return machine_has(machine, GFX120) ? MAXIMUM(bits, 8) : bits == 4 ? 16 : 32;
}

MatrixKind matrix_kind_of(const Machine *machine, const Step *step)
{
    const Product *product = step->meaning->detail;
    unsigned a = factor_type(step, product, SOURCE_A).bits, b = factor_type(step, product, SOURCE_B).bits;
    unsigned bits = product->is_reduced_single ? 19 : MAXIMUM(a, b);
    return (MatrixKind){(product->is_mfma ? mfma_passes : wmma_passes)(machine, product, bits), bits,
                        product->is_sparse};
}
