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

/* Afterwards the target has one instruction for each ATOMIC and COMPARE_EXCHANGE, and none is private. */
void expand_atomics(Function *function);

/* The ADDRESS of an LDS variable becomes a CONSTANT, and an ALLOCA of fixed size in the entry a STACK_SLOT; both are
 * pointers still. Sets lds_bytes, frame_bytes and frame_alignment. */
void lay_out_memory(Function *function);
