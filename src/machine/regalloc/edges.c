/* The code that turns the map of registers at a block's end into the one at its successor's start.
 *
 * All the transfers of an edge must seem to happen at once, so each place is read before it is overwritten: first come
 * the stores, then the moves between registers, and last the loads. Moves that form a cycle, such as v0 <- v1 with
 * v1 <- v0, use swaps, a free register or a spare slot. */
#include "machine/regalloc/allocator.h"

static bool is_critical(const MirFunction *mir, BlockId from, BlockId to)
{
    return from < to && mir_block(mir, from)->successors[1];
}

/* Whether the phi cannot simply take over the source's register: the source is still live in the block, or another phi
 * has taken it over on this edge. The stamps record both. */
static bool outlives_edge(const MirFunction *mir, Operand source, uint32_t *stamps, BlockId block, BlockId predecessor)
{
    uint32_t *stamp = &stamps[unit_of(mir, source, 0)], taken = mir->blocks.count + predecessor;
    if (*stamp == block || *stamp == taken)
        return true;
    *stamp = taken;
    return false;
}

/* Where a phi's source is a constant or another kind of register, the predecessor gets a copy to serve instead. With
 * liveness, so does a source that is sure to need a move on an edge from a branch, where moves cost more. */
void isolate_phi_sources(MirFunction *mir, OperandKind kind, const Liveness *liveness)
{
    uint32_t *stamps = NULL;
    InstructionList copies = {0};
    FOR_EACH_MIR_BLOCK (id, mir) {
        const MirBlock *block = mir_block(mir, id);
        if (!block->phis.count)
            continue;
        if (liveness) {
            stamps = stamps ? stamps : NEW_ZEROS(mir->scratch, uint32_t, mir->units.count);
            FOR_EACH (unit, live_into(liveness, kind, id))
                stamps[*unit] = id;
        }
        for (uint32_t i = 0; i < block->predecessors.count; i++) {
            BlockId predecessor = block->predecessors.items[i];
            copies.count = 0;
            FOR_EACH (phi, &block->phis) {
                Operand source = phi->sources[i];
                if (phi->result.kind != kind || is_undefined(source))
                    continue;
                if (source.kind == phi->result.kind && source.value &&
                    !(liveness && is_critical(mir, predecessor, id) &&
                      outlives_edge(mir, source, stamps, id, predecessor)))
                    continue;
                phi->sources[i] = new_register(mir, phi->result.kind, phi->result.size);
                source.size = phi->result.size;
                append_operation(mir, &copies, P_COPY, phi->sources[i], &source, 1);
            }
            if (copies.count)
                insert_before_terminator(mir, mir_block(mir, predecessor), &copies);
        }
    }
}

/* One value's way along the edge. The two units differ only for a phi. A register of NO_REGISTER means memory. */
typedef struct {
    uint32_t source, destination;
    unsigned from, to;
    SpillSlot from_slot; /* 0 for a constant */
} EdgeTransfer;

typedef struct {
    Allocator *allocator;
    BlockId from, to;
    InstructionList *code;
    VECTOR(EdgeTransfer) transfers;
    uint16_t *at_start, *at_end; /* by unit: one more than its register, or 0 */
    RegisterMask busy;           /* in either map */
    RegisterMask written;
    bool writes_memory;
} EdgeResolver;

static void mark_residents(uint16_t *registers, const Residents *residents, bool is_present)
{
    FOR_EACH (resident, residents)
        registers[resident->unit] = is_present ? resident->reg + 1 : 0;
}

