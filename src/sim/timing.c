/* Counts cycles as one for each instruction that a wave issues. */
#include "sim/checks.h"

void start_timing(Machine *machine)
{
    (void)machine;
}
void time_step(Wave *wave, Step *step)
{
    (void)wave, (void)step;
}
void time_counter_wait(Wave *wave, Counter counter, unsigned allowed)
{
    (void)wave, (void)counter, (void)allowed;
}
void time_lds_addresses(Wave *wave, const uint64_t *addresses, uint64_t lanes, unsigned size)
{
    (void)wave, (void)addresses, (void)lanes, (void)size;
}
void time_memory_addresses(Wave *wave, const uint64_t *addresses, uint64_t lanes, unsigned size)
{
    (void)wave, (void)addresses, (void)lanes, (void)size;
}
void time_barrier(Machine *machine)
{
    (void)machine;
}
void time_work_group(Machine *machine)
{
    (void)machine;
}

uint64_t total_cycles(const Machine *machine)
{
    return machine->statistics.instructions;
}
