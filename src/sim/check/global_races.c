/* Finds bytes of global memory that one wave writes and another uses, with nothing to order the two.
 *
 * Accesses are numbered as they run, and each word remembers one that wrote it and one that read it. An earlier access
 * is ordered before a later one in three cases:
 *
 *   - the same wave made both;
 *   - the same group made both, and has since passed a barrier or used an atomic in LDS;
 *   - the later group has read, with an atomic or past its cache, a word that was written no earlier.
 *
 * The last rule covers locks, flags and counters without knowing which is which. If group 0 writes a sum as access 7
 * and sets a flag as access 8, then a group that polls the flag has all up to 8 behind it, and one that does not races
 * when it reads the sum. The rule errs on the side of silence: it orders more than the program does.
 *
 * These are no race: a write of the value that is there already; a read that sees the latest value; and any access
 * that meets an atomic, except a plain write. Nor is an update of a word that several waves of the group read with the
 * same instruction. Triton does that when a block is smaller than its group, and the spare waves drop what they read.
 */
#include "sim/check/checks.h"
#include "sim/execute/rows.h"

enum { PAGE_SHIFT = 12, WORDS_OF_PAGE = 1 << (PAGE_SHIFT - 2), MOST_ACCESSES = 1 << 22, WHOLE_WORD = 15 };

typedef struct {
    uint64_t group : 56, wave : 7, synchronises : 1;
    const Step *step;
} GlobalAccess;

/* `access` is 0 if there was none. */
typedef struct {
    uint32_t bytes : 4, access : 26;
    uint32_t has_changed : 1; /* of a write */
    uint32_t is_repeated : 1; /* of a read: by another wave of the group, with the same instruction */
} WordUse;

typedef struct {
    _Alignas(8) WordUse write;
    WordUse read;
} WordUses;

struct GlobalRaces {
    VECTOR(GlobalAccess) accesses; /* the first stands for none */
    uint64_t forgotten;            /* so many came before those. A group's times count them too. */
    uint64_t latest_instruction;
    IntegerMap page_numbers; /* from 1 */
    VECTOR(WordUses *) pages;
    uint64_t recent_page;
    WordUses *recent_words;
    bool sees_group_scope; /* whether an atomic load at the scope of a work-group can be told from a plain one */
};

void start_global_races(Machine *machine)
{
    if (!(machine->checks & CHECK_GLOBAL_RACES))
        return;
    Arena *arena = machine->launch_arena;
    struct GlobalRaces *races = machine->global_races = NEW_ZEROS(arena, struct GlobalRaces, 1);
    races->sees_group_scope = machine_has(machine, GFX942 | GFX950) || spans_two_units(machine);
    if (!machine->parent) {
        VECTOR_PUSH(arena, &races->accesses, {0});
        return;
    }
    races->forgotten = machine->parent->global_races->forgotten;
    FOR_EACH (access, &machine->parent->global_races->accesses)
        VECTOR_PUSH(arena, &races->accesses, *access);
}

static uint64_t latest_time(const struct GlobalRaces *races)
{
    return races->forgotten + races->accesses.count - 1;
}

void order_accesses_of_group(const Machine *machine, Group *group)
{
    if (machine->global_races)
        group->ordered_within = latest_time(machine->global_races);
}

void order_all_accesses(const Machine *machine, Group *group)
{
    if (machine->global_races)
        group->ordered_before = latest_time(machine->global_races);
}

/* A machine on a thread starts from what its parent has seen. */
static WordUses *find_page(const Machine *machine, uint64_t page)
{
    struct GlobalRaces *races = machine->global_races;
    Arena *arena = machine->launch_arena;
    uint32_t *number = integer_map_slot(arena, &races->page_numbers, page);
    if (!*number) {
        const struct GlobalRaces *parent = machine->parent ? machine->parent->global_races : NULL;
        uint32_t inherited =
            parent && parent->forgotten == races->forgotten ? integer_map_get(&parent->page_numbers, page) : 0;
        VECTOR_PUSH(arena, &races->pages,
                    inherited ? arena_copy(arena, parent->pages.items[inherited - 1], WORDS_OF_PAGE * sizeof(WordUses))
                              : NEW_ZEROS(arena, WordUses, WORDS_OF_PAGE));
        *number = races->pages.count;
    }
    return races->pages.items[*number - 1];
}

static inline WordUses *uses_of(const Machine *machine, uint64_t address)
{
    struct GlobalRaces *races = machine->global_races;
    if (UNLIKELY(address >> PAGE_SHIFT != races->recent_page)) {
        races->recent_page = address >> PAGE_SHIFT;
        races->recent_words = find_page(machine, races->recent_page);
    }
    return &races->recent_words[address / 4 % WORDS_OF_PAGE];
}

