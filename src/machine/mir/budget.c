#include "machine/mir/budget.h"

enum {
    AGPR_ALIGNMENT = 4,  /* in a shared file */
    FEWEST_ALLOWED = 24, /* below which an attribute's limit is not heeded */
};

static unsigned limited_by(unsigned limit, unsigned attribute)
{
    return attribute ? MINIMUM(limit, MAXIMUM(attribute, FEWEST_ALLOWED)) : limit;
}

static RegisterBudget budget_under(const MirFunction *mir, const FunctionAttributes *attributes)
{
    const Target *target = mir->target;
    unsigned fewest = MAXIMUM(waves_for_work_group(target, attributes->largest_work_group), attributes->fewest_waves);
    fewest = MINIMUM(MAXIMUM(fewest, 1), target->most_waves);
    while (fewest > 1 && mir->named_agprs &&
           vector_registers_for(mir, FEWEST_ALLOWED, mir->named_agprs) > vgprs_for_waves(target, fewest))
        fewest--;
    unsigned most = waves_for_lds(target, mir->source->expected_lds_bytes, attributes->largest_work_group);
    /* VCC counts against a wave's share, and before gfx10 so may the flat scratch base and the replay mask. */
    unsigned special_sgprs = target_has(target, FEATURE_SHARED_SGPR_FILE) ? 6 : 2;
    unsigned files = target_has(target, FEATURE_UNIFIED_AGPRS) ? 2 : 1;
    unsigned vgprs = MINIMUM(vgprs_for_waves(target, fewest), files * reachable_vgprs(mir));
    return (RegisterBudget){
        .vector_registers = limited_by(vgprs, files * attributes->most_vgprs),
        .sgprs = limited_by(MINIMUM(sgprs_for_waves(target, fewest) - special_sgprs, target->addressable_sgprs),
                            attributes->most_sgprs),
        .most_waves = MAXIMUM(attributes->most_waves ? MINIMUM(most, attributes->most_waves) : most, fewest),
    };
}

RegisterBudget register_budget(const MirFunction *mir)
{
    return budget_under(mir, mir->source->attributes);
}

RegisterBudget hardware_budget(const MirFunction *mir)
{
    return budget_under(mir, &(FunctionAttributes){.largest_work_group = mir->source->attributes->largest_work_group});
}

/* A kernel that states no bound on its work-group may be launched with any. */
static unsigned waves_of_group(const MirFunction *mir)
{
    enum { NO_BOUND = 1024 };
    const FunctionAttributes *attributes = mir->source->attributes;
    bool is_known = attributes->largest_work_group < NO_BOUND || attributes->required_work_group[0];
    return is_known ? waves_for_work_group(mir->target, attributes->largest_work_group) : 1;
}

unsigned end_of_step(const MirFunction *mir, const RegisterBudget *budget, unsigned vector_registers)
{
    unsigned waves = MINIMUM(waves_for_vgprs(mir->target, vector_registers), budget->most_waves),
             group = waves_of_group(mir);
    return MINIMUM(vgprs_for_waves(mir->target, MAXIMUM(waves / group, 1) * group), budget->vector_registers);
}

unsigned count_available_vgprs(const MirFunction *mir, const RegisterBudget *budget)
{
    unsigned vgprs = most_vgprs_beside(mir, budget->vector_registers, mir->resources.agprs);
    return vgprs - (vgprs && mir->has_agprs && !mir->relay_vgpr);
}

unsigned vector_registers_for(const MirFunction *mir, unsigned vgprs, unsigned agprs)
{
    if (agprs && target_has(mir->target, FEATURE_UNIFIED_AGPRS))
        return (unsigned)round_up(vgprs, AGPR_ALIGNMENT) + agprs;
    return MAXIMUM(vgprs, agprs);
}

unsigned most_vgprs_beside(const MirFunction *mir, unsigned vector_registers, unsigned agprs)
{
    if (agprs && target_has(mir->target, FEATURE_UNIFIED_AGPRS))
        vector_registers = (vector_registers - MINIMUM(vector_registers, agprs)) / AGPR_ALIGNMENT * AGPR_ALIGNMENT;
    return MINIMUM(vector_registers, reachable_vgprs(mir));
}
