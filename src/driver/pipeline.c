/* The one loop that runs, times, prints and checks the passes. */
#include "driver/pipeline.h"
#include "analysis/uniformity.h"
#include "driver/diagnostics.h"
#include "driver/passes.h"
#include "ir/check.h"
#include "ir/print.h"
#include "module/plan.h"
#include "object/lines.h"
#include "opt/opt.h"
#include "rewrite/explain.h"
#include <time.h>

/* A pass may have several rows, of which this is the first. */
static unsigned find_pass(String name, Arena *arena)
{
    Buffer names = {.arena = arena};
    for (unsigned i = 0; i < pass_count; i++) {
        if (string_is(name, passes[i].name))
            return i;
        buffer_format(&names, " %s", passes[i].name);
    }
    fail(arena->failure, 0, "no pass is called '%.*s'; there are:%s", STRING_ARGUMENT(name), buffer_terminate(&names));
}

/* Takes the next name from a list with commas. */
static String take_name(const char **list)
{
    String name = {*list, strcspn(*list, ",")};
    *list += name.length + ((*list)[name.length] == ',');
    return name;
}

static bool *find_printed_passes(const char *list, Arena *arena)
{
    bool *is_printed = NEW_ZEROS(arena, bool, pass_count);
    while (list && *list) {
        String name = take_name(&list);
        bool is_all = string_is(name, "all");
        for (unsigned i = is_all ? 0 : find_pass(name, arena); i < pass_count; i++)
            is_printed[i] |= is_all || string_is(name, passes[i].name);
    }
    return is_printed;
}

static IndexVector choose_passes(const gcnc_options *options, Arena *arena)
{
    IndexVector rows = {0};
    const char *stop_after = options->debugging.stop_after, *list = options->debugging.run_passes;
    if (list)
        VECTOR_PUSH(arena, &rows, 0);
    while (list && *list)
        VECTOR_PUSH(arena, &rows, find_pass(take_name(&list), arena));
    if (list)
        return rows;
    const char *last = stop_after ? passes[find_pass(string_of(stop_after), arena)].name : NULL;
    VECTOR_RESERVE(arena, &rows, pass_count);
    for (unsigned i = 0; i < pass_count; i++) {
        if (passes[i].demands & ONLY_TO_OPTIMISE && !options->optimize)
            continue;
        VECTOR_PUSH(arena, &rows, i);
        if (last && strcmp(passes[i].name, last) == 0)
            return rows;
    }
    if (last)
        fail(arena->failure, 0, "the pass '%s' runs only with --optimize", last);
    return rows;
}

/* The place of a pass among the rows to run, or their count. */
static uint32_t find_row(const IndexVector *rows, const char *name)
{
    uint32_t place = 0;
    while (place < rows->count && strcmp(passes[rows->items[place]].name, name) != 0)
        place++;
    return place;
}

Pipeline create_pipeline(const Module *module, const gcnc_options *options, Arena *arena)
{
    const gcnc_debugging *debugging = &options->debugging;
    IndexVector rows = choose_passes(options, arena);
    return (Pipeline){
        .module = module,
        .options = options,
        .is_printed = find_printed_passes(debugging->trace ? debugging->print_after : NULL, arena),
        .rows = rows,
        .early_count = find_row(&rows, "plan"),
        .inlines = find_row(&rows, "inline") < rows.count,
        .nanoseconds = debugging->trace && debugging->time_passes ? NEW_ZEROS(arena, uint64_t, pass_count + 1) : NULL,
    };
}

uint64_t read_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t start_timing(const Pipeline *pipeline)
{
    return pipeline->nanoseconds ? read_clock() : 0;
}

static void stop_timing(const Pipeline *pipeline, unsigned pass, uint64_t start)
{
    if (pipeline->nanoseconds)
        pipeline->nanoseconds[pass] += read_clock() - start;
}

static void trace(const Pipeline *pipeline, String text)
{
    pipeline->options->debugging.trace(pipeline->options->debugging.context, text.bytes, text.length);
}

/* A function on its way. It has no machine form until selection. */
typedef struct {
    Function *ir;
    MirFunction *machine;
    bool has_uniformity;
    FunctionResult *result;
    uint64_t start; /* of what is being timed */
} Progress;

static String list_function(Progress body, const Pass *pass, Arena *arena)
{
    Buffer text = {.arena = arena};
    buffer_format(&text, "; *** IR Dump After %s on %.*s ***\n", pass->name,
                  STRING_ARGUMENT(symbol_at(body.ir->module, body.ir->symbol)->name));
    if (body.machine)
        print_mir(&text, body.machine);
    else
        print_function(&text, body.ir);
    return buffer_contents(&text);
}

