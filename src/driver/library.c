/* The library's entry points: read a module, compile its functions, write the output. */
#include "abi/passes.h"
#include "driver/diagnostics.h"
#include "driver/stages.h"
#include "driver/targets.h"
#include "ir/print.h"
#include "module/constructors.h"
#include "module/plan.h"
#include "read/link.h"
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>

/* The caller holds this through its first member, and it is all that outlives the call. */
typedef struct {
    gcnc_result result;
    Arena root;
    gcnc_diagnostic diagnostic;
    char message[sizeof((Failure *)0)->message + 64], function[256], file[512];
} Outcome;

typedef struct {
    const gcnc_options *options;
    PassHook *hook;
    Outcome *outcome;
    String input;
    LinkInput *inputs;              /* that one and the linked ones, if there are any */
    atomic_bool *needs_large_stack; /* NULL if it has one */
    Failure failure;
    Arena arena; /* the module's */
    Arena scratch, output;
    Crew crew;
    StepTime steps[3];
    unsigned step_count;
    uint64_t step_start;
} Job;

static const gcnc_diagnostic out_of_memory = {.message = "out of memory", .function = "", .source.file = ""};
static const gcnc_result result_without_memory = {.error = &out_of_memory};
static const gcnc_diagnostic unknown_option = {
    .message = "an option is set that is newer than gcnc " GCNC_VERSION, .function = "", .source.file = ""};
static const gcnc_result result_of_unknown_option = {.error = &unknown_option};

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
    Location location = failure->location;
    size_t input = job->inputs ? find_linked_input(job->inputs, job->options->linked_count + 1, &location) : 0;
    if (!find_text_position(input ? job->inputs[input].contents : job->input, location, &position))
        position = (TextPosition){0};
    bool names_pass = failure->is_bug && pass;
    snprintf(outcome->message, sizeof outcome->message, "%s%s%s", names_pass ? pass : "", names_pass ? ": " : "",
             failure->message);
    if (failure->function.length)
        snprintf(outcome->function, sizeof outcome->function, "%.*s", STRING_ARGUMENT(failure->function));
    outcome->diagnostic = (gcnc_diagnostic){
        outcome->message, outcome->function, position.line, position.column, failure->is_bug, input, .source.file = ""};
    outcome->result = (gcnc_result){.error = &outcome->diagnostic};
}

static void report_workspace(Job *job, const Workspace *failed)
{
    Outcome *outcome = job->outcome;
    report_failure(job, &failed->failure, failed->pass);
    if (failed->body)
        outcome->diagnostic.source =
            describe_place(failed->body->module, blame_line(failed->body, failed->failure.location), outcome->file,
                           sizeof outcome->file, &job->scratch);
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
        .drops_source_lines = options->omit_line_tables,
        .is_optimising = options->optimize,
        .has_triple = options->triple && *options->triple,
        .is_whole_program = options->format == GCNC_HSACO,
    };
}

static String end_in_zero(String input, bool does, Arena *arena)
{
    if (does)
        return input;
    Buffer copy = {.arena = arena};
    buffer_string(&copy, input);
    return (String){buffer_terminate(&copy), input.length};
}

static Module *link_inputs(Job *job, const ReadOptions *options)
{
    size_t count = job->options->linked_count;
    LinkInput *inputs = NEW_ARRAY(&job->arena, LinkInput, count + 1);
    inputs[0] = (LinkInput){.contents = job->input};
    for (size_t i = 0; i < count; i++) {
        const gcnc_input *given = &job->options->linked[i];
        String contents = end_in_zero((String){given->bytes, given->size}, given->ends_in_zero, &job->arena);
        inputs[i + 1] = (LinkInput){contents, given->is_library};
    }
    job->inputs = inputs;
    return link_modules(inputs, count + 1, options, &job->arena);
}

