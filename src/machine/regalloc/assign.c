/* Gives registers to the operands of each instruction of a block, moving and reloading units to suit it. */
#include "isa/legality.h"
#include "machine/regalloc/allocator.h"

void append_move(Allocator *allocator, InstructionList *list, uint32_t unit, unsigned to, unsigned from)
{
    note_used(allocator, to, 1);
    allocator->has_moved = true;
    append_operation(allocator->mir, list, P_COPY, unit_operand(allocator, unit, to),
                     OPERANDS(unit_operand(allocator, unit, from)));
}

/* Moves the register's owner to one that is not locked, or else evicts it. */
static void displace(Allocator *allocator, unsigned reg)
{
    uint32_t unit = allocator->owners[reg];
    if (!unit)
        return;
    if (!count_free(allocator, &allocator->locked))
        make_room(allocator, &allocator->locked);
    unsigned refuge = find_free_register(allocator, unit, &allocator->locked);
    if (refuge == NO_REGISTER) {
        evict(allocator, reg);
        return;
    }
    if (allocator->output)
        append_move(allocator, allocator->output, unit, refuge, reg);
    note_used(allocator, refuge, 1);
    allocator->has_moved = true;
    release(allocator, reg);
    occupy(allocator, unit, refuge);
}

void clear_window(Allocator *allocator, unsigned first, unsigned size)
{
    mark_registers(&allocator->locked, first, size);
    for (unsigned reg = first; reg < first + size; reg++)
        if (UNLIKELY(allocator->owners[reg]))
            displace(allocator, reg);
}

void gather(Allocator *allocator, Operand operand, unsigned first, bool copies)
{
    const RegisterMask in_use = allocator->locked;
    mark_registers(&allocator->locked, first, operand.size);
    for (unsigned i = 0; i < operand.size; i++)
        if (copies || allocator->owners[first + i] != unit_of(allocator->mir, operand, i))
            displace(allocator, first + i);
    for (unsigned i = 0; i < operand.size; i++) {
        uint32_t unit = unit_of(allocator->mir, operand, i);
        unsigned from = allocator->units[unit].reg, to = first + i;
        if (from == to)
            continue;
        if (from == NO_REGISTER)
            reload_unit(allocator, allocator->output, unit, to);
        else
            append_move(allocator, allocator->output, unit, to, from);
        bool is_read_there = from != NO_REGISTER && (bit_test(in_use.words, from) || from - first < operand.size);
        if (copies || is_read_there)
            continue;
        if (from != NO_REGISTER)
            release(allocator, from);
        occupy(allocator, unit, to);
    }
    note_used(allocator, first, operand.size);
}

static inline bool is_in_place(const Allocator *allocator, Operand operand, unsigned first)
{
    if (first == NO_REGISTER || operand.size == 1)
        return first != NO_REGISTER;
    if (first % register_alignment(allocator->mir->target, allocator->kind, operand.size) ||
        first + operand.size > allocator->file_size)
        return false;
    for (unsigned i = 1; i < operand.size; i++)
        if (allocator->owners[first + i] != unit_of(allocator->mir, operand, i))
            return false;
    return true;
}

static inline bool place_source(Allocator *allocator, Operand *source)
{
    unsigned first = allocator->units[source->size == 1 ? source->value : unit_of(allocator->mir, *source, 0)].reg;
    if (UNLIKELY(!is_in_place(allocator, *source, first))) {
        first = choose_for_use(allocator, *source, &allocator->locked);
        if (first == NO_REGISTER)
            return false;
        gather(allocator, *source, first, false);
    }
    mark_registers(&allocator->locked, first, source->size);
    source->reg = allocator->first_register + first;
    return true;
}

static bool dies_here(const Allocator *allocator, Operand operand)
{
    for (unsigned i = 0; i < operand.size; i++)
        if (!allocator->units[unit_of(allocator->mir, operand, i)].is_dying)
            return false;
    return true;
}

static bool overlaps_locked(const Allocator *allocator, Operand operand)
{
    for (unsigned i = 0; i < operand.size; i++) {
        unsigned reg = allocator->units[unit_of(allocator->mir, operand, i)].reg;
        if (reg != NO_REGISTER && bit_test(allocator->locked.words, reg))
            return true;
    }
    return false;
}

