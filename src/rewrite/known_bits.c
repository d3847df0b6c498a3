/* Which bits of an integer are known, and how many copy its sign. A value's facts are found when first asked for, from
 * its operands' to a bounded depth, and kept. They never rest on flags, which value numbering may later take away. */
#include "rewrite/state.h"

enum { DEEPEST_SEARCH = 12, WIDEST_PHI = 4 };

static inline Facts facts_of(Simplifier *simplifier, Value value, unsigned depth);

static Facts facts_from(uint64_t zeros, uint64_t ones, unsigned sign_bits)
{
    return (Facts){{zeros, ones}, sign_bits};
}

static const Facts no_facts = {{0, 0}, 1};

static Facts at_most(uint64_t largest)
{
    return facts_from(~low_mask(bit_length(largest)), 0, 1);
}

static Facts either(Facts a, Facts b)
{
    return facts_from(a.bits.zeros & b.bits.zeros, a.bits.ones & b.bits.ones, MINIMUM(a.sign_bits, b.sign_bits));
}

static uint64_t largest(Facts facts, unsigned width)
{
    return ~facts.bits.zeros & low_mask(width);
}

static unsigned low_zeros(Facts facts)
{
    return trailing_zeros(~facts.bits.zeros);
}

static bool is_exact(Facts facts, unsigned width)
{
    return largest(facts, width) == facts.bits.ones;
}

static Facts inverted(Facts facts, unsigned width)
{
    return facts_from(facts.bits.ones, facts.bits.zeros & low_mask(width), facts.sign_bits);
}

/* A carry is known where the smallest and the largest sum agree on it. */
static Facts sum(Facts a, Facts b, unsigned carry)
{
    uint64_t most = ~a.bits.zeros + ~b.bits.zeros + carry, least = a.bits.ones + b.bits.ones + carry;
    uint64_t carries = ~(most ^ a.bits.zeros ^ b.bits.zeros) | (least ^ a.bits.ones ^ b.bits.ones);
    uint64_t known = (a.bits.zeros | a.bits.ones) & (b.bits.zeros | b.bits.ones) & carries;
    return facts_from(~most & known, least & known, MAXIMUM(MINIMUM(a.sign_bits, b.sign_bits), 2) - 1);
}

static Facts product(Facts a, Facts b, unsigned width)
{
    uint64_t most;
    Facts facts = __builtin_mul_overflow(largest(a, width), largest(b, width), &most) ? no_facts : at_most(most);
    facts.bits.zeros |= low_mask(low_zeros(a) + low_zeros(b));
    facts.sign_bits = a.sign_bits + b.sign_bits > width + 1 ? a.sign_bits + b.sign_bits - width - 1 : 1;
    return facts;
}

static Facts shifted_left(Facts a, unsigned amount)
{
    return facts_from(a.bits.zeros << amount | low_mask(amount), a.bits.ones << amount,
                      a.sign_bits > amount ? a.sign_bits - amount : 1);
}

/* The field's bits, extended to 64. */
static Facts field(Facts a, unsigned offset, unsigned length, bool is_signed, unsigned width)
{
    uint64_t zeros = a.bits.zeros >> offset, ones = a.bits.ones >> offset;
    if (!is_signed || !length)
        return facts_from(zeros | ~low_mask(length), ones & low_mask(length), 1);
    return facts_from((uint64_t)sign_extend(zeros, length), (uint64_t)sign_extend(ones, length), width - length + 1);
}

static Facts shifted(unsigned operation, Facts a, Facts amounts, unsigned width)
{
    unsigned least = amounts.bits.ones % width, most = ~amounts.bits.zeros % width;
    Facts facts =
        operation == IR_SHL ? shifted_left(a, least) : field(a, least, width - least, operation == IR_ASHR, width);
    if (operation == IR_ASHR)
        facts.sign_bits = MINIMUM(a.sign_bits + least, width);
    if (least == most)
        return facts;
    if (operation == IR_LSHR)
        return at_most(largest(facts, width));
    if (operation == IR_ASHR)
        return largest(a, width) >> (width - 1) ? facts_from(0, 0, facts.sign_bits) : at_most(largest(facts, width));
    return facts_from(~low_mask(bit_length(largest(a, width)) + most) | low_mask(low_zeros(facts)), 0, 1);
}

static Facts bit_field_facts(Facts a, Facts offset, Facts length, bool is_signed)
{
    if (!is_exact(length, 32))
        return no_facts;
    unsigned first = offset.bits.ones % 32, count = length.bits.ones % 32;
    bool is_inside = is_exact(offset, 32) && first + count <= 32;
    return field(is_inside ? a : no_facts, first, count, is_signed, 32);
}

