/* Links one object into the shared object that the ROCm loader takes.
 *
 * Distances between the object's own symbols are filled in here. Absolute addresses, those in the global offset table
 * among them, are left to the loader: as its base plus an offset, or by name where another object defines the symbol.
 */
#include "object/elf_file.h"

enum { LOADED_SEGMENTS = 3, MOST_SEGMENTS = LOADED_SEGMENTS + 2, DYNAMIC_ENTRIES = 9 };

typedef struct {
    Object object;
    uint32_t *slots; /* by symbol: one more than its place in the global offset table, or 0 */
    Table offsets, dynamic_symbols, hash, dynamic_relocations, dynamic;
    uint32_t *dynamic_index; /* by symbol */
    uint32_t relocations_written;
} Link;

static bool goes_through_table(RelocationType type)
{
    return type == RELOCATE_GOT || type == RELOCATE_GOT_LOW || type == RELOCATE_GOT_HIGH;
}

static bool is_relative(RelocationType type)
{
    return type == RELOCATE_RELATIVE_64 || type == RELOCATE_RELATIVE_LOW || type == RELOCATE_RELATIVE_HIGH;
}

/* Addresses in sections that are not loaded are for tools, which want them as they are in the file. */
static bool is_left_to_loader(const Section *section, RelocationType type)
{
    return !goes_through_table(type) && !is_relative(type) && placement_of(section) != PLACE_UNLOADED;
}

static uint64_t address_of(const Object *object, SymbolId id)
{
    const ObjectSymbol *symbol = &object->symbols.items[id];
    return section_at(object, symbol->section)->header.sh_addr + symbol->offset;
}

/* Nothing will define a weak symbol that is missing now, and the loader would refuse its name. */
static bool is_null(const ObjectSymbol *symbol)
{
    return !symbol->section && symbol->binding == STB_WEAK;
}

static void check_linkable(Object *object, const Section *section, const Relocation *relocation)
{
    ObjectSymbol *symbol = &object->symbols.items[relocation->symbol];
    if (!symbol->section && (is_relative(relocation->type) || (symbol->visibility != STV_DEFAULT && !is_null(symbol))))
        fail(object->arena->failure, symbol_at(object->program->module, relocation->symbol)->location,
             "undefined symbol %.*s: link this with its definition, or make an object (-filetype=obj, or clang's "
             "-fgpu-rdc)",
             STRING_ARGUMENT(symbol->name));
    if (is_left_to_loader(section, relocation->type) && relocation->type != RELOCATE_ABSOLUTE_64 && symbol->section) {
        /* Only a whole address can be given as an offset from the base, so the loader needs the symbol. */
        symbol->binding = symbol->binding == STB_LOCAL ? STB_GLOBAL : symbol->binding;
        symbol->visibility = STV_PROTECTED;
    }
}

/* Gives out the slots of the global offset table, and returns the number of relocations that the loader gets. */
static uint32_t plan_relocations(Link *link)
{
    Object *object = &link->object;
    uint32_t slot_count = 0, count = 0;
    FOR_EACH (section, &object->sections) {
        FOR_EACH (relocation, &section->relocations) {
            check_linkable(object, section, relocation);
            bool needs_slot = goes_through_table(relocation->type) && !link->slots[relocation->symbol];
            if (needs_slot)
                link->slots[relocation->symbol] = ++slot_count;
            if (!is_null(&object->symbols.items[relocation->symbol]))
                count += needs_slot || is_left_to_loader(section, relocation->type);
        }
    }
    if (slot_count)
        link->offsets = add_table(
            object, STRING(".got"),
            (Elf64_Shdr){.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC | SHF_WRITE, .sh_entsize = 8}, slot_count);
    return count;
}

static uint32_t elf_hash(String name)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < name.length; i++) {
        hash = (hash << 4) + (unsigned char)name.bytes[i];
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    return hash;
}

