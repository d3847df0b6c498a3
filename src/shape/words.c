#include "shape/words.h"

static OutputModifier output_modifier_for(Type type, uint64_t factor)
{
    return factor == float_of(type, 2)     ? OUTPUT_TIMES_2
           : factor == float_of(type, 4)   ? OUTPUT_TIMES_4
           : factor == float_of(type, 0.5) ? OUTPUT_HALVED
                                           : OUTPUT_UNCHANGED;
}

bool rule_scales_inline_sum(const Match *match, uint64_t factor, uint64_t addend)
{
    Type type = rule_type(match, match->root);
    if (!output_modifier_for(type, factor) || rule_inline(match, match->root, addend))
        return false;
    uint64_t quotient = float_divide(type, addend, factor);
    return rule_inline(match, match->root, quotient) && float_class(type, quotient) & CLASS_NORMAL;
}

bool rule_literal_costs(const Match *match, Value multiply_add)
{
    Value factor = operand(match->function, multiply_add, 0);
    Type type = type_of(match->function, multiply_add);
    bool is_fused = rule_is(match, multiply_add, IR_FMA);
    Opcode short_form = type == TYPE_F64   ? V_FMAAK_F64
                        : type == TYPE_F32 ? (is_fused ? V_FMAAK_F32 : V_MADAK_F32)
                                           : (is_fused ? V_FMAAK_F16 : V_MADAK_F16);
    bool has_modifier = rule_is(match, factor, IR_FNEG) || rule_is(match, factor, IR_FABS);
    return has_modifier || !rule_divergent(match, factor) || !rule_exists(match, short_form);
}

bool rule_fit(const Match *match, Value a, Value b, Value c)
{
    enum { USERS_THAT_PAY_FOR_A_COPY = 4 };
    const Function *function = match->function;
    if (rule_divergent(match, a) && rule_divergent(match, b) && rule_divergent(match, c))
        return true;
    Instruction probe = {.opcode = V_BFI_B32, .definition_count = 1, .source_count = 3};
    probe.definitions[0] = (Operand){.value = 1, .reg = REGISTER_UNASSIGNED, .kind = OPERAND_VGPR, .size = 1};
    const Value values[] = {a, b, c};
    /* In a loop, time counts for more than size, and the scalar unit loads a constant while another wave computes. */
    bool is_in_loop = block_at(function, node_at(function, match->root)->block)->place.loop;
    for (unsigned i = 0; i < 3; i++) {
        const Node *node = node_at(function, values[i]);
        bool stays_constant =
            node->operation == IR_CONSTANT &&
            ((node->uses < USERS_THAT_PAY_FOR_A_COPY && !is_in_loop) || rule_inline(match, values[i], node->bits));
        probe.sources[i] = stays_constant ? constant_operand((uint32_t)node->bits)
                                          : (Operand){.value = values[i],
                                                      .reg = REGISTER_UNASSIGNED,
                                                      .size = 1,
                                                      .kind = node->is_divergent ? OPERAND_VGPR : OPERAND_SGPR};
    }
    return legal_encodings(function->target, &probe).encodings;
}

static Value register_holding(const Match *match, Value half)
{
    bool is_part = rule_is(match, half, IR_EXTRACT_LANE) || rule_is(match, half, IR_BITCAST);
    return is_part ? operand(match->function, half, 0) : half;
}

bool rule_pairs(const Match *match, Value low, Value high)
{
    return (rule_is(match, low, IR_CONSTANT) && rule_is(match, high, IR_CONSTANT)) ||
           register_holding(match, low) == register_holding(match, high);
}

static bool takes_result_modifier(const Match *match, Value value, FormProperty property)
{
    const Node *node = node_at(match->function, value);
    if (node->operation < IR_FIRST_MACHINE)
        return operation_properties[node->operation] & USES_FLOAT_MODE && node->operation != IR_CLAMP;
    Opcode opcode = node->operation - IR_FIRST_MACHINE;
    OperandType holds = describe(opcode)->definitions[0].type;
    bool is_float = holds == HOLDS_F16 || holds == HOLDS_F32 || holds == HOLDS_F64;
    return form_of(match->function->target, opcode)->properties & property && is_float && !vector_lanes(node->type) &&
           describe(opcode)->definition_count == 1 &&
           !(describe(opcode)->flags & (IS_DOT_PRODUCT | IS_MATRIX | MISREADS_CLAMP));
}

bool rule_takes_clamp(const Match *match, Value value)
{
    return takes_result_modifier(match, value, FORM_CLAMP);
}

/* A multiplication takes a denormal for zero, but the modifier would scale it. */
bool rule_takes_output_modifier(const Match *match, Value value)
{
    return takes_result_modifier(match, value, FORM_OMOD) && !rule_flagged(match, value, RESULT_MODIFIERS) &&
           !passes_denormals_on(match->function, value);
}

