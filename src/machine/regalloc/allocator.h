/* The register allocator. It runs once for each kind of register: AGPRs, VGPRs and then SGPRs.
 *
 * THE WALK. A *unit* is one 32-bit part of a value (see machine/mir/mir.h). The code is in SSA form and its blocks are
 * in an order where definitions come before uses. So one walk, with a map of which unit each register holds, can give
 * out all the registers, and no interference graph is needed. For each instruction the walk
 *
 *   1. brings each source into a *window*: as many registers in a row as the operand has units;
 *   2. frees the registers of the units that are read here for the last time;
 *   3. chooses a window for each result.
 *
 * It never goes back. If a window is not free, what is in it is moved aside. If no register is free, the unit that is
 * needed last is *evicted*: it is stored to a *slot* right after its definition, and reloaded when it is next read. A
 * block starts with the map of one predecessor. Afterwards, each edge whose two maps differ gets the moves, stores and
 * loads that turn one into the other; that is also all that becomes of phis.
 *
 * AN EXAMPLE, with three registers:
 *
 *     code              becomes               v0 v1 v2 afterwards
 *     a = ...           v0 = ...              a  -  -
 *                       store v0, slot 0                 added later, because a is evicted below
 *     b = ...           v1 = ...              a  b  -
 *     c = ...           v2 = ...              a  b  c
 *     d = b + c         v0 = v1 + v2          d  b  c    nothing is free, and a is needed last
 *     e = d * b         v0 = v0 * v1          e  -  c    d and b die
 *     f = e - c         v0 = v0 - v2          f  -  -
 *                       load v1, slot 0       f  a  -
 *     g = f + a         v0 = v0 + v1          g  -  -
 *
 * LOOKING AHEAD. The walk alone would leave many moves, so a survey first finds which units would like to share a
 * register. Take
 *
 *     x = ...;  y = fmac ..., x;  z = ...;  store (y, z)
 *
 * The fmac overwrites x with y, and the store needs y and z side by side. A unit that is last read by the instruction
 * or phi that makes its successor, as x is, forms a *chain* with that successor. The *root* of a chain is the place
 * where it ends up: here word 0 of the stored pair for x and y, and word 1 for z. When the walk defines x, the first of
 * them, it *plans* a window for the whole pair and puts x in its first register. It also *claims* the second one, so
 * that other values avoid it if they would still be there when z is defined. Plans and claims are only wishes: a broken
 * one costs a move, never a wrong value.
 *
 * LIMITS. Registers are given out below a `limit` that keeps the best occupancy. Rather than evict, that rises to the
 * `hard_limit`, which the function's attributes set. Only an instruction whose own operands need more goes beyond that.
 *
 * THE FILES, in the order in which they act:
 *
 *     regalloc.c       sets the limits and runs the rest
 *     survey.c         where units die, how many are live, and the chains
 *     blocks.c         the map at each block's start
 *     assign.c         the three steps for each instruction; choose.c picks its windows, spill.c its victims, and
 *                      pack.c steps in when its operands block one another; reloads.c fetches values early
 *     edges.c          the code on edges
 *     slots.c          adds the stores, and numbers the slots
 *     vector_homes.c   says where the slots really are, as does scalar_homes.c
 *     copies.c         a later pass, which turns the copies that remain into moves */
#pragma once

#include "machine/mir/budget.h"
#include "machine/mir/liveness.h"
#include "machine/regalloc/regalloc.h"

/* A file is all the registers of one kind. Here they are numbered from its first. Most files are shorter than
 * FILE_SIZE, and what runs often looks only at the allocator's `file_words`. */
enum { FILE_SIZE = MOST_VGPRS, FILE_WORDS = FILE_SIZE / 64, NO_REGISTER = 0xffff };
enum { WIDE_TUPLE = 4 };

/* Counts from 1 through the function: each block has one for its start, one for each instruction and one for its end.
 */
typedef uint32_t Position;

typedef struct {
    uint64_t words[FILE_WORDS];
} RegisterMask;

