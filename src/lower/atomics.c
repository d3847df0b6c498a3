/* Expands the atomic operations that the hardware cannot be trusted with.
 *
 * An instruction may be missing, or may not work on memory that is fine-grained or across PCIe, which has only add,
 * exchange and compare-exchange. Such operations become compare-exchange loops on the word that holds the value.
 * Private memory belongs to one lane, so plain accesses do there. */
#include "lower/atomics.h"

#include "ir/build.h"
#include "ir/layout.h"
#include "lower/expansions.h"
#include "lower/lower.h"
#include "lower/memory_opcodes.h"

static bool is_in_lds(MemoryAccess access)
{
    return access.space == SPACE_LDS || access.space == SPACE_REGION;
}

static bool has_optional_instruction(const Target *target, MemoryAccess access, Type type, bool has_result)
{
    if (type != TYPE_I32 && type != TYPE_F32 && type != TYPE_F64 && type != TYPE_V2F16 && type != TYPE_V2BF16)
        return false;
    Format format = is_in_lds(access)                  ? FORMAT_LDS
                    : access.space == SPACE_FLAT       ? FORMAT_FLAT
                    : access.space >= SPACE_FAT_BUFFER ? FORMAT_BUFFER
                                                       : global_format(target);
    Opcode opcode = atomic_opcode(access.variant, type, format, has_result);
    return has_opcode(target, opcode) && !(has_result && form_of(target, opcode)->properties & FORM_NO_RETURN);
}

static bool is_float_atomic(AtomicOperation operation)
{
    return (operation >= ATOMIC_FADD && operation <= ATOMIC_FMIN) || operation >= ATOMIC_FMAXIMUM;
}

static bool has_instruction(const Target *target, MemoryAccess access, Type type, bool has_result)
{
    if (is_float_atomic(access.variant) || access.variant >= ATOMIC_SUB_IF_NOT_LESS)
        return has_optional_instruction(target, access, type, has_result);
    if (access.variant == ATOMIC_EXCHANGE)
        return type_bits(type) == 32 || type_bits(type) == 64;
    return access.variant != ATOMIC_NAND && (type == TYPE_I32 || type == TYPE_I64);
}

static bool works_on_its_memory(const Target *target, MemoryAccess access)
{
    if (is_in_lds(access) || access.variant == ATOMIC_EXCHANGE || access.variant == ATOMIC_ADD)
        return true;
    if (access.no_fine_grained || target_has(target, FEATURE_EMULATED_SYSTEM_ATOMICS))
        return true;
    if (target_has(target, FEATURE_AGENT_SCOPE_REMOTE_ATOMICS))
        return access.scope != SCOPE_SYSTEM || access.no_remote;
    return access.no_remote && !is_float_atomic(access.variant);
}

static bool respects_denormal_mode(const Function *function, MemoryAccess access, Type type)
{
    const FloatMode *mode = &function->attributes->float_mode;
    return access.variant != ATOMIC_FADD || type != TYPE_F32 || is_in_lds(access) || access.ignores_denormal_mode ||
           target_has(function->target, FEATURE_ATOMIC_ADD_KEEPS_DENORMALS) ||
           (mode->f32_input == DENORMALS_FLUSHED && mode->f32_output == DENORMALS_FLUSHED);
}

static bool is_native(const Function *function, MemoryAccess access, Type type, bool has_result)
{
    return has_instruction(function->target, access, type, has_result) &&
           works_on_its_memory(function->target, access) && respects_denormal_mode(function, access, type);
}

static const uint8_t simple_operations[ATOMIC_FMINIMUMNUM + 1] = {
    [ATOMIC_ADD] = IR_ADD,          [ATOMIC_SUB] = IR_SUB,
    [ATOMIC_AND] = IR_AND,          [ATOMIC_OR] = IR_OR,
    [ATOMIC_XOR] = IR_XOR,          [ATOMIC_SMAX] = IR_SMAX,
    [ATOMIC_SMIN] = IR_SMIN,        [ATOMIC_UMAX] = IR_UMAX,
    [ATOMIC_UMIN] = IR_UMIN,        [ATOMIC_FADD] = IR_FADD,
    [ATOMIC_FSUB] = IR_FSUB,        [ATOMIC_FMAX] = IR_MAXNUM,
    [ATOMIC_FMIN] = IR_MINNUM,      [ATOMIC_FMAXIMUM] = IR_MAXIMUM,
    [ATOMIC_FMINIMUM] = IR_MINIMUM, [ATOMIC_SUB_SATURATE] = IR_USUB_SAT,
};

