/* An instruction is first measured, in one pass over its operands; each encoding then has a short test of the measures.
 * Ordinary vector arithmetic, which is most of what is asked about, is answered before any of that. */
#include "isa/legality.h"
#include "isa/syntax.h"

enum { SIGN_MODIFIERS = MODIFIER_NEG | MODIFIER_ABS | MODIFIER_NEG_HIGH, LOW_HALF_VGPRS = 128 };

typedef struct {
    const Target *target;
    const Instruction *instruction;
    const Description *description;
    const Form *form;
    unsigned modifiers;    /* of all operands together */
    unsigned scalars;      /* distinct values on the constant bus, the literal among them */
    unsigned literal_code; /* or 0 */
    uint64_t literal;
} Measures;

static Legality obstructed(Obstacle obstacle)
{
    return (Legality){0, obstacle};
}

bool is_inline_constant(const Target *target, OperandType type, uint64_t bits)
{
    return inline_constant_code(target, type, bits) != CODE_LITERAL;
}

unsigned register_alignment(const Target *target, OperandKind kind, unsigned size)
{
    if (size < 2)
        return 1;
    if (kind == OPERAND_SGPR)
        return size == 2 ? 2 : 4;
    return target_has(target, FEATURE_ALIGNED_VGPR_TUPLES) ? 2 : 1;
}

static bool is_assigned(Operand operand)
{
    return operand.reg != REGISTER_UNASSIGNED;
}

static bool same_register(Operand a, Operand b)
{
    return a.kind == b.kind && a.size == b.size &&
           (is_assigned(a) && is_assigned(b) ? a.reg == b.reg : a.value == b.value && a.reg == b.reg);
}

static inline bool may_share_registers(Operand a, Operand b)
{
    return a.kind == b.kind && (a.reg == b.reg || !is_assigned(a) || !is_assigned(b));
}

static inline bool is_one_vgpr(Operand operand)
{
    return operand.kind == OPERAND_VGPR && operand.size == 1;
}

static bool may_be_vcc(Operand operand)
{
    return !is_assigned(operand) || operand.reg == REGISTER_VCC;
}

static bool has_right_size(const Measures *measures, const OperandDescription *description, Operand operand)
{
    unsigned size = operand_size(measures->target, measures->instruction, description);
    return operand.size == size || (!size && measures->description->format == FORMAT_IMAGE);
}

static inline Obstacle check_register(const Measures *measures, const OperandDescription *description, Operand operand)
{
    unsigned usual_size = description->type == HOLDS_MASK ? mask_size(measures->target) : description->size;
    if (operand.size != usual_size && !has_right_size(measures, description, operand))
        return OBSTACLE_OPERAND_KIND;
    if (operand.size == 1 || !(operand.reg & (operand.size == 2 ? 1 : 3)) || !is_assigned(operand))
        return OBSTACLE_NONE;
    bool is_special = operand.reg >= REGISTER_NULL && operand.reg < REGISTER_FIRST_VGPR;
    return is_special || !(operand.reg & (register_alignment(measures->target, operand.kind, operand.size) - 1))
               ? OBSTACLE_NONE
               : OBSTACLE_ALIGNMENT;
}

static Obstacle measure_constant(Measures *measures, unsigned source)
{
    const OperandDescription *description = &measures->description->sources[source];
    ConstantCode constant = constant_code(measures->target, measures->instruction, source);
    if (description->type == HOLDS_F16 && !target_has(measures->target, FEATURE_16_BIT_INSTRUCTIONS))
        return OBSTACLE_OPERAND_KIND;
    /* Assembly cannot give these 1/(2 pi), nor any float to an operand that is really an integer. */
    bool is_integer =
        description->type == HOLDS_F16 && !description->modifiers && measures->instruction->encoding == ENCODING_SDWA;
    if ((constant.code == CODE_INVERSE_TWO_PI && description->type == HOLDS_TUPLE) ||
        (constant.code >= CODE_FIRST_FLOAT && is_integer))
        return OBSTACLE_LITERAL;
    if (constant.code < CODE_WIDE_LITERAL)
        return OBSTACLE_NONE;
    if (description->type == HOLDS_F64 && measures->instruction->sources[source].modifiers)
        return OBSTACLE_MODIFIER; /* assembly cannot say it; the literal can carry the sign */
    bool is_symbol = measures->instruction->sources[source].kind == OPERAND_SYMBOL;
    bool is_too_wide = (constant.code == CODE_WIDE_LITERAL && !target_has(measures->target, FEATURE_64_BIT_LITERALS)) ||
                       (measures->form->halves >> source & 1 && constant.literal > UINT16_MAX);
    if (!(description->accepts & 1 << OPERAND_SYMBOL) || is_too_wide)
        return OBSTACLE_LITERAL;
    /* Operands of one width can share a literal. The width and a symbol's number go in bits that no value has. */
    uint64_t literal = constant.literal;
    if (constant.code == CODE_LITERAL)
        literal |= (uint64_t)(description->size + 2 * is_16_bit_type(description->type)) << 32 |
                   (uint64_t)is_symbol * (source + 1) << 40;
    if (measures->literal_code)
        return measures->literal == literal && measures->literal_code == constant.code ? OBSTACLE_NONE
                                                                                       : OBSTACLE_LITERAL;
    measures->literal_code = constant.code;
    measures->literal = literal;
    measures->scalars++;
    return OBSTACLE_NONE;
}

