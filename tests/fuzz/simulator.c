/* A libFuzzer target for the simulator. It loads any bytes, and runs the kernel `k` with as many buffers as it takes.
 */
#include "sim/simulator.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    enum { MOST_ARGUMENTS = 3 };
    Simulator *simulator = simulator_create();
    uint8_t memory[1024] = {0};
    LaunchArgument buffer = {LAUNCH_BUFFER, memory, sizeof memory},
                   arguments[MOST_ARGUMENTS] = {buffer, buffer, buffer};
    Launch launch = {"k",
                     .dimensions = 1,
                     .groups = {1},
                     .block = {70},
                     .arguments = arguments,
                     .skipped_checks = size % 2 ? CHECK_ALL : 0,
                     .instruction_limit = 500,
                     .counts_cycles = true};
    LaunchStatistics statistics;
    if (simulator_load(simulator, bytes, size))
        while (simulator_launch(simulator, &launch, &statistics) == LAUNCH_REFUSED &&
               launch.argument_count < MOST_ARGUMENTS)
            launch.argument_count++;
    simulator_destroy(simulator);
    return 0;
}
