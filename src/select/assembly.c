/* Inline assembly, once its operands have registers: the text is filled in and read by the instruction parser. */
#include "isa/codec.h"
#include "select/convention.h"

static const struct {
    char name[8];
    uint8_t reg, size;
} special_registers[] = {
    {"vcc", REGISTER_VCC, 2},          {"vcc_lo", REGISTER_VCC, 1},
    {"vcc_hi", REGISTER_VCC + 1, 1},   {"m0", REGISTER_M0, 1},
    {"exec", REGISTER_EXEC, 2},        {"exec_lo", REGISTER_EXEC, 1},
    {"exec_hi", REGISTER_EXEC + 1, 1},
};

static const char *special_register_name(Operand operand)
{
    for (unsigned i = 0; i < COUNT_OF(special_registers); i++)
        if (special_registers[i].reg == operand.reg && special_registers[i].size == operand.size)
            return special_registers[i].name;
    return NULL;
}

void count_operand(Resources *resources, Operand operand)
{
    unsigned end = operand.reg + operand.size;
    if (operand.kind == OPERAND_VGPR && operand.reg != REGISTER_UNASSIGNED)
        resources->vgprs = (uint16_t)MAXIMUM(resources->vgprs, end - REGISTER_FIRST_VGPR);
    else if (operand.kind == OPERAND_AGPR && operand.reg != REGISTER_UNASSIGNED)
        resources->agprs = (uint16_t)MAXIMUM(resources->agprs, end - REGISTER_FIRST_AGPR);
    else if (operand.kind == OPERAND_SGPR && operand.reg < REGISTER_VCC)
        resources->sgprs = (uint16_t)MAXIMUM(resources->sgprs, end);
    else if (operand.kind == OPERAND_SGPR && operand.reg < REGISTER_VCC + 2)
        resources->uses_vcc = true;
}

void count_registers(Resources *resources, const Instruction *instruction)
{
    for (unsigned i = 0; i < instruction->definition_count; i++)
        count_operand(resources, instruction->definitions[i]);
    for (unsigned i = 0; i < instruction->source_count; i++)
        count_operand(resources, instruction->sources[i]);
}

static void print_register(Buffer *text, Operand operand)
{
    unsigned first = operand.kind == OPERAND_VGPR   ? REGISTER_FIRST_VGPR
                     : operand.kind == OPERAND_AGPR ? REGISTER_FIRST_AGPR
                                                    : 0;
    char letter = "?sva"[operand.kind];
    const char *special = special_register_name(operand);
    if (special)
        buffer_text(text, special);
    else if (operand.size == 1)
        buffer_format(text, "%c%u", letter, operand.reg - first);
    else
        buffer_format(text, "%c[%u:%u]", letter, operand.reg - first, operand.reg - first + operand.size - 1);
}

static void print_operand(Buffer *text, const LongInstruction *assembly, unsigned long number, char modifier)
{
    const Instruction *head = &assembly->head;
    if (number >= (unsigned)head->definition_count + head->source_count)
        fail(text->arena->failure, head->location, "inline assembly has no operand $%lu", number);
    Operand operand = number < head->definition_count ? assembly->definitions[number]
                                                      : assembly->sources[number - head->definition_count];
    int64_t bits = (int64_t)constant_bits(head, operand);
    if (is_register(operand))
        print_register(text, operand);
    else if (operand.kind == OPERAND_CONSTANT)
        buffer_decimal(text, modifier == 'n' ? -bits : bits);
    else
        buffer_hexadecimal(text, (uint64_t)bits);
}

