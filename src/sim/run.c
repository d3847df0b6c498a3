/* The main loop: within a work-group, each wave runs until it blocks or its turn is over. */
#include "sim/checks.h"
#include <inttypes.h>

/* A turn is short, so that a wave that spins on another's flag soon lets it run. */
enum { TURN_LENGTH = 2048 };

/* What an instruction's arithmetic and the numbers of its registers depend on. */
static inline uint64_t context_of(const Wave *wave, uint32_t mode_mask, const Step *known)
{
    uint64_t context = wave->mode & mode_mask;
    if (UNLIKELY(context & MODE_INDEX_VGPRS || known->behaviour & (DOES_INDEX_SOURCE | DOES_INDEX_DESTINATION)))
        context |= (uint64_t)wave->registers.scalars[REGISTER_M0] << 32;
    return context;
}

static Step *find_step(Wave *wave, uint32_t mode_mask)
{
    Machine *machine = wave->machine;
    ImageRange code = machine->object->code;
    uint64_t offset = wave->pc - slot_address(SLOT_IMAGE), word = (offset - code.start) / 4;
    if (UNLIKELY(word >= (code.end - code.start) / 4 || offset % 4))
        fault(wave, NO_LANE, NULL, "goes on at 0x%" PRIx64 ", which is not code [bounds]", wave->pc);
    Step **link = &machine->steps[word];
    if (UNLIKELY(!*link))
        *link = decode_step(wave, offset, wave->mode & mode_mask & ~(uint32_t)MODE_INDEX_VGPRS);
    uint64_t context = context_of(wave, mode_mask, *link);
    while (UNLIKELY((*link)->context != context)) {
        link = &(*link)->variant;
        if (!*link)
            *link = decode_step(wave, offset, context);
    }
    return *link;
}

/* Mostly it is the one that came after the last step the last time. */
static inline Step *fetch_step(Wave *wave, uint32_t mode_mask, Step *last)
{
    Step *guess = last ? last->successor : NULL;
    if (LIKELY(guess && guess->offset == wave->pc - slot_address(SLOT_IMAGE) &&
               guess->context == context_of(wave, mode_mask, guess)))
        return guess;
    Step *step = find_step(wave, mode_mask);
    if (last)
        last->successor = step;
    return step;
}

__attribute__((noinline)) static void execute_watched(Wave *wave, Step *step, bool is_traced)
{
    uint64_t exec = is_traced ? exec_of(wave) : 0;
    if (wave->waits)
        check_waits(wave, step);
    if (wave->hazards)
        check_hazards(wave, step);
    if (wave->undefined)
        execute_with_twins(wave, step);
    else
        step->execute(wave, step);
    if (wave->timeline)
        time_step(wave, step);
    if (is_traced)
        trace_step(wave, exec);
}

static void take_turn(Wave *wave)
{
    Machine *machine = wave->machine;
    const Launch *launch = machine->launch;
    uint32_t mode_mask = MODE_ARITHMETIC | (wave_has(wave, FEATURE_VGPR_HIGH_BITS) ? 0xff << MODE_VGPR_HIGH_BITS_SHIFT
                                            : wave_has(wave, FEATURE_VGPR_INDEX_MODE) ? MODE_INDEX_VGPRS
                                                                                      : 0);
    bool is_traced = launch->trace && machine->statistics.waves + wave->index == launch->traced_wave;
    bool is_watched = machine->checks || machine->timing || is_traced;
    uint64_t limit = machine->instruction_limit;
    if (machine->statistics.instructions >= limit)
        fault(wave, NO_LANE, NULL, "the launch has not ended after %" PRIu64 " instructions [limit]", limit);
    uint64_t turn_end = MINIMUM(machine->statistics.instructions + TURN_LENGTH, limit);
    Step *step = NULL;
    while (wave->state == WAVE_RUNNING && machine->statistics.instructions < turn_end) {
        step = fetch_step(wave, mode_mask, step);
        wave->step = step;
        wave->pc += step->size;
        machine->statistics.instructions++;
        if (is_watched)
            execute_watched(wave, step, is_traced);
        else
            step->execute(wave, step);
    }
}

void signal_barrier(Wave *wave)
{
    if (wave->barriers_signalled > wave->barriers_passed)
        fault(wave, NO_LANE, NULL, "signals the barrier again without having waited for it [barrier]");
    wave->barriers_signalled++;
    note_barrier_signal(wave);
    time_barrier_signal(wave);
}

void wait_at_barrier(Wave *wave)
{
    wave->state = WAVE_AT_BARRIER;
}

/* Waves that have ended no longer count. */
static void advance_barrier(Machine *machine)
{
    bool is_complete = true;
    for (const Wave *wave = machine->waves; wave < machine->waves + machine->wave_count; wave++)
        is_complete &= wave->state == WAVE_ENDED || wave->barriers_signalled > machine->barriers_completed;
    if (is_complete) {
        machine->barriers_completed++;
        publish_lds_accesses(machine);
        time_barrier_completion(machine);
    }
    for (Wave *wave = machine->waves; wave < machine->waves + machine->wave_count; wave++) {
        if (wave->state == WAVE_AT_BARRIER && wave->barriers_passed < machine->barriers_completed) {
            wave->barriers_passed++;
            time_barrier_release(wave);
            wave->state = WAVE_RUNNING;
        }
    }
}

static Wave *first_wave_in(Machine *machine, WaveState state)
{
    for (unsigned i = 0; i < machine->wave_count; i++)
        if (machine->waves[i].state == state)
            return &machine->waves[i];
    return NULL;
}

void run_work_group(Machine *machine)
{
    start_work_group(machine);
    while (first_wave_in(machine, WAVE_RUNNING)) {
        for (unsigned i = 0; i < machine->wave_count; i++)
            if (machine->waves[i].state == WAVE_RUNNING)
                take_turn(&machine->waves[i]);
        advance_barrier(machine);
    }
    Wave *stuck = first_wave_in(machine, WAVE_AT_BARRIER);
    if (stuck)
        fault(stuck, NO_LANE, NULL, "waits for a barrier that not every wave will signal [deadlock]");
    machine->statistics.waves += machine->wave_count;
    time_work_group(machine);
}