/* The instruction overwrites a tied source, so one that lives on is copied first, to where the result should be. */
bool place_tied_source(Allocator *allocator, Operand *source, Operand definition)
{
    bool is_given = is_fixed(allocator, definition);
    if (!is_given && dies_here(allocator, *source) && !overlaps_locked(allocator, *source))
        return place_source(allocator, source);
    unsigned first = is_given ? definition.reg - allocator->first_register
                              : choose_for_definition(allocator, definition, NO_REGISTER, &allocator->locked);
    if (first == NO_REGISTER)
        return false;
    gather(allocator, *source, first, !is_given);
    source->reg = allocator->first_register + first;
    return true;
}

static void clear_registers(Allocator *allocator, const RegisterMask *cleared)
{
    merge_registers(&allocator->locked, *cleared);
    for (unsigned word = 0; word < allocator->file_words; word++)
        for (uint64_t bits = cleared->words[word] & allocator->occupied.words[word]; bits; bits &= bits - 1)
            displace(allocator, 64 * word + trailing_zeros(bits));
}

/* Inline assembly may write its clobbers and early outputs before it has read its inputs. */
static void clear_early_registers(Allocator *allocator, Instruction *instruction)
{
    RegisterMask early = instruction->opcode == P_CALL ? (RegisterMask){0} : clobbers_of(allocator, instruction);
    for (unsigned word = 0; word < allocator->file_words; word++)
        for (uint64_t bits = early.words[word]; bits; bits &= bits - 1)
            note_used(allocator, 64 * word + trailing_zeros(bits), 1);
    for (unsigned i = 0; i < instruction->definition_count; i++) {
        Operand definition = definitions_of(instruction)[i];
        if (is_fixed(allocator, definition) && is_written_early(instruction, i) && !source_tied_to(instruction, i))
            mark_registers(&early, definition.reg - allocator->first_register, definition.size);
    }
    clear_registers(allocator, &early);
}

static void place_fixed_sources(Allocator *allocator, Instruction *instruction)
{
    Operand *sources = sources_of(instruction);
    clear_early_registers(allocator, instruction);
    for (unsigned i = 0; i < instruction->source_count; i++)
        if (is_fixed(allocator, sources[i])) {
            /* A value that outlives a call stays where the call will not touch it. */
            unsigned first = sources[i].reg - allocator->first_register;
            bool copies = instruction->opcode == P_CALL && !dies_here(allocator, sources[i]) &&
                          allocator->owners[first] != unit_of(allocator->mir, sources[i], 0);
            gather(allocator, sources[i], first, copies);
        }
}

/* False if the sources that were placed first leave no window for a later one. */
static bool place_sources(Allocator *allocator, Instruction *instruction)
{
    Operand *sources = sources_of(instruction), *definitions = definitions_of(instruction);
    for (unsigned i = 0; (instruction->tied || instruction->marks & MARK_LONG) && i < instruction->definition_count;
         i++) {
        Operand *tied = source_tied_to(instruction, i);
        if (tied && is_unplaced(allocator, *tied) && is_allocated_here(allocator, definitions[i]) &&
            !(instruction->marks & MARK_UPDATES) && !place_tied_source(allocator, tied, definitions[i]))
            return false;
    }
    for (unsigned i = 0; i < instruction->source_count; i++)
        if (is_unplaced(allocator, sources[i]) && !place_source(allocator, &sources[i]))
            return false;
    /* An update is of one mask, by at most two others, and there are always registers for three. */
    if (instruction->marks & MARK_UPDATES && is_unplaced(allocator, definitions[0]))
        place_source(allocator, &definitions[0]);
    return true;
}

/* The register of a source that is worth sharing with the result. */
static unsigned hint_for(const Allocator *allocator, const Instruction *instruction)
{
    int index = sharing_source(instruction);
    if (index < 0 && (instruction->opcode == S_ADD_I32 || instruction->opcode == S_MUL_I32))
        index = is_constant(instruction->sources[0]);
    return index >= 0 && is_allocated_here(allocator, instruction->sources[index])
               ? instruction->sources[index].reg - allocator->first_register
               : NO_REGISTER;
}

