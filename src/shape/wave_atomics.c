/* Does one atomic for a wave instead of one for each lane, where all lanes give the same address.
 *
 * The first active lane applies all the operands at once. Each lane then works out what it would have found from the
 * operands of the lanes before it. A uniform operand only needs the lanes counted. A divergent one is summed with
 * DPP, which reads every lane, so a wave with idle lanes does the plain atomic instead. Where the atomic is itself a
 * loop, or is too wide for DPP, a loop over the active lanes pays too. */
#include "lower/atomics.h"
#include "shape/access.h"
#include "shape/shape.h"

/* Whether the block runs only where some divergent value equals a uniform one: commonly, for one chosen lane. */
static bool is_for_chosen_lanes(const Function *function, BlockId block)
{
    for (unsigned steps = 0; steps < 4 && block != ENTRY_BLOCK; steps++) {
        const Block *current = block_at(function, block), *above = block_at(function, current->place.dominator);
        if (current->predecessors.count == 1 && operation_of(function, above->last) == IR_BRANCH) {
            const Node *condition = node_at(function, operand(function, above->last, 0));
            if (condition->operation == IR_ICMP && condition->is_divergent &&
                condition->immediate == (above->successors.items[0] == block ? ICMP_EQ : ICMP_NE))
                return true;
        }
        block = current->place.dominator;
    }
    return false;
}

static bool has_divergent_operand(const Function *function, Value atomic)
{
    return node_at(function, operand(function, atomic, 1))->is_divergent;
}

static bool suits_rows(const Function *function, Value atomic)
{
    const Node *node = node_at(function, atomic);
    return node->access.space == SPACE_GLOBAL && target_has(function->target, FEATURE_DPP) &&
           type_bits(node->type) == 32 && has_divergent_operand(function, atomic) && !needs_expansion(function, atomic);
}

static bool is_worth_combining(const Function *function, Value atomic)
{
    const Node *node = node_at(function, atomic);
    /* A pixel shader's helper lanes must not count. */
    if (function->signature->convention == CONVENTION_PIXEL_SHADER || !may_be_combined(function, atomic) ||
        node_at(function, operand(function, atomic, 0))->is_divergent || is_for_chosen_lanes(function, node->block))
        return false;
    return !has_divergent_operand(function, atomic) || needs_expansion(function, atomic) ||
           suits_rows(function, atomic) || (node->access.space == SPACE_GLOBAL && type_bits(node->type) == 64);
}

static Value count_earlier_lanes(Builder *builder, Value lanes)
{
    Function *function = builder->function;
    Value count = constant(function, TYPE_I32, 0);
    for (unsigned half = 0; half < mask_size(function->target); half++) {
        Value part = type_of(function, lanes) == TYPE_I32
                         ? lanes
                         : build_node(builder, (NodeHead){IR_EXTRACT, 0, TYPE_I32, {half}}, &lanes, 1);
        count = build_intrinsic(builder, half ? INTRINSIC_AMDGCN_MBCNT_HI : INTRINSIC_AMDGCN_MBCNT_LO, TYPE_I32,
                                VALUES(part, count));
    }
    return count;
}

/* The operand that changes nothing. */
static Value identity_of(Function *function, Operation operation, Type type)
{
    uint64_t all = low_mask(type_bits(type));
    switch (operation) {
    case IR_AND:
    case IR_UMIN: return constant(function, type, all);
    case IR_MINNUM:
    case IR_MAXNUM: /* a quiet NaN */
    case IR_SMIN: return constant(function, type, all >> 1);
    case IR_FADD:
    case IR_SMAX: return constant(function, type, ~(all >> 1));
    default: return constant(function, type, 0);
    }
}

typedef struct {
    Operation operation; /* that joins two operands */
    Value argument;
    Value lanes, earlier_lanes, is_first;
    bool needs_prefix;
    Value total, prefix; /* the operands of all lanes, and of those before each */
} Scan;

