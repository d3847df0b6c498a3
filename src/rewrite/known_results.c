/* What is known before a kernel runs: the contents of constant variables, the fields of the launch that the kernel's
 * attributes fix, and the size of a wave. Device libraries branch on all three, and most of their code is dead. */
#include "ir/build.h"
#include "ir/layout.h"
#include "rewrite/source.h"

enum { LARGEST_FOLDED_LOAD = 256, DIMENSIONS = 3 };

/* Byte offsets of the first of three fields: in the hidden arguments of code object version 5, and in the packet. */
enum { HIDDEN_GROUP_COUNT = 0, HIDDEN_GROUP_SIZE = 12, HIDDEN_REMAINDER = 18, PACKET_GROUP_SIZE = 4 };

static bool has_final_contents(const Symbol *symbol)
{
    return symbol->kind == SYMBOL_VARIABLE && symbol->is_defined && symbol->variable.is_constant &&
           !symbol->variable.is_externally_initialised && !symbol->variable.is_undefined && !symbol->is_replaceable;
}

/* The addresses are in the order of their offsets. */
static bool holds_address(const Symbol *symbol, uint64_t start, uint64_t end)
{
    const InitialAddress *addresses = symbol->variable.addresses.items;
    uint32_t low = 0, high = symbol->variable.addresses.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (addresses[middle].offset + addresses[middle].bytes <= start)
            low = middle + 1;
        else
            high = middle;
    }
    return low < symbol->variable.addresses.count && addresses[low].offset < end;
}

/* 0 for a type that no constant node can have. */
static Value read_constant(Simplifier *simplifier, const uint8_t *bytes, Type type)
{
    Function *function = simplifier->builder.function;
    const Module *module = function->module;
    if (is_small_scalar(type)) {
        uint64_t bits = 0;
        memcpy(&bits, bytes, store_size(module, type));
        return constant(function, type, bits);
    }
    uint64_t count = is_aggregate(type) ? aggregate_of(module, type)->count : vector_lanes(type);
    if (!count || count > LARGEST_FOLDED_LOAD || (!is_aggregate(type) && element_bits(type) % 8))
        return 0;
    Value *parts = NEW_ARRAY(function->scratch, Value, count);
    for (uint64_t i = 0; i < count; i++) {
        parts[i] = is_aggregate(type)
                       ? read_constant(simplifier, bytes + member_offset(module, type, i), member_type(module, type, i))
                       : read_constant(simplifier, bytes + i * element_bits(type) / 8, element_type(type));
        if (!parts[i])
            return 0;
    }
    return emit_node(simplifier, (NodeHead){IR_COMPOSE, 0, type, {0}}, parts, (uint32_t)count);
}

static Value load_from_variable(Simplifier *simplifier, const Symbol *symbol, uint64_t offset, Type type)
{
    Function *function = simplifier->builder.function;
    uint64_t size = store_size(function->module, type);
    if (!has_final_contents(symbol) || size > LARGEST_FOLDED_LOAD || offset > symbol->variable.size ||
        size > symbol->variable.size - offset || holds_address(symbol, offset, offset + size))
        return 0;
    return symbol->variable.bytes ? read_constant(simplifier, symbol->variable.bytes + offset, type)
                                  : constant(function, type, 0);
}

static bool describes_launch(const Function *function, Input input)
{
    return is_kernel(function) && function->target->system == SYSTEM_HSA &&
           (input == INPUT_DISPATCH_POINTER ||
            (input == INPUT_HIDDEN_ARGUMENT_POINTER && function->module->code_object_version >= 5));
}

static Value load_from_launch(Function *function, Input input, uint64_t offset)
{
    const FunctionAttributes *attributes = function->attributes;
    bool is_hidden = input == INPUT_HIDDEN_ARGUMENT_POINTER;
    for (unsigned i = 0; i < DIMENSIONS; i++) {
        if (offset == (is_hidden ? HIDDEN_GROUP_SIZE : PACKET_GROUP_SIZE) + 2 * i && attributes->required_work_group[i])
            return constant(function, TYPE_I16, attributes->required_work_group[i]);
        if (is_hidden && offset == HIDDEN_REMAINDER + 2 * i && attributes->uniform_work_groups)
            return constant(function, TYPE_I16, 0);
    }
    return 0;
}

