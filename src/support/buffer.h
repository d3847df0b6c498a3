/* Text or bytes that are written front to back. */
#pragma once

#include "support/arena.h"

/* Starts as {.arena = ...}. */
typedef struct {
    char *items;
    uint32_t count, capacity;
    Arena *arena;
} Buffer;

/* Adds uninitialised bytes and gives their address. */
static inline void *buffer_extend(Buffer *buffer, size_t size)
{
    VECTOR_RESERVE(buffer->arena, buffer, buffer->count + size + 1);
    buffer->count += (uint32_t)size;
    return buffer->items + buffer->count - size;
}

static inline void buffer_bytes(Buffer *buffer, const void *bytes, size_t size)
{
    if (size)
        memcpy(buffer_extend(buffer, size), bytes, size);
}

static inline void buffer_character(Buffer *buffer, char character)
{
    *(char *)buffer_extend(buffer, 1) = character;
}

static inline void buffer_text(Buffer *buffer, const char *text)
{
    buffer_bytes(buffer, text, strlen(text));
}

static inline void buffer_string(Buffer *buffer, String string)
{
    buffer_bytes(buffer, string.bytes, string.length);
}

static inline String buffer_contents(const Buffer *buffer)
{
    return (String){buffer->items, buffer->count};
}

/* The contents with a zero after them. */
const char *buffer_terminate(Buffer *buffer);

/* Pads with zeros to a multiple of the alignment. */
void buffer_align(Buffer *buffer, size_t alignment);

/* Assembly is mostly numbers, and these two are ten times as fast as buffer_format. */
void buffer_decimal(Buffer *buffer, int64_t number);
void buffer_hexadecimal(Buffer *buffer, uint64_t number); /* with 0x */

void buffer_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

/* In double quotes. Bytes that are not UTF-8 become U+FFFD. */
void buffer_json_string(Buffer *buffer, String string);
