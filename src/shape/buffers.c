/* Shapes the offsets of raw buffer accesses, and merges those that continue each other's words.
 *
 * The hardware checks each word of such an access against the buffer's bounds, so a wide one does what the narrow ones
 * did, provided that the offset does not wrap between them. */
#include "ir/alias_classes.h"
#include "lower/lower.h"
#include "shape/access.h"
#include "shape/sums.h"

enum { MOST_OPEN = 32 };
enum { RESOURCE, OFFSET, SCALAR_OFFSET, POLICY, SOURCE_TYPE, OPERAND_COUNT };
enum { CACHE_BITS = 7, MOST_WORDS = 4 }; /* other bits of a policy ask for swizzling, or make it volatile */

typedef struct {
    Value value, data;
    Value operands[OPERAND_COUNT];
    Address address;
    unsigned words; /* 0 if it cannot be merged */
} BufferAccess;

static BufferAccess describe_buffer_access(Function *function, Value value)
{
    const Node *node = node_at(function, value);
    BufferAccess access = {.value = value};
    bool stores = is_intrinsic(node, INTRINSIC_AMDGCN_RAW_PTR_BUFFER_STORE) ||
                  is_intrinsic(node, INTRINSIC_AMDGCN_RAW_BUFFER_STORE);
    if (!stores && !is_intrinsic(node, INTRINSIC_AMDGCN_RAW_PTR_BUFFER_LOAD) &&
        !is_intrinsic(node, INTRINSIC_AMDGCN_RAW_BUFFER_LOAD))
        return access;
    access.data = stores ? operand(function, value, 0) : 0;
    for (unsigned i = 0; i < OPERAND_COUNT; i++)
        access.operands[i] = operand(function, value, stores + i);
    unsigned bits = type_bits(node_at(function, access.operands[SOURCE_TYPE])->bits);
    if (bits == 32 * register_count(type_of(function, stores ? access.data : value)) &&
        node_at(function, access.operands[POLICY])->bits <= CACHE_BITS)
        access.words = bits / 32;
    access.address = split_address(function, access.operands[OFFSET]);
    return access;
}

/* Shows the simplifier an offset that stays as it is, so that the neighbours find it instead of computing it again. */
static void offer_as_base(Simplifier *simplifier, Value offset, Value access)
{
    Function *function = simplifier->builder.function;
    const Node *node = node_at(function, offset);
    if (node->uses != 1 || node->block != node_at(function, access)->block || node->operation != IR_SHL)
        return;
    move_value(function, offset, node->block, access);
    simplify_value(simplifier, offset);
}

/* (x | 16) << 2 becomes (x << 2) + 64, so that neighbours share the shift and the instruction takes the constant. */
void shape_buffer_offset(Simplifier *simplifier, Value value)
{
    enum { LARGEST_IMMEDIATE = 0xfff };
    Function *function = simplifier->builder.function;
    BufferAccess access = describe_buffer_access(function, value);
    Value offset = access.operands[OFFSET];
    if (!offset || access.address.offset || !node_at(function, offset)->is_divergent)
        return;
    uint64_t removed = 0;
    simplifier->builder = builder_before(function, value);
    Value base = remove_constants(simplifier, offset, &removed);
    uint32_t number = (uint32_t)removed, possible = (uint32_t)~known_bits(simplifier, base).zeros;
    if (!number || (possible & number && possible > UINT32_MAX - number)) {
        remove_if_dead(function, base);
        offer_as_base(simplifier, offset, value);
        return;
    }
    NodeHead sum = {IR_ADD, NO_UNSIGNED_WRAP, TYPE_I32, {0}};
    if (number > LARGEST_IMMEDIATE) {
        base = emit_node(simplifier, sum, VALUES(base, constant(function, TYPE_I32, number & ~LARGEST_IMMEDIATE)));
        base = EMIT(simplifier, IR_OPAQUE, TYPE_I32, base);
    }
    Value immediate = constant(function, TYPE_I32, number & LARGEST_IMMEDIATE);
    set_operand(function, value, (access.data != 0) + OFFSET,
                number & LARGEST_IMMEDIATE ? build_node(&simplifier->builder, sum, VALUES(base, immediate)) : base);
    remove_if_dead(function, offset);
}

