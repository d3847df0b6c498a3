/* The passes from IR to IR, in the order in which they run. Each returns at once if it has nothing to do. */
#pragma once

#include "opt/plan.h"

/* On the source form. */

/* Calls of alwaysinline functions become their bodies. */
void inline_calls(Function *function);

/* Each SWITCH becomes a tree of comparisons. */
void lower_switches(Function *function);

/* memcpy, memmove and memset become loads and stores. */
void expand_block_moves(Function *function);

/* Allocas whose addresses do not escape become values. */
void promote_allocas(Function *function);

/* Folds constant branches, merges blocks and leaves at most one RETURN. The blocks are in order afterwards. */
void simplify_graph(Function *function);

/* Accesses through flat pointers get the address space that they are known to reach. */
void infer_address_spaces(Function *function);

/* Gives accesses their alias classes, and marks the loads that no store can reach. */
void classify_accesses(Function *function);

/* Afterwards the target has one instruction for each ATOMIC and COMPARE_EXCHANGE, and none is private; but for those
 * that combine_atomics() expands. */
void expand_atomics(Function *function);

/* The ADDRESS of an LDS variable becomes a CONSTANT, and an ALLOCA of fixed size in the entry a STACK_SLOT; both are
 * pointers still. Sets lds_bytes, frame_bytes and frame_alignment. */
void lay_out_memory(Function *function);

/* On the legal form. Each needs find_uniformity(), and leaves its results right. */

/* Short arms of branches run unconditionally, and their phis become selects. */
void flatten_branches(Function *function);

/* 64-bit arithmetic whose high half is unused becomes 32-bit, and loads lose their unused ends. */
void narrow_values(Function *function);

/* One lane does an atomic for the whole wave, where the address is uniform. */
void combine_atomics(Function *function);

/* Each address becomes a base, shared with its neighbours, plus a constant that fits the instruction. Where it can be,
 * a global base is a uniform address plus the ZEXT of a divergent offset. */
void shape_addresses(Function *function);

/* A product that differs from an earlier one by a multiple of a factor becomes a sum. */
void reduce_products(Function *function);

/* Arithmetic on a loop's counter becomes a counter of its own, where that is cheaper. */
void reduce_counters(Function *function);

/* Values move into the branches that use them, and the loads of a kernel's arguments to its entry. */
void sink_values(Function *function);

/* Neighbouring accesses become one, and a load of what is known becomes that. A LOAD(address, distance) or
 * STORE(address, value, distance) of LDS has the second half of its value so many bytes after the first. */
void merge_accesses(Function *function);

/* Simplifies every value, shares equal ones, and computes before a loop what does not change in it. */
void hoist_invariants(Function *function);

/* An operation that needs a scalar, and is given a divergent value, runs in a loop over the lanes' values. */
void build_waterfalls(Function *function);
