/* Workers take functions from one queue, in order. When one fails, every earlier function has been taken already and
 * will be finished, so the earliest failure does not depend on how the threads ran. */
#define _GNU_SOURCE
#include "driver/threads.h"
#include "abi/passes.h"
#include "module/plan.h"
#include <sched.h>
#include <stdatomic.h>

/* A thread must warm arenas of its own, which this many instructions of IR repay. */
enum { INSTRUCTIONS_PER_THREAD = 25000, MOST_THREADS = 256 };

typedef struct WorkQueue {
    const Pipeline *pipeline;
    Task *task;
    FunctionResult *const *results;
    uint32_t count;
    atomic_uint next;
} WorkQueue;

static void open_worker(Worker *worker, Arena *parent)
{
    Workspace *workspace = &worker->workspace;
    worker->root = (Arena){.failure = &workspace->failure};
    worker->has_failed = false;
    workspace->function = workspace->scratch = workspace->results =
        (Arena){.failure = &workspace->failure, .parent = parent ? parent : &worker->root};
    workspace->failure.function = (String){0};
    workspace->failure.origin = 0;
    workspace->body = NULL;
}

static void drain_queue(Worker *worker)
{
    WorkQueue *queue = worker->queue;
    while ((worker->function = atomic_fetch_add(&queue->next, 1)) < queue->count) {
        FunctionResult *result = queue->results[worker->function];
        worker->workspace.failure.function = symbol_at(queue->pipeline->module, result->compiled.symbol)->name;
        queue->task(queue->pipeline, &worker->workspace, result);
        release_callers(queue->pipeline->module, result->compiled.symbol);
    }
}

static void *work(void *argument)
{
    Worker *worker = argument;
    if (setjmp(worker->workspace.failure.escape)) {
        worker->has_failed = true;
        atomic_store(&worker->queue->next, worker->queue->count);
        release_callers(worker->queue->pipeline->module, worker->queue->results[worker->function]->compiled.symbol);
    } else {
        drain_queue(worker);
    }
    return NULL;
}

/* Linux may leave a new thread on its creator's processor for longer than the job takes. */
static bool start_elsewhere(Worker *worker)
{
    cpu_set_t allowed;
    if (pthread_create(&worker->thread, NULL, work, worker) != 0)
        return false;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        cpu_set_t others = allowed;
        CPU_CLR(sched_getcpu(), &others);
        pthread_setaffinity_np(worker->thread, sizeof others, &others);
        pthread_setaffinity_np(worker->thread, sizeof allowed, &allowed);
    }
    return true;
}

static unsigned count_processors(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}

/* The largest function keeps one thread busy whatever the others do. */
static unsigned count_useful_threads(const Module *module, const IndexVector *symbols)
{
    uint64_t total = 0, largest = 0;
    FOR_EACH (id, symbols) {
        const Symbol *symbol = symbol_at(module, *id);
        uint32_t size = symbol->kind == SYMBOL_FUNCTION ? symbol->function.body_size : 0;
        total += size;
        largest = MAXIMUM(largest, size);
    }
    uint64_t useful = 1 + (total - largest) / INSTRUCTIONS_PER_THREAD;
    unsigned processors = useful > 1 ? count_processors() : 1;
    return (unsigned)MINIMUM(useful, processors);
}

static unsigned count_workers(const Pipeline *pipeline)
{
    const gcnc_options *options = pipeline->options;
    const ModulePlan *plan = pipeline->module->plan;
    const IndexVector *symbols = plan->stage == PLAN_FINISHED ? &plan->order : &plan->reached;
    if (symbols->count < 2 || options->debugging.trace)
        return 1;
    unsigned wanted = options->threads ? options->threads : count_useful_threads(pipeline->module, symbols);
    return MINIMUM(wanted, MINIMUM(symbols->count, MOST_THREADS));
}

/* Any thread may add a type to the module's arena, so only a lone worker can share its root. */
void open_crew(Crew *crew, const Pipeline *pipeline, Arena *root, Arena *scratch)
{
    unsigned count = count_workers(pipeline);
    *crew = (Crew){NEW_ARRAY(pipeline->module->arena, Worker, count), count, scratch};
    for (unsigned i = 0; i < count; i++)
        open_worker(&crew->workers[i], count == 1 ? root : NULL);
}

void close_crew(Crew *crew)
{
    for (unsigned i = 0; i < crew->count; i++)
        arena_destroy(&crew->workers[i].root);
}

/* Empties an arena and gives its memory to a sibling. */
static void hand_over(Arena *to, Arena *from)
{
    Failure *failure = to->failure;
    arena_reset(from);
    *to = *from;
    to->failure = failure;
    *from = (Arena){.failure = from->failure, .parent = from->parent};
}

void recycle_memory(Crew *crew, Arena *arena)
{
    if (crew->count == 1)
        hand_over(arena, &crew->workers[0].workspace.function);
}

static const Workspace *run_workers(WorkQueue *queue, Worker *workers, unsigned worker_count)
{
    for (unsigned i = 0; i < worker_count; i++)
        workers[i].queue = queue;
    unsigned started = 1; /* if the system gives fewer threads, those share the work */
    while (started < worker_count && start_elsewhere(&workers[started]))
        started++;
    work(&workers[0]);

    const Worker *earliest = NULL;
    for (unsigned i = 0; i < started; i++) {
        if (i)
            pthread_join(workers[i].thread, NULL);
        if (workers[i].has_failed && (!earliest || workers[i].function < earliest->function))
            earliest = &workers[i];
    }
    return earliest ? &earliest->workspace : NULL;
}

const Workspace *run_crew(Crew *crew, const Pipeline *pipeline, Task *task, const FunctionResults *results,
                          bool is_parallel)
{
    WorkQueue queue = {pipeline, task, results->items, results->count, 0};
    Arena *borrower = &crew->workers[0].workspace.scratch;
    if (crew->count == 1)
        hand_over(borrower, crew->scratch);
    const Workspace *failed =
        run_workers(&queue, crew->workers, is_parallel && results->count ? MINIMUM(crew->count, results->count) : 1);
    if (crew->count == 1)
        hand_over(crew->scratch, borrower);
    return failed;
}
