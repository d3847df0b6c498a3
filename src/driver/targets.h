/* Settles what to compile for, from the options and from what the module says. */
#pragma once

#include "gcnc.h"
#include "object/program.h"

/* Sets the program's target and code object version. Returns the target of each defined function, by symbol. */
const Target **choose_targets(Program *program, const gcnc_options *options, Arena *arena);
