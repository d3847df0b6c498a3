/* A function's body in SSA form.
 *
 * Nodes sit in one array and a value is an index into it, so facts about values are side arrays. Each block links its
 * nodes in order: phis first, a terminator last. Nodes count their uses but do not list them: a replaced node forwards
 * to its replacement, and operand() follows that. Adding a node or block may move the array, so keep values, not
 * pointers, across anything that builds. */
#pragma once

#include "ir/module.h"
#include "ir/operation.h"
#include "support/buffer.h"
#include "support/map.h"

typedef uint32_t Value;   /* 0 is none */
typedef uint32_t BlockId; /* 0 is none */
enum { ENTRY_BLOCK = 1, FEW_OPERANDS = 3 };

typedef struct {
    uint16_t operation;
    union {
        uint16_t flags;       /* NodeFlag */
        uint16_t alias_class; /* of what touches memory; see alias_classes.h */
    };
    Type type;
    union {
        struct {
            Value few_operands[FEW_OPERANDS];
            uint32_t operand_count : 30;
            uint32_t is_simplified : 1; /* the rules have seen it with the operands in its slots */
            uint32_t is_divergent : 1;  /* may differ between lanes; see analysis/uniformity.h */
        };
        Value *many_operands;
        uint64_t bits;
    };
    union {
        uint32_t immediate;
        MemoryAccess access;
    };
    uint32_t uses;
    BlockId block; /* 0 if it floats, or has been removed */
    Value previous, next;
    Location location;
} Node;
static_assert(sizeof(Node) == 48, "four nodes fill three cache lines");

/* Where a block stands in the graph, as order_blocks() finds it. */
typedef struct {
    BlockId dominator;              /* the immediate one */
    uint32_t tree_entry, tree_exit; /* numbers in the dominator tree, for dominates() */
    BlockId loop;                   /* the header of the innermost loop that holds it, itself perhaps; or 0 */
    BlockId outer_loop, loop_end;   /* of a header: the enclosing loop's header, and its own loop's last block */
    uint32_t loop_depth;
} BlockPlace;

static inline bool place_dominates(const BlockPlace *outer, const BlockPlace *inner)
{
    return outer->tree_entry <= inner->tree_entry && inner->tree_entry < outer->tree_exit;
}

/* What a loop's metadata asks for. Any other number is the count of rounds that one pass through it should do. */
enum { UNROLL_AS_WANTED, UNROLL_NEVER, UNROLL_ONLY_IF_COUNTED = UINT16_MAX - 1, UNROLL_FULLY };

typedef struct {
    Value first, last;
    IndexVector predecessors; /* each once; the entry has none */
    IndexVector successors;   /* only a switch may repeat one */
    BlockPlace place;
    bool merges_lanes;      /* lanes may wait here for others, so its phis are divergent; see analysis/uniformity.h */
    BlockId next_waiting;   /* the first later block where lanes may be waiting while this one runs, or 0 */
    bool is_divergent_loop; /* of a header: lanes may leave the loop at different times */
    uint16_t
        unrolling; /* of a header. Until the blocks are first ordered, it is the immediate of a latch's terminator. */
} Block;

typedef enum { INLINE_BY_COST, INLINE_ALWAYS, INLINE_NEVER } CallInlining;

typedef struct {
    Signature signature;
    CallInlining inlining;
    bool is_tail, must_be_tail, was_indirect;
    String assembly, constraints;
    bool has_side_effects;
} CallSite;

typedef struct {
    Location location; /* holds from here to the next entry's */
    uint32_t file, line, column;
} SourceLine;

