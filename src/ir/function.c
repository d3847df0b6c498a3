/* Making, changing and removing nodes, with their use counts kept right. */
#include "ir/function.h"

Function *function_create(const Module *module, SymbolId symbol, const Target *target, Arena *arena, Arena *scratch,
                          uint32_t expected_nodes)
{
    Function *function = NEW_ARRAY(arena, Function, 1);
    *function = (Function){
        .module = module,
        .target = target,
        .symbol = symbol,
        .signature = &module->symbols.items[symbol].function.signature,
        .attributes = &module->symbols.items[symbol].function.attributes,
        .arena = arena,
        .scratch = scratch,
    };
    VECTOR_RESERVE(arena, &function->nodes, (size_t)expected_nodes + 1);
    VECTOR_PUSH(arena, &function->nodes, (Node){0});
    VECTOR_RESERVE(arena, &function->blocks, 8);
    VECTOR_PUSH(arena, &function->blocks, (Block){0});
    return function;
}

Value resolve_slowly(const Function *function, Value value)
{
    Value end = value;
    while (operation_of(function, end) == IR_FORWARD)
        end = node_at(function, end)->few_operands[0];
    while (value != end) {
        Value *link = &node_at(function, value)->few_operands[0];
        value = *link;
        *link = end;
    }
    return end;
}

static void note_operation(Function *function, unsigned operation)
{
    if (operation < IR_FIRST_MACHINE)
        bit_set(function->operations_seen, operation);
    if (UNLIKELY(operation == IR_PHI))
        function->has_no_dead_cycles = false;
}

static Value add_floating(Function *function, Operation operation, Type type, uint64_t bits, uint32_t immediate)
{
    Node *node = VECTOR_ADD(function->arena, &function->nodes);
    *node = (Node){.operation = operation, .type = type, .immediate = immediate};
    node->bits = bits;
    node->is_divergent = operation == IR_INPUT && immediate >= INPUT_ITEM_ID_X && immediate <= INPUT_ITEM_ID_Z;
    note_operation(function, operation);
    if (operation != IR_CONSTANT || is_scalar_pointer(type))
        VECTOR_PUSH(function->arena, &function->symbolic, function->nodes.count - 1);
    return function->nodes.count - 1;
}

static Value intern_floating(Function *function, Operation operation, Type type, uint64_t bits, uint32_t immediate)
{
    enum { FIRST_CAPACITY = 128 };
    make_room_in_index(function->arena, &function->floating, FIRST_CAPACITY);
    uint32_t hash = (uint32_t)hash_mix((uint64_t)(type + operation) << 32 | immediate, bits ^ bits >> 29);
    for (uint32_t probe = hash;; probe++) {
        HashedNumber *slot = hash_slot(&function->floating, probe);
        if (!slot->number) {
            function->floating.count++;
            *slot = (HashedNumber){hash, add_floating(function, operation, type, bits, immediate)};
            return slot->number;
        }
        const Node *node = node_at(function, slot->number);
        if (slot->hash == hash && node->bits == bits && node->type == type && node->operation == operation &&
            node->immediate == immediate)
            return slot->number;
    }
}

Value constant(Function *function, Type type, uint64_t bits)
{
    return intern_floating(function, IR_CONSTANT, type, is_aggregate(type) ? 0 : bits & low_mask(type_bits(type)), 0);
}

Value floating_value(Function *function, Operation operation, Type type, uint32_t immediate)
{
    return intern_floating(function, operation, type, 0, immediate);
}

static inline void link_node(Function *function, Value value, BlockId id, Value before)
{
    Block *block = block_at(function, id);
    Node *node = node_at(function, value);
    Value *backward = before ? &node_at(function, before)->previous : &block->last;
    node->block = id;
    node->next = before;
    node->previous = *backward;
    *(node->previous ? &node_at(function, node->previous)->next : &block->first) = value;
    *backward = value;
}

static void unlink_node(Function *function, Value value)
{
    Node *node = node_at(function, value);
    if (!node->block)
        return;
    Block *block = block_at(function, node->block);
    *(node->previous ? &node_at(function, node->previous)->next : &block->first) = node->next;
    *(node->next ? &node_at(function, node->next)->previous : &block->last) = node->previous;
    node->block = 0;
}