/* Two counts, then a bucket and a link of its chain for each symbol. */
static void add_hash_table(Link *link)
{
    uint32_t count = link->dynamic_symbols.count;
    Elf64_Shdr header = {
        .sh_type = SHT_HASH, .sh_flags = SHF_ALLOC, .sh_link = link->dynamic_symbols.section, .sh_entsize = 4};
    link->hash = add_table(&link->object, STRING(".hash"), header, 2 + 2 * (size_t)count);
    uint32_t *words = link->hash.entries, *buckets = words + 2, *chains = buckets + count;
    words[0] = words[1] = count;
    FOR_EACH (symbol, &link->object.symbols) {
        if (!symbol->index)
            continue;
        uint32_t *bucket = &buckets[elf_hash(symbol->name) % count];
        chains[symbol->index] = *bucket;
        *bucket = symbol->index;
    }
}

static void add_dynamic_tables(Link *link, uint32_t relocation_count)
{
    Object *object = &link->object;
    link->dynamic_symbols = add_symbol_table(object, true, true);
    for (SymbolId id = 0; id < object->symbols.count; id++)
        link->dynamic_index[id] = object->symbols.items[id].index;
    add_hash_table(link);
    SectionId symbols = link->dynamic_symbols.section;
    Elf64_Shdr relocations = {
        .sh_type = SHT_RELA, .sh_flags = SHF_ALLOC, .sh_link = symbols, .sh_entsize = sizeof(Elf64_Rela)};
    if (relocation_count)
        link->dynamic_relocations = add_table(object, STRING(".rela.dyn"), relocations, relocation_count);
    Elf64_Shdr dynamic = {.sh_type = SHT_DYNAMIC,
                          .sh_flags = SHF_ALLOC | SHF_WRITE,
                          .sh_link = section_at(object, symbols)->header.sh_link,
                          .sh_entsize = sizeof(Elf64_Dyn)};
    link->dynamic = add_table(object, STRING(".dynamic"), dynamic, DYNAMIC_ENTRIES - (relocation_count ? 0 : 3));
}

static const Elf64_Shdr *header_of(const Link *link, SectionId section)
{
    return &section_at(&link->object, section)->header;
}

static void fill_dynamic_section(const Link *link)
{
    const Elf64_Shdr *symbols = header_of(link, link->dynamic_symbols.section);
    const Elf64_Shdr *strings = header_of(link, symbols->sh_link);
    const Elf64_Shdr *relocations = header_of(link, link->dynamic_relocations.section);
    const Elf64_Dyn entries[DYNAMIC_ENTRIES] = {
        {DT_SYMTAB, {symbols->sh_addr}},
        {DT_SYMENT, {sizeof(Elf64_Sym)}},
        {DT_STRTAB, {strings->sh_addr}},
        {DT_STRSZ, {strings->sh_size}},
        {DT_HASH, {header_of(link, link->hash.section)->sh_addr}},
        {DT_RELA, {relocations->sh_addr}},
        {DT_RELASZ, {relocations->sh_size}},
        {DT_RELAENT, {sizeof(Elf64_Rela)}},
    };
    memcpy(link->dynamic.entries, entries, (link->dynamic.count - 1) * sizeof entries[0]);
}

static void leave_to_loader(Link *link, uint64_t place, Relocation relocation)
{
    const ObjectSymbol *symbol = &link->object.symbols.items[relocation.symbol];
    if (is_null(symbol))
        return;
    Elf64_Rela entry = {place, ELF64_R_INFO(link->dynamic_index[relocation.symbol], relocation.type),
                        relocation.addend};
    if (symbol->section && relocation.type == RELOCATE_ABSOLUTE_64) {
        entry.r_info = ELF64_R_INFO(0, RELOCATE_LOAD_BASE_64);
        entry.r_addend = (int64_t)(address_of(&link->object, relocation.symbol) + (uint64_t)relocation.addend);
    }
    ((Elf64_Rela *)link->dynamic_relocations.entries)[link->relocations_written++] = entry;
}

static uint64_t slot_address(const Link *link, SymbolId symbol)
{
    return header_of(link, link->offsets.section)->sh_addr + 8 * (uint64_t)(link->slots[symbol] - 1);
}

