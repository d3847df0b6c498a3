/* Makes a random module: its control flow, its functions, and the mixture of types and statements that it has.
 *
 * Every loop burns fuel, so a program ends. A value that nothing uses is stored when its scope ends, so it is seen. */
#include "generator.h"

enum { DEEPEST_CONTROL = 4, MOST_NODES = 5, HINT_COUNT = 3 };

static void make_statements(Generator *generator, unsigned count);

static void close_scope(Generator *generator, uint32_t start)
{
    for (uint32_t i = start, end = generator->pool.count; i < end; i++)
        if (!generator->pool.items[i].is_used && chance(generator, 90))
            store_result(generator, generator->pool.items[i]);
}

static void start_block(Generator *generator, unsigned label)
{
    add_line(generator, "b%u:", label);
    generator->label = label;
}

/* With fuel, the first phi is an i32 that each edge gives a value for. With a model, the phis have its types. */
static Join *create_join(Generator *generator, bool has_fuel, const Join *model)
{
    Join *join = NEW_ZEROS(generator->arena, Join, 1);
    join->label = generator->next_name++;
    join->phi_count = model ? model->phi_count : has_fuel + below(generator, MOST_PHIS - 1);
    for (unsigned i = 0; i < join->phi_count; i++) {
        Type type = model                                                  ? model->phis[i].type
                    : i < has_fuel                                         ? TYPE_I32
                    : chance(generator, 15)                                ? TYPE_I1
                    : has(generator, WITH_MEMORY) && chance(generator, 15) ? pick_pointer(generator).type
                                                                           : random_type(generator);
        join->phis[i] = (Entry){format(generator, "%%v%u", generator->next_name++), type, false};
        join->lines[i] = NEW_ZEROS(generator->arena, Buffer, 1);
        join->lines[i]->arena = generator->arena;
        buffer_format(join->lines[i], "  %s = phi %s ; %s", join->phis[i].name, spell(generator, type),
                      spell(generator, type));
    }
    return join;
}

/* Gives the phis their values from the current block, whose terminator must follow. */
static unsigned add_edge(Generator *generator, Join *join, Text fuel)
{
    for (unsigned i = 0; i < join->phi_count; i++) {
        Text value = fuel && !i ? fuel : pick(generator, join->phis[i].type);
        Buffer *line = join->lines[i];
        line->count = (uint32_t)(strchr(buffer_terminate(line), ';') - line->items) - 1;
        buffer_format(line, "%s [ %s, %%b%u ] ; %s", join->edge_count ? "," : "", value, generator->label,
                      spell(generator, join->phis[i].type));
    }
    join->edge_count++;
    return join->label;
}

static void jump_to(Generator *generator, Join *join, Text fuel, uint32_t scope)
{
    add_edge(generator, join, fuel);
    close_scope(generator, scope);
    add_line(generator, "  br label %%b%u", join->label);
    generator->pool.count = scope;
}

static void enter_join(Generator *generator, const Join *join)
{
    start_block(generator, join->label);
    for (unsigned i = 0; i < join->phi_count; i++) {
        VECTOR_PUSH(generator->arena, &generator->lines, join->lines[i]);
        offer(generator, join->phis[i].type, join->phis[i].name);
    }
}

static void branch(Generator *generator, Text condition, unsigned if_true, unsigned if_false)
{
    add_line(generator, "  br i1 %s, label %%b%u, label %%b%u", condition, if_true, if_false);
}

static void branch_either_way(Generator *generator, Text condition, unsigned first, unsigned second)
{
    bool is_swapped = chance(generator, 50);
    branch(generator, condition, is_swapped ? second : first, is_swapped ? first : second);
}

static void make_nested(Generator *generator)
{
    generator->depth++;
    make_statements(generator, below(generator, ONE_OF(generator, 2, 4, 8)));
    generator->depth--;
}

/* The arm stores the `own` value, if there is one. */
static void make_arm(Generator *generator, unsigned label, Join *join, Entry own)
{
    uint32_t scope = generator->pool.count;
    start_block(generator, label);
    if (own.name)
        store_result(generator, own);
    make_nested(generator);
    jump_to(generator, join, NULL, scope);
}

/* One that only an arm will use, so that the compiler is tempted to move it there. */
static Entry make_private_value(Generator *generator)
{
    bool crosses_lanes = generator->may_cross_lanes && has(generator, WITH_LANES) && chance(generator, 50);
    (crosses_lanes ? make_lane_operation : make_arithmetic)(generator);
    return generator->pool.items[--generator->pool.count];
}

static void branch_on(Generator *generator, Text condition, Entry own)
{
    Join *join = create_join(generator, false, NULL);
    unsigned first = generator->next_name++,
             second = chance(generator, 50) ? generator->next_name++ : add_edge(generator, join, NULL);
    branch_either_way(generator, condition, first, second);
    make_arm(generator, first, join, own);
    if (second != join->label)
        make_arm(generator, second, join, (Entry){0});
    enter_join(generator, join);
}

