#include "support/buffer.h"
#include <stdarg.h>
#include <stdio.h>

const char *buffer_terminate(Buffer *buffer)
{
    *(char *)buffer_extend(buffer, 0) = 0;
    return buffer->items;
}

void buffer_align(Buffer *buffer, size_t alignment)
{
    size_t padding = round_up(buffer->count, alignment) - buffer->count;
    memset(buffer_extend(buffer, padding), 0, padding);
}

static inline void append_digits(Buffer *buffer, uint64_t number, unsigned base)
{
    unsigned length = 1;
    for (uint64_t rest = number; rest >= base; rest /= base)
        length++;
    for (char *digits = buffer_extend(buffer, length); length--; number /= base)
        digits[length] = "0123456789abcdef"[number % base];
}

void buffer_decimal(Buffer *buffer, int64_t number)
{
    if (number < 0)
        buffer_character(buffer, '-');
    append_digits(buffer, number < 0 ? -(uint64_t)number : (uint64_t)number, 10);
}

void buffer_hexadecimal(Buffer *buffer, uint64_t number)
{
    buffer_text(buffer, "0x");
    append_digits(buffer, number, 16);
}

void buffer_format(Buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = buffer_extend(buffer, length);
    va_start(arguments, format);
    vsnprintf(text, length + 1, format, arguments);
    va_end(arguments);
}

/* The length of the well-formed sequence of two to four bytes at the start, or 0. */
static size_t utf8_sequence_length(const unsigned char *bytes, size_t available)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = 8 - bit_length(~bytes[0] & 0xffu);
    if (length < 2 || length > 4 || length > available)
        return 0;
    uint32_t code = bytes[0] & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    return code >= smallest[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

void buffer_json_string(Buffer *buffer, String string)
{
    const unsigned char *bytes = (const unsigned char *)string.bytes;
    buffer_character(buffer, '"');
    for (size_t i = 0, length; i < string.length; i += MAXIMUM(length, 1)) {
        length = bytes[i] < 0x80 ? 1 : utf8_sequence_length(bytes + i, string.length - i);
        if (!length)
            buffer_text(buffer, "\\ufffd");
        else if (bytes[i] < 0x20 || bytes[i] == '"' || bytes[i] == '\\')
            buffer_format(buffer, "\\u%04x", bytes[i]);
        else
            buffer_bytes(buffer, bytes + i, length);
    }
    buffer_character(buffer, '"');
}
