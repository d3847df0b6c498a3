/* Firmware that preloads a kernel's arguments starts it 256 bytes in. Older firmware starts it at its first byte, so a
 * header there loads the same words and jumps over its padding. */
#include "isa/codec.h"
#include "select/convention.h"
#include "select/select.h"

#define FEATURE_OPTIONAL_PRELOADING FAMILIES(GFX90A, GFX950)

enum { HEADER_WORDS = 64, WAIT_FOR_SCALAR_LOADS = 0xc07f };

void add_preload_header(MirFunction *mir)
{
    unsigned count = mir->resources.preloaded_words, words = 0;
    if (!count || !target_has(mir->target, FEATURE_OPTIONAL_PRELOADING))
        return;
    InstructionList header = {0}, *entry = &mir_block(mir, ENTRY_BLOCK)->instructions;
    Operand segment = physical_operand(mir->frame->input_registers[INPUT_ARGUMENT_POINTER], 2);
    for (unsigned done = 0; done < count;) {
        unsigned reg = mir->frame->first_preloaded_register + done, most = reg % 4 ? 2 - reg % 2 : count - done;
        Opcode opcode = widest_scalar_load(mir->target, false, MINIMUM(most, count - done));
        Operand loaded = physical_operand(reg, describe(opcode)->definitions[0].size);
        Instruction *load = append_operation(mir, &header, opcode, loaded, OPERANDS(segment, (Operand){0}));
        load->offset = 4 * (int32_t)done;
        words += encoded_words(mir->target, load);
        done += loaded.size;
    }
    words += 2;
    append_instruction(mir, &header, &(Instruction){.opcode = S_WAITCNT, .offset = WAIT_FOR_SCALAR_LOADS});
    append_instruction(mir, &header, &(Instruction){.opcode = S_BRANCH, .offset = HEADER_WORDS - (int32_t)words});
    for (; words < HEADER_WORDS; words++)
        append_instruction(mir, &header, &(Instruction){.opcode = S_NOP});
    FOR_EACH (instruction, entry)
        VECTOR_PUSH(mir->arena, &header, *instruction);
    *entry = header;
}
