/* Turns the instructions that touch memory into nodes, and applies the metadata that instructions carry. */
#include "ir/alias_classes.h"
#include "read/attributes.h"
#include "read/body.h"
#include "read/names.h"

enum { LARGEST_ALIGNMENT_LOG2 = 7 };

Value add_alloca(Body *body, Type type, Value count, uint32_t alignment, AddressSpace space)
{
    Function *function = body->function;
    if (!is_sized(type) || vector_lanes(type_of(function, count)))
        REFUSE(body, "alloca needs a type with a size, and one count");
    if (space != SPACE_PRIVATE && space != SPACE_FLAT)
        REFUSE(body, "alloca can only be in address space %d", SPACE_PRIVATE);
    uint64_t size = allocation_size(body->module, type), number;
    Value bytes = resize_integer(body, count, 32, IR_ZEXT, 0);
    bool is_fixed = get_constant(function, count, &number);
    if (size > INT32_MAX || (is_fixed && (__builtin_mul_overflow(number, size, &size) || size > INT32_MAX)))
        REFUSE(body, "an alloca can have at most 2 GiB");
    Value factor = constant(function, TYPE_I32, size);
    bytes = is_fixed ? factor : ADD_NODE(body, IR_MUL, 0, TYPE_I32, bytes, factor);
    alignment = alignment ? alignment : preferred_alignment(body->module, type);
    Value address = add_node(body, (NodeHead){IR_ALLOCA, 0, pointer_type(SPACE_PRIVATE), {alignment}}, &bytes, 1);
    /* Front ends that know nothing of address spaces ask for a flat pointer. */
    return space == SPACE_FLAT ? ADD_NODE(body, IR_SPACE_CAST, 0, pointer_type(SPACE_FLAT), address) : address;
}

void set_scope(const Body *body, MemoryAccess *access, String name)
{
    enum { ONE_SPACE = 8 };
    static const Keyword scopes[] = {
        {"", SCOPE_SYSTEM},
        {"agent", SCOPE_AGENT},
        {"agent-one-as", SCOPE_AGENT | ONE_SPACE},
        {"cluster", SCOPE_CLUSTER},
        {"cluster-one-as", SCOPE_CLUSTER | ONE_SPACE},
        {"one-as", SCOPE_SYSTEM | ONE_SPACE},
        {"singlethread", SCOPE_THREAD},
        {"singlethread-one-as", SCOPE_THREAD | ONE_SPACE},
        {"wavefront", SCOPE_WAVE},
        {"wavefront-one-as", SCOPE_WAVE | ONE_SPACE},
        {"workgroup", SCOPE_WORK_GROUP},
        {"workgroup-one-as", SCOPE_WORK_GROUP | ONE_SPACE},
    };
    const Keyword *scope = FIND_ROW(scopes, name);
    if (!scope)
        REFUSE(body, "amdgcn has no scope \"%.*s\"", STRING_ARGUMENT(name));
    access->scope = scope->value % ONE_SPACE;
    access->one_space = scope->value / ONE_SPACE;
}

Ordering stronger_ordering(const Body *body, Ordering success, Ordering failure)
{
    if (success < ORDER_MONOTONIC ||
        (failure != ORDER_MONOTONIC && failure != ORDER_ACQUIRE && failure != ORDER_SEQUENTIAL))
        REFUSE(body, "cmpxchg cannot have these orderings");
    return success == ORDER_RELEASE && failure == ORDER_ACQUIRE ? ORDER_ACQUIRE_RELEASE : MAXIMUM(success, failure);
}

static bool allows_ordering(Operation operation, Ordering ordering)
{
    switch (operation) {
    case IR_LOAD: return ordering != ORDER_RELEASE && ordering != ORDER_ACQUIRE_RELEASE;
    case IR_STORE: return ordering != ORDER_ACQUIRE && ordering != ORDER_ACQUIRE_RELEASE;
    case IR_FENCE: return ordering >= ORDER_ACQUIRE;
    default: return ordering >= ORDER_MONOTONIC;
    }
}

static void check_atomic(const Body *body, Type type, uint32_t alignment)
{
    if (is_aggregate(type) || type_bits(type) < 8 || !is_power_of_two(type_bits(type)))
        REFUSE(body, "an atomic access cannot be of %s", name_of_type(body, type));
    if (alignment < type_bits(type) / 8)
        REFUSE(body, "an atomic access must be aligned to its size");
}

/* The pair that LLVM's cmpxchg gives: the old value, and whether it was the expected one. */
static Value pair_with_success(Body *body, Value old, Value expected)
{
    Type members[] = {type_of(body->function, old), TYPE_I1};
    Value success = add_node(body, (NodeHead){IR_ICMP, 0, TYPE_I1, {ICMP_EQ}}, VALUES(old, expected));
    return ADD_NODE(body, IR_COMPOSE, 0, struct_type(body->module, members, 2, false, body->scratch->failure, 0), old,
                    success);
}

