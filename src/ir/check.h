/* Checks of the IR's invariants, in either form. */
#pragma once

#include "ir/function.h"

/* Lists, edges, phis, types, dominance and use counts. What is broken is reported as a bug, with the node. */
void check_function(Function *function);

/* The rest are the parts that the readers use to refuse bad input. */

/* Whether the node has as many operands as its operation takes, of types that suit it. */
bool has_right_types(const Function *function, Value value);

/* A node that has an operand whose definition does not dominate it, or 0. Blocks may be in any order. */
Value find_undominated_use(const Function *function);
