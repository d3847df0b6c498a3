/* What the files of instruction selection share.
 *
 * A value is kept as its 32-bit *parts*, each a register, a constant or undefined, so moving bits costs nothing and
 * wide operations fold by halves. The parts also pick the unit: an operation none of whose operands is in a VGPR goes
 * to the scalar unit if that can do it. So a uniform value that only the vector unit can compute stays in a VGPR, and
 * its users follow it there. An i1 is a lane mask, or a scalar comparison that is made wherever it is needed. */
#pragma once

#include "abi/convention.h"
#include "ir/graph.h"
#include "ir/intrinsic.h"
#include "isa/legality.h"
#include "lower/lower.h"

enum { MOST_PARTS = UINT8_MAX };

typedef struct {
    Operand whole; /* unless there are parts; of an i1, its mask once that is made */
    union {
        Operand *parts;
        Operand second_result;
        Instruction *narrow_load; /* of a LOAD that a vector instruction does on 1 or 2 bytes */
    };
    BlockId made_in; /* of a value that floats but takes instructions */
    bool has_parts;
    bool is_ready;       /* false for a floating value, unless it holds in every block */
    bool is_all_or_none; /* a mask whose bits all agree, those of inactive lanes too */
    bool is_scalar_test; /* a comparison that the scalar unit makes */
} Selected;

/* What SCC tells at the end of a block so far. */
typedef struct {
    Value condition;
    uint32_t nonzero_unit; /* set if this operand is not zero */
    uint8_t nonzero_size;
    bool is_inverted;
} SccContents;

typedef struct {
    SccContents scc;
    uint16_t hoisted_registers;
    bool knows_accumulators, uses_agprs; /* for those of its phis */
} SelectedBlock;

typedef struct {
    Operand *parts;
    Operand result;
    BlockId block;
} MadeTuple;

typedef struct {
    Function *function;
    MirFunction *mir;
    const Target *target;
    Frame *frame;
    Arena *scratch;
    BlockId block; /* to whose end instructions go; terminators come last of all */
    Location location;
    Instruction *last;
    Selected *values;
    SelectedBlock *blocks;
    IndexVector homes; /* each unit's block, up to the last change of block */
    VECTOR(MadeTuple) tuples;
    IntegerMap tuple_index;
    Operand inputs[INPUT_COUNT]; /* those that have been asked for */
    uint32_t wanted_inputs;
    Value tail_call;
    Operand active_lanes; /* in a run of whole-wave code, those before it */
    bool has_loops, bounds_lds_by_m0;
} Selector;

/* values.c: instructions, parts and registers. */

/* Returns the block that was current. */
BlockId switch_block(Selector *selector, BlockId block);
Instruction *emit(Selector *selector, const Instruction *instruction);
LongInstruction *emit_long(Selector *selector, Opcode opcode, unsigned definitions, unsigned sources);

static inline void move_last_to_front(InstructionList *list)
{
    Instruction *last = VECTOR_LAST(list);
    memmove(list->items + 1, list->items, (list->count - 1) * sizeof *list->items);
    list->items[0] = last;
}

/* Gives the instruction new registers for its results, as its description asks, and returns the first. */
Operand emit_with_results(Selector *selector, Instruction *instruction);
Operand compute(Selector *selector, Opcode opcode, const Operand *sources, size_t count);
#define COMPUTE(selector, opcode, ...) compute(selector, opcode, OPERANDS(__VA_ARGS__))

Instruction *emit_immediate(Selector *selector, Opcode opcode, int32_t immediate);
void write_physical(Selector *selector, unsigned reg, Operand source);
Operand copy_to(Selector *selector, OperandKind kind, Operand source);
Operand tied_source(Selector *selector, Operand source); /* in VGPRs */

Operand read_hardware_register(Selector *selector, unsigned field);
void write_hardware_register(Selector *selector, unsigned field, Operand bits);

_Noreturn void refuse_operation(const Selector *selector, const char *what);

void select_floating(Selector *selector, Value value);

static inline Selected *selected(Selector *selector, Value value)
{
    if (UNLIKELY(!selector->values[value].is_ready))
        select_floating(selector, value);
    return &selector->values[value];
}

/* The usual case of part_of, in line. */
static inline Operand word_of(const Selector *selector, Operand whole, unsigned index)
{
    if (UNLIKELY(!is_virtual(whole) || whole.reg != REGISTER_UNASSIGNED))
        return part_of(selector->mir, whole, index, 1);
    return (Operand){unit_of(selector->mir, whole, index), REGISTER_UNASSIGNED, whole.kind, 1, 0};
}

static inline Operand part(Selector *selector, Value value, unsigned index)
{
    const Selected *found = selected(selector, value);
    if (found->has_parts)
        return found->parts[index];
    return found->whole.size == 1 ? found->whole : word_of(selector, found->whole, index);
}

static inline unsigned size_of(const Selector *selector, Value value)
{
    return register_count(type_of(selector->function, value));
}

static inline Value input_of(const Selector *selector, Value value, unsigned index)
{
    return operand(selector->function, value, index);
}

static inline bool is_value(Operand operand, uint32_t bits)
{
    return operand.kind == OPERAND_CONSTANT && operand.value == bits;
}

static inline void define(Selector *selector, Value value, Operand whole)
{
    selector->values[value] = (Selected){.whole = whole, .is_ready = true};
}

void define_parts(Selector *selector, Value value, const Operand *parts, size_t count);
unsigned get_parts(Selector *selector, Value value, Operand *parts);
bool is_scalar(Selector *selector, Value value); /* no part is in a vector register */

/* Shared with earlier requests, and made before a loop if it can be. Vector parts that are wanted in SGPRs must be
 * uniform. One part that is wanted in a VGPR stays as it is: fold_operands copies it if it must. */
Operand in_registers(Selector *selector, OperandKind kind, const Operand *parts, size_t count);
Operand value_in(Selector *selector, OperandKind kind, Value value);
Operand first_lane(Selector *selector, Value value); /* a constant, or SGPRs; the value need not be uniform */

/* The parts as a source of the instruction: a constant, or registers of whichever kind they are. */
Operand as_source(Selector *selector, Instruction *instruction, const Operand *parts, size_t count);
Operand plain_source(Selector *selector, Instruction *instruction, Value value);
