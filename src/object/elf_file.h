/* What relocatable and linked ELF files have in common. The tables that describe an object are made sections of it. */
#pragma once

#include "object/object.h"

/* In the order in which sections lie in the file. */
typedef enum { PLACE_NOTES, PLACE_READ_ONLY, PLACE_CODE, PLACE_DATA, PLACE_ZEROS, PLACE_UNLOADED } Placement;

Placement placement_of(const Section *section);

typedef struct {
    SectionId section;
    void *entries; /* zeroed, and free to be filled in until the file is written */
    uint32_t count;
} Table;

/* The header gives its type, flags, links and the size of an entry. */
Table add_table(Object *object, String name, Elf64_Shdr header, size_t count);

/* Gives the symbols their indexes in it. A dynamic table holds only what is seen from outside a linked file. */
Table add_symbol_table(Object *object, bool is_linked, bool is_dynamic);

/* Fills in the symbols' sections and values, once the sections have been placed. */
void place_symbols(const Object *object, Table symbols);

typedef struct {
    IndexVector order; /* of the sections */
    SectionId names;
    uint64_t end;
} ElfLayout;

/* Adds the sections' names, and gives each section its index and offset; in a linked file, its address too. */
ElfLayout place_sections(Object *object, bool is_linked, size_t segment_count);

enum { PAGE_BYTES = 4096 };

typedef struct {
    char *bytes;
    size_t size;
} ElfImage;

ElfImage write_elf(const Object *object, const ElfLayout *layout, const Elf64_Phdr *segments, size_t segment_count,
                   Arena *arena);

/* Writes a value where the relocation points. RELOCATE_GOT fills only the low half of a 64-bit literal, which is
 * enough since the table comes after the code. */
static inline void fill_in(ElfImage image, const Section *section, const Relocation *relocation, uint64_t value)
{
    bool is_wide = relocation->type == RELOCATE_RELATIVE_64 || relocation->type == RELOCATE_ABSOLUTE_64;
    memcpy(image.bytes + section->header.sh_offset + relocation->offset, &value, is_wide ? 8 : 4);
}
