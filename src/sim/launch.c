/* Does what the runtime and the command processor do before a wave starts.
 *
 * Registers, LDS and scratch are granted from the kernel's descriptor alone, and arguments are laid out from its
 * metadata. Whatever neither asks for is poison. */
#include "sim/checks.h"
#include "sim/rows.h"
#include <inttypes.h>

enum { MOST_WORK_ITEMS = 1024, DEFAULT_STACK_BYTES = 16384, LARGEST_ARGUMENTS = 1 << 24 };
enum { DEFAULT_INSTRUCTION_LIMIT = 1000000000, QUEUE_BYTES = 256, QUEUE_APERTURES = 0x40 };

enum {
    WANTS_SCRATCH_RESOURCE = 1 << 0,
    WANTS_PACKET = 1 << 1,
    WANTS_QUEUE = 1 << 2,
    WANTS_ARGUMENTS = 1 << 3,
    WANTS_DISPATCH_ID = 1 << 4,
    WANTS_FLAT_SCRATCH = 1 << 5,
    WANTS_SCRATCH_SIZE = 1 << 6,
    IS_WAVE32 = 1 << 10,
    HAS_DYNAMIC_STACK = 1 << 11,
};

enum { ENABLES_SCRATCH = 1 << 0, ENABLES_GROUP_X = 1 << 7, ENABLES_GROUP_INFORMATION = 1 << 10 };

#define FEATURE_GROUP_IDS_IN_TRAP_REGISTERS FROM(GFX120)
#define FEATURE_PRELOAD_PROLOGUE FAMILIES(GFX90A, GFX950)

typedef struct {
    uint16_t header, dimensions, block[3], reserved;
    uint32_t grid[3], scratch_bytes, lds_bytes;
    uint64_t kernel_object, arguments, reserved_and_signal[2];
} DispatchPacket;

static unsigned field(uint32_t word, unsigned first, unsigned count)
{
    return word >> first & (unsigned)low_mask(count);
}

static uint32_t work_items_of(const Machine *machine)
{
    return machine->block[0] * machine->block[1] * machine->block[2];
}

static void choose_target(Machine *machine)
{
    unsigned wave_size = machine->kernel.descriptor.properties & IS_WAVE32 ? 32 : 64;
    if (!target_by_elf_flags(&machine->target, machine->object->flags, wave_size))
        fail(machine->arena->failure, 0, "the code object is for an unknown processor, 0x%x",
             machine->object->flags & 0xff);
    if (wave_size == 32 ? machine_has(machine, UP_TO(GFX950)) : machine_has(machine, GFX125))
        fail(machine->arena->failure, 0, "the descriptor asks for waves of %u, which %s lacks", wave_size,
             machine->target.name);
}

static void choose_grid(Machine *machine)
{
    const Launch *launch = machine->launch;
    Failure *failure = machine->arena->failure;
    if (launch->dimensions < 1 || launch->dimensions > 3)
        fail(failure, 0, "a grid has 1 to 3 dimensions");
    for (unsigned axis = 0; axis < 3; axis++) {
        uint64_t groups = machine->groups[axis] = axis < launch->dimensions ? launch->groups[axis] : 1;
        uint64_t block = machine->block[axis] = axis < launch->dimensions ? launch->block[axis] : 1;
        uint64_t required = machine->kernel.required_block[axis];
        if (!groups || !block || block > MOST_WORK_ITEMS || groups * block > UINT32_MAX)
            fail(failure, 0, "%" PRIu64 " groups of %" PRIu64 " work-items are no valid size along %c", groups, block,
                 "xyz"[axis]);
        if (required && block != required)
            fail(failure, 0, "the kernel requires a block of %" PRIu64 " along %c", required, "xyz"[axis]);
    }
    uint64_t most =
        machine->kernel.most_work_items ? MINIMUM(machine->kernel.most_work_items, MOST_WORK_ITEMS) : MOST_WORK_ITEMS;
    if (work_items_of(machine) > most)
        fail(failure, 0, "the block has %u work-items, and the kernel takes at most %" PRIu64, work_items_of(machine),
             most);
}

