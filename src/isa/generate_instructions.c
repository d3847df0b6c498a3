/* Turns instructions.table into C when gcnc is built: `generate_instructions opcodes.h|tables.inc < table`.
 *
 * Most words of the table are the names of table.h in lower case, so the C compiler checks them. */
#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum { MOST_ROWS = 4096, MOST_WORDS = 192, MOST_SPELLINGS = 8192 };
enum { NAME, COST, DEFINITIONS, ARROW, SOURCES, FIRST_PROPERTY }; /* the columns */

typedef struct {
    const char *format;
    char *words[MOST_WORDS];
    unsigned count, common_end; /* the first bar */
} TableRow;

typedef struct {
    const char *text;
    unsigned opcode, offset;
} RowSpelling;

typedef struct {
    TableRow rows[MOST_ROWS]; /* from 1 */
    RowSpelling spellings[MOST_SPELLINGS];
    unsigned row_count, spelling_count;
} ParsedTable;

static const char *const families[] = {"6",   "7",   "8",   "900", "906", "908", "90a", "942",
                                       "950", "101", "103", "110", "115", "117", "120", "125"};

typedef struct {
    const char *word, *symbol;
} Translation;

/* The words that hold of an operation in every family. Any other bare word is a FormProperty. */
static const Translation flags[] = {
    {"commutes", "COMMUTES"},
    {"reads_scc", "READS_SCC"},
    {"writes_scc", "WRITES_SCC"},
    {"writes_exec", "WRITES_EXEC"},
    {"reads_m0", "READS_M0"},
    {"accumulates", "ACCUMULATES"},
    {"loads", "LOADS"},
    {"stores", "STORES"},
    {"effects", "HAS_EFFECTS"},
    {"branches", "BRANCHES"},
    {"crosses_lanes", "CROSSES_LANES"},
    {"compare", "IS_COMPARE"},
    {"transcendental", "IS_TRANSCENDENTAL"},
    {"matrix", "IS_MATRIX"},
    {"dot_product", "IS_DOT_PRODUCT"},
    {"ignores_exec", "IGNORES_EXEC"},
    {"merges", "MERGES"},
    {"exchanges", "EXCHANGES"},
    {"two_offsets", "HAS_TWO_OFFSETS"},
    {"fills_lds", "FILLS_LDS"},
    {"asynchronous", "IS_ASYNCHRONOUS"},
    {"gathers", "GATHERS"},
    {"gds", "NEEDS_GDS"},
    {"misreads_clamp", "MISREADS_CLAMP"},
    {"mixes_bfloats", "MIXES_BFLOATS"},
    {"signed_literal", "SIGN_EXTENDS_LITERAL"},
};

static const struct {
    const char *word, *symbol;
    unsigned size;
} types[] = {
    {"b16", "B16", 1},           {"b32", "B32", 1},
    {"b64", "B64", 2},           {"f16", "F16", 1},
    {"bf16", "BF16", 1},         {"f32", "F32", 1},
    {"f64", "F64", 2},           {"pk_b16", "PACKED_B16", 1},
    {"pk_f16", "PACKED_F16", 1}, {"pk_bf16", "PACKED_BF16", 1},
    {"pk_b32", "PACKED_B32", 2}, {"pk_f32", "PACKED_F32", 2},
    {"mixed", "MIXED", 1},       {"mask", "MASK", 0},
};

static _Noreturn void reject(const TableRow *row, const char *word)
{
    fprintf(stderr, "instructions.table: %s: cannot read '%s'\n", row->words[NAME], word);
    exit(1);
}

static bool equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static void print_upper(const char *prefix, const char *word)
{
    fputs(prefix, stdout);
    for (; *word; word++)
        putchar(toupper(*word));
}

/* What follows "key=" in a range of words, "" for the bare key, or NULL. */
static const char *find(const TableRow *row, unsigned first, unsigned end, const char *key)
{
    size_t length = strlen(key);
    for (unsigned i = first; i < end; i++) {
        const char *word = row->words[i];
        if (strncmp(word, key, length) == 0 && (!word[length] || word[length] == '='))
            return word + length + (word[length] == '=');
    }
    return NULL;
}

static const char *find_common(const TableRow *row, const char *key)
{
    return find(row, FIRST_PROPERTY, row->common_end, key);
}

