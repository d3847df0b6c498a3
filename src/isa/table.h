/* The instruction table: one row for each operation, with its opcode number in each family. */
#pragma once

#include "isa/instruction.h"

typedef enum {
    FORMAT_PSEUDO, /* the compiler's own, never encoded */
    FORMAT_SOP1,
    FORMAT_SOP2,
    FORMAT_SOPK,
    FORMAT_SOPC,
    FORMAT_SOPP,
    FORMAT_SMEM,
    FORMAT_VALU, /* VOP1, VOP2, VOPC or VOP3: which of them differs between families */
    FORMAT_VOP3P,
    FORMAT_LDS,
    FORMAT_FLAT,
    FORMAT_GLOBAL,
    FORMAT_SCRATCH,
    FORMAT_BUFFER,
    FORMAT_TYPED_BUFFER,
    FORMAT_IMAGE,
} Format;

/* What an operand holds, which decides its size, its inline constants and its modifiers. */
typedef enum {
    HOLDS_NOTHING,
    HOLDS_B16,
    HOLDS_B32,
    HOLDS_B64,
    HOLDS_F16,
    HOLDS_BF16,
    HOLDS_F32,
    HOLDS_F64,
    HOLDS_PACKED_B16,
    HOLDS_PACKED_F16,
    HOLDS_PACKED_BF16,
    HOLDS_PACKED_B32,
    HOLDS_PACKED_F32,
    HOLDS_MIXED,
    HOLDS_MASK,
    HOLDS_TUPLE,
} OperandType;

typedef struct {
    uint8_t type;
    uint8_t size;    /* in registers; 0 if the wave size or the instruction's fields decide */
    uint8_t accepts; /* a bit for each OperandKind that some encoding takes here */
} OperandDescription;

typedef enum {
    COMMUTES = 1 << 0, /* sources 0 and 1 can trade places */
    READS_SCC = 1 << 1,
    WRITES_SCC = 1 << 2,
    WRITES_EXEC = 1 << 3,
    READS_M0 = 1 << 4,
    ACCUMULATES = 1 << 5, /* source 2 shares the definition's registers */
    LOADS = 1 << 6,
    STORES = 1 << 7,      /* an atomic does both */
    HAS_EFFECTS = 1 << 8, /* beyond its operands and memory: it keeps its place, and is never dead */
    BRANCHES = 1 << 9,
    CROSSES_LANES = 1 << 10,
    IS_COMPARE = 1 << 11,
    IS_TRANSCENDENTAL = 1 << 12,
    IS_MATRIX = 1 << 13,
    IS_DOT_PRODUCT = 1 << 14,
    TAKES_CLAMP = 1 << 15,
    TAKES_OUTPUT_MODIFIER = 1 << 16,
    IGNORES_EXEC = 1 << 17, /* v_readlane and v_writelane */
} InstructionFlag;

typedef enum {
    COST_SCALAR,
    COST_FULL_RATE,
    COST_HALF_RATE,
    COST_QUARTER_RATE,
    COST_TRANSCENDENTAL,
    COST_DOUBLE,
    COST_MATRIX,
    COST_SCALAR_MEMORY,
    COST_LDS,
    COST_VECTOR_MEMORY,
    COST_CONTROL,
} CostClass;

typedef struct {
    uint32_t flags;
    uint8_t format, cost;
    uint8_t definition_count, source_count;
    uint16_t swapped; /* the opcode that does the same with sources 0 and 1 traded (itself if it commutes), or 0 */
    OperandDescription definitions[MOST_DEFINITIONS], sources[MOST_SOURCES];
} Description;

/* Opcode 0 is OPCODE_NONE. */
extern const Description descriptions[OPCODE_COUNT];

static inline const Description *describe(unsigned opcode)
{
    return &descriptions[opcode];
}

bool has_opcode(const Target *target, Opcode opcode);
const char *opcode_mnemonic(const Target *target, Opcode opcode); /* its canonical name, if the target lacks it */
Opcode opcode_by_mnemonic(const Target *target, String mnemonic);
