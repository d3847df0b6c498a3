/* The rules about a single instruction, which are checked when it first runs. Each has a test for breaking it. */
#include "sim/check/hazards.h"

typedef struct {
    const Machine *machine;
    const Step *step, *previous;
    const Instruction *instruction;
} Restricted;

static unsigned count_scalar_values(const Step *step)
{
    uint64_t seen[2 * MOST_SOURCES];
    unsigned count = 0;
    for (const Step *half = step; half; half = half->second) {
        for (unsigned i = 0; i < half->instruction.source_count; i++) {
            Operand source = half->instruction.sources[i];
            bool is_counted = source.kind == OPERAND_SGPR && source.reg != REGISTER_NULL;
            for (unsigned j = 0; j < count; j++)
                is_counted &= seen[j] != source.reg;
            if (is_counted)
                seen[count++] = source.reg;
        }
    }
    return count;
}

/* A literal is the last word of an instruction that is longer than its encoding. */
static bool has_literal(const Restricted *subject)
{
    Encoding encoding = subject->instruction->encoding;
    unsigned size = encoding == ENCODING_PLAIN                               ? 4
                    : encoding == ENCODING_LONG || encoding == ENCODING_DUAL ? 8
                                                                             : UINT32_MAX;
    return subject->step->size > size;
}

static bool overloads_constant_bus(const Restricted *subject)
{
    const Step *step = subject->step;
    if (!(step->classes & VALU) || step->classes & (LANE_CHOICE | MATRIX))
        return false;
    bool is_wide_shift = shape_is(step->meaning->name.shape, "lshlrev_B lshrrev_B ashrrev_I") &&
                         subject->instruction->definitions[0].size == 2;
    unsigned limit = machine_has(subject->machine, RDNA) && !is_wide_shift ? 2 : 1;
    const Operand *sources = subject->instruction->sources;
    bool repeats =
        sources[0].kind == OPERAND_SGPR && sources[1].kind == OPERAND_SGPR && sources[0].reg == sources[1].reg;
    return count_scalar_values(step) + has_literal(subject) + (is_wide_shift && repeats) > limit;
}

static bool has_misaligned(const RegisterRanges *ranges, bool aligns_vectors)
{
    for (const RegisterRange *range = ranges->items; range < ranges->items + ranges->count; range++) {
        unsigned alignment = range->count == 1                 ? 1
                             : range->first < SCALAR_REGISTERS ? (range->count > 2 ? 4 : 2)
                                                               : 1 + aligns_vectors;
        if (range->first % alignment)
            return true;
    }
    return false;
}

static bool has_misaligned_tuple(const Restricted *subject)
{
    bool aligns_vectors =
        machine_has(subject->machine, FEATURE_ALIGNED_VGPR_TUPLES) && subject->instruction->opcode != DS_READ_B96_TR_B6;
    return !(subject->step->context >> 32) && (has_misaligned(&subject->step->reads, aligns_vectors) ||
                                               has_misaligned(&subject->step->writes, aligns_vectors));
}

static bool shifts_by_last_vgpr(const Restricted *subject)
{
    const Instruction *instruction = subject->instruction;
    unsigned number = instruction->sources[0].reg - REGISTER_FIRST_VGPR;
    return shape_is(subject->step->meaning->name.shape, "lshlrev_B lshrrev_B ashrrev_I") &&
           instruction->definitions[0].size == 2 && instruction->sources[0].kind == OPERAND_VGPR &&
           number + 1 == subject->machine->limits.vector_total;
}

/* The addend's high word is exempt, since it is left undefined when only the low half of the result matters. */
static bool overlaps_wide_multiply_add(const Restricted *subject)
{
    const Instruction *instruction = subject->instruction;
    bool overlaps = false;
    for (unsigned i = 0; i < 3 && (instruction->opcode == V_MAD_U64_U32 || instruction->opcode == V_MAD_I64_I32); i++)
        overlaps |=
            is_register(instruction->sources[i]) &&
            ranges_overlap((RegisterRange){instruction->sources[i].reg, 1}, range_of(instruction->definitions[0]));
    return overlaps;
}

static bool selects_halves_in_dot_product(const Restricted *subject)
{
    const Operand *sources = subject->instruction->sources;
    return subject->step->classes & DOT_PRODUCT && (sources[0].modifiers | sources[1].modifiers) & MODIFIER_SELECT_HIGH;
}

static bool has_constant_addend(const Restricted *subject)
{
    return subject->step->classes & MATRIX && is_constant(subject->instruction->sources[2]);
}