static void check_form(const Pass *pass, Progress body)
{
    static const char *const names[] = {[FORM_SOURCE] = "source", [FORM_LEGAL] = "legal", [FORM_MACHINE] = "machine"};
    ProgramForm form = body.machine ? FORM_MACHINE : body.ir->is_legal ? FORM_LEGAL : FORM_SOURCE;
    if (form != pass->form)
        fail(body.ir->arena->failure, 0, "the pass '%s' takes the %s form, not the %s form", pass->name,
             names[pass->form], names[form]);
}

static void run_on_ir(const Pass *pass, Function *function)
{
    do {
        pass->on_ir(function);
        if (function->is_ordered)
            return;
        if (pass->demands & THEN_SIMPLIFY_GRAPH)
            simplify_graph(function);
        if (pass->demands & THEN_REANALYSE)
            reanalyse(function);
    } while (pass->demands & THEN_REPEAT);
}

static void run_pass(const Pass *pass, Progress *body)
{
    Node *nodes = body->ir->nodes.items;
    size_t node_count = body->ir->nodes.count;
    if (pass->demands & NEEDS_ORDER)
        order_blocks(body->ir);
    if (pass->demands & NEEDS_UNIFORMITY && !body->has_uniformity)
        find_uniformity(body->ir);
    body->has_uniformity = pass->demands & NEEDS_UNIFORMITY;
    if (pass->on_ir)
        run_on_ir(pass, body->ir);
    body->ir->is_tidy |= (pass->demands & TIDIES) != 0;
    if (pass->to_machine)
        body->machine = pass->to_machine(body->ir);
    if (pass->on_machine)
        pass->on_machine(body->machine);
    if (nodes != body->ir->nodes.items)
        discard_memory(nodes, node_count * sizeof *nodes);
    if (pass->to_machine)
        discard_memory(body->ir->nodes.items, body->ir->nodes.count * sizeof *nodes);
}

static void inspect(const Pipeline *pipeline, unsigned index, Progress body)
{
    if (pipeline->is_printed[index])
        trace(pipeline, list_function(body, &passes[index], body.ir->scratch));
    if (body.machine)
        body.machine->is_checked = pipeline->options->debugging.verify;
    if (pipeline->options->debugging.verify && !body.machine)
        check_function(body.ir);
    if (pipeline->options->debugging.verify && passes[index].check)
        passes[index].check(body.machine);
    arena_reset(body.ir->scratch);
}

static String keep(Arena *arena, const Buffer *buffer)
{
    return (String){arena_copy(arena, buffer->items, buffer->count), buffer->count};
}

static void keep_code(const Pipeline *pipeline, Workspace *workspace, const MirFunction *mir, FunctionResult *result)
{
    CompiledFunction *kept = &result->compiled;
    const gcnc_options *options = pipeline->options;
    IndexVector *callees = &kept->resources.callees;
    kept->resources = mir->resources;
    kept->resources.lds_bytes = MAXIMUM(mir->resources.lds_bytes, mir->source->lds_bytes);
    callees->items = arena_copy(&workspace->results, callees->items, callees->count * sizeof *callees->items);
    kept->code = encode_function(mir, &workspace->results);
    const uint32_t *text_offsets = NULL;
    if (options->format == GCNC_ASSEMBLY || options->report) {
        Buffer text = {.arena = &workspace->scratch};
        VECTOR_RESERVE(text.arena, &text, 32 * (size_t)kept->code.words.count);
        text_offsets = print_code(&text, mir, &kept->code);
        kept->assembly = keep(&workspace->results, &text);
    }
    find_line_starts(kept, mir, text_offsets, &workspace->results);
    if (options->report)
        study_registers(&result->study, mir, text_offsets, &workspace->results);
}

static Progress open_body(const Pipeline *pipeline, Workspace *workspace, FunctionResult *result)
{
    const CompiledFunction *compiled = &result->compiled;
    Progress body = {.result = result, .start = start_timing(pipeline)};
    workspace->pass = passes[0].name;
    body.ir =
        take_body(pipeline->module, compiled->symbol, compiled->target, &workspace->function, &workspace->scratch);
    workspace->body = body.ir;
    result->defined_at = body.ir->defined_at;
    if (pipeline->options->explain || pipeline->options->report == GCNC_HTML_REPORT) {
        body.ir->explanation = arena_copy(body.ir->arena, &(Buffer){.arena = body.ir->arena}, sizeof(Buffer));
        buffer_string(body.ir->explanation, result->study.explanation);
    }
    return body;
}

static void close_body(Workspace *workspace)
{
    workspace->body = NULL;
    arena_reset(&workspace->scratch);
    arena_reset(&workspace->function);
}

