/* Checks that a wait covers each result before it is used, and each late-read source before it is overwritten.
 *
 * A memory instruction takes a ticket from each counter that it raises. Waiting until N are left retires all but the N
 * youngest tickets, provided that none of those outstanding may complete out of order; otherwise only 0 helps. */
#include "sim/check/checks.h"
#include "sim/check/classes.h"
#include "sim/timing/timing.h"

#define FEATURE_STORE_COUNTER FROM(GFX101)
#define FEATURE_SCALAR_COUNTER FROM(GFX120)
#define FEATURE_FLAT_IN_ORDER FROM(GFX101)
#define FEATURE_LOADS_WRITE_IN_ORDER UP_TO(GFX117)
#define FEATURE_LATE_STORE_DATA GFX6
#define FEATURE_TRANSLATION_COUNTER GFX125
#define FEATURE_BARRIER_NEEDS_IDLE UP_TO(GFX908)
#define FEATURE_SYSTEM_STORES_NEED_IDLE GFX120
#define FEATURE_UNORDERED_CACHE_OPERATIONS GFX125

enum { CACHE_SCOPE_DEVICE = 2, CACHE_SCOPE_SYSTEM = 3 };

typedef struct {
    Ticket write[2], read;
    const Step *writer, *reader;
} Claims;

typedef struct {
    uint64_t address;
    Ticket ticket;
    const Step *step;
} ScalarLoad;

enum { REMEMBERED_LOADS = 16 };

