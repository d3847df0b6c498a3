/* Hash maps to 32-bit numbers, for keys that are not dense. Both are empty when zeroed, and 0 means absent. */
#pragma once

#include "support/arena.h"

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

uint64_t hash_string(String string);

typedef struct {
    struct IntegerEntry *entries;
    uint32_t count, capacity;
} IntegerMap;

uint32_t integer_map_get(const IntegerMap *map, uint64_t key);

/* The place of the key's value, made if need be. It stays valid until the next call. */
uint32_t *integer_map_slot(Arena *arena, IntegerMap *map, uint64_t key);

/* Keys are not copied. */
typedef struct {
    struct StringEntry *entries;
    uint32_t count, capacity;
} StringMap;

uint32_t string_map_get(const StringMap *map, String key);
uint32_t *string_map_slot(Arena *arena, StringMap *map, String key);
