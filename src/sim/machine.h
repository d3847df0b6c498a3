/* The state of a launch, shared by all parts of the simulator.
 *
 * Work-groups run one after another unless one waits, and the waves of a group take turns. An instruction is decoded
 * once into a Step, and runs to completion for the whole wave at once. The checks then add what such a machine would
 * not notice. */
#pragma once

#include "isa/codec.h"
#include "sim/device.h"
#include "sim/execute/names.h"
#include <stdio.h>

typedef struct Machine Machine;
typedef struct Group Group;
typedef struct Wave Wave;
typedef struct Step Step;

enum { MOST_LANES = 64, MOST_WAVES = 32, SCALAR_REGISTERS = REGISTER_FIRST_VGPR };
enum { REGISTER_DISCARDED = 144 }; /* takes what is written to null */
enum { SPARE_ROWS = 4 };           /* after the last VGPR, for values on their way into or out of an instruction */

enum { LARGEST_ARGUMENTS = 1 << 24 };

enum {
    CHECK_WAITS = GCNC_SIM_CHECK_WAITS,
    CHECK_HAZARDS = GCNC_SIM_CHECK_HAZARDS,
    CHECK_UNINITIALISED = GCNC_SIM_CHECK_UNINITIALISED,
    CHECK_UNINITIALISED_STORES = GCNC_SIM_CHECK_UNINITIALISED_STORES,
    CHECK_RACES = GCNC_SIM_CHECK_RACES,
    CHECK_GLOBAL_RACES = GCNC_SIM_CHECK_GLOBAL_RACES,
};

/* In every register and byte that nothing has written: a NaN, and an address outside every buffer. */
#define POISON UINT32_C(0xffbadbad)

typedef uint32_t Row[MOST_LANES];