/* A window for a definition, beyond the hard limit if need be. */
static inline unsigned demand_window(Allocator *allocator, Operand definition, unsigned hint,
                                     const RegisterMask *barred)
{
    unsigned first;
    while ((first = choose_for_definition(allocator, definition, hint, barred)) == NO_REGISTER)
        exceed_hard_limit(allocator);
    return first;
}

static void place_definition(Allocator *allocator, Instruction *instruction, unsigned index, RegisterMask *barred)
{
    Operand *definition = &definitions_of(instruction)[index], *tied = source_tied_to(instruction, index);
    unsigned first;
    if (tied && is_allocated_here(allocator, *tied))
        first = tied->reg - allocator->first_register;
    else if (definition->reg != REGISTER_UNASSIGNED)
        first = definition->reg - allocator->first_register;
    else
        first = demand_window(allocator, *definition, index ? NO_REGISTER : hint_for(allocator, instruction), barred);
    clear_window(allocator, first, definition->size);
    mark_registers(barred, first, definition->size);
    define_units(allocator, *definition, first);
    definition->reg = allocator->first_register + first;
    if (tied && is_undefined(*tied))
        *tied = physical_operand(definition->reg, definition->size);
}

static bool has_given_place(const Allocator *allocator, Instruction *instruction, unsigned index)
{
    const Operand *tied = source_tied_to(instruction, index);
    return definitions_of(instruction)[index].reg != REGISTER_UNASSIGNED ||
           (tied && is_allocated_here(allocator, *tied));
}

enum { COOLING_TIME = 16 };

/* Keeps new values out of a free register for a while. */
static void cool(Allocator *allocator, unsigned reg, unsigned time)
{
    bit_set(allocator->cooling.words, reg);
    allocator->cooling_until = MAXIMUM(allocator->cooling_until, allocator->position + time);
}

/* After a page fault the hardware runs a whole group of accesses again. Overwriting the sources of one would force a
 * later pass to break the group or to wait. */
static bool is_replayable(const Allocator *allocator, const Instruction *instruction)
{
    unsigned cost = describe(instruction->opcode)->cost;
    return (cost == COST_VECTOR_MEMORY || cost == COST_SCALAR_MEMORY) &&
           (instruction->definition_count || target_has(allocator->mir->target, FEATURE_REPLAY_COUNTER));
}

static inline void release_unused(Allocator *allocator, const Instruction *instruction, Operand definition)
{
    FOR_EACH_UNIT (unit, allocator->mir, definition) {
        if (LIKELY(!allocator->units[unit].is_unused_here))
            continue;
        if (describe(instruction->opcode)->flags & LOADS)
            cool(allocator, allocator->units[unit].reg, COOLING_TIME);
        release(allocator, allocator->units[unit].reg);
    }
}

/* Definitions whose registers are already decided go first, so that the others keep clear of them. */
static void place_definitions(Allocator *allocator, Instruction *instruction)
{
    Operand *definitions = definitions_of(instruction);
    RegisterMask barred =
        instruction->marks & MARK_EARLY_CLOBBER ? allocator->locked : clobbers_of(allocator, instruction);
    unsigned first = (instruction->marks & MARK_UPDATES) != 0, count = instruction->definition_count;
    for (unsigned i = first; count > 1 && i < count; i++)
        if (is_allocated_here(allocator, definitions[i]) && has_given_place(allocator, instruction, i))
            place_definition(allocator, instruction, i, &barred);
    for (unsigned i = first; i < count; i++)
        if (is_allocated_here(allocator, definitions[i]) && (count == 1 || definitions[i].reg == REGISTER_UNASSIGNED))
            place_definition(allocator, instruction, i, &barred);
    for (unsigned i = first; i < count; i++)
        if (is_allocated_here(allocator, definitions[i]))
            release_unused(allocator, instruction, definitions[i]);
}

/* The common case: one result, which may go anywhere. */
static inline void place_plain_definition(Allocator *allocator, Instruction *instruction)
{
    static const RegisterMask none;
    Operand *definition = &instruction->definitions[0];
    unsigned first = demand_window(allocator, *definition, hint_for(allocator, instruction), &none);
    if (definition->size > 1 || allocator->owners[first])
        clear_window(allocator, first, definition->size);
    define_units(allocator, *definition, first);
    definition->reg = allocator->first_register + first;
    release_unused(allocator, instruction, *definition);
}