static Value with_flags(Match *match, Value value, unsigned flags)
{
    Node *node = node_at(match->function, value);
    NodeHead head = head_of(node);
    head.flags = (head.flags & ~NO_INFINITIES) | flags;
    return build_node(&match->simplifier->builder, head, operand_slots(node), node->operand_count);
}

Value rule_clamped(Match *match, Value value)
{
    return with_flags(match, value, CLAMPED);
}

Value rule_scaled(Match *match, Value value, OutputModifier modifier)
{
    return with_flags(match, value, modifier << OUTPUT_MODIFIER_SHIFT);
}

Value rule_scaled_sum(Match *match, Value multiply_add, uint64_t factor, uint64_t addend)
{
    Function *function = match->function;
    Type type = type_of(function, multiply_add);
    NodeHead head = {IR_FADD, output_modifier_for(type, factor) << OUTPUT_MODIFIER_SHIFT, type, {0}};
    Value quotient = constant(function, type, float_divide(type, addend, factor));
    return build_node(&match->simplifier->builder, head, VALUES(operand(function, multiply_add, 0), quotient));
}

Value rule_clamped_copy(Match *match, Value value)
{
    NodeHead head = {IR_MAXNUM, CLAMPED, type_of(match->function, value), {0}};
    return build_node(&match->simplifier->builder, head, VALUES(value, value));
}

Value rule_field_at(Match *match, Value value, Value offset, uint64_t width)
{
    return BUILD(&match->simplifier->builder, IR_UBFE, TYPE_I32, value, offset,
                 constant(match->function, TYPE_I32, width));
}

Value rule_field(Match *match, Value value, uint64_t offset, uint64_t width)
{
    return rule_field_at(match, value, constant(match->function, TYPE_I32, offset), width);
}

Value rule_with_cross_terms(Match *match, Value product_of_low_halves, Value x, Value y)
{
    Simplifier *simplifier = match->simplifier;
    Value high = rule_high(match, product_of_low_halves), factors[] = {x, y};
    for (unsigned i = 0; i < 2; i++) {
        Value low_half = rule_low(match, factors[i]), high_half = rule_high(match, factors[1 - i]);
        high = EMIT(simplifier, IR_ADD, TYPE_I32, high, EMIT(simplifier, IR_MUL, TYPE_I32, low_half, high_half));
    }
    return EMIT(simplifier, IR_COMPOSE, TYPE_I64, rule_low(match, product_of_low_halves), high);
}

Value rule_low(Match *match, Value value)
{
    return emit_node(match->simplifier, (NodeHead){IR_EXTRACT, 0, TYPE_I32, {0}}, &value, 1);
}

Value rule_high(Match *match, Value value)
{
    return emit_node(match->simplifier, (NodeHead){IR_EXTRACT, 0, TYPE_I32, {1}}, &value, 1);
}

Value rule_widened(Match *match, Value value)
{
    uint64_t bits;
    if (get_constant(match->function, value, &bits))
        return constant(match->function, TYPE_I64, (uint64_t)sign_extend(bits, 32));
    return EMIT(match->simplifier, IR_COMPOSE, TYPE_I64, value, undefined(match->function, TYPE_I32));
}

Value rule_compare_16(Match *match, unsigned predicate, Value a, Value b)
{
    return EMIT(match->simplifier, MACHINE(compares_of_16_bits[predicate]), TYPE_I1, a, b);
}

Value rule_carry(Match *match, Value sum)
{
    Function *function = match->function;
    Builder *builder = &match->simplifier->builder;
    bool adds = operation_of(function, sum) == IR_ADD;
    Value x = operand(function, sum, 0), y = operand(function, sum, 1), last = sum;
    NodeHead first_step = {.operation = MACHINE(adds ? V_ADD_CO_U32 : V_SUB_CO_U32), .type = TYPE_I32};
    if (type_of(function, sum) == TYPE_I32) {
        rewrite_node(function, sum, first_step, VALUES(x, y));
    } else {
        *builder = builder_before(function, sum);
        Value low_x = rule_low(match, x), low_y = rule_low(match, y), high_x = rule_high(match, x),
              high_y = rule_high(match, y), low = build_node(builder, first_step, VALUES(low_x, low_y));
        last = BUILD(builder, MACHINE(adds ? V_ADD_CO_CI_U32 : V_SUB_CO_CI_U32), TYPE_I32, high_x, high_y,
                     BUILD(builder, IR_SECOND_RESULT, TYPE_I1, low));
        rewrite_node(function, sum, (NodeHead){.operation = IR_COMPOSE, .type = TYPE_I64}, VALUES(low, last));
        *builder = builder_before(function, match->root);
    }
    return BUILD(builder, IR_SECOND_RESULT, TYPE_I1, last);
}