Operation arithmetic_of_atomic(AtomicOperation atomic)
{
    return simple_operations[atomic];
}

/* What the operation leaves in memory. */
static Value apply(Builder *builder, AtomicOperation operation, Value old, Value argument)
{
    Function *function = builder->function;
    Type type = type_of(function, old);
    /* In the legal form, a minimum or a maximum must be given quiet NaNs. */
    if (function->is_legal && (operation == ATOMIC_FMAX || operation == ATOMIC_FMIN)) {
        old = BUILD(builder, IR_CANONICALIZE, type, old);
        argument = BUILD(builder, IR_CANONICALIZE, type, argument);
    }
    if (simple_operations[operation])
        return BUILD(builder, simple_operations[operation], type, old, argument);
    if (operation == ATOMIC_EXCHANGE)
        return argument;
    if (operation >= ATOMIC_FMAXIMUMNUM)
        return build_intrinsic(builder, operation == ATOMIC_FMAXIMUMNUM ? INTRINSIC_MAXIMUMNUM : INTRINSIC_MINIMUMNUM,
                               type, VALUES(old, argument));
    if (vector_lanes(type))
        fail(function->arena->failure, builder->location, "this atomic operation is not supported on vectors");
    Value zero = constant(function, type, 0), all_ones = constant(function, type, UINT64_MAX);
    if (operation == ATOMIC_NAND)
        return BUILD(builder, IR_XOR, type, BUILD(builder, IR_AND, type, old, argument), all_ones);
    if (operation == ATOMIC_DECREMENT_WRAP) {
        Value less = BUILD(builder, IR_ADD, type, old, all_ones); /* of zero, above any limit but the greatest */
        return BUILD(builder, IR_UMIN, type, less, argument);
    }
    Value is_below = build_comparison(builder, ICMP_ULT, old, argument);
    if (operation == ATOMIC_SUB_IF_NOT_LESS)
        return BUILD(builder, IR_SELECT, type, is_below, old, BUILD(builder, IR_SUB, type, old, argument));
    return BUILD(builder, IR_SELECT, type, is_below, BUILD(builder, IR_SUB, type, old, all_ones), zero);
}

/* An ATOMIC or COMPARE_EXCHANGE, apart from any node. */
typedef struct {
    NodeHead head;
    Value address, argument, expected;
    bool has_result;
} Update;

static Value build_update(Builder *builder, Update update)
{
    Value operands[] = {update.address, update.argument, update.expected};
    return build_node(builder, update.head, operands, update.expected ? 3 : 2);
}

static Value new_value_of(Builder *builder, Update update, Value old)
{
    if (!update.expected)
        return apply(builder, update.head.access.variant, old, update.argument);
    Value is_equal = build_comparison(builder, ICMP_EQ, old, update.expected);
    return BUILD(builder, IR_SELECT, update.head.type, is_equal, update.argument, old);
}

static MemoryAccess plain_access_like(MemoryAccess access)
{
    return (MemoryAccess){.space = access.space, .alignment_log2 = access.alignment_log2};
}

static Value update_privately(Builder *builder, Update update)
{
    MemoryAccess access = plain_access_like(update.head.access);
    access.space = SPACE_PRIVATE;
    access.is_volatile = update.head.access.is_volatile;
    Value old = build_load(builder, access, update.head.type, update.address);
    build_store(builder, access, update.address, new_value_of(builder, update, old));
    return old;
}

/* The word in memory that holds a value. */
typedef struct {
    Value address;
    Type type;
    MemoryAccess access;
    Value shift, mask; /* where the value lies in it; 0 if it is the whole word */
} Word;

static Word find_word(Builder *builder, Update update)
{
    Function *function = builder->function;
    unsigned bits = type_bits(update.head.type);
    Word word = {update.address, integer_type(MAXIMUM(bits, 32)), update.head.access, 0, 0};
    if (bits >= 32)
        return word;
    Value byte = constant(function, TYPE_I32, 0);
    if (word.access.alignment_log2 < 2) {
        Type pointer = type_of(function, update.address), index = integer_type(index_bits(address_space(pointer)));
        byte = BUILD(builder, IR_PTRTOINT, TYPE_I32, update.address);
        byte = BUILD(builder, IR_AND, TYPE_I32, byte, constant(function, TYPE_I32, 3));
        Value back = BUILD(builder, IR_SUB, index, constant(function, index, 0), build_resize(builder, byte, index));
        word.address = BUILD(builder, IR_POINTER_ADD, pointer, update.address, back);
        word.access.alignment_log2 = 2;
    }
    word.shift = BUILD(builder, IR_SHL, TYPE_I32, byte, constant(function, TYPE_I32, 3));
    word.mask = BUILD(builder, IR_SHL, TYPE_I32, constant(function, TYPE_I32, low_mask(bits)), word.shift);
    return word;
}

