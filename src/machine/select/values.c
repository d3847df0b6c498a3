/* Emitting instructions, and getting a value's parts into the registers that an instruction needs. */
#include "machine/select/calls.h"

/* Copies that leave a loop hold registers all through it, so only so many do. */
enum { MOST_HOISTED_REGISTERS = 32 };

BlockId switch_block(Selector *selector, BlockId block)
{
    BlockId previous = selector->block;
    selector->block = block;
    if (block == previous || !selector->has_loops)
        return previous;
    IndexVector *homes = &selector->homes;
    uint32_t count = selector->mir->units.count;
    VECTOR_RESERVE(selector->scratch, homes, selector->mir->units.capacity);
    for (BlockId *home = homes->items + homes->count; home != homes->items + count; home++)
        *home = previous;
    homes->count = count;
    return previous;
}

static InstructionList *current_list(const Selector *selector)
{
    return &mir_block(selector->mir, selector->block)->instructions;
}

static bool sets_scc_if_nonzero(Opcode opcode)
{
    switch (opcode) {
    case S_AND_B32:
    case S_AND_B64:
    case S_AND_NOT1_B32:
    case S_AND_NOT1_B64:
    case S_OR_B32:
    case S_OR_B64:
    case S_OR_NOT1_B32:
    case S_OR_NOT1_B64:
    case S_XOR_B32:
    case S_XOR_B64:
    case S_LSHL_B32:
    case S_LSHR_B32:
    case S_ASHR_I32:
    case S_BFE_U32: return true;
    default: return false;
    }
}

Instruction *emit(Selector *selector, const Instruction *instruction)
{
    Instruction *made = NEW_ARRAY(selector->mir->arena, Instruction, 1);
    *made = *instruction;
    made->location = selector->location;
    VECTOR_PUSH(selector->mir->arena, current_list(selector), made);
    if (describe(made->opcode)->flags & WRITES_SCC) {
        Operand result = sets_scc_if_nonzero(made->opcode) ? made->definitions[0] : (Operand){0};
        selector->blocks[selector->block].scc =
            (SccContents){.nonzero_unit = result.value, .nonzero_size = result.size};
    }
    return selector->last = made;
}

LongInstruction *emit_long(Selector *selector, Opcode opcode, unsigned definitions, unsigned sources)
{
    LongInstruction *made =
        append_long_instruction(selector->mir, current_list(selector), opcode, definitions, sources);
    made->head.location = selector->location;
    selector->frame->pseudo_count++;
    selector->blocks[selector->block].scc = (SccContents){0};
    return made;
}

static bool must_not_overlap_sources(const Target *target, const Instruction *instruction)
{
    switch (instruction->opcode) {
    case V_MAD_U64_U32:
    case V_MAD_I64_I32: return target_has(target, FEATURE_WIDE_MULTIPLY_ADD_FAULT);
    case V_QSAD_PK_U16_U8:
    case V_MQSAD_PK_U16_U8: return true;
    default: return false;
    }
}

Operand emit_with_results(Selector *selector, Instruction *instruction)
{
    const Description *description = describe(instruction->opcode);
    for (unsigned i = 0; i < description->definition_count; i++) {
        const OperandDescription *result = &description->definitions[i];
        unsigned size = result->size ? result->size : operand_size(selector->target, instruction, result);
        OperandKind kind = result->accepts >> OPERAND_VGPR & 1 ? OPERAND_VGPR : OPERAND_SGPR;
        instruction->definitions[i] = new_register(selector->mir, kind, size);
    }
    instruction->definition_count = description->definition_count;
    if (description->flags & ACCUMULATES)
        instruction->tied = 3;
    if (UNLIKELY(instruction->definitions[0].size > 1) && must_not_overlap_sources(selector->target, instruction))
        instruction->marks |= MARK_EARLY_CLOBBER;
    return emit(selector, instruction)->definitions[0];
}