static Module *read_input(Job *job)
{
    job->input = end_in_zero(job->input, job->options->input_ends_in_zero, &job->arena);
    ReadOptions *options = NEW_ARRAY(&job->arena, ReadOptions, 1);
    *options = read_options(job->options);
    options->needs_large_stack = job->needs_large_stack;
    if (is_listing(job->input) && !job->options->debugging.run_passes)
        fail(&job->failure, 0, "a listing cannot be compiled, only given to -run-pass");
    Module *module =
        job->options->linked_count ? link_inputs(job, options) : read_module(job->input, options, &job->arena);
    module->dynamic_lds_bytes = job->options->dynamic_lds_bytes;
    add_constructor_kernels(module, job->options->format == GCNC_HSACO);
    return module;
}

static String join_listings(const Module *module, const FunctionResults *results, Arena *arena)
{
    Buffer text = {.arena = arena};
    print_module(&text, module);
    FOR_EACH (result, results)
        buffer_string(&text, (*result)->listing);
    return buffer_contents(&text);
}

static const char *join_explanations(const Module *module, const FunctionResults *results, Arena *arena)
{
    Buffer text = {.arena = arena};
    FOR_EACH (result, results) {
        buffer_string(&text, symbol_at(module, (*result)->compiled.symbol)->name);
        buffer_text(&text, ":\n");
        String explanation = (*result)->study.explanation;
        buffer_string(&text, explanation.length ? explanation : STRING("  nothing to fold\n"));
    }
    return buffer_terminate(&text);
}

static String write_code(Program *program, gcnc_format format, Arena *arena, Arena *scratch)
{
    switch (format) {
    case GCNC_HSACO: return write_linked(program, arena, scratch);
    case GCNC_OBJECT: return write_relocatable(program, arena, scratch);
    case GCNC_ASSEMBLY: return write_assembly(program, arena, scratch);
    case GCNC_NO_CODE: return STRING("");
    }
    fail(arena->failure, 0, "%u is not an output format", format);
}

static const char *report_on(const Program *program, const FunctionResults *results, const gcnc_result *result,
                             gcnc_report_format format, Arena *arena, Arena *scratch)
{
    const FunctionStudy **studies = NEW_ARRAY(scratch, const FunctionStudy *, program->module->symbols.count);
    FOR_EACH (function, results)
        studies[(*function)->compiled.symbol] = &(*function)->study;
    return write_report(program, result->functions, studies, format, arena, scratch);
}

static void write_output(Job *job, Program *program, const Stages *stages)
{
    const FunctionResults *results = &stages->results;
    const gcnc_options *options = job->options;
    Arena *arena = &job->output;
    gcnc_result *result = &job->outcome->result;
    recycle_memory(&job->crew, arena);
    program->functions = NEW_ZEROS(&job->arena, CompiledFunction *, program->module->symbols.count);
    FOR_EACH (function, results)
        program->functions[(*function)->compiled.symbol] = &(*function)->compiled;
    String code;
    if (gives_listing(options)) {
        code = join_listings(program->module, results, arena);
    } else {
        sum_usage(program, &job->scratch);
        code = write_code(program, options->format, arena, &job->scratch);
        result->functions = describe_functions(program, results->count, arena);
        result->function_count = results->count;
        add_diagnostics(result, program, stages->by_symbol, arena);
        result->report =
            options->report ? report_on(program, results, result, options->report, arena, &job->scratch) : NULL;
    }
    result->code = code.bytes;
    result->code_size = code.length;
    result->explanation = options->explain ? join_explanations(program->module, results, arena) : NULL;
}