static Value value_in_word(Builder *builder, Word word, Value contents, Type type)
{
    if (word.shift)
        contents = BUILD(builder, IR_LSHR, TYPE_I32, contents, word.shift);
    return build_reinterpretation(builder, contents, type);
}

static Value word_with_value(Builder *builder, Word word, Value contents, Value value)
{
    value = build_reinterpretation(builder, value, word.type);
    if (!word.shift)
        return value;
    Value others = BUILD(builder, IR_XOR, TYPE_I32, word.mask, constant(builder->function, TYPE_I32, UINT32_MAX));
    Value kept = BUILD(builder, IR_AND, TYPE_I32, contents, others);
    return BUILD(builder, IR_OR, TYPE_I32, kept, BUILD(builder, IR_SHL, TYPE_I32, value, word.shift));
}

static Value update_in_loop(Builder *builder, Update update)
{
    Word word = find_word(builder, update);
    Value first = build_load(builder, plain_access_like(word.access), word.type, word.address);
    BlockId header = begin_loop(builder);
    Update exchange = {{IR_COMPARE_EXCHANGE, update.head.flags, word.type, {.access = word.access}},
                       .address = word.address};
    exchange.head.access.variant = 0;
    exchange.expected = add_loop_phi(builder, first);
    Value old = value_in_word(builder, word, exchange.expected, update.head.type);
    exchange.argument = word_with_value(builder, word, exchange.expected, new_value_of(builder, update, old));
    Value found = build_update(builder, exchange);
    end_loop(builder, header, build_comparison(builder, ICMP_EQ, found, exchange.expected));
    set_operand(builder->function, exchange.expected, 1, found);
    return value_in_word(builder, word, found, update.head.type);
}

/* A bitwise operation on a part of a word is one on the whole, with bits that change nothing around it. */
static Value update_whole_word(Builder *builder, Update update)
{
    Word word = find_word(builder, update);
    Value neutral = constant(builder->function, TYPE_I32, word.access.variant == ATOMIC_AND ? UINT32_MAX : 0);
    Update wide = {{IR_ATOMIC, update.head.flags, TYPE_I32, {.access = word.access}}, .address = word.address};
    wide.argument = word_with_value(builder, word, neutral, update.argument);
    return value_in_word(builder, word, build_update(builder, wide), update.head.type);
}

static bool is_single_instruction(const Function *function, Update update)
{
    if (update.expected)
        return type_bits(update.head.type) >= 32;
    return is_native(function, update.head.access, update.head.type, update.has_result);
}

static Value update_shared_memory(Builder *builder, Update update)
{
    MemoryAccess access = update.head.access;
    if (is_single_instruction(builder->function, update))
        return build_update(builder, update);
    bool is_bitwise = access.variant == ATOMIC_AND || access.variant == ATOMIC_OR || access.variant == ATOMIC_XOR;
    if (!update.expected && is_bitwise && type_bits(update.head.type) < 32 &&
        is_native(builder->function, access, TYPE_I32, true))
        return update_whole_word(builder, update);
    return update_in_loop(builder, update);
}

/* A flat atomic of 64 bits does nothing if its address turns out to be private. */
static bool needs_private_test(Update update)
{
    MemoryAccess access = update.head.access;
    return access.space == SPACE_FLAT && !access.is_never_private && type_bits(update.head.type) == 64;
}

static Value update_wherever(Builder *builder, Update update)
{
    if (update.head.access.space == SPACE_PRIVATE)
        return update_privately(builder, update);
    if (!needs_private_test(update))
        return update_shared_memory(builder, update);
    NodeHead test = {IR_INTRINSIC, 0, TYPE_I1, {INTRINSIC_AMDGCN_IS_PRIVATE}};
    Choice choice = begin_if(builder, build_node(builder, test, VALUES(update.address)));
    Update private = update;
    private.address = BUILD(builder, IR_SPACE_CAST, pointer_type(SPACE_PRIVATE), update.address);
    Value if_private = update_privately(builder, private);
    begin_else(builder, choice);
    update.head.access.is_never_private = true;
    Value otherwise = update_shared_memory(builder, update);
    end_if(builder, choice);
    return build_join(builder, if_private, otherwise);
}

