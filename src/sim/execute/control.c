/* Branches, barriers, waits, modes and messages. */
#include "sim/check/checks.h"
#include "sim/execute/named_barriers.h"
#include "sim/host/host_calls.h"

#define FEATURE_SPLIT_COUNTERS FROM(GFX120)

enum { WORK_GROUP_BARRIER = -1, CLUSTER_BARRIER = -3 };

static unsigned immediate_of(const Step *step)
{
    return (uint16_t)step->instruction.offset;
}

static uint64_t source_of(const Wave *wave, const Step *step, unsigned size)
{
    return read_scalar(wave, step, step->instruction.sources[0], size);
}

static void define(Wave *wave, const Step *step, uint64_t value)
{
    write_scalar(wave, step->instruction.definitions[0].reg, step->instruction.definitions[0].size, value);
}

void do_nothing(Wave *wave, const Step *step)
{
    (void)wave, (void)step;
}

static void branch(Wave *wave, const Step *step)
{
    wave->pc += (uint64_t)(4 * (int16_t)step->instruction.offset);
}

#define BRANCH_IF(name, condition)                 \
    static void name(Wave *wave, const Step *step) \
    {                                              \
        if (condition)                             \
            branch(wave, step);                    \
    }
BRANCH_IF(branch_if_scc_clear, !wave->registers.scalars[REGISTER_SCC])
BRANCH_IF(branch_if_scc_set, wave->registers.scalars[REGISTER_SCC])
BRANCH_IF(branch_if_vcc_clear, !read_mask(wave, REGISTER_VCC))
BRANCH_IF(branch_if_vcc_set, read_mask(wave, REGISTER_VCC))
BRANCH_IF(branch_if_no_lanes, !exec_of(wave))
BRANCH_IF(branch_if_any_lanes, exec_of(wave))

static void get_pc(Wave *wave, const Step *step)
{
    define(wave, step, wave->pc);
}

static void set_pc(Wave *wave, const Step *step)
{
    wave->pc = source_of(wave, step, 2);
}

static void add_to_pc(Wave *wave, const Step *step)
{
    wave->pc += source_of(wave, step, 2);
}

static void swap_pc(Wave *wave, const Step *step)
{
    uint64_t target = source_of(wave, step, 2);
    get_pc(wave, step);
    wave->pc = target;
}

static void call(Wave *wave, const Step *step)
{
    get_pc(wave, step);
    branch(wave, step);
}

static void end_program(Wave *wave, const Step *step)
{
    (void)step;
    wave->state = WAVE_ENDED;
}

static void trap(Wave *wave, const Step *step)
{
    enum { DEBUG_TRAP = 3 }; /* which goes on if no debugger is there */
    if (step->instruction.opcode == S_TRAP && immediate_of(step) == DEBUG_TRAP)
        return;
    Machine *machine = wave->machine;
    depend_on_order(machine);
    flush_print_buffer(machine);
    String reason = buffer_contents(&machine->last_error_output); /* which a failed assertion has printed */
    reason.length -= reason.length && reason.bytes[reason.length - 1] == '\n';
    fault(wave, NO_LANE, NULL, "the kernel traps%s%.*s [trap]", reason.length ? ": " : "",
          (int)MINIMUM(reason.length, 800), reason.length ? reason.bytes : "");
}

static void run_off_end(Wave *wave, const Step *step)
{
    (void)step;
    fault(wave, NO_LANE, NULL, "runs into the padding after the code [bounds]");
}

static void barrier(Wave *wave, const Step *step)
{
    (void)step;
    signal_barrier(wave);
    wait_at_barrier(wave);
}

/* Launches have no clusters, so the cluster's barrier does nothing. */
static void barrier_signal(Wave *wave, const Step *step)
{
    int barrier = (int)source_of(wave, step, 1);
    if (barrier == WORK_GROUP_BARRIER)
        signal_barrier(wave);
    else if (barrier != CLUSTER_BARRIER)
        signal_named_barrier(wave, step);
}

static void barrier_signal_first(Wave *wave, const Step *step)
{
    bool is_first = true;
    FOR_EACH_WAVE (other, wave->group)
        is_first &= other->barriers_signalled <= wave->barriers_signalled;
    wave->registers.scalars[REGISTER_SCC] = is_first;
    barrier_signal(wave, step);
}

