/* The generated tables, and the questions that only they answer. */
#include "isa/table.h"

/* The letters of instructions.table. */
enum {
    ACCEPTS_S = 1 << OPERAND_SGPR,
    ACCEPTS_V = 1 << OPERAND_VGPR,
    ACCEPTS_A = 1 << OPERAND_AGPR,
    ACCEPTS_C = 1 << OPERAND_CONSTANT | 1 << OPERAND_CONSTANT_HIGH | 1 << OPERAND_CONSTANT_WIDE,
    ACCEPTS_L = ACCEPTS_C | 1 << OPERAND_SYMBOL,
};

#include "isa/tables.inc"

const char *opcode_name(Opcode opcode)
{
    return mnemonics + canonical_mnemonics[opcode];
}

const char *opcode_mnemonic(const Target *target, Opcode opcode)
{
    unsigned own = form_of(target, opcode)->mnemonic;
    return own ? mnemonics + own : opcode_name(opcode);
}

static int compare_spelling(unsigned index, String mnemonic)
{
    const char *text = mnemonics + spellings[index].mnemonic;
    size_t length = strlen(text);
    int order = memcmp(text, mnemonic.bytes, MINIMUM(length, mnemonic.length));
    return order ? order : (length > mnemonic.length) - (length < mnemonic.length);
}

/* The target's own spelling wins. Failing that, another family's name for an operation that it has will do. */
Opcode opcode_by_mnemonic(const Target *target, String mnemonic)
{
    unsigned low = 0, high = mnemonic.length ? SPELLING_COUNT : 0;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (compare_spelling(middle, mnemonic) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    Opcode found = OPCODE_NONE;
    for (; mnemonic.length && low < SPELLING_COUNT && compare_spelling(low, mnemonic) == 0; low++) {
        const Form *form = form_of(target, spellings[low].opcode);
        bool is_spelt_as_load = describe(spellings[low].opcode)->flags & FILLS_LDS &&
                                canonical_mnemonics[spellings[low].opcode] != spellings[low].mnemonic;
        if (form->mnemonic == spellings[low].mnemonic && !is_spelt_as_load)
            return spellings[low].opcode;
        if (form->properties && !is_spelt_as_load)
            found = spellings[low].opcode;
    }
    return found;
}

/* The formats are fp8, bf8, fp6, bf6 and fp4, and a register holds so many quarters of what it would at 8 bits. */
static unsigned scale_by_format(unsigned size, unsigned format)
{
    return size * (format < 2 ? 4 : format < 4 ? 3 : 2) / 4;
}

/* The table has the sizes of gfx12 in wave32. gfx11 repeats A and B in every 16 lanes, and never packs C and D. */
static unsigned matrix_size(const Target *target, const Instruction *instruction, const OperandDescription *operand)
{
    const OperandDescription *sources = describe(instruction->opcode)->sources;
    bool is_a = operand == &sources[0], is_factor = is_a || operand == &sources[1];
    Control control = instruction->control;
    if (target_has(target, GFX950))
        return scale_by_format(8, is_a ? control.matrix.cbsz : control.matrix.blgp);
    if (form_of(target, instruction->opcode)->properties & FORM_FORMATS)
        return scale_by_format(16, is_a ? control.matrix.a_format : control.matrix.b_format);
    if (target_has(target, FEATURE_REPEATED_FACTORS))
        return is_factor ? 2u * operand->usual_size : 8 / mask_size(target);
    return (unsigned)divide_up(operand->usual_size, mask_size(target));
}

static unsigned image_size(const Target *target, const Instruction *instruction, const OperandDescription *operand)
{
    const Description *description = describe(instruction->opcode);
    Control control = instruction->control;
    if (operand == &description->sources[SOURCE_ADDRESS])
        return 0;
    if (operand == &description->sources[SOURCE_RESOURCE])
        return 8;
    unsigned values = description->flags & GATHERS ? 4 : MAXIMUM(1, count_ones(control.image.mask));
    bool is_packed = control.image.data16 && !target_has(target, GFX8);
    return (is_packed ? (values + 1) / 2 : values) + control.image.texture_fail;
}

unsigned operand_size(const Target *target, const Instruction *instruction, const OperandDescription *operand)
{
    const Description *description = describe(instruction->opcode);
    Control control = instruction->control;
    bool is_buffer = description->format == FORMAT_BUFFER || description->format == FORMAT_TYPED_BUFFER;
    bool has_status = is_buffer && operand == description->definitions && control.memory.texture_fail;
    if (operand->size || operand->type == HOLDS_NOTHING)
        return operand->size + has_status;
    if (operand->type == HOLDS_MASK)
        return mask_size(target);
    if (description->flags & IS_MATRIX)
        return matrix_size(target, instruction, operand);
    if (description->format == FORMAT_IMAGE)
        return image_size(target, instruction, operand);
    if (is_buffer && operand != &description->sources[SOURCE_ADDRESS]) /* values of 16 bits */
        return (target_has(target, FEATURE_PACKED_D16) ? (operand->usual_size + 1u) / 2 : operand->usual_size) +
               has_status;
    if (is_buffer)
        return control.memory.address64 ? 2 : control.memory.has_index + control.memory.has_offset;
    if (operand == &description->sources[SOURCE_ADDRESS])
        return instruction->sources[SOURCE_SCALAR].kind == OPERAND_NONE ? 2 : 1;
    return operand->usual_size / mask_size(target); /* a transposing load */
}
