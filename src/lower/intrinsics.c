/* Intrinsics: those that are expanded here, and the operands and results of those that selection takes over. */
#include "ir/intrinsic.h"
#include "ir/layout.h"
#include "lower/lowering.h"

/* ---- Passing values whole ---- */

static Type boundary_type(Type type)
{
    switch (type) {
    case TYPE_V2I16:
    case TYPE_V2F16:
    case TYPE_V2BF16:
    case TYPE_V2F32: return type;
    default: return vector_lanes(type) > 1 ? tuple_type(register_count(type)) : legal_type(element_type(type));
    }
}

static Value whole_operand(Lowering *pass, Value source)
{
    Type type = type_of(&pass->source, source);
    if (is_aggregate(type) || type_kind(type) == KIND_OTHER)
        refuse(pass, "an operand of this type is not supported here");
    BitReader reader = bits_of(pass, source);
    Value value = take_bits(pass, &reader, type_bits(type), boundary_type(type));
    bool is_narrow_constant = operation_of(pass->function, value) == IR_CONSTANT && held_type(pass, value) == TYPE_I32;
    return is_narrow_constant ? extend_in_place(pass, value, type_bits(type), false) : value;
}

/* The head has the source's type. Members of a struct begin in registers of their own. */
static void emit_whole(Lowering *pass, Value source, NodeHead head, const Value *operands, unsigned count)
{
    Leaves leaves = leaves_of(pass, head.type);
    unsigned registers = 0;
    FOR_EACH (leaf, &leaves) {
        if (leaf->type == TYPE_I1 && leaves.count > 1)
            refuse(pass, "an i1 among several results is not supported");
        registers += register_count(leaf->type);
    }
    if (registers > MOST_LANES)
        refuse(pass, "a result of %u registers is not supported", registers);
    head.type = leaves.count == 1 ? boundary_type(leaves.items[0].type) : registers ? tuple_type(registers) : TYPE_VOID;
    Value result = emit_node(pass->simplifier, head, operands, count);
    if (properties_of(node_at(pass->function, result)) & (ALWAYS_DIVERGENT | ALWAYS_UNIFORM))
        node_at(pass->function, result)->is_divergent =
            properties_of(node_at(pass->function, result)) & ALWAYS_DIVERGENT;
    Piece *pieces = define_pieces(pass, source);
    registers = 0;
    FOR_EACH (leaf, &leaves) {
        spread_lanes(pieces + leaf->first_piece, leaf->type, result, 32 * registers);
        registers += register_count(leaf->type);
    }
}

/* Leaves room for one more. */
static Value *whole_operands(Lowering *pass, Value source)
{
    unsigned count = node_at(&pass->source, source)->operand_count;
    Value *operands = NEW_ARRAY(pass->scratch, Value, count + 1);
    for (unsigned i = 0; i < count; i++)
        operands[i] = whole_operand(pass, operand(&pass->source, source, i));
    return operands;
}

static Type data_type(const Lowering *pass, Value source)
{
    const Node *node = node_at(&pass->source, source);
    if (is_aggregate(node->type))
        return member_type(pass->function->module, node->type, 0);
    return node->type == TYPE_VOID && node->operand_count ? type_of(&pass->source, operand(&pass->source, source, 0))
                                                          : node->type;
}

/* Selection could not tell from the legal types that an address is in the global data share. So the pointer's type
 * then stands in for that of the data. */
static Type lds_data_type(const Lowering *pass, Value source)
{
    const Node *node = node_at(&pass->source, source);
    bool counts = node->immediate == INTRINSIC_AMDGCN_DS_APPEND || node->immediate == INTRINSIC_AMDGCN_DS_CONSUME;
    for (unsigned i = 0; i < node->operand_count; i++) {
        if (type_of(&pass->source, operand(&pass->source, source, i)) != pointer_type(SPACE_REGION))
            continue;
        if (!counts || !target_has(pass->target, FEATURE_GDS_ACCESSES))
            refuse(pass, "llvm.%s is not supported on the global data share", intrinsic_name(node->immediate));
        return pointer_type(SPACE_REGION);
    }
    return data_type(pass, source);
}