static void barrier_wait(Wave *wave, const Step *step)
{
    int barrier = (int16_t)step->instruction.offset;
    if (barrier == WORK_GROUP_BARRIER)
        wait_at_barrier(wave);
    else if (barrier != CLUSTER_BARRIER)
        wait_at_named_barrier(wave, step);
}

/* Global wave sync, with which the runtime has set up the barrier of a cooperative launch. Its operand is the number of
 * other waves that take part. A wave that has to wait runs the instruction again. */
static void grid_barrier(Wave *wave, const Step *step)
{
    Machine *machine = wave->machine;
    depend_on_order(machine);
    if (!machine->launch->is_cooperative)
        fault(wave, NO_LANE, NULL, "uses the barrier of the grid in a launch that is not cooperative [barrier]");
    if (!wave->awaited_grid_barrier && exec_of(wave)) {
        Operand operand = step->instruction.sources[SOURCE_ADDRESS];
        operand = is_register(operand) ? operand : step->instruction.sources[SOURCE_DATA];
        wave->awaited_grid_barrier = machine->grid_barriers_completed + 1;
        if (machine->grid_barrier_arrivals++ == read_lane(wave, step, operand, 0, trailing_zeros(exec_of(wave)))) {
            machine->grid_barriers_completed++;
            machine->grid_barrier_arrivals = 0;
        }
    }
    if (wave->awaited_grid_barrier > machine->grid_barriers_completed) {
        wave->pc -= step->size;
        wave->state = WAVE_POLLING;
        return;
    }
    wave->awaited_grid_barrier = 0;
    order_all_accesses(machine, wave->group);
}

static void wait_for_everything(Wave *wave, const Step *step)
{
    (void)step;
    for (WaitCounter counter = 0; counter < COUNTER_COUNT; counter++)
        wait_for_counter(wave, counter, 0);
}

static void wait_for_counters(Wave *wave, const Step *step)
{
    unsigned fields = immediate_of(step);
    if (!wave->waits && !wave->timeline)
        return;
    if (wave_has(wave, FEATURE_SPLIT_COUNTERS)) {
        wait_for_everything(wave, step);
    } else if (wave_has(wave, FROM(GFX110))) {
        wait_for_counter(wave, COUNTER_LOAD, fields >> 10);
        wait_for_counter(wave, COUNTER_LDS, fields >> 4 & 63);
        wait_for_counter(wave, COUNTER_EXPORT, fields & 7);
    } else {
        wait_for_counter(wave, COUNTER_LOAD, (fields & 15) | (wave_has(wave, FROM(GFX900)) ? fields >> 14 << 4 : 0));
        wait_for_counter(wave, COUNTER_LDS, fields >> 8 & (wave_has(wave, FROM(GFX101)) ? 63 : 15));
        wait_for_counter(wave, COUNTER_EXPORT, fields >> 4 & 7);
    }
}

#define WAIT_FOR(name, counter)                                                                          \
    static void name(Wave *wave, const Step *step)                                                       \
    {                                                                                                    \
        wait_for_counter(wave, counter, (immediate_of(step) + (unsigned)source_of(wave, step, 1)) & 63); \
    }
WAIT_FOR(wait_for_loads, COUNTER_LOAD)
WAIT_FOR(wait_for_stores, COUNTER_STORE)
WAIT_FOR(wait_for_lds, COUNTER_LDS)
WAIT_FOR(wait_for_scalar, COUNTER_SCALAR)
WAIT_FOR(wait_for_exports, COUNTER_EXPORT)
WAIT_FOR(wait_for_translation, COUNTER_TRANSLATION)
WAIT_FOR(wait_for_async, COUNTER_ASYNC)
WAIT_FOR(wait_for_tensors, COUNTER_TENSOR)

static void wait_for_lds_and_memory(Wave *wave, const Step *step)
{
    WaitCounter counter = step->instruction.opcode == S_WAIT_LOADCNT_DSCNT ? COUNTER_LOAD : COUNTER_STORE;
    wait_for_counter(wave, counter, immediate_of(step) >> 8 & 63);
    wait_for_lds(wave, step);
}

static void set_bits(uint32_t *word, unsigned shift, unsigned count, uint64_t value)
{
    uint32_t mask = (uint32_t)(low_mask(count) << shift);
    *word = (*word & ~mask) | ((uint32_t)(value << shift) & mask);
}

