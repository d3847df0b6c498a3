/* From an instruction to its fields, and from those to words. */
#include "isa/codec.h"
#include "isa/layout.h"

typedef struct {
    const Target *target;
    const Instruction *instruction;
    const Description *description;
    const Form *form;
    uint32_t *fields;
    unsigned literal_words;
    uint64_t literal;
} Encoder;

static inline uint32_t slot_bits(Slot slot, const uint32_t *fields)
{
    return (fields[slot.field] >> slot.shift & (uint32_t)((UINT64_C(1) << slot.width) - 1)) << slot.position % 32;
}

static void pack(const Slot *slot, const uint32_t *fields, uint32_t *words)
{
    for (; slot->width; slot++)
        if (fields[slot->field])
            words[slot->position / 32] |= slot_bits(*slot, fields);
}

/* Returns the word after the shape. */
static uint32_t *pack_shape(const Encoder *encoder, Shape shape, uint32_t *words)
{
    const Layout *layout = layout_of(encoder->target, shape);
    words[0] |= layout->fixed_bits;
    pack(layout->slots, encoder->fields, words);
    return words + layout->words;
}

static unsigned literal_words(unsigned code)
{
    return code == CODE_LITERAL ? 1 : code == CODE_WIDE_LITERAL ? 2 : 0;
}

static inline unsigned source_code(Encoder *encoder, unsigned source)
{
    Operand operand = encoder->instruction->sources[source];
    if (LIKELY(is_register(operand)))
        return register_code(encoder->target, operand.reg);
    if (operand.kind == OPERAND_NONE)
        return 0;
    ConstantCode constant = constant_code(encoder->target, encoder->instruction, source);
    if (literal_words(constant.code)) {
        encoder->literal = constant.literal;
        encoder->literal_words = literal_words(constant.code);
    }
    return constant.code;
}

static bool has_result(const Encoder *encoder)
{
    const Instruction *instruction = encoder->instruction;
    return encoder->description->definition_count && instruction->definition_count &&
           is_register(instruction->definitions[0]);
}

static bool is_absent(const Encoder *encoder, unsigned source)
{
    return source >= encoder->instruction->source_count || encoder->instruction->sources[source].kind == OPERAND_NONE;
}

/* Fills in the definition, the sources that have places, and the literal. */
static void encode_alu_operands(Encoder *encoder, bool is_long)
{
    const Description *description = encoder->description;
    if (has_result(encoder))
        encoder->fields[FIELD_RESULT] = register_code(encoder->target, encoder->instruction->definitions[0].reg);
    for (unsigned place = 0; place < MINIMUM(description->source_count, 3); place++) {
        Operand operand = encoder->instruction->sources[place];
        if (LIKELY(place < 2 && is_register(operand))) {
            encoder->fields[FIELD_SOURCE_0 + place] = register_code(encoder->target, operand.reg);
            continue;
        }
        unsigned source = source_in_place(description, is_long, place);
        if (source < MOST_SOURCES)
            encoder->fields[FIELD_SOURCE_0 + place] = source_code(encoder, source);
        if (source != place && is_always_literal(&description->sources[place]))
            source_code(encoder, place);
    }
}

static inline bool has_immediate_as_source(const Description *description)
{
    return description->immediate && (description->format == FORMAT_SOP1 || description->format == FORMAT_SOPC);
}

static void encode_scalar(Encoder *encoder)
{
    const Description *description = encoder->description;
    encode_alu_operands(encoder, false);
    if (has_immediate_as_source(description))
        encoder->fields[FIELD_SOURCE_0 + description->source_count] = encoder->fields[FIELD_OFFSET];
}

/* The short encodings name a high half by the top bit of the register's number. */
static void encode_short_halves(Encoder *encoder)
{
    const Instruction *instruction = encoder->instruction;
    if (instruction->definitions[0].modifiers & MODIFIER_SELECT_HIGH && has_result(encoder))
        encoder->fields[FIELD_RESULT] |= 0x80;
    for (unsigned place = 0; place < 2; place++) {
        unsigned source = source_in_place(encoder->description, false, place);
        if (source < MOST_SOURCES && instruction->sources[source].modifiers & MODIFIER_SELECT_HIGH)
            encoder->fields[FIELD_SOURCE_0 + place] |= 0x80;
    }
}