/* Lists grow by doubling, so that a phi can gain operands one at a time. */
static Value *allocate_operands(Function *function, uint32_t count)
{
    return NEW_ARRAY(function->arena, Value, UINT64_C(1) << bit_length(count - 1));
}

/* Fills in a node that has no operands yet. Its bit fields are set together, since reading them soon after a store to
 * only some would stall. */
static inline void attach_operands(Function *function, Node *node, const Value *operands, uint32_t count,
                                   bool stays_divergent)
{
    bool has_divergent_operand = false;
    Value *slots = node->few_operands;
    if (count > FEW_OPERANDS)
        slots = node->many_operands = allocate_operands(function, count);
    for (uint32_t i = 0; i < count; i++) {
        slots[i] = resolve(function, operands[i]);
        Node *source = node_at(function, slots[i]);
        source->uses++;
        has_divergent_operand |= source->is_divergent;
    }
    bool is_divergent = is_divergent_given(node, has_divergent_operand) | stays_divergent;
    node->operand_count = count;
    node->is_simplified = false;
    node->is_divergent = is_divergent;
}

static void drop_operands(Function *function, Value value)
{
    Node *node = node_at(function, value);
    for (uint32_t i = 0; i < node->operand_count; i++)
        node_at(function, operand(function, value, i))->uses--;
    node->operand_count = 0;
}

bool is_impure_node_divergent(const Node *node, bool has_divergent_operand)
{
    unsigned properties = properties_of(node);
    if (node->operation == IR_LOAD && (node->access.space == SPACE_PRIVATE || node->access.space == SPACE_FLAT))
        return true;
    switch (node->operation) {
    case IR_ATOMIC:
    case IR_COMPARE_EXCHANGE:
    case IR_CALL:
    case IR_ASSEMBLY:
    case IR_LEAVE_LOOP: return true;
    case IR_ALLOCA: return false;
    default: return properties & ALWAYS_DIVERGENT || (has_divergent_operand && !(properties & ALWAYS_UNIFORM));
    }
}

Value build_node(Builder *builder, NodeHead head, const Value *operands, uint32_t count)
{
    Function *function = builder->function;
    /* If the array moves, operands that lie in the old one stay readable, since arenas free nothing. */
    Value value = function->nodes.count;
    Node *node = VECTOR_ADD(function->arena, &function->nodes);
    *node = (Node){.operation = head.operation,
                   .flags = head.flags,
                   .type = head.type,
                   .immediate = head.immediate,
                   .location = builder->location};
    attach_operands(function, node, operands, count, false);
    link_node(function, value, builder->block, builder->before);
    note_operation(function, head.operation);
    return value;
}

Value build_phi(Function *function, BlockId block, Type type)
{
    Value first = block_at(function, block)->first;
    Builder builder = {function, block, first, node_at(function, first)->location};
    Value phi = build_node(&builder, (NodeHead){.operation = IR_PHI, .type = type}, NULL, 0);
    for (uint32_t i = 0; i < block_at(function, block)->predecessors.count; i++)
        append_operand(function, phi, 0);
    return phi;
}

void set_operand(Function *function, Value user, unsigned index, Value value)
{
    value = resolve(function, value);
    node_at(function, operand(function, user, index))->uses--;
    node_at(function, value)->uses++;
    operand_slots(node_at(function, user))[index] = value;
    node_at(function, user)->is_simplified = false;
}

void append_operand(Function *function, Value user, Value value)
{
    Node *node = node_at(function, user);
    uint32_t count = node->operand_count;
    if (count == FEW_OPERANDS || (count > FEW_OPERANDS && is_power_of_two(count))) {
        Value *grown = allocate_operands(function, count + 1);
        memcpy(grown, operand_slots(node), count * sizeof *grown);
        node->many_operands = grown;
    }
    node->operand_count = count + 1;
    value = resolve(function, value);
    operand_slots(node)[count] = value;
    node_at(function, value)->uses++;
}

