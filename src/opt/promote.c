/* Promotes allocas to values.
 *
 * An alloca that is only loaded and stored is cut into *slices* wherever an access starts or ends, and each slice
 * becomes a variable. An access of several slices composes or takes apart their bits. A small alloca may also be
 * accessed at variable offsets: it is then cut evenly, and the offset picks a lane from a vector of slices.
 * Where that would take too many selects, it moves to LDS if there is room.
 *
 * Promoting a pointer variable can free the alloca that it points to, so there are a few rounds. */
#include "analysis/origins.h"
#include "ir/build.h"
#include "ir/layout.h"
#include "ir/variables.h"
#include "module/item_lds.h"
#include "opt/opt.h"
#include "rewrite/explain.h"
#include "support/sort.h"

enum {
    MOST_ROUNDS = 5,
    LARGEST_ALLOCA = 1 << 16,
    WIDEST_ACCESS = 1024,
    MOST_INDEXED_SLICES = 32, /* of one alloca */
    INDEXED_SLICE_BUDGET = 96,
    LDS_SETUP_COST = 20, /* in selects */
    LDS_ACCESS_COST = 6,
    VARIABLE_OFFSET = UINT32_MAX,
};

static const char too_large[] = "an index is not constant, and it is too large for registers or LDS";

typedef struct {
    Value alloca;
    uint32_t size;
    const char *obstacle; /* why it stays in memory, if it does */
    bool is_indexed;
    bool is_stored; /* its address, perhaps to another candidate */
    uint32_t grain; /* the largest power of two, up to 4, that divides the offset and size of each access */
    uint32_t access_count, select_count;
    Value lds; /* where it has moved to, if it has */
    KeyedVector cuts;
    uint32_t first_slice, slice_count;
} Candidate;

typedef struct {
    Function *function;
    bool takes_arrays; /* that are accessed at variable offsets */
    uint32_t *origins; /* one more than the index of a candidate */
    uint32_t *offsets; /* of pointers into candidates */
    uint32_t known_count;
    VECTOR(Candidate) candidates;
    IndexVector accesses;     /* in the order of the blocks */
    IndexVector slice_starts; /* each candidate's end with its size, which is no slice */
    Type *slice_types;
    Variables *variables;
} Promotion;

static uint32_t name_alloca(Function *function, Value pointer, void *context)
{
    Promotion *promotion = context;
    uint64_t size;
    if (operation_of(function, pointer) == IR_UNDEFINED || operation_of(function, pointer) == IR_SPACE_CAST)
        return NO_ORIGIN;
    if (!is_static_alloca(function, pointer) || !get_constant(function, operand(function, pointer, 0), &size) ||
        size > LARGEST_ALLOCA)
        return MIXED_ORIGINS;
    VECTOR_PUSH(function->scratch, &promotion->candidates, (Candidate){.alloca = pointer, .size = size, .grain = 4});
    return promotion->candidates.count;
}

static Candidate *candidate_of(const Promotion *promotion, Value pointer)
{
    uint32_t origin = pointer < promotion->known_count ? promotion->origins[pointer] : NO_ORIGIN;
    return origin == NO_ORIGIN || origin == MIXED_ORIGINS ? NULL : &promotion->candidates.items[origin - 1];
}

static Type accessed_type(const Function *function, Value access)
{
    return type_of(function, operation_of(function, access) == IR_LOAD ? access : operand(function, access, 1));
}

/* The bytes of its candidate that an access covers. */
typedef struct {
    uint32_t offset, size;
} Extent;

static Extent extent_of(const Promotion *promotion, Value access)
{
    const Function *function = promotion->function;
    uint64_t size = store_size(function->module, accessed_type(function, access));
    return (Extent){promotion->offsets[operand(function, access, 0)], MINIMUM(size, UINT32_MAX)};
}

/* The distance of which the offsets of an access are known to be a multiple. */
static uint32_t stride_of(const Promotion *promotion, const Candidate *candidate, Value access)
{
    const Function *function = promotion->function;
    return MINIMUM(1u << node_at(function, access)->access.alignment_log2,
                   node_at(function, candidate->alloca)->immediate);
}

static void add_cut(Promotion *promotion, Candidate *candidate, uint32_t offset)
{
    VECTOR_PUSH(promotion->function->scratch, &candidate->cuts, (Keyed){offset, 0});
    candidate->grain = 1u << trailing_zeros(candidate->grain | offset);
}