static bool selects_high_scalar_word(const Restricted *subject)
{
    for (unsigned i = 0; i < subject->instruction->source_count && subject->step->classes & VALU; i++) {
        Operand source = subject->instruction->sources[i];
        bool reads_high = source.modifiers & MODIFIER_SELECT_HIGH || !(source.modifiers & MODIFIER_HIGH_FROM_LOW);
        if (describe(subject->instruction->opcode)->sources[i].type == HOLDS_PACKED_F32 &&
            source.kind == OPERAND_SGPR && reads_high && shape_is(subject->step->meaning->name.shape, "pk_*"))
            return true;
    }
    return false;
}

static bool widens_scratch_base_high(const Restricted *subject)
{
    return subject->step->classes & SALU && subject->step->classes & SCRATCH_BASE_HIGH_READ &&
           (subject->instruction->definitions[0].size == 2 ||
            shape_is(subject->step->meaning->name.mnemonic, "s_bitcmp0_b64 s_bitcmp1_b64"));
}

static bool converts_fp8_plainly(const Restricted *subject)
{
    const Instruction *instruction = subject->instruction;
    return (instruction->opcode == V_CVT_F32_FP8 || instruction->opcode == V_CVT_F32_BF8) &&
           instruction->encoding == ENCODING_PLAIN;
}

static bool has_format(const Restricted *subject, Format format)
{
    return describe(subject->instruction->opcode)->format == format;
}

static bool offsets_flat_address(const Restricted *subject)
{
    return has_format(subject, FORMAT_FLAT) && subject->instruction->offset;
}

static bool offsets_scalar_scratch_base_down(const Restricted *subject)
{
    return has_format(subject, FORMAT_SCRATCH) && subject->instruction->offset < 0 &&
           is_register(subject->instruction->sources[SOURCE_SCALAR]);
}

static bool offsets_vector_scratch_base_oddly(const Restricted *subject)
{
    return has_format(subject, FORMAT_SCRATCH) && subject->instruction->offset < 0 &&
           subject->instruction->offset % 4 && is_register(subject->instruction->sources[SOURCE_ADDRESS]);
}

static bool branches_by_63_words(const Restricted *subject)
{
    return subject->step->classes & DIRECT_BRANCH && subject->instruction->offset == 0x3f;
}

/* gfx10 fetches three lines of 64 bytes ahead at most. It is enough to say so where a function ends. */
static bool lacks_padding(const Restricted *subject)
{
    unsigned reach = machine_has(subject->machine, GFX11 | GFX12) ? 256 : 192;
    return (subject->instruction->opcode == S_ENDPGM || subject->step->classes & CALL_OR_RETURN) &&
           subject->machine->object->code.end - subject->step->offset < reach + subject->step->size;
}

static bool drops_result_that_must_return(const Restricted *subject)
{
    return subject->step->classes & VMEM && !subject->step->writes.count &&
           shape_is(subject->step->meaning->name.shape, "atomic_csub_U atomic_sub_clamp_U atomic_cond_sub_U");
}

/* ---- Dual issue ---- */

/* The VGPR that a half reads through one of the three ports, or none. */
static Operand port_operand(const Restricted *subject, const Step *half, unsigned port)
{
    const Instruction *instruction = &half->instruction;
    bool is_second_move =
        half != subject->step && instruction->opcode == V_MOV_B32 && subject->instruction->opcode == V_MOV_B32;
    if (is_second_move && machine_has(subject->machine, GFX117 | GFX12))
        return (Operand){0};
    return port < instruction->source_count && instruction->sources[port].kind == OPERAND_VGPR
               ? instruction->sources[port]
               : (Operand){0};
}

static bool shares_bank(const Restricted *subject, unsigned port, unsigned banks)
{
    if (!subject->step->second)
        return false;
    Operand x = port_operand(subject, subject->step, port), y = port_operand(subject, subject->step->second, port);
    bool is_shared = x.reg == y.reg && x.size == y.size && machine_has(subject->machine, GFX125);
    return x.kind && y.kind && x.reg % banks == y.reg % banks && !is_shared;
}

static bool pair_shares_source_bank(const Restricted *subject)
{
    return shares_bank(subject, 0, 4) || shares_bank(subject, 1, 4);
}

static bool pair_shares_addend_bank(const Restricted *subject)
{
    return shares_bank(subject, 2, subject->instruction->encoding == ENCODING_LONG_DUAL ? 4 : 2);
}

