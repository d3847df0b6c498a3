/* Intrinsics that are one instruction, whose operands and fields the letters of their rows describe. */
#include "machine/select/intrinsics.h"
#include "analysis/dependence.h"
#include "isa/operand_code.h"
#include "lower/memory_opcodes.h"
#include "machine/select/arithmetic.h"
#include "machine/select/conditions.h"
#include "machine/select/memory.h"

/* An instruction that is being made from a call's arguments. */
typedef struct {
    Instruction instruction;
    Value call;
    unsigned register_index; /* which register of the value it is for */
    unsigned next_modifiers, result_modifiers;
    unsigned formats, scales, reuses; /* how many of each have been given: A's comes before B's */
    Operand old_value;
    bool sets_m0;
} Draft;

static const IntrinsicForm *form_of_call(const Selector *selector, Value call)
{
    return &intrinsic_forms[node_at(selector->function, call)->immediate];
}

Value lettered(const Selector *selector, Value call, char letter)
{
    const char *letters = form_of_call(selector, call)->arguments, *found = strchr(letters, letter);
    return found ? input_of(selector, call, (unsigned)(found - letters)) : 0;
}

uint32_t constant_argument(const Selector *selector, Value argument)
{
    uint64_t bits;
    if (!get_constant(selector->function, argument, &bits))
        fail(selector->scratch->failure, selector->location, "an argument of this intrinsic must be a constant");
    return (uint32_t)bits;
}

Type source_type(const Selector *selector, Value call)
{
    return constant_argument(selector, input_of(selector, call, node_at(selector->function, call)->operand_count - 1));
}

void refuse_intrinsic(const Selector *selector, Value call, const char *manner)
{
    fail(selector->scratch->failure, selector->location, "llvm.%s%s is not supported on %s",
         intrinsic_name(node_at(selector->function, call)->immediate), manner, selector->target->name);
}

void require_instruction(const Selector *selector, Value call, Opcode opcode)
{
    if (!has_opcode(selector->target, opcode) && opcode != P_SCHEDULE_BARRIER)
        refuse_intrinsic(selector, call, "");
}

static void set_matrix_field(Draft *draft, char letter, uint32_t bits)
{
    Control *control = &draft->instruction.control;
    switch (letter) {
    case 'Z': control->matrix.cbsz = bits; break;
    case 'Y': control->matrix.abid = bits; break;
    case 'G': control->matrix.blgp = bits; break;
    case 'F': draft->formats++ ? (control->matrix.b_format = bits) : (control->matrix.a_format = bits); break;
    case 'E': draft->scales++ ? (control->matrix.b_scale = bits) : (control->matrix.a_scale = bits); break;
    case 'Q':
        draft->scales > 1 ? (control->matrix.b_scale_format = bits) : (control->matrix.a_scale_format = bits);
        break;
    case 'R': draft->reuses++ ? (control->matrix.b_reuse = bits) : (control->matrix.a_reuse = bits); break;
    default: break;
    }
}

static int32_t immediate_field(const Description *description, uint32_t bits)
{
    if (!description->immediate)
        return (int32_t)bits;
    return description->immediate == IMMEDIATE_SIGNED ? (int16_t)bits : (uint16_t)bits;
}

/* Where an instruction has no field for it, SDWA picks the source's byte. */
static void select_byte(const Target *target, Instruction *instruction, unsigned byte)
{
    if (form_of(target, instruction->opcode)->properties & (FORM_SOURCE_BYTE | FORM_RESULT_BYTE)) {
        instruction->control.alu.byte_select = byte;
    } else if (byte || target_has(target, FEATURE_FP8_CONVERSION_NEEDS_SDWA)) {
        instruction->encoding = ENCODING_SDWA;
        instruction->control.sdwa.sources[0] = (uint8_t)(SELECT_BYTE_0 + byte);
    }
}