static void encode_modifiers(Encoder *encoder)
{
    const Instruction *instruction = encoder->instruction;
    uint32_t *fields = encoder->fields, properties = encoder->form->properties;
    bool is_mixed = encoder->description->sources[0].type == HOLDS_MIXED;
    bool has_reuse = (properties & (FORM_REUSE | FORM_SCALED)) == FORM_REUSE;
    fields[FIELD_OP_SEL_HIGH] = is_mixed || properties & FORM_FORMATS ? 0 : has_reuse ? 3 : 7;
    for (unsigned i = 0; i < MINIMUM(encoder->description->source_count, 3); i++) {
        unsigned modifiers = instruction->sources[i].modifiers;
        if (!modifiers)
            continue;
        fields[FIELD_NEG] |= !!(modifiers & MODIFIER_NEG) << i;
        fields[FIELD_ABS] |= !!(modifiers & (MODIFIER_ABS | MODIFIER_NEG_HIGH)) << i;
        fields[FIELD_OP_SEL] |= !!(modifiers & MODIFIER_SELECT_HIGH) << i;
        fields[FIELD_OP_SEL_HIGH] ^= !!(modifiers & (MODIFIER_HIGH_FROM_LOW | MODIFIER_MIX_F16)) << i;
        fields[FIELD_SIGN_EXTEND] |= !!(modifiers & MODIFIER_SIGN_EXTEND) << i;
    }
    if (encoder->description->flags & ACCUMULATES)
        fields[FIELD_OP_SEL] &= 3;
    if (has_result(encoder) && instruction->definitions[0].modifiers & MODIFIER_SELECT_HIGH)
        fields[FIELD_OP_SEL] |= 8;
    fields[FIELD_CLAMP] = instruction->clamp;
    fields[FIELD_OMOD] = instruction->output_modifier;
}

static void encode_matrix_banks(Encoder *encoder)
{
    const Instruction *instruction = encoder->instruction;
    bool has_choice = target_has(encoder->target, FEATURE_UNIFIED_AGPRS);
    encoder->fields[FIELD_AGPRS] = (has_choice && instruction->definitions[0].kind == OPERAND_AGPR) |
                                   (instruction->sources[0].kind == OPERAND_AGPR) << 1 |
                                   (instruction->sources[1].kind == OPERAND_AGPR) << 2;
    if (encoder->form->properties & FORM_SCALED)
        encoder->fields[FIELD_CONTROL] |= 1 << BIT_ABID;
}

static uint32_t *encode_scales(Encoder *encoder, uint32_t *words)
{
    enum { THIRD_SOURCE_SHIFT = 18 };
    uint32_t *fields = encoder->fields, own_opcode = fields[FIELD_OPCODE];
    fields[FIELD_OPCODE] = scale_prefix_opcode(encoder->target, encoder->instruction->opcode);
    fields[FIELD_SOURCE_3] = source_code(encoder, 3);
    fields[FIELD_SOURCE_4] = source_code(encoder, 4);
    words = pack_shape(encoder, SHAPE_SCALES, words);
    if (target_has(encoder->target, FEATURE_BLANK_SOURCES)) /* elsewhere the prefix's third source is v0 */
        words[-1] ^= (CODE_FIRST_VGPR ^ CODE_ZERO) << THIRD_SOURCE_SHIFT;
    fields[FIELD_OPCODE] = own_opcode;
    return words;
}

/* The hardware numbers the bytes from 0, and the whole register last. */
static unsigned sdwa_select(unsigned select)
{
    return (select + 6) % 7;
}

static Shape encode_sdwa(Encoder *encoder)
{
    uint32_t *fields = encoder->fields;
    const Description *description = encoder->description;
    Control control = encoder->instruction->control;
    bool has_second = description->source_count > 1;
    control.sdwa.sources[0] = sdwa_select(control.sdwa.sources[0]);
    control.sdwa.sources[1] = has_second ? sdwa_select(control.sdwa.sources[1]) : 0;
    control.sdwa.destination = sdwa_select(control.sdwa.destination);
    fields[FIELD_CONTROL] = control.bits;
    fields[FIELD_SCALAR_SOURCES] =
        (fields[FIELD_SOURCE_0] < CODE_FIRST_VGPR) | (has_second && fields[FIELD_SOURCE_1] < CODE_FIRST_VGPR) << 1;
    if (!(description->flags & IS_COMPARE))
        return SHAPE_SDWA;
    fields[FIELD_PRESENT] =
        has_result(encoder) && fields[FIELD_RESULT] != REGISTER_VCC && fields[FIELD_RESULT] != REGISTER_EXEC;
    if (!fields[FIELD_PRESENT])
        fields[FIELD_RESULT] = 0;
    return SHAPE_SDWA_COMPARE;
}

