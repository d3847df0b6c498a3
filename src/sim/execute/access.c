/* Loads, stores and atomics. A lane's data is staged between its registers and memory, beside its twin. */
#include "sim/check/checks.h"
#include "sim/check/classes.h"
#include "sim/execute/addressing.h"
#include "sim/execute/elements.h"
#include "sim/execute/rows.h"
#include "sim/timing/timing.h"

enum { MOST_STAGED_WORDS = 4 };

typedef struct {
    unsigned size;           /* in bytes, at each address */
    unsigned parts, spacing; /* LDS may have two addresses, whose offsets count in units of the spacing */
    bool is_signed, is_half, is_high_half;
    unsigned transposed_bits;
    Atomic atomic;
} Access;

typedef struct {
    Row *values; /* the spare rows, or the registers themselves if all of them is loaded */
    unsigned words;
    _Alignas(32) Row spare[MOST_STAGED_WORDS], twins[MOST_STAGED_WORDS];
    uint64_t undefined; /* the lanes whose twins may differ; those of the others are not kept up to date */
} Staging;

/* One lane of it. */
typedef struct {
    uint32_t values[MOST_STAGED_WORDS], twins[MOST_STAGED_WORDS];
} LaneData;

static void start_staging(Staging *staging)
{
    staging->values = staging->spare;
    staging->words = MOST_STAGED_WORDS;
    staging->undefined = 0;
}

static LaneData staged_lane(const Staging *staging, unsigned lane)
{
    LaneData data = {0};
    for (unsigned word = 0; word < staging->words; word++) {
        data.values[word] = staging->values[word][lane];
        data.twins[word] = staging->undefined >> lane & 1 ? staging->twins[word][lane] : data.values[word];
    }
    return data;
}

static void stage_lane(Staging *staging, unsigned lane, const LaneData *data)
{
    for (unsigned word = 0; word < staging->words; word++) {
        staging->values[word][lane] = data->values[word];
        staging->twins[word][lane] = data->twins[word];
    }
    staging->undefined |= UINT64_C(1) << lane;
}

/* ---- Registers ---- */

static void stage_row(uint32_t *restrict staged, const uint32_t *row, unsigned shift, unsigned lanes)
{
    FOR_EACH_LANE (lane, lanes)
        staged[lane] = row[lane] >> shift;
}

WIDE_VECTORS static void stage_operand(const Wave *wave, Operand operand, unsigned shift, unsigned first_word,
                                       Staging *staging)
{
    for (unsigned word = 0; word < operand.size && is_vector_register(operand); word++) {
        unsigned reg = operand.reg + word;
        stage_row(staging->values[first_word + word], row_of(wave, reg), shift, wave->lanes);
        if (!wave->undefined)
            continue;
        uint32_t *twins = staging->twins[first_word + word];
        uint64_t undefined = wave->undefined[reg] & exec_of(wave);
        stage_row(twins, row_of(wave, reg), shift, wave->lanes);
        FOR_EACH_BIT (lane, undefined)
            twins[lane] = wave->twin.vectors[reg - REGISTER_FIRST_VGPR][lane] >> shift;
        staging->undefined |= undefined;
    }
}

/* LDS has its second data in an operand of its own. */
static void stage_data(const Wave *wave, const Step *step, Staging *staging)
{
    const Access *access = step->meaning->detail;
    Operand data = step->instruction.sources[SOURCE_DATA];
    start_staging(staging);
    stage_operand(wave, data, access->is_high_half ? 16 : half_offset(data), 0, staging);
    if (step->meaning->unit == UNIT_LDS)
        stage_operand(wave, step->instruction.sources[SOURCE_SCALAR], 0, data.size, staging);
}

static uint32_t extend_loaded(Access access, uint32_t word)
{
    unsigned unused = 32 - 8 * access.size;
    return (uint32_t)((int32_t)(word << unused) >> unused) & (access.is_signed ? UINT32_MAX : UINT32_MAX >> unused);
}