static void forget_accesses(struct GlobalRaces *races)
{
    FOR_EACH (page, &races->pages)
        memset(*page, 0, WORDS_OF_PAGE * sizeof **page);
    races->forgotten = latest_time(races);
    races->accesses.count = 1;
}

/* The running instruction, and what stays the same for all of its lanes. */
typedef struct {
    Wave *wave;
    const Region *region;
    const struct GlobalRaces *races;
    uint32_t access;
    uint32_t known_ordered; /* neighbouring words were mostly used by one access */
    bool synchronises;
} GlobalVisitor;

static GlobalVisitor visit_region(Wave *wave, const Region *region)
{
    Machine *machine = wave->machine;
    struct GlobalRaces *races = machine->global_races;
    bool synchronises = wave->step->behaviour & DOES_SYNCHRONISE;
    if (races->latest_instruction != machine->statistics.instructions) {
        races->latest_instruction = machine->statistics.instructions;
        if (races->accesses.count == MOST_ACCESSES)
            forget_accesses(races);
        VECTOR_PUSH(machine->launch_arena, &races->accesses,
                    {wave->group->number, wave->index, synchronises, wave->step});
    }
    return (GlobalVisitor){wave, region, races, races->accesses.count - 1, 0, synchronises};
}

static inline bool is_ordered(GlobalVisitor *visitor, uint32_t access)
{
    if (!access || access == visitor->known_ordered || access == visitor->access)
        return true;
    const struct GlobalRaces *races = visitor->races;
    const GlobalAccess *earlier = &races->accesses.items[access];
    const Group *group = visitor->wave->group;
    uint64_t time = races->forgotten + access;
    bool is_ordered_in_group =
        earlier->wave == visitor->wave->index || time <= group->ordered_within || !races->sees_group_scope;
    if (time > group->ordered_before && !(earlier->group == group->number && is_ordered_in_group))
        return false;
    visitor->known_ordered = access;
    return true;
}

static _Noreturn void report_global_race(const GlobalVisitor *visitor, unsigned lane, uint64_t address, WordUse use,
                                         const char *verb, const char *earlier_verb)
{
    const GlobalAccess *earlier = &visitor->races->accesses.items[use.access];
    const uint32_t *groups = visitor->wave->machine->groups;
    uint64_t number = earlier->group;
    fault(visitor->wave, lane, earlier->step,
          "%s offset %llu of %s, which wave %u of work-group %u,%u,%u %s with nothing to order the two [global-race]",
          verb, (unsigned long long)(address - visitor->region->address), visitor->region->allocation->name,
          (unsigned)earlier->wave, (unsigned)(number % groups[0]), (unsigned)(number / groups[0] % groups[1]),
          (unsigned)(number / groups[0] / groups[1]), earlier_verb);
}

static inline bool was_plain(const GlobalVisitor *visitor, WordUse use)
{
    return !visitor->races->accesses.items[use.access].synchronises;
}

static inline void add_use(WordUse *use, uint32_t access, unsigned bytes, bool has_changed)
{
    WordUse earlier = use->access == access ? *use : (WordUse){0};
    *use = (WordUse){bytes | earlier.bytes, access, has_changed | earlier.has_changed, false};
}

static inline bool is_of_own_group(const GlobalVisitor *visitor, WordUse use)
{
    return use.access && visitor->races->accesses.items[use.access].group == visitor->wave->group->number;
}

/* An earlier read is kept if a later write would race with it too, or if other waves may still repeat it. */
static inline void remember_read(GlobalVisitor *visitor, WordUse *read, unsigned bytes)
{
    const GlobalAccess *earlier = &visitor->races->accesses.items[read->access];
    if (is_of_own_group(visitor, *read) && read->access != visitor->access &&
        visitor->races->forgotten + read->access > visitor->wave->group->ordered_within)
        read->is_repeated |= earlier->step == visitor->wave->step && earlier->wave != visitor->wave->index;
    else if (is_ordered(visitor, read->access))
        add_use(read, visitor->access, bytes, false);
}

static inline bool is_shared_update(const GlobalVisitor *visitor, WordUse read)
{
    return read.is_repeated && is_of_own_group(visitor, read);
}

