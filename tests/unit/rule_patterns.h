/* Random instances of a rule's pattern, and random inputs for them. */
#pragma once

/* Each test that includes this uses only a part of it. */
#pragma GCC diagnostic ignored "-Wunused-function"

#include "ir/check.h"
#include "lower/lower.h"
#include "rule_meaning.h"
#include "shape/words.h"

typedef struct {
    enum { TESTED_VALUE, TESTED_CONSTANT, TESTED_INTEGER, TESTED_NUMBER, TESTED_OPERATION } kind;
    const char *name;
    Type type;
    unsigned count, operation;
    uint32_t immediate;
    char immediate_name;
    long double number; /* which holds any 64-bit integer too */
} TestedTerm;

typedef struct {
    const char *text;
    Value (*apply)(Match *);
    unsigned types;
    int needed_count;
    const TestedTerm *pattern; /* each term before its operands */
} TestedRule;

enum { MOST_NAMES = 48 };

typedef struct {
    Combiner combiner;
    Builder builder;
    const TestedTerm *next;
    bool is_spoiled; /* the types that were drawn do not fit together */
    bool reassociates;
    struct {
        const char *name;
        Value value;
    } names[MOST_NAMES];
    uint32_t immediates[26]; /* by letter, plus one */
    unsigned name_count, input_count, seen_count;
    Type input_types[MOST_NAMES];
    uint64_t inputs[MOST_NAMES];
    uint64_t seen[8]; /* the latest constants, to which further numbers are often related */
} Trial;

static Failure trial_failure;
static Arena trial_arena = {.failure = &trial_failure};

#define RANDOM_ITEM(array) ((array)[random_below(COUNT_OF(array))])

static const Type all_types[] = {TYPE_I1,  TYPE_I32, TYPE_I64,   TYPE_V2I16,  TYPE_F16,
                                 TYPE_F32, TYPE_F64, TYPE_V2F16, TYPE_V2BF16, TYPE_V2F32};
static const Type source_types[] = {TYPE_I1, TYPE_I8, TYPE_I16, TYPE_I32, TYPE_I64, TYPE_F16, TYPE_F32, TYPE_F64};

enum { FOR_INTEGERS = FOR_I1 | FOR_I8 | FOR_I16 | FOR_I32 | FOR_I64 };

static bool tries_source_form;

static Type random_type(unsigned set)
{
    for (;;) {
        Type type = tries_source_form ? RANDOM_ITEM(source_types) : RANDOM_ITEM(all_types);
        if (type_set(type) & set)
            return type;
    }
}

static uint64_t random_integer(const Trial *trial, unsigned width)
{
    uint64_t other =
        trial->seen_count ? trial->seen[random_below(MINIMUM(trial->seen_count, COUNT_OF(trial->seen)))] : 0;
    unsigned bit = random_below(2) ? random_below(width) : 8 * random_below(divide_up(width, 8));
    const uint64_t choices[] = {
        random_bits(),
        random_bits() >> random_below(64),
        random_below(4),
        random_below(width + 2),
        random_below(width),
        bit,
        -(uint64_t)random_below(20),
        low_mask(bit),
        ~low_mask(bit),
        UINT64_C(1) << bit,
        (UINT64_C(1) << bit) + 1,
        UINT64_C(0xff) << bit,
        low_mask(random_below(width)) << bit,
        other,
        ~other,
        other + 1,
        other - 1,
        32 - other,
        random_bits() << 32,
        random_bits() | UINT32_MAX,
        random_below(2) ? CLASS_NAN : CLASS_ANY & ~CLASS_NAN,
    };
    return RANDOM_ITEM(choices);
}

static uint64_t random_float(const Trial *trial, Type type)
{
    static const double numbers[] = {0, 0, 0.25, 0.5, 1, 1, 2, 3, 4, 8, 16, 1024, 0.1, 1.5, INFINITY, NAN};
    if (trial->reassociates)
        return float_of(type, random_below(5) + 1);
    uint64_t infinity = float_infinity(type), least_normal = infinity & -infinity;
    const uint64_t choices[] = {
        random_bits(),
        float_of(type, 1) + (random_bits() & (2 * least_normal - 1)),
        infinity + 1,
        infinity - 1,
        random_bits() & (least_normal - 1),
        least_normal,
        trial->seen[0],
        trial->seen[1],
    };
    return (random_below(2) ? RANDOM_ITEM(choices) : float_of(type, RANDOM_ITEM(numbers))) ^
           (random_below(3) ? 0 : sign_mask(type));
}

static uint64_t random_lane(Trial *trial, Type type)
{
    uint64_t bits =
        is_floating(type) ? random_float(trial, element_type(type)) : random_integer(trial, element_bits(type));
    return trial->seen[trial->seen_count++ % COUNT_OF(trial->seen)] = bits & low_mask(element_bits(type));
}

