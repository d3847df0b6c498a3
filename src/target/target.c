/* The processors, their options, and the occupancy that their registers and LDS allow. */
#include "target/target.h"

enum { HAS_XNACK = 1, HAS_SRAMECC = 2, HAS_BOTH = 3, IS_GENERIC = 4 };

typedef struct {
    char name[16], aliases[28];
    uint8_t elf_machine, options;
    Features features;
} Processor;

#define FAST_FMA FEATURE_FAST_FMA_F32
#define LARGE_FILE FEATURE_LARGE_VGPR_FILE

static const Processor processors[] = {
    {"gfx600", "tahiti", 0x20, 0, GFX6 | FAST_FMA},
    {"gfx601", "pitcairn verde", 0x21, 0, GFX6},
    {"gfx602", "hainan oland", 0x3a, 0, GFX6},
    {"gfx700", "kaveri", 0x22, 0, GFX7},
    {"gfx701", "hawaii", 0x23, 0, GFX7 | FAST_FMA},
    {"gfx702", "", 0x24, 0, GFX7 | FAST_FMA},
    {"gfx703", "kabini mullins", 0x25, 0, GFX7},
    {"gfx704", "bonaire", 0x26, 0, GFX7},
    {"gfx705", "", 0x3b, 0, GFX7},
    {"gfx801", "carrizo", 0x28, HAS_XNACK, GFX8 | FAST_FMA},
    {"gfx802", "iceland tonga", 0x29, 0, GFX8 | FEATURE_FIXED_SGPR_COUNT},
    {"gfx803", "fiji polaris10 polaris11", 0x2a, 0, GFX8},
    {"gfx805", "tongapro", 0x3c, 0, GFX8 | FEATURE_FIXED_SGPR_COUNT},
    {"gfx810", "stoney", 0x2b, HAS_XNACK, GFX8 | FEATURE_REDUCED_SET},
    {"gfx900", "", 0x2c, HAS_XNACK, GFX900},
    {"gfx902", "", 0x2d, HAS_XNACK, GFX900},
    {"gfx904", "", 0x2e, HAS_XNACK, GFX900 | FEATURE_REDUCED_SET},
    {"gfx906", "", 0x2f, HAS_BOTH, GFX906},
    {"gfx908", "", 0x30, HAS_BOTH, GFX908},
    {"gfx909", "", 0x31, HAS_XNACK, GFX900},
    {"gfx90a", "", 0x3f, HAS_BOTH, GFX90A},
    {"gfx90c", "", 0x32, HAS_XNACK, GFX900},
    {"gfx942", "", 0x4c, HAS_BOTH, GFX942},
    {"gfx950", "", 0x4f, HAS_BOTH, GFX950},
    {"gfx1010", "", 0x33, HAS_XNACK, GFX101},
    {"gfx1011", "", 0x34, HAS_XNACK, GFX101},
    {"gfx1012", "", 0x35, HAS_XNACK, GFX101},
    {"gfx1013", "", 0x42, HAS_XNACK, GFX101},
    {"gfx1030", "", 0x36, 0, GFX103},
    {"gfx1031", "", 0x37, 0, GFX103},
    {"gfx1032", "", 0x38, 0, GFX103},
    {"gfx1033", "", 0x39, 0, GFX103},
    {"gfx1034", "", 0x3e, 0, GFX103},
    {"gfx1035", "", 0x3d, 0, GFX103},
    {"gfx1036", "", 0x45, 0, GFX103},
    {"gfx1100", "", 0x41, 0, GFX110 | LARGE_FILE},
    {"gfx1101", "", 0x46, 0, GFX110 | LARGE_FILE},
    {"gfx1102", "", 0x47, 0, GFX110},
    {"gfx1103", "", 0x44, 0, GFX110},
    {"gfx1150", "", 0x43, 0, GFX115},
    {"gfx1151", "", 0x4a, 0, GFX115 | LARGE_FILE},
    {"gfx1152", "", 0x55, 0, GFX115},
    {"gfx1153", "", 0x58, 0, GFX115},
    {"gfx1154", "", 0x57, 0, GFX115 | FEATURE_BLANK_SOURCES},
    {"gfx1170", "", 0x5d, 0, GFX117 | FEATURE_BLANK_SOURCES},
    {"gfx1171", "", 0x5e, 0, GFX117 | FEATURE_BLANK_SOURCES},
    {"gfx1172", "", 0x5c, 0, GFX117 | FEATURE_BLANK_SOURCES},
    {"gfx1200", "", 0x48, 0, GFX120 | LARGE_FILE},
    {"gfx1201", "", 0x4e, 0, GFX120 | LARGE_FILE},
    {"gfx1250", "", 0x49, HAS_BOTH, GFX125},
    {"gfx1251", "", 0x5a, HAS_BOTH, GFX125 | FEATURE_SLOW_WMMA},
    {"gfx9-generic", "", 0x51, IS_GENERIC | HAS_XNACK, GFX900 | FEATURE_REDUCED_SET},
    {"gfx9-4-generic", "", 0x5f, IS_GENERIC | HAS_BOTH, GFX942 | FEATURE_REDUCED_SET},
    {"gfx10-1-generic", "", 0x52, IS_GENERIC | HAS_XNACK, GFX101},
    {"gfx10-3-generic", "", 0x53, IS_GENERIC, GFX103},
    {"gfx11-generic", "", 0x54, IS_GENERIC, GFX110},
    {"gfx11-7-generic", "", 0x62, IS_GENERIC, GFX117 | FEATURE_BLANK_SOURCES},
    {"gfx12-generic", "", 0x59, IS_GENERIC, GFX120 | LARGE_FILE},
    {"gfx12-5-generic", "", 0x5b, IS_GENERIC | HAS_BOTH,
     GFX125 | FEATURE_SLOW_WMMA | FEATURE_REDUCED_SET | FEATURE_BLANK_SOURCES},
};

