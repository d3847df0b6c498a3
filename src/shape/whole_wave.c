/* Whole-wave mode: llvm.amdgcn.strict.wwm asks that its operand be computed by all lanes, the inactive ones too.
 *
 * That can only be observed through operations across lanes. So this pass copies just those, and what lies between and
 * before them, to a run of nodes right before the request:
 *
 *     a = set.inactive(x, 0)              whole.wave                    all lanes run from here
 *     b = dpp(a)                          a' = set.inactive(x, 0)       chooses by the lanes that were active
 *     ...                        =>       b' = dpp(a')
 *     c = a + b                           c' = a' + b'
 *     r = strict.wwm(c)                   r = strict.wwm(c')            to here
 *
 * Every other value enters the run either through set.inactive or in SGPRs. A run overwrites registers in lanes whose
 * values allocation knows nothing of; machine/regalloc/inactive_lanes.c puts those back. */
#include "shape/shape.h"
#include "support/sort.h"

/* What a run wants of a value. Only the active lanes' results count, unless an operation across lanes reads them. */
typedef enum { UNWANTED, FOR_ACTIVE_LANES, FOR_ALL_LANES } Demand;

typedef struct {
    Function *function;
    uint32_t *positions;
    bool *follows_crossing; /* it is an operation across lanes, or depends on one */
    uint8_t *demands;
    Value *copies;
    KeyedVector wanted; /* by the present run, with their positions */
} RunMaker;

static bool is_call_of(const Node *node, Intrinsic intrinsic)
{
    return node->operation == IR_INTRINSIC && node->immediate == intrinsic;
}

static bool is_boundary(const Node *node)
{
    return is_call_of(node, INTRINSIC_AMDGCN_SET_INACTIVE) || is_call_of(node, INTRINSIC_AMDGCN_STRICT_WWM);
}

static bool crosses_lanes(const Function *function, Value value)
{
    const Node *node = node_at(function, value);
    if (node->operation != IR_CALL)
        return properties_of(node) & CONVERGENT && !is_boundary(node);
    const Node *address = node_at(function, operand(function, value, 0));
    const Symbol *callee = address->operation == IR_ADDRESS ? symbol_at(function->module, address->immediate) : NULL;
    return !callee || callee->kind != SYMBOL_FUNCTION || callee->function.attributes.is_convergent;
}

static bool find_followers(RunMaker *maker)
{
    const Function *function = maker->function;
    bool has_changed = false;
    for (BlockId block = ENTRY_BLOCK, position = 0; block < function->blocks.count; block++)
        FOR_EACH_VALUE (value, function, block) {
            const Node *node = node_at(function, value);
            bool follows = crosses_lanes(function, value);
            for (unsigned i = 0; i < node->operand_count && !is_boundary(node); i++)
                follows |= maker->follows_crossing[operand(function, value, i)];
            has_changed |= follows != maker->follows_crossing[value];
            maker->follows_crossing[value] = follows;
            maker->positions[value] = ++position;
        }
    return has_changed;
}

static bool is_copied(const RunMaker *maker, Value value)
{
    const Node *node = node_at(maker->function, value);
    bool varies = node->is_divergent || node->type == TYPE_I1;
    return maker->follows_crossing[value] || (maker->demands[value] == FOR_ALL_LANES && varies && node->block &&
                                              !is_call_of(node, INTRINSIC_AMDGCN_STRICT_WWM));
}

static void check_copy(const Function *function, Value value, Value request)
{
    const Node *node = node_at(function, value);
    unsigned properties = properties_of(node);
    const char *obstacle = NULL;
    if (properties & (READS_MEMORY | WRITES_MEMORY) || !(properties & (PURE | CONVERGENT)))
        obstacle = "a load, a call or a phi";
    else if (is_boundary(node) && node->block != node_at(function, request)->block)
        obstacle = "llvm.amdgcn.set.inactive of another block";
    else if (is_boundary(node) && node->type == TYPE_I1)
        obstacle = "llvm.amdgcn.set.inactive on i1";
    if (obstacle)
        fail(function->arena->failure, node->location, "%s is not supported in whole-wave mode", obstacle);
}

static void demand(RunMaker *maker, IndexVector *pending, Value value, Demand wish)
{
    if (maker->demands[value] >= wish)
        return;
    if (!maker->demands[value])
        VECTOR_PUSH(maker->function->scratch, &maker->wanted, (Keyed){maker->positions[value], value});
    maker->demands[value] = wish;
    VECTOR_PUSH(maker->function->scratch, pending, value);
}