static void run_rows(const Pipeline *pipeline, Workspace *workspace, Progress *body, uint32_t first, uint32_t end)
{
    for (const uint32_t *row = pipeline->rows.items + first; row < pipeline->rows.items + end; row++) {
        const Pass *pass = &passes[*row];
        if (pass->demands & UNLESS_TIDY && body->ir->is_tidy && !pipeline->options->debugging.run_passes)
            continue;
        workspace->pass = pass->name;
        if (UNLIKELY(pipeline->hook))
            pipeline->hook(pipeline->options->debugging.context, pass->name, body->ir, body->machine);
        if (UNLIKELY(pipeline->options->debugging.run_passes) && *row)
            check_form(pass, *body);
        if (pass->to_machine)
            check_calls(body->ir, body->result, &workspace->results);
        run_pass(pass, body);
        stop_timing(pipeline, *row, body->start);
        inspect(pipeline, *row, *body);
        body->start = start_timing(pipeline);
    }
}

static void finish_function(const Pipeline *pipeline, Workspace *workspace, Progress *body, FunctionResult *result)
{
    workspace->pass = "encode";
    if (gives_listing(pipeline->options))
        result->listing = list_function(*body, &passes[VECTOR_LAST(&pipeline->rows)], &workspace->results);
    else
        keep_code(pipeline, workspace, body->machine, result);
    stop_timing(pipeline, pass_count, body->start);
    summarise_explanation(body->ir);
}

static void keep_explanation(Workspace *workspace, const Progress *body, FunctionResult *result)
{
    if (body->ir->explanation)
        result->study.explanation = keep(&workspace->results, body->ir->explanation);
}

/* Keeping a body is timed as the row after the early ones. */
static void time_keeping(const Pipeline *pipeline, Progress *body)
{
    stop_timing(pipeline, pipeline->rows.items[MINIMUM(pipeline->early_count, pipeline->rows.count - 1)], body->start);
    body->start = start_timing(pipeline);
}

void prepare_callee(const Pipeline *pipeline, Workspace *workspace, FunctionResult *result)
{
    Progress body = open_body(pipeline, workspace, result);
    body.ir->explanation = NULL; /* what stays undone is met again in each caller */
    run_rows(pipeline, workspace, &body, 0, pipeline->early_count);
    keep_callee(body.ir, &workspace->results);
    time_keeping(pipeline, &body);
    close_body(workspace);
}

void compile_root(const Pipeline *pipeline, Workspace *workspace, FunctionResult *result)
{
    Progress body = open_body(pipeline, workspace, result);
    run_rows(pipeline, workspace, &body, 0, pipeline->early_count);
    result->is_settled = settle_root(body.ir, &workspace->results);
    time_keeping(pipeline, &body);
    if (!result->is_settled) {
        run_rows(pipeline, workspace, &body, pipeline->early_count, pipeline->rows.count);
        finish_function(pipeline, workspace, &body, result);
    }
    keep_explanation(workspace, &body, result);
    close_body(workspace);
}

void compile_function(const Pipeline *pipeline, Workspace *workspace, FunctionResult *result)
{
    Progress body = open_body(pipeline, workspace, result);
    run_rows(pipeline, workspace, &body, result->is_settled ? pipeline->early_count : 0, pipeline->rows.count);
    finish_function(pipeline, workspace, &body, result);
    keep_explanation(workspace, &body, result);
    close_body(workspace);
}

void trace_times(const Pipeline *pipeline, const StepTime *steps, size_t step_count, Arena *scratch)
{
    StepTime *rows = NEW_ARRAY(scratch, StepTime, step_count + pipeline->rows.count + 2), *end = rows + step_count;
    memcpy(rows, steps, step_count * sizeof *steps);
    FOR_EACH (row, &pipeline->rows) { /* a pass with several rows gets one line */
        StepTime *line = rows + step_count;
        while (line < end && strcmp(line->name, passes[*row].name) != 0)
            line++;
        if (line == end)
            *end++ = (StepTime){passes[*row].name, 0};
        line->nanoseconds += pipeline->nanoseconds[*row];
    }
    *end++ = (StepTime){"encode", pipeline->nanoseconds[pass_count]};
    *end = (StepTime){"total", 0};
    for (const StepTime *row = rows; row < end; row++)
        end->nanoseconds += row->nanoseconds;

    Buffer text = {.arena = scratch};
    buffer_format(&text, "%-20s %12s %7s\n", "pass", "microseconds", "share");
    for (const StepTime *row = rows; row <= end; row++)
        buffer_format(&text, "%-20s %12.0f %6.1f%%\n", row->name, (double)row->nanoseconds / 1e3,
                      100.0 * (double)row->nanoseconds / (double)MAXIMUM(end->nanoseconds, 1));
    trace(pipeline, buffer_contents(&text));
}
