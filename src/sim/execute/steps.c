/* Turns machine code into steps: decodes it, finds its meaning, and lists and checks the registers that it uses. */
#include "sim/check/checks.h"
#include "sim/check/classes.h"

DecodedKernel *start_decoding(Machine *machine)
{
    DecodedKernel *code = NEW_ZEROS(machine->arena, DecodedKernel, 1);
    code->decoder = decoder_create(machine->arena, &machine->target);
    machine->decoded_steps += sizeof *code / sizeof(Step);
    return code;
}

const Meaning *meaning_of(Machine *machine, Opcode opcode)
{
    static Interpreter *const interpreters[] = {interpret_control, interpret_access, interpret_tensor,
                                                interpret_scalar,  interpret_vector, interpret_lanes,
                                                interpret_packing, interpret_matrix};
    if (machine->code->meanings[opcode])
        return machine->code->meanings[opcode];
    Meaning *meaning = NEW_ZEROS(machine->arena, Meaning, 1);
    OpcodeName name = read_name(&machine->target, opcode);
    for (size_t i = 0; i < COUNT_OF(interpreters) && !meaning->execute; i++) {
        *meaning = (Meaning){.name = name};
        interpreters[i](machine, describe(opcode), meaning);
    }
    meaning->classes = classes_of_opcode(meaning);
    return machine->code->meanings[opcode] = meaning;
}

uint64_t read_special_scalar(const Wave *wave, unsigned reg)
{
    uint64_t scratch_base = PRIVATE_APERTURE | read_pair(wave, REGISTER_FLAT_SCRATCH) >> 5;
    switch (reg) {
    case REGISTER_SCRATCH_BASE_LOW: return scratch_base;
    case REGISTER_SCRATCH_BASE_HIGH: return scratch_base >> 32;
    case REGISTER_SHARED_BASE: return SHARED_APERTURE;
    case REGISTER_SHARED_LIMIT: return SHARED_APERTURE | UINT32_MAX;
    case REGISTER_PRIVATE_BASE: return PRIVATE_APERTURE;
    case REGISTER_PRIVATE_LIMIT: return PRIVATE_APERTURE | UINT32_MAX;
    case REGISTER_VCCZ: return read_mask(wave, REGISTER_VCC) == 0;
    case REGISTER_EXECZ: return exec_of(wave) == 0;
    case REGISTER_SCC: return wave->registers.scalars[REGISTER_SCC];
    default: return 0;
    }
}

/* The fields of an encoding that name VGPRs, in the order of MODE's bits. */
typedef enum { FIELD_DESTINATION, FIELD_SOURCE_0, FIELD_SOURCE_1, FIELD_SOURCE_2, FIELD_NONE } RegisterField;

static RegisterField field_of_source(const Step *step, unsigned index)
{
    const Description *description = describe(step->instruction.opcode);
    if (description->flags & ACCUMULATES && index >= 2)
        return index == 2 ? FIELD_DESTINATION : FIELD_SOURCE_2;
    if (step->meaning->unit == UNIT_VECTOR || index == SOURCE_ADDRESS)
        return index < 3 ? FIELD_SOURCE_0 + index : FIELD_NONE;
    if (description->format == FORMAT_BUFFER || step->behaviour & DOES_FILL_LDS)
        return FIELD_DESTINATION;
    return index == SOURCE_DATA ? FIELD_SOURCE_1 : FIELD_SOURCE_2;
}

/* What M0 adds to the number of a register. */
static uint32_t relative_offset(const Step *step, RegisterField field)
{
    uint32_t m0 = (uint32_t)(step->context >> 32);
    if (step->context & MODE_INDEX_VGPRS && step->meaning->unit == UNIT_VECTOR && field != FIELD_NONE)
        return m0 >> (field == FIELD_DESTINATION ? 15 : 11 + field) & 1 ? m0 & 0xff : 0;
    uint32_t wanted = field == FIELD_DESTINATION ? DOES_INDEX_DESTINATION
                      : field == FIELD_SOURCE_0  ? DOES_INDEX_SOURCE
                                                 : 0;
    if (!(step->behaviour & wanted))
        return 0;
    return name_has(&step->meaning->name, "sd_2") ? m0 >> (field == FIELD_DESTINATION ? 16 : 0) & 0x3ff : m0;
}