static bool is_new_scalar(const Instruction *instruction, unsigned source)
{
    for (unsigned i = 0; i < source; i++)
        if (same_register(instruction->sources[i], instruction->sources[source]))
            return false;
    return true;
}

static inline Obstacle measure_source(Measures *measures, unsigned index)
{
    const OperandDescription *description = &measures->description->sources[index];
    Operand source = measures->instruction->sources[index];
    if (!(description->accepts >> source.kind & 1))
        return OBSTACLE_OPERAND_KIND;
    measures->modifiers |= source.modifiers;
    if (is_one_vgpr(source) && description->size == 1)
        return OBSTACLE_NONE;
    if (source.kind == OPERAND_SGPR && source.reg != REGISTER_NULL)
        measures->scalars += !measures->scalars || is_new_scalar(measures->instruction, index);
    return is_register(source) ? check_register(measures, description, source) : measure_constant(measures, index);
}

static inline Obstacle measure_definition(Measures *measures, unsigned index)
{
    const OperandDescription *description = &measures->description->definitions[index];
    const Instruction *instruction = measures->instruction;
    Operand result = index < instruction->definition_count ? instruction->definitions[index] : (Operand){0};
    if (!(description->accepts >> result.kind & 1))
        return OBSTACLE_OPERAND_KIND;
    measures->modifiers |= result.modifiers;
    if (result.kind != OPERAND_NONE)
        return check_register(measures, description, result);
    bool is_needed = measures->description->flags & IS_COMPARE && target_has(measures->target, GCN);
    return is_needed ? OBSTACLE_OPERAND_KIND : OBSTACLE_NONE; /* by v_cmpx too */
}

static Obstacle measure_alu_operands(Measures *measures)
{
    const Instruction *instruction = measures->instruction;
    const Description *description = measures->description;
    Obstacle obstacle = instruction->source_count < description->source_count ? OBSTACLE_OPERAND_KIND : OBSTACLE_NONE;
    for (unsigned i = 0, count = description->source_count; i < count && !obstacle; i++)
        obstacle = measure_source(measures, i);
    for (unsigned i = 0, count = description->definition_count; i < count && !obstacle; i++)
        obstacle = measure_definition(measures, i);
    if (obstacle || !(description->flags & ACCUMULATES))
        return obstacle;
    Operand result = instruction->definitions[0], addend = instruction->sources[2];
    if (!may_share_registers(result, addend))
        return OBSTACLE_OPERAND_KIND;
    return (result.modifiers ^ addend.modifiers) & MODIFIER_SELECT_HIGH ? OBSTACLE_MODIFIER : OBSTACLE_NONE;
}

/* SOPK has one field for its source and its definition. A barrier's number is a constant or in M0. */
static bool scalar_registers_fit(const Measures *measures)
{
    const Description *description = measures->description;
    Operand source = measures->instruction->sources[0], result = measures->instruction->definitions[0];
    if (!description->source_count || !is_register(source))
        return true;
    if (description->format == FORMAT_SOPK && description->definition_count)
        return !is_assigned(source) || !is_assigned(result) || source.reg == result.reg;
    if (description->format == FORMAT_SOPK && description->flags & HAS_EFFECTS &&
        description->immediate == IMMEDIATE_UNSIGNED)
        return source.reg == REGISTER_NULL; /* s_waitcnt_vscnt and its like */
    bool is_barrier =
        (description->sources[0].accepts & (1 << OPERAND_CONSTANT | 1 << OPERAND_SYMBOL)) == 1 << OPERAND_CONSTANT;
    return !is_barrier || source.reg == REGISTER_M0;
}

