/* The machine form: the target's instructions, in SSA form until registers are allocated.
 *
 * Virtual registers. Each 32-bit register of a value is a *unit* with a number, and an operand is `size` consecutive
 * units from its `value`. So a part of a tuple is an operand like any other, and each unit has its own life. A tuple of
 * units that were defined apart is a *view*: new numbers that only stand for them (see make_tuple), and which no
 * instruction defines. An operand that has a unit and a `reg` before allocation must get that register. One with a
 * `reg` and no unit is outside allocation, as EXEC and M0 are; one with neither is undefined. SCC is implied, and never
 * lives from one block to the next.
 *
 * The graph. Selection keeps the IR's blocks and numbers: this is the graph that a lane follows, and vector registers
 * are allocated on it. Then flow/ turns it into the graph that the wave follows, on which scalar registers are. */
#pragma once

#include "ir/function.h"
#include "isa/table.h"

/* Pseudo-instructions, and the pass that removes each:
 *
 *   P_COPY             d <- s, of any size and kinds but vector to scalar; s may be a constant.           allocation
 *   P_UNDEFINED        d <-                                                                               allocation
 *   P_READ_INDEXED     d, M0 <- a VGPR tuple, a scalar index                                              indexing
 *   P_WRITE_INDEXED    d, M0 <- the tuple that becomes d, a scalar index, the new element                 indexing
 *   P_ENTRY            long, and first in the function: defines what arrives in registers.                frame
 *   P_CALL             long: results <- arguments. `clobbers` is what the callee may change.              frame
 *   P_RETURN           long, a terminator: <- results                                                     frame
 *   P_INLINE_ASSEMBLY  long                                                                               frame
 *   P_SPILL, P_RELOAD  <- s and d <-, for a VGPR tuple; `offset` is its place in the frame, in bytes.     frame
 *   P_ADDRESS          d <- symbols: s_getpc_b64 and the additions that must follow it directly.          frame
 *   P_FENCE            waits until the WaitKinds in `offset` are done; no memory access crosses it.       finish
 *   P_SCHEDULE_BARRIER only what the mask in `offset` allows may cross, as for llvm.amdgcn.sched.barrier. finish
 *   P_SCHEDULE_GROUP   asks for `control.bits` instructions of the kinds in `offset`; see schedule/groups.c.  finish
 *   P_KEEP             <- s: does nothing but keep s alive.                                               finish
 *   P_MERGE_MASK       d <- s: a LEAVE_LOOP of a lane mask; `offset` is the loop's header.                flow
 *   P_BRANCH_LANES     <- mask: its active lanes go to successor 0, and the others to successor 1.        flow
 *   P_BRANCH_IF_ANY    <- mask: to successor 0 if an active lane is set; all of them agree.               flow
 *
 * On the lanes' graph a block ends in one of the last two, in S_CBRANCH_SCC1 or S_CBRANCH_SCC0 (to successor 0 if
 * taken), or in S_BRANCH, S_ENDPGM or P_RETURN. The bits that a lane mask has for inactive lanes are undefined.
 *
 * On the wave's graph, a block may end in any real branch, whose target is successor 0. Unless that is S_BRANCH, or
 * the block ends the function, it falls into the next block, which is then its last successor. */

typedef enum {
    MARK_ALIAS_CLASS = 0x1ff,     /* as in the IR; one that does not fit becomes 0 */
    MARK_UNCLOBBERED = 1 << 9,    /* a load that no earlier store can change */
    MARK_INVARIANT = 1 << 10,     /* a load that no store can change */
    MARK_ORDERED = 1 << 11,       /* a volatile or atomic access */
    MARK_EARLY_CLOBBER = 1 << 12, /* no definition may overlap a source that is not tied to it */
    MARK_LONG = 1 << 13,          /* it is the head of a LongInstruction */
    MARK_FIXED = 1 << 14,         /* written by the user, or counted on by a neighbour: keeps its place and encoding */
    MARK_UPDATES = 1 << 15,       /* on the wave's graph: definition 0 is a unit that already has a value */
} Mark;