static void make_if(Generator *generator)
{
    Entry own = chance(generator, 20) ? make_private_value(generator) : (Entry){0};
    branch_on(generator, pick_variable(generator, TYPE_I1), own);
}

/* Starts and ends with what the two seeds give, which is mostly the same in each arm. */
static void make_twin_arm(Generator *generator, unsigned label, Join *join, const uint64_t *seeds)
{
    uint32_t scope = generator->pool.count;
    start_block(generator, label);
    if (chance(generator, 25))
        make_access(generator);
    uint64_t own_seed = next_random(&generator->state);
    generator->state = seeds[0];
    make_access(generator);
    generator->state = own_seed;
    if (chance(generator, 50))
        make_nested(generator);
    Entry stored = {pick(generator, TYPE_I32), TYPE_I32, true};
    add_edge(generator, join, NULL);
    close_scope(generator, scope);
    generator->pool.count = scope;
    own_seed = next_random(&generator->state);
    generator->state = seeds[1];
    for (unsigned count = 1 + below(generator, 2); count; count--)
        store_anywhere(generator, stored);
    generator->state = own_seed;
    if (chance(generator, 25))
        make_neighbours(generator);
    close_scope(generator, scope);
    add_line(generator, "  br label %%b%u", join->label);
    generator->pool.count = scope;
}

static void make_twins(Generator *generator)
{
    Text condition = pick_variable(generator, TYPE_I1);
    Join *join = create_join(generator, false, NULL);
    uint64_t seeds[2];
    seeds[0] = next_random(&generator->state);
    seeds[1] = next_random(&generator->state);
    unsigned first = generator->next_name++, second = generator->next_name++;
    branch(generator, condition, first, second);
    make_twin_arm(generator, first, join, seeds);
    make_twin_arm(generator, second, join, seeds);
    enter_join(generator, join);
}

static void make_switch(Generator *generator)
{
    unsigned arm_count = 2 + below(generator, 4), first_arm = generator->next_name;
    generator->next_name += arm_count;
    Text number = pick_variable(generator, TYPE_I32), cases = "";
    number = DEFINE(generator, TYPE_I32, "srem i32 %s, %u", number, 4 + below(generator, 8));
    Join *join = create_join(generator, false, NULL);
    int value = -(int)below(generator, 4);
    for (unsigned i = 1, count = arm_count + below(generator, 5); i < count; i++, value += ONE_OF(generator, 1, 1, 2))
        cases = format(generator, "%s i32 %d, label %%b%u", cases, value,
                       first_arm + (i < arm_count ? i : below(generator, arm_count)));
    add_line(generator, "  switch i32 %s, label %%b%u [%s ]", number, first_arm, cases);
    for (unsigned i = 0; i < arm_count; i++)
        make_arm(generator, first_arm + i, join, (Entry){0});
    enter_join(generator, join);
}

static Text make_fuel(Generator *generator)
{
    return chance(generator, 25) ? format(generator, "%u", 1 + below(generator, 4))
                                 : DEFINE(generator, TYPE_I32, "and i32 %s, 3", pick_variable(generator, TYPE_I32));
}

/* Gives the condition for going on, and lowers the fuel. */
static Text burn_fuel(Generator *generator, Text *fuel, unsigned percent_sooner)
{
    Text has_more = DEFINE(generator, TYPE_I1, "icmp sgt i32 %s, 0", *fuel);
    *fuel = DEFINE(generator, TYPE_I32, "add nsw i32 %s, -1", *fuel);
    return chance(generator, percent_sooner)
               ? DEFINE(generator, TYPE_I1, "and i1 %s, %s", has_more, pick_variable(generator, TYPE_I1))
               : has_more;
}

/* What a counted loop tests. Its lines are of the kind that the shrinker leaves alone. */
typedef struct {
    Text type, start, bound, predicate, phi;
    Buffer *phi_line;
    int step;
    bool tests_first;
} Counter;