static Facts binary_facts(unsigned operation, Facts a, Facts b, unsigned width)
{
    Facts both = either(a, b);
    uint64_t sign = UINT64_C(1) << (width - 1);
    switch (operation) {
    case IR_AND: return facts_from(a.bits.zeros | b.bits.zeros, both.bits.ones, both.sign_bits);
    case IR_OR: return facts_from(both.bits.zeros, a.bits.ones | b.bits.ones, both.sign_bits);
    case IR_XOR:
        return facts_from(both.bits.zeros | both.bits.ones, (a.bits.zeros & b.bits.ones) | (a.bits.ones & b.bits.zeros),
                          both.sign_bits);
    case IR_ADD: return sum(a, b, 0);
    case IR_SUB: return sum(a, inverted(b, width), 1);
    case IR_MUL: return product(a, b, width);
    case IR_UMUL_HIGH: return at_most(largest(a, 32) * largest(b, 32) >> 32);
    case IR_UMIN: both.bits.zeros |= at_most(MINIMUM(largest(a, width), largest(b, width))).bits.zeros; return both;
    case IR_SMAX: both.bits.zeros |= (a.bits.zeros | b.bits.zeros) & sign; return both;
    case IR_SMIN:
        if (both.bits.zeros & sign)
            both.bits.zeros |= at_most(MINIMUM(largest(a, width), largest(b, width))).bits.zeros;
        return both;
    case IR_UMAX: return both;
    default: return shifted(operation, a, b, width);
    }
}

/* Of a counter, phi(start, phi + step), the low bits that are zero in both the start and the step. */
static Facts phi_facts(Simplifier *simplifier, Value phi, unsigned depth)
{
    const Function *function = simplifier->builder.function;
    uint32_t count = node_at(function, phi)->operand_count;
    Facts facts = no_facts;
    bool is_counter = false;
    if (!function->is_legal && !simplifier->state->sees_whole_graph)
        return no_facts;
    for (uint32_t i = 0; i < count && count <= WIDEST_PHI; i++) {
        Value source = operand(function, phi, i);
        if (!source)
            return no_facts;
        bool steps = operation_of(function, source) == IR_ADD && !vector_lanes(type_of(function, phi)) &&
                     operand(function, source, 0) == phi;
        Facts next = facts_of(simplifier, steps ? operand(function, source, 1) : source, depth);
        facts = i ? either(facts, next) : next;
        is_counter |= steps;
    }
    return is_counter ? facts_from(low_mask(low_zeros(facts)), 0, 1) : facts;
}

static Facts composed_facts(Facts low, Facts high, unsigned half)
{
    return facts_from((low.bits.zeros & low_mask(half)) | high.bits.zeros << half,
                      (low.bits.ones & low_mask(half)) | high.bits.ones << half, half == 32 ? high.sign_bits : 1);
}

static Facts extracted_facts(Facts whole, unsigned index)
{
    Facts facts = field(whole, 32 * index, 32, false, 32);
    facts.sign_bits = index ? MINIMUM(whole.sign_bits, 32) : MAXIMUM(whole.sign_bits, 33) - 32;
    return facts;
}

static Facts loaded_facts(MemoryAccess access)
{
    return access.variant ? field(no_facts, 0, 8 * access.variant, access.extends_sign, 32) : no_facts;
}

static Facts address_facts(const Function *function, SymbolId symbol)
{
    const Symbol *variable = &function->module->symbols.items[symbol];
    return facts_from(variable->kind == SYMBOL_VARIABLE && variable->alignment ? variable->alignment - 1 : 0, 0, 1);
}

#define OPERAND_FACTS(index) facts_of(simplifier, operand(function, value, index), depth)

/* Of the operations that may take or give other types than integers. */
static Facts moved_facts(Simplifier *simplifier, Value value, unsigned depth)
{
    const Function *function = simplifier->builder.function;
    const Node *node = node_at(function, value);
    switch (node->operation) {
    case IR_CONSTANT: return facts_from(~node->bits, node->bits, 1);
    case IR_BITCAST:
    case IR_LEAVE_LOOP: return type_of(function, operand(function, value, 0)) == TYPE_F16 ? no_facts : OPERAND_FACTS(0);
    case IR_COMPOSE:
        return node->operand_count == 2 ? composed_facts(OPERAND_FACTS(0), OPERAND_FACTS(1), type_bits(node->type) / 2)
                                        : no_facts;
    case IR_EXTRACT:
        return type_bits(type_of(function, operand(function, value, 0))) == 64
                   ? extracted_facts(OPERAND_FACTS(0), node->immediate)
                   : no_facts;
    case IR_SELECT: return either(OPERAND_FACTS(1), OPERAND_FACTS(2));
    case IR_PHI: return phi_facts(simplifier, value, depth);
    default: return no_facts;
    }
}