static void grant_registers(Machine *machine)
{
    const LoadedDescriptor *descriptor = &machine->kernel.descriptor;
    RegisterLimits *limits = &machine->limits;
    bool is_unified = machine_has(machine, FEATURE_UNIFIED_AGPRS);
    unsigned granule = machine_has(machine, GFX125) ? 16 : is_unified || machine->target.wave_size == 32 ? 8 : 4;
    unsigned total = limits->vector_total = (field(descriptor->resources_1, 0, 6) + 1) * granule;
    limits->vgprs =
        MINIMUM(total, is_unified ? (field(descriptor->resources_3, 0, 6) + 1) * 4 : machine->target.addressable_vgprs);
    limits->agprs = is_unified ? MINIMUM(total - limits->vgprs, 256) : machine_has(machine, FEATURE_AGPRS) ? total : 0;
    limits->sgprs = machine_has(machine, FROM(GFX101)) ? 128 : (field(descriptor->resources_1, 6, 4) + 1) * 8;
}

static Region *add_region(Machine *machine, unsigned slot, void *bytes, uint64_t size)
{
    machine->regions[slot] = (Region){.bytes = bytes, .address = slot_address(slot), .size = size};
    return &machine->regions[slot];
}

static uint32_t scratch_bytes_of(const Machine *machine)
{
    const LoadedDescriptor *descriptor = &machine->kernel.descriptor;
    uint64_t bytes = descriptor->scratch_bytes;
    if (descriptor->properties & HAS_DYNAMIC_STACK)
        bytes += machine->launch->stack_bytes ? machine->launch->stack_bytes : DEFAULT_STACK_BYTES;
    if (bytes * machine->target.wave_size > 1u << WAVE_SCRATCH_SHIFT)
        fail(machine->arena->failure, 0, "%" PRIu64 " bytes of scratch for each work-item are too many", bytes);
    return descriptor->resources_2 & ENABLES_SCRATCH ? (uint32_t)round_up(bytes, 4) : 0;
}

static uint64_t hidden_argument(const Machine *machine, String kind)
{
    const struct {
        const char *kind;
        uint64_t value;
    } values[] = {
        {"hidden_block_count_x", machine->groups[0]},
        {"hidden_block_count_y", machine->groups[1]},
        {"hidden_block_count_z", machine->groups[2]},
        {"hidden_group_size_x", machine->block[0]},
        {"hidden_group_size_y", machine->block[1]},
        {"hidden_group_size_z", machine->block[2]},
        {"hidden_grid_dims", machine->launch->dimensions},
        {"hidden_dynamic_lds_size", machine->launch->dynamic_lds_bytes},
        {"hidden_private_base", PRIVATE_APERTURE >> 32},
        {"hidden_shared_base", SHARED_APERTURE >> 32},
        {"hidden_queue_ptr", slot_address(SLOT_QUEUE)},
    };
    for (size_t i = 0; i < COUNT_OF(values); i++)
        if (string_is(kind, values[i].kind))
            return values[i].value;
    return 0;
}

static void write_number(uint8_t *place, uint64_t size, uint64_t value)
{
    memset(place, 0, size);
    memcpy(place, &value, MINIMUM(size, sizeof value));
}

static uint64_t grant_lds(Machine *machine, uint64_t size, uint64_t alignment)
{
    uint64_t start = round_up(machine->lds.size, MINIMUM(MAXIMUM(alignment, 1), UINT32_MAX));
    if (size > machine->target.lds_bytes || start + size > machine->target.lds_bytes)
        fail(machine->arena->failure, 0, "the launch needs more than the %u bytes of LDS that %s has",
             machine->target.lds_bytes, machine->target.name);
    machine->lds.size = (uint32_t)(start + size);
    return start;
}