static void cut_at_members(Promotion *promotion, Candidate *candidate, Type type, uint32_t offset)
{
    const Module *module = promotion->function->module;
    if (!is_aggregate(type)) {
        add_cut(promotion, candidate, offset);
        add_cut(promotion, candidate, offset + store_size(module, type));
        return;
    }
    for (uint64_t i = 0; store_size(module, type) && i < aggregate_of(module, type)->count; i++)
        cut_at_members(promotion, candidate, member_type(module, type, i), offset + member_offset(module, type, i));
}

static void add_access(Promotion *promotion, Candidate *candidate, Value access)
{
    Function *function = promotion->function;
    Extent extent = extent_of(promotion, access);
    Type type = accessed_type(function, access);
    bool is_variable = extent.offset == VARIABLE_OFFSET;
    if (node_at(function, access)->access.is_volatile)
        candidate->obstacle = "an access is volatile";
    else if (!extent.size || extent.size > WIDEST_ACCESS || (is_variable && is_aggregate(type)))
        candidate->obstacle = "an access is too wide";
    else if ((uint64_t)(is_variable ? 0 : extent.offset) + extent.size > candidate->size)
        candidate->obstacle = "an access lies outside it";
    else if (is_variable && !promotion->takes_arrays)
        candidate->obstacle = "an index is not constant";
    if (candidate->obstacle)
        return;
    VECTOR_PUSH(function->scratch, &promotion->accesses, access);
    candidate->is_indexed |= is_variable;
    candidate->access_count++;
    if (is_variable)
        candidate->select_count +=
            candidate->size / stride_of(promotion, candidate, access) *
            ((operation_of(promotion->function, access) == IR_STORE) + divide_up(extent.size, 4));
    if (is_variable)
        candidate->grain =
            1u << trailing_zeros(candidate->grain | extent.size | stride_of(promotion, candidate, access));
    else
        cut_at_members(promotion, candidate, type, extent.offset);
}

static uint32_t offset_of(const Promotion *promotion, Value pointer)
{
    const Function *function = promotion->function;
    uint64_t bytes;
    if (operation_of(function, pointer) == IR_ALLOCA)
        return 0;
    if (operation_of(function, pointer) == IR_SPACE_CAST)
        return promotion->offsets[operand(function, pointer, 0)];
    if (operation_of(function, pointer) != IR_POINTER_ADD ||
        !get_constant(function, operand(function, pointer, 1), &bytes))
        return VARIABLE_OFFSET;
    uint32_t base = promotion->offsets[operand(function, pointer, 0)];
    return base == VARIABLE_OFFSET ? base : base + (uint32_t)bytes;
}

static void note_use(Promotion *promotion, Candidate *candidate, Value user, uint32_t index)
{
    const Function *function = promotion->function;
    unsigned operation = operation_of(function, user);
    candidate->is_stored |= operation == IR_STORE && index == 1;
    if (candidate->obstacle)
        return;
    if ((operation == IR_LOAD || operation == IR_STORE) && index == 0)
        add_access(promotion, candidate, user);
    else if (candidate_of(promotion, operation == IR_ICMP ? operand(function, user, !index) : user) != candidate)
        candidate->obstacle = operation == IR_CALL        ? "its address is passed to a call that is not inlined"
                              : operation == IR_INTRINSIC ? "its address is passed to an intrinsic"
                              : operation == IR_STORE     ? "its address is stored"
                                                          : "its address is mixed with others";
}

static void find_uses(Promotion *promotion)
{
    Function *function = promotion->function;
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_VALUE (value, function, block) {
            if (candidate_of(promotion, value))
                promotion->offsets[value] = offset_of(promotion, value);
            for (uint32_t i = 0; i < node_at(function, value)->operand_count; i++) {
                Candidate *candidate = candidate_of(promotion, operand(function, value, i));
                if (candidate)
                    note_use(promotion, candidate, value, i);
            }
        }
    }
}

