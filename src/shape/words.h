/* The words that combining rules may use, beside those of rewrite/match.h. */
#pragma once

#include "isa/legality.h"
#include "rewrite/match.h"

enum { FINITE = CLASS_NORMAL | CLASS_DENORMAL | CLASS_ZERO };

typedef enum {
    HAS_RIGID_USER = 1 << 0,      /* one that takes no source modifier */
    HAS_NON_ADDING_USER = 1 << 1, /* one that is not a floating addition */
    HAS_ACCESSING_USER = 1 << 2,  /* one that may take it for an address */
} UserKinds;

/* Every Match that these words get is the start of one. */
typedef struct {
    Match match;
    uint64_t demanded;     /* the bits of the root that matter */
    VECTOR(uint8_t) users; /* UserKinds by value; a value beyond the end has none */
} Combiner;

static inline unsigned users_of(const Match *match, Value value)
{
    const Combiner *combiner = (const Combiner *)match;
    return value < combiner->users.count ? combiner->users.items[value] : 0;
}

/* Only for narrowing.rules. */
static inline uint64_t rule_demanded(const Match *match)
{
    return ((const Combiner *)match)->demanded;
}

static inline bool rule_divergent(const Match *match, Value value)
{
    return node_at(match->function, value)->is_divergent;
}

/* Whether the vector unit computes the value in any case. */
static inline bool rule_vector(const Match *match, Value value)
{
    Type type = type_of(match->function, value);
    bool has_scalar_form =
        !is_floating(type) || ((type == TYPE_F32 || type == TYPE_F16) && rule_has(match, FEATURE_SCALAR_FLOAT));
    return rule_divergent(match, value) || !has_scalar_form || type == TYPE_V2I16;
}

static inline bool rule_exists(const Match *match, Opcode opcode)
{
    return has_opcode(match->function->target, opcode);
}

static inline unsigned rule_uses(const Match *match, Value value)
{
    return node_at(match->function, value)->uses;
}

/* Whether its sign is an instruction now, because some user takes no modifier. */
static inline bool rule_rigid(const Match *match, Value value)
{
    return users_of(match, value) & HAS_RIGID_USER;
}

static inline bool rule_others_absorb(const Match *match, Value value)
{
    return !rule_rigid(match, value) || rule_uses(match, value) == 1;
}

/* Whether the sign of a zero is free in the value that the root negates. */
static inline bool rule_any_zero(const Match *match, Value value)
{
    return rule_nsz(match, value) || (rule_nsz(match, match->root) && rule_uses(match, value) == 1);
}

/* Whether the product dies once each of its users has absorbed it. */
static inline bool rule_only_added(const Match *match, Value value)
{
    return rule_is_near(match, value) &&
           (rule_uses(match, value) == 1 || !(users_of(match, value) & HAS_NON_ADDING_USER));
}

static inline const FloatMode *mode_of(const Match *match)
{
    return &match->function->attributes->float_mode;
}

static inline bool rule_contracts(const Match *match, Value value)
{
    return rule_flagged(match, value, ALLOW_CONTRACT) && rule_flagged(match, match->root, ALLOW_CONTRACT) &&
           rule_relaxed(match);
}

static inline bool rule_flushes(const Match *match, Value value)
{
    return output_denormals(mode_of(match), rule_type(match, value)) == DENORMALS_FLUSHED &&
           input_denormals(mode_of(match), rule_type(match, value)) == DENORMALS_FLUSHED;
}

static inline bool rule_not_ieee(const Match *match)
{
    return !mode_of(match)->ieee;
}

static inline bool rule_clamps_nan(const Match *match)
{
    return mode_of(match)->dx10_clamp;
}

/* Whether v_min and v_max take the value for a number or for a quiet NaN. */
static inline bool rule_quiet(const Match *match, Value value)
{
    return rule_not_ieee(match) || rule_never(match, value, CLASS_SIGNALLING_NAN);
}

static inline bool rule_never_nan(const Match *match, Value value)
{
    return rule_never(match, value, CLASS_NAN);
}

/* Of a comparison that the root selects by. */
static inline bool rule_compares_numbers(const Match *match, Value comparison)
{
    return rule_flagged(match, comparison, NO_NANS) || rule_flagged(match, match->root, NO_NANS) ||
           (rule_never_nan(match, operand(match->function, comparison, 0)) &&
            rule_never_nan(match, operand(match->function, comparison, 1)));
}

/* Whether the root, a product, may be distributed over the sum. */
static inline bool rule_distributes(const Match *match, Value sum)
{
    unsigned needed = ALLOW_CONTRACT | ALLOW_REASSOCIATE | NO_INFINITIES | NO_SIGNED_ZEROS;
    return (node_at(match->function, sum)->flags & node_at(match->function, match->root)->flags & needed) == needed;
}

