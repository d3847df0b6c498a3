/* Intrinsics that take more than a row to describe: lanes, barriers, traps and the machine's state. */
#include "machine/select/arithmetic.h"
#include "machine/select/calls.h"
#include "machine/select/conditions.h"
#include "machine/select/intrinsics.h"
#include "machine/select/memory.h"

enum { ALL_ROWS = 0xf, WORK_GROUP_BARRIER = -1, CLUSTER_BARRIER = -3 };
enum { TRAP_ABORT = 2, TRAP_DEBUG = 3 };
enum { MESSAGE_INTERRUPT = 1, MESSAGE_GET_DOORBELL = 128, MESSAGE_GET_REAL_TIME = 131 };

static uint32_t constant_at(const Selector *selector, Value call, unsigned index)
{
    return constant_argument(selector, input_of(selector, call, index));
}

static Operand active_lanes(const Selector *selector)
{
    return physical_operand(REGISTER_EXEC, mask_size(selector->target));
}

static void define_mask_bits(Selector *selector, Value value, Operand mask)
{
    Operand parts[2] = {word_of(selector, mask, 0), mask.size == 2 ? word_of(selector, mask, 1) : constant_operand(0)};
    define_parts(selector, value, parts, size_of(selector, value));
}

/* A vector comparison in this block has already cleared the bits of inactive lanes. */
static Operand active_bits(Selector *selector, Value condition)
{
    const Node *node = node_at(selector->function, condition);
    Operand mask = mask_of(selector, condition);
    bool is_comparison = node->operation == IR_ICMP || node->operation == IR_FCMP || node->operation == IR_IS_CLASS;
    if (is_value(mask, 0) ||
        (is_comparison && node->block == selector->block && !selected(selector, condition)->is_all_or_none))
        return mask;
    return COMPUTE(selector, mask.size == 2 ? S_AND_B64 : S_AND_B32, mask, active_lanes(selector));
}

/* Lanes beyond the given bits are clear. */
static void select_inverse_ballot(Selector *selector, Value value)
{
    Operand bits = first_lane(selector, input_of(selector, value, 0));
    if (bits.size > mask_size(selector->target))
        bits = word_of(selector, bits, 0);
    else if (bits.size < mask_size(selector->target))
        bits = in_registers(selector, OPERAND_SGPR, OPERANDS(bits, constant_operand(0)));
    define(selector, value, bits);
}

/* Lanes with nothing to read keep the old value, unless they are told to read zero. */
static void select_dpp(Selector *selector, Value value, Value old, unsigned first)
{
    Instruction move = {.opcode = V_MOV_B32, .encoding = ENCODING_DPP8, .source_count = 1};
    bool is_dpp8 = node_at(selector->function, value)->immediate == INTRINSIC_AMDGCN_MOV_DPP8;
    if (is_dpp8) {
        move.control.dpp8.lanes = constant_at(selector, value, 1);
    } else {
        move.encoding = ENCODING_DPP;
        move.control.dpp.control = constant_at(selector, value, first + 1);
        if (move.control.dpp.control != constant_at(selector, value, first + 1))
            refuse_intrinsic(selector, value, " with this control");
        move.control.dpp.row_mask = constant_at(selector, value, first + 2);
        move.control.dpp.bank_mask = constant_at(selector, value, first + 3);
        move.control.dpp.bound_control = constant_at(selector, value, first + 4);
    }
    if (!target_has(selector->target, is_dpp8 ? FEATURE_DPP8 : FEATURE_DPP) ||
        type_of(selector->function, value) == TYPE_I1)
        refuse_intrinsic(selector, value, "");
    bool writes_all_rows = move.control.dpp.row_mask == ALL_ROWS && move.control.dpp.bank_mask == ALL_ROWS;
    Operand parts[MOST_PARTS];
    unsigned size = get_parts(selector, input_of(selector, value, first), parts);
    for (unsigned i = 0; i < size; i++) {
        Instruction each = move;
        Operand kept = old ? part(selector, old, i) : undefined_operand(OPERAND_VGPR, 1);
        each.sources[0] = tied_source(selector, parts[i]);
        if (!is_dpp8 && writes_all_rows && (is_value(kept, 0) || move.control.dpp.bound_control)) {
            each.control.dpp.bound_control = true;
        } else if (!is_undefined(kept)) {
            each.sources[1] = tied_source(selector, kept);
            each.tied = each.source_count = 2;
        }
        parts[i] = emit_with_results(selector, &each);
    }
    define_parts(selector, value, parts, size);
}