/* An index out of range reads the first register, and writes nowhere. */
static void index_register(const Machine *machine, const Step *step, Operand *operand, RegisterField field)
{
    bool is_vector = operand->kind == OPERAND_VGPR;
    if (is_vector && field != FIELD_NONE)
        operand->reg += (step->context >> (MODE_VGPR_HIGH_BITS_SHIFT + 2 * field) & 3) << 8;
    uint64_t offset = relative_offset(step, field);
    if (!offset || !(is_vector || (operand->kind == OPERAND_SGPR && step->meaning->unit == UNIT_SCALAR)))
        return;
    unsigned end = is_vector ? spare_register(machine, 0) : MINIMUM(machine->limits.sgprs, REGISTER_VCC);
    if (operand->reg + offset + operand->size <= end)
        operand->reg += (unsigned)offset;
    else if (field == FIELD_DESTINATION)
        operand->reg = is_vector ? spare_register(machine, 0) : REGISTER_DISCARDED;
    else
        operand->reg = is_vector ? REGISTER_FIRST_VGPR : REGISTER_FIRST_SGPR;
}

static void check_scalar_allocation(Wave *wave, Operand operand)
{
    DecodedKernel *code = wave->machine->code;
    const RegisterLimits *limits = &wave->machine->limits;
    if (operand.reg < REGISTER_VCC)
        code->sgprs_seen = MAXIMUM(code->sgprs_seen, (unsigned)operand.reg + operand.size);
    bool is_flat_scratch = (operand.reg & ~1) == REGISTER_FLAT_SCRATCH;
    unsigned special = is_flat_scratch ? (wave_has(wave, GFX7) ? 4 : 6) : (operand.reg & ~1) == REGISTER_VCC ? 2 : 0;
    code->special_sgprs_seen = MAXIMUM(code->special_sgprs_seen, special);
    if (code->sgprs_seen + code->special_sgprs_seen > limits->sgprs)
        fault(wave, NO_LANE, NULL,
              "the kernel uses %u SGPRs and %u special ones, and its descriptor grants %u [registers]",
              code->sgprs_seen, code->special_sgprs_seen, limits->sgprs);
}

static void check_allocation(Wave *wave, Operand operand)
{
    const RegisterLimits *limits = &wave->machine->limits;
    bool is_agpr = operand.kind == OPERAND_AGPR;
    unsigned first = is_agpr ? REGISTER_FIRST_AGPR : REGISTER_FIRST_VGPR,
             granted = is_agpr ? limits->agprs : limits->vgprs;
    if (operand.kind == OPERAND_SGPR)
        check_scalar_allocation(wave, operand);
    else if (operand.reg - first + operand.size > granted)
        fault(wave, NO_LANE, NULL, "uses %c%u, and the descriptor grants %u %s [registers]", is_agpr ? 'a' : 'v',
              operand.reg - first + operand.size - 1, granted, is_agpr ? "AGPRs" : "VGPRs");
}

static void add_range(RegisterRanges *ranges, unsigned first, unsigned count)
{
    for (unsigned i = 0; i < ranges->count; i++)
        if (ranges->items[i].first == first && ranges->items[i].count >= count)
            return;
    ranges->items[ranges->count++] = (RegisterRange){(uint16_t)first, (uint16_t)count};
}

static void add_operand(Wave *wave, RegisterRanges *ranges, Operand operand, bool is_indexed)
{
    bool is_state = operand.reg < REGISTER_SCRATCH_BASE_LOW || operand.reg >= REGISTER_VCCZ;
    if (!is_register(operand) || operand.reg == REGISTER_NULL || operand.reg == REGISTER_DISCARDED || !is_state)
        return;
    if (is_indexed && operand.reg == spare_register(wave->machine, 0))
        return;
    check_allocation(wave, operand);
    if (operand.reg == REGISTER_VCCZ || operand.reg == REGISTER_EXECZ)
        add_range(ranges, operand.reg == REGISTER_VCCZ ? REGISTER_VCC : REGISTER_EXEC, wave->lanes / 32);
    else
        add_range(ranges, operand.reg, operand.reg == REGISTER_SCC ? 1 : operand.size);
}

