/* Three walks over the function, each with its own rules.
 *
 *   narrowing  backwards, so that all of a value's users have said which of its bits they need
 *   reshaping  forwards, so that a rule sees its operands in their final shape; its results are generic operations
 *   covering   backwards, so that the outermost node of a tree has the first choice of a machine operation */
#include "shape/combine.h"
#include "shape/words.h"

#include "shape/covering_rules.inc"
#include "shape/narrowing_rules.inc"
#include "shape/reshaping_rules.inc"

enum { DEEPEST_RESHAPING = 8, INTEGER_PROMISES = NO_UNSIGNED_WRAP | NO_SIGNED_WRAP | EXACT | DISJOINT | NOT_NEGATIVE };

static inline void begin_match(Combiner *combiner, Value root)
{
    Match *match = &combiner->match;
    match->root = root;
    match->obstacle = NULL;
    match->simplifier->builder = builder_before(match->function, root);
}

static inline void explain_obstacle(const Match *match)
{
    if (UNLIKELY(match->obstacle))
        explain(match->function, node_at(match->function, match->root)->location, match->blocked_fold, match->obstacle);
}

static void grow_users(Combiner *combiner)
{
    const Function *function = combiner->match.function;
    uint32_t count = function->nodes.count + function->nodes.count / 8;
    VECTOR_RESERVE(function->scratch, &combiner->users, count);
    memset(combiner->users.items + combiner->users.count, 0, count - combiner->users.count);
    combiner->users.count = count;
}

static inline void add_users(Combiner *combiner, Value value, unsigned kinds)
{
    if (UNLIKELY(value >= combiner->users.count))
        grow_users(combiner);
    combiner->users.items[value] |= kinds;
}

static inline unsigned user_kinds(const Node *user, unsigned index)
{
    switch (user->operation) {
    case IR_FADD:
    case IR_FSUB: return 0;
    case IR_FNEG:
    case IR_FABS:
    case IR_IS_CLASS: return HAS_NON_ADDING_USER;
    case IR_COPYSIGN: return HAS_NON_ADDING_USER | (index ? HAS_RIGID_USER : 0);
    case IR_SELECT: return HAS_NON_ADDING_USER | (user->type == TYPE_F32 ? 0 : HAS_RIGID_USER);
    }
    bool absorbs = user->operation < IR_FIRST_MACHINE
                       ? operation_properties[user->operation] & USES_FLOAT_MODE
                       : float_signs(describe(user->operation - IR_FIRST_MACHINE)->sources[index]) & MODIFIER_NEG;
    return HAS_NON_ADDING_USER | (absorbs ? 0 : HAS_RIGID_USER);
}

static inline bool takes_address(const Node *user, unsigned index)
{
    return properties_of(user) & (READS_MEMORY | WRITES_MEMORY) &&
           (user->operation == IR_INTRINSIC || (user->operation != IR_CALL && !index));
}

/* Selection puts such a constant into the access, so the sum is left as it is. */
static inline bool adds_offset(const Combiner *combiner, Value value)
{
    const Function *function = combiner->match.function;
    return operation_of(function, value) == IR_ADD && users_of(&combiner->match, value) & HAS_ACCESSING_USER &&
           operation_of(function, operand(function, value, 1)) == IR_CONSTANT;
}

/* Of the first operand, and of all the others. */
typedef struct {
    uint64_t first, others;
} OperandDemands;

static inline OperandDemands of_first(uint64_t demanded)
{
    return (OperandDemands){demanded, UINT64_MAX};
}

static inline OperandDemands of_each(uint64_t demanded)
{
    return (OperandDemands){demanded, demanded};
}

static uint64_t shifted_demand(const Function *function, Value shift, uint64_t demanded)
{
    const Node *node = node_at(function, shift);
    uint64_t amount;
    if (!get_constant(function, operand(function, shift, 1), &amount))
        return node->operation == IR_SHL ? low_mask(bit_length(demanded)) : UINT64_MAX;
    amount &= type_bits(node->type) - 1;
    if (node->operation == IR_SHL)
        return demanded >> amount;
    return demanded << amount | (node->operation == IR_ASHR ? sign_mask(node->type) : 0);
}