typedef struct {
    Position defined_at, end; /* the end is the last position at which it is live, or 0 if it is never used */
    uint32_t root;        /* of its chain. The survey keeps its successor's root here until it reaches the definition */
    Position next_member; /* where the next unit of its chain is defined, or 0 */
    Position pending;     /* if it is a root: where the walk will next define a unit of its chain, or 0 */
    Position chain_end;   /* if it is a root: the last position at which a unit of its chain is live */
    uint32_t constant;    /* its bits, if is_constant */
    uint16_t reg, last_reg; /* where it is now (NO_REGISTER if evicted or dead), and where it was most recently */

    /* Only a tuple's first unit has these four, for the whole tuple. */
    uint16_t planned;           /* one more than the first register of the window planned for it, or 0 */
    bool is_examined : 1;       /* the survey has worked out the next flag */
    bool joins_wider_chain : 1; /* all its units have their successors side by side in one other tuple */
    bool is_pinned_root : 1;    /* a call, a return or inline assembly needs it in the planned window */

    bool is_loaded : 1;                     /* from memory, so it arrives some time after its definition */
    bool is_dying : 1;                      /* the current instruction is its last use */
    bool suits_vcc : 1;                     /* a lane mask whose instructions are shorter if it is in VCC */
    bool needs_vcc : 1;                     /* one that a branch must read from there */
    bool gets_vcc : 1;                      /* the survey's decision */
    bool is_mutable : 1;                    /* a lane mask that MARK_UPDATES instructions change */
    bool is_unused_here : 1;                /* it needs no register after its definition: it is dead, or parked
                                               (machine/mir/liveness.h) */
    bool is_constant : 1, is_undefined : 1; /* so it need not be stored to be brought back */
} UnitState;

/* One entry of a saved map. */
typedef struct {
    uint32_t unit;
    uint16_t reg;
} Resident;

typedef VECTOR(Resident) Residents;

typedef struct {
    Position start, end;
    uint32_t pressure; /* the most units live at once; of a header, in its whole loop */
    Residents at_entry, at_exit;
    bool has_early_moves; /* one edge's moves were put before its branch, so the other's cannot be */
    bool has_leftovers;   /* instructions that need no code: see is_leftover() */
} BlockRecord;

/* A unit's last use on its way through a block. */
typedef struct {
    Position position;
    uint32_t unit;
} Death;

typedef struct {
    Position position;
    uint32_t survivors; /* how many units live across the call */
    RegisterMask clobbered;
} CallPoint;

/* What an instruction has to do with the kind of register being allocated. The last, which takes the slow path, is for
 * operands that are bound to given registers or are undefined, and for long instructions. */
typedef enum { TOUCHES_NOTHING = 0, TOUCHES_REGISTERS = 1, TOUCHES_FIXED_REGISTERS = 3 } Involvement;

typedef struct {
    MirFunction *mir;
    Arena *scratch;
    OperandKind kind;
    unsigned first_register, file_size, file_words;
    const Liveness *liveness;
    UnitState *units;
    BlockRecord *blocks;
    uint8_t *touches;        /* an Involvement for each position */
    VECTOR(Death) deaths;    /* the earliest last */
    VECTOR(CallPoint) calls; /* the earliest last */
    uint32_t pressure;       /* the most units live at once */
    uint32_t *stamps, stamp; /* a set of units: those whose stamp is the current one */

    unsigned limit, hard_limit; /* the first keeps the occupancy; it rises to the second rather than spill */
    unsigned capacity;          /* how many registers can be given out before something must be evicted */
    unsigned limit_step;        /* by which the limit rises */
    bool is_crowded;            /* the pressure is near the limit */
    bool spills_to_memory;      /* and not to other registers, so that a reload is slow */
    uint32_t reloaded_until;    /* the index in the block up to which reload_ahead() has looked */
    bool has_moved;             /* some unit has left the register where it was defined */
    unsigned used;              /* one more than the highest register so far */
    uint32_t *owners;           /* the map: the unit in each register, or 0 */
    uint32_t *claims;           /* the root that has claimed each register, or 0 */
    Position *next_uses;        /* of the owners, or 0 if not worked out */
    RegisterMask occupied, reserved;
    RegisterMask usable;    /* below the limit, and not reserved */
    RegisterMask unwelcome; /* taken last: the frame would have to save them, or inline assembly overwrites them */
    RegisterMask cooling;   /* free, but an access is still using them, so taking them would mean a wait */
    bool avoids_replays;    /* the target may run an access again after a page fault, and so needs its sources intact */
    Position cooling_until;
    RegisterMask clobbered_vgprs; /* by any call or inline assembly; kept for the homes of scalars */
    RegisterMask locked;          /* read or written by the current instruction, so nothing may be moved there */

    BlockId block;
    Position position;
    /* For moves before the current instruction. NULL at a block's start, where edges.c makes the moves. */
    InstructionList *output;
    struct Spiller *spiller; /* NULL until something is evicted */
} Allocator;

static inline bool is_allocated_here(const Allocator *allocator, Operand operand)
{
    return operand.kind == allocator->kind && operand.value;
}

static inline bool is_unplaced(const Allocator *allocator, Operand operand)
{
    return is_allocated_here(allocator, operand) && operand.reg == REGISTER_UNASSIGNED;
}

static inline bool is_fixed(const Allocator *allocator, Operand operand)
{
    return is_allocated_here(allocator, operand) && operand.reg != REGISTER_UNASSIGNED;
}

static inline const IndexVector *live_in(const Allocator *allocator, BlockId block)
{
    return live_into(allocator->liveness, allocator->kind, block);
}