static void unstage_row(const Wave *wave, Access access, uint32_t *staged, uint64_t lanes, uint32_t *to)
{
    /* With ECC in the registers, a load cannot keep a half. */
    TargetSetting ecc = wave->machine->target.sramecc;
    unsigned shift = access.is_high_half ? 16 : 0;
    uint32_t mask = access.is_half ? 0xffffu << shift : UINT32_MAX;
    FOR_EACH_LANE (lane, access.size < 4 ? wave->lanes : 0)
        staged[lane] = extend_loaded(access, staged[lane]) << shift & mask;
    merge_lanes(to, staged, lanes, ecc == SETTING_ANY || ecc == SETTING_ON ? 0 : ~mask, wave->lanes);
}

WIDE_VECTORS static void unstage_result(Wave *wave, const Step *step, uint64_t lanes, Staging *staging)
{
    const Access *access = step->meaning->detail;
    for (unsigned word = 0; word < divide_up(access->size, 4) * access->parts; word++) {
        unsigned reg = step->instruction.definitions[0].reg + word;
        uint32_t *row = row_of(wave, reg);
        bool has_twin = wave->undefined && (staging->undefined || (access->is_half && wave->undefined[reg] & lanes));
        uint32_t *twin = has_twin ? wave->twin.vectors[reg - REGISTER_FIRST_VGPR] : NULL;
        if (twin) {
            copy_lanes(twin, row, ~wave->undefined[reg], wave->lanes);
            copy_lanes(staging->twins[word], staging->values[word], ~staging->undefined, wave->lanes);
            unstage_row(wave, *access, staging->twins[word], lanes, twin);
        }
        if (row != staging->values[word])
            unstage_row(wave, *access, staging->values[word], lanes, row);
        if (wave->undefined)
            wave->undefined[reg] =
                (wave->undefined[reg] & ~lanes) | (twin ? differing_lanes(twin, row, wave->lanes) & lanes : 0);
    }
}

/* ---- Memory ---- */

static Transfer transfer_of(Wave *wave, LaneData *data, uint64_t lane, Direction direction, unsigned part,
                            unsigned size)
{
    return (Transfer){wave,
                      (unsigned)lane,
                      direction,
                      size,
                      (uint8_t *)data->values + part * size,
                      (uint8_t *)data->twins + part * size};
}

static uint32_t displacement_of(const Step *step, unsigned part)
{
    const Access *access = step->meaning->detail;
    return access->spacing * (uint8_t)(step->instruction.offset >> 8 * part);
}

__attribute__((noinline)) static void time_addresses(Wave *wave, const Step *step, const Addresses *addresses,
                                                     uint64_t lanes)
{
    const Access *access = step->meaning->detail;
    uint64_t of_lane[MOST_LANES];
    FOR_EACH_LANE (lane, wave->lanes)
        of_lane[lane] = address_of_lane(addresses, lane);
    if (step->meaning->unit == UNIT_LDS)
        time_lds_addresses(wave, of_lane, lanes, access->size, access->parts);
    else
        time_memory_addresses(wave, of_lane, lanes, access->size, addresses->is_interleaved);
}

static inline uint64_t locate(Wave *wave, const Step *step, Addresses *addresses)
{
    const Access *access = step->meaning->detail;
    uint64_t lanes = access->transposed_bits && exec_of(wave) ? low_mask(wave->lanes) : exec_of(wave);
    if (step->meaning->unit == UNIT_LDS && step->instruction.control.memory.gds)
        fault(wave, NO_LANE, NULL, "the simulator has no GDS [unsupported]");
    locate_lanes(wave, step, lanes, access->size, addresses);
    if (wave->timeline)
        time_addresses(wave, step, addresses, lanes);
    return lanes;
}

