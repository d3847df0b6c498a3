/* Checks that a wait covers each result before it is used, and each late-read source before it is overwritten.
 *
 * A memory instruction takes a ticket from each counter that it raises. Waiting until N are left retires all but the N
 * youngest tickets, provided that none of those outstanding may complete out of order; otherwise only 0 helps. */
#include "sim/checks.h"

#define FEATURE_STORE_COUNTER FROM(GFX101)
#define FEATURE_SCALAR_COUNTER FROM(GFX120)
#define FEATURE_FLAT_IN_ORDER FROM(GFX101)
#define FEATURE_LOADS_WRITE_IN_ORDER UP_TO(GFX115)
#define FEATURE_LATE_STORE_DATA GFX6
#define FEATURE_TRANSLATION_COUNTER GFX125
#define FEATURE_BARRIER_NEEDS_IDLE UP_TO(GFX908)

typedef struct {
    Ticket write[2], read;
    const Step *writer, *reader;
} Claims;

struct Waits {
    uint32_t issued[COUNTER_COUNT], retired[COUNTER_COUNT], last_unordered[COUNTER_COUNT];
    const Step *youngest[COUNTER_COUNT];
    bool is_claimed[REGISTER_COUNT];
    Claims claims[REGISTER_COUNT];
};

static bool returns_out_of_order(const Step *step)
{
    return step->meaning->unit != UNIT_LDS && step->meaning->unit != UNIT_VECTOR_MEMORY;
}

static bool is_flat(const Step *step)
{
    return describe(step->instruction.opcode)->format == FORMAT_FLAT;
}

static unsigned vector_memory_counters(const Machine *machine, const Step *step)
{
    if (step->behaviour & DOES_RUN_ASYNCHRONOUSLY)
        return 1u << COUNTER_ASYNC;
    if (name_has(&step->meaning->name, "prefetch"))
        return 0;
    bool only_stores =
        step->behaviour & DOES_STORE ? !step->writes.count : shape_is(step->meaning->name.shape, "wb wbinv");
    Counter counter = only_stores && machine_has(machine, FEATURE_STORE_COUNTER) ? COUNTER_STORE : COUNTER_LOAD;
    return 1u << counter | (unsigned)is_flat(step) << COUNTER_LDS;
}

unsigned counters_raised(const Machine *machine, const Step *step)
{
    Unit unit = step->meaning->unit;
    if (unit == UNIT_VECTOR_MEMORY)
        return vector_memory_counters(machine, step);
    if (unit == UNIT_LDS)
        return 1u << COUNTER_LDS;
    if (unit == UNIT_SCALAR_MEMORY ? name_has(&step->meaning->name, "prefetch")
                                   : !shape_is(step->meaning->name.shape, "sendmsg* barrier_signal_isfirst"))
        return 0;
    return 1u << (machine_has(machine, FEATURE_SCALAR_COUNTER) ? COUNTER_SCALAR : COUNTER_LDS);
}

/* The largest count that a wait can name. The hardware never has more outstanding, so it means "do not wait". */
static unsigned capacity_of(const Wave *wave, Counter counter)
{
    switch (counter) {
    case COUNTER_LOAD: return wave_has(wave, UP_TO(GFX8)) ? 15 : 63;
    case COUNTER_LDS: return wave_has(wave, UP_TO(GFX950)) ? 15 : 63;
    case COUNTER_SCALAR: return 31;
    case COUNTER_EXPORT: return 7;
    default: return 63;
    }
}

static const char *name_of_counter(const Wave *wave, Counter counter)
{
    static const char *const names[COUNTER_COUNT][2] = {
        {"vmcnt", "loadcnt"}, {"vscnt", "storecnt"}, {"lgkmcnt", "dscnt"},    {"lgkmcnt", "kmcnt"},
        {"expcnt", "expcnt"}, {"xcnt", "xcnt"},      {"asynccnt", "asynccnt"}};
    return names[counter][wave_has(wave, FEATURE_SCALAR_COUNTER)];
}

void start_waits(Wave *wave)
{
    if (!(wave->machine->checks & (CHECK_WAITS | CHECK_RACES)))
        return;
    if (!wave->waits)
        wave->waits = NEW_ARRAY(wave->machine->arena, struct Waits, 1);
    memset(wave->waits, 0, offsetof(struct Waits, claims));
}

Ticket latest_ticket(const Wave *wave, Counter counter)
{
    return (Ticket){counter, wave->waits->issued[counter]};
}

uint32_t retired_tickets(const Wave *wave, Counter counter)
{
    return wave->waits->retired[counter];
}

static bool is_pending(const Wave *wave, Ticket ticket)
{
    return ticket.number > wave->waits->retired[ticket.counter];
}