static Counter choose_counter(Generator *generator)
{
    Counter counter = {.type = ONE_OF(generator, "i32", "i32", "i64"),
                       .step = ONE_OF(generator, 1, 1, 1, 2, 3, 8, -1, -4)};
    counter.tests_first = chance(generator, 50);
    counter.predicate =
        counter.step > 0 ? ONE_OF(generator, "slt", "ult", "sle", "ne") : ONE_OF(generator, "sgt", "ugt", "sge", "ne");
    Text base = "0",
         rounds = format(generator, "%u", 1 + below(generator, generator->loop ? 5 : ONE_OF(generator, 4, 9, 40)));
    if (chance(generator, 40))
        base = define_as(generator, 'k', "i32", "and i32 %s, %u", pick_variable(generator, TYPE_I32),
                         ONE_OF(generator, 1, 7, 255));
    if (chance(generator, 35)) {
        rounds = define_as(generator, 'k', "i32", "and i32 %s, %u", pick_variable(generator, TYPE_I32),
                           generator->loop ? 3 : 15);
        rounds = define_as(generator, 'k', "i32", "add nuw nsw i32 %s, 1", rounds);
    }
    Text distance = define_as(generator, 'k', "i32", "mul nsw i32 %s, %d", rounds, counter.step);
    int first = counter.step > 0 ? 0 : 200;
    counter.start = define_as(generator, 'k', "i32", "add nuw nsw i32 %s, %d", base, first);
    bool is_relative = strcmp(counter.predicate, "ne") == 0 || chance(generator, 50);
    counter.bound = define_as(generator, 'k', "i32", "add nsw i32 %s, %s",
                              is_relative ? counter.start : format(generator, "%d", first), distance);
    if (strcmp(counter.type, "i64") == 0) {
        counter.start = define_as(generator, 'k', "i64", "sext i32 %s to i64", counter.start);
        counter.bound = define_as(generator, 'k', "i64", "sext i32 %s to i64", counter.bound);
    }
    return counter;
}

static Text test_counter(Generator *generator, const Counter *counter, Text value)
{
    return define_as(generator, 'k', "i1", "icmp %s %s %s, %s", counter->predicate, counter->type, value,
                     counter->bound);
}

static void start_counting(Generator *generator, Counter *counter, Loop *loop, unsigned preheader)
{
    counter->phi = format(generator, "%%k%u", generator->next_name++);
    counter->phi_line =
        add_line(generator, "  %s = phi %s [ %s, %%b%u ]", counter->phi, counter->type, counter->start, preheader);
    offer(generator, counter->type[1] == '3' ? TYPE_I32 : TYPE_I64, counter->phi);
    if (!counter->tests_first)
        return;
    Text goes_on = test_counter(generator, counter, counter->phi);
    unsigned body = generator->next_name++;
    branch(generator, goes_on, body, add_edge(generator, loop->exit, NULL));
    loop->dominating_count = generator->pool.count;
    start_block(generator, body);
}

static void end_with_hint(Generator *generator)
{
    if (chance(generator, 25))
        buffer_format(VECTOR_LAST(&generator->lines), ", !llvm.loop !%u", below(generator, HINT_COUNT));
}

static void close_loop(Generator *generator, Join *header, const Loop *loop, const Counter *counter)
{
    Text fuel = header->phis[0].name, next = NULL;
    if (counter)
        next = define_as(generator, 'k', counter->type, "add %s%s %s, %d", ONE_OF(generator, "", "nsw "), counter->type,
                         counter->phi, counter->step);
    Text goes_on = !counter ? burn_fuel(generator, &fuel, 30)
                   : counter->tests_first
                       ? NULL
                       : test_counter(generator, counter, chance(generator, 75) ? next : counter->phi);
    add_edge(generator, header, fuel);
    if (goes_on)
        add_edge(generator, loop->exit, NULL);
    bool has_other_exit = loop->exit->edge_count > 1 || !goes_on;
    if (has_other_exit)
        close_scope(generator, loop->dominating_count);
    if (counter)
        buffer_format(counter->phi_line, ", [ %s, %%b%u ] ; %s", next, generator->label, counter->type);
    if (goes_on)
        branch(generator, goes_on, header->label, loop->exit->label);
    else
        add_line(generator, "  br label %%b%u", header->label);
    end_with_hint(generator);
    if (has_other_exit)
        generator->pool.count = loop->dominating_count;
    enter_join(generator, loop->exit);
}

static void make_any_loop(Generator *generator, Counter *counter)
{
    Join *header = create_join(generator, true, NULL);
    jump_to(generator, header, make_fuel(generator), generator->pool.count);
    Loop loop = {
        .next = create_join(generator, false, header), .dominating_count = UINT32_MAX, .outer = generator->loop};
    loop.exit = create_join(generator, false, NULL);
    unsigned preheader = generator->label;
    enter_join(generator, header);
    if (counter)
        start_counting(generator, counter, &loop, preheader);
    loop.fuel = header->phis[0].name;
    generator->loop = &loop;
    generator->depth++;
    for (unsigned count = 1 + below(generator, counter ? 4 : 8); count; count--) {
        uint32_t before = generator->pool.count;
        make_statements(generator, 1);
        if (loop.next->edge_count || loop.exit->edge_count)
            loop.dominating_count = MINIMUM(loop.dominating_count, before);
    }
    generator->depth--;
    generator->loop = loop.outer;
    if (loop.next->edge_count || loop.exit->edge_count) {
        jump_to(generator, loop.next, NULL, loop.dominating_count);
        enter_join(generator, loop.next);
    }
    close_loop(generator, header, &loop, counter);
}

static void make_loop(Generator *generator)
{
    make_any_loop(generator, NULL);
}

