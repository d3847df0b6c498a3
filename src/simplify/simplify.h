/* The builder that thinks: it folds constants, applies the algebraic rules and reuses an equal value that dominates.
 * It takes only the legal form, and its results are legal. */
#pragma once

#include "ir/graph.h"

typedef struct {
    uint64_t zeros, ones;
} KnownBits;

typedef struct {
    Builder builder; /* the caller moves it, visiting blocks in their order */
    struct SimplifierState *state;
} Simplifier;

/* Lives in the function's scratch arena. The blocks must be in order. It knows only the values that it has made. */
Simplifier *simplifier_create(Function *function);

/* Only pure operations are simplified; others are built as they are. */
Value emit_node(Simplifier *simplifier, NodeHead head, const Value *operands, uint32_t count);

#define EMIT(simplifier, operation, type, ...) \
    emit_node(simplifier, (NodeHead){operation, 0, type, {0}}, VALUES(__VA_ARGS__))

/* Of an i1, i32 or i64, in constant time. */
KnownBits known_bits(Simplifier *simplifier, Value value);
unsigned known_sign_bits(Simplifier *simplifier, Value value); /* copies of the sign bit, itself included */
