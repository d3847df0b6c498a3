/* Proves an allocation right, as regalloc2's checker does: it follows which value each register and slot holds along
 * every path, and sees that each operand reads its own. It trusts nothing of the allocator's but where phis are. */
#include "regalloc/allocator.h"

/* A unit; or a constant's bits with this flag, since equal constants serve alike; or 0 for nothing known. */
typedef uint64_t Content;
#define CONSTANT_CONTENT (UINT64_C(1) << 32)

typedef struct {
    const Allocator *allocator;
    uint32_t places; /* the registers, then the slots */
    Content **at_entry;
    BlockId block;
    bool changed, reports;
} Checker;

static Content content_of(const Checker *checker, uint32_t unit)
{
    const UnitState *state = &checker->allocator->units[unit];
    return state->is_constant && !state->is_undefined ? CONSTANT_CONTENT | state->constant : unit;
}

static void expect(const Checker *checker, Content found, uint32_t unit, const char *reader)
{
    if (checker->reports && found != content_of(checker, unit) && !checker->allocator->units[unit].is_undefined)
        fail_bug(checker->allocator->scratch->failure, "in block %u, %s does not find unit %u where it looks",
                 checker->block, reader, unit);
}

/* Older values of the unit, from a loop's last round, are no longer it. */
static void define(const Checker *checker, Content *contents, uint32_t place, uint32_t unit)
{
    const Allocator *allocator = checker->allocator;
    if (allocator->units[unit].is_mutable || !allocator->touches[allocator->units[unit].defined_at])
        for (uint32_t i = 0; i < checker->places; i++)
            contents[i] = contents[i] == unit ? 0 : contents[i];
    contents[place] = content_of(checker, unit);
}

/* For a value that is undefined here, whatever its slot holds is right. */
static void assume_stored(const Checker *checker, Content *contents, uint32_t unit)
{
    const Spiller *spiller = checker->allocator->spiller;
    if (spiller && spiller->units[unit].slot)
        contents[FILE_SIZE + slot_number(checker->allocator, spiller->units[unit].slot)] = unit;
}

/* Follows an instruction that allocation added, or returns false. */
static bool follow_move(const Checker *checker, Content *contents, const Instruction *instruction)
{
    const Allocator *allocator = checker->allocator;
    Operand to = instruction->definitions[0], from = instruction->sources[0];
    unsigned target = to.reg - allocator->first_register, origin = from.reg - allocator->first_register;
    if (spilled_operand(instruction).kind == allocator->kind) {
        if (instruction->opcode == P_SPILL)
            contents[FILE_SIZE + instruction->offset] = contents[origin];
        else
            contents[target] = contents[FILE_SIZE + instruction->offset];
        return true;
    }
    if (to.kind != allocator->kind)
        return false;
    if (instruction->opcode == V_SWAP_B32 && !to.value) {
        Content swapped = contents[target];
        contents[target] = contents[origin];
        contents[origin] = swapped;
    } else if (instruction->opcode == P_COPY && is_virtual(from) && from.value == to.value) {
        contents[target] = contents[origin];
    } else if (instruction->opcode == P_COPY && !to.value && is_constant(from) && to.size == 1 && target < FILE_SIZE) {
        contents[target] = CONSTANT_CONTENT | from.value;
    } else {
        return false;
    }
    return true;
}

static void read_operand(const Checker *checker, const Content *contents, Operand operand, const Instruction *reader)
{
    const Allocator *allocator = checker->allocator;
    for (unsigned i = 0; is_allocated_here(allocator, operand) && i < operand.size; i++)
        expect(checker, contents[operand.reg - allocator->first_register + i], unit_of(allocator->mir, operand, i),
               opcode_mnemonic(allocator->mir->target, reader->opcode));
}

static void follow_instruction(const Checker *checker, Content *contents, Instruction *instruction)
{
    const Allocator *allocator = checker->allocator;
    if (follow_move(checker, contents, instruction))
        return;
    for (unsigned i = 0; i < instruction->source_count; i++)
        read_operand(checker, contents, sources_of(instruction)[i], instruction);
    if (instruction->marks & MARK_UPDATES)
        read_operand(checker, contents, instruction->definitions[0], instruction);
    const RegisterSet *clobbers = instruction->marks & MARK_LONG ? ((LongInstruction *)instruction)->clobbers : NULL;
    for (unsigned reg = 0; clobbers && reg < FILE_SIZE; reg++)
        if (bit_test(clobbers->words, allocator->first_register + reg))
            contents[reg] = 0;
    for (unsigned i = 0; i < instruction->definition_count; i++) {
        Operand definition = definitions_of(instruction)[i];
        for (unsigned j = 0; definition.kind == allocator->kind && j < definition.size; j++) {
            unsigned place = definition.reg - allocator->first_register + j;
            if (place < FILE_SIZE)
                define(checker, contents, place, definition.value ? definition.value + j : 0);
            if (instruction->opcode == P_UNDEFINED)
                assume_stored(checker, contents, definition.value + j);
        }
    }
}

