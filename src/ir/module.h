/* A module: its variables and functions, without the functions' bodies.
 *
 * A body is read when it is wanted (see function.h), by the thread that compiles it and into that thread's arena.
 * Meanwhile the module is only read, but for its table of aggregates. */
#pragma once

#include "ir/type.h"
#include "isa/target.h"
#include "support/arena.h"

typedef uint32_t SymbolId; /* index into the module's symbols; 0 is none */

typedef enum { SYMBOL_FUNCTION, SYMBOL_VARIABLE, SYMBOL_ALIAS } SymbolKind;
typedef enum {
    LINKAGE_EXTERNAL,
    LINKAGE_INTERNAL,
    LINKAGE_PRIVATE,
    LINKAGE_WEAK,
    LINKAGE_LINK_ONCE,
    LINKAGE_COMMON,
    LINKAGE_EXTERNAL_WEAK,
    LINKAGE_AVAILABLE_EXTERNALLY,
    LINKAGE_APPENDING,
} Linkage;
typedef enum { VISIBILITY_DEFAULT, VISIBILITY_HIDDEN, VISIBILITY_PROTECTED } Visibility;

typedef enum {
    CONVENTION_C, /* fastcc and coldcc too */
    CONVENTION_KERNEL,
    CONVENTION_GFX,
    CONVENTION_COMPUTE_SHADER,
    CONVENTION_PIXEL_SHADER,
    CONVENTION_OTHER_SHADER,
} Convention;

typedef enum {
    PARAMETER_IN_REGISTER = 1 << 0,
    PARAMETER_ZERO_EXTEND = 1 << 1,
    PARAMETER_SIGN_EXTEND = 1 << 2,
    PARAMETER_BY_VALUE = 1 << 3,
    PARAMETER_BY_REFERENCE = 1 << 4,
    PARAMETER_STRUCT_RETURN = 1 << 5,
    PARAMETER_NO_ALIAS = 1 << 6,
    PARAMETER_READ_ONLY = 1 << 7,
    PARAMETER_WRITE_ONLY = 1 << 8,
    PARAMETER_NOT_NULL = 1 << 9,
    PARAMETER_NEVER_NAN = 1 << 10,
    PARAMETER_NEVER_INFINITE = 1 << 11,
} ParameterFlag;

typedef struct {
    Type type;
    Type pointee;       /* of byval, byref and sret */
    uint32_t alignment; /* from align, or 0 */
    uint32_t flags;
} Parameter;

/* Of a function, or of one call; a call lists its variadic arguments too. */
typedef struct {
    Convention convention;
    Parameter result;
    Parameter *parameters;
    uint32_t parameter_count, fixed_count;
    bool is_variadic;
} Signature;

typedef enum { DENORMALS_KEPT, DENORMALS_FLUSHED, DENORMALS_UNKNOWN } DenormalMode;

typedef struct {
    uint8_t f32_input, f32_output, other_input, other_output; /* DenormalMode; other is f16 and f64 */
    bool ieee, dx10_clamp, is_strict;
} FloatMode;

/* With the calling convention's defaults filled in. Blanket fast-math attributes become flags on the operations. */
typedef struct {
    FloatMode float_mode;
    bool always_inline, never_inline, uniform_work_groups;
    uint16_t smallest_work_group, largest_work_group;
    uint16_t required_work_group[3], work_group_hint[3]; /* 0 if not given */
    uint16_t fewest_waves, most_waves;                   /* per SIMD; 0 if not given */
    uint16_t most_sgprs, most_vgprs;                     /* 0 if not given */
    String processor, features;
} FunctionAttributes;

/* The address of a symbol, in an initialiser. */
typedef struct {
    uint64_t offset;
    int64_t addend;
    SymbolId symbol;
    uint8_t bytes;
} InitialAddress;

typedef struct {
    String name;
    Location location;
    SymbolKind kind;
    Linkage linkage;
    Visibility visibility;
    bool is_defined, is_local_to_object; /* the latter is dso_local */
    uint32_t alignment;
    String section, comdat;
    union {
        struct {
            Signature signature;
            FunctionAttributes attributes;
            uint16_t operation; /* for an intrinsic, what a call of it becomes; otherwise 0 */
            uint32_t immediate;
        } function;
        struct {
            AddressSpace space;
            bool is_constant, is_undefined, is_externally_initialised;
            uint64_t size;
            const uint8_t *bytes; /* NULL if all are zero */
            VECTOR(InitialAddress) addresses;
        } variable;
        struct {
            SymbolId symbol;
            int64_t offset;
        } alias;
    };
} Symbol;

typedef struct {
    Arena *arena;
    VECTOR(Symbol) symbols;
    String triple, source_name;
    unsigned code_object_version; /* 5 or 6, or 0 if the module does not say */
} Module;
