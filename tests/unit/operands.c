/* Folding an operand changes no result, for any arithmetic row of the instruction table on any family.
 *
 * Two kernels use the row on the same values, such as a negated half and a literal. In "folded" the compiler sees how
 * they are made and absorbs what it can. In "plain" each goes through a register that hides it. The simulator runs
 * both. LLVM text cannot name a row, so inline assembly stands in for it until a hook puts it in, before `combine`.
 *
 *     build/unit/operands [--all] [--seed N] [--row NAME] [--target PROCESSOR]
 *
 * Each source gets each form once under --all, and otherwise a sample of them that the seed picks. */
#include "driver/pipeline.h"
#include "gcnc_sim.h"
#include "machine/mir/mir.h"
#include "operand_trials.h"
#include "rewrite/simplify.h"
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

enum { POOL_BYTES = ITEMS * WINDOW_STEP + WINDOW_BYTES, OUTPUT_BYTES = ITEMS * MOST_TRIALS * SLOT_BYTES };
enum { SCALAR_ITEMS = 16, USUAL_SHARE = 16, MOST_SHOWN = 3 };

static struct {
    unsigned share; /* one trial in so many is made */
    uint64_t seed;
    const char *row, *target;
} chosen = {.share = USUAL_SHARE};

typedef struct {
    Failure failure;
    Arena arena;
    gcnc_sim_device *device;
    uint32_t *pool;
    uint8_t *outputs[2]; /* folded, plain */
    unsigned rows, trials, failures;
} Bench;

/* ---- Putting the row in ---- */

/* A node has no way to give SCC. It goes through selection as this opcode, which no rule knows. */
enum { SCC_CARRIER = S_ABSDIFF_I32 };

/* What else a node cannot say travels in the top of its control field, until the instruction is completed. */
enum {
    NOTE_FIRST_SIGNED = 1 << 24,
    NOTE_SECOND_SIGNED = 1 << 25,
    NOTE_SDWA = 1 << 26,
    NOTE_TAKES_SCC = 1 << 27,
    NOTE_SCC_IS_SET = 1 << 28,
    NOTE_GIVES_SCC = 1 << 29,
    NOTES = 0x3f << 24,
};

static Value build_row(Simplifier *simplifier, const Batch *batch, const Trial *trial, Value stand_in)
{
    Function *function = simplifier->builder.function;
    const Description *description = describe(batch->opcode);
    Value operands[MOST_SOURCES];
    unsigned count = node_at(function, stand_in)->operand_count;
    for (unsigned i = 0; i < count; i++)
        operands[i] = operand(function, stand_in, i);
    NodeHead head = {MACHINE(SCC_CARRIER), 0, TYPE_I32, {trial->control.bits}};
    if (trial->observed != SEES_SCC) {
        head.operation = MACHINE(batch->opcode);
        head.flags = (trial->clamp ? CLAMPED : 0) | trial->output_modifier << OUTPUT_MODIFIER_SHIFT;
        head.type = holder_of(first_result(description)).legal;
    }
    Value row = emit_node(simplifier, head, operands, count);
    if (description->flags & CROSSES_LANES || batch->opcode == V_MBCNT_LO_U32_B32 ||
        batch->opcode == V_MBCNT_HI_U32_B32)
        node_at(function, row)->is_divergent = takes_vgpr(description->definitions[0]);
    return trial->observed == SEES_SECOND_RESULT ? EMIT(simplifier, IR_SECOND_RESULT, TYPE_I1, row) : row;
}

static void replace_stand_ins(const Batch *batch, Function *function)
{
    Simplifier *simplifier = simplifier_create(function);
    FOR_EACH_VALUE (value, function, ENTRY_BLOCK) {
        const Node *node = node_at(function, value);
        if (node->operation != IR_ASSEMBLY || !function->call_sites.items[node->immediate].assembly.length)
            continue;
        String name = function->call_sites.items[node->immediate].assembly;
        simplifier->builder = builder_before(function, value);
        replace_value(function, value,
                      build_row(simplifier, batch, &batch->trials[name.bytes[0] - FIRST_TRIAL_NAME], value));
    }
}