Operand compute(Selector *selector, Opcode opcode, const Operand *sources, size_t count)
{
    Instruction instruction = {.opcode = opcode, .source_count = (uint8_t)count};
    for (size_t i = 0; i < count; i++)
        instruction.sources[i] = UNLIKELY(is_undefined(sources[i])) ? constant_operand(0) : sources[i];
    return emit_with_results(selector, &instruction);
}

Instruction *emit_immediate(Selector *selector, Opcode opcode, int32_t immediate)
{
    return emit(selector, &(Instruction){.opcode = opcode, .offset = immediate});
}

void write_physical(Selector *selector, unsigned reg, Operand source)
{
    emit(selector, &(Instruction){.opcode = source.size == 2 ? S_MOV_B64 : S_MOV_B32,
                                  .definition_count = 1,
                                  .source_count = 1,
                                  .definitions = {physical_operand(reg, source.size)},
                                  .sources = {source}});
}

Operand copy_to(Selector *selector, OperandKind kind, Operand source)
{
    Operand copy = new_register(selector->mir, kind, source.size);
    append_operation(selector->mir, current_list(selector), P_COPY, copy, &source, 1)->location = selector->location;
    return copy;
}

Operand tied_source(Selector *selector, Operand source)
{
    return source.kind == OPERAND_VGPR && source.value ? source : copy_to(selector, OPERAND_VGPR, source);
}

Operand read_hardware_register(Selector *selector, unsigned field)
{
    return emit_with_results(selector, &(Instruction){.opcode = S_GETREG_B32, .offset = (int32_t)field});
}

void write_hardware_register(Selector *selector, unsigned field, Operand bits)
{
    COMPUTE(selector, is_constant(bits) ? S_SETREG_IMM32_B32 : S_SETREG_B32, bits);
    selector->last->offset = (int32_t)field;
}

void refuse_operation(const Selector *selector, const char *what)
{
    fail(selector->scratch->failure, selector->location, "%s is not supported on %s", what, selector->target->name);
}

void define_parts(Selector *selector, Value value, const Operand *parts, size_t count)
{
    if (count == 1) {
        define(selector, value, parts[0]);
        return;
    }
    Operand *kept = NEW_ARRAY(selector->scratch, Operand, count);
    for (size_t i = 0; i < count; i++)
        kept[i] = parts[i];
    selector->values[value] = (Selected){.parts = kept, .has_parts = true, .is_ready = true};
}

static void select_constant(Selector *selector, Value value)
{
    const Node *node = node_at(selector->function, value);
    Operand parts[MOST_PARTS];
    unsigned size = register_count(node->type);
    if (node->type == TYPE_I1) {
        bool is_set = node->operation == IR_CONSTANT && node->bits;
        Operand mask = {.kind = OPERAND_CONSTANT, .value = -(uint32_t)is_set, .size = mask_size(selector->target)};
        selector->values[value] = (Selected){.whole = mask, .is_ready = true, .is_all_or_none = true};
    } else if (node->operation == IR_UNDEFINED) {
        define(selector, value, undefined_operand(OPERAND_SGPR, size));
    } else {
        for (unsigned i = 0; i < size; i++)
            parts[i] = constant_operand(i < 2 ? (uint32_t)(node->bits >> 32 * i) : 0);
        define_parts(selector, value, parts, size);
    }
}

static BlockId home_of(const Selector *selector, Operand part)
{
    if (!is_virtual(part))
        return is_register(part) && !is_undefined(part) ? selector->block : ENTRY_BLOCK;
    return part.value < selector->homes.count ? selector->homes.items[part.value] : selector->block;
}

/* Where to make registers from what is known in `home`: before the innermost loop, if that is past it. */
static BlockId place_to_make(Selector *selector, BlockId home, unsigned registers)
{
    BlockId header = block_at(selector->function, selector->block)->place.loop;
    if (home >= header || selector->function->has_whole_wave_code)
        return selector->block;
    BlockId preheader = block_at(selector->function, header)->place.dominator;
    if (selector->blocks[preheader].hoisted_registers + registers > MOST_HOISTED_REGISTERS)
        return selector->block;
    selector->blocks[preheader].hoisted_registers += registers;
    return preheader;
}

