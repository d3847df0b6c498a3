/* Numbered names are nearly always dense, so they index an array. */
#include "read/text/parser.h"

enum { LONGEST_GAP = 1024 };

uint32_t find_name_slowly(const NameTable *table, Name name)
{
    return name.number == NOT_A_NUMBER ? string_map_get(&table->named, name.text)
                                       : integer_map_get(&table->sparse, name.number);
}

uint32_t *name_slot_slowly(Arena *arena, NameTable *table, Name name)
{
    IndexVector *numbered = &table->numbered;
    if (name.number == NOT_A_NUMBER)
        return string_map_slot(arena, &table->named, name.text);
    if (name.number >= MAXIMUM(numbered->count + LONGEST_GAP, numbered->capacity) ||
        integer_map_get(&table->sparse, name.number))
        return integer_map_slot(arena, &table->sparse, name.number);
    while (numbered->count <= name.number)
        VECTOR_PUSH(arena, numbered, 0);
    return &numbered->items[name.number];
}