static void make_counted_loop(Generator *generator)
{
    Counter counter = choose_counter(generator);
    make_any_loop(generator, &counter);
}

/* As front ends write `a && b`: a branch that leads to a phi with a constant, which the next branch tests. */
static void make_short_circuit(Generator *generator)
{
    Text first = pick_variable(generator, TYPE_I1);
    Join *join = create_join(generator, false, NULL);
    unsigned arm = generator->next_name++, start = generator->label;
    uint32_t scope = generator->pool.count;
    branch_either_way(generator, first, arm, add_edge(generator, join, NULL));
    start_block(generator, arm);
    make_nested(generator);
    Text second = pick(generator, TYPE_I1);
    jump_to(generator, join, NULL, scope);
    unsigned end = generator->label;
    enter_join(generator, join);
    branch_on(generator,
              define_as(generator, 'k', "i1", "phi i1 [ %s, %%b%u ], [ %s, %%b%u ]", ONE_OF(generator, "true", "false"),
                        start, second, end),
              (Entry){0});
}

static void make_return(Generator *generator)
{
    const Helper *helper = generator->helper;
    Text result = helper && helper->result_count == 1 ? pick(generator, helper->result_types[0]) : "poison";
    for (unsigned i = 0; helper && helper->result_count == 2 && i < 2; i++) {
        Type type = helper->result_types[i];
        result = define_as(generator, 'v', helper->results, "insertvalue %s %s, %s %s, %u", helper->results, result,
                           spell(generator, type), pick(generator, type), i);
    }
    if (helper)
        add_line(generator, "  ret %s %s", helper->results, result);
    else
        add_line(generator, "  ret void");
}

/* A break or a continue, of this loop or an outer one; or a return. */
static void make_escape(Generator *generator)
{
    Loop *loop =
        generator->loop && generator->loop->outer && chance(generator, 30) ? generator->loop->outer : generator->loop;
    Text condition = pick_variable(generator, TYPE_I1);
    unsigned rest = generator->next_name++;
    if (loop && chance(generator, 85)) {
        branch_either_way(generator, condition,
                          add_edge(generator, chance(generator, 60) ? loop->exit : loop->next, NULL), rest);
    } else {
        condition = DEFINE(generator, TYPE_I1, "and i1 %s, %s", condition, make_comparison(generator, 0));
        uint32_t scope = generator->pool.count;
        branch(generator, condition, generator->next_name, rest);
        start_block(generator, generator->next_name++);
        make_return(generator);
        generator->pool.count = scope;
        generator->has_returned = true;
    }
    start_block(generator, rest);
}

/* Each node leads to the next, so that all are reached, and while there is fuel to any other. */
static void make_tangle(Generator *generator)
{
    unsigned count = 2 + below(generator, MOST_NODES - 1);
    Join *nodes[MOST_NODES + 1];
    for (unsigned i = 0; i <= count; i++)
        nodes[i] = create_join(generator, true, NULL);
    Text fuel = make_fuel(generator), condition = pick_variable(generator, TYPE_I1);
    unsigned other = add_edge(generator, nodes[1 + below(generator, count)], fuel);
    branch_either_way(generator, condition, add_edge(generator, nodes[0], fuel), other);
    uint32_t scope = generator->pool.count;
    bool may_cross_lanes = generator->may_cross_lanes;
    generator->may_cross_lanes = false;
    for (unsigned i = 0; i < count; i++) {
        enter_join(generator, nodes[i]);
        make_nested(generator);
        unsigned target = (i + 2 + below(generator, count)) % (count + 1);
        fuel = nodes[i]->phis[0].name;
        condition = target > i ? pick_variable(generator, TYPE_I1) : burn_fuel(generator, &fuel, 70);
        add_edge(generator, nodes[target], fuel);
        add_edge(generator, nodes[i + 1], fuel);
        close_scope(generator, scope);
        branch(generator, condition, nodes[target]->label, nodes[i + 1]->label);
        generator->pool.count = scope;
    }
    generator->may_cross_lanes = may_cross_lanes;
    enter_join(generator, nodes[count]);
}

/* A parameter's type and attributes, which depend only on its place so that a call and its callee agree. */
static Text spell_parameter(Generator *generator, Type type, unsigned index)
{
    bool is_narrow = type_kind(type) == KIND_INTEGER && !vector_lanes(type) && type_bits(type) < 32;
    Text attribute = type == pointer_type(SPACE_PRIVATE) && index % 2 ? " byval([64 x i8]) align 16"
                     : is_narrow && index % 3                         ? (index % 3 == 1 ? " signext" : " zeroext")
                                                                      : "";
    return format(generator, "%s%s", spell(generator, type), attribute);
}