static void follow_list(const Checker *checker, Content *contents, const InstructionList *list)
{
    FOR_EACH (instruction, list)
        follow_instruction(checker, contents, *instruction);
}

static uint32_t place_of_phi(const Allocator *allocator, BlockId block, uint32_t unit)
{
    FOR_EACH (resident, &allocator->blocks[block].at_entry)
        if (resident->unit == unit)
            return resident->reg;
    return FILE_SIZE + slot_number(allocator, allocator->spiller->units[unit].slot);
}

static void follow_phis(const Checker *checker, Content *contents, BlockId block, uint32_t index)
{
    const Allocator *allocator = checker->allocator;
    for (unsigned defines = 0; defines < 2; defines++)
        FOR_EACH (phi, &mir_block(allocator->mir, block)->phis)
            for (unsigned i = 0; is_allocated_here(allocator, phi->result) && i < phi->result.size; i++) {
                uint32_t unit = phi->result.value + i;
                if (!allocator->units[unit].end)
                    continue;
                uint32_t place = place_of_phi(allocator, block, unit);
                if (defines)
                    define(checker, contents, place, unit);
                else if (phi->sources[index].value)
                    expect(checker, contents[place], unit_of(allocator->mir, phi->sources[index], i), "a phi");
            }
}

/* A value that the wave may reach without passing its definition is taken as defined on that way too. */
static void assume_bypassed(const Checker *checker, Content *contents, BlockId block)
{
    const Allocator *allocator = checker->allocator;
    for (uint32_t unit = 1; unit < allocator->liveness->unit_count; unit++)
        if (parked_until(allocator->liveness, unit) &&
            allocator->units[unit].defined_at > allocator->blocks[checker->block].end &&
            allocator->units[unit].defined_at < allocator->blocks[block].start)
            assume_stored(checker, contents, unit);
    FOR_EACH (unit, live_in(allocator, block)) {
        if (allocator->units[*unit].defined_at < allocator->blocks[checker->block].end)
            continue;
        FOR_EACH (resident, &allocator->blocks[block].at_entry)
            if (resident->unit == *unit)
                contents[resident->reg] = content_of(checker, *unit);
        assume_stored(checker, contents, *unit);
    }
}

static void meet(Checker *checker, const Content *contents, BlockId block)
{
    Content *known = checker->at_entry[block];
    if (!known) {
        checker->at_entry[block] =
            arena_copy(checker->allocator->scratch, contents, checker->places * sizeof *contents);
        return;
    }
    for (uint32_t i = 0; i < checker->places; i++)
        if (known[i] && known[i] != contents[i]) {
            known[i] = 0;
            checker->changed |= block <= checker->block;
        }
}

static void follow_block(Checker *checker, Content *contents, Content *on_edge)
{
    const Allocator *allocator = checker->allocator;
    const MirBlock *block = mir_block(allocator->mir, checker->block);
    memcpy(contents, checker->at_entry[checker->block], checker->places * sizeof *contents);
    follow_list(checker, contents, &block->instructions);
    for (unsigned i = 0; i < 2 && block->successors[i]; i++) {
        memcpy(on_edge, contents, checker->places * sizeof *contents);
        follow_list(checker, on_edge, &block->edge_moves[i]);
        follow_phis(checker, on_edge, block->successors[i], allocator->liveness->edge_index[checker->block][i]);
        assume_bypassed(checker, on_edge, block->successors[i]);
        meet(checker, on_edge, block->successors[i]);
    }
}

void check_allocation(const Allocator *allocator, uint32_t slots)
{
    Arena *scratch = allocator->scratch;
    uint32_t blocks = allocator->mir->blocks.count;
    Checker checker = {allocator, FILE_SIZE + slots, NEW_ZEROS(scratch, Content *, blocks), .changed = true};
    Content *contents = NEW_ARRAY(scratch, Content, 2 * checker.places);
    checker.at_entry[ENTRY_BLOCK] = NEW_ZEROS(scratch, Content, checker.places);
    while (!checker.reports) {
        checker.reports = !checker.changed;
        checker.changed = false;
        for (checker.block = ENTRY_BLOCK; checker.block < blocks; checker.block++)
            if (checker.at_entry[checker.block])
                follow_block(&checker, contents, contents + checker.places);
    }
}
