/* The items' pieces lie one after another at the start of LDS, and function->lds_bytes counts them until the variables
 * are laid out behind them. */
#include "module/item_lds.h"

#include "ir/build.h"

enum { PACKET_GROUP_SIZES = 4, HIDDEN_GROUP_SIZES = 12, WIDEST_ACCESS = 16, USUAL_GROUP = 256 };

/* The pieces are reserved for the largest work-group, but a launch may well use smaller ones, and so more of them. */
static bool has_room(const Function *function, uint64_t old_bytes, uint64_t new_bytes)
{
    const Target *target = function->target;
    const FunctionAttributes *attributes = function->attributes;
    unsigned items = MAXIMUM(attributes->smallest_work_group, MINIMUM(attributes->largest_work_group, USUAL_GROUP));
    if (new_bytes > target->lds_bytes)
        return false;
    unsigned wanted = MAXIMUM(target->most_waves / 2u, attributes->fewest_waves);
    return waves_for_lds(target, new_bytes, items) >= MINIMUM(wanted, waves_for_lds(target, old_bytes, items));
}

static Value group_size(Builder *builder, unsigned dimension)
{
    Function *function = builder->function;
    if (function->attributes->required_work_group[dimension])
        return constant(function, TYPE_I32, function->attributes->required_work_group[dimension]);
    /* Not every launcher fills in the hidden arguments, so only a kernel that reads them anyway relies on them. */
    Type pointer = pointer_type(SPACE_CONSTANT);
    Value hidden = floating_value(function, IR_INPUT, pointer, INPUT_HIDDEN_ARGUMENT_POINTER);
    Value sizes =
        node_at(function, hidden)->uses
            ? build_pointer_offset(builder, hidden, HIDDEN_GROUP_SIZES)
            : build_pointer_offset(builder, floating_value(function, IR_INPUT, pointer, INPUT_DISPATCH_POINTER),
                                   PACKET_GROUP_SIZES);
    MemoryAccess access = {.space = SPACE_CONSTANT, .alignment_log2 = 1};
    Value size = build_load(builder, access, TYPE_I16, build_pointer_offset(builder, sizes, 2 * dimension));
    return build_resize(builder, size, TYPE_I32);
}

static Value item_number(Builder *builder)
{
    Function *function = builder->function;
    Value number = floating_value(function, IR_INPUT, TYPE_I32, INPUT_ITEM_ID_Z);
    for (unsigned dimension = 2; dimension--;) {
        number = BUILD(builder, IR_MUL, TYPE_I32, number, group_size(builder, dimension));
        number = BUILD(builder, IR_ADD, TYPE_I32, number,
                       floating_value(function, IR_INPUT, TYPE_I32, INPUT_ITEM_ID_X + dimension));
    }
    return build_node(builder,
                      (NodeHead){IR_NARROW, 0, TYPE_I32, {bit_length(function->attributes->largest_work_group)}},
                      &number, 1);
}

static bool knows_group_size(const Function *function)
{
    return function->attributes->required_work_group[0] || function->target->system == SYSTEM_HSA;
}

Value reserve_item_lds(Function *function, uint32_t size, uint32_t alignment, bool needs_spread)
{
    if (!is_kernel(function) || !knows_group_size(function) || target_has(function->target, FEATURE_SPLIT_GROUPS))
        return 0;
    uint64_t own = own_lds_bytes(function), items = function->attributes->largest_work_group;
    uint64_t start = round_up(function->lds_bytes, WIDEST_ACCESS);
    /* An odd distance spreads the lanes over the banks. */
    uint32_t stride = (size / alignment | 1) * alignment;
    if (!needs_spread && !has_room(function, own, own + start + stride * items))
        stride = size;
    if (!has_room(function, own, own + start + stride * items))
        return 0;
    function->lds_bytes = start + stride * items;
    Builder builder = builder_before(function, block_at(function, ENTRY_BLOCK)->first);
    Value offset = BUILD(&builder, IR_MUL, TYPE_I32, item_number(&builder), constant(function, TYPE_I32, stride));
    return BUILD(&builder, IR_POINTER_ADD, pointer_type(SPACE_LDS), constant(function, pointer_type(SPACE_LDS), start),
                 offset);
}
