/* Line tables, which let profilers and debuggers show the source line of an instruction. */
#pragma once

#include "object/object.h"

/* Sets the function's lines. The offsets are those from print_code, or NULL. */
void find_line_starts(CompiledFunction *function, const MirFunction *mir, const uint32_t *text_offsets, Arena *arena);

/* Adds the DWARF sections, if any function has lines. In assembly, the assembler makes the table itself. */
void add_line_table(Object *object, SectionId code);

/* The .file directives, and a function's assembly with its .loc directives. */
void print_source_files(Buffer *text, const Object *object);
void print_with_lines(Buffer *text, const Object *object, const CompiledFunction *function);