typedef struct {
    const Module *module;
    const Target *target;
    SymbolId symbol;
    const Signature *signature;
    const FunctionAttributes *attributes;
    Arena *arena;   /* lasts as long as the function */
    Arena *scratch; /* emptied after each pass */

    VECTOR(Node) nodes;
    VECTOR(Block) blocks;
    VECTOR(CallSite) call_sites;
    VECTOR(SourceLine) source_lines;
    SourceLine defined_at;
    VECTOR(struct AliasClass) alias_classes; /* numbered from 1, as the domains are; see alias_classes.h */
    HashIndex alias_class_index;
    VECTOR(bool) domain_runs_again;
    uint32_t confined_parameters; /* a bit for each, as classify_accesses() last found them */
    HashIndex floating;           /* of values */
    IndexVector
        symbolic; /* the floating values that are not plain numbers: arguments, inputs, addresses and the like */

    uint64_t operations_seen[2]; /* a bit for each generic operation ever built, so that passes can be skipped */
    bool is_ordered;             /* order_blocks() holds; changing an edge clears it */
    bool is_legal;
    bool has_whole_wave_code;              /* see shape/whole_wave.c */
    bool is_tidy;                          /* the optimiser has cleaned up since its last change */
    bool has_no_dead_cycles;               /* none was left when the last phi had been built */
    uint32_t frame_bytes, frame_alignment; /* of the stack slots */
    uint32_t lds_bytes;                    /* that its variables take, and those of what it calls */
    bool has_dynamic_lds;                  /* it names a variable whose size the launch gives */
    uint32_t expected_lds_bytes;           /* with that; see estimate_lds() */
    Value first_unsimplified;              /* lowering made the values below it, through the Simplifier */
    uint32_t implied_inputs;               /* a bit for each Input that it needs although no node names it */
    Buffer *explanation;                   /* for --explain, or NULL */
} Function;
static_assert(IR_FIRST_MACHINE <= 128, "operations_seen has a bit for each");

/* Has no block yet. */
Function *function_create(const Module *module, SymbolId symbol, const Target *target, Arena *arena, Arena *scratch,
                          uint32_t expected_nodes);

static inline bool may_contain(const Function *function, Operation operation)
{
    return bit_test(function->operations_seen, operation);
}

static inline Node *node_at(const Function *function, Value value)
{
    return &function->nodes.items[value];
}

static inline Block *block_at(const Function *function, BlockId block)
{
    return &function->blocks.items[block];
}

static inline unsigned operation_of(const Function *function, Value value)
{
    return node_at(function, value)->operation;
}

static inline Type type_of(const Function *function, Value value)
{
    return node_at(function, value)->type;
}

static inline unsigned properties_of(const Node *node)
{
    if (node->operation >= IR_FIRST_MACHINE)
        return PURE;
    return node->operation == IR_INTRINSIC ? intrinsic_properties[node->immediate]
                                           : operation_properties[node->operation];
}

/* Whether it must stay although nothing uses it. */
static inline bool has_effects(const Node *node)
{
    if (node->operation == IR_LOAD)
        return node->access.is_volatile || node->access.ordering > ORDER_UNORDERED;
    return properties_of(node) & (WRITES_MEMORY | TERMINATES);
}

/* Whether it gives the same wherever it is computed, whichever lanes are active there. */
static inline bool is_movable_node(const Node *node)
{
    return (properties_of(node) & (PURE | CONVERGENT)) == PURE;
}

/* A phi never counts, since removing one may remove values that come after it. */
static inline bool is_dead(const Node *node)
{
    return !node->uses && node->block && node->operation != IR_PHI && !has_effects(node);
}

/* These may still name forwarded values. */
static inline Value *operand_slots(Node *node)
{
    return node->operand_count > FEW_OPERANDS ? node->many_operands : node->few_operands;
}

Value resolve_slowly(const Function *function, Value value);

/* What stands for the value now. */
static inline Value resolve(const Function *function, Value value)
{
    return UNLIKELY(operation_of(function, value) == IR_FORWARD) ? resolve_slowly(function, value) : value;
}

static inline Value operand(const Function *function, Value user, unsigned index)
{
    return resolve(function, operand_slots(node_at(function, user))[index]);
}

static inline bool get_constant(const Function *function, Value value, uint64_t *bits)
{
    *bits = node_at(function, value)->bits;
    return operation_of(function, value) == IR_CONSTANT;
}

static inline bool is_constant_equal(const Function *function, Value value, uint64_t bits)
{
    return operation_of(function, value) == IR_CONSTANT && node_at(function, value)->bits == bits;
}

