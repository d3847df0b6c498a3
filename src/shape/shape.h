/* The passes on the legal form, in the order in which they run. Each needs find_uniformity(), and leaves its results
 * right. */
#pragma once

#include "ir/function.h"

/* 64-bit arithmetic whose high half is unused becomes 32-bit, and loads lose their unused ends. */
void narrow_values(Function *function);

/* One lane does an atomic for the whole wave, where the address is uniform. */
void combine_atomics(Function *function);

/* Each address becomes a base, shared with its neighbours, plus a constant that fits the instruction. Where it can be,
 * a global base is a uniform address plus the ZEXT of a divergent offset. */
void shape_addresses(Function *function);

/* Sets the function's expected_lds_bytes. */
void estimate_lds(Function *function);

/* A product that differs from an earlier one by a multiple of a factor becomes a sum. */
void reduce_products(Function *function);

/* Arithmetic on a loop's counter becomes a counter of its own, where that is cheaper. */
void reduce_counters(Function *function);

/* Values move into the branches that use them, and the loads of a kernel's arguments to its entry. */
void sink_values(Function *function);

/* Neighbouring accesses become one, and a load of what is known becomes that. A LOAD(address, distance) or
 * STORE(address, value, distance) of LDS has the second half of its value so many bytes after the first. */
void merge_accesses(Function *function);

/* Two like operations on halves or floats become one packed operation. */
void pair_operations(Function *function);

/* Simplifies every value, shares equal ones, and computes before a loop what does not change in it. */
void hoist_invariants(Function *function);

/* Comes last, since no other pass knows that a run of whole-wave code must stay as it is. */
void isolate_whole_wave_code(Function *function);
