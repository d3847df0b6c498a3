/* A processor with its options, and the occupancy that its registers and LDS allow. */
#pragma once

#include "support/failure.h"
#include "target/features.h"

enum { MOST_NAMED_BARRIERS = 16 };

/* As in the ELF header's flags. */
typedef enum { SETTING_UNSUPPORTED, SETTING_ANY, SETTING_OFF, SETTING_ON } TargetSetting;

typedef enum { SYSTEM_NONE, SYSTEM_HSA } OperatingSystem;

/* A processor with its options chosen. */
typedef struct {
    const char *name;
    Features features;
    uint8_t family; /* the number of its family's bit */
    uint8_t elf_machine;
    uint8_t generic_version;
    uint8_t wave_size;
    TargetSetting xnack, sramecc;
    OperatingSystem system;
    uint16_t addressable_sgprs; /* without VCC and the other special registers */
    uint16_t addressable_vgprs;
    uint16_t vgpr_file;   /* registers that the waves of one SIMD share, at this wave size */
    uint8_t vgpr_granule; /* in which they are given out */
    uint8_t most_waves;   /* per SIMD */
    uint32_t lds_bytes;   /* that one work-group can have */
} Target;

static inline bool target_has(const Target *target, Features feature)
{
    return (target->features & feature) != 0;
}

/* The size of a lane mask, in registers. */
static inline unsigned mask_size(const Target *target)
{
    return target->wave_size / 32u;
}

/* Takes a name or an alias, and gives llc's defaults. False if there is no such processor. */
bool target_by_name(Target *target, String name);
const char *processor_name(unsigned index); /* each in turn, without aliases, and then NULL */
bool target_by_elf_flags(Target *target, uint32_t flags, unsigned wave_size);
uint32_t target_elf_flags(const Target *target);

/* Applies a list such as "+wavefrontsize64,-xnack". Fails on a feature that would change meaning and is not supported.
 */
void target_apply_attributes(Target *target, String attributes, Failure *failure);

/* Whether an attribute such as "+dot7-insts" asks for what the processor lacks. In doubt, it does not. */
bool target_lacks_attribute(const Target *target, String attribute);

/* Waves per SIMD that registers or LDS allow, and the most registers that allow so many waves. */
unsigned waves_for_vgprs(const Target *target, unsigned vgprs);
unsigned waves_for_sgprs(const Target *target, unsigned sgprs);
unsigned waves_for_lds(const Target *target, unsigned lds_bytes, unsigned work_group_size);
unsigned waves_for_work_group(const Target *target, unsigned work_group_size); /* the fewest that hold one group */
unsigned vgprs_for_waves(const Target *target, unsigned waves);
unsigned sgprs_for_waves(const Target *target, unsigned waves);
