#include "read/bitcode/stream.h"

enum { END_BLOCK, ENTER_BLOCK, DEFINE_ABBREVIATION, PLAIN_RECORD, FIRST_ABBREVIATION };
enum { FIELD_LITERAL, FIELD_FIXED, FIELD_VARIABLE, FIELD_ARRAY, FIELD_CHARACTER, FIELD_BLOB };
enum { MAGIC_BITS = 32, OUTERMOST_WIDTH = 2, PLAIN_WIDTH = 6, WIDEST_FIELD = 32, SET_BLOCK_KIND = 1 };

void refuse_damaged(const Stream *stream, const char *problem)
{
    fail(stream->arena->failure, 0, "the bitcode is damaged near byte %llu: %s",
         (unsigned long long)stream->position / 8, problem);
}

static __attribute__((noinline)) uint64_t peek_near_end(const Stream *stream, uint64_t position)
{
    uint64_t word = 0;
    if (position / 8 >= stream->file->size)
        refuse_damaged(stream, "it ends too soon");
    memcpy(&word, stream->file->bytes + position / 8, stream->file->size - position / 8);
    return word >> position % 8;
}

/* At least 57 bits. */
static inline uint64_t peek(const Stream *stream, uint64_t position)
{
    uint64_t word;
    if (UNLIKELY(position / 8 + sizeof word > stream->file->size))
        return peek_near_end(stream, position);
    memcpy(&word, stream->file->bytes + position / 8, sizeof word);
    return word >> position % 8;
}

static inline uint64_t read_fixed(const Stream *stream, uint64_t *position, unsigned width)
{
    uint64_t word = peek(stream, *position);
    *position += width;
    return word & ((UINT64_C(1) << width) - 1);
}

/* The top bit of a chunk says that another follows. */
static inline uint64_t read_variable(const Stream *stream, uint64_t *position, unsigned width)
{
    uint64_t more = UINT64_C(1) << (width - 1), chunk = read_fixed(stream, position, width), value = chunk & (more - 1);
    for (unsigned shift = width - 1; chunk & more; shift += width - 1) {
        if (shift >= 64)
            refuse_damaged(stream, "a number has more than 64 bits");
        chunk = read_fixed(stream, position, width);
        value |= (chunk & (more - 1)) << shift;
    }
    return value;
}

uint64_t read_variable_at(const Stream *stream, uint64_t *position, unsigned width)
{
    return read_variable(stream, position, width);
}

static inline uint64_t read_scalar(const Stream *stream, uint64_t *position, const Field *field)
{
    static const char characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
    if (field->encoding == FIELD_VARIABLE)
        return read_variable(stream, position, (unsigned)field->value);
    if (field->encoding == FIELD_FIXED)
        return read_fixed(stream, position, (unsigned)field->value);
    return field->encoding == FIELD_LITERAL ? field->value : (uint8_t)characters[read_fixed(stream, position, 6)];
}

/* Of things that take at least a bit each. */
static inline uint32_t read_count(const Stream *stream, uint64_t *position, unsigned width)
{
    uint64_t count = read_variable(stream, position, width);
    if (UNLIKELY(count > INT32_MAX || *position + count > stream->end))
        refuse_damaged(stream, "a record is longer than its block");
    return (uint32_t)count;
}

static void read_plain_record(Stream *stream, uint64_t position)
{
    stream->code = read_variable(stream, &position, PLAIN_WIDTH);
    uint32_t count = read_count(stream, &position, PLAIN_WIDTH);
    VECTOR_RESERVE(stream->arena, &stream->operands, count);
    uint64_t *restrict operands = stream->operands.items;
    for (uint32_t i = 0; i < count; i++)
        operands[i] = read_variable(stream, &position, PLAIN_WIDTH);
    stream->operands.count = count;
    stream->position = position;
}

static void read_array(Stream *stream, const Field *element)
{
    uint64_t position = stream->position;
    uint32_t count = read_count(stream, &position, PLAIN_WIDTH);
    VECTOR_RESERVE(stream->arena, &stream->operands, (size_t)stream->operands.count + count);
    uint64_t *restrict operands = stream->operands.items + stream->operands.count;
    for (uint32_t i = 0; i < count; i++)
        operands[i] = read_scalar(stream, &position, element);
    stream->operands.count += count;
    stream->position = position;
}

static void read_blob(Stream *stream)
{
    uint64_t length = read_count(stream, &stream->position, PLAIN_WIDTH), start = round_up(stream->position, 32);
    stream->position = round_up(start + 8 * length, 32);
    if (stream->position > stream->end)
        refuse_damaged(stream, "a record is longer than its block");
    stream->blob = (String){(const char *)stream->file->bytes + start / 8, length};
}

static bool is_scalar(const Field *field)
{
    return field->encoding != FIELD_ARRAY && field->encoding != FIELD_BLOB;
}

static void read_abbreviated_record(Stream *stream, uint64_t position, uint64_t number)
{
    if (number - FIRST_ABBREVIATION >= stream->abbreviations.count)
        refuse_damaged(stream, "an abbreviation is not defined");
    const Abbreviation *abbreviation = &stream->abbreviations.items[number - FIRST_ABBREVIATION];
    const Field *field = abbreviation->items, *end = field + abbreviation->count;
    VECTOR_RESERVE(stream->arena, &stream->operands, abbreviation->count);
    uint64_t *restrict operands = stream->operands.items;
    uint32_t count = 0;
    stream->code = read_scalar(stream, &position, field++);
    for (; field != end && is_scalar(field); field++)
        operands[count++] = read_scalar(stream, &position, field);
    stream->operands.count = count;
    stream->position = position;
    if (field == end)
        return;
    if (field->encoding == FIELD_ARRAY)
        read_array(stream, field + 1);
    else
        read_blob(stream);
}