static unsigned next_bar(const TableRow *row, unsigned index)
{
    while (index < row->count && !equal(row->words[index], "|"))
        index++;
    return index;
}

static const char *flag_symbol(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (equal(word, flags[i].word))
            return flags[i].symbol;
    return NULL;
}

static void add_spelling(ParsedTable *table, const char *text)
{
    for (unsigned i = table->spelling_count; i-- && table->spellings[i].opcode == table->row_count;)
        if (equal(table->spellings[i].text, text))
            return;
    table->spellings[table->spelling_count++] = (RowSpelling){text, table->row_count, 0};
}

static void read_row(ParsedTable *table, char *line, const char *format)
{
    TableRow *row = &table->rows[++table->row_count];
    row->format = format;
    for (char *word = strtok(line, " \n"); word; word = strtok(NULL, " \n"))
        row->words[row->count++] = word;
    if (row->count < FIRST_PROPERTY || !equal(row->words[ARROW], "<-"))
        reject(row, "the operands");
    row->common_end = next_bar(row, FIRST_PROPERTY);
    add_spelling(table, row->words[NAME]);
    for (unsigned i = row->common_end; i < row->count; i++)
        if (find(row, i, i + 1, "as"))
            add_spelling(table, find(row, i, i + 1, "as"));
}

static void read_table(ParsedTable *table)
{
    const char *format = NULL;
    for (char line[2048]; fgets(line, sizeof line, stdin);) {
        if (line[0] == '[')
            format = strndup(line + 1, strcspn(line + 1, "]"));
        else if (isalpha(line[0]))
            read_row(table, strdup(line), format);
    }
}

static void print_opcodes(const ParsedTable *table)
{
    puts("#pragma once\n\ntypedef enum {\n    OPCODE_NONE,");
    for (unsigned i = 1; i <= table->row_count; i++) {
        print_upper("    ", table->rows[i].words[NAME]);
        puts(",");
    }
    printf("    OPCODE_COUNT\n} Opcode;\n\nenum { SPELLING_COUNT = %u };\n", table->spelling_count);
}

static int compare_spellings(const void *left, const void *right)
{
    const RowSpelling *a = left, *b = right;
    return equal(a->text, b->text) ? (int)a->opcode - (int)b->opcode : strcmp(a->text, b->text);
}

static unsigned mnemonic_offset(const ParsedTable *table, const char *text, unsigned opcode)
{
    RowSpelling key = {text, opcode, 0};
    const RowSpelling *found = bsearch(&key, table->spellings, table->spelling_count, sizeof key, compare_spellings);
    return found->offset;
}

static void print_mnemonics(ParsedTable *table)
{
    qsort(table->spellings, table->spelling_count, sizeof(RowSpelling), compare_spellings);
    puts("const char mnemonics[] = \"none\\0\"");
    for (unsigned i = 0, offset = sizeof "none"; i < table->spelling_count; i++) {
        table->spellings[i].offset = offset;
        offset += printf("\"%s\\0\"\n", table->spellings[i].text) - strlen("\"\\\"\n");
    }
    puts(";\nconst Spelling spellings[] = {");
    for (unsigned i = 0; i < table->spelling_count; i++)
        printf("{%u, %u},\n", table->spellings[i].offset, table->spellings[i].opcode);
    puts("};\nconst uint16_t canonical_mnemonics[] = {0,");
    for (unsigned i = 1; i <= table->row_count; i++)
        printf("%u,\n", mnemonic_offset(table, table->rows[i].words[NAME], i));
    puts("};");
}

static const char *usual_kinds(const TableRow *row, const char *type, bool is_definition)
{
    if (strncmp(type, "mask", 4) == 0)
        return "s";
    if (row->words[NAME][0] == 's' && row->words[NAME][1] == '_')
        return is_definition ? "s" : "scl";
    return row->words[NAME][0] == 'v' && !is_definition ? "vscl" : "v";
}

static void print_kinds(const char *kinds, bool is_optional)
{
    printf(".accepts = %d", is_optional);
    for (; isalpha(*kinds); kinds++)
        printf(" | ACCEPTS_%c", toupper(*kinds));
}