/* Lanes that the window does not serve get its first bytes. */
WIDE_VECTORS static void load_rows(const uint8_t *memory, const Window *window, unsigned size, unsigned lanes,
                                   Row *restrict rows)
{
    if (size == 1)
        FOR_EACH_LANE (lane, lanes)
            rows[0][lane] = memory[window->offsets[lane]];
    else if (size == 2)
        FOR_EACH_LANE (lane, lanes) {
            uint16_t half;
            memcpy(&half, memory + window->offsets[lane], 2);
            rows[0][lane] = half;
        }
    else if (size == 8 && window->word_stride == 4)
        gather_rows(rows, memory, window->offsets, 2, lanes);
    else if (size == 16 && window->word_stride == 4)
        gather_rows(rows, memory, window->offsets, 4, lanes);
    else
        for (unsigned word = 0; word < size / 4; word++)
            gather_rows(rows + word, memory + word * window->word_stride, window->offsets, 1, lanes);
}

/* The size should be a constant. */
static inline void scatter_rows(uint8_t *memory, const Window *window, size_t size, unsigned lanes, Row *restrict rows)
{
    size_t words = divide_up(size, 4);
    uint32_t interleaved[MOST_STAGED_WORDS * MOST_LANES], *packed = words == 1 ? rows[0] : interleaved;
    FOR_EACH_LANE (lane, words == 1 ? 0 : lanes)
#pragma GCC unroll 4
        for (size_t word = 0; word < words; word++)
            packed[lane * words + word] = rows[word][lane];
    if (window->lanes == low_mask(lanes) && size >= 4 && is_one_run(window->offsets, (unsigned)size, lanes))
        memcpy(memory + window->offsets[0], packed, size * lanes);
    else if (window->lanes == low_mask(lanes))
#pragma GCC unroll 8
        for (size_t lane = 0; lane < lanes; lane++)
            memcpy(memory + window->offsets[lane], packed + lane * words, size);
    else
        FOR_EACH_BIT (lane, window->lanes)
            memcpy(memory + window->offsets[lane], packed + lane * words, size);
}

WIDE_VECTORS static void store_rows(uint8_t *memory, const Window *window, unsigned size, unsigned lanes, Row *rows)
{
    if (size == 1)
        scatter_rows(memory, window, 1, lanes, rows);
    else if (size == 2)
        scatter_rows(memory, window, 2, lanes, rows);
    else if (size == 8 && window->word_stride == 4)
        scatter_rows(memory, window, 8, lanes, rows);
    else if (size == 16 && window->word_stride == 4 && window->lanes == low_mask(lanes))
        for (size_t first = 0; first < lanes; first += 8)
            scatter_quads(memory, window->offsets, rows, first);
    else if (size == 16 && window->word_stride == 4)
        scatter_rows(memory, window, 16, lanes, rows);
    else
        for (unsigned word = 0; word < size / 4; word++)
            scatter_rows(memory + word * window->word_stride, window, 4, lanes, rows + word);
}

/* `stored` is null for a load. */
static void check_window(Wave *wave, const Window *window, unsigned size, Row *stored)
{
    if (window->region && wave->machine->global_races)
        check_global_lanes(wave, window->region, window->offsets, window->lanes, size, stored);
    else if (wave->group->races && window->bytes == wave->group->lds.bytes)
        check_lds_lanes(wave, window->offsets, window->lanes, size, stored);
}

WIDE_VECTORS static void load_window(Wave *wave, const Window *window, unsigned size, unsigned first_word,
                                     Staging *staging)
{
    Row *values = staging->values + first_word, *twins = staging->twins + first_word;
    bool has_twins = window->lanes && wave->undefined && window->twin;
    if (window->lanes) {
        check_window(wave, window, size, NULL);
        load_rows(window->bytes, window, size, wave->lanes, values);
    }
    if (has_twins)
        load_rows(window->twin, window, size, wave->lanes, twins);
    for (unsigned word = 0; word < divide_up(size, 4) && (has_twins || window->empty_lanes); word++) {
        if (has_twins)
            staging->undefined |= differing_lanes(values[word], twins[word], wave->lanes) & window->lanes;
        if (window->empty_lanes)
            clear_lanes(values[word], window->empty_lanes, wave->lanes);
    }
}

