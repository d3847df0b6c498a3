/* Instructions to and from machine code and assembly. */
#pragma once

#include "isa/table.h"
#include "support/buffer.h"

enum { MOST_INSTRUCTION_WORDS = 5 };

/* These take a legal instruction on physical registers, or the first of a dual-issue pair with the second after it.
 * A symbol operand is the last word (the last two, if it has 64 bits on gfx1250), and is written as 0. Sizes are in
 * 32-bit words. */
unsigned encoded_words(const Target *target, const Instruction *instruction);
unsigned encode_instruction(const Target *target, const Instruction *instruction,
                            uint32_t words[MOST_INSTRUCTION_WORDS]);

/* Without indentation or newline, as llvm-mc reads it. `symbol` is the text of a symbol operand or a branch's label,
 * and may be empty. Virtual registers are printed too, for listings of the machine form. */
void print_instruction(Buffer *text, const Target *target, const Instruction *instruction, String symbol);

/* Finds opcodes by number. It lives in the arena. */
typedef struct Decoder Decoder;
Decoder *decoder_create(Arena *arena, const Target *target);

/* Returns the words read, or 0 if they are no instruction. Only a dual-issue pair fills decoded[1]. */
unsigned decode_instruction(const Decoder *decoder, const uint32_t *words, size_t available, Instruction decoded[2]);

/* Reads one line without its comment or label, and fails at the location if it is no legal instruction. A branch's
 * label or a symbol operand's text goes to `symbol`. Returns the number of instructions, 2 for a dual-issue pair. */
unsigned parse_instruction(const Target *target, String line, Instruction parsed[2], String *symbol, Failure *failure,
                           Location location);