/* Both registers are read and written, and only inline assembly can tie two results. */
static void select_lane_swap(Selector *selector, Value value, Opcode opcode)
{
    require_instruction(selector, value, opcode);
    Operand sources[2];
    for (unsigned i = 0; i < 2; i++)
        sources[i] = copy_to(selector, OPERAND_VGPR, plain_source(selector, NULL, input_of(selector, value, i)));
    LongInstruction *swap = emit_long(selector, P_INLINE_ASSEMBLY, 2, 2);
    Buffer text = {.arena = selector->mir->arena};
    buffer_format(&text, "%s $0, $1%s%s", opcode_mnemonic(selector->target, opcode),
                  constant_at(selector, value, 3) ? " bound_ctrl:1" : "",
                  constant_at(selector, value, 2) ? " fi:1" : "");
    swap->assembly = buffer_contents(&text);
    swap->ties = arena_copy(selector->mir->arena, (uint8_t[]){1, 2}, 2);
    for (unsigned i = 0; i < 2; i++) {
        swap->sources[i] = sources[i];
        swap->definitions[i] = new_register(selector->mir, OPERAND_VGPR, 1);
    }
    define_parts(selector, value, swap->definitions, 2);
}

static void signal_and_wait(Selector *selector, int32_t barrier)
{
    COMPUTE(selector, S_BARRIER_SIGNAL, constant_operand((uint32_t)barrier));
    emit_immediate(selector, S_BARRIER_WAIT, barrier);
}

static void select_barrier(Selector *selector)
{
    if (is_one_wave(selector))
        emit_immediate(selector, P_FENCE, 0);
    else if (has_opcode(selector->target, S_BARRIER_SIGNAL))
        signal_and_wait(selector, WORK_GROUP_BARRIER);
    else
        emit_immediate(selector, S_BARRIER, 0);
}

/* The instruction leaves SCC alone if there is no barrier to speak of, and then the wave is the first. */
static Operand signal_first(Selector *selector, Value call, int32_t barrier)
{
    require_instruction(selector, call, S_BARRIER_SIGNAL_ISFIRST);
    unsigned size = mask_size(selector->target);
    COMPUTE(selector, S_CMP_EQ_U32, constant_operand(0), constant_operand(0));
    COMPUTE(selector, S_BARRIER_SIGNAL_ISFIRST, constant_operand((uint32_t)barrier));
    return COMPUTE(selector, size == 2 ? S_CSELECT_B64 : S_CSELECT_B32,
                   (Operand){.kind = OPERAND_CONSTANT, .value = UINT32_MAX, .size = size},
                   (Operand){.kind = OPERAND_CONSTANT, .size = size});
}

/* The first wave to arrive signals for its whole work-group. */
static void select_cluster_barrier(Selector *selector, Value call)
{
    if (!target_has(selector->target, FEATURE_CLUSTERS))
        refuse_intrinsic(selector, call, "");
    if (is_one_wave(selector)) {
        signal_and_wait(selector, CLUSTER_BARRIER);
        return;
    }
    emit_immediate(selector, P_FENCE, 0);
    emit_long(selector, P_INLINE_ASSEMBLY, 0, 0)->assembly =
        STRING("s_cmp_eq_u32 0, 0\n s_barrier_signal_isfirst -1\n s_barrier_wait -1\n"
               "s_cbranch_scc0 1f\n s_barrier_signal -3\n 1:");
    emit_immediate(selector, S_BARRIER_WAIT, CLUSTER_BARRIER);
}

static void select_barrier_state(Selector *selector, Value value)
{
    require_instruction(selector, value, S_GET_BARRIER_STATE);
    Operand barrier = first_lane(selector, input_of(selector, value, 0));
    if (!is_constant(barrier) || !is_inline_constant(selector->target, HOLDS_B32, barrier.value)) {
        set_m0(selector, barrier);
        barrier = physical_operand(REGISTER_M0, 1);
    }
    define(selector, value, COMPUTE(selector, S_GET_BARRIER_STATE, barrier));
}

