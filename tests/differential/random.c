/* Random numbers that favour the values at which compilers go wrong. */
#include "generator.h"
#include <math.h>

/* SplitMix64 */
uint64_t next_random(uint64_t *state)
{
    uint64_t value = *state += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

static Bits edge_integer(uint64_t *state, unsigned width)
{
    static const int64_t edges[] = {0,          0,          1,           1,        2,        3,          -1,
                                    -1,         -2,         8,           16,       24,       31,         32,
                                    64,         65,         -16,         -17,      255,      256,        0xff00,
                                    0xffff,     0x7fff,     -0x8000,     0xff00ff, 0xffffff, 0x3f800000, 0xffff0000,
                                    0xffffffff, 0x80000000, -0x100000000};
    uint64_t choice = next_random(state), number = next_random(state);
    unsigned bit = (unsigned)(choice >> 8) % width;
    switch (choice % 12) {
    case 0:
    case 1:
    case 2: return (Bits)edges[number % COUNT_OF(edges)];
    case 3: return (Bits)1 << bit;
    case 4: return bits_mask(bit + 1);
    case 5: return bits_mask(1 + number % width) << bit;
    case 6: return ((Bits)1 << (width - 1)) + number % 3 - 1;
    case 7:
    case 8: return (Bits)((int64_t)(number % 40) - 8);
    case 9: return number & bits_mask(bit + 1);
    default: return (Bits)next_random(state) << 64 | number;
    }
}

Bits random_integer(uint64_t *state, unsigned width)
{
    return edge_integer(state, width) & bits_mask(width);
}

/* Never a signalling NaN, since little is known about what becomes of one. */
uint64_t random_float(uint64_t *state, Type type)
{
    static const double edges[] = {
        0,   0,     0,      1,      1,      1,      0.5,      2,  4, 0.25, 3, 1.5, 2.5, 0.15915494309189532,
        255, 65504, 0x1p24, 0x1p31, 0x1p32, 0x1p63, INFINITY, NAN};
    uint64_t choice = next_random(state), number = next_random(state),
             sign = (choice >> 8 & 1) << (type_bits(type) - 1);
    uint64_t infinity = round_to_type(type, INFINITY);
    switch (choice % 12) {
    case 0:
    case 1:
    case 2:
    case 3: return sign | round_to_type(type, edges[number % COUNT_OF(edges)]);
    case 4:
    case 5:
    case 6: return sign | round_to_type(type, (double)(number % 200) / 8);
    case 7: return sign | number % infinity;
    case 8:
        return sign |
               (choice >> 9 & 1 ? infinity - 1 - number % 2 : number % (infinity & -infinity) >> (choice >> 10) % 8);
    default: return sign | round_to_type(type, ldexp((double)(number >> 11), (int)((choice >> 9) % 12) - 58));
    }
}

void fill_input(uint8_t *input)
{
    static const Type floats[] = {TYPE_F16, TYPE_F32, TYPE_F64};
    uint64_t state = 0;
    for (uint32_t offset = 0; offset < INPUT_BYTES; offset += 16) {
        Type type =
            offset < REGION_BYTES ? integer_type(8u << next_random(&state) % 4) : floats[offset / REGION_BYTES - 1];
        for (unsigned i = 0; i < 16; i += type_bits(type) / 8) {
            Bits bits = is_floating(type) ? random_float(&state, type) : random_integer(&state, type_bits(type));
            memcpy(input + offset + i, &bits, type_bits(type) / 8);
        }
    }
}