static Facts extended_facts(Facts narrow, unsigned from, unsigned to, bool is_signed)
{
    Facts facts = field(narrow, 0, from, is_signed, to);
    facts.sign_bits += is_signed ? narrow.sign_bits - 1 : 0;
    return facts;
}

static bool counts_lanes(const Function *function, Value value)
{
    const Node *node = node_at(function, value);
    return node->operation == IR_INTRINSIC &&
           (node->immediate == INTRINSIC_AMDGCN_MBCNT_LO || node->immediate == INTRINSIC_AMDGCN_MBCNT_HI);
}

/* Each half counts at most 32 of the lanes below, and both together fewer than the wave has. */
static Facts lane_count_facts(Simplifier *simplifier, Value value, unsigned depth)
{
    const Function *function = simplifier->builder.function;
    Value addend = operand(function, value, 1);
    unsigned most = function->target->wave_size - 1u;
    if (counts_lanes(function, addend) && node_at(function, addend)->immediate != node_at(function, value)->immediate)
        value = addend;
    else
        most = MINIMUM(most, 32);
    return at_most(largest(OPERAND_FACTS(1), 32) + most);
}

static bool knows_nothing(Facts facts)
{
    return !(facts.bits.zeros | facts.bits.ones) && facts.sign_bits == 1;
}

static Facts derive(Simplifier *simplifier, Value value, unsigned depth)
{
    const Function *function = simplifier->builder.function;
    const Node *node = node_at(function, value);
    if (node->type != TYPE_I32 && node->type != TYPE_I64 && function->is_legal)
        return moved_facts(simplifier, value, depth);
    unsigned width = type_bits(node->type);
    switch (node->operation) {
    case IR_XOR:
    case IR_ADD:
    case IR_SUB: {
        Facts second = OPERAND_FACTS(1);
        return knows_nothing(second) ? no_facts : binary_facts(node->operation, OPERAND_FACTS(0), second, width);
    }
    case IR_AND:
    case IR_OR:
    case IR_MUL:
    case IR_UMUL_HIGH:
    case IR_UMIN:
    case IR_UMAX:
    case IR_SMIN:
    case IR_SMAX:
    case IR_SHL:
    case IR_LSHR:
    case IR_ASHR: return binary_facts(node->operation, OPERAND_FACTS(0), OPERAND_FACTS(1), width);
    case IR_UBFE:
    case IR_SBFE:
        return bit_field_facts(OPERAND_FACTS(0), OPERAND_FACTS(1), OPERAND_FACTS(2), node->operation == IR_SBFE);
    case IR_NARROW: return field(OPERAND_FACTS(0), 0, node->immediate, false, width);
    case IR_ZEXT:
    case IR_SEXT:
        return extended_facts(OPERAND_FACTS(0), type_bits(type_of(function, operand(function, value, 0))), width,
                              node->operation == IR_SEXT);
    case IR_USUB_SAT: return at_most(largest(OPERAND_FACTS(0), width));
    case IR_ABS: return at_most(UINT64_C(1) << (width - OPERAND_FACTS(0).sign_bits));
    case IR_CTPOP: return at_most(type_bits(type_of(function, operand(function, value, 0))));
    case IR_FIND_HIGH_BIT:
    case IR_FIND_LOW_BIT: return facts_from(0, 0, 26);
    case IR_INTRINSIC: return counts_lanes(function, value) ? lane_count_facts(simplifier, value, depth) : no_facts;
    case IR_LOAD: return loaded_facts(node->access);
    case IR_ADDRESS: return address_facts(function, node->immediate);
    case IR_STACK_SLOT: return facts_from(~low_mask(24) | (~node->immediate & 3), 0, 1);
    default: return moved_facts(simplifier, value, depth);
    }
}

static Facts input_facts(const Function *function, Input input)
{
    if (input < INPUT_ITEM_ID_X || input > INPUT_ITEM_ID_Z)
        return no_facts;
    unsigned required = function->attributes->required_work_group[input - INPUT_ITEM_ID_X];
    return at_most((required ? required : function->attributes->largest_work_group) - 1u);
}