Value add_access(Body *body, NodeHead head, uint32_t alignment, const Value *operands, uint32_t count)
{
    if (!allows_ordering(head.operation, head.access.ordering))
        REFUSE(body, "this instruction cannot have that ordering");
    if (head.operation == IR_FENCE)
        return add_node(body, head, NULL, 0);
    Type type = count > 1 ? type_of(body->function, operands[1]) : head.type;
    if (!alignment)
        alignment = head.access.ordering ? (uint32_t)MAXIMUM(store_size(body->module, type), 1)
                                         : type_alignment(body->module, type);
    if (head.access.ordering)
        check_atomic(body, type, alignment);
    head.type = head.operation == IR_STORE ? TYPE_VOID : type;
    head.access.space = address_space(type_of(body->function, operands[0]));
    head.access.alignment_log2 = MINIMUM(trailing_zeros(alignment), LARGEST_ALIGNMENT_LOG2);
    if (head.operation == IR_ATOMIC && is_floating(type) && body->definition->has_unsafe_atomics)
        head.access.no_fine_grained = head.access.no_remote = head.access.ignores_denormal_mode = true;
    Value value = add_node(body, head, operands, count);
    return head.operation == IR_COMPARE_EXCHANGE ? pair_with_success(body, value, operands[2]) : value;
}

Value add_elementwise_atomic(Body *body, NodeHead head, uint32_t alignment, Value address, Value vector)
{
    Type type = type_of(body->function, vector);
    unsigned lanes = vector_lanes(type);
    if (!lanes)
        REFUSE(body, "an elementwise atomicrmw takes a vector");
    uint32_t bytes = element_bits(type) / 8;
    if (is_floating(type) && type_bits(type) == 32 && (!alignment || alignment >= 4)) /* one instruction may do */
        return add_access(body, head, alignment, VALUES(address, vector));
    Value *results = NEW_ARRAY(body->scratch, Value, lanes);
    for (unsigned i = 0; i < lanes; i++) {
        Value index = constant(body->function, TYPE_I32, i);
        Value place = add_address(body, element_type(type), IN_BOUNDS, VALUES(address, index));
        Value lane = ADD_NODE(body, IR_EXTRACT_LANE, 0, element_type(type), vector, index);
        results[i] = add_access(body, head, MINIMUM(alignment, bytes), VALUES(place, lane));
    }
    return add_node(body, (NodeHead){IR_COMPOSE, 0, type, {0}}, results, lanes);
}

static void apply_range(Body *body, Value value, MetadataTuple ranges)
{
    Type type = type_of(body->function, value);
    unsigned widest = 0;
    if (type_kind(type) != KIND_INTEGER || vector_lanes(type))
        return;
    for (uint32_t i = 0; i + 1 < ranges.count; i += 2) {
        unsigned bits = range_bits(type_bits(type), ranges.items[i].bits, ranges.items[i + 1].bits);
        if (!bits)
            return;
        widest = MAXIMUM(widest, bits);
    }
    if (widest)
        VECTOR_PUSH(body->scratch, &body->narrowings, (Narrowing){value, widest});
}

static bool excludes_private(MetadataTuple ranges)
{
    for (uint32_t i = 0; i + 1 < ranges.count; i += 2)
        if (ranges.items[i].bits <= SPACE_PRIVATE && SPACE_PRIVATE < ranges.items[i + 1].bits)
            return true;
    return false;
}

/* A bit for the space that a tag such as !{"amdgpu-synchronize-as", "local"} names. */
static unsigned tagged_space(MetadataTuple tag)
{
    String prefix = tuple_item(tag, 0).string, space = tuple_item(tag, 1).string;
    if (!string_is(prefix, "amdgpu-synchronize-as") && !string_is(prefix, "amdgpu-as"))
        return 0;
    return string_is(space, "local")    ? 1 << SPACE_LDS
           : string_is(space, "global") ? 1 << SPACE_GLOBAL
                                        : 1 << SPACE_FLAT;
}

/* The node is a tag, or a list of tags. */
static AddressSpace fenced_space(const Body *body, MetadataTuple tags)
{
    unsigned spaces = tagged_space(tags);
    FOR_EACH (item, &tags)
        spaces |= tagged_space(read_tuple(&body->metadata, item->node));
    return is_power_of_two(spaces) ? trailing_zeros(spaces) : SPACE_FLAT;
}

