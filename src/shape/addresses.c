/* Shapes addresses for the instructions that take them.
 *
 * Addresses that differ by a constant form a *family*. The first of a family gives it a *root*, and each later one
 * that it dominates is the root plus a constant. Where that is too far for the instruction's offset, it goes by way of
 * a nearer base, which its neighbours share. */
#include "isa/legality.h"
#include "shape/access.h"
#include "shape/shape.h"
#include "shape/sums.h"

enum { SCALAR_LOADS = SPACE_PRIVATE + 1, MOST_UNIFORM_TERMS = 3, DEEPEST_NARROWING = 4 };

typedef struct {
    int64_t lowest, span; /* of the offsets that fit; a span of 0 is not known yet */
} Reach;

typedef struct {
    const SumTerm *terms;
    uint32_t term_count;
    int64_t lowest, highest; /* of its constants */
    Value root;
    BlockId home; /* where the root is known to be an address */
    int64_t root_constant;
    Value near_base; /* the last one made, so far from the root */
    int64_t near_distance;
} Family;

typedef struct {
    Value access;
    uint32_t family;
    int64_t constant;
} Member;

typedef struct {
    Value base;
    AddressSpace space;
    Member member;
} RecentBase;

typedef struct {
    Function *function;
    Simplifier *simplifier;
    VECTOR(Family) families;
    VECTOR(Member) members;
    IntegerMap family_numbers;
    RecentBase recent[16];
    Reach reaches[SCALAR_LOADS + 1];
} Shaper;

/* Global memory is then reached through a whole address in VGPRs, with no base and no offset. */
static bool has_only_flat_addresses(const Target *target)
{
    return !target_has(target, FEATURE_GLOBAL_INSTRUCTIONS | FEATURE_BUFFER_ADDRESS64);
}

static Opcode typical_opcode(const Target *target, unsigned kind)
{
    switch (kind) {
    case SCALAR_LOADS: return S_LOAD_B32;
    case SPACE_FLAT: return FLAT_LOAD_B32;
    case SPACE_LDS:
    case SPACE_REGION: return DS_LOAD_B32;
    case SPACE_PRIVATE: return target_has(target, FEATURE_ARCHITECTED_SCRATCH) ? SCRATCH_LOAD_B32 : BUFFER_LOAD_B32;
    default:
        return has_opcode(target, GLOBAL_LOAD_B32) ? GLOBAL_LOAD_B32
               : has_only_flat_addresses(target)   ? FLAT_LOAD_B32
                                                   : BUFFER_LOAD_B32;
    }
}

static Reach reach_of(Shaper *shaper, const Node *access)
{
    static const uint8_t widths[] = {23, 20, 16, 12, 11, 10};
    unsigned kind = suits_scalar_unit(access) ? SCALAR_LOADS : access->access.space;
    Reach *reach = &shaper->reaches[kind];
    const Target *target = shaper->function->target;
    for (unsigned i = 0; !reach->span && i < COUNT_OF(widths); i++) {
        int64_t limit = INT64_C(1) << widths[i];
        if (!offset_fits(target, typical_opcode(target, kind), limit - 4))
            continue;
        bool is_signed = is_global_space(kind) && offset_fits(target, typical_opcode(target, kind), -limit);
        *reach = (Reach){is_signed ? -limit : 0, is_signed ? 2 * limit : limit};
    }
    reach->span = MAXIMUM(reach->span, 1);
    return *reach;
}

static bool is_within(Reach reach, int64_t offset)
{
    return offset >= reach.lowest && offset < reach.lowest + reach.span;
}

/* The family of an address, and its constant there. */
static Member find_family(Shaper *shaper, Value address, AddressSpace space)
{
    Arena *scratch = shaper->function->scratch;
    LinearSum sum;
    find_sum(shaper->simplifier, address, OPEN_EVERYTHING, &sum);
    uint32_t *number = integer_map_slot(scratch, &shaper->family_numbers, hash_terms(&sum) << 4 | space);
    const Family *known = *number ? &shaper->families.items[*number - 1] : NULL;
    if (!known || !has_terms(&sum, known->terms, known->term_count)) {
        const SumTerm *terms = arena_copy(scratch, sum.terms, sum.count * sizeof *sum.terms);
        VECTOR_PUSH(scratch, &shaper->families, (Family){terms, sum.count, .lowest = INT64_MAX, .highest = INT64_MIN});
        *number = shaper->families.count;
    }
    return (Member){0, *number - 1, (int64_t)sum.constant};
}

