/* Takes one function through the passes. */
#pragma once

#include "gcnc.h"
#include "report/report.h"

/* Lets a test see and change a function before each pass. It has no machine form until selection. */
typedef void PassHook(void *context, const char *pass, Function *ir, MirFunction *machine);

/* gcnc_compile with a hook, which is given the context of the debugging options. */
const gcnc_result *compile_with_hook(const void *input, size_t size, const gcnc_options *options, PassHook *hook);

/* What is asked of every function. Passes are numbered by their rows in the table. */
typedef struct {
    const Module *module;
    const gcnc_options *options;
    IndexVector rows;     /* to run */
    uint32_t early_count; /* of those that come before the plan */
    bool inlines;
    const bool *is_printed; /* by row */
    uint64_t *nanoseconds;  /* by row and then for encoding, or NULL */
    PassHook *hook;         /* or NULL */
} Pipeline;

/* What one thread works with. Its arenas report to its failure. */
typedef struct {
    Failure failure;
    const char *pass;     /* that is running, for reports of bugs */
    const Function *body; /* that is being worked on, or NULL */
    Arena function;       /* emptied after each function */
    Arena scratch;        /* emptied after each pass */
    Arena results;
} Workspace;

typedef struct {
    const char *kind, *message;
    SourceLine line;
} Warning;

typedef struct {
    CompiledFunction compiled;
    SourceLine defined_at;
    VECTOR(Warning) warnings;
    FunctionStudy study;
    bool is_settled; /* it has been through the early rows, and waits for the plan */
    String listing;  /* if the pipeline stops early */
} FunctionResult;

static inline bool gives_listing(const gcnc_options *options)
{
    return options->debugging.stop_after || options->debugging.run_passes;
}

Pipeline create_pipeline(const Module *module, const gcnc_options *options, Arena *arena);

/* What a thread does with one function. The result comes with its symbol and target set. */
typedef void Task(const Pipeline *pipeline, Workspace *workspace, FunctionResult *result);

/* Runs the early rows, and keeps the body for its callers to inline. */
Task prepare_callee;

/* Runs the early rows, and the others too if the function need not wait for the plan. */
Task compile_root;

/* Runs the rows that are left, once the plan is finished. */
Task compile_function;

uint64_t read_clock(void);

/* A step that is done once for the whole module. */
typedef struct {
    const char *name;
    uint64_t nanoseconds;
} StepTime;

void trace_times(const Pipeline *pipeline, const StepTime *steps, size_t step_count, Arena *scratch);