static void retire(struct Waits *waits, Counter counter, unsigned allowed)
{
    if (waits->issued[counter] - waits->retired[counter] > allowed &&
        (!allowed || waits->last_unordered[counter] <= waits->retired[counter]))
        waits->retired[counter] = waits->issued[counter] - allowed;
}

void wait_for_counter(Wave *wave, Counter counter, unsigned allowed)
{
    if (allowed >= capacity_of(wave, counter))
        return;
    if (wave->waits)
        retire(wave->waits, counter, allowed);
    if (wave->timeline)
        time_counter_wait(wave, counter, allowed);
}

static Ticket take_ticket(Wave *wave, const Step *step, Counter counter, bool is_unordered)
{
    struct Waits *waits = wave->waits;
    waits->issued[counter]++;
    waits->youngest[counter] = step;
    if (is_unordered)
        waits->last_unordered[counter] = waits->issued[counter];
    retire(waits, counter, capacity_of(wave, counter));
    return latest_ticket(wave, counter);
}

void refuse_early_use(const Wave *wave, const char *action, const char *object, Ticket ticket, const Step *earlier)
{
    const struct Waits *waits = wave->waits;
    bool needs_zero = waits->last_unordered[ticket.counter] > waits->retired[ticket.counter];
    if (wave->machine->checks & CHECK_WAITS && is_pending(wave, ticket))
        fault(wave, NO_LANE, earlier, "%s %s too early: it needs a wait for %s(%u) [wait]", action, object,
              name_of_counter(wave, ticket.counter), needs_zero ? 0 : waits->issued[ticket.counter] - ticket.number);
}

/* Results of one kind that come back in order may overwrite each other. */
static bool writes_in_order(const Wave *wave, const Step *earlier, const Step *later)
{
    Unit unit = later->meaning->unit;
    if (earlier->meaning->unit != unit || is_flat(earlier) || is_flat(later))
        return false;
    return unit == UNIT_LDS || (unit == UNIT_VECTOR_MEMORY && wave_has(wave, FEATURE_LOADS_WRITE_IN_ORDER));
}

static void check_claims(Wave *wave, const Step *step, unsigned reg, bool is_write)
{
    Claims *claims = &wave->waits->claims[reg];
    bool is_awaited = is_pending(wave, claims->write[0]) || is_pending(wave, claims->write[1]);
    bool is_needed = is_pending(wave, claims->read);
    if (is_awaited && !(is_write && writes_in_order(wave, claims->writer, step)))
        for (unsigned i = 0; i < 2; i++)
            refuse_early_use(wave, is_write ? "overwrites" : "reads", register_name(wave->machine, reg),
                             claims->write[i], claims->writer);
    if (is_needed && is_write)
        refuse_early_use(wave, "overwrites", register_name(wave->machine, reg), claims->read, claims->reader);
    wave->waits->is_claimed[reg] = is_awaited || is_needed;
}

static Claims *claim(Wave *wave, unsigned reg)
{
    struct Waits *waits = wave->waits;
    if (!waits->is_claimed[reg])
        waits->claims[reg] = (Claims){0};
    waits->is_claimed[reg] = true;
    return &waits->claims[reg];
}

static void claim_source(Wave *wave, const Step *step, unsigned reg, Ticket ticket)
{
    Claims *claims = claim(wave, reg);
    claims->read = ticket;
    claims->reader = step;
}

static void issue(Wave *wave, const Step *step)
{
    bool is_unordered = returns_out_of_order(step) || (is_flat(step) && !wave_has(wave, FEATURE_FLAT_IN_ORDER));
    Ticket tickets[2] = {0};
    unsigned count = 0;
    FOR_EACH_BIT (counter, step->counters)
        tickets[count++] = take_ticket(wave, step, (Counter)counter, is_unordered);
    FOR_EACH_REGISTER (reg, &step->writes) {
        Claims *claims = claim(wave, reg);
        memcpy(claims->write, tickets, sizeof tickets);
        claims->writer = step;
    }
    Operand data = step->instruction.sources[SOURCE_DATA];
    if (wave_has(wave, FEATURE_LATE_STORE_DATA) && step->meaning->unit == UNIT_VECTOR_MEMORY &&
        step->behaviour & DOES_STORE) {
        Ticket ticket = take_ticket(wave, step, COUNTER_EXPORT, false);
        for (unsigned word = 0; word < data.size; word++)
            claim_source(wave, step, data.reg + word, ticket);
    }
}

void check_waits(Wave *wave, const Step *step)
{
    const bool *is_claimed = wave->waits->is_claimed;
    FOR_EACH_REGISTER (reg, &step->reads)
        if (is_claimed[reg])
            check_claims(wave, step, reg, false);
    FOR_EACH_REGISTER (reg, &step->writes)
        if (is_claimed[reg])
            check_claims(wave, step, reg, true);
    if (step->counters)
        issue(wave, step);
}