static inline void read_word(GlobalVisitor *visitor, unsigned lane, uint64_t address, unsigned bytes)
{
    WordUses *uses = uses_of(visitor->wave->machine, address);
    if (visitor->synchronises) {
        Group *group = visitor->wave->group;
        group->ordered_before = MAXIMUM(group->ordered_before, visitor->races->forgotten + uses->write.access);
        return;
    }
    WordUse write = uses->write;
    remember_read(visitor, &uses->read, bytes);
    if (write.bytes & bytes && write.has_changed && !is_ordered(visitor, write.access) && was_plain(visitor, write) &&
        !(is_of_own_group(visitor, write) && is_shared_update(visitor, uses->read)))
        report_global_race(visitor, lane, address, write, "reads", "wrote");
}

/* `changed` has a bit for each byte that gets another value. */
static inline void write_word(GlobalVisitor *visitor, unsigned lane, uint64_t address, unsigned bytes, unsigned changed)
{
    WordUses *uses = uses_of(visitor->wave->machine, address);
    WordUse write = uses->write, read = uses->read;
    if (write.bytes & changed && !is_ordered(visitor, write.access) &&
        (!visitor->synchronises || was_plain(visitor, write)))
        report_global_race(visitor, lane, address, write, "writes", "wrote");
    if (read.bytes & changed && !visitor->synchronises && !is_ordered(visitor, read.access) &&
        !is_shared_update(visitor, read))
        report_global_race(visitor, lane, address, read, "writes", "read");
    if (changed || (!write.access && !visitor->synchronises))
        add_use(&uses->write, visitor->access, bytes, changed);
}

static inline unsigned differing_bytes(uint32_t a, uint32_t b)
{
    uint32_t difference = a ^ b;
    return (difference & 0xff ? 1 : 0) | (difference & 0xff00 ? 2 : 0) | (difference & 0xff0000 ? 4 : 0) |
           (difference >> 24 ? 8 : 0);
}

/* `stored` is null for a read. */
static inline void visit_bytes(GlobalVisitor *visitor, unsigned lane, uint64_t offset, unsigned size,
                               const uint8_t *stored)
{
    for (unsigned done = 0, piece; done < size; done += piece) {
        uint64_t address = visitor->region->address + offset + done;
        unsigned start = address % 4;
        piece = MINIMUM(size - done, 4 - start);
        unsigned bytes = (unsigned)low_mask(piece) << start;
        uint32_t old = 0, new = 0;
        if (!stored) {
            read_word(visitor, lane, address, bytes);
            continue;
        }
        copy_bytes((uint8_t *)&old, visitor->region->bytes + offset + done, piece);
        copy_bytes((uint8_t *)&new, stored + done, piece);
        write_word(visitor, lane, address, bytes, differing_bytes(old, new) << start);
    }
}

/* Most reads are of what the kernel never writes. The first groups show which allocations those are. */
static bool is_watched(const Wave *wave, const Region *region)
{
    const Machine *machine = wave->machine;
    if (!region->is_checked_for_races && region->writable.end && wave->step->behaviour & DOES_SYNCHRONISE)
        order_all_accesses(machine, wave->group);
    return region->is_checked_for_races &&
           (region->is_written || (!machine->parent && machine->statistics.instructions < SAMPLED_INSTRUCTIONS));
}

/* An atomic that returns nothing tells its wave nothing. Only the first byte of a scalar load counts, since the rest
 * may be a widening. */
void check_global_access(const Transfer *transfer, const Region *region, uint64_t offset)
{
    const Step *step = transfer->wave->step;
    if ((transfer->direction == TRANSFER_ATOMIC_LOAD && !step->writes.count) || !is_watched(transfer->wave, region))
        return;
    GlobalVisitor visitor = visit_region(transfer->wave, region);
    bool is_scalar_load = step->meaning->unit == UNIT_SCALAR_MEMORY && !is_store(transfer);
    visit_bytes(&visitor, transfer->lane, offset, is_scalar_load ? 1 : transfer->size,
                is_store(transfer) ? transfer->bytes : NULL);
}

/* ---- A whole wave at once ---- */

typedef uint64_t PackedUses __attribute__((may_alias));
typedef uint64_t FourUses __attribute__((vector_size(32), aligned(8), may_alias));

static inline bool have_same_uses(const WordUses *uses, size_t count)
{
    const PackedUses *packed = (const PackedUses *)uses;
    FourUses differences = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i + 4 <= count; i += 4)
        differences |= *(const FourUses *)(packed + i) ^ packed[0];
    for (size_t i = count & ~3u; i < count; i++)
        differences[0] |= packed[i] ^ packed[0];
    return !(differences[0] | differences[1] | differences[2] | differences[3]);
}