static void fill_dynamic_relocations(Link *link)
{
    for (SymbolId id = 1; id < link->object.symbols.count; id++)
        if (link->slots[id])
            leave_to_loader(link, slot_address(link, id), (Relocation){.symbol = id, .type = RELOCATE_ABSOLUTE_64});
    FOR_EACH (section, &link->object.sections)
        FOR_EACH (relocation, &section->relocations)
            if (is_left_to_loader(section, relocation->type))
                leave_to_loader(link, section->header.sh_addr + relocation->offset, *relocation);
}

static void apply_relocation(const Link *link, ElfImage image, const Section *section, const Relocation *relocation)
{
    RelocationType type = relocation->type;
    uint64_t value = (uint64_t)relocation->addend;
    value += goes_through_table(type) ? slot_address(link, relocation->symbol)
                                      : address_of(&link->object, relocation->symbol);
    if (goes_through_table(type) || is_relative(type))
        value -= section->header.sh_addr + relocation->offset;
    if (type == RELOCATE_RELATIVE_HIGH || type == RELOCATE_GOT_HIGH)
        value >>= 32;
    fill_in(image, section, relocation, value);
}

static Elf64_Phdr segment_over(const Elf64_Shdr *section, uint32_t type, uint32_t flags, uint64_t alignment)
{
    return (Elf64_Phdr){
        type,     flags, section->sh_offset, section->sh_addr, section->sh_addr, section->sh_size, section->sh_size,
        alignment};
}

static void extend_segment(Elf64_Phdr *segment, const Elf64_Shdr *section)
{
    segment->p_memsz = section->sh_addr + section->sh_size - segment->p_vaddr;
    if (section->sh_type != SHT_NOBITS)
        segment->p_filesz = segment->p_memsz;
}

static void describe_segments(const Link *link, const ElfLayout *layout, Elf64_Phdr segments[MOST_SEGMENTS])
{
    static const uint8_t segment_of[] = {[PLACE_CODE] = 1, [PLACE_DATA] = 2, [PLACE_ZEROS] = 2};
    static const uint8_t permissions[LOADED_SEGMENTS] = {PF_R, PF_R | PF_X, PF_R | PF_W};
    segments[0] = (Elf64_Phdr){.p_type = PT_LOAD, .p_flags = permissions[0], .p_align = PAGE_BYTES};
    FOR_EACH (id, &layout->order) {
        const Section *section = section_at(&link->object, *id);
        Placement placement = placement_of(section);
        if (placement == PLACE_UNLOADED)
            break;
        unsigned index = segment_of[placement];
        if (!segments[index].p_type)
            segments[index] = segment_over(&section->header, PT_LOAD, permissions[index], PAGE_BYTES);
        extend_segment(&segments[index], &section->header);
        if (placement == PLACE_NOTES)
            segments[LOADED_SEGMENTS + 1] = segment_over(&section->header, PT_NOTE, PF_R, 4);
    }
    segments[LOADED_SEGMENTS] = segment_over(header_of(link, link->dynamic.section), PT_DYNAMIC, PF_R | PF_W, 8);
}

String write_linked(const Program *program, Arena *arena, Arena *scratch)
{
    Link link = {.object = lay_out_object(program, false, scratch)};
    Object *object = &link.object;
    link.slots = NEW_ZEROS(scratch, uint32_t, object->symbols.count);
    link.dynamic_index = NEW_ARRAY(scratch, uint32_t, object->symbols.count);
    add_dynamic_tables(&link, plan_relocations(&link));
    Table symbols = add_symbol_table(object, true, false);

    size_t segment_count = MOST_SEGMENTS - (program->target.system != SYSTEM_HSA); /* the last holds the note */
    ElfLayout layout = place_sections(object, true, segment_count);
    place_symbols(object, link.dynamic_symbols);
    place_symbols(object, symbols);
    fill_dynamic_section(&link);
    fill_dynamic_relocations(&link);

    Elf64_Phdr segments[MOST_SEGMENTS] = {0};
    describe_segments(&link, &layout, segments);
    ElfImage image = write_elf(object, &layout, segments, segment_count, arena);
    FOR_EACH (section, &object->sections)
        FOR_EACH (relocation, &section->relocations)
            if (!is_left_to_loader(section, relocation->type))
                apply_relocation(&link, image, section, relocation);
    return (String){image.bytes, image.size};
}
