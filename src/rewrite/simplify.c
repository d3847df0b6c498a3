/* Each new node meets, from the cheapest to the dearest: constant folding, the cancelling of moves, the table of values
 * seen so far, and the rules. A rule builds its result through the simplifier again. */
#include "ir/float_mode.h"
#include "rewrite/source.h"

enum { FIRST_CAPACITY = 64 };

Simplifier *simplifier_create(Function *function)
{
    Simplifier *simplifier = NEW_ZEROS(function->scratch, Simplifier, 1);
    simplifier->builder = (Builder){.function = function, .block = ENTRY_BLOCK};
    SimplifierState *state = simplifier->state = NEW_ZEROS(function->scratch, SimplifierState, 1);
    state->reuses_values = true;
    state->has_fixed_float_mode = function->is_legal || has_fixed_float_mode(function);
    /* Lowering and the optimiser show it every node, and later passes only a few. */
    uint32_t expected = function->is_legal ? 0 : function->nodes.count;
    state->first_users.count = 2 * expected;
    state->first_users.items = NEW_ZEROS(function->scratch, HashedNumber, state->first_users.count);
    grow_hash_index(function->scratch, &state->others, MAXIMUM(1u << bit_length(expected / 2), FIRST_CAPACITY));
    return simplifier;
}

static inline bool commutes(NodeHead head)
{
    return head.operation < IR_FIRST_MACHINE && operation_properties[head.operation] & COMMUTATIVE;
}

/* There are at least three operands, of which those beyond the count are 0. The first two may come in either order. */
static inline uint32_t hash_node(NodeHead head, const Value *operands, uint32_t count)
{
    uint64_t first = (uint64_t)MAXIMUM(operands[0], operands[1]) << 32 | MINIMUM(operands[0], operands[1]);
    uint64_t rest = (uint64_t)(head.type + head.operation * 257u) << 32 |
                    (operands[2] + (head.immediate << 16 | head.immediate >> 16));
    uint64_t hash = hash_mix(hash_mix(0, first), rest);
    for (uint32_t i = FEW_OPERANDS; i < count; i++)
        hash = hash_mix(hash, operands[i]);
    return (uint32_t)hash;
}

static bool is_same_node(const Function *function, Value value, NodeHead head, const Value *operands, uint32_t count)
{
    const Node *node = node_at(function, value);
    if (node->operation != head.operation || node->type != head.type || node->immediate != head.immediate ||
        !node->block || node->operand_count != count || (node->flags ^ head.flags) & RESULT_MODIFIERS)
        return false;
    unsigned swap = commutes(head) && operand(function, value, 0) != operands[0];
    for (uint32_t i = 0; i < count; i++)
        if (operand(function, value, i < 2 ? i ^ swap : i) != operands[i])
            return false;
    return true;
}

/* The entry of an equal node, or else an empty one. */
static inline HashedNumber *find_entry(Simplifier *simplifier, uint32_t hash, NodeHead head, const Value *operands,
                                       uint32_t count)
{
    const SimplifierState *state = simplifier->state;
    Value newest = MAXIMUM(MAXIMUM(operands[0], operands[1]), operands[2]);
    uint32_t probe = hash;
    HashedNumber *entry =
        newest < state->first_users.count ? &state->first_users.items[newest] : hash_slot(&state->others, probe++);
    while (entry->number &&
           (entry->hash != hash || !is_same_node(simplifier->builder.function, entry->number, head, operands, count)))
        entry = hash_slot(&state->others, probe++);
    return entry;
}

/* A value may leave a divergent loop only through a LEAVE_LOOP. */
static bool is_available(const Simplifier *simplifier, Value value)
{
    const Function *function = simplifier->builder.function;
    BlockId home = node_at(function, value)->block, block = simplifier->builder.block;
    if (home == block)
        return true;
    if (!function->is_legal)
        return (function->is_ordered || simplifier->state->sees_whole_graph) && dominates(function, home, block);
    if (!dominates(function, home, block))
        return false;
    BlockId loop = block_at(function, home)->place.loop;
    for (; loop && !loop_contains(function, loop, block); loop = block_at(function, loop)->place.outer_loop)
        if (block_at(function, loop)->is_divergent_loop)
            return false;
    return true;
}

