/* The main loop: within a work-group, each wave runs until it blocks or its turn is over. */
#include "sim/check/checks.h"
#include "sim/host/host_calls.h"
#include "sim/timing/timing.h"
#include <inttypes.h>

/* A turn is short, so that a wave that spins on another's flag soon lets it run. */
enum { TURN_LENGTH = 2048 };

/* A group makes way for others when a wave has polled in vain in so many rounds, whatever its other waves do. One that
 * reads what others may write also does so after a long run, since not every kind of waiting is recognised. */
enum { MOST_POLLING_ROUNDS = 64, LONGEST_RUN = 1 << 20 };

/* What an instruction's arithmetic and the numbers of its registers depend on. */
static inline uint64_t context_of(const Wave *wave, uint32_t mode_mask, const Step *known)
{
    uint64_t context = wave->mode & mode_mask;
    if (UNLIKELY(context & MODE_INDEX_VGPRS || known->behaviour & (DOES_INDEX_SOURCE | DOES_INDEX_DESTINATION)))
        context |= (uint64_t)wave->registers.scalars[REGISTER_M0] << 32;
    return context;
}

/* The first of the steps at an offset. The others are its variants. */
static Step *first_step_at(Wave *wave, uint64_t offset, uint32_t mode_mask)
{
    Machine *machine = wave->machine;
    DecodedKernel *code = machine->code;
    uint32_t *number = integer_map_slot(machine->arena, &code->numbers, offset);
    if (UNLIKELY(!*number)) {
        VECTOR_PUSH(machine->arena, &code->steps,
                    decode_step(wave, offset, wave->mode & mode_mask & ~(uint32_t)MODE_INDEX_VGPRS));
        *number = code->steps.count;
    }
    return code->steps.items[*number - 1];
}

static Step *find_step(Wave *wave, uint32_t mode_mask)
{
    ByteRange code = wave->machine->object->code;
    uint64_t offset = wave->pc - image_address(wave->machine);
    if (UNLIKELY((offset - code.start) / 4 >= (code.end - code.start) / 4 || offset % 4))
        fault(wave, NO_LANE, NULL, "goes on at 0x%" PRIx64 ", which is not code [bounds]", wave->pc);
    Step *step = first_step_at(wave, offset, mode_mask);
    uint64_t context = context_of(wave, mode_mask, step);
    for (; UNLIKELY(step->context != context); step = step->variant)
        if (!step->variant)
            step->variant = decode_step(wave, offset, context);
    return step;
}

/* Mostly it is the one that came after the last step the last time. */
static inline Step *fetch_step(Wave *wave, uint64_t image, uint32_t mode_mask, Step *last)
{
    Step *guess = last ? last->successor : NULL;
    if (LIKELY(guess && guess->offset == wave->pc - image && guess->context == context_of(wave, mode_mask, guess)))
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
    const gcnc_sim_launch *launch = machine->launch;
    uint32_t mode_mask = MODE_ARITHMETIC | (wave_has(wave, FEATURE_VGPR_HIGH_BITS) ? 0xff << MODE_VGPR_HIGH_BITS_SHIFT
                                            : wave_has(wave, FEATURE_VGPR_INDEX_MODE) ? MODE_INDEX_VGPRS
                                                                                      : 0);
    bool is_traced = launch->is_traced && wave_number(wave) == launch->traced_wave;
    bool is_watched = machine->checks || wave->timeline || is_traced;
    uint64_t limit = machine->device->settings.instruction_limit, image = image_address(machine);
    if (machine->statistics.instructions >= limit)
        fault(wave, NO_LANE, NULL, "the launch has not ended after %" PRIu64 " instructions [limit]", limit);
    uint64_t turn_end = MINIMUM(machine->statistics.instructions + TURN_LENGTH, limit);
    Step *step = (Step *)wave->step;
    while (wave->state == WAVE_RUNNING && machine->statistics.instructions < turn_end) {
        step = fetch_step(wave, image, mode_mask, step);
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
    time_barrier_wait(wave);
}

/* Waves that have ended no longer count. */
static void advance_barrier(Machine *machine, Group *group)
{
    bool is_complete = true;
    FOR_EACH_WAVE (wave, group)
        is_complete &= wave->state == WAVE_ENDED || wave->barriers_signalled > group->barriers_completed;
    if (is_complete) {
        group->barriers_completed++;
        publish_lds_accesses(group);
        order_accesses_of_group(machine, group);
    }
    FOR_EACH_WAVE (wave, group) {
        if (wave->state == WAVE_AT_BARRIER && wave->barriers_passed < group->barriers_completed) {
            wave->barriers_passed++;
            wave->state = WAVE_RUNNING;
        }
    }
}

static Wave *first_wave_in(const Group *group, WaveState state)
{
    FOR_EACH_WAVE (wave, group)
        if (wave->state == state)
            return wave;
    return NULL;
}

static void run_round(Machine *machine, Group *group)
{
    FOR_EACH_WAVE (wave, group) {
        if (wave->state == WAVE_POLLING)
            wave->state = WAVE_RUNNING;
        if (wave->state == WAVE_RUNNING)
            take_turn(wave);
    }
    advance_barrier(machine, group);
}

bool run_group(Machine *machine, Group *group)
{
    uint64_t start = machine->statistics.instructions;
    group->has_synchronised = false;
    forget_vector_stores(machine);
    for (unsigned polling_rounds = 0;;) {
        run_round(machine, group);
        bool is_running = first_wave_in(group, WAVE_RUNNING), is_polling = first_wave_in(group, WAVE_POLLING);
        if (!is_running && !is_polling)
            break;
        if (!machine->parent && serve_host_calls(machine))
            continue;
        if (is_polling && (!is_running || ++polling_rounds == MOST_POLLING_ROUNDS))
            return false;
        if (group->has_synchronised && machine->statistics.instructions - start > LONGEST_RUN)
            return false;
    }
    Wave *stuck = first_wave_in(group, WAVE_AT_NAMED_BARRIER);
    if (stuck || (stuck = first_wave_in(group, WAVE_AT_BARRIER)))
        fault(stuck, NO_LANE, NULL, "waits for a barrier that not every wave will signal [deadlock]");
    return true;
}