/* M0 takes the barrier's number, which its address holds, and above that a count of members. */
static void select_named_barrier(Selector *selector, Value value, Opcode opcode)
{
    enum { FIELD_BITS = 6, COUNT_SHIFT = 16 };
    if (!target_has(selector->target, FEATURE_NAMED_BARRIERS))
        refuse_intrinsic(selector, value, "");
    Operand address = first_lane(selector, input_of(selector, value, 0));
    Operand fields = extract_bits(selector, address, trailing_zeros(NAMED_BARRIER_BYTES), FIELD_BITS, false);
    if (opcode == S_BARRIER_INIT || opcode == S_BARRIER_SIGNAL) {
        Operand count =
            extract_bits(selector, first_lane(selector, input_of(selector, value, 1)), 0, FIELD_BITS, false);
        fields = integer_operation(selector, IR_OR, fields, with_immediate(selector, IR_SHL, count, COUNT_SHIFT));
    }
    set_m0(selector, fields);
    define(selector, value, COMPUTE(selector, opcode, physical_operand(REGISTER_M0, 1)));
}

static void select_trap(Selector *selector)
{
    const Target *target = selector->target;
    if (target->system != SYSTEM_HSA) {
        emit_immediate(selector, S_ENDPGM, 0);
        return;
    }
    /* Nothing runs afterwards, so whatever s[0:1] holds may be lost. */
    if (!target_has(target, FEATURE_TRAP_FINDS_QUEUE)) {
        Operand queue = input_value(selector, INPUT_QUEUE_POINTER);
        emit(selector, &(Instruction){.opcode = S_MOV_B64,
                                      .definition_count = 1,
                                      .source_count = 1,
                                      .marks = MARK_FIXED,
                                      .definitions = {physical_operand(REGISTER_FIRST_SGPR, 2)},
                                      .sources = {queue}});
    }
    emit_immediate(selector, S_TRAP, TRAP_ABORT);
    if (!target_has(target, FEATURE_TRAP_MAY_BE_IGNORED))
        return;
    enum { DOORBELL_BITS = 0x3ff, WAVE_ABORT = 0x400, FATAL_HALT = 5 };
    Operand doorbell =
        emit_with_results(selector, &(Instruction){.opcode = S_SENDMSG_RTN_B32, .offset = MESSAGE_GET_DOORBELL});
    set_m0(selector,
           with_immediate(selector, IR_OR, with_immediate(selector, IR_AND, doorbell, DOORBELL_BITS), WAVE_ABORT));
    emit_immediate(selector, S_SENDMSG, MESSAGE_INTERRUPT);
    emit_immediate(selector, S_SETHALT, FATAL_HALT);
}

/* The constant holds eight letters of the register's name: the first, or else the last of flat_scratch's halves. */
static Operand named_register(const Selector *selector, Value call, unsigned size)
{
    static const struct {
        char name[9];
        uint8_t reg, size;
    } registers[] = {{"exec", REGISTER_EXEC, 2},
                     {"exec_lo", REGISTER_EXEC, 1},
                     {"exec_hi", REGISTER_EXEC + 1, 1},
                     {"m0", REGISTER_M0, 1},
                     {"flat_scr", REGISTER_FLAT_SCRATCH, 2},
                     {"ratch_lo", REGISTER_FLAT_SCRATCH, 1},
                     {"ratch_hi", REGISTER_FLAT_SCRATCH + 1, 1}};
    uint64_t name = node_at(selector->function, input_of(selector, call, 0))->bits;
    for (unsigned i = 0; i < COUNT_OF(registers); i++)
        if (memcmp(registers[i].name, &name, sizeof name) == 0 && registers[i].size == size &&
            (registers[i].reg < REGISTER_FLAT_SCRATCH || target_has(selector->target, FEATURE_FLAT_SCRATCH_REGISTER)))
            return physical_operand(registers[i].reg, size);
    refuse_intrinsic(selector, call, " of this register");
}

static void select_read_register(Selector *selector, Value value)
{
    Operand reg = named_register(selector, value, size_of(selector, value));
    if (reg.reg == REGISTER_EXEC)
        reg.size = (uint8_t)MINIMUM(reg.size, mask_size(selector->target));
    define_mask_bits(selector, value, COMPUTE(selector, reg.size == 2 ? S_MOV_B64 : S_MOV_B32, reg));
}