static void set_field(const Selector *selector, Draft *draft, char letter, uint32_t bits)
{
    Instruction *instruction = &draft->instruction;
    const Description *description = describe(instruction->opcode);
    switch (letter) {
    case 'O':
        instruction->offset = immediate_field(description, bits);
        if (description->format >= FORMAT_LDS &&
            !offset_fits(selector->target, instruction->opcode, instruction->offset))
            refuse_intrinsic(selector, draft->call, " with so large an offset");
        break;
    case 'P': instruction->control.memory.cache = cache_policy(selector->target, bits); break;
    case 'C': instruction->clamp = bits; break;
    case 'H': draft->result_modifiers = bits ? MODIFIER_SELECT_HIGH : 0; break;
    case 'W': instruction->sources[0].modifiers = bits ? MODIFIER_SELECT_HIGH : 0; break;
    case 'B': select_byte(selector->target, instruction, bits); break;
    case 'S': instruction->control.alu.scale_select = bits; break;
    case 'T': instruction->control.alu.truth_table = bits; break;
    case 'I': instruction->control.alu.fetch_inactive = bits; break;
    case 'L': instruction->control.alu.bound_control = bits; break;
    case 'M': draft->next_modifiers = (bits & 1 ? MODIFIER_NEG : 0) | (bits & 2 ? MODIFIER_NEG_HIGH : 0); break;
    case 'N':
        draft->next_modifiers = bits ? description->sources[instruction->source_count].modifiers | MODIFIER_NEG : 0;
        break;
    case 'K':
        if (description->immediate)
            instruction->offset = (uint8_t)bits;
        else if (description->format < FORMAT_SMEM)
            instruction->sources[instruction->source_count++] = constant_operand(bits);
        break;
    default: set_matrix_field(draft, letter, bits);
    }
}

static Operand next_source(Selector *selector, Draft *draft, char letter, Value argument)
{
    if (form_of_call(selector, draft->call)->class != CLASS_EACH_REGISTER)
        return letter == 'u' ? first_lane(selector, argument) : plain_source(selector, &draft->instruction, argument);
    Operand source = part(selector, argument, MINIMUM(draft->register_index, size_of(selector, argument) - 1));
    if (letter == 'u' && is_vector_register(source))
        return COMPUTE(selector, V_READFIRSTLANE_B32, source);
    return letter != 't' && is_undefined(source) ? constant_operand(0) : source;
}

static void add_argument(Selector *selector, Draft *draft, char letter, Value argument)
{
    Instruction *instruction = &draft->instruction;
    const Description *description = describe(instruction->opcode);
    AddressSpace space = description->format == FORMAT_LDS ? SPACE_LDS : SPACE_GLOBAL;
    switch (letter) {
    case 'a':
        if (instruction->opcode == DS_SWIZZLE_B32)
            instruction->sources[SOURCE_ADDRESS] = value_in(selector, OPERAND_VGPR, argument);
        else
            set_address(selector, instruction, space, argument);
        break;
    case 'd':
    case 'l': instruction->sources[SOURCE_DATA] = value_in(selector, OPERAND_VGPR, argument); break;
    case 'm':
        set_m0(selector, first_lane(selector, argument));
        draft->sets_m0 = true;
        if (space == SPACE_LDS)
            instruction->control.memory.gds = source_type(selector, draft->call) == pointer_type(SPACE_REGION);
        if (description->flags & FILLS_LDS)
            instruction->control.memory.is_marked_copy = is_marked_copy(selector, draft->call);
        break;
    case 't':
        if (!(description->flags & (ACCUMULATES | IS_MATRIX))) {
            if (operation_of(selector->function, argument) != IR_UNDEFINED)
                draft->old_value = next_source(selector, draft, letter, argument);
            break;
        }
        instruction->tied = instruction->source_count + 1;
        /* fall through */
    default:
        if (description->flags & IS_MATRIX) {
            instruction->source_count++;
        } else {
            Operand source = next_source(selector, draft, letter, argument);
            instruction->sources[instruction->source_count++] = source;
        }
        instruction->sources[instruction->source_count - 1].modifiers = (uint8_t)draft->next_modifiers;
        draft->next_modifiers = 0;
    }
}

static Draft draft_instruction(Selector *selector, Value call, Opcode opcode, unsigned register_index)
{
    require_instruction(selector, call, opcode);
    Draft draft = {.instruction.opcode = opcode, .call = call, .register_index = register_index};
    draft.instruction.marks =
        footprint_of(selector->function, call).alias_class ? alias_marks(node_at(selector->function, call)) : 0;
    const char *letters = form_of_call(selector, call)->arguments;
    for (unsigned i = 0; letters[i]; i++) {
        Value argument = input_of(selector, call, i);
        if (letters[i] <= 'Z')
            set_field(selector, &draft, letters[i], constant_argument(selector, argument));
        else
            add_argument(selector, &draft, letters[i], argument);
    }
    return draft;
}