static void choose_inputs(Trial *trial)
{
    unsigned constants = trial->seen_count;
    for (unsigned i = 0; i < trial->input_count; i++) {
        Type type = trial->input_types[i];
        trial->inputs[i] =
            random_lane(trial, type) | (vector_lanes(type) ? random_lane(trial, type) << element_bits(type) : 0);
    }
    trial->seen_count = constants;
}

static bool is_legal_node(const Function *function, Value value)
{
    const Node *node = node_at(function, value);
    if (tries_source_form)
        return has_right_types(function, value);
    if (node->operation >= IR_FIRST_MACHINE)
        return has_opcode(function->target, node->operation - IR_FIRST_MACHINE);
    Type first = type_of(function, operand(function, value, 0));
    switch (node->operation) {
    case IR_SELECT:
        return first == TYPE_I1 && type_of(function, operand(function, value, 1)) == node->type &&
               type_of(function, operand(function, value, 2)) == node->type;
    case IR_BITCAST:
    case IR_COMPOSE:
    case IR_EXTRACT_LANE:
    case IR_SECOND_RESULT: return true;
    case IR_EXTRACT: return node->immediate < 2 && type_bits(first) == 64;
    case IR_CLAMP: return is_legal_operation(function->target, IR_MAXNUM, node->type);
    case IR_ZEXT:
    case IR_SEXT:
        return first == (node->type == TYPE_I64 ? TYPE_I32 : TYPE_I1) &&
               is_legal_operation(function->target, node->operation, node->type);
    case IR_ICMP:
    case IR_FCMP:
        return node->type == TYPE_I1 && first == type_of(function, operand(function, value, 1)) &&
               is_legal_operation(function->target, node->operation, first);
    case IR_IS_CLASS:
    case IR_CTPOP:
    case IR_FPTOSI:
    case IR_FPTOUI: return is_legal_operation(function->target, node->operation, first);
    default: return is_legal_operation(function->target, node->operation, node->type);
    }
}

static unsigned random_flags(const Trial *trial, unsigned operation, Type type)
{
    if (is_floating(type) || operation == IR_FCMP)
        return (random_bits() & (random_below(2) ? random_bits() : UINT64_MAX) & FAST_MATH_FLAGS & ~ALLOW_REASSOCIATE) |
               (trial->reassociates ? ALLOW_REASSOCIATE : 0) | (operation == IR_FPTRUNC && random_below(2) ? EXACT : 0);
    if (tries_source_form && operation >= IR_ADD && operation <= IR_ASHR) {
        bool may_wrap = operation <= IR_MUL || operation == IR_SHL;
        bool may_round = operation == IR_UDIV || operation == IR_SDIV || operation > IR_SHL;
        return random_bits() & (may_wrap ? WRAP_FLAGS : may_round ? EXACT : 0);
    }
    if (random_below(4))
        return 0;
    return operation == IR_ADD || operation == IR_MUL || operation == IR_SHL ? NO_UNSIGNED_WRAP
           : operation == IR_LSHR || operation == IR_ASHR                    ? EXACT
                                                                             : 0;
}

static Value build_random(Trial *trial, unsigned operation, Type type, uint32_t immediate, const Value *operands,
                          unsigned count)
{
    NodeHead head = {operation, random_flags(trial, operation, type), type, {immediate}};
    Value value = build_node(&trial->builder, head, operands, count);
    trial->is_spoiled |= !is_legal_node(trial->builder.function, value);
    return value;
}

static Value random_constant(Trial *trial, Type type)
{
    return splat_constant(trial->builder.function, type, random_lane(trial, type));
}

static Value new_input(Trial *trial, Type type)
{
    trial->input_types[trial->input_count] = type;
    Value input = floating_value(trial->builder.function, IR_ARGUMENT, type, trial->input_count++);
    node_at(trial->builder.function, input)->is_divergent = random_below(3);
    return input;
}