static void store_window(Wave *wave, const Window *window, unsigned size, unsigned first_word, Staging *staging)
{
    if (!window->lanes)
        return;
    check_window(wave, window, size, staging->values + first_word);
    store_rows(window->bytes, window, size, wave->lanes, staging->values + first_word);
    if (wave->undefined && window->twin)
        store_rows(window->twin, window, size, wave->lanes, staging->twins + first_word);
}

__attribute__((noinline)) static void transfer_lane(Wave *wave, const Addresses *addresses, Direction direction,
                                                    unsigned part, unsigned lane, Staging *staging)
{
    const Access *access = wave->step->meaning->detail;
    LaneData data = staged_lane(staging, lane);
    Transfer transfer = transfer_of(wave, &data, lane, direction, part, access->size);
    addresses->transfer(&transfer, addresses, displacement_of(wave->step, part));
    if (direction != TRANSFER_STORE)
        stage_lane(staging, lane, &data);
}

/* The lanes that need no special care go together, and the rest one by one. Returns all that took part. */
__attribute__((always_inline)) static inline uint64_t transfer_lanes(Wave *wave, const Step *step, Direction direction,
                                                                     Staging *staging)
{
    const Access *access = step->meaning->detail;
    bool stores = direction == TRANSFER_STORE;
    Addresses addresses;
    uint64_t lanes = locate(wave, step, &addresses);
    for (unsigned part = 0; part < access->parts; part++) {
        Window window;
        window.lanes = stores && step->meaning->unit != UNIT_LDS ? lanes & ~staging->undefined : lanes;
        open_window(wave, &addresses, displacement_of(step, part), access->size, stores, &window);
        if (stores)
            store_window(wave, &window, access->size, part * access->size / 4, staging);
        else if (wave->machine->checks || window.lanes != lanes || !lanes)
            load_window(wave, &window, access->size, part * access->size / 4, staging);
        else
            load_rows(window.bytes, &window, access->size, wave->lanes, staging->values + part * access->size / 4);
        FOR_EACH_BIT (lane, lanes & ~window.lanes & ~window.empty_lanes)
            transfer_lane(wave, &addresses, direction, part, (unsigned)lane, staging);
    }
    return lanes;
}

/* The lane that has loaded a lane's element. Which of its own elements that is follows from the lane alone. */
static unsigned transposed_lane(const Wave *wave, unsigned count, unsigned bits, unsigned lane, unsigned element)
{
    if (wave_has(wave, GFX950))
        return (lane & ~15u) + element * (16 / count) + lane % 16 / count;
    return bits == 16 ? (lane & ~7u) + element : (lane & ~15u) + element % 4 + element / 4 * 8 + lane / 8 % 2 * 4;
}

static void transpose(const Wave *wave, const Access *access, Staging *staging)
{
    LaneData loaded[MOST_LANES];
    unsigned bits = access->transposed_bits, count = 8 * access->size / bits;
    for (unsigned lane = 0; lane < wave->lanes; lane++)
        loaded[lane] = staged_lane(staging, lane);
    for (unsigned lane = 0; lane < wave->lanes; lane++) {
        LaneData data = {0};
        for (unsigned element = 0; element < count; element++) {
            const LaneData *from = &loaded[transposed_lane(wave, count, bits, lane, element)];
            put_bits(data.values, element * bits, bits, get_bits(from->values, lane % count * bits, bits));
            put_bits(data.twins, element * bits, bits, get_bits(from->twins, lane % count * bits, bits));
        }
        stage_lane(staging, lane, &data);
    }
}

