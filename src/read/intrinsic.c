/* Turns calls of intrinsics into nodes.
 *
 * The table here has those that become one of the IR's operations, come to nothing, or have an older form. The rest
 * are in ir/intrinsics.def. A name is looked up whole, and then with one type suffix fewer each time. */
#include "ir/intrinsic.h"
#include "read/body.h"
#include "read/names.h"

typedef enum {
    AS_OPERATION, /* of its first `detail` arguments */
    AS_INPUT,     /* `operation` is the Input, and `detail` the width of the result or 0 for a pointer */
    AS_NOTHING,   /* any result is undefined */
    AS_ARGUMENT,  /* the first */
    AS_NUMBER,    /* `detail` */
    AS_OBJECT_SIZE,
    AS_ASSUMPTION,
    AS_HALF_BITS,       /* converts from or to the bits of a half */
    AS_COMPARISON,      /* with the predicate as a metadata string */
    AS_ATOMIC,          /* `operation` is the AtomicOperation */
    AS_MEMORY,          /* `operation` is the Intrinsic, which takes the alignments too */
    AS_MASKED_ACCESS,   /* `operation` is the Intrinsic. Before LLVM 22, argument `detail` was the alignment. */
    AS_MASKED_DIVISION, /* the plain `operation`, since division never traps */
    AS_SCOPED_ACCESS,   /* a load or store with a scope and perhaps an ordering: an atomic one, relaxed by default */
    AS_SCOPE_DECLARATION,
    AS_RELATIVE_POINTER,
    AS_OLD_SPLICE, /* before LLVM 22, the sign of its offset gave the direction */
    AS_RESOURCE,   /* before LLVM 22, its size had 32 bits */
    AS_OLD_BUFFER, /* before LLVM 19 */
} Treatment;

typedef struct {
    char name[44];
    uint8_t treatment, detail;
    uint16_t operation;
} Row;

#define OPERATION_ROW(name, operation, operand_count)     \
    {                                                     \
        name, AS_OPERATION, operand_count, IR_##operation \
    }
#define INPUT_ROW(name, input, bits)        \
    {                                       \
        name, AS_INPUT, bits, INPUT_##input \
    }
#define ATOMIC_ROW(name, operation)            \
    {                                          \
        name, AS_ATOMIC, 0, ATOMIC_##operation \
    }
#define ROW(name, treatment)       \
    {                              \
        name, AS_##treatment, 0, 0 \
    }

static const Row rows[] = {
#include "read/intrinsics.def"
};

/* What find_intrinsic() gives: an Intrinsic, one of the rows, or neither. */
enum { UNKNOWN = 1, FIRST_INTRINSIC, FIRST_ROW = FIRST_INTRINSIC + INTRINSIC_COUNT };

enum { DESCRIPTOR_BITS = 128 };

