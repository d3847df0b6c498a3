/* Takes operands to the kernels of vector.h and results back: halves, signs, modifiers, modes and lane masks. */
#include "sim/vector.h"
#include <fenv.h>

typedef union {
    _Alignas(32) uint32_t narrow[BLOCK_LANES];
    uint64_t wide[BLOCK_LANES];
} Block;

/* A source's bits are moved up by `left` and down by `right`, masked with `kept`, and flipped by `flipped`. Of a 64-bit
 * source only the high word is. */
typedef struct {
    Operand operand;
    NumberType type;
    uint8_t word, left, right;
    bool is_plain, flushes_always, flushes_never;
    uint32_t kept, flipped;
} Source;

/* A packed operation makes two passes, one for each half of its result. */
typedef struct {
    Kernel *kernel;
    Setting setting;
    uint32_t traits;
    bool is_wide, is_scalar, has_mask_in;
    unsigned pass_count, source_count;
    Source sources[2][3];
    Operand mask_in, mask_out, destination;
    NumberType result; /* of one pass; no kind if there is only a mask */
    unsigned result_shift, result_words;
    uint32_t kept; /* of the destination */
} Plan;

/* ---- Sources ---- */

static inline void gather_word(const Wave *wave, const Step *step, Operand operand, unsigned word, unsigned first,
                               uint32_t *restrict to)
{
    if (is_vector_register(operand)) {
        memcpy(to, row_of(wave, operand.reg + word) + first, sizeof(uint32_t[BLOCK_LANES]));
        return;
    }
    uint32_t value = (uint32_t)(read_scalar(wave, step, operand, 2) >> 32 * word);
    FOR_EACH_BLOCK_LANE (lane)
        to[lane] = value;
}

static inline void select_bits(const Source *source, uint32_t *words)
{
    unsigned left = source->left, right = source->right;
    uint32_t kept = source->kept, flipped = source->flipped;
    FOR_EACH_BLOCK_LANE (lane)
        words[lane] = ((uint32_t)((int32_t)(words[lane] << left) >> right) & kept) ^ flipped;
}

static inline void flush_words(NumberType type, uint32_t *words)
{
    uint32_t exponent = (uint32_t)exponent_mask_of(type), sign = (uint32_t)sign_bit_of(type);
    FOR_EACH_BLOCK_LANE (lane)
        words[lane] &= choose(words[lane] & exponent, UINT32_MAX, sign);
}

static inline bool flushes_source(const Wave *wave, const Source *source)
{
    return !source->flushes_never && (source->flushes_always || !(denormal_mode(wave, source->type) & 1));
}

static inline const uint32_t *fetch_narrow(const Wave *wave, const Step *step, const Source *source, unsigned first,
                                           uint32_t *words)
{
    bool flushes = flushes_source(wave, source);
    if (source->is_plain && !flushes && is_vector_register(source->operand))
        return row_of(wave, source->operand.reg + source->word) + first;
    gather_word(wave, step, source->operand, source->word, first, words);
    if (!source->is_plain)
        select_bits(source, words);
    if (flushes)
        flush_words(source->type, words);
    if (is_brain_float(source->type))
        FOR_EACH_BLOCK_LANE (lane)
            words[lane] <<= 16;
    else if (source->type.kind == NUMBER_FLOAT && source->type.bits == 16)
        FOR_EACH_BLOCK_LANE (lane)
            words[lane] = half_to_single(words[lane]);
    return words;
}

static inline void fetch_pair(const Wave *wave, const Step *step, const Source *source, unsigned first,
                              uint64_t *restrict values)
{
    Block low, high;
    gather_word(wave, step, source->operand, 0, first, low.narrow);
    gather_word(wave, step, source->operand, 1, first, high.narrow);
    if (!source->is_plain)
        select_bits(source, high.narrow);
    FOR_EACH_BLOCK_LANE (lane)
        values[lane] = low.narrow[lane] | (uint64_t)high.narrow[lane] << 32;
    if (flushes_source(wave, source))
        FOR_EACH_BLOCK_LANE (lane)
            values[lane] = flush_denormal(TYPE_DOUBLE, values[lane]);
}

