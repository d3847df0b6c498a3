#include "object/elf_file.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "structures are written as they lie in memory");

enum { ABI_AMDGPU_HSA = 64, OLD_FLAG_XNACK = 0x100, OLD_FLAG_SRAMECC = 0x200 };

Placement placement_of(const Section *section)
{
    const Elf64_Shdr *header = &section->header;
    if (!(header->sh_flags & SHF_ALLOC))
        return PLACE_UNLOADED;
    if (header->sh_type == SHT_NOTE)
        return PLACE_NOTES;
    if (header->sh_type == SHT_NOBITS)
        return PLACE_ZEROS;
    return header->sh_flags & SHF_EXECINSTR ? PLACE_CODE : header->sh_flags & SHF_WRITE ? PLACE_DATA : PLACE_READ_ONLY;
}

/* Not by find_section: a variable may have asked for a section of the same name. */
static SectionId add_section(Object *object, String name, Elf64_Shdr header)
{
    VECTOR_PUSH(object->arena, &object->sections, (Section){name, .header = header});
    return object->sections.count - 1;
}

Table add_table(Object *object, String name, Elf64_Shdr header, size_t count)
{
    size_t size = count * header.sh_entsize;
    Table table = {add_section(object, name, header), arena_allocate_zeros(object->arena, size), (uint32_t)count};
    add_piece(object, table.section, (uint32_t)MINIMUM(header.sh_entsize, 8), (String){table.entries, size});
    return table;
}

static uint32_t add_string(Buffer *strings, String string)
{
    uint32_t offset = strings->count;
    buffer_string(strings, string);
    buffer_character(strings, 0);
    return offset;
}

static Buffer empty_strings(Arena *arena)
{
    Buffer strings = {.arena = arena};
    VECTOR_RESERVE(arena, &strings, 128);
    buffer_character(&strings, 0);
    return strings;
}

static bool is_local(const ObjectSymbol *symbol, bool is_linked)
{
    return symbol->binding == STB_LOCAL || (is_linked && symbol->section && symbol->visibility == STV_HIDDEN);
}

/* ELF wants the local symbols first. */
static uint32_t number_symbols(Object *object, bool is_linked, bool locals, uint32_t next)
{
    FOR_EACH (symbol, &object->symbols)
        if (is_listed(symbol) && is_local(symbol, is_linked) == locals)
            symbol->index = next++;
    return next;
}

Table add_symbol_table(Object *object, bool is_linked, bool is_dynamic)
{
    FOR_EACH (symbol, &object->symbols)
        symbol->index = 0;
    uint32_t first_global = is_dynamic ? 1 : number_symbols(object, is_linked, true, 1);
    Elf64_Shdr header = {.sh_type = is_dynamic ? SHT_DYNSYM : SHT_SYMTAB,
                         .sh_flags = is_dynamic ? SHF_ALLOC : 0,
                         .sh_link = object->sections.count + 1,
                         .sh_info = first_global,
                         .sh_entsize = sizeof(Elf64_Sym)};
    Table table = add_table(object, is_dynamic ? STRING(".dynsym") : STRING(".symtab"), header,
                            number_symbols(object, is_linked, false, first_global));
    Buffer strings = empty_strings(object->arena);
    FOR_EACH (symbol, &object->symbols) {
        if (symbol->index)
            ((Elf64_Sym *)table.entries)[symbol->index] = (Elf64_Sym){
                .st_name = symbol->name.length ? add_string(&strings, symbol->name) : 0,
                .st_info = ELF64_ST_INFO(is_local(symbol, is_linked) ? STB_LOCAL : symbol->binding, symbol->type),
                .st_other = symbol->visibility,
                .st_shndx = (uint16_t)symbol->section,
                .st_value = symbol->offset,
                .st_size = symbol->size};
    }
    SectionId names = add_section(object, is_dynamic ? STRING(".dynstr") : STRING(".strtab"),
                                  (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_flags = header.sh_flags});
    add_piece(object, names, 1, buffer_contents(&strings));
    return table;
}

void place_symbols(const Object *object, Table symbols)
{
    for (Elf64_Sym *symbol = symbols.entries, *end = symbol + symbols.count; symbol < end; symbol++) {
        const Section *section = section_at(object, symbol->st_shndx);
        symbol->st_value += section->header.sh_addr;
        symbol->st_shndx = (uint16_t)section->index;
    }
}

static SectionId add_section_names(Object *object)
{
    SectionId names = add_section(object, STRING(".shstrtab"), (Elf64_Shdr){.sh_type = SHT_STRTAB});
    if (object->sections.count >= SHN_LORESERVE)
        fail(object->arena->failure, 0, "the module needs more than %d sections", SHN_LORESERVE);
    Buffer strings = empty_strings(object->arena);
    for (SectionId id = 1; id < object->sections.count; id++)
        section_at(object, id)->header.sh_name = add_string(&strings, section_at(object, id)->name);
    add_piece(object, names, 1, buffer_contents(&strings));
    return names;
}