static void find_wanted(RunMaker *maker, Value request)
{
    const Function *function = maker->function;
    IndexVector pending = {0};
    demand(maker, &pending, operand(function, request, 0), FOR_ACTIVE_LANES);
    while (pending.count) {
        Value value = pending.items[--pending.count];
        if (!is_copied(maker, value))
            continue;
        check_copy(function, value, request);
        Demand wish = crosses_lanes(function, value) ? FOR_ALL_LANES : maker->demands[value];
        for (unsigned i = is_boundary(node_at(function, value)); i < node_at(function, value)->operand_count; i++)
            demand(maker, &pending, operand(function, value, i), wish);
    }
    sort_keyed(function->scratch, maker->wanted.items, maker->wanted.count);
}

static Value build_intrinsic(Builder *builder, Intrinsic intrinsic, Type type, const Value *operands, uint32_t count)
{
    Value made = build_node(builder, (NodeHead){IR_INTRINSIC, 0, type, {intrinsic}}, operands, count);
    node_at(builder->function, made)->is_divergent = intrinsic == INTRINSIC_AMDGCN_SET_INACTIVE;
    return made;
}

/* For a value that is not copied. */
static Value bring_in(Builder *before, Builder *inside, Value value)
{
    Function *function = inside->function;
    const Node node = *node_at(function, value);
    if (node.type == TYPE_I1 || node.operation == IR_CONSTANT || node.operation == IR_UNDEFINED)
        return value;
    Value type = constant(function, TYPE_I32, node.type);
    if (!node.is_divergent)
        return build_intrinsic(before, INTRINSIC_AMDGCN_READFIRSTLANE, node.type, VALUES(value, type));
    return build_intrinsic(inside, INTRINSIC_AMDGCN_SET_INACTIVE, node.type,
                           VALUES(value, undefined(function, node.type), type));
}

static Value copy_into_run(RunMaker *maker, Builder *inside, Value value)
{
    Function *function = maker->function;
    const Node node = *node_at(function, value);
    Value *operands = NEW_ARRAY(function->scratch, Value, node.operand_count);
    for (unsigned i = 0; i < node.operand_count; i++) {
        Value input = operand(function, value, i);
        operands[i] = is_boundary(&node) && !i ? input : maker->copies[input];
    }
    Value copy = build_node(inside, head_of(&node), operands, node.operand_count);
    node_at(function, copy)->is_divergent = node.is_divergent;
    return copy;
}

static void make_run(RunMaker *maker, Value request)
{
    Function *function = maker->function;
    if (type_of(function, request) == TYPE_I1)
        fail(function->arena->failure, node_at(function, request)->location, "whole-wave mode cannot give an i1");
    find_wanted(maker, request);
    Builder inside = builder_before(function, request);
    Builder before = builder_before(function, build_intrinsic(&inside, INTRINSIC_WHOLE_WAVE, TYPE_VOID, NULL, 0));
    FOR_EACH (item, &maker->wanted)
        maker->copies[item->index] = is_copied(maker, item->index) ? copy_into_run(maker, &inside, item->index)
                                                                   : bring_in(&before, &inside, item->index);
    set_operand(function, request, 0, maker->copies[operand(function, request, 0)]);
    while (maker->wanted.count)
        maker->demands[maker->wanted.items[--maker->wanted.count].index] = UNWANTED;
}

static IndexVector list_boundaries(const Function *function)
{
    IndexVector boundaries = {0};
    for (Value value = 1; may_contain(function, IR_INTRINSIC) && value < function->nodes.count; value++)
        if (is_boundary(node_at(function, value)) && node_at(function, value)->block)
            VECTOR_PUSH(function->scratch, &boundaries, value);
    return boundaries;
}

void isolate_whole_wave_code(Function *function)
{
    IndexVector boundaries = list_boundaries(function), idle = {0};
    if (!boundaries.count)
        return;
    uint32_t count = function->nodes.count;
    RunMaker maker = {.function = function,
                      .positions = NEW_ZEROS(function->scratch, uint32_t, count),
                      .follows_crossing = NEW_ZEROS(function->scratch, bool, count),
                      .demands = NEW_ZEROS(function->scratch, uint8_t, count),
                      .copies = NEW_ARRAY(function->scratch, Value, count)};
    while (find_followers(&maker)) {
    }
    FOR_EACH (value, &boundaries) {
        const Node *node = node_at(function, *value);
        if (node->uses && node->immediate == INTRINSIC_AMDGCN_STRICT_WWM &&
            maker.follows_crossing[operand(function, *value, 0)])
            make_run(&maker, *value);
        else
            VECTOR_PUSH(function->scratch, &idle, *value);
    }
    FOR_EACH (value, &idle)
        replace_value(function, *value, operand(function, *value, 0));
    remove_dead_code(function);
    function->has_whole_wave_code = idle.count < boundaries.count;
}