static void make_call(Generator *generator)
{
    unsigned index = below(generator, generator->helper_count);
    const Helper *helper = &generator->helpers[index], *twin = &generator->helpers[index ^ 1];
    if (helper->crosses_lanes && !generator->may_cross_lanes)
        return;
    if (generator->helper)
        generator->helper->crosses_lanes |= helper->crosses_lanes;
    Text arguments = "", callee = format(generator, "@helper%u", index);
    for (unsigned i = 0; i < helper->parameter_count; i++)
        arguments = format(generator, "%s, %s %s", arguments, spell_parameter(generator, helper->parameter_types[i], i),
                           pick(generator, helper->parameter_types[i]));
    if ((index ^ 1) < generator->helper_count && twin->results == helper->results && !helper->crosses_lanes &&
        !twin->crosses_lanes && chance(generator, has(generator, WITH_PRESSURE) ? 85 : 50))
        callee = define_as(generator, 'k', "ptr", "select i1 %s, ptr %s, ptr @helper%u",
                           pick_variable(generator, TYPE_I1), callee, index ^ 1);
    Text result = define_as(generator, 'v', helper->results,
                            "call %s %s(ptr addrspace(1) %%in, ptr addrspace(1) %%slab, i32 %%item%s)", helper->results,
                            callee, arguments);
    for (unsigned i = 0; i < helper->result_count; i++) {
        Type type = helper->result_types[i];
        offer(generator, type,
              helper->result_count == 1
                  ? result
                  : DEFINE(generator, type, "extractvalue %s %s, %u", helper->results, result, i));
    }
}

static void make_store(Generator *generator)
{
    Type type = random_type(generator);
    store_result(generator, (Entry){pick(generator, type), type, true});
}

enum { NEEDS_DEPTH = 1, NEEDS_CONVERGENCE = 2, NEEDS_KERNEL = 4, NEEDS_HELPER = 8 };

static const struct {
    void (*make)(Generator *generator);
    unsigned weight, ingredients, needs;
} statements[] = {
    {make_arithmetic, 50, 0, 0},
    {make_conversion, 8, 0, 0},
    {make_store, 2, 0, 0},
    {make_vector_operation, 12, WITH_VECTORS, 0},
    {make_access, 20, WITH_MEMORY, 0},
    {make_neighbours, 5, WITH_MEMORY, 0},
    {make_pointer, 4, WITH_MEMORY, 0},
    {make_lane_operation, 8, WITH_LANES, NEEDS_CONVERGENCE},
    {make_shared_access, 8, WITH_SHARING, NEEDS_CONVERGENCE | NEEDS_KERNEL},
    {make_handover, 3, WITH_SHARING, NEEDS_CONVERGENCE | NEEDS_KERNEL},
    {make_dot_product, 8, WITH_PRODUCTS, 0},
    {make_matrix_loop, 6, WITH_PRODUCTS, NEEDS_CONVERGENCE | NEEDS_KERNEL},
    {make_call, 6, WITH_CALLS, NEEDS_HELPER},
    {make_if, 12, WITH_BRANCHES, NEEDS_DEPTH},
    {make_twins, 5, WITH_BRANCHES | WITH_MEMORY, NEEDS_DEPTH},
    {make_switch, 2, WITH_BRANCHES, NEEDS_DEPTH},
    {make_escape, 5, WITH_BRANCHES | WITH_LOOPS, 0},
    {make_loop, 7, WITH_LOOPS, NEEDS_DEPTH},
    {make_counted_loop, 7, WITH_LOOPS, NEEDS_DEPTH},
    {make_short_circuit, 3, WITH_BRANCHES, NEEDS_DEPTH},
    {make_tangle, 4, WITH_TANGLES, NEEDS_DEPTH},
};

static void make_statements(Generator *generator, unsigned count)
{
    unsigned offered = (generator->depth < DEEPEST_CONTROL ? NEEDS_DEPTH : 0) |
                       (generator->may_cross_lanes ? NEEDS_CONVERGENCE : 0) | (generator->helper ? 0 : NEEDS_KERNEL) |
                       (generator->helper_count ? NEEDS_HELPER : 0);
    while (count && generator->budget > 0) {
        unsigned row = below(generator, COUNT_OF(statements));
        if (statements[row].needs & ~offered || !has(generator, statements[row].ingredients) ||
            below(generator, 50) >= statements[row].weight)
            continue;
        statements[row].make(generator);
        count--;
    }
}

static Text add_parameter(Generator *generator, Text parameters, Type type, unsigned index)
{
    return format(generator, "%s, %s %s", parameters, spell_parameter(generator, type, index),
                  offer(generator, type, format(generator, "%%v%u", generator->next_name++)));
}

