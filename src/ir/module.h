/* A module: its variables and functions, without the functions' bodies.
 *
 * A body is read when it is wanted (see function.h), by the thread that compiles it and into that thread's arena.
 * Meanwhile the module changes only under its lock. */
#pragma once

#include "ir/type.h"
#include "support/arena.h"
#include "target/target.h"
#include <pthread.h>
#include <stdatomic.h>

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
    CONVENTION_PIXEL_SHADER, /* the graphics stages, in the order of their registers */
    CONVENTION_VERTEX_SHADER,
    CONVENTION_GEOMETRY_SHADER,
    CONVENTION_EXPORT_SHADER,
    CONVENTION_HULL_SHADER,
    CONVENTION_LOCAL_SHADER,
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
    PARAMETER_NEVER_NAN = 1 << 9,
    PARAMETER_NEVER_INFINITE = 1 << 10,
} ParameterFlag;

typedef struct {
    Type type;
    Type pointee;       /* of byval, byref and sret */
    uint32_t alignment; /* from align, or 0 */
    uint16_t flags;
    uint16_t value_bits; /* from range: no higher bit is set. 0 if not given. */
} Parameter;

/* What the code object says about a kernel's parameter. Each is empty if not given. */
typedef struct {
    String name; /* from kernel_arg_name, or else the value's own */
    String type_name, base_type_name, access_qualifier, type_qualifier;
} ParameterNames;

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

/* What an amdgpu-no-* attribute rules out. */
typedef enum {
    UNUSED_HIDDEN_ARGUMENTS = 1 << 0, /* all of them: amdgpu-no-implicitarg-ptr */
    UNUSED_HOSTCALL_POINTER = 1 << 1,
    UNUSED_MULTIGRID_SYNC = 1 << 2,
    UNUSED_HEAP_POINTER = 1 << 3,
    UNUSED_DEFAULT_QUEUE = 1 << 4,
    UNUSED_COMPLETION_ACTION = 1 << 5,
    UNUSED_QUEUE_POINTER = 1 << 6,
    UNUSED_DISPATCH_POINTER = 1 << 7,
    UNUSED_DISPATCH_ID = 1 << 8,
    UNUSED_LDS_KERNEL_ID = 1 << 9,
    UNUSED_FLAT_SCRATCH_INIT = 1 << 10,
    UNUSED_GROUP_ID_X = 1 << 11, /* Y and Z follow */
    UNUSED_ITEM_ID_X = 1 << 14,
} UnusedInput;

/* What a call of a function leaves alone, as the Memories of analysis/dependence.h. Zeros promise nothing. */
typedef struct {
    uint8_t never_reads, never_writes;
} MemoryEffects;

/* With the calling convention's defaults filled in. Blanket fast-math attributes become flags on the operations.
 * The work-group size and hints come from metadata, which bitcode keeps in the body: reading that fills them in. */
typedef struct {
    FloatMode float_mode;
    MemoryEffects memory;
    bool always_inline, never_inline, uniform_work_groups, is_convergent;
    uint16_t smallest_work_group, largest_work_group;
    uint16_t required_work_group[3], work_group_hint[3]; /* 0 if not given */
    uint16_t fewest_waves, most_waves;                   /* per SIMD; 0 if not given */
    uint16_t most_sgprs, most_vgprs;                     /* 0 if not given */
    bool limits_agprs;                                   /* amdgpu-agpr-alloc gives the next */
    uint16_t most_agprs;                                 /* UINT16_MAX if not given */
    uint16_t cluster_size[3];                            /* 0 if not given, or if it may vary */
    uint32_t most_work_groups[3];                        /* 0 if not given */
    uint32_t least_lds_bytes;                            /* amdgpu-lds-size */
    uint32_t gds_bytes;                                  /* amdgpu-gds-size */
    uint32_t hidden_argument_bytes;                      /* amdgpu-implicitarg-num-bytes, or 256 */
    uint32_t high_address_bits;                          /* of pointers into SPACE_CONSTANT_32 */
    uint32_t unused_inputs;                              /* UnusedInput */
    bool is_device_init, is_device_fini;
    bool is_hint_signed;
    Type vector_type_hint;             /* TYPE_VOID if not given */
    bool is_forbidden, is_discouraged; /* a call that remains is an error, or earns a warning; `objection` says why */
    String processor, features, objection;
} FunctionAttributes;

/* A named barrier takes no memory. As in LLVM, its address lies beyond all LDS, and holds its number from 1. */
enum { NAMED_BARRIER_ORIGIN = 0x802000, NAMED_BARRIER_BYTES = 16 };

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
    bool is_replaceable;                 /* a definition that means something else may take its place */
    bool is_kept;                        /* listed in llvm.used or llvm.compiler.used */
    bool is_from_library;                /* so it is left out unless it is used */
    uint32_t alignment;                  /* of a variable, never 0 */
    String section, comdat;
    union {
        struct {
            Signature signature;
            FunctionAttributes attributes;
            ParameterNames *parameter_names; /* of a kernel whose body has been read; otherwise NULL */
            uint32_t body_size;              /* roughly, in instructions */
        } function;
        struct {
            AddressSpace space;
            bool is_constant, is_undefined, is_externally_initialised;
            bool has_fixed_address; /* in LDS, from !absolute_symbol */
            bool is_named_barrier;  /* or an array of them; it has a fixed address */
            uint32_t fixed_address;
            Type type; /* of its contents */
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

/* An entry of llvm.global_ctors or llvm.global_dtors. */
typedef struct {
    uint32_t priority;
    SymbolId function;
} Constructor;

/* An entry of the data layout, such as i128:128. Aggregates have one, with 0 bits. */
typedef struct {
    TypeKind kind;
    bool is_vector;               /* then of any kind */
    uint32_t bits;                /* of a pointer, its address space */
    uint32_t required, preferred; /* in bytes */
} TypeAlignment;

typedef struct {
    Arena *arena; /* while bodies are read, only for change_module() */
    pthread_mutex_t *lock;
    atomic_bool *needs_large_stack; /* see is_too_deep(); NULL if the stack is large */
    VECTOR(Symbol) symbols;         /* no intrinsics; the variables named llvm.* are not defined */
    struct AggregateTable *aggregates;
    VECTOR(TypeAlignment) alignments; /* empty if they are amdgcn's own; of two for one type, the later holds */
    struct Source *source;            /* the readers' own */
    struct ModulePlan *plan;          /* see module/plan.h */
    struct Callees *callees;          /* see abi/callees.c */
    String triple, source_name;
    VECTOR(Constructor) constructors, destructors;
    VECTOR(String) printf_formats;
    bool has_opencl_version, has_debug_information;
    unsigned opencl_version[2];
    unsigned code_object_version; /* 5 or 6, or 0 if the module does not say */
    unsigned named_barrier_count;
    bool is_optimising;         /* --optimize: the input is as a front end left it */
    uint32_t dynamic_lds_bytes; /* --dynamic-lds: what launches add to each kernel's LDS */
} Module;

static inline Symbol *symbol_at(const Module *module, SymbolId symbol)
{
    return &module->symbols.items[symbol];
}

/* Only its own module can name it. */
static inline bool is_internal(const Symbol *symbol)
{
    return symbol->linkage == LINKAGE_INTERNAL || symbol->linkage == LINKAGE_PRIVATE;
}

Module *module_create(Arena *arena);

/* Runs the change under the module's lock. If it fails, the lock is freed and the caller's job fails. */
void change_module(const Module *module, void (*change)(const Module *module, void *context), void *context,
                   Failure *failure);