static void add_transfer(EdgeResolver *edge, uint32_t source, uint32_t destination)
{
    Allocator *allocator = edge->allocator;
    unsigned from = (uint16_t)(edge->at_start[source] - 1), to = (uint16_t)(edge->at_end[destination] - 1);
    const UnitState *state = &allocator->units[source];
    if ((from == to && (to != NO_REGISTER || source == destination)) || state->is_undefined ||
        state->defined_at > allocator->blocks[edge->from].end)
        return;
    if (source == destination && to == NO_REGISTER) {
        if (edge->to > edge->from)
            save_unit(allocator, edge->code, edge->from, source, from);
        return;
    }
    SpillSlot slot = from == NO_REGISTER && !state->is_constant ? slot_of(allocator, source) : 0;
    if (to == NO_REGISTER && slot == slot_of(allocator, destination))
        return;
    edge->writes_memory |= to == NO_REGISTER;
    if (to != NO_REGISTER)
        bit_set(edge->written.words, to);
    VECTOR_PUSH(allocator->scratch, &edge->transfers, (EdgeTransfer){source, destination, from, to, slot});
}

static void list_transfers(EdgeResolver *edge, uint32_t index)
{
    Allocator *allocator = edge->allocator;
    FOR_EACH (unit, live_in(allocator, edge->to))
        if (edge->at_start[*unit] != edge->at_end[*unit])
            add_transfer(edge, *unit, *unit);
    FOR_EACH (phi, &mir_block(allocator->mir, edge->to)->phis) {
        Operand source = phi->sources[index];
        for (unsigned i = 0; is_allocated_here(allocator, source) && i < phi->result.size; i++)
            if (allocator->units[phi->result.value + i].end)
                add_transfer(edge, unit_of(allocator->mir, source, i), phi->result.value + i);
    }
}

static unsigned find_unused_register(const EdgeResolver *edge)
{
    for (unsigned word = 0; word < edge->allocator->file_words; word++) {
        uint64_t bits = edge->allocator->usable.words[word] & ~edge->busy.words[word];
        if (bits)
            return 64 * word + trailing_zeros(bits);
    }
    return NO_REGISTER;
}

static void fetch(EdgeResolver *edge, const EdgeTransfer *transfer, unsigned reg)
{
    if (transfer->from_slot)
        append_load(edge->allocator, edge->code, transfer->from_slot, reg);
    else
        reload_unit(edge->allocator, edge->code, transfer->source, reg);
}

/* A source may be in the slot of one of the successor's own phis, which this edge overwrites. Such sources are first
 * copied to spare slots. */
static void copy_within_memory(EdgeResolver *edge, unsigned temporary)
{
    Allocator *allocator = edge->allocator;
    unsigned spares = 1;
    FOR_EACH (transfer, &edge->transfers)
        if (transfer->from_slot &&
            allocator->spiller->units[transfer->from_slot].phi_at == allocator->blocks[edge->to].start) {
            fetch(edge, transfer, temporary);
            transfer->from_slot = spare_slot(allocator, spares++);
            append_store(allocator, edge->code, transfer->from_slot, temporary);
        }
    FOR_EACH (transfer, &edge->transfers)
        if (transfer->from == NO_REGISTER && transfer->to == NO_REGISTER) {
            fetch(edge, transfer, temporary);
            append_store(allocator, edge->code, slot_of(allocator, transfer->destination), temporary);
        }
}

/* A copy from slot to slot passes through a register. If none is free, one is borrowed and restored. */
static void write_memory(EdgeResolver *edge)
{
    Allocator *allocator = edge->allocator;
    unsigned temporary = find_unused_register(edge);
    bool reads_memory = false, borrows = temporary == NO_REGISTER;
    FOR_EACH (transfer, &edge->transfers)
        reads_memory |= transfer->from == NO_REGISTER;
    if (reads_memory && borrows) {
        temporary = allocator->blocks[edge->from].at_exit.count ? allocator->blocks[edge->from].at_exit.items[0].reg
                                                                : allocator->blocks[edge->to].at_entry.items[0].reg;
        append_store(allocator, edge->code, spare_slot(allocator, 0), temporary);
    }
    if (reads_memory)
        copy_within_memory(edge, temporary);
    if (reads_memory && borrows)
        append_load(allocator, edge->code, spare_slot(allocator, 0), temporary);
    FOR_EACH (transfer, &edge->transfers)
        if (transfer->from != NO_REGISTER && transfer->to == NO_REGISTER)
            append_store(allocator, edge->code, slot_of(allocator, transfer->destination), transfer->from);
}

