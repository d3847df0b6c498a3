/* Expands memcpy, memmove and the memsets: short ones into a row of wide accesses, and others into loops. The first
 * loop moves several pieces a round, so that their loads are in flight together; further ones take what remains.
 * Lowering splits whatever access is too wide for its alignment. */
#include "ir/build.h"
#include "ir/intrinsic.h"
#include "ir/layout.h"
#include "lower/expansions.h"

enum {
    WIDEST_PIECE = 16,
    LONGEST_ROW = 256,
    RUN_TIME_ROW = 64,          /* in a loop whose length is not known */
    LONGEST_PRIVATE_ROW = 1024, /* an alloca that is moved by constant offsets may become registers */
    BATCH = LONGEST_ROW / WIDEST_PIECE + 3,
};

typedef struct {
    Builder builder;
    Value destination, source, length;
    MemoryAccess store, load;
    bool is_fill, may_overlap;
} Move;

static Type piece_type(unsigned bytes)
{
    return bytes <= 4 ? integer_type(8 * bytes) : vector_type(TYPE_I32, bytes / 4);
}

static unsigned next_piece(uint64_t remaining)
{
    return remaining >= 4 ? MINIMUM(remaining & ~UINT64_C(3), WIDEST_PIECE) : MINIMUM(remaining, 2);
}

/* For a fill, `source` is the byte four times over. */
static Value fill_pattern(Move *move, unsigned bytes)
{
    Value word = move->source;
    if (bytes <= 4)
        return build_resize(&move->builder, word, piece_type(bytes));
    Value words[] = {word, word, word, word};
    return build_node(&move->builder, (NodeHead){IR_COMPOSE, 0, piece_type(bytes), {0}}, words, bytes / 4);
}

static Value repeat_byte(Builder *builder, Value byte)
{
    const uint32_t each_byte = 0x01010101;
    uint64_t bits;
    if (get_constant(builder->function, byte, &bits))
        return constant(builder->function, TYPE_I32, bits * each_byte);
    return BUILD(builder, IR_MUL, TYPE_I32, build_resize(builder, byte, TYPE_I32),
                 constant(builder->function, TYPE_I32, each_byte));
}

/* A batch is loaded before any of it is stored, and holds any row that may overlap. */
static void move_in_row(Move *move, uint64_t start, uint64_t end)
{
    Builder *builder = &move->builder;
    while (start < end) {
        Value pieces[BATCH];
        unsigned count = 0;
        for (uint64_t offset = start; offset < end && count < BATCH; offset += next_piece(end - offset)) {
            unsigned bytes = next_piece(end - offset);
            pieces[count++] = move->is_fill
                                  ? fill_pattern(move, bytes)
                                  : build_load(builder, access_at_offset(move->load, offset), piece_type(bytes),
                                               build_pointer_offset(builder, move->source, offset));
        }
        for (unsigned i = 0; i < count; i++, start += next_piece(end - start))
            build_store(builder, access_at_offset(move->store, start),
                        build_pointer_offset(builder, move->destination, start), pieces[i]);
    }
}

static Value pointer_at(Builder *builder, Value pointer, Value offset)
{
    Type type = type_of(builder->function, pointer);
    Value index = build_resize(builder, offset, integer_type(index_bits(address_space(type))));
    return BUILD(builder, IR_POINTER_ADD, type, pointer, index);
}

static void move_row_at(const Move *move, Builder *builder, Value offset, unsigned bytes)
{
    Move row = *move;
    row.destination = pointer_at(builder, move->destination, offset);
    row.source = move->is_fill ? move->source : pointer_at(builder, move->source, offset);
    row.store = access_at_offset(move->store, bytes);
    row.load = access_at_offset(move->load, bytes);
    row.builder = *builder;
    move_in_row(&row, 0, bytes);
}

/* Moves what lies between two offsets; backwards if the step is negative. */
static void move_in_loop(Move *move, Value from, Value to, int step)
{
    Builder *builder = &move->builder;
    Function *function = builder->function;
    if (from == to)
        return;
    bool may_be_empty = operation_of(function, move->length) != IR_CONSTANT;
    Choice guard = may_be_empty ? begin_if(builder, build_comparison(builder, ICMP_NE, from, to)) : (Choice){0};
    BlockId header = begin_loop(builder);
    Type type = type_of(function, from);
    Value offset = add_loop_phi(builder, from);
    Value next = BUILD(builder, IR_ADD, type, offset, constant(function, type, (uint64_t)step));
    move_row_at(move, builder, step > 0 ? offset : next, (unsigned)(step > 0 ? step : -step));
    end_loop(builder, header, build_comparison(builder, ICMP_EQ, next, to));
    set_operand(function, offset, 1, next);
    if (may_be_empty) {
        begin_else(builder, guard);
        end_if(builder, guard);
    }
}

