/* Moves pure values between blocks: down to the branch that needs them, and up out of loops. */
#include "lower/lower.h"
#include "rewrite/simplify.h"
#include "shape/access.h"
#include "shape/shape.h"

enum {
    MOST_GATHERED_WORDS = 48, /* of arguments that wait in SGPRs from the entry on */
    MOST_HOISTED_SGPRS = 24,  /* that one nest of loops gains */
    MOST_HOISTED_VGPRS = 16,
    MOST_AWAITED_VGPRS = 32, /* that stay live until one block, so that loads stay in flight */
    DEEPEST_LOAD = 3,
};

static bool loads_launch_value(Function *function, Value value)
{
    return suits_scalar_unit(node_at(function, value)) &&
           is_launch_pointer(function, split_address(function, operand(function, value, 0)).base);
}

/* Together they take few instructions and one wait. Gives false if they would crowd the registers. */
static bool gather_launch_loads(Function *function)
{
    IndexVector loads = {0};
    IntegerMap seen = {0};
    unsigned words = 0;
    for (Value value = 1; value < function->nodes.count; value++) {
        if (operation_of(function, value) != IR_LOAD || !node_at(function, value)->block ||
            !loads_launch_value(function, value))
            continue;
        VECTOR_PUSH(function->scratch, &loads, value);
        Address address = split_address(function, operand(function, value, 0));
        if (!(*integer_map_slot(function->scratch, &seen, (uint64_t)address.base << 32 ^ address.offset / 4))++)
            words += register_count(type_of(function, value));
    }
    if (words > MOST_GATHERED_WORDS)
        return false;
    FOR_EACH (load, &loads) {
        move_value(function, *load, ENTRY_BLOCK, block_at(function, ENTRY_BLOCK)->first);
        Value address = operand(function, *load, 0);
        if (node_at(function, address)->block)
            move_value(function, address, ENTRY_BLOCK, *load);
    }
    return true;
}

/* The first and the last block that use a value, by their numbers in the dominator tree. What dominates those two
 * dominates all its uses. The first is inverted, so that zeros mean no use. */
typedef struct {
    uint32_t inverted_first, last;
} UseSpan;

typedef struct {
    Function *function;
    UseSpan *spans;   /* of the uses seen so far */
    BlockId *blocks;  /* by number in the dominator tree */
    Value *last_phis; /* by block, once found */
    uint8_t *awaited; /* by block */
    bool sinks_launch_loads;
    bool has_later_write; /* in the block, after the value that is looked at */
} Sinking;

static inline uint32_t tree_number(const Function *function, BlockId block)
{
    return block_at(function, block)->place.tree_entry;
}

static inline void note_use(UseSpan *span, uint32_t number)
{
    span->inverted_first = MAXIMUM(span->inverted_first, ~number);
    span->last = MAXIMUM(span->last, number);
}

static void note_phi_uses(Sinking *sinking, BlockId block)
{
    Function *function = sinking->function;
    const IndexVector *predecessors = &block_at(function, block)->predecessors;
    FOR_EACH_PHI (phi, function, block)
        for (uint32_t i = 0; i < predecessors->count; i++)
            note_use(&sinking->spans[operand(function, phi, i)], tree_number(function, predecessors->items[i]));
}

/* The registers of operands that die at the value, and would have to wait for it. */
static unsigned registers_freed_by(const Function *function, Value value)
{
    unsigned count = 0;
    for (uint32_t i = 0; i < node_at(function, value)->operand_count; i++) {
        const Node *source = node_at(function, operand(function, value, i));
        if (source->block && source->uses == 1 && source->is_divergent == node_at(function, value)->is_divergent)
            count += register_count(source->type);
    }
    return count;
}

/* The block that is best for a value: never in a loop that its own is not in. */
static BlockId place_to_sink(const Sinking *sinking, Value value)
{
    const Function *function = sinking->function;
    UseSpan span = sinking->spans[value];
    BlockId home = node_at(function, value)->block;
    BlockId place = common_dominator(function, sinking->blocks[~span.inverted_first], sinking->blocks[span.last]);
    for (BlockId loop; (loop = block_at(function, place)->place.loop) && !loop_contains(function, loop, home);)
        place = block_at(function, loop)->place.dominator;
    return place;
}