/* By register: the transfer that has yet to write it, and how many have yet to read it. */
typedef struct {
    const EdgeTransfer *writers[FILE_SIZE];
    uint16_t readers[FILE_SIZE];
} Shuffle;

/* Does the move to a register that nothing needs any more, and then those that this frees. */
static void move_chain(EdgeResolver *edge, Shuffle *shuffle, unsigned to)
{
    for (const EdgeTransfer *transfer; !shuffle->readers[to] && (transfer = shuffle->writers[to]);
         to = transfer->from) {
        append_move(edge->allocator, edge->code, transfer->source, to, transfer->from);
        shuffle->writers[to] = NULL;
        shuffle->readers[transfer->from]--;
    }
}

static void swap_cycle(EdgeResolver *edge, Shuffle *shuffle, unsigned first)
{
    Allocator *allocator = edge->allocator;
    for (unsigned to = first, from; (from = shuffle->writers[to]->from), shuffle->writers[to] = NULL, from != first;
         to = from)
        append_operation(allocator->mir, edge->code, V_SWAP_B32, unit_operand(allocator, 0, to),
                         OPERANDS(unit_operand(allocator, 0, from)));
}

static void break_cycle(EdgeResolver *edge, Shuffle *shuffle, const EdgeTransfer *transfer)
{
    Allocator *allocator = edge->allocator;
    if (allocator->kind == OPERAND_VGPR && has_opcode(allocator->mir->target, V_SWAP_B32)) {
        swap_cycle(edge, shuffle, transfer->to);
        return;
    }
    unsigned temporary = find_unused_register(edge);
    if (temporary != NO_REGISTER)
        append_move(allocator, edge->code, transfer->source, temporary, transfer->from);
    else
        append_store(allocator, edge->code, spare_slot(allocator, 0), transfer->from);
    shuffle->writers[transfer->to] = NULL;
    shuffle->readers[transfer->from]--;
    move_chain(edge, shuffle, transfer->from);
    if (temporary != NO_REGISTER) {
        append_move(allocator, edge->code, transfer->source, transfer->to, temporary);
        bit_set(edge->written.words, temporary);
    } else {
        append_load(allocator, edge->code, spare_slot(allocator, 0), transfer->to);
    }
}

static void write_registers(EdgeResolver *edge)
{
    Shuffle shuffle;
    memset(shuffle.writers, 0, edge->allocator->file_size * sizeof *shuffle.writers);
    memset(shuffle.readers, 0, edge->allocator->file_size * sizeof *shuffle.readers);
    FOR_EACH (transfer, &edge->transfers)
        if (transfer->from != NO_REGISTER && transfer->to != NO_REGISTER) {
            shuffle.writers[transfer->to] = transfer;
            shuffle.readers[transfer->from]++;
        }
    FOR_EACH (transfer, &edge->transfers)
        if (transfer->to != NO_REGISTER)
            move_chain(edge, &shuffle, transfer->to);
    FOR_EACH (transfer, &edge->transfers)
        if (transfer->to != NO_REGISTER && shuffle.writers[transfer->to])
            break_cycle(edge, &shuffle, transfer);
    FOR_EACH (transfer, &edge->transfers)
        if (transfer->from == NO_REGISTER && transfer->to != NO_REGISTER)
            fetch(edge, transfer, transfer->to);
}

static bool is_overwritten(const EdgeResolver *edge, uint32_t unit)
{
    return edge->at_start[unit] && bit_test(edge->written.words, edge->at_start[unit] - 1u);
}

