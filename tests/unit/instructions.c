/* Every row of the instruction table, in every family, with random operands that legality accepts: llvm-mc must turn
 * the printed text into the encoder's bytes, and the decoder and the parser must lead back to the same bytes. */
#include "isa/codec.h"
#include "isa/legality.h"
#include "isa/syntax.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

enum { SAMPLES_PER_ROW = 6, TRIES = 400 };

typedef struct {
    const char *text;
    uint32_t words[MOST_INSTRUCTION_WORDS];
    unsigned length;
    Opcode opcode;
    bool is_confirmed;
} Sample;

typedef struct {
    Failure failure;
    Arena arena;
    Target target;
    const char *attributes;
    Decoder *decoder;
    uint64_t seed;
    VECTOR(Sample) samples;
    unsigned faults;
} Trial;

static unsigned below(Trial *trial, unsigned limit)
{
    trial->seed = trial->seed * 6364136223846793005 + 1442695040888963407;
    return (unsigned)(trial->seed >> 33) % limit;
}

static bool one_in(Trial *trial, unsigned chances)
{
    return below(trial, chances) == 0;
}

static void report(Trial *trial, const Sample *sample, const char *problem)
{
    print_error("%s %s: %s: %08x %08x %08x: %s\n", trial->target.name, trial->attributes, sample->text,
                sample->words[0], sample->words[1], sample->words[2], problem);
    trial->faults++;
}

static Operand random_constant(Trial *trial, Instruction *instruction, OperandType type)
{
    static const uint64_t literals[] = {0x1234,         0x87654321,     0x4028000000000000,
                                        0x123456789abc, (uint64_t)-100, 0x100000000};
    uint64_t bits = one_in(trial, 2)
                        ? literals[below(trial, COUNT_OF(literals))]
                        : inline_constant_bits(type, one_in(trial, 2) ? CODE_ZERO + below(trial, 81)
                                                                      : CODE_FIRST_FLOAT + below(trial, 9));
    return is_64_bit_type(type) ? wide_constant_operand(instruction, bits) : constant_operand((uint32_t)bits);
}

static Operand random_operand(Trial *trial, Instruction *instruction, const OperandDescription *description,
                              bool has_agprs)
{
    unsigned size = operand_size(&trial->target, instruction, description), kind;
    do
        kind = below(trial, OPERAND_CONSTANT + 1);
    while (!(description->accepts >> kind & 1));
    if (kind == OPERAND_NONE)
        return (Operand){0};
    if (kind == OPERAND_CONSTANT)
        return random_constant(trial, instruction, description->element);
    if (kind == OPERAND_SGPR && size == 1 && describe(instruction->opcode)->format < FORMAT_SMEM && one_in(trial, 4))
        return physical_operand(target_has(&trial->target, RDNA) && one_in(trial, 2) ? REGISTER_NULL : REGISTER_M0, 1);
    if (kind == OPERAND_SGPR)
        return physical_operand(
            description->type == HOLDS_MASK && one_in(trial, 2) ? REGISTER_VCC : 4 * below(trial, 20), size);
    return physical_operand(
        (kind == OPERAND_AGPR || has_agprs ? REGISTER_FIRST_AGPR : REGISTER_FIRST_VGPR) + 1 + below(trial, 200), size);
}

static void randomise_options(Trial *trial, Instruction *instruction, OptionGroup group)
{
    for (const Option *option = options_in(group); *option->name; option++) {
        unsigned value = below(trial, 1 << option->width);
        bool exists = !option->values || word_at(option->values, 1 + value).length;
        if (exists && one_in(trial, 2) &&
            has_option(&trial->target, form_of(&trial->target, instruction->opcode), option))
            instruction->control.bits |=
                (instruction->control.bits >> option->bit & low_mask(option->width) ? 0 : value) << option->bit;
    }
}