static uint32_t find_listed(String name)
{
    cut_prefix(&name, STRING("experimental.constrained."));
    if (string_is(name, "read_volatile_register"))
        name = STRING("read_register");
    if (string_is(name, "write_volatile_register"))
        name = STRING("write_register");
    for (uint32_t low = 0, high = INTRINSIC_COUNT; low < high;) {
        uint32_t middle = (low + high) / 2;
        int order = compare_name(name, intrinsic_name(middle));
        if (!order)
            return FIRST_INTRINSIC + middle;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return UNKNOWN;
}

/* As LLVM mangles a type (v4f32, p1, sl_i32i32s), or as it is written (float). */
static bool is_type_suffix(String suffix)
{
    if (suffix.length > 1 && is_digit(suffix.bytes[1]))
        return suffix.bytes[0] && strchr("iufvpa", suffix.bytes[0]);
    return string_starts_with(suffix, STRING("sl_")) || string_starts_with(suffix, STRING("s_")) ||
           string_is(suffix, "bf16") || string_is(suffix, "half") || string_is(suffix, "bfloat") ||
           string_is(suffix, "float") || string_is(suffix, "double") || string_is(suffix, "ptr");
}

static bool cut_type_suffix(String *name)
{
    size_t length = name->length;
    while (length && name->bytes[length - 1] != '.')
        length--;
    if (!length || !is_type_suffix((String){name->bytes + length, name->length - length}))
        return false;
    name->length = length - 1;
    return true;
}

static uint32_t find_with_suffixes(String name)
{
    do {
        const Row *row = FIND_ROW(rows, name);
        uint32_t found = row ? FIRST_ROW + (uint32_t)(row - rows) : find_listed(name);
        if (found != UNKNOWN)
            return found;
    } while (cut_type_suffix(&name));
    return UNKNOWN;
}

uint32_t find_intrinsic(String name)
{
    cut_prefix(&name, STRING("llvm."));
    if (string_starts_with(name, STRING("gcnc."))) /* only lowering may make these */
        return UNKNOWN;
    if (string_starts_with(name, STRING("amdgcn.buffer.load")) ||
        string_starts_with(name, STRING("amdgcn.buffer.store")) ||
        string_starts_with(name, STRING("amdgcn.buffer.atomic.")))
        name = STRING("amdgcn.buffer");
    if (string_starts_with(name, STRING("amdgcn.wwm.")))
        name = STRING("amdgcn.strict.wwm");
    uint32_t found = find_with_suffixes(name);
    /* Many intrinsics on vectors began as experimental ones. */
    bool may_be_renamed = string_starts_with(name, STRING("experimental.vector.")) ||
                          string_starts_with(name, STRING("experimental.stepvector"));
    return found == UNKNOWN && may_be_renamed && cut_prefix(&name, STRING("experimental.")) ? find_with_suffixes(name)
                                                                                            : found;
}

static bool is_treated(const Constant *callee, Treatment treatment)
{
    return callee->head.operation == CONSTANT_INTRINSIC && callee->head.immediate >= FIRST_ROW &&
           rows[callee->head.immediate - FIRST_ROW].treatment == treatment;
}

bool is_dropped_call(const Constant *callee)
{
    return is_treated(callee, AS_NOTHING);
}

bool has_idle_bundles(const Constant *callee, Type result)
{
    return result == TYPE_VOID && (is_treated(callee, AS_NOTHING) || is_treated(callee, AS_ASSUMPTION));
}

static uint64_t pack_text(String text)
{
    uint64_t packed = 0;
    for (size_t i = 0; i < MINIMUM(text.length, sizeof packed); i++)
        packed |= (uint64_t)(uint8_t)text.bytes[i] << 8 * i;
    return packed;
}

Value metadata_argument(Body *body, MetadataItem item)
{
    if (item.node)
        item = tuple_item(read_tuple(&body->metadata, item.node), 0);
    if (item.node)
        return constant(body->function, TYPE_I64, item.node);
    String text = item.string;
    /* What is left must differ in its first eight letters. */
    if (!cut_prefix(&text, STRING("round.")))
        cut_prefix(&text, STRING("Float"));
    if (string_is(text, "tonearestaway"))
        text = STRING("away");
    if (text.length > strlen("flat_scratch"))
        cut_prefix(&text, STRING("flat_sc"));
    return constant(body->function, TYPE_I64, pack_text(text));
}

Value add_next_argument(Body *body, Value list, Type type)
{
    if (type_kind(type_of(body->function, list)) != KIND_POINTER || !is_sized(type))
        REFUSE(body, "va_arg takes a pointer, and a type with a size");
    return add_node(body, (NodeHead){IR_INTRINSIC, 0, type, {INTRINSIC_VA_ARG}}, &list, 1);
}

/* A call, as the functions below want it. */
typedef struct {
    Body *body;
    String name;
    Value *arguments;
    const Parameter *parameters;
    uint32_t count;
    Type type;
    uint16_t flags;
} IntrinsicCall;

static _Noreturn void refuse_call(const IntrinsicCall *call, const char *problem)
{
    REFUSE(call->body, "%.*s %s", STRING_ARGUMENT(call->name), problem);
}

static void need_arguments(const IntrinsicCall *call, uint32_t fewest, uint32_t most)
{
    if (call->count < fewest || call->count > most)
        refuse_call(call, "has the wrong number of arguments");
}

static Type argument_type(const IntrinsicCall *call, uint32_t index)
{
    return type_of(call->body->function, call->arguments[index]);
}

static uint64_t constant_argument(const IntrinsicCall *call, uint32_t index)
{
    uint64_t bits;
    Type type = argument_type(call, index);
    if (!get_constant(call->body->function, call->arguments[index], &bits) || is_aggregate(type) || vector_lanes(type))
        REFUSE(call->body, "argument %u of %.*s must be a constant", index + 1, STRING_ARGUMENT(call->name));
    return bits;
}

static void need_at_most(const IntrinsicCall *call, uint32_t index, uint64_t most)
{
    if (constant_argument(call, index) > most)
        REFUSE(call->body, "argument %u of %.*s must be from 0 to %llu", index + 1, STRING_ARGUMENT(call->name),
               (unsigned long long)most);
}

/* What the instruction's field holds, for a constant argument with this letter. */
static uint64_t largest_constant(const IntrinsicCall *call, Intrinsic intrinsic, char letter)
{
    switch (letter) {
    case 'B': return 3;
    case 'G':
    case 'Z': return 7;
    case 'S':
    case 'Y': return 15;
    default: break;
    }
    bool is_scale = strstr(intrinsic_name(intrinsic), ".fix");
    return is_scale && type_kind(call->type) == KIND_INTEGER ? type_bits(element_type(call->type)) : UINT64_MAX;
}

static Value integer_constant(const IntrinsicCall *call, Type type, uint64_t number)
{
    if (type_kind(type) != KIND_INTEGER || vector_lanes(type) || type_bits(type) > 64)
        refuse_call(call, "has the wrong type of result");
    return constant(call->body->function, type, number);
}

/* The last `extra` arguments are ones that the reader added. */
static Value add_listed(const IntrinsicCall *call, Intrinsic intrinsic, uint32_t extra)
{
    const char *letters = intrinsic_forms[intrinsic].arguments;
    uint32_t count = (uint32_t)strlen(letters);
    need_arguments(call, count + extra, count + extra);
    bool is_float = is_floating(call->type) || (count && is_floating(argument_type(call, 0)));
    for (uint32_t i = 0; i < count; i++) {
        Type type = argument_type(call, i);
        if (letters[i] <= 'Z')
            need_at_most(call, i, largest_constant(call, intrinsic, letters[i]));
        else if ((letters[i] == 'r' || letters[i] == 'p') && (is_aggregate(type) || type_bits(type) % DESCRIPTOR_BITS))
            refuse_call(call, "has a resource or a sampler of the wrong size");
    }
    check_intrinsic_types(call->body, call->name, intrinsic, call->type, call->arguments, count);
    bool takes_flags = is_float && intrinsic_properties[intrinsic] & PURE;
    NodeHead head = {IR_INTRINSIC, takes_flags ? float_flags(call->body, call->flags) : 0, call->type, {intrinsic}};
    return add_node(call->body, head, call->arguments, call->count);
}

static void append_arguments(IntrinsicCall *call, const Value *values, uint32_t count)
{
    Value *arguments = NEW_ARRAY(call->body->scratch, Value, call->count + count);
    memcpy(arguments, call->arguments, call->count * sizeof *arguments);
    memcpy(arguments + call->count, values, count * sizeof *arguments);
    call->arguments = arguments;
    call->count += count;
}

static void remove_argument(IntrinsicCall *call, uint32_t index)
{
    memmove(call->arguments + index, call->arguments + index + 1, (--call->count - index) * sizeof(Value));
}

static Value add_memory_call(IntrinsicCall *call, Intrinsic intrinsic)
{
    need_arguments(call, 4, 5);
    if (vector_lanes(argument_type(call, 2)))
        refuse_call(call, "cannot take a vector as its length");
    uint64_t alignments[] = {call->parameters[0].alignment, call->parameters[1].alignment};
    if (call->count == 5) { /* before LLVM 7 */
        alignments[0] = alignments[1] = constant_argument(call, 3);
        remove_argument(call, 3);
    }
    for (unsigned i = 0; i < 2; i++) {
        Value alignment = constant(call->body->function, TYPE_I32, is_power_of_two(alignments[i]) ? alignments[i] : 1);
        append_arguments(call, &alignment, 1);
    }
    return add_listed(call, intrinsic, 2);
}

/* The arguments are the address and the value, and perhaps an ordering, a scope that never worked, and volatile. */
static Value add_old_atomic(const IntrinsicCall *call, AtomicOperation operation)
{
    Body *body = call->body;
    need_arguments(call, 2, 5);
    uint64_t ordering = call->count > 2 ? constant_argument(call, 2) : 0;
    AddressSpace space = address_space(argument_type(call, 0));
    NodeHead head = {.operation = IR_ATOMIC};
    head.access = (MemoryAccess){
        .variant = operation,
        .ordering = ordering == 2                    ? ORDER_MONOTONIC
                    : ordering >= 4 && ordering <= 7 ? ordering - 1
                                                     : ORDER_SEQUENTIAL,
        .scope = SCOPE_AGENT,
        .is_volatile = call->count == 5 && constant_argument(call, 4),
        .no_fine_grained = space != SPACE_LDS,
        .ignores_denormal_mode = space != SPACE_LDS && operation == ATOMIC_FADD && call->type == TYPE_F32,
        .is_never_private = space == SPACE_FLAT,
    };
    if (argument_type(call, 1) != TYPE_V2I16)
        return add_access(body, head, 0, call->arguments, 2);
    Value pair = ADD_NODE(body, IR_BITCAST, 0, TYPE_V2BF16, call->arguments[1]);
    Value old = add_access(body, head, 0, VALUES(call->arguments[0], pair));
    return ADD_NODE(body, IR_BITCAST, 0, TYPE_V2I16, old);
}

/* After the data came the resource, an index, an offset, glc unless it was an atomic, and slc. */
static Value add_old_buffer_access(IntrinsicCall *call)
{
    Function *function = call->body->function;
    String action = call->name;
    cut_prefix(&action, STRING("llvm.amdgcn.buffer."));
    bool is_atomic = string_starts_with(action, STRING("atomic."));
    need_arguments(call, 5, 6);
    uint32_t index = call->count - (is_atomic ? 3 : 4);
    uint64_t policy = (is_atomic ? 0 : constant_argument(call, index + 2)) | constant_argument(call, call->count - 1)
                                                                                 << 1;
    bool is_raw = is_constant_equal(function, call->arguments[index], 0);
    call->count = index + 2;
    if (is_raw)
        remove_argument(call, index);
    Value scalar_offset = constant(function, TYPE_I32, 0);
    append_arguments(call, VALUES(scalar_offset, constant(function, TYPE_I32, policy)));
    Buffer name = {.arena = call->body->scratch};
    buffer_format(&name, "amdgcn.%s.buffer.%.*s", is_raw ? "raw" : "struct", STRING_ARGUMENT(action));
    uint32_t found = find_intrinsic(buffer_contents(&name));
    if (found == UNKNOWN || found >= FIRST_ROW)
        refuse_call(call, "is not supported");
    return add_listed(call, found - FIRST_INTRINSIC, 0);
}

static Value add_comparison(const IntrinsicCall *call)
{
    static const char predicates[][4] = {"",    "olt", "oeq", "ole", "ogt", "one", "oge", "ord",
                                         "uno", "ult", "ueq", "ule", "ugt", "une", "uge"};
    need_arguments(call, 4, 4);
    for (uint32_t predicate = FCMP_OLT; predicate < COUNT_OF(predicates); predicate++)
        if (constant_argument(call, 2) == pack_text(string_of(predicates[predicate])))
            return add_operation(call->body, (NodeHead){IR_FCMP, call->flags, 0, {predicate}}, call->arguments, 2);
    refuse_call(call, "has an unknown predicate");
}

static Value convert_half_bits(const IntrinsicCall *call)
{
    Body *body = call->body;
    need_arguments(call, 1, 1);
    bool is_to_bits = call->type == TYPE_I16;
    Value half = ADD_NODE(body, is_to_bits ? IR_FPTRUNC : IR_BITCAST, 0, TYPE_F16, call->arguments[0]);
    return ADD_NODE(body, is_to_bits ? IR_BITCAST : IR_FPEXT, 0, call->type, half);
}

static MemoryAccess scoped_access(const IntrinsicCall *call, Ordering ordering)
{
    static const char *const scopes[] = {"", "agent", "cluster", "singlethread", "wavefront", "workgroup"};
    MemoryAccess access = {.ordering = ordering};
    for (unsigned i = 0; i < COUNT_OF(scopes); i++)
        if (constant_argument(call, call->count - 1) == pack_text(string_of(scopes[i]))) {
            set_scope(call->body, &access, string_of(scopes[i]));
            return access;
        }
    refuse_call(call, "has an unknown scope");
}

/* The argument before the scope, numbered as in C. A consume counts as an acquire. */
static Ordering given_ordering(const IntrinsicCall *call)
{
    static const uint8_t orderings[] = {ORDER_MONOTONIC, ORDER_ACQUIRE,         ORDER_ACQUIRE,
                                        ORDER_RELEASE,   ORDER_ACQUIRE_RELEASE, ORDER_SEQUENTIAL};
    need_at_most(call, call->count - 2, COUNT_OF(orderings) - 1);
    return orderings[constant_argument(call, call->count - 2)];
}

static Value add_scoped_access(const IntrinsicCall *call)
{
    bool stores = call->type == TYPE_VOID;
    need_arguments(call, 2u + stores, 3u + stores);
    Ordering ordering = call->count == 3u + stores ? given_ordering(call) : ORDER_MONOTONIC;
    NodeHead head = {stores ? IR_STORE : IR_LOAD, 0, call->type, {.access = scoped_access(call, ordering)}};
    return add_access(call->body, head, 0, call->arguments, 1u + stores);
}

static Value add_relative_pointer(const IntrinsicCall *call)
{
    Body *body = call->body;
    need_arguments(call, 2, 2);
    Value place = add_address(body, TYPE_I8, 0, call->arguments, 2);
    Value offset = add_access(body, (NodeHead){IR_LOAD, 0, TYPE_I32, {0}}, 4, &place, 1);
    return add_address(body, TYPE_I8, 0, VALUES(call->arguments[0], offset));
}

static Value add_old_splice(IntrinsicCall *call)
{
    need_arguments(call, 3, 3);
    int64_t offset = (int32_t)constant_argument(call, 2);
    call->arguments[2] = constant(call->body->function, TYPE_I32, (uint64_t)(offset < 0 ? -offset : offset));
    return add_listed(call, offset < 0 ? INTRINSIC_VECTOR_SPLICE_RIGHT : INTRINSIC_VECTOR_SPLICE_LEFT, 0);
}

static Value add_as_operation(const IntrinsicCall *call, const Row *row)
{
    bool is_constrained = string_starts_with(call->name, STRING("llvm.experimental."));
    need_arguments(call, row->detail, row->detail + (is_constrained ? 2u : row->operation == IR_ABS));
    if (row->operation == IR_CTLZ || row->operation == IR_CTTZ)
        constant_argument(call, 1);
    if (row->operation == IR_IS_CLASS && string_starts_with(call->name, STRING("llvm.is.")))
        need_at_most(call, 1, (1 << 10) - 1);
    return add_operation(call->body, (NodeHead){row->operation, call->flags, call->type, {0}}, call->arguments,
                         row->detail);
}

static Value add_as_row(IntrinsicCall *call, const Row *row)
{
    Function *function = call->body->function;
    switch ((Treatment)row->treatment) {
    case AS_OPERATION: return add_as_operation(call, row);
    case AS_INPUT:
        need_arguments(call, 0, 0);
        return floating_value(function, IR_INPUT,
                              row->detail ? integer_type(row->detail) : pointer_type(SPACE_CONSTANT), row->operation);
    case AS_NOTHING: return call->type == TYPE_VOID ? 0 : undefined(function, call->type);
    case AS_ASSUMPTION:
        need_arguments(call, 1, 1);
        add_operation(call->body, (NodeHead){.operation = IR_ASSUME}, call->arguments, 1);
        return 0;
    case AS_ARGUMENT: need_arguments(call, 1, UINT32_MAX); return call->arguments[0];
    case AS_NUMBER: return integer_constant(call, call->type, row->detail);
    case AS_OBJECT_SIZE:
        need_arguments(call, 2, 4);
        return integer_constant(call, call->type, constant_argument(call, 1) ? 0 : UINT64_MAX);
    case AS_HALF_BITS: return convert_half_bits(call);
    case AS_COMPARISON: return add_comparison(call);
    case AS_ATOMIC: return add_old_atomic(call, row->operation);
    case AS_MEMORY: return add_memory_call(call, row->operation);
    case AS_MASKED_ACCESS:
        if (call->count == 4)
            remove_argument(call, row->detail);
        return add_listed(call, row->operation, 0);
    case AS_MASKED_DIVISION:
        need_arguments(call, 3, 3);
        return add_operation(call->body, (NodeHead){row->operation, 0, call->type, {0}}, call->arguments, 2);
    case AS_SCOPED_ACCESS: return add_scoped_access(call);
    case AS_SCOPE_DECLARATION:
        need_arguments(call, 1, 1);
        declare_scope(call->body, (MetadataNode)constant_argument(call, 0));
        return 0;
    case AS_RELATIVE_POINTER: return add_relative_pointer(call);
    case AS_OLD_SPLICE: return add_old_splice(call);
    case AS_RESOURCE:
        need_arguments(call, 4, 4);
        call->arguments[2] = resize_integer(call->body, call->arguments[2], 64, IR_ZEXT, 0);
        return add_listed(call, INTRINSIC_AMDGCN_MAKE_BUFFER_RSRC, 0);
    default: return add_old_buffer_access(call);
    }
}

/* The rows are those of LLVM 22. Some products gained their clamp then, and in LLVM 23 the floating ones lost the
 * negation of their two factors. */
static void adapt_matrix_product(IntrinsicCall *call, const char *letters)
{
    Value no = constant(call->body->function, TYPE_I1, 0);
    if (strlen(letters) == call->count + 1 && letters[call->count] == 'C') {
        append_arguments(call, &no, 1);
    } else if (strcmp(letters, "NvNvMvRR") == 0 && call->count == 6) {
        const Value *given = call->arguments;
        call->count = 0;
        append_arguments(call, VALUES(no, given[0], no, given[1], given[2], given[3], given[4], given[5]));
    }
}

/* LLVM 23 adds a group of descriptors that no processor reads, and passes zeros for a tensor of two dimensions. */
static Value add_tensor_move(IntrinsicCall *call, Intrinsic whole, Intrinsic two_dimensional)
{
    if (call->count != 6)
        return add_listed(call, whole, 0);
    remove_argument(call, 4);
    const Function *function = call->body->function;
    if (!is_constant_equal(function, call->arguments[2], 0) || !is_constant_equal(function, call->arguments[3], 0))
        return add_listed(call, whole, 0);
    remove_argument(call, 3);
    remove_argument(call, 2);
    return add_listed(call, two_dimensional, 0);
}

/* In place of a cache policy, LLVM 23 gives an ordering and a scope. */
static Value add_monitored_load(IntrinsicCall *call, Intrinsic intrinsic)
{
    enum { POLICY_SCOPE_SHIFT = 3 };
    if (call->count != 3)
        return add_listed(call, intrinsic, 0);
    Ordering ordering = given_ordering(call);
    NodeHead fence = {IR_FENCE, .access = scoped_access(call, ORDER_SEQUENTIAL)};
    unsigned level = fence.access.scope > SCOPE_WORK_GROUP ? fence.access.scope - SCOPE_WORK_GROUP : 0;
    call->arguments[1] = constant(call->body->function, TYPE_I32, level << POLICY_SCOPE_SHIFT);
    call->count = 2;
    if (ordering == ORDER_SEQUENTIAL)
        add_access(call->body, fence, 0, NULL, 0);
    Value loaded = add_listed(call, intrinsic, 0);
    fence.access.ordering = ORDER_ACQUIRE;
    if (ordering != ORDER_MONOTONIC)
        add_access(call->body, fence, 0, NULL, 0);
    return loaded;
}

static Value add_as_listed(IntrinsicCall *call, Intrinsic intrinsic)
{
    /* A constrained one ends in its rounding and its treatment of exceptions. */
    while (string_starts_with(call->name, STRING("llvm.experimental.constrained.")) && call->count &&
           call->parameters[call->count - 1].type == TYPE_METADATA)
        call->count--;
    if (intrinsic_forms[intrinsic].class == CLASS_MATRIX)
        adapt_matrix_product(call, intrinsic_forms[intrinsic].arguments);
    switch (intrinsic) {
    case INTRINSIC_AMDGCN_TENSOR_LOAD_TO_LDS:
        return add_tensor_move(call, intrinsic, INTRINSIC_AMDGCN_TENSOR_LOAD_TO_LDS_D2);
    case INTRINSIC_AMDGCN_TENSOR_STORE_FROM_LDS:
        return add_tensor_move(call, intrinsic, INTRINSIC_AMDGCN_TENSOR_STORE_FROM_LDS_D2);
    case INTRINSIC_AMDGCN_FLAT_LOAD_MONITOR_B128 ... INTRINSIC_AMDGCN_FLAT_LOAD_MONITOR_B64:
    case INTRINSIC_AMDGCN_GLOBAL_LOAD_MONITOR_B128 ... INTRINSIC_AMDGCN_GLOBAL_LOAD_MONITOR_B64:
        return add_monitored_load(call, intrinsic);
    default: return add_listed(call, intrinsic, 0);
    }
}

Value add_intrinsic_call(Body *body, Call *given)
{
    const Signature *signature = &given->site.signature;
    IntrinsicCall call = {.body = body,
                          .name = {given->callee->bytes, given->callee->count},
                          .arguments = given->operands + 1,
                          .parameters = signature->parameters,
                          .count = signature->parameter_count,
                          .type = signature->result.type,
                          .flags = given->flags};
    uint32_t found = given->callee->head.immediate;
    if (found == UNKNOWN)
        refuse_call(&call, "is not supported");
    if (call.type != TYPE_VOID && !is_sized(call.type) && !is_dropped_call(given->callee))
        refuse_call(&call, "has a result that the hardware cannot hold");
    Value value = found >= FIRST_ROW ? add_as_row(&call, &rows[found - FIRST_ROW])
                                     : add_as_listed(&call, found - FIRST_INTRINSIC);
    if (type_of(body->function, value) != call.type)
        refuse_call(&call, "has the wrong type of result");
    return value;
}