static Value find_base(const Function *function, Value address, uint64_t *offset)
{
    Value base = strip_offsets(function, address, offset);
    if (operation_of(function, base) == IR_SPACE_CAST && type_of(function, base) == pointer_type(SPACE_FLAT))
        base = strip_offsets(function, operand(function, base, 0), offset);
    return base;
}

static Value known_load(Simplifier *simplifier, NodeHead head, Value address)
{
    Function *function = simplifier->builder.function;
    uint64_t offset = 0;
    const Node *base = node_at(function, find_base(function, address, &offset));
    if (!is_plain(head.access))
        return 0;
    if (base->operation == IR_ADDRESS)
        return load_from_variable(simplifier, symbol_at(function->module, base->immediate), offset, head.type);
    if (base->operation == IR_INPUT && head.type == TYPE_I16 && describes_launch(function, base->immediate))
        return load_from_launch(function, base->immediate, offset);
    return 0;
}

static const Node *without_range(const Function *function, Value *value)
{
    if (operation_of(function, *value) == IR_NARROW)
        *value = operand(function, *value, 0);
    return node_at(function, *value);
}

/* Where all work-groups are whole, the id of each is below the count of the whole ones. */
static bool is_id_below_count(const Function *function, Value id, Value count)
{
    const Node *input = without_range(function, &id);
    unsigned dimension = input->immediate - INPUT_GROUP_ID_X;
    if (input->operation != IR_INPUT || dimension >= DIMENSIONS || !function->attributes->uniform_work_groups ||
        without_range(function, &count)->operation != IR_LOAD)
        return false;
    uint64_t offset = 0;
    const Node *base = node_at(function, find_base(function, operand(function, count, 0), &offset));
    return base->operation == IR_INPUT && base->immediate == INPUT_HIDDEN_ARGUMENT_POINTER &&
           describes_launch(function, base->immediate) && offset == HIDDEN_GROUP_COUNT + 4 * dimension;
}

/* These powers are one operation. */
static Value simple_power(Simplifier *simplifier, NodeHead head, Value base, Value exponent)
{
    Function *function = simplifier->builder.function;
    if (is_constant_equal(function, exponent, float_of(head.type, 2)))
        return emit_node(simplifier, (NodeHead){IR_FMUL, head.flags, head.type, {0}}, VALUES(base, base));
    head.immediate = INTRINSIC_EXP2;
    return is_constant_equal(function, base, float_of(head.type, 2)) ? emit_node(simplifier, head, &exponent, 1) : 0;
}

static Value known_intrinsic(Simplifier *simplifier, NodeHead head, const Value *operands)
{
    Function *function = simplifier->builder.function;
    if (head.immediate == INTRINSIC_POW && is_small_scalar(head.type))
        return simple_power(simplifier, head, operands[0], operands[1]);
    if (head.immediate == INTRINSIC_AMDGCN_WAVEFRONTSIZE)
        return constant(function, head.type, function->target->wave_size);
    bool asks_for_lds = head.immediate == INTRINSIC_AMDGCN_IS_SHARED;
    if ((!asks_for_lds && head.immediate != INTRINSIC_AMDGCN_IS_PRIVATE) ||
        operation_of(function, operands[0]) != IR_SPACE_CAST)
        return 0;
    /* A pointer into the space that is asked about may still be null. */
    AddressSpace space = address_space(type_of(function, operand(function, operands[0], 0)));
    return space == (asks_for_lds ? SPACE_LDS : SPACE_PRIVATE) ? 0 : constant(function, TYPE_I1, 0);
}

Value find_known_result(Simplifier *simplifier, NodeHead head, const Value *operands)
{
    Function *function = simplifier->builder.function;
    switch (head.operation) {
    case IR_LOAD: return known_load(simplifier, head, resolve(function, operands[0]));
    case IR_ICMP:
        return head.immediate == ICMP_ULT && is_id_below_count(function, operands[0], operands[1])
                   ? constant(function, TYPE_I1, 1)
                   : 0;
    default: return known_intrinsic(simplifier, head, operands);
    }
}