static Legality judge_scalar(Measures *measures)
{
    const Instruction *instruction = measures->instruction;
    Obstacle obstacle = measure_alu_operands(measures);
    if (obstacle)
        return obstructed(obstacle);
    if (!scalar_registers_fit(measures))
        return obstructed(OBSTACLE_OPERAND_KIND);
    if (measures->modifiers || instruction->clamp || instruction->output_modifier)
        return obstructed(OBSTACLE_MODIFIER);
    if (measures->description->immediate && !offset_fits(measures->target, instruction->opcode, instruction->offset))
        return obstructed(OBSTACLE_OFFSET);
    return (Legality){1 << ENCODING_PLAIN, OBSTACLE_NONE};
}

static bool is_named_half(const Measures *measures, unsigned half_bit)
{
    return measures->form->halves & half_bit && target_has(measures->target, FEATURE_TRUE16_SYNTAX);
}

static unsigned allowed_modifiers(const Measures *measures, const OperandDescription *description, unsigned half_bit)
{
    bool has_op_sel = measures->form->properties & FORM_OP_SEL;
    if (measures->instruction->encoding == ENCODING_SDWA)
        return description->modifiers |
               (description->modifiers || half_bit == HALF_DEFINITION || measures->form->properties & FORM_WHOLE_RESULT
                    ? 0
                    : MODIFIER_SIGN_EXTEND);
    if (measures->description->format == FORMAT_VALU)
        return description->modifiers |
               (is_named_half(measures, half_bit) || (has_op_sel && is_16_bit_type(description->type))
                    ? MODIFIER_SELECT_HIGH
                    : 0);
    /* On some families the dot products ignore op_sel. */
    bool is_ignored =
        measures->description->flags & IS_DOT_PRODUCT && target_has(measures->target, GFX942 | GFX950 | GFX11 | GFX12);
    if (!has_op_sel || is_ignored || half_bit == HALF_DEFINITION)
        return description->modifiers;
    return description->modifiers | MODIFIER_SELECT_HIGH |
           (description->type == HOLDS_MIXED ? MODIFIER_MIX_F16 : MODIFIER_HIGH_FROM_LOW);
}

static bool modifiers_fit(const Measures *measures)
{
    const Instruction *instruction = measures->instruction;
    const Description *description = measures->description;
    for (unsigned i = 0; i < description->source_count; i++) {
        Operand operand = instruction->sources[i];
        if (operand.modifiers & ~(i < 3 ? allowed_modifiers(measures, &description->sources[i], 1 << i) : 0))
            return false;
        /* Constants have no high half to choose, and the short encodings can choose only a VGPR's. */
        if (operand.modifiers & MODIFIER_SELECT_HIGH && description->format == FORMAT_VALU && !is_register(operand))
            return false;
    }
    return !description->definition_count || !instruction->definition_count ||
           !(instruction->definitions[0].modifiers &
             ~allowed_modifiers(measures, description->definitions, HALF_DEFINITION));
}

/* A constant fills only the low half of a packed pair of 32-bit values. On gfx1250, so does an SGPR pair. */
static bool packed_halves_fit(const Measures *measures)
{
    for (unsigned i = 0; i < measures->description->source_count; i++) {
        Operand operand = measures->instruction->sources[i];
        bool is_one_value = is_constant(operand) ? operand.value || operand.kind != OPERAND_CONSTANT
                                                 : operand.kind == OPERAND_SGPR && target_has(measures->target, GFX125);
        bool reads_low_only =
            (operand.modifiers & (MODIFIER_SELECT_HIGH | MODIFIER_HIGH_FROM_LOW)) == MODIFIER_HIGH_FROM_LOW;
        if (is_one_value && (!reads_low_only || operand.kind > OPERAND_CONSTANT))
            return false;
    }
    return true;
}

/* C and D share a bank, and large ones overlap wholly or not at all. */
static bool matrix_banks_fit(const Measures *measures)
{
    const Instruction *instruction = measures->instruction;
    Operand result = instruction->definitions[0], addend = instruction->sources[2];
    if (target_has(measures->target, GFX908) && (result.kind != OPERAND_AGPR || addend.kind != OPERAND_AGPR))
        return false;
    if (is_constant(addend))
        return true;
    bool overlaps = is_assigned(result) && is_assigned(addend) && registers_overlap(result, addend);
    return addend.kind == result.kind && (!overlaps || result.reg == addend.reg || result.size <= 4);
}