/* The bits of its operands that a user needs, given those that are needed of the user. */
static inline OperandDemands operand_demands(const Function *function, Value user, uint64_t demanded)
{
    const Node *node = node_at(function, user);
    uint64_t bits = 0;
    switch (node->operation) {
    case IR_ADD:
    case IR_SUB:
    case IR_MUL: return of_each(vector_lanes(node->type) ? UINT64_MAX : low_mask(bit_length(demanded)));
    case IR_AND: return of_each(get_constant(function, operand(function, user, 1), &bits) ? demanded & bits : demanded);
    case IR_OR:
    case IR_XOR:
    case IR_BITCAST: return of_each(demanded);
    case IR_SELECT: return (OperandDemands){UINT64_MAX, demanded};
    case IR_SHL:
    case IR_LSHR:
    case IR_ASHR:
        if (vector_lanes(node->type))
            break;
        return (OperandDemands){shifted_demand(function, user, demanded), type_bits(node->type) - 1};
    case IR_SBFE:
        if (is_constant_equal(function, operand(function, user, 1), 0) &&
            get_constant(function, operand(function, user, 2), &bits))
            return of_first(low_mask(bits % 32));
        break;
    case IR_ZEXT: return of_first(node->type == TYPE_I64 ? demanded : UINT64_MAX);
    case IR_EXTRACT:
        return of_first(type_bits(node->type) == 32 && node->immediate < 2 ? demanded << 32 * node->immediate
                                                                           : UINT64_MAX);
    case IR_COMPOSE: return of_each(is_packed_16(node->type) ? 0xffff : UINT64_MAX);
    case IR_STORE:
        return (OperandDemands){UINT64_MAX, node->access.variant ? low_mask(8 * node->access.variant) : UINT64_MAX};
    case MACHINE(V_MUL_U32_U24):
    case MACHINE(V_MUL_I32_I24): return of_each(low_mask(MINIMUM(bit_length(demanded), 24)));
    }
    return of_each(UINT64_MAX);
}

/* A promise about overflow is about all the bits of the operands, so it stays only where all are needed anyway. */
static inline bool keeps_promises(Node *node, uint64_t demanded)
{
    if (!(node->flags & INTEGER_PROMISES) || !(properties_of(node) & PURE) || is_floating(node->type))
        return false;
    bool keeps = demanded == low_mask(type_bits(node->type));
    node->flags &= keeps ? UINT16_MAX : ~INTEGER_PROMISES;
    return keeps;
}

typedef VECTOR(uint64_t) Demands;

/* Gives every value that there is now an entry, here and in `users`. */
static void grow_demands(Combiner *combiner, Demands *demands)
{
    grow_users(combiner);
    uint32_t count = combiner->users.count;
    VECTOR_RESERVE(combiner->match.function->scratch, demands, count);
    memset(demands->items + demands->count, 0, (count - demands->count) * sizeof *demands->items);
    demands->count = count;
}

/* Tells a node's operands how it uses them. */
static inline void note_uses(Combiner *combiner, uint64_t *demands, Value user, uint64_t demanded)
{
    const Function *function = combiner->match.function;
    Node *node = node_at(function, user);
    OperandDemands needs =
        keeps_promises(node, demanded) ? of_each(UINT64_MAX) : operand_demands(function, user, demanded);
    const Value *slots = operand_slots(node);
    for (uint32_t i = 0, count = node->operand_count; i < count; i++, needs.first = needs.others) {
        Value source = resolve(function, slots[i]);
        demands[source] |= needs.first;
        if (is_floating(type_of(function, source)))
            combiner->users.items[source] |= user_kinds(node, i);
        else if (operation_of(function, source) == IR_ADD && takes_address(node, i))
            combiner->users.items[source] |= HAS_ACCESSING_USER;
    }
}

static void narrow_block(Combiner *combiner, Demands *demands, BlockId block)
{
    Function *function = combiner->match.function;
    for (Value done = 0, value; (value = done ? node_at(function, done)->previous : block_at(function, block)->last);) {
        const Node *node = node_at(function, value);
        if (node->operation == IR_PHI)
            return;
        if (!node->uses && !has_effects(node)) {
            remove_value(function, value);
            continue;
        }
        uint64_t all = low_mask(type_bits(node->type)), demanded = demands->items[value] & all;
        Value result = 0;
        if (demanded != all && (node->type == TYPE_I32 || node->type == TYPE_I64)) {
            begin_match(combiner, value);
            combiner->demanded = demanded;
            result = try_narrowing_rules(&combiner->match);
            if (UNLIKELY(function->nodes.count > demands->count))
                grow_demands(combiner, demands);
        }
        if (result) {
            replace_value(function, value, result);
            demands->items[result] |= demanded;
        } else {
            note_uses(combiner, demands->items, done = value, demanded);
        }
    }
}