/* The value then keeps only the flags that hold for both. */
static inline bool can_reuse(Simplifier *simplifier, Value value, unsigned flags)
{
    Function *function = simplifier->builder.function;
    if (!value || !simplifier->state->reuses_values || !is_available(simplifier, value))
        return false;
    node_at(function, value)->flags &= flags;
    return true;
}

static inline void enter_value(Simplifier *simplifier, HashedNumber *entry, uint32_t hash, Value value)
{
    SimplifierState *state = simplifier->state;
    *entry = (HashedNumber){hash, value};
    state->count++;
    state->others.count += (uintptr_t)entry - (uintptr_t)state->others.slots < state->others.capacity * sizeof *entry;
    make_room_in_index(simplifier->builder.function->scratch, &state->others, FIRST_CAPACITY);
}

static Value fold_constants(Function *function, NodeHead head, const Value *operands, uint32_t count)
{
    /* A SECOND_RESULT may need the node. */
    if (head.operation >= IR_FIRST_MACHINE && describe(head.operation - IR_FIRST_MACHINE)->definition_count > 1)
        return 0;
    if (!function->is_legal && !can_evaluate_source_node(function, head, operands, count))
        return 0;
    Literal literals[FEW_OPERANDS];
    for (uint32_t i = 0; i < count; i++) {
        literals[i].type = type_of(function, operands[i]);
        if (!get_constant(function, operands[i], &literals[i].bits) || type_bits(literals[i].type) > 64)
            return 0;
    }
    FloatMode mode = evaluation_mode(function);
    uint64_t bits;
    return evaluate(&mode, head, literals, count, &bits) ? constant(function, head.type, bits) : 0;
}

/* op(select(c, A, B), C) => select(c, op(A, C), op(B, C)) for floats, also with several selects on one condition. The
 * libraries' pow(x, 0.75) starts with such a choice, and its tests for special exponents then fold away. */
static Value fold_both_choices(Simplifier *simplifier, NodeHead head, const Value *operands, uint32_t count)
{
    Function *function = simplifier->builder.function;
    Value condition = 0, sides[2][FEW_OPERANDS];
    if (count > FEW_OPERANDS || !is_floating(type_of(function, operands[0])) || head.operation == IR_FREEZE)
        return 0;
    for (uint32_t i = 0; i < count; i++) {
        bool is_choice = operation_of(function, operands[i]) == IR_SELECT;
        if (is_choice && condition && condition != operand(function, operands[i], 0))
            return 0;
        condition = is_choice ? operand(function, operands[i], 0) : condition;
        for (unsigned side = 0; side < 2; side++) {
            sides[side][i] = is_choice ? operand(function, operands[i], 1 + side) : operands[i];
            if (operation_of(function, sides[side][i]) != IR_CONSTANT)
                return 0;
        }
    }
    Value if_true = condition ? fold_constants(function, head, sides[0], count) : 0,
          if_false = if_true ? fold_constants(function, head, sides[1], count) : 0;
    return if_false ? EMIT(simplifier, IR_SELECT, head.type, condition, if_true, if_false) : 0;
}

/* False if the constant was in place already, or the operation has no mirror image. */
static bool move_constant_right(const Function *function, NodeHead *head, Value *operands)
{
    bool compares = head->operation == IR_ICMP || head->operation == IR_FCMP;
    if ((!compares && !commutes(*head)) || operation_of(function, operands[1]) == IR_CONSTANT)
        return false;
    Value first = operands[0];
    operands[0] = operands[1];
    operands[1] = first;
    if (compares)
        head->immediate = swapped_predicate(head->immediate);
    return true;
}

static inline bool only_moves_bits(unsigned operation)
{
    return operation == IR_BITCAST || operation == IR_EXTRACT || operation == IR_COMPOSE ||
           operation == IR_EXTRACT_LANE;
}

/* The source form's steps build through the simplifier again, so their depth is bounded like that of the rules. */
static Value take_source_step(Simplifier *simplifier, NodeHead head, const Value *operands, uint32_t count, Value built)
{
    SimplifierState *state = simplifier->state;
    if (state->depth == DEEPEST_REWRITE)
        return 0;
    state->depth++;
    Value result =
        built ? apply_source_rules(simplifier, built) : simplify_source_node(simplifier, head, operands, count);
    if (!result && !built)
        result = fold_both_choices(simplifier, head, operands, count);
    state->depth--;
    return result;
}

/* The operands are resolved, and may be reordered. `existing` is the node if it has been built, and then the caller
 * replaces it if the result is another. */
