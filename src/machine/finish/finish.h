/* From allocated instructions on the wave's graph to machine code. The only pseudo-instructions left are P_FENCE,
 * P_SCHEDULE_BARRIER and P_KEEP; there are no phis and no edge moves. */
#pragma once

#include "machine/mir/mir.h"

typedef struct {
    uint32_t offset; /* of the literal, in bytes from the function's start */
    SymbolReference reference;
} CodeRelocation;

typedef struct {
    VECTOR(uint32_t) words;
    VECTOR(CodeRelocation) relocations;
} MachineCode;

/* The passes, in order. The second half of a dual-issue pair follows the first in memory and is not in the list. */
void choose_encodings(MirFunction *mir); /* and pair for dual issue */
void insert_waits(MirFunction *mir);
void reach_high_vgprs(MirFunction *mir);
void fix_hazards(MirFunction *mir); /* and add clauses and s_delay_alu */
void rotate_latches(MirFunction *mir);
void resolve_branches(MirFunction *mir);

/* The code goes into the arena, which outlives the function. */
MachineCode encode_function(const MirFunction *mir, Arena *arena);
