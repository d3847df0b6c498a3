/* MFMA, WMMA and their sparse and scaled forms: D = A * B + C, with each matrix spread over the lanes of the wave.
 *
 * The matrices are unpacked to doubles. Products of inputs below 32 bits are summed there and rounded once, since the
 * hardware's order is not documented; wider ones are accumulated one k at a time. The commonest
 * products take a faster way, in matrix_plain.c. */
#include "sim/execute/matrix.h"
#include "sim/check/classes.h"
#include "sim/execute/elements.h"
#include "sim/execute/rows.h"
#include <math.h>
#include <stdlib.h>

/* ---- Lines: one element of every lane ---- */

typedef struct {
    _Alignas(32) double values[MOST_LANES];
} Line;

typedef double Quad __attribute__((vector_size(32), aligned(8), may_alias));

static inline const uint32_t *word_of(const Wave *wave, const Step *step, Operand operand, unsigned word,
                                      uint32_t *spare)
{
    if (is_vector_register(operand))
        return row_of(wave, operand.reg + word);
    fill_row(spare, read_lane(wave, step, operand, word, 0), wave->lanes);
    return spare;
}

static inline void decode_words(NumberType type, const uint32_t *words, unsigned shift, unsigned lanes,
                                double *restrict values)
{
    uint32_t mask = (uint32_t)low_mask(type.bits), sign = type.kind == NUMBER_SIGNED ? (uint32_t)sign_bit_of(type) : 0;
    if (type.kind != NUMBER_FLOAT)
        FOR_EACH_LANE (lane, lanes)
            values[lane] = (int32_t)(((words[lane] >> shift & mask) ^ sign) - sign);
    else if (type.bits == 16 && !is_brain_float(type))
        FOR_EACH_LANE (lane, lanes)
            values[lane] = as_single(half_to_single(words[lane] >> shift));
    else
        FOR_EACH_LANE (lane, lanes)
            values[lane] = as_single(words[lane] >> shift << (32 - type.bits));
}

/* `table` has the value of each encoding, for floating-point formats below 16 bits. */
WIDE_VECTORS static void decode_line(const Wave *wave, const Step *step, Operand operand, NumberType type,
                                     const double *table, unsigned first_bit, unsigned lanes, Line *restrict line)
{
    _Alignas(32) Row spares[2];
    unsigned shift = first_bit % 32;
    const uint32_t *low = word_of(wave, step, operand, first_bit / 32, spares[0]);
    const uint32_t *high = shift + type.bits > 32 ? word_of(wave, step, operand, first_bit / 32 + 1, spares[1]) : low;
    if (type.bits == 64)
        FOR_EACH_LANE (lane, lanes)
            line->values[lane] = as_double(low[lane] | (uint64_t)high[lane] << 32);
    else if (table)
        FOR_EACH_LANE (lane, lanes)
            line->values[lane] = table[(low[lane] | (uint64_t)high[lane] << 32) >> shift & low_mask(type.bits)];
    else
        decode_words(type, low, shift, lanes, line->values);
}

static inline void change_bits(Line *line, uint64_t kept, uint64_t flipped, unsigned lanes)
{
    FOR_EACH_LANE (lane, ~kept | flipped ? lanes : 0)
        line->values[lane] = as_double((double_bits(line->values[lane]) & kept) ^ flipped);
}

/* Of 4, 16 or 32. */
static inline void copy_values(double *to, const double *from, unsigned count)
{
    *(Quad *)to = *(const Quad *)from;
#pragma GCC unroll 8
    for (unsigned quad = 1; quad < 8; quad++)
        if (count > (quad < 4 ? 4 : 16))
            ((Quad *)to)[quad] = ((const Quad *)from)[quad];
}

/* ---- A and B, as [block][k][row or column] ---- */

static NumberType factor_type(const Step *step, const MatrixProduct *product, unsigned source)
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
static unsigned broadcast_lane(const Step *step, const MatrixProduct *product, unsigned source, unsigned lane)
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

static bool negates_factor(const Step *step, const MatrixProduct *product, unsigned source, unsigned item)
{
    if (product->is_mfma)
        return product->result.bits == 64 && step->instruction.control.matrix.blgp >> source & 1;
    unsigned negation = product->factors[source].bits == 16 && item % 2 ? MODIFIER_NEG_HIGH : MODIFIER_NEG;
    return product->factors[source].kind == NUMBER_FLOAT && step->instruction.sources[source].modifiers & negation;
}