/* An address agrees with its offset within a page, and each segment starts on a page of its own. */
ElfLayout place_sections(Object *object, bool is_linked, size_t segment_count)
{
    ElfLayout layout = {.names = add_section_names(object), .end = sizeof(Elf64_Ehdr)};
    layout.end += segment_count * sizeof(Elf64_Phdr);
    uint64_t address = layout.end;
    VECTOR_RESERVE(object->arena, &layout.order, object->sections.count);
    for (Placement placement = 0; placement <= PLACE_UNLOADED; placement++) {
        address += placement == PLACE_CODE || placement == PLACE_DATA ? PAGE_BYTES : 0;
        for (SectionId id = 1; id < object->sections.count; id++) {
            Section *section = section_at(object, id);
            Elf64_Shdr *header = &section->header;
            if (placement_of(section) != placement)
                continue;
            bool has_address = is_linked && placement != PLACE_UNLOADED;
            uint64_t position = has_address ? address : layout.end;
            uint64_t gap = round_up(position, header->sh_addralign) - position;
            header->sh_addr = has_address ? address + gap : 0;
            header->sh_offset = layout.end + (placement == PLACE_ZEROS ? 0 : gap);
            address += gap + header->sh_size;
            layout.end = header->sh_offset + (placement == PLACE_ZEROS ? 0 : header->sh_size);
            if (layout.end > UINT32_MAX || address > UINT64_C(1) << 48)
                fail(object->arena->failure, 0, "the code object is too large");
            VECTOR_PUSH(object->arena, &layout.order, id);
            section->index = layout.order.count;
        }
    }
    layout.end = round_up(layout.end, 8);
    return layout;
}

/* Without HSA, the flags have one bit for each setting: that it may be on. */
static uint32_t old_elf_flags(const Target *target)
{
    return target->elf_machine | (may_be_on(target->xnack) ? OLD_FLAG_XNACK : 0) |
           (may_be_on(target->sramecc) ? OLD_FLAG_SRAMECC : 0);
}

static Elf64_Ehdr file_header(const Object *object, const ElfLayout *layout, size_t segment_count)
{
    const Program *program = object->program;
    bool is_hsa = program->target.system == SYSTEM_HSA;
    return (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT,
                    is_hsa ? ABI_AMDGPU_HSA : ELFOSABI_NONE, is_hsa ? program->code_object_version - 2 : 0},
        .e_type = segment_count ? ET_DYN : ET_REL,
        .e_machine = EM_AMDGPU,
        .e_version = EV_CURRENT,
        .e_phoff = segment_count ? sizeof(Elf64_Ehdr) : 0,
        .e_shoff = layout->end,
        .e_flags = is_hsa ? target_elf_flags(&program->target) : old_elf_flags(&program->target),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_phentsize = segment_count ? sizeof(Elf64_Phdr) : 0,
        .e_phnum = (uint16_t)segment_count,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = (uint16_t)object->sections.count,
        .e_shstrndx = (uint16_t)section_at(object, layout->names)->index,
    };
}

static void copy_pieces(const Object *object, char *file)
{
    uint64_t *filled = NEW_ZEROS(object->arena, uint64_t, object->sections.count);
    FOR_EACH (piece, &object->pieces) {
        char *section = file + section_at(object, piece->section)->header.sh_offset;
        for (uint64_t gap = round_up(filled[piece->section], 4); piece->padding && gap + 4 <= piece->offset; gap += 4)
            memcpy(section + gap, &piece->padding, 4);
        if (piece->contents.bytes)
            memcpy(section + piece->offset, piece->contents.bytes, piece->contents.length);
        filled[piece->section] = piece->offset + piece->contents.length;
    }
}

ElfImage write_elf(const Object *object, const ElfLayout *layout, const Elf64_Phdr *segments, size_t segment_count,
                   Arena *arena)
{
    size_t size = layout->end + object->sections.count * sizeof(Elf64_Shdr);
    char *file = arena_allocate_zeros(arena, size);
    *(Elf64_Ehdr *)file = file_header(object, layout, segment_count);
    if (segment_count)
        memcpy(file + sizeof(Elf64_Ehdr), segments, segment_count * sizeof *segments);
    copy_pieces(object, file);
    FOR_EACH (section, &object->sections) {
        Elf64_Shdr *header = (Elf64_Shdr *)(file + layout->end) + section->index;
        *header = section->header;
        header->sh_link = section_at(object, header->sh_link)->index;
        if (header->sh_flags & SHF_INFO_LINK)
            header->sh_info = section_at(object, header->sh_info)->index;
    }
    return (ElfImage){file, size};
}