/* Moves source 0 to the word of SDWA or DPP, and returns that word's shape. */
static Shape encode_extension(Encoder *encoder)
{
    uint32_t *fields = encoder->fields;
    unsigned encoding = encoder->instruction->encoding, code = CODE_DPP;
    Shape shape = encoding == ENCODING_DPP ? SHAPE_DPP : SHAPE_LONG_DPP;
    if (encoding == ENCODING_SDWA) {
        shape = encode_sdwa(encoder);
        code = CODE_SDWA;
    } else if (encoding == ENCODING_DPP8 || encoding == ENCODING_LONG_DPP8) {
        shape = SHAPE_DPP8;
        code = CODE_DPP8 + encoder->instruction->control.dpp8.fetch_inactive;
    }
    fields[FIELD_EXTENDED] = fields[FIELD_SOURCE_0];
    fields[FIELD_SOURCE_0] = code;
    return shape;
}

static void blank_unused_sources(Encoder *encoder)
{
    for (unsigned place = 0; place < 3; place++)
        if (place >= encoder->description->source_count ||
            source_in_place(encoder->description, true, place) >= MOST_SOURCES)
            encoder->fields[FIELD_SOURCE_0 + place] = CODE_ZERO;
}

static uint32_t *encode_vector(Encoder *encoder, Shape shape, uint32_t *words)
{
    const Instruction *instruction = encoder->instruction;
    uint32_t properties = encoder->form->properties;
    bool is_long = shape < SHAPE_VOP1 || shape > SHAPE_VOPC, is_extended = instruction->encoding > ENCODING_LONG;
    encode_alu_operands(encoder, is_long);
    if (target_has(encoder->target, FEATURE_BLANK_SOURCES) && is_long &&
        (!is_extended || encoder->description->flags & WRITES_EXEC))
        blank_unused_sources(encoder);
    if (!is_long && encoder->form->halves)
        encode_short_halves(encoder);
    if (is_long || is_extended)
        encode_modifiers(encoder);
    if (shape == SHAPE_VOP3_CARRY)
        encoder->fields[FIELD_CARRY] = register_code(encoder->target, instruction->definitions[1].reg);
    if (encoder->description->flags & WRITES_EXEC && target_has(encoder->target, RDNA))
        encoder->fields[FIELD_RESULT] = REGISTER_EXEC;
    if (shape == SHAPE_MFMA)
        encode_matrix_banks(encoder);
    if (properties & FORM_SCALED)
        words = encode_scales(encoder, words);
    if (is_extended) {
        Shape extension = encode_extension(encoder);
        return pack_shape(encoder, extension, pack_shape(encoder, shape, words));
    }
    if (is_long && properties & OVERLAY_PROPERTIES)
        for (const Overlay *overlay = NULL; (overlay = next_overlay(encoder->target, properties, overlay));)
            pack(overlay->slots, encoder->fields, words);
    return pack_shape(encoder, shape, words);
}

static void start(Encoder *encoder, const Instruction *instruction)
{
    encoder->instruction = instruction;
    encoder->description = describe(instruction->opcode);
    encoder->form = form_of(encoder->target, instruction->opcode);
    memset(encoder->fields, 0, sizeof(Fields));
    encoder->fields[FIELD_OFFSET] = (uint32_t)instruction->offset;
    encoder->fields[FIELD_CONTROL] = instruction->control.bits;
    encoder->fields[FIELD_ONES] = UINT32_MAX;
}

static uint32_t *encode_dual_half(Encoder *encoder, const Instruction *half, Shape shape, uint32_t *words)
{
    start(encoder, half);
    encoder->fields[FIELD_OPCODE] = encoder->form->dual_number;
    encode_alu_operands(encoder, true);
    encode_modifiers(encoder);
    if (encoder->form->properties & FORM_TRUTH_TABLE)
        encoder->fields[FIELD_SOURCE_2] = half->control.alu.truth_table;
    return pack_shape(encoder, shape, words);
}

static uint32_t *encode_dual(Encoder *encoder, const Instruction *pair, uint32_t *words)
{
    bool is_long = pair->encoding == ENCODING_LONG_DUAL;
    encode_dual_half(encoder, &pair[0], SHAPE_FIRST_OF_DUAL + is_long, words);
    return encode_dual_half(encoder, &pair[1], SHAPE_SECOND_OF_DUAL + is_long, words);
}

static bool has_literal_offset(const Target *target, const Instruction *instruction)
{
    return target_has(target, GFX7) && (uint32_t)instruction->offset / 4 > 0xff;
}