static inline const uint64_t *fetch_wide(const Wave *wave, const Step *step, const Source *source, unsigned first,
                                         uint64_t *restrict values)
{
    if (source->type.bits == 64) {
        fetch_pair(wave, step, source, first, values);
        return values;
    }
    Block spare;
    const uint32_t *words = fetch_narrow(wave, step, source, first, spare.narrow);
    if (source->type.kind == NUMBER_FLOAT)
        FOR_EACH_BLOCK_LANE (lane)
            values[lane] = double_bits(as_single(words[lane]));
    else if (source->type.kind == NUMBER_SIGNED)
        FOR_EACH_BLOCK_LANE (lane)
            values[lane] = (uint64_t)(int32_t)words[lane];
    else
        FOR_EACH_BLOCK_LANE (lane)
            values[lane] = words[lane];
    return values;
}

/* ---- Results ---- */

static Rounding rounding_of(const Wave *wave, const Plan *plan)
{
    if (plan->result.kind != NUMBER_FLOAT || plan->traits & ROUNDS_TO_NEAREST)
        return ROUND_NEAREST;
    return plan->traits & ROUNDS_TO_ZERO ? ROUND_TO_ZERO : rounding_mode(wave, plan->result);
}

static bool always_flushes(uint32_t traits, NumberType type)
{
    return traits & FLUSHES || (traits & FLUSHES_SINGLE && type.bits == 32);
}

static bool flushes_result(const Wave *wave, const Plan *plan)
{
    return always_flushes(plan->traits, plan->result) ||
           (!(plan->traits & (CHOOSES | KEEPS_RESULT)) && !(denormal_mode(wave, plan->result) & 2));
}

/* 1 where the hardware ignores the output modifier. */
static double output_factor(const Wave *wave, const Step *step, const Plan *plan)
{
    static const double factors[] = {
        [OUTPUT_UNCHANGED] = 1, [OUTPUT_TIMES_2] = 2, [OUTPUT_TIMES_4] = 4, [OUTPUT_HALVED] = 0.5};
    bool is_ignored =
        wave_has(wave, FEATURE_IEEE_MODE_BIT) && (wave->mode & MODE_IEEE || denormal_mode(wave, plan->result) & 2);
    return is_ignored || plan->pass_count > 1 ? 1 : factors[step->instruction.output_modifier];
}

static uint64_t clamp_to_unit(const Wave *wave, NumberType type, uint64_t bits)
{
    double value = decode_number(type, bits);
    if (value != value)
        return wave->mode & MODE_DX10_CLAMP || !wave_has(wave, FEATURE_IEEE_MODE_BIT) ? 0 : bits;
    return value <= 0 ? 0 : value > 1 ? encode_float(type, 1, ROUND_NEAREST, false) : bits;
}

static uint64_t finish_float(const Wave *wave, const Step *step, const Plan *plan, double value)
{
    NumberType type = plan->result;
    Rounding rounding = rounding_of(wave, plan);
    bool saturates = type.bits == 16 && wave->mode & MODE_SATURATE_SMALL_FLOATS;
    uint64_t bits = encode_float(type, value, rounding, saturates);
    if (flushes_result(wave, plan))
        bits = flush_denormal(type, bits);
    double factor = output_factor(wave, step, plan);
    if (factor != 1) {
        bits = encode_float(type, decode_number(type, bits) * factor, rounding, saturates);
        bits = bits & exponent_mask_of(type) ? bits : 0;
    }
    return step->instruction.clamp ? clamp_to_unit(wave, type, bits) : bits;
}

__attribute__((noinline)) static void finish_floats_slowly(const Wave *wave, const Step *step, const Plan *plan,
                                                           const Block *values, uint32_t active, Block words[2])
{
    memset(words, 0, 2 * sizeof *words);
    FOR_EACH_BIT (lane, active) {
        uint64_t bits = finish_float(wave, step, plan,
                                     plan->is_wide ? as_double(values->wide[lane]) : as_single(values->narrow[lane]));
        words[0].narrow[lane] = (uint32_t)bits;
        words[1].narrow[lane] = (uint32_t)(bits >> 32);
    }
}