struct Waits {
    uint32_t issued[COUNTER_COUNT], retired[COUNTER_COUNT], last_unordered[COUNTER_COUNT];
    const Step *youngest[COUNTER_COUNT]; /* other than operations on a cache, which nothing waits for */
    uint32_t youngest_number[COUNTER_COUNT];
    uint32_t translations[COUNTER_SCALAR + 1][64]; /* the xcnt ticket that went with each recent one of the others */
    Ticket scratch_store;
    const Step *scratch_storer;
    Ticket invalidation; /* the latest that accesses may overtake */
    const Step *invalidator;
    ScalarLoad scalar_loads[REMEMBERED_LOADS];
    unsigned scalar_load_count;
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

static bool is_translated(const Wave *wave, const Step *step)
{
    return step->classes & (VMEM | SMEM) && step->behaviour & (DOES_LOAD | DOES_STORE) &&
           wave_has(wave, FEATURE_TRANSLATION_COUNTER);
}

static unsigned vector_memory_counters(const Machine *machine, const Step *step)
{
    if (step->behaviour & DOES_RUN_ASYNCHRONOUSLY)
        return 1u << (describe(step->instruction.opcode)->format == FORMAT_TENSOR ? COUNTER_TENSOR : COUNTER_ASYNC);
    if (name_has(&step->meaning->name, "prefetch"))
        return 0;
    bool only_stores =
        step->behaviour & DOES_STORE ? !step->writes.count : shape_is(step->meaning->name.shape, "wb wbinv");
    WaitCounter counter = only_stores && machine_has(machine, FEATURE_STORE_COUNTER) ? COUNTER_STORE : COUNTER_LOAD;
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
static unsigned capacity_of(const Wave *wave, WaitCounter counter)
{
    switch (counter) {
    case COUNTER_LOAD: return wave_has(wave, UP_TO(GFX8)) ? 15 : 63;
    case COUNTER_LDS: return wave_has(wave, UP_TO(GFX950)) ? 15 : 63;
    case COUNTER_SCALAR: return 31;
    case COUNTER_EXPORT: return 7;
    default: return 63;
    }
}

static const char *name_of_counter(const Wave *wave, WaitCounter counter)
{
    static const char *const names[COUNTER_COUNT][2] = {
        {"vmcnt", "loadcnt"}, {"vscnt", "storecnt"}, {"lgkmcnt", "dscnt"},     {"lgkmcnt", "kmcnt"},
        {"expcnt", "expcnt"}, {"xcnt", "xcnt"},      {"asynccnt", "asynccnt"}, {"tensorcnt", "tensorcnt"}};
    return names[counter][wave_has(wave, FEATURE_SCALAR_COUNTER)];
}

void start_waits(Wave *wave)
{
    if (!(wave->machine->checks & (CHECK_WAITS | CHECK_RACES)))
        return;
    if (!wave->waits)
        wave->waits = NEW_ARRAY(wave->machine->launch_arena, struct Waits, 1);
    memset(wave->waits, 0, offsetof(struct Waits, claims));
}

Ticket latest_ticket(const Wave *wave, WaitCounter counter)
{
    return (Ticket){counter, wave->waits->issued[counter]};
}

uint32_t retired_tickets(const Wave *wave, WaitCounter counter)
{
    return wave->waits->retired[counter];
}

static bool is_pending(const Wave *wave, Ticket ticket)
{
    return ticket.number > wave->waits->retired[ticket.counter];
}

static void retire(struct Waits *waits, WaitCounter counter, unsigned allowed)
{
    if (waits->issued[counter] - waits->retired[counter] > allowed &&
        (!allowed || waits->last_unordered[counter] <= waits->retired[counter]))
        waits->retired[counter] = waits->issued[counter] - allowed;
}

/* Addresses are translated in order, and before their access completes. */
static void retire_translations(struct Waits *waits, uint32_t latest)
{
    waits->retired[COUNTER_TRANSLATION] = MAXIMUM(waits->retired[COUNTER_TRANSLATION], latest);
}

void wait_for_counter(Wave *wave, WaitCounter counter, unsigned allowed)
{
    if (allowed >= capacity_of(wave, counter))
        return;
    if (wave->waits)
        retire(wave->waits, counter, allowed);
    if (wave->waits && counter <= COUNTER_SCALAR && wave_has(wave, FEATURE_TRANSLATION_COUNTER))
        retire_translations(wave->waits, wave->waits->translations[counter][wave->waits->retired[counter] % 64]);
    if (wave->timeline)
        time_counter_wait(wave, counter, allowed);
}

static Ticket take_ticket(Wave *wave, const Step *step, WaitCounter counter, bool is_unordered)
{
    struct Waits *waits = wave->waits;
    waits->issued[counter]++;
    if (!(step->classes & VMEM) || step->behaviour & (DOES_LOAD | DOES_STORE)) {
        waits->youngest[counter] = step;
        waits->youngest_number[counter] = waits->issued[counter];
    }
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

/* Only a load's first byte counts, since the rest may be a widening. */
void claim_scalar_memory(const Wave *wave, uint64_t address)
{
    struct Waits *waits = wave->waits;
    if (waits)
        waits->scalar_loads[waits->scalar_load_count++ % REMEMBERED_LOADS] =
            (ScalarLoad){address, latest_ticket(wave, trailing_zeros(wave->step->counters)), wave->step};
}

void check_scalar_claims(const Wave *wave, uint64_t address, unsigned size)
{
    const struct Waits *waits = wave->waits;
    for (unsigned age = 1; age <= MINIMUM(waits->scalar_load_count, REMEMBERED_LOADS); age++) {
        const ScalarLoad *load = &waits->scalar_loads[(waits->scalar_load_count - age) % REMEMBERED_LOADS];
        if (!is_pending(wave, load->ticket))
            return;
        if (load->address - address < size)
            refuse_early_use(wave, "overwrites", "what a scalar load reads", load->ticket, load->step);
    }
}

/* Such loads may overwrite each other. */
static bool writes_in_order(const Wave *wave, const Step *earlier, const Step *later)
{
    bool may_reach_lds = (is_flat(earlier) || is_flat(later)) && wave_has(wave, FROM(GFX900));
    return earlier->classes & later->classes & VMEM && !may_reach_lds && wave_has(wave, FEATURE_LOADS_WRITE_IN_ORDER);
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
    if (is_needed && is_write && claims->read.counter == COUNTER_TRANSLATION &&
        step->classes & claims->reader->classes & VMEM)
        retire_translations(wave->waits, claims->read.number);
    else if (is_needed && is_write)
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

static void claim_store_data(Wave *wave, const Step *step)
{
    Operand data = step->instruction.sources[SOURCE_DATA];
    Ticket ticket = take_ticket(wave, step, COUNTER_EXPORT, false);
    for (unsigned word = 0; word < data.size; word++)
        claim_source(wave, step, data.reg + word, ticket);
}

/* An access may be replayed until its address has been translated. */
static void claim_replayed_sources(Wave *wave, const Step *step, Ticket own)
{
    enum { MODE_REPLAYS_GROUPS = 1 << 25 };
    struct Waits *waits = wave->waits;
    if (step->classes & VMEM && !(wave->mode & MODE_REPLAYS_GROUPS) && wave->machine->checks & CHECK_WAITS)
        fault(wave, NO_LANE, NULL, "accesses memory before bit 25 of MODE is set [wait]");
    if (step->behaviour & DOES_LOAD && step->behaviour & DOES_STORE)
        refuse_early_use(wave, "starts", "an atomic", latest_ticket(wave, COUNTER_TRANSLATION),
                         waits->youngest[COUNTER_TRANSLATION]);
    Ticket ticket = take_ticket(wave, step, COUNTER_TRANSLATION, step->classes & SMEM);
    if (own.counter <= COUNTER_SCALAR)
        waits->translations[own.counter][own.number % 64] = ticket.number;
    FOR_EACH_REGISTER (reg, &step->reads)
        claim_source(wave, step, reg, ticket);
}

/* Before gfx9, flat instructions also serve for memory that is known to be global. */
static bool is_global_only(const Wave *wave, const Step *step)
{
    if (!is_flat(step) || !wave_has(wave, UP_TO(GFX8)))
        return false;
    const uint32_t *high_words = row_of(wave, step->instruction.sources[SOURCE_ADDRESS].reg + 1u);
    FOR_EACH_BIT (lane, exec_of(wave))
        if (high_words[lane] == SHARED_APERTURE >> 32)
            return false;
    return true;
}

static void issue(Wave *wave, const Step *step)
{
    unsigned counters = is_global_only(wave, step) ? 1u << COUNTER_LOAD : step->counters, count = 0;
    bool is_unordered =
        returns_out_of_order(step) || (count_ones(counters) > 1 && !wave_has(wave, FEATURE_FLAT_IN_ORDER));
    Ticket tickets[2] = {0};
    FOR_EACH_BIT (counter, counters)
        tickets[count++] = take_ticket(wave, step, (WaitCounter)counter, is_unordered);
    FOR_EACH_REGISTER (reg, &step->writes) {
        Claims *claims = claim(wave, reg);
        memcpy(claims->write, tickets, sizeof tickets);
        claims->writer = step;
    }
    if (step->classes & VMEM && step->behaviour & DOES_STORE && wave_has(wave, FEATURE_LATE_STORE_DATA))
        claim_store_data(wave, step);
    if (step->behaviour & DOES_STORE && describe(step->instruction.opcode)->format == FORMAT_SCRATCH) {
        wave->waits->scratch_store = tickets[0];
        wave->waits->scratch_storer = step;
    }
    if (is_translated(wave, step))
        claim_replayed_sources(wave, step, tickets[0]);
}

static Ticket youngest_access(const Wave *wave, WaitCounter counter)
{
    return (Ticket){counter, wave->waits->youngest_number[counter]};
}

/* The instructions that need more than their registers to be ready. */
static void check_quiet(const Wave *wave, const Step *step)
{
    const struct Waits *waits = wave->waits;
    if (step->classes & VGPR_RELEASE)
        refuse_early_use(wave, "releases", "the VGPRs", waits->scratch_store, waits->scratch_storer);
    if (step->instruction.opcode == S_BARRIER && wave_has(wave, FEATURE_BARRIER_NEEDS_IDLE))
        for (WaitCounter counter = 0; counter < COUNTER_COUNT; counter++)
            refuse_early_use(wave, "reaches", "the barrier", youngest_access(wave, counter), waits->youngest[counter]);
}

static void warn_unless_idle(const Wave *wave, WaitCounter counter, const char *text)
{
    if (is_pending(wave, youngest_access(wave, counter)) && wave->machine->checks & CHECK_WAITS)
        warn_of_erratum(wave, wave->waits->youngest[counter], text);
}

static unsigned cache_scope(const Step *step)
{
    return step->instruction.control.memory.cache >> CACHE_SCOPE_SHIFT & 3;
}

/* On gfx1250, nothing but a wait orders accesses with a write-back or an invalidation. */
static void check_unordered_caches(const Wave *wave, const Step *step)
{
    struct Waits *waits = wave->waits;
    Opcode opcode = step->instruction.opcode;
    if (step->behaviour & DOES_LOAD && is_pending(wave, waits->invalidation) && wave->machine->checks & CHECK_WAITS)
        warn_of_erratum(wave, waits->invalidator, "a load may overtake an invalidation that has no wait after it");
    if (cache_scope(step) < CACHE_SCOPE_DEVICE)
        return;
    if (opcode == GLOBAL_WB || opcode == GLOBAL_WBINV)
        for (WaitCounter counter = COUNTER_LOAD; counter <= COUNTER_STORE; counter++)
            warn_unless_idle(wave, counter, "a write-back may overtake an access that has no wait after it");
    if (opcode == GLOBAL_INV || opcode == GLOBAL_WBINV) {
        waits->invalidation = latest_ticket(wave, trailing_zeros(step->counters));
        waits->invalidation.number++;
        waits->invalidator = step;
    }
}

/* The vector memory instructions that must not pass earlier ones. */
static void check_cache_order(const Wave *wave, const Step *step)
{
    Opcode opcode = step->instruction.opcode;
    bool is_plain_store = (step->behaviour & (DOES_LOAD | DOES_STORE)) == DOES_STORE;
    if (opcode == BUFFER_GL0_INV || opcode == BUFFER_GL1_INV)
        refuse_early_use(wave, "invalidates", "a cache", youngest_access(wave, COUNTER_LOAD),
                         wave->waits->youngest[COUNTER_LOAD]);
    if (wave_has(wave, FEATURE_SYSTEM_STORES_NEED_IDLE) && is_plain_store && cache_scope(step) == CACHE_SCOPE_SYSTEM)
        FOR_EACH_BIT (counter, 1 << COUNTER_LOAD | 1 << COUNTER_STORE | 1 << COUNTER_SCALAR)
            warn_unless_idle(wave, (WaitCounter)counter,
                             "a store at the system's scope does not wait for earlier accesses");
    if (wave_has(wave, FEATURE_UNORDERED_CACHE_OPERATIONS))
        check_unordered_caches(wave, step);
}

void check_waits(Wave *wave, const Step *step)
{
    struct Waits *waits = wave->waits;
    const Step *translated = waits->youngest[COUNTER_TRANSLATION];
    if (translated && is_translated(wave, step) && translated->meaning->unit != step->meaning->unit)
        retire(waits, COUNTER_TRANSLATION, 0); /* as the hardware does between scalar and vector accesses */
    if (step->classes & CALL_OR_RETURN)
        retire(waits, COUNTER_TRANSLATION, 0); /* LLVM's calling convention relies on it */
    FOR_EACH_REGISTER (reg, &step->reads)
        if (waits->is_claimed[reg])
            check_claims(wave, step, reg, false);
    FOR_EACH_REGISTER (reg, &step->writes)
        if (waits->is_claimed[reg])
            check_claims(wave, step, reg, true);
    if (translated && step->classes & SMEM && !step->counters &&
        is_pending(wave, latest_ticket(wave, COUNTER_TRANSLATION)))
        warn_of_erratum(wave, translated, "a scalar prefetch has no s_wait_xcnt 0 before it");
    if (step->classes & CONTROL)
        check_quiet(wave, step);
    if (step->classes & VMEM && wave_has(wave, FROM(GFX101)))
        check_cache_order(wave, step);
    if (step->counters)
        issue(wave, step);
}