/* Either all lanes share a resource, or each has its own, which takes a loop over them. */
static void make_buffer_pad(Generator *generator)
{
    enum { FORMAT_32 = 0x27000, RAW_BOUNDS = 0x31000000 };
    bool is_shared = !generator->helper && chance(generator, 70);
    unsigned flags =
        FORMAT_32 | (target_has(&generator->setting->target, FEATURE_RESOURCE_BOUNDS_MODE) ? RAW_BOUNDS : 0);
    Text resource =
        define_as(generator, 'k', "ptr addrspace(8)",
                  "call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %s, i16 0, i64 %d, i32 %u)",
                  is_shared ? "%out" : "%slab", OUTPUT_BYTES, flags);
    Text pad = define_as(generator, 'k', "ptr addrspace(7)", "addrspacecast ptr addrspace(8) %s to ptr addrspace(7)",
                         resource);
    if (is_shared)
        pad = define_as(generator, 'k', "ptr addrspace(7)", "getelementptr [%d x i8], ptr addrspace(7) %s, i32 %%item",
                        SLAB_BYTES, pad);
    offer(generator, pointer_type(SPACE_FAT_BUFFER), pad);
}

/* Gives the function pointers to memory of the work-item's own. */
static void make_pads(Generator *generator)
{
    Type global = pointer_type(SPACE_GLOBAL);
    offer(generator, global, "%slab");
    offer(generator, global,
          define_as(generator, 'k', "ptr addrspace(1)", "getelementptr inbounds i8, ptr addrspace(1) %%slab, i64 %d",
                    PAD_BYTES));
    for (unsigned count = below(generator, generator->helper ? 2 : 4), i = 0; i < count; i++) {
        if (chance(generator, 60))
            offer(generator, pointer_type(SPACE_PRIVATE), make_private_pad(generator));
        else
            offer(generator, pointer_type(SPACE_LDS), make_lds_pad(generator, i));
    }
    if (has(generator, WITH_BUFFERS))
        make_buffer_pad(generator);
}

/* Volatile loads stay where they are, so all these values are alive until the end. */
static void make_pressure(Generator *generator)
{
    bool is_scalar = chance(generator, 30);
    for (unsigned bits = 32 * below(generator, ONE_OF(generator, 60, 150, 330)); bits > 256;) {
        Type type = is_scalar && chance(generator, 80) ? TYPE_I32 : random_type(generator);
        Text value = load_input(generator, type, "volatile ");
        if (type == TYPE_I32 && (is_scalar || chance(generator, generator->uniform_percent))) {
            value = DEFINE(generator, type, "call i32 @llvm.amdgcn.readfirstlane(i32 %s)", value);
            if (generator->helper)
                generator->helper->crosses_lanes = true;
        }
        offer(generator, type, value);
        bits -= MINIMUM(bits, MAXIMUM(type_bits(type), 32));
    }
    if (generator->helper_count)
        make_call(generator);
}

static Text choose_limits(Generator *generator)
{
    Text limits = format(generator, "\"amdgpu-flat-work-group-size\"=\"1,%u\"", generator->largest_work_group);
    if (!has(generator, WITH_LIMITS))
        return limits;
    if (chance(generator, 20))
        limits = format(generator, "%s \"amdgpu-waves-per-eu\"=\"8\"", limits);
    if (chance(generator, 60))
        limits =
            format(generator, "%s \"amdgpu-num-vgpr\"=\"%u\"", limits, ONE_OF(generator, 12, 24, 25, 32, 41, 48, 64));
    if (chance(generator, 60))
        limits = format(generator, "%s \"amdgpu-num-sgpr\"=\"%u\"", limits, ONE_OF(generator, 16, 26, 32, 40, 48, 64));
    return limits;
}

static void make_body(Generator *generator, int size)
{
    if (has(generator, WITH_MEMORY))
        make_pads(generator);
    generator->has_returned = false;
    generator->may_cross_lanes = true;
    if (has(generator, WITH_PRESSURE) && (!generator->helper || chance(generator, 25)))
        make_pressure(generator);
    generator->budget = size;
    make_statements(generator, UINT32_MAX);
    close_scope(generator, 0);
    make_return(generator);
    add_line(generator, "}\n");
    generator->pool.count = 0;
}

static Type random_parameter_type(Generator *generator)
{
    if (has(generator, WITH_MEMORY) && chance(generator, 20))
        return pointer_type(has(generator, WITH_FLAT) && chance(generator, 60) ? SPACE_FLAT : SPACE_PRIVATE);
    return chance(generator, 10) ? TYPE_I1 : random_type(generator);
}

static void choose_signature(Generator *generator, Helper *helper)
{
    helper->parameter_count = below(generator, chance(generator, 10) ? MOST_PARAMETERS : 5);
    for (unsigned i = 0; i < helper->parameter_count; i++)
        helper->parameter_types[i] = random_parameter_type(generator);
    helper->result_count = 1 + chance(generator, 25);
    helper->result_types[0] = random_type(generator);
    helper->result_types[1] = chance(generator, 30) ? TYPE_I1 : random_type(generator);
    helper->results = spell(generator, helper->result_types[0]);
    if (helper->result_count == 2)
        helper->results = format(generator, "{ %s, %s }", helper->results, spell(generator, helper->result_types[1]));
}

