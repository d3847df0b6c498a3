/* What the attributes of functions and parameters mean. */
#pragma once

#include "read/source.h"

/* Those that are honoured, numbered as in bitcode. */
typedef enum {
    ATTRIBUTE_ALIGN = 1,
    ATTRIBUTE_ALWAYS_INLINE = 2,
    ATTRIBUTE_BY_VALUE = 3,
    ATTRIBUTE_IN_REGISTER = 5,
    ATTRIBUTE_NO_ALIAS = 9,
    ATTRIBUTE_NO_INLINE = 14,
    ATTRIBUTE_READ_NONE = 20,
    ATTRIBUTE_READ_ONLY = 21,
    ATTRIBUTE_SIGN_EXTEND = 24,
    ATTRIBUTE_STRUCT_RETURN = 29,
    ATTRIBUTE_ZERO_EXTEND = 34,
    ATTRIBUTE_CONVERGENT = 43,
    ATTRIBUTE_WRITE_ONLY = 52,
    ATTRIBUTE_STRICT_FLOATS = 54,
    ATTRIBUTE_BY_REFERENCE = 69,
    ATTRIBUTE_ELEMENT_TYPE = 77,
    ATTRIBUTE_NO_FLOAT_CLASS = 87, /* the value is a mask of classes */
    ATTRIBUTE_RANGE = 92,          /* the value is from range_bits() */
    ATTRIBUTE_DENORMALS = 106,     /* the value has two bits for each DenormalKind: see DENORMAL_INPUT_SHIFT */
} AttributeCode;

typedef enum { HONOURED, PROMISE, FOR_OTHER_PASSES, NOT_FOR_AMDGCN, REFUSED } AttributeTreatment;

typedef struct {
    char name[34];
    uint8_t code, treatment;
} AttributeRow;

/* NULL if no attribute has the name. */
const AttributeRow *find_attribute(String name);

/* Fails if the attribute with this number is unknown or refused. */
void check_attribute(uint64_t code, Failure *failure, Location location);

/* The output's kind comes before the input's, and the pair for all types before the pair for float. */
typedef enum { DENORMAL_IEEE, DENORMAL_PRESERVE_SIGN, DENORMAL_POSITIVE_ZERO, DENORMAL_DYNAMIC } DenormalKind;
enum { DENORMAL_INPUT_SHIFT = 2, DENORMAL_F32_SHIFT = 4 };

enum { NAN_CLASSES = 0x3, INFINITE_CLASSES = 0x204 };

/* A function's attributes as they were given, before the defaults. Zeros are the empty set. */
typedef struct {
    FunctionAttributes given;
    String denormals, f32_denormals, ieee, dx10_clamp;
    uint16_t float_flags;
    bool has_hidden_argument_bytes, has_unsafe_atomics, has_denormal_modes;
} AttributeSet;

/* Of a call's own attributes. */
static inline CallInlining requested_inlining(const AttributeSet *set)
{
    return set->given.never_inline ? INLINE_NEVER : set->given.always_inline ? INLINE_ALWAYS : INLINE_BY_COST;
}

/* The value is a number or a Type, as the attribute needs. */
void apply_parameter_attribute(Parameter *parameter, uint64_t code, uint64_t value);
void apply_function_attribute(AttributeSet *set, uint64_t code, uint64_t value);

/* The value must last as long as the module. With no set, as for a parameter, it is only checked. */
void apply_string_attribute(AttributeSet *set, String key, String value, Failure *failure, Location location);

/* How many low bits the integers from `low` up to but without `high` can have set, or 0 if that is all of them. */
unsigned range_bits(unsigned width, uint64_t low, uint64_t high);

void check_signature(const Signature *signature, Failure *failure, Location location);

/* Fills in the attributes of a function that has its signature. */
void finish_function(Module *module, SymbolId symbol, const AttributeSet *set);