/* Null if the simulator does not keep the register; it then reads as 0. */
static uint32_t *hardware_register(Wave *wave, unsigned number)
{
    if (number == HARDWARE_MODE)
        return &wave->mode;
    if (wave_has(wave, FAMILIES(GFX101, GFX120)) &&
        (number == HARDWARE_FLAT_SCRATCH_LOW || number == HARDWARE_FLAT_SCRATCH_HIGH))
        return &wave->registers.scalars[REGISTER_FLAT_SCRATCH + number - HARDWARE_FLAT_SCRATCH_LOW];
    return NULL;
}

static void get_hardware_register(Wave *wave, const Step *step)
{
    unsigned fields = immediate_of(step);
    const uint32_t *place = hardware_register(wave, fields & 63);
    uint64_t value = place ? *place : 0;
    if ((fields & 63) == HARDWARE_MEMORY_BASES && wave_has(wave, UP_TO(GFX117)))
        value = SHARED_APERTURE >> 32 | PRIVATE_APERTURE >> 48;
    define(wave, step, value >> (fields >> 6 & 31) & low_mask((fields >> 11) + 1));
}

static void set_hardware_register(Wave *wave, const Step *step)
{
    unsigned fields = immediate_of(step);
    uint32_t *place = hardware_register(wave, fields & 63);
    uint64_t value = source_of(wave, step, 1);
    if (place)
        set_bits(place, fields >> 6 & 31, (fields >> 11) + 1, value);
    if (place == &wave->mode && step->instruction.opcode == S_SETREG_IMM32_B32 &&
        wave_has(wave, FEATURE_VGPR_HIGH_BITS))
        set_bits(place, MODE_VGPR_HIGH_BITS_SHIFT, 8, value >> MODE_VGPR_HIGH_BITS_SHIFT);
}

static void set_rounding(Wave *wave, const Step *step)
{
    set_bits(&wave->mode, MODE_ROUND_SINGLE_SHIFT, 4, immediate_of(step));
}

static void set_denormals(Wave *wave, const Step *step)
{
    set_bits(&wave->mode, MODE_DENORMAL_SINGLE_SHIFT, 4, immediate_of(step));
}

/* The instruction has the destination's bits last, and MODE has them first. */
static void set_vgpr_high_bits(Wave *wave, const Step *step)
{
    set_bits(&wave->mode, MODE_VGPR_HIGH_BITS_SHIFT, 8, immediate_of(step) << 2 | (immediate_of(step) >> 6 & 3));
}

static void set_index(Wave *wave, const Step *step)
{
    set_bits(&wave->registers.scalars[REGISTER_M0], 0, 8, source_of(wave, step, 1));
}

static void set_indexed_operands(Wave *wave, const Step *step)
{
    set_bits(&wave->registers.scalars[REGISTER_M0], 12, 4, immediate_of(step));
}

static void start_indexing(Wave *wave, const Step *step)
{
    set_index(wave, step);
    set_indexed_operands(wave, step);
    wave->mode |= MODE_INDEX_VGPRS;
}

static void stop_indexing(Wave *wave, const Step *step)
{
    (void)step;
    wave->mode &= ~(uint32_t)MODE_INDEX_VGPRS;
}

static void invalidate_scalar_cache(Wave *wave, const Step *step)
{
    (void)step;
    forget_vector_stores(wave->machine);
}

/* Every clock counts the device's instructions, so that runs repeat. */
static void read_clock(Wave *wave, const Step *step)
{
    depend_on_order(wave->machine);
    define(wave, step, wave->machine->device->clock + wave->machine->statistics.instructions);
}

static void sleep_a_while(Wave *wave, const Step *step)
{
    (void)step;
    wave->poll.has_slept = true;
}