/* Adds the registers of `half` to the lists of `step`, which differs from it in a dual-issue pair. */
static void list_registers(Wave *wave, Step *step, const Step *half)
{
    static const struct {
        uint32_t behaviour;
        uint16_t reg;
        bool is_write, is_mask;
    } implied[] = {
        {DOES_READ_M0, REGISTER_M0, false, false},    {DOES_WRITE_M0, REGISTER_M0, true, false},
        {DOES_READ_SCC, REGISTER_SCC, false, false},  {DOES_WRITE_SCC, REGISTER_SCC, true, false},
        {DOES_READ_EXEC, REGISTER_EXEC, false, true}, {DOES_WRITE_EXEC, REGISTER_EXEC, true, true},
        {DOES_READ_VCC, REGISTER_VCC, false, true},
    };
    const Instruction *instruction = &half->instruction;
    for (unsigned i = 0; i < instruction->source_count; i++)
        add_operand(wave, &step->reads, instruction->sources[i], false);
    for (unsigned i = 0; i < instruction->definition_count; i++)
        add_operand(wave, &step->writes, instruction->definitions[i], step->context >> 32);
    if (describe(instruction->opcode)->flags & EXCHANGES) {
        add_operand(wave, &step->reads, instruction->definitions[0], false);
        add_operand(wave, &step->writes, instruction->sources[0], false);
    }
    bool is_wide = wave->lanes == 64 || (half->meaning->unit == UNIT_SCALAR && instruction->definitions[0].size == 2);
    for (size_t i = 0; i < COUNT_OF(implied); i++)
        if (half->behaviour & implied[i].behaviour)
            add_range(implied[i].is_write ? &step->writes : &step->reads, implied[i].reg,
                      1 + (implied[i].is_mask && is_wide));
    FOR_EACH_REGISTER (reg, &step->writes)
        if ((reg & ~1u) == REGISTER_EXEC)
            step->behaviour |= DOES_WRITE_EXEC;
}

static void interpret_step(Wave *wave, Step *step)
{
    Machine *machine = wave->machine;
    Instruction *instruction = &step->instruction;
    step->meaning = meaning_of(machine, instruction->opcode);
    if (!step->meaning->execute)
        fault(wave, NO_LANE, NULL, "the simulator cannot run %s [unsupported]",
              opcode_mnemonic(&machine->target, instruction->opcode));
    step->behaviour = step->meaning->behaviour;
    for (unsigned i = 0; i < instruction->source_count; i++)
        index_register(machine, step, &instruction->sources[i], field_of_source(step, i));
    for (unsigned i = 0; i < instruction->definition_count; i++) {
        Operand *definition = &instruction->definitions[i];
        index_register(machine, step, definition, FIELD_DESTINATION);
        if (definition->kind == OPERAND_SGPR && definition->reg == REGISTER_NULL)
            definition->reg = REGISTER_DISCARDED;
    }
    if (step->context & MODE_INDEX_VGPRS && step->meaning->unit == UNIT_VECTOR)
        step->behaviour |= DOES_READ_M0;
    bind_step(machine, step);
}

void bind_step(Machine *machine, Step *step)
{
    step->execute = step->meaning->execute;
    if (step->meaning->prepare)
        step->meaning->prepare(machine, step);
}

static bool does_synchronise(const Machine *machine, const Step *step)
{
    uint32_t kind = step->behaviour & (DOES_LOAD | DOES_STORE);
    if (!kind || step->meaning->unit == UNIT_LDS)
        return false;
    unsigned passes_cache = machine_has(machine, GFX12) ? 3 << CACHE_SCOPE_SHIFT : CACHE_GLC | CACHE_SC1;
    if (kind == DOES_STORE && machine_has(machine, GFX11))
        passes_cache = CACHE_DLC; /* as volatile stores have it */
    return kind == (DOES_LOAD | DOES_STORE) || step->instruction.control.memory.cache & passes_cache;
}

Step *decode_step(Wave *wave, uint64_t offset, uint64_t context)
{
    Machine *machine = wave->machine;
    const CodeObject *object = machine->object;
    uint32_t words[MOST_INSTRUCTION_WORDS];
    size_t available = MINIMUM((object->code.end - offset) / 4, COUNT_OF(words));
    memcpy(words, object->image + offset, 4 * available);
    Instruction decoded[2] = {0};
    unsigned count = decode_instruction(machine->code->decoder, words, available, decoded);
    bool is_pair = decoded[0].encoding == ENCODING_DUAL || decoded[0].encoding == ENCODING_LONG_DUAL;
    Step *step = NEW_ARRAY(machine->arena, Step, 1 + is_pair);
    for (unsigned i = 0; i <= is_pair; i++)
        step[i] = (Step){.size = 4 * count,
                         .context = context,
                         .offset = offset,
                         .instruction = count ? decoded[i] : (Instruction){0}};
    step->second = is_pair ? step + 1 : NULL;
    wave->step = step;
    machine->decoded_steps++;
    if (!count)
        fault(wave, NO_LANE, NULL, "0x%08x is no instruction of %s [unsupported]", words[0], machine->target.name);
    for (unsigned i = 0; i <= is_pair; i++) {
        interpret_step(wave, &step[i]);
        list_registers(wave, step, &step[i]);
    }
    step->behaviour |= does_synchronise(machine, step) ? DOES_SYNCHRONISE : 0;
    step->counters = counters_raised(machine, step);
    step->classes = classes_of(machine, step);
    if (step->instruction.encoding > ENCODING_LONG)
        bind_extended_step(wave, step);
    return step;
}
