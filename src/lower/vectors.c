/* Building vectors and aggregates and taking them apart. With constant indices this only rearranges pieces. */
#include "ir/layout.h"
#include "lower/lowering.h"

static void copy_pieces(Lowering *pass, Piece *to, Value source)
{
    memcpy(to, pieces_of(pass, source), count_pieces(pass, type_of(&pass->source, source)) * sizeof *to);
}

void lower_compose(Lowering *pass, Value source)
{
    const Node *node = node_at(&pass->source, source);
    bool is_wide_integer = !is_aggregate(node->type) && !vector_lanes(node->type);
    Piece *pieces =
        is_wide_integer ? NEW_ARRAY(pass->scratch, Piece, node->operand_count) : define_pieces(pass, source);
    Piece *next = pieces;
    for (unsigned i = 0; i < node->operand_count; i++) {
        Value part = operand(&pass->source, source, i);
        copy_pieces(pass, next, part);
        next += count_pieces(pass, type_of(&pass->source, part));
    }
    if (is_wide_integer) {
        BitReader reader = bit_reader(pieces, node->operand_count);
        take_lanes(pass, &reader, node->type, define_pieces(pass, source));
    }
}

void lower_bitcast(Lowering *pass, Value source)
{
    BitReader reader = bits_of(pass, operand(&pass->source, source, 0));
    take_lanes(pass, &reader, type_of(&pass->source, source), define_pieces(pass, source));
}

/* A chain of insertions would be quadratic if each copied, so one that is its only user takes over the last one's. */
static Piece *pieces_to_change(Lowering *pass, Value source)
{
    Value whole = operand(&pass->source, source, 0);
    const Node *node = node_at(&pass->source, whole);
    if (node->uses == 1 && node->operation == operation_of(&pass->source, source) && !has_one_piece(node->type))
        return pass->pieces[source].many = pass->pieces[whole].many;
    Piece *pieces = define_pieces(pass, source);
    copy_pieces(pass, pieces, whole);
    return pieces;
}

static uint32_t first_piece_of_member(const Lowering *pass, Type type, uint32_t index)
{
    const Aggregate *aggregate = aggregate_of(pass->function->module, type);
    if (aggregate->is_array)
        return index * count_pieces(pass, aggregate->members[0]);
    uint32_t first = 0;
    for (uint32_t i = 0; i < index; i++)
        first += count_pieces(pass, aggregate->members[i]);
    return first;
}

void lower_member_access(Lowering *pass, Value source)
{
    const Node *node = node_at(&pass->source, source);
    Value whole = operand(&pass->source, source, 0);
    uint32_t first = first_piece_of_member(pass, type_of(&pass->source, whole), node->immediate);
    if (node->operation == IR_INSERT)
        copy_pieces(pass, pieces_to_change(pass, source) + first, operand(&pass->source, source, 1));
    else
        memcpy(define_pieces(pass, source), pieces_of(pass, whole) + first,
               count_pieces(pass, node->type) * sizeof(Piece));
}

static Piece undefined_lane(Lowering *pass, Type vector)
{
    return (Piece){undefined(pass->function, legal_type(element_type(vector))), 0, element_bits(vector)};
}

void lower_shuffle(Lowering *pass, Value source)
{
    Type type = type_of(&pass->source, source);
    Value first = operand(&pass->source, source, 0);
    uint64_t lanes = lane_count(type_of(&pass->source, first)), index;
    const Piece *a = pieces_of(pass, first), *b = pieces_of(pass, operand(&pass->source, source, 1));
    Piece *pieces = define_pieces(pass, source);
    for (unsigned i = 0; i < lane_count(type); i++) {
        if (get_constant(&pass->source, operand(&pass->source, source, 2 + i), &index) && index < 2 * lanes)
            pieces[i] = index < lanes ? a[index] : b[index - lanes];
        else
            pieces[i] = undefined_lane(pass, type);
    }
}

/* ---- Indices that are known only at run time ---- */

/* A vector as an array of slots: its lanes, or the registers that its bytes or halves are packed in. */
typedef struct {
    Value *slots;
    unsigned count, width;
    Value index;
    Value shift; /* of a packed lane within its slot, or 0 */
} Slots;

static Slots slots_of(Lowering *pass, Value vector, Value index)
{
    Type type = type_of(&pass->source, vector), slot_type = legal_type(element_type(type));
    Slots slots = {NULL, lane_count(type), element_bits(type), index, 0};
    if (slots.width == 8 || slots.width == 16) {
        slots.shift = with_constant(pass, IR_SHL, index, trailing_zeros(slots.width));
        slots.index = with_constant(pass, IR_LSHR, index, trailing_zeros(32 / slots.width));
        slots.count = register_count(type);
        slots.width = 32;
        slot_type = TYPE_I32;
    }
    slots.slots = NEW_ARRAY(pass->scratch, Value, slots.count);
    BitReader reader = bits_of(pass, vector);
    for (unsigned i = 0; i < slots.count; i++)
        slots.slots[i] = take_bits(pass, &reader, slots.width, slot_type);
    return slots;
}

/* Relative addressing of registers takes one index for the whole wave. Gives 0 where selects are better. */
static Value indexable_tuple(Lowering *pass, const Slots *slots)
{
    unsigned registers = slots->count * slots->width / 32;
    if (slots->width % 32 || slots->count < 8 || registers > 32 || is_surely_divergent(pass, slots->index))
        return 0;
    return compose(pass, tuple_type(registers), slots->slots, slots->count);
}