static void encode_scalar_offset(Encoder *encoder)
{
    uint32_t *fields = encoder->fields;
    bool has_register = !is_absent(encoder, SOURCE_SCALAR);
    if (is_prefetch(encoder->description))
        fields[FIELD_DATA] = encoder->instruction->sources[SOURCE_DATA].value;
    if (target_has(encoder->target, RDNA)) {
        if (!has_register)
            fields[FIELD_SCALAR] = register_code(encoder->target, REGISTER_NULL);
    } else if (has_register && !fields[FIELD_OFFSET]) {
        fields[FIELD_OFFSET] = fields[FIELD_SCALAR];
        fields[FIELD_SCALAR] = 0;
    } else if (has_literal_offset(encoder->target, encoder->instruction)) {
        encoder->literal = fields[FIELD_OFFSET] / 4;
        encoder->literal_words = 1;
        fields[FIELD_OFFSET] = CODE_LITERAL;
    } else {
        fields[FIELD_PRESENT] = 1 | has_register << 1;
        fields[FIELD_OFFSET] /= target_has(encoder->target, GFX6 | GFX7) ? 4 : 1;
    }
}

static void encode_flat_address(Encoder *encoder)
{
    const Target *target = encoder->target;
    Format format = encoder->description->format;
    bool has_vector = !is_absent(encoder, SOURCE_ADDRESS), has_null = target_has(target, RDNA);
    encoder->fields[FIELD_PRESENT] = format == FORMAT_SCRATCH && has_vector;
    if (encoder->description->flags & IS_ASYNCHRONOUS && encoder->description->flags & FILLS_LDS) {
        encoder->fields[FIELD_RESULT] = encoder->fields[FIELD_DATA];
        encoder->fields[FIELD_DATA] = 0;
    }
    if (!is_absent(encoder, SOURCE_SCALAR) || (format == FORMAT_FLAT && !has_null))
        return;
    bool is_null = has_null && (format != FORMAT_SCRATCH || has_vector || target_has(target, GFX11 | GFX12));
    encoder->fields[FIELD_SCALAR] = is_null ? register_code(target, REGISTER_NULL) : 0x7f;
}

/* gfx12 lists address registers one by one; the last that there is room for starts a tuple of all the rest. */
static void encode_image_addresses(Encoder *encoder)
{
    Operand address = encoder->instruction->sources[SOURCE_ADDRESS];
    for (unsigned i = 0; i < MINIMUM(address.size, 4); i++)
        encoder->fields[FIELD_ADDRESSES] |= ((address.reg + i) & 0xff) << 8 * i;
    encoder->fields[FIELD_FIFTH_ADDRESS] = address.size > 4 ? address.reg + 4 : 0;
}

static void encode_memory(Encoder *encoder)
{
    const Instruction *instruction = encoder->instruction;
    const Description *description = encoder->description;
    uint32_t *fields = encoder->fields;
    for (unsigned i = 0; i < MINIMUM(description->source_count, instruction->source_count); i++) {
        if (description->sources[i].type == HOLDS_NOTHING)
            continue;
        fields[FIELD_SOURCE_0 + i] = source_code(encoder, i);
        fields[FIELD_AGPRS] |= instruction->sources[i].kind == OPERAND_AGPR;
    }
    if (has_result(encoder)) {
        fields[FIELD_RESULT] = register_code(encoder->target, instruction->definitions[0].reg);
        fields[FIELD_AGPRS] |= instruction->definitions[0].kind == OPERAND_AGPR;
        fields[FIELD_CONTROL] |= is_atomic(description) ? CACHE_GLC : 0;
    }
    switch (description->format) {
    case FORMAT_SMEM:
        if (description->source_count)
            encode_scalar_offset(encoder);
        break;
    case FORMAT_LDS: fields[FIELD_CONTROL] |= description->flags & NEEDS_GDS ? 1 << BIT_GDS : 0; break;
    case FORMAT_FLAT:
    case FORMAT_GLOBAL:
    case FORMAT_SCRATCH: encode_flat_address(encoder); break;
    case FORMAT_BUFFER:
    case FORMAT_TYPED_BUFFER:
        if (fields[FIELD_SCALAR] == CODE_ZERO && target_has(encoder->target, GFX12))
            fields[FIELD_SCALAR] = REGISTER_NULL;
        break;
    case FORMAT_EXPORT:
        for (unsigned i = 0; i < description->source_count; i++)
            fields[FIELD_PRESENT] |= !is_absent(encoder, i) << i;
        break;
    case FORMAT_IMAGE: encode_image_addresses(encoder); break;
    case FORMAT_TENSOR:
        if (is_absent(encoder, 2))
            fields[FIELD_SOURCE_2] = fields[FIELD_SOURCE_3] = REGISTER_NULL;
    }
}

