/* The library's entry points, where failures land and become messages. */
#include "sim/memory.h"

struct Simulator {
    Failure failure;
    Arena own_arena, object_arena, launch_arena;
    CodeObject object;
    Buffer messages;
    Machine machine;
    bool is_running, is_constructed;
};

Simulator *simulator_create(void)
{
    Failure failure;
    if (setjmp(failure.escape))
        return NULL;
    Arena arena = {.failure = &failure};
    Simulator *simulator = NEW_ZEROS(&arena, Simulator, 1);
    simulator->own_arena = arena;
    simulator->object_arena = simulator->launch_arena =
        (Arena){.failure = &simulator->failure, .parent = &simulator->own_arena};
    return simulator;
}

void simulator_destroy(Simulator *simulator)
{
    Arena own_arena = simulator->own_arena;
    arena_destroy(&own_arena);
}

/* Leaves room for an error, so that it can be added when memory has run out. */
static void start_job(Simulator *simulator)
{
    arena_reset(&simulator->launch_arena);
    simulator->messages = (Buffer){.arena = &simulator->launch_arena};
    simulator->is_running = false;
    VECTOR_RESERVE(&simulator->launch_arena, &simulator->messages, 2 * sizeof simulator->failure.message);
    buffer_terminate(&simulator->messages);
}

/* A fault has written its own message. */
static void add_failure(Simulator *simulator)
{
    Buffer *messages = &simulator->messages;
    size_t room = messages->capacity - messages->count;
    if (simulator->failure.message[0] && room)
        snprintf(messages->items + messages->count, room, "error: %s\n", simulator->failure.message);
}

bool simulator_load(Simulator *simulator, const void *bytes, size_t size)
{
    if (setjmp(simulator->failure.escape)) {
        add_failure(simulator);
        return false;
    }
    simulator->object = (CodeObject){0};
    simulator->is_constructed = false;
    arena_reset(&simulator->object_arena);
    start_job(simulator);
    simulator->object = load_code_object(&simulator->object_arena, (String){bytes, size}, slot_address(SLOT_IMAGE));
    return true;
}

void *simulator_variable(Simulator *simulator, const char *name, size_t *size)
{
    const ImageSymbol *symbol = find_image_symbol(&simulator->object, string_of(name));
    if (!symbol || symbol->is_function)
        return NULL;
    *size = symbol->size;
    return simulator->object.image + symbol->offset;
}

uint64_t simulator_buffer_address(uint32_t index)
{
    return slot_address(SLOT_FIRST_BUFFER + index);
}

static void run_kernel(Simulator *simulator, const Launch *launch)
{
    simulator->machine = (Machine){.arena = &simulator->launch_arena,
                                   .messages = &simulator->messages,
                                   .launch = launch,
                                   .object = &simulator->object};
    start_job(simulator);
    prepare_launch(&simulator->machine);
    simulator->is_running = true;
    run_grid(&simulator->machine);
}

/* The runtime does so when it loads the code object. */
static void run_constructors(Simulator *simulator, uint32_t skipped_checks)
{
    Launch launch = {"amdgcn.device.init", .dimensions = 1, .groups = {1}, .block = {1},
                     .skipped_checks = skipped_checks};
    if (!simulator->is_constructed && find_image_symbol(&simulator->object, STRING("amdgcn.device.init.kd")))
        run_kernel(simulator, &launch);
    simulator->is_constructed = true;
}

LaunchOutcome simulator_launch(Simulator *simulator, const Launch *launch, LaunchStatistics *statistics)
{
    if (setjmp(simulator->failure.escape)) {
        add_failure(simulator);
        *statistics = simulator->machine.statistics;
        return simulator->is_running ? LAUNCH_FAULTED : LAUNCH_REFUSED;
    }
    run_constructors(simulator, launch->skipped_checks);
    run_kernel(simulator, launch);
    *statistics = simulator->machine.statistics;
    return LAUNCH_RAN;
}

const char *simulator_messages(const Simulator *simulator)
{
    return simulator->messages.items ? simulator->messages.items : "";
}