static void print_type(const TableRow *row, const char *text)
{
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        size_t length = strlen(types[i].word);
        if (strncmp(text, types[i].word, length) != 0)
            continue;
        bool is_tuple = text[length] == 'x', varies = strchr(text, '*');
        unsigned size = is_tuple ? (unsigned)atoi(text + length + 1) : types[i].size;
        printf(".type = HOLDS_%s, .element = HOLDS_%s, ", is_tuple ? "TUPLE" : types[i].symbol, types[i].symbol);
        printf(".%s = %u, ", varies ? "usual_size" : "size", size);
        return;
    }
    reject(row, text);
}

static bool names_source(const TableRow *row, const char *key, unsigned source)
{
    const char *sources = find_common(row, key);
    return sources && strchr(sources, (int)('0' + source));
}

static void print_modifiers(const TableRow *row, unsigned source)
{
    static const struct {
        const char *word, *modifiers, *meaning;
    } words[] = {
        {"neg", "MODIFIER_NEG", NULL},
        {"abs", "MODIFIER_ABS", NULL},
        {"neg_high", "MODIFIER_NEG_HIGH", NULL},
        {"signed", "MODIFIER_NEG", "MEANS_SIGNEDNESS"},
        {"abs_in_neg_high", "MODIFIER_NEG_HIGH", "MEANS_ABS_IN_NEG_HI"},
        {"idle_signs", "MODIFIER_NEG | MODIFIER_ABS", "MEANS_NOTHING"},
    };
    const char *meaning = "MEANS_SIGNS";
    printf(", .modifiers = 0");
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (names_source(row, words[i].word, source)) {
            printf(" | %s", words[i].modifiers);
            meaning = words[i].meaning ? words[i].meaning : meaning;
        }
    }
    printf(", .meaning = %s, .misreads_inline = %d", meaning, names_source(row, "misreads_inline", source));
}

static void print_operands(const TableRow *row, unsigned column)
{
    const char *field = column == DEFINITIONS ? "definition" : "source";
    if (equal(row->words[column], "-"))
        return;
    unsigned count = 0;
    printf(", .%ss = {", field);
    for (char *text = strtok(row->words[column], ","); text; text = strtok(NULL, ","), count++) {
        const char *colon = strchr(text, ':');
        printf("{");
        if (!equal(text, "-"))
            print_type(row, colon ? colon + 1 : text);
        print_kinds(colon || equal(text, "-") ? text : usual_kinds(row, text, column == DEFINITIONS),
                    strpbrk(text, "?-"));
        if (column == SOURCES)
            print_modifiers(row, count);
        printf("}, ");
    }
    printf("}, .%s_count = %u", field, count);
}

static void print_relatives(const TableRow *row)
{
    static const char *const relations[] = {"swapped", "exec_form", "accumulating_form"};
    for (size_t i = 0; i < COUNT_OF(relations); i++) {
        if (find_common(row, relations[i])) {
            printf(", .%s", relations[i]);
            print_upper(" = ", find_common(row, relations[i]));
        }
    }
}

/* Whether each operand in the list is 32 bits that a VGPR can hold. */
static bool are_vector_words(const char *list)
{
    for (;; list += strlen("b32,")) {
        list += strncmp(list, "v:", 2) == 0 ? 2 : 0;
        if (strncmp(list, "b32", 3) != 0 && strncmp(list, "f32", 3) != 0)
            return false;
        if (list[3] != ',')
            return !list[3];
    }
}

static bool is_ordinary(const TableRow *row)
{
    return equal(row->format, "valu") && !find_common(row, "reads_m0") && !strchr(row->words[DEFINITIONS], ',') &&
           are_vector_words(row->words[DEFINITIONS]) && are_vector_words(row->words[SOURCES]);
}

static void print_description(const TableRow *row)
{
    const char *cost = row->words[COST];
    print_upper("{.format = FORMAT_", row->format);
    print_upper(", .cost = COST_", cost);
    printf("%s, .flags = 0", strstr("full half quarter", cost) ? "_RATE" : "");
    for (unsigned i = FIRST_PROPERTY; i < row->common_end; i++)
        if (flag_symbol(row->words[i]))
            printf(" | %s", flag_symbol(row->words[i]));
    if (find(row, FIRST_PROPERTY, row->count, "clamp"))
        printf(" | TAKES_CLAMP");
    if (find(row, FIRST_PROPERTY, row->count, "omod"))
        printf(" | TAKES_OUTPUT_MODIFIER");
    if (is_ordinary(row))
        printf(" | IS_ORDINARY");
    if (strncmp(row->words[SOURCES], "l:", 2) == 0 || strstr(row->words[SOURCES], ",l:"))
        printf(" | HAS_FIXED_LITERAL");
    if (find_common(row, "immediate"))
        print_upper(", .immediate = IMMEDIATE_", find_common(row, "immediate"));
    if (find_common(row, "commutes"))
        print_upper(", .swapped = ", row->words[NAME]);
    print_relatives(row);
    print_operands(row, DEFINITIONS);
    print_operands(row, SOURCES);
    puts("},");
}