static bool pair_shares_destination(const Restricted *subject)
{
    const Step *second = subject->step->second;
    return second &&
           ranges_overlap(range_of(subject->instruction->definitions[0]), range_of(second->instruction.definitions[0]));
}

static bool pair_may_lose_interlock(const Restricted *subject)
{
    return (shares_bank(subject, 0, 2) || shares_bank(subject, 1, 2)) &&
           !(subject->previous && subject->previous->classes & WAIT_VA_VDST);
}

static bool half_after_wide_one_reads(const Restricted *subject, RegisterRange range)
{
    const Step *second = subject->step->second;
    for (unsigned i = 0; second && i < second->instruction.source_count; i++)
        if (subject->instruction->definitions[0].size == 2 &&
            ranges_overlap(range_of(second->instruction.sources[i]), range))
            return true;
    return false;
}

static bool wide_pair_reads_last_vgpr(const Restricted *subject)
{
    return half_after_wide_one_reads(subject, (RegisterRange){(uint16_t)(spare_register(subject->machine, 0) - 1), 1});
}

static bool wide_pair_overwrites_source(const Restricted *subject)
{
    return half_after_wide_one_reads(subject, range_of(subject->instruction->definitions[0]));
}

typedef struct {
    Features where;
    bool (*is_broken)(const Restricted *subject);
    const char *text;
} Restriction;

static const Restriction rules[] = {
    {EVERY_FAMILY, overloads_constant_bus, "reads more scalar values than the constant bus carries [operands]"},
    {EVERY_FAMILY, has_misaligned_tuple, "a tuple of registers is not aligned [operands]"},
    {GFX90A, shifts_by_last_vgpr, "the amount of a 64-bit shift is in the last VGPR [hazard]"},
    {GFX110, overlaps_wide_multiply_add, "the result of a 64-bit multiply-add overlaps a source [hazard]"},
    {GFX942 | GFX950 | GFX11 | GFX12, selects_halves_in_dot_product, "a dot product uses op_sel [hazard]"},
    {GFX942, converts_fp8_plainly, "a conversion from 8 bits has the short encoding, which is unreliable [hazard]"},
    {GFX908, has_constant_addend, "the addend of an MFMA is a constant [hazard]"},
    {GFX125, selects_high_scalar_word,
     "a packed operation selects the second SGPR of a pair, which it cannot read [operands]"},
    {GFX125, widens_scratch_base_high, "src_flat_scratch_base_hi feeds a 64-bit operation [hazard]"},
    {GFX101, offsets_flat_address, "a flat access has an offset, which this processor ignores [hazard]"},
    {GFX9, offsets_scalar_scratch_base_down, "a scalar scratch address has a negative offset [hazard]"},
    {GFX101, offsets_vector_scratch_base_oddly,
     "a scratch address has a negative offset that is no multiple of 4 [hazard]"},
    {GFX101, branches_by_63_words, "a branch has the offset 0x3f [hazard]"},
    {FEATURE_DUAL_ISSUE, pair_shares_source_bank, "both halves read a source from one bank of VGPRs [dual-issue]"},
    {FEATURE_DUAL_ISSUE, pair_shares_addend_bank, "both halves read an addend from one bank of VGPRs [dual-issue]"},
    {FEATURE_DUAL_ISSUE, pair_shares_destination, "both halves write one VGPR [dual-issue]"},
};

/* LLVM 22 breaks these, so they are only warnings. */
static const Restriction errata[] = {
    {RDNA, lacks_padding, "too few bytes follow, though they will be prefetched"},
    {GFX103 | GFX11 | GFX120, drops_result_that_must_return, "this atomic exists only in the form that returns"},
    {GFX11, pair_may_lose_interlock, "the halves' sources have the same parity, so a wait for one may be lost"},
    {GFX125, wide_pair_reads_last_vgpr, "the half after a 64-bit one reads the wave's last VGPR"},
    {GFX125, wide_pair_overwrites_source, "a 64-bit half overwrites a source of the other"},
};

void check_restrictions(const Wave *wave, const Step *step, const Step *previous)
{
    Restricted subject = {wave->machine, step, previous, &step->instruction};
    for (const Restriction *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        if (wave_has(wave, rule->where) && rule->is_broken(&subject))
            fault(wave, NO_LANE, NULL, "%s", rule->text);
    for (const Restriction *rule = errata; rule < errata + COUNT_OF(errata); rule++)
        if (wave_has(wave, rule->where) && rule->is_broken(&subject))
            warn_of_erratum(wave, NULL, rule->text);
}