static inline void split_words(const Block *restrict values, Block *restrict words)
{
    FOR_EACH_BLOCK_LANE (lane) {
        words[0].narrow[lane] = (uint32_t)values->wide[lane];
        words[1].narrow[lane] = (uint32_t)(values->wide[lane] >> 32);
    }
}

/* A narrow kernel has left its values in the first block of words. */
static inline void finish_floats(const Wave *wave, const Step *step, const Plan *plan, const Block *values,
                                 uint32_t active, Block words[2])
{
    NumberType type = plan->result;
    bool flushes = flushes_result(wave, plan);
    bool is_plain_half = !plan->is_wide && !is_brain_float(type) && rounding_of(wave, plan) == ROUND_NEAREST &&
                         !(wave->mode & MODE_SATURATE_SMALL_FLOATS);
    if (step->instruction.clamp || step->instruction.output_modifier || (type.bits == 16 && !is_plain_half) ||
        (type.bits == 64 && flushes)) {
        Block copy = plan->is_wide ? *values : words[0];
        finish_floats_slowly(wave, step, plan, &copy, active, words);
        return;
    }
    if (type.bits == 64)
        split_words(values, words);
    else if (type.bits == 16)
        FOR_EACH_BLOCK_LANE (lane)
            words[0].narrow[lane] = single_to_half(words[0].narrow[lane]);
    else if (plan->is_wide)
        FOR_EACH_BLOCK_LANE (lane)
            words[0].narrow[lane] = single_bits((float)as_double(values->wide[lane]));
    if (flushes)
        flush_words(type, words[0].narrow);
}

static inline void finish_integers(const Plan *plan, Block *values, Block words[2])
{
    if (plan->traits & SATURATES)
        FOR_EACH_BLOCK_LANE (lane)
            values->wide[lane] = (uint64_t)saturate(plan->result, (int64_t)values->wide[lane]);
    if (plan->is_wide)
        split_words(values, words);
    if (plan->result.bits == 16)
        FOR_EACH_BLOCK_LANE (lane)
            words[0].narrow[lane] &= 0xffff;
}

/* ---- Running ---- */

static inline void run_pass(const Wave *wave, const Step *step, unsigned pass, const Setting *setting, uint32_t *flags,
                            Block words[2])
{
    static const Block zeros;
    const Plan *plan = step->plan;
    Block spares[3], values;
    const void *sources[3] = {&zeros, &zeros, &zeros};
    for (unsigned i = 0; i < plan->source_count; i++) {
        const Source *source = &plan->sources[pass][i];
        sources[i] = plan->is_wide
                         ? (const void *)fetch_wide(wave, step, source, setting->first_lane, spares[i].wide)
                         : (const void *)fetch_narrow(wave, step, source, setting->first_lane, spares[i].narrow);
    }
    if (plan->is_wide && setting->active != UINT32_MAX)
        values = zeros;
    plan->kernel(plan->is_wide ? &values : words, flags, sources[0], sources[1], sources[2], setting);
    if (plan->result.kind == NUMBER_FLOAT)
        finish_floats(wave, step, plan, &values, setting->active, words);
    else if (plan->result.kind != NUMBER_NONE)
        finish_integers(plan, &values, words);
}

static inline void write_result(Wave *wave, const Plan *plan, const Setting *setting, Block words[3])
{
    if (plan->result.bits == 16 && plan->pass_count == 2)
        FOR_EACH_BLOCK_LANE (lane)
            words[0].narrow[lane] |= words[1].narrow[lane] << 16;
    if (plan->result_shift)
        FOR_EACH_BLOCK_LANE (lane)
            words[0].narrow[lane] <<= 16;
    if (plan->is_scalar && plan->result_words)
        wave->registers.scalars[plan->destination.reg] = words[0].narrow[0];
    for (unsigned i = 0; i < plan->result_words && !plan->is_scalar; i++)
        merge_block(row_of(wave, plan->destination.reg + i) + setting->first_lane, words[i].narrow, setting->active,
                    plan->kept);
}