static Value landing_place(Sinking *sinking, BlockId block)
{
    const Function *function = sinking->function;
    Value *last_phi = &sinking->last_phis[block];
    if (!*last_phi)
        FOR_EACH_PHI (phi, function, block)
            *last_phi = phi;
    return *last_phi ? node_at(function, *last_phi)->next : block_at(function, block)->first;
}

/* Whether it would have to wait for a load of its own block from beyond the compute unit. */
static bool follows_slow_load(const Function *function, Value value, BlockId block, unsigned depth)
{
    const Node *node = node_at(function, value);
    if (node->block != block)
        return false;
    if (node->operation == IR_LOAD)
        return node->is_divergent && node->access.space != SPACE_LDS;
    for (uint32_t i = 0; depth && is_movable_node(node) && i < node->operand_count; i++)
        if (follows_slow_load(function, operand(function, value, i), block, depth - 1))
            return true;
    for (uint32_t i = 0;
         depth && node->operation == IR_PHI && node->operand_count == 2 && !is_header(function, block) && i < 2; i++)
        if (follows_slow_load(function, operand(function, value, i), block_at(function, block)->predecessors.items[i],
                              0))
            return true;
    return false;
}

/* The loads of several blocks are in flight together if their users all come after the last. */
static bool is_worth_deferring(Sinking *sinking, Value value, BlockId place, unsigned growth)
{
    const Function *function = sinking->function;
    if (sinking->awaited[place] + growth > MOST_AWAITED_VGPRS ||
        !follows_slow_load(function, value, node_at(function, value)->block, DEEPEST_LOAD))
        return false;
    sinking->awaited[place] += growth;
    return true;
}

/* Waves that skip the arm then make no load, and those that take it can use each value as it arrives. A load from
 * beyond the compute unit is better left early. IR that was optimised before has had this done. */
static bool is_load_for_next_branch(const Sinking *sinking, Value value)
{
    Function *function = sinking->function;
    const Node *node = node_at(function, value);
    return function->module->is_optimising && node->operation == IR_LOAD && !sinking->has_later_write &&
           (suits_scalar_unit(node) || node->access.space == SPACE_LDS) && !has_effects(node) &&
           !node->access.is_invariant && !loads_launch_value(function, value);
}

static void sink_value(Sinking *sinking, Value value)
{
    Function *function = sinking->function;
    const Node *node = node_at(function, value);
    bool goes_anywhere = is_movable_node(node) || (sinking->sinks_launch_loads && loads_launch_value(function, value));
    if (!goes_anywhere && !is_load_for_next_branch(sinking, value))
        return;
    BlockId place = place_to_sink(sinking, value);
    if (place == node->block)
        return;
    const Block *block = block_at(function, place);
    bool is_next_branch = block->predecessors.count == 1 && block->place.dominator == node->block;
    int growth = (int)registers_freed_by(function, value) - (int)register_count(node->type);
    if (is_next_branch ||
        (goes_anywhere && (growth <= 0 || is_worth_deferring(sinking, value, place, (unsigned)growth))))
        move_value(function, value, place, landing_place(sinking, place));
}

static void sink_from_block(Sinking *sinking, BlockId block)
{
    const Function *function = sinking->function;
    UseSpan *spans = sinking->spans;
    uint32_t home = tree_number(function, block);
    sinking->has_later_write = false;
    FOR_EACH_VALUE_BACKWARD (value, function, block) {
        Node *node = node_at(function, value);
        if (node->operation == IR_PHI)
            return;
        sinking->has_later_write |= node->next && has_effects(node);
        uint32_t number = home;
        if (spans[value].inverted_first != ~home && spans[value].inverted_first) {
            sink_value(sinking, value);
            number = tree_number(function, node->block);
        }
        for (const Value *slot = operand_slots(node), *end = slot + node->operand_count; slot != end; slot++)
            note_use(&spans[resolve(function, *slot)], number);
    }
}

void sink_values(Function *function)
{
    bool has_gathered = gather_launch_loads(function);
    if (function->blocks.count == ENTRY_BLOCK + 1)
        return;
    Sinking sinking = {
        .function = function,
        .spans = NEW_ZEROS(function->scratch, UseSpan, function->nodes.count),
        .blocks = NEW_ARRAY(function->scratch, BlockId, function->blocks.count),
        .last_phis = NEW_ZEROS(function->scratch, Value, function->blocks.count),
        .awaited = NEW_ZEROS(function->scratch, uint8_t, function->blocks.count),
        .sinks_launch_loads = !has_gathered,
    };
    FOR_EACH_BLOCK (block, function) {
        sinking.blocks[tree_number(function, block)] = block;
        note_phi_uses(&sinking, block);
    }
    for (BlockId block = function->blocks.count - 1; block >= ENTRY_BLOCK; block--)
        sink_from_block(&sinking, block);
}