/* Coordinates and derivatives of 16 bits mean the same at 32. Integers among them are unsigned. */
static void widen_coordinates(Lowering *pass, Value source, const char *letters, Value *operands)
{
    for (unsigned i = 0; letters[i]; i++) {
        Type type = type_of(&pass->source, operand(&pass->source, source, i));
        if (letters[i] == 'a' && type == TYPE_I16)
            operands[i] = extend_in_place(pass, operands[i], 16, false);
        else if (letters[i] == 'a' && type == TYPE_F16)
            operands[i] = convert_float(pass, operands[i], TYPE_F16, TYPE_F32, 0);
    }
}

void lower_opaque_call(Lowering *pass, Value source)
{
    const Node *node = node_at(&pass->source, source);
    Value *operands = whole_operands(pass, source);
    unsigned count = node->operand_count;
    if (node->operation == IR_INTRINSIC) {
        const IntrinsicForm *form = &intrinsic_forms[node->immediate];
        if (form->class == CLASS_IMAGE)
            widen_coordinates(pass, source, form->arguments, operands);
        operands[count++] =
            word(pass, form->class == CLASS_LDS ? lds_data_type(pass, source) : data_type(pass, source));
    }
    emit_whole(pass, source, head_of(node), operands, count);
}

static void lower_to_instruction(Lowering *pass, Value source)
{
    const Node *node = node_at(&pass->source, source);
    const IntrinsicForm *form = &intrinsic_forms[node->immediate];
    Opcode opcode = require_opcode(pass, form->opcode, intrinsic_name(node->immediate));
    NodeHead head = {MACHINE(opcode), node->flags, node->type, {0}};
    Value *operands = whole_operands(pass, source);
    unsigned count = node->operand_count;
    if (count && form->arguments[count - 1] == 'C' && is_constant_equal(pass->function, operands[--count], 1))
        head.flags |= CLAMPED;
    emit_whole(pass, source, head, operands, count);
}

/* ---- One instruction, chosen by the type ---- */

typedef struct {
    uint16_t intrinsic, f16, bf16, f32, f64;
} OpcodesByType;

static const OpcodesByType typed_opcodes[] = {
    {INTRINSIC_AMDGCN_RCP, V_RCP_F16, V_RCP_BF16, V_RCP_F32, V_RCP_F64},
    {INTRINSIC_AMDGCN_RSQ, V_RSQ_F16, V_RSQ_BF16, V_RSQ_F32, V_RSQ_F64},
    {INTRINSIC_AMDGCN_SQRT, V_SQRT_F16, V_SQRT_BF16, V_SQRT_F32, V_SQRT_F64},
    {INTRINSIC_AMDGCN_EXP2, V_EXP_F16, V_EXP_BF16, V_EXP_F32, OPCODE_NONE},
    {INTRINSIC_AMDGCN_LOG, V_LOG_F16, V_LOG_BF16, V_LOG_F32, OPCODE_NONE},
    {INTRINSIC_AMDGCN_SIN, V_SIN_F16, V_SIN_BF16, V_SIN_F32, OPCODE_NONE},
    {INTRINSIC_AMDGCN_COS, V_COS_F16, V_COS_BF16, V_COS_F32, OPCODE_NONE},
    {INTRINSIC_AMDGCN_TANH, V_TANH_F16, V_TANH_BF16, V_TANH_F32, OPCODE_NONE},
    {INTRINSIC_AMDGCN_FMED3, V_MED3_F16, OPCODE_NONE, V_MED3_F32, OPCODE_NONE},
    {INTRINSIC_AMDGCN_FRACT, V_FRACT_F16, OPCODE_NONE, V_FRACT_F32, V_FRACT_F64},
    {INTRINSIC_AMDGCN_FREXP_MANT, V_FREXP_MANT_F16, OPCODE_NONE, V_FREXP_MANT_F32, V_FREXP_MANT_F64},
    {INTRINSIC_AMDGCN_FREXP_EXP, V_FREXP_EXP_I16_F16, OPCODE_NONE, V_FREXP_EXP_I32_F32, V_FREXP_EXP_I32_F64},
    {INTRINSIC_AMDGCN_DIV_SCALE, OPCODE_NONE, OPCODE_NONE, V_DIV_SCALE_F32, V_DIV_SCALE_F64},
    {INTRINSIC_AMDGCN_DIV_FMAS, OPCODE_NONE, OPCODE_NONE, V_DIV_FMAS_F32, V_DIV_FMAS_F64},
    {INTRINSIC_AMDGCN_DIV_FIXUP, V_DIV_FIXUP_F16, OPCODE_NONE, V_DIV_FIXUP_F32, V_DIV_FIXUP_F64},
    {INTRINSIC_AMDGCN_RSQ_CLAMP, OPCODE_NONE, OPCODE_NONE, V_RSQ_CLAMP_F32, V_RSQ_CLAMP_F64},
};