/* Gives the block's part of the mask that the operation makes. */
WIDE_VECTORS static uint32_t run_block(Wave *wave, const Step *step, const Setting *setting, uint32_t mask_in)
{
    const Plan *plan = step->plan;
    Block flags, words[3];
    if (plan->has_mask_in)
        FOR_EACH_BLOCK_LANE (lane)
            flags.narrow[lane] = (mask_in & bit_of_lane(lane)) != 0;
    for (unsigned pass = 0; pass < plan->pass_count; pass++)
        run_pass(wave, step, pass, setting, flags.narrow, words + pass);
    write_result(wave, plan, setting, words);
    uint32_t mask = 0;
    if (plan->mask_out.kind != OPERAND_NONE)
        FOR_EACH_BLOCK_LANE (lane)
            mask |= -(flags.narrow[lane] & 1) & bit_of_lane(lane);
    return mask & setting->active;
}

static void run_blocks(Wave *wave, const Step *step)
{
    const Plan *plan = step->plan;
    uint64_t exec = plan->is_scalar ? 1 : exec_of(wave), mask = 0;
    uint64_t mask_in = plan->has_mask_in ? read_scalar(wave, step, plan->mask_in, 2) : 0;
    Setting setting = plan->setting;
    setting.nan_rule = wave->mode & MODE_IEEE ? QUIET_NAN_LOSES : NAN_LOSES;
    for (unsigned first = 0; first < MOST_LANES && exec >> first; first += BLOCK_LANES) {
        setting.first_lane = first;
        setting.active = (uint32_t)(exec >> first);
        mask |= (uint64_t)run_block(wave, step, &setting, (uint32_t)(mask_in >> first)) << first;
    }
    if (plan->mask_out.kind != OPERAND_NONE)
        write_scalar(wave, plan->mask_out.reg, plan->mask_out.size, mask);
    if (step->meaning->behaviour & DOES_WRITE_EXEC)
        write_scalar(wave, REGISTER_EXEC, wave->lanes / 32, mask);
}

static void execute_vector(Wave *wave, const Step *step)
{
    static const int host_modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    if (LIKELY(!(wave->mode & 15 << MODE_ROUND_SINGLE_SHIFT))) {
        run_blocks(wave, step);
        return;
    }
    fesetround(host_modes[rounding_of(wave, step->plan)]);
    run_blocks(wave, step);
    fesetround(FE_TONEAREST);
}

/* ---- Planning ---- */

static bool is_packed(OperandType type)
{
    return type >= HOLDS_PACKED_B16 && type <= HOLDS_PACKED_F32;
}

/* Of one element. An integer has no sign yet. */
static NumberType type_held(OperandType type)
{
    switch (type) {
    case HOLDS_F16:
    case HOLDS_PACKED_F16: return TYPE_HALF;
    case HOLDS_BF16:
    case HOLDS_PACKED_BF16: return TYPE_BRAIN;
    case HOLDS_F32:
    case HOLDS_MIXED:
    case HOLDS_PACKED_F32: return TYPE_SINGLE;
    case HOLDS_F64: return TYPE_DOUBLE;
    case HOLDS_B16:
    case HOLDS_PACKED_B16: return INTEGER_TYPE(NUMBER_BITS, 16);
    default: return INTEGER_TYPE(NUMBER_BITS, type == HOLDS_B64 ? 64 : 32);
    }
}

static NumberType type_of_source(const Step *step, uint32_t traits, unsigned index)
{
    NumberType named = source_type_of(&step->meaning->name);
    NumberType type = type_held(describe(step->instruction.opcode)->sources[index].type);
    if (traits & READS_HIGH_HALF || step->instruction.sources[index].modifiers & MODIFIER_MIX_F16)
        return is_brain_float(named) ? TYPE_BRAIN : TYPE_HALF;
    if (traits & TAKES_BITS || (index == 1 && traits & SECOND_IS_INTEGER))
        return INTEGER_TYPE(index ? NUMBER_SIGNED : NUMBER_BITS, type.bits);
    if (type.kind == NUMBER_FLOAT)
        return type;
    return INTEGER_TYPE(named.kind == NUMBER_SIGNED ? NUMBER_SIGNED : NUMBER_UNSIGNED,
                        named.bits == 24 && index < 2 ? 24 : type.bits);
}