/* What the processors of a family share. VGPRs are counted in wave64. */
static const struct {
    uint16_t sgprs, vgpr_file;
    uint8_t vgpr_granule, most_waves;
    uint16_t lds_kilobytes;
    Features defaults;
} families[FAMILY_COUNT] = {
    /* GFX6   */ {104, 256, 4, 10, 32, 0},
    /* GFX7   */ {104, 256, 4, 10, 64, 0},
    /* GFX8   */ {102, 256, 4, 10, 64, 0},
    /* GFX900 */ {102, 256, 4, 10, 64, FAST_FMA},
    /* GFX906 */ {102, 256, 4, 10, 64, FAST_FMA},
    /* GFX908 */ {102, 256, 4, 10, 64, FAST_FMA},
    /* GFX90A */ {102, 512, 8, 8, 64, FAST_FMA},
    /* GFX942 */ {102, 512, 8, 8, 64, FAST_FMA},
    /* GFX950 */ {102, 512, 8, 8, 160, FAST_FMA},
    /* GFX101 */ {106, 512, 4, 20, 64, FAST_FMA | FEATURE_WAVE32},
    /* GFX103 */ {106, 512, 8, 16, 64, FAST_FMA | FEATURE_WAVE32},
    /* GFX110 */ {106, 512, 8, 16, 64, FAST_FMA | FEATURE_WAVE32 | FEATURE_TRUE16_SYNTAX},
    /* GFX115 */ {106, 512, 8, 16, 64, FAST_FMA | FEATURE_WAVE32 | FEATURE_TRUE16_SYNTAX},
    /* GFX117 */ {106, 512, 8, 16, 64, FAST_FMA | FEATURE_WAVE32 | FEATURE_TRUE16_SYNTAX},
    /* GFX120 */ {106, 512, 8, 16, 64, FAST_FMA | FEATURE_WAVE32},
    /* GFX125 */ {106, 512, 8, 16, 320, FAST_FMA | FEATURE_WAVE32 | FEATURE_CU_MODE},
};

enum { ELF_XNACK_SHIFT = 8, ELF_SRAMECC_SHIFT = 10, ELF_GENERIC_SHIFT = 24 };

static void set_feature(Target *target, Features feature, bool is_on)
{
    target->features = is_on ? target->features | feature : target->features & ~feature;
}

/* Brings up to date what follows from the options. */
static void derive(Target *target)
{
    unsigned halves = (target_has(target, FEATURE_WAVE32) ? 2 : 1) * (target_has(target, LARGE_FILE) ? 3 : 2);
    target->wave_size = target_has(target, FEATURE_WAVE32) ? 32 : 64;
    target->vgpr_file = families[target->family].vgpr_file * halves / 2;
    target->vgpr_granule = families[target->family].vgpr_granule * halves / 2;
    set_feature(target, FEATURE_XNACK_REPLAY, target->xnack == SETTING_ANY || target->xnack == SETTING_ON);
}

static void choose_processor(Target *target, const Processor *processor)
{
    unsigned family = trailing_zeros(processor->features);
    *target = (Target){
        .name = processor->name,
        .features = processor->features | families[family].defaults,
        .family = family,
        .elf_machine = processor->elf_machine,
        .generic_version = processor->options & IS_GENERIC ? 1 : 0,
        .xnack = processor->options & HAS_XNACK ? SETTING_ANY : SETTING_UNSUPPORTED,
        .sramecc = processor->options & HAS_SRAMECC ? SETTING_ANY : SETTING_UNSUPPORTED,
        .system = SYSTEM_HSA,
        .addressable_sgprs = processor->features & FEATURE_FIXED_SGPR_COUNT ? 90 : families[family].sgprs,
        .addressable_vgprs = processor->features & FEATURE_1024_VGPRS ? 1024 : 256,
        .most_waves = families[family].most_waves,
        .lds_bytes = families[family].lds_kilobytes * 1024u,
    };
    derive(target);
}

