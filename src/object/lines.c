/* DWARF 4 with one compilation unit, which describes nothing but points to the line table. */
#include "object/lines.h"
#include "ir/print.h"
#include "object/names.h"
#include "read/read.h"

enum { DWARF_VERSION = 4, WORD_BYTES = 4, ADDRESS_BYTES = 8 };

/* The line program's operations. One byte from FIRST_SPECIAL on advances both line and address, and adds a row. */
enum { EXTENDED, COPY, ADVANCE_ADDRESS, ADVANCE_LINE, SET_FILE, SET_COLUMN, FIRST_SPECIAL = 13 };
enum { END_SEQUENCE = 1, SET_ADDRESS = 2 };
enum { LINE_BASE = -5, LINE_RANGE = 14 };

enum { TAG_COMPILE_UNIT = 0x11 };
enum { AT_NAME = 0x03, AT_LINE_TABLE = 0x10, AT_LOW_ADDRESS = 0x11, AT_HIGH_ADDRESS = 0x12, AT_PRODUCER = 0x25 };
enum { AS_ADDRESS = 0x01, AS_DATA_4 = 0x06, AS_STRING = 0x08, AS_SECTION_OFFSET = 0x17 };

void find_line_starts(CompiledFunction *function, const MirFunction *mir, const uint32_t *text_offsets, Arena *arena)
{
    if (!mir->source->source_lines.count)
        return;
    SourceLine last = {0};
    uint32_t word = 0;
    for (BlockId block = ENTRY_BLOCK; block < mir->blocks.count; block++) {
        FOR_EACH (instruction, &mir_block(mir, block)->instructions) {
            unsigned size = size_in_words(mir->target, *instruction);
            SourceLine source = source_line_at(mir->source, (*instruction)->location);
            bool is_new = source.file != last.file || source.line != last.line || source.column != last.column;
            if (size && source.file && source.line && is_new) {
                uint32_t start = function->lines.count ? word : 0; /* the prologue belongs to the first line */
                VECTOR_PUSH(arena, &function->lines,
                            (LineStart){start, text_offsets ? text_offsets[start] : 0, source.file, source.line,
                                        source.column});
                last = source;
            }
            word += size;
        }
    }
}

static void number_files(Object *object)
{
    const Program *program = object->program;
    for (SymbolId id = 1; id < program->module->symbols.count; id++) {
        if (!program->functions[id])
            continue;
        object->line_count += program->functions[id]->lines.count;
        FOR_EACH (start, &program->functions[id]->lines) {
            uint32_t *number = integer_map_slot(object->arena, &object->file_numbers, start->file);
            if (!*number) {
                VECTOR_PUSH(object->arena, &object->source_files, start->file);
                *number = object->source_files.count;
            }
        }
    }
}

static String path_of(const Object *object, uint32_t file)
{
    SourceFile source = find_source_file(object->program->module, file, object->arena);
    Buffer path = {.arena = object->arena};
    if (source.directory.length && !string_starts_with(source.name, STRING("/"))) {
        buffer_string(&path, source.directory);
        buffer_character(&path, '/');
    }
    buffer_string(&path, source.name.length ? source.name : STRING("<unknown>"));
    return string_of(buffer_terminate(&path)); /* DWARF's strings end at their first zero */
}

static void put_terminated(Buffer *bytes, String string)
{
    buffer_string(bytes, string);
    buffer_character(bytes, 0);
}

static void put_fixed(Buffer *bytes, uint64_t number, size_t size)
{
    buffer_bytes(bytes, &number, size);
}

/* Fills in a length that was left open at the offset: that of all that follows it. */
static void close_length(Buffer *bytes, uint32_t offset)
{
    uint32_t length = bytes->count - offset - 4;
    memcpy(bytes->items + offset, &length, 4);
}

/* The operand is in LEB128. The signed form serves for numbers that are read as unsigned too. */
static void put_operation(Buffer *bytes, unsigned operation, int64_t operand)
{
    buffer_character(bytes, (char)operation);
    for (; operand < -64 || operand > 63; operand >>= 7)
        buffer_character(bytes, (char)(operand | 0x80));
    buffer_character(bytes, (char)(operand & 0x7f));
}

static void put_row(Buffer *bytes, uint32_t words, int64_t lines)
{
    if (lines < LINE_BASE || lines >= LINE_BASE + LINE_RANGE) {
        put_operation(bytes, ADVANCE_LINE, lines);
        lines = 0;
    }
    if (words >= (256 - FIRST_SPECIAL) / LINE_RANGE) {
        put_operation(bytes, ADVANCE_ADDRESS, words);
        words = 0;
    }
    buffer_character(bytes, (char)(FIRST_SPECIAL + lines - LINE_BASE + (int64_t)words * LINE_RANGE));
}

/* Returns the offset of the function's address, which is left open. */
static uint32_t put_sequence(Buffer *bytes, const Object *object, const CompiledFunction *function)
{
    buffer_bytes(bytes, (char[]){EXTENDED, 1 + ADDRESS_BYTES, SET_ADDRESS}, 3);
    uint32_t address = bytes->count;
    put_fixed(bytes, 0, ADDRESS_BYTES);
    LineStart last = {.line = 1};
    FOR_EACH (start, &function->lines) {
        if (start->file != last.file)
            put_operation(bytes, SET_FILE, integer_map_get(&object->file_numbers, start->file));
        if (start->column != last.column)
            put_operation(bytes, SET_COLUMN, start->column);
        put_row(bytes, start->word - last.word, (int64_t)start->line - last.line);
        last = *start;
    }
    put_operation(bytes, ADVANCE_ADDRESS, function->code.words.count - last.word);
    buffer_bytes(bytes, (char[]){EXTENDED, 1, END_SEQUENCE}, 3);
    return address;
}

