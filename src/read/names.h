/* Constant tables of names. A row begins with its name, as an array, and the rows are sorted by it. */
#pragma once

#include "support/base.h"

/* Like strcmp. */
static inline int compare_name(String name, const char *row)
{
    for (size_t i = 0; i < name.length; i++)
        if (name.bytes[i] != row[i] || !row[i])
            return (uint8_t)name.bytes[i] < (uint8_t)row[i] ? -1 : 1;
    return row[name.length] ? -1 : 0;
}

/* The first eight characters are compared at once, as a number. Each row has at least that many bytes. */
static inline const void *find_row(String name, const void *rows, size_t count, size_t row_size)
{
    uint64_t key = 0, row_key;
    size_t head = MINIMUM(name.length, sizeof key);
    for (size_t i = 0; i < head; i++)
        key = key << 8 | (uint8_t)name.bytes[i];
    key <<= 8 * (sizeof key - head) % 64;
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = (low + high) / 2;
        const char *row = (const char *)rows + middle * row_size;
        memcpy(&row_key, row, sizeof row_key);
        row_key = __builtin_bswap64(row_key);
        int order = key < row_key ? -1 : key > row_key;
        if (!order && head == sizeof key)
            order = compare_name((String){name.bytes + head, name.length - head}, row + head);
        if (!order)
            return row;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

/* The row, or NULL. */
#define FIND_ROW(table, name) ((__typeof__(&(table)[0]))find_row(name, table, COUNT_OF(table), sizeof(table)[0]))

typedef struct {
    char name[23];
    uint8_t value;
} Keyword;

static inline bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* Of a hexadecimal digit; 16 for anything else. */
static inline unsigned digit_value(char character)
{
    char letter = character | 0x20;
    return is_digit(character) ? (unsigned)(character - '0') : letter >= 'a' && letter <= 'f' ? letter - 'a' + 10u : 16;
}

static inline bool cut_prefix(String *string, String prefix)
{
    if (!string_starts_with(*string, prefix))
        return false;
    *string = (String){string->bytes + prefix.length, string->length - prefix.length};
    return true;
}