typedef enum {
    WAIT_VECTOR_LOADS = 1,
    WAIT_VECTOR_STORES = 2,
    WAIT_LDS = 4,
    WAIT_SCALAR_LOADS = 8,
    WAIT_LDS_FILLS = 16, /* loads that write LDS, but for the asynchronous ones */
    WAIT_SETS_MARK = 32, /* no wait: it marks the asynchronous copies so far */
    WAIT_FOR_MARK = 64,  /* the copies before all but the youngest marks, whose number is in `control.bits` */
} WaitKind;

typedef struct {
    uint64_t words[REGISTER_COUNT / 64];
} RegisterSet;

/* An instruction with more operands than fit, up to 255 of each kind. Its head has the counts. */
typedef struct {
    Instruction head;
    Operand *definitions, *sources;
    uint8_t *ties;        /* for each definition, one more than the source tied to it, or 0; or NULL */
    const bool *is_early; /* for each definition, whether MARK_EARLY_CLOBBER is about it; NULL without that mark */
    const RegisterSet *clobbers; /* or NULL */
    String assembly;
} LongInstruction;

static inline Operand *definitions_of(Instruction *instruction)
{
    return UNLIKELY(instruction->marks & MARK_LONG) ? ((LongInstruction *)instruction)->definitions
                                                    : instruction->definitions;
}

static inline Operand *sources_of(Instruction *instruction)
{
    return UNLIKELY(instruction->marks & MARK_LONG) ? ((LongInstruction *)instruction)->sources : instruction->sources;
}

/* The source whose registers the definition must have, or NULL. */
static inline Operand *source_tied_to(Instruction *instruction, unsigned definition)
{
    unsigned tie = definition ? 0 : instruction->tied;
    if (UNLIKELY(instruction->marks & MARK_LONG) && ((LongInstruction *)instruction)->ties)
        tie = ((LongInstruction *)instruction)->ties[definition];
    return tie ? &sources_of(instruction)[tie - 1] : NULL;
}

/* Whether the definition may be written before the sources have been read. */
static inline bool is_written_early(const Instruction *instruction, unsigned definition)
{
    return instruction->marks & MARK_EARLY_CLOBBER &&
           (!(instruction->marks & MARK_LONG) || ((const LongInstruction *)instruction)->is_early[definition]);
}

static inline unsigned half_count(const Instruction *instruction)
{
    return instruction->encoding == ENCODING_DUAL || instruction->encoding == ENCODING_LONG_DUAL ? 2 : 1;
}