static void compile_module(Job *job)
{
    begin_step(job);
    Module *module = read_input(job);
    job->failure.function = (String){0};
    end_step(job, "read module");

    Program program = {.module = module};
    const Target **targets = choose_targets(&program, job->options, &job->arena);
    module->code_object_version = program.code_object_version;
    declare_scratch_symbols(module, &program.target);
    Pipeline pipeline = create_pipeline(module, job->options, &job->arena);
    pipeline.hook = job->hook;
    start_plan(module, &program.target, pipeline.inlines, &job->scratch);
    job->failure.function = (String){0};
    end_step(job, "plan module");

    open_crew(&job->crew, &pipeline, &job->outcome->root, &job->scratch);
    Stages stages = {.pipeline = &pipeline, .module = module, .targets = targets, .crew = &job->crew};
    const Workspace *failed = run_stages(&stages);
    if (failed) {
        report_workspace(job, failed);
        return;
    }

    begin_step(job);
    write_output(job, &program, &stages);
    end_step(job, "write module");
    if (pipeline.nanoseconds)
        trace_times(&pipeline, job->steps, job->step_count, &job->scratch);
}

/* Never inlined, so that the job is not a local variable of the function that calls setjmp. */
static __attribute__((noinline)) void run_job(Job *job)
{
    if (setjmp(job->failure.escape))
        report_failure(job, &job->failure, NULL);
    else
        compile_module(job);
}

/* Takes a job that has only its request, and gives the result. */
static void *attempt_job(void *request)
{
    Job job = *(const Job *)request;
    Outcome *outcome = job.outcome = calloc(1, sizeof *outcome);
    if (!outcome)
        return (void *)&result_without_memory;
    outcome->root = (Arena){.failure = &job.failure};
    job.arena = job.scratch = job.output = (Arena){.failure = &job.failure, .parent = &outcome->root};
    run_job(&job);
    close_crew(&job.crew);
    return &outcome->result;
}

/* The caller's stack may be small, so the rare module that nests types or constants deeply gets a thread of its own. */
static const gcnc_result *attempt_on_large_stack(Job request)
{
    enum { LARGE_STACK = 4 << 20 };
    gcnc_options options = *request.options;
    options.threads = 1;
    request.options = &options;
    request.needs_large_stack = NULL;
    void *result = (void *)&result_without_memory;
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, LARGE_STACK);
    if (pthread_create(&thread, &attributes, attempt_job, &request) == 0)
        pthread_join(thread, &result);
    pthread_attr_destroy(&attributes);
    return result;
}

const gcnc_result *compile_with_hook(const void *input, size_t size, const gcnc_options *options, PassHook *hook)
{
    atomic_bool is_deep = false;
    Job request = {.options = options, .hook = hook, .input = {input, size}, .needs_large_stack = &is_deep};
    /* Constants are read and folded with the host's arithmetic, whose modes the caller may have changed. New threads
     * inherit them. */
    fenv_t callers_modes;
    fegetenv(&callers_modes);
    fesetenv(FE_DFL_ENV);
    const gcnc_result *result = attempt_job(&request);
    if (is_deep) {
        gcnc_release(result);
        result = attempt_on_large_stack(request);
    }
    fesetenv(&callers_modes);
    return result;
}

const gcnc_result *gcnc_compile_sized(const void *input, size_t size, const gcnc_options *options, size_t options_size)
{
    gcnc_options known = {0};
    if (options) {
        memcpy(&known, options, MINIMUM(options_size, sizeof known));
        for (size_t i = sizeof known; i < options_size; i++)
            if (((const char *)options)[i])
                return &result_of_unknown_option;
    }
    return compile_with_hook(input, size, &known, NULL);
}

/* What programs call that were built before the header passed a size. */
#undef gcnc_compile
GCNC_API const gcnc_result *gcnc_compile(const void *input, size_t size, const gcnc_options *options);
const gcnc_result *gcnc_compile(const void *input, size_t size, const gcnc_options *options)
{
    return gcnc_compile_sized(input, size, options, offsetof(gcnc_options, debugging.run_passes));
}

void gcnc_release(const gcnc_result *result)
{
    if (!result || result == &result_without_memory || result == &result_of_unknown_option)
        return;
    Outcome *outcome = (Outcome *)result;
    arena_destroy(&outcome->root);
    free(outcome);
}

const char *gcnc_version(void)
{
    return GCNC_VERSION;
}
