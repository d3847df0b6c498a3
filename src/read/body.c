/* Blocks, edges, phis and forward references, and the checks that need the whole graph. */
#include "read/body.h"
#include "ir/check.h"
#include "ir/graph.h"
#include "ir/print.h"

enum { LARGE_INPUT = 256 << 10 };

/* A body in the module's arena waits there among all the others. In a large module their spare room would be half of
 * all memory, so such a body is built in scratch memory and then moved. */
static bool is_to_be_moved(const Module *module, const Function *function)
{
    return function->arena == function->module->arena && module->source->input.length > LARGE_INPUT;
}

void start_body(Body *body, const Module *module, SymbolId id, const Target *target, Arena *arena, Arena *scratch)
{
    uint32_t size = symbol_at(module, id)->function.body_size;
    Function *function = function_create(module->source->whole, number_in_whole(module, id), target, arena, scratch, 0);
    VECTOR_RESERVE(is_to_be_moved(module, function) ? scratch : arena, &function->nodes, size + size / 2 + 17);
    *body = (Body){.builder = {.function = function},
                   .function = function,
                   .module = module,
                   .definition = &module->source->definitions[id],
                   .scratch = scratch};
}

const char *name_of_type(const Body *body, Type type)
{
    return type_name(body->module, type, body->scratch);
}

void start_block(Body *body, Label label)
{
    if (body->builder.block)
        REFUSE(body, "the block before this one has no terminator");
    while (body->label_blocks.count <= label)
        VECTOR_PUSH(body->scratch, &body->label_blocks, 0);
    body->builder.block = body->label_blocks.items[label] = add_block(body->function);
}

Value argument_value(Body *body, uint32_t index)
{
    return floating_value(body->function, IR_ARGUMENT, body->function->signature->parameters[index].type, index);
}

Value make_placeholder(Body *body, Type type)
{
    Function *function = body->function;
    if (!is_sized(type) && type != TYPE_TOKEN)
        REFUSE(body, "a value cannot have the type %s", name_of_type(body, type));
    VECTOR_PUSH(function->arena, &function->nodes, (Node){.type = type, .location = body->builder.location});
    VECTOR_PUSH(body->scratch, &body->placeholders, function->nodes.count - 1);
    return function->nodes.count - 1;
}

void fill_placeholder(Body *body, Value placeholder, Value value)
{
    Type type = type_of(body->function, placeholder);
    if (type != type_of(body->function, value))
        REFUSE(body, "this value is %s, but it was used as %s", name_of_type(body, type_of(body->function, value)),
               name_of_type(body, type));
    value = resolve(body->function, value);
    /* A cast or an address that changes nothing may be its own operand where the code cannot be reached. */
    replace_value(body->function, placeholder, value == placeholder ? undefined(body->function, type) : value);
}

Value add_phi(Body *body, Type type, unsigned flags)
{
    Value last = block_at(body->function, body->builder.block)->last;
    if (body->builder.block == ENTRY_BLOCK || (last && operation_of(body->function, last) != IR_PHI))
        REFUSE(body, "a phi must stand at the start of a block, and not of the first");
    return add_node(body, (NodeHead){IR_PHI, is_floating(type) ? float_flags(body, flags) : 0, type, {0}}, NULL, 0);
}

void add_incoming(Body *body, Value phi, Value value, Label label)
{
    if (type_of(body->function, value) != type_of(body->function, phi))
        REFUSE(body, "a value does not have the phi's type");
    VECTOR_PUSH(body->scratch, &body->incoming, (Incoming){phi, value, label});
}

static void check_cases(Body *body, const Value *operands, uint32_t count)
{
    IntegerMap seen = {0};
    for (uint32_t i = 1; i < count; i++) {
        unsigned operation = operation_of(body->function, operands[i]);
        if ((operation != IR_CONSTANT && operation != IR_COMPOSE) ||
            (*integer_map_slot(body->scratch, &seen, operands[i]))++)
            REFUSE(body, "the cases of a switch must be different constants");
    }
}

static bool is_wide_integer(Type type)
{
    return type_kind(type) == KIND_INTEGER && !vector_lanes(type) && type_bits(type) > 64;
}

