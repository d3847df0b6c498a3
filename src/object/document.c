#include "object/document.h"

/* MessagePack's first bytes. A small count is added to a FIXED one; each other is followed by a count of its width. */
enum {
    PACK_FIXED_MAP = 0x80,
    PACK_FIXED_ARRAY = 0x90,
    PACK_FIXED_STRING = 0xa0,
    PACK_FALSE = 0xc2,
    PACK_NUMBER_8 = 0xcc,
    PACK_STRING_8 = 0xd9,
    PACK_ARRAY_16 = 0xdc,
    PACK_MAP_16 = 0xde,
};

static void store_big_endian(char *bytes, uint32_t number, unsigned size)
{
    for (; size--; number >>= 8)
        bytes[size] = (char)number;
}

/* In the shortest of a family's forms, which have 8, 16 and 32 bits. */
static void pack_count(Buffer *output, unsigned first_form, uint32_t count)
{
    unsigned form = (count > UINT8_MAX) + (count > UINT16_MAX);
    buffer_character(output, (char)(first_form + form));
    store_big_endian(buffer_extend(output, 1u << form), count, 1u << form);
}

static void pack_string(Buffer *output, String string)
{
    if (string.length < 32)
        buffer_character(output, (char)(PACK_FIXED_STRING + string.length));
    else
        pack_count(output, PACK_STRING_8, (uint32_t)string.length);
    buffer_string(output, string);
}

static void begin_line(Document *document, const char *key)
{
    unsigned depth = document->depth;
    bool follows_dash = depth > 1 && !document->open[depth - 2].is_map && document->open[depth - 1].count == 1;
    unsigned indentation = follows_dash ? 0 : 2 * (depth - 1);
    buffer_character(document->output, follows_dash ? ' ' : '\n');
    memset(buffer_extend(document->output, indentation), ' ', indentation);
    buffer_text(document->output, key ? key : "");
    buffer_character(document->output, key ? ':' : '-');
}

static void begin_member(Document *document, const char *key)
{
    if (!document->depth)
        return;
    document->open[document->depth - 1].count++;
    if (document->is_text)
        begin_line(document, key);
    else if (key)
        pack_string(document->output, string_of(key));
}

static void begin_collection(Document *document, const char *key, bool is_map)
{
    begin_member(document, key);
    document->open[document->depth].header = document->output->count;
    document->open[document->depth].count = 0;
    document->open[document->depth++].is_map = is_map;
    if (!document->is_text)
        buffer_character(document->output, 0);
}

void begin_map(Document *document, const char *key)
{
    begin_collection(document, key, true);
}

void begin_array(Document *document, const char *key)
{
    begin_collection(document, key, false);
}

/* One byte was left for the header; a long collection moves up to make room for its count. */
static void pack_header(Buffer *output, uint32_t header, uint32_t count, bool is_map)
{
    if (count < 16) {
        output->items[header] = (char)((is_map ? PACK_FIXED_MAP : PACK_FIXED_ARRAY) + count);
        return;
    }
    unsigned is_wide = count > UINT16_MAX, size = 2u << is_wide;
    uint32_t members = output->count - header - 1;
    buffer_extend(output, size);
    char *start = output->items + header;
    memmove(start + 1 + size, start + 1, members);
    start[0] = (char)((is_map ? PACK_MAP_16 : PACK_ARRAY_16) + is_wide);
    store_big_endian(start + 1, count, size);
}

void end_collection(Document *document)
{
    unsigned depth = --document->depth;
    uint32_t count = document->open[depth].count;
    bool is_map = document->open[depth].is_map;
    if (!document->is_text)
        pack_header(document->output, document->open[depth].header, count, is_map);
    else if (!count)
        buffer_text(document->output, is_map ? " {}" : " []");
}

void put_number(Document *document, const char *key, uint32_t number)
{
    begin_member(document, key);
    if (document->is_text) {
        buffer_character(document->output, ' ');
        buffer_decimal(document->output, number);
    } else if (number < PACK_FIXED_MAP) {
        buffer_character(document->output, (char)number);
    } else {
        pack_count(document->output, PACK_NUMBER_8, number);
    }
}

void put_boolean(Document *document, const char *key, bool value)
{
    begin_member(document, key);
    if (document->is_text)
        buffer_text(document->output, value ? " true" : " false");
    else
        buffer_character(document->output, (char)(PACK_FALSE + value));
}

/* Whether YAML takes it for a string as it stands, and not for a number or a truth value. */
static bool is_plain(String string)
{
    static const char reserved[][9] = {"y",   "n",   "on",   "no",   "off",   "yes",
                                       "inf", "nan", "null", "true", "false", "infinity"};
    char lower[sizeof reserved[0]] = {0};
    for (size_t i = 0; i < string.length; i++) {
        char character = string.bytes[i], letter = (char)(character | 0x20);
        bool may_follow = (character >= '0' && character <= '9') || character == '.' || character == '-';
        if (!(letter >= 'a' && letter <= 'z') && character != '_' && !(i && may_follow))
            return false;
        if (i < sizeof lower)
            lower[i] = letter;
    }
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (memcmp(lower, reserved[i], sizeof lower) == 0)
            return false;
    return string.length;
}

static void print_quoted(Buffer *output, String string)
{
    buffer_text(output, "!str \"");
    for (size_t i = 0; i < string.length; i++) {
        unsigned char character = (unsigned char)string.bytes[i];
        if (character < ' ' || character == 0x7f || character == '"' || character == '\\')
            buffer_format(output, "\\x%02x", character);
        else
            buffer_character(output, (char)character);
    }
    buffer_character(output, '"');
}

void put_string(Document *document, const char *key, String string)
{
    begin_member(document, key);
    if (!document->is_text) {
        pack_string(document->output, string);
        return;
    }
    buffer_character(document->output, ' ');
    if (is_plain(string))
        buffer_string(document->output, string);
    else
        print_quoted(document->output, string);
}
