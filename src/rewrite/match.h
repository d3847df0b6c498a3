/* What compiled rules run on: the steps of matching and building, and the words that conditions may use. A rule's
 * `name(...)` calls rule_name(match, ...). generate_rules.h describes the language. */
#pragma once

#include "rewrite/explain.h"
#include "rewrite/state.h"

enum { WRAP_FLAGS = NO_UNSIGNED_WRAP | NO_SIGNED_WRAP };

typedef struct {
    Simplifier *simplifier;
    Function *function;
    Value root;
    const char *blocked_fold, *obstacle; /* of the first rule that only a named condition stopped */
} Match;

/* The test of the rules defines this, to see what happens without a condition. */
#ifndef IS_WAIVED
#define IS_WAIVED(rule, condition) false
#endif

typedef enum {
    FOR_I1 = 1 << 0,
    FOR_I32 = 1 << 1,
    FOR_I64 = 1 << 2,
    FOR_V2I16 = 1 << 3,
    FOR_F16 = 1 << 4,
    FOR_F32 = 1 << 5,
    FOR_F64 = 1 << 6,
    FOR_V2F16 = 1 << 7,
    FOR_V2BF16 = 1 << 8,
    FOR_V2F32 = 1 << 9,
    FOR_TUPLE = 1 << 10,
    FOR_I8 = 1 << 11, /* these two are only in the source form */
    FOR_I16 = 1 << 12,
} TypeSet;

static inline TypeSet type_set(Type type)
{
    if (type == TYPE_I32 || type == TYPE_F32)
        return type == TYPE_I32 ? FOR_I32 : FOR_F32;
    switch (type) {
    case TYPE_I1: return FOR_I1;
    case TYPE_I8: return FOR_I8;
    case TYPE_I16: return FOR_I16;
    case TYPE_I64: return FOR_I64;
    case TYPE_V2I16: return FOR_V2I16;
    case TYPE_F16: return FOR_F16;
    case TYPE_F64: return FOR_F64;
    case TYPE_V2F16: return FOR_V2F16;
    case TYPE_V2BF16: return FOR_V2BF16;
    case TYPE_V2F32: return FOR_V2F32;
    default: return FOR_TUPLE;
    }
}

/* What a node of one operation must have for any rule of a set to fit. Most nodes are turned away by one test of it,
 * with no branch that depends on what they are. */
typedef struct {
    uint64_t first, others; /* some rule needs an operand with one of these OPERATION_BITs there */
    uint8_t free_types;     /* some rule needs no particular operand, for these WIDTH_BITs */
} Sieve;

#define OPERATION_BIT(operation) (UINT64_C(1) << (operation) % 64)
#define WIDTH_BIT(type) (1 << (((type) == TYPE_I32) + 2 * ((type) == TYPE_I64)))

/* The sieves are by operation. Slots beyond the operands hold 0 or a stale value, which at worst lets the node pass. So
 * do an operand that has been replaced, and one that is repeated. */
static inline bool passes_sieve(const Sieve *sieves, const Function *function, const Node *node)
{
    if (UNLIKELY(node->operation >= IR_FIRST_MACHINE || node->operand_count > FEW_OPERANDS))
        return true;
    const Sieve *sieve = &sieves[node->operation];
    const Value *slots = node->few_operands;
    uint64_t fits = sieve->first >> operation_of(function, slots[0]) % 64 |
                    sieve->others >> operation_of(function, slots[1]) % 64 |
                    sieve->others >> operation_of(function, slots[2]) % 64;
    return (fits & 1) | (sieve->free_types & WIDTH_BIT(node->type)) | (slots[0] == slots[1]);
}

/* A clamped or scaled result is not the operation that a pattern names. */
static inline bool match_operation(const Function *function, Value value, unsigned operation)
{
    const Node *node = node_at(function, value);
    return node->operation == operation && !(node->flags & RESULT_MODIFIERS);
}

/* A scalar, or a pair of equal lanes. */
static inline __attribute__((always_inline)) bool match_constant(const Function *function, Value value, uint64_t *lane)
{
    const Node *node = node_at(function, value);
    *lane = node->bits;
    if (node->operation != IR_CONSTANT || !vector_lanes(node->type))
        return node->operation == IR_CONSTANT;
    *lane &= low_mask(element_bits(node->type));
    return node->bits >> element_bits(node->type) == *lane;
}

static inline bool match_integer(const Function *function, Value value, int64_t integer)
{
    uint64_t lane;
    return match_constant(function, value, &lane) &&
           lane == ((uint64_t)integer & low_mask(element_bits(type_of(function, value))));
}

static inline __attribute__((always_inline)) bool match_number(const Function *function, Value value, double number)
{
    uint64_t lane;
    return match_constant(function, value, &lane) && lane == float_of(element_type(type_of(function, value)), number);
}

/* With the bits in every lane. */
Value splat_constant(Function *function, Type type, uint64_t lane);

static inline Type shift_amount_type(const Function *function, Type shifted)
{
    return vector_lanes(shifted) || !function->is_legal ? shifted : TYPE_I32;
}