static void pass_argument(Machine *machine, uint32_t index, const Parameter *parameter, uint8_t *place)
{
    const LaunchArgument *argument = &machine->launch->arguments[index];
    uint64_t size = argument->kind == LAUNCH_VALUE ? argument->size : argument->kind == LAUNCH_BUFFER ? 8 : 4;
    bool is_padded_triple = argument->kind == LAUNCH_VALUE && 4 * size == 3 * parameter->size;
    if (argument->kind != LAUNCH_NULL && size != parameter->size && !is_padded_triple)
        fail(machine->arena->failure, 0, "argument %u has %" PRIu64 " bytes, and the kernel takes %" PRIu64, index,
             size, parameter->size);
    switch (argument->kind) {
    case LAUNCH_VALUE: memcpy(place, argument->bytes, size); break;
    case LAUNCH_NULL: write_number(place, parameter->size, 0); break;
    case LAUNCH_LOCAL:
        write_number(place, size, grant_lds(machine, argument->size, parameter->pointee_alignment));
        break;
    case LAUNCH_BUFFER:
        if (argument->size > UINT64_C(1) << (SLOT_SHIFT - 1))
            fail(machine->arena->failure, 0, "argument %u is larger than 16 GiB", index);
        add_region(machine, SLOT_FIRST_BUFFER + index, argument->bytes, argument->size)->writable.end = argument->size;
        write_number(place, size, slot_address(SLOT_FIRST_BUFFER + index));
    }
}

static bool is_hidden(const Parameter *parameter)
{
    return string_starts_with(parameter->kind, STRING("hidden_"));
}

static void pass_arguments(Machine *machine)
{
    Failure *failure = machine->arena->failure;
    uint32_t size = machine->kernel.descriptor.argument_bytes, count = 0, index = 0;
    FOR_EACH (parameter, &machine->kernel.parameters) {
        count += !is_hidden(parameter);
        if (size > LARGEST_ARGUMENTS || parameter->offset > size || parameter->size > size - parameter->offset)
            fail(failure, 0, "the metadata has an argument outside the %u bytes of the descriptor", size);
    }
    if (count != machine->launch->argument_count)
        fail(failure, 0, "the kernel takes %u arguments, not %u", count, machine->launch->argument_count);
    size = (uint32_t)round_up(MINIMUM(size, LARGEST_ARGUMENTS), 4);
    uint32_t *words = NEW_ARRAY(machine->arena, uint32_t, size / 4);
    for (uint32_t i = 0; i < size / 4; i++)
        words[i] = POISON;
    uint8_t *bytes = add_region(machine, SLOT_ARGUMENTS, words, size)->bytes;
    FOR_EACH (parameter, &machine->kernel.parameters) {
        if (is_hidden(parameter))
            write_number(bytes + parameter->offset, parameter->size, hidden_argument(machine, parameter->kind));
        else
            pass_argument(machine, index++, parameter, bytes + parameter->offset);
    }
}

static void add_packet_and_queue(Machine *machine)
{
    DispatchPacket packet = {.header = 2,
                             .dimensions = (uint16_t)machine->launch->dimensions,
                             .scratch_bytes = scratch_bytes_of(machine),
                             .lds_bytes = machine->lds.size,
                             .kernel_object = slot_address(SLOT_IMAGE) + machine->kernel.descriptor_offset,
                             .arguments = slot_address(SLOT_ARGUMENTS)};
    for (unsigned axis = 0; axis < 3; axis++) {
        packet.block[axis] = (uint16_t)machine->block[axis];
        packet.grid[axis] = machine->block[axis] * machine->groups[axis];
    }
    add_region(machine, SLOT_PACKET, arena_copy(machine->arena, &packet, sizeof packet), sizeof packet);
    uint8_t *queue =
        add_region(machine, SLOT_QUEUE, NEW_ZEROS(machine->arena, uint8_t, QUEUE_BYTES), QUEUE_BYTES)->bytes;
    write_number(queue + QUEUE_APERTURES, 8, SHARED_APERTURE >> 32 | PRIVATE_APERTURE);
}

static void lay_out_memory(Machine *machine)
{
    if (machine->launch->argument_count > SLOT_COUNT - SLOT_FIRST_BUFFER)
        fail(machine->arena->failure, 0, "a launch has at most %d arguments", SLOT_COUNT - SLOT_FIRST_BUFFER);
    machine->region_count = SLOT_FIRST_BUFFER + machine->launch->argument_count;
    machine->regions = NEW_ZEROS(machine->arena, Region, machine->region_count);
    add_region(machine, SLOT_IMAGE, machine->object->image, machine->object->size)->writable =
        machine->object->writable;
    grant_lds(machine, (uint64_t)machine->kernel.descriptor.lds_bytes + machine->launch->dynamic_lds_bytes, 1);
    pass_arguments(machine);
    add_packet_and_queue(machine);
}

