/* Checks what every pass may assume of a function. Blocks with no nodes count as deleted. */
#include "ir/check.h"
#include "ir/print.h"

static _Noreturn void report_node(const Function *function, Value value, const char *problem)
{
    Buffer text = {.arena = function->scratch};
    print_node(&text, function, value);
    fail_bug(function->arena->failure, "%s, in b%u: %s", problem, node_at(function, value)->block,
             buffer_terminate(&text));
}

static _Noreturn void report_block(const Function *function, BlockId block, const char *problem)
{
    fail_bug(function->arena->failure, "b%u %s", block, problem);
}

static void count_operands(const Function *function, Value value, uint32_t *uses)
{
    Node *node = node_at(function, value);
    for (uint32_t i = 0; i < node->operand_count; i++) {
        if (operand_slots(node)[i] >= function->nodes.count)
            report_block(function, node->block, "has a node with an operand that is no value");
        Value used = operand(function, value, i);
        if (!used)
            report_node(function, value, "an operand is not set");
        if (!node_at(function, used)->block && !(properties_of(node_at(function, used)) & FLOATS))
            report_node(function, value, "an operand has been removed");
        if (type_of(function, used) != type_of(function, operand_slots(node)[i]))
            report_node(function, value, "an operand was replaced by a value of another type");
        uses[used]++;
    }
}

static void check_node(const Function *function, BlockId id, Value value)
{
    const Block *block = block_at(function, id);
    const Node *node = node_at(function, value);
    if (node->block != id || (node->next ? node_at(function, node->next)->previous : block->last) != value)
        report_node(function, value, "the block's list is broken");
    if (node->operation == IR_NOTHING || node->operation == IR_FORWARD || properties_of(node) & FLOATS)
        report_node(function, value, "this belongs in no block");
    if (!(properties_of(node) & TERMINATES) != (node->next != 0))
        report_node(function, value, "a block must end in its only terminator");
    if (node->operation == IR_PHI && node->previous && operation_of(function, node->previous) != IR_PHI)
        report_node(function, value, "a phi follows something else");
    if (node->operation == IR_PHI && node->operand_count != block->predecessors.count)
        report_node(function, value, "a phi needs an operand for each predecessor");
    if (function->is_legal && properties_of(node) & SOURCE_ONLY)
        report_node(function, value, "the legal form has no such operation");
    if (node->operation == IR_SECOND_RESULT && operation_of(function, operand(function, value, 0)) < IR_FIRST_MACHINE)
        report_node(function, value, "only a machine operation has a second result");
    if (!has_right_types(function, value))
        report_node(function, value, "the types do not suit the operation");
}

static void check_successors(const Function *function, BlockId id)
{
    const Block *block = block_at(function, id);
    const Node *terminator = node_at(function, block->last);
    uint32_t wanted = terminator->operation == IR_JUMP     ? 1
                      : terminator->operation == IR_BRANCH ? 2
                      : terminator->operation == IR_SWITCH ? terminator->operand_count
                                                           : 0;
    if (block->successors.count != wanted)
        report_node(function, block->last, "the number of successors is wrong");
    if (terminator->operation == IR_BRANCH && block->successors.items[0] == block->successors.items[1])
        report_node(function, block->last, "a branch has one target twice");
    FOR_EACH (successor, &block->successors)
        if (*successor <= ENTRY_BLOCK || *successor >= function->blocks.count || !block_at(function, *successor)->first)
            report_node(function, block->last, "a successor is the entry, or no block");
}

static void check_predecessors(const Function *function)
{
    enum { LEAVES = 1, ARRIVES = 2 };
    IntegerMap edges = {0};
    for (BlockId id = ENTRY_BLOCK; id < function->blocks.count; id++)
        if (block_at(function, id)->first)
            FOR_EACH (successor, &block_at(function, id)->successors)
                *integer_map_slot(function->scratch, &edges, (uint64_t)id << 32 | *successor) = LEAVES;
    for (BlockId id = ENTRY_BLOCK; id < function->blocks.count; id++) {
        if (!block_at(function, id)->first)
            continue;
        FOR_EACH (predecessor, &block_at(function, id)->predecessors) {
            uint32_t *edge = integer_map_slot(function->scratch, &edges, (uint64_t)*predecessor << 32 | id);
            if (*edge != LEAVES)
                report_block(function, id, "lists a predecessor twice, or one that does not lead to it");
            *edge = ARRIVES;
        }
    }
    for (BlockId id = ENTRY_BLOCK; id < function->blocks.count; id++)
        if (block_at(function, id)->first)
            FOR_EACH (successor, &block_at(function, id)->successors)
                if (integer_map_get(&edges, (uint64_t)id << 32 | *successor) != ARRIVES)
                    report_block(function, *successor, "does not list one of its predecessors");
}

static void check_use_counts(const Function *function, const uint32_t *uses)
{
    for (Value value = 1; value < function->nodes.count; value++) {
        const Node *node = node_at(function, value);
        if ((node->block || properties_of(node) & FLOATS) && node->uses != uses[value])
            report_node(function, value,
                        node->uses < uses[value] ? "too few uses are counted" : "too many uses are counted");
    }
}

void check_function(Function *function)
{
    ArenaMark mark = arena_mark(function->scratch);
    uint32_t *uses = NEW_ZEROS(function->scratch, uint32_t, function->nodes.count);
    for (BlockId block = ENTRY_BLOCK; block < function->blocks.count; block++) {
        FOR_EACH_VALUE (value, function, block) {
            count_operands(function, value, uses);
            check_node(function, block, value);
        }
        if (block_at(function, block)->first)
            check_successors(function, block);
    }
    check_predecessors(function);
    check_use_counts(function, uses);
    Value user = find_undominated_use(function);
    if (user)
        report_node(function, user, "an operand's definition does not dominate its use");
    arena_release(function->scratch, mark);
}