static void put_table_header(Buffer *bytes, const Object *object)
{
    static const char operand_counts[FIRST_SPECIAL - 1] = {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};
    put_fixed(bytes, 0, 4);
    put_fixed(bytes, DWARF_VERSION, 2);
    uint32_t header = bytes->count;
    put_fixed(bytes, 0, 4);
    buffer_bytes(bytes, (signed char[]){WORD_BYTES, 1, true, LINE_BASE, LINE_RANGE, FIRST_SPECIAL}, 6);
    buffer_bytes(bytes, operand_counts, sizeof operand_counts);
    buffer_character(bytes, 0); /* no directories */
    FOR_EACH (file, &object->source_files) {
        put_terminated(bytes, path_of(object, *file));
        put_fixed(bytes, 0, 3); /* nor its directory, time or size */
    }
    buffer_character(bytes, 0);
    close_length(bytes, header);
}

static SymbolId add_debug_section(Object *object, String name, String contents)
{
    add_piece(object, find_section(object, name, SHT_PROGBITS, 0), 1, contents);
    return name_last_piece(object, (ObjectSymbol){.name = joined(object->arena, STRING(".L"), name)});
}

static SymbolId add_table_itself(Object *object)
{
    const Program *program = object->program;
    Buffer bytes = {.arena = object->arena};
    VECTOR(Relocation) addresses = {0};
    put_table_header(&bytes, object);
    for (SymbolId id = 1; id < program->module->symbols.count; id++)
        if (program->functions[id] && program->functions[id]->lines.count)
            VECTOR_PUSH(
                object->arena, &addresses,
                (Relocation){put_sequence(&bytes, object, program->functions[id]), 0, id, RELOCATE_ABSOLUTE_64});
    close_length(&bytes, 0);
    SymbolId table = add_debug_section(object, STRING(".debug_line"), buffer_contents(&bytes));
    FOR_EACH (address, &addresses)
        add_relocation(object, *address);
    return table;
}

static SymbolId first_symbol_in(const Object *object, SectionId section)
{
    FOR_EACH (piece, &object->pieces)
        if (piece->section == section)
            return piece->symbol;
    return 0;
}

/* The unit covers the code section, so that tools can find it by address. */
static void add_unit(Object *object, SymbolId table, SectionId code)
{
    static const char abbreviations[] = {1,
                                         TAG_COMPILE_UNIT,
                                         false,
                                         AT_LINE_TABLE,
                                         AS_SECTION_OFFSET,
                                         AT_LOW_ADDRESS,
                                         AS_ADDRESS,
                                         AT_HIGH_ADDRESS,
                                         AS_DATA_4,
                                         AT_PRODUCER,
                                         AS_STRING,
                                         AT_NAME,
                                         AS_STRING,
                                         0,
                                         0,
                                         0};
    SymbolId forms_symbol =
        add_debug_section(object, STRING(".debug_abbrev"), (String){abbreviations, sizeof abbreviations});
    Buffer bytes = {.arena = object->arena};
    put_fixed(&bytes, 0, 4);
    put_fixed(&bytes, DWARF_VERSION, 2);
    Relocation to_forms = {bytes.count, 0, forms_symbol, RELOCATE_ABSOLUTE_32};
    put_fixed(&bytes, 0, 4);
    buffer_bytes(&bytes, (char[]){ADDRESS_BYTES, abbreviations[0]}, 2);
    Relocation to_table = {bytes.count, 0, table, RELOCATE_ABSOLUTE_32};
    put_fixed(&bytes, 0, 4);
    Relocation to_code = {bytes.count, 0, first_symbol_in(object, code), RELOCATE_ABSOLUTE_64};
    put_fixed(&bytes, 0, ADDRESS_BYTES);
    put_fixed(&bytes, section_at(object, code)->header.sh_size, 4);
    put_terminated(&bytes, STRING("gcnc"));
    put_terminated(&bytes, path_of(object, object->source_files.items[0]));
    close_length(&bytes, 0);
    add_debug_section(object, STRING(".debug_info"), buffer_contents(&bytes));
    add_relocation(object, to_forms);
    add_relocation(object, to_table);
    if (to_code.symbol)
        add_relocation(object, to_code);
}

void add_line_table(Object *object, SectionId code)
{
    number_files(object);
    if (object->line_count)
        add_unit(object,
                 object->is_text ? add_debug_section(object, STRING(".debug_line"), STRING(""))
                                 : add_table_itself(object),
                 code);
}

void print_source_files(Buffer *text, const Object *object)
{
    for (uint32_t i = 0; i < object->source_files.count; i++) {
        String path = path_of(object, object->source_files.items[i]);
        buffer_format(text, "\t.file\t%u \"", i + 1);
        for (size_t k = 0; k < path.length; k++) {
            unsigned char character = (unsigned char)path.bytes[k];
            if (character < ' ' || character == '"' || character == '\\')
                buffer_format(text, "\\%03o", character);
            else
                buffer_character(text, (char)character);
        }
        buffer_text(text, "\"\n");
    }
}

void print_with_lines(Buffer *text, const Object *object, const CompiledFunction *function)
{
    uint32_t printed = 0;
    FOR_EACH (start, &function->lines) {
        buffer_bytes(text, function->assembly.bytes + printed, start->text_offset - printed);
        printed = start->text_offset;
        buffer_text(text, "\t.loc\t");
        buffer_decimal(text, integer_map_get(&object->file_numbers, start->file));
        buffer_character(text, ' ');
        buffer_decimal(text, start->line);
        buffer_character(text, ' ');
        buffer_decimal(text, start->column);
        buffer_character(text, '\n');
    }
    buffer_bytes(text, function->assembly.bytes + printed, function->assembly.length - printed);
}
