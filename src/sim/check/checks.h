/* What watches the instructions as they run: the checks, and the cycle model. Each keeps its own state. */
#pragma once

#include "sim/execute/memory.h"

/* ---- waits.c: results that have not arrived, and sources that have not been read ---- */

typedef enum {
    COUNTER_LOAD,   /* vmcnt, loadcnt */
    COUNTER_STORE,  /* vscnt, storecnt */
    COUNTER_LDS,    /* lgkmcnt, dscnt */
    COUNTER_SCALAR, /* kmcnt */
    COUNTER_EXPORT,
    COUNTER_TRANSLATION, /* xcnt */
    COUNTER_ASYNC,
    COUNTER_TENSOR,
    COUNTER_COUNT,
} WaitCounter;

/* Stands for one event of a counter. Events are numbered from 1. */
typedef struct {
    uint32_t counter : 3, number : 29;
} Ticket;

/* A bit for each counter that the instruction raises. */
unsigned counters_raised(const Machine *machine, const Step *step);

void start_waits(Wave *wave);
void check_waits(Wave *wave, const Step *step); /* before it runs */
void wait_for_counter(Wave *wave, WaitCounter counter, unsigned allowed);
Ticket latest_ticket(const Wave *wave, WaitCounter counter);
uint32_t retired_tickets(const Wave *wave, WaitCounter counter);
void claim_scalar_memory(const Wave *wave, uint64_t address);
void check_scalar_claims(const Wave *wave, uint64_t address, unsigned size); /* before a vector store */
void refuse_early_use(const Wave *wave, const char *action, const char *object, Ticket ticket, const Step *earlier);

/* ---- hazards.c: sequences that the hardware does not interlock ---- */

void start_hazards(Wave *wave);
void check_hazards(Wave *wave, Step *step); /* before it runs */

/* ---- uninitialised.c ---- */

void start_twins(Wave *wave);
void define_register(Wave *wave, unsigned reg);
void execute_with_twins(Wave *wave, const Step *step);
void check_address_operand(const Wave *wave, Operand operand, uint64_t lanes);
void check_stored_value(const Transfer *transfer);

/* ---- races.c: LDS that two waves use with no barrier between ---- */

void start_races(Machine *machine, Group *group);
void check_lds_access(const Transfer *transfer, uint32_t address);
void check_lds_lanes(Wave *wave, const uint32_t *addresses, uint64_t lanes, unsigned size, Row *stored); /* or null */
void note_barrier_signal(Wave *wave);
void publish_lds_accesses(Group *group); /* once all waves have reached a barrier */

/* ---- global_races.c: global memory that two waves use with nothing to order them. Each comes before the access. ----
 */

void start_global_races(Machine *machine);
void check_global_access(const Transfer *transfer, const Region *region, uint64_t offset);
void check_global_lanes(Wave *wave, const Region *region, const uint32_t *offsets, uint64_t lanes, unsigned size,
                        Row *stored);                               /* or null */
void order_accesses_of_group(const Machine *machine, Group *group); /* before those that it makes from now on */
void order_all_accesses(const Machine *machine, Group *group);      /* likewise */

/* ---- scalar_cache.c ---- */

void forget_vector_stores(Machine *machine);
void note_vector_store(const Wave *wave, uint64_t address, unsigned size);
void check_scalar_load(const Wave *wave, uint64_t address);