static Operand emit_draft(Selector *selector, Draft *draft)
{
    Instruction *instruction = &draft->instruction;
    const Description *description = describe(instruction->opcode);
    if (description->format == FORMAT_SMEM || description->format >= FORMAT_LDS)
        instruction->source_count = description->source_count;
    if (!is_undefined(draft->old_value)) {
        instruction->sources[instruction->source_count] = tied_source(selector, draft->old_value);
        instruction->tied = ++instruction->source_count;
    }
    if (draft->sets_m0 && !(description->flags & READS_M0))
        instruction->sources[instruction->source_count++] = physical_operand(REGISTER_M0, 1);
    if (description->definitions[0].size > 2 && description->format == FORMAT_VALU)
        instruction->marks |= MARK_EARLY_CLOBBER;
    Operand result = emit_with_results(selector, instruction);
    selector->last->definitions[0].modifiers = (uint8_t)draft->result_modifiers;
    if (draft->sets_m0)
        restore_m0(selector);
    return result;
}

/* Before gfx10 only M0 may name the lane beside a scalar value. */
static void settle_lane_number(Selector *selector, Draft *draft)
{
    Operand *sources = draft->instruction.sources;
    if (is_constant(sources[1])) {
        sources[1].value %= selector->target->wave_size;
    } else if (draft->instruction.opcode == V_WRITELANE_B32 &&
               !target_has(selector->target, FEATURE_TWO_SCALAR_SOURCES) &&
               !(is_constant(sources[0]) && is_inline_constant(selector->target, HOLDS_B32, sources[0].value))) {
        set_m0(selector, sources[1]);
        sources[1] = physical_operand(REGISTER_M0, 1);
    }
}

static void select_condition_of_lane(Selector *selector, Value value, Opcode opcode)
{
    if (opcode != V_READFIRSTLANE_B32 && opcode != V_READLANE_B32)
        refuse_intrinsic(selector, value, " of an i1");
    Operand bits = tied_source(selector, choose_constants(selector, input_of(selector, value, 0), UINT32_MAX, 0));
    bits = opcode == V_READLANE_B32
               ? COMPUTE(selector, opcode, bits, first_lane(selector, input_of(selector, value, 1)))
               : COMPUTE(selector, opcode, bits);
    define(selector, value, in_registers(selector, OPERAND_SGPR, (Operand[]){bits, bits}, mask_size(selector->target)));
}

static void select_each_register(Selector *selector, Value value, Opcode opcode)
{
    if (type_of(selector->function, value) == TYPE_I1) {
        select_condition_of_lane(selector, value, opcode);
        return;
    }
    Operand parts[MOST_PARTS];
    unsigned size = get_parts(selector, input_of(selector, value, 0), parts);
    for (unsigned i = 0; i < size; i++) {
        if ((opcode == V_READFIRSTLANE_B32 || opcode == V_READLANE_B32) && !is_vector_register(parts[i]))
            continue;
        Draft draft = draft_instruction(selector, value, opcode, i);
        if (opcode == V_READLANE_B32 || opcode == V_WRITELANE_B32)
            settle_lane_number(selector, &draft);
        parts[i] = emit_draft(selector, &draft);
        if (draft.instruction.sources[1].reg == REGISTER_M0)
            restore_m0(selector);
    }
    define_parts(selector, value, parts, size);
}

static bool is_inline_accumulator(const Selector *selector, OperandDescription place, const Operand *parts,
                                  unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        if (!is_value(parts[i], parts[0].value))
            return false;
    bool is_word = place.element == HOLDS_F32 || place.element == HOLDS_B32;
    /* Assembly cannot give a tuple 1/(2 pi), which has the last code. */
    return place.accepts >> OPERAND_CONSTANT & 1 && target_has(selector->target, FEATURE_CONSTANT_MATRIX_ADDEND) &&
           (!parts[0].value ||
            (is_word && inline_constant_code(selector->target, place.element, parts[0].value) < CODE_INVERSE_TWO_PI));
}

/* A WMMA's scale means more where it is: a scalar gives its low byte to all blocks, and an inline 0 scales by 1. So it
 * goes where llc puts it, which for a literal is a VGPR. */
static Operand scale_source(Selector *selector, Instruction *instruction, OperandType type, Value argument)
{
    uint64_t bits;
    if (!get_constant(selector->function, argument, &bits) || is_inline_constant(selector->target, type, bits))
        return plain_source(selector, instruction, argument);
    return tied_source(selector, value_in(selector, OPERAND_VGPR, argument));
}

