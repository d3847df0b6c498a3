#include "ir/copy.h"
#include "ir/alias_classes.h"
#include "ir/build.h"

Value copy_floating_value(Function *function, const Node *node)
{
    return node->operation == IR_CONSTANT ? constant(function, node->type, node->bits)
                                          : floating_value(function, node->operation, node->type, node->immediate);
}

static bool is_used_floating(const Node *node)
{
    return node->uses && node->operation < IR_FIRST_MACHINE && operation_properties[node->operation] & FLOATS;
}

static String copy_string(Arena *arena, String string)
{
    return (String){arena_copy(arena, string.bytes, string.length), string.length};
}

static uint32_t copy_call_site(Function *copy, CallSite site)
{
    Signature *signature = &site.signature;
    signature->parameters =
        arena_copy(copy->arena, signature->parameters, signature->parameter_count * sizeof(Parameter));
    site.assembly = copy_string(copy->arena, site.assembly);
    site.constraints = copy_string(copy->arena, site.constraints);
    VECTOR_PUSH(copy->arena, &copy->call_sites, site);
    return copy->call_sites.count - 1;
}

/* A phi may use a later value, so its operands are left for copy_phi_operands(). */
static void copy_nodes(Function *copy, const Function *function, BlockId block, Value *copies, IndexVector *operands)
{
    FOR_EACH_VALUE (value, function, block) {
        const Node *node = node_at(function, value);
        NodeHead head = head_of(node);
        if (node->operation == IR_CALL || node->operation == IR_ASSEMBLY)
            head.immediate = copy_call_site(copy, function->call_sites.items[node->immediate]);
        uint32_t count = node->operation == IR_PHI ? 0 : node->operand_count;
        VECTOR_RESERVE(copy->scratch, operands, count);
        for (uint32_t i = 0; i < count; i++)
            operands->items[i] = copies[operand(function, value, i)];
        copies[value] = build_node(&(Builder){copy, block, 0, node->location}, head, operands->items, count);
    }
}

static void copy_phi_operands(Function *copy, const Function *function, const Value *copies)
{
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_PHI (phi, function, block)
            for (uint32_t i = 0; i < node_at(function, phi)->operand_count; i++)
                append_operand(copy, copies[phi], copies[operand(function, phi, i)]);
}

/* All but the nodes. */
static Function *copy_shell(const Function *function, Arena *arena, Arena *scratch)
{
    Function *copy = arena_copy(arena, function, sizeof *function);
    copy->arena = arena;
    copy->scratch = scratch;
    copy->explanation = NULL;
    copy->nodes = (__typeof__(copy->nodes)){0};
    copy->call_sites = (__typeof__(copy->call_sites)){0};
    copy->floating = (HashIndex){0};
    copy->symbolic = (IndexVector){0};
    memset(copy->operations_seen, 0, sizeof copy->operations_seen);
    VECTOR_MOVE(arena, &copy->source_lines);
    VECTOR_MOVE(arena, &copy->alias_classes);
    VECTOR_MOVE(arena, &copy->domain_runs_again);
    HashIndex *index = &copy->alias_class_index;
    index->slots = arena_copy(arena, index->slots, index->capacity * sizeof *index->slots);
    VECTOR_MOVE(arena, &copy->blocks);
    FOR_EACH (block, &copy->blocks) {
        block->first = block->last = 0;
        VECTOR_MOVE(arena, &block->predecessors);
        VECTOR_MOVE(arena, &block->successors);
    }
    return copy;
}

Function *copy_function(const Function *function, Arena *arena, Arena *scratch)
{
    Function *copy = copy_shell(function, arena, scratch);
    uint32_t count = 1;
    FOR_EACH (node, &function->nodes)
        count += node->block || is_used_floating(node);
    VECTOR_RESERVE(arena, &copy->nodes, count);
    VECTOR_PUSH(arena, &copy->nodes, (Node){0});

    ArenaMark mark = arena_mark(scratch);
    Value *copies = NEW_ARRAY(scratch, Value, function->nodes.count);
    for (Value value = 1; value < function->nodes.count; value++)
        if (is_used_floating(node_at(function, value)))
            copies[value] = copy_floating_value(copy, node_at(function, value));
    IndexVector operands = {0};
    FOR_EACH_BLOCK (block, function)
        copy_nodes(copy, function, block, copies, &operands);
    copy_phi_operands(copy, function, copies);
    copy->has_no_dead_cycles = function->has_no_dead_cycles;
    arena_release(scratch, mark);
    return copy;
}
