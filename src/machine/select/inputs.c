/* A function's start: what it is given, and the addresses of its symbols and frame. */
#include "ir/layout.h"
#include "machine/select/arithmetic.h"
#include "machine/select/calls.h"
#include "machine/select/memory.h"
#include "module/plan.h"

enum { ITEM_ID_BITS = 10, CLUSTER_FIELD_BITS = 4 };
enum {
    REGISTER_CLUSTER = REGISTER_FIRST_TTMP + 6,
    REGISTER_GROUP_Y_Z = REGISTER_FIRST_TTMP + 7,
    REGISTER_GROUP_X = REGISTER_FIRST_TTMP + 9
};

/* New registers that P_ENTRY will define. */
static Operand arrive(Selector *selector, Arrival arrival, OperandKind kind, unsigned size)
{
    BlockId user = switch_block(selector, ENTRY_BLOCK);
    arrival.units = new_register(selector->mir, kind, size);
    switch_block(selector, user);
    for (unsigned i = 0; i < size; i++)
        selector->mir->units.items[arrival.units.value + i].is_pinned = true;
    VECTOR_PUSH(selector->mir->arena, &selector->frame->arrivals, arrival);
    return arrival.units;
}

static void require_inputs(Selector *selector, Input input)
{
    if (!selector->frame->is_kernel && selector->function->signature->convention != CONVENTION_C)
        refuse_operation(selector, "reading a kernel's inputs with a graphics calling convention");
    selector->mir->resources.inputs |= 1u << input;
}

static Operand arriving_input(Selector *selector, Input input)
{
    require_inputs(selector, input);
    if (!selector->inputs[input].kind)
        selector->inputs[input] = arrive(selector, (Arrival){.is_input = true, .number = input},
                                         input >= INPUT_ITEM_ID_X ? OPERAND_VGPR : OPERAND_SGPR, input_size(input));
    return selector->inputs[input];
}

static bool has_packed_item_ids(const Selector *selector)
{
    return selector->frame->is_callable || target_has(selector->target, FEATURE_PACKED_WORK_ITEM_IDS);
}

static Operand item_id(Selector *selector, Input input)
{
    if (!has_packed_item_ids(selector))
        return arriving_input(selector, input);
    require_inputs(selector, input);
    Operand packed = arriving_input(selector, INPUT_ITEM_ID_X);
    if (input == INPUT_ITEM_ID_X && selector->frame->is_kernel && !(selector->wanted_inputs >> INPUT_ITEM_ID_Y))
        return packed;
    return extract_bits(selector, packed, ITEM_ID_BITS * (input - INPUT_ITEM_ID_X), ITEM_ID_BITS, false);
}

Operand packed_item_ids(Selector *selector, uint32_t inputs)
{
    Operand packed = constant_operand(0);
    for (Input input = INPUT_ITEM_ID_X; input <= INPUT_ITEM_ID_Z; input++) {
        if (!(inputs >> input & 1))
            continue;
        require_inputs(selector, input);
        if (has_packed_item_ids(selector))
            packed = arriving_input(selector, INPUT_ITEM_ID_X);
        else
            packed = integer_operation(selector, IR_OR, packed,
                                       with_immediate(selector, IR_SHL, arriving_input(selector, input),
                                                      ITEM_ID_BITS * (input - INPUT_ITEM_ID_X)));
    }
    return packed;
}

Operand cluster_field(Selector *selector, unsigned field)
{
    return extract_bits(selector, physical_operand(REGISTER_CLUSTER, 1), CLUSTER_FIELD_BITS * field, CLUSTER_FIELD_BITS,
                        false);
}

/* Without clusters, it is the work-group's id. */
Operand cluster_id(Selector *selector, unsigned dimension)
{
    selector->mir->resources.inputs |= 1u << (INPUT_GROUP_ID_X + dimension);
    if (!dimension)
        return copy_to(selector, OPERAND_SGPR, physical_operand(REGISTER_GROUP_X, 1));
    return extract_bits(selector, physical_operand(REGISTER_GROUP_Y_Z, 1), dimension == 1 ? 0 : 16, 16, false);
}