static const OpcodesByType *find_typed_opcodes(Intrinsic intrinsic)
{
    for (const OpcodesByType *row = typed_opcodes; row < typed_opcodes + COUNT_OF(typed_opcodes); row++)
        if (row->intrinsic == intrinsic)
            return row;
    return NULL;
}

static Value clamp_reciprocal_root(Lowering *pass, Value x)
{
    Type type = held_type(pass, x);
    Value largest = constant(pass->function, type, float_infinity(type) - 1);
    Value root = unary(pass, machine_for(pass, FLOAT_OPCODES(V_RSQ), x), x);
    return binary(pass, IR_MAXNUM, binary(pass, IR_MINNUM, root, largest), unary(pass, IR_FNEG, largest));
}

static Value lower_typed(Lowering *pass, Lane *lane, const OpcodesByType *row)
{
    Type type = lane->types[0];
    Opcode opcode = type == TYPE_F32 ? row->f32 : type == TYPE_F64 ? row->f64 : type == TYPE_F16 ? row->f16 : row->bf16;
    Value *x = lane->operands;
    if (row->intrinsic == INTRINSIC_AMDGCN_RSQ_CLAMP && opcode && !has_opcode(pass->target, opcode))
        return clamp_reciprocal_root(pass, x[0]);
    if (type == TYPE_F16 && opcode && !has_opcode(pass->target, opcode) && has_opcode(pass->target, row->f32)) {
        for (unsigned i = 0; i < lane->count; i++)
            x[i] = convert_float(pass, x[i], type, TYPE_F32, 0);
        bool gives_half = lane->head.type == TYPE_F16;
        Value result = emit_node(
            pass->simplifier, (NodeHead){MACHINE(row->f32), 0, gives_half ? TYPE_F32 : TYPE_I32, {0}}, x, lane->count);
        return gives_half ? convert_float(pass, result, TYPE_F32, type, 0) : result;
    }
    require_opcode(pass, opcode, intrinsic_name(row->intrinsic));
    if (row->intrinsic == INTRINSIC_AMDGCN_FREXP_EXP) {
        Value exponent =
            emit_node(pass->simplifier, (NodeHead){MACHINE(opcode), lane->head.flags, TYPE_I32, {0}}, x, 1);
        return cast_integer(pass, exponent, opcode == V_FREXP_EXP_I16_F16 ? 16 : 32, type_bits(lane->head.type), true);
    }
    if (row->intrinsic == INTRINSIC_AMDGCN_DIV_SCALE) {
        Value scaled = ternary(pass, MACHINE(opcode), x[!is_constant_equal(pass->function, x[2], 1)], x[1], x[0]);
        lane->second_result = MAKE(pass, IR_SECOND_RESULT, TYPE_I1, scaled);
        return scaled;
    }
    NodeHead head = {MACHINE(opcode), lane->head.flags, legal_type(lane->head.type), {0}};
    return emit_node(pass->simplifier, head, x, lane->count);
}

/* ---- Expansions of one lane ---- */