static void append_scc_reader(MirFunction *mir, InstructionList *list, Opcode opcode, Instruction *carrier)
{
    const Description *description = describe(opcode);
    Operand result = carrier->definitions[0];
    carrier->opcode = opcode;
    carrier->definition_count = description->definition_count;
    carrier->definitions[0] = description->definition_count
                                  ? new_register(mir, OPERAND_SGPR, description->definitions[0].size)
                                  : (Operand){0};
    append_operation(mir, list, S_CSELECT_B32, result, OPERANDS(constant_operand(1), constant_operand(0)));
}

static void append_completed(MirFunction *mir, InstructionList *list, const Batch *batch, Instruction *instruction)
{
    bool may_be_row = instruction->opcode == batch->opcode || instruction->opcode == SCC_CARRIER;
    uint32_t notes = may_be_row && !instruction->encoding ? instruction->control.bits & NOTES : 0;
    instruction->control.bits &= ~notes;
    if (notes & NOTE_TAKES_SCC)
        append_operation(mir, list, S_CMP_LG_U32, (Operand){0},
                         OPERANDS(constant_operand(0), constant_operand(!!(notes & NOTE_SCC_IS_SET))));
    VECTOR_PUSH(mir->arena, list, instruction);
    if (notes & NOTE_GIVES_SCC)
        append_scc_reader(mir, list, batch->opcode, instruction);
    if (notes & NOTE_SDWA)
        instruction->encoding = ENCODING_SDWA;
    for (unsigned i = 0; i < 2; i++)
        if (notes & NOTE_FIRST_SIGNED << i)
            instruction->sources[i].modifiers |= MODIFIER_NEG;
}

static void put_row_in(void *context, const char *pass, Function *function, MirFunction *mir)
{
    if (strcmp(pass, "combine") == 0)
        replace_stand_ins(context, function);
    if (strcmp(pass, "fold") != 0)
        return;
    InstructionList *list = &mir_block(mir, ENTRY_BLOCK)->instructions, completed = {0};
    FOR_EACH (instruction, list)
        append_completed(mir, &completed, context, *instruction);
    *list = completed;
}

/* ---- Running and comparing ---- */

static const gcnc_result *compile_batch(Bench *bench, Batch *batch, gcnc_format format)
{
    Buffer text = {.arena = &bench->arena};
    write_kernel(&text, batch, false);
    write_kernel(&text, batch, true);
    gcnc_options options = {
        .processor = batch->target->name, .format = format, .threads = 1, .debugging = {true, .context = batch}};
    const gcnc_result *result = compile_with_hook(text.items, text.count, &options, put_row_in);
    arena_reset(&bench->arena);
    return result;
}

static unsigned item_count(const Batch *batch)
{
    return is_vector_arithmetic(describe(batch->opcode)) ? ITEMS : SCALAR_ITEMS;
}

/* A scalar row sees other values in each work-group. */
static bool launch_kernels(Bench *bench, const Batch *batch, const gcnc_sim_module *module)
{
    bool is_vector = is_vector_arithmetic(describe(batch->opcode));
    for (unsigned is_plain = 0; is_plain < 2; is_plain++) {
        gcnc_sim_argument arguments[] = {{&bench->pool, sizeof(void *), false},
                                         {&bench->outputs[is_plain], sizeof(void *), false}};
        gcnc_sim_launch launch = {.kernel = gcnc_sim_find_kernel(module, is_plain ? "plain" : "folded"),
                                  .dimensions = 1,
                                  .groups = {is_vector ? 1 : SCALAR_ITEMS},
                                  .block = {is_vector ? ITEMS : 1},
                                  .arguments = arguments,
                                  .argument_count = COUNT_OF(arguments)};
        if (gcnc_sim_run(bench->device, &launch, NULL) != GCNC_SIM_DONE)
            return false;
    }
    return true;
}

/* Of the floats that a result holds; or 0. */
static uint64_t infinity_of(OperandType type)
{
    static const uint64_t infinities[HOLDS_TUPLE + 1] = {[HOLDS_F16] = 0x7c00,
                                                         [HOLDS_PACKED_F16] = 0x7c00,
                                                         [HOLDS_BF16] = 0x7f80,
                                                         [HOLDS_PACKED_BF16] = 0x7f80,
                                                         [HOLDS_F32] = 0x7f800000,
                                                         [HOLDS_PACKED_F32] = 0x7f800000,
                                                         [HOLDS_F64] = 0x7ff0000000000000};
    return infinities[type];
}