static void randomise_vector_controls(Trial *trial, Instruction *instruction)
{
    const Form *form = form_of(&trial->target, instruction->opcode);
    Control *control = &instruction->control;
    instruction->encoding = below(trial, ENCODING_DUAL);
    instruction->clamp = one_in(trial, 6);
    instruction->output_modifier = one_in(trial, 6) ? below(trial, 4) : 0;
    if (instruction->encoding == ENCODING_SDWA) {
        randomise_options(trial, instruction, GROUP_SDWA);
    } else if (instruction->encoding == ENCODING_DPP || instruction->encoding == ENCODING_LONG_DPP) {
        control->dpp.control = below(trial, 0x170);
        randomise_options(trial, instruction, GROUP_DPP);
    } else if (instruction->encoding > ENCODING_LONG) {
        control->dpp8.lanes = below(trial, 1 << 24);
        randomise_options(trial, instruction, GROUP_DPP8);
    } else {
        randomise_options(trial, instruction, GROUP_BEFORE_OP_SEL);
        randomise_options(trial, instruction, GROUP_AFTER_OP_SEL);
        if (form->properties & (FORM_SOURCE_BYTE | FORM_RESULT_BYTE))
            control->alu.byte_select = below(trial, 4);
        if (form->properties & FORM_LANE_CONTROLS)
            control->alu.bound_control = below(trial, 2);
        if (form->properties & FORM_INDEX_KEY)
            control->matrix.index_key &= !strstr(opcode_name(instruction->opcode), "x64_iu4");
        if ((form->properties & (FORM_BLGP | FORM_ABID)) == FORM_BLGP) { /* they are formats here */
            control->matrix.cbsz %= 5;
            control->matrix.blgp %= 5;
        }
        if (form->passes && form->properties & FORM_SCALED)
            control->matrix.b_scale = below(trial, 4);
    }
}

static void randomise_memory_controls(Trial *trial, Instruction *instruction)
{
    const Description *description = describe(instruction->opcode);
    bool is_buffer = description->format == FORMAT_BUFFER || description->format == FORMAT_TYPED_BUFFER;
    if (!description->source_count)
        return;
    if (description->flags & (LOADS | STORES) && description->format > FORMAT_LDS)
        randomise_options(trial, instruction, GROUP_CACHE);
    else if (description->flags & LOADS && description->format == FORMAT_SMEM)
        randomise_options(trial, instruction, GROUP_SCALAR_CACHE);
    if (target_has(&trial->target, GFX12) && description->format > FORMAT_LDS && one_in(trial, 2))
        instruction->control.memory.cache |= is_atomic(description) ? 2 : below(trial, 7);
    if (is_atomic(description))
        instruction->control.memory.cache &= ~CACHE_GLC;
    if (is_buffer)
        randomise_options(trial, instruction, GROUP_BUFFER_MODE);
    if (description->format == FORMAT_TYPED_BUFFER)
        instruction->control.memory.format = below(trial, 64);
    if (description->format == FORMAT_BUFFER)
        instruction->control.memory.to_lds = one_in(trial, 4);
    if (description->format == FORMAT_IMAGE)
        instruction->control.image.mask = strstr(opcode_name(instruction->opcode), "cmpswap") ? 3 : 1;
    else if (description->format != FORMAT_TENSOR && one_in(trial, 2))
        instruction->offset = (int32_t)sign_extend(below(trial, 1 << 24), 1 + below(trial, 24));
}

static void randomise_operands(Trial *trial, Instruction *instruction)
{
    const Description *description = describe(instruction->opcode);
    bool is_vector = is_vector_arithmetic(description),
         has_agprs = description->format >= FORMAT_LDS && one_in(trial, 3);
    for (unsigned i = description->source_count; i--;) {
        instruction->sources[i] =
            random_operand(trial, instruction, &description->sources[i], has_agprs && i != SOURCE_ADDRESS);
        if (is_vector && one_in(trial, 2))
            instruction->sources[i].modifiers = below(trial, 128) & below(trial, 256) & below(trial, 512);
    }
    for (unsigned i = 0; i < description->definition_count; i++)
        instruction->definitions[i] = random_operand(trial, instruction, &description->definitions[i], has_agprs);
    if (is_vector && one_in(trial, 4))
        instruction->definitions[0].modifiers = MODIFIER_SELECT_HIGH;
    if (description->flags & ACCUMULATES)
        instruction->sources[2] = instruction->definitions[0];
    if (description->format >= FORMAT_BUFFER && is_atomic(description) && is_register(instruction->definitions[0]))
        instruction->definitions[0] = instruction->sources[SOURCE_DATA];
}

static void random_instruction(Trial *trial, Opcode opcode, Instruction *instruction)
{
    const Description *description = describe(opcode);
    *instruction = (Instruction){
        .opcode = opcode, .definition_count = description->definition_count, .source_count = description->source_count};
    if (is_vector_arithmetic(description))
        randomise_vector_controls(trial, instruction);
    else if (description->format == FORMAT_EXPORT)
        instruction->control.bits = below(trial, 256);
    else if (description->format >= FORMAT_SMEM)
        randomise_memory_controls(trial, instruction);
    else if (description->immediate)
        instruction->offset = (int32_t)below(
            trial, description->format < FORMAT_SOPK || strstr(opcode_name(opcode), "gpr_idx") ? 16 : 1 << 11);
    randomise_operands(trial, instruction);
}

static bool is_legal(Trial *trial, const Instruction *instruction)
{
    return legal_encodings(&trial->target, instruction).encodings >> instruction->encoding & 1;
}

