#include "archives.h"
#include <ar.h>
#include <elf.h>
#include <endian.h>
#include <stdlib.h>
#include <string.h>

static void *grow(void *items, size_t count, size_t size)
{
    items = reallocarray(items, count + 1, size);
    if (!items)
        die("out of memory");
    return items;
}

/* An object without GPU code leaves an empty file. */
static bool add_bitcode(LinkInputs *inputs, Input file)
{
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->items[i].bytes == file.bytes)
            return true;
    if (!file.size)
        return true;
    inputs->items = grow(inputs->items, inputs->count, sizeof *inputs->items);
    inputs->items[inputs->count++] = (gcnc_input){.bytes = file.bytes, .size = file.size};
    return file.size >= 4 && memcmp(file.bytes, "BC\xc0\xde", 4) == 0;
}

/* The member whose header is at the offset. Its bytes are NULL if it does not fit in the archive. */
static Input member_at(Input archive, size_t offset)
{
    size_t start = offset + sizeof(struct ar_hdr);
    if (start > archive.size)
        return (Input){0};
    size_t size = strtoull(((const struct ar_hdr *)(archive.bytes + offset))->ar_size, NULL, 10);
    return size <= archive.size - start ? (Input){.bytes = archive.bytes + start, .size = size} : (Input){0};
}

/* Members whose names are a slash, two slashes or /SYM64/ are the archive's own tables. */
static bool add_members(LinkInputs *inputs, Input archive)
{
    for (size_t offset = SARMAG; offset + sizeof(struct ar_hdr) <= archive.size;) {
        const char *name = archive.bytes + offset;
        Input member = member_at(archive, offset);
        bool is_table = name[0] == '/' && (name[1] < '0' || name[1] > '9');
        if (!member.bytes || (!is_table && !add_bitcode(inputs, member)))
            return false;
        offset += sizeof(struct ar_hdr) + member.size + member.size % 2;
    }
    return true;
}

bool add_link_input(LinkInputs *inputs, Input file, bool is_whole)
{
    if (file.size < SARMAG || memcmp(file.bytes, ARMAG, SARMAG) != 0)
        return add_bitcode(inputs, file);
    if (is_whole)
        return add_members(inputs, file);
    inputs->archives = grow(inputs->archives, inputs->archive_count, sizeof *inputs->archives);
    inputs->archives[inputs->archive_count++] = file;
    return true;
}

static size_t index_word(Input index, size_t number)
{
    uint32_t word;
    memcpy(&word, index.bytes + 4 * number, sizeof word);
    return be32toh(word);
}

/* The index is the first member: a count, an offset for each symbol, and then their names. */
static Input find_definition(Input archive, const char *symbol)
{
    Input index = member_at(archive, SARMAG);
    size_t count = index.size >= 4 && starts_with(archive.bytes + SARMAG, "/ ") ? index_word(index, 0) : 0;
    for (size_t i = 0, at = 4 * (count + 1); i < count && at < index.size; i++) {
        if (strncmp(index.bytes + at, symbol, index.size - at) == 0)
            return member_at(archive, index_word(index, i + 1));
        at += strnlen(index.bytes + at, index.size - at) + 1;
    }
    return (Input){0};
}

bool take_definition(LinkInputs *inputs, const char *symbol)
{
    for (size_t i = 0; i < inputs->archive_count; i++) {
        Input member = find_definition(inputs->archives[i], symbol);
        if (member.bytes)
            return add_bitcode(inputs, member);
    }
    return true;
}

const char **list_undefined(const gcnc_result *result)
{
    const char *file = result->code, **names = allocate(result->code_size / sizeof(Elf64_Sym) + 1, sizeof *names);
    const Elf64_Ehdr *header = result->code;
    for (size_t i = 0, count = 0; header && i < header->e_shnum; i++) {
        const Elf64_Shdr *sections = (const Elf64_Shdr *)(file + header->e_shoff), *table = &sections[i];
        const Elf64_Sym *symbols = (const Elf64_Sym *)(file + table->sh_offset);
        for (size_t j = 1; table->sh_type == SHT_SYMTAB && j < table->sh_size / sizeof *symbols; j++)
            if (symbols[j].st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbols[j].st_info) == STB_GLOBAL)
                names[count++] = format_text("%s", file + sections[table->sh_link].sh_offset + symbols[j].st_name);
    }
    return names;
}