void note_obstacle(Match *match, const char *fold, const char *obstacle);

void note_fold(const Match *match, const char *fold);

static inline bool rule_is_near(const Match *match, Value value)
{
    BlockId home = node_at(match->function, value)->block, here = node_at(match->function, match->root)->block;
    return home == here || block_at(match->function, home)->place.loop == block_at(match->function, here)->place.loop;
}

/* Whether absorbing the value into its user saves computing it, and takes no work into a loop. */
static inline bool rule_dies(const Match *match, Value value)
{
    return node_at(match->function, value)->uses == 1 && rule_is_near(match, value);
}

static inline Type rule_type(const Match *match, Value value)
{
    return element_type(type_of(match->function, value));
}

static inline unsigned rule_width(const Match *match, Value value)
{
    return element_bits(type_of(match->function, value));
}

/* Every bit of a lane. */
static inline uint64_t rule_all(const Match *match, Value value)
{
    return low_mask(rule_width(match, value));
}

static inline uint64_t rule_sign(const Match *match, Value value)
{
    return sign_mask(type_of(match->function, value));
}

static inline bool rule_has(const Match *match, Features feature)
{
    return target_has(match->function->target, feature);
}

static inline bool rule_is(const Match *match, Value value, unsigned operation)
{
    return operation_of(match->function, value) == operation;
}

static inline bool rule_flagged(const Match *match, Value value, unsigned flag)
{
    return node_at(match->function, value)->flags & flag;
}

static inline bool rule_nsz(const Match *match, Value value)
{
    return rule_flagged(match, value, NO_SIGNED_ZEROS);
}

static inline bool rule_never(const Match *match, Value value, unsigned classes)
{
    return !(possible_classes(match->function, value) & classes);
}

/* Whether rounding is to nearest, and nobody looks at exceptions. */
static inline bool rule_relaxed(const Match *match)
{
    return !match->function->attributes->float_mode.is_strict;
}

/* Whether operands are flushed exactly when results are. */
static inline bool rule_symmetric_denormals(const Match *match, Value value)
{
    const FloatMode *mode = &match->function->attributes->float_mode;
    return input_denormals(mode, rule_type(match, value)) == output_denormals(mode, rule_type(match, value));
}

/* Whether the float has no fraction. */
static inline bool rule_integral(const Match *match, Value value)
{
    const Node *node = node_at(match->function, value);
    unsigned operation = node->operation;
    return !(node->flags & RESULT_MODIFIERS) &&
           (operation == IR_FLOOR || operation == IR_CEIL || operation == IR_FTRUNC || operation == IR_RINT ||
            operation == IR_SITOFP || operation == IR_UITOFP);
}

static inline bool rule_is_half(const Match *match, Value value)
{
    return is_exactly_half(match->function, value);
}

/* A constant of the first value's type, rounded to that of the second. */
static inline uint64_t rule_narrowed(const Match *match, Value wide, Value narrow, uint64_t bits)
{
    return float_convert(rule_type(match, narrow), rule_type(match, wide), bits);
}

/* Also false for a denormal, which the narrow type may flush. */
bool rule_narrows_exactly(const Match *match, Value wide, Value narrow, uint64_t bits);

/* The comparison with the narrowed constant that has the same results as this one with the constant itself. */
unsigned rule_narrowed_predicate(const Match *match, unsigned predicate, Value wide, Value narrow, uint64_t bits);

static inline Value rule_anything(const Match *match)
{
    return undefined(match->function, type_of(match->function, match->root));
}

/* The rest are for scalar integers. These are the bits that may be set. */
static inline uint64_t rule_possible(const Match *match, Value value)
{
    return ~known_bits(match->simplifier, value).zeros & rule_all(match, value);
}

static inline uint64_t rule_ones(const Match *match, Value value)
{
    return known_bits(match->simplifier, value).ones;
}

static inline bool rule_fits_unsigned(const Match *match, Value value, unsigned bits)
{
    return bit_length(rule_possible(match, value)) <= bits;
}

static inline bool rule_fits_signed(const Match *match, Value value, unsigned bits)
{
    return rule_width(match, value) - known_sign_bits(match->simplifier, value) < bits;
}

static inline bool rule_not_negative(const Match *match, Value value)
{
    return !(rule_possible(match, value) & rule_sign(match, value));
}

static inline bool rule_disjoint(const Match *match, Value a, Value b)
{
    return !(rule_possible(match, a) & rule_possible(match, b));
}

/* Whether at most one bit is set, as in a stride that a loop doubles or halves. */
bool rule_power_or_zero(const Match *match, Value value);

/* Which of IF_LESS, IF_EQUAL and IF_GREATER can come of comparing the value with the constant. */
unsigned rule_outcomes(const Match *match, Value value, uint64_t bits, unsigned predicate);

/* Of two numbers that have the type of the root's second operand. */
bool rule_compares(const Match *match, unsigned predicate, uint64_t a, uint64_t b);
