/* Finds bytes of LDS that one wave writes and another uses, with no barrier between.
 *
 * A barrier publishes only the writes that their wave has waited for. Two things are no race: a write that changes
 * nothing, and an atomic that meets another or a read. So an atomic counts as a reader. */
#include "sim/checks.h"

/* A byte's user is one more than a wave's index, or one of these. */
enum { NOBODY = 0, SEVERAL = 0xff };

typedef struct {
    uint8_t writers[4], readers[4];
    uint32_t period; /* between two barriers, counted over the launch */
    Ticket ticket;   /* of the latest write */
    uint8_t latest_writer;
    const Step *write, *read;
} WordHistory;

struct Races {
    WordHistory *words;
    uint32_t *read_keys; /* for each word, the period and the reader for whom another read changes nothing */
    uint32_t period, first_period_of_group;
    uint32_t signalled[MOST_WAVES][COUNTER_COUNT], published[MOST_WAVES][COUNTER_COUNT]; /* retired tickets */
};

void start_races(Machine *machine)
{
    if (!(machine->checks & CHECK_RACES) || !machine->lds.size)
        return;
    if (!machine->races) {
        machine->races = NEW_ZEROS(machine->arena, struct Races, 1);
        machine->races->words = NEW_ZEROS(machine->arena, WordHistory, machine->lds.size / 4);
        machine->races->read_keys = NEW_ZEROS(machine->arena, uint32_t, machine->lds.size / 4);
    }
    machine->races->first_period_of_group = ++machine->races->period;
    memset(machine->races->published, 0, sizeof machine->races->published);
}

void note_barrier_signal(Wave *wave)
{
    for (Counter counter = 0; counter < COUNTER_COUNT && wave->machine->races; counter++)
        wave->machine->races->signalled[wave->index][counter] = retired_tickets(wave, counter);
}

void publish_lds_accesses(Machine *machine)
{
    struct Races *races = machine->races;
    if (!races)
        return;
    races->period++;
    for (unsigned i = 0; i < machine->wave_count; i++)
        for (Counter counter = 0; counter < COUNTER_COUNT; counter++)
            races->published[i][counter] =
                machine->waves[i].state == WAVE_ENDED ? UINT32_MAX : races->signalled[i][counter];
}

static void enter_period(const struct Races *races, WordHistory *word)
{
    if (word->period < races->first_period_of_group ||
        word->ticket.number <= races->published[word->latest_writer][word->ticket.counter])
        *word = (WordHistory){0};
    memset(word->readers, NOBODY, sizeof word->readers);
    word->period = races->period;
}

static _Noreturn void report_race(const Transfer *transfer, uint32_t address, unsigned other, const char *use,
                                  const Step *earlier)
{
    char who[16] = "another wave";
    if (other != SEVERAL)
        snprintf(who, sizeof who, "wave %u", other - 1);
    fault(transfer->wave, transfer->lane, earlier,
          "%s LDS at 0x%x, which %s %s with no wait and barrier between [race]",
          transfer->direction == TRANSFER_STORE ? "writes" : "reads", address, who, use);
}

static void read_byte(const Transfer *transfer, WordHistory *word, uint32_t address, uint8_t self)
{
    uint8_t writer = word->writers[address % 4], *reader = &word->readers[address % 4];
    if (writer != NOBODY && writer != self && writer != SEVERAL)
        report_race(transfer, address, writer, "wrote", word->write);
    *reader = *reader == NOBODY || *reader == self ? self : SEVERAL;
}

static void write_byte(const Transfer *transfer, WordHistory *word, uint32_t address, uint8_t self, uint8_t value)
{
    const PrivateMemory *lds = &transfer->wave->machine->lds;
    uint8_t *writer = &word->writers[address % 4], reader = word->readers[address % 4];
    bool is_written = *writer != NOBODY && *writer != self, is_read = reader != NOBODY && reader != self;
    if ((is_written || is_read) && lds->bytes[address] != value)
        report_race(transfer, address, is_written ? *writer : reader, is_written ? "wrote" : "read",
                    is_written ? word->write : word->read);
    *writer = is_written || is_read ? SEVERAL : self;
}

static inline bool is_only(const uint8_t users[4], uint8_t self)
{
    uint32_t all;
    memcpy(&all, users, sizeof all);
    return all == NOBODY || all == self * 0x01010101u;
}

static void read_word(const Transfer *transfer, WordHistory *word, uint32_t start, uint32_t end)
{
    const Wave *wave = transfer->wave;
    uint8_t self = (uint8_t)(wave->index + 1);
    if (UNLIKELY(word->ticket.counter != COUNTER_LDS) && word->ticket.number && word->latest_writer == wave->index)
        refuse_early_use(wave, "reads", "LDS", word->ticket, word->write);
    uint8_t reader = word->readers[0];
    if (end - start == 4 && is_only(word->writers, self) && is_only(word->readers, reader))
        memset(word->readers, reader == NOBODY || reader == self ? self : SEVERAL, 4);
    else
        for (uint32_t address = start; address < end; address++)
            read_byte(transfer, word, address, self);
    if (!word->read || word->readers[start % 4] == self)
        word->read = wave->step;
}

static void write_word(const Transfer *transfer, WordHistory *word, uint32_t start, uint32_t end, const uint8_t *values)
{
    const Wave *wave = transfer->wave;
    uint8_t self = (uint8_t)(wave->index + 1);
    if (end - start == 4 && is_only(word->writers, self) && is_only(word->readers, self))
        memset(word->writers, self, 4);
    else
        for (uint32_t address = start; address < end; address++)
            write_byte(transfer, word, address, self, values[address - start]);
    word->ticket = latest_ticket(
        wave, wave->step->behaviour & DOES_FILL_LDS ? (Counter)trailing_zeros(wave->step->counters) : COUNTER_LDS);
    word->latest_writer = (uint8_t)wave->index;
    word->write = wave->step;
}

static uint32_t read_key_of(const struct Races *races, const WordHistory *word)
{
    uint8_t reader = word->readers[0];
    return reader && is_only(word->readers, reader) && is_only(word->writers, NOBODY) ? races->period << 8 | reader : 0;
}

void check_lds_access(const Transfer *transfer, uint32_t address)
{
    struct Races *races = transfer->wave->machine->races;
    for (uint32_t start = address, end; start < address + transfer->size; start = end) {
        WordHistory *word = &races->words[start / 4];
        end = MINIMUM((start | 3) + 1, address + transfer->size);
        if (word->period != races->period)
            enter_period(races, word);
        if (transfer->direction == TRANSFER_STORE)
            write_word(transfer, word, start, end, transfer->bytes + (start - address));
        else
            read_word(transfer, word, start, end);
        races->read_keys[start / 4] = transfer->direction == TRANSFER_STORE ? 0 : read_key_of(races, word);
    }
}

void check_lds_reads(Wave *wave, const uint64_t *addresses, uint64_t lanes, unsigned size)
{
    const struct Races *races = wave->machine->races;
    uint32_t own = races->period << 8 | (wave->index + 1), shared = races->period << 8 | SEVERAL;
    uint64_t previous = UINT64_MAX;
    FOR_EACH_BIT (lane, lanes) {
        bool is_known = true;
        if (addresses[lane] == previous)
            continue;
        previous = addresses[lane];
        for (uint64_t word = addresses[lane] / 4; 4 * word < addresses[lane] + size; word++)
            is_known &= races->read_keys[word] == own || races->read_keys[word] == shared;
        if (!is_known)
            check_lds_access(&(Transfer){.wave = wave, .lane = (unsigned)lane, .size = size},
                             (uint32_t)addresses[lane]);
    }
}