/* Points `half` at the instruction, and then at its partner in dual issue if it has one. */
#define FOR_EACH_HALF(half, instruction) \
    for (const Instruction *half = (instruction), *half##_end_ = half + half_count(half); half != half##_end_; half++)

static inline bool writes_exec(const Instruction *instruction)
{
    return describe(instruction->opcode)->flags & WRITES_EXEC ||
           (instruction->definition_count && (instruction->definitions[0].reg | 1) == REGISTER_EXEC + 1) ||
           (instruction->definition_count > 1 && (instruction->definitions[1].reg | 1) == REGISTER_EXEC + 1);
}

static inline bool is_same_operand(Operand a, Operand b)
{
    return a.value == b.value && a.kind == b.kind && a.reg == b.reg && a.size == b.size;
}

typedef VECTOR(Instruction *) InstructionList;

/* A source is a register of the result's kind or, for a vector result, a scalar one; or a constant, or undefined. */
typedef struct {
    Operand result;
    Operand *sources; /* one for each predecessor */
    bool is_lane_mask;
} MirPhi;

typedef struct {
    InstructionList instructions;
    VECTOR(MirPhi) phis;
    IndexVector predecessors;
    BlockId successors[2];                /* 0 where there is none */
    InstructionList edge_moves[2];        /* that allocation leaves for the way to each successor */
    BlockPlace place;                     /* on the wave's graph, only the loops hold */
    bool merges_lanes, is_divergent_loop; /* these three are as in the IR */
    BlockId next_waiting;
} MirBlock;

typedef struct {
    uint32_t same;             /* the unit that it stands for: itself, unless it is in a view */
    uint32_t view;             /* the unit of a view that stands for it, or 0 */
    uint8_t kind;              /* an OperandKind */
    uint8_t index, tuple_size; /* its place among the units that were made with it */
    bool is_pinned;            /* it arrives in a given register, so it is copied into views */
} Unit;

typedef enum {
    REFERENCE_RELATIVE_LOW,
    REFERENCE_RELATIVE_HIGH,
    REFERENCE_RELATIVE_64,
    REFERENCE_GOT_LOW,
    REFERENCE_GOT_HIGH,
    REFERENCE_GOT_64,
    REFERENCE_ABSOLUTE_LOW,
    REFERENCE_ABSOLUTE_HIGH,
} ReferenceKind;

/* What an OPERAND_SYMBOL numbers. The addend is that of the relocation. */
typedef struct {
    SymbolId symbol;
    ReferenceKind kind;
    int64_t addend;
} SymbolReference;

/* What a function takes, without its callees. */
typedef struct {
    uint32_t inputs;              /* a bit for each Input that it is given */
    uint8_t user_sgprs;           /* of a kernel, if more than its inputs and preloaded words take */
    uint16_t preloaded_words;     /* of a kernel's arguments */
    uint16_t sgprs, vgprs, agprs; /* one more than the highest that it names; VCC is not counted */
    bool uses_vcc, uses_flat_scratch;
    bool has_dynamic_stack, has_indirect_calls;
    uint32_t frame_bytes; /* per lane, with the spills */
    uint32_t lds_bytes;
    uint32_t sgpr_spills, vgpr_spills;
    IndexVector callees;
} Resources;

typedef struct {
    const Function *source; /* for its symbol, signature and attributes */
    const Target *target;
    Arena *arena, *scratch;
    VECTOR(MirBlock) blocks;   /* from ENTRY_BLOCK */
    VECTOR(Unit) units;        /* from 1 */
    struct Liveness *liveness; /* of the lanes' graph, from scheduling to vector allocation */
    bool has_agprs, has_indexing;
    bool may_use_high_vgprs; /* see finish/high_vgprs.c */
    uint8_t widest_vector_tuple;
    uint16_t named_agprs; /* one more than the highest that inline assembly names */
    bool is_checked;      /* -verify-machineinstrs */
    VECTOR(SymbolReference) references;
    RegisterSet reserved;      /* that allocation leaves alone, such as the stack pointer */
    RegisterSet callee_saved;  /* that allocation takes last, since the frame must save them */
    unsigned scalar_pressure;  /* the most scalar units live at once on the lanes' graph, as scheduling leaves them */
    InstructionList run_edges; /* the first and the last write of EXEC within each run of whole-wave code */
    IndexVector lane_holders;  /* the VGPRs that hold spilled SGPRs in their lanes */
    uint16_t relay_vgpr;       /* see relay_vgpr(); 0 until it is needed */
    struct UnitValues *values; /* the data-flow checker's notes */
    Resources resources;
    struct Frame *frame; /* selection's notes for building the frame */
} MirFunction;

/* With the IR's graph and no instructions. */
MirFunction *mir_create(const Function *function);

static inline MirBlock *mir_block(const MirFunction *mir, BlockId block)
{
    return &mir->blocks.items[block];
}

static inline bool has_machine_loops(const MirFunction *mir)
{
    FOR_EACH (block, &mir->blocks)
        if (block->place.loop)
            return true;
    return false;
}

#define FOR_EACH_MIR_BLOCK(id, mir) for (BlockId id = ENTRY_BLOCK; id < (mir)->blocks.count; id++)

static inline bool is_virtual(Operand operand)
{
    return is_register(operand) && operand.value;
}

/* The unit that holds register `index` of a virtual operand. */
static inline uint32_t unit_of(const MirFunction *mir, Operand operand, unsigned index)
{
    return mir->units.items[operand.value + index].same;
}

/* Gives `unit` each of a virtual operand's units in turn. An operand of one register never names a view. */
#define FOR_EACH_UNIT(unit, mir, operand)                                                                           \
    for (uint32_t unit##_index_ = 0, unit = (operand).size == 1 ? (operand).value : unit_of(mir, operand, 0); unit; \
         unit = ++unit##_index_ < (operand).size ? unit_of(mir, operand, unit##_index_) : 0)

/* A bit for each OperandKind that the instruction may name. It takes no branch, since none could be predicted. */
static inline unsigned kinds_named_by(const Instruction *instruction)
{
    const Operand *sources = instruction->sources;
    unsigned kinds = 1u << instruction->definitions[0].kind | 1u << instruction->definitions[1].kind |
                     1u << sources[0].kind | 1u << sources[1].kind | 1u << sources[2].kind;
    return UNLIKELY(instruction->source_count > 3 || instruction->marks & MARK_LONG) ? UINT32_MAX : kinds;
}

static inline OperandKind last_register_kind(const MirFunction *mir)
{
    return mir->has_agprs ? OPERAND_AGPR : OPERAND_VGPR;
}

/* The VGPR through which a value passes when it cannot reach or leave an AGPR directly. Allocation leaves one over for
 * this if the function has AGPRs. */
static inline Operand relay_vgpr(MirFunction *mir)
{
    if (!mir->relay_vgpr)
        mir->relay_vgpr = (uint16_t)(REGISTER_FIRST_VGPR + mir->resources.vgprs++);
    return physical_operand(mir->relay_vgpr, 1);
}

Operand new_register(MirFunction *mir, OperandKind kind, unsigned size);

static inline Operand undefined_operand(OperandKind kind, unsigned size)
{
    return (Operand){.kind = kind, .reg = REGISTER_UNASSIGNED, .size = size};
}

static inline bool is_undefined(Operand operand)
{
    return operand.kind == OPERAND_NONE ||
           (is_register(operand) && !operand.value && operand.reg == REGISTER_UNASSIGNED);
}

/* Some registers of a register operand, or one half of a 64-bit constant that is not OPERAND_CONSTANT_WIDE. */
Operand part_of(const MirFunction *mir, Operand operand, unsigned first, unsigned size);

/* Copies the instruction into the arena and adds it to the list. */
Instruction *append_instruction(MirFunction *mir, InstructionList *list, const Instruction *instruction);

/* Its operands are zeroed, for the caller to fill in. */
LongInstruction *append_long_instruction(MirFunction *mir, InstructionList *list, Opcode opcode, unsigned definitions,
                                         unsigned sources);

#define OPERANDS(...) (const Operand[]){__VA_ARGS__}, sizeof((const Operand[]){__VA_ARGS__}) / sizeof(Operand)

/* An instruction with one definition, or none if its kind is OPERAND_NONE. Nothing checks that it is legal. */
Instruction *append_operation(MirFunction *mir, InstructionList *list, Opcode opcode, Operand definition,
                              const Operand *sources, size_t count);

void insert_before_terminator(MirFunction *mir, MirBlock *block, const InstructionList *added);

/* One operand for all the parts' registers in turn. A part is a register operand, a 32-bit constant or undefined.
 * Where a part cannot simply be given its place in the tuple, a P_COPY is added to the list. Make a tuple once. */
Operand make_tuple(MirFunction *mir, InstructionList *list, OperandKind kind, const Operand *parts, size_t count);

/* Removes instructions and phis whose results nothing needs. SCC counts as a result. */
void remove_dead_instructions(MirFunction *mir);

void print_mir(Buffer *text, const MirFunction *mir);
void print_mir_instruction(Buffer *text, const MirFunction *mir, Instruction *instruction);
