/* Does two like operations on halves or floats as one packed operation.
 *
 * It works from results to operands. A *seed* is two values that are wanted side by side: those that a COMPOSE packs,
 * or two accumulators of a loop. If one operation makes both, it is done packed, and its operands are the next seeds:
 *
 *     pack(x.lo * s + a, x.hi * s + b)     =>     x * splat(s) + pack(a, b)
 *
 * That pays if nearly all those operands are pairs already, or can be made in the same way. */
#include "lower/lower.h"
#include "shape/access.h"
#include "shape/accumulators.h"
#include "shape/shape.h"

enum { FARTHEST_PARTNER = 8, LOOK_AHEAD = 2 };

typedef struct {
    uint32_t position, first_user; /* in its block; the second is inverted, so that 0 means none */
} PairTiming;

typedef struct {
    Function *function;
    PairTiming *timings; /* by value, for those that were there at the start */
    uint32_t known_count;
    IndexVector seeds;
} Pairing;

static Type pair_type(Type scalar)
{
    return scalar == TYPE_F16 ? TYPE_V2F16 : scalar == TYPE_F32 ? TYPE_V2F32 : TYPE_VOID;
}

static Value without_negation(const Function *function, Value value)
{
    return operation_of(function, value) == IR_FNEG ? operand(function, value, 0) : value;
}

/* The value that holds it, and which of that one's pairs. */
static uint64_t home_of(const Function *function, Value value)
{
    const Node *node = node_at(function, value);
    bool is_half_of_word = node->operation == IR_UBFE && is_constant_equal(function, operand(function, value, 2), 16) &&
                           (is_constant_equal(function, operand(function, value, 1), 0) ||
                            is_constant_equal(function, operand(function, value, 1), 16));
    if (node->operation != IR_EXTRACT && node->operation != IR_EXTRACT_LANE && node->operation != IR_BITCAST &&
        !is_half_of_word)
        return value;
    bool is_word = node->operation == IR_EXTRACT && type_bits(node->type) == 32 && node->type == TYPE_F32;
    if (node->operation == IR_EXTRACT && !is_word)
        return value;
    return is_word ? (uint64_t)(node->immediate / 2 + 1) << 32 | operand(function, value, 0)
                   : home_of(function, operand(function, value, 0));
}

/* An instruction can pick either half of one register for each of its own. */
static bool is_free_pair(const Function *function, Value a, Value b)
{
    return home_of(function, without_negation(function, a)) == home_of(function, without_negation(function, b)) ||
           (!node_at(function, a)->is_divergent && !node_at(function, b)->is_divergent);
}

static bool are_accumulators(const Function *function, Value a, Value b)
{
    return operation_of(function, a) == IR_PHI && operation_of(function, b) == IR_PHI &&
           node_at(function, a)->block == node_at(function, b)->block;
}

/* The packed operation will stand at the later of the two, so nothing may need the earlier before that. */
static bool are_alike(const Pairing *pairing, Value a, Value b)
{
    const Function *function = pairing->function;
    const Node *first = node_at(function, a), *second = node_at(function, b);
    bool is_arithmetic = (first->operation >= IR_FADD && first->operation <= IR_FMUL) || first->operation == IR_FMA;
    if (!is_arithmetic || a == b || a >= pairing->known_count || b >= pairing->known_count ||
        first->operation != second->operation || first->type != second->type || first->block != second->block ||
        !pair_type(first->type) || !first->is_divergent || !second->is_divergent ||
        !is_legal_operation(function->target, first->operation, pair_type(first->type)))
        return false;
    bool is_first_earlier = pairing->timings[a].position < pairing->timings[b].position;
    Value earlier = is_first_earlier ? a : b, later = is_first_earlier ? b : a;
    return ~pairing->timings[earlier].first_user > pairing->timings[later].position;
}

static unsigned count_packings(const Pairing *pairing, Value a, Value b, unsigned depth);

