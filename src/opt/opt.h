/* The optional passes on the source form. Each returns at once if it has nothing to do, and clears `is_tidy` if it
 * leaves something for the simplifier. Those that say nothing else need the blocks in order. */
#pragma once

#include "module/plan.h"

/* Allocas whose addresses do not escape become values. The first takes those that are accessed at fixed offsets. The
 * second takes the others too, as far as they are small, or moves them to LDS. Neither needs the order. */
void promote_allocas(Function *function);
void promote_arrays(Function *function);

/* An alloca that only holds a copy of constant memory gives way to the original. It does not need the order. */
void remove_constant_copies(Function *function);

/* What llvm.assume says of a number's size reaches the uses that follow it. It does not need the order. */
void apply_assumptions(Function *function);

/* A division of 64 bits is done in 32 where its operands turn out to fit. It does not need the order. */
void shorten_divisions(Function *function);

/* A load from a choice among allocas becomes a choice among loads, so that the allocas can be promoted. */
void split_chosen_loads(Function *function);

/* Allocas that are never in use at the same time become one. */
void share_allocas(Function *function);

/* Shows each node to the simplifier, and drops the branches and blocks that turn out dead. The second also replaces
 * loads of what has been loaded or stored before, and needs classify_accesses(). */
void propagate_values(Function *function);
void propagate_with_loads(Function *function);

/* Only the latter. */
void remove_repeated_loads(Function *function);

/* Loads of what a loop does not write move before it, and a place that it updates is kept in an alloca meanwhile. */
void hoist_accesses(Function *function);

/* An edge that decides the branches after it goes straight to where they lead. */
void thread_jumps(Function *function);

/* Works within each block, so it does not need the order. */
void remove_overwritten_stores(Function *function);

/* What all arms of a branch start or end with is done once, outside them. */
void merge_arms(Function *function);

/* Short arms of branches run unconditionally, and their phis become selects. It takes the legal form too. */
void flatten_branches(Function *function);

/* The step of a counter comes last in its loop, and has the promises that the test implies. */
void settle_counters(Function *function);

/* A loop that tests at its start gets a guard, and tests at its end. */
void rotate_loops(Function *function);

/* The first replaces loops by all their rounds. The second also has loops do several rounds in one pass. */
void unroll_fully(Function *function);
void unroll_loops(Function *function);

/* Folds constant branches, merges blocks and leaves at most one RETURN. It does not need the order, and leaves it. */
void simplify_graph(Function *function);

/* These two are for the legal form. The first is simplify_graph, if a branch has become constant. The second tidies a
 * graph that has changed, and finds its uniformity again. */
void fold_constant_branches(Function *function);
void reanalyse(Function *function);

/* Accesses through flat pointers get the address space that they are known to reach. It does not need the order. */
void infer_address_spaces(Function *function);