static inline void mark_registers(RegisterMask *set, unsigned first, unsigned count)
{
    bit_set(set->words, first);
    for (unsigned i = 1; i < count; i++)
        bit_set(set->words, first + i);
}

static inline bool has_any_register(const RegisterMask *set, unsigned first, unsigned count)
{
    for (unsigned reg = first; reg < first + count; reg++)
        if (bit_test(set->words, reg))
            return true;
    return false;
}

static inline void empty_mask(const Allocator *allocator, RegisterMask *set)
{
    memset(set->words, 0, DIRECT_VGPRS / 8);
    if (UNLIKELY(allocator->file_size > DIRECT_VGPRS))
        *set = (RegisterMask){0};
}

static inline RegisterMask registers_below(unsigned end)
{
    RegisterMask registers;
    for (unsigned i = 0; i < FILE_WORDS; i++)
        registers.words[i] = low_mask(end - MINIMUM(end, 64 * i));
    return registers;
}

static inline void merge_registers(RegisterMask *set, RegisterMask more)
{
    for (unsigned i = 0; i < FILE_WORDS; i++)
        set->words[i] |= more.words[i];
}

static inline RegisterMask registers_of_kind(const Allocator *allocator, const RegisterSet *set)
{
    RegisterMask registers = {0};
    memcpy(registers.words, set->words + allocator->first_register / 64, allocator->file_size / 8);
    return registers;
}

static inline RegisterMask clobbers_of(const Allocator *allocator, const Instruction *instruction)
{
    const LongInstruction *whole = (const LongInstruction *)instruction;
    return instruction->marks & MARK_LONG && whole->clobbers ? registers_of_kind(allocator, whole->clobbers)
                                                             : (RegisterMask){0};
}

static inline void occupy(Allocator *allocator, uint32_t unit, unsigned reg)
{
    allocator->owners[reg] = unit;
    allocator->next_uses[reg] = 0;
    allocator->units[unit].reg = allocator->units[unit].last_reg = (uint16_t)reg;
    bit_set(allocator->occupied.words, reg);
}

static inline void release(Allocator *allocator, unsigned reg)
{
    allocator->units[allocator->owners[reg]].reg = NO_REGISTER;
    allocator->owners[reg] = 0;
    bit_clear(allocator->occupied.words, reg);
}

static inline Operand unit_operand(const Allocator *allocator, uint32_t unit, unsigned reg)
{
    return (Operand){.value = unit, .reg = allocator->first_register + reg, .kind = allocator->kind, .size = 1};
}

/* The unit's place in the widest tuple that it is part of. */
static inline uint32_t container_of(const MirFunction *mir, uint32_t unit)
{
    return mir->units.items[unit].view ? mir->units.items[unit].view : unit;
}

static inline uint32_t tuple_start(const MirFunction *mir, uint32_t unit)
{
    return unit - mir->units.items[unit].index;
}

/* The source that should share the first definition's registers, if one should. */
static inline int sharing_source(const Instruction *instruction)
{
    const Description *description = describe(instruction->opcode);
    if (instruction->tied)
        return instruction->tied - 1;
    if (instruction->opcode == P_COPY)
        return 0;
    return description->accumulating_form || description->flags & IS_MATRIX ? 2 : -1;
}

/* An instruction that allocation has made pointless. */
static inline bool is_leftover(const Instruction *instruction)
{
    return instruction->opcode == P_UNDEFINED ||
           (instruction->opcode == P_COPY && is_register(instruction->sources[0]) &&
            instruction->definitions[0].reg == instruction->sources[0].reg);
}

/* survey.c: lives, pressure and chains. */
void survey_function(Allocator *allocator);
/* Those that are reserved, or that some operand must have. */
RegisterMask find_bound_registers(const Allocator *allocator);

/* choose.c */
void set_limit(Allocator *allocator, unsigned limit);
void raise_limit(Allocator *allocator);
/* Gives up a limit that is only the user's wish. Fails if the hardware has no more registers. */
void exceed_hard_limit(Allocator *allocator);
void note_used(Allocator *allocator, unsigned first, unsigned count);
unsigned count_free(const Allocator *allocator, const RegisterMask *barred);
unsigned find_free_register(const Allocator *allocator, uint32_t unit, const RegisterMask *barred); /* or NO_REGISTER */
unsigned planned_register(const Allocator *allocator, uint32_t root);                               /* or NO_REGISTER */
/* Where an operand's units should be, outside `barred`. Other units may be in the way. NO_REGISTER if no window
 * of its size is left below the hard limit. */
unsigned choose_for_use(Allocator *allocator, Operand operand, const RegisterMask *barred);
unsigned choose_for_definition(Allocator *allocator, Operand operand, unsigned hint, const RegisterMask *barred);
/* Puts a definition's units in a window that is free, and plans that window for the rest of their chain. */
void define_units(Allocator *allocator, Operand operand, unsigned reg);