/* All NaNs are alike. Of a constant, the compiler gives the exact result where the hardware estimates; an estimate's
 * zero has no sure sign, and nor has one under nsz. Where the mode flushes, a denormal result may still stay. */
static bool floats_agree(const Batch *batch, const Trial *trial, uint64_t infinity, uint64_t a, uint64_t b)
{
    uint64_t least_normal = infinity & -infinity, magnitude = infinity | (least_normal - 1);
    bool is_estimate = describe(batch->opcode)->flags & IS_TRANSCENDENTAL;
    bool has_nsz = trial->result_form && strstr(trial->result_form->text, "nsz");
    if ((a & magnitude) > infinity || (b & magnitude) > infinity)
        return (a & magnitude) > infinity && (b & magnitude) > infinity;
    if (is_estimate && MAXIMUM(a, b) - MINIMUM(a, b) <= MAXIMUM(least_normal >> 22, 1))
        return true;
    uint64_t both = (a | b) & magnitude;
    return both ? batch->is_shader_mode && both < least_normal : is_estimate || has_nsz;
}

static unsigned result_bits(const Batch *batch, const Trial *trial)
{
    return trial->result_form ? trial->result_form->output_bits
                              : holder_of(observed_operand(describe(batch->opcode), trial)).bits;
}

static bool results_agree(const Batch *batch, const Trial *trial, const uint8_t *folded, const uint8_t *plain)
{
    OperandDescription observed = observed_operand(describe(batch->opcode), trial);
    unsigned bits = result_bits(batch, trial);
    uint64_t infinity = infinity_of(trial->result_form && bits == 16 ? HOLDS_F16 : observed.type);
    unsigned width = infinity >> 32 ? 64 : infinity >> 16 ? 32 : 16;
    for (unsigned first = 0; first < bits; first += width) {
        uint64_t a = 0, b = 0;
        memcpy(&a, folded + first / 8, width / 8);
        memcpy(&b, plain + first / 8, width / 8);
        if (a != b && !(infinity && floats_agree(batch, trial, infinity, a, b)))
            return false;
    }
    return true;
}

static void show_trial(Bench *bench, const Batch *batch, unsigned index)
{
    Batch alone = *batch;
    alone.trials[0] = batch->trials[index];
    alone.count = 1;
    Buffer text = {.arena = &bench->arena};
    write_kernel(&text, &alone, false);
    fputs(buffer_terminate(&text), stderr);
    const gcnc_result *result = compile_batch(bench, &alone, GCNC_ASSEMBLY);
    const char *code = result->code;
    for (size_t start = 0, end = 0; end < result->code_size; end++) {
        if (code[end] != '\n')
            continue;
        if (memchr(code + start, '_', MINIMUM(end - start, 8)) && !memchr(code + start, '.', 2))
            fwrite(code + start, 1, end + 1 - start, stderr);
        start = end + 1;
    }
    gcnc_release(result);
}

static PRINTF_LIKE(3) void report(Bench *bench, const Batch *batch, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_error("%s on %s: ", opcode_name(batch->opcode), batch->target->name);
    vprint_error(format, arguments);
    va_end(arguments);
    bench->failures++;
}

static void compare_outputs(Bench *bench, const Batch *batch)
{
    for (unsigned index = 0; index < batch->count; index++) {
        for (unsigned item = 0; item < item_count(batch); item++) {
            size_t slot = ((size_t)item * MOST_TRIALS + index) * SLOT_BYTES;
            const uint8_t *folded = bench->outputs[0] + slot, *plain = bench->outputs[1] + slot;
            if (results_agree(batch, &batch->trials[index], folded, plain))
                continue;
            uint64_t shown = low_mask(MINIMUM(result_bits(batch, &batch->trials[index]), 64));
            report(bench, batch, "work-item %u gets 0x%llx when folded and 0x%llx when plain\n", item,
                   *(const unsigned long long *)folded & shown, *(const unsigned long long *)plain & shown);
            if (bench->failures <= MOST_SHOWN)
                show_trial(bench, batch, index);
            return;
        }
    }
}