static void select_write_register(Selector *selector, Value value)
{
    Operand bits = first_lane(selector, input_of(selector, value, 1));
    write_physical(selector, named_register(selector, value, bits.size).reg, bits);
    selector->last->marks |= MARK_FIXED;
}

static void select_cycle_counter(Selector *selector, Value value)
{
    const Target *target = selector->target;
    Operand halves[2] = {{0}, constant_operand(0)};
    if (has_opcode(target, S_MEMTIME) || has_opcode(target, S_GET_SHADER_CYCLES_U64)) {
        Instruction read = {.opcode = has_opcode(target, S_MEMTIME) ? S_MEMTIME : S_GET_SHADER_CYCLES_U64};
        define(selector, value, emit_with_results(selector, &read));
        return;
    }
    if (!target_has(target, FEATURE_64_BIT_CYCLE_COUNTER)) {
        halves[0] = read_hardware_register(selector, HARDWARE_FIELD(HARDWARE_CYCLES_LOW, 0, 20));
    } else {
        /* If the high word has just moved on, the low one is close to zero. */
        Operand before = read_hardware_register(selector, HARDWARE_FIELD(HARDWARE_CYCLES_HIGH, 0, 32));
        Operand low = read_hardware_register(selector, HARDWARE_FIELD(HARDWARE_CYCLES_LOW, 0, 32));
        halves[1] = read_hardware_register(selector, HARDWARE_FIELD(HARDWARE_CYCLES_HIGH, 0, 32));
        COMPUTE(selector, S_CMP_EQ_U32, before, halves[1]);
        halves[0] = COMPUTE(selector, S_CSELECT_B32, low, constant_operand(0));
    }
    define_parts(selector, value, halves, 2);
}

static Operand steady_counter(Selector *selector)
{
    if (has_opcode(selector->target, S_MEMREALTIME))
        return emit_with_results(selector, &(Instruction){.opcode = S_MEMREALTIME});
    if (!has_opcode(selector->target, S_SENDMSG_RTN_B64))
        return (Operand){.kind = OPERAND_CONSTANT, .size = 2};
    return emit_with_results(selector, &(Instruction){.opcode = S_SENDMSG_RTN_B64, .offset = MESSAGE_GET_REAL_TIME});
}

enum { FLOAT_MODE_FIELD = HARDWARE_FIELD(HARDWARE_MODE, 0, 19) };

static void select_float_environment(Selector *selector, Value value, bool sets)
{
    static const uint16_t fields[] = {HARDWARE_FIELD(HARDWARE_MODE, 0, 23), HARDWARE_FIELD(HARDWARE_TRAP_STATUS, 0, 5)};
    Operand halves[2], given = sets ? first_lane(selector, input_of(selector, value, 0)) : (Operand){0};
    if ((sets ? given.size : size_of(selector, value)) != 2)
        refuse_intrinsic(selector, value, " of this type");
    for (unsigned i = 0; i < 2; i++)
        if (sets)
            write_hardware_register(selector, fields[i], word_of(selector, given, i));
        else
            halves[i] = read_hardware_register(selector, fields[i]);
    if (!sets)
        define_parts(selector, value, halves, 2);
}

/* MODE has a rounding mode for f32 and one for f64 and f16: nearest, up, down, zero. C numbers them zero, nearest, up,
 * down, and LLVM gives the twelve mixed pairs the numbers from 8. The tables have four bits an entry, and leave out the
 * gap from 4 to 7. */
enum { ROUNDING_FIELD = HARDWARE_FIELD(HARDWARE_MODE, 0, 4), C_ROUNDINGS = 4 };

static Operand look_up(Selector *selector, uint64_t table, Operand index)
{
    Operand entries = in_registers(
        selector, OPERAND_SGPR, OPERANDS(constant_operand((uint32_t)table), constant_operand((uint32_t)(table >> 32))));
    Operand shifted = COMPUTE(selector, S_LSHR_B64, entries, with_immediate(selector, IR_SHL, index, 2));
    return with_immediate(selector, IR_AND, word_of(selector, shifted, 0), 15);
}

static Operand get_rounding(Selector *selector)
{
    Operand entry = look_up(selector, UINT64_C(0x0c96f385eb24da71), read_hardware_register(selector, ROUNDING_FIELD));
    Operand mixed = with_immediate(selector, IR_ADD, entry, C_ROUNDINGS);
    COMPUTE(selector, S_CMP_LT_U32, entry, constant_operand(C_ROUNDINGS));
    return COMPUTE(selector, S_CSELECT_B32, entry, mixed);
}

