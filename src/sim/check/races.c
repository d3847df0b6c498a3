/* Finds bytes of LDS that one wave writes and another uses, with no barrier between.
 *
 * A barrier publishes only the writes that their wave has waited for. Two things are no race: a write that changes
 * nothing, and an atomic that meets another or a read. So an atomic counts as a reader.
 *
 * Keeping the history of each word is slow, and most accesses plainly cannot race: a read of a part of LDS that nobody
 * has written since the barrier, or a write to words that no other wave has touched. Such an access is only put on a
 * list. The next barrier drops the list, and it enters the histories only if a doubtful access comes first. */
#include "sim/check/checks.h"
#include "sim/execute/rows.h"

/* A byte's user is one more than a wave's index, or one of these. Those of a word's four bytes are handled at once. */
enum { NOBODY = 0, SEVERAL = 0xff, EACH_BYTE = 0x01010101 };

typedef struct {
    uint32_t writers, readers;
    uint32_t period; /* between two barriers, counted over the launch */
    Ticket ticket;   /* of the latest write */
    uint8_t latest_writer;
    const Step *write, *read;
} WordHistory;

/* One instruction of a whole wave. */
typedef struct {
    Row addresses;
    uint64_t lanes;
    Wave *wave;
    const Step *step;
    Ticket ticket;
    uint8_t size;
    bool stores;
} PostponedAccess;

enum { MOST_POSTPONED = 2048, PART_COUNT = 64 };

struct Races {
    VECTOR(PostponedAccess) postponed;
    /* LDS is cut into parts of 2^part_shift bytes. A bit for each that was read or written in this period, and for each
     * with a write from an earlier one that no barrier has published. */
    unsigned part_shift;
    uint64_t read_parts, written_parts, unpublished_parts;
    uint32_t *write_keys;                              /* for each word, the latest period and writer */
    uint32_t latest_writes[MOST_WAVES][COUNTER_COUNT]; /* tickets */
    WordHistory *words;
    uint32_t *read_keys; /* for each word, the period and the reader for whom another read changes nothing */
    uint32_t period, first_period_of_group;
    uint32_t signalled[MOST_WAVES][COUNTER_COUNT], published[MOST_WAVES][COUNTER_COUNT]; /* retired tickets */
};

static void start_period(struct Races *races, uint64_t unpublished_parts)
{
    races->period++;
    races->postponed.count = 0;
    races->read_parts = races->written_parts = 0;
    races->unpublished_parts = unpublished_parts;
}

void start_races(Machine *machine, Group *group)
{
    if (!(machine->checks & CHECK_RACES) || !group->lds.size)
        return;
    if (!group->races) {
        group->races = NEW_ZEROS(machine->launch_arena, struct Races, 1);
        group->races->words = NEW_ZEROS(machine->launch_arena, WordHistory, group->lds.size / 4);
        group->races->read_keys = NEW_ZEROS(machine->launch_arena, uint32_t, group->lds.size / 4);
        group->races->write_keys = NEW_ZEROS(machine->launch_arena, uint32_t, group->lds.size / 4);
        group->races->part_shift = bit_length((group->lds.size - 1) / PART_COUNT);
    }
    start_period(group->races, 0);
    group->races->first_period_of_group = group->races->period;
    memset(group->races->latest_writes, 0, sizeof group->races->latest_writes);
    memset(group->races->published, 0, sizeof group->races->published);
}

void note_barrier_signal(Wave *wave)
{
    for (WaitCounter counter = 0; counter < COUNTER_COUNT && wave->group->races; counter++)
        wave->group->races->signalled[wave->index][counter] = retired_tickets(wave, counter);
}

/* The running instruction, and what stays the same for all of its lanes. */
typedef struct {
    Wave *wave;
    const Step *step;
    const struct Races *races;
    WordHistory *words;
    uint32_t *read_keys;
    uint32_t period, own_key, shared_key;
    uint32_t self; /* in each byte */
    Ticket ticket;
    bool stores;
} Visitor;

static Ticket ticket_of_access(const Wave *wave)
{
    return latest_ticket(wave,
                         wave->step->behaviour & DOES_FILL_LDS ? trailing_zeros(wave->step->counters) : COUNTER_LDS);
}

static inline Visitor visitor_of(Wave *wave, const Step *step, Ticket ticket, bool stores)
{
    const struct Races *races = wave->group->races;
    return (Visitor){wave,
                     step,
                     races,
                     races->words,
                     races->read_keys,
                     races->period,
                     races->period << 8 | (wave->index + 1),
                     races->period << 8 | SEVERAL,
                     (wave->index + 1) * EACH_BYTE,
                     ticket,
                     stores};
}