static const struct {
    const char *shapes;
    Executor *execute;
    uint32_t behaviour;
} rows[] = {
    {"delay_alu nop clause waitcnt_depctr wait_samplecnt wait_bvhcnt wakeup_barrier wait_event setprio* version "
     "monitor_sleep wakeup set_inst_prefetch_distance icache_inv incperflevel decperflevel ttracedata*",
     do_nothing, DOES_ACT_ONCE},
    {"sleep*", sleep_a_while, DOES_ACT_ONCE},
    {"waitcnt", wait_for_counters, DOES_ACT_ONCE},
    {"wait_loadcnt waitcnt_vmcnt", wait_for_loads, DOES_ACT_ONCE},
    {"wait_storecnt waitcnt_vscnt", wait_for_stores, DOES_ACT_ONCE},
    {"wait_dscnt waitcnt_lgkmcnt", wait_for_lds, DOES_ACT_ONCE},
    {"wait_kmcnt", wait_for_scalar, DOES_ACT_ONCE},
    {"wait_expcnt waitcnt_expcnt", wait_for_exports, DOES_ACT_ONCE},
    {"wait_xcnt", wait_for_translation, DOES_ACT_ONCE},
    {"wait_asynccnt", wait_for_async, DOES_ACT_ONCE},
    {"wait_tensorcnt", wait_for_tensors, DOES_ACT_ONCE},
    {"wait_loadcnt_dscnt wait_storecnt_dscnt", wait_for_lds_and_memory, DOES_ACT_ONCE},
    {"wait_idle", wait_for_everything, DOES_ACT_ONCE},
    {"branch", branch, DOES_BRANCH},
    {"cbranch_scc0", branch_if_scc_clear, DOES_BRANCH | DOES_READ_SCC},
    {"cbranch_scc1", branch_if_scc_set, DOES_BRANCH | DOES_READ_SCC},
    {"cbranch_vccz", branch_if_vcc_clear, DOES_BRANCH | DOES_READ_VCC},
    {"cbranch_vccnz", branch_if_vcc_set, DOES_BRANCH | DOES_READ_VCC},
    {"cbranch_execz", branch_if_no_lanes, DOES_BRANCH | DOES_READ_EXEC},
    {"cbranch_execnz", branch_if_any_lanes, DOES_BRANCH | DOES_READ_EXEC},
    {"getpc_B", get_pc, 0},
    {"setpc_B", set_pc, DOES_BRANCH},
    {"add_pc_I", add_to_pc, DOES_BRANCH},
    {"swappc_B", swap_pc, DOES_BRANCH},
    {"call_B", call, DOES_BRANCH},
    {"endpgm", end_program, DOES_ACT_ONCE},
    {"trap sethalt sendmsghalt", trap, DOES_ACT_ONCE},
    {"code_end", run_off_end, DOES_ACT_ONCE},
    {"barrier", barrier, DOES_ACT_ONCE},
    {"barrier_signal", barrier_signal, DOES_ACT_ONCE},
    {"barrier_signal_isfirst", barrier_signal_first, DOES_ACT_ONCE | DOES_WRITE_SCC},
    {"barrier_wait", barrier_wait, DOES_ACT_ONCE},
    {"barrier_init", start_named_barrier, DOES_ACT_ONCE},
    {"barrier_join", join_named_barrier, DOES_ACT_ONCE},
    {"barrier_leave", leave_named_barrier, DOES_ACT_ONCE | DOES_WRITE_SCC},
    {"getreg_B", get_hardware_register, 0},
    {"setreg_*", set_hardware_register, 0},
    {"round_mode", set_rounding, 0},
    {"denorm_mode", set_denormals, 0},
    {"set_vgpr_msb", set_vgpr_high_bits, 0},
    {"set_gpr_idx_on", start_indexing, DOES_WRITE_M0 | DOES_MERGE},
    {"set_gpr_idx_idx", set_index, DOES_WRITE_M0 | DOES_MERGE},
    {"set_gpr_idx_mode", set_indexed_operands, DOES_WRITE_M0 | DOES_MERGE},
    {"set_gpr_idx_off", stop_indexing, 0},
    {"sendmsg", do_nothing, DOES_ACT_ONCE | DOES_READ_M0},
    {"memtime memrealtime get_shader_cycles_U sendmsg_rtn_B", read_clock, DOES_ACT_ONCE},
    {"dcache_inv*", invalidate_scalar_cache, DOES_ACT_ONCE},
    {"dcache_wb* gl1_inv prefetch_* buffer_prefetch_data", do_nothing, DOES_ACT_ONCE},
};

void interpret_control(Machine *machine, const Description *description, Meaning *meaning)
{
    (void)machine;
    for (size_t i = 0; i < COUNT_OF(rows) && description->format <= FORMAT_SMEM && !meaning->execute; i++) {
        if (shape_is(meaning->name.shape, rows[i].shapes)) {
            meaning->execute = rows[i].execute;
            meaning->behaviour = rows[i].behaviour;
        }
    }
    if (description == describe(DS_GWS_BARRIER)) {
        meaning->execute = grid_barrier;
        meaning->behaviour = DOES_ACT_ONCE | DOES_READ_M0 | DOES_READ_EXEC;
    }
    meaning->unit = description->format == FORMAT_SMEM   ? UNIT_SCALAR_MEMORY
                    : description->format == FORMAT_SOPP ? UNIT_CONTROL
                                                         : UNIT_SCALAR;
}
