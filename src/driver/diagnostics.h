/* Warnings, and the places in the source to which diagnostics point. */
#pragma once

#include "driver/pipeline.h"

/* For a function whose calls are final. Fails at one that the `error` attribute forbids, and notes those that the
 * `warning` attribute discourages. */
void check_calls(const Function *function, FunctionResult *result, Arena *arena);

/* The source line of a location in the body, or else that of the function itself. */
SourceLine blame_line(const Function *function, Location location);

/* The file's name is written into `name`. */
gcnc_place describe_place(const Module *module, SourceLine line, char *name, size_t size, Arena *arena);

/* Fills in the places and warnings of a result that has its functions. `by_symbol` has NULL where there is no body. */
void add_diagnostics(gcnc_result *result, const Program *program, FunctionResult *const *by_symbol, Arena *arena);