static bool encodes_as(Trial *trial, const Instruction *instruction, const Sample *sample)
{
    uint32_t words[MOST_INSTRUCTION_WORDS];
    return encode_instruction(&trial->target, instruction, words) == sample->length &&
           memcmp(words, sample->words, sample->length * sizeof *words) == 0;
}

static void check_parser(Trial *trial, const Sample *sample)
{
    Instruction parsed[2];
    String symbol;
    if (setjmp(trial->failure.escape)) {
        report(trial, sample, trial->failure.message);
        return;
    }
    parse_instruction(&trial->target, string_of(sample->text), parsed, &symbol, &trial->failure, 0);
    if (!encodes_as(trial, parsed, sample))
        report(trial, sample, "the parser reads something else");
}

static void add_sample(Trial *trial, const Instruction *instruction)
{
    Sample *sample = VECTOR_ADD(&trial->arena, &trial->samples);
    Buffer text = {.arena = &trial->arena};
    print_instruction(&text, &trial->target, instruction, STRING(""));
    *sample = (Sample){.text = buffer_terminate(&text), .opcode = instruction->opcode};
    sample->length = encode_instruction(&trial->target, instruction, sample->words);
    if (encoded_words(&trial->target, instruction) != sample->length)
        report(trial, sample, "the size is miscounted");
    if (describe(instruction->opcode)->format == FORMAT_IMAGE && instruction->sources[SOURCE_ADDRESS].size > 4)
        return;
    Instruction decoded[2];
    if (decode_instruction(trial->decoder, sample->words, sample->length, decoded) != sample->length ||
        decoded->opcode != instruction->opcode || !encodes_as(trial, decoded, sample))
        report(trial, sample, "the decoder reads something else");
    if (instruction->encoding != ENCODING_LONG_DUAL) /* which inline assembly does not take */
        check_parser(trial, sample);
}

/* Nothing in the table says how long an image's address is, so all lengths are offered and one must be accepted. */
static void add_image_samples(Trial *trial, Instruction instruction)
{
    for (unsigned size = 1; size <= 8; size++) {
        instruction.sources[SOURCE_ADDRESS] = physical_operand(REGISTER_FIRST_VGPR + 8, size);
        add_sample(trial, &instruction);
    }
}

static void add_row(Trial *trial, Opcode opcode)
{
    unsigned found = 0, wanted = is_vector_arithmetic(describe(opcode)) ? 2 * SAMPLES_PER_ROW : SAMPLES_PER_ROW;
    for (unsigned tries = 0; tries < (found ? TRIES : 1000 * TRIES) && found < wanted; tries++) {
        Instruction instruction;
        random_instruction(trial, opcode, &instruction);
        if (!is_legal(trial, &instruction))
            continue;
        found++;
        if (describe(opcode)->format != FORMAT_IMAGE) {
            add_sample(trial, &instruction);
            continue;
        }
        if (opcode == IMAGE_MSAA_LOAD)
            instruction.control.image.dimension = 6;
        add_image_samples(trial, instruction);
        return;
    }
    if (!found)
        report(trial, &(Sample){.text = opcode_name(opcode)}, "no operands are legal");
}

static void random_half(Trial *trial, Instruction *half, uint32_t property, Encoding alone)
{
    Opcode opcode;
    do
        opcode = below(trial, OPCODE_COUNT);
    while (!(form_of(&trial->target, opcode)->properties & property) || !has_opcode(&trial->target, opcode) ||
           describe(opcode)->cost != COST_FULL_RATE);
    do
        random_instruction(trial, opcode, half);
    while (half->encoding != alone || !is_legal(trial, half));
}

/* An assembler takes the short form where it can, so the long one is given a half that needs it. */
static void add_pairs(Trial *trial, bool is_long)
{
    for (unsigned found = 0; found < (is_long ? 20 : 200);) {
        Instruction pair[2];
        random_half(trial, &pair[0], is_long ? FORM_LONG_DUAL_FIRST : FORM_DUAL_FIRST,
                    is_long ? ENCODING_LONG : ENCODING_PLAIN);
        random_half(trial, &pair[1], is_long ? FORM_LONG_DUAL_SECOND : FORM_DUAL_SECOND, pair[0].encoding);
        bool could_be_short = legal_encodings(&trial->target, &pair[0]).encodings & 1 << ENCODING_PLAIN;
        pair[0].encoding = is_long ? ENCODING_LONG_DUAL : ENCODING_DUAL;
        pair[1].encoding = ENCODING_SECOND_HALF;
        if (could_be_short != is_long && can_issue_together(&trial->target, pair, true)) {
            add_sample(trial, pair);
            found++;
        }
    }
}