static PrivateMemory create_private_memory(Arena *arena, uint32_t size)
{
    return (PrivateMemory){NEW_ARRAY(arena, uint8_t, size), NEW_ARRAY(arena, uint8_t, size), size, 0};
}

static Registers create_registers(Machine *machine)
{
    const RegisterLimits *limits = &machine->limits;
    size_t rows =
        limits->agprs ? REGISTER_FIRST_AGPR - REGISTER_FIRST_VGPR + limits->agprs : limits->vgprs + SPARE_ROWS;
    uintptr_t unaligned = (uintptr_t)NEW_ARRAY(machine->arena, Row, rows + 1);
    return (Registers){NEW_ARRAY(machine->arena, uint32_t, SCALAR_REGISTERS + 1),
                       (Row *)round_up(unaligned, sizeof(Row))};
}

static void create_waves(Machine *machine)
{
    unsigned lanes = machine->target.wave_size;
    machine->wave_count = (unsigned)divide_up(work_items_of(machine), lanes);
    machine->waves = NEW_ARRAY(machine->arena, Wave, machine->wave_count);
    for (unsigned i = 0; i < machine->wave_count; i++)
        machine->waves[i] =
            (Wave){.machine = machine,
                   .registers = create_registers(machine),
                   .lanes = lanes,
                   .index = i,
                   .scratch = create_private_memory(machine->arena, scratch_bytes_of(machine) * lanes),
                   .twin = machine->checks & CHECK_UNINITIALISED ? create_registers(machine) : (Registers){0}};
}

void prepare_launch(Machine *machine)
{
    machine->checks = CHECK_ALL & ~machine->launch->skipped_checks;
    if (!(machine->checks & CHECK_UNINITIALISED))
        machine->checks &= ~(uint32_t)CHECK_UNINITIALISED_STORES;
    machine->instruction_limit =
        machine->launch->instruction_limit ? machine->launch->instruction_limit : DEFAULT_INSTRUCTION_LIMIT;
    machine->kernel = find_loaded_kernel(machine->arena, machine->object, string_of(machine->launch->kernel));
    choose_target(machine);
    choose_grid(machine);
    grant_registers(machine);
    lay_out_memory(machine);
    machine->lds = create_private_memory(machine->arena, (uint32_t)round_up(machine->lds.size, 4));
    create_waves(machine);
    machine->decoder = decoder_create(machine->arena, &machine->target);
    machine->meanings = NEW_ZEROS(machine->arena, const Meaning *, OPCODE_COUNT);
    machine->steps = NEW_ZEROS(machine->arena, Step *, (machine->object->code.end - machine->object->code.start) / 4);
}

static void poison_rows(Wave *wave, unsigned first, unsigned count)
{
    for (unsigned reg = first; reg < first + count; reg++)
        fill_row(row_of(wave, reg), POISON, wave->lanes);
}

WIDE_VECTORS static void poison_registers(Wave *wave)
{
    for (size_t reg = 0; reg < SCALAR_REGISTERS; reg++)
        wave->registers.scalars[reg] = POISON;
    wave->registers.scalars[REGISTER_SCC] = 1;
    poison_rows(wave, REGISTER_FIRST_VGPR, wave->machine->limits.vgprs);
    poison_rows(wave, REGISTER_FIRST_AGPR, wave->machine->limits.agprs);
}

/* Returns the next register. */
static unsigned give_scalar(Wave *wave, unsigned reg, unsigned size, uint64_t value)
{
    write_scalar(wave, reg, size, value);
    for (unsigned i = 0; i < size; i++)
        define_register(wave, reg + i);
    return reg + size;
}