static unsigned packings_with(const Pairing *pairing, Value a, Value b, bool trades, unsigned depth)
{
    const Function *function = pairing->function;
    unsigned total = 0;
    for (unsigned i = 0; i < node_at(function, a)->operand_count; i++)
        total += count_packings(pairing, operand(function, a, i), operand(function, b, i < 2 ? i ^ trades : i), depth);
    return total;
}

static bool is_better_traded(const Pairing *pairing, Value a, Value b, unsigned depth)
{
    return operation_of(pairing->function, a) != IR_FSUB &&
           packings_with(pairing, a, b, true, depth) < packings_with(pairing, a, b, false, depth);
}

/* How many instructions it would take to bring operands side by side, as far as it looks. */
static unsigned count_packings(const Pairing *pairing, Value a, Value b, unsigned depth)
{
    if (is_free_pair(pairing->function, a, b) || are_accumulators(pairing->function, a, b))
        return 0;
    if (!are_alike(pairing, a, b))
        return 1;
    return depth ? MINIMUM(packings_with(pairing, a, b, is_better_traded(pairing, a, b, 0), depth - 1), 1) : 0;
}

static Value build_seed(Pairing *pairing, Builder *builder, Value low, Value high)
{
    Value seed = BUILD(builder, IR_COMPOSE, pair_type(type_of(pairing->function, low)), low, high);
    VECTOR_PUSH(pairing->function->scratch, &pairing->seeds, seed);
    return seed;
}

static void replace_by_halves(Builder *builder, const Value halves[2], Value packed)
{
    Function *function = builder->function;
    Type type = type_of(function, halves[0]);
    for (unsigned i = 0; i < 2; i++)
        replace_value(function, halves[i],
                      type == TYPE_F32
                          ? build_node(builder, (NodeHead){IR_EXTRACT, 0, type, {i}}, &packed, 1)
                          : BUILD(builder, IR_EXTRACT_LANE, type, packed, constant(function, TYPE_I32, i)));
}

static void pack_operations(Pairing *pairing, Value a, Value b)
{
    Function *function = pairing->function;
    bool trades = is_better_traded(pairing, a, b, LOOK_AHEAD);
    Value later = pairing->timings[a].position < pairing->timings[b].position ? b : a, operands[FEW_OPERANDS];
    Builder builder = builder_before(function, node_at(function, later)->next);
    NodeHead head = {operation_of(function, a),
                     node_at(function, a)->flags & node_at(function, b)->flags,
                     pair_type(type_of(function, a)),
                     {0}};
    unsigned count = node_at(function, a)->operand_count;
    for (unsigned i = 0; i < count; i++) {
        Value halves[2] = {operand(function, a, i), operand(function, b, i < 2 ? i ^ trades : i)};
        for (unsigned side = 0; side < 2; side++) /* their only use has moved */
            if (halves[side] < pairing->known_count && node_at(function, halves[side])->uses == 1)
                pairing->timings[halves[side]].first_user = ~(pairing->timings[later].position + 1);
        operands[i] = build_seed(pairing, &builder, halves[0], halves[1]);
    }
    replace_by_halves(&builder, (Value[]){a, b}, build_node(&builder, head, operands, count));
}

static void pack_phis(Pairing *pairing, Value a, Value b)
{
    Function *function = pairing->function;
    BlockId block = node_at(function, a)->block;
    Value packed = build_phi(function, block, pair_type(type_of(function, a)));
    node_at(function, packed)->is_divergent = true;
    for (uint32_t i = 0; i < node_at(function, a)->operand_count; i++) {
        Builder builder =
            builder_before(function, block_at(function, block_at(function, block)->predecessors.items[i])->last);
        set_operand(function, packed, i,
                    build_seed(pairing, &builder, operand(function, a, i), operand(function, b, i)));
    }
    Builder builder = builder_before(function, first_after_phis(function, block));
    replace_by_halves(&builder, (Value[]){a, b}, packed);
}

/* A packed half saves the instruction that would have packed the results. */
static bool pays(const Pairing *pairing, Value a, Value b)
{
    return are_alike(pairing, a, b) && packings_with(pairing, a, b, is_better_traded(pairing, a, b, LOOK_AHEAD),
                                                     LOOK_AHEAD) <= (type_of(pairing->function, a) == TYPE_F16);
}