static unsigned constant_bus_limit(const Measures *measures)
{
    const Instruction *instruction = measures->instruction;
    bool is_wide = target_has(measures->target, RDNA) && !(measures->form->properties & FORM_ONE_SCALAR);
    if (instruction->opcode == V_ACCVGPR_WRITE_B32 && target_has(measures->target, GFX908))
        return 0;
    if (instruction->opcode == V_WRITELANE_B32 && is_register(instruction->sources[1]) &&
        instruction->sources[1].reg == REGISTER_M0)
        return 2;
    return 1 + is_wide - !!(measures->description->flags & READS_M0);
}

static bool short_half_fits(const Measures *measures, Operand operand, unsigned half_bit)
{
    if (operand.modifiers & MODIFIER_SELECT_HIGH &&
        !(is_named_half(measures, half_bit) && operand.kind == OPERAND_VGPR))
        return false;
    return !(measures->form->halves & half_bit) || operand.kind != OPERAND_VGPR || !is_assigned(operand) ||
           operand.reg < REGISTER_FIRST_VGPR + LOW_HALF_VGPRS;
}

static bool masks_are_vcc(const Measures *measures)
{
    const Instruction *instruction = measures->instruction;
    const Description *description = measures->description;
    unsigned last = description->definition_count - 1u;
    if (description->sources[2].type == HOLDS_MASK && !may_be_vcc(instruction->sources[2]))
        return false;
    if (last >= instruction->definition_count || description->definitions[last].type != HOLDS_MASK)
        return true;
    return may_be_vcc(instruction->definitions[last]) ||
           (description->flags & WRITES_EXEC && target_has(measures->target, RDNA));
}

/* What VOP1, VOP2 and VOPC ask of the operands, with or without DPP. */
static bool short_operands_fit(const Measures *measures)
{
    const Instruction *instruction = measures->instruction;
    const Description *description = measures->description;
    unsigned second = source_in_place(description, false, 1);
    if (second < MOST_SOURCES && instruction->sources[second].kind != OPERAND_VGPR &&
        description->sources[second].accepts & 1 << OPERAND_VGPR)
        return false;
    if (measures->literal_code && !(description->sources[0].accepts & 1 << OPERAND_SYMBOL))
        return false;
    if (instruction->clamp || instruction->output_modifier || !masks_are_vcc(measures))
        return false;
    if (!measures->form->halves)
        return !(measures->modifiers & MODIFIER_SELECT_HIGH);
    for (unsigned i = 0; i < description->source_count; i++)
        if (!short_half_fits(measures, instruction->sources[i], 1 << i))
            return false;
    return !instruction->definition_count || short_half_fits(measures, instruction->definitions[0], HALF_DEFINITION);
}

/* The bits of Control that a long encoding has a place for. */
static uint32_t long_control_bits(const Measures *measures)
{
    uint32_t properties = measures->form->properties, bits = 0;
    if (measures->description->flags & IS_MATRIX)
        return UINT32_MAX;
    for (const Overlay *overlay = NULL; (overlay = next_overlay(measures->target, properties, overlay));)
        for (const Slot *slot = overlay->slots; slot->width; slot++)
            bits |= (uint32_t)low_mask(slot->width) << slot->shift;
    return bits;
}

static Legality judge_plain_and_long(const Measures *measures)
{
    uint32_t properties = measures->form->properties;
    if (measures->instruction->control.bits && measures->instruction->control.bits & ~long_control_bits(measures))
        return obstructed(OBSTACLE_MODIFIER);
    bool literal_fits_long = !measures->literal_code || (measures->literal_code == CODE_LITERAL &&
                                                         target_has(measures->target, FEATURE_VOP3_LITERAL));
    EncodingSet encodings = literal_fits_long ? properties & FORM_LONG : 0;
    if (properties & FORM_PLAIN && !(measures->modifiers & SIGN_MODIFIERS) && !measures->instruction->control.bits &&
        short_operands_fit(measures))
        encodings |= 1 << ENCODING_PLAIN;
    if (encodings)
        return (Legality){encodings, OBSTACLE_NONE};
    return obstructed(properties & FORM_LONG ? OBSTACLE_LITERAL
                      : measures->modifiers  ? OBSTACLE_MODIFIER
                                             : OBSTACLE_OPERAND_KIND);
}