static void execute_load(Wave *wave, const Step *step)
{
    const Access *access = step->meaning->detail;
    Operand result = step->instruction.definitions[0];
    Staging staging;
    start_staging(&staging);
    if (access->size >= 4 && exec_of(wave) == low_mask(wave->lanes) && !access->transposed_bits) {
        staging.values = wave->registers.vectors + (result.reg - REGISTER_FIRST_VGPR);
        staging.words = access->size / 4 * access->parts;
    }
    uint64_t lanes = transfer_lanes(wave, step, TRANSFER_LOAD, &staging);
    if (access->transposed_bits && lanes)
        transpose(wave, access, &staging);
    if (staging.values == staging.spare || wave->undefined)
        unstage_result(wave, step, lanes, &staging);
    if (UNLIKELY(step->behaviour & DOES_SYNCHRONISE))
        note_synchronising_read(wave, step);
}

static void execute_store(Wave *wave, const Step *step)
{
    Staging staging;
    stage_data(wave, step, &staging);
    wave->group->has_stored |= transfer_lanes(wave, step, TRANSFER_STORE, &staging) != 0;
}

/* An asynchronous copy has each lane's address in a register. Otherwise lanes follow each other from M0 on. */
static uint32_t copied_lds_address(const Wave *wave, const Step *step, unsigned size, uint64_t lane)
{
    uint32_t offset = (uint32_t)step->instruction.offset;
    if (step->behaviour & DOES_RUN_ASYNCHRONOUSLY)
        return offset + row_of(wave, step->instruction.sources[SOURCE_DATA].reg)[lane];
    return offset + (wave->registers.scalars[REGISTER_M0] & 0x3ffff) + (uint32_t)lane * (size > 4 ? 16 : 4);
}

static void execute_copy_to_lds(Wave *wave, const Step *step)
{
    const Access *access = step->meaning->detail;
    bool widens = access->size < 4 && !(step->behaviour & DOES_RUN_ASYNCHRONOUSLY);
    Staging staging;
    start_staging(&staging);
    FOR_EACH_BIT (lane, transfer_lanes(wave, step, TRANSFER_LOAD, &staging)) {
        LaneData data = staged_lane(&staging, (unsigned)lane);
        if (widens) {
            data.values[0] = extend_loaded(*access, data.values[0]);
            data.twins[0] = extend_loaded(*access, data.twins[0]);
        }
        Transfer transfer = transfer_of(wave, &data, lane, TRANSFER_STORE, 0, widens ? 4 : access->size);
        transfer_lds(&transfer, copied_lds_address(wave, step, access->size, lane));
    }
}

static void execute_copy_from_lds(Wave *wave, const Step *step)
{
    const Access *access = step->meaning->detail;
    Staging staging;
    start_staging(&staging);
    FOR_EACH_BIT (lane, exec_of(wave)) {
        LaneData data = {0};
        Transfer transfer = transfer_of(wave, &data, lane, TRANSFER_LOAD, 0, access->size);
        transfer_lds(&transfer, copied_lds_address(wave, step, access->size, lane));
        stage_lane(&staging, (unsigned)lane, &data);
    }
    transfer_lanes(wave, step, TRANSFER_STORE, &staging);
}

/* Returns the new value, and leaves the old one in place of the data. */
static uint64_t update_staged(const Wave *wave, const Access *access, uint64_t old, uint32_t *staged, unsigned part)
{
    unsigned bits = 8 * access->size;
    uint64_t updated =
        apply_atomic(wave, access->atomic, old, get_bits(staged, part * bits, bits), get_bits(staged, bits, bits));
    put_bits(staged, part * bits, bits, old);
    return updated;
}

static void update_lane(Wave *wave, const Step *step, const Addresses *addresses, unsigned lane, LaneData *data)
{
    const Access *access = step->meaning->detail;
    if (address_of_lane(addresses, lane) % access->size && describe(step->instruction.opcode)->format != FORMAT_BUFFER)
        fault(wave, lane, NULL, "an atomic's address is not aligned to its %u bytes [alignment]", access->size);
    for (unsigned part = 0; part < access->parts; part++) {
        uint64_t value = 0, twin = 0;
        Transfer transfer = {wave, lane, TRANSFER_ATOMIC_LOAD, access->size, (uint8_t *)&value, (uint8_t *)&twin};
        addresses->transfer(&transfer, addresses, displacement_of(step, part));
        value = update_staged(wave, access, value, data->values, part);
        twin = update_staged(wave, access, twin, data->twins, part);
        transfer.direction = TRANSFER_ATOMIC_STORE;
        addresses->transfer(&transfer, addresses, displacement_of(step, part));
    }
}

