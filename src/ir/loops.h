/* The first half of order_blocks: finding the loops, and giving them their one shape. */
#pragma once

#include "ir/graph.h"

/* By block, in the scratch arena. */
typedef struct {
    uint32_t reachable;
    BlockId *reverse_postorder; /* of the reachable blocks */
    BlockId *enclosing;         /* the header of the innermost loop around it, other than its own; or 0 */
    bool *is_header;
} LoopForest;

/* Cuts off unreachable blocks and changes the graph until it is reducible, with a preheader and a latch for each loop.
 */
LoopForest normalise_loops(Function *function);