static void set_rounding(Selector *selector, Operand mode)
{
    const uint64_t table = UINT64_C(0xb73e62d91c84a50f);
    Operand bits = constant_operand(table >> 4 * (MINIMUM(mode.value, mode.value - C_ROUNDINGS) % 16) & 15);
    if (!is_constant(mode))
        bits = look_up(selector, table,
                       integer_operation(selector, IR_UMIN, mode, with_immediate(selector, IR_SUB, mode, C_ROUNDINGS)));
    write_hardware_register(selector, ROUNDING_FIELD, bits);
}

static void select_program_counter(Selector *selector, Value value)
{
    Operand counter = emit_with_results(selector, &(Instruction){.opcode = S_GETPC_B64});
    Operand high = word_of(selector, counter, 1);
    if (target_has(selector->target, FEATURE_SHORT_PROGRAM_COUNTER))
        high = extract_bits(selector, high, 0, 16, true);
    define_parts(selector, value, OPERANDS(word_of(selector, counter, 0), high));
}

/* Only the high half of an aperture register means anything, and only a 64-bit read gives it. */
static void select_aperture(Selector *selector, Value value)
{
    AddressSpace space = constant_at(selector, value, 0);
    unsigned reg = space == SPACE_LDS       ? REGISTER_SHARED_BASE
                   : space == SPACE_PRIVATE ? REGISTER_PRIVATE_BASE
                                            : REGISTER_SCRATCH_BASE_LOW;
    selector->frame->has_flat_accesses = true;
    define(selector, value, COMPUTE(selector, S_MOV_B64, physical_operand(reg, 2)));
}

static void select_wave_sync(Selector *selector, Value value, Opcode opcode)
{
    enum { RESOURCE_SHIFT = 16 };
    require_instruction(selector, value, opcode);
    Instruction instruction = {
        .opcode = opcode, .source_count = describe(opcode)->source_count, .control.memory.gds = true};
    if (lettered(selector, value, 'v'))
        instruction.sources[0] = value_in(selector, OPERAND_VGPR, lettered(selector, value, 'v'));
    /* Where tuples must start at an even register, so must this one value. Allocation knows no such rule. */
    if (instruction.source_count && target_has(selector->target, FEATURE_ALIGNED_VGPR_TUPLES)) {
        instruction.sources[0] = copy_to(selector, OPERAND_VGPR, instruction.sources[0]);
        instruction.sources[0].reg = REGISTER_FIRST_VGPR;
    }
    set_m0(selector,
           with_immediate(selector, IR_SHL, first_lane(selector, lettered(selector, value, 'm')), RESOURCE_SHIFT));
    emit(selector, &instruction);
    emit_immediate(selector, P_FENCE, WAIT_LDS | WAIT_VECTOR_LOADS | WAIT_SCALAR_LOADS);
    restore_m0(selector);
}

static void select_export(Selector *selector, Value value)
{
    enum { CHANNELS = 4, FIRST_CHANNEL = 2 };
    require_instruction(selector, value, EXP);
    Instruction export = {.opcode = EXP, .source_count = CHANNELS};
    export.control.export.target = constant_at(selector, value, 0);
    export.control.export.is_done = constant_at(selector, value, FIRST_CHANNEL + CHANNELS);
    export.control.export.has_valid_mask = constant_at(selector, value, FIRST_CHANNEL + CHANNELS + 1);
    for (unsigned i = 0; i < CHANNELS; i++)
        if (constant_at(selector, value, 1) >> i & 1)
            export.sources[i] =
                tied_source(selector, plain_source(selector, NULL, input_of(selector, value, FIRST_CHANNEL + i)));
    if (export.control.export.target != constant_at(selector, value, 0) ||
        !legal_encodings(selector->target, &export).encodings)
        refuse_intrinsic(selector, value, " to this target");
    emit(selector, &export);
}