/* assign.c */
void assign_instructions(Allocator *allocator);
/* Locks the registers, and moves out what is in them. */
void clear_window(Allocator *allocator, unsigned first, unsigned size);
void append_move(Allocator *allocator, InstructionList *list, uint32_t unit, unsigned to, unsigned from);

/* Brings the operand's units to the window, and locks it. A unit stays where it is, and the window gets a copy, if that
 * is asked for or another operand reads it there. */
void gather(Allocator *allocator, Operand operand, unsigned first, bool copies);
bool place_tied_source(Allocator *allocator, Operand *source, Operand definition); /* false if there is no window */

/* pack.c. Both come after the sources have been placed; `fixed` is what was locked before that. */
bool definitions_have_room(const Allocator *allocator, Instruction *instruction);
void pack_operands(Allocator *allocator, Instruction *instruction, RegisterMask fixed);

/* blocks.c */
void assign_blocks(Allocator *allocator);

/* edges.c */
void isolate_phi_sources(MirFunction *mir, OperandKind kind, const Liveness *liveness);
void resolve_edges(Allocator *allocator);

/* spill.c */
Position next_use(Allocator *allocator, uint32_t unit);
/* Frees a register outside `barred`: by raising the limit or, failing that, by evicting a unit. False if none can be.
 */
bool make_room(Allocator *allocator, const RegisterMask *barred);
void park_units(Allocator *allocator);
void evict(Allocator *allocator, unsigned reg);
/* Sees to it that the unit, which is in the register at this point of the block, can be reloaded later. */
void save_unit(Allocator *allocator, InstructionList *list, BlockId block, uint32_t unit, unsigned reg);
void reload_unit(Allocator *allocator, InstructionList *list, uint32_t unit, unsigned reg);

/* Evicts the unit that is needed last, unless that is before the horizon. Gives whether it did. */
bool evict_beyond(Allocator *allocator, Position horizon);

/* reloads.c. Comes before the instruction of that index, and reloads what those after it will need. */
void reload_ahead(Allocator *allocator, const InstructionList *list, uint32_t index);

/* slots.c. Until assign_slots, a slot is named by the unit that owns it, or by spare_slot(). */
typedef uint32_t SpillSlot;
SpillSlot slot_of(Allocator *allocator, uint32_t unit);
SpillSlot spare_slot(Allocator *allocator, unsigned index);
void append_store(Allocator *allocator, InstructionList *list, SpillSlot slot, unsigned reg);
void append_load(Allocator *allocator, InstructionList *list, SpillSlot slot, unsigned reg);
/* Returns how many slots there are. P_SPILL and P_RELOAD then have a slot's number as their offset. */
uint32_t assign_slots(Allocator *allocator);

typedef struct {
    SpillSlot slot;    /* 0 if it has none; another unit's, if it shares that one's */
    Position from, to; /* if it owns a slot: when that is in use */
    Position phi_at;   /* likewise: the start of the block whose phi lives there, or 0 */
    bool is_stored_at_definition;
    bool is_stored_in_own_block; /* where it was first evicted */
    bool is_always_in_slot;      /* a phi that has no register, so the edges write its slot */
} SpillState;

/* What only a function that spills needs. */
typedef struct Spiller {
    SpillState *units;
    uint32_t unit_count;
    uint32_t spare_slots; /* that edges use for a moment */
    uint32_t *first_use;  /* by unit, into `uses` */
    Position *uses;       /* each unit's, in order */
    struct SlotGroup *groups;
} Spiller;

Spiller *get_spiller(Allocator *allocator);
void keep_phi_in_memory(Allocator *allocator, BlockId block, const MirPhi *phi, unsigned index);

/* The register that a P_SPILL or P_RELOAD moves; of any other instruction, none. */
static inline Operand spilled_operand(const Instruction *instruction)
{
    if (instruction->opcode == P_SPILL)
        return instruction->sources[0];
    return instruction->opcode == P_RELOAD ? instruction->definitions[0] : (Operand){0};
}

/* vector_homes.c: turns the numbered slots into AGPRs or places in the frame. */
void house_vector_slots(MirFunction *mir, OperandKind kind, uint32_t slots, unsigned spare_agprs);

/* scalar_homes.c: turns them into lanes of VGPRs or of the frame. */
typedef struct {
    RegisterMask holders; /* the VGPRs that may be used */
    uint32_t lanes;       /* of all those */
    unsigned temporaries; /* the first of the SGPRs that are set aside for reaching the frame, or NO_REGISTER */
} ScalarHomes;

ScalarHomes plan_scalar_homes(Allocator *allocator, const RegisterBudget *budget);
void house_scalar_slots(MirFunction *mir, const ScalarHomes *homes, uint32_t slots);