static void compare_encoding(Trial *trial, Sample *sample, const char *bytes)
{
    uint8_t theirs[sizeof sample->words + 8];
    unsigned count = 0;
    for (char *end; *bytes != ']' && count < sizeof theirs; bytes = end)
        theirs[count++] = (uint8_t)strtoul(bytes + 1, &end, 16);
    sample->is_confirmed = true;
    if (count != 4 * sample->length || memcmp(theirs, sample->words, count) != 0) {
        char problem[80];
        uint32_t words[3];
        memcpy(words, theirs, sizeof words);
        snprintf(problem, sizeof problem, "llvm-mc has %08x %08x %08x (%u bytes)", words[0], words[1], words[2], count);
        report(trial, sample, problem);
    }
}

/* The assembler for the processors that llvm-mc-22 lacks. */
static const char *newer_clang;

static void assemble_samples(Trial *trial)
{
    char path[] = "/tmp/gcnc-instructions-XXXXXX", line[512];
    FILE *source = fdopen(mkstemp(path), "w");
    for (unsigned i = 0; i < trial->samples.count; i++)
        fprintf(source, "L%u: %s\n", i, trial->samples.items[i].text);
    fclose(source);
    if (newer_clang)
        snprintf(line, sizeof line,
                 "'%s' -cc1as -triple amdgcn -show-encoding -target-cpu %s -target-feature '%s' %s 2>/dev/null",
                 newer_clang, trial->target.name, trial->attributes, path);
    else
        snprintf(line, sizeof line, "llvm-mc-22 -triple=amdgcn -show-encoding -mcpu=%s -mattr=%s %s 2>/dev/null",
                 trial->target.name, trial->attributes, path);
    FILE *output = popen(line, "r");
    for (unsigned index = 0; fgets(line, sizeof line, output);) {
        if (line[0] == 'L')
            index = (unsigned)atoi(line + 1);
        else if (strstr(line, "encoding: ["))
            compare_encoding(trial, &trial->samples.items[index], strstr(line, "encoding: [") + strlen("encoding: "));
    }
    pclose(output);
    unlink(path);
}

static void report_refusals(Trial *trial)
{
    bool is_confirmed[OPCODE_COUNT] = {0};
    FOR_EACH (sample, &trial->samples)
        is_confirmed[sample->opcode] |= sample->is_confirmed;
    FOR_EACH (sample, &trial->samples)
        if (describe(sample->opcode)->format == FORMAT_IMAGE ? !is_confirmed[sample->opcode] : !sample->is_confirmed)
            report(trial, sample, "llvm-mc refuses it");
}

static void test_rows(void **state)
{
    const char *name = *state, *slash = strchr(name, '/');
    Trial trial = {.attributes = slash ? slash + 1 : "", .seed = 1};
    trial.arena.failure = &trial.failure;
    assert_true(target_by_name(&trial.target, (String){name, strcspn(name, "/")}));
    target_apply_attributes(&trial.target, string_of(trial.attributes), &trial.failure);
    trial.decoder = decoder_create(&trial.arena, &trial.target);
    for (Opcode opcode = 1; opcode < OPCODE_COUNT; opcode++)
        if (has_opcode(&trial.target, opcode))
            add_row(&trial, opcode);
    if (target_has(&trial.target, FEATURE_DUAL_ISSUE) && trial.target.wave_size == 32)
        add_pairs(&trial, false);
    if (target_has(&trial.target, GFX125))
        add_pairs(&trial, true);
    assemble_samples(&trial);
    report_refusals(&trial);
    arena_destroy(&trial.arena);
    assert_int_equal(trial.faults, 0);
}

#define ON(name)                          \
    {                                     \
        name, test_rows, NULL, NULL, name \
    }

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        ON("gfx600"),
        ON("gfx700"),
        ON("gfx803"),
        ON("gfx900"),
        ON("gfx906"),
        ON("gfx908"),
        ON("gfx90a"),
        ON("gfx942"),
        ON("gfx950"),
        ON("gfx1010"),
        ON("gfx1030"),
        ON("gfx1030/+wavefrontsize64"),
        ON("gfx1100"),
        ON("gfx1100/-real-true16,+wavefrontsize64"),
        ON("gfx1151"),
        ON("gfx1201"),
        ON("gfx1201/+real-true16,+wavefrontsize64"),
        ON("gfx1250"),
        ON("gfx1250/+real-true16"),
        ON("gfx9-generic"),
        ON("gfx9-4-generic"),
    };
    const struct CMUnitTest newer_tests[] = {ON("gfx1170"), ON("gfx1172/-real-true16,+wavefrontsize64")};
    if (count == 3 && strcmp(arguments[1], "--clang") == 0) {
        newer_clang = arguments[2];
        return cmocka_run_group_tests(newer_tests, NULL, NULL);
    }
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