static inline __attribute__((always_inline)) Value simplify(Simplifier *simplifier, NodeHead head, Value *operands,
                                                            uint32_t count, Value existing)
{
    Function *function = simplifier->builder.function;
    SimplifierState *state = simplifier->state;
    Value result;
    if (operation_of(function, operands[0]) == IR_CONSTANT && count <= FEW_OPERANDS) {
        if ((result = fold_constants(function, head, operands, count)))
            return result;
        if (move_constant_right(function, &head, operands) && existing)
            rewrite_node(function, existing, head, operands, count);
    }
    if (!function->is_legal && (result = take_source_step(simplifier, head, operands, count, 0)))
        return result;
    if (function->is_legal && only_moves_bits(head.operation) &&
        (result = simplify_move(simplifier, head, operands, count)))
        return result;

    uint32_t hash = hash_node(head, operands, count), entries = state->count;
    HashedNumber *entry = find_entry(simplifier, hash, head, operands, count);
    if (entry->number != existing && can_reuse(simplifier, entry->number, head.flags))
        return entry->number;

    Value value = existing ? existing : build_node(&simplifier->builder, head, operands, count);
    result = function->is_legal ? apply_simplifying_rules(simplifier, value)
                                : take_source_step(simplifier, head, operands, count, value);
    if (result) {
        if (!existing)
            remove_value(function, value);
        return result;
    }
    node_at(function, value)->is_simplified = true;
    if (!state->reuses_values)
        return value;
    if (UNLIKELY(state->count != entries))
        entry = find_entry(simplifier, hash, head, operands, count);
    enter_value(simplifier, entry, hash, value);
    return value;
}

/* 0 beyond the count, which is at least 1. A branch here would often be mispredicted. */
static inline Value value_or_none(const Value *values, uint32_t count, uint32_t index)
{
    uint32_t mask = -(uint32_t)(index < count);
    return values[index & mask] & mask;
}

/* Only numbers a node of few operands that the rules have seen. */
static Value number_value(Simplifier *simplifier, Value value)
{
    Function *function = simplifier->builder.function;
    const Node *node = node_at(function, value);
    uint32_t count = node->operand_count;
    Value operands[FEW_OPERANDS] = {node->few_operands[0], value_or_none(node->few_operands, count, 1),
                                    value_or_none(node->few_operands, count, 2)};
    uint32_t hash = hash_node(head_of(node), operands, count);
    HashedNumber *entry = find_entry(simplifier, hash, head_of(node), operands, count);
    if (entry->number != value && can_reuse(simplifier, entry->number, node->flags))
        return entry->number;
    enter_value(simplifier, entry, hash, value);
    return value;
}

static inline bool is_pure(NodeHead head, uint32_t count)
{
    if (head.operation >= IR_FIRST_MACHINE)
        return count != 0;
    if (head.operation == IR_INTRINSIC)
        return count && (intrinsic_properties[head.immediate] & (PURE | CONVERGENT)) == PURE;
    return count && operation_properties[head.operation] & PURE;
}

static inline __attribute__((always_inline)) Value simplify_copy(Simplifier *simplifier, NodeHead head,
                                                                 const Value *operands, uint32_t count, Value existing)
{
    Function *function = simplifier->builder.function;
    Value few[FEW_OPERANDS] = {resolve(function, operands[0]), resolve(function, value_or_none(operands, count, 1)),
                               resolve(function, value_or_none(operands, count, 2))};
    Value *resolved = few;
    if (UNLIKELY(count > FEW_OPERANDS)) {
        resolved = NEW_ARRAY(function->scratch, Value, count);
        for (uint32_t i = 0; i < count; i++)
            resolved[i] = resolve(function, operands[i]);
    }
    if (existing)
        memcpy(operand_slots(node_at(function, existing)), resolved,
               count > FEW_OPERANDS ? count * sizeof *resolved : sizeof few);
    return simplify(simplifier, head, resolved, count, existing);
}

static bool depends_only_on_operands(Simplifier *simplifier, NodeHead head, const Value *operands, uint32_t count)
{
    return simplifier->state->has_fixed_float_mode ||
           !is_float_arithmetic(simplifier->builder.function, head, operands, count);
}