/* Replaces $N, ${N} and ${N:modifier}; $$ is a dollar. */
static String fill_in(MirFunction *mir, const LongInstruction *assembly, String line)
{
    Buffer text = {.arena = mir->scratch};
    const char *next = line.bytes, *end = next + line.length;
    while (next != end) {
        char character = *next++;
        if (character != '$' || next == end || *next == '$') {
            buffer_character(&text, character);
            next += character == '$' && next != end;
            continue;
        }
        bool has_braces = *next == '{';
        const char *digits = next += has_braces;
        unsigned long number = 0;
        for (; next != end && *next >= '0' && *next <= '9' && next - digits < 4; next++)
            number = 10 * number + (unsigned)(*next - '0');
        const char *close = has_braces ? memchr(next, '}', (size_t)(end - next)) : next - 1;
        if (next == digits || !close)
            fail(mir->arena->failure, assembly->head.location, "a $ in inline assembly must name an operand");
        print_operand(&text, assembly, number, has_braces ? close[-1] : 0);
        next = close + 1;
    }
    return buffer_contents(&text);
}

/* Takes the next line off the text, without its comment and the blanks around it. */
static String take_line(String *text)
{
    const char *start = text->bytes, *newline = memchr(start, '\n', text->length),
               *end = newline ? newline : start + text->length;
    text->bytes = newline ? newline + 1 : end;
    text->length -= (size_t)(text->bytes - start);
    while (start != end && (uint8_t)*start <= ' ')
        start++;
    const char *stop = start;
    while (stop != end && *stop != ';' && *stop != '#' && !(*stop == '/' && stop + 1 != end && stop[1] == '/'))
        stop++;
    while (stop != start && (uint8_t)stop[-1] <= ' ')
        stop--;
    return (String){start, (size_t)(stop - start)};
}

void expand_assembly(MirFunction *mir, InstructionList *list, const LongInstruction *assembly)
{
    Failure *failure = mir->arena->failure;
    Location location = assembly->head.location;
    for (String text = assembly->assembly; text.length;) {
        String line = fill_in(mir, assembly, take_line(&text)), symbol = {0};
        if (!line.length)
            continue;
        if (line.bytes[0] == '.' || line.bytes[line.length - 1] == ':')
            fail(failure, location, "labels and directives in inline assembly are not supported: %.*s",
                 STRING_ARGUMENT(line));
        Instruction *parsed = NEW_ZEROS(mir->arena, Instruction, 2);
        if (parse_instruction(mir->target, line, parsed, &symbol, failure, location) == 2)
            count_registers(&mir->resources, &parsed[1]);
        if (symbol.length || describe(parsed->opcode)->immediate == IMMEDIATE_BRANCH)
            fail(failure, location, "branches and symbols in inline assembly are not supported: %.*s",
                 STRING_ARGUMENT(line));
        parsed->marks = MARK_FIXED;
        VECTOR_PUSH(mir->arena, list, parsed);
    }
}

static unsigned take_number(String *text)
{
    unsigned number = 0;
    for (; text->length && text->bytes[0] >= '0' && text->bytes[0] <= '9'; text->bytes++, text->length--)
        number = MINIMUM(10 * number + (unsigned)(text->bytes[0] - '0'), REGISTER_COUNT);
    return number;
}

static bool take_character(String *text, char character)
{
    bool is_there = text->length && text->bytes[0] == character;
    text->bytes += is_there;
    text->length -= is_there;
    return is_there;
}

Operand constrained_registers(const Target *target, String name)
{
    for (unsigned i = 0; i < COUNT_OF(special_registers); i++)
        if (string_is(name, special_registers[i].name))
            return physical_operand(special_registers[i].reg, special_registers[i].size);
    unsigned base = REGISTER_FIRST_SGPR, limit = target->addressable_sgprs;
    if (take_character(&name, 'v')) {
        base = REGISTER_FIRST_VGPR;
        limit = MINIMUM(target->addressable_vgprs, 256);
    } else if (take_character(&name, 'a')) {
        base = REGISTER_FIRST_AGPR;
        limit = target_has(target, FEATURE_AGPRS) ? 256 : 0;
    } else if (!take_character(&name, 's') || !name.length) {
        return (Operand){0};
    }
    bool is_range = take_character(&name, '[');
    unsigned first = take_number(&name), last = is_range && take_character(&name, ':') ? take_number(&name) : first;
    if ((is_range && !take_character(&name, ']')) || name.length || last < first || last >= limit || last - first >= 32)
        return (Operand){0};
    return physical_operand(base + first, last - first + 1);
}