static Operand group_id(Selector *selector, Input input)
{
    if (!target_has(selector->target, FEATURE_GROUP_IDS_IN_TTMPS))
        return arriving_input(selector, input);
    unsigned dimension = input - INPUT_GROUP_ID_X, known_size = selector->function->attributes->cluster_size[dimension];
    Operand cluster = cluster_id(selector, dimension);
    if (!target_has(selector->target, FEATURE_CLUSTERS) || known_size == 1)
        return cluster;
    Operand size = known_size
                       ? constant_operand(known_size)
                       : with_immediate(selector, IR_ADD, cluster_field(selector, CLUSTER_LAST_ID + dimension), 1);
    Operand first = integer_operation(selector, IR_MUL, cluster, size);
    Operand id = integer_operation(selector, IR_ADD, first, cluster_field(selector, CLUSTER_GROUP_ID + dimension));
    if (known_size)
        return id;
    Operand is_in_cluster = read_hardware_register(selector, HARDWARE_FIELD(HARDWARE_STATUS_2, 6, 4));
    COMPUTE(selector, S_CMP_EQ_U32, is_in_cluster, constant_operand(0));
    return COMPUTE(selector, S_CSELECT_B32, cluster, id);
}

static Operand hidden_argument_pointer(Selector *selector)
{
    const Function *function = selector->function;
    uint32_t offset =
        lay_out_kernel_arguments(function->module, function->signature, selector->target->system, selector->scratch)
            .hidden_offset;
    Operand segment = arriving_input(selector, INPUT_ARGUMENT_POINTER), sum[2];
    require_inputs(selector, INPUT_HIDDEN_ARGUMENT_POINTER);
    add_wide(selector, IR_ADD, (Operand[]){word_of(selector, segment, 0), word_of(selector, segment, 1)},
             (Operand[]){constant_operand(offset), constant_operand(0)}, sum);
    return in_registers(selector, OPERAND_SGPR, sum, 2);
}

Operand input_value(Selector *selector, Input input)
{
    bool is_kernel = selector->frame->is_kernel;
    if (input >= INPUT_ITEM_ID_X)
        return item_id(selector, input);
    if (input >= INPUT_GROUP_ID_X)
        return group_id(selector, input);
    if (input == INPUT_HIDDEN_ARGUMENT_POINTER && is_kernel)
        return hidden_argument_pointer(selector);
    if (input == (is_kernel ? INPUT_LDS_KERNEL_ID : INPUT_ARGUMENT_POINTER))
        return in_registers(selector, OPERAND_SGPR, (Operand[]){constant_operand(0), constant_operand(0)},
                            input_size(input));
    return arriving_input(selector, input);
}

Operand frame_address(Selector *selector, unsigned base_register, uint32_t offset)
{
    selector->frame->uses_scratch = true;
    if (base_register == REGISTER_NOWHERE)
        return constant_operand(offset);
    Operand base = with_immediate(selector, IR_LSHR, physical_operand(base_register, 1),
                                  trailing_zeros(stack_scale(selector->target)));
    Operand address = with_immediate(selector, IR_ADD, base, offset);
    return address.value ? address : copy_to(selector, OPERAND_SGPR, address);
}

Operand incoming_argument(Selector *selector, const Node *argument)
{
    const Frame *frame = selector->frame;
    Arrival arrival = {.number = argument->immediate};
    if (frame->is_kernel)
        return arrive(selector, arrival, OPERAND_SGPR, 1);
    PartPlace place = frame->parameters.places.items[argument->immediate];
    if (place.reg != REGISTER_NOWHERE)
        return arrive(selector, arrival, register_kind(place.reg), 1);
    if (place.is_by_value)
        return frame_address(selector, frame->arguments_register, place.offset);
    Instruction load = {.opcode = transfer_opcode(access_format(selector->target, SPACE_PRIVATE), false, 4, false),
                        .marks = MARK_INVARIANT};
    load.source_count = describe(load.opcode)->source_count;
    set_stack_address(selector, &load, frame->arguments_register, place.offset);
    return emit_with_results(selector, &load);
}

