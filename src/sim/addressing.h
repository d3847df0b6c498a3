/* From the operands of a memory instruction to the memory that each lane touches. */
#pragma once

#include "sim/memory.h"

#define FEATURE_LDS_BOUND_IN_M0 UP_TO(GFX8)

/* A buffer resource's fields, whatever their layout. */
typedef struct {
    uint64_t base, records;
    uint32_t stride, element_size, index_stride;
    enum { BOUNDS_NONE, BOUNDS_BYTES, BOUNDS_INDEX, BOUNDS_INDEX_AND_STRIDE, BOUNDS_EMPTY } bounds;
    bool is_swizzled, adds_lane;
} Resource;

typedef struct Addresses Addresses;

struct Addresses {
    void (*transfer)(const Transfer *transfer, const Addresses *addresses, uint32_t displacement);
    uint64_t of_lane[MOST_LANES]; /* in the instruction's own address space; for a buffer, the offset */
    Row indices;                  /* of a buffer */
    Resource resource;
    uint64_t scalar_offset;
    bool is_interleaved; /* as scratch is */
};

Resource read_resource(const Wave *wave, Operand operand);

/* For the lanes of the mask, each of which moves `size` bytes. LDS addresses leave out the two small offsets. */
void locate_lanes(Wave *wave, const Step *step, uint64_t lanes, unsigned size, Addresses *addresses);

/* The common case, for speed: lanes that are in bounds in one piece of memory, so that they need no check one by one.
 */
typedef struct {
    uint64_t lanes;
    uint8_t *bytes, *twin; /* global memory has no twin */
    size_t word_stride;
    uint64_t offsets[MOST_LANES];
} Window;

/* Starts with the lanes to try, and keeps those that it can serve. */
void open_window(Wave *wave, const Addresses *addresses, uint32_t displacement, unsigned size, bool stores,
                 Window *window);