/* An input, often under operations that make something known about it, or that a tree can take in. */
static Value random_leaf(Trial *trial, Type type)
{
    static const uint8_t on_integers[] = {IR_AND, IR_AND, IR_OR, IR_XOR, IR_SHL, IR_LSHR, IR_LSHR, IR_ASHR, IR_ASHR};
    static const uint8_t on_floats[] = {IR_FNEG, IR_FABS, IR_CANONICALIZE, IR_CANONICALIZE, IR_FLOOR};
    Function *function = trial->builder.function;
    if (!random_below(type == TYPE_F16 ? 3 : 12))
        return random_constant(trial, type);
    if (type == TYPE_I64 && !random_below(4))
        return build_random(trial, random_below(2) ? IR_ZEXT : IR_SEXT, type, 0, VALUES(random_leaf(trial, TYPE_I32)));
    Value value = new_input(trial, type);
    for (unsigned layers = random_below(3); layers && type != TYPE_I1 && type != TYPE_V2I16; layers--) {
        unsigned operation = is_floating(type) ? RANDOM_ITEM(on_floats) : RANDOM_ITEM(on_integers);
        Value second = is_floating(type) ? 0
                       : operation >= IR_SHL
                           ? constant(function, shift_amount_type(function, type),
                                      random_below(2) ? random_below(type_bits(type)) : 8 * random_below(4))
                           : random_constant(trial, type);
        if (tries_source_form || is_legal_operation(function->target, operation, type))
            value = build_random(trial, operation, type, 0, (const Value[]){value, second}, second ? 2 : 1);
    }
    return value;
}

static Type type_held(OperandType holds)
{
    return holds == HOLDS_F16 ? TYPE_F16 : holds == HOLDS_F32 ? TYPE_F32 : holds == HOLDS_F64 ? TYPE_F64 : TYPE_I32;
}

/* `first` is the type that operand 0 was given. */
static Type operand_type(unsigned operation, Type type, unsigned index, Type first)
{
    if (operation >= IR_FIRST_MACHINE)
        return type_held(describe(operation - IR_FIRST_MACHINE)->sources[index].type);
    bool resizes = operation == IR_TRUNC || operation == IR_ZEXT || operation == IR_SEXT;
    if (tries_source_form && (resizes || (operation == IR_ICMP && !index)))
        return random_type(FOR_INTEGERS);
    switch (operation) {
    case IR_ICMP: return index ? first : random_type(FOR_I32 | FOR_I64);
    case IR_FCMP: return index ? first : random_type(FOR_F16 | FOR_F32 | FOR_F64);
    case IR_IS_CLASS: return index ? TYPE_I32 : random_type(FOR_F16 | FOR_F32 | FOR_F64);
    case IR_SELECT: return index ? type : TYPE_I1;
    case IR_CTTZ: return index ? TYPE_I1 : type;
    case IR_SHL:
    case IR_LSHR:
    case IR_ASHR:
    case IR_LDEXP: return index && !vector_lanes(type) && !tries_source_form ? TYPE_I32 : type;
    case IR_ZEXT:
    case IR_SEXT: return type == TYPE_I64 ? TYPE_I32 : TYPE_I1;
    case IR_FPEXT: return type == TYPE_F64 ? TYPE_F32 : TYPE_F16;
    case IR_FPTRUNC: return type == TYPE_F16 ? TYPE_F32 : TYPE_F64;
    case IR_FPTOSI:
    case IR_FPTOUI: return random_type(FOR_F32 | FOR_F64);
    case IR_BITCAST: return type == TYPE_I32 ? TYPE_F32 : TYPE_I32;
    case IR_EXTRACT: return type == TYPE_F32 ? TYPE_V2F32 : TYPE_I64;
    case IR_EXTRACT_LANE: return index ? TYPE_I32 : TYPE_V2F16;
    case IR_SITOFP:
    case IR_UITOFP: return TYPE_I32;
    case IR_COMPOSE: return type == TYPE_V2F16 ? TYPE_F16 : TYPE_I32;
    default: return type;
    }
}

static uint32_t random_immediate(unsigned operation)
{
    static const uint8_t predicates[] = {ICMP_EQ,  ICMP_NE,  ICMP_ULT, ICMP_ULE, ICMP_UGT,
                                         ICMP_UGE, ICMP_SLT, ICMP_SLE, ICMP_SGT, ICMP_SGE};
    return operation == IR_ICMP ? RANDOM_ITEM(predicates)
                                : random_below(operation == IR_FCMP      ? 16
                                               : operation == IR_EXTRACT ? 2
                                                                         : 64);
}

static Value build_term(Trial *trial, Type type);

static Value build_operation(Trial *trial, const TestedTerm *term, Type type)
{
    Function *function = trial->builder.function;
    if (term->operation == IR_UNDEFINED)
        return undefined(function, type);
    if (term->operation >= IR_FIRST_MACHINE)
        trial->is_spoiled |= type != type_held(describe(term->operation - IR_FIRST_MACHINE)->definitions[0].type);
    Value operands[FEW_OPERANDS] = {0};
    for (unsigned i = 0; i < term->count; i++)
        operands[i] = build_term(trial, operand_type(term->operation, type, i, type_of(function, operands[0])));
    uint32_t immediate = term->immediate;
    if (term->immediate_name) {
        uint32_t *chosen = &trial->immediates[term->immediate_name - 'A'];
        *chosen = *chosen ? *chosen : random_immediate(term->operation) + 1;
        immediate = *chosen - 1;
    }
    return build_random(trial, term->operation, type, immediate, operands, term->count);
}