/* Swizzled in words, with the lane as the index and no range check. */
static unsigned give_scratch_resource(Wave *wave, unsigned reg)
{
    uint64_t swizzle = UINT64_C(1) << 63, add_lane = 1 << 23, index_stride = (wave->lanes == 64 ? 3u : 2u) << 21;
    uint64_t other_fields = wave_has(wave, UP_TO(GFX8)) ? 1 << 19 : wave_has(wave, FROM(GFX101)) ? 2 << 28 : 0;
    reg = give_scalar(wave, reg, 2, SCRATCH_ADDRESS | swizzle);
    return give_scalar(wave, reg, 2, UINT32_MAX | (add_lane | index_stride | other_fields) << 32);
}

static unsigned preload_arguments(Wave *wave, unsigned reg)
{
    const Region *arguments = &wave->machine->regions[SLOT_ARGUMENTS];
    unsigned preload = wave->machine->kernel.descriptor.preload, first = field(preload, 7, 9);
    for (unsigned word = first; word < first + field(preload, 0, 7); word++)
        reg = 4 * word < arguments->size ? give_scalar(wave, reg, 1, ((const uint32_t *)arguments->bytes)[word])
                                         : reg + 1;
    return reg;
}

static unsigned give_user_registers(Wave *wave)
{
    const LoadedDescriptor *descriptor = &wave->machine->kernel.descriptor;
    uint64_t scratch_bytes = wave->scratch.size / wave->lanes;
    const struct {
        unsigned wanted, size;
        uint64_t value;
    } inputs[] = {
        {WANTS_PACKET, 2, slot_address(SLOT_PACKET)},
        {WANTS_QUEUE, 2, slot_address(SLOT_QUEUE)},
        {WANTS_ARGUMENTS, 2, slot_address(SLOT_ARGUMENTS)},
        {WANTS_DISPATCH_ID, 2, 0},
        {WANTS_FLAT_SCRATCH, 2, wave_has(wave, UP_TO(GFX8)) ? scratch_bytes << 32 : SCRATCH_ADDRESS},
        {WANTS_SCRATCH_SIZE, 1, scratch_bytes},
    };
    unsigned reg = descriptor->properties & WANTS_SCRATCH_RESOURCE ? give_scratch_resource(wave, 0) : 0;
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        if (descriptor->properties & inputs[i].wanted)
            reg = give_scalar(wave, reg, inputs[i].size, inputs[i].value);
    unsigned count = field(descriptor->resources_2, 1, wave_has(wave, GFX125) ? 6 : 5);
    if (reg + field(descriptor->preload, 0, 7) > MINIMUM(count, wave_has(wave, GFX125) ? 32u : 16u))
        fail(wave->machine->arena->failure, 0,
             "the descriptor enables more user SGPRs than it counts, or than there are");
    preload_arguments(wave, reg);
    return count;
}

static void give_group_ids_in_trap_registers(Wave *wave)
{
    const uint32_t *group = wave->machine->group;
    uint32_t enables = wave->machine->kernel.descriptor.resources_2;
    bool has_z = enables & ENABLES_GROUP_X << 2, has_y = has_z || enables & ENABLES_GROUP_X << 1;
    give_scalar(wave, REGISTER_FIRST_TTMP + 6, 1, 0);
    if (has_y)
        give_scalar(wave, REGISTER_FIRST_TTMP + 7, 1, (group[1] & 0xffff) | (has_z ? group[2] << 16 : 0));
    give_scalar(wave, REGISTER_FIRST_TTMP + 8, 1, wave->index << 25 | (uint32_t)has_y << 30);
    give_scalar(wave, REGISTER_FIRST_TTMP + 9, 1, group[0]);
}

static bool needs_16_input_sgprs(const Target *target)
{
    return target->wave_size == 32 && shape_is(target->name, "gfx1100 gfx1102 gfx11-generic");
}