static void add_member(Shaper *shaper, Value access)
{
    Function *function = shaper->function;
    Address address = split_address(function, operand(function, access, 0));
    AddressSpace space = node_at(function, access)->access.space;
    space = is_global_space(space) ? SPACE_GLOBAL : space;
    RecentBase *recent = &shaper->recent[address.base % COUNT_OF(shaper->recent)];
    if (recent->base != address.base || recent->space != space)
        *recent = (RecentBase){address.base, space, find_family(shaper, address.base, space)};
    uint64_t number = (uint64_t)recent->member.constant + (uint64_t)address.offset;
    Member member = {access, recent->member.family, sign_extend(number, type_bits(type_of(function, address.base)))};
    if (member.constant > INT32_MAX || member.constant < INT32_MIN)
        return;
    Family *family = &shaper->families.items[member.family];
    family->lowest = MINIMUM(family->lowest, member.constant);
    family->highest = MAXIMUM(family->highest, member.constant);
    VECTOR_PUSH(function->scratch, &shaper->members, member);
}

static Value emit(Shaper *shaper, Operation operation, Type type, Value a, Value b)
{
    return emit_early(shaper->simplifier, (NodeHead){operation, 0, type, {0}}, a, b);
}

static Value emit_add(Shaper *shaper, Value a, Value b)
{
    return a ? emit(shaper, IR_ADD, type_of(shaper->function, a), a, b) : b;
}

/* It becomes part of the access, so there is nothing to share. */
static Value emit_offset(Shaper *shaper, Value base, int64_t offset, unsigned flags)
{
    Function *function = shaper->function;
    Address address = split_address(function, base);
    Value total = constant(function, type_of(function, base), (uint64_t)address.offset + (uint64_t)offset);
    if (!offset || is_constant_equal(function, address.base, 0))
        return offset ? total : base;
    NodeHead head = {
        IR_ADD, address.offset ? flags & node_at(function, base)->flags : flags, type_of(function, base), {0}};
    return build_node(&shaper->simplifier->builder, head, VALUES(address.base, total));
}

/* The low half of an i64, computed in 32 bits as far as that is simple. */
static Value emit_low_half(Shaper *shaper, Value value, unsigned depth)
{
    Function *function = shaper->function;
    unsigned operation = operation_of(function, value);
    if (operation == IR_ZEXT)
        return operand(function, value, 0);
    if (operation != IR_MUL || depth == DEEPEST_NARROWING)
        return emit(shaper, IR_EXTRACT, TYPE_I32, value, 0);
    Value a = emit_low_half(shaper, operand(function, value, 0), depth + 1);
    return emit(shaper, IR_MUL, TYPE_I32, a, emit_low_half(shaper, operand(function, value, 1), depth + 1));
}

static Value emit_scaled(Shaper *shaper, Value value, uint64_t scale)
{
    Function *function = shaper->function;
    Type type = type_of(function, value);
    if (scale == 1)
        return value;
    if (is_power_of_two(scale))
        return emit(shaper, IR_SHL, type, value, constant(function, TYPE_I32, trailing_zeros(scale)));
    return emit(shaper, IR_MUL, type, value, constant(function, type, scale));
}

/* Whether the sum is a uniform address and a divergent offset that a register holds. */
static bool has_small_divergent_part(Shaper *shaper, const LinearSum *sum)
{
    uint64_t room = target_has(shaper->function->target, FEATURE_SIGNED_GLOBAL_OFFSET) ? INT32_MAX : UINT32_MAX;
    unsigned uniform_count = 0;
    for (uint32_t i = 0; i < sum->count; i++) {
        SumTerm term = sum->terms[i];
        if (!node_at(shaper->function, term.value)->is_divergent) {
            if (!is_power_of_two(term.scale))
                return false;
            uniform_count++;
            continue;
        }
        uint64_t largest = ~known_bits(shaper->simplifier, term.value).zeros;
        if (largest > room || term.scale > room || largest * term.scale > room)
            return false;
        room -= largest * term.scale;
    }
    return uniform_count && uniform_count < sum->count && uniform_count <= MOST_UNIFORM_TERMS;
}

