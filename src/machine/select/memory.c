/* Loads, stores and atomics. */
#include "machine/select/memory.h"
#include "analysis/dependence.h"
#include "lower/memory_opcodes.h"
#include "machine/select/arithmetic.h"
#include "machine/select/intrinsics.h"
#include "machine/select/modifiers.h"

typedef struct {
    uint16_t narrow_loads[2][2]; /* by bytes, then by whether the sign is extended */
    uint16_t loads[4];           /* by registers */
    uint16_t narrow_stores[2], high_stores[2], stores[4];
} Transfers;

/* By whether it is the high half, and then as narrow_loads. */
static const uint16_t half_loads[][2][2][2] = {
#define HALF_LOADS(kind, half)                                 \
    {                                                          \
        {kind##_LOAD_##half##_U8, kind##_LOAD_##half##_I8},    \
        {                                                      \
            kind##_LOAD_##half##_B16, kind##_LOAD_##half##_B16 \
        }                                                      \
    }
#define BOTH_HALVES(kind)                               \
    {                                                   \
        HALF_LOADS(kind, D16), HALF_LOADS(kind, D16_HI) \
    }
    [FORMAT_LDS] = {{{DS_LOAD_U8_D16, DS_LOAD_I8_D16}, {DS_LOAD_U16_D16, DS_LOAD_U16_D16}},
                    {{DS_LOAD_U8_D16_HI, DS_LOAD_I8_D16_HI}, {DS_LOAD_U16_D16_HI, DS_LOAD_U16_D16_HI}}},
    [FORMAT_FLAT] = BOTH_HALVES(FLAT),
    [FORMAT_GLOBAL] = BOTH_HALVES(GLOBAL),
    [FORMAT_SCRATCH] = BOTH_HALVES(SCRATCH),
    [FORMAT_BUFFER] = BOTH_HALVES(BUFFER),
};

#define TRANSFERS(kind, high_8, high_16)                                                          \
    {                                                                                             \
        {{kind##_LOAD_U8, kind##_LOAD_I8}, {kind##_LOAD_U16, kind##_LOAD_I16}},                   \
            {kind##_LOAD_B32, kind##_LOAD_B64, kind##_LOAD_B96, kind##_LOAD_B128},                \
            {kind##_STORE_B8, kind##_STORE_B16}, {kind##_STORE_##high_8, kind##_STORE_##high_16}, \
        {                                                                                         \
            kind##_STORE_B32, kind##_STORE_B64, kind##_STORE_B96, kind##_STORE_B128               \
        }                                                                                         \
    }

static const Transfers transfers[] = {
    [FORMAT_LDS] = TRANSFERS(DS, B8_D16_HI, B16_D16_HI),
    [FORMAT_FLAT] = TRANSFERS(FLAT, D16_HI_B8, D16_HI_B16),
    [FORMAT_GLOBAL] = TRANSFERS(GLOBAL, D16_HI_B8, D16_HI_B16),
    [FORMAT_SCRATCH] = TRANSFERS(SCRATCH, D16_HI_B8, D16_HI_B16),
    [FORMAT_BUFFER] = TRANSFERS(BUFFER, D16_HI_B8, D16_HI_B16),
};

static const uint16_t older_lds_compare_exchanges[2][2] = {{DS_CMPST_B32, DS_CMPST_RTN_B32},
                                                           {DS_CMPST_B64, DS_CMPST_RTN_B64}};

Opcode transfer_opcode(Format format, bool stores, unsigned bytes, bool extends_sign)
{
    const Transfers *row = &transfers[format];
    if (bytes <= 2)
        return stores ? row->narrow_stores[bytes - 1] : row->narrow_loads[bytes - 1][extends_sign];
    return bytes > 16 || bytes % 4 ? OPCODE_NONE : (stores ? row->stores : row->loads)[bytes / 4 - 1];
}

void set_m0(Selector *selector, Operand value)
{
    write_physical(selector, REGISTER_M0, value);
}

/* Where M0 bounds LDS accesses, it is all ones but around its other uses. */
void restore_m0(Selector *selector)
{
    if (selector->bounds_lds_by_m0)
        set_m0(selector, constant_operand(UINT32_MAX));
}

static void emit_access(Selector *selector, Instruction *access)
{
    access->source_count = describe(access->opcode)->source_count;
    bool is_global = access->control.memory.gds;
    if (is_global) /* its bound */
        set_m0(selector, constant_operand(selector->function->attributes->gds_bytes));
    if (describe(access->opcode)->format == FORMAT_LDS && (selector->bounds_lds_by_m0 || is_global))
        access->sources[access->source_count++] = physical_operand(REGISTER_M0, 1);
    emit(selector, access);
    if (is_global)
        restore_m0(selector);
}

Operand add_result(Selector *selector, Instruction *access, unsigned size)
{
    if (!size)
        return (Operand){0};
    const Description *description = describe(access->opcode);
    /* A buffer or image atomic returns the old value in the registers of its data. */
    if ((description->format == FORMAT_BUFFER || description->format == FORMAT_IMAGE) && description->flags & STORES) {
        Operand *data = &access->sources[SOURCE_DATA];
        *data = tied_source(selector, *data);
        access->tied = SOURCE_DATA + 1;
    }
    access->definition_count = 1;
    access->definitions[0] =
        new_register(selector->mir, OPERAND_VGPR, access->tied ? access->sources[access->tied - 1].size : size);
    return part_of(selector->mir, access->definitions[0], 0, size);
}

bool is_scalar_load(const Target *target, const Node *node)
{
    MemoryAccess access = node->access;
    bool is_aligned = access.alignment_log2 >= 2 || (access.variant && has_opcode(target, S_LOAD_U8) &&
                                                     1u << access.alignment_log2 >= access.variant);
    return suits_scalar_unit(node) && is_aligned;
}

Operand emit_scalar_load(Selector *selector, Instruction *load)
{
    load->source_count = 2;
    if (target_has(selector->target, FEATURE_XNACK_REPLAY))
        load->marks |= MARK_EARLY_CLOBBER;
    return emit_with_results(selector, load);
}

Opcode widest_scalar_load(const Target *target, bool uses_buffer, unsigned registers)
{
    static const uint16_t opcodes[2][6] = {
        {S_LOAD_B512, S_LOAD_B256, S_LOAD_B128, S_LOAD_B96, S_LOAD_B64, S_LOAD_B32},
        {S_BUFFER_LOAD_B512, S_BUFFER_LOAD_B256, S_BUFFER_LOAD_B128, S_BUFFER_LOAD_B96, S_BUFFER_LOAD_B64,
         S_BUFFER_LOAD_B32},
    };
    const uint16_t *opcode = opcodes[uses_buffer];
    while (describe(*opcode)->definitions[0].size > registers || !has_opcode(target, *opcode))
        opcode++;
    return *opcode;
}

unsigned alias_marks(const Node *node)
{
    return has_alias_class(node) && node->alias_class <= MARK_ALIAS_CLASS ? node->alias_class : 0;
}

static unsigned access_marks(const Node *node)
{
    bool is_invariant =
        node->operation == IR_LOAD && (node->access.is_invariant || node->access.space == SPACE_CONSTANT);
    return alias_marks(node) | (is_invariant ? MARK_INVARIANT : 0) |
           (node->operation == IR_LOAD && node->access.is_unclobbered ? MARK_UNCLOBBERED : 0) |
           (node->access.is_volatile || node->access.ordering > ORDER_UNORDERED ? MARK_ORDERED : 0);
}

static void select_scalar_load(Selector *selector, Value value)
{
    static const uint16_t narrow_loads[2][2] = {{S_LOAD_U8, S_LOAD_I8}, {S_LOAD_U16, S_LOAD_I16}};
    const Node *node = node_at(selector->function, value);
    unsigned size = register_count(node->type), bytes = node->access.variant;
    bool is_narrow = bytes && has_opcode(selector->target, S_LOAD_U8);
    Operand parts[MOST_PARTS];
    for (unsigned done = 0; done < size;) {
        /* Within its alignment, a load may read more than is wanted. */
        unsigned wanted = size == 3 && node->access.alignment_log2 >= 4 ? 4 : size - done;
        Instruction load = {.opcode = widest_scalar_load(selector->target, false, wanted), .marks = access_marks(node)};
        if (is_narrow)
            load.opcode = narrow_loads[bytes - 1][node->access.extends_sign];
        set_scalar_address(selector, &load, input_of(selector, value, 0), 4 * done);
        Operand result = emit_scalar_load(selector, &load);
        if (result.size == size && (!bytes || is_narrow)) {
            define(selector, value, result);
            return;
        }
        for (unsigned i = 0; i < result.size; i++)
            parts[done++] = word_of(selector, result, i);
    }
    if (bytes)
        parts[0] = extract_bits(selector, parts[0], 0, 8 * bytes, node->access.extends_sign);
    define_parts(selector, value, parts, size);
}

/* The distance between the halves of an LDS access that needs a two-address form, or 0. */
static int64_t pair_distance(const Selector *selector, Value value, unsigned bytes)
{
    const Node *node = node_at(selector->function, value);
    if (node->operand_count > (node->operation == IR_STORE ? 2 : 1))
        return (int32_t)constant_argument(selector, input_of(selector, value, node->operand_count - 1));
    bool is_underaligned = (bytes == 8 || bytes == 16) && 1u << node->access.alignment_log2 == bytes / 2;
    return is_underaligned && access_format(selector->target, node->access.space) == FORMAT_LDS ? bytes / 2 : 0;
}

void set_store_data(Selector *selector, Instruction *store, Value data, unsigned bytes)
{
    if (bytes > 2) {
        store->sources[SOURCE_DATA] = value_in(selector, OPERAND_VGPR, data);
        return;
    }
    Operand half = half_source(selector, data);
    if (half.modifiers && target_has(selector->target, FEATURE_HALF_ACCESSES))
        store->opcode = transfers[describe(store->opcode)->format].high_stores[bytes - 1];
    else if (half.modifiers || is_constant(half))
        half = value_in(selector, OPERAND_VGPR, data);
    half.modifiers = 0;
    store->sources[SOURCE_DATA] = half;
}

static void set_pair_data(Selector *selector, Instruction *store, Value data)
{
    Operand parts[4];
    unsigned half = get_parts(selector, data, parts) / 2;
    store->sources[SOURCE_DATA] = in_registers(selector, OPERAND_VGPR, parts, half);
    store->sources[SOURCE_SCALAR] = in_registers(selector, OPERAND_VGPR, parts + half, half);
}

static AccessKind prepare_transfer(Selector *selector, Value value, Instruction *access)
{
    const Node *node = node_at(selector->function, value);
    bool stores = node->operation == IR_STORE;
    Value address = input_of(selector, value, 0), data = stores ? input_of(selector, value, 1) : value;
    unsigned bytes = node->access.variant ? node->access.variant : 4 * size_of(selector, data);
    access->opcode =
        transfer_opcode(access_format(selector->target, node->access.space), stores, bytes, node->access.extends_sign);
    if (!access->opcode)
        fail_bug(selector->scratch->failure, "an access of %u bytes is not in the legal form", bytes);
    int64_t distance = pair_distance(selector, value, bytes);
    if (distance)
        set_lds_pair_address(selector, access, address, distance, bytes / 2);
    else
        set_address(selector, access, node->access.space, address);
    if (stores && distance)
        set_pair_data(selector, access, data);
    else if (stores)
        set_store_data(selector, access, data, bytes);
    return stores ? ACCESS_STORE : ACCESS_LOAD;
}

Operand exchange_data(Selector *selector, Value new_value, Value expected)
{
    Operand parts[4];
    unsigned size = get_parts(selector, new_value, parts);
    get_parts(selector, expected, parts + size);
    return in_registers(selector, OPERAND_VGPR, parts, 2 * size);
}

static void prepare_compare_exchange(Selector *selector, Value value, Instruction *atomic, Format format, bool returns)
{
    Value new_value = input_of(selector, value, 1), expected = input_of(selector, value, 2);
    unsigned column = size_of(selector, value) - 1;
    atomic->opcode = compare_exchange_opcode(column + 1, format, returns);
    if (format != FORMAT_LDS) {
        atomic->sources[SOURCE_DATA] = exchange_data(selector, new_value, expected);
        return;
    }
    bool is_older = !has_opcode(selector->target, atomic->opcode);
    if (is_older)
        atomic->opcode = older_lds_compare_exchanges[column][returns];
    atomic->sources[SOURCE_DATA] = value_in(selector, OPERAND_VGPR, is_older ? expected : new_value);
    atomic->sources[SOURCE_SCALAR] = value_in(selector, OPERAND_VGPR, is_older ? new_value : expected);
}

static AccessKind prepare_atomic(Selector *selector, Value value, Instruction *atomic)
{
    const Node *node = node_at(selector->function, value);
    Format format = access_format(selector->target, node->access.space);
    bool returns = node->uses;
    if (node->operation == IR_COMPARE_EXCHANGE) {
        prepare_compare_exchange(selector, value, atomic, format, returns);
    } else {
        atomic->opcode = atomic_opcode(node->access.variant, node->type, format, returns);
        atomic->sources[SOURCE_DATA] = value_in(selector, OPERAND_VGPR, input_of(selector, value, 1));
    }
    if (!has_opcode(selector->target, atomic->opcode) || node->access.space == SPACE_PRIVATE ||
        (returns && form_of(selector->target, atomic->opcode)->properties & FORM_NO_RETURN))
        refuse_operation(selector, "this atomic operation");
    set_address(selector, atomic, node->access.space, input_of(selector, value, 0));
    return returns || must_return(selector->target, atomic->opcode) ? ACCESS_RETURNING_ATOMIC : ACCESS_SILENT_ATOMIC;
}

void select_access(Selector *selector, Value value)
{
    const Node *node = node_at(selector->function, value);
    if (node->operation == IR_LOAD && is_scalar_load(selector->target, node)) {
        select_scalar_load(selector, value);
        return;
    }
    if (UNLIKELY(node->access.space == SPACE_FLAT && !target_has(selector->target, FEATURE_FLAT)))
        refuse_operation(selector, "flat memory");
    Instruction access = {.marks = access_marks(node), .control.memory.gds = node->access.space == SPACE_REGION};
    bool is_atomic = node->operation == IR_ATOMIC || node->operation == IR_COMPARE_EXCHANGE;
    if (UNLIKELY(access.control.memory.gds) && (!is_atomic || !target_has(selector->target, FEATURE_GDS_ACCESSES)))
        refuse_operation(selector, "this access to region memory (GDS)");
    AccessKind kind = is_atomic ? prepare_atomic(selector, value, &access) : prepare_transfer(selector, value, &access);
    bool has_result = kind == ACCESS_LOAD || kind == ACCESS_RETURNING_ATOMIC;
    Operand result = add_result(selector, &access, has_result ? register_count(node->type) : 0);
    selector->frame->has_flat_accesses |= node->access.space == SPACE_FLAT;
    bool is_plain = !(access.marks & MARK_ORDERED) && !node->access.is_nontemporal;
    if (!is_plain)
        begin_access(selector, &access, node->access, kind);
    emit_access(selector, &access);
    if (!is_plain)
        end_access(selector, node->access, kind);
    define(selector, value, result);
    if (kind == ACCESS_LOAD && node->access.variant && is_plain)
        selector->values[value].narrow_load = selector->last;
}

/* The instruction of a narrow load that feeds only this value, if it could fill a half instead. */
static Instruction *find_narrow_load(const Selector *selector, Value *value)
{
    const Function *function = selector->function;
    while (operation_of(function, *value) == IR_BITCAST && node_at(function, *value)->uses == 1)
        *value = operand(function, *value, 0);
    const Node *node = node_at(function, *value);
    bool is_sole = node->operation == IR_LOAD && node->uses == 1 && node->access.variant &&
                   block_at(function, node->block)->place.loop == block_at(function, selector->block)->place.loop;
    return is_sole ? selector->values[*value].narrow_load : NULL;
}

static Operand fill_half(const Selector *selector, Value value, Instruction *load, bool is_high, Operand other_half)
{
    MemoryAccess access = node_at(selector->function, value)->access;
    load->opcode = half_loads[describe(load->opcode)->format][is_high][access.variant - 1][access.extends_sign];
    if (other_half.kind) {
        load->sources[SOURCE_RESOURCE + 1] = other_half;
        load->tied = load->source_count = SOURCE_RESOURCE + 2;
    }
    return load->definitions[0];
}

/* Units are numbered as they are defined, so the numbers tell which half is there first. */
Operand load_into_halves(Selector *selector, Value low_value, Value high_value, Operand low, Operand high)
{
    const Target *target = selector->target;
    bool clears_other_half = target->sramecc == SETTING_ANY || target->sramecc == SETTING_ON;
    if (!target_has(target, FEATURE_HALF_ACCESSES) || clears_other_half || low.kind != OPERAND_VGPR ||
        high.kind != OPERAND_VGPR)
        return (Operand){0};
    Instruction *low_load = find_narrow_load(selector, &low_value),
                *high_load = find_narrow_load(selector, &high_value);
    if (low.value < high.value)
        return high_load && !low.modifiers ? fill_half(selector, high_value, high_load, true, low) : (Operand){0};
    if (!low_load || (!high_load && !high.modifiers))
        return (Operand){0};
    if (high_load)
        fill_half(selector, high_value, high_load, true, (Operand){0});
    high.modifiers = 0;
    return fill_half(selector, low_value, low_load, false, high);
}