static void give_system_registers(Wave *wave, unsigned reg)
{
    const Machine *machine = wave->machine;
    uint32_t enables = machine->kernel.descriptor.resources_2;
    if (wave_has(wave, FEATURE_GROUP_IDS_IN_TRAP_REGISTERS))
        give_group_ids_in_trap_registers(wave);
    else
        FOR_EACH_BIT (axis, enables / ENABLES_GROUP_X & 7)
            reg = give_scalar(wave, reg, 1, machine->group[axis]);
    if (enables & ENABLES_GROUP_INFORMATION)
        reg = give_scalar(wave, reg, 1, (uint32_t)(wave->index == 0) << 31 | wave->index << 20 | machine->wave_count);
    if (machine->checks & CHECK_HAZARDS && reg < 16 && needs_16_input_sgprs(&machine->target))
        fault(wave, NO_LANE, NULL, "the descriptor enables %u user and system SGPRs, and %s needs 16 [hazard]", reg,
              machine->target.name);
    if (enables & ENABLES_SCRATCH && wave_has(wave, FEATURE_ARCHITECTED_SCRATCH))
        give_scalar(wave, REGISTER_FLAT_SCRATCH, 2, SCRATCH_ADDRESS + scratch_offset_of(wave));
    else if (enables & ENABLES_SCRATCH)
        give_scalar(wave, reg, 1, scratch_offset_of(wave));
}

static void give_work_item_ids(Wave *wave)
{
    const uint32_t *block = wave->machine->block;
    unsigned first = wave->index * wave->lanes, count = MINIMUM(work_items_of(wave->machine) - first, wave->lanes);
    unsigned axes = MINIMUM(field(wave->machine->kernel.descriptor.resources_2, 11, 2) + 1, 3);
    bool is_packed = wave_has(wave, FEATURE_PACKED_WORK_ITEM_IDS);
    give_scalar(wave, REGISTER_EXEC, 2, low_mask(count));
    uint32_t ids[3] = {first % block[0], first / block[0] % block[1], first / block[0] / block[1]};
    for (unsigned lane = 0; lane < count; lane++) {
        if (is_packed)
            row_of(wave, REGISTER_FIRST_VGPR)[lane] =
                (ids[0] | ids[1] << 10 | ids[2] << 20) & ~(UINT32_MAX << 10 * axes);
        for (unsigned axis = 0; axis < axes && !is_packed; axis++)
            row_of(wave, REGISTER_FIRST_VGPR + axis)[lane] = ids[axis];
        if (++ids[0] == block[0]) {
            ids[0] = 0;
            ids[1] = (ids[1] + 1) % block[1];
            ids[2] += !ids[1];
        }
    }
    for (unsigned axis = 0; axis < (is_packed ? 1 : axes); axis++)
        define_register(wave, REGISTER_FIRST_VGPR + axis);
}

static uint32_t initial_mode(const Machine *machine)
{
    uint32_t resources = machine->kernel.descriptor.resources_1;
    uint32_t mode = field(resources, 12, 8) | field(resources, 26, 1) * MODE_SATURATE_SMALL_FLOATS;
    if (machine_has(machine, FEATURE_IEEE_MODE_BIT))
        mode |= field(resources, 21, 1) * MODE_DX10_CLAMP | field(resources, 23, 1) * MODE_IEEE;
    return mode;
}

/* Firmware that preloads arguments skips the prologue that would load them. */
static uint64_t entry_point(const Machine *machine)
{
    const LoadedKernel *kernel = &machine->kernel;
    uint64_t entry = slot_address(SLOT_IMAGE) + kernel->descriptor_offset + (uint64_t)kernel->descriptor.entry_offset;
    if (entry % 256)
        fail(machine->arena->failure, 0, "the kernel's entry point is not aligned to 256 bytes");
    return entry +
           (field(kernel->descriptor.preload, 0, 7) && machine_has(machine, FEATURE_PRELOAD_PROLOGUE) ? 256 : 0);
}

static void start_wave(Wave *wave)
{
    wave->pc = entry_point(wave->machine);
    wave->step = NULL;
    wave->mode = initial_mode(wave->machine);
    wave->state = WAVE_RUNNING;
    wave->barriers_signalled = wave->barriers_passed = 0;
    wave->scratch.poisoned = 0;
    poison_registers(wave);
    start_twins(wave);
    start_waits(wave);
    start_hazards(wave);
    give_system_registers(wave, give_user_registers(wave));
    give_work_item_ids(wave);
}

void start_work_group(Machine *machine)
{
    machine->lds.poisoned = 0;
    machine->barriers_completed = 0;
    for (unsigned i = 0; i < machine->wave_count; i++)
        start_wave(&machine->waves[i]);
    start_races(machine);
    forget_vector_stores(machine);
    start_timing(machine);
}