Operand symbol_operand(MirFunction *mir, SymbolReference reference)
{
    VECTOR_PUSH(mir->arena, &mir->references, reference);
    return (Operand){.kind = OPERAND_SYMBOL, .value = mir->references.count - 1, .size = 1};
}

/* Whether another object might define it instead. */
static bool needs_table(const Symbol *symbol)
{
    return !is_internal(symbol) && !symbol->is_local_to_object &&
           (symbol->visibility == VISIBILITY_DEFAULT || symbol->linkage == LINKAGE_EXTERNAL_WEAK);
}

Operand symbol_address(Selector *selector, SymbolId id)
{
    const Symbol *symbol = symbol_at(selector->function->module, id);
    if (symbol->kind == SYMBOL_VARIABLE && access_format(selector->target, symbol->variable.space) == FORMAT_LDS)
        refuse_operation(selector, "an LDS or region variable with no place of its own");
    if (symbol->kind == SYMBOL_VARIABLE &&
        (symbol->variable.space == SPACE_PRIVATE || symbol->variable.space >= SPACE_FAT_BUFFER))
        refuse_operation(selector, "a global variable in private or buffer memory");
    bool is_indirect = needs_table(symbol);
    Instruction address = {.opcode = P_ADDRESS, .definition_count = 1, .source_count = 2};
    address.definitions[0] = new_register(selector->mir, OPERAND_SGPR, 2);
    address.sources[0] = symbol_operand(
        selector->mir, (SymbolReference){id, is_indirect ? REFERENCE_GOT_LOW : REFERENCE_RELATIVE_LOW, 0});
    address.sources[1] = symbol_operand(
        selector->mir, (SymbolReference){id, is_indirect ? REFERENCE_GOT_HIGH : REFERENCE_RELATIVE_HIGH, 0});
    emit(selector, &address);
    selector->frame->pseudo_count++;
    selector->blocks[selector->block].scc = (SccContents){0};
    if (!is_indirect)
        return address.definitions[0];
    return emit_scalar_load(
        selector, &(Instruction){.opcode = S_LOAD_B64, .marks = MARK_INVARIANT, .sources = {address.definitions[0]}});
}

uint32_t inputs_of_call(const Selector *selector, Value call)
{
    const Function *function = selector->function;
    const Node *callee = node_at(function, operand(function, call, 0));
    if (function->call_sites.items[node_at(function, call)->immediate].signature.convention != CONVENTION_C ||
        (!selector->frame->is_kernel && function->signature->convention != CONVENTION_C))
        return 0;
    return inputs_of_callee(function->module, callee->operation == IR_ADDRESS ? callee->immediate : 0);
}

/* What must be known before the first instruction is chosen. */
static void survey_function(Selector *selector)
{
    const Function *function = selector->function;
    bool uses_lds = false;
    FOR_EACH (value, &function->symbolic) {
        const Node *node = node_at(function, *value);
        if (node->operation == IR_INPUT && node->uses)
            selector->wanted_inputs |= 1u << node->immediate;
    }
    if (!may_contain(function, IR_CALL) && !may_contain(function, IR_INTRINSIC) &&
        !target_has(selector->target, FEATURE_LDS_BOUND_IN_M0))
        return;
    for (Value value = 1; value < function->nodes.count; value++) {
        const Node *node = node_at(function, value);
        if (node->operation < IR_LOAD || node->operation > IR_CALL || !node->block)
            continue;
        if (node->operation == IR_CALL && !is_tail_call(selector, value))
            selector->frame->has_calls = true;
        if (node->operation == IR_CALL)
            selector->wanted_inputs |= inputs_of_call(selector, value);
        else if (node->operation == IR_INTRINSIC)
            selector->frame->moves_stack_pointer |= node->immediate == INTRINSIC_DYNAMIC_ALLOCA ||
                                                    node->immediate == INTRINSIC_STACKRESTORE ||
                                                    node->immediate == INTRINSIC_STACKSAVE;
        else if (node->operation != IR_FENCE)
            uses_lds |= node->access.space == SPACE_LDS;
    }
    selector->bounds_lds_by_m0 = uses_lds && target_has(selector->target, FEATURE_LDS_BOUND_IN_M0);
}