static Legality judge_sdwa(const Measures *measures)
{
    const Instruction *instruction = measures->instruction;
    const Description *description = measures->description;
    bool is_first_version = target_has(measures->target, GFX8);
    if (!(measures->form->properties & FORM_SDWA))
        return obstructed(OBSTACLE_NO_SUCH_INSTRUCTION);
    if (measures->literal_code)
        return obstructed(OBSTACLE_LITERAL);
    for (unsigned i = 0; i < MINIMUM(description->source_count, 2); i++)
        if (is_first_version && instruction->sources[i].kind != OPERAND_VGPR)
            return obstructed(OBSTACLE_OPERAND_KIND);
    if ((is_first_version || !(description->flags & IS_COMPARE)) && !masks_are_vcc(measures))
        return obstructed(OBSTACLE_OPERAND_KIND);
    bool must_be_whole = description->flags & ACCUMULATES || has_whole_result(description, measures->form);
    if ((is_first_version && instruction->output_modifier) ||
        (must_be_whole && (instruction->control.sdwa.destination || instruction->control.sdwa.unused)))
        return obstructed(OBSTACLE_MODIFIER);
    return (Legality){1 << ENCODING_SDWA, OBSTACLE_NONE};
}

static bool dpp_control_exists(const Measures *measures)
{
    static const struct {
        uint16_t first, last;
        Features families;
    } controls[] = {
        {0x000, 0x0ff, GFX8 | GFX9 | RDNA},
        {0x101, 0x10f, GFX8 | GFX9 | RDNA},
        {0x111, 0x11f, GFX8 | GFX9 | RDNA},
        {0x121, 0x12f, GFX8 | GFX9 | RDNA},
        {0x130, 0x130, GCN},
        {0x134, 0x134, GCN},
        {0x138, 0x138, GCN},
        {0x13c, 0x13c, GCN},
        {0x140, 0x141, GFX8 | GFX9 | RDNA},
        {0x142, 0x143, GCN},
        {0x150, 0x15f, GFX90A | GFX942 | GFX950 | RDNA},
        {0x160, 0x16f, RDNA},
    };
    const Description *description = measures->description;
    Control control = measures->instruction->control;
    if (description->sources[0].size > 1 || description->definitions[0].size > 1) /* 64 bits can only be broadcast */
        return target_has(measures->target, FEATURE_UNIFIED_AGPRS) && control.dpp.control >> 4 == 0x15 &&
               !control.dpp.fetch_inactive;
    for (size_t i = 0; i < COUNT_OF(controls); i++)
        if (control.dpp.control >= controls[i].first && control.dpp.control <= controls[i].last)
            return target_has(measures->target,
                              control.dpp.fetch_inactive ? controls[i].families & RDNA : controls[i].families);
    return false;
}

static Legality judge_dpp(const Measures *measures, bool is_dpp8)
{
    const Instruction *instruction = measures->instruction;
    const Description *description = measures->description;
    uint32_t properties = measures->form->properties;
    if (!(properties & (FORM_DPP | FORM_LONG_DPP)) || properties & OVERLAY_PROPERTIES ||
        !(is_dpp8 ? target_has(measures->target, RDNA) : dpp_control_exists(measures)))
        return obstructed(OBSTACLE_NO_SUCH_INSTRUCTION);
    if (measures->literal_code)
        return obstructed(OBSTACLE_LITERAL);
    bool second_fits = description->source_count < 2 || instruction->sources[1].kind == OPERAND_VGPR ||
                       (instruction->sources[1].kind == OPERAND_SGPR && description->format == FORMAT_VALU &&
                        target_has(measures->target, GFX115 | GFX117 | GFX12));
    if (instruction->sources[0].kind != OPERAND_VGPR || !second_fits)
        return obstructed(OBSTACLE_OPERAND_KIND);
    bool signs_fit_short =
        !(measures->modifiers & SIGN_MODIFIERS) || (!is_dpp8 && description->sources[2].type != HOLDS_MASK);
    bool is_short = properties & FORM_DPP && signs_fit_short && short_operands_fit(measures);
    bool is_long = properties & FORM_LONG_DPP &&
                   !(description->format == FORMAT_VOP3P && description->sources[0].type != HOLDS_MIXED &&
                     measures->modifiers & ~SIGN_MODIFIERS);
    EncodingSet encodings = (is_short << ENCODING_DPP | is_long << ENCODING_LONG_DPP) << is_dpp8;
    return (Legality){encodings, encodings ? OBSTACLE_NONE : OBSTACLE_MODIFIER};
}

