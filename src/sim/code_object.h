/* A linked code object as the ROCm loader sees it: an image with its relocations applied, symbols, and for each kernel
 * a descriptor and a list of arguments. Every offset in the file is checked before use. */
#pragma once

#include "isa/target.h"
#include "support/arena.h"

typedef struct {
    String name;
    uint64_t offset, size; /* in the image */
    bool is_function;
} ImageSymbol;

typedef struct {
    uint64_t start, end;
} ImageRange;

typedef struct {
    uint8_t *image;
    uint64_t size;
    ImageRange code, writable;
    uint32_t flags; /* of the ELF header */
    VECTOR(ImageSymbol) symbols;
    String metadata, line_table, line_strings;
} CodeObject;

/* The layout of the 64 bytes that NAME.kd names. */
typedef struct {
    uint32_t lds_bytes, scratch_bytes, argument_bytes, reserved_0;
    int64_t entry_offset;
    uint32_t reserved_1[5];
    uint32_t resources_3, resources_1, resources_2;
    uint16_t properties, preload;
    uint32_t reserved_2;
} LoadedDescriptor;
static_assert(sizeof(LoadedDescriptor) == 64, "as the hardware reads it");

typedef struct {
    String kind; /* its .value_kind */
    uint64_t offset, size, pointee_alignment;
} Parameter;

typedef struct {
    LoadedDescriptor descriptor;
    uint64_t descriptor_offset;
    VECTOR(Parameter) parameters;
    uint64_t most_work_items, required_block[3];
} LoadedKernel;

/* `address` is where the kernels will see the image. */
CodeObject load_code_object(Arena *arena, String file, uint64_t address);

const ImageSymbol *find_image_symbol(const CodeObject *object, String name);
const ImageSymbol *function_at(const CodeObject *object, uint64_t offset);

/* Fails if the metadata has no such kernel. */
LoadedKernel find_loaded_kernel(Arena *arena, const CodeObject *object, String name);

/* The line is 0 if it is not known. */
typedef struct {
    String file;
    uint64_t line, column;
} SourcePlace;

SourcePlace source_place_at(const CodeObject *object, uint64_t offset);