static bool is_in_list(const char *list, String word)
{
    for (size_t length; *list; list += length + (list[length] == ' ')) {
        length = strcspn(list, " ");
        if (string_equal((String){list, length}, word))
            return true;
    }
    return false;
}

bool target_by_name(Target *target, String name)
{
    bool is_alias = !string_starts_with(name, STRING("gfx"));
    for (const Processor *processor = processors; processor < processors + COUNT_OF(processors); processor++) {
        if (is_alias ? is_in_list(processor->aliases, name) : string_is(name, processor->name)) {
            choose_processor(target, processor);
            return true;
        }
    }
    return false;
}

const char *processor_name(unsigned index)
{
    return index < COUNT_OF(processors) ? processors[index].name : NULL;
}

bool target_by_elf_flags(Target *target, uint32_t flags, unsigned wave_size)
{
    for (const Processor *processor = processors; processor < processors + COUNT_OF(processors); processor++) {
        if (processor->elf_machine != (flags & 0xff))
            continue;
        choose_processor(target, processor);
        target->xnack = flags >> ELF_XNACK_SHIFT & 3;
        target->sramecc = flags >> ELF_SRAMECC_SHIFT & 3;
        if (wave_size == 64 && target_has(target, FEATURE_64_LANES))
            set_feature(target, FEATURE_WAVE32, false);
        derive(target);
        return true;
    }
    return false;
}

uint32_t target_elf_flags(const Target *target)
{
    return target->elf_machine | target->xnack << ELF_XNACK_SHIFT | target->sramecc << ELF_SRAMECC_SHIFT |
           (uint32_t)target->generic_version << ELF_GENERIC_SHIFT;
}

static void choose_setting(TargetSetting *setting, bool is_on)
{
    if (*setting != SETTING_UNSUPPORTED)
        *setting = is_on ? SETTING_ON : SETTING_OFF;
}

static void choose_wave_size(Target *target, unsigned size, Failure *failure)
{
    if (!target_has(target, size == 32 ? FEATURE_32_LANES : FEATURE_64_LANES))
        fail(failure, 0, "%s has no waves of %u lanes", target->name, size);
    set_feature(target, FEATURE_WAVE32, size == 32);
}

/* Most features only restate what the processor has, as clang's lists do, or tune LLVM's passes. */
static void apply_attribute(Target *target, String name, bool is_on, Failure *failure)
{
    if (string_is(name, "wavefrontsize32") && is_on)
        choose_wave_size(target, 32, failure);
    else if (string_is(name, "wavefrontsize64") && is_on)
        choose_wave_size(target, 64, failure);
    else if (string_is(name, "xnack"))
        choose_setting(&target->xnack, is_on);
    else if (string_is(name, "sramecc"))
        choose_setting(&target->sramecc, is_on);
    else if (string_is(name, "cumode") && target_has(target, FEATURE_WORK_GROUP_PROCESSORS))
        set_feature(target, FEATURE_CU_MODE, is_on);
    else if (string_is(name, "real-true16") && target_has(target, FEATURE_REGISTER_HALVES))
        set_feature(target, FEATURE_TRUE16_SYNTAX, is_on);
    else if (string_is(name, "precise-memory"))
        set_feature(target, FEATURE_PRECISE_MEMORY, is_on);
    else if (string_is(name, "tgsplit") && target_has(target, FEATURE_OPTIONAL_SPLITTING))
        set_feature(target, FEATURE_SPLIT_GROUPS, is_on);
    else if (is_on && string_is(name, "dynamic-vgpr"))
        fail(failure, 0, "the target feature '%.*s' is not supported", STRING_ARGUMENT(name));
}

void target_apply_attributes(Target *target, String attributes, Failure *failure)
{
    for (size_t start = 0, end; start < attributes.length; start = end + 1) {
        const char *item = attributes.bytes + start, *comma = memchr(item, ',', attributes.length - start);
        end = comma ? (size_t)(comma - attributes.bytes) : attributes.length;
        bool has_sign = *item == '+' || *item == '-';
        apply_attribute(target, (String){item + has_sign, end - start - has_sign}, *item != '-', failure);
    }
    derive(target);
}