static Obstacle check_vector(Measures *measures)
{
    const Instruction *instruction = measures->instruction;
    const Description *description = measures->description;
    uint32_t properties = measures->form->properties;
    Obstacle obstacle = measure_alu_operands(measures);
    if (obstacle)
        return obstacle;
    if (measures->scalars && measures->scalars > constant_bus_limit(measures))
        return OBSTACLE_CONSTANT_BUS;
    if ((instruction->clamp && !(properties & FORM_CLAMP)) ||
        (instruction->output_modifier && !(properties & FORM_OMOD)) ||
        (measures->modifiers && !modifiers_fit(measures)))
        return OBSTACLE_MODIFIER;
    OperandType type = description->sources[0].type;
    if ((type == HOLDS_PACKED_F32 || type == HOLDS_PACKED_B32) && description->format == FORMAT_VOP3P &&
        !packed_halves_fit(measures))
        return OBSTACLE_UNEQUAL_HALVES;
    if ((description->sources[3].type == HOLDS_MASK && !may_be_vcc(instruction->sources[3])) ||
        (measures->form->passes && !matrix_banks_fit(measures)))
        return OBSTACLE_OPERAND_KIND;
    return OBSTACLE_NONE;
}

static Legality judge_vector(Measures *measures)
{
    Obstacle obstacle = check_vector(measures);
    if (obstacle)
        return obstructed(obstacle);
    switch (measures->instruction->encoding) {
    case ENCODING_SDWA: return judge_sdwa(measures);
    case ENCODING_DPP:
    case ENCODING_LONG_DPP: return judge_dpp(measures, false);
    case ENCODING_DPP8:
    case ENCODING_LONG_DPP8: return judge_dpp(measures, true);
    default: return judge_plain_and_long(measures);
    }
}

static bool fits_signed(int64_t value, unsigned bits)
{
    return value == sign_extend((uint64_t)value, bits);
}

static bool fits_unsigned(int64_t value, unsigned bits)
{
    return !((uint64_t)value >> bits);
}

static bool scalar_offset_fits(const Target *target, const Description *description, int64_t offset)
{
    if (target_has(target, GFX6 | GFX7))
        return offset % 4 == 0 && fits_unsigned(offset, target_has(target, GFX6) ? 10 : 31);
    bool is_signed = description->sources[SOURCE_ADDRESS].size == 2 && !target_has(target, GFX8);
    return fits_signed(offset, target_has(target, GFX12) ? 24 : 21) && (is_signed || offset >= 0);
}

static bool flat_offset_fits(const Target *target, Format format, int64_t offset)
{
    if (target_has(target, GFX12))
        return fits_signed(offset, 24);
    if (target_has(target, GFX6 | GFX7 | GFX8) || (format == FORMAT_FLAT && target_has(target, GFX101)))
        return offset == 0;
    /* Up to gfx10.1, scratch goes wrong on some negative offsets. */
    bool is_signed =
        format == FORMAT_GLOBAL || (format == FORMAT_SCRATCH && target_has(target, GFX103 | GFX11 | GFX12));
    return fits_signed(offset, target_has(target, GFX10) ? 12 : 13) && (is_signed || offset >= 0);
}

bool offset_fits(const Target *target, Opcode opcode, int64_t offset)
{
    const Description *description = describe(opcode);
    switch (description->format) {
    case FORMAT_SMEM: return scalar_offset_fits(target, description, offset);
    case FORMAT_LDS: return fits_unsigned(offset, 16);
    case FORMAT_FLAT:
    case FORMAT_GLOBAL:
    case FORMAT_SCRATCH: return flat_offset_fits(target, description->format, offset);
    case FORMAT_BUFFER:
    case FORMAT_TYPED_BUFFER: return fits_unsigned(offset, target_has(target, GFX12) ? 23 : 12);
    }
    if (description->immediate == IMMEDIATE_SIGNED || description->immediate == IMMEDIATE_BRANCH)
        return fits_signed(offset, 16);
    return description->immediate ? fits_unsigned(offset, 16) : offset == 0;
}

static bool is_present(const Instruction *instruction, unsigned source)
{
    return source < instruction->source_count && instruction->sources[source].kind != OPERAND_NONE;
}

static bool buffer_addressing_exists(const Measures *measures)
{
    const Instruction *instruction = measures->instruction;
    Control control = instruction->control;
    Operand offset = instruction->sources[SOURCE_SCALAR];
    bool has_lane_offset = control.memory.has_offset || control.memory.has_index;
    if (is_constant(offset) &&
        (target_has(measures->target, GFX12) ? offset.value != 0
                                             : !is_inline_constant(measures->target, HOLDS_B32, offset.value)))
        return false;
    if (control.memory.address64 && (has_lane_offset || !target_has(measures->target, GFX6 | GFX7)))
        return false;
    if (control.memory.to_lds && !(measures->form->properties & FORM_TO_LDS))
        return false;
    bool has_result = instruction->definition_count && is_register(instruction->definitions[0]);
    if (measures->description->definition_count && !is_atomic(measures->description) &&
        has_result == control.memory.to_lds)
        return false;
    return is_present(instruction, SOURCE_ADDRESS) == (has_lane_offset || control.memory.address64);
}

