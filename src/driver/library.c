/* The library's entry points: read a module, compile its functions, write the output. */
#include "driver/targets.h"
#include "driver/threads.h"
#include "opt/plan.h"
#include "read/read.h"
#include <stdio.h>
#include <stdlib.h>

/* The caller holds this through its first member, and it is all that outlives the call. */
typedef struct {
    gcnc_result result;
    Arena arena;
    gcnc_diagnostic diagnostic;
    char message[sizeof((Failure *)0)->message + 64], function[256];
} Outcome;

typedef struct {
    const gcnc_options *options;
    Outcome *outcome;
    String input;
    Failure failure;
    Arena arena; /* the module's */
    Arena spare; /* scratch memory, which the first worker takes over */
    Worker *workers;
    unsigned worker_count;
    StepTime steps[3];
    unsigned step_count;
    uint64_t step_start;
} Job;

static const gcnc_diagnostic out_of_memory = {.message = "out of memory", .function = ""};
static const gcnc_result result_without_memory = {.error = &out_of_memory};

static void begin_step(Job *job)
{
    job->step_start = job->options->debugging.time_passes ? read_clock() : 0;
}

static void end_step(Job *job, const char *name)
{
    uint64_t start = job->step_start;
    begin_step(job);
    job->steps[job->step_count++] = (StepTime){name, job->step_start - start};
}

static void report_failure(Job *job, const Failure *failure, const char *pass)
{
    Outcome *outcome = job->outcome;
    TextPosition position = {0};
    if (!find_text_position(job->input, failure->location, &position))
        position = (TextPosition){0};
    bool names_pass = failure->is_bug && pass;
    snprintf(outcome->message, sizeof outcome->message, "%s%s%s", names_pass ? pass : "", names_pass ? ": " : "",
             failure->message);
    if (failure->function.length)
        snprintf(outcome->function, sizeof outcome->function, "%.*s", STRING_ARGUMENT(failure->function));
    outcome->diagnostic =
        (gcnc_diagnostic){outcome->message, outcome->function, position.line, position.column, failure->is_bug};
    outcome->result = (gcnc_result){.error = &outcome->diagnostic};
}

/* Moves an arena's memory, which is cheaper to use again than fresh pages are. */
static void hand_over(Arena *to, Arena *from)
{
    Failure *failure = to->failure;
    arena_reset(from);
    *to = *from;
    to->failure = failure;
    *from = (Arena){.failure = from->failure};
}

static ReadOptions read_options(const gcnc_options *options)
{
    unsigned freedoms = options->fast_math;
    return (ReadOptions){
        .float_flags = (freedoms & GCNC_CONTRACT ? ALLOW_CONTRACT : 0) | (freedoms & GCNC_NO_NANS ? NO_NANS : 0) |
                       (freedoms & GCNC_NO_INFINITIES ? NO_INFINITIES : 0) |
                       (freedoms & GCNC_NO_SIGNED_ZEROS ? NO_SIGNED_ZEROS : 0),
        .denormals = string_of(options->denormals ? options->denormals : ""),
        .f32_denormals = string_of(options->f32_denormals ? options->f32_denormals : ""),
        .drops_source_lines = true,
    };
}

static void refuse_module_assembly(const Module *module, Failure *failure)
{
    for (size_t i = 0; i < module->assembly.length; i++)
        if ((unsigned char)module->assembly.bytes[i] > ' ')
            fail(failure, 0, "module-level inline assembly is not supported");
}

static Module *read_input(Job *job)
{
    if (!job->options->input_ends_in_zero) {
        Buffer copy = {.arena = &job->arena};
        buffer_string(&copy, job->input);
        job->input.bytes = buffer_terminate(&copy);
    }
    ReadOptions *options = NEW_ARRAY(&job->arena, ReadOptions, 1);
    *options = read_options(job->options);
    Module *module = read_module(job->input, options, &job->arena);
    refuse_module_assembly(module, &job->failure);
    return module;
}

static FunctionResults list_functions(Program *program, const Target **targets, Arena *arena)
{
    const Module *module = program->module;
    FunctionResults results = {0};
    VECTOR_RESERVE(arena, &results, module->plan->order.count);
    program->functions = NEW_ZEROS(arena, CompiledFunction *, module->symbols.count);
    FOR_EACH (symbol, &module->plan->order) {
        VECTOR_PUSH(arena, &results, (FunctionResult){.compiled = {.symbol = *symbol, .target = targets[*symbol]}});
        program->functions[*symbol] = &VECTOR_LAST(&results).compiled;
    }
    return results;
}