static void cut_into_slices(Promotion *promotion, Candidate *candidate)
{
    Arena *scratch = promotion->function->scratch;
    IndexVector *starts = &promotion->slice_starts;
    for (uint32_t offset = 0; candidate->is_indexed && offset <= candidate->size; offset += candidate->grain)
        VECTOR_PUSH(scratch, &candidate->cuts, (Keyed){offset, 0});
    sort_keyed(scratch, candidate->cuts.items, candidate->cuts.count);
    candidate->first_slice = starts->count;
    FOR_EACH (cut, &candidate->cuts)
        if (starts->count == candidate->first_slice || VECTOR_LAST(starts) != cut->key)
            VECTOR_PUSH(scratch, starts, cut->key);
    candidate->slice_count = candidate->cuts.count ? starts->count - candidate->first_slice - 1 : 0;
}

static uint32_t lds_alignment_of(const Promotion *promotion, const Candidate *candidate)
{
    return MINIMUM(MAXIMUM(node_at(promotion->function, candidate->alloca)->immediate, 4), 16);
}

/* Gives whether any is promoted. */
static bool choose_candidates(Promotion *promotion)
{
    uint32_t budget = INDEXED_SLICE_BUDGET;
    bool has_any = false;
    FOR_EACH (candidate, &promotion->candidates) {
        uint32_t slices = candidate->is_indexed ? candidate->size / candidate->grain : 0;
        bool fits = slices <= MINIMUM(budget, MOST_INDEXED_SLICES);
        if (!candidate->obstacle &&
            (!fits || candidate->select_count > LDS_SETUP_COST + LDS_ACCESS_COST * candidate->access_count)) {
            uint32_t alignment = lds_alignment_of(promotion, candidate);
            candidate->lds =
                reserve_item_lds(promotion->function, round_up(candidate->size, alignment), alignment, fits);
        }
        has_any |= candidate->lds != 0;
        if (!candidate->obstacle && (!fits || candidate->lds))
            candidate->obstacle = too_large;
        if (candidate->obstacle)
            continue;
        budget -= slices;
        has_any = true;
        cut_into_slices(promotion, candidate);
    }
    return has_any;
}

