/* Reads LLVM IR, as text or as bitcode, into the source form, which is the same for every target.
 *
 * Reading a module only notes where its bodies are. Each is read when it is wanted, so unused ones cost next to
 * nothing and threads read theirs side by side. Bad input goes to the failure of the arena that was passed. */
#pragma once

#include "ir/function.h"

/* What the command line adds to the attributes of every function. Zeros add nothing. */
typedef struct {
    uint16_t float_flags;            /* NodeFlag, for each floating-point operation: -fp-contract=fast and the like */
    String denormals, f32_denormals; /* as the attributes spell them, for functions that have none */
    bool drops_source_lines, is_optimising;
    bool has_triple;                /* so the module's own does not count */
    bool is_whole_program;          /* nothing will be linked with it */
    atomic_bool *needs_large_stack; /* for the module */
} ReadOptions;

/* Whether it is what -stop-after writes; see ir/listing.h. That too can be read. */
bool is_listing(String input);

/* The input must outlive the module, and a byte that can be read must follow it: a zero. */
Module *read_module(String input, const ReadOptions *options, Arena *arena);

/* Any thread may read any defined function, any number of times. The scratch arena is left as it was found.
 *
 * The blocks keep the input's order, but those that cannot be reached are left out. Vector, aggregate and wide
 * constants and constant expressions are nodes at the start of the entry block; all-zero and undefined ones float.
 * Types, edges and dominance have been checked. */
Function *read_body(const Module *module, SymbolId symbol, const Target *target, Arena *arena, Arena *scratch);

/* Adds a function that the compiler makes itself: read_body() creates it without a block, and has `make` build it. */
SymbolId add_made_function(Module *module, const Symbol *symbol, void (*make)(Function *function));

typedef struct {
    uint32_t line, column; /* from 1 */
} TextPosition;

/* False for bitcode, or for no location. */
bool find_text_position(String input, Location location, TextPosition *position);

typedef struct {
    String directory, name;
} SourceFile;

/* The file that a SourceLine names. 0 is no file, and the other numbers depend on the order in which
 * bodies were read, so they must not reach the output. */
SourceFile find_source_file(const Module *module, uint32_t file, Arena *arena);