static void run_batch(Bench *bench, Batch *batch)
{
    if (!batch->count)
        return;
    const gcnc_result *result = compile_batch(bench, batch, GCNC_HSACO);
    gcnc_sim_module *module = NULL;
    if (result->error)
        report(bench, batch, "%s: %s\n", result->error->function, result->error->message);
    else if (gcnc_sim_load(bench->device, result->code, result->code_size, &module) != GCNC_SIM_DONE ||
             !launch_kernels(bench, batch, module))
        report(bench, batch, "%s", gcnc_sim_messages(bench->device));
    else
        compare_outputs(bench, batch);
    if (module)
        gcnc_sim_unload(bench->device, module);
    gcnc_release(result);
    bench->trials += batch->count;
    batch->count = 0;
}

/* ---- Choosing trials ---- */

/* As selection would fill it from an intrinsic's arguments. The name tells of signedness, since the table's word on
 * that is under test. */
static Control random_control(const Description *description, uint32_t properties, Opcode opcode)
{
    if (description->flags & READS_SCC)
        return (Control){NOTE_TAKES_SCC | random_below(2) * NOTE_SCC_IS_SET};
    if (strstr(opcode_name(opcode), "_iu"))
        return (Control){random_below(4) * NOTE_FIRST_SIGNED};
    Control control = {0};
    if (properties & FORM_WHOLE_RESULT && description->sources[0].type == HOLDS_B32) {
        control.bits = NOTE_SDWA;
        control.sdwa.sources[0] = (uint8_t)(SELECT_BYTE_0 + random_below(4));
    } else if (properties & FORM_TRUTH_TABLE) {
        control.alu.truth_table = random_below(256);
    } else if (properties & (FORM_SOURCE_BYTE | FORM_RESULT_BYTE)) {
        control.alu.byte_select = random_below(4);
    }
    return control;
}

static void choose_fields(const Batch *batch, Trial *trial)
{
    const Description *description = describe(batch->opcode);
    uint32_t properties = form_of(batch->target, batch->opcode)->properties;
    bool gives_float = infinity_of(description->definitions[0].type);
    if (description->flags & WRITES_SCC && (!description->definition_count || !random_below(3)))
        trial->observed = SEES_SCC;
    else if (description->definition_count > 1 && !trial->result_form && random_below(2))
        trial->observed = SEES_SECOND_RESULT;
    trial->clamp = properties & FORM_CLAMP && !(description->flags & IS_COMPARE) && !random_below(4);
    if (properties & FORM_OMOD && gives_float && batch->is_shader_mode && !random_below(4))
        trial->output_modifier = random_below(4);
    trial->control = random_control(description, properties, batch->opcode);
    trial->control.bits |= trial->observed == SEES_SCC ? NOTE_GIVES_SCC : 0;
}

static void add_trial(Bench *bench, Batch *batch, Trial trial)
{
    if (random_below(chosen.share))
        return;
    choose_fields(batch, &trial);
    trial.seed = random_bits();
    batch->trials[batch->count++] = trial;
    uint64_t state = random_state;
    if (batch->count == MOST_TRIALS)
        run_batch(bench, batch);
    random_state = state;
}

static void check_row(Bench *bench, const Target *target, Opcode opcode, bool is_shader_mode)
{
    const Description *description = describe(opcode);
    Batch batch = {.target = target, .opcode = opcode, .is_shader_mode = is_shader_mode};
    random_state = chosen.seed << 32 | opcode << 8 | target->family << 1 | is_shader_mode;
    for (unsigned i = 0; i < description->source_count; i++)
        for (const SourceForm *form = source_forms; form != source_forms + COUNT_OF(source_forms); form++)
            if (form_suits(target, form, holder_of(description->sources[i]).bits, !takes_vgpr(description->sources[i])))
                add_trial(bench, &batch, (Trial){.chosen_source = i, .chosen_form = form});
    for (const ResultForm *form = result_forms; form != result_forms + COUNT_OF(result_forms); form++)
        for (unsigned i = 0; form->holds == first_result(description).type && i < description->source_count; i++)
            add_trial(bench, &batch, (Trial){.chosen_source = i, .result_form = form});
    run_batch(bench, &batch);
}