/* A switch on more than 64 bits becomes one on the number of the case that matches. Gives its operands. */
static const Value *number_cases(Body *body, const Value *operands, uint32_t count)
{
    Value *numbers = NEW_ARRAY(body->scratch, Value, count);
    numbers[0] = constant(body->function, TYPE_I32, 0);
    for (uint32_t i = 1; i < count; i++) {
        Value matches = add_node(body, (NodeHead){IR_ICMP, 0, TYPE_I1, {ICMP_EQ}}, VALUES(operands[0], operands[i]));
        numbers[i] = constant(body->function, TYPE_I32, i);
        numbers[0] = ADD_NODE(body, IR_SELECT, 0, TYPE_I32, matches, numbers[i], numbers[0]);
    }
    return numbers;
}

Value add_terminator(Body *body, Operation operation, const Value *operands, uint32_t count, const Label *targets,
                     uint32_t target_count)
{
    if (operation == IR_BRANCH && targets[0] == targets[1] && type_of(body->function, operands[0]) == TYPE_I1) {
        operation = IR_JUMP;
        count = 0;
        target_count = 1;
    }
    if (operation == IR_SWITCH) {
        check_cases(body, operands, count);
        if (is_wide_integer(type_of(body->function, operands[0])))
            operands = number_cases(body, operands, count);
    }
    Value terminator = add_node(body, (NodeHead){.operation = operation}, operands, count);
    block_at(body->function, body->builder.block)->successors = (IndexVector){
        arena_copy(body->function->arena, targets, target_count * sizeof *targets), target_count, target_count};
    body->builder.block = 0;
    return terminator;
}

static BlockId block_of_label(Body *body, Label label, Value user)
{
    if (label < body->label_blocks.count && body->label_blocks.items[label])
        return body->label_blocks.items[label];
    body->builder.location = node_at(body->function, user)->location;
    REFUSE(body, "this names a block that is not defined");
}

/* Turns the successors from labels into blocks, and lists the predecessors of each block, unreachable or not. */
static void link_blocks(Body *body)
{
    Function *function = body->function;
    for (BlockId id = ENTRY_BLOCK; id < function->blocks.count; id++) {
        Block *block = block_at(function, id);
        FOR_EACH (successor, &block->successors) {
            *successor = block_of_label(body, *successor, block->last);
            IndexVector *predecessors = &block_at(function, *successor)->predecessors;
            if (*successor == ENTRY_BLOCK)
                fail(body->scratch->failure, node_at(function, block->last)->location,
                     "nothing may branch to the first block");
            if (!predecessors->count || VECTOR_LAST(predecessors) != id)
                VECTOR_PUSH(function->arena, predecessors, id);
        }
    }
}

/* Takes the run of incoming values that belong to one phi, and gives the end of that run. `positions` holds the index
 * of each predecessor of the phi's block, and whatever earlier blocks left for others. */
static const Incoming *fill_phi(Body *body, Value phi, const Incoming *incoming, const uint32_t *positions,
                                Value *operands)
{
    Function *function = body->function;
    const IndexVector *predecessors = &block_at(function, node_at(function, phi)->block)->predecessors;
    uint32_t filled = 0;
    body->builder.location = node_at(function, phi)->location;
    memset(operands, 0, predecessors->count * sizeof *operands);
    for (; incoming->phi == phi; incoming++) {
        BlockId from = block_of_label(body, incoming->label, phi);
        uint32_t position = positions[from];
        if (position >= predecessors->count || predecessors->items[position] != from)
            REFUSE(body, "the phi names a block that does not branch to its own");
        Value value = resolve(function, incoming->value);
        if (operands[position] && operands[position] != value)
            REFUSE(body, "the phi has two values for one block");
        filled += !operands[position];
        operands[position] = value;
    }
    if (filled != predecessors->count)
        REFUSE(body, "the phi lacks a value for a block that branches to its own");
    rewrite_node(function, phi, head_of(node_at(function, phi)), operands, filled);
    return incoming;
}

static void fill_phis(Body *body)
{
    Function *function = body->function;
    uint32_t *positions = NEW_ZEROS(body->scratch, uint32_t, function->blocks.count);
    Value *operands = NEW_ARRAY(body->scratch, Value, function->blocks.count);
    VECTOR_PUSH(body->scratch, &body->incoming, (Incoming){0});
    const Incoming *incoming = body->incoming.items;
    for (BlockId id = ENTRY_BLOCK + 1; id < function->blocks.count; id++) {
        const IndexVector *predecessors = &block_at(function, id)->predecessors;
        for (uint32_t i = 0; i < predecessors->count; i++)
            positions[predecessors->items[i]] = i;
        FOR_EACH_PHI (phi, function, id)
            incoming = fill_phi(body, phi, incoming, positions, operands);
    }
}

