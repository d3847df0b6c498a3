/* Sharing a copy saves an instruction but holds a register, and this pass runs before pressure is known. So it bounds
 * what it adds: a copy is forgotten once several others have been made or much code has passed without a use, and only
 * so many are hoisted out of a nest of loops. */
#include "machine/operands/copies.h"
#include "machine/operands/forms.h"

typedef struct {
    unsigned live_registers, idle_instructions, hoisted_registers;
} Allowance;

static const Allowance allowances[2] = {{24, 2000, 24}, {6, 120, 4}};

static bool is_vector(CopyRequest request)
{
    return request.kind != OPERAND_SGPR;
}

static uint64_t key_of(CopyRequest request)
{
    uint32_t shape = (uint32_t)request.source.kind << 28 | (uint32_t)request.kind << 24 | (uint32_t)request.size << 16;
    return (uint64_t)(shape ^ request.high_half) << 32 | request.source.value;
}

static bool is_same_request(CopyRequest a, CopyRequest b)
{
    return key_of(a) == key_of(b) && a.high_half == b.high_half;
}

/* A register that is outside allocation may change, and whole-wave code reads lanes that a copy elsewhere lacks. */
static bool can_share(const CopyMaker *copier, CopyRequest request)
{
    if (is_vector(request) && copier->mir->source->has_whole_wave_code)
        return false;
    return !is_register(request.source) || is_virtual(request.source);
}

static bool is_inside(const MirFunction *mir, BlockId loop, BlockId block)
{
    return loop && loop <= block && block <= mir_block(mir, loop)->place.loop_end;
}

static Copy *find_copy(CopyMaker *copier, CopyRequest request)
{
    uint32_t number = integer_map_get(&copier->numbers, key_of(request));
    if (!number || !can_share(copier, request))
        return NULL;
    Copy *copy = &copier->copies.items[number - 1];
    const MirFunction *mir = copier->mir;
    const BlockPlace *here = &mir_block(mir, copier->block)->place;
    if (!is_same_request(copy->request, request) || !place_dominates(&mir_block(mir, copy->block)->place, here))
        return NULL;
    const Allowance *allowance = &allowances[is_vector(request)];
    bool is_recent = copier->copied[is_vector(request)] - copy->later_than < allowance->live_registers &&
                     copier->position - copy->last_use < allowance->idle_instructions;
    /* One made before a loop would be held through all of it, which counts as hoisting. */
    bool enters_loop = here->loop && copy->block < here->loop;
    return is_inside(mir, copy->loop, copier->block) || (is_recent && !enters_loop) ? copy : NULL;
}

bool has_copy(CopyMaker *copier, CopyRequest request)
{
    return find_copy(copier, request);
}

static BlockId home_of(const CopyMaker *copier, Operand source)
{
    BlockId home = 0;
    for (unsigned i = 0; is_register(source) && i < source.size; i++) {
        uint32_t unit = unit_of(copier->mir, source, i);
        home = MAXIMUM(home, unit < copier->home_count ? copier->homes[unit] : copier->block);
    }
    return home;
}

/* The outermost loop that the copy can be hoisted out of, or 0; and its nest's count of hoisted registers. */
static BlockId loop_to_leave(CopyMaker *copier, CopyRequest request, uint8_t **count)
{
    const MirFunction *mir = copier->mir;
    BlockId loop = mir_block(mir, copier->block)->place.loop, chosen = 0, outermost = 0;
    if (!loop || !can_share(copier, request) || is_vector_register(request.source))
        return 0;
    BlockId home = home_of(copier, request.source);
    for (unsigned depth = 0; loop && depth < 8; loop = mir_block(mir, loop)->place.outer_loop, depth++) {
        chosen = home < loop ? loop : chosen;
        outermost = loop;
    }
    if (!copier->hoisted)
        copier->hoisted = arena_allocate_zeros(mir->scratch, sizeof *copier->hoisted * mir->blocks.count);
    *count = &copier->hoisted[outermost][is_vector(request)];
    return **count + request.size <= allowances[is_vector(request)].hoisted_registers ? chosen : 0;
}

unsigned copy_cost(CopyMaker *copier, CopyRequest request)
{
    if (find_copy(copier, request))
        return 1;
    bool is_long =
        is_constant(request.source) && !is_inline_constant(copier->mir->target, HOLDS_B32, request.source.value);
    return request.size * (WORD_COST + ISSUE_COST + (is_vector(request) ? 2 : 0)) + (is_long ? WORD_COST : 0);
}

/* The value is the same in all lanes, or selection would not have asked for it in an SGPR. */
static Operand read_first_lane(MirFunction *mir, InstructionList *list, Operand source)
{
    Operand parts[32];
    for (unsigned i = 0; i < source.size; i++) {
        Operand part = part_of(mir, source, i, 1);
        if (part.kind == OPERAND_AGPR)
            part =
                append_operation(mir, list, P_COPY, new_register(mir, OPERAND_VGPR, 1), OPERANDS(part))->definitions[0];
        parts[i] = new_register(mir, OPERAND_SGPR, 1);
        append_operation(mir, list, V_READFIRSTLANE_B32, parts[i], &part, 1);
    }
    return make_tuple(mir, list, OPERAND_SGPR, parts, source.size);
}

static Operand append_copy(MirFunction *mir, InstructionList *list, CopyRequest request)
{
    if (is_vector_register(request.source) && !is_vector(request))
        return read_first_lane(mir, list, request.source);
    if (request.source.size < request.size)
        return make_tuple(mir, list, request.kind, OPERANDS(request.source, undefined_operand(request.kind, 1)));
    Operand result = new_register(mir, request.kind, request.size);
    append_operation(mir, list, P_COPY, result, &request.source, 1)->offset = (int32_t)request.high_half;
    return result;
}

static Copy *add_copy(CopyMaker *copier, CopyRequest request)
{
    MirFunction *mir = copier->mir;
    uint8_t *count;
    Copy copy = {.request = request, .block = copier->block, .loop = loop_to_leave(copier, request, &count)};
    if (copy.loop) {
        InstructionList hoisted = {0};
        copy.result = append_copy(mir, &hoisted, request);
        copy.block = mir_block(mir, copy.loop)->predecessors.items[0];
        insert_before_terminator(mir, mir_block(mir, copy.block), &hoisted);
        *count += request.size;
    } else {
        copy.result = append_copy(mir, &copier->added, request);
        copier->copied[is_vector(request)] += request.size;
    }
    VECTOR_PUSH(mir->scratch, &copier->copies, copy);
    *integer_map_slot(mir->scratch, &copier->numbers, key_of(request)) = copier->copies.count;
    return &VECTOR_LAST(&copier->copies);
}

Operand make_copy(CopyMaker *copier, CopyRequest request)
{
    Copy *copy = find_copy(copier, request);
    if (!copy)
        copy = add_copy(copier, request);
    copy->last_use = copier->position;
    copy->later_than = copier->copied[is_vector(request)];
    return copy->result;
}
