/* The address space that kernels see.
 *
 * Each region has a slot of its own, so an address names its region, and running off one never lands in the next.
 * Buffers and the image straddle a multiple of 2^32, which shows up a lost carry. */
#pragma once

#include "sim/machine.h"

enum { SLOT_SHIFT = 35, WAVE_SCRATCH_SHIFT = 26 };

typedef enum {
    SLOT_NULL,
    SLOT_SCRATCH,
    SLOT_IMAGE,
    SLOT_ARGUMENTS,
    SLOT_PACKET,
    SLOT_QUEUE,
    SLOT_FIRST_BUFFER,
    SLOT_COUNT = 4096,
} Slot;

#define SHARED_APERTURE UINT64_C(0x1000000000000000)
#define PRIVATE_APERTURE UINT64_C(0x2000000000000000)
#define SCRATCH_ADDRESS ((uint64_t)SLOT_SCRATCH << SLOT_SHIFT)

static inline uint64_t slot_address(unsigned slot)
{
    return ((uint64_t)slot << SLOT_SHIFT) + (UINT64_C(1) << 32) - (slot == SLOT_IMAGE ? 0x1000 : 0x100);
}

static inline uint32_t scratch_offset_of(const Wave *wave)
{
    return (wave->index + 1) << WAVE_SCRATCH_SHIFT;
}

typedef enum { TRANSFER_LOAD, TRANSFER_STORE, TRANSFER_ATOMIC_LOAD, TRANSFER_ATOMIC_STORE } Direction;

/* One lane's bytes on their way to or from memory, beside their twins. */
typedef struct {
    Wave *wave;
    unsigned lane;
    Direction direction;
    unsigned size;
    uint8_t *bytes, *twin;
} Transfer;

static inline bool is_store(const Transfer *transfer)
{
    return transfer->direction == TRANSFER_STORE || transfer->direction == TRANSFER_ATOMIC_STORE;
}

static inline Transfer part_of_transfer(const Transfer *whole, unsigned start, unsigned size)
{
    return (Transfer){whole->wave, whole->lane, whole->direction, size, whole->bytes + start, whole->twin + start};
}

/* An empty one, if the address is in no region's slot. */
static inline const Region *region_at(const Machine *machine, uint64_t address)
{
    return &machine->regions[address >> SLOT_SHIFT < machine->region_count ? address >> SLOT_SHIFT : SLOT_NULL];
}

/* For up to 64 bytes. */
static inline void leave_footprint(const Region *region, bool stores, uint64_t offset, unsigned size)
{
    uint64_t *words = region->footprints[stores];
    if (words) {
        words[offset / 64] |= low_mask(size) << offset % 64;
        words[offset / 64 + 1] |= low_mask(size) >> 1 >> (63 - offset % 64);
    }
}

bool has_own_scratch_base(const Wave *wave);

/* Each faults outside the memory that the wave may use. */
void transfer_global(const Transfer *transfer, uint64_t address);
void transfer_lds(const Transfer *transfer, uint32_t address);

/* The lanes' scratch is interleaved by words, from an address that FLAT_SCRATCH holds. */
void transfer_scratch(const Transfer *transfer, unsigned owning_lane, uint64_t offset);

/* An atomic operation on the bits in memory, with its one or two operands. */
typedef struct {
    const struct AtomicRow *row;
    NumberType type;
} Atomic;

/* `stem` is the shape without the words that only say where and how it is done. The row is null if it is unknown. */
Atomic atomic_by_shape(const char *stem, NumberType type);
uint64_t apply_atomic(const Wave *wave, Atomic atomic, uint64_t old, uint64_t data, uint64_t second);