/* Gives 0 if the address cannot be a uniform one plus a divergent offset. */
static Value split_by_uniformity(Shaper *shaper, Value address, int64_t distance)
{
    Function *function = shaper->function;
    if (!node_at(function, address)->is_divergent || has_only_flat_addresses(function->target))
        return 0;
    LinearSum sum;
    find_sum(shaper->simplifier, address, OPEN_DIVERGENT, &sum);
    if (!has_small_divergent_part(shaper, &sum))
        return 0;
    Value base = 0, offset = 0;
    for (uint32_t i = 0; i < sum.count; i++) {
        SumTerm term = sum.terms[i];
        if (node_at(function, term.value)->is_divergent)
            offset = emit_add(shaper, offset, emit_scaled(shaper, emit_low_half(shaper, term.value, 0), term.scale));
        else
            base = emit_add(shaper, base, emit_scaled(shaper, term.value, term.scale));
    }
    distance += (int64_t)sum.constant;
    if (distance > 0 && (uint64_t)distance + (uint32_t)~known_bits(shaper->simplifier, offset).zeros <= INT32_MAX)
        offset = emit_add(shaper, offset, constant(function, TYPE_I32, distance));
    else if (distance)
        base = emit_add(shaper, base, constant(function, TYPE_I64, distance));
    return emit_add(shaper, base, emit(shaper, IR_ZEXT, TYPE_I64, offset, 0));
}

/* What changes less often comes first; and of wide values, which take two instructions to add, what is uniform. */
static unsigned rank_of(const Function *function, Value value)
{
    return 2 * loop_depth_of(function, value) +
           (type_of(function, value) == TYPE_I64 && node_at(function, value)->is_divergent);
}

static Value order_addends(Shaper *shaper, Value address)
{
    Function *function = shaper->function;
    LinearSum sum;
    find_sum(shaper->simplifier, address, OPEN_UNSHARED, &sum);
    if (sum.count < 3 || sum.constant)
        return address;
    unsigned lower_count = 0, highest = rank_of(function, address);
    for (uint32_t i = 0; i < sum.count; i++)
        lower_count += rank_of(function, sum.terms[i].value) < highest;
    if (lower_count < 2)
        return address;
    Value total = 0;
    for (uint32_t count = sum.count; count; count--) {
        uint32_t best = 0;
        for (uint32_t i = 1; i < count; i++)
            best = rank_of(function, sum.terms[i].value) < rank_of(function, sum.terms[best].value) ? i : best;
        total = emit_add(shaper, total, emit_scaled(shaper, sum.terms[best].value, sum.terms[best].scale));
        memmove(&sum.terms[best], &sum.terms[best + 1], (count - best - 1) * sizeof *sum.terms);
    }
    return total;
}

/* Whether the hardware looks at the base alone, which must therefore be a valid address itself. */
static bool needs_valid_base(const Target *target, AddressSpace space)
{
    return !is_global_space(space) && (space != SPACE_LDS || !target_has(target, FEATURE_SIGNED_LDS_BASE));
}

static void make_root(Shaper *shaper, const Member *member, Reach reach)
{
    Function *function = shaper->function;
    Family *family = &shaper->families.items[member->family];
    AddressSpace space = node_at(function, member->access)->access.space;
    Value address = operand(function, member->access, 0);
    Address outer = split_address(function, address);
    uint64_t removed = (uint64_t)outer.offset;
    Value root = outer.base;
    if (needs_valid_base(function->target, space)) {
        unsigned promise = space == SPACE_FLAT ? IN_BOUNDS : NO_UNSIGNED_WRAP;
        if (outer.offset < 0 || !(node_at(function, address)->flags & promise))
            root = address, removed = 0;
    } else {
        if (member->constant != outer.offset && is_within(reach, member->constant))
            root = remove_constants(shaper->simplifier, root, &removed);
        Value split = is_global_space(space) ? split_by_uniformity(shaper, root, 0) : 0;
        root = split ? split : order_addends(shaper, root);
    }
    family->root = root;
    family->near_base = 0;
    family->home = shaper->simplifier->builder.block;
    family->root_constant = member->constant - sign_extend(removed, type_bits(type_of(function, root)));
}

