/* Open addressing with linear probing, in tables that are at most half full. */
#include "support/map.h"

enum { SMALLEST_TABLE = 16 };

typedef struct IntegerEntry {
    uint64_t key;
    uint32_t value;
    bool is_used;
} IntegerEntry;

typedef struct StringEntry {
    String key;
    uint32_t value;
    uint32_t hash; /* never 0 in an entry that is used */
} StringEntry;

uint64_t hash_string(String string)
{
    uint64_t hash = string.length, word;
    size_t i = 0;
    for (; i + sizeof word <= string.length; i += sizeof word) {
        memcpy(&word, string.bytes + i, sizeof word);
        hash = hash_mix(hash, word);
    }
    for (word = 0; i < string.length; i++)
        word = word << 8 | (uint8_t)string.bytes[i];
    return hash_mix(hash_mix(hash, word), 0);
}

static IntegerEntry *find_integer(const IntegerMap *map, uint64_t key)
{
    for (uint64_t i = hash_mix(key >> 32, key);; i++) {
        IntegerEntry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->is_used || entry->key == key)
            return entry;
    }
}

uint32_t integer_map_get(const IntegerMap *map, uint64_t key)
{
    return map->count ? find_integer(map, key)->value : 0;
}

uint32_t *integer_map_slot(Arena *arena, IntegerMap *map, uint64_t key)
{
    if (2 * map->count >= map->capacity) {
        IntegerMap old = *map;
        map->capacity = MAXIMUM(2 * old.capacity, SMALLEST_TABLE);
        map->entries = NEW_ZEROS(arena, IntegerEntry, map->capacity);
        for (uint32_t i = 0; i < old.capacity; i++)
            if (old.entries[i].is_used)
                *find_integer(map, old.entries[i].key) = old.entries[i];
    }
    IntegerEntry *entry = find_integer(map, key);
    map->count += !entry->is_used;
    entry->key = key;
    entry->is_used = true;
    return &entry->value;
}

static uint32_t hash_key(String key)
{
    return (uint32_t)hash_string(key) | 1u << 31;
}

static StringEntry *find_string(const StringMap *map, String key, uint32_t hash)
{
    for (uint32_t i = hash;; i++) {
        StringEntry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->hash || (entry->hash == hash && string_equal(entry->key, key)))
            return entry;
    }
}

uint32_t string_map_get(const StringMap *map, String key)
{
    return map->count ? find_string(map, key, hash_key(key))->value : 0;
}

uint32_t *string_map_slot(Arena *arena, StringMap *map, String key)
{
    if (2 * map->count >= map->capacity) {
        StringMap old = *map;
        map->capacity = MAXIMUM(2 * old.capacity, SMALLEST_TABLE);
        map->entries = NEW_ZEROS(arena, StringEntry, map->capacity);
        for (uint32_t i = 0; i < old.capacity; i++)
            if (old.entries[i].hash)
                *find_string(map, old.entries[i].key, old.entries[i].hash) = old.entries[i];
    }
    uint32_t hash = hash_key(key);
    StringEntry *entry = find_string(map, key, hash);
    map->count += !entry->hash;
    entry->key = key;
    entry->hash = hash;
    return &entry->value;
}