Value ballot(Lowering *pass, Value condition, unsigned width)
{
    Type type = integer_type(pass->target->wave_size);
    Value mask = EMIT_WITH(pass, IR_INTRINSIC, 0, type, INTRINSIC_AMDGCN_BALLOT, condition, word(pass, type));
    node_at(pass->function, mask)->is_divergent = false;
    return cast_integer(pass, mask, type_bits(type), width, false);
}

/* llvm.amdgcn.icmp and fcmp, whose last operand is LLVM's number for the predicate. */
static Value compare_lanes(Lowering *pass, const Lane *lane)
{
    enum { FIRST_INTEGER_PREDICATE = 32 };
    static const uint8_t integers[] = {ICMP_EQ,  ICMP_NE,  ICMP_UGT, ICMP_UGE, ICMP_ULT,
                                       ICMP_ULE, ICMP_SGT, ICMP_SGE, ICMP_SLT, ICMP_SLE};
    uint64_t number = node_at(pass->function, lane->operands[2])->bits;
    Lane comparison = *lane;
    comparison.count = 2;
    if (is_floating(lane->types[0]) && number <= FCMP_TRUE)
        comparison.head =
            (NodeHead){IR_FCMP, 0, TYPE_I1, {(number & 3) << 1 | (number >> 2 & 1) | (number & IF_UNORDERED)}};
    else if (!is_floating(lane->types[0]) && number - FIRST_INTEGER_PREDICATE < COUNT_OF(integers))
        comparison.head = (NodeHead){IR_ICMP, 0, TYPE_I1, {integers[number - FIRST_INTEGER_PREDICATE]}};
    else
        return undefined(pass->function, legal_type(lane->head.type));
    return ballot(pass, lower_lane(pass, &comparison), type_bits(lane->head.type));
}

static Value multiply_24(Lowering *pass, const Lane *lane, bool is_signed)
{
    Value a = lane->operands[0], b = lane->operands[1];
    Value low = binary(pass, MACHINE(is_signed ? V_MUL_I32_I24 : V_MUL_U32_U24), a, b);
    if (type_bits(lane->head.type) <= 32)
        return low;
    return join_halves(pass, low, binary(pass, MACHINE(is_signed ? V_MUL_HI_I32_I24 : V_MUL_HI_U32_U24), a, b));
}

/* The operands are the base, the stride, the size and the flags. */
static Value make_buffer_resource(Lowering *pass, const Lane *lane)
{
    const Value *x = lane->operands;
    Value base = cast_integer(pass, x[0], type_bits(lane->types[0]), 64, false);
    Value size = cast_integer(pass, x[2], type_bits(lane->types[2]), 64, false);
    Value words[4] = {low_half(pass, base), high_half(pass, base), low_half(pass, size), x[3]};
    if (target_has(pass->target, FEATURE_45_BIT_BUFFER_SIZE)) {
        Value rest = with_constant(pass, IR_LSHR, size, 7);
        Value stride = with_constant(pass, IR_SHL, extend_in_place(pass, x[1], 16, false), 12);
        words[1] = binary(pass, IR_OR, words[1], with_constant(pass, IR_SHL, words[2], 25));
        words[2] = low_half(pass, rest);
        words[3] = binary(pass, IR_OR, high_half(pass, rest),
                          binary(pass, IR_OR, stride, with_constant(pass, IR_SHL, x[3], 28)));
    } else {
        words[1] =
            binary(pass, IR_OR, extend_in_place(pass, words[1], 16, false), with_constant(pass, IR_SHL, x[1], 16));
    }
    Value resource = compose(pass, tuple_type(4), words, 4);
    return cast_address_space(pass, resource, SPACE_BUFFER_RESOURCE, address_space(lane->head.type), false);
}

static Value compare_three_ways(Lowering *pass, const Lane *lane, unsigned signedness)
{
    unsigned width = type_bits(lane->types[0]);
    Value is_less = integer_compare(pass, IF_LESS | signedness, width, lane->operands[0], lane->operands[1]);
    Value is_greater = integer_compare(pass, IF_GREATER | signedness, width, lane->operands[0], lane->operands[1]);
    Value order = choose(pass, is_less, word(pass, UINT32_MAX), MAKE(pass, IR_ZEXT, TYPE_I32, is_greater));
    return cast_integer(pass, order, 32, type_bits(lane->head.type), true);
}

