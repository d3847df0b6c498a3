/* Instruction selection: one walk over the blocks in order, and a second for the phis' sources and the terminators.
 *
 * Ending the blocks last lets the first walk add to any block that it has passed, which is how copies leave loops.
 * Each node is selected where it stands; what its users have absorbed is removed as dead at the end. */
#include "machine/select/select.h"
#include "machine/select/arithmetic.h"
#include "machine/select/calls.h"
#include "machine/select/conditions.h"
#include "machine/select/intrinsics.h"
#include "machine/select/memory.h"

enum { FORECAST_NODES = 48 };

static void select_by_type(Selector *selector, Value value)
{
    const Node *node = node_at(selector->function, value);
    Type type = node->operation == IR_FPTOUI || node->operation == IR_FPTOSI ? TYPE_F32 : node->type;
    if (type == TYPE_I1)
        select_mask_logic(selector, value);
    else if (type != TYPE_I32 && type != TYPE_I64)
        select_arithmetic(selector, value);
    else if (type_of(selector->function, input_of(selector, value, 0)) == TYPE_I64)
        select_wide_integer(selector, value);
    else
        select_integer(selector, value);
}

/* Whether a uniform value that is yet to be selected will be scalar, if the phis that it depends on are. */
static bool forecast_scalar(Selector *selector, Value root, Value phi)
{
    const Function *function = selector->function;
    Value pending[FORECAST_NODES] = {root};
    for (unsigned next = 0, count = 1; next < count; next++) {
        Value value = pending[next];
        const Node *node = node_at(function, value);
        if (value == phi || !node->block || node->type == TYPE_I1 || properties_of(node) & ALWAYS_UNIFORM)
            continue;
        if (selector->values[value].is_ready || node->operation == IR_LOAD) {
            if (selector->values[value].is_ready ? !is_scalar(selector, value)
                                                 : !is_scalar_load(selector->target, node))
                return false;
            continue;
        }
        if (!has_scalar_form(selector, value))
            return false;
        for (unsigned i = 0; i < node->operand_count && count < FORECAST_NODES; i++)
            pending[count++] = operand(function, value, i);
    }
    return true;
}

/* A wrong forecast costs a v_readfirstlane on the edge, and nothing worse. */
static OperandKind phi_kind(Selector *selector, Value phi)
{
    const Node *node = node_at(selector->function, phi);
    if (node->type == TYPE_I1)
        return OPERAND_SGPR;
    if (node->is_divergent)
        return belongs_in_agprs(selector, phi) ? OPERAND_AGPR : OPERAND_VGPR;
    for (uint32_t i = 0; i < node->operand_count; i++)
        if (!forecast_scalar(selector, input_of(selector, phi, i), phi))
            return OPERAND_VGPR;
    return OPERAND_SGPR;
}

static void begin_phi(Selector *selector, Value value)
{
    const Node *node = node_at(selector->function, value);
    unsigned size = node->type == TYPE_I1 ? mask_size(selector->target) : register_count(node->type);
    OperandKind kind = phi_kind(selector, value);
    MirPhi phi = {
        .result = new_register(selector->mir, kind, size),
        .sources = NEW_ARRAY(selector->mir->arena, Operand, node->operand_count),
        .is_lane_mask = node->type == TYPE_I1 && node->is_divergent,
    };
    VECTOR_PUSH(selector->mir->arena, &mir_block(selector->mir, selector->block)->phis, phi);
    define(selector, value, phi.result);
}

/* A tuple of constants is made for this phi alone, so that it can be made in the phi's registers. */
static Operand phi_source(Selector *selector, Value value, Operand result)
{
    if (type_of(selector->function, value) == TYPE_I1)
        return mask_of(selector, value);
    if (operation_of(selector->function, value) == IR_UNDEFINED)
        return undefined_operand(result.kind, result.size);
    const Selected *found = selected(selector, value);
    if (!found->has_parts && found->whole.kind == OPERAND_SGPR && result.kind == OPERAND_VGPR && found->whole.value)
        return found->whole;
    Operand parts[MOST_PARTS];
    unsigned size = get_parts(selector, value, parts);
    if (size == 1 && is_undefined(parts[0]))
        return undefined_operand(result.kind, 1);
    if (size == 1 && (is_constant(parts[0]) || parts[0].kind == result.kind))
        return parts[0];
    unsigned zeros = 0;
    while (zeros < size && is_value(parts[zeros], 0))
        zeros++;
    if (zeros == size && result.kind != OPERAND_SGPR) /* one copy, for which allocation clears a window */
        return (Operand){.kind = OPERAND_CONSTANT, .size = (uint8_t)size};
    if (size == 2 && is_constant(parts[0]) && is_constant(parts[1]) &&
        parts[1].value == (uint32_t)((int32_t)parts[0].value >> 31))
        return as_source(selector, NULL, parts, 2);
    if (result.kind == OPERAND_SGPR && !is_scalar(selector, value))
        return in_registers(selector, OPERAND_SGPR, parts, size);
    return make_tuple(selector->mir, &mir_block(selector->mir, selector->block)->instructions, result.kind, parts,
                      size);
}

static void finish_phis(Selector *selector, BlockId id)
{
    const MirBlock *block = mir_block(selector->mir, id);
    MirPhi *phi = block->phis.items;
    FOR_EACH_PHI (value, selector->function, id) {
        selector->location = node_at(selector->function, value)->location;
        for (uint32_t i = 0; i < block->predecessors.count; i++) {
            switch_block(selector, block->predecessors.items[i]);
            phi->sources[i] = phi_source(selector, input_of(selector, value, i), phi->result);
        }
        phi++;
    }
}