static bool continues(const Function *function, const BufferAccess *first, const BufferAccess *second)
{
    const Node *offset = node_at(function, second->operands[OFFSET]);
    return first->words && second->words && !first->data == !second->data &&
           first->operands[RESOURCE] == second->operands[RESOURCE] &&
           first->operands[SCALAR_OFFSET] == second->operands[SCALAR_OFFSET] &&
           first->operands[POLICY] == second->operands[POLICY] && first->address.base == second->address.base &&
           first->address.offset >= 0 && second->address.offset == first->address.offset + 4 * first->words &&
           (offset->operation == IR_CONSTANT || offset->flags & NO_UNSIGNED_WRAP) &&
           first->words + second->words <= MOST_WORDS &&
           is_legal_access(function->target, SPACE_GLOBAL, 4 * (first->words + second->words), 4);
}

static void replace_by_words(Builder *builder, Value load, Value whole, unsigned first)
{
    NodeHead head = {IR_EXTRACT, 0, type_of(builder->function, load), {first}};
    replace_value(builder->function, load, build_node(builder, head, &whole, 1));
}

/* Loads meet at the first, and stores at the second. */
static Value merge_pair(Function *function, const BufferAccess *first, const BufferAccess *second)
{
    Type type = tuple_type(first->words + second->words);
    Builder builder = builder_before(function, first->data ? second->value : first->value);
    NodeHead head = head_of(node_at(function, first->value));
    head.flags = common_alias_class(function, head.flags, node_at(function, second->value)->alias_class);
    Value data_and_operands[1 + OPERAND_COUNT], *operands = data_and_operands + 1;
    memcpy(operands, first->operands, sizeof first->operands);
    operands[SOURCE_TYPE] = constant(function, TYPE_I32, type);
    if (first->data) {
        data_and_operands[0] = BUILD(&builder, IR_COMPOSE, type, first->data, second->data);
        Value store = build_node(&builder, head, data_and_operands, COUNT_OF(data_and_operands));
        remove_value(function, first->value);
        remove_value(function, second->value);
        return store;
    }
    head.type = type;
    Value load = build_node(&builder, head, operands, OPERAND_COUNT);
    replace_by_words(&builder, second->value, load, first->words);
    replace_by_words(&builder, first->value, load, 0);
    return load;
}

/* Those that a later access may still continue: the loads since the last write, or else the last store. */
typedef struct {
    BufferAccess items[MOST_OPEN];
    unsigned count; /* beyond the room, each new one takes the place of the oldest */
} OpenAccesses;

static void merge_or_open(Function *function, OpenAccesses *open, const BufferAccess *access)
{
    for (BufferAccess *earlier = open->items; earlier < open->items + MINIMUM(open->count, MOST_OPEN); earlier++)
        if (continues(function, earlier, access)) {
            *earlier = describe_buffer_access(function, merge_pair(function, earlier, access));
            return;
        }
    if (has_effects(node_at(function, access->value)) || (open->count && open->items[0].data))
        open->count = 0;
    if (access->words && access->words < MOST_WORDS)
        open->items[open->count++ % MOST_OPEN] = *access;
}

void merge_buffer_accesses(Function *function, BlockId block)
{
    OpenAccesses open;
    open.count = 0;
    FOR_EACH_VALUE (value, function, block) {
        if (!(properties_of(node_at(function, value)) & (READS_MEMORY | WRITES_MEMORY)))
            continue;
        BufferAccess access = describe_buffer_access(function, value);
        merge_or_open(function, &open, &access);
    }
}