static Value multiply_fixed_point(Lowering *pass, const Lane *lane, bool is_signed, bool saturates)
{
    unsigned width = type_bits(lane->head.type), wide = 2 * width;
    Value product = integer_binary(pass, IR_MUL, wide, cast_integer(pass, lane->operands[0], width, wide, is_signed),
                                   cast_integer(pass, lane->operands[1], width, wide, is_signed));
    product = integer_shift(pass, is_signed ? IR_ASHR : IR_LSHR, wide, product, lane->operands[2]);
    for (unsigned is_upper = !is_signed; saturates && is_upper < 2; is_upper++) {
        Value limit = cast_integer(pass, integer_limit(pass, width, is_signed, is_upper), width, wide, is_signed);
        product = integer_binary(pass, !is_signed ? IR_UMIN : is_upper ? IR_SMIN : IR_SMAX, wide, product, limit);
    }
    return cast_integer(pass, product, wide, width, false);
}

static Value lower_overflow(Lowering *pass, Lane *lane, Operation operation, bool is_signed)
{
    return with_overflow(pass, operation, is_signed, type_bits(lane->head.type), lane->operands[0], lane->operands[1],
                         &lane->second_result);
}

static Value lower_saturating_conversion(Lowering *pass, const Lane *lane, bool is_signed)
{
    Type from = lane->types[0];
    Value x = convert_float(pass, lane->operands[0], from, from == TYPE_F64 ? from : TYPE_F32, 0);
    return saturate_to_integer(pass, x, type_bits(lane->head.type), is_signed);
}

static Value lower_integer_intrinsic(Lowering *pass, Lane *lane)
{
    Value *x = lane->operands;
    Intrinsic intrinsic = lane->head.immediate;
    for (unsigned i = 0; i < lane->count; i++)
        if (lane->types[i] == TYPE_I1)
            x[i] = cast_integer(pass, x[i], 1, 32, false);
    switch (intrinsic) {
    case INTRINSIC_UADD_WITH_OVERFLOW: return lower_overflow(pass, lane, IR_ADD, false);
    case INTRINSIC_SADD_WITH_OVERFLOW: return lower_overflow(pass, lane, IR_ADD, true);
    case INTRINSIC_USUB_WITH_OVERFLOW: return lower_overflow(pass, lane, IR_SUB, false);
    case INTRINSIC_SSUB_WITH_OVERFLOW: return lower_overflow(pass, lane, IR_SUB, true);
    case INTRINSIC_UMUL_WITH_OVERFLOW: return lower_overflow(pass, lane, IR_MUL, false);
    case INTRINSIC_SMUL_WITH_OVERFLOW: return lower_overflow(pass, lane, IR_MUL, true);
    case INTRINSIC_UCMP: return compare_three_ways(pass, lane, 0);
    case INTRINSIC_SCMP: return compare_three_ways(pass, lane, AS_SIGNED);
    case INTRINSIC_USHL_SAT: return saturating_shift(pass, false, type_bits(lane->head.type), x[0], x[1]);
    case INTRINSIC_SSHL_SAT: return saturating_shift(pass, true, type_bits(lane->head.type), x[0], x[1]);
    case INTRINSIC_UMUL_FIX: return multiply_fixed_point(pass, lane, false, false);
    case INTRINSIC_SMUL_FIX: return multiply_fixed_point(pass, lane, true, false);
    case INTRINSIC_UMUL_FIX_SAT: return multiply_fixed_point(pass, lane, false, true);
    case INTRINSIC_SMUL_FIX_SAT: return multiply_fixed_point(pass, lane, true, true);
    case INTRINSIC_CLMUL: return multiply_without_carries(pass, type_bits(lane->head.type), x[0], x[1]);
    case INTRINSIC_PEXT: return gather_bits(pass, type_bits(lane->head.type), x[0], x[1]);
    case INTRINSIC_PDEP: return scatter_bits(pass, type_bits(lane->head.type), x[0], x[1]);
    case INTRINSIC_CONVERT_FROM_ARBITRARY_FP: return widen_small_float(pass, lane);
    case INTRINSIC_AMDGCN_MUL_U24: return multiply_24(pass, lane, false);
    case INTRINSIC_AMDGCN_MUL_I24: return multiply_24(pass, lane, true);
    case INTRINSIC_PTRMASK: return mask_pointer(pass, x[0], x[1], type_bits(lane->types[1]));
    case INTRINSIC_AMDGCN_IS_SHARED: return points_into(pass, x[0], SPACE_LDS);
    case INTRINSIC_AMDGCN_IS_PRIVATE: return points_into(pass, x[0], SPACE_PRIVATE);
    case INTRINSIC_AMDGCN_MAKE_BUFFER_RSRC: return make_buffer_resource(pass, lane);
    case INTRINSIC_AMDGCN_ADDRSPACECAST_NONNULL:
        return cast_address_space(pass, x[0], address_space(lane->types[0]), address_space(lane->head.type), false);
    default: refuse(pass, "llvm.%s is not supported", intrinsic_name(intrinsic));
    }
}

