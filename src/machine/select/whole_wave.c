/* The start and the end of a run of whole-wave code, and the values that enter it; see shape/whole_wave.c. */
#include "machine/select/intrinsics.h"

static Operand exec_register(const Selector *selector)
{
    return physical_operand(REGISTER_EXEC, mask_size(selector->target));
}

static void set_exec(Selector *selector, Opcode narrow, Opcode wide, Operand source)
{
    emit(selector, &(Instruction){.opcode = mask_size(selector->target) == 2 ? wide : narrow,
                                  .definition_count = 1,
                                  .source_count = 1,
                                  .marks = MARK_FIXED,
                                  .definitions = {exec_register(selector)},
                                  .sources = {source}});
}

static void begin_run(Selector *selector)
{
    Operand exec = exec_register(selector);
    selector->active_lanes = COMPUTE(selector, exec.size == 2 ? S_MOV_B64 : S_MOV_B32, exec);
    set_exec(selector, S_MOV_B32, S_MOV_B64,
             (Operand){.kind = OPERAND_CONSTANT, .value = UINT32_MAX, .size = exec.size});
    VECTOR_PUSH(selector->mir->arena, &selector->mir->run_edges, selector->last);
}

/* A move that nothing is folded into or out of. */
static Operand fixed_move(Selector *selector, Operand source)
{
    Operand result = new_register(selector->mir, OPERAND_VGPR, 1);
    emit(selector, &(Instruction){.opcode = source.kind == OPERAND_AGPR ? V_ACCVGPR_READ_B32 : V_MOV_B32,
                                  .definition_count = 1,
                                  .source_count = 1,
                                  .marks = MARK_FIXED,
                                  .definitions = {result},
                                  .sources = {source}});
    return result;
}

static void select_entering(Selector *selector, Value value)
{
    Operand parts[MOST_PARTS];
    unsigned size = get_parts(selector, input_of(selector, value, 0), parts);
    for (unsigned i = 0; i < size; i++) {
        Operand others = part(selector, input_of(selector, value, 1), i);
        parts[i] = is_undefined(parts[i]) ? others : fixed_move(selector, parts[i]);
        if (!is_undefined(others))
            parts[i] = COMPUTE(selector, V_CNDMASK_B32, others, parts[i], selector->active_lanes);
    }
    define_parts(selector, value, parts, size);
}

/* The inactive lanes run alone for a moment, so that their registers can be put back. */
static void end_run(Selector *selector, Value value)
{
    Operand parts[MOST_PARTS];
    unsigned size = get_parts(selector, input_of(selector, value, 0), parts);
    for (unsigned i = 0; i < size; i++)
        if (is_vector_register(parts[i]) && !is_undefined(parts[i]))
            parts[i] = fixed_move(selector, parts[i]);
    define_parts(selector, value, parts, size);
    set_exec(selector, S_NOT_B32, S_NOT_B64, selector->active_lanes);
    VECTOR_PUSH(selector->mir->arena, &selector->mir->run_edges, selector->last);
    set_exec(selector, S_MOV_B32, S_MOV_B64, selector->active_lanes);
}

void select_whole_wave(Selector *selector, Value value)
{
    switch (node_at(selector->function, value)->immediate) {
    case INTRINSIC_WHOLE_WAVE: begin_run(selector); break;
    case INTRINSIC_AMDGCN_SET_INACTIVE: select_entering(selector, value); break;
    default: end_run(selector, value);
    }
}
