/* Named barriers, at which some of a group's waves meet. Each counts signals, and completes when it has one for each
 * member. A wave waits for the barrier that it has joined, and goes on if that has completed since it last did. */
#include "sim/execute/named_barriers.h"
#include "sim/check/checks.h"

enum { NUMBER_MASK = 0x3f, COUNT_SHIFT = 16, COUNT_MASK = 0x7f };

static uint32_t fields_of(const Wave *wave, const Step *step)
{
    return (uint32_t)read_scalar(wave, step, step->instruction.sources[0], 1);
}

/* Barrier 0 is no barrier, and nothing is done to it. */
static unsigned number_of(const Wave *wave, uint32_t fields)
{
    enum { COUNT_BIT = 14, GRANULE = 4 };
    unsigned number = fields & NUMBER_MASK;
    unsigned allocated = GRANULE * descriptor_field(wave->machine->kernel.descriptor.resources_3, COUNT_BIT, 3);
    if (number > MINIMUM(allocated, MOST_NAMED_BARRIERS) || !wave_has(wave, FEATURE_NAMED_BARRIERS))
        fault(wave, NO_LANE, NULL, "uses named barrier %u, which the kernel does not have [barrier]", number);
    return number;
}

/* The race checks know only barriers of the whole group, so it counts as one of those. */
static void complete_if_full(Group *group, unsigned number)
{
    NamedBarrier *barrier = &group->named_barriers[number];
    if (!number || !barrier->signals || barrier->signals < barrier->members)
        return;
    barrier->signals = 0;
    FOR_EACH_WAVE (wave, group) {
        wave->has_named_barrier_completed |= wave->joined_barrier == number;
        if (wave->state == WAVE_AT_NAMED_BARRIER && wave->has_named_barrier_completed)
            wave->state = WAVE_RUNNING;
        if (wave->joined_barrier != number)
            note_barrier_signal(wave);
    }
    publish_lds_accesses(group);
    order_accesses_of_group(group->waves->machine, group);
}

void start_named_barrier(Wave *wave, const Step *step)
{
    uint32_t fields = fields_of(wave, step);
    wave->group->named_barriers[number_of(wave, fields)] =
        (NamedBarrier){.members = fields >> COUNT_SHIFT & COUNT_MASK};
}

void join_named_barrier(Wave *wave, const Step *step)
{
    wave->joined_barrier = number_of(wave, fields_of(wave, step));
    wave->has_named_barrier_completed = false;
}

void leave_named_barrier(Wave *wave, const Step *step)
{
    (void)step;
    unsigned number = wave->joined_barrier;
    NamedBarrier *barrier = &wave->group->named_barriers[number];
    barrier->members -= barrier->members > 0;
    wave->joined_barrier = 0;
    wave->registers.scalars[REGISTER_SCC] = !barrier->members;
    complete_if_full(wave->group, number);
}

void signal_named_barrier(Wave *wave, const Step *step)
{
    uint32_t fields = fields_of(wave, step), members = fields >> COUNT_SHIFT & COUNT_MASK;
    unsigned number = number_of(wave, fields);
    NamedBarrier *barrier = &wave->group->named_barriers[number];
    barrier->members = members ? members : barrier->members;
    if (number && !barrier->members)
        fault(wave, NO_LANE, NULL, "signals named barrier %u, which has no members [barrier]", number);
    barrier->signals++;
    note_barrier_signal(wave);
    complete_if_full(wave->group, number);
}

/* A wave that has to wait runs the instruction again. */
void wait_at_named_barrier(Wave *wave, const Step *step)
{
    if (wave->joined_barrier && !wave->has_named_barrier_completed) {
        wave->pc -= step->size;
        wave->state = WAVE_AT_NAMED_BARRIER;
    }
    wave->has_named_barrier_completed = false;
}