static void execute_atomic(Wave *wave, const Step *step)
{
    Staging staging = {0};
    Addresses addresses;
    if (step->behaviour & DOES_SYNCHRONISE)
        depend_on_order(wave->machine);
    uint64_t lanes = locate(wave, step, &addresses);
    stage_data(wave, step, &staging);
    FOR_EACH_BIT (lane, lanes) {
        LaneData data = staged_lane(&staging, (unsigned)lane);
        update_lane(wave, step, &addresses, (unsigned)lane, &data);
        stage_lane(&staging, (unsigned)lane, &data);
    }
    if (step->writes.count)
        unstage_result(wave, step, lanes, &staging);
    if (step->writes.count && step->behaviour & DOES_SYNCHRONISE)
        note_synchronising_read(wave, step);
}

/* ds_append and ds_consume change a counter by the number of lanes, and give them all its old value. */
static void execute_count(Wave *wave, const Step *step)
{
    uint64_t lanes = exec_of(wave);
    uint32_t address = (uint16_t)wave->registers.scalars[REGISTER_M0] + (uint16_t)step->instruction.offset;
    uint32_t change = step->instruction.opcode == DS_APPEND ? count_ones(lanes) : -count_ones(lanes);
    LaneData data = {0};
    Staging staging;
    start_staging(&staging);
    Transfer transfer = transfer_of(wave, &data, NO_LANE, TRANSFER_ATOMIC_LOAD, 0, 4);
    transfer_lds(&transfer, address);
    FOR_EACH_BIT (lane, lanes)
        stage_lane(&staging, (unsigned)lane, &data);
    unstage_result(wave, step, lanes, &staging);
    data.values[0] += change;
    data.twins[0] += change;
    transfer.direction = TRANSFER_ATOMIC_STORE;
    transfer_lds(&transfer, address);
}

/* ---- Scalar memory ---- */

/* Gives the address, and shortens a transfer that leaves its buffer. */
static uint64_t locate_scalar(Wave *wave, const Step *step, Transfer *transfer)
{
    const Instruction *instruction = &step->instruction;
    Operand base = instruction->sources[SOURCE_ADDRESS];
    check_address_operand(wave, base, 1);
    check_address_operand(wave, instruction->sources[SOURCE_SCALAR], 1);
    uint64_t scale = instruction->control.memory.scale_offset ? transfer->size : 1,
             alignment = MINIMUM(transfer->size, 4);
    uint64_t offset = read_scalar(wave, step, instruction->sources[SOURCE_SCALAR], 1) * scale;
    offset += wave_has(wave, UP_TO(GFX8)) ? (uint32_t)instruction->offset : (uint64_t)instruction->offset;
    if ((int64_t)offset < 0 && !wave_has(wave, GFX125))
        fault(wave, NO_LANE, NULL, "the offsets of a scalar access add up to less than 0 [bounds]");
    if (base.size == 2) {
        if ((read_pair(wave, base.reg) + offset) % alignment)
            fault(wave, NO_LANE, NULL, "a scalar access is not aligned to %u bytes [alignment]", (unsigned)alignment);
        return read_pair(wave, base.reg) + offset;
    }
    Resource resource = read_resource(wave, base);
    uint64_t size = resource.records * MAXIMUM(resource.stride, 1);
    offset &= -alignment;
    transfer->size = offset < size ? (unsigned)MINIMUM(transfer->size, round_up(size - offset, alignment)) : 0;
    return (resource.base & -alignment) + offset;
}

