/* Tensor copies, which move a tile of up to five dimensions between global memory and LDS for a whole wave.
 *
 * The descriptor is four groups of SGPRs, of which a tile of two dimensions needs only the first two. No manual is
 * public; the fields are those that Triton and MLIR write. In LDS the tile is dense, but for optional padding. What
 * lies outside the tensor reads as zeros, and is not stored. */
#include "sim/execute/memory.h"

enum { DIMENSIONS = 5, DESCRIPTOR_WORDS = 20, LARGEST_TILE = 1 << 20 };
enum { GROUP_1 = 128, GROUP_2 = 384, GROUP_3 = 512 }; /* where they start, in bits */
enum { IS_VALID = 0, GATHERS_ROWS = 31, LDS_ADDRESS = 32, GLOBAL_ADDRESS = 64 };
enum { ELEMENT_SIZE = GROUP_1 + 16, SIGNALS = GROUP_1 + 18, ITERATES = GROUP_1 + 19, PADS = GROUP_1 + 20 };
enum { PAD_INTERVAL = GROUP_1 + 22, PAD_AMOUNT = GROUP_1 + 25 };

/* Where each dimension has its fields. The first is the innermost, and its stride is 1. */
static const struct {
    uint16_t extent, tile, stride;
} places[DIMENSIONS] = {
    {GROUP_1 + 48, GROUP_1 + 112, 0},        {GROUP_1 + 80, GROUP_1 + 128, GROUP_1 + 160},
    {GROUP_2, GROUP_1 + 144, GROUP_1 + 208}, {GROUP_2 + 32, GROUP_2 + 112, GROUP_2 + 64},
    {GROUP_3 + 48, GROUP_3 + 80, GROUP_3},
};

typedef struct {
    uint32_t words[DESCRIPTOR_WORDS + 2];
} TensorDescriptor;

static uint64_t field_of(const TensorDescriptor *descriptor, unsigned first, unsigned bits)
{
    uint64_t word;
    memcpy(&word, (const uint8_t *)descriptor->words + first / 8, sizeof word);
    return word >> first % 8 & low_mask(bits);
}

static TensorDescriptor read_descriptor(const Wave *wave, const Instruction *instruction)
{
    TensorDescriptor descriptor = {0};
    for (unsigned group = 0, word = 0; group < 4 && is_register(instruction->sources[group]); group++)
        for (unsigned i = 0; i < instruction->sources[group].size; i++)
            descriptor.words[word++] = wave->registers.scalars[instruction->sources[group].reg + i];
    return descriptor;
}

/* A dimension whose tile is 0 is not in use. */
static uint64_t count_elements(const Wave *wave, const TensorDescriptor *descriptor)
{
    uint64_t count = field_of(descriptor, places[0].tile, 16);
    for (unsigned i = 1; i < DIMENSIONS && count <= LARGEST_TILE; i++)
        count *= MAXIMUM(field_of(descriptor, places[i].tile, 16), 1);
    if (count > LARGEST_TILE)
        fault(wave, NO_LANE, NULL, "the tile is larger than LDS [bounds]");
    return count;
}

/* Gives whether the tile's element is within the tensor, and its offset there in elements. */
static bool locate_element(const TensorDescriptor *descriptor, uint64_t index, uint64_t *offset)
{
    *offset = 0;
    for (unsigned i = 0; i < DIMENSIONS; i++) {
        uint64_t tile = field_of(descriptor, places[i].tile, 16);
        if (!tile)
            continue;
        if (index % tile >= field_of(descriptor, places[i].extent, 32))
            return false;
        *offset += index % tile * (i ? field_of(descriptor, places[i].stride, 48) : 1);
        index /= tile;
    }
    return true;
}

static uint32_t padding_before(const TensorDescriptor *descriptor, uint32_t offset)
{
    uint32_t interval = 8u << field_of(descriptor, PAD_INTERVAL, 3);
    return field_of(descriptor, PADS, 1) ? offset / interval * 4 * ((uint32_t)field_of(descriptor, PAD_AMOUNT, 7) + 1)
                                         : 0;
}

static void copy_element(Wave *wave, const TensorDescriptor *descriptor, uint32_t index, bool loads)
{
    unsigned size = 1u << field_of(descriptor, ELEMENT_SIZE, 2);
    uint64_t value = 0, twin = 0, offset;
    bool is_inside = locate_element(descriptor, index, &offset);
    uint64_t global = field_of(descriptor, GLOBAL_ADDRESS, 57) + offset * size;
    uint32_t local = (uint32_t)field_of(descriptor, LDS_ADDRESS, 32) + index * size;
    Transfer load = {wave, NO_LANE, TRANSFER_LOAD, size, (uint8_t *)&value, (uint8_t *)&twin}, store = load;
    store.direction = TRANSFER_STORE;
    if (loads) {
        if (is_inside)
            transfer_global(&load, global);
        transfer_lds(&store, local + padding_before(descriptor, index * size));
    } else if (is_inside) {
        transfer_lds(&load, local);
        transfer_global(&store, global);
    }
}

static void copy_tile(Wave *wave, const Step *step)
{
    TensorDescriptor descriptor = read_descriptor(wave, &step->instruction);
    bool loads = step->behaviour & DOES_FILL_LDS;
    if (!field_of(&descriptor, IS_VALID, 2))
        return;
    if (field_of(&descriptor, GATHERS_ROWS, 1) || field_of(&descriptor, SIGNALS, 1) ||
        field_of(&descriptor, ITERATES, 1) || (!loads && field_of(&descriptor, PADS, 1)))
        fault(wave, NO_LANE, NULL,
              "the simulator has no tensor copies that gather, iterate, signal or unpad [unsupported]");
    uint64_t count = count_elements(wave, &descriptor);
    for (uint32_t index = 0; index < count; index++)
        copy_element(wave, &descriptor, index, loads);
}

void interpret_tensor(Machine *machine, const Description *description, Meaning *meaning)
{
    (void)machine;
    if (description->format != FORMAT_TENSOR)
        return;
    meaning->execute = copy_tile;
    meaning->unit = UNIT_VECTOR_MEMORY;
    meaning->behaviour = DOES_ACT_ONCE | DOES_RUN_ASYNCHRONOUSLY | (description->flags & FILLS_LDS ? DOES_FILL_LDS : 0);
}