/* From the incoming stack pointer up, a function has its stack arguments, locals, spills and saved registers. */
static void plan_callable_frame(MirFunction *mir)
{
    Frame *frame = mir->frame;
    uint32_t alignment = MAXIMUM(mir->source->frame_alignment, 4);
    frame->is_realigned = mir->source->frame_bytes && alignment > STACK_ALIGNMENT;
    frame->moves_stack_pointer |= frame->is_realigned;
    frame->base_register = frame->moves_stack_pointer ? REGISTER_FRAME_POINTER : REGISTER_STACK_POINTER;
    frame->arguments_register = frame->is_realigned ? REGISTER_BASE_POINTER : frame->base_register;
    frame->locals_offset = (uint32_t)round_up(frame->parameters.stack_bytes, mir->source->frame_bytes ? alignment : 4);
    mir->callee_saved = is_known_callee(mir->source->module, mir->source->symbol)
                            ? saved_by_known_callee(mir)
                            : callee_saved_registers(mir->target, mir->source->signature->convention);
    add_registers(&mir->reserved, REGISTER_RETURN_ADDRESS, frame->is_realigned ? 5 : 4);
    if (!target_has(mir->target, FEATURE_ARCHITECTED_SCRATCH))
        add_registers(&mir->reserved, frame->scratch_resource, 4);
}

void begin_function(Selector *selector)
{
    const Function *function = selector->function;
    MirFunction *mir = selector->mir;
    Frame *frame = selector->frame;
    Convention convention = function->signature->convention;
    frame->is_kernel = convention == CONVENTION_KERNEL;
    frame->is_callable = convention == CONVENTION_C || convention == CONVENTION_GFX;
    frame->base_register = REGISTER_NOWHERE;
    if (frame->is_kernel)
        mir->resources.preloaded_words = (uint16_t)preloaded_words(function);
    else
        frame->parameters = lay_out_parameters(function, function->signature, false);
    survey_function(selector);
    frame->moves_stack_pointer |= frame->has_calls;
    frame->uses_scratch = frame->moves_stack_pointer || function->frame_bytes;
    if (frame->is_callable)
        plan_callable_frame(mir);
    else if (frame->moves_stack_pointer)
        add_registers(&mir->reserved, REGISTER_RETURN_ADDRESS, 3);
    mir->resources.frame_bytes = frame->locals_offset + function->frame_bytes;
    mir->resources.lds_bytes = function->lds_bytes;
    if (mir->resources.preloaded_words)
        require_inputs(selector, INPUT_ARGUMENT_POINTER);
    restore_m0(selector);
}

void end_function(Selector *selector)
{
    Frame *frame = selector->frame;
    InstructionList *list = &mir_block(selector->mir, ENTRY_BLOCK)->instructions;
    frame->entry = append_long_instruction(selector->mir, list, P_ENTRY, frame->arrivals.count, 0);
    frame->pseudo_count++;
    move_last_to_front(list);
    for (uint32_t i = 0; i < frame->arrivals.count; i++)
        frame->entry->definitions[i] = frame->arrivals.items[i].units;
    lay_out_entry(selector->mir);
}
