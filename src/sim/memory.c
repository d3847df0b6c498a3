#include "sim/memory.h"
#include "sim/checks.h"
#include <inttypes.h>

enum { POISON_STRIDE = 4096, WIDEST_VECTOR_ACCESS = 16 };

static const char *verb_of(const Transfer *transfer)
{
    return is_store(transfer) ? "writes" : "reads";
}

/* Most accesses have one of a few sizes, which the host copies in one move. */
static inline void copy_bytes(uint8_t *to, const uint8_t *from, unsigned size)
{
    switch (size) {
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    case 8: memcpy(to, from, 8); break;
    case 16: memcpy(to, from, 16); break;
    default: memcpy(to, from, size);
    }
}

static void poison_bytes(uint8_t *bytes, uint8_t *twin, size_t size)
{
    static const uint32_t words[] = {POISON, POISON, POISON, POISON};
    for (size_t done = 0; done < size; done += sizeof words)
        copy_bytes(bytes + done, (const uint8_t *)words, (unsigned)MINIMUM(size - done, sizeof words));
    memset(twin, 0, size);
}

static void poison_up_to(PrivateMemory *memory, uint64_t end)
{
    uint32_t from = memory->poisoned;
    memory->poisoned = (uint32_t)MINIMUM(round_up(end, POISON_STRIDE), memory->size);
    poison_bytes(memory->bytes + from, memory->twin + from, memory->poisoned - from);
}

static inline void transfer_private(const Transfer *transfer, PrivateMemory *memory, uint64_t offset)
{
    if (UNLIKELY(offset + transfer->size > memory->poisoned))
        poison_up_to(memory, offset + transfer->size);
    if (is_store(transfer)) {
        copy_bytes(memory->bytes + offset, transfer->bytes, transfer->size);
        copy_bytes(memory->twin + offset, transfer->twin, transfer->size);
    } else {
        copy_bytes(transfer->bytes, memory->bytes + offset, transfer->size);
        copy_bytes(transfer->twin, memory->twin + offset, transfer->size);
    }
}

/* On gfx10.1, when a work-group may span two compute units. */
static void check_wide_lds_alignment(const Transfer *transfer, uint32_t address)
{
    enum { USES_WHOLE_PROCESSOR = 1 << 29 };
    const Machine *machine = transfer->wave->machine;
    if (machine->kernel.descriptor.resources_1 & USES_WHOLE_PROCESSOR &&
        address % (transfer->size == 12 ? 16 : transfer->size))
        fault(transfer->wave, transfer->lane, NULL, "LDS address 0x%x is not aligned for %u bytes [alignment]", address,
              transfer->size);
}

void transfer_lds(const Transfer *transfer, uint32_t address)
{
    Machine *machine = transfer->wave->machine;
    if (UNLIKELY((uint64_t)address + transfer->size > machine->lds.size))
        fault(transfer->wave, transfer->lane, NULL,
              "%s %u bytes at 0x%x in LDS, of which the work-group has %u [bounds]", verb_of(transfer), transfer->size,
              address, machine->lds.size);
    if (UNLIKELY(machine_has(machine, GFX101)) && transfer->size > 4)
        check_wide_lds_alignment(transfer, address);
    if (machine->races)
        check_lds_access(transfer, address);
    transfer_private(transfer, &machine->lds, address);
}

static void transfer_scratch_backing(const Transfer *transfer, uint64_t address)
{
    Wave *wave = transfer->wave;
    uint64_t offset = address - SCRATCH_ADDRESS - scratch_offset_of(wave);
    if (UNLIKELY(offset > wave->scratch.size || offset + transfer->size > wave->scratch.size))
        fault(wave, transfer->lane, NULL,
              "%s at offset %" PRId64 " in scratch, of which a work-item has %u bytes [bounds]", verb_of(transfer),
              ((int64_t)offset >> trailing_zeros(4 * wave->lanes)) * 4 + (int64_t)(offset & 3),
              wave->scratch.size / wave->lanes);
    transfer_private(transfer, &wave->scratch, offset);
}

bool has_own_scratch_base(const Wave *wave)
{
    if (wave_has(wave, UP_TO(GFX8)))
        return wave->registers.scalars[REGISTER_FLAT_SCRATCH + 1] == scratch_offset_of(wave) >> 8;
    return read_pair(wave, REGISTER_FLAT_SCRATCH) == SCRATCH_ADDRESS + scratch_offset_of(wave);
}