/* It also removes dead nodes, so that use counts are exact. */
static void narrow(Combiner *combiner)
{
    Function *function = combiner->match.function;
    Demands demands = {0};
    grow_demands(combiner, &demands);
    for (BlockId block = ENTRY_BLOCK; block < function->blocks.count; block++)
        FOR_EACH_PHI (phi, function, block)
            note_uses(combiner, demands.items, phi, UINT64_MAX);
    for (BlockId block = function->blocks.count; --block;)
        narrow_block(combiner, &demands, block);
    forget_facts(combiner->match.simplifier);
}

static void replace_with_users(Combiner *combiner, Value old, Value replacement)
{
    add_users(combiner, replacement, users_of(&combiner->match, old));
    replace_and_sweep(combiner->match.function, old, replacement);
}

/* A negation is done where its operand is, and the operand's other users then take the negative of that. So the
 * operation is never computed twice. */
static Value reshape_negation(Combiner *combiner, Value negation)
{
    Match *match = &combiner->match;
    Function *function = match->function;
    Value source = operand(function, negation, 0);
    if (!node_at(function, source)->block)
        return 0;
    match->simplifier->builder = builder_before(function, source);
    match->simplifier->state->reuses_values = false;
    Value result = try_reshaping_rules(match);
    match->simplifier->state->reuses_values = true;
    if (result && node_at(function, source)->uses > 1)
        replace_with_users(combiner, source,
                           BUILD(&match->simplifier->builder, IR_FNEG, type_of(function, source), result));
    return result;
}

static void reshape_value(Combiner *combiner, Value value, unsigned depth)
{
    Function *function = combiner->match.function;
    Value first_new = function->nodes.count;
    if (adds_offset(combiner, value))
        return;
    begin_match(combiner, value);
    Value result = operation_of(function, value) == IR_FNEG ? reshape_negation(combiner, value)
                                                            : try_reshaping_rules(&combiner->match);
    if (!result) {
        explain_obstacle(&combiner->match);
        return;
    }
    replace_with_users(combiner, value, result);
    for (Value made = first_new, end = function->nodes.count; made < end; made++) {
        const Node *node = node_at(function, made);
        if (node->block && node->uses && (depth < DEEPEST_RESHAPING || node->operation == IR_CLAMP))
            reshape_value(combiner, made, depth + 1);
    }
}

/* The halves of a value are numbered too, so that splitting its users makes no second node for one. */
static inline bool needs_simplifying(const Function *function, Node *node)
{
    if (has_replaced_operand(function, node))
        return node->operation != IR_PHI;
    return node->operation == IR_EXTRACT && type_bits(type_of(function, node->few_operands[0])) == 64;
}

static void reshape_block(Combiner *combiner, BlockId block)
{
    Function *function = combiner->match.function;
    FOR_EACH_VALUE (value, function, block) {
        Value first_new = function->nodes.count, simplified = value;
        if (needs_simplifying(function, node_at(function, value)))
            simplified = simplify_value(combiner->match.simplifier, value);
        if (simplified != value)
            add_users(combiner, simplified, users_of(&combiner->match, value));
        const Node *node = node_at(function, simplified);
        if (node->block && (simplified == value || simplified >= first_new) &&
            passes_sieve(reshaping_sieves, function, node))
            reshape_value(combiner, simplified, 0);
    }
}

static void cover_block(Combiner *combiner, BlockId block)
{
    Function *function = combiner->match.function;
    for (Value done = block_at(function, block)->last, value; (value = node_at(function, done)->previous);) {
        const Node *node = node_at(function, value);
        if (is_dead(node)) {
            remove_value(function, value);
            continue;
        }
        if (!passes_sieve(covering_sieves, function, node) || adds_offset(combiner, value)) {
            done = value;
            continue;
        }
        begin_match(combiner, value);
        Value result = try_covering_rules(&combiner->match);
        if (result) {
            replace_and_sweep(function, value, result);
        } else {
            explain_obstacle(&combiner->match);
            done = value;
        }
    }
}

void combine(Function *function)
{
    Combiner combiner = {.match = {.simplifier = simplifier_create(function), .function = function}};
    SimplifierState *state = combiner.match.simplifier->state;
    state->reuses_values = false;
    narrow(&combiner);
    state->reuses_values = true;
    for (BlockId block = ENTRY_BLOCK; block < function->blocks.count; block++)
        reshape_block(&combiner, block);
    state->reuses_values = false;
    for (BlockId block = function->blocks.count; --block;)
        cover_block(&combiner, block);
}
