/* The rules that hold wherever a node is built, and the parts of matching that are too large to inline. */
#include "rewrite/match.h"

#include "rewrite/simplifying_rules.inc"

Value apply_simplifying_rules(Simplifier *simplifier, Value root)
{
    Function *function = simplifier->builder.function;
    SimplifierState *state = simplifier->state;
    if (!passes_sieve(simplifying_sieves, function, node_at(function, root)) || state->depth == DEEPEST_REWRITE)
        return 0;
    state->depth++;
    Value result = try_simplifying_rules(&(Match){.simplifier = simplifier, .function = function, .root = root});
    state->depth--;
    return result;
}

Value splat_constant(Function *function, Type type, uint64_t lane)
{
    lane &= low_mask(element_bits(type));
    return constant(function, type, vector_lanes(type) ? lane << element_bits(type) | lane : lane);
}

/* What is to be shown of a value: that it has at most one bit set and, perhaps, that this is not the sign. The claim
 * for a phi may rest on the same claim for its earlier values. */
typedef struct {
    Value value;
    bool is_positive;
} PowerClaim;

static bool is_power(const Match *match, PowerClaim claim, PowerClaim assumed, unsigned depth);

static bool is_power_by_induction(const Match *match, PowerClaim claim, unsigned depth)
{
    for (uint32_t i = 0; i < 2; i++)
        if (!is_power(match, (PowerClaim){operand(match->function, claim.value, i), claim.is_positive}, claim, depth))
            return false;
    return true;
}

static bool is_power(const Match *match, PowerClaim claim, PowerClaim assumed, unsigned depth)
{
    const Function *function = match->function;
    const Node *node = node_at(function, claim.value);
    if (node->operation == IR_CONSTANT)
        return !(node->bits & (node->bits - 1)) && !(claim.is_positive && node->bits == sign_mask(node->type));
    if (claim.value == assumed.value)
        return assumed.is_positive || !claim.is_positive;
    if (!depth-- || !node->operand_count || type_bits(node->type) > 64)
        return false;
    PowerClaim first = {operand(function, claim.value, 0), claim.is_positive}, positive_first = {first.value, true};
    switch (node->operation) {
    case IR_SHL: return !claim.is_positive && is_power(match, first, assumed, depth);
    case IR_LSHR:
    case IR_ZEXT: return is_power(match, first, assumed, depth);
    case IR_ASHR:
    case IR_SEXT: return is_power(match, positive_first, assumed, depth);
    case IR_SDIV:
        return is_constant_equal(function, operand(function, claim.value, 1), 2) &&
               is_power(match, positive_first, assumed, depth);
    case IR_PHI:
        return node->operand_count == 2 && match->simplifier->state->sees_whole_graph &&
               (is_power_by_induction(match, (PowerClaim){claim.value, true}, depth) ||
                (!claim.is_positive && is_power_by_induction(match, claim, depth)));
    default: return false;
    }
}

bool rule_power_or_zero(const Match *match, Value value)
{
    enum { DEEPEST_SEARCH = 5 };
    return is_power(match, (PowerClaim){value, false}, (PowerClaim){0}, DEEPEST_SEARCH);
}

unsigned rule_outcomes(const Match *match, Value value, uint64_t bits, unsigned predicate)
{
    uint64_t possible = rule_possible(match, value), ones = rule_ones(match, value);
    bool may_equal = !(bits & ~possible) && !(ones & ~bits);
    /* With the sign flipped, signed numbers are in unsigned order. */
    uint64_t flip = predicate & AS_SIGNED ? rule_sign(match, value) : 0;
    uint64_t least = (ones & ~flip) | (~possible & flip), most = (possible & ~flip) | (~ones & flip);
    if (flip) {
        uint64_t reach = flip >> (known_sign_bits(match->simplifier, value) - 1);
        least = MAXIMUM(least, flip - reach);
        most = MINIMUM(most, flip + reach - 1);
    }
    bits ^= flip;
    return (least < bits ? IF_LESS : 0) | (may_equal && least <= bits && bits <= most ? IF_EQUAL : 0) |
           (most > bits ? IF_GREATER : 0);
}

bool rule_compares(const Match *match, unsigned predicate, uint64_t a, uint64_t b)
{
    uint64_t holds;
    Value compared = operand(match->function, match->root, 1);
    Type type = rule_type(match, compared);
    const Literal operands[] = {{type, a & rule_all(match, compared)}, {type, b & rule_all(match, compared)}};
    evaluate(&match->function->attributes->float_mode, (NodeHead){IR_ICMP, 0, TYPE_I1, {predicate}}, operands, 2,
             &holds);
    return holds;
}

/* Whether the constant comes out less, equal or greater when it is narrowed. */
static unsigned effect_of_narrowing(const Match *match, Value wide, Value narrow, uint64_t bits)
{
    Type type = rule_type(match, wide);
    uint64_t narrowed = rule_narrowed(match, wide, narrow, bits);
    return float_compare(type, float_convert(type, rule_type(match, narrow), narrowed), bits);
}

bool rule_narrows_exactly(const Match *match, Value wide, Value narrow, uint64_t bits)
{
    return effect_of_narrowing(match, wide, narrow, bits) == IF_EQUAL &&
           !(float_class(rule_type(match, narrow), rule_narrowed(match, wide, narrow, bits)) & CLASS_DENORMAL);
}

unsigned rule_narrowed_predicate(const Match *match, unsigned predicate, Value wide, Value narrow, uint64_t bits)
{
    return (predicate & ~IF_EQUAL) | (predicate & effect_of_narrowing(match, wide, narrow, bits) ? IF_EQUAL : 0);
}

void note_obstacle(Match *match, const char *fold, const char *obstacle)
{
    if (!match->function->explanation || match->obstacle)
        return;
    match->blocked_fold = fold;
    match->obstacle = obstacle;
}

void note_fold(const Match *match, const char *fold)
{
    if (match->function->explanation)
        explain(match->function, match->simplifier->builder.location, fold, NULL);
}