void transfer_scratch(const Transfer *transfer, unsigned owning_lane, uint64_t offset)
{
    const Wave *wave = transfer->wave;
    uint64_t base = SCRATCH_ADDRESS + scratch_offset_of(wave);
    if (UNLIKELY(!has_own_scratch_base(wave)))
        fault(wave, transfer->lane, NULL, "%s scratch, but FLAT_SCRATCH has not been set up [bounds]",
              verb_of(transfer));
    for (unsigned done = 0; done < transfer->size;) {
        uint64_t at = offset + done;
        Transfer part = part_of_transfer(transfer, done, MINIMUM(transfer->size - done, 4 - (unsigned)(at & 3)));
        transfer_scratch_backing(&part, base + (at & ~UINT64_C(3)) * wave->lanes + 4 * owning_lane + (at & 3));
        done += part.size;
    }
}

static const char *describe_slot(const Machine *machine, uint64_t slot)
{
    static const char *const names[] = {[SLOT_IMAGE] = "the code object",
                                        [SLOT_ARGUMENTS] = "the kernel's arguments",
                                        [SLOT_PACKET] = "the dispatch packet",
                                        [SLOT_QUEUE] = "the queue"};
    if (slot < SLOT_FIRST_BUFFER)
        return names[slot];
    Buffer text = {.arena = machine->arena};
    buffer_format(&text, "argument %" PRIu64, slot - SLOT_FIRST_BUFFER);
    return buffer_terminate(&text);
}

/* Compilers widen a load over its end where its alignment shows that no other page is touched. The bytes
 * beyond are uninitialised, so that using them is still a fault. */
static bool may_read_past_end(const Transfer *transfer, const Region *region, uint64_t offset)
{
    bool is_scalar = transfer->wave->step->meaning->unit == UNIT_SCALAR_MEMORY;
    uint64_t padded_size = round_up(region->size, WIDEST_VECTOR_ACCESS);
    return transfer->direction == TRANSFER_LOAD && offset < padded_size &&
           (is_scalar || offset + transfer->size <= padded_size);
}

static void transfer_outside_region(const Transfer *transfer, uint64_t address)
{
    const Machine *machine = transfer->wave->machine;
    uint64_t slot = address >> SLOT_SHIFT;
    if (slot == SLOT_SCRATCH) {
        transfer_scratch_backing(transfer, address);
        return;
    }
    if (slot >= machine->region_count || !machine->regions[slot].address)
        fault(transfer->wave, transfer->lane, NULL, "%s %u bytes at 0x%" PRIx64 ", which is in no buffer [bounds]",
              verb_of(transfer), transfer->size, address);
    const Region *region = &machine->regions[slot];
    uint64_t offset = address - region->address;
    if (!may_read_past_end(transfer, region, offset))
        fault(transfer->wave, transfer->lane, NULL,
              "%s %u bytes at offset %" PRId64 " of %s, which has %" PRIu64 " [bounds]", verb_of(transfer),
              transfer->size, (int64_t)offset, describe_slot(machine, slot), region->size);
    poison_bytes(transfer->bytes, transfer->twin, transfer->size);
    leave_footprint(region, false, MINIMUM(offset, region->size),
                    (unsigned)(region->size - MINIMUM(offset, region->size)));
    for (uint64_t i = offset; i < region->size; i++)
        transfer->bytes[i - offset] = transfer->twin[i - offset] = region->bytes[i];
}

void transfer_global(const Transfer *transfer, uint64_t address)
{
    const Machine *machine = transfer->wave->machine;
    const Region *region = region_at(machine, address);
    uint64_t offset = address - region->address;
    if (UNLIKELY(offset >= region->size || offset + transfer->size > region->size)) {
        transfer_outside_region(transfer, address);
        return;
    }
    leave_footprint(region, is_store(transfer), offset, transfer->size);
    if (!is_store(transfer)) {
        copy_bytes(transfer->bytes, region->bytes + offset, transfer->size);
        copy_bytes(transfer->twin, region->bytes + offset, transfer->size);
    } else {
        if (UNLIKELY(offset < region->writable.start || offset + transfer->size > region->writable.end))
            fault(transfer->wave, transfer->lane, NULL, "writes to a read-only part of %s [bounds]",
                  describe_slot(machine, address >> SLOT_SHIFT));
        if (machine->checks & CHECK_UNINITIALISED_STORES)
            check_stored_value(transfer);
        if (machine->recent_stores && transfer->wave->step->meaning->unit == UNIT_VECTOR_MEMORY)
            note_vector_store(transfer->wave, address, transfer->size);
        copy_bytes(region->bytes + offset, transfer->bytes, transfer->size);
    }
}