static uint32_t *encode_single(Encoder *encoder, const Instruction *instruction, uint32_t *words)
{
    start(encoder, instruction);
    Shape shape = shape_of(encoder->target, instruction->opcode, is_long_encoding(instruction->encoding));
    encoder->fields[FIELD_OPCODE] = opcode_field(encoder->target, instruction->opcode, shape);
    if (is_vector_arithmetic(encoder->description))
        return encode_vector(encoder, shape, words);
    if (encoder->description->format < FORMAT_SMEM)
        encode_scalar(encoder);
    else
        encode_memory(encoder);
    return pack_shape(encoder, shape, words);
}

static bool is_dual(const Instruction *instruction)
{
    return instruction->encoding == ENCODING_DUAL || instruction->encoding == ENCODING_LONG_DUAL;
}

/* Whether a word's fields are simply the operands in their order. */
static inline bool has_direct_fields(const Description *description, const Form *form)
{
    return !form->halves && !has_immediate_as_source(description) && !(description->flags & HAS_FIXED_LITERAL);
}

/* The short way for most instructions. Such a layout has at most four slots, of these fields. */
static inline uint32_t encode_word(Encoder *encoder, const Layout *layout)
{
    const Instruction *instruction = encoder->instruction;
    unsigned sources = encoder->description->source_count;
    uint32_t fields[FIELD_COUNT];
    fields[FIELD_OPCODE] = encoder->form->number;
    fields[FIELD_OFFSET] = (uint32_t)instruction->offset;
    fields[FIELD_RESULT] = has_result(encoder) ? register_code(encoder->target, instruction->definitions[0].reg) : 0;
    fields[FIELD_SOURCE_0] = sources > 0 ? source_code(encoder, 0) : 0;
    fields[FIELD_SOURCE_1] = sources > 1 ? source_code(encoder, 1) : 0;
    return layout->fixed_bits | slot_bits(layout->slots[0], fields) | slot_bits(layout->slots[1], fields) |
           slot_bits(layout->slots[2], fields) | slot_bits(layout->slots[3], fields);
}

unsigned encode_instruction(const Target *target, const Instruction *instruction,
                            uint32_t words[MOST_INSTRUCTION_WORDS])
{
    Fields fields;
    Encoder encoder = {
        target, instruction, describe(instruction->opcode), form_of(target, instruction->opcode), fields.of, 0, 0};
    const Layout *layout = one_word_layout(encoder.description, encoder.form, instruction->encoding);
    uint32_t *end = words;
    memset(words, 0, MOST_INSTRUCTION_WORDS * sizeof *words);
    if (layout && has_direct_fields(encoder.description, encoder.form))
        *end++ = encode_word(&encoder, layout);
    else
        end = (is_dual(instruction) ? encode_dual : encode_single)(&encoder, instruction, words);
    for (unsigned i = 0; i < encoder.literal_words; i++)
        *end++ = (uint32_t)(encoder.literal >> 32 * i);
    return (unsigned)(end - words);
}

static unsigned literal_words_of(const Target *target, const Instruction *instruction)
{
    unsigned words = 0;
    for (unsigned i = 0; i < describe(instruction->opcode)->source_count && !words; i++)
        if (instruction->sources[i].kind >= OPERAND_CONSTANT)
            words = literal_words(constant_code(target, instruction, i).code);
    return words;
}

unsigned encoded_words(const Target *target, const Instruction *instruction)
{
    if (one_word_layout(describe(instruction->opcode), form_of(target, instruction->opcode), instruction->encoding))
        return 1 + literal_words_of(target, instruction);
    if (instruction->encoding == ENCODING_LONG_DUAL)
        return 3;
    if (instruction->encoding == ENCODING_DUAL)
        return 2 + (literal_words_of(target, instruction) | literal_words_of(target, instruction + 1));
    Format format = describe(instruction->opcode)->format;
    unsigned words =
        layout_of(target, shape_of(target, instruction->opcode, is_long_encoding(instruction->encoding)))->words;
    if (format == FORMAT_SMEM || format > FORMAT_VOP3P)
        return words + (format == FORMAT_SMEM && has_literal_offset(target, instruction));
    return words + (instruction->encoding > ENCODING_LONG) + literal_words_of(target, instruction) +
           (form_of(target, instruction->opcode)->properties & FORM_SCALED ? 2 : 0);
}