static bool addressing_exists(const Measures *measures)
{
    const Target *target = measures->target;
    const Instruction *instruction = measures->instruction;
    bool has_vector = is_present(instruction, SOURCE_ADDRESS), has_scalar = is_present(instruction, SOURCE_SCALAR);
    switch (measures->description->format) {
    case FORMAT_SMEM:
        if (is_prefetch(measures->description))
            return instruction->sources[SOURCE_DATA].value < 32;
        return !has_scalar || !instruction->offset || target_has(target, GFX9 | RDNA);
    case FORMAT_LDS:
        return !(measures->description->flags & NEEDS_GDS) || !target_has(target, FEATURE_ALIGNED_VGPR_TUPLES) ||
               !is_assigned(instruction->sources[0]) || instruction->sources[0].reg % 2 == 0;
    case FORMAT_EXPORT: return !string_is(word_at(export_targets, 1 + instruction->control.export.target), "-");
    case FORMAT_TENSOR: return is_present(instruction, 2) == is_present(instruction, 3);
    case FORMAT_FLAT: return !has_scalar || target_has(target, GFX125);
    case FORMAT_SCRATCH:
        return has_vector != has_scalar || target_has(target, FEATURE_ARCHITECTED_SCRATCH | (has_vector ? 0 : GFX103));
    case FORMAT_BUFFER:
    case FORMAT_TYPED_BUFFER: return buffer_addressing_exists(measures);
    default: return true;
    }
}

/* Data and result are in one bank, which may be the AGPRs where they share the VGPRs' file. */
static Obstacle check_memory_operand(const Measures *measures, const OperandDescription *description, Operand operand,
                                     OperandKind bank)
{
    if (operand.kind == OPERAND_NONE || description->type == HOLDS_NOTHING)
        return description->accepts & 1 << OPERAND_NONE ? OBSTACLE_NONE : OBSTACLE_OPERAND_KIND;
    if (description->accepts & 1 << OPERAND_VGPR ? operand.kind != bank : !(description->accepts >> operand.kind & 1))
        return OBSTACLE_OPERAND_KIND;
    return is_register(operand) ? check_register(measures, description, operand) : OBSTACLE_NONE;
}

static bool atomic_policy_exists(const Measures *measures)
{
    unsigned cache = measures->instruction->control.memory.cache,
             streaming_to_system = CACHE_SLC | 3 << CACHE_SCOPE_SHIFT;
    if (target_has(measures->target, GFX12))
        return (cache & streaming_to_system) != streaming_to_system;
    return !(cache & (target_has(measures->target, GFX90A) ? CACHE_SC1 : CACHE_DLC));
}

static Legality judge_memory(const Measures *measures)
{
    const Instruction *instruction = measures->instruction;
    const Description *description = measures->description;
    Operand result =
        instruction->definition_count && description->definition_count ? instruction->definitions[0] : (Operand){0};
    bool has_agprs = result.kind == OPERAND_AGPR || (description->source_count > SOURCE_DATA &&
                                                     instruction->sources[SOURCE_DATA].kind == OPERAND_AGPR);
    OperandKind bank = has_agprs && !(description->flags & STORES && is_register(result)) &&
                               target_has(measures->target, FEATURE_UNIFIED_AGPRS)
                           ? OPERAND_AGPR
                           : OPERAND_VGPR;
    Obstacle obstacle = description->definition_count
                            ? check_memory_operand(measures, description->definitions, result, bank)
                            : OBSTACLE_NONE;
    for (unsigned i = 0; i < description->source_count && !obstacle; i++) {
        Operand operand = i < instruction->source_count ? instruction->sources[i] : (Operand){0};
        obstacle = check_memory_operand(measures, &description->sources[i], operand,
                                        i == SOURCE_ADDRESS ? OPERAND_VGPR : bank);
    }
    if (obstacle)
        return obstructed(obstacle);
    if (result.kind != OPERAND_NONE && measures->form->properties & FORM_NO_RETURN)
        return obstructed(OBSTACLE_NO_SUCH_INSTRUCTION);
    if (is_atomic(description) && !atomic_policy_exists(measures))
        return obstructed(OBSTACLE_MODIFIER);
    if (description->source_count && !addressing_exists(measures))
        return obstructed(OBSTACLE_OPERAND_KIND);
    if (instruction->offset && !offset_fits(measures->target, instruction->opcode, instruction->offset))
        return obstructed(OBSTACLE_OFFSET);
    return (Legality){1 << ENCODING_PLAIN, OBSTACLE_NONE};
}