static const Workspace *run_workers(Job *job, const Pipeline *pipeline, FunctionResults *results)
{
    unsigned count = count_workers(pipeline, results);
    job->workers = NEW_ARRAY(&job->arena, Worker, count);
    for (; job->worker_count < count; job->worker_count++)
        open_worker(&job->workers[job->worker_count]);
    Workspace *own = &job->workers[0].workspace;
    hand_over(&own->scratch, &job->spare);
    const Workspace *failed = compile_functions(pipeline, results, job->workers, count);
    hand_over(&job->spare, &own->scratch);
    hand_over(&job->outcome->arena, &own->function);
    return failed;
}

static String join_listings(const FunctionResults *results, Arena *arena)
{
    Buffer text = {.arena = arena};
    FOR_EACH (result, results)
        buffer_string(&text, result->listing);
    return buffer_contents(&text);
}

static const char *join_explanations(const Module *module, const FunctionResults *results, Arena *arena)
{
    Buffer text = {.arena = arena};
    FOR_EACH (result, results) {
        buffer_string(&text, symbol_at(module, result->compiled.symbol)->name);
        buffer_text(&text, ":\n");
        buffer_string(&text, result->explanation.length ? result->explanation : STRING("  nothing to fold\n"));
    }
    return buffer_terminate(&text);
}

static String write_code(Program *program, gcnc_format format, Arena *arena, Arena *scratch)
{
    sum_usage(program, scratch);
    switch (format) {
    case GCNC_HSACO: return write_linked(program, arena, scratch);
    case GCNC_OBJECT: return write_relocatable(program, arena, scratch);
    case GCNC_ASSEMBLY: return write_assembly(program, arena, scratch);
    case GCNC_NO_CODE: return STRING("");
    }
    fail(arena->failure, 0, "%u is not an output format", format);
}

static void write_output(Job *job, Program *program, const FunctionResults *results)
{
    const gcnc_options *options = job->options;
    Arena *arena = &job->outcome->arena;
    String code = options->debugging.stop_after ? join_listings(results, arena)
                                                : write_code(program, options->format, arena, &job->spare);
    job->outcome->result = (gcnc_result){
        .code = code.bytes,
        .code_size = code.length,
        .explanation = options->explain ? join_explanations(program->module, results, arena) : NULL,
    };
}

static void compile_module(Job *job)
{
    begin_step(job);
    Module *module = read_input(job);
    job->failure.function = (String){0};
    end_step(job, "read module");

    Program program = {.module = module};
    const Target **targets = choose_targets(&program, job->options, &job->arena);
    Pipeline pipeline = create_pipeline(module, job->options, &job->arena);
    plan_module(module, &program.target, &job->spare);
    job->failure.function = (String){0};
    end_step(job, "plan module");

    FunctionResults results = list_functions(&program, targets, &job->arena);
    const Workspace *failed = run_workers(job, &pipeline, &results);
    if (failed) {
        report_failure(job, &failed->failure, failed->pass);
        return;
    }

    begin_step(job);
    write_output(job, &program, &results);
    end_step(job, "write module");
    if (pipeline.nanoseconds)
        trace_times(&pipeline, job->steps, job->step_count, &job->spare);
}

/* Never inlined, so that the job is not a local variable of the function that calls setjmp. */
static __attribute__((noinline)) void run_job(Job *job)
{
    if (setjmp(job->failure.escape))
        report_failure(job, &job->failure, NULL);
    else
        compile_module(job);
}

const gcnc_result *gcnc_compile(const void *input, size_t size, const gcnc_options *options)
{
    static const gcnc_options defaults;
    Outcome *outcome = calloc(1, sizeof *outcome);
    if (!outcome)
        return &result_without_memory;
    Job job = {.options = options ? options : &defaults, .outcome = outcome, .input = {input, size}};
    job.arena = job.spare = outcome->arena = (Arena){.failure = &job.failure};
    run_job(&job);
    for (unsigned i = 0; i < job.worker_count; i++)
        close_worker(&job.workers[i]);
    arena_destroy(&job.spare);
    arena_destroy(&job.arena);
    return &outcome->result;
}

void gcnc_release(const gcnc_result *result)
{
    if (!result || result == &result_without_memory)
        return;
    Outcome *outcome = (Outcome *)result;
    arena_destroy(&outcome->arena);
    free(outcome);
}

const char *gcnc_version(void)
{
    return GCNC_VERSION;
}