/* The number that each block has once the unreachable ones are gone, or 0 for those. NULL if there are none. */
static BlockId *number_reachable(const Body *body)
{
    const Function *function = body->function;
    BlockId *numbers = NEW_ZEROS(body->scratch, BlockId, function->blocks.count);
    BlockId *reached = NEW_ARRAY(body->scratch, BlockId, function->blocks.count);
    uint32_t count = 1;
    numbers[ENTRY_BLOCK] = reached[0] = ENTRY_BLOCK;
    for (uint32_t i = 0; i < count; i++)
        FOR_EACH (successor, &block_at(function, reached[i])->successors)
            if (!numbers[*successor])
                numbers[*successor] = reached[count++] = *successor;
    if (count + 1 == function->blocks.count)
        return NULL;
    for (BlockId id = ENTRY_BLOCK, next = ENTRY_BLOCK; id < function->blocks.count; id++)
        numbers[id] = numbers[id] ? next++ : 0;
    return numbers;
}

/* Keeps the items whose predecessor can be reached, and gives their number. */
static uint32_t keep_reachable(uint32_t *kept, const uint32_t *items, const IndexVector *predecessors,
                               const BlockId *numbers)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < predecessors->count; i++)
        if (numbers[predecessors->items[i]])
            kept[count++] = items[i];
    return count;
}

static void renumber_block(Function *function, BlockId id, const BlockId *numbers, Value *operands)
{
    Block *block = block_at(function, id);
    FOR_EACH_PHI (phi, function, id) {
        Node *node = node_at(function, phi);
        rewrite_node(function, phi, head_of(node), operands,
                     keep_reachable(operands, operand_slots(node), &block->predecessors, numbers));
    }
    block->predecessors.count =
        keep_reachable(block->predecessors.items, block->predecessors.items, &block->predecessors, numbers);
    FOR_EACH (predecessor, &block->predecessors)
        *predecessor = numbers[*predecessor];
    FOR_EACH (successor, &block->successors)
        *successor = numbers[*successor];
    FOR_EACH_VALUE (value, function, id)
        node_at(function, value)->block = numbers[id];
    *block_at(function, numbers[id]) = *block;
}

static void drop_unreachable_blocks(Body *body, const BlockId *numbers)
{
    Function *function = body->function;
    Value *operands = NEW_ARRAY(body->scratch, Value, function->blocks.count);
    BlockId last = ENTRY_BLOCK;
    for (BlockId id = ENTRY_BLOCK; id < function->blocks.count; id++) {
        if (numbers[id])
            renumber_block(function, id, numbers, operands);
        else
            FOR_EACH_VALUE (value, function, id)
                remove_value(function, value);
        last = MAXIMUM(last, numbers[id]);
    }
    function->blocks.count = last + 1;
}

/* The node moves to a new value, and its old one becomes the NARROW, so that the users need not be found. */
static void narrow_result(Function *function, Narrowing narrowing)
{
    Node node = *node_at(function, narrowing.value);
    if (!node.block)
        return;
    Builder builder = builder_before(function, narrowing.value);
    Value moved = build_node(&builder, head_of(&node), operand_slots(&node), node.operand_count);
    rewrite_node(function, narrowing.value, (NodeHead){IR_NARROW, 0, node.type, {narrowing.bits}}, &moved, 1);
}

Function *finish_body(Body *body)
{
    Function *function = body->function;
    if (body->builder.block || function->blocks.count <= ENTRY_BLOCK)
        REFUSE(body, "the last block has no terminator");
    FOR_EACH (placeholder, &body->placeholders)
        if (is_placeholder(body, *placeholder))
            fail(body->scratch->failure, node_at(function, *placeholder)->location,
                 "this uses a value that is not defined");
    link_blocks(body);
    fill_phis(body);
    finish_scopes(body);
    const BlockId *numbers = number_reachable(body);
    if (numbers)
        drop_unreachable_blocks(body, numbers);
    bool is_in_order = function->blocks.count == ENTRY_BLOCK + 1 && !body->placeholders.count;
    Value user = is_in_order ? 0 : find_undominated_use(function);
    if (user)
        fail(body->scratch->failure, node_at(function, user)->location,
             "this uses a value whose definition does not dominate it");
    FOR_EACH (narrowing, &body->narrowings)
        narrow_result(function, *narrowing);
    if (body->token_uses.count)
        check_token_uses(body, numbers);
    if (is_to_be_moved(body->module, function))
        VECTOR_MOVE(function->arena, &function->nodes);
    return function;
}