/* Whether FPEXT of the half is no instruction. */
static inline bool rule_widens_freely(const Match *match, Value half)
{
    while (rule_is(match, half, IR_FNEG) || rule_is(match, half, IR_FABS))
        half = operand(match->function, half, 0);
    return rule_is(match, half, IR_CONSTANT) ||
           (rule_is(match, half, IR_FPTRUNC) &&
            (rule_flagged(match, half, EXACT) || rule_is_half(match, operand(match->function, half, 0))));
}

/* Of the three operands. */
static inline bool rule_never_nan_among(const Match *match, Value value)
{
    bool never = true;
    for (unsigned i = 0; i < 3; i++)
        never &= rule_never_nan(match, operand(match->function, value, i));
    return never || rule_flagged(match, value, NO_NANS);
}

static inline bool rule_canonical(const Match *match, Value value)
{
    return is_canonical(match->function, value);
}

static inline bool rule_has_mad(const Match *match)
{
    Type type = type_of(match->function, match->root);
    return (type == TYPE_F32 || type == TYPE_F16) && rule_exists(match, type == TYPE_F32 ? V_MAD_F32 : V_MAD_F16);
}

static inline bool rule_has_fast_fma(const Match *match)
{
    return type_of(match->function, match->root) != TYPE_F32 || rule_has(match, FEATURE_FAST_FMA_F32) ||
           rule_exists(match, V_FMAC_F32);
}

static inline bool rule_inline(const Match *match, Value value, uint64_t bits)
{
    Type type = rule_type(match, value);
    OperandType holds = type == TYPE_F16   ? HOLDS_F16
                        : type == TYPE_F64 ? HOLDS_F64
                        : type == TYPE_I64 ? HOLDS_B64
                                           : HOLDS_F32;
    return is_inline_constant(match->function->target, holds, bits);
}

static inline bool rule_less(const Match *match, uint64_t a, uint64_t b)
{
    return float_compare(rule_type(match, match->root), a, b) == IF_LESS;
}

/* Of f32 constants: whether one is a normal, positive power of two, and which. */
static inline int rule_exponent(const Match *match, uint64_t bits)
{
    (void)match;
    return (int)(bits >> 23) - 127;
}

static inline bool rule_is_power(const Match *match, uint64_t bits)
{
    return !(bits & low_mask(23)) && rule_exponent(match, bits) > -127 && rule_exponent(match, bits) < 128;
}

static inline bool rule_is_logic(const Match *match, Value value)
{
    return (rule_is(match, value, IR_AND) || rule_is(match, value, IR_XOR)) && rule_dies(match, value);
}

/* Whether an output modifier can multiply by the factor, and the addend is a literal that dividing by it makes inline.
 */
bool rule_scales_inline_sum(const Match *match, uint64_t factor, uint64_t addend);

/* Whether x * k + c, for an inline k and a literal c, needs a move or a long encoding with a literal. */
bool rule_literal_costs(const Match *match, Value multiply_add);

/* Whether a long encoding can take these three with no copy, or with only one that many users will share. */
bool rule_fit(const Match *match, Value a, Value b, Value c);

/* Whether a packed operand can be these two halves with no instruction. */
bool rule_pairs(const Match *match, Value low, Value high);

bool rule_takes_clamp(const Match *match, Value value);
bool rule_takes_output_modifier(const Match *match, Value value);

/* These build. The first two give the value's operation again, with that done to its result. */
Value rule_clamped(Match *match, Value value);
Value rule_scaled(Match *match, Value value, OutputModifier modifier);
Value rule_scaled_sum(Match *match, Value multiply_add, uint64_t factor, uint64_t addend);
Value rule_clamped_copy(Match *match, Value value);
Value rule_field(Match *match, Value value, uint64_t offset, uint64_t width); /* a UBFE that stays one */
Value rule_field_at(Match *match, Value value, Value offset, uint64_t width);
Value rule_with_cross_terms(Match *match, Value product_of_low_halves, Value x, Value y);
Value rule_low(Match *match, Value value);
Value rule_high(Match *match, Value value);
Value rule_widened(Match *match, Value value); /* to an i64 with an undefined high half */
Value rule_compare_16(Match *match, unsigned predicate, Value a, Value b);
Value rule_carry(Match *match, Value sum); /* turns a sum or a difference into operations that give it */

/* These cover a tree of any shape at the root, or give 0 if that does not save as many operations as asked. */
Value rule_byte_permutation(Match *match, unsigned saving);
Value rule_truth_table(Match *match, unsigned saving);
