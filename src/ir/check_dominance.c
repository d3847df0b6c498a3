/* Checks that definitions dominate their uses, on any graph and without trusting the blocks' places.
 *
 * Dominators come from the simple form of Lengauer and Tarjan's algorithm (1979), on blocks numbered depth first. */
#include "ir/check.h"

typedef struct {
    BlockId block;
    uint32_t parent, semidominator, dominator;
    uint32_t ancestor, best;          /* in the forest of finished vertices */
    uint32_t bucket, next_in_bucket;  /* the vertices whose semidominator this is */
    uint32_t cursor;                  /* the next successor to visit; later, the vertex below on a path */
    uint32_t entry, size, next_entry; /* in the dominator tree */
} Vertex;

typedef struct {
    const Function *function;
    uint32_t *number; /* by block; 0 if it cannot be reached */
    Vertex *vertices;
    uint32_t count;
} Tree;

static uint32_t add_vertex(Tree *tree, BlockId block, uint32_t parent)
{
    uint32_t number = tree->number[block] = ++tree->count;
    tree->vertices[number] =
        (Vertex){.block = block, .parent = parent, .semidominator = number, .best = number, .size = 1};
    return number;
}

static void number_depth_first(Tree *tree)
{
    for (uint32_t current = add_vertex(tree, ENTRY_BLOCK, 0); current;) {
        Vertex *vertex = &tree->vertices[current];
        const IndexVector *successors = &block_at(tree->function, vertex->block)->successors;
        if (vertex->cursor == successors->count)
            current = vertex->parent;
        else if (!tree->number[successors->items[vertex->cursor++]])
            current = add_vertex(tree, successors->items[vertex->cursor - 1], current);
    }
}

/* The vertex with the least semidominator on the forest's path to this one, which is compressed meanwhile. */
static uint32_t evaluate(Vertex *vertices, uint32_t start)
{
    uint32_t top = start;
    for (; vertices[vertices[top].ancestor].ancestor; top = vertices[top].ancestor)
        vertices[vertices[top].ancestor].cursor = top;
    for (; top != start; top = vertices[top].cursor) {
        Vertex *below = &vertices[vertices[top].cursor];
        if (vertices[vertices[top].best].semidominator < vertices[below->best].semidominator)
            below->best = vertices[top].best;
        below->ancestor = vertices[top].ancestor;
    }
    return vertices[start].best;
}

static void find_dominators(Tree *tree)
{
    Vertex *vertices = tree->vertices;
    for (uint32_t number = tree->count; number > 1; number--) {
        Vertex *vertex = &vertices[number], *parent = &vertices[vertex->parent];
        FOR_EACH (predecessor, &block_at(tree->function, vertex->block)->predecessors) {
            if (!tree->number[*predecessor])
                continue;
            uint32_t best = evaluate(vertices, tree->number[*predecessor]);
            vertex->semidominator = MINIMUM(vertex->semidominator, vertices[best].semidominator);
        }
        vertex->next_in_bucket = vertices[vertex->semidominator].bucket;
        vertices[vertex->semidominator].bucket = number;
        vertex->ancestor = vertex->parent;
        for (; parent->bucket; parent->bucket = vertices[parent->bucket].next_in_bucket) {
            uint32_t best = evaluate(vertices, parent->bucket);
            Vertex *waiting = &vertices[parent->bucket];
            waiting->dominator = vertices[best].semidominator < waiting->semidominator ? best : vertex->parent;
        }
    }
    for (uint32_t number = 2; number <= tree->count; number++)
        if (vertices[number].dominator != vertices[number].semidominator)
            vertices[number].dominator = vertices[vertices[number].dominator].dominator;
}

/* Gives each vertex a run of entries that holds those of all that it dominates. */
static void number_tree(Tree *tree)
{
    Vertex *vertices = tree->vertices;
    for (uint32_t number = tree->count; number > 1; number--)
        vertices[vertices[number].dominator].size += vertices[number].size;
    for (uint32_t number = 1; number <= tree->count; number++) {
        Vertex *vertex = &vertices[number], *dominator = &vertices[vertex->dominator];
        vertex->entry = dominator->next_entry;
        vertex->next_entry = vertex->entry + 1;
        dominator->next_entry += vertex->size;
    }
}

static bool block_dominates(const Tree *tree, BlockId dominator, BlockId block)
{
    const Vertex *outer = &tree->vertices[tree->number[dominator]], *inner = &tree->vertices[tree->number[block]];
    return !tree->number[block] || inner->entry - outer->entry < outer->size;
}

/* `homes` has the block of each value that has been passed. Blocks are visited after their dominators. */
static bool operand_dominates(const Tree *tree, const Node *user, uint32_t index, Value slot, BlockId *homes)
{
    const Function *function = tree->function;
    Value value = resolve(function, slot);
    const Node *definition = node_at(function, value);
    if (!definition->block) {
        homes[slot] = ENTRY_BLOCK;
        return properties_of(definition) & FLOATS;
    }
    if (user->operation == IR_PHI)
        return block_dominates(tree, definition->block, block_at(function, user->block)->predecessors.items[index]);
    return homes[value] && block_dominates(tree, definition->block, user->block);
}

static Value find_in_block(const Tree *tree, BlockId block, BlockId *homes)
{
    Node *nodes = tree->function->nodes.items;
    for (Value value = block_at(tree->function, block)->first; value; value = nodes[value].next) {
        Node *user = &nodes[value];
        const Value *slots = operand_slots(user);
        BlockId safe_home = user->operation == IR_PHI ? ENTRY_BLOCK : block;
        for (uint32_t i = 0, count = user->operand_count; i < count; i++)
            if (homes[slots[i]] != safe_home && homes[slots[i]] != ENTRY_BLOCK &&
                !operand_dominates(tree, user, i, slots[i], homes))
                return value;
        homes[value] = block;
    }
    return 0;
}

Value find_undominated_use(const Function *function)
{
    ArenaMark mark = arena_mark(function->scratch);
    Tree tree = {.function = function,
                 .number = NEW_ZEROS(function->scratch, uint32_t, function->blocks.count),
                 .vertices = NEW_ARRAY(function->scratch, Vertex, function->blocks.count)};
    tree.vertices[0] = (Vertex){0};
    number_depth_first(&tree);
    find_dominators(&tree);
    number_tree(&tree);
    BlockId *homes = NEW_ZEROS(function->scratch, BlockId, function->nodes.count);
    Value user = 0;
    for (uint32_t number = 1; number <= tree.count && !user; number++)
        user = find_in_block(&tree, tree.vertices[number].block, homes);
    arena_release(function->scratch, mark);
    return user;
}