static Value build_term(Trial *trial, Type type)
{
    Function *function = trial->builder.function;
    const TestedTerm *term = trial->next++;
    Value value = 0;
    for (unsigned i = 0; i < trial->name_count && term->kind <= TESTED_CONSTANT; i++)
        value = strcmp(trial->names[i].name, term->name) ? value : trial->names[i].value;
    if (term->kind == TESTED_OPERATION) {
        value = build_operation(trial, term, type);
    } else if (term->kind == TESTED_INTEGER) {
        value = splat_constant(
            function, type, trial->seen[trial->seen_count++ % COUNT_OF(trial->seen)] = (uint64_t)(int64_t)term->number);
    } else if (term->kind == TESTED_NUMBER) {
        value = splat_constant(function, type, float_of(element_type(type), (double)term->number));
    } else if (!value) {
        value = term->kind == TESTED_VALUE ? random_leaf(trial, type) : random_constant(trial, type);
    } else if (term->kind == TESTED_CONSTANT) {
        value = constant(function, type, node_at(function, value)->bits);
    }
    trial->is_spoiled |= type_of(function, value) != type || (term->type && term->type != type);
    trial->names[trial->name_count].name = term->name;
    trial->names[trial->name_count++].value = value;
    return value;
}

static const Target *random_target(void)
{
    static const char *const names[] = {"gfx600",  "gfx803",  "gfx900",  "gfx942", "gfx950",
                                        "gfx1030", "gfx1100", "gfx1201", "gfx1250"};
    static Target targets[COUNT_OF(names)];
    unsigned index = random_below(COUNT_OF(names));
    if (!targets[index].name)
        assert_true(target_by_name(&targets[index], string_of(names[index])));
    return &targets[index];
}

static Function *random_function(void)
{
    static Symbol symbols[2];
    static Module module = {.symbols = {symbols, 2, 2}};
    FloatMode *mode = &symbols[1].function.attributes.float_mode;
    *mode = (FloatMode){.ieee = random_below(2), .dx10_clamp = random_below(4)};
    mode->f32_input = mode->f32_output = random_below(2);
    mode->other_input = mode->other_output = random_below(2);
    arena_reset(&trial_arena);
    Function *function = function_create(&module, 1, random_target(), &trial_arena, &trial_arena, 48);
    function->is_legal = !tries_source_form;
    add_block(function);
    return function;
}

static bool start_trial(Trial *trial, const TestedRule *rule, bool narrows)
{
    Function *function = random_function();
    *trial =
        (Trial){.builder = {function, ENTRY_BLOCK, 0, 0}, .next = rule->pattern, .reassociates = !random_below(16)};
    Value root = build_term(trial, random_type(rule->types));
    if (trial->is_spoiled)
        return false;
    Combiner *combiner = &trial->combiner;
    combiner->match = (Match){.simplifier = simplifier_create(function), .function = function, .root = root};
    combiner->match.simplifier->builder = builder_before(function, root);
    combiner->demanded =
        narrows ? random_integer(trial, rule_width(&combiner->match, root)) & rule_all(&combiner->match, root)
                : UINT64_MAX;
    node_at(function, root)->uses++;
    for (Value value = 0; value < function->nodes.count; value++)
        VECTOR_PUSH(&trial_arena, &combiner->users, (uint8_t)random_below(4));
    return true;
}

static void print_tree(const Function *function, const uint64_t *inputs, Value value)
{
    const Node *node = node_at(function, value);
    if (!node->block) {
        print_error("%s0x%llx", node->operation == IR_CONSTANT ? "#" : "",
                    (unsigned long long)(node->operation == IR_CONSTANT ? node->bits : inputs[node->immediate]));
        return;
    }
    print_error("%s.%u:%u[%x](", operation_name(node->operation), type_bits(node->type), node->immediate, node->flags);
    for (unsigned i = 0; i < node->operand_count; i++) {
        print_tree(function, inputs, operand(function, value, i));
        print_error(i + 1 < node->operand_count ? ", " : ")");
    }
}

static void print_trial(const Trial *trial, const TestedRule *rule, Value result)
{
    const Function *function = trial->builder.function;
    const FloatMode *mode = &function->attributes->float_mode;
    print_error("%s\n  is false on %s (ieee %d, flushing %d and %d, demanded %llx): ", rule->text,
                function->target->name, mode->ieee, mode->f32_output, mode->other_output,
                (unsigned long long)trial->combiner.demanded);
    print_tree(function, trial->inputs, trial->combiner.match.root);
    print_error(" => ");
    print_tree(function, trial->inputs, result);
    print_error("\n");
}