/* The body may remove or replace the current value, and insert before it. What it inserts after it is not visited. */
#define FOR_EACH_VALUE(value, function, block)                          \
    for (Value value = block_at(function, block)->first, value##_next_; \
         value && (value##_next_ = node_at(function, value)->next, true); value = value##_next_)

#define FOR_EACH_VALUE_BACKWARD(value, function, block)                \
    for (Value value = block_at(function, block)->last, value##_next_; \
         value && (value##_next_ = node_at(function, value)->previous, true); value = value##_next_)

#define FOR_EACH_PHI(value, function, block)                                                                \
    for (Value value = block_at(function, block)->first, value##_next_;                                     \
         operation_of(function, value) == IR_PHI && (value##_next_ = node_at(function, value)->next, true); \
         value = value##_next_)

static inline Value first_after_phis(const Function *function, BlockId block)
{
    Value value = block_at(function, block)->first;
    while (operation_of(function, value) == IR_PHI)
        value = node_at(function, value)->next;
    return value;
}

/* The bits are cut to the type's width. */
Value constant(Function *function, Type type, uint64_t bits);

/* Any other value that floats. */
Value floating_value(Function *function, Operation operation, Type type, uint32_t immediate);

static inline Value undefined(Function *function, Type type)
{
    return floating_value(function, IR_UNDEFINED, type, 0);
}

/* What a node is, apart from its operands and place. */
typedef struct {
    uint16_t operation, flags;
    Type type;
    union {
        uint32_t immediate;
        MemoryAccess access;
    };
} NodeHead;

static inline NodeHead head_of(const Node *node)
{
    return (NodeHead){node->operation, node->flags, node->type, {node->immediate}};
}

/* A place to insert at: before a value, or at the block's end if that is 0. */
typedef struct {
    Function *function;
    BlockId block;
    Value before;
    Location location;
} Builder;

static inline Builder builder_before(Function *function, Value value)
{
    return (Builder){function, node_at(function, value)->block, value, node_at(function, value)->location};
}

/* Inserts a node as it is; rewrite/simplify.h has the builder that thinks. An operand may be 0, to be set later.
 * The node is divergent if an operand is. */
Value build_node(Builder *builder, NodeHead head, const Value *operands, uint32_t count);

#define VALUES(...) (const Value[]){__VA_ARGS__}, sizeof((const Value[]){__VA_ARGS__}) / sizeof(Value)
#define BUILD(builder, operation, type, ...) \
    build_node(builder, (NodeHead){operation, 0, type, {0}}, VALUES(__VA_ARGS__))

/* At the start of the block, with an operand of 0 for each predecessor that it has now. */
Value build_phi(Function *function, BlockId block, Type type);

void set_operand(Function *function, Value user, unsigned index, Value value);
void append_operand(Function *function, Value user, Value value);
void truncate_operands(Function *function, Value user, uint32_t count);

bool is_impure_node_divergent(const Node *node, bool has_divergent_operand);

/* Whether the node's result can differ between lanes, leaving control flow aside. */
static inline bool is_divergent_given(const Node *node, bool has_divergent_operand)
{
    bool is_pure = node->operation >= IR_FIRST_MACHINE || operation_properties[node->operation] & PURE;
    return LIKELY(is_pure) ? has_divergent_operand : is_impure_node_divergent(node, has_divergent_operand);
}

/* Changes what a node is, keeping its place and users. */
void rewrite_node(Function *function, Value value, NodeHead head, const Value *operands, uint32_t count);

/* Every use of the old value becomes one of the new, and the old one leaves its block. */
void replace_value(Function *function, Value old, Value replacement);

/* Takes a node out of its block and drops its uses of its operands. */
void remove_value(Function *function, Value value);

/* Removes the value if it is unused and has no effects, and then likewise its operands. They all come before it, or
 * it would be a phi, so FOR_EACH_VALUE is safe. Phis are left alone. */
void remove_if_dead(Function *function, Value value);

void move_value(Function *function, Value value, BlockId block, Value before);

/* Also removes cycles of phis that nothing else needs, if any phi is new since it last did. */
void remove_dead_code(Function *function);
