/* Which operands the two halves of a dual-issue pair can have together. */
#include "isa/layout.h"
#include "isa/legality.h"

/* Two sources in the same place must differ in parity, or the interlock on one of them can be lost. */
#define FEATURE_DUAL_INTERLOCK_BUG GFX11

/* A pair has room for one literal, and for two scalar values with it. */
static bool scalars_fit(const Target *target, const Instruction pair[2])
{
    uint64_t values[2 * 3];
    unsigned count = 0, literals = 0;
    for (const Instruction *half = pair; half < pair + 2; half++) {
        for (unsigned i = 0; i < half->source_count; i++) {
            Operand source = half->sources[i];
            if (source.kind == OPERAND_VGPR ||
                (is_constant(source) && constant_code(target, half, i).code != CODE_LITERAL))
                continue;
            values[count] = is_constant(source) ? source.value : UINT64_C(1) << 32 | source.reg;
            unsigned first = 0;
            while (values[first] != values[count])
                first++;
            literals += first == count && is_constant(source);
            count += first == count;
        }
    }
    return count <= 2 && literals <= 1;
}

static bool banks_differ(const Target *target, Operand a, Operand b, unsigned banks)
{
    return a.kind != OPERAND_VGPR || b.kind != OPERAND_VGPR || (a.reg ^ b.reg) % banks ||
           (a.reg == b.reg && target_has(target, GFX125));
}

static Operand source_at(const Instruction *instruction, unsigned source)
{
    return source < instruction->source_count ? instruction->sources[source] : (Operand){0};
}

/* v_fmamk's addend stands in the second place, and is read through the third. */
static bool banks_fit(const Target *target, const Instruction pair[2], bool is_cautious)
{
    unsigned banks = is_cautious && target_has(target, FEATURE_DUAL_INTERLOCK_BUG) ? 2 : 4;
    if (pair[0].opcode == V_MOV_B32 && pair[1].opcode == V_MOV_B32 && target_has(target, GFX117 | GFX12))
        return true;
    return banks_differ(target, pair[0].sources[0], pair[1].sources[0], banks) &&
           banks_differ(target, source_at(&pair[0], source_in_place(describe(pair[0].opcode), false, 1)),
                        source_at(&pair[1], source_in_place(describe(pair[1].opcode), false, 1)), banks) &&
           banks_differ(target, source_at(&pair[0], 2), source_at(&pair[1], 2), 2);
}

/* The longer form has signs and a third source, but no literal. Only its operations on 32 bits are used. */
static bool fits_long_half(const Target *target, const Instruction *half)
{
    if (half->clamp || half->output_modifier || half->control.bits || half->definitions[0].size != 1 ||
        form_of(target, half->opcode)->properties & FORM_TRUTH_TABLE)
        return false;
    for (unsigned i = 0; i < half->source_count; i++) {
        Operand source = half->sources[i];
        if (source.modifiers & ~MODIFIER_NEG || (i && source.kind != OPERAND_VGPR) ||
            (is_constant(source) && constant_code(target, half, i).code == CODE_LITERAL))
            return false;
    }
    return true;
}

static bool can_issue_as_long(const Target *target, const Instruction pair[2])
{
    for (unsigned i = 0; i < 3; i++)
        if (!banks_differ(target, source_at(&pair[0], i), source_at(&pair[1], i), 4))
            return false;
    return pair[0].definitions[0].reg != pair[1].definitions[0].reg && fits_long_half(target, &pair[0]) &&
           fits_long_half(target, &pair[1]);
}

bool can_issue_together(const Target *target, const Instruction pair[2], bool is_cautious)
{
    if (pair[0].encoding == ENCODING_LONG_DUAL)
        return can_issue_as_long(target, pair);
    return (pair[0].definitions[0].reg ^ pair[1].definitions[0].reg) & 1 && banks_fit(target, pair, is_cautious) &&
           scalars_fit(target, pair);
}