Value lower_intrinsic_lane(Lowering *pass, Lane *lane)
{
    switch (lane->head.immediate) {
    case INTRINSIC_AMDGCN_BALLOT: return ballot(pass, lane->operands[0], type_bits(lane->head.type));
    case INTRINSIC_AMDGCN_ICMP:
    case INTRINSIC_AMDGCN_FCMP: return compare_lanes(pass, lane);
    case INTRINSIC_AMDGCN_FDIV_FAST: return divide_fast(pass, lane->head.flags, lane->operands[0], lane->operands[1]);
    case INTRINSIC_FPTOSI_SAT: return lower_saturating_conversion(pass, lane, true);
    case INTRINSIC_FPTOUI_SAT: return lower_saturating_conversion(pass, lane, false);
    case INTRINSIC_FPTRUNC_ROUND: return truncate_directed(pass, lane);
    case INTRINSIC_CONVERT_TO_ARBITRARY_FP: return narrow_to_small_float(pass, lane);
    }
    if (!is_floating(lane->types[0]))
        return lower_integer_intrinsic(pass, lane);
    const OpcodesByType *row = find_typed_opcodes(lane->head.immediate);
    return row ? lower_typed(pass, lane, row) : lower_float(pass, lane);
}

/* ---- Expansions of whole values ---- */

static Operation reduction_step(Intrinsic intrinsic)
{
    switch (intrinsic) {
    case INTRINSIC_VECTOR_REDUCE_ADD: return IR_ADD;
    case INTRINSIC_VECTOR_REDUCE_MUL: return IR_MUL;
    case INTRINSIC_VECTOR_REDUCE_AND: return IR_AND;
    case INTRINSIC_VECTOR_REDUCE_OR: return IR_OR;
    case INTRINSIC_VECTOR_REDUCE_XOR: return IR_XOR;
    case INTRINSIC_VECTOR_REDUCE_UMIN: return IR_UMIN;
    case INTRINSIC_VECTOR_REDUCE_UMAX: return IR_UMAX;
    case INTRINSIC_VECTOR_REDUCE_SMIN: return IR_SMIN;
    case INTRINSIC_VECTOR_REDUCE_SMAX: return IR_SMAX;
    case INTRINSIC_VECTOR_REDUCE_FADD: return IR_FADD;
    case INTRINSIC_VECTOR_REDUCE_FMUL: return IR_FMUL;
    case INTRINSIC_VECTOR_REDUCE_FMIN: return IR_MINNUM;
    case INTRINSIC_VECTOR_REDUCE_FMAX: return IR_MAXNUM;
    case INTRINSIC_VECTOR_REDUCE_FMINIMUM: return IR_MINIMUM;
    case INTRINSIC_VECTOR_REDUCE_FMAXIMUM: return IR_MAXIMUM;
    default: return IR_NOTHING;
    }
}

