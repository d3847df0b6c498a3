/* What the report's three forms share. */
#pragma once

#include "report/report.h"

/* One function, and all that is known about it. */
typedef struct {
    const Module *module;
    const CompiledFunction *compiled;
    const gcnc_function *figures;
    const FunctionStudy *study;
    Arena *scratch;
} Subject;

/* Without its indentation and newline. */
String instruction_text(const Subject *subject, const Sample *sample);

/* As in "scan.cl:12"; empty if the module has no debug locations. */
String source_place(const Subject *subject, const Sample *sample);

/* The lines of the text report, without the function's name. */
void print_summary(Buffer *text, const Subject *subject);

void print_page(Buffer *page, const Program *program, const Subject *subjects, size_t count);