static void attach_to_access(const Body *body, Node *node, Attachment kind, MetadataNode metadata)
{
    MemoryAccess *access = &node->access;
    switch (kind) {
    case ATTACHED_INVARIANT: access->is_invariant = node->operation == IR_LOAD; break;
    case ATTACHED_NO_CLOBBER: access->is_unclobbered = node->operation == IR_LOAD; break;
    case ATTACHED_NONTEMPORAL: access->is_nontemporal = true; break;
    case ATTACHED_NO_FINE_GRAINED: access->no_fine_grained = true; break;
    case ATTACHED_NO_REMOTE: access->no_remote = true; break;
    case ATTACHED_IGNORES_DENORMALS: access->ignores_denormal_mode = true; break;
    case ATTACHED_EXCLUDED_SPACES:
        access->is_never_private = excludes_private(read_tuple(&body->metadata, metadata));
        break;
    case ATTACHED_RELAXATION:
        if (node->operation == IR_FENCE)
            access->space = fenced_space(body, read_tuple(&body->metadata, metadata));
        break;
    default: break;
    }
}

/* The node lists properties of a loop, each with its name first. */
static unsigned read_unrolling(const Body *body, MetadataNode loop)
{
    MetadataTuple properties = read_tuple(&body->metadata, loop);
    unsigned unrolling = UNROLL_AS_WANTED;
    FOR_EACH (item, &properties) {
        MetadataTuple property = read_tuple(&body->metadata, item->node == loop ? 0 : item->node);
        String name = tuple_item(property, 0).string;
        if (string_is(name, "llvm.loop.unroll.disable"))
            return UNROLL_NEVER;
        if (string_is(name, "llvm.loop.unroll.count"))
            return (unsigned)MINIMUM(tuple_item(property, 1).bits, UNROLL_ONLY_IF_COUNTED - 1);
        if (string_is(name, "llvm.loop.unroll.enable") || string_is(name, "llvm.loop.unroll.full"))
            unrolling = UNROLL_FULLY;
        else if (!unrolling && string_is(name, "llvm.loop.unroll.runtime.disable"))
            unrolling = UNROLL_ONLY_IF_COUNTED;
        else if (!unrolling && string_is(name, "llvm.loop.disable_nonforced"))
            unrolling = UNROLL_NEVER;
    }
    return unrolling;
}

void attach_metadata(Body *body, Value value, Attachment kind, MetadataNode metadata)
{
    Function *function = body->function;
    Node *node = node_at(function, value);
    if (node->operation == IR_COMPOSE && is_aggregate(node->type) && node->operand_count == 2)
        node = node_at(function, value = operand(function, value, 0));
    /* An instruction that came to nothing gives some other instruction's value. */
    if (!node->block || node->location != body->builder.location)
        return;
    if (kind >= ATTACHED_TYPE_TAG && kind <= ATTACHED_EXCLUDED_SCOPES && has_alias_class(node)) {
        attach_alias_metadata(body, node, kind, metadata);
        return;
    }
    switch (node->operation) {
    case IR_COMPOSE: /* an elementwise atomic */
        for (uint32_t i = 0; i < node->operand_count; i++)
            if (operation_of(function, operand(function, value, i)) == IR_ATOMIC)
                attach_metadata(body, operand(function, value, i), kind, metadata);
        break;
    case IR_JUMP:
    case IR_BRANCH:
        if (kind == ATTACHED_LOOP && body->module->is_optimising)
            node->immediate = read_unrolling(body, metadata);
        break;
    case IR_FDIV:
    case IR_SQRT:
        if (kind == ATTACHED_ACCURACY)
            node->immediate = (uint32_t)tuple_item(read_tuple(&body->metadata, metadata), 0).bits;
        break;
    case IR_LOAD:
    case IR_STORE:
    case IR_ATOMIC:
    case IR_COMPARE_EXCHANGE:
    case IR_FENCE: attach_to_access(body, node, kind, metadata); /* fall through */
    case IR_CALL:
    case IR_INTRINSIC:
        if (kind == ATTACHED_RANGE)
            apply_range(body, value, read_tuple(&body->metadata, metadata));
        break;
    }
}

void note_definition(Body *body, MetadataNode subprogram)
{
    if (!subprogram || body->module->source->options.drops_source_lines)
        return;
    body->function->defined_at = (SourceLine){.file = find_scope_file(body->module, &body->metadata, subprogram),
                                              .line = body->metadata.read_debug_node(&body->metadata, subprogram).line};
}

void note_source_line(Body *body, uint32_t line, uint32_t column, MetadataNode scope)
{
    Function *function = body->function;
    uint32_t *known = integer_map_slot(body->scratch, &body->scope_files, scope); /* one more than the file */
    if (!*known)
        *known = find_scope_file(body->module, &body->metadata, scope) + 1;
    SourceLine entry = {body->builder.location, *known - 1, line, column};
    const SourceLine *last = function->source_lines.count ? &VECTOR_LAST(&function->source_lines) : NULL;
    if (!last || last->file != entry.file || last->line != line || last->column != column)
        VECTOR_PUSH(function->arena, &function->source_lines, entry);
}