static Value round_down(Move *move, unsigned step)
{
    Function *function = move->builder.function;
    Type type = type_of(function, move->length);
    uint64_t length;
    if (get_constant(function, move->length, &length))
        return constant(function, type, length / step * step);
    return BUILD(&move->builder, IR_AND, type, move->length, constant(function, type, -(uint64_t)step));
}

static void move_fixed_length(Move *move, uint64_t length, bool is_backward)
{
    Value zero = constant(move->builder.function, type_of(move->builder.function, move->length), 0);
    if (!is_backward)
        move_in_loop(move, zero, round_down(move, LONGEST_ROW), LONGEST_ROW);
    move_in_row(move, length - length % LONGEST_ROW, length);
    if (is_backward)
        move_in_loop(move, round_down(move, LONGEST_ROW), zero, -LONGEST_ROW);
}

static void move_in_loops(Move *move, bool is_backward)
{
    static const int steps[] = {RUN_TIME_ROW, WIDEST_PIECE, 1};
    Function *function = move->builder.function;
    uint64_t length;
    if (get_constant(function, move->length, &length)) {
        move_fixed_length(move, length, is_backward);
        return;
    }
    Value bounds[] = {constant(function, type_of(function, move->length), 0), round_down(move, RUN_TIME_ROW),
                      round_down(move, WIDEST_PIECE), move->length};
    for (unsigned i = 0; !is_backward && i < COUNT_OF(steps); i++)
        move_in_loop(move, bounds[i], bounds[i + 1], steps[i]);
    for (unsigned i = COUNT_OF(steps); is_backward && i--;)
        move_in_loop(move, bounds[i + 1], bounds[i], -steps[i]);
}

static bool is_window_of_flat(AddressSpace space)
{
    return space == SPACE_LDS || space == SPACE_PRIVATE || space == SPACE_REGION;
}

static bool spaces_may_overlap(AddressSpace a, AddressSpace b)
{
    if (a == b || a == SPACE_FLAT || b == SPACE_FLAT)
        return true;
    return !is_window_of_flat(a) && !is_window_of_flat(b) && b != SPACE_CONSTANT && b != SPACE_CONSTANT_32;
}

/* A buffer's base is the low 48 bits of its resource, which lies above the offset. */
static Value flat_address_of(Builder *builder, Value pointer)
{
    Function *function = builder->function;
    AddressSpace space = address_space(type_of(function, pointer));
    if (space != SPACE_FAT_BUFFER) {
        Value flat = space == SPACE_FLAT ? pointer : BUILD(builder, IR_SPACE_CAST, pointer_type(SPACE_FLAT), pointer);
        return BUILD(builder, IR_PTRTOINT, TYPE_I64, flat);
    }
    Value words[5];
    Value whole = build_reinterpretation(builder, pointer, vector_type(TYPE_I32, COUNT_OF(words)));
    for (unsigned i = 0; i < 3; i++)
        words[i] = BUILD(builder, IR_EXTRACT_LANE, TYPE_I32, whole, constant(function, TYPE_I32, i));
    Value base = BUILD(builder, IR_COMPOSE, vector_type(TYPE_I32, 2), words[1], words[2]);
    base = build_resize(builder, build_reinterpretation(builder, base, integer_type(48)), TYPE_I64);
    return BUILD(builder, IR_ADD, TYPE_I64, base, build_resize(builder, words[0], TYPE_I64));
}

static void move_in_safe_direction(Move *move)
{
    Builder *builder = &move->builder;
    bool are_comparable = move->load.space == move->store.space && move->load.space != SPACE_FAT_BUFFER;
    Value source = are_comparable ? move->source : flat_address_of(builder, move->source);
    Value destination = are_comparable ? move->destination : flat_address_of(builder, move->destination);
    Choice direction = begin_if(builder, build_comparison(builder, ICMP_ULT, source, destination));
    move_in_loops(move, true);
    begin_else(builder, direction);
    move_in_loops(move, false);
    end_if(builder, direction);
}

static MemoryAccess access_of(const Function *function, Value call, unsigned pointer, unsigned alignment)
{
    return (MemoryAccess){
        .space = address_space(type_of(function, operand(function, call, pointer))),
        .alignment_log2 = capped_alignment_log2(node_at(function, operand(function, call, alignment))->bits),
        .is_volatile = !is_constant_equal(function, operand(function, call, MOVE_IS_VOLATILE), 0),
    };
}

static bool is_private_pointer(const Function *function, Value pointer)
{
    return address_space(type_of(function, underlying_pointer(function, pointer))) == SPACE_PRIVATE;
}

static bool fits_row(const Move *move, uint64_t length)
{
    const Function *function = move->builder.function;
    bool is_private = is_private_pointer(function, move->destination) ||
                      (!move->is_fill && is_private_pointer(function, move->source));
    return length <= (move->may_overlap ? LONGEST_ROW : is_private ? LONGEST_PRIVATE_ROW : 2 * LONGEST_ROW - 1);
}

