/* Runs the work-groups of a grid with the results of running them in order.
 *
 * A long launch is shared out over threads on speculation. Each thread notes the bytes that it reads and writes. If one
 * wrote what another used, or anything else shows the order to matter, the buffers are put back and the groups run in
 * order after all. So values, statistics and messages never depend on the number of threads. */
#include "sim/checks.h"
#include <pthread.h>

enum {
    MOST_THREADS = 64,
    SAMPLED_INSTRUCTIONS = 20000,
    LEAST_SHARED_INSTRUCTIONS = 400000,
    COPIED_BYTES_PER_INSTRUCTION = 16
};

typedef struct {
    Failure failure;
    Arena arena;
    Buffer messages;
    Launch launch;
    Machine machine;
    uint64_t first, end;
    pthread_t thread;
    bool has_started, has_finished;
} Worker;

static void run_numbered_group(Machine *machine, uint64_t number)
{
    for (unsigned axis = 0; axis < 3; number /= machine->groups[axis++])
        machine->group[axis] = (uint32_t)(number % machine->groups[axis]);
    run_work_group(machine);
}

static size_t footprint_words(const Region *region)
{
    return region->writable.end ? region->size / 64 + 2 : 0;
}

static void *run_worker(void *argument)
{
    Worker *worker = argument;
    Machine *machine = &worker->machine;
    if (setjmp(worker->failure.escape))
        return NULL;
    prepare_launch(machine);
    for (Region *region = machine->regions; region < machine->regions + machine->region_count; region++)
        for (unsigned stores = 0; stores < 2 && region->writable.end; stores++)
            region->footprints[stores] = NEW_ZEROS(machine->arena, uint64_t, footprint_words(region));
    for (uint64_t number = worker->first; number < worker->end && !machine->depends_on_order; number++)
        run_numbered_group(machine, number);
    worker->has_finished = !machine->depends_on_order;
    return NULL;
}

static void start_worker(const Machine *machine, Worker *worker, uint64_t first, uint64_t end)
{
    *worker = (Worker){.arena.failure = &worker->failure,
                       .messages.arena = &worker->arena,
                       .launch = *machine->launch,
                       .first = first,
                       .end = end};
    worker->machine = (Machine){
        .arena = &worker->arena, .messages = &worker->messages, .launch = &worker->launch, .object = machine->object};
    worker->has_started = pthread_create(&worker->thread, NULL, run_worker, worker) == 0;
}

static bool footprints_collide(const Worker *workers, unsigned count, unsigned slot)
{
    for (size_t word = 0; word < footprint_words(&workers->machine.regions[slot]); word++) {
        uint64_t used = 0, written = 0;
        for (unsigned i = 0; i < count; i++) {
            uint64_t *const *own = workers[i].machine.regions[slot].footprints;
            if (own[true][word] & used || own[false][word] & written)
                return true;
            used |= own[false][word] | own[true][word];
            written |= own[true][word];
        }
    }
    return false;
}

/* A new warning would have to name the first wave that drew it. */
static bool has_new_warning(const Machine *machine, const Worker *worker)
{
    FOR_EACH (offset, &worker->machine.warned_offsets)
        if (!integer_map_get(&machine->warned, *offset))
            return true;
    return false;
}

static bool workers_were_independent(const Machine *machine, const Worker *workers, unsigned count)
{
    uint64_t instructions = machine->statistics.instructions;
    for (const Worker *worker = workers; worker < workers + count; worker++) {
        if (!worker->has_finished || has_new_warning(machine, worker))
            return false;
        instructions += worker->machine.statistics.instructions;
    }
    for (unsigned slot = 0; slot < machine->region_count; slot++)
        if (footprints_collide(workers, count, slot))
            return false;
    return instructions <= machine->instruction_limit;
}

static bool run_on_threads(Machine *machine, uint64_t first, uint64_t end)
{
    unsigned count = (unsigned)MINIMUM(MINIMUM(machine->launch->threads, MOST_THREADS), end - first);
    Worker *workers = NEW_ARRAY(machine->arena, Worker, count);
    void **saved = NEW_ZEROS(machine->arena, void *, machine->region_count);
    for (unsigned slot = 0; slot < machine->region_count; slot++)
        if (machine->regions[slot].writable.end)
            saved[slot] = arena_copy(machine->arena, machine->regions[slot].bytes, machine->regions[slot].size);
    uint64_t share = (end - first) / count;
    for (unsigned i = 0; i < count; i++)
        start_worker(machine, &workers[i], first + i * share, i + 1 == count ? end : first + (i + 1) * share);
    for (unsigned i = 0; i < count; i++)
        if (workers[i].has_started)
            pthread_join(workers[i].thread, NULL);
    bool holds = workers_were_independent(machine, workers, count);
    for (Worker *worker = workers; worker < workers + count; worker++) {
        if (holds) {
            machine->statistics.waves += worker->machine.statistics.waves;
            machine->statistics.instructions += worker->machine.statistics.instructions;
            add_timing(machine, &worker->machine);
        }
        arena_destroy(&worker->arena);
    }
    for (unsigned slot = 0; slot < machine->region_count && !holds; slot++)
        if (saved[slot])
            memcpy(machine->regions[slot].bytes, saved[slot], machine->regions[slot].size);
    return holds;
}

static bool buffers_overlap(const Machine *machine)
{
    const Region *end = machine->regions + machine->region_count;
    for (const Region *a = machine->regions; a < end; a++)
        for (const Region *b = a + 1; b < end; b++)
            if ((uintptr_t)a->bytes < (uintptr_t)b->bytes + b->size &&
                (uintptr_t)b->bytes < (uintptr_t)a->bytes + a->size)
                return true;
    return false;
}

static bool threads_may_gain(const Machine *machine, uint64_t done, uint64_t total)
{
    if (machine->launch->threads < 2 || total - done < 2 || machine->launch->trace || machine->depends_on_order)
        return false;
    double instructions = (double)machine->statistics.instructions / (double)done * (double)(total - done), bytes = 0;
    for (unsigned slot = 0; slot < machine->region_count; slot++)
        bytes += (double)machine->regions[slot].size;
    return instructions > LEAST_SHARED_INSTRUCTIONS + bytes / COPIED_BYTES_PER_INSTRUCTION && !buffers_overlap(machine);
}

void run_grid(Machine *machine)
{
    uint64_t total, number = 0;
    if (__builtin_mul_overflow((uint64_t)machine->groups[0] * machine->groups[1], machine->groups[2], &total))
        total = UINT64_MAX;
    while (number < total && machine->statistics.instructions < SAMPLED_INSTRUCTIONS)
        run_numbered_group(machine, number++);
    if (!threads_may_gain(machine, number, total) || !run_on_threads(machine, number, total))
        while (number < total)
            run_numbered_group(machine, number++);
    machine->statistics.cycles = total_cycles(machine);
}