typedef struct {
    Function *function;
    int (*added)[2];     /* by outermost loop: the scalar and vector registers that now stay live through it */
    uint64_t *addresses; /* a bit for each value that an access takes as one */
    uint32_t known_count;
} Hoisting;

/* The outermost loop around the value in which no operand changes, or 0. */
static BlockId outermost_invariant_loop(const Function *function, Value value)
{
    const Node *node = node_at(function, value);
    BlockId newest = 0, found = 0;
    for (uint32_t i = 0; i < node->operand_count; i++)
        newest = MAXIMUM(newest, node_at(function, operand(function, value, i))->block);
    for (BlockId loop = block_at(function, node->block)->place.loop; loop > newest;
         loop = block_at(function, loop)->place.outer_loop)
        found = loop;
    return found;
}

/* Whether it is a sum that an access takes as its address, with such a second operand. */
static bool is_address_with(const Hoisting *hoisting, Value value, Operation addend)
{
    const Function *function = hoisting->function;
    return value < hoisting->known_count && bit_test(hoisting->addresses, value) &&
           operation_of(function, value) == IR_ADD && operation_of(function, operand(function, value, 1)) == addend;
}

/* These become part of the instructions that use them. */
static bool takes_no_register(const Hoisting *hoisting, Value value)
{
    const Function *function = hoisting->function;
    switch (operation_of(function, value)) {
    case IR_ADD: return is_address_with(hoisting, value, IR_CONSTANT) || is_address_with(hoisting, value, IR_ZEXT);
    case IR_ZEXT: return type_of(function, value) == TYPE_I64;
    case IR_EXTRACT:
    case IR_BITCAST:
    case IR_NARROW:
    case IR_OPAQUE:
    case IR_FNEG:
    case IR_FABS: return true;
    default: return false;
    }
}

/* Gives whether it moved the value. */
static bool hoist_value(Hoisting *hoisting, Value value)
{
    Function *function = hoisting->function;
    const Node *node = node_at(function, value);
    /* A uniform condition is cheaper to test again than to keep. */
    if (!is_movable_node(node) || (node->type == TYPE_I1 && !node->is_divergent))
        return false;
    BlockId loop = outermost_invariant_loop(function, value), nest = loop;
    if (!loop)
        return false;
    while (block_at(function, nest)->place.outer_loop)
        nest = block_at(function, nest)->place.outer_loop;
    bool is_vector = node->is_divergent && node->type != TYPE_I1;
    int *added = &hoisting->added[nest][is_vector];
    int growth = takes_no_register(hoisting, value)
                     ? 0
                     : (int)register_count(node->type) - (int)registers_freed_by(function, value);
    if (growth > 0 && *added + growth > (is_vector ? MOST_HOISTED_VGPRS : MOST_HOISTED_SGPRS))
        return false;
    *added += growth;
    BlockId preheader = block_at(function, loop)->place.dominator;
    move_value(function, value, preheader, block_at(function, preheader)->last);
    return true;
}

void hoist_invariants(Function *function)
{
    Simplifier *simplifier = simplifier_create(function);
    Hoisting hoisting = {.function = function, .known_count = function->nodes.count};
    hoisting.added = arena_allocate_zeros(function->scratch, function->blocks.count * sizeof *hoisting.added);
    hoisting.addresses = NEW_ZEROS(function->scratch, uint64_t, hoisting.known_count / 64 + 1);
    for (Value value = 1; value < hoisting.known_count; value++)
        if (is_access(operation_of(function, value)) && node_at(function, value)->block)
            bit_set(hoisting.addresses, operand(function, value, 0));
    FOR_EACH_BLOCK (block, function) {
        bool is_in_loop = block_at(function, block)->place.loop != 0;
        FOR_EACH_VALUE (value, function, block) {
            bool is_new_here = (is_in_loop && hoist_value(&hoisting, value)) || value >= function->first_unsimplified;
            if (is_new_here ? !is_address_with(&hoisting, value, IR_CONSTANT)
                            : has_replaced_operand(function, node_at(function, value)))
                simplify_value(simplifier, value);
        }
    }
}