/* Visits the numbers of a mask's set bits, from the lowest. */
#define FOR_EACH_BIT(bit, mask)                                                                     \
    for (uint64_t bit##_rest = (mask), bit; bit##_rest && (bit = trailing_zeros(bit##_rest), true); \
         bit##_rest &= bit##_rest - 1)

/* ---- Instructions ---- */

typedef enum { UNIT_SCALAR, UNIT_CONTROL, UNIT_VECTOR, UNIT_SCALAR_MEMORY, UNIT_LDS, UNIT_VECTOR_MEMORY } Unit;

typedef enum {
    DOES_MERGE = 1 << 0,       /* keeps part of its destination */
    DOES_CROSS_LANES = 1 << 1, /* may read or write lanes that are off */
    DOES_LOAD = 1 << 2,
    DOES_STORE = 1 << 3, /* an atomic does both */
    DOES_FILL_LDS = 1 << 4,
    DOES_RUN_ASYNCHRONOUSLY = 1 << 5,
    DOES_READ_M0 = 1 << 6,
    DOES_WRITE_M0 = 1 << 7,
    DOES_READ_SCC = 1 << 8,
    DOES_WRITE_SCC = 1 << 9,
    DOES_READ_VCC = 1 << 10,
    DOES_READ_EXEC = 1 << 11,
    DOES_WRITE_EXEC = 1 << 12,
    DOES_BRANCH = 1 << 13,
    DOES_INDEX_SOURCE = 1 << 14, /* M0 is added to the number of source 0's register */
    DOES_INDEX_DESTINATION = 1 << 15,
    DOES_ACT_ONCE = 1 << 16,    /* changes more than registers, so it cannot be repeated on their twins */
    DOES_SYNCHRONISE = 1 << 17, /* an atomic outside LDS, or an access that passes the nearest cache */
} Behaviour;

typedef void Executor(Wave *wave, const Step *step);

Executor do_nothing;

/* What an opcode does. `detail` belongs to the file that has the executor. */
typedef struct {
    OpcodeName name;
    Unit unit;
    uint32_t behaviour;
    uint64_t classes; /* of classes.h, as far as the opcode decides them */
    Executor *execute;
    void (*prepare)(Machine *machine, Step *step); /* optional: works out `plan` */
    const void *detail;
} Meaning;

/* Each fills in the meaning of the opcodes that it knows, and leaves `execute` null for the others. */
typedef void Interpreter(Machine *machine, const Description *description, Meaning *meaning);
Interpreter interpret_control, interpret_scalar, interpret_vector, interpret_packing, interpret_lanes, interpret_matrix,
    interpret_access, interpret_tensor;

typedef struct {
    uint16_t first, count;
} RegisterRange;

typedef struct {
    RegisterRange items[10];
    uint32_t count;
} RegisterRanges;

#define FOR_EACH_REGISTER(reg, ranges)                                                                        \
    for (const RegisterRange *range_ = (ranges)->items; range_ < (ranges)->items + (ranges)->count; range_++) \
        for (unsigned reg = range_->first; reg < range_->first + range_->count; reg++)

struct Step {
    Executor *execute;
    const Meaning *meaning;
    const void *plan;
    uint32_t size;      /* in bytes */
    uint32_t behaviour; /* the opcode's, and what the encoding adds */
    uint32_t counters;  /* a bit for each that it raises */
    uint64_t classes;   /* of classes.h */
    uint64_t context;   /* the bits of MODE, and above them M0, that it was decoded for */
    uint64_t offset;    /* in the image */
    Step *successor;    /* the step that last ran after it */
    Step *variant;      /* the same instruction in another context */
    Step *second;       /* of a dual-issue pair; the ranges of the first cover both */
    Instruction instruction;
    RegisterRanges reads, writes; /* implied registers too */
    struct StepHazards *hazards;
};

/* What is known of one kernel's code. */
typedef struct DecodedKernel {
    const Decoder *decoder;
    const Meaning *meanings[OPCODE_COUNT];
    IntegerMap numbers; /* of steps, from 1, by offset in the image */
    VECTOR(Step *) steps;
    unsigned sgprs_seen, special_sgprs_seen; /* VCC and the like lie at the top of the allocation before gfx10 */
} DecodedKernel;

/* ---- Waves and work-groups ---- */

enum {
    MODE_ROUND_SINGLE_SHIFT = 0,
    MODE_ROUND_OTHERS_SHIFT = 2,
    MODE_DENORMAL_SINGLE_SHIFT = 4,
    MODE_DENORMAL_OTHERS_SHIFT = 6,
    MODE_DX10_CLAMP = 1 << 8,
    MODE_IEEE = 1 << 9,
    MODE_VGPR_HIGH_BITS_SHIFT = 12, /* two bits each for the destination and three sources */
    MODE_SATURATE_SMALL_FLOATS = 1 << 23,
    MODE_INDEX_VGPRS = 1 << 27,
    MODE_ARITHMETIC = 0xff | MODE_DX10_CLAMP | MODE_IEEE | MODE_SATURATE_SMALL_FLOATS,
};

/* The numbers that s_getreg and s_setreg use. */
enum {
    HARDWARE_MODE = 1,
    HARDWARE_STATUS = 2,
    HARDWARE_PRIVILEGED_STATE = 4,
    HARDWARE_MEMORY_BASES = 15,
    HARDWARE_PRIVILEGED_EXCEPTIONS = 17,
    HARDWARE_USER_EXCEPTIONS = 18,
    HARDWARE_FLAT_SCRATCH_LOW = 20,
    HARDWARE_FLAT_SCRATCH_HIGH = 21,
};

#define FEATURE_VGPR_HIGH_BITS GFX125
#define FEATURE_VGPR_INDEX_MODE FAMILIES(GFX8, GFX950)
#define FEATURE_GLOBAL_SCRATCH GFX125

typedef struct {
    uint32_t *scalars;
    Row *vectors; /* the VGPRs, then the AGPRs */
} Registers;

/* LDS or scratch. It is poisoned as far as it has been reached. */
typedef struct {
    uint8_t *bytes, *twin;
    uint32_t size, poisoned;
} PrivateMemory;

typedef enum { WAVE_RUNNING, WAVE_POLLING, WAVE_AT_BARRIER, WAVE_AT_NAMED_BARRIER, WAVE_ENDED } WaveState;

typedef struct {
    uint8_t members, signals;
} NamedBarrier;

/* See polling.c. */
typedef struct {
    const Step *step;
    uint64_t answer, registers; /* hashes */
    uint32_t repeats, other_reads;
    bool has_slept;
} Poll;

struct Wave {
    Machine *machine;
    Group *group;
    Registers registers;
    const Step *step; /* the one that is running */
    uint64_t pc;      /* of the next */
    uint32_t mode;
    unsigned lanes, index;
    WaveState state;
    uint64_t barriers_signalled, barriers_passed;
    unsigned joined_barrier; /* a named one, or 0 */
    bool has_named_barrier_completed;
    Poll poll;
    uint64_t awaited_grid_barrier; /* counted from 1, or 0 */
    PrivateMemory scratch;
    Registers twin;      /* see uninitialised.c */
    uint64_t *undefined; /* for each register, the lanes in which its twin differs */
    struct Waits *waits;
    struct Hazards *hazards;
    struct Timeline *timeline;
};

struct Group {
    Group *next; /* among those that wait, or that are spare */
    uint64_t number;
    uint32_t id[3];
    Wave *waves;
    PrivateMemory lds;
    uint64_t barriers_completed;
    NamedBarrier named_barriers[MOST_NAMED_BARRIERS + 1];
    uint64_t last_state;     /* a hash of its registers when it last had to wait */
    bool has_stored;         /* since it last had to wait */
    bool has_synchronised;   /* since it last started to run */
    uint64_t ordered_before; /* see global_races.c */
    uint64_t ordered_within;
    struct Races *races;
};

/* An allocation as one launch uses it. */
typedef struct {
    uint8_t *bytes;
    uint64_t address, size;
    ByteRange writable;
    const Allocation *allocation;
    bool is_written, is_checked_for_races;
    uint64_t *footprints[2]; /* on a thread, a bit for each byte that was read, and one for each that was written */
} Region;

enum { RECENT_REGIONS = 64 };

struct Machine {
    /* What prepare_launch() decides. The machines on threads start with a copy. */
    gcnc_sim_device *device;
    const gcnc_sim_launch *launch;
    const CodeObject *object;
    LoadedKernel kernel;
    Target target;
    RegisterLimits limits;
    uint32_t checks;
    uint32_t groups[3], block[3];
    uint32_t wave_count, lds_bytes, scratch_bytes; /* of a group, a group and a work-item */
    uint64_t entry_point;

    /* The rest is each machine's own. */
    const Machine *parent; /* of one on a thread */
    Arena *arena;          /* for decoded code, which may outlive the launch */
    Arena *launch_arena;
    Buffer *messages;
    DecodedKernel *code;
    uint64_t decoded_steps;
    Group *spare_groups;
    VECTOR(Region *) regions;
    IntegerMap region_numbers;              /* from 1, by address */
    Region *recent_regions[RECENT_REGIONS]; /* by the place of the instruction that last used each */
    struct GlobalRaces *global_races;
    struct RecentStores *recent_stores;
    struct Timing *timing;
    struct Messages *host_messages;
    Buffer last_output, last_error_output; /* of printf */
    IntegerMap warned;                     /* by offset in the image */
    IndexVector warned_offsets;
    uint64_t grid_barriers_completed, grid_barrier_arrivals;
    bool has_started;
    bool depends_on_order; /* of work-groups: it has read a clock, used an atomic outside LDS, or waited */
    gcnc_sim_statistics statistics;
};

static inline uint64_t image_address(const Machine *machine)
{
    return (uintptr_t)machine->object->image;
}

static inline uint64_t wave_number(const Wave *wave)
{
    return wave->group->number * wave->machine->wave_count + wave->index;
}

#define FOR_EACH_WAVE(wave, group) \
    for (Wave *wave = (group)->waves, *wave##_end = wave + wave->machine->wave_count; wave < wave##_end; wave++)

static inline bool machine_has(const Machine *machine, Features feature)
{
    return target_has(&machine->target, feature);
}

static inline bool wave_has(const Wave *wave, Features feature)
{
    return machine_has(wave->machine, feature);
}

static inline uint32_t *row_of(const Wave *wave, unsigned reg)
{
    return wave->registers.vectors[reg - REGISTER_FIRST_VGPR];
}

static inline unsigned spare_register(const Machine *machine, unsigned index)
{
    return REGISTER_FIRST_VGPR + machine->limits.vgprs + index;
}

static inline uint64_t read_pair(const Wave *wave, unsigned reg)
{
    return wave->registers.scalars[reg] | (uint64_t)wave->registers.scalars[reg + 1] << 32;
}

static inline uint64_t read_mask(const Wave *wave, unsigned reg)
{
    return wave->lanes == 32 ? wave->registers.scalars[reg] : read_pair(wave, reg);
}

static inline uint64_t exec_of(const Wave *wave)
{
    return read_mask(wave, REGISTER_EXEC);
}

static inline void write_scalar(Wave *wave, unsigned reg, unsigned size, uint64_t value)
{
    wave->registers.scalars[reg] = (uint32_t)value;
    if (size > 1)
        wave->registers.scalars[reg + 1] = (uint32_t)(value >> 32);
}

uint64_t read_special_scalar(const Wave *wave, unsigned reg);

/* A scalar register or a constant, of one word or two. An absent operand is 0. */
__attribute__((always_inline)) static inline uint64_t read_scalar(const Wave *wave, const Step *step, Operand operand,
                                                                  unsigned size)
{
    uint64_t value = 0;
    if (operand.kind == OPERAND_SGPR)
        value = operand.reg == REGISTER_NULL || operand.reg >= REGISTER_SCRATCH_BASE_LOW
                    ? read_special_scalar(wave, operand.reg)
                    : read_pair(wave, operand.reg);
    else if (operand.kind != OPERAND_NONE)
        value = constant_bits(&step->instruction, operand);
    return size > 1 ? value : (uint32_t)value;
}

/* One word of any operand, as one lane sees it. */
static inline uint32_t read_lane(const Wave *wave, const Step *step, Operand operand, unsigned word, unsigned lane)
{
    if (is_vector_register(operand))
        return row_of(wave, operand.reg + word)[lane];
    return (uint32_t)(read_scalar(wave, step, operand, 2) >> (word % 2 * 32));
}

/* Denormals in sources are kept if bit 0 is set, and in results if bit 1 is. */
static inline unsigned denormal_mode(uint32_t mode, NumberType type)
{
    return is_brain_float(type)
               ? 3
               : mode >> (type.bits == 32 ? MODE_DENORMAL_SINGLE_SHIFT : MODE_DENORMAL_OTHERS_SHIFT) & 3;
}

static inline Rounding rounding_mode(uint32_t mode, NumberType type)
{
    unsigned shift = type.bits == 32 ? MODE_ROUND_SINGLE_SHIFT : MODE_ROUND_OTHERS_SHIFT;
    return is_brain_float(type) ? ROUND_NEAREST : (Rounding)(mode >> shift & 3);
}

/* launch.c */
void prepare_launch(Machine *machine);

/* groups.c */
Group *start_group(Machine *machine, uint64_t number);
void retire_group(Machine *machine, Group *group);

/* steps.c */
DecodedKernel *start_decoding(Machine *machine);
const Meaning *meaning_of(Machine *machine, Opcode opcode);
Step *decode_step(Wave *wave, uint64_t offset, uint64_t context);
void bind_step(Machine *machine, Step *step); /* to its opcode's executor, as if its encoding were plain */

/* encodings.c: binds a step with DPP, SDWA or a second half */
void bind_extended_step(Wave *wave, Step *step);

/* grid.c */
void run_grid(Machine *machine);
void run_groups(Machine *machine, uint64_t first, uint64_t end);

/* threads.c */
bool run_on_threads(Machine *machine, uint64_t first, uint64_t end); /* false if it changed nothing */
void depend_on_order(Machine *machine);

/* polling.c */
void note_synchronising_read(Wave *wave, const Step *step); /* after it ran */
uint64_t hash_wave_state(const Wave *wave);

/* run.c */
bool run_group(Machine *machine, Group *group); /* false if it has to wait for another */
void signal_barrier(Wave *wave);
void wait_at_barrier(Wave *wave);

/* report.c. These name the running instruction, its wave, and if they are given, a lane and an earlier instruction. */
enum { NO_LANE = MOST_LANES };
_Noreturn void fault(const Wave *wave, unsigned lane, const Step *earlier, const char *format, ...) PRINTF_LIKE(4)
    __attribute__((cold));
void warn_of_erratum(const Wave *wave, const Step *earlier, const char *text); /* once for each instruction */
const char *register_name(const Machine *machine, unsigned reg);
void describe_code_at(Buffer *text, const Machine *machine, uint64_t offset);
void trace_step(const Wave *wave, uint64_t exec);

/* demangle.c */
void append_demangled(Buffer *text, String name);