/* Whether the code may as well run before the branch, whichever way that goes. */
static bool is_harmless(const EdgeResolver *edge, unsigned other_edge)
{
    const Allocator *allocator = edge->allocator;
    const MirBlock *block = mir_block(allocator->mir, edge->from);
    const Instruction *terminator = VECTOR_LAST(&block->instructions);
    Operand condition = terminator->sources[0];
    if (edge->writes_memory || allocator->blocks[edge->from].has_early_moves ||
        (terminator->source_count && condition.kind == allocator->kind &&
         (bit_test(edge->written.words, condition.reg) ||
          bit_test(edge->written.words, condition.reg + condition.size - 1u))))
        return false;
    /* The code of a loop's exit may hold reloads, which must not run in every round. */
    if (edge->to > mir_block(allocator->mir, block->place.loop)->place.loop_end && block->place.loop &&
        allocator->spiller)
        return false;
    BlockId other = block->successors[other_edge];
    FOR_EACH (unit, live_in(allocator, other))
        if (is_overwritten(edge, *unit))
            return false;
    FOR_EACH (phi, &mir_block(allocator->mir, other)->phis) {
        Operand source = phi->sources[allocator->liveness->edge_index[edge->from][other_edge]];
        for (unsigned i = 0; is_allocated_here(allocator, source) && i < source.size; i++)
            if (is_overwritten(edge, unit_of(allocator->mir, source, i)))
                return false;
    }
    return true;
}

static void place_code(EdgeResolver *edge)
{
    Allocator *allocator = edge->allocator;
    MirBlock *block = mir_block(allocator->mir, edge->from);
    unsigned index = block->successors[0] != edge->to;
    if (!block->successors[1] || is_harmless(edge, !index)) {
        insert_before_terminator(allocator->mir, block, edge->code);
        allocator->blocks[edge->from].has_early_moves = true;
        return;
    }
    FOR_EACH (instruction, edge->code)
        VECTOR_PUSH(allocator->mir->arena, &block->edge_moves[index], *instruction);
}

static void resolve_edge(EdgeResolver *edge, uint32_t index)
{
    const BlockRecord *from = &edge->allocator->blocks[edge->from], *to = &edge->allocator->blocks[edge->to];
    edge->transfers.count = edge->code->count = 0;
    edge->busy = edge->written = (RegisterMask){0};
    edge->writes_memory = false;
    mark_residents(edge->at_start, &from->at_exit, true);
    list_transfers(edge, index);
    if (edge->transfers.count) {
        FOR_EACH (resident, &from->at_exit)
            bit_set(edge->busy.words, resident->reg);
        FOR_EACH (resident, &to->at_entry)
            bit_set(edge->busy.words, resident->reg);
        if (edge->writes_memory)
            write_memory(edge);
        write_registers(edge);
    }
    if (edge->code->count)
        place_code(edge);
    mark_residents(edge->at_start, &from->at_exit, false);
}

static bool has_phis(const Allocator *allocator, const MirBlock *block)
{
    FOR_EACH (phi, &block->phis)
        if (phi->result.kind == allocator->kind)
            return true;
    return false;
}

void resolve_edges(Allocator *allocator)
{
    MirFunction *mir = allocator->mir;
    InstructionList code = {0};
    EdgeResolver edge = {.allocator = allocator, .code = &code};
    bool may_differ = allocator->has_moved || allocator->spiller;
    edge.at_start = NEW_ZEROS(allocator->scratch, uint16_t, mir->units.count);
    edge.at_end = NEW_ZEROS(allocator->scratch, uint16_t, mir->units.count);
    for (edge.to = ENTRY_BLOCK; edge.to < mir->blocks.count; edge.to++) {
        const MirBlock *block = mir_block(mir, edge.to);
        if (!allocator->blocks[edge.to].at_entry.items || (!may_differ && !has_phis(allocator, block)))
            continue;
        mark_residents(edge.at_end, &allocator->blocks[edge.to].at_entry, true);
        for (uint32_t i = 0; i < block->predecessors.count; i++) {
            edge.from = block->predecessors.items[i];
            resolve_edge(&edge, i);
        }
        mark_residents(edge.at_end, &allocator->blocks[edge.to].at_entry, false);
    }
}