/* An odd helper may have the signature of the one before, so that a call can choose between them. */
static void make_helper(Generator *generator)
{
    unsigned index = generator->helper_count;
    Helper *helper = generator->helper = &generator->helpers[index];
    if (index % 2 && chance(generator, 60))
        *helper = helper[-1];
    else
        choose_signature(generator, helper);
    helper->crosses_lanes = false;
    Text parameters = "", linkage = ONE_OF(generator, "internal ", "hidden "), limits = choose_limits(generator);
    for (unsigned i = 0; i < helper->parameter_count; i++)
        parameters = add_parameter(generator, parameters, helper->parameter_types[i], i);
    add_line(generator,
             "define %s%s @helper%u(ptr addrspace(1) %%in, ptr addrspace(1) %%slab, i32 %%item%s) %s %s #0 {", linkage,
             helper->results, index, parameters, ONE_OF(generator, "noinline", "", "alwaysinline"), limits);
    start_block(generator, generator->next_name++);
    make_body(generator, 5 + (int)below(generator, 40));
    generator->helper_count++;
    generator->helper = NULL;
}

static void make_kernel(Generator *generator)
{
    Text parameters = "", limits = choose_limits(generator);
    for (unsigned count = below(generator, 5); count; count--) {
        Type type = random_type(generator);
        if (is_storable(type) && type_bits(type) <= 512)
            parameters = add_parameter(generator, parameters, type, 0);
    }
    Text aliasing = ONE_OF(generator, "", "noalias ", "noalias readonly ");
    add_line(generator,
             "define amdgpu_kernel void @test(ptr addrspace(1) %s%%in, ptr addrspace(1) %%out%s) "
             "%s #0 {",
             aliasing, parameters, limits);
    start_block(generator, generator->next_name++);
    add_line(generator, "  %%item = call i32 @llvm.amdgcn.workitem.id.x()");
    add_line(generator, "  %%slab = getelementptr inbounds [%d x i8], ptr addrspace(1) %%out, i32 %%item", SLAB_BYTES);
    if (has(generator, WITH_SHARING)) {
        add_line(generator, "  %%first = call i32 @llvm.amdgcn.readfirstlane(i32 %%item)");
        add_line(generator, "  %%cells = getelementptr [%d x [32 x i8]], ptr addrspace(1) %%out, i32 %d, i32 %%first",
                 SLAB_BYTES / 32, MOST_ITEMS);
    }
    make_body(generator, 5 + (int)below(generator, ONE_OF(generator, 30, 100, 250)));
}

static void make_shared_parts(Generator *generator)
{
    if (has(generator, WITH_MEMORY)) {
        Text numbers = "";
        for (unsigned i = 0; i < 8; i++)
            numbers = format(generator, "%s%si64 %s", numbers, i ? ", " : "", random_constant(generator, TYPE_I64));
        add_line(generator, "@table = internal addrspace(4) constant [8 x i64] [%s]", numbers);
        for (unsigned i = 0; i < 4; i++)
            add_line(generator, "@pads%u = internal addrspace(3) global [%d x i8] poison, align 16", i,
                     MOST_ITEMS * PAD_BYTES);
    }
    if (!has(generator, WITH_SHARING))
        return;
    /* On one line, so that the shrinker cannot take a barrier out of it. */
    Text barrier = "fence syncscope(\"workgroup\") release call void @llvm.amdgcn.s.barrier() fence "
                   "syncscope(\"workgroup\") acquire";
    add_line(generator, "@mail = internal addrspace(3) global [%d x i32] poison", MOST_ITEMS);
    add_line(
        generator,
        "define internal i32 @exchange(i32 %%item, i32 %%value, i32 %%distance) alwaysinline #0 { "
        "%%own = getelementptr i32, ptr addrspace(3) @mail, i32 %%item store i32 %%value, ptr addrspace(3) %%own %s "
        "%%far = add i32 %%item, %%distance %%index = urem i32 %%far, %u %%other = getelementptr i32, ptr addrspace(3) "
        "@mail, i32 %%index "
        "%%result = load i32, ptr addrspace(3) %%other %s ret i32 %%result }",
        barrier, generator->setting->items, barrier);
}

static Type random_scalar_type(Generator *generator)
{
    static const struct {
        Type type;
        unsigned ingredients;
    } rows[] = {
        {TYPE_I32, 0},
        {TYPE_I32, 0},
        {TYPE_I64, 0},
        {TYPE_I8, WITH_NARROW},
        {TYPE_I16, WITH_NARROW},
        {TYPE_I16, WITH_NARROW},
        {TYPE_F32, WITH_FLOATS},
        {TYPE_F32, WITH_FLOATS},
        {TYPE_F32, WITH_FLOATS},
        {TYPE_F64, WITH_FLOATS},
        {TYPE_F16, WITH_FLOATS | WITH_HALF},
        {TYPE_F16, WITH_FLOATS | WITH_HALF},
        {TYPE_BF16, WITH_FLOATS | WITH_BFLOAT},
        {TYPE_I1, WITH_ODD},
        {TYPE_VOID, WITH_ODD},
        {TYPE_VOID, WITH_ODD},
        {TYPE_VOID, WITH_WIDE},
    };
    unsigned row;
    do
        row = below(generator, COUNT_OF(rows));
    while (!has(generator, rows[row].ingredients));
    if (rows[row].type)
        return rows[row].type;
    return integer_type(rows[row].ingredients == WITH_WIDE ? ONE_OF(generator, 128, 128, 96, 65)
                                                           : ONE_OF(generator, 3, 4, 7, 12, 24, 31, 33, 48, 63));
}

