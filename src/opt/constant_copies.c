/* Reads constant memory in place, where the program reads a copy of it.
 *
 * Front ends copy a kernel's struct argument, and a local table's initial value, to an alloca. With a variable index
 * that copy would stay in scratch memory. If nothing else writes it, it is not needed:
 *
 *     memcpy(copy, argument, n); x = load(copy + i)      =>      x = load(argument + i) */
#include "analysis/origins.h"
#include "ir/build.h"
#include "ir/intrinsic.h"
#include "opt/opt.h"

typedef struct {
    Value filling; /* the one memcpy that writes all of it */
    bool is_needed;
} ConstantCopy;

typedef struct {
    Function *function;
    uint32_t *origins;    /* for a pointer into an alloca, that alloca */
    ConstantCopy *copies; /* by alloca */
    Value *twins;         /* for such a pointer, the same place in the original */
    uint32_t known_count;
} CopyRemover;

static uint32_t name_alloca(Function *function, Value pointer, void *context)
{
    (void)context;
    return is_static_alloca(function, pointer)                ? pointer
           : operation_of(function, pointer) == IR_SPACE_CAST ? NO_ORIGIN
                                                              : MIXED_ORIGINS;
}

static Value alloca_behind(const CopyRemover *pass, Value pointer)
{
    return pointer < pass->known_count && pass->origins[pointer] != MIXED_ORIGINS ? pass->origins[pointer] : 0;
}

static bool is_plain_copy(const Function *function, Value call)
{
    return is_intrinsic(node_at(function, call), INTRINSIC_MEMCPY) &&
           is_constant_equal(function, operand(function, call, MOVE_IS_VOLATILE), 0);
}

/* Its source floats, so it can be named wherever the copy can. */
static bool copies_constants(const Function *function, Value call)
{
    return is_plain_copy(function, call) && !node_at(function, operand(function, call, MOVE_SOURCE))->block &&
           address_space(type_of(function, operand(function, call, MOVE_SOURCE))) == SPACE_CONSTANT;
}

static bool fills_whole(const Function *function, Value call, Value alloca)
{
    Value start = operand(function, call, MOVE_DESTINATION);
    if (operation_of(function, start) == IR_SPACE_CAST)
        start = operand(function, start, 0);
    return copies_constants(function, call) && start == alloca &&
           is_constant_equal(function, operand(function, call, MOVE_LENGTH),
                             node_at(function, operand(function, alloca, 0))->bits);
}

static bool only_reads(const Function *function, Value user, uint32_t index)
{
    const Node *node = node_at(function, user);
    switch (node->operation) {
    case IR_SPACE_CAST:
    case IR_POINTER_ADD: return true;
    case IR_LOAD: return !node->access.is_volatile && !node->access.ordering;
    default: return is_plain_copy(function, user) && index == MOVE_SOURCE;
    }
}

static void note_uses(CopyRemover *pass, Value user)
{
    const Function *function = pass->function;
    for (uint32_t i = 0; i < node_at(function, user)->operand_count; i++) {
        Value alloca = alloca_behind(pass, operand(function, user, i));
        ConstantCopy *copy = &pass->copies[alloca];
        if (!alloca || only_reads(function, user, i))
            continue;
        if (!copy->filling && fills_whole(function, user, alloca))
            copy->filling = user;
        else
            copy->is_needed = true;
    }
}

/* The memcpy that fills the alloca behind a pointer, if that alloca can go. */
static Value filling_of(const CopyRemover *pass, Value pointer)
{
    const ConstantCopy *copy = &pass->copies[alloca_behind(pass, pointer)];
    return copy->is_needed ? 0 : copy->filling;
}

static Value make_twin(CopyRemover *pass, Value pointer)
{
    Function *function = pass->function;
    if (operation_of(function, pointer) == IR_ALLOCA)
        return operand(function, filling_of(pass, pointer), MOVE_SOURCE);
    Value base = pass->twins[operand(function, pointer, 0)], offset;
    if (operation_of(function, pointer) == IR_SPACE_CAST)
        return base;
    Builder builder = builder_before(function, pointer);
    offset = operand(function, pointer, 1);
    if (type_of(function, offset) != TYPE_I64)
        offset = BUILD(&builder, IR_SEXT, TYPE_I64, offset);
    return BUILD(&builder, IR_POINTER_ADD, type_of(function, base), base, offset);
}

/* The original may be less aligned than its copy. */
static void read_original(CopyRemover *pass, Value user)
{
    Function *function = pass->function;
    bool is_load = operation_of(function, user) == IR_LOAD;
    if (!is_load && !is_plain_copy(function, user))
        return;
    uint32_t index = is_load ? 0 : MOVE_SOURCE;
    Value pointer = operand(function, user, index), filling = filling_of(pass, pointer);
    if (!filling)
        return;
    set_operand(function, user, index, pass->twins[pointer]);
    uint64_t alignment = MAXIMUM(node_at(function, operand(function, filling, MOVE_SOURCE_ALIGNMENT))->bits, 1);
    if (is_load) {
        MemoryAccess *access = &node_at(function, user)->access;
        access->space = SPACE_CONSTANT;
        access->is_invariant = true;
        access->alignment_log2 = MINIMUM(access->alignment_log2, trailing_zeros(alignment));
        node_at(function, user)->alias_class = 0;
    } else if (node_at(function, operand(function, user, MOVE_SOURCE_ALIGNMENT))->bits > alignment) {
        set_operand(function, user, MOVE_SOURCE_ALIGNMENT, operand(function, filling, MOVE_SOURCE_ALIGNMENT));
    }
}

static bool has_constant_copy(const Function *function)
{
    for (Value value = 1; may_contain(function, IR_INTRINSIC) && value < function->nodes.count; value++)
        if (node_at(function, value)->block && copies_constants(function, value))
            return true;
    return false;
}

void remove_constant_copies(Function *function)
{
    if (!has_constant_copy(function))
        return;
    CopyRemover pass = {.function = function, .origins = find_origins(function, name_alloca, NULL)};
    pass.known_count = function->nodes.count;
    pass.copies = NEW_ZEROS(function->scratch, ConstantCopy, pass.known_count);
    pass.twins = NEW_ZEROS(function->scratch, Value, pass.known_count);
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_VALUE (value, function, block)
            note_uses(&pass, value);
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_VALUE (value, function, block) {
            if (filling_of(&pass, value))
                pass.twins[value] = make_twin(&pass, value);
            else
                read_original(&pass, value);
        }
    }
    for (Value alloca = 1; alloca < pass.known_count; alloca++)
        if (pass.copies[alloca].filling && !pass.copies[alloca].is_needed)
            remove_value(function, pass.copies[alloca].filling);
    remove_dead_code(function);
    function->is_tidy = false;
}