/* The fields decide the operands' sizes, so these come last. A format of fewer bits leaves registers unused. */
static Operand matrix_source(Selector *selector, Draft *draft, unsigned index, Value argument)
{
    const OperandDescription *place = &describe(draft->instruction.opcode)->sources[index];
    Operand parts[MOST_PARTS];
    unsigned given = get_parts(selector, argument, parts),
             size = operand_size(selector->target, &draft->instruction, place);
    bool has_formats = strchr(form_of_call(selector, draft->call)->arguments, 'E') || draft->formats;
    if (given < size || (given > size && !(has_formats && index < 2)))
        refuse_intrinsic(selector, draft->call, " with these types");
    if (index > 2 && place->accepts >> OPERAND_SGPR & 1)
        return scale_source(selector, &draft->instruction, place->type, argument);
    if (index == 2 && !draft->instruction.tied && is_inline_accumulator(selector, *place, parts, size))
        return (Operand){.kind = OPERAND_CONSTANT, .value = parts[0].value, .size = (uint8_t)size};
    bool is_in_agprs = index == 2 && (parts[0].kind == OPERAND_AGPR || needs_agpr_accumulators(selector->target));
    return in_registers(selector, is_in_agprs ? OPERAND_AGPR : OPERAND_VGPR, parts, size);
}

static void drop_unused_scales(Instruction *instruction)
{
    if (!is_value(instruction->sources[3], 0) || !is_value(instruction->sources[4], 0) ||
        (instruction->opcode != V_MFMA_SCALE_F32_16X16X128_F8F6F4 &&
         instruction->opcode != V_MFMA_SCALE_F32_32X32X64_F8F6F4))
        return;
    bool is_small = instruction->opcode == V_MFMA_SCALE_F32_16X16X128_F8F6F4;
    instruction->opcode = is_small ? V_MFMA_F32_16X16X128_F8F6F4 : V_MFMA_F32_32X32X64_F8F6F4;
    instruction->source_count = 3;
    instruction->control.matrix.a_scale = instruction->control.matrix.b_scale = 0;
    instruction->sources[3] = instruction->sources[4] = (Operand){0};
}

static void select_matrix(Selector *selector, Value value, Opcode opcode)
{
    if (is_retired_matrix_opcode(selector->target, opcode))
        refuse_intrinsic(selector, value, "");
    Draft draft = draft_instruction(selector, value, opcode, 0);
    Instruction *instruction = &draft.instruction;
    const char *letters = form_of_call(selector, value)->arguments;
    unsigned size = size_of(selector, value);
    for (unsigned i = 0, index = 0; letters[i]; i++) {
        if (letters[i] <= 'Z')
            continue;
        Value argument = input_of(selector, value, i);
        Operand source = matrix_source(selector, &draft, index, argument);
        source.modifiers = instruction->sources[index].modifiers | (index == 2 ? draft.result_modifiers : 0);
        instruction->sources[index] = source;
        if (index++ == 2 && is_register(source) && source.size == size &&
            node_at(selector->function, argument)->uses == 1)
            instruction->tied = 3;
    }
    drop_unused_scales(instruction);
    /* An MFMA of four registers has read its sources before it writes. */
    if (size > 4 || !target_has(selector->target, FEATURE_AGPRS))
        instruction->marks |= MARK_EARLY_CLOBBER;
    instruction->definition_count = 1;
    instruction->definitions[0] =
        new_register(selector->mir, instruction->sources[2].kind == OPERAND_AGPR ? OPERAND_AGPR : OPERAND_VGPR, size);
    define(selector, value, emit(selector, instruction)->definitions[0]);
}

bool is_marked_copy(const Selector *selector, Value call)
{
    return strstr(intrinsic_name(node_at(selector->function, call)->immediate), ".async.");
}

Opcode lds_filling_load(const Selector *selector, Value call, bool uses_buffer)
{
    static const uint16_t global_loads[] = {[1] = GLOBAL_LOAD_LDS_UBYTE,
                                            [2] = GLOBAL_LOAD_LDS_USHORT,
                                            [4] = GLOBAL_LOAD_LDS_DWORD,
                                            [12] = GLOBAL_LOAD_LDS_DWORDX3,
                                            [16] = GLOBAL_LOAD_LDS_DWORDX4};
    uint32_t bytes = constant_argument(selector, lettered(selector, call, 'K'));
    if (bytes >= COUNT_OF(global_loads) || !global_loads[bytes] ||
        (bytes > 4 && !has_opcode(selector->target, global_loads[bytes])))
        refuse_intrinsic(selector, call, " of this size");
    return uses_buffer ? transfer_opcode(FORMAT_BUFFER, false, bytes, false) : global_loads[bytes];
}

