/* The hints that change only speed: s_clause keeps neighbouring accesses together, and s_delay_alu tells the hardware
 * of a recent result, so that it can run another wave instead of stalling the pipeline. Both look within a block. */
#include "machine/finish/stream.h"

enum { LONGEST_CLAUSE = 32, VALU_DEPTH = 4, TRANS_DEPTH = 3, LONGEST_SKIP = 5, TRACKED_REGISTERS = 512 };
enum { UNIT_SHIFT = 30 };
enum { DELAY_FIRST_TRANS = 4, DELAY_SALU = 9, DELAY_SKIP_SHIFT = 4, DELAY_SECOND_SHIFT = 7 };

typedef enum { UNIT_VALU, UNIT_TRANS, UNIT_SALU, UNIT_COUNT } ExecutionUnit;

typedef struct {
    MirFunction *mir;
    InstructionList output;
    uint32_t issued[UNIT_COUNT];         /* serial numbers, which have their unit in the top bits */
    uint32_t ready[UNIT_COUNT];          /* results up to this one are known to be ready */
    uint32_t writers[TRACKED_REGISTERS]; /* serial numbers too */
    uint32_t open_delay;                 /* one more than the place of a delay that has room for another, or 0 */
} Hinter;

/* Accesses of the same kind can share a clause. 0 is for those that cannot. */
static unsigned clause_kind(const Target *target, const Instruction *instruction)
{
    const Description *description = describe(instruction->opcode);
    unsigned access = description->flags & (LOADS | STORES);
    if (description->format == FORMAT_SMEM)
        return access == LOADS;
    bool replays_whole = target_has(target, FEATURE_XNACK_REPLAY) && !target_has(target, FEATURE_REPLAY_COUNTER);
    if (!is_vector_memory(description) || description->format >= FORMAT_IMAGE || replays_whole ||
        instruction->marks & MARK_FIXED)
        return 0;
    bool is_allowed = access == LOADS || (access == STORES && target_has(target, FEATURE_STORE_CLAUSES));
    return is_allowed ? access | (description->format == FORMAT_FLAT) : 0;
}

/* Returns the instructions that the clause holds, at least one. */
static unsigned add_clause(Hinter *hinter, Instruction *const *first, uint32_t available)
{
    unsigned kind = clause_kind(hinter->mir->target, *first), length = 1;
    while (kind && length < MINIMUM(available, LONGEST_CLAUSE) &&
           clause_kind(hinter->mir->target, first[length]) == kind)
        length++;
    if (length > 1)
        VECTOR_PUSH(hinter->mir->scratch, &hinter->output, new_instruction(hinter->mir, S_CLAUSE, (int32_t)length - 1));
    return length;
}

static void add_delay(Hinter *hinter, unsigned delay)
{
    unsigned skip = hinter->output.count - hinter->open_delay;
    if (hinter->open_delay && skip <= LONGEST_SKIP) {
        hinter->output.items[hinter->open_delay - 1]->offset |=
            (int32_t)(skip << DELAY_SKIP_SHIFT | delay << DELAY_SECOND_SHIFT);
        hinter->open_delay = 0;
        return;
    }
    VECTOR_PUSH(hinter->mir->scratch, &hinter->output, new_instruction(hinter->mir, S_DELAY_ALU, (int32_t)delay));
    hinter->open_delay = hinter->output.count;
}

static void add_delays(Hinter *hinter, const Instruction *instruction)
{
    static const uint8_t first_delays[UNIT_COUNT] = {1, DELAY_FIRST_TRANS + 1, DELAY_SALU};
    uint32_t chosen = 0; /* the latest writer that is still at work, on the last unit that has one */
    FOR_EACH_HALF (half, instruction) {
        for (unsigned i = 0; i < half->source_count; i++) {
            uint32_t writer = hinter->writers[half->sources[i].reg % TRACKED_REGISTERS];
            bool is_at_work = writer > hinter->ready[writer >> UNIT_SHIFT] && is_register(half->sources[i]);
            chosen = MAXIMUM(chosen, is_at_work ? writer : 0);
        }
    }
    if (!chosen)
        return;
    ExecutionUnit unit = chosen >> UNIT_SHIFT;
    add_delay(hinter, first_delays[unit] + hinter->issued[unit] - chosen);
    hinter->ready[unit] = chosen;
}

static inline void note_results(Hinter *hinter, const Instruction *instruction, ExecutionUnit unit)
{
    static const uint8_t depths[UNIT_COUNT] = {VALU_DEPTH, TRANS_DEPTH, 1};
    uint32_t writer = ++hinter->issued[unit];
    hinter->ready[unit] = MAXIMUM(hinter->ready[unit], writer - depths[unit]);
    FOR_EACH_HALF (half, instruction)
        for (unsigned i = 0; i < half->definition_count; i++)
            for (unsigned reg = half->definitions[i].reg, end = reg + half->definitions[i].size; reg < end; reg++)
                hinter->writers[reg % TRACKED_REGISTERS] = writer;
    if (unit != UNIT_SALU)
        hinter->ready[UNIT_SALU] = hinter->issued[UNIT_SALU];
}

static void forget_results(Hinter *hinter)
{
    memcpy(hinter->ready, hinter->issued, sizeof hinter->ready);
}

static void follow_results(Hinter *hinter, const Instruction *instruction)
{
    const Description *description = describe(instruction->opcode);
    if (is_vector_arithmetic(description)) {
        if (!(description->flags & IS_MATRIX))
            add_delays(hinter, instruction);
        note_results(hinter, instruction, description->flags & IS_TRANSCENDENTAL ? UNIT_TRANS : UNIT_VALU);
    } else if (instruction->opcode == S_WAITCNT_DEPCTR || is_call_or_return(instruction)) {
        hinter->open_delay = 0;
        if (!(instruction->offset >> 12))
            forget_results(hinter);
    } else if (instruction->opcode == S_SET_VGPR_MSB) {
        hinter->open_delay = 0; /* the hardware may or may not count it among those that a delay skips */
    } else if (instruction->definition_count) {
        note_results(hinter, instruction, UNIT_SALU);
    }
}

static void hint_block(Hinter *hinter, MirBlock *block)
{
    const InstructionList *list = &block->instructions;
    bool has_delays = target_has(hinter->mir->target, FEATURE_DELAY_HINTS);
    hinter->output.count = hinter->open_delay = 0;
    VECTOR_RESERVE(hinter->mir->scratch, &hinter->output, 2 * list->count); /* each gets at most one hint */
    forget_results(hinter);
    for (uint32_t i = 0, clause_end = 0; i < list->count; i++) {
        Instruction *instruction = list->items[i];
        bool is_access = is_memory(describe(instruction->opcode));
        if (!is_access && has_delays) {
            follow_results(hinter, instruction);
        } else if (is_access && i >= clause_end) {
            clause_end = i + add_clause(hinter, list->items + i, list->count - i);
            forget_results(hinter);
        }
        hinter->output.items[hinter->output.count++] = instruction;
    }
    if (hinter->output.count != list->count)
        copy_instructions(hinter->mir->arena, &block->instructions, &hinter->output);
}

void add_issue_hints(MirFunction *mir)
{
    Hinter hinter = {.mir = mir};
    for (ExecutionUnit unit = 0; unit < UNIT_COUNT; unit++)
        hinter.issued[unit] = (uint32_t)unit << UNIT_SHIFT | VALU_DEPTH;
    FOR_EACH_MIR_BLOCK (id, mir)
        hint_block(&hinter, mir_block(mir, id));
}