static bool has_usable_root(const Function *function, const Family *family, Value access)
{
    BlockId block = node_at(function, access)->block;
    const Node *root = node_at(function, family->root);
    return family->root && root->is_divergent <= node_at(function, operand(function, access, 0))->is_divergent &&
           is_visible_from(function, family->home, block) && (root->block || properties_of(root) & FLOATS);
}

/* The family's constants are cut into stretches that one base each can reach. */
static Value address_by_nearer_base(Shaper *shaper, const Member *member, Reach reach)
{
    Function *function = shaper->function;
    Family *family = &shaper->families.items[member->family];
    int64_t offset = member->constant - family->root_constant, first = family->lowest - family->root_constant;
    if (is_within(reach, first))
        first = reach.lowest;
    int64_t distance = offset - (offset - first) % reach.span;
    if (family->highest - family->root_constant - distance >= reach.lowest + reach.span)
        distance -= reach.lowest;
    BlockId block = shaper->simplifier->builder.block, home = node_at(function, family->near_base)->block;
    if (home && distance == family->near_distance && is_visible_from(function, home, block))
        return emit_offset(shaper, family->near_base, offset - distance, 0);
    Type type = type_of(function, family->root);
    Value base = type == TYPE_I64 ? split_by_uniformity(shaper, family->root, distance) : 0;
    if (!base && (family->lowest == family->highest || reach.span == 1))
        return emit_offset(shaper, family->root, offset, 0);
    if (!base)
        base = emit(shaper, IR_OPAQUE, type, emit_add(shaper, family->root, constant(function, type, distance)), 0);
    family->near_base = base;
    family->near_distance = distance;
    return emit_offset(shaper, base, offset - distance, 0);
}

static void shape_member(Shaper *shaper, const Member *member)
{
    Function *function = shaper->function;
    const Family *family = &shaper->families.items[member->family];
    Reach reach = reach_of(shaper, node_at(function, member->access));
    bool is_cautious = needs_valid_base(function->target, node_at(function, member->access)->access.space);
    shaper->simplifier->builder = builder_before(function, member->access);
    if (!has_usable_root(function, family, member->access) ||
        (is_cautious && !is_within(reach, member->constant - family->root_constant)))
        make_root(shaper, member, reach);
    int64_t offset = member->constant - family->root_constant;
    Value old = operand(function, member->access, 0), address;
    if (is_cautious || is_within(reach, offset)) {
        Address outer = split_address(function, old);
        if (outer.base == family->root && (!is_cautious || node_at(function, old)->flags & NO_UNSIGNED_WRAP))
            return;
        address = emit_offset(shaper, family->root, offset, is_cautious ? NO_UNSIGNED_WRAP | IN_BOUNDS : 0);
    } else {
        address = address_by_nearer_base(shaper, member, reach);
    }
    set_operand(function, member->access, 0, address);
    remove_if_dead(function, old);
}

/* A kernel's hidden arguments follow its own, so one base serves both. */
static void rebase_hidden_arguments(Function *function)
{
    Value hidden = floating_value(function, IR_INPUT, TYPE_I64, INPUT_HIDDEN_ARGUMENT_POINTER);
    if (!node_at(function, hidden)->uses)
        return;
    function->implied_inputs |= 1u << INPUT_HIDDEN_ARGUMENT_POINTER;
    Builder builder = builder_before(function, block_at(function, ENTRY_BLOCK)->first);
    Value segment = floating_value(function, IR_INPUT, TYPE_I64, INPUT_ARGUMENT_POINTER);
    Value offset = constant(function, TYPE_I64, argument_layout_of(function).hidden_offset);
    replace_value(function, hidden, BUILD(&builder, IR_ADD, TYPE_I64, segment, offset));
}

void shape_addresses(Function *function)
{
    if (is_kernel(function))
        rebase_hidden_arguments(function);
    Shaper shaper = {.function = function, .simplifier = simplifier_create(function)};
    /* A simplifier must meet the nodes of a block in order, and the members are shaped in a second walk. */
    Simplifier *for_buffers = simplifier_create(function);
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_VALUE (value, function, block) {
            const Node *node = node_at(function, value);
            if (is_access(node->operation) && (node->uses || has_effects(node)))
                add_member(&shaper, value);
            else if (node->operation == IR_INTRINSIC)
                shape_buffer_offset(for_buffers, value);
        }
    }
    FOR_EACH (member, &shaper.members)
        if (node_at(function, member->access)->block)
            shape_member(&shaper, member);
}
