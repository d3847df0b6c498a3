/* The intrinsics that cross the lanes of a wave. What a lane reads from an inactive one counts as unknown. */
#include "interpreter.h"

static const Element unknown = {0, UNKNOWN};

/* One item's view of its wave. */
typedef struct {
    const Frame *frame;
    uint64_t first, lane, size;
    Items active; /* by lane */
} Wave;

static Element operand_in_lane(const Wave *wave, uint32_t index, uint64_t lane)
{
    return lane < wave->size && wave->active >> lane & 1
               ? *elements_of(operand_register(wave->frame, index), wave->first + lane)
               : unknown;
}

static uint64_t own_operand(const Wave *wave, uint32_t index)
{
    return (uint64_t)known_operand(wave->frame, index, wave->first + wave->lane);
}

static Element ballot(const Wave *wave)
{
    Element result = {0, KNOWN};
    FOR_EACH_ITEM (lane, wave->active) {
        Element vote = operand_in_lane(wave, 0, lane);
        result.bits |= vote.bits << lane;
        result.knowledge = MAXIMUM(result.knowledge, vote.knowledge);
    }
    return result;
}

static Element reduce(const Wave *wave, Operation operation)
{
    Type type = type_of(wave->frame->function, wave->frame->value);
    Element pair[2] = {operand_in_lane(wave, 0, trailing_zeros(wave->active))};
    FOR_EACH_ITEM (lane, wave->active & (wave->active - 1)) {
        pair[1] = operand_in_lane(wave, 0, lane);
        pair[0] = evaluate_step(wave->frame, (NodeHead){operation, 0, type, {0}}, type, pair, 2);
    }
    return pair[0];
}

/* The operands are the old value, the source, the pattern, the masks of rows and of banks, and bound_ctrl. */
static Element move_within_row(const Wave *wave)
{
    enum { ROW = 16, SHIFT_LEFT = 0x100, SHIFT_RIGHT = 0x110, ROTATE_RIGHT = 0x120 };
    uint64_t pattern = own_operand(wave, 2), place = wave->lane % ROW, amount = pattern % ROW;
    uint64_t source = pattern < SHIFT_LEFT     ? place / 4 * 4 + (pattern >> 2 * (place % 4) & 3)
                      : pattern < SHIFT_RIGHT  ? place + amount
                      : pattern < ROTATE_RIGHT ? place - amount
                                               : (place - amount) % ROW;
    bool is_written = own_operand(wave, 3) >> wave->lane / ROW & own_operand(wave, 4) >> place / 4 & 1;
    if (is_written && source < ROW)
        return operand_in_lane(wave, 1, wave->lane - place + source);
    return is_written && own_operand(wave, 5) ? (Element){0, KNOWN} : operand_in_lane(wave, 0, wave->lane);
}

/* Only within half of a wave of 64, which is all that the later processors can do. */
static Element permute(const Wave *wave)
{
    uint64_t source = own_operand(wave, 0) / 4 % wave->size;
    return source / 32 == wave->lane / 32 ? operand_in_lane(wave, 1, source) : unknown;
}

static Element count_below(const Wave *wave, unsigned first_lane)
{
    uint64_t mask = own_operand(wave, 0) << first_lane & low_mask((unsigned)wave->lane);
    return (Element){(uint32_t)(count_ones(mask) + own_operand(wave, 1)), KNOWN};
}

static bool compute(const Wave *wave, Intrinsic intrinsic, Element *result)
{
    switch (intrinsic) {
    case INTRINSIC_AMDGCN_READFIRSTLANE: *result = operand_in_lane(wave, 0, trailing_zeros(wave->active)); return true;
    case INTRINSIC_AMDGCN_READLANE: *result = operand_in_lane(wave, 0, own_operand(wave, 1)); return true;
    case INTRINSIC_AMDGCN_BALLOT: *result = ballot(wave); return true;
    case INTRINSIC_AMDGCN_WAVE_REDUCE_ADD: *result = reduce(wave, IR_ADD); return true;
    case INTRINSIC_AMDGCN_WAVE_REDUCE_XOR: *result = reduce(wave, IR_XOR); return true;
    case INTRINSIC_AMDGCN_WAVE_REDUCE_UMIN: *result = reduce(wave, IR_UMIN); return true;
    case INTRINSIC_AMDGCN_WAVE_REDUCE_MAX: *result = reduce(wave, IR_SMAX); return true;
    case INTRINSIC_AMDGCN_UPDATE_DPP: *result = move_within_row(wave); return true;
    case INTRINSIC_AMDGCN_DS_BPERMUTE: *result = permute(wave); return true;
    case INTRINSIC_AMDGCN_MBCNT_LO: *result = count_below(wave, 0); return true;
    case INTRINSIC_AMDGCN_MBCNT_HI: *result = count_below(wave, 32); return true;
    default: return false;
    }
}

bool run_across_lanes(const Frame *frame)
{
    uint64_t size = frame->interpreter->setting->target.wave_size;
    FOR_EACH_ITEM (item, frame->active) {
        uint64_t first = item - item % size;
        Wave wave = {frame, first, item % size, size, frame->active >> first & low_mask((unsigned)size)};
        if (!compute(&wave, node_at(frame->function, frame->value)->immediate,
                     elements_of(register_of(frame, frame->value), item)))
            return false;
    }
    return true;
}