static void lower_dead_value(Lowering *pass, Value source)
{
    Piece *pieces = define_pieces(pass, source);
    Leaves leaves = leaves_of(pass, type_of(&pass->source, source));
    FOR_EACH (leaf, &leaves)
        for (unsigned i = 0; i < lane_count(leaf->type); i++)
            pieces[leaf->first_piece + i] = (Piece){undefined(pass->function, TYPE_I32), 0, element_bits(leaf->type)};
}

static Value frame_address(Lowering *pass, Value source)
{
    Type type = type_of(&pass->source, source);
    if (pass->function->signature->convention == CONVENTION_KERNEL ||
        !is_constant_equal(&pass->source, operand(&pass->source, source, 0), 0))
        return integer_constant(pass, type_bits(type), 0);
    return cast_address_space(pass, floating_value(pass->function, IR_STACK_SLOT, TYPE_I32, 0), SPACE_PRIVATE,
                              address_space(type), false);
}

/* Where ds_bpermute does not reach the whole wave, this has become a loop already. */
static void lower_wave_shuffle(Lowering *pass, Value source)
{
    Type type = type_of(&pass->source, source);
    Value address = with_constant(pass, IR_SHL, scalar_of(pass, operand(&pass->source, source, 1)), 2);
    unsigned count = register_count(type);
    Piece *words = NEW_ARRAY(pass->scratch, Piece, count);
    BitReader reader = bits_of(pass, operand(&pass->source, source, 0));
    for (unsigned i = 0; i < count; i++) {
        Value own = take_bits(pass, &reader, 32, TYPE_I32);
        Value fetched = EMIT_WITH(pass, IR_INTRINSIC, 0, TYPE_I32, INTRINSIC_AMDGCN_DS_BPERMUTE, address, own,
                                  word(pass, TYPE_I32));
        node_at(pass->function, fetched)->is_divergent = true;
        words[i] = (Piece){fetched, 0, 32};
    }
    reader = bit_reader(words, count);
    take_lanes(pass, &reader, type, define_pieces(pass, source));
}

static void expand_intrinsic(Lowering *pass, Value source)
{
    const Node *node = node_at(&pass->source, source);
    switch (node->immediate) {
    case INTRINSIC_ALLOW_RUNTIME_CHECK:
    case INTRINSIC_ALLOW_UBSAN_CHECK: define_scalar(pass, source, constant(pass->function, TYPE_I1, 1)); return;
    case INTRINSIC_AMDGCN_GROUPSTATICSIZE: define_scalar(pass, source, word(pass, pass->function->lds_bytes)); return;
    case INTRINSIC_AMDGCN_DEAD: lower_dead_value(pass, source); return;
    case INTRINSIC_FRAMEADDRESS: define_scalar(pass, source, frame_address(pass, source)); return;
    case INTRINSIC_VA_START:
    case INTRINSIC_VA_COPY:
    case INTRINSIC_VA_ARG: lower_variadic_access(pass, source); return;
    case INTRINSIC_AMDGCN_WAVEFRONTSIZE: define_scalar(pass, source, word(pass, pass->target->wave_size)); return;
    case INTRINSIC_AMDGCN_WAVE_SHUFFLE: lower_wave_shuffle(pass, source); return;
    }
    if (lower_vector_intrinsic(pass, source))
        return;
    Operation step = reduction_step(node->immediate);
    if (step)
        lower_reduction(pass, source, (NodeHead){step, node->flags, node->type, {0}});
    else if (node->type != TYPE_VOID && node->operand_count && node->operand_count <= MOST_LANE_OPERANDS)
        lower_lanewise(pass, source);
    else
        refuse(pass, "llvm.%s is not supported", intrinsic_name(node->immediate));
}

void lower_intrinsic(Lowering *pass, Value source)
{
    Intrinsic intrinsic = node_at(&pass->source, source)->immediate;
    if (intrinsic_forms[intrinsic].class == CLASS_EXPANDED || intrinsic == INTRINSIC_AMDGCN_BALLOT)
        expand_intrinsic(pass, source);
    else if (intrinsic_forms[intrinsic].class == CLASS_ALU)
        lower_to_instruction(pass, source);
    else
        lower_opaque_call(pass, source);
}
