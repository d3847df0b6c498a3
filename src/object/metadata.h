/* The note that tells HIP and OpenCL about each kernel and its arguments. */
#pragma once

#include "object/program.h"

/* As in amdgcn-amd-amdhsa--gfx90a:xnack+. */
void print_target_id(Buffer *text, const Target *target);

/* As YAML, or as MessagePack. */
void write_metadata(Buffer *output, const Program *program, bool is_text, Arena *scratch);