static uint32_t slice_at(const Promotion *promotion, const Candidate *candidate, uint32_t offset)
{
    uint32_t low = candidate->first_slice, high = low + candidate->slice_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (promotion->slice_starts.items[middle] < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint32_t slice_size(const Promotion *promotion, uint32_t slice)
{
    return promotion->slice_starts.items[slice + 1] - promotion->slice_starts.items[slice];
}

/* The slices from `first` up to `end`. */
typedef struct {
    uint32_t first, end;
} SliceSpan;

static SliceSpan span_of(const Promotion *promotion, const Candidate *candidate, Extent extent)
{
    if (extent.offset == VARIABLE_OFFSET)
        return (SliceSpan){candidate->first_slice, candidate->first_slice + candidate->slice_count};
    return (SliceSpan){slice_at(promotion, candidate, extent.offset),
                       slice_at(promotion, candidate, extent.offset + extent.size)};
}

/* Bytes in units of a power of two. */
static Type plain_type(uint32_t bytes, uint32_t unit)
{
    return vector_type(integer_type(8 * unit), bytes == unit ? 0 : bytes / unit);
}

static uint32_t unit_dividing(uint32_t sizes)
{
    return 1u << trailing_zeros(sizes | 4);
}

/* A slice has the type of an access that is exactly it. A pointer's comes first, since casts hide where it points. */
static void suggest_type(Promotion *promotion, SliceSpan span, Type type)
{
    Type *chosen = &promotion->slice_types[span.first];
    if (span.end == span.first + 1 && !is_aggregate(type) && type_bits(type) == 8 * slice_size(promotion, span.first) &&
        (!*chosen || type_kind(type) == KIND_POINTER))
        *chosen = type;
}

static void plan_variables(Promotion *promotion)
{
    Function *function = promotion->function;
    uint32_t count = promotion->slice_starts.count;
    promotion->slice_types = NEW_ZEROS(function->scratch, Type, count);
    promotion->variables = variables_create(function, promotion->slice_types, count);
    FOR_EACH (access, &promotion->accesses) {
        const Candidate *candidate = candidate_of(promotion, operand(function, *access, 0));
        if (candidate->obstacle)
            continue;
        Extent extent = extent_of(promotion, *access);
        SliceSpan span = span_of(promotion, candidate, extent);
        Type type = accessed_type(function, *access);
        suggest_type(promotion, span, type);
        bool is_store = operation_of(function, *access) == IR_STORE;
        for (uint32_t slice = span.first; slice < span.end; slice++) {
            if (!is_store || extent.offset == VARIABLE_OFFSET || is_aggregate(type))
                note_read(promotion->variables, slice, node_at(function, *access)->block);
            if (is_store)
                note_write(promotion->variables, slice, node_at(function, *access)->block);
        }
    }
    FOR_EACH (candidate, &promotion->candidates) {
        for (uint32_t slice = candidate->first_slice; slice < candidate->first_slice + candidate->slice_count;
             slice++) {
            uint32_t size = slice_size(promotion, slice);
            if (!promotion->slice_types[slice] && size <= WIDEST_ACCESS)
                promotion->slice_types[slice] = plain_type(size, unit_dividing(size));
        }
    }
    place_phis(promotion->variables);
}

static Value build_vector(Builder *builder, Type type, const Value *lanes)
{
    return vector_lanes(type) ? build_node(builder, (NodeHead){IR_COMPOSE, 0, type, {0}}, lanes, vector_lanes(type))
                              : lanes[0];
}

/* Sees the value as so many lanes of `unit` bytes. */
static void split_into_lanes(Builder *builder, Value value, uint32_t bytes, uint32_t unit, Value *lanes)
{
    Function *function = builder->function;
    value = build_reinterpretation(builder, value, plain_type(bytes, unit));
    for (uint32_t i = 0; i < bytes / unit; i++) {
        if (bytes == unit || operation_of(function, value) == IR_COMPOSE)
            lanes[i] = bytes == unit ? value : operand(function, value, i);
        else
            lanes[i] = BUILD(builder, IR_EXTRACT_LANE, plain_type(unit, unit), value, constant(function, TYPE_I32, i));
    }
}

static uint32_t unit_of_span(const Promotion *promotion, SliceSpan span)
{
    uint32_t sizes = 0;
    for (uint32_t slice = span.first; slice < span.end; slice++)
        sizes |= slice_size(promotion, slice);
    return unit_dividing(sizes);
}

static uint32_t bytes_between(const Promotion *promotion, uint32_t first, uint32_t end)
{
    return promotion->slice_starts.items[end] - promotion->slice_starts.items[first];
}

static Value read_span(Promotion *promotion, Builder *builder, SliceSpan span, Type type)
{
    if (span.end == span.first + 1)
        return build_reinterpretation(builder, read_variable(promotion->variables, span.first), type);
    uint32_t unit = unit_of_span(promotion, span);
    Value lanes[WIDEST_ACCESS];
    for (uint32_t slice = span.first; slice < span.end; slice++)
        split_into_lanes(builder, read_variable(promotion->variables, slice), slice_size(promotion, slice), unit,
                         lanes + bytes_between(promotion, span.first, slice) / unit);
    Value whole = build_vector(builder, plain_type(bytes_between(promotion, span.first, span.end), unit), lanes);
    return build_reinterpretation(builder, whole, type);
}

static void write_slice(Promotion *promotion, Builder *builder, uint32_t slice, Value value)
{
    write_variable(promotion->variables, slice, build_reinterpretation(builder, value, promotion->slice_types[slice]));
}

static void write_span(Promotion *promotion, Builder *builder, SliceSpan span, Value value)
{
    if (span.end == span.first + 1) {
        write_slice(promotion, builder, span.first, value);
        return;
    }
    uint32_t unit = unit_of_span(promotion, span);
    Value lanes[WIDEST_ACCESS];
    split_into_lanes(builder, value, bytes_between(promotion, span.first, span.end), unit, lanes);
    for (uint32_t slice = span.first; slice < span.end; slice++)
        write_slice(promotion, builder, slice,
                    build_vector(builder, plain_type(slice_size(promotion, slice), unit),
                                 lanes + bytes_between(promotion, span.first, slice) / unit));
}

static SliceSpan span_of_type(const Promotion *promotion, const Candidate *candidate, Type type, uint32_t offset)
{
    return span_of(promotion, candidate, (Extent){offset, store_size(promotion->function->module, type)});
}

static Value read_at(Promotion *promotion, Builder *builder, const Candidate *candidate, Type type, uint32_t offset)
{
    const Module *module = promotion->function->module;
    if (!store_size(module, type))
        return undefined(promotion->function, type);
    if (!is_aggregate(type))
        return read_span(promotion, builder, span_of_type(promotion, candidate, type, offset), type);
    uint32_t count = aggregate_of(module, type)->count;
    Value *members = NEW_ARRAY(promotion->function->scratch, Value, count);
    for (uint32_t i = 0; i < count; i++)
        members[i] = read_at(promotion, builder, candidate, member_type(module, type, i),
                             offset + member_offset(module, type, i));
    return build_node(builder, (NodeHead){IR_COMPOSE, 0, type, {0}}, members, count);
}

static void write_at(Promotion *promotion, Builder *builder, const Candidate *candidate, Value value, uint32_t offset)
{
    const Module *module = promotion->function->module;
    Type type = type_of(promotion->function, value);
    if (!is_aggregate(type)) {
        write_span(promotion, builder, span_of_type(promotion, candidate, type, offset), value);
        return;
    }
    for (uint32_t i = 0; store_size(module, type) && i < aggregate_of(module, type)->count; i++) {
        Value member = build_node(builder, (NodeHead){IR_EXTRACT, 0, member_type(module, type, i), {i}}, &value, 1);
        write_at(promotion, builder, candidate, member, offset + member_offset(module, type, i));
    }
}

/* The slices that one grain of an access at a variable offset may be, and which of them it is. */
typedef struct {
    uint32_t first, step, count;
    Value vector, index;
} Column;

/* The alloca is taken to lie at address 0, so the address is the offset. */
static Column find_column(Promotion *promotion, Builder *builder, const Candidate *candidate, Value access,
                          uint32_t part)
{
    Function *function = promotion->function;
    uint32_t stride = stride_of(promotion, candidate, access), size = extent_of(promotion, access).size;
    Column column = {candidate->first_slice + part, stride / candidate->grain, (candidate->size - size) / stride + 1, 0,
                     0};
    Value lanes[MOST_INDEXED_SLICES];
    Type element = integer_type(8 * candidate->grain);
    for (uint32_t i = 0; i < column.count; i++)
        lanes[i] = build_reinterpretation(builder, read_variable(promotion->variables, column.first + i * column.step),
                                          element);
    column.vector =
        build_node(builder, (NodeHead){IR_COMPOSE, 0, vector_type(element, column.count), {0}}, lanes, column.count);
    Value offset = BUILD(builder, IR_PTRTOINT, TYPE_I32, operand(function, access, 0));
    column.index = build_node(builder, (NodeHead){IR_LSHR, EXACT, TYPE_I32, {0}},
                              VALUES(offset, constant(function, TYPE_I32, trailing_zeros(stride))));
    return column;
}

static Value read_indexed(Promotion *promotion, Builder *builder, const Candidate *candidate, Value load)
{
    uint32_t size = extent_of(promotion, load).size, grain = candidate->grain;
    Value parts[MOST_INDEXED_SLICES];
    for (uint32_t part = 0; part < size / grain; part++) {
        Column column = find_column(promotion, builder, candidate, load, part);
        parts[part] = BUILD(builder, IR_EXTRACT_LANE, integer_type(8 * grain), column.vector, column.index);
    }
    return build_reinterpretation(builder, build_vector(builder, plain_type(size, grain), parts),
                                  type_of(promotion->function, load));
}

static void write_indexed(Promotion *promotion, Builder *builder, const Candidate *candidate, Value store)
{
    Function *function = promotion->function;
    uint32_t size = extent_of(promotion, store).size, grain = candidate->grain;
    Value parts[MOST_INDEXED_SLICES];
    split_into_lanes(builder, operand(function, store, 1), size, grain, parts);
    for (uint32_t part = 0; part < size / grain; part++) {
        Column column = find_column(promotion, builder, candidate, store, part);
        Value changed =
            BUILD(builder, IR_INSERT_LANE, type_of(function, column.vector), column.vector, parts[part], column.index);
        for (uint32_t i = 0; i < column.count; i++)
            write_slice(
                promotion, builder, column.first + i * column.step,
                BUILD(builder, IR_EXTRACT_LANE, integer_type(8 * grain), changed, constant(function, TYPE_I32, i)));
    }
}

static void promote_access(Promotion *promotion, const Candidate *candidate, Value access)
{
    Function *function = promotion->function;
    Builder builder = builder_before(function, access);
    uint32_t offset = extent_of(promotion, access).offset;
    if (operation_of(function, access) == IR_LOAD) {
        replace_value(function, access,
                      offset == VARIABLE_OFFSET
                          ? read_indexed(promotion, &builder, candidate, access)
                          : read_at(promotion, &builder, candidate, type_of(function, access), offset));
        return;
    }
    if (offset == VARIABLE_OFFSET)
        write_indexed(promotion, &builder, candidate, access);
    else
        write_at(promotion, &builder, candidate, operand(function, access, 1), offset);
    remove_value(function, access);
}

static void move_access_to_lds(Promotion *promotion, const Candidate *candidate, Value access)
{
    Function *function = promotion->function;
    Builder builder = builder_before(function, access);
    Value offset = BUILD(&builder, IR_PTRTOINT, TYPE_I32, operand(function, access, 0));
    set_operand(function, access, 0, BUILD(&builder, IR_POINTER_ADD, pointer_type(SPACE_LDS), candidate->lds, offset));
    Node *node = node_at(function, access);
    node->access = access_at_offset(node->access, lds_alignment_of(promotion, candidate));
    node->access.space = SPACE_LDS;
}

/* A pointer that a promoted load turns out to be is into an alloca that stays, since it was stored. */
static void promote_accesses(Promotion *promotion)
{
    Function *function = promotion->function;
    for (BlockId block; (block = enter_next_block(promotion->variables));) {
        FOR_EACH_VALUE (value, function, block) {
            const Candidate *candidate =
                is_access(operation_of(function, value)) ? candidate_of(promotion, operand(function, value, 0)) : NULL;
            if (candidate && candidate->lds)
                move_access_to_lds(promotion, candidate, value);
            else if (candidate && !candidate->obstacle)
                promote_access(promotion, candidate, value);
        }
    }
    FOR_EACH (candidate, &promotion->candidates)
        if (!candidate->obstacle || candidate->lds)
            replace_value(function, candidate->alloca, constant(function, type_of(function, candidate->alloca), 0));
}

static Promotion survey_allocas(Function *function, bool takes_arrays)
{
    Promotion promotion = {.function = function, .takes_arrays = takes_arrays};
    promotion.origins = find_origins(function, name_alloca, &promotion);
    promotion.known_count = function->nodes.count;
    promotion.offsets = NEW_ARRAY(function->scratch, uint32_t, promotion.known_count);
    find_uses(&promotion);
    return promotion;
}

/* Gives whether another round may promote more. */
static bool promote_once(Function *function, bool takes_arrays)
{
    Promotion promotion = survey_allocas(function, takes_arrays);
    if (!choose_candidates(&promotion))
        return false;
    plan_variables(&promotion);
    promote_accesses(&promotion);
    remove_trivial_phis(function);
    remove_dead_code(function);
    function->is_tidy = false;
    bool has_freed_any = false;
    FOR_EACH (candidate, &promotion.candidates)
        has_freed_any |= candidate->obstacle && candidate->is_stored;
    return has_freed_any;
}

/* Once there is none left, later rows need not look. */
static bool has_allocas(Function *function)
{
    if (!may_contain(function, IR_ALLOCA))
        return false;
    FOR_EACH (node, &function->nodes)
        if (node->operation == IR_ALLOCA && node->block)
            return true;
    bit_clear(function->operations_seen, IR_ALLOCA);
    return false;
}

static void promote(Function *function, bool takes_arrays)
{
    ArenaMark mark = arena_mark(function->scratch);
    for (unsigned round = 0; round < MOST_ROUNDS && has_allocas(function) && promote_once(function, takes_arrays);
         round++)
        arena_release(function->scratch, mark);
}

void promote_allocas(Function *function)
{
    promote(function, false);
}

static void explain_remaining(Function *function)
{
    Promotion promotion = survey_allocas(function, true);
    for (Value value = 1; value < promotion.known_count; value++) {
        const Node *node = node_at(function, value);
        uint64_t size;
        if (node->operation != IR_ALLOCA || !node->block || !get_constant(function, operand(function, value, 0), &size))
            continue;
        const Candidate *candidate = candidate_of(&promotion, value);
        Buffer what = {.arena = function->scratch};
        buffer_format(&what, "keeping a variable of %llu bytes out of scratch memory", (unsigned long long)size);
        explain(function, node->location, buffer_terminate(&what),
                !candidate            ? "it is too large, or is made anew in each round of a loop"
                : candidate->obstacle ? candidate->obstacle
                                      : too_large);
    }
}

void promote_arrays(Function *function)
{
    promote(function, true);
    if (function->explanation && has_allocas(function))
        explain_remaining(function);
}
