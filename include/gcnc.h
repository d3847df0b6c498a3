/* gcnc: compiles LLVM IR in memory to AMD GPU code in memory.
 *
 *     gcnc_options options = {.processor = "gfx1100"};
 *     const gcnc_result *result = gcnc_compile(ir, ir_size, &options);
 *     if (result->error)
 *         fprintf(stderr, "%u:%u: %s\n", result->error->line, result->error->column, result->error->message);
 *     else
 *         load(result->code, result->code_size);
 *     gcnc_release(result);
 *
 * The library keeps no state, so any number of threads may call it at once. It opens no files, prints nothing and
 * never ends the process. */
#ifndef GCNC_H
#define GCNC_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GCNC_VERSION "0.1.0"
#define GCNC_API __attribute__((visibility("default")))

typedef enum gcnc_format {
    GCNC_HSACO,    /* a linked code object, ready to load */
    GCNC_OBJECT,   /* a relocatable ELF object */
    GCNC_ASSEMBLY, /* text that llvm-mc assembles to the same object */
    GCNC_NO_CODE,
} gcnc_format;

/* Freedoms for every floating-point operation, beside the flags that it has in the IR. */
enum {
    GCNC_CONTRACT = 1 << 0, /* fuse multiplications and additions */
    GCNC_NO_NANS = 1 << 1,
    GCNC_NO_INFINITIES = 1 << 2,
    GCNC_NO_SIGNED_ZEROS = 1 << 3,
};

typedef enum gcnc_report_format {
    GCNC_NO_REPORT,
    GCNC_TEXT_REPORT,
    GCNC_JSON_REPORT,
    GCNC_HTML_REPORT
} gcnc_report_format;

/* For those who work on the compiler. With a `trace` function, one thread does all the work. */
typedef struct gcnc_debugging {
    bool verify;             /* check the code after each pass */
    bool time_passes;        /* trace a table of times at the end */
    const char *print_after; /* trace each function after these passes, separated by commas, or after "all" */
    const char *stop_after;  /* the code is then a listing of each function after this pass */
    void (*trace)(void *context, const char *text, size_t size);
    void *context;
    const char *run_passes; /* the input is a listing, and only these passes run on it */
} gcnc_debugging;

/* Text or bitcode to link with the first input. */
typedef struct gcnc_input {
    const void *bytes;
    size_t size;
    bool is_library;   /* only what the other inputs need and do not define is taken from it, and none is exported */
    bool ends_in_zero; /* a zero byte follows, which spares a copy */
} gcnc_input;

/* Zero is the default of every field. Later versions add fields only at the end, and leave no padding there. */
typedef struct gcnc_options {
    const char *processor;      /* such as "gfx942"; by default, the functions' target-cpu */
    const char *features;       /* such as "+wavefrontsize64,-xnack"; applied after each function's target-features */
    const char *triple;         /* replaces the module's */
    const char *default_triple; /* for a module that has none; by default "amdgcn-amd-amdhsa" */
    gcnc_format format;
    unsigned code_object_version; /* 4 to 6, for a module that does not say; by default 6 */
    unsigned fast_math;           /* GCNC_CONTRACT and the like */
    const char *denormals;        /* "ieee", "preserve-sign" ..., for functions that have no such attribute */
    const char *f32_denormals;
    unsigned threads; /* by default, as many as the module's size repays; the code is the same for any number */
    gcnc_report_format report;
    bool omit_line_tables;   /* although the module has debug locations */
    bool explain;            /* fill in the result's explanation */
    bool input_ends_in_zero; /* a zero byte follows the input, which spares a copy */
    gcnc_debugging debugging;
    unsigned optimize;          /* 1 if the input is as a front end left it, so that opt -O3's job is to be done too */
    unsigned dynamic_lds_bytes; /* that launches will add to each kernel's own LDS, which bears on its occupancy */
    const gcnc_input *linked;
    size_t linked_count;
} gcnc_options;

/* A place in the program's source. The line is 0 unless the input has debug locations. */
typedef struct gcnc_place {
    const char *file;
    unsigned line, column;
} gcnc_place;

typedef struct gcnc_diagnostic {
    const char *message;
    const char *function;  /* in which it arose, or "" */
    unsigned line, column; /* in text input, from 1; otherwise 0 */
    bool is_internal;      /* the fault is gcnc's own */
    size_t input;          /* in which it arose: 0 for the first, 1 for linked[0] and so on */
    gcnc_place source;
    const char *kind; /* of a warning, as clang's -W flags name it; otherwise NULL */
} gcnc_diagnostic;

/* Something that the waves of a SIMD share, so that less of it lets more waves run at once. */
typedef struct gcnc_resource {
    unsigned used;
    unsigned waves;     /* that it alone would allow */
    unsigned next_step; /* if it limits the kernel, the most that would allow more waves; otherwise 0 */
} gcnc_resource;

/* A function in the code. Its figures include what it may call, but for its spills and size. */
typedef struct gcnc_function {
    const char *name;
    bool is_kernel;
    bool has_dynamic_stack; /* it needs more scratch than the compiler can know */
    unsigned wave_size;
    unsigned waves, most_waves; /* per SIMD: that it can have, and that the processor can */
    gcnc_resource vgprs, sgprs, lds_bytes;
    unsigned agprs;         /* where they share the VGPRs' file, they are counted in vgprs too */
    unsigned scratch_bytes; /* per lane */
    unsigned vgpr_spills, sgpr_spills;
    unsigned code_bytes;
} gcnc_function;

typedef struct gcnc_result {
    const gcnc_diagnostic *error; /* NULL on success; otherwise the other fields are empty */
    const void *code;
    size_t code_size;
    const gcnc_function *functions; /* in the module's order */
    size_t function_count;
    const char *report;                /* if asked for; otherwise NULL */
    const char *explanation;           /* which folds were made and which were blocked, if asked for; otherwise NULL */
    const gcnc_place *function_places; /* where each of the functions is defined */
    const gcnc_diagnostic *const *warnings;
    size_t warning_count;
} gcnc_result;

/* gcnc_compile, for bindings from other languages. The options' size tells the library which fields the caller knows.
 */
GCNC_API const gcnc_result *gcnc_compile_sized(const void *input, size_t size, const gcnc_options *options,
                                               size_t options_size);

/* The input is text or bitcode. The result is never NULL, and does not refer to the input or the options.
 * The library's own symbol of this name reads only the options of version 0.1, up to debugging.context. */
#define gcnc_compile gcnc_compile_inline
__attribute__((unused)) static inline const gcnc_result *gcnc_compile(const void *input, size_t size,
                                                                      const gcnc_options *options)
{
    return gcnc_compile_sized(input, size, options, sizeof *options);
}

/* A result holds on to the memory that compiling took, so copy what is needed for long and release it. */
GCNC_API void gcnc_release(const gcnc_result *result);

/* The GCNC_VERSION that the library was built with. */
GCNC_API const char *gcnc_version(void);

#ifdef __cplusplus
}
#endif

#endif