/* Programs that each use a few things find more than programs that all use everything. */
static void choose_mixture(Generator *generator, unsigned allowed)
{
    unsigned rare = WITH_ODD | WITH_WIDE | WITH_BFLOAT | WITH_LOOSE | WITH_TANGLES | WITH_CALLS | WITH_PRESSURE |
                    WITH_SHARING | WITH_DIVISION | WITH_BUFFERS | WITH_PRODUCTS | WITH_LIMITS;
    uint64_t choice = next_random(&generator->state);
    generator->ingredients = allowed & (unsigned)choice & ((unsigned)(choice >> 32) | ~rare);
    if (has(generator, WITH_PRESSURE) && chance(generator, 50))
        generator->ingredients |= allowed & (WITH_LIMITS | ONE_OF(generator, WITH_CALLS, WITH_PRODUCTS));
    if (!target_has(&generator->setting->target, FEATURE_FLAT))
        generator->ingredients &= ~(unsigned)WITH_FLAT;
    if (target_has(&generator->setting->target, FEATURE_45_BIT_BUFFER_SIZE)) /* whose resources have other fields */
        generator->ingredients &= ~(unsigned)WITH_BUFFERS;
    /* There the calling convention passes a half as a float, which changes a signalling NaN that memory held. */
    if (!target_has(&generator->setting->target, FEATURE_16_BIT_INSTRUCTIONS) &&
        has(generator, WITH_CALLS | WITH_MEMORY))
        generator->ingredients &= ~(unsigned)WITH_HALF;
    generator->largest_work_group = ONE_OF(generator, 64, 256, 1024);
    generator->uniform_percent = ONE_OF(generator, 0, 25, 50, 85, 100);
    unsigned lanes = has(generator, WITH_VECTORS) ? ONE_OF(generator, 2, 2, 2, 3, 4, 4, 5, 8, 16) : 0;
    for (unsigned count = 1 + below(generator, 3); count; count--) {
        Type type = generator->palette[generator->palette_size++] = random_scalar_type(generator);
        if (lanes && type_bits(type) * lanes <= 512 && chance(generator, 70))
            generator->palette[generator->palette_size++] = vector_type(type, lanes);
    }
}

String generate(uint64_t seed, const Setting *setting, unsigned allowed, Arena *arena)
{
    Generator state = {.state = hash_mix(seed, 1), .arena = arena, .setting = setting, .result_offset = 2 * PAD_BYTES},
              *generator = &state;
    choose_mixture(generator, allowed);
    add_line(generator, "; %s %s %u%s", setting->processor, setting->features, setting->items,
             setting->optimises ? " optimize" : "");
    make_shared_parts(generator);
    for (unsigned count = has(generator, WITH_CALLS) ? 1 + below(generator, MOST_HELPERS) : 0; count; count--)
        make_helper(generator);
    make_kernel(generator);
    /* Before gfx8, LLVM's calling convention passes a half as a float, and converting it would flush it. */
    bool may_flush_halves = !generator->helper_count || target_has(&setting->target, FEATURE_16_BIT_INSTRUCTIONS);
    Text modes =
        !has(generator, WITH_LOOSE)
            ? ""
            : ONE_OF(generator, "", "\"denormal-fp-math-f32\"=\"preserve-sign\" ",
                     "\"denormal-fp-math-f32\"=\"preserve-sign\" \"amdgpu-ieee\"=\"false\" ",
                     may_flush_halves ? "\"denormal-fp-math\"=\"preserve-sign\" \"amdgpu-ieee\"=\"false\" " : "");
    add_line(generator, "attributes #0 = { convergent %s}", modes);
    add_line(generator, "!0 = distinct !{!0, !{!\"llvm.loop.unroll.enable\"}} !1 = distinct !{!1, "
                        "!{!\"llvm.loop.unroll.count\", i32 2}} "
                        "!2 = distinct !{!2, !{!\"llvm.loop.unroll.count\", i32 3}}");
    Buffer text = {.arena = arena};
    FOR_EACH (line, &generator->lines) {
        buffer_string(&text, buffer_contents(*line));
        buffer_character(&text, '\n');
    }
    return string_of(buffer_terminate(&text));
}
