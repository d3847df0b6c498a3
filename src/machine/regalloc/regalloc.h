/* Register allocation. */
#pragma once

#include "machine/mir/mir.h"

/* On the lanes' graph. Removes the vector phis, and may leave P_SPILL, P_RELOAD and moves on edges. */
void allocate_vector_registers(MirFunction *mir);

/* On the wave's graph. Removes the other phis, and may leave moves on edges. */
void allocate_scalar_registers(MirFunction *mir);

/* Turns each P_COPY into moves. The code on edges must be in blocks. */
void expand_indexing(MirFunction *mir);
void lower_copies(MirFunction *mir);

/* Turns P_SPILL and P_RELOAD into scratch accesses. Runs between vector and scalar allocation. */
void preserve_inactive_lanes(MirFunction *mir);
void expand_spills(MirFunction *mir);