static __attribute__((noinline)) Legality judge(const Target *target, const Instruction *instruction)
{
    const Description *description = describe(instruction->opcode);
    Measures measures = {.target = target,
                         .instruction = instruction,
                         .description = description,
                         .form = form_of(target, instruction->opcode)};
    if (description->format == FORMAT_PSEUDO)
        return (Legality){1 << ENCODING_PLAIN, OBSTACLE_NONE};
    if (!has_opcode(target, instruction->opcode))
        return obstructed(OBSTACLE_NO_SUCH_INSTRUCTION);
    if (is_vector_arithmetic(description))
        return judge_vector(&measures);
    return description->format < FORMAT_SMEM ? judge_scalar(&measures) : judge_memory(&measures);
}

/* The one source that is no VGPR may be an SGPR or any constant. */
static inline bool is_ordinary_scalar(Operand operand)
{
    return (operand.kind == OPERAND_SGPR && operand.size == 1) || operand.kind == OPERAND_CONSTANT;
}

/* The short way: what `judge` would allow, or 0 if anything is out of the ordinary. */
static inline EncodingSet ordinary_encodings(const Target *target, const Instruction *instruction)
{
    const Description *description = describe(instruction->opcode);
    const Form *form = form_of(target, instruction->opcode);
    Operand result = instruction->definitions[0];
    if (!(description->flags & IS_ORDINARY) || form->properties & (FORM_TRUE16_ONLY | FORM_OPTIONAL) || form->halves ||
        instruction->encoding > ENCODING_LONG || instruction->clamp || instruction->output_modifier ||
        instruction->control.bits || instruction->source_count < description->source_count ||
        !instruction->definition_count || !is_one_vgpr(result) || result.modifiers)
        return 0;
    EncodingSet encodings = form->properties & (FORM_PLAIN | FORM_LONG);
    unsigned scalars = 0;
    for (unsigned i = 0; i < description->source_count; i++) {
        Operand source = instruction->sources[i];
        if (source.modifiers)
            encodings &= source.modifiers & ~description->sources[i].modifiers ? 0 : FORM_LONG;
        if (is_one_vgpr(source))
            continue;
        if (scalars++ || !is_ordinary_scalar(source) || !(description->sources[i].accepts & 1 << OPERAND_SYMBOL))
            return 0;
        if (i == 1)
            encodings &= FORM_LONG;
        if (is_constant(source) && !target_has(target, FEATURE_VOP3_LITERAL) &&
            constant_code(target, instruction, i).code == CODE_LITERAL)
            encodings &= FORM_PLAIN;
    }
    return description->flags & ACCUMULATES && !may_share_registers(result, instruction->sources[2]) ? 0 : encodings;
}

Legality legal_encodings(const Target *target, const Instruction *instruction)
{
    EncodingSet encodings = ordinary_encodings(target, instruction);
    return encodings ? (Legality){encodings, OBSTACLE_NONE} : judge(target, instruction);
}

const char *obstacle_text(Obstacle obstacle)
{
    static const char *const texts[] = {
        [OBSTACLE_NONE] = "nothing",
        [OBSTACLE_NO_SUCH_INSTRUCTION] = "the target lacks this form of the instruction",
        [OBSTACLE_OPERAND_KIND] = "an operand is of the wrong kind or size",
        [OBSTACLE_LITERAL] = "there is no room for the literal",
        [OBSTACLE_CONSTANT_BUS] = "the constant bus is full",
        [OBSTACLE_MODIFIER] = "the instruction does not take the modifier",
        [OBSTACLE_UNEQUAL_HALVES] = "a scalar gives one value to both halves",
        [OBSTACLE_ALIGNMENT] = "a register tuple is not aligned",
        [OBSTACLE_OFFSET] = "the offset is out of range",
    };
    return texts[obstacle];
}

bool is_retired_matrix_opcode(const Target *target, Opcode opcode)
{
    return target_has(target, FEATURE_ONLY_LARGE_WMMA) && forms[trailing_zeros(GFX120)][opcode].properties;
}