static void select_node(Selector *selector, Value value)
{
    const Node *node = node_at(selector->function, value);
    selector->location = node->location;
    if (UNLIKELY(vector_lanes(node->type) > MOST_PARTS))
        refuse_operation(selector, "a value of more than 255 registers");
    switch (node->operation) {
    case IR_PHI: begin_phi(selector, value); break;
    case IR_NARROW:
    case IR_OPAQUE:
    case IR_PIN:
    case IR_LEAVE_LOOP:
    case IR_ZEXT:
    case IR_SEXT:
    case IR_BITCAST:
    case IR_COMPOSE:
    case IR_EXTRACT:
    case IR_EXTRACT_LANE:
    case IR_INSERT_LANE:
    case IR_SECOND_RESULT: select_move(selector, value); break;
    case IR_ICMP:
    case IR_FCMP:
    case IR_IS_CLASS: select_comparison(selector, value); break;
    case IR_SELECT: select_choice(selector, value); break;
    case IR_LOAD:
    case IR_STORE:
    case IR_ATOMIC:
    case IR_COMPARE_EXCHANGE: select_access(selector, value); break;
    case IR_FENCE: select_fence(selector, node->access); break;
    case IR_INTRINSIC: select_intrinsic(selector, value); break;
    case IR_CALL: select_call(selector, value); break;
    case IR_ASSEMBLY: select_assembly(selector, value); break;
    default:
        if (node->operation >= IR_FIRST_MACHINE)
            select_machine(selector, value);
        else if (operation_properties[node->operation] & SOURCE_ONLY || !(operation_properties[node->operation] & PURE))
            fail_bug(selector->scratch->failure, "%s is not in the legal form", operation_name(node->operation));
        else
            select_by_type(selector, value);
    }
}

static void select_branch(Selector *selector, Value branch)
{
    Value condition = input_of(selector, branch, 0);
    bool is_divergent = node_at(selector->function, condition)->is_divergent;
    if (!is_divergent && selected(selector, condition)->is_all_or_none) {
        emit_immediate(selector, set_scc(selector, condition) ? S_CBRANCH_SCC0 : S_CBRANCH_SCC1, 0);
        return;
    }
    if (strip_inversions(selector, &condition)) {
        BlockId *successors = mir_block(selector->mir, selector->block)->successors, taken = successors[0];
        successors[0] = successors[1];
        successors[1] = taken;
    }
    Instruction instruction = {.opcode = is_divergent ? P_BRANCH_LANES : P_BRANCH_IF_ANY, .source_count = 1};
    instruction.sources[0] = mask_of(selector, condition);
    emit(selector, &instruction);
}

/* A terminator may still add to the blocks that dominate its own, so those are ended after it. */
static void end_blocks(Selector *selector)
{
    const Function *function = selector->function;
    for (BlockId id = function->blocks.count; --id;) {
        Value terminator = block_at(function, id)->last;
        switch_block(selector, id);
        selector->location = node_at(function, terminator)->location;
        switch (operation_of(function, terminator)) {
        case IR_BRANCH: select_branch(selector, terminator); break;
        case IR_RETURN: select_return(selector, terminator); break;
        case IR_JUMP: emit_immediate(selector, S_BRANCH, 0); break;
        default: emit_immediate(selector, S_ENDPGM, 0);
        }
    }
}

/* Calling conventions, inline assembly, indexing and the scales of a WMMA know only the first 256. */
static bool can_reach_high_vgprs(const MirFunction *mir)
{
    if (!target_has(mir->target, FEATURE_1024_VGPRS) || !mir->frame->is_kernel || mir->has_indexing)
        return false;
    FOR_EACH (block, &mir->blocks)
        FOR_EACH (item, &block->instructions) {
            Opcode opcode = (*item)->opcode;
            if (opcode == P_CALL || opcode == P_INLINE_ASSEMBLY ||
                form_of(mir->target, opcode)->properties & FORM_SCALED)
                return false;
        }
    return true;
}

MirFunction *select_instructions(Function *function)
{
    MirFunction *mir = mir_create(function);
    Selector selector = {
        .function = function,
        .mir = mir,
        .target = function->target,
        .frame = mir->frame = NEW_ZEROS(function->arena, Frame, 1),
        .scratch = function->scratch,
        .block = ENTRY_BLOCK,
        .has_loops = has_machine_loops(mir),
        .values = NEW_ZEROS(function->scratch, Selected, function->nodes.count),
        .blocks = NEW_ZEROS(function->scratch, SelectedBlock, function->blocks.count),
    };

    begin_function(&selector);
    for (BlockId id = ENTRY_BLOCK; id < function->blocks.count; id++) {
        switch_block(&selector, id);
        const Block *block = block_at(function, id);
        for (Value value = block->first; value != block->last; value = node_at(function, value)->next)
            select_node(&selector, value);
    }
    for (BlockId id = ENTRY_BLOCK; id < function->blocks.count; id++)
        if (mir_block(mir, id)->phis.count)
            finish_phis(&selector, id);
    end_blocks(&selector);
    end_function(&selector);
    remove_dead_instructions(mir);
    mir->named_agprs = mir->resources.agprs;
    mir->may_use_high_vgprs = can_reach_high_vgprs(mir);
    return mir;
}