static Field read_field(Stream *stream)
{
    if (read_fixed(stream, &stream->position, 1))
        return (Field){FIELD_LITERAL, read_variable(stream, &stream->position, 8)};
    Field field = {(uint8_t)read_fixed(stream, &stream->position, 3), 0};
    bool has_width = field.encoding == FIELD_FIXED || field.encoding == FIELD_VARIABLE;
    if (has_width)
        field.value = read_variable(stream, &stream->position, 5);
    if (!field.encoding || field.encoding > FIELD_BLOB || field.value > WIDEST_FIELD ||
        (field.encoding == FIELD_VARIABLE && field.value == 1))
        refuse_damaged(stream, "an abbreviation has a bad field");
    return has_width && !field.value ? (Field){FIELD_LITERAL, 0} : field;
}

/* Only the last field may be a blob, or an array with its element. */
static void define_abbreviation(Stream *stream, Abbreviations *list)
{
    uint32_t count = read_count(stream, &stream->position, 5);
    Field *fields = NEW_ARRAY(stream->arena, Field, count);
    bool is_valid = count && count <= UINT8_MAX;
    for (uint32_t i = 0; i < count; i++) {
        fields[i] = read_field(stream);
        if (!is_scalar(&fields[i]))
            is_valid &= i && i + 1 + (fields[i].encoding == FIELD_ARRAY) == count;
        if (i && fields[i - 1].encoding == FIELD_ARRAY)
            is_valid &= is_scalar(&fields[i]) && fields[i].encoding != FIELD_LITERAL;
    }
    if (!is_valid)
        refuse_damaged(stream, "an abbreviation has a bad shape");
    VECTOR_PUSH(stream->arena, list, (Abbreviation){fields, count, count});
}

/* Reads a block's header, and gives the position of its end. */
static uint64_t read_header(Stream *stream, unsigned *width)
{
    stream->code = read_variable(stream, &stream->position, 8);
    uint64_t given_width = read_variable(stream, &stream->position, 4);
    stream->position = round_up(stream->position, 32);
    uint64_t words = read_fixed(stream, &stream->position, 32), end = stream->position + 32 * words;
    if (end > stream->end || given_width < OUTERMOST_WIDTH || given_width > WIDEST_FIELD)
        refuse_damaged(stream, end > stream->end ? "it ends too soon" : "a block has a bad header");
    *width = (unsigned)given_width;
    return end;
}

Stream open_file(const Bitstream *file, Arena *arena)
{
    return (Stream){
        .file = file, .arena = arena, .position = MAGIC_BITS, .end = 8 * file->size, .width = OUTERMOST_WIDTH};
}

Stream open_block(const Bitstream *file, uint64_t start, Arena *arena)
{
    Stream stream = {.file = file, .arena = arena, .position = start, .end = 8 * file->size};
    stream.end = read_header(&stream, &stream.width);
    if (stream.code < KNOWN_BLOCK_COUNT)
        stream.abbreviations = file->shared[stream.code];
    stream.abbreviations.capacity = stream.abbreviations.count; /* so that they are copied before one is added */
    return stream;
}

static inline Found next_entry_defining(Stream *stream, Abbreviations *list)
{
    for (unsigned inner_width;;) {
        uint64_t position = stream->start = stream->position;
        if (UNLIKELY(position >= stream->end))
            refuse_damaged(stream, "a block does not end");
        uint64_t number = read_fixed(stream, &position, stream->width);
        stream->taken = 0;
        if (LIKELY(number >= PLAIN_RECORD)) {
            if (number == PLAIN_RECORD)
                read_plain_record(stream, position);
            else
                read_abbreviated_record(stream, position, number);
            return FOUND_RECORD;
        }
        stream->start = stream->position = position;
        if (number == END_BLOCK)
            return FOUND_END;
        if (number == ENTER_BLOCK) {
            stream->position = read_header(stream, &inner_width);
            return FOUND_BLOCK;
        }
        define_abbreviation(stream, list);
    }
}

Found next_entry(Stream *stream)
{
    return next_entry_defining(stream, &stream->abbreviations);
}

bool next_record(Stream *stream)
{
    Found found;
    while ((found = next_entry(stream)) == FOUND_BLOCK) {
    }
    return found == FOUND_RECORD;
}

Stream read_record_at(const Stream *block, uint64_t start, Arena *arena)
{
    Stream stream = {.file = block->file,
                     .arena = arena,
                     .position = start,
                     .end = block->end,
                     .width = block->width,
                     .abbreviations = block->abbreviations};
    next_entry(&stream);
    return stream;
}

void read_block_information(Bitstream *file, Stream *stream)
{
    Abbreviations unknown = {0}, *list = &unknown;
    for (Found found; (found = next_entry_defining(stream, list)) != FOUND_END;) {
        if (found != FOUND_RECORD || stream->code != SET_BLOCK_KIND)
            continue;
        uint64_t kind = take(stream);
        list = kind < KNOWN_BLOCK_COUNT ? &file->shared[kind] : &unknown;
    }
}

String take_string(Stream *stream, uint64_t length)
{
    if (length > operands_left(stream))
        refuse_damaged(stream, "a record is too short");
    char *restrict bytes = NEW_ARRAY(stream->arena, char, length + 1);
    for (uint64_t i = 0; i < length; i++)
        bytes[i] = (char)stream->operands.items[stream->taken + i];
    bytes[length] = 0;
    stream->taken += (uint32_t)length;
    return (String){bytes, length};
}