/* The row has the opcode for the usual type and target. */
static Opcode choose_opcode(Selector *selector, Value call, Opcode opcode)
{
    bool is_wide = size_of(selector, call) == 2;
    switch (opcode) {
    case S_SENDMSG_RTN_B32: return is_wide ? S_SENDMSG_RTN_B64 : opcode;
    case S_QUADMASK_B32: return is_wide ? S_QUADMASK_B64 : opcode;
    case S_WQM_B32: return is_wide ? S_WQM_B64 : opcode;
    case S_SETREG_B32:
        return is_constant(part(selector, lettered(selector, call, 'u'), 0)) ? S_SETREG_IMM32_B32 : opcode;
    case V_DOT4_I32_I8: return has_opcode(selector->target, opcode) ? opcode : V_DOT4_I32_IU8;
    case V_DOT8_I32_I4: return has_opcode(selector->target, opcode) ? opcode : V_DOT8_I32_IU4;
    case GLOBAL_LOAD_LDS_DWORD: return lds_filling_load(selector, call, false);
    default:
        if (describe(opcode)->format < FORMAT_FLAT || !lettered(selector, call, 'd'))
            return opcode;
        return atomic_for_type(opcode, type_of(selector->function, call));
    }
}

/* A conversion of fp8 takes its clamp bit to mean this format. */
static bool converts_e5m3(Intrinsic intrinsic)
{
    return intrinsic == INTRINSIC_AMDGCN_CVT_F32_FP8_E5M3 || intrinsic == INTRINSIC_AMDGCN_CVT_PK_FP8_F32_E5M3 ||
           intrinsic == INTRINSIC_AMDGCN_CVT_SR_FP8_F32_E5M3;
}

static void select_instruction(Selector *selector, Value value, Opcode usual)
{
    Draft draft = draft_instruction(selector, value, choose_opcode(selector, value, usual), 0);
    Instruction *instruction = &draft.instruction;
    if (converts_e5m3(node_at(selector->function, value)->immediate)) {
        if (!target_has(selector->target, FEATURE_E5M3))
            refuse_intrinsic(selector, value, "");
        instruction->clamp = true;
    }
    if (instruction->opcode != usual && describe(usual)->flags & IS_DOT_PRODUCT)
        instruction->sources[0].modifiers = instruction->sources[1].modifiers = MODIFIER_NEG;
    if (describe(usual)->flags & IS_DOT_PRODUCT)
        for (unsigned i = 0; i < 2; i++)
            instruction->sources[i].modifiers &= MODIFIER_NEG;
    selector->frame->has_flat_accesses |= describe(usual)->format == FORMAT_FLAT;
    Operand result = emit_draft(selector, &draft);
    if (result.size != size_of(selector, value))
        refuse_intrinsic(selector, value, " with this type");
    define(selector, value, result);
}

void select_intrinsic(Selector *selector, Value value)
{
    const IntrinsicForm *form = form_of_call(selector, value);
    switch (form->class) {
    case CLASS_EXPANDED:
    case CLASS_ALU: refuse_intrinsic(selector, value, "");
    case CLASS_EACH_REGISTER: select_each_register(selector, value, form->opcode); break;
    case CLASS_MATRIX: select_matrix(selector, value, form->opcode); break;
    case CLASS_BUFFER: select_buffer_access(selector, value); break;
    case CLASS_IMAGE: select_image_access(selector, value); break;
    case CLASS_SPECIAL: select_special(selector, value); break;
    default:
        if (form->opcode == GLOBAL_LOAD_LDS_DWORD && size_of(selector, lettered(selector, value, 'a')) == 1)
            refuse_intrinsic(selector, value, " from this address space");
        if (form->opcode == GLOBAL_LOAD_LDS_DWORD && size_of(selector, lettered(selector, value, 'a')) > 2)
            select_fat_pointer_load_to_lds(selector, value);
        else
            select_instruction(selector, value, form->opcode);
    }
}
