/* Checks of the IR's invariants, in either form. */
#pragma once

#include "ir/function.h"

/* Lists, edges, phis, types, dominance and use counts. What is broken is reported as a bug, with the node. */
void check_function(Function *function);

/* The rest are the parts that the readers use to refuse bad input. */

/* NULL if a source-form node's type suits its operands'; otherwise, what is wrong. */
const char *find_type_error(const Function *function, Value value);

/* A node that has an operand whose definition does not dominate it, or 0. Blocks may be in any order. */
Value find_undominated_use(const Function *function);