static void execute_scalar_access(Wave *wave, const Step *step)
{
    const Access *access = step->meaning->detail;
    bool stores = step->behaviour & DOES_STORE;
    Operand data = stores ? step->instruction.sources[SOURCE_DATA] : step->instruction.definitions[0];
    uint32_t values[16] = {0}, twins[16] = {0};
    for (unsigned word = 0; word < data.size && stores; word++)
        values[word] = twins[word] = wave->registers.scalars[data.reg + word];
    Transfer transfer = {wave,         NO_LANE,           stores ? TRANSFER_STORE : TRANSFER_LOAD,
                         access->size, (uint8_t *)values, (uint8_t *)twins};
    uint64_t address = locate_scalar(wave, step, &transfer);
    if (!stores && !(step->instruction.control.memory.cache && wave_has(wave, FROM(GFX8))))
        check_scalar_load(wave, address); /* unless it bypasses the cache */
    if (!stores)
        claim_scalar_memory(wave, address);
    if (wave->hazards && step->classes & REPLAYED_OVER_ITSELF && step->instruction.sources[SOURCE_ADDRESS].size == 2 &&
        address % (UINT64_C(1) << bit_length(access->size - 1)))
        fault(wave, NO_LANE, NULL,
              "a scalar load that is not aligned to its size overwrites its own source, though a part of it may be "
              "replayed [hazard]");
    if (transfer.size)
        transfer_global(&transfer, address);
    for (unsigned word = 0; word < data.size && !stores; word++) {
        wave->registers.scalars[data.reg + word] =
            access->size < 4 ? extend_loaded(*access, values[word]) : values[word];
        if (wave->undefined) {
            wave->twin.scalars[data.reg + word] = twins[word];
            wave->undefined[data.reg + word] = values[word] == twins[word] ? 0 : UINT64_MAX;
        }
    }
    if (!stores && step->behaviour & DOES_SYNCHRONISE)
        note_synchronising_read(wave, step);
}

/* ---- Meanings ---- */

/* The loads to LDS keep the older manuals' names for types. */
static NumberType type_of_data(const OpcodeName *name)
{
    static const struct {
        const char *word;
        uint8_t kind, bits;
    } old_names[] = {{"ubyte", NUMBER_UNSIGNED, 8}, {"sbyte", NUMBER_SIGNED, 8},  {"ushort", NUMBER_UNSIGNED, 16},
                     {"sshort", NUMBER_SIGNED, 16}, {"dwordx2", NUMBER_BITS, 64}, {"dwordx3", NUMBER_BITS, 96},
                     {"dwordx4", NUMBER_BITS, 128}, {"dword", NUMBER_BITS, 32},   {"x2", NUMBER_NONE, 64}};
    for (size_t i = 0; i < COUNT_OF(old_names); i++)
        if (name_has(name, old_names[i].word))
            return INTEGER_TYPE(old_names[i].kind, old_names[i].bits);
    return name->type_count ? name->types[0] : INTEGER_TYPE(NUMBER_BITS, 32);
}

static Atomic atomic_of(const OpcodeName *name)
{
    static const char *const fillers[] = {"atomic_", "rtn_", "2addr_", "stride64_"};
    OpcodeName bare = *name;
    for (size_t i = 0; i < COUNT_OF(fillers); i++) {
        char *found = strstr(bare.shape, fillers[i]);
        if (found)
            memmove(found, found + strlen(fillers[i]), strlen(found + strlen(fillers[i])) + 1);
    }
    return atomic_by_shape(bare.shape, type_of_data(name));
}

/* 0 for the kinds whose layout the manuals do not give. */
static unsigned transposed_bits_of(const Machine *machine, const OpcodeName *name)
{
    if (machine_has(machine, GFX950))
        return source_type_of(name).bits;
    return machine->target.wave_size == 64 || shape_is(name->shape, "load_tr4* load_tr6*") ? 0
                                                                                           : name->types[0].bits / 8u;
}