/* Two of every four values along k are stored, and two bits for each say which. */
static unsigned expanded_position(const Wave *wave, const Step *step, const MatrixProduct *product, unsigned lane,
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

static double scale_for(const Wave *wave, const Step *step, const MatrixProduct *product, unsigned source, unsigned row,
                        unsigned k)
{
    unsigned span = k / product->scale_span;
    return product->is_mfma ? mfma_scale(wave, step, source, row + product->m * span)
                            : wmma_scale(wave, step, source, row, span);
}

static const double *tabulate_values(Machine *machine, NumberType type)
{
    if (type.kind != NUMBER_FLOAT || type.bits >= 16)
        return NULL;
    double *table = NEW_ARRAY(machine->arena, double, 1u << type.bits);
    for (unsigned bits = 0; bits < 1u << type.bits; bits++)
        table[bits] = decode_number(type, bits);
    return table;
}

static Dealing dealing_of(Machine *machine, const Step *step, unsigned source)
{
    const MatrixProduct *product = step->meaning->detail;
    NumberType type = factor_type(step, product, source);
    Dealing dealing = {.type = type,
                       .table = tabulate_values(machine, type),
                       .rows = source == SOURCE_A ? product->m : product->n,
                       .width = product->n * product->blocks,
                       .is_compressed = product->is_sparse && source == SOURCE_A};
    unsigned depth = product->k >> dealing.is_compressed, lanes = machine->target.wave_size;
    dealing.groups =
        machine_has(machine, FEATURE_REPEATED_FACTORS) ? 1 : MINIMUM(lanes / dealing.width, depth * type.bits / 32);
    dealing.run = dealing.items = depth / dealing.groups;
    if (product->is_mfma || product->has_formats || product->scale_span)
        dealing.run = MINIMUM(dealing.items, type.bits >= 8 ? 128u / type.bits : 32);
    dealing.is_regular = !dealing.is_compressed && !product->scale_span;
    for (unsigned lane = 0; lane < lanes; lane++)
        dealing.is_regular &= broadcast_lane(step, product, source, lane) == lane;
    return dealing;
}

/* One item of the lanes from `first_lane` on, which hold the rows from `first_row` on. */
typedef struct {
    unsigned source, item, k, first_lane, first_row;
} Strip;

__attribute__((noinline)) static void place_irregular_strip(const Wave *wave, const Step *step, Strip strip,
                                                            const Line *line, double *block)
{
    const MatrixProduct *product = step->meaning->detail;
    const Dealing *dealing = &((const MatrixLayout *)step->plan)->dealings[strip.source];
    for (unsigned i = 0; i < product->n; i++) {
        unsigned lane = strip.first_lane + i, row = strip.first_row + i, k = strip.k;
        double element = line->values[broadcast_lane(step, product, strip.source, lane)];
        if (dealing->is_compressed)
            k = expanded_position(wave, step, product, lane, dealing->items, strip.item, k);
        if (product->scale_span)
            element *= scale_for(wave, step, product, strip.source, row, k);
        block[k * dealing->rows + row] = element;
    }
}

static inline void place_line(const Wave *wave, const Step *step, Strip strip, const Line *line, double *matrix)
{
    const MatrixProduct *product = step->meaning->detail;
    const Dealing *dealing = &((const MatrixLayout *)step->plan)->dealings[strip.source];
    unsigned n = product->n, blocks = product->blocks;
    strip.k = position_of_item(dealing, strip.item);
    size_t block_size = product->k * dealing->rows, run_size = dealing->run * dealing->rows;
    for (unsigned block = 0; block < blocks; block++, matrix += block_size) {
        double *to = matrix + strip.k * dealing->rows + strip.first_row;
        Strip own = strip;
        own.first_lane = block * n;
        for (unsigned left = dealing->groups; left; left--, own.first_lane += blocks * n, to += run_size) {
            if (LIKELY(dealing->is_regular)) {
                copy_values(to, line->values + own.first_lane, n);
            } else {
                place_irregular_strip(wave, step, own, line, matrix);
                own.k += dealing->run;
            }
        }
    }
}

WIDE_VECTORS static void unpack_factor(const Wave *wave, const Step *step, unsigned source, double *matrix)
{
    const MatrixProduct *product = step->meaning->detail;
    const Dealing *dealing = &((const MatrixLayout *)step->plan)->dealings[source];
    unsigned first_bit = 0, lanes = wave_has(wave, FEATURE_REPEATED_FACTORS) ? 32 : wave->lanes;
    if (dealing->is_compressed)
        memset(matrix, 0, sizeof(double) * dealing->rows * product->k);
    for (unsigned first_row = 0; first_row < dealing->rows; first_row += product->n) {
        for (unsigned item = 0; item < dealing->items; item++, first_bit += dealing->type.bits) {
            Line line;
            NumberType type = dealing->type;
            unsigned dropped = product->is_reduced_single ? 13 : 0;
            type.bits -= dropped;
            decode_line(wave, step, step->instruction.sources[source], type, dealing->table, first_bit + dropped, lanes,
                        &line);
            change_bits(&line, UINT64_MAX, (uint64_t)negates_factor(step, product, source, item) << 63, lanes);
            place_line(wave, step, (Strip){.source = source, .item = item, .first_row = first_row}, &line, matrix);
        }
    }
}

/* ---- C and D, as lines ---- */

static RowPlace place_of_row(const Machine *machine, const MatrixProduct *product, unsigned block, unsigned row)
{
    unsigned groups = machine->target.wave_size / product->n;
    if (machine_has(machine, FEATURE_REPEATED_FACTORS))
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

static void unpack_addend(const Wave *wave, const Step *step, unsigned item, Line *line)
{
    const MatrixProduct *product = step->meaning->detail;
    NumberType type = product->addend;
    Operand operand = step->instruction.sources[SOURCE_C];
    unsigned first = is_vector_register(operand) ? first_bit_of_item(wave, step, type, item) : 0;
    bool negates = product->is_mfma ? type.bits == 64 && step->instruction.control.matrix.blgp & 4
                                    : operand.modifiers & MODIFIER_NEG;
    decode_line(wave, step, operand, type, NULL, first, wave->lanes, line);
    change_bits(line, operand.modifiers & MODIFIER_NEG_HIGH ? INT64_MAX : UINT64_MAX, (uint64_t)negates << 63,
                wave->lanes);
}

WIDE_VECTORS static void pack_result(Wave *wave, const Step *step, unsigned item, const Line *restrict line)
{
    const MatrixProduct *product = step->meaning->detail;
    NumberType type = product->result;
    unsigned first = first_bit_of_item(wave, step, type, item), reg = step->instruction.definitions[0].reg + first / 32;
    uint32_t *words = row_of(wave, reg);
    if (type.kind == NUMBER_FLOAT && type.bits == 32) {
        FOR_EACH_LANE (lane, wave->lanes)
            words[lane] = single_bits((float)line->values[lane]);
        return;
    }
    if (type.kind != NUMBER_FLOAT && !step->instruction.clamp) {
        FOR_EACH_LANE (lane, wave->lanes) /* the sum leaves the integer's low bits at the bottom of the double */
            words[lane] = (uint32_t)double_bits(line->values[lane] + 0x1.8p52);
        return;
    }
    FOR_EACH_LANE (lane, wave->lanes) {
        double value = line->values[lane];
        uint64_t bits = type.kind != NUMBER_FLOAT
                            ? encode_integer(type, value, step->instruction.clamp)
                            : encode_float(type, value, ROUND_NEAREST, wave->mode & MODE_SATURATE_SMALL_FLOATS);
        put_bits(words + lane, first % 32, MINIMUM(type.bits, 32), bits);
        if (type.bits == 64)
            row_of(wave, reg + 1)[lane] = (uint32_t)(bits >> 32);
    }
}

/* ---- The product ---- */

/* Two rows at a time keep the host's pipes full; `a` points at the upper one's first value. A double holds the product
 * of two singles exactly, so it need not be fused with the sum. */
static inline void accumulate_strips(const MatrixProduct *product, const double *a, const double *b, double *upper,
                                     double *lower, unsigned quads, bool rounds_each_step)
{
    typedef float Singles __attribute__((vector_size(16)));
    Quad sums[2 * WIDEST_STRIP / 4];
#pragma GCC unroll 8
    for (unsigned i = 0; i < 2 * quads; i++)
        sums[i] = ((Quad *)(i < quads ? upper : lower))[i % quads];
    for (size_t k = product->k; k; k--, a += product->m, b += product->n) {
#pragma GCC unroll 8
        for (unsigned i = 0; i < 2 * quads; i++) {
            sums[i] += a[i / quads] * ((const Quad *)b)[i % quads];
            if (rounds_each_step)
                sums[i] = __builtin_convertvector(__builtin_convertvector(sums[i], Singles), Quad);
        }
    }
#pragma GCC unroll 8
    for (unsigned i = 0; i < 2 * quads; i++)
        ((Quad *)(i < quads ? upper : lower))[i % quads] = sums[i];
}

static inline void accumulate_doubles(const MatrixProduct *product, const double *a, const double *b, double *row)
{
    for (size_t k = 0; k < product->k; k++)
        for (size_t column = 0; column < product->n; column++)
            row[column] = fma(a[k * product->m], b[k * product->n + column], row[column]);
}

WIDE_VECTORS static void accumulate_rows(const MatrixProduct *product, const double *a, const double *b, double *upper,
                                         double *lower)
{
    bool rounds_each_step = product->factors[SOURCE_A].bits == 32 && !product->is_reduced_single;
    if (product->result.bits == 64) {
        accumulate_doubles(product, a, b, upper);
        accumulate_doubles(product, a + 1, b, lower);
        return;
    }
    if (product->n < WIDEST_STRIP)
        accumulate_strips(product, a, b, upper, lower, 1, rounds_each_step);
    for (unsigned column = 0; column + WIDEST_STRIP <= product->n; column += WIDEST_STRIP) {
        if (rounds_each_step)
            accumulate_strips(product, a, b + column, upper + column, lower + column, WIDEST_STRIP / 4, true);
        else
            accumulate_strips(product, a, b + column, upper + column, lower + column, WIDEST_STRIP / 4, false);
    }
}

static void execute_product(Wave *wave, const Step *step)
{
    const MatrixProduct *product = step->meaning->detail;
    const MatrixLayout *layout = step->plan;
    _Alignas(32) double a[MOST_FACTOR_ELEMENTS], b[MOST_FACTOR_ELEMENTS];
    Line sums[MOST_RESULT_ITEMS];
    if (!product->is_mfma && !exec_of(wave))
        return;
    unpack_factor(wave, step, SOURCE_A, a);
    unpack_factor(wave, step, SOURCE_B, b);
    for (unsigned item = 0; item < layout->items; item++)
        unpack_addend(wave, step, item, &sums[item]);
    const RowPlace *place = layout->places;
    for (unsigned block = 0; block < product->blocks; block++)
        for (unsigned row = 0; row < product->m; row += 2, place += 2)
            accumulate_rows(product, a + block * product->k * product->m + row, b + block * product->k * product->n,
                            sums[place[0].item].values + place[0].lane, sums[place[1].item].values + place[1].lane);
    for (unsigned item = 0; item < layout->items; item++)
        pack_result(wave, step, item, &sums[item]);
}

static void prepare_product(Machine *machine, Step *step)
{
    const MatrixProduct *product = step->meaning->detail;
    MatrixLayout layout = {{dealing_of(machine, step, SOURCE_A), dealing_of(machine, step, SOURCE_B)},
                           .items = product->blocks * product->m * product->n / machine->target.wave_size};
    for (unsigned i = 0; i < product->blocks * product->m; i++)
        layout.places[i] = place_of_row(machine, product, i / product->m, i % product->m);
    step->plan = arena_copy(machine->arena, &layout, sizeof layout);
    if (is_plain_product(step))
        step->execute = execute_plain_product;
}

/* From a mnemonic such as v_mfma_f32_32x32x8_f16, v_mfma_i32_32x32x8i8 or v_wmma_f32_16x16x16_fp8_bf8. */
static void read_dimensions(const OpcodeName *name, MatrixProduct *product)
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
    const OpcodeName *name = &meaning->name;
    if (!(description->flags & IS_MATRIX))
        return;
    MatrixProduct product = {.is_mfma = name_has(name, "mfma"),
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
    meaning->prepare = prepare_product;
    meaning->detail = arena_copy(machine->arena, &product, sizeof product);
}

static unsigned mfma_passes(const Machine *machine, const MatrixProduct *product, unsigned bits)
{
    if (bits == 64)
        return product->m == 4 ? 4 : machine_has(machine, GFX950) ? 16 : 8;
    bool is_fast = machine_has(machine, GFX942 | GFX950 | RDNA) && product->blocks == 1 && bits < 32 &&
                   !(product->has_formats && bits == 8);
    return product->m / (is_fast ? 4 : 2);
}

static unsigned wmma_passes(const Machine *machine, const MatrixProduct *product, unsigned bits)
{
    if (machine_has(machine, GFX125))
        return bits == 32 || product->result.kind != NUMBER_FLOAT || (product->has_formats && bits == 8) ? 16 : 8;
    return machine_has(machine, GFX117 | GFX120) ? MAXIMUM(bits, 8) : bits == 4 ? 16 : 32;
}

MatrixKind matrix_kind_of(const Machine *machine, const Step *step)
{
    const MatrixProduct *product = step->meaning->detail;
    unsigned a = factor_type(step, product, SOURCE_A).bits, b = factor_type(step, product, SOURCE_B).bits;
    unsigned bits = product->is_reduced_single ? 19 : MAXIMUM(a, b);
    return (MatrixKind){(product->is_mfma ? mfma_passes : wmma_passes)(machine, product, bits), bits,
                        product->is_sparse};
}
