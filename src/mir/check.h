/* Checkers for -verify-machineinstrs. Allocation has one of its own. */
#pragma once

#include "mir/mir.h"

/* On the lanes' graph: each unit is defined once, before its uses; SCC is set before it is read; operands are legal. */
void check_values(MirFunction *mir);

/* At the end: each instruction can be written in the encoding that it has. */
void check_encodings(MirFunction *mir);