static void grow_seeds(Pairing *pairing)
{
    Function *function = pairing->function;
    while (pairing->seeds.count) {
        Value seed = pairing->seeds.items[--pairing->seeds.count];
        Value a = operand(function, seed, 0), b = operand(function, seed, 1);
        if (a != b && are_accumulators(function, a, b) && pair_type(type_of(function, a)) &&
            node_at(function, a)->is_divergent && node_at(function, b)->is_divergent)
            pack_phis(pairing, a, b);
        else if (pays(pairing, a, b))
            pack_operations(pairing, a, b);
    }
}

static void seed_from_accumulators(Pairing *pairing, BlockId header)
{
    Function *function = pairing->function;
    IndexVector phis = {0};
    FOR_EACH_PHI (phi, function, header)
        VECTOR_PUSH(function->scratch, &phis, phi);
    for (uint32_t i = 0; i < phis.count; i++) {
        for (uint32_t j = i + 1; j < MINIMUM(phis.count, i + FARTHEST_PARTNER); j++) {
            Value a = phis.items[i], b = phis.items[j];
            if (!are_accumulators(function, a, b) || !pays(pairing, operand(function, a, 1), operand(function, b, 1)))
                continue;
            pack_phis(pairing, a, b);
            grow_seeds(pairing);
        }
    }
}

/* Lists the seeds too. Gives false if floats are best left apart: a matrix instruction would stop packed ones. */
static bool survey(Pairing *pairing)
{
    const Function *function = pairing->function;
    uint32_t position = 0;
    bool has_matrix_work = false;
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_VALUE (value, function, block) {
            const Node *node = node_at(function, value);
            pairing->timings[value].position = position += 2;
            for (uint32_t i = 0; node->operation != IR_PHI && i < node->operand_count; i++) {
                uint32_t *first_user = &pairing->timings[operand(function, value, i)].first_user;
                *first_user = MAXIMUM(*first_user, ~position);
            }
            has_matrix_work |= is_matrix_operation(node);
            if (node->operation == IR_COMPOSE && node->operand_count == 2 &&
                node->type == pair_type(type_of(function, operand(function, value, 0))))
                VECTOR_PUSH(function->scratch, &pairing->seeds, value);
        }
    }
    return !has_matrix_work;
}

static Value half_behind(const Function *function, Value word)
{
    bool is_half =
        operation_of(function, word) == IR_BITCAST && type_of(function, operand(function, word, 0)) == TYPE_F16;
    return is_half ? operand(function, word, 0) : 0;
}

/* Stores that were merged pack their halves as integers. */
static void expose_stored_pairs(Function *function)
{
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_VALUE (value, function, block) {
            if (operation_of(function, value) != IR_COMPOSE || type_of(function, value) != TYPE_V2I16)
                continue;
            Value low = half_behind(function, operand(function, value, 0)),
                  high = half_behind(function, operand(function, value, 1));
            if (!low || !high)
                continue;
            Builder builder = builder_before(function, value);
            replace_value(function, value,
                          BUILD(&builder, IR_BITCAST, TYPE_V2I16, BUILD(&builder, IR_COMPOSE, TYPE_V2F16, low, high)));
        }
    }
    remove_dead_code(function);
}

void pair_operations(Function *function)
{
    if (!target_has(function->target, FEATURE_PACKED_16) ||
        (!may_contain(function, IR_FMA) && !may_contain(function, IR_FADD) && !may_contain(function, IR_FMUL)))
        return;
    expose_stored_pairs(function);
    Pairing pairing = {
        function, NEW_ZEROS(function->scratch, PairTiming, function->nodes.count), function->nodes.count, {0}};
    if (!survey(&pairing))
        return;
    grow_seeds(&pairing);
    FOR_EACH_BLOCK (block, function)
        if (is_header(function, block))
            seed_from_accumulators(&pairing, block);
}