static Operand make_floating(Selector *selector, const Node *node)
{
    switch (node->operation) {
    case IR_ADDRESS: return symbol_address(selector, node->immediate);
    case IR_INPUT: return input_value(selector, node->immediate);
    case IR_ARGUMENT: return incoming_argument(selector, node);
    case IR_STACK_SLOT:
        return frame_address(selector, selector->frame->base_register,
                             selector->frame->locals_offset + node->immediate);
    default: fail_bug(selector->scratch->failure, "%s is used before it is selected", operation_name(node->operation));
    }
}

/* What arrives is made once, in the entry block. Addresses are made where they are used, unless they are at hand. */
void select_floating(Selector *selector, Value value)
{
    if (size_of(selector, value) > MOST_PARTS)
        refuse_operation(selector, "a value of more than 255 registers");
    const Node *node = node_at(selector->function, value);
    Selected *found = &selector->values[value];
    if (node->operation == IR_CONSTANT || node->operation == IR_UNDEFINED) {
        select_constant(selector, value);
        return;
    }
    if (found->made_in && dominates(selector->function, found->made_in, selector->block))
        return;
    bool arrives = node->operation == IR_INPUT || node->operation == IR_ARGUMENT;
    BlockId place = arrives ? ENTRY_BLOCK : place_to_make(selector, ENTRY_BLOCK, register_count(node->type));
    BlockId user = switch_block(selector, place);
    Operand whole = make_floating(selector, node);
    if (whole.size > register_count(node->type))
        whole = word_of(selector, whole, 0);
    *found = (Selected){.whole = whole, .made_in = place, .is_ready = place == ENTRY_BLOCK};
    switch_block(selector, user);
}

unsigned get_parts(Selector *selector, Value value, Operand *parts)
{
    const Selected *found = selected(selector, value);
    unsigned size = size_of(selector, value);
    for (unsigned i = 0; i < size; i++)
        parts[i] = found->has_parts ? found->parts[i] : word_of(selector, found->whole, i);
    return size;
}

static bool any_vector_part(const Operand *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (is_vector_register(parts[i]))
            return true;
    return false;
}

bool is_scalar(Selector *selector, Value value)
{
    const Selected *found = selected(selector, value);
    return found->has_parts ? !any_vector_part(found->parts, size_of(selector, value))
                            : !is_vector_register(found->whole);
}

/* Whether the parts are, in turn, all the units of one tuple of that kind. */
static bool is_whole_tuple(const MirFunction *mir, OperandKind kind, const Operand *parts, size_t count)
{
    if (parts[0].kind != kind || !parts[0].value)
        return false;
    const Unit *first = &mir->units.items[parts[0].value];
    for (size_t i = 1; i < count; i++)
        if (parts[i].kind != kind || parts[i].value != parts[0].value + i)
            return false;
    return first->index == 0 && first->tuple_size == count;
}

static Operand make_registers(Selector *selector, OperandKind kind, const Operand *parts, size_t count)
{
    Operand sources[MOST_PARTS];
    for (size_t i = 0; i < count; i++) {
        bool needs_reading = kind == OPERAND_SGPR && is_vector_register(parts[i]);
        sources[i] = needs_reading ? COMPUTE(selector, V_READFIRSTLANE_B32, parts[i]) : parts[i];
    }
    return make_tuple(selector->mir, current_list(selector), kind, sources, count);
}

static bool can_reuse(const Selector *selector, const MadeTuple *made, OperandKind kind, const Operand *parts,
                      size_t count)
{
    return !selector->function->has_whole_wave_code && made->result.kind == kind && made->result.size == count &&
           memcmp(made->parts, parts, count * sizeof *parts) == 0 &&
           dominates(selector->function, made->block, selector->block);
}