static Operand identifier(Selector *selector, Value call, Intrinsic intrinsic)
{
    enum { WAVE_ID_REGISTER = REGISTER_FIRST_TTMP + 8 };
    if (!target_has(selector->target,
                    intrinsic == INTRINSIC_AMDGCN_WAVE_ID ? FEATURE_GROUP_IDS_IN_TTMPS : FEATURE_CLUSTERS))
        refuse_intrinsic(selector, call, "");
    switch (intrinsic) {
    case INTRINSIC_AMDGCN_WAVE_ID: return extract_bits(selector, physical_operand(WAVE_ID_REGISTER, 1), 25, 5, false);
    case INTRINSIC_AMDGCN_CLUSTER_ID_X ... INTRINSIC_AMDGCN_CLUSTER_ID_Z:
        return cluster_id(selector, intrinsic - INTRINSIC_AMDGCN_CLUSTER_ID_X);
    case INTRINSIC_AMDGCN_CLUSTER_WORKGROUP_ID_X ... INTRINSIC_AMDGCN_CLUSTER_WORKGROUP_ID_Z:
        return cluster_field(selector, CLUSTER_GROUP_ID + intrinsic - INTRINSIC_AMDGCN_CLUSTER_WORKGROUP_ID_X);
    case INTRINSIC_AMDGCN_CLUSTER_WORKGROUP_MAX_ID_X ... INTRINSIC_AMDGCN_CLUSTER_WORKGROUP_MAX_ID_Z:
        return cluster_field(selector, CLUSTER_LAST_ID + intrinsic - INTRINSIC_AMDGCN_CLUSTER_WORKGROUP_MAX_ID_X);
    case INTRINSIC_AMDGCN_CLUSTER_WORKGROUP_MAX_FLAT_ID: return cluster_field(selector, CLUSTER_LAST_FLAT_ID);
    default: return read_hardware_register(selector, HARDWARE_FIELD(HARDWARE_STATUS_2, 21, 4));
    }
}

