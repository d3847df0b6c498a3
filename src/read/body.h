/* The builder of bodies, which both readers drive. It turns each of LLVM's instructions into nodes and refuses what is
 * invalid, at the builder's location.
 *
 * A reader numbers its labels from 0 as it likes. Edges and phis hold labels until finish_body() knows the graph. */
#pragma once

#include "read/constant.h"
#include "read/metadata.h"

typedef uint32_t Label;

typedef struct {
    Value phi, value;
    Label label;
} Incoming;

typedef struct {
    Value value;
    uint32_t bits;
} Narrowing;

/* A call that a convergencectrl bundle ties to a token. */
typedef struct {
    Value token;
    BlockId block;
    Location location;
} TokenUse;

/* A call of llvm.experimental.noalias.scope.decl. */
typedef struct {
    MetadataNode scope;
    BlockId block;
} ScopeDeclaration;

/* What has been made of the metadata about aliasing; see aliasing.c. */
typedef struct {
    IntegerMap classes;     /* by the attachment, and the class that the access had without it */
    IntegerMap scopes;      /* by node */
    IntegerMap last_scopes; /* by the node of their domain */
    VECTOR(ScopeDeclaration) declarations;
} AliasReading;

typedef struct {
    Builder builder; /* its block is 0 between a terminator and the next label */
    Function *function;
    const Module *module;
    const Definition *definition;
    Arena *scratch;
    MetadataReader metadata;

    IndexVector label_blocks;
    VECTOR(Incoming) incoming;
    VECTOR(Narrowing) narrowings;
    IndexVector placeholders;
    VECTOR(TokenUse) token_uses;
    AliasReading aliasing;

    Value last_constant;        /* constants that do not float stand together at the start of the entry */
    unsigned constant_depth;    /* not 0 while one is built */
    IntegerMap constant_nodes;  /* by hash */
    IntegerMap known_constants; /* by the address of their operands */
    IntegerMap scope_files;
} Body;

void start_body(Body *body, const Module *module, SymbolId symbol, const Target *target, Arena *arena, Arena *scratch);
Function *finish_body(Body *body);

#define REFUSE(body, ...) fail((body)->scratch->failure, (body)->builder.location, __VA_ARGS__)

/* For messages. */
const char *name_of_type(const Body *body, Type type);

void start_block(Body *body, Label label);
Value argument_value(Body *body, uint32_t index);

/* Stands for a value that is used before it is defined. */
Value make_placeholder(Body *body, Type type);
void fill_placeholder(Body *body, Value placeholder, Value value);

static inline bool is_placeholder(const Body *body, Value value)
{
    return operation_of(body->function, value) == IR_NOTHING;
}

/* The operands of a constant must stay where they are until the body is finished. */
Value constant_value(Body *body, const Constant *constant);

/* Builds one node, and checks its types. */
Value add_node(Body *body, NodeHead head, const Value *operands, uint32_t count);
#define ADD_NODE(body, operation, flags, type, ...) \
    add_node(body, (NodeHead){operation, flags, type, {0}}, VALUES(__VA_ARGS__))

/* Arithmetic, a comparison, a cast, a select, or an operation on a lane. Only a cast needs the head's type. */
Value add_operation(Body *body, NodeHead head, const Value *operands, uint32_t count);

/* The flags that a floating-point operation has in this function. */
static inline uint16_t float_flags(const Body *body, unsigned flags)
{
    return (uint16_t)(flags | body->definition->float_flags);
}

/* Truncates or extends. */
Value resize_integer(Body *body, Value value, unsigned bits, Operation extension, unsigned truncation_flags);

/* getelementptr. The operands are the pointer and the indices. */
Value add_address(Body *body, Type type, unsigned flags, const Value *operands, uint32_t count);

Value add_shuffle(Body *body, Value first, Value second, const Constant *mask);
Value add_extraction(Body *body, Value aggregate, const uint64_t *indices, uint32_t count);
Value add_insertion(Body *body, Value aggregate, Value member, const uint64_t *indices, uint32_t count);

/* An alignment of 0 is the type's own. */
Value add_alloca(Body *body, Type type, Value count, uint32_t alignment, AddressSpace space);

/* Sets the scope from its name in syncscope. */
void set_scope(const Body *body, MemoryAccess *access, String name);

/* The ordering that a compare-exchange needs for both of its outcomes. */
Ordering stronger_ordering(const Body *body, Ordering success, Ordering failure);

/* A load, store, atomic, compare-exchange or fence, with the operands in the IR's order. Only a load needs the head's
 * type. The space and alignment are filled in. */
Value add_access(Body *body, NodeHead head, uint32_t alignment, const Value *operands, uint32_t count);

/* An atomicrmw that is only atomic in each lane of its vector. */
Value add_elementwise_atomic(Body *body, NodeHead head, uint32_t alignment, Value address, Value vector);

static inline bool is_quad(Type type)
{
    return element_type(type) == TYPE_F128;
}

/* An operation that takes or gives fp128, of which only those on the sign are supported. */
Value add_quad_operation(Body *body, Operation operation, const Value *operands, uint32_t count);

Value add_phi(Body *body, Type type, unsigned flags);
void add_incoming(Body *body, Value phi, Value value, Label label);

/* Ends the block. The operands and targets are as operations.def says. */
Value add_terminator(Body *body, Operation operation, const Value *operands, uint32_t count, const Label *targets,
                     uint32_t target_count);

/* Applies metadata to the value that the instruction at the builder's location gave. */
void attach_metadata(Body *body, Value value, Attachment kind, MetadataNode node);

/* For a node that has an alias class. */
void attach_alias_metadata(Body *body, Node *node, Attachment kind, MetadataNode metadata);

/* The first notes where a scope begins. The second needs the blocks' edges, and finds the scopes that begin in loops.
 */
void declare_scope(Body *body, MetadataNode scope);
void finish_scopes(Body *body);

/* The instruction at the builder's location comes from here. */
void note_source_line(Body *body, uint32_t line, uint32_t column, MetadataNode scope);

/* From the function's own debug attachment. */
void note_definition(Body *body, MetadataNode subprogram);

/* Takes a name that starts with "llvm.", and gives something other than 0 even if it is unknown. */
uint32_t find_intrinsic(String name);

/* Whether a call does nothing, so that the reader need not look at its arguments. */
bool is_dropped_call(const Constant *callee);

/* Whether the operand bundles of such a call are only hints. */
bool has_idle_bundles(const Constant *callee, Type result);

/* A string, or a node that holds one, as an argument of an intrinsic: its first eight characters, in an i64.
 * Of a node that holds a node, it is the latter. */
Value metadata_argument(Body *body, MetadataItem item);

/* Takes as many arguments as the intrinsic's row has. */
void check_intrinsic_types(const Body *body, String name, Intrinsic intrinsic, Type result, const Value *arguments,
                           uint32_t count);

/* va_arg */
Value add_next_argument(Body *body, Value list, Type type);

typedef struct {
    const Constant *callee; /* if it is an intrinsic or assembly */
    Value *operands;        /* any other callee, then the arguments */
    CallSite site;
    uint16_t flags;
} Call;

/* 0 if it comes to nothing. */
Value add_call(Body *body, Call *call);
Value add_intrinsic_call(Body *body, Call *call);

/* Refuses any operand bundle but convergencectrl. Those of llvm.assume are promises, and are not to be asked about. */
void check_bundle(const Body *body, String tag);
void use_token(Body *body, Value token);

/* `numbers` maps each block as it was read to what it is now, or is NULL if they are the same. */
void check_token_uses(Body *body, const BlockId *numbers);