/* Any register will do for a source that is undefined. */
static void place_undefined_sources(Allocator *allocator, Instruction *instruction)
{
    Operand *sources = sources_of(instruction);
    for (unsigned i = 0; i < instruction->source_count; i++) {
        if (sources[i].kind != allocator->kind || sources[i].value)
            continue;
        if (instruction->opcode == P_COPY && sources[i].reg == REGISTER_UNASSIGNED)
            instruction->opcode = P_UNDEFINED;
        if (sources[i].reg == REGISTER_UNASSIGNED)
            sources[i].reg = allocator->first_register;
        if (sources[i].reg - allocator->first_register < allocator->file_size)
            note_used(allocator, sources[i].reg - allocator->first_register, sources[i].size);
    }
}

static inline void assign_instruction(Allocator *allocator, Instruction *instruction)
{
    uint32_t survivors = allocator->deaths.count;
    const Death *deaths = allocator->deaths.items;
    for (; deaths[survivors - 1].position == allocator->position; survivors--)
        allocator->units[deaths[survivors - 1].unit].is_dying = true;
    empty_mask(allocator, &allocator->locked);
    if (allocator->position > allocator->cooling_until)
        empty_mask(allocator, &allocator->cooling);
    bool has_fixed = allocator->touches[allocator->position] == TOUCHES_FIXED_REGISTERS;
    RegisterMask fixed;
    if (has_fixed) {
        place_fixed_sources(allocator, instruction);
        fixed = allocator->locked;
    }
    if (UNLIKELY(!place_sources(allocator, instruction) || (instruction->marks & (MARK_EARLY_CLOBBER | MARK_LONG) &&
                                                            !definitions_have_room(allocator, instruction)))) {
        pack_operands(allocator, instruction, has_fixed ? fixed : (RegisterMask){0});
        has_fixed = true;
    }
    bool may_be_replayed = allocator->avoids_replays && is_replayable(allocator, instruction);
    while (allocator->deaths.count > survivors) {
        UnitState *dead = &allocator->units[deaths[--allocator->deaths.count].unit];
        dead->is_dying = false;
        if (dead->reg == NO_REGISTER)
            continue;
        if (may_be_replayed)
            cool(allocator, dead->reg, target_has(allocator->mir->target, FEATURE_REPLAY_COUNTER) ? COOLING_TIME : 1);
        release(allocator, dead->reg);
    }
    if (instruction->opcode == P_CALL && ((LongInstruction *)instruction)->clobbers)
        clear_registers(allocator, &allocator->calls.items[--allocator->calls.count].clobbered);
    if (has_fixed || instruction->definition_count > 1 || instruction->tied ||
        instruction->marks & (MARK_UPDATES | MARK_EARLY_CLOBBER))
        place_definitions(allocator, instruction);
    else if (instruction->definition_count && is_allocated_here(allocator, instruction->definitions[0]))
        place_plain_definition(allocator, instruction);
    if (has_fixed)
        place_undefined_sources(allocator, instruction);
}

void assign_instructions(Allocator *allocator)
{
    MirFunction *mir = allocator->mir;
    InstructionList *list = &mir_block(mir, allocator->block)->instructions, before = {0}, rewritten = {0};
    allocator->output = &before;
    allocator->reloaded_until = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        Instruction *instruction = list->items[i];
        if (UNLIKELY(allocator->spiller) && allocator->spills_to_memory)
            reload_ahead(allocator, list, i);
        if (allocator->touches[++allocator->position]) {
            assign_instruction(allocator, instruction);
            allocator->blocks[allocator->block].has_leftovers |= is_leftover(instruction);
        }
        if (LIKELY(!before.count && !rewritten.count))
            continue;
        if (!rewritten.count) {
            VECTOR_RESERVE(mir->arena, &rewritten, list->count + list->count / 8 + 8);
            memcpy(rewritten.items, list->items, i * sizeof(Instruction *));
            rewritten.count = i;
        }
        FOR_EACH (added, &before)
            VECTOR_PUSH(mir->arena, &rewritten, *added);
        VECTOR_PUSH(mir->arena, &rewritten, instruction);
        before.count = 0;
    }
    if (rewritten.count)
        *list = rewritten;
    allocator->output = NULL;
}