/* The rows that only compute. Those with a fixed literal or a 16-bit field are met as siblings of others, and the test
 * of intrinsics has the matrix and memory rows and v_writelane, whose operands selection places. */
static bool is_tried(const Target *target, Opcode opcode)
{
    const Description *description = describe(opcode);
    bool is_scalar =
        description->format == FORMAT_SOP1 || description->format == FORMAT_SOP2 || description->format == FORMAT_SOPC;
    uint32_t excluded = HAS_EFFECTS | BRANCHES | WRITES_EXEC | READS_M0 | EXCHANGES | IS_MATRIX | HAS_FIXED_LITERAL |
                        (is_scalar ? MERGES : 0);
    bool moves_agprs = (description->sources[0].accepts | description->definitions[0].accepts) >> OPERAND_AGPR & 1;
    return has_opcode(target, opcode) && (is_scalar || is_vector_arithmetic(description)) &&
           description->source_count && !(description->flags & excluded) && !moves_agprs && opcode != V_WRITELANE_B32;
}

static void check_target(Bench *bench, const Target *target)
{
    for (Opcode opcode = 1; opcode < OPCODE_COUNT; opcode++) {
        if (!is_tried(target, opcode) || (chosen.row && !strstr(opcode_name(opcode), chosen.row)))
            continue;
        bench->rows++;
        check_row(bench, target, opcode, false);
        if (infinity_of(describe(opcode)->definitions[0].type))
            check_row(bench, target, opcode, true);
    }
}

static void folded_operands_give_what_plain_ones_do(void **state)
{
    static const char *const processors[] = {"gfx600",  "gfx700",  "gfx803",  "gfx900",  "gfx906",  "gfx908",
                                             "gfx90a",  "gfx942",  "gfx950",  "gfx1010", "gfx1030", "gfx1100",
                                             "gfx1151", "gfx1170", "gfx1201", "gfx1250"};
    static_assert(COUNT_OF(processors) == FAMILY_COUNT, "one of each family");
    (void)state;
    Bench bench = {.arena.failure = &bench.failure, .device = gcnc_sim_create()};
    gcnc_sim_configure(bench.device, &(gcnc_sim_settings){.skipped_checks = GCNC_SIM_CHECK_RACES, .threads = 1});
    bench.pool = gcnc_sim_allocate(bench.device, POOL_BYTES, "pool");
    for (unsigned i = 0; i < COUNT_OF(bench.outputs); i++)
        bench.outputs[i] = gcnc_sim_allocate(bench.device, OUTPUT_BYTES, "output");
    random_state = chosen.seed;
    for (unsigned i = 0; i < POOL_BYTES / 4; i += 2) {
        uint64_t number = random_below(4) ? any_number(32) << 32 | any_number(32) : any_number(64);
        memcpy(bench.pool + i, &number, sizeof number);
    }
    for (unsigned i = 0; i < COUNT_OF(processors); i++) {
        Target target;
        assert_true(target_by_name(&target, string_of(processors[i])));
        if (!chosen.target || strcmp(chosen.target, target.name) == 0)
            check_target(&bench, &target);
    }
    print_message("%u trials of %u rows\n", bench.trials, bench.rows);
    gcnc_sim_destroy(bench.device);
    arena_destroy(&bench.arena);
    assert_true(bench.trials > 0);
    assert_int_equal(bench.failures, 0);
}

int main(int count, char **words)
{
    static const struct option options[] = {{"all", no_argument, NULL, 'a'},
                                            {"seed", required_argument, NULL, 's'},
                                            {"row", required_argument, NULL, 'r'},
                                            {"target", required_argument, NULL, 't'},
                                            {0}};
    for (int option; (option = getopt_long(count, words, "", options, NULL)) != -1;) {
        switch (option) {
        case 'a': chosen.share = 1; break;
        case 's': chosen.seed = strtoull(optarg, NULL, 0); break;
        case 'r': chosen.row = optarg; break;
        case 't': chosen.target = optarg; break;
        default: return 2;
        }
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(folded_operands_give_what_plain_ones_do)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