/* LLVM's names for what device libraries require, with the families of which any member has it. */
static const struct {
    char name[22];
    Features families;
} required_attributes[] = {
    {"+wavefrontsize32", FEATURE_32_LANES},
    {"+wavefrontsize64", FEATURE_64_LANES},
    {"+16-bit-insts", FEATURE_16_BIT_INSTRUCTIONS},
    {"+dpp", FEATURE_DPP},
    {"+gfx8-insts", GFX8 | GFX9 | RDNA},
    {"+gfx9-insts", GFX9 | RDNA},
    {"+gfx10-insts", RDNA},
    {"+gfx11-insts", GFX11 | GFX12},
    {"+gws", FEATURE_GDS},
    {"+extended-image-insts", GFX6 | GFX7 | GFX8 | GFX900 | GFX906 | GFX908 | FEATURE_WORK_GROUP_PROCESSORS},
    {"+s-memtime-inst", GCN | GFX10},
    {"+s-memrealtime", GFX8 | GFX9 | GFX10},
    {"+dot1-insts", GFX906 | GFX908 | GFX90A | GFX942 | GFX950 | GFX10},
    {"+dot2-insts", GFX906 | GFX908 | GFX90A | GFX942 | GFX950 | GFX10},
    {"+dot3-insts", GFX908 | GFX90A | GFX942 | GFX950},
    {"+dot4-insts", GFX908 | GFX90A | GFX942 | GFX950},
    {"+dot5-insts", GFX908 | GFX90A | GFX942 | GFX950 | GFX10 | GFX110 | GFX115},
    {"+dot6-insts", GFX908 | GFX90A | GFX942 | GFX950 | GFX10},
    {"+dot7-insts", GFX906 | GFX908 | GFX90A | GFX942 | GFX950 | RDNA},
    {"+dot8-insts", GFX11 | GFX12},
};

bool target_lacks_attribute(const Target *target, String attribute)
{
    for (size_t i = 0; attribute.length < sizeof required_attributes[0].name && i < COUNT_OF(required_attributes); i++)
        if (!required_attributes[i].name[attribute.length] && string_is(attribute, required_attributes[i].name))
            return !target_has(target, required_attributes[i].families);
    return false;
}

unsigned waves_for_vgprs(const Target *target, unsigned vgprs)
{
    unsigned waves = target->vgpr_file / (unsigned)round_up(MAXIMUM(vgprs, 1), target->vgpr_granule);
    return MINIMUM(MAXIMUM(waves, 1), target->most_waves);
}

/* Where AGPRs share the file, they are counted too. */
unsigned vgprs_for_waves(const Target *target, unsigned waves)
{
    unsigned vgprs = target->vgpr_file / MAXIMUM(waves, 1) / target->vgpr_granule * target->vgpr_granule;
    return target_has(target, FEATURE_UNIFIED_AGPRS) ? vgprs : MINIMUM(vgprs, target->addressable_vgprs);
}

/* VCC and the other special registers are counted. */
unsigned sgprs_for_waves(const Target *target, unsigned waves)
{
    static const uint8_t of_512[] = {104, 80, 72, 64, 56, 48}, of_800[] = {108, 108, 108, 100, 88, 80};
    unsigned step = MINIMUM(MAXIMUM(waves, 5), 10) - 5;
    if (target_has(target, FEATURE_FIXED_SGPR_COUNT))
        return 96;
    return !target_has(target, FEATURE_SHARED_SGPR_FILE) ? 108
           : target_has(target, FEATURE_800_SGPRS)       ? of_800[step]
                                                         : of_512[step];
}

unsigned waves_for_sgprs(const Target *target, unsigned sgprs)
{
    unsigned waves = target->most_waves, fewest = target_has(target, GFX6 | GFX7) ? 5 : 7;
    while (waves > fewest && sgprs > sgprs_for_waves(target, waves))
        waves--;
    return waves;
}

/* In the default mode of RDNA, a work-group spreads over the SIMDs, LDS and barriers of two compute units. */
static unsigned compute_units_per_group(const Target *target)
{
    return target_has(target, FEATURE_WORK_GROUP_PROCESSORS) && !target_has(target, FEATURE_CU_MODE) ? 2 : 1;
}

static unsigned simds_per_group(const Target *target)
{
    return target_has(target, FEATURE_WORK_GROUP_PROCESSORS) ? 2 * compute_units_per_group(target) : 4;
}

unsigned waves_for_work_group(const Target *target, unsigned work_group_size)
{
    return (unsigned)divide_up(divide_up(MAXIMUM(work_group_size, 1), target->wave_size), simds_per_group(target));
}

unsigned waves_for_lds(const Target *target, unsigned lds_bytes, unsigned work_group_size)
{
    unsigned units = compute_units_per_group(target), simds = simds_per_group(target);
    unsigned group_waves = (unsigned)divide_up(MAXIMUM(work_group_size, 1), target->wave_size);
    unsigned groups =
        MINIMUM(target->most_waves * simds / group_waves, target->lds_bytes * units / MAXIMUM(lds_bytes, 1));
    if (group_waves > 1)
        groups = MINIMUM(groups, 16 * units); /* each takes a barrier */
    return MAXIMUM((unsigned)divide_up(groups * group_waves, simds), 1);
}
