/* An instruction names only 256 VGPRs. On gfx1250, s_set_vgpr_msb gives the next two bits for each of four places:
 * three sources and the result. They are all 0 between blocks, and at calls and returns. */
#include "finish/stream.h"

enum { PLACE_RESULT = 3, BITS_PER_PLACE = 2, PREVIOUS_SHIFT = 8 };

typedef struct {
    unsigned bits, mask; /* of the places that matter */
} Banks;

static void want(Banks *banks, unsigned place, Operand operand)
{
    if (operand.kind != OPERAND_VGPR)
        return;
    banks->bits |= (operand.reg - REGISTER_FIRST_VGPR) / 256u << BITS_PER_PLACE * place;
    banks->mask |= 3u << BITS_PER_PLACE * place;
}

static void want_for_access(Banks *banks, const Instruction *instruction)
{
    const Description *description = describe(instruction->opcode);
    bool data_is_result = description->format >= FORMAT_BUFFER || description->flags & FILLS_LDS;
    for (unsigned i = 0; i < MINIMUM(instruction->source_count, description->source_count); i++)
        want(banks, i == SOURCE_ADDRESS ? 0 : i == SOURCE_SCALAR ? 2 : data_is_result ? PLACE_RESULT : 1, instruction->sources[i]);
}

static Banks banks_of(const Instruction *instruction)
{
    const Description *description = describe(instruction->opcode);
    Banks banks = {.mask = description->flags & BRANCHES || description->immediate == IMMEDIATE_HARDWARE_REGISTER ? 0xff : 0};
    FOR_EACH_HALF (half, instruction) {
        if (half->definition_count)
            want(&banks, PLACE_RESULT, half->definitions[0]);
        const Description *own = describe(half->opcode);
        for (unsigned i = 0; is_vector_arithmetic(own) && i < MINIMUM(own->source_count, own->flags & ACCUMULATES ? 4 : 3); i++)
            if (i != 2 || !(own->flags & ACCUMULATES) || own->source_count == 3)
                want(&banks, MINIMUM(i, 2), half->sources[i]);
    }
    if (is_memory(description))
        want_for_access(&banks, instruction);
    return banks;
}

/* The immediate repeats the setting before it, for the trap handler. */
static void switch_banks(MirFunction *mir, InstructionList *output, unsigned *current, unsigned bits)
{
    if (bits == *current)
        return;
    if (output->count && VECTOR_LAST(output)->opcode == S_SETREG_IMM32_B32)
        VECTOR_PUSH(mir->scratch, output, new_instruction(mir, S_NOP, 0));
    VECTOR_PUSH(mir->scratch, output, new_instruction(mir, S_SET_VGPR_MSB, (int32_t)(*current << PREVIOUS_SHIFT | bits)));
    *current = bits;
}

/* The places that the first instruction leaves open are set for those that follow it. */
static unsigned banks_for_run(Instruction *const *next, Instruction *const *end)
{
    enum { LOOK_AHEAD = 16 };
    Banks banks = {0};
    for (unsigned i = 0; i < LOOK_AHEAD && next + i < end; i++) {
        Banks wanted = banks_of(next[i]);
        if ((wanted.bits ^ banks.bits) & wanted.mask & banks.mask)
            break;
        banks = (Banks){banks.bits | wanted.bits, banks.mask | wanted.mask};
    }
    return banks.bits;
}

void select_vgpr_banks(MirFunction *mir)
{
    InstructionList output = {0};
    FOR_EACH (block, &mir->blocks) {
        unsigned current = 0;
        output.count = 0;
        FOR_EACH (item, &block->instructions) {
            Banks wanted = banks_of(*item);
            if ((wanted.bits ^ current) & wanted.mask)
                switch_banks(mir, &output, &current, banks_for_run(item, block->instructions.items + block->instructions.count));
            VECTOR_PUSH(mir->scratch, &output, *item);
        }
        switch_banks(mir, &output, &current, 0);
        replace_instructions(mir, block, &output);
    }
}