/* A scalar gives gfx1250 one word for both halves. Elsewhere a constant's high half is that of a 64-bit integer. */
static void choose_packed_word(const Machine *machine, Source *source, bool is_high)
{
    source->word = is_high && (is_vector_register(source->operand) || !machine_has(machine, GFX125));
    if (source->word && source->operand.kind == OPERAND_CONSTANT && source->operand.value < (uint32_t)-16)
        source->operand = constant_operand(0);
}

static Source plan_source(const Machine *machine, const Step *step, uint32_t traits, unsigned index,
                          bool is_second_pass)
{
    Source source = {.operand = step->instruction.sources[index], .type = type_of_source(step, traits, index)};
    unsigned modifiers = source.operand.modifiers, bits = MINIMUM(source.type.bits, 32);
    bool is_high = is_second_pass ? !(modifiers & MODIFIER_HIGH_FROM_LOW)
                                  : modifiers & MODIFIER_SELECT_HIGH || traits & READS_HIGH_HALF;
    if (bits == 32 && is_packed(describe(step->instruction.opcode)->sources[index].type))
        choose_packed_word(machine, &source, is_high);
    uint32_t sign = UINT32_C(1) << (bits - 1);
    source.right = (uint8_t)(32 - bits);
    source.left = bits == 16 && is_high ? 0 : source.right;
    source.kept = (source.type.kind == NUMBER_SIGNED ? UINT32_MAX : (uint32_t)low_mask(bits)) &
                  (modifiers & MODIFIER_ABS ? ~sign : UINT32_MAX);
    source.flipped = modifiers & (is_second_pass ? MODIFIER_NEG_HIGH : MODIFIER_NEG) ? sign : 0;
    source.is_plain = bits == 32 && source.kept == UINT32_MAX && !source.flipped;
    source.flushes_always = always_flushes(traits, source.type);
    source.flushes_never = source.type.kind != NUMBER_FLOAT || traits & KEEPS_SOURCES ||
                           (traits & CHOOSES && machine_has(machine, UP_TO(GFX8)));
    return source;
}

/* gfx8 always does, and gfx10 never. In between, those that have op_sel keep the other half. */
static bool clears_other_half(const Machine *machine, const Step *step)
{
    const Name *name = &step->meaning->name;
    if (!machine_has(machine, FAMILIES(GFX900, GFX950)))
        return machine_has(machine, UP_TO(GFX8));
    return name_has(name, "legacy") ||
           !(step->instruction.source_count == 3 || shape_is(name->shape, "add_nc_I sub_nc_I"));
}

static void plan_result(const Machine *machine, Step *step, Plan *plan)
{
    const Instruction *instruction = &step->instruction;
    const Description *description = describe(instruction->opcode);
    NumberType named = result_type_of(&step->meaning->name);
    if (description->flags & IS_COMPARE) {
        bool has_mask = instruction->definition_count && instruction->definitions[0].kind != OPERAND_NONE;
        plan->mask_out = has_mask ? instruction->definitions[0]
                                  : physical_operand(plan->is_scalar ? REGISTER_SCC : REGISTER_DISCARDED, 1);
        return;
    }
    plan->destination = instruction->definitions[0];
    plan->mask_out = instruction->definition_count > 1 ? instruction->definitions[1] : (Operand){0};
    plan->result_words = plan->destination.size;
    plan->result = named;
    if (plan->pass_count == 1 && named.kind != NUMBER_FLOAT)
        plan->result.bits = type_held(description->definitions[0].type).bits;
    if (shape_is(step->meaning->name.shape, "pack_*"))
        plan->result = TYPE_HALF;
    if (plan->result.bits != 16 || plan->pass_count == 2 || plan->is_scalar)
        return;
    bool is_high = plan->destination.modifiers & MODIFIER_SELECT_HIGH || name_has(&step->meaning->name, "mixhi");
    plan->result_shift = is_high ? 16 : 0;
    plan->kept = clears_other_half(machine, step) ? 0 : 0xffff0000 >> plan->result_shift;
    step->behaviour |= plan->kept ? DOES_MERGE : 0;
}

