/* An encoding has 8 bits for a VGPR. The two above them come from a mode, which has a pair for each of four fields and
 * which s_set_vgpr_msb sets:
 *
 *     s_set_vgpr_msb 0x41        the result and source 0 are among v256 to v511
 *     v_add_f32 v4, v5, v6       v260 = v261 + v6
 *
 * The mode is 0 between blocks. A field that an instruction does not use is left open, so that the same setting can
 * serve those that follow. */
#include "machine/finish/finish.h"
#include "machine/finish/stream.h"
#include "machine/mir/budget.h"

/* In the order of the immediate's bits. Above them, it repeats the mode that it replaces. */
typedef enum { MODE_SOURCE_0, MODE_SOURCE_1, MODE_SOURCE_2, MODE_RESULT, MODE_NOWHERE } ModeField;
enum { WHOLE_MODE = 0xff, OLD_MODE_SHIFT = 8 };

/* Some fields of the mode. */
typedef struct {
    unsigned bits, mask;
} PartialMode;

typedef struct {
    MirFunction *mir;
    InstructionList output;
    PartialMode mode;    /* its mask has the fields that have been relied on since it was set */
    Instruction *setter; /* or NULL */
} ModeSwitcher;

static ModeField field_of_source(const Description *description, unsigned index)
{
    if (is_vector_arithmetic(description) && description->flags & ACCUMULATES && index >= 2)
        return index == 2 ? MODE_RESULT : MODE_SOURCE_2;
    if (is_vector_arithmetic(description) || index == SOURCE_ADDRESS)
        return index < MODE_RESULT ? index : MODE_NOWHERE;
    if (description->format == FORMAT_BUFFER || description->flags & FILLS_LDS)
        return MODE_RESULT;
    return index == SOURCE_DATA ? MODE_SOURCE_1 : MODE_SOURCE_2;
}

static void want(PartialMode *wanted, Operand operand, ModeField field)
{
    if (operand.kind != OPERAND_VGPR || field == MODE_NOWHERE)
        return;
    wanted->bits |= (operand.reg - REGISTER_FIRST_VGPR) / DIRECT_VGPRS << 2 * field;
    wanted->mask |= 3u << 2 * field;
}

/* A write of MODE may overwrite these bits with zeros. */
static bool sets_hardware_register(const Instruction *instruction)
{
    return instruction->opcode == S_SETREG_B32 || instruction->opcode == S_SETREG_IMM32_B32;
}

static PartialMode mode_for(const Instruction *instruction)
{
    bool needs_zero = describe(instruction->opcode)->flags & BRANCHES || sets_hardware_register(instruction) ||
                      instruction->opcode == S_GETREG_B32;
    PartialMode wanted = {.mask = needs_zero ? WHOLE_MODE : 0};
    FOR_EACH_HALF (half, instruction) {
        const Description *description = describe(half->opcode);
        want(&wanted, half->definition_count ? half->definitions[0] : (Operand){0}, MODE_RESULT);
        for (unsigned i = 0; i < MINIMUM(half->source_count, description->source_count); i++)
            want(&wanted, half->sources[i], field_of_source(description, i));
    }
    return wanted;
}

static void add(ModeSwitcher *switcher, Instruction *instruction)
{
    VECTOR_PUSH(switcher->mir->arena, &switcher->output, instruction);
}

static void ensure_mode(ModeSwitcher *switcher, PartialMode wanted)
{
    PartialMode *mode = &switcher->mode;
    if ((mode->bits ^ wanted.bits) & wanted.mask & mode->mask) {
        if (!switcher->output.count || sets_hardware_register(VECTOR_LAST(&switcher->output)))
            add(switcher, new_instruction(switcher->mir, S_NOP, 0)); /* it may not follow a write of MODE */
        add(switcher,
            switcher->setter = new_instruction(switcher->mir, S_SET_VGPR_MSB, (int32_t)mode->bits << OLD_MODE_SHIFT));
        mode->mask = 0;
    }
    mode->bits = (mode->bits & ~wanted.mask) | wanted.bits;
    mode->mask |= wanted.mask;
    if (switcher->setter)
        switcher->setter->offset = (switcher->setter->offset & ~WHOLE_MODE) | (int32_t)mode->bits;
}

void reach_high_vgprs(MirFunction *mir)
{
    if (mir->resources.vgprs <= DIRECT_VGPRS)
        return;
    FOR_EACH_MIR_BLOCK (id, mir) {
        ModeSwitcher switcher = {.mir = mir, .mode.mask = WHOLE_MODE};
        FOR_EACH (item, &mir_block(mir, id)->instructions) {
            ensure_mode(&switcher, mode_for(*item));
            add(&switcher, *item);
        }
        ensure_mode(&switcher, (PartialMode){.mask = WHOLE_MODE});
        mir_block(mir, id)->instructions = switcher.output;
    }
}