static Update update_of(const Function *function, Value atomic)
{
    const Node *node = node_at(function, atomic);
    Update update = {head_of(node), operand(function, atomic, 0), operand(function, atomic, 1), 0, node->uses != 0};
    if (node->operation == IR_COMPARE_EXCHANGE)
        update.expected = operand(function, atomic, 2);
    unsigned bits = type_bits(node->type);
    if (bits > 64 || bits < 8 || !is_power_of_two(bits))
        fail(function->arena->failure, node->location, "atomic operations on %u bits are not supported", bits);
    if (8u << node->access.alignment_log2 < bits)
        fail(function->arena->failure, node->location, "an atomic operation must be aligned to its size");
    return update;
}

/* Subtracting or combining zero is adding it, which works on all memory. */
static void prefer_addition(Function *function, Value atomic)
{
    Node *node = node_at(function, atomic);
    unsigned operation = node->access.variant;
    if (node->operation == IR_ATOMIC && is_constant_equal(function, operand(function, atomic, 1), 0) &&
        (operation == ATOMIC_SUB || operation == ATOMIC_OR || operation == ATOMIC_XOR))
        node->access.variant = ATOMIC_ADD;
}

bool needs_expansion(const Function *function, Value atomic)
{
    Update update = update_of(function, atomic);
    return update.head.access.space == SPACE_PRIVATE || needs_private_test(update) ||
           !is_single_instruction(function, update);
}

void expand_atomic(Function *function, Value atomic)
{
    Builder builder = open_before(function, atomic);
    Value old = update_wherever(&builder, update_of(function, atomic));
    close_before(&builder, atomic);
    replace_value(function, atomic, old);
}

/* Floats are joined in another order than any that the lanes could take, so only if nobody sees the partial results. */
static bool is_silent_float_update(const Function *function, const Node *node)
{
    unsigned variant = node->access.variant;
    return (variant == ATOMIC_FADD || variant == ATOMIC_FMAX || variant == ATOMIC_FMIN) &&
           (node->type == TYPE_F32 || node->type == TYPE_F64) && !node->uses &&
           !function->attributes->float_mode.is_strict;
}

static bool is_associative(const Function *function, const Node *node)
{
    unsigned variant = node->access.variant;
    return (node->type == TYPE_I32 || node->type == TYPE_I64) && variant <= ATOMIC_UMIN && simple_operations[variant] &&
           is_legal_operation(function->target, simple_operations[variant], node->type);
}

bool may_be_combined(const Function *function, Value atomic)
{
    const Node *node = node_at(function, atomic);
    MemoryAccess access = node->access;
    return node->operation == IR_ATOMIC && (access.space == SPACE_GLOBAL || access.space == SPACE_LDS) &&
           !access.is_volatile && (is_associative(function, node) || is_silent_float_update(function, node));
}

/* OpenCL code reads a word atomically by or-ing it with 0. Without a release, nobody can tell that from a load. */
static bool try_as_load(Function *function, Value atomic)
{
    NodeHead head = head_of(node_at(function, atomic));
    unsigned variant = head.access.variant;
    bool keeps_value = variant == ATOMIC_OR || variant == ATOMIC_XOR || variant == ATOMIC_ADD || variant == ATOMIC_SUB;
    if (head.operation != IR_ATOMIC || !keeps_value || !is_constant_equal(function, operand(function, atomic, 1), 0) ||
        head.access.ordering > ORDER_ACQUIRE || head.access.is_volatile ||
        (head.type != TYPE_I32 && head.type != TYPE_I64) || head.access.space > SPACE_LDS ||
        head.access.space == SPACE_REGION)
        return false;
    head.operation = IR_LOAD;
    head.access.variant = 0;
    rewrite_node(function, atomic, head, VALUES(operand(function, atomic, 0)));
    return true;
}

void expand_atomics(Function *function)
{
    if (!may_contain(function, IR_ATOMIC) && !may_contain(function, IR_COMPARE_EXCHANGE))
        return;
    /* Later ones come first, so that splitting a block moves each value once. */
    for (Value value = function->nodes.count - 1; value; value--) {
        const Node *node = node_at(function, value);
        if ((node->operation != IR_ATOMIC && node->operation != IR_COMPARE_EXCHANGE) || !node->block ||
            try_as_load(function, value))
            continue;
        prefer_addition(function, value);
        /* Lanes that contend for one word would take turns in the loop, so that waits until they may be combined. */
        if (needs_expansion(function, value) && !may_be_combined(function, value))
            expand_atomic(function, value);
    }
}
