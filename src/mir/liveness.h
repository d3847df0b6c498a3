/* Which units are live where blocks begin. */
#pragma once

#include "mir/mir.h"

typedef unsigned KindSet; /* a bit for each OperandKind */

typedef struct {
    KindSet kinds;
    IndexVector *live_in;      /* by block, without its phis' results */
    uint32_t (*edge_index)[2]; /* by block and successor: its number among that successor's predecessors */
} Liveness;

/* Of the units of some kinds; in the scratch arena. */
Liveness find_liveness(const MirFunction *mir, KindSet kinds);

/* Lists what is live at the block's end, sources of its successors' phis included, and sets stamps[unit] to the block
 * for just those. */
void list_live_out(const MirFunction *mir, const Liveness *liveness, BlockId block, uint32_t *stamps,
                   IndexVector *live);

static inline bool is_virtual_of(Operand operand, KindSet kinds)
{
    return kinds >> operand.kind & 1 && operand.value;
}
