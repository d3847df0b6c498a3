/* The relocatable object, with its relocations in the form that an assembler gives them. */
#include "object/elf_file.h"
#include "object/names.h"

/* Without HSA, the addend lies in the place that is relocated. */
static bool has_explicit_addends(const Object *object)
{
    return object->program->target.system == SYSTEM_HSA;
}

/* A local symbol is reached from the start of its section, so that it needs no entry in the symbol table. */
static void refer_to_sections(Object *object)
{
    SymbolId *section_symbols = NEW_ZEROS(object->arena, SymbolId, object->sections.count);
    FOR_EACH (section, &object->sections) {
        FOR_EACH (relocation, &section->relocations) {
            ObjectSymbol symbol = object->symbols.items[relocation->symbol];
            if (symbol.binding != STB_LOCAL || !symbol.section)
                continue;
            if (!section_symbols[symbol.section]) {
                section_symbols[symbol.section] = object->symbols.count;
                VECTOR_PUSH(object->arena, &object->symbols,
                            (ObjectSymbol){.section = symbol.section, .type = STT_SECTION});
            }
            relocation->symbol = section_symbols[symbol.section];
            relocation->addend += (int64_t)symbol.offset;
        }
    }
}

static void add_relocation_table(Object *object, SectionId id, SectionId symbols)
{
    Section section = *section_at(object, id);
    bool has_addends = has_explicit_addends(object);
    Elf64_Shdr header = {.sh_type = has_addends ? SHT_RELA : SHT_REL,
                         .sh_flags = SHF_INFO_LINK,
                         .sh_link = symbols,
                         .sh_info = id,
                         .sh_entsize = has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel)};
    String name = joined(object->arena, has_addends ? STRING(".rela") : STRING(".rel"), section.name);
    char *next = add_table(object, name, header, section.relocations.count).entries;
    FOR_EACH (relocation, &section.relocations) {
        uint32_t symbol = object->symbols.items[relocation->symbol].index;
        Elf64_Rela entry = {relocation->offset, ELF64_R_INFO(symbol, relocation->type), relocation->addend};
        memcpy(next, &entry, header.sh_entsize);
        next += header.sh_entsize;
    }
}

String write_relocatable(const Program *program, Arena *arena, Arena *scratch)
{
    Object object = lay_out_object(program, false, scratch);
    refer_to_sections(&object);
    Table symbols = add_symbol_table(&object, false, false);
    for (SectionId id = 1; id < symbols.section; id++)
        if (section_at(&object, id)->relocations.count)
            add_relocation_table(&object, id, symbols.section);
    ElfLayout layout = place_sections(&object, false, 0);
    place_symbols(&object, symbols);
    ElfImage image = write_elf(&object, &layout, NULL, 0, arena);
    for (SectionId id = 1; id < symbols.section && !has_explicit_addends(&object); id++)
        FOR_EACH (relocation, &section_at(&object, id)->relocations)
            fill_in(image, section_at(&object, id), relocation, (uint64_t)relocation->addend);
    return (String){image.bytes, image.size};
}