/* The words after one bar. */
typedef struct {
    const TableRow *row;
    unsigned first, end;
} Segment;

static const char *find_in_family(Segment segment, const char *key)
{
    const char *own = find(segment.row, segment.first, segment.end, key);
    return own ? own : find_common(segment.row, key);
}

static unsigned family_number(const TableRow *row, const char *name)
{
    for (unsigned i = 0; i < COUNT_OF(families); i++)
        if (strlen(families[i]) == strcspn(name, "-") && strncmp(families[i], name, strlen(families[i])) == 0)
            return i;
    reject(row, name);
}

static void print_properties(const TableRow *row, unsigned first, unsigned end)
{
    for (unsigned i = first; i < end; i++) {
        const char *word = row->words[i];
        if (isalpha(*word) && !strchr(word, '=') && !flag_symbol(word) && !strstr("short_only dual_only", word))
            print_upper(" | FORM_", word);
    }
}

static void print_number(Segment segment)
{
    const char *number = segment.row->words[segment.first], *equals = strchr(number, '=');
    bool is_long = strncmp(number, "vop3", 4) == 0 || equal(segment.row->format, "vop3p");
    if (equal(number, "dual_only")) {
        printf(".properties = 0");
    } else if (equals && !is_long) {
        printf(".number = %s, .short_format = SHORT_VOP%c, ", equals + 1, toupper(equals[-1]));
        printf(".properties = FORM_PLAIN%s", find_in_family(segment, "short_only") ? "" : " | FORM_LONG");
    } else {
        printf(".number = %s, .properties = FORM_%s", equals ? equals + 1 : number, is_long ? "LONG" : "PLAIN");
    }
}

static void print_form(const ParsedTable *table, unsigned opcode, Segment segment)
{
    const TableRow *row = segment.row;
    print_number(segment);
    print_properties(row, FIRST_PROPERTY, row->common_end);
    print_properties(row, segment.first, segment.end);
    const char *mnemonic = find_in_family(segment, "as"), *halves = find_in_family(segment, "halves");
    printf(", .mnemonic = %u", mnemonic_offset(table, mnemonic ? mnemonic : row->words[NAME], opcode));
    if (find_in_family(segment, "dual"))
        printf(", .dual_number = %s", find_in_family(segment, "dual"));
    if (find_in_family(segment, "passes"))
        printf(", .passes = %s", find_in_family(segment, "passes"));
    if (halves)
        printf(", .halves = 0");
    for (; halves && *halves; halves++)
        printf(" | %d", 1 << (*halves == 'd' ? 3 : *halves - '0'));
}

static void print_forms(const ParsedTable *table, unsigned opcode)
{
    const TableRow *row = &table->rows[opcode];
    for (unsigned bar = row->common_end; bar < row->count; bar = next_bar(row, bar + 1)) {
        const char *range = row->words[bar + 1], *dash = strchr(range, '-');
        printf("[%u ... %u][%u] = {", family_number(row, range), family_number(row, dash ? dash + 1 : range), opcode);
        print_form(table, opcode, (Segment){row, bar + 2, next_bar(row, bar + 1)});
        puts("},");
    }
}

static void print_tables(ParsedTable *table)
{
    print_mnemonics(table);
    puts("const Description descriptions[] = {{0},");
    for (unsigned i = 1; i <= table->row_count; i++)
        print_description(&table->rows[i]);
    puts("};\nconst Form forms[FAMILY_COUNT][OPCODE_COUNT] = {");
    for (unsigned i = 1; i <= table->row_count; i++)
        print_forms(table, i);
    puts("};");
}

int main(int count, char **arguments)
{
    static ParsedTable table;
    read_table(&table);
    if (count == 2 && equal(arguments[1], "opcodes.h"))
        print_opcodes(&table);
    else
        print_tables(&table);
    return fflush(stdout) != 0;
}
