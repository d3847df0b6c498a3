/* How many registers a function may have. */
#pragma once

#include "machine/mir/mir.h"

enum {
    DIRECT_VGPRS = 256, /* that an instruction's fields can name */
    MOST_VGPRS = REGISTER_FIRST_AGPR - REGISTER_FIRST_VGPR,
    MOST_SPILLED = 16, /* beyond those, rather than lose half the waves to AGPRs */
};

/* Beyond these a work-group would not fit, or an attribute would be broken. */
typedef struct {
    unsigned vector_registers; /* VGPRs, together with AGPRs where they share a file */
    unsigned sgprs;
    unsigned most_waves; /* per SIMD, however few registers it has */
} RegisterBudget;

RegisterBudget register_budget(const MirFunction *mir);

/* Without the attributes that are only wishes: beyond this, a work-group could not be launched. */
RegisterBudget hardware_budget(const MirFunction *mir);

/* The most vector registers that let as many whole work-groups run at once as these do. */
unsigned end_of_step(const MirFunction *mir, const RegisterBudget *budget, unsigned vector_registers);

/* The VGPRs that the function's AGPRs leave, less one for relay_vgpr() if that may still be needed. */
unsigned count_available_vgprs(const MirFunction *mir, const RegisterBudget *budget);

/* What counts against the budget, and its inverse. */
unsigned vector_registers_for(const MirFunction *mir, unsigned vgprs, unsigned agprs);
unsigned most_vgprs_beside(const MirFunction *mir, unsigned vector_registers, unsigned agprs);

static inline unsigned reachable_vgprs(const MirFunction *mir)
{
    return mir->may_use_high_vgprs ? MOST_VGPRS : DIRECT_VGPRS;
}
