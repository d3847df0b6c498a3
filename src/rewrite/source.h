/* The parts of the simplifier that only the source form needs. Each gives what stands for the node, or 0. */
#pragma once

#include "rewrite/state.h"

/* Anything but a vector, an aggregate or a type wider than 64 bits. */
static inline bool is_small_scalar(Type type)
{
    return !is_aggregate(type) && !vector_lanes(type) && element_bits(type) <= 64;
}

/* For BITCAST, COMPOSE, EXTRACT and EXTRACT_LANE. */
Value simplify_parts(Simplifier *simplifier, NodeHead head, const Value *operands, uint32_t count);

/* For POINTER_ADD, the casts of pointers, and ICMP of pointers. */
Value simplify_pointers(Simplifier *simplifier, NodeHead head, const Value *operands);

/* For a LOAD, an ICMP or an INTRINSIC whose result follows from a constant variable, the kernel's attributes or the
 * processor; and for a power that is a simpler operation. */
Value find_known_result(Simplifier *simplifier, NodeHead head, const Value *operands);

/* The pointer without its constant offsets, whose sum is added to `offset`. */
Value strip_offsets(const Function *function, Value pointer, uint64_t *offset);