Operand in_registers(Selector *selector, OperandKind kind, const Operand *parts, size_t count)
{
    if (count == 1 && (parts[0].kind == kind || (kind == OPERAND_VGPR && !is_undefined(parts[0]))))
        return parts[0];
    if (is_whole_tuple(selector->mir, kind, parts, count))
        return (Operand){.value = parts[0].value, .reg = REGISTER_UNASSIGNED, .kind = kind, .size = (uint8_t)count};
    uint64_t hash = kind;
    BlockId home = ENTRY_BLOCK;
    for (size_t i = 0; i < count; i++) {
        hash = hash_mix(hash, BIT_CAST(uint64_t, Operand, parts[i]));
        home = MAXIMUM(home, home_of(selector, parts[i]));
    }
    uint32_t *index = integer_map_slot(selector->scratch, &selector->tuple_index, hash);
    if (*index && can_reuse(selector, &selector->tuples.items[*index - 1], kind, parts, count))
        return selector->tuples.items[*index - 1].result;
    BlockId place = place_to_make(selector, home, (unsigned)count), user = switch_block(selector, place);
    MadeTuple made = {arena_copy(selector->scratch, parts, count * sizeof *parts),
                      make_registers(selector, kind, parts, count), place};
    switch_block(selector, user);
    VECTOR_PUSH(selector->scratch, &selector->tuples, made);
    *index = selector->tuples.count;
    return made.result;
}

Operand value_in(Selector *selector, OperandKind kind, Value value)
{
    const Selected *found = selected(selector, value);
    if (!found->has_parts && found->whole.kind == kind && found->whole.value)
        return found->whole;
    Operand parts[MOST_PARTS];
    return in_registers(selector, kind, parts, get_parts(selector, value, parts));
}

Operand first_lane(Selector *selector, Value value)
{
    Operand parts[MOST_PARTS];
    unsigned size = get_parts(selector, value, parts);
    if (size == 1 && !is_vector_register(parts[0]))
        return is_undefined(parts[0]) ? constant_operand(0) : parts[0];
    /* Which lane is the first depends on the place, so that reading cannot be shared. */
    if (node_at(selector->function, value)->is_divergent)
        return make_registers(selector, OPERAND_SGPR, parts, size);
    return in_registers(selector, OPERAND_SGPR, parts, size);
}

static bool has_wide_constant(const Instruction *instruction)
{
    for (unsigned i = 0; i < MOST_SOURCES; i++)
        if (instruction->sources[i].kind == OPERAND_CONSTANT_WIDE)
            return true;
    return false;
}

Operand as_source(Selector *selector, Instruction *instruction, const Operand *parts, size_t count)
{
    if (count == 1)
        return UNLIKELY(is_undefined(parts[0])) ? constant_operand(0) : parts[0];
    if (count == 2 && is_constant(parts[0]) && is_constant(parts[1])) {
        uint32_t low = parts[0].value, high = parts[1].value;
        if (high == (uint32_t)((int32_t)low >> 31))
            return (Operand){.kind = OPERAND_CONSTANT, .value = low, .size = 2};
        if (!low)
            return (Operand){.kind = OPERAND_CONSTANT_HIGH, .value = high, .size = 2};
        if (instruction && !has_wide_constant(instruction)) {
            instruction->offset = (int32_t)high;
            return (Operand){.kind = OPERAND_CONSTANT_WIDE, .value = low, .size = 2};
        }
    }
    return in_registers(selector, count > 2 || any_vector_part(parts, count) ? OPERAND_VGPR : OPERAND_SGPR, parts,
                        count);
}

Operand plain_source(Selector *selector, Instruction *instruction, Value value)
{
    const Selected *found = selected(selector, value);
    if (!found->has_parts && found->whole.value)
        return found->whole;
    Operand parts[MOST_PARTS];
    return as_source(selector, instruction, parts, get_parts(selector, value, parts));
}