void truncate_operands(Function *function, Value user, uint32_t count)
{
    Node *node = node_at(function, user);
    for (uint32_t i = count; i < node->operand_count; i++)
        node_at(function, operand(function, user, i))->uses--;
    const Value *slots = operand_slots(node);
    if (count <= FEW_OPERANDS)
        memmove(node->few_operands, slots, count * sizeof *slots);
    node->operand_count = count;
}

void rewrite_node(Function *function, Value value, NodeHead head, const Value *operands, uint32_t count)
{
    Node *node = node_at(function, value), changed = *node;
    changed.operation = head.operation;
    changed.flags = head.flags;
    changed.type = head.type;
    changed.immediate = head.immediate;
    attach_operands(function, &changed, operands, count, node->is_divergent);
    drop_operands(function, value);
    changed.uses = node->uses;
    *node = changed;
    note_operation(function, head.operation);
}

void remove_value(Function *function, Value value)
{
    drop_operands(function, value);
    unlink_node(function, value);
}

void replace_value(Function *function, Value old, Value replacement)
{
    replacement = resolve(function, replacement);
    if (old == replacement)
        return;
    remove_value(function, old);
    Node *node = node_at(function, old);
    node_at(function, replacement)->uses += node->uses;
    node->uses = 0;
    node->operation = IR_FORWARD;
    node->few_operands[0] = replacement;
}

void remove_if_dead(Function *function, Value value)
{
    if (!is_dead(node_at(function, value)))
        return;
    /* A node that has left its block has no use for `previous`, which chains those that are still to be dropped. */
    unlink_node(function, value);
    node_at(function, value)->previous = 0;
    while (value) {
        Node *node = node_at(function, value);
        Value waiting = node->previous;
        for (uint32_t i = 0; i < node->operand_count; i++) {
            Value source = operand(function, value, i);
            node_at(function, source)->uses--;
            if (is_dead(node_at(function, source))) {
                unlink_node(function, source);
                node_at(function, source)->previous = waiting;
                waiting = source;
            }
        }
        node->operand_count = 0;
        value = waiting;
    }
}

void move_value(Function *function, Value value, BlockId block, Value before)
{
    if (value == before)
        return;
    unlink_node(function, value);
    link_node(function, value, block, before);
}

static void remove_phi(Function *function, Value phi)
{
    for (uint32_t count = node_at(function, phi)->operand_count; count--;) {
        Value source = operand(function, phi, count);
        truncate_operands(function, phi, count);
        remove_if_dead(function, source);
    }
    unlink_node(function, phi);
}

static void remove_unused_values(Function *function)
{
    for (Value value = function->nodes.count; --value;) {
        const Node *node = node_at(function, value);
        if (LIKELY(node->uses || !node->block))
            continue;
        if (node->operation == IR_PHI)
            remove_phi(function, value);
        else
            remove_if_dead(function, value);
    }
}

static void remove_unneeded_values(Function *function)
{
    ArenaMark mark = arena_mark(function->scratch);
    uint32_t count = function->nodes.count, waiting = 0;
    bool *is_needed = NEW_ZEROS(function->scratch, bool, count);
    Value *stack = NEW_ARRAY(function->scratch, Value, count);
    for (Value value = 1; value < count; value++)
        if (node_at(function, value)->block && has_effects(node_at(function, value))) {
            is_needed[value] = true;
            stack[waiting++] = value;
        }
    while (waiting) {
        Node *node = node_at(function, stack[--waiting]);
        Value *slots = operand_slots(node);
        for (uint32_t i = 0; i < node->operand_count; i++) {
            Value source = slots[i] = resolve(function, slots[i]);
            if (!is_needed[source]) {
                is_needed[source] = true;
                stack[waiting++] = source;
            }
        }
    }
    for (Value value = 1; value < count; value++)
        if (!is_needed[value] && node_at(function, value)->block)
            remove_value(function, value);
    arena_release(function->scratch, mark);
}

void remove_dead_code(Function *function)
{
    if (function->has_no_dead_cycles)
        remove_unused_values(function);
    else
        remove_unneeded_values(function);
    function->has_no_dead_cycles = true;
}