void select_special(Selector *selector, Value value)
{
    Intrinsic intrinsic = node_at(selector->function, value)->immediate;
    Opcode opcode = intrinsic_forms[intrinsic].opcode;
    switch (intrinsic) {
    case INTRINSIC_AMDGCN_BALLOT:
        define_mask_bits(selector, value, active_bits(selector, input_of(selector, value, 0)));
        break;
    case INTRINSIC_AMDGCN_INVERSE_BALLOT: select_inverse_ballot(selector, value); break;
    case INTRINSIC_AMDGCN_WQM_VOTE:
        define(selector, value,
               COMPUTE(selector, mask_size(selector->target) == 2 ? S_WQM_B64 : S_WQM_B32,
                       active_bits(selector, input_of(selector, value, 0))));
        break;
    case INTRINSIC_AMDGCN_UPDATE_DPP: select_dpp(selector, value, input_of(selector, value, 0), 1); break;
    case INTRINSIC_AMDGCN_MOV_DPP: select_dpp(selector, value, input_of(selector, value, 0), 0); break;
    case INTRINSIC_AMDGCN_MOV_DPP8: select_dpp(selector, value, 0, 0); break;
    case INTRINSIC_AMDGCN_PERMLANE16_SWAP:
    case INTRINSIC_AMDGCN_PERMLANE32_SWAP: select_lane_swap(selector, value, opcode); break;
    case INTRINSIC_AMDGCN_S_BARRIER: select_barrier(selector); break;
    case INTRINSIC_AMDGCN_S_CLUSTER_BARRIER: select_cluster_barrier(selector, value); break;
    case INTRINSIC_AMDGCN_S_GET_BARRIER_STATE: select_barrier_state(selector, value); break;
    case INTRINSIC_AMDGCN_S_BARRIER_INIT:
    case INTRINSIC_AMDGCN_S_BARRIER_JOIN:
    case INTRINSIC_AMDGCN_S_BARRIER_SIGNAL_VAR:
    case INTRINSIC_AMDGCN_S_GET_NAMED_BARRIER_STATE:
    case INTRINSIC_AMDGCN_S_WAKEUP_BARRIER: select_named_barrier(selector, value, opcode); break;
    case INTRINSIC_AMDGCN_WAVE_BARRIER: emit_immediate(selector, P_FENCE, 0); break;
    case INTRINSIC_AMDGCN_ASYNCMARK: emit_immediate(selector, P_FENCE, WAIT_SETS_MARK); break;
    case INTRINSIC_AMDGCN_WAIT_ASYNCMARK:
        emit(selector, &(Instruction){.opcode = P_FENCE,
                                      .offset = WAIT_FOR_MARK,
                                      .control.bits = constant_at(selector, value, 0)});
        break;
    case INTRINSIC_AMDGCN_S_BARRIER_SIGNAL_ISFIRST:
        define(selector, value, signal_first(selector, value, (int32_t)constant_at(selector, value, 0)));
        break;
    case INTRINSIC_AMDGCN_DS_GWS_BARRIER ... INTRINSIC_AMDGCN_DS_GWS_SEMA_V:
        select_wave_sync(selector, value, opcode);
        break;
    case INTRINSIC_TRAP:
    case INTRINSIC_UBSANTRAP: select_trap(selector); break;
    case INTRINSIC_DEBUGTRAP:
        if (selector->target->system == SYSTEM_HSA)
            emit_immediate(selector, S_TRAP, TRAP_DEBUG);
        break;
    case INTRINSIC_AMDGCN_EXP: select_export(selector, value); break;
    case INTRINSIC_AMDGCN_ENDPGM: emit_immediate(selector, S_ENDPGM, 0); break;
    case INTRINSIC_READ_REGISTER: select_read_register(selector, value); break;
    case INTRINSIC_WRITE_REGISTER: select_write_register(selector, value); break;
    case INTRINSIC_READCYCLECOUNTER: select_cycle_counter(selector, value); break;
    case INTRINSIC_READSTEADYCOUNTER: define(selector, value, steady_counter(selector)); break;
    case INTRINSIC_GET_FPMODE: define(selector, value, read_hardware_register(selector, FLOAT_MODE_FIELD)); break;
    case INTRINSIC_SET_FPMODE:
        write_hardware_register(selector, FLOAT_MODE_FIELD,
                                word_of(selector, first_lane(selector, input_of(selector, value, 0)), 0));
        break;
    case INTRINSIC_GET_ROUNDING: define(selector, value, get_rounding(selector)); break;
    case INTRINSIC_SET_ROUNDING: set_rounding(selector, first_lane(selector, input_of(selector, value, 0))); break;
    case INTRINSIC_GET_FPENV:
    case INTRINSIC_SET_FPENV: select_float_environment(selector, value, intrinsic == INTRINSIC_SET_FPENV); break;
    case INTRINSIC_AMDGCN_S_GETPC: select_program_counter(selector, value); break;
    case INTRINSIC_AMDGCN_S_BUFFER_LOAD: select_scalar_buffer_load(selector, value); break;
    case INTRINSIC_AMDGCN_CLUSTER_ID_X ... INTRINSIC_AMDGCN_CLUSTER_ID_Z:
    case INTRINSIC_AMDGCN_CLUSTER_WORKGROUP_FLAT_ID ... INTRINSIC_AMDGCN_CLUSTER_WORKGROUP_MAX_ID_Z:
    case INTRINSIC_AMDGCN_WAVE_ID: define(selector, value, identifier(selector, value, intrinsic)); break;
    case INTRINSIC_WHOLE_WAVE:
    case INTRINSIC_AMDGCN_SET_INACTIVE:
    case INTRINSIC_AMDGCN_STRICT_WWM: select_whole_wave(selector, value); break;
    case INTRINSIC_APERTURE: select_aperture(selector, value); break;
    case INTRINSIC_DIVIDE_STEPS: select_divide_steps(selector, value); break;
    case INTRINSIC_DYNAMIC_ALLOCA:
    case INTRINSIC_STACKSAVE:
    case INTRINSIC_STACKRESTORE:
    case INTRINSIC_RETURNADDRESS: select_stack_intrinsic(selector, value); break;
    case INTRINSIC_AMDGCN_SCHED_GROUP_BARRIER:
        emit_immediate(selector, P_SCHEDULE_GROUP, (int32_t)constant_at(selector, value, 0))->control.bits =
            constant_at(selector, value, 1);
        break;
    /* Hints that the scheduler and the caches can do without. */
    case INTRINSIC_AMDGCN_S_PREFETCH_DATA:
    case INTRINSIC_AMDGCN_S_BUFFER_PREFETCH_DATA:
    case INTRINSIC_AMDGCN_IGLP_OPT:
    case INTRINSIC_AMDGCN_UNREACHABLE: break;
    default: refuse_intrinsic(selector, value, "");
    }
}