static Value repeated(Builder *builder, const Scan *scan, Value times)
{
    Type type = type_of(builder->function, scan->argument);
    if (scan->operation == IR_FADD)
        return BUILD(builder, IR_FMUL, type, BUILD(builder, IR_UITOFP, type, times), scan->argument);
    if (scan->operation == IR_XOR)
        times = BUILD(builder, IR_AND, TYPE_I32, times, constant(builder->function, TYPE_I32, 1));
    return BUILD(builder, IR_MUL, type, build_resize(builder, times, type), scan->argument);
}

static void scan_uniform(Builder *builder, Scan *scan)
{
    Type type = type_of(builder->function, scan->argument);
    if (scan->operation == IR_ADD || scan->operation == IR_FADD || scan->operation == IR_XOR) {
        scan->total = repeated(builder, scan, BUILD(builder, IR_CTPOP, TYPE_I32, scan->lanes));
        scan->prefix = repeated(builder, scan, scan->earlier_lanes);
    } else {
        Value identity = identity_of(builder->function, scan->operation, type);
        scan->total = scan->argument;
        scan->prefix = BUILD(builder, IR_SELECT, type, scan->is_first, identity, scan->argument);
    }
}

static void scan_divergent(Builder *builder, Scan *scan)
{
    Function *function = builder->function;
    Type type = type_of(function, scan->argument), mask = type_of(function, scan->lanes);
    BlockId header = begin_loop(builder);
    Value waiting = add_loop_phi(builder, scan->lanes);
    Value total = add_loop_phi(builder, identity_of(function, scan->operation, type));
    Value prefix = scan->needs_prefix ? add_loop_phi(builder, undefined(function, type)) : 0;
    Value lane = BUILD(builder, IR_FIND_LOW_BIT, TYPE_I32, waiting);
    if (prefix)
        scan->prefix = build_intrinsic(builder, INTRINSIC_AMDGCN_WRITELANE, type, VALUES(total, lane, prefix));
    Value own = build_intrinsic(builder, INTRINSIC_AMDGCN_READLANE, type, VALUES(scan->argument, lane));
    scan->total = BUILD(builder, scan->operation, type, total, own);
    Value rest = BUILD(builder, IR_XOR, mask, waiting, BUILD(builder, IR_SHL, mask, constant(function, mask, 1), lane));
    end_loop(builder, header, build_comparison(builder, ICMP_EQ, rest, constant(function, mask, 0)));
    set_operand(function, waiting, 1, rest);
    set_operand(function, total, 1, scan->total);
    if (prefix)
        set_operand(function, prefix, 1, scan->prefix);
}

enum { ROW = 16, DPP_SHIFT_ROW_RIGHT = 0x110, EVERY_ROW = 15 };

/* What the lane so many places earlier in its row of 16 has, or the identity. */
static Value shift_in_row(Builder *builder, const Scan *scan, Value x, unsigned places)
{
    Function *function = builder->function;
    Type type = type_of(function, x);
    Value all = constant(function, TYPE_I32, EVERY_ROW);
    return build_node(builder, (NodeHead){IR_INTRINSIC, 0, type, {INTRINSIC_AMDGCN_UPDATE_DPP}},
                      VALUES(identity_of(function, scan->operation, type), x,
                             constant(function, TYPE_I32, DPP_SHIFT_ROW_RIGHT + places), all, all,
                             constant(function, TYPE_I1, 0), constant(function, TYPE_I32, type)));
}

/* Every lane must be active. Four steps sum each row, and the rows' totals are then joined one by one. */
static void scan_by_rows(Builder *builder, Scan *scan)
{
    Function *function = builder->function;
    Type type = type_of(function, scan->argument);
    Value sums = scan->argument, earlier_rows = identity_of(function, scan->operation, type);
    for (unsigned places = 1; places < ROW; places *= 2)
        sums = BUILD(builder, scan->operation, type, shift_in_row(builder, scan, sums, places), sums);
    for (unsigned first = 0; first < function->target->wave_size; first += ROW) {
        if (first && scan->needs_prefix)
            earlier_rows =
                BUILD(builder, IR_SELECT, type,
                      build_comparison(builder, ICMP_UGE, scan->earlier_lanes, constant(function, TYPE_I32, first)),
                      scan->total, earlier_rows);
        Value row = build_intrinsic(builder, INTRINSIC_AMDGCN_READLANE, type,
                                    VALUES(sums, constant(function, TYPE_I32, first + ROW - 1)));
        scan->total = first ? BUILD(builder, scan->operation, type, scan->total, row) : row;
    }
    if (scan->needs_prefix)
        scan->prefix = BUILD(builder, scan->operation, type, shift_in_row(builder, scan, sums, 1), earlier_rows);
}

