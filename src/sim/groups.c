/* Does what the hardware does before a work-group starts.
 *
 * Registers, LDS and scratch are granted from the kernel's descriptor alone. Whatever it does not ask for is poison. */
#include "sim/check/checks.h"
#include "sim/execute/rows.h"
#include "sim/timing/timing.h"

#define FEATURE_GROUP_IDS_IN_TRAP_REGISTERS FROM(GFX120)

static PrivateMemory create_private_memory(Arena *arena, uint32_t size)
{
    return (PrivateMemory){NEW_ARRAY(arena, uint8_t, size), NEW_ARRAY(arena, uint8_t, size), size, 0};
}

static Registers create_registers(Machine *machine)
{
    const RegisterLimits *limits = &machine->limits;
    size_t rows =
        limits->agprs ? REGISTER_FIRST_AGPR - REGISTER_FIRST_VGPR + limits->agprs : limits->vgprs + SPARE_ROWS;
    uintptr_t unaligned = (uintptr_t)NEW_ARRAY(machine->launch_arena, Row, rows + 1);
    return (Registers){NEW_ARRAY(machine->launch_arena, uint32_t, SCALAR_REGISTERS + 1),
                       (Row *)round_up(unaligned, sizeof(Row))};
}

static Group *create_group(Machine *machine)
{
    Arena *arena = machine->launch_arena;
    unsigned lanes = machine->target.wave_size;
    Group *group = NEW_ZEROS(arena, Group, 1);
    group->lds = create_private_memory(arena, machine->lds_bytes);
    group->waves = NEW_ARRAY(arena, Wave, machine->wave_count);
    for (unsigned i = 0; i < machine->wave_count; i++)
        group->waves[i] =
            (Wave){.machine = machine,
                   .group = group,
                   .registers = create_registers(machine),
                   .lanes = lanes,
                   .index = i,
                   .scratch = create_private_memory(arena, machine->scratch_bytes * lanes),
                   .twin = machine->checks & CHECK_UNINITIALISED ? create_registers(machine) : (Registers){0}};
    return group;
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
    const Allocation *arguments = wave->machine->device->fixtures[FIXTURE_ARGUMENTS];
    unsigned preload = wave->machine->kernel.descriptor.preload, first = descriptor_field(preload, 7, 9);
    for (unsigned word = first; word < first + descriptor_field(preload, 0, 7); word++)
        reg = 4 * word < arguments->size ? give_scalar(wave, reg, 1, ((const uint32_t *)arguments->bytes)[word])
                                         : reg + 1;
    return reg;
}

static unsigned give_user_registers(Wave *wave)
{
    const LoadedDescriptor *descriptor = &wave->machine->kernel.descriptor;
    Allocation *const *fixtures = wave->machine->device->fixtures;
    uint64_t scratch_bytes = wave->machine->scratch_bytes;
    const struct {
        unsigned wanted, size;
        uint64_t value;
    } inputs[] = {
        {WANTS_PACKET, 2, address_of(fixtures[FIXTURE_PACKET])},
        {WANTS_QUEUE, 2, address_of(fixtures[FIXTURE_QUEUE])},
        {WANTS_ARGUMENTS, 2, address_of(fixtures[FIXTURE_ARGUMENTS])},
        {WANTS_DISPATCH_ID, 2, 0},
        {WANTS_FLAT_SCRATCH, 2, wave_has(wave, UP_TO(GFX8)) ? scratch_bytes << 32 : SCRATCH_ADDRESS},
        {WANTS_SCRATCH_SIZE, 1, scratch_bytes},
    };
    unsigned reg = descriptor->properties & WANTS_SCRATCH_RESOURCE ? give_scratch_resource(wave, 0) : 0;
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        if (descriptor->properties & inputs[i].wanted)
            reg = give_scalar(wave, reg, inputs[i].size, inputs[i].value);
    unsigned count = descriptor_field(descriptor->resources_2, 1, wave_has(wave, GFX125) ? 6 : 5);
    if (reg + descriptor_field(descriptor->preload, 0, 7) > MINIMUM(count, wave_has(wave, GFX125) ? 32u : 16u))
        fail(wave->machine->arena->failure, 0,
             "the descriptor enables more user SGPRs than it counts, or than there are");
    preload_arguments(wave, reg);
    return count;
}

static void give_group_ids_in_trap_registers(Wave *wave)
{
    const uint32_t *group = wave->group->id;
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
            reg = give_scalar(wave, reg, 1, wave->group->id[axis]);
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
    unsigned first = wave->index * wave->lanes, count = MINIMUM(block[0] * block[1] * block[2] - first, wave->lanes);
    unsigned axes = MINIMUM(descriptor_field(wave->machine->kernel.descriptor.resources_2, 11, 2) + 1, 3);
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
    uint32_t mode =
        descriptor_field(resources, 12, 8) | descriptor_field(resources, 26, 1) * MODE_SATURATE_SMALL_FLOATS;
    if (machine_has(machine, FEATURE_IEEE_MODE_BIT))
        mode |= descriptor_field(resources, 21, 1) * MODE_DX10_CLAMP | descriptor_field(resources, 23, 1) * MODE_IEEE;
    return mode;
}

static void start_wave(Wave *wave)
{
    wave->pc = wave->machine->entry_point;
    wave->step = NULL;
    wave->mode = initial_mode(wave->machine);
    wave->state = WAVE_RUNNING;
    wave->barriers_signalled = wave->barriers_passed = wave->joined_barrier = 0;
    wave->poll = (Poll){0};
    wave->scratch.poisoned = 0;
    poison_registers(wave);
    start_twins(wave);
    start_waits(wave);
    start_hazards(wave);
    give_system_registers(wave, give_user_registers(wave));
    give_work_item_ids(wave);
}

Group *start_group(Machine *machine, uint64_t number)
{
    Group *group = machine->spare_groups ? machine->spare_groups : create_group(machine);
    machine->spare_groups = group->next;
    *group = (Group){.number = number, .waves = group->waves, .lds = group->lds, .races = group->races};
    group->lds.poisoned = 0;
    for (unsigned axis = 0; axis < 3; number /= machine->groups[axis++])
        group->id[axis] = (uint32_t)(number % machine->groups[axis]);
    FOR_EACH_WAVE (wave, group)
        start_wave(wave);
    start_races(machine, group);
    start_timing(machine, group);
    return group;
}

void retire_group(Machine *machine, Group *group)
{
    machine->statistics.waves += machine->wave_count;
    group->next = machine->spare_groups;
    machine->spare_groups = group;
}