static Facts truncated_facts(Facts wide, unsigned from, unsigned to)
{
    wide.sign_bits = MAXIMUM(wide.sign_bits, from - to + 1) - (from - to);
    return wide;
}

/* The source form has further operations, and some that mean something else there. */
static Facts derive_in_source_form(Simplifier *simplifier, Value value, unsigned depth)
{
    const Function *function = simplifier->builder.function;
    const Node *node = node_at(function, value);
    unsigned width = type_bits(node->type);
    if (type_kind(node->type) != KIND_INTEGER || vector_lanes(node->type) || !is_power_of_two(width))
        return node->operation == IR_CONSTANT ? moved_facts(simplifier, value, depth) : no_facts;
    switch (node->operation) {
    case IR_INPUT: return input_facts(function, node->immediate);
    case IR_TRUNC:
        return truncated_facts(OPERAND_FACTS(0), type_bits(type_of(function, operand(function, value, 0))), width);
    case IR_UDIV: return at_most(largest(OPERAND_FACTS(0), width) / MAXIMUM(OPERAND_FACTS(1).bits.ones, 1));
    case IR_UREM: return at_most(MINIMUM(largest(OPERAND_FACTS(0), width), largest(OPERAND_FACTS(1), width) - 1));
    case IR_CTLZ:
    case IR_CTTZ: return is_constant_equal(function, operand(function, value, 1), 0) ? at_most(width) : no_facts;
    case IR_UBFE:
    case IR_SBFE: return width == 32 ? derive(simplifier, value, depth) : no_facts;
    case IR_BITCAST:
    case IR_COMPOSE:
    case IR_EXTRACT: return no_facts;
    default: return derive(simplifier, value, depth);
    }
}

/* Cuts the facts to the width, and counts the sign bits that the known bits show. */
static Facts finish(Facts facts, unsigned width)
{
    facts.bits.zeros &= low_mask(width);
    facts.bits.ones &= low_mask(width);
    unsigned unknown = MINIMUM(bit_length(largest(facts, width)), bit_length(~facts.bits.ones & low_mask(width)));
    facts.sign_bits = MAXIMUM(MINIMUM(facts.sign_bits, width), width - unknown);
    return facts;
}

static uint32_t *fact_number(Simplifier *simplifier, Value value)
{
    const Function *function = simplifier->builder.function;
    IndexVector *numbers = &simplifier->state->fact_numbers;
    if (UNLIKELY(value >= numbers->count)) {
        uint32_t count = function->nodes.count + function->nodes.count / 4;
        VECTOR_RESERVE(function->scratch, numbers, count);
        memset(numbers->items + numbers->count, 0, (count - numbers->count) * sizeof *numbers->items);
        numbers->count = count;
    }
    return &numbers->items[value];
}

/* Most values in long chains of arithmetic know nothing, and share the first entry. */
static __attribute__((noinline)) Facts find_facts(Simplifier *simplifier, Value value, unsigned depth)
{
    const Function *function = simplifier->builder.function;
    SimplifierState *state = simplifier->state;
    unsigned width = type_bits(type_of(function, value));
    if (width > 64 || is_aggregate(type_of(function, value)) ||
        (depth >= DEEPEST_SEARCH && node_at(function, value)->block))
        return no_facts;
    if (!state->facts.count)
        VECTOR_PUSH(function->scratch, &state->facts, no_facts);
    *fact_number(simplifier, value) = 1; /* for a cycle through a phi to find */
    Facts facts = (function->is_legal ? derive : derive_in_source_form)(simplifier, value, depth + 1);
    if (knows_nothing(facts))
        return no_facts;
    VECTOR_PUSH(function->scratch, &state->facts, facts = finish(facts, width));
    state->fact_numbers.items[value] = state->facts.count;
    return facts;
}

static inline Facts facts_of(Simplifier *simplifier, Value value, unsigned depth)
{
    const SimplifierState *state = simplifier->state;
    uint32_t number = value < state->fact_numbers.count ? state->fact_numbers.items[value] : 0;
    return number ? state->facts.items[number - 1] : find_facts(simplifier, value, depth);
}

KnownBits known_bits(Simplifier *simplifier, Value value)
{
    return facts_of(simplifier, resolve(simplifier->builder.function, value), 0).bits;
}

unsigned known_sign_bits(Simplifier *simplifier, Value value)
{
    return facts_of(simplifier, resolve(simplifier->builder.function, value), 0).sign_bits;
}