typedef void Scanner(Builder *builder, Scan *scan);

/* Gives what each lane would have found, if that is needed. The atomic that one lane does is added to the list. */
static Value apply_for_wave(Builder *builder, Value atomic, Value lanes, Scanner *scanner, IndexVector *made)
{
    Function *function = builder->function;
    NodeHead head = head_of(node_at(function, atomic));
    Operation operation = arithmetic_of_atomic(head.access.variant);
    Scan scan = {operation == IR_SUB ? IR_ADD : operation, operand(function, atomic, 1), lanes,
                 count_earlier_lanes(builder, lanes), .needs_prefix = node_at(function, atomic)->uses != 0};
    if (operation == IR_MINNUM || operation == IR_MAXNUM)
        scan.argument = BUILD(builder, IR_CANONICALIZE, head.type, scan.argument);
    scan.is_first = build_comparison(builder, ICMP_EQ, scan.earlier_lanes, constant(function, TYPE_I32, 0));
    scanner(builder, &scan);
    Choice choice = begin_if(builder, scan.is_first);
    Value old = build_node(builder, head, VALUES(operand(function, atomic, 0), scan.total));
    VECTOR_PUSH(function->scratch, made, old);
    begin_else(builder, choice);
    end_if(builder, choice);
    if (!scan.needs_prefix)
        return old;
    old = build_join(builder, old, undefined(function, head.type));
    old = build_intrinsic(builder, INTRINSIC_AMDGCN_READFIRSTLANE, head.type, VALUES(old));
    return BUILD(builder, operation, head.type, old, scan.prefix);
}

static Value apply_if_wave_is_full(Builder *builder, Value atomic, Value lanes, IndexVector *made)
{
    Function *function = builder->function;
    Choice choice = begin_if(
        builder, build_comparison(builder, ICMP_EQ, lanes, constant(function, type_of(function, lanes), UINT64_MAX)));
    Value combined = apply_for_wave(builder, atomic, lanes, scan_by_rows, made);
    begin_else(builder, choice);
    Value plain = build_node(builder, head_of(node_at(function, atomic)),
                             VALUES(operand(function, atomic, 0), operand(function, atomic, 1)));
    end_if(builder, choice);
    return node_at(function, atomic)->uses ? build_join(builder, combined, plain) : plain;
}

static void combine_atomic(Function *function, Value atomic, IndexVector *made)
{
    Scanner *scanner = has_divergent_operand(function, atomic) ? scan_divergent : scan_uniform;
    bool uses_rows = suits_rows(function, atomic);
    Builder builder = open_before(function, atomic);
    Value lanes = build_intrinsic(&builder, INTRINSIC_AMDGCN_BALLOT, integer_type(function->target->wave_size),
                                  VALUES(constant(function, TYPE_I1, 1)));
    Value old = uses_rows ? apply_if_wave_is_full(&builder, atomic, lanes, made)
                          : apply_for_wave(&builder, atomic, lanes, scanner, made);
    close_before(&builder, atomic);
    replace_value(function, atomic, old);
}

void combine_atomics(Function *function)
{
    if (!may_contain(function, IR_ATOMIC))
        return;
    /* Later ones come first, so that splitting a block moves each value once. */
    IndexVector combined = {0}, others = {0};
    for (Value value = function->nodes.count - 1; value; value--)
        if (operation_of(function, value) == IR_ATOMIC && node_at(function, value)->block)
            VECTOR_PUSH(function->scratch, is_worth_combining(function, value) ? &combined : &others, value);
    FOR_EACH (atomic, &combined)
        combine_atomic(function, *atomic, &others);
    FOR_EACH (atomic, &others)
        if (may_be_combined(function, *atomic) && needs_expansion(function, *atomic))
            expand_atomic(function, *atomic);
}