/* Whether a run of lanes changes each of its words, or none of them. */
static inline bool changes_alike(const uint8_t *memory, Row *stored, const LaneRuns *run, unsigned words,
                                 unsigned *changed)
{
    uint32_t any = 0, count = 0;
    for (size_t word = 0; word < words; word++) {
        for (size_t i = 0; i < run->count; i++) {
            uint32_t old;
            memcpy(&old, memory + 4 * (i * words + word), sizeof old);
            any |= old ^ stored[word][run->first + i];
            count += old != stored[word][run->first + i];
        }
    }
    *changed = differing_bytes(any, 0);
    return !count || count == run->count * words;
}

/* Neighbouring words mostly have the same past, and then the first stands for all. False if they do not. */
static inline bool visit_run(GlobalVisitor *visitor, const LaneRuns *run, uint32_t offset, unsigned size, Row *stored)
{
    uint64_t address = visitor->region->address + offset;
    size_t count = run->count * size / 4;
    if ((address | run->count * size) % 4 || address / 4 % WORDS_OF_PAGE + count > WORDS_OF_PAGE ||
        (stored && size < 4))
        return false;
    WordUses *uses = uses_of(visitor->wave->machine, address);
    PackedUses *packed = (PackedUses *)uses, before = *packed;
    unsigned changed = 0;
    if (!have_same_uses(uses, count) ||
        (stored && !changes_alike(visitor->region->bytes + offset, stored, run, size / 4, &changed)))
        return false;
    if (stored)
        write_word(visitor, run->first, address, WHOLE_WORD, changed);
    else
        read_word(visitor, run->first, address, WHOLE_WORD);
    uint64_t after = *packed;
#pragma GCC unroll 4
    for (size_t i = after == before ? count : 1; i < count; i++)
        packed[i] = after;
    return true;
}

static void visit_lanes_of_run(GlobalVisitor *visitor, const LaneRuns *run, const uint32_t *offsets, unsigned size,
                               Row *stored)
{
    for (unsigned lane = run->first; lane < run->first + run->count; lane++) {
        uint32_t data[4];
        for (unsigned word = 0; stored && 4 * word < size; word++)
            data[word] = stored[word][lane];
        visit_bytes(visitor, lane, offsets[lane], size, stored ? (const uint8_t *)data : NULL);
    }
}

/* For lanes that read four words each, with gaps between them. If the 16 lanes from `first` on are in one page, and all
 * their words have the same past, the first word stands for all. */
static inline bool visit_spread_reads(GlobalVisitor *visitor, const uint32_t *offsets, unsigned first)
{
    enum { COUNT = 16, PAGE_MASK = (1 << PAGE_SHIFT) - 1 };
    uint64_t address = visitor->region->address + offsets[first];
    uint32_t places[COUNT], all_bits = 0, page_start = offsets[first] - (address & PAGE_MASK);
    for (size_t i = 0; i < COUNT; i++)
        all_bits |= places[i] = offsets[first + i] - page_start;
    if (all_bits & ~(PAGE_MASK & -16u))
        return false;
    PackedUses *own = (PackedUses *)uses_of(visitor->wave->machine, address), *page = own - places[0] / 4,
               before = *own;
    FourUses differences = {0};
#pragma GCC unroll 16
    for (size_t i = 0; i < COUNT; i++)
        differences |= *(FourUses *)(page + places[i] / 4) ^ before;
    if (differences[0] | differences[1] | differences[2] | differences[3])
        return false;
    read_word(visitor, first, address, WHOLE_WORD);
    FourUses after = (FourUses){0} + *own;
    for (size_t i = *own == before ? COUNT : 0; i < COUNT; i++)
        *(FourUses *)(page + places[i] / 4) = after;
    return true;
}

WIDE_VECTORS static void visit_runs(GlobalVisitor visitor, const uint32_t *offsets, uint64_t lanes, unsigned size,
                                    Row *stored)
{
    for (unsigned first = 0; !stored && size == 16 && first < visitor.wave->lanes; first += 16)
        if ((uint16_t)(lanes >> first) == UINT16_MAX && visit_spread_reads(&visitor, offsets, first))
            lanes &= ~((uint64_t)UINT16_MAX << first);
    if (!lanes)
        return;
    LaneRuns previous = {0};
    for (LaneRuns run = runs_of_lanes(offsets, lanes, size, visitor.wave->lanes); next_run(&run); previous = run) {
        bool repeats = !stored && run.count == previous.count && offsets[run.first] == offsets[previous.first];
        if (!repeats && !visit_run(&visitor, &run, offsets[run.first], size, stored))
            visit_lanes_of_run(&visitor, &run, offsets, size, stored);
    }
}

void check_global_lanes(Wave *wave, const Region *region, const uint32_t *offsets, uint64_t lanes, unsigned size,
                        Row *stored)
{
    if (is_watched(wave, region))
        visit_runs(visit_region(wave, region), offsets, lanes, size, stored);
}