static void expand_move(Function *function, Value call, Intrinsic kind, bool may_loop)
{
    Move move = {
        .builder = builder_before(function, call),
        .destination = operand(function, call, MOVE_DESTINATION),
        .source = operand(function, call, MOVE_SOURCE),
        .length = operand(function, call, MOVE_LENGTH),
        .store = access_of(function, call, MOVE_DESTINATION, MOVE_DESTINATION_ALIGNMENT),
        .is_fill = kind == INTRINSIC_MEMSET,
    };
    if (!move.is_fill)
        move.load = access_of(function, call, MOVE_SOURCE, MOVE_SOURCE_ALIGNMENT);
    move.may_overlap = kind == INTRINSIC_MEMMOVE && spaces_may_overlap(move.store.space, move.load.space);
    uint64_t length;
    bool is_row = get_constant(function, move.length, &length) && fits_row(&move, length);
    if (!is_row && !may_loop)
        return;
    if (move.is_fill)
        move.source = repeat_byte(&move.builder, move.source);
    function->is_tidy = false;
    if (is_row) {
        move_in_row(&move, 0, length);
    } else {
        move.builder = open_before(function, call);
        if (move.may_overlap)
            move_in_safe_direction(&move);
        else
            move_in_loops(&move, false);
        close_before(&move.builder, call);
    }
    remove_value(function, call);
}

static void repeat_store(Builder *builder, MemoryAccess access, Value address, Value pattern, Value count)
{
    Function *function = builder->function;
    Type type = type_of(function, count);
    uint64_t size = allocation_size(function->module, type_of(function, pattern));
    Value zero = constant(function, type, 0);
    Choice guard = begin_if(builder, build_comparison(builder, ICMP_NE, count, zero));
    BlockId header = begin_loop(builder);
    Value left = add_loop_phi(builder, count), place = add_loop_phi(builder, address);
    build_store(builder, access_at_offset(access, size), place, pattern);
    Value next_left = BUILD(builder, IR_SUB, type, left, constant(function, type, 1));
    Value next_place = build_pointer_offset(builder, place, size);
    end_loop(builder, header, build_comparison(builder, ICMP_EQ, next_left, zero));
    set_operand(function, left, 1, next_left);
    set_operand(function, place, 1, next_place);
    begin_else(builder, guard);
    end_if(builder, guard);
}

/* memset.pattern stores a value of any type, and its length counts the copies. */
static void expand_pattern(Function *function, Value call)
{
    Value address = operand(function, call, MOVE_DESTINATION), pattern = operand(function, call, MOVE_SOURCE);
    Value count = operand(function, call, MOVE_LENGTH);
    MemoryAccess access = access_of(function, call, MOVE_DESTINATION, MOVE_DESTINATION_ALIGNMENT);
    uint64_t size = allocation_size(function->module, type_of(function, pattern)), copies;
    if (get_constant(function, count, &copies) && copies <= LONGEST_ROW / MAXIMUM(size, 1)) {
        Builder builder = builder_before(function, call);
        for (uint64_t offset = 0; offset < copies * size; offset += size)
            build_store(&builder, access_at_offset(access, offset), build_pointer_offset(&builder, address, offset),
                        pattern);
    } else {
        Builder builder = open_before(function, call);
        repeat_store(&builder, access, address, pattern, build_resize(&builder, count, TYPE_I64));
        close_before(&builder, call);
    }
    remove_value(function, call);
}

static bool reads_constant_memory(const Function *function, Value call)
{
    return node_at(function, call)->immediate == INTRINSIC_MEMCPY &&
           address_space(type_of(function, operand(function, call, MOVE_SOURCE))) == SPACE_CONSTANT;
}

typedef enum { LOCAL_MOVES, SHORT_MOVES, ALL_MOVES } MoveChoice;

static void expand_moves(Function *function, MoveChoice choice)
{
    bool may_loop = choice == ALL_MOVES;
    if (!may_contain(function, IR_INTRINSIC))
        return;
    /* Later calls come first, so that splitting a block moves each value once. */
    for (Value value = function->nodes.count - 1; value; value--) {
        const Node *node = node_at(function, value);
        if (node->operation == IR_INTRINSIC && node->block &&
            (node->immediate == INTRINSIC_MEMCPY || node->immediate == INTRINSIC_MEMMOVE ||
             node->immediate == INTRINSIC_MEMSET) &&
            (choice != LOCAL_MOVES || !reads_constant_memory(function, value)))
            expand_move(function, value, node->immediate, may_loop);
        else if (is_intrinsic(node, INTRINSIC_EXPERIMENTAL_MEMSET_PATTERN) && node->block && may_loop)
            expand_pattern(function, value);
    }
}

void expand_local_moves(Function *function)
{
    expand_moves(function, LOCAL_MOVES);
}

void expand_short_moves(Function *function)
{
    expand_moves(function, SHORT_MOVES);
}

void expand_block_moves(Function *function)
{
    expand_moves(function, ALL_MOVES);
}