static inline WordHistory *history_of(const Visitor *visitor, uint32_t index)
{
    const struct Races *races = visitor->races;
    WordHistory *word = &visitor->words[index];
    if (word->period == visitor->period)
        return word;
    if (!word->writers || word->period < races->first_period_of_group ||
        word->ticket.number <= races->published[word->latest_writer][word->ticket.counter])
        word->writers = NOBODY;
    word->readers = NOBODY;
    word->period = visitor->period;
    return word;
}

static inline uint32_t nonzero_bytes(uint32_t word)
{
    return ((((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) >> 7 & EACH_BYTE) * 0xff;
}

static inline uint32_t bytes_of_others(const Visitor *visitor, uint32_t users)
{
    return users && users != visitor->self ? nonzero_bytes(users) & nonzero_bytes(users ^ visitor->self) : 0;
}

/* The race is on the first of the word's `bytes`. */
static _Noreturn void report_race(Visitor visitor, unsigned lane, uint32_t index, uint32_t bytes, bool was_written)
{
    const WordHistory *word = &visitor.words[index];
    unsigned shift = trailing_zeros(bytes), other = (was_written ? word->writers : word->readers) >> shift & 0xff;
    char who[16] = "another wave";
    if (other != SEVERAL)
        snprintf(who, sizeof who, "wave %u", other - 1);
    fault(visitor.wave, lane, was_written ? word->write : word->read,
          "%s LDS at 0x%x, which %s %s with no wait and barrier between [race]", visitor.stores ? "writes" : "reads",
          4 * index + shift / 8, who, was_written ? "wrote" : "read");
}

static inline bool is_known_read(const Visitor *visitor, uint32_t key)
{
    return (key == visitor->own_key) | (key == visitor->shared_key);
}

static inline void read_word(const Visitor *visitor, unsigned lane, uint32_t index, uint32_t bytes)
{
    uint32_t key = visitor->read_keys[index];
    if (is_known_read(visitor, key))
        return;
    if (key >> 8 == visitor->period && bytes == UINT32_MAX) { /* one other wave has read it all */
        visitor->words[index].readers = UINT32_MAX;
        visitor->read_keys[index] = key | SEVERAL;
        return;
    }
    WordHistory *word = history_of(visitor, index);
    if (UNLIKELY(word->writers)) {
        if (word->ticket.counter != COUNTER_LDS && word->latest_writer == visitor->wave->index)
            refuse_early_use(visitor->wave, "reads", "LDS", word->ticket, word->write);
        uint32_t racing = bytes_of_others(visitor, word->writers) & nonzero_bytes(~word->writers) & bytes;
        if (racing)
            report_race(*visitor, lane, index, racing, true);
    }
    uint32_t shared = bytes_of_others(visitor, word->readers) & bytes;
    uint32_t readers = word->readers |= (visitor->self & bytes) | shared;
    if (!shared)
        word->read = visitor->step;
    visitor->read_keys[index] = word->writers              ? 0
                                : readers == visitor->self ? visitor->own_key
                                : readers == UINT32_MAX    ? visitor->shared_key
                                                           : 0;
}

static inline void write_word(const Visitor *visitor, unsigned lane, uint32_t index, uint32_t bytes, uint32_t value)
{
    WordHistory *word = history_of(visitor, index);
    uint32_t written = bytes_of_others(visitor, word->writers);
    uint32_t shared = (written | bytes_of_others(visitor, word->readers)) & bytes;
    if (UNLIKELY(shared)) {
        uint32_t racing = shared & nonzero_bytes(value ^ ((const uint32_t *)visitor->wave->group->lds.bytes)[index]);
        if (racing)
            report_race(*visitor, lane, index, racing, written & racing & -racing);
    }
    word->writers = (word->writers & ~bytes) | (visitor->self & bytes) | shared;
    word->ticket = visitor->ticket;
    word->latest_writer = (uint8_t)visitor->wave->index;
    word->write = visitor->step;
    visitor->read_keys[index] = 0;
}

/* A store's data has a word in every `stride`. */
static inline void visit(const Visitor *visitor, unsigned lane, uint32_t address, unsigned size, const uint32_t *data,
                         size_t stride)
{
    if (LIKELY((address | size) % 4 == 0)) {
        for (unsigned word = 0; word < size / 4; word++)
            visitor->stores ? write_word(visitor, lane, address / 4 + word, UINT32_MAX, data[word * stride])
                            : read_word(visitor, lane, address / 4 + word, UINT32_MAX);
        return;
    }
    for (unsigned done = 0, piece; done < size; done += piece) {
        uint32_t index = (address + done) / 4, start = (address + done) % 4;
        piece = MINIMUM(size - done, 4 - MAXIMUM(start, done % 4));
        uint32_t bytes = UINT32_MAX >> (32 - 8 * piece) << 8 * start;
        visitor->stores ? write_word(visitor, lane, index, bytes, data[done / 4 * stride] >> done % 4 * 8 << 8 * start)
                        : read_word(visitor, lane, index, bytes);
    }
}

/* ---- A whole wave at once. The addresses of the other lanes are in bounds too. ---- */

/* Those whose reads change no history. */
static inline uint64_t lanes_with_known_reads(const Visitor *visitor, const uint32_t *addresses, unsigned size)
{
    const uint8_t *keys = (const uint8_t *)visitor->read_keys;
    unsigned lanes = visitor->wave->lanes, count = (unsigned)divide_up(size, 4);
    _Alignas(32) Row words, known, found[4];
    FOR_EACH_LANE (lane, lanes) {
        words[lane] = addresses[lane] & ~3u;
        known[lane] = addresses[lane] % 4 + size <= 4 * count;
    }
    if (count == 4)
        gather_rows(found, keys, words, 4, lanes);
    for (unsigned word = 0; word < count; word++) {
        if (count != 4)
            gather_rows(found + word, keys + 4 * word, words, 1, lanes);
        FOR_EACH_LANE (lane, lanes)
            known[lane] &= is_known_read(visitor, found[word][lane]);
    }
    return nonzero_lanes(known, lanes);
}

/* Those with the address of the lane that is `distance` below. */
static inline uint64_t repeating_lanes(const uint32_t *addresses, uint64_t lanes, unsigned distance, unsigned count)
{
    _Alignas(32) uint32_t shifted[16 + MOST_LANES];
    fill_row(shifted, 0, 32);
    copy_row(shifted + distance, addresses, count);
    return ~differing_lanes(shifted, addresses, count) & lanes << distance;
}

WIDE_VECTORS static void visit_reads(const Visitor *visitor, const uint32_t *addresses, uint64_t lanes, unsigned size)
{
    unsigned count = visitor->wave->lanes;
    lanes &= ~(repeating_lanes(addresses, lanes, 1, count) | repeating_lanes(addresses, lanes, 16, count));
    if (count_ones(lanes) > count / 4)
        lanes &= ~lanes_with_known_reads(visitor, addresses, size);
    FOR_EACH_BIT (lane, lanes)
        visit(visitor, (unsigned)lane, addresses[lane], size, NULL, 0);
}

static void visit_lanes(const Visitor *visitor, const uint32_t *addresses, uint64_t lanes, unsigned size,
                        const uint32_t *values)
{
    if (!visitor->stores)
        visit_reads(visitor, addresses, lanes, size);
    FOR_EACH_BIT (lane, visitor->stores ? lanes : 0)
        visit(visitor, (unsigned)lane, addresses[lane], size, values + lane, MOST_LANES);
}

/* ---- Postponing ---- */

/* None of them races, so the values that they wrote do not matter. */
static void visit_postponed(struct Races *races)
{
    static const uint32_t any_values[4 * MOST_LANES];
    FOR_EACH (access, &races->postponed) {
        Visitor visitor = visitor_of(access->wave, access->step, access->ticket, access->stores);
        visit_lanes(&visitor, access->addresses, access->lanes, access->size, any_values);
    }
    races->postponed.count = 0;
}

static uint64_t parts_between(const struct Races *races, uint32_t first, uint32_t last)
{
    return low_mask((last >> races->part_shift) + 1) & ~low_mask(first >> races->part_shift);
}

static inline uint64_t parts_of_lanes(const struct Races *races, const uint32_t *addresses, uint64_t lanes,
                                      unsigned count, unsigned size)
{
    uint32_t lowest = UINT32_MAX, highest = 0;
    _Alignas(32) Row is_off;
    spread_mask(is_off, ~lanes, lanes == low_mask(count) ? 0 : count);
    if (lanes == low_mask(count))
        fill_row(is_off, 0, count);
    FOR_EACH_LANE (lane, count) {
        lowest = MINIMUM(lowest, addresses[lane] | is_off[lane]);
        highest = MAXIMUM(highest, addresses[lane]);
    }
    return parts_between(races, lowest, highest + size - 1);
}

typedef uint32_t FourKeys __attribute__((vector_size(16), aligned(4), may_alias));

/* Marks four words as this wave's. Gives all ones for each that another wave has written in this period. */
static inline FourKeys claim_four_words(uint32_t *keys, uint32_t key)
{
    FourKeys is_shared = (FourKeys)((*(FourKeys *)keys ^ key) - 1 < SEVERAL);
    *(FourKeys *)keys = key | (is_shared & SEVERAL);
    return is_shared;
}

/* Likewise for the words that some bytes touch. */
static inline FourKeys claim_words(uint32_t *keys, uint32_t key, uint32_t address, unsigned size)
{
    FourKeys contested = {0};
    uint32_t word = address / 4, end = (address + size + 3) / 4;
    for (; word + 4 <= end; word += 4)
        contested |= claim_four_words(keys + word, key);
    for (; word < end; word++) {
        bool is_shared = (keys[word] ^ key) - 1 < SEVERAL;
        keys[word] = is_shared ? key | SEVERAL : key;
        contested |= (uint32_t)is_shared;
    }
    return contested;
}

/* False if another wave has written one of the words in this period. */
static inline bool claim_lanes(const Wave *wave, const uint32_t *addresses, uint64_t lanes, unsigned size)
{
    const struct Races *races = wave->group->races;
    uint32_t *keys = races->write_keys, key = races->period << 8 | (wave->index + 1), all_bits = 0;
    FourKeys contested = {0};
    FOR_EACH_LANE (lane, size == 16 ? wave->lanes : 0)
        all_bits |= addresses[lane];
    if (size == 16 && all_bits % 4 == 0)
        FOR_EACH_BIT (lane, lanes)
            contested |= claim_four_words(keys + addresses[lane] / 4, key);
    else
        for (LaneRuns runs = runs_of_lanes(addresses, lanes, size, wave->lanes); next_run(&runs);)
            contested |= claim_words(keys, key, addresses[runs.first], runs.count * size);
    return !(contested[0] | contested[1] | contested[2] | contested[3]);
}

/* Notes the parts that an access touches, and tells whether they rule a race out. */
static bool note_parts(const Wave *wave, uint64_t parts, Ticket ticket, bool stores)
{
    struct Races *races = wave->group->races;
    uint64_t doubtful = races->unpublished_parts | (stores ? races->read_parts : races->written_parts);
    *(stores ? &races->written_parts : &races->read_parts) |= parts;
    if (stores)
        races->latest_writes[wave->index][ticket.counter] = ticket.number;
    return !(parts & doubtful);
}

WIDE_VECTORS static bool try_to_postpone(Wave *wave, const uint32_t *addresses, uint64_t lanes, unsigned size,
                                         Ticket ticket, bool stores)
{
    struct Races *races = wave->group->races;
    bool is_safe = note_parts(wave, parts_of_lanes(races, addresses, lanes, wave->lanes, size), ticket, stores);
    is_safe &= !stores || claim_lanes(wave, addresses, lanes, size);
    if (!is_safe || races->postponed.count == MOST_POSTPONED)
        return false;
    PostponedAccess *access = VECTOR_ADD(wave->machine->launch_arena, &races->postponed);
    copy_row(access->addresses, addresses, wave->lanes);
    access->lanes = lanes;
    access->wave = wave;
    access->step = wave->step;
    access->ticket = ticket;
    access->size = (uint8_t)size;
    access->stores = stores;
    return true;
}

void check_lds_lanes(Wave *wave, const uint32_t *addresses, uint64_t lanes, unsigned size, Row *stored)
{
    Ticket ticket = ticket_of_access(wave);
    if (try_to_postpone(wave, addresses, lanes, size, ticket, stored))
        return;
    visit_postponed(wave->group->races);
    Visitor visitor = visitor_of(wave, wave->step, ticket, stored);
    visit_lanes(&visitor, addresses, lanes, size, (const uint32_t *)stored);
}

void check_lds_access(const Transfer *transfer, uint32_t address)
{
    Wave *wave = transfer->wave;
    struct Races *races = wave->group->races;
    Visitor visitor = visitor_of(wave, wave->step, ticket_of_access(wave), transfer->direction == TRANSFER_STORE);
    uint32_t data[4] = {0};
    note_parts(wave, parts_between(races, address, address + transfer->size - 1), visitor.ticket, visitor.stores);
    if (visitor.stores) {
        claim_words(races->write_keys, visitor.own_key, address, transfer->size);
        memcpy(data, transfer->bytes, transfer->size);
    }
    visit_postponed(races);
    visit(&visitor, transfer->lane, address, transfer->size, data, 1);
}

void publish_lds_accesses(Group *group)
{
    struct Races *races = group->races;
    if (!races)
        return;
    bool is_all_published = true;
    FOR_EACH_WAVE (wave, group) {
        const uint32_t *signalled = races->signalled[wave->index], *writes = races->latest_writes[wave->index];
        for (WaitCounter counter = 0; counter < COUNTER_COUNT; counter++)
            is_all_published &= wave->state == WAVE_ENDED || writes[counter] <= signalled[counter];
    }
    if (!is_all_published)
        visit_postponed(races);
    FOR_EACH_WAVE (wave, group)
        for (WaitCounter counter = 0; counter < COUNTER_COUNT; counter++)
            races->published[wave->index][counter] =
                wave->state == WAVE_ENDED ? UINT32_MAX : races->signalled[wave->index][counter];
    start_period(races, is_all_published ? 0 : races->unpublished_parts | races->written_parts);
}