/* An index out of range gives poison, but must not reach another value's registers. */
static Value register_index(Lowering *pass, const Slots *slots, unsigned register_in_slot)
{
    Value index = with_constant(pass, IR_UMIN, slots->index, slots->count - 1);
    return with_constant(pass, IR_ADD, with_constant(pass, IR_MUL, index, slots->width / 32), register_in_slot);
}

/* Each bit of the index halves the candidates, so a long vector needs few comparisons. */
static Value pick_by_tree(Lowering *pass, const Slots *slots)
{
    Value *left = arena_copy(pass->scratch, slots->slots, slots->count * sizeof(Value));
    for (unsigned count = slots->count, bit = 1; count > 1; count = (count + 1) / 2, bit *= 2) {
        Value is_odd = compare_with(pass, ICMP_NE, with_constant(pass, IR_AND, slots->index, bit), 0);
        for (unsigned i = 0; i < count; i += 2)
            left[i / 2] = i + 1 < count ? choose(pass, is_odd, left[i + 1], left[i]) : left[i];
    }
    return left[0];
}

static Value pick_slot(Lowering *pass, const Slots *slots)
{
    Value tuple = indexable_tuple(pass, slots), picked = slots->slots[0];
    if (tuple) {
        Value words[4];
        for (unsigned i = 0; i < slots->width / 32; i++)
            words[i] = MAKE(pass, IR_EXTRACT_LANE, TYPE_I32, tuple, register_index(pass, slots, i));
        return compose(pass, held_type(pass, picked), words, slots->width / 32);
    }
    if (slots->count > 6)
        return pick_by_tree(pass, slots);
    for (unsigned i = 1; i < slots->count; i++)
        picked = choose(pass, compare_with(pass, ICMP_EQ, slots->index, i), slots->slots[i], picked);
    return picked;
}

static Value extract_at_run_time(Lowering *pass, Value vector, Value index)
{
    Slots slots = slots_of(pass, vector, index);
    if (slots.shift && slots.count == 2)
        return binary(pass, IR_LSHR, join_halves(pass, slots.slots[0], slots.slots[1]), slots.shift);
    Value slot = pick_slot(pass, &slots);
    return slots.shift ? binary(pass, IR_LSHR, slot, slots.shift) : slot;
}

/* Gives a piece for each slot. */
static Piece *replace_slot(Lowering *pass, const Slots *slots, Value slot)
{
    Piece *pieces = NEW_ARRAY(pass->scratch, Piece, slots->count);
    Value tuple = indexable_tuple(pass, slots);
    for (unsigned i = 0; tuple && i < slots->width / 32; i++)
        tuple = ternary(pass, IR_INSERT_LANE, tuple, extract(pass, TYPE_I32, slot, i), register_index(pass, slots, i));
    for (unsigned i = 0; i < slots->count; i++) {
        if (tuple)
            pieces[i] = (Piece){tuple, i * slots->width, slots->width};
        else if (slots->count == 1)
            pieces[i] = (Piece){slot, 0, slots->width};
        else
            pieces[i] = (Piece){choose(pass, compare_with(pass, ICMP_EQ, slots->index, i), slot, slots->slots[i]), 0,
                                slots->width};
    }
    return pieces;
}

static void insert_at_run_time(Lowering *pass, Value source, Value index)
{
    Type type = type_of(&pass->source, source);
    Slots slots = slots_of(pass, operand(&pass->source, source, 0), index);
    Value slot = scalar_of(pass, operand(&pass->source, source, 1));
    if (slots.shift) {
        Value mask = binary(pass, IR_SHL, word(pass, low_mask(element_bits(type))), slots.shift);
        Value field = binary(pass, IR_SHL, bitcast(pass, TYPE_I32, slot), slots.shift);
        slot = merge_bits(pass, mask, field, pick_slot(pass, &slots));
    }
    BitReader reader = bit_reader(replace_slot(pass, &slots, slot), slots.count);
    take_lanes(pass, &reader, type, define_pieces(pass, source));
}

/* Gives 0 for a constant, and sets `known` to it. */
static Value lane_index(Lowering *pass, Value source, uint64_t *known)
{
    if (get_constant(&pass->source, source, known))
        return 0;
    Value index = cast_integer(pass, scalar_of(pass, source), type_bits(type_of(&pass->source, source)), 32, false);
    return get_constant(pass->function, index, known) ? 0 : index;
}

void lower_extract_lane(Lowering *pass, Value source)
{
    Value vector = operand(&pass->source, source, 0);
    Type type = type_of(&pass->source, vector);
    uint64_t known;
    Value index = lane_index(pass, operand(&pass->source, source, 1), &known);
    if (index)
        define_scalar(pass, source, extract_at_run_time(pass, vector, index));
    else
        pass->pieces[source].one =
            known < lane_count(type) ? pieces_of(pass, vector)[known] : undefined_lane(pass, type);
}

void lower_insert_lane(Lowering *pass, Value source)
{
    uint64_t known;
    Value index = lane_index(pass, operand(&pass->source, source, 2), &known);
    if (index) {
        insert_at_run_time(pass, source, index);
        return;
    }
    Piece *pieces = pieces_to_change(pass, source);
    if (known < lane_count(type_of(&pass->source, source)))
        pieces[known] = *pieces_of(pass, operand(&pass->source, source, 1));
}
