/* Types. A scalar, pointer or vector is described wholly by its 32 bits, so asking about one touches no memory and
 * equal types are equal numbers. Arrays and structs index the module's table; see layout.h. */
#pragma once

#include "support/base.h"

/* The kind in bits 0-3. Then either the lanes in bits 4-15 (0 for a scalar) and the width or address space in bits
 * 16-31, or an aggregate's index in bits 4-31. */
typedef uint32_t Type;

typedef enum { KIND_VOID, KIND_INTEGER, KIND_FLOAT, KIND_BFLOAT, KIND_POINTER, KIND_AGGREGATE, KIND_OTHER } TypeKind;

typedef enum {
    SPACE_FLAT,
    SPACE_GLOBAL,
    SPACE_REGION,
    SPACE_LDS,
    SPACE_CONSTANT,
    SPACE_PRIVATE,
    SPACE_CONSTANT_32,
    SPACE_FAT_BUFFER,
    SPACE_BUFFER_RESOURCE,
    SPACE_STRIDED_BUFFER,
} AddressSpace;

#define MAKE_TYPE(kind, width, lanes) ((kind) | (lanes) << 4 | (width) << 16)
enum { MOST_LANES = 4095, WIDEST_INTEGER = 32767 };

enum {
    TYPE_VOID = 0,
    TYPE_I1 = MAKE_TYPE(KIND_INTEGER, 1, 0),
    TYPE_I8 = MAKE_TYPE(KIND_INTEGER, 8, 0),
    TYPE_I16 = MAKE_TYPE(KIND_INTEGER, 16, 0),
    TYPE_I32 = MAKE_TYPE(KIND_INTEGER, 32, 0),
    TYPE_I64 = MAKE_TYPE(KIND_INTEGER, 64, 0),
    TYPE_F16 = MAKE_TYPE(KIND_FLOAT, 16, 0),
    TYPE_BF16 = MAKE_TYPE(KIND_BFLOAT, 16, 0),
    TYPE_F32 = MAKE_TYPE(KIND_FLOAT, 32, 0),
    TYPE_F64 = MAKE_TYPE(KIND_FLOAT, 64, 0),
    TYPE_F128 = MAKE_TYPE(KIND_FLOAT, 128, 0), /* only as data: nothing computes with it */
    TYPE_V2I16 = MAKE_TYPE(KIND_INTEGER, 16, 2),
    TYPE_V2F16 = MAKE_TYPE(KIND_FLOAT, 16, 2),
    TYPE_V2BF16 = MAKE_TYPE(KIND_BFLOAT, 16, 2),
    TYPE_V2F32 = MAKE_TYPE(KIND_FLOAT, 32, 2),
    /* target("amdgcn.named.barrier") stands as a type of its size that nothing else has a use for. */
    TYPE_NAMED_BARRIER = MAKE_TYPE(KIND_POINTER, SPACE_REGION, 4),
    /* These have no size, and no value in a body has them. */
    TYPE_OPAQUE = MAKE_TYPE(KIND_OTHER, 0, 0), /* or any that the hardware has no use for, such as x86_fp80 */
    TYPE_FUNCTION = MAKE_TYPE(KIND_OTHER, 1, 0),
    TYPE_LABEL = MAKE_TYPE(KIND_OTHER, 2, 0),
    TYPE_METADATA = MAKE_TYPE(KIND_OTHER, 3, 0),
    TYPE_TOKEN = MAKE_TYPE(KIND_OTHER, 4, 0),
};

static inline Type integer_type(unsigned bits)
{
    return MAKE_TYPE(KIND_INTEGER, bits, 0);
}

static inline Type pointer_type(AddressSpace space)
{
    return MAKE_TYPE(KIND_POINTER, space, 0);
}

/* With 0 lanes, the element itself. */
static inline Type vector_type(Type element, unsigned lanes)
{
    return element | lanes << 4;
}

/* Of a vector, its elements' kind. */
static inline TypeKind type_kind(Type type)
{
    return type & 15;
}

static inline bool is_aggregate(Type type)
{
    return type_kind(type) == KIND_AGGREGATE;
}

static inline bool is_floating(Type type)
{
    return type_kind(type) == KIND_FLOAT || type_kind(type) == KIND_BFLOAT;
}

static inline bool is_sized(Type type)
{
    return type != TYPE_VOID && type_kind(type) != KIND_OTHER;
}

/* 0 for anything but a vector. */
static inline unsigned vector_lanes(Type type)
{
    return is_aggregate(type) ? 0 : type >> 4 & MOST_LANES;
}

/* The rest are not for aggregates. */
static inline Type element_type(Type type)
{
    return type & ~(Type)(MOST_LANES << 4);
}

static inline AddressSpace address_space(Type pointer)
{
    return pointer >> 16;
}

static inline unsigned pointer_bits(AddressSpace space)
{
    static const uint8_t bits[] = {64, 64, 32, 32, 64, 32, 32, 160, 128, 192};
    return space < COUNT_OF(bits) ? bits[space] : 64;
}

static inline unsigned element_bits(Type type)
{
    return type_kind(type) == KIND_POINTER ? pointer_bits(address_space(type)) : type >> 16;
}

static inline unsigned type_bits(Type type)
{
    return element_bits(type) * MAXIMUM(vector_lanes(type), 1);
}

/* Of any type but an aggregate. */
static inline unsigned register_count(Type type)
{
    return (type_bits(type) + 31) / 32;
}

static inline bool is_scalar_pointer(Type type)
{
    return type_kind(type) == KIND_POINTER && !vector_lanes(type);
}