static void plan_domain(const Step *step, const VectorRow *row, Plan *plan)
{
    bool is_integer = plan->result.kind != NUMBER_FLOAT && plan->result.kind != NUMBER_NONE;
    if (is_integer && step->instruction.clamp && row->wide && plan->result.bits < 64 && !(row->traits & CLAMPS_ITSELF))
        plan->traits |= SATURATES;
    plan->is_wide = !row->narrow || plan->traits & SATURATES || plan->result.bits == 64 ||
                    plan->sources[0][0].type.bits == 64 || (row->traits & FUSES && plan->result.bits == 16);
    plan->kernel = plan->is_wide ? row->wide : row->narrow;
}

static void prepare_vector(Machine *machine, Step *step)
{
    const VectorRow *row = step->meaning->detail;
    const Instruction *instruction = &step->instruction;
    const Description *description = describe(instruction->opcode);
    Plan plan = {.traits = row->traits,
                 .is_scalar = !(step->behaviour & DOES_READ_EXEC),
                 .pass_count = row->traits & PAIRS || is_packed(description->definitions[0].type) ? 2 : 1,
                 .setting = {.type = source_type_of(&step->meaning->name),
                             .parameter = description->flags & IS_COMPARE ? relations_of(&step->meaning->name)
                                                                          : instruction->control.alu.truth_table,
                             .clamp = instruction->clamp}};
    plan.has_mask_in = description->sources[description->source_count - 1].type == HOLDS_MASK;
    plan.mask_in = instruction->sources[description->source_count - 1];
    plan.source_count = row->traits & PAIRS ? 1 : description->source_count - plan.has_mask_in;
    for (unsigned pass = 0; pass < plan.pass_count; pass++)
        for (unsigned i = 0; i < plan.source_count; i++)
            plan.sources[pass][i] = row->traits & PAIRS ? plan_source(machine, step, row->traits, pass, false)
                                                        : plan_source(machine, step, row->traits, i, pass);
    plan_result(machine, step, &plan);
    plan_domain(step, row, &plan);
    step->plan = arena_copy(machine->arena, &plan, sizeof plan);
}

static const VectorRow *find_row(const char *shape, bool needs_wide)
{
    static const VectorRow *const tables[] = {integer_rows, float_rows};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const VectorRow *row = tables[i]; row->shapes; row++)
            if ((row->wide || !needs_wide) && shape_is(shape, row->shapes))
                return row;
    return NULL;
}

/* Comparisons of one kind of number share a row, and packed and scalar forms have that of the plain one. */
static const VectorRow *row_for(const Name *name, const Description *description)
{
    bool needs_wide = result_type_of(name).bits == 64;
    if (description->flags & IS_COMPARE) {
        char shape[] = {'c', 'm', 'p', '_', name->shape[strlen(name->shape) - 1], 0};
        return find_row(name_has(name, "class") ? "cmp_class_F" : shape, needs_wide);
    }
    const VectorRow *row = find_row(name->shape, needs_wide);
    return row || !shape_is(name->shape, "pk_* s_*") ? row : find_row(strchr(name->shape, '_') + 1, needs_wide);
}

void interpret_vector(Machine *machine, const Description *description, Meaning *meaning)
{
    (void)machine;
    const Name *name = &meaning->name;
    for (unsigned i = 0; i < name->type_count; i++)
        if (name->types[i].kind == NUMBER_FLOAT && name->types[i].bits < 16)
            return;
    const VectorRow *row = description->format <= FORMAT_VOP3P ? row_for(name, description) : NULL;
    if (!row || (row->traits & PAIRS && description->source_count != 2))
        return;
    bool is_scalar_unit = description->format < FORMAT_VALU;
    meaning->unit = is_scalar_unit ? UNIT_SCALAR : UNIT_VECTOR;
    meaning->behaviour = (is_scalar_unit || shape_is(name->shape, "s_*") ? 0 : DOES_READ_EXEC) |
                         (is_scalar_unit && description->flags & IS_COMPARE ? DOES_WRITE_SCC : 0) |
                         (shape_is(name->shape, "cmpx_*") ? DOES_WRITE_EXEC : 0) |
                         (row->traits & INDEXES_SOURCE ? DOES_INDEX_SOURCE | DOES_READ_M0 : 0) |
                         (row->traits & INDEXES_DESTINATION ? DOES_INDEX_DESTINATION | DOES_READ_M0 : 0);
    meaning->execute = execute_vector;
    meaning->prepare = prepare_vector;
    meaning->detail = row;
}
