/* Runs the kernels of a linked code object on the host, and checks them against the hardware's rules.
 *
 * This is the simulator's whole interface. Simulators share nothing, so each thread can have its own. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct Simulator Simulator;

typedef enum {
    LAUNCH_VALUE,  /* `size` bytes, passed by value */
    LAUNCH_BUFFER, /* a pointer to `size` bytes of global memory, which the kernel changes in place */
    LAUNCH_LOCAL,  /* a pointer to `size` bytes of LDS */
    LAUNCH_NULL,   /* zeros */
} LaunchArgumentKind;

typedef struct {
    LaunchArgumentKind kind;
    void *bytes;
    size_t size;
} LaunchArgument;

/* Bounds, the descriptor's limits and deadlock are always checked. */
typedef enum {
    CHECK_WAITS = 1 << 0,
    CHECK_HAZARDS = 1 << 1,
    CHECK_UNINITIALISED = 1 << 2,
    CHECK_UNINITIALISED_STORES = 1 << 3, /* has no effect without the one before */
    CHECK_RACES = 1 << 4,
    CHECK_ALL = (1 << 5) - 1,
} LaunchCheck;

/* Zero is the default of every field after `argument_count`. */
typedef struct {
    const char *kernel;
    uint32_t dimensions; /* 1 to 3; sizes beyond them are ignored */
    uint32_t groups[3], block[3];
    const LaunchArgument *arguments; /* the explicit ones */
    uint32_t argument_count;
    uint32_t dynamic_lds_bytes;
    uint32_t stack_bytes; /* for each work-item of a kernel with a dynamic stack */
    uint32_t skipped_checks;
    uint64_t instruction_limit;
    uint32_t threads; /* the most to use; results do not depend on it */
    bool counts_cycles;
    FILE *trace;          /* gets each instruction of one wave, with the values that it wrote */
    uint64_t traced_wave; /* counted over the whole grid */
} Launch;

typedef struct {
    uint64_t waves, instructions, cycles;
    uint64_t warnings;
} LaunchStatistics;

/* These are also the exit statuses of gcnc-sim. */
typedef enum { LAUNCH_RAN, LAUNCH_FAULTED, LAUNCH_REFUSED } LaunchOutcome;

/* NULL if memory runs out. */
Simulator *simulator_create(void);
void simulator_destroy(Simulator *simulator);

/* Copies a code object in place of the last one. Its constructors run before the first launch, and its variables
 * keep their values from launch to launch. */
bool simulator_load(Simulator *simulator, const void *bytes, size_t size);

/* The host's view of a variable of the code object, or NULL. */
void *simulator_variable(Simulator *simulator, const char *name, size_t *size);

/* Where a kernel sees the buffer that is its argument number `index`, for data that holds pointers. */
uint64_t simulator_buffer_address(uint32_t index);

LaunchOutcome simulator_launch(Simulator *simulator, const Launch *launch, LaunchStatistics *statistics);

/* The error and the warnings of the last load or launch, as lines of text. Valid until the next of either. */
const char *simulator_messages(const Simulator *simulator);