static void prepare_buffer_load(Machine *machine, Step *step)
{
    (void)machine;
    if (step->instruction.control.memory.to_lds) {
        step->execute = execute_copy_to_lds;
        step->behaviour |= DOES_FILL_LDS | DOES_READ_M0;
        step->instruction.definition_count = 0;
    }
}

static const struct {
    const char *shapes;
    Executor *execute;
    uint32_t behaviour;
} kinds[] = {
    {"load_format* load_d16_format* load_d16_hi_format* store_format* store_d16_format* store_d16_hi_format* "
     "load_block store_block",
     NULL, 0},
    {"inv* wb* gl0_inv gl1_inv prefetch_B", do_nothing, DOES_ACT_ONCE},
    {"load_async_to_lds_B", execute_copy_to_lds, DOES_LOAD | DOES_FILL_LDS | DOES_RUN_ASYNCHRONOUSLY},
    {"store_async_from_lds_B", execute_copy_from_lds, DOES_STORE | DOES_RUN_ASYNCHRONOUSLY},
    {"load_lds_*", execute_copy_to_lds, DOES_LOAD | DOES_FILL_LDS | DOES_READ_M0},
    {"load_tr* read_B_tr_B", execute_load, DOES_LOAD | DOES_CROSS_LANES},
    {"load_* buffer_load_*", execute_load, DOES_LOAD},
    {"store_* buffer_store_*", execute_store, DOES_STORE},
    {"append consume", execute_count, DOES_LOAD | DOES_STORE | DOES_READ_M0},
    {"*", execute_atomic, DOES_LOAD | DOES_STORE},
};

static Access access_of(const Machine *machine, const Description *description, const Meaning *meaning)
{
    const OpcodeName *name = &meaning->name;
    NumberType type = type_of_data(name);
    Access access = {.size = name_has(name, "pk_") ? 4 : type.bits / 8u,
                     .parts = name_has(name, "2addr") ? 2 : 1,
                     .is_signed = type.kind == NUMBER_SIGNED,
                     .is_half = name_has(name, "d16"),
                     .is_high_half = name_has(name, "d16_hi"),
                     .transposed_bits = meaning->behaviour & DOES_CROSS_LANES ? transposed_bits_of(machine, name) : 0,
                     .atomic = meaning->execute == execute_atomic ? atomic_of(name) : (Atomic){0}};
    if (description->format == FORMAT_SMEM && description->definitions[0].size > 4)
        access.size = 4 * description->definitions[0].size;
    if (access.parts == 2)
        access.spacing = access.size * (name_has(name, "stride64") ? 64 : 1);
    return access;
}

void interpret_access(Machine *machine, const Description *description, Meaning *meaning)
{
    Format format = description->format;
    if (format != FORMAT_SMEM && (format < FORMAT_LDS || format > FORMAT_BUFFER))
        return;
    size_t kind = 0;
    while (!shape_is(meaning->name.shape, kinds[kind].shapes))
        kind++;
    meaning->execute = kinds[kind].execute;
    meaning->behaviour = kinds[kind].behaviour | (format == FORMAT_SMEM ? 0 : DOES_READ_EXEC);
    meaning->unit = format == FORMAT_SMEM ? UNIT_SCALAR_MEMORY : format == FORMAT_LDS ? UNIT_LDS : UNIT_VECTOR_MEMORY;
    if (format == FORMAT_LDS && (machine_has(machine, FEATURE_LDS_BOUND_IN_M0) || name_has(&meaning->name, "addtid")))
        meaning->behaviour |= DOES_READ_M0;
    Access access = access_of(machine, description, meaning);
    if ((meaning->execute == execute_atomic && !access.atomic.row) ||
        (meaning->behaviour & DOES_CROSS_LANES && !access.transposed_bits))
        meaning->execute = NULL;
    if (format == FORMAT_SMEM && meaning->execute)
        meaning->execute = execute_scalar_access;
    if (format == FORMAT_BUFFER && meaning->execute == execute_load)
        meaning->prepare = prepare_buffer_load;
    meaning->detail = arena_copy(machine->arena, &access, sizeof access);
}