/* An operation across lanes gives the same again as long as the same lanes are active, which is within a block. */
static Value number_across_lanes(Simplifier *simplifier, Value value)
{
    Function *function = simplifier->builder.function;
    Node *node = node_at(function, value);
    Value *operands = NEW_ZEROS(function->scratch, Value, node->operand_count + FEW_OPERANDS);
    for (uint32_t i = 0; i < node->operand_count; i++)
        operands[i] = operand(function, value, i);
    uint32_t hash = (uint32_t)hash_mix(hash_node(head_of(node), operands, node->operand_count), node->block);
    HashedNumber *entry = find_entry(simplifier, hash, head_of(node), operands, node->operand_count);
    if (node_at(function, entry->number)->block == node->block && can_reuse(simplifier, entry->number, node->flags))
        return entry->number;
    enter_value(simplifier, entry, hash, value);
    return 0;
}

/* Gives 0 if the node is to stay as it is. */
static Value simplify_in_source_form(Simplifier *simplifier, NodeHead head, const Value *operands, uint32_t count,
                                     Value existing)
{
    if (is_pure(head, count))
        return depends_only_on_operands(simplifier, head, operands, count)
                   ? simplify_copy(simplifier, head, operands, count, existing)
                   : 0;
    if (head.operation == IR_INTRINSIC && sets_float_mode(simplifier->builder.function, head.immediate, operands))
        simplifier->state->has_fixed_float_mode = false;
    bool may_be_known = head.operation == IR_LOAD || head.operation == IR_INTRINSIC;
    Value known = may_be_known ? find_known_result(simplifier, head, operands) : 0;
    if (known || !existing || !count || head.operation != IR_INTRINSIC || !simplifier->state->has_fixed_float_mode)
        return known;
    unsigned properties = intrinsic_properties[head.immediate] & (CONVERGENT | READS_MEMORY | WRITES_MEMORY);
    return properties == CONVERGENT ? number_across_lanes(simplifier, existing) : 0;
}

Value emit_node(Simplifier *simplifier, NodeHead head, const Value *operands, uint32_t count)
{
    if (UNLIKELY(!simplifier->builder.function->is_legal)) {
        Value result = simplify_in_source_form(simplifier, head, operands, count, 0);
        return result ? result : build_node(&simplifier->builder, head, operands, count);
    }
    if (!is_pure(head, count))
        return build_node(&simplifier->builder, head, operands, count);
    return simplify_copy(simplifier, head, operands, count, 0);
}

Value simplify_value(Simplifier *simplifier, Value value)
{
    Function *function = simplifier->builder.function;
    Node *node = node_at(function, value);
    simplifier->builder = builder_before(function, value);
    Value result = 0;
    if (node->operation == IR_PHI)
        result = only_value_of(function, value, !function->is_legal && simplifier->state->sees_whole_graph);
    else if (!function->is_legal)
        result = simplify_in_source_form(simplifier, head_of(node), operand_slots(node), node->operand_count, value);
    else if (node->is_simplified && node->operand_count <= FEW_OPERANDS && !has_replaced_operand(function, node))
        result = number_value(simplifier, value);
    else if (is_pure(head_of(node), node->operand_count))
        result = simplify_copy(simplifier, head_of(node), operand_slots(node), node->operand_count, value);
    else if (node->operation == IR_LEAVE_LOOP && operation_of(function, operand(function, value, 0)) == IR_CONSTANT)
        result = operand(function, value, 0);
    if (!result || result == value)
        return value;
    replace_and_sweep(function, value, result);
    return result;
}

void replace_and_sweep(Function *function, Value old, Value replacement)
{
    Node *node = node_at(function, old);
    Value few[FEW_OPERANDS];
    uint32_t count = node->operation == IR_PHI ? 0 : node->operand_count;
    Value *operands = count <= FEW_OPERANDS ? few : NEW_ARRAY(function->scratch, Value, count);
    for (uint32_t i = 0; i < count; i++)
        operands[i] = operand(function, old, i);
    replace_value(function, old, replacement);
    for (uint32_t i = 0; i < count; i++)
        if (operands[i] != replacement)
            remove_if_dead(function, operands[i]);
}

void simplify_function(Function *function)
{
    Simplifier *simplifier = simplifier_create(function);
    for (BlockId block = ENTRY_BLOCK; block < function->blocks.count; block++)
        FOR_EACH_VALUE (value, function, block)
            simplify_value(simplifier, value);
    remove_dead_code(function);
}
