#include "isa/syntax.h"

static const NamedRegister named_registers[] = {
    {"vcc_lo", REGISTER_VCC, 1, EVERY_FAMILY},
    {"vcc", REGISTER_VCC, 2, EVERY_FAMILY},
    {"exec_lo", REGISTER_EXEC, 1, EVERY_FAMILY},
    {"exec", REGISTER_EXEC, 2, EVERY_FAMILY},
    {"m0", REGISTER_M0, 1, EVERY_FAMILY},
    {"null", REGISTER_NULL, 0, RDNA},
    {"vcc_hi", REGISTER_VCC + 1, 1, EVERY_FAMILY},
    {"exec_hi", REGISTER_EXEC + 1, 1, EVERY_FAMILY},
    {"flat_scratch", REGISTER_FLAT_SCRATCH, 2, GFX7 | GFX8 | GFX9},
    {"flat_scratch_lo", REGISTER_FLAT_SCRATCH, 1, GFX7 | GFX8 | GFX9},
    {"flat_scratch_hi", REGISTER_FLAT_SCRATCH + 1, 1, GFX7 | GFX8 | GFX9},
    {"xnack_mask", REGISTER_XNACK_MASK, 2, GFX8 | GFX9},
    {"xnack_mask_lo", REGISTER_XNACK_MASK, 1, GFX8 | GFX9},
    {"xnack_mask_hi", REGISTER_XNACK_MASK + 1, 1, GFX8 | GFX9},
    {"src_flat_scratch_base_lo", REGISTER_SCRATCH_BASE_LOW, 0, GFX125},
    {"src_flat_scratch_base_hi", REGISTER_SCRATCH_BASE_HIGH, 0, GFX125},
    {"src_shared_base", REGISTER_SHARED_BASE, 0, GFX9 | RDNA},
    {"src_shared_limit", REGISTER_SHARED_LIMIT, 0, GFX9 | RDNA},
    {"src_private_base", REGISTER_PRIVATE_BASE, 0, GFX9 | RDNA},
    {"src_private_limit", REGISTER_PRIVATE_LIMIT, 0, GFX9 | RDNA},
    {"src_vccz", REGISTER_VCCZ, 0, GCN | GFX10},
    {"src_execz", REGISTER_EXECZ, 0, GCN | GFX10},
    {"src_scc", REGISTER_SCC, 0, EVERY_FAMILY},
    {"scc", REGISTER_SCC, 0, EVERY_FAMILY},
};

const NamedRegister *register_by_number(unsigned reg, unsigned size)
{
    for (size_t i = 0; i < COUNT_OF(named_registers); i++)
        if (named_registers[i].reg == reg && (named_registers[i].size == size || !named_registers[i].size))
            return &named_registers[i];
    return NULL;
}

const NamedRegister *register_by_name(String name)
{
    for (size_t i = 0; i < COUNT_OF(named_registers); i++)
        if (string_is(name, named_registers[i].name))
            return &named_registers[i];
    return NULL;
}

// clang-format off
#define ALL EVERY_FAMILY
#define FLAG(name, bit, families)                {name, STYLE_FLAG, bit, 1, false, families, 0, NULL}
#define NUMBER(name, bit, width, property)       {name, STYLE_NUMBER, bit, width, false, ALL, property, NULL}
#define MASK(name, bit)                          {name, STYLE_HEXADECIMAL, bit, 4, true, ALL, 0, NULL}
#define MATRIX(name, bit, width, property, list) {name, STYLE_NAME, bit, width, false, GFX125, property, list}
#define SDWA(name, bit, list)                    {name, STYLE_NAME, bit, 3, true, ALL, 0, list}
#define OPTIONS(...)                             (const Option[]){__VA_ARGS__, {.name = ""}}

#define CDNA3         (GFX942 | GFX950)
#define SELECTS       " DWORD BYTE_0 BYTE_1 BYTE_2 BYTE_3 WORD_0 WORD_1"
#define FORMATS       "MATRIX_FMT_ FP8 BF8 FP6 BF6 FP4"
#define SCALE_ROWS    "MATRIX_SCALE_ ROW0 ROW1"
#define SCALE_FORMATS "MATRIX_SCALE_FMT_ E8 E5M3 E4M3"
#define SCOPE         {"scope", STYLE_NAME, CACHE_SCOPE_SHIFT, 2, false, GFX12, 0, "SCOPE_ CU SE DEV SYS"}, FLAG("nv", 5, GFX125)

static const Option *const options[GROUP_COUNT] = {
    [GROUP_BUFFER_MODE] = OPTIONS(FLAG("addr64", BIT_ADDRESS64, ALL), FLAG("idxen", BIT_HAS_INDEX, ALL), FLAG("offen", BIT_HAS_OFFSET, ALL)),
    [GROUP_SCALAR_CACHE] = OPTIONS(FLAG("glc", 0, GFX8 | GFX9 | GFX10 | GFX11), FLAG("dlc", 2, GFX10 | GFX11), SCOPE),
    [GROUP_CACHE] = OPTIONS(FLAG("glc", 0, (GCN | GFX10 | GFX11) & ~CDNA3), FLAG("slc", 1, (GCN | GFX10 | GFX11) & ~CDNA3),
                            FLAG("dlc", 2, GFX10 | GFX11), FLAG("scc", 4, GFX90A),
                            FLAG("sc0", 0, CDNA3), FLAG("nt", 1, CDNA3), FLAG("sc1", 4, CDNA3), SCOPE),
    [GROUP_BUFFER] = OPTIONS(FLAG("lds", BIT_TO_LDS, ALL), FLAG("tfe", BIT_TEXTURE_FAIL, ALL)),
    [GROUP_LDS] = OPTIONS(FLAG("gds", BIT_GDS, ALL)),
    [GROUP_EXPORT] = OPTIONS(FLAG("done", BIT_DONE, ALL), FLAG("vm", BIT_VALID_MASK, ALL)),
    [GROUP_IMAGE_SHAPE] = OPTIONS(
        MASK("dmask", BIT_MASK),
        {"dim", STYLE_NAME, BIT_DIMENSION, 3, true, RDNA, 0, "SQ_RSRC_IMG_ 1D 2D 3D CUBE 1D_ARRAY 2D_ARRAY 2D_MSAA 2D_MSAA_ARRAY"},
        FLAG("unorm", BIT_UNNORMALISED, ALL)),
    [GROUP_IMAGE] = OPTIONS(FLAG("r128", BIT_RESOURCE128, ALL), FLAG("a16", BIT_ADDRESS16, ALL), FLAG("tfe", BIT_IMAGE_FAIL, ALL),
                            FLAG("lwe", BIT_LOD_WARNING, ALL), FLAG("da", BIT_IS_ARRAY, GCN), FLAG("d16", BIT_DATA16, ALL)),
    [GROUP_BEFORE_OP_SEL] = OPTIONS({"bitop3", STYLE_HEXADECIMAL, BIT_TRUTH_TABLE, 8, false, ALL, FORM_TRUTH_TABLE, NULL}),
    [GROUP_AFTER_OP_SEL] = OPTIONS(
        {"byte_sel", STYLE_NUMBER, BIT_BYTE_SELECT, 2, false, GFX117 | GFX12, FORM_SOURCE_BYTE, NULL},
        {"byte_sel", STYLE_NUMBER, BIT_BYTE_SELECT, 2, false, GFX117 | GFX12, FORM_RESULT_BYTE, NULL},
        NUMBER("scale_sel", BIT_SCALE_SELECT, 4, FORM_SCALE_SELECT),
        NUMBER("bound_ctrl", BIT_LANE_BOUND, 1, FORM_LANE_CONTROLS | FORM_PLAIN),
        NUMBER("fi", BIT_LANE_FETCH, 1, FORM_LANE_CONTROLS | FORM_PLAIN),
        NUMBER("cbsz", BIT_CBSZ, 3, FORM_CBSZ), NUMBER("abid", BIT_ABID, 4, FORM_ABID), NUMBER("blgp", BIT_BLGP, 3, FORM_BLGP),
        NUMBER("index_key", BIT_INDEX_KEY, 2, FORM_INDEX_KEY),
        MATRIX("matrix_a_fmt", BIT_A_FORMAT, 3, FORM_FORMATS, FORMATS),
        MATRIX("matrix_b_fmt", BIT_B_FORMAT, 3, FORM_FORMATS, FORMATS),
        MATRIX("matrix_a_scale", BIT_A_SCALE, 1, FORM_SCALED, SCALE_ROWS),
        MATRIX("matrix_b_scale", BIT_B_SCALE, 1, FORM_SCALED, SCALE_ROWS),
        MATRIX("matrix_a_scale_fmt", BIT_A_SCALE_FORMAT, 2, FORM_SCALED, SCALE_FORMATS),
        MATRIX("matrix_b_scale_fmt", BIT_B_SCALE_FORMAT, 2, FORM_SCALED, SCALE_FORMATS),
        {"matrix_a_reuse", STYLE_FLAG, BIT_A_REUSE, 1, false, ALL, FORM_REUSE, NULL},
        {"matrix_b_reuse", STYLE_FLAG, BIT_B_REUSE, 1, false, ALL, FORM_REUSE, NULL}),
    [GROUP_DPP] = OPTIONS(MASK("row_mask", BIT_ROW_MASK), MASK("bank_mask", BIT_BANK_MASK),
                          NUMBER("bound_ctrl", BIT_BOUND_CONTROL, 1, 0), NUMBER("fi", BIT_FETCH_INACTIVE, 1, 0)),
    [GROUP_DPP8] = OPTIONS(NUMBER("fi", BIT_DPP8_FETCH, 1, 0)),
    [GROUP_SDWA] = OPTIONS(SDWA("dst_sel", BIT_RESULT_SELECT, SELECTS), SDWA("dst_unused", BIT_UNUSED, "UNUSED_ PAD SEXT PRESERVE"),
                           SDWA("src0_sel", BIT_SOURCE_0_SELECT, SELECTS), SDWA("src1_sel", BIT_SOURCE_1_SELECT, SELECTS)),
};

const DppControl dpp_controls[] = {
    {"row_shl",         0x100,      1,  15, ALL},
    {"row_shr",         0x110,      1,  15, ALL},
    {"row_ror",         0x120,      1,  15, ALL},
    {"wave_shl",        0x130 - 1,  1,  1,  GCN},
    {"wave_rol",        0x134 - 1,  1,  1,  GCN},
    {"wave_shr",        0x138 - 1,  1,  1,  GCN},
    {"wave_ror",        0x13c - 1,  1,  1,  GCN},
    {"row_mirror",      0x140,      0,  0,  ALL},
    {"row_half_mirror", 0x141,      0,  0,  ALL},
    {"row_bcast",       0x142 - 15, 15, 15, GCN},
    {"row_bcast",       0x143 - 31, 31, 31, GCN},
    {"row_newbcast",    0x150,      0,  15, GFX90A | GFX942 | GFX950},
    {"row_share",       0x150,      0,  15, RDNA},
    {"row_xmask",       0x160,      0,  15, RDNA},
    {.name = ""},
};

const char export_targets[] =
    " mrt0 mrt1 mrt2 mrt3 mrt4 mrt5 mrt6 mrt7 mrtz null - - pos0 pos1 pos2 pos3 - - - - - - - - - - - - - - - -"
    " param0 param1 param2 param3 param4 param5 param6 param7 param8 param9 param10"
    " param11 param12 param13 param14 param15 param16 param17 param18 param19 param20 param21"
    " param22 param23 param24 param25 param26 param27 param28 param29 param30 param31";

#define DELAYS " NO_DEP VALU_DEP_1 VALU_DEP_2 VALU_DEP_3 VALU_DEP_4 TRANS32_DEP_1 TRANS32_DEP_2 TRANS32_DEP_3" \
               " FMA_ACCUM_CYCLE_1 SALU_CYCLE_1 SALU_CYCLE_2 SALU_CYCLE_3"

/* By kind from IMMEDIATE_COUNTERS on, each up to a row with no name. */
static const ImmediatePart parts[][9] = {
    {
        {"vmcnt",           GFX6 | GFX7 | GFX8,       0,  4, 0,  0, NULL},
        {"vmcnt",           GFX9 | GFX10, 0,  4, 14, 2, NULL},
        {"vmcnt",           GFX11 | GFX12,            10, 6, 0,  0, NULL},
        {"expcnt",          GCN | GFX10,              4,  3, 0,  0, NULL},
        {"expcnt",          GFX11 | GFX12,            0,  3, 0,  0, NULL},
        {"lgkmcnt",         GCN,                      8,  4, 0,  0, NULL},
        {"lgkmcnt",         GFX10,                    8,  6, 0,  0, NULL},
        {"lgkmcnt",         GFX11 | GFX12,            4,  6, 0,  0, NULL},
    },
    {
        {"depctr_hold_cnt", GFX103 | GFX11 | GFX12,   7,  1, 0,  0, NULL},
        {"depctr_sa_sdst",  ALL,                      0,  1, 0,  0, NULL},
        {"depctr_va_vdst",  ALL,                      12, 4, 0,  0, NULL},
        {"depctr_va_sdst",  ALL,                      9,  3, 0,  0, NULL},
        {"depctr_va_ssrc",  ALL,                      8,  1, 0,  0, NULL},
        {"depctr_va_vcc",   ALL,                      1,  1, 0,  0, NULL},
        {"depctr_vm_vsrc",  ALL,                      2,  3, 0,  0, NULL},
    },
    {
        {"instid0",         ALL,                      0,  4, 0,  0, DELAYS},
        {"instskip",        ALL,                      4,  3, 0,  0, " SAME NEXT SKIP_1 SKIP_2 SKIP_3 SKIP_4"},
        {"instid1",         ALL,                      7,  4, 0,  0, DELAYS},
    },
};
// clang-format on

const Option *options_in(OptionGroup group)
{
    return options[group];
}

String word_at(const char *words, unsigned index)
{
    for (; index && *words; words++)
        index -= *words == ' ';
    return (String){words, strcspn(words, " ")};
}

const char *temporal_hints(const Description *description, unsigned scope)
{
    bool is_system = scope == 3;
    if (is_atomic(description))
        return "TH_ATOMIC_ RT RETURN NT NT_RETURN CASCADE_RT CASCADE_RT_RETURN CASCADE_NT";
    if (description->flags & STORES && !(description->flags & FILLS_LDS))
        return is_system ? "TH_STORE_ RT NT HT BYPASS NT_RT RT_NT NT_HT NT_WB"
                         : "TH_STORE_ RT NT HT WB NT_RT RT_NT NT_HT NT_WB";
    return is_system ? "TH_LOAD_ RT NT HT BYPASS NT_RT RT_NT NT_HT" : "TH_LOAD_ RT NT HT LU NT_RT RT_NT NT_HT";
}

const ImmediatePart *next_part(const Target *target, ImmediateKind kind, const ImmediatePart *previous)
{
    if (!has_named_parts(kind))
        return NULL;
    for (const ImmediatePart *part = previous ? previous + 1 : parts[kind - IMMEDIATE_COUNTERS]; *part->name; part++)
        if (target_has(target, part->families))
            return part;
    return NULL;
}

unsigned part_value(const ImmediatePart *part, unsigned immediate)
{
    return (immediate >> part->position & low_mask(part->width)) |
           (immediate >> part->high_position & low_mask(part->high_width)) << part->width;
}

unsigned with_part(const ImmediatePart *part, unsigned immediate, unsigned value)
{
    unsigned low = low_mask(part->width) << part->position, high = low_mask(part->high_width) << part->high_position;
    return (immediate & ~(low | high)) | (value << part->position & low) |
           (value >> part->width << part->high_position & high);
}

unsigned idle_immediate(const Target *target, ImmediateKind kind)
{
    unsigned immediate = 0;
    for (const ImmediatePart *part = NULL; kind != IMMEDIATE_DELAY && (part = next_part(target, kind, part));)
        immediate = with_part(part, immediate, UINT32_MAX);
    return immediate;
}

unsigned op_sel_length(const Target *target, Opcode opcode)
{
    const Description *description = describe(opcode);
    uint32_t properties = form_of(target, opcode)->properties;
    if (properties & FORM_LANE_CONTROLS)
        return 2;
    if (properties & FORM_RESULT_BYTE)
        return target_has(target, GCN) ? 4 : 3;
    if (description->flags & ACCUMULATES && target_has(target, FEATURE_TRUE16_SYNTAX))
        return 4;
    return description->source_count + is_written_source(description, 2) - (description->sources[2].type == HOLDS_MASK);
}

const char *memory_operand_order(const Description *description)
{
    switch (description->format) {
    case FORMAT_SMEM: return is_prefetch(description) ? "a" : "Da";
    case FORMAT_LDS: return "davs";
    case FORMAT_BUFFER:
    case FORMAT_TYPED_BUFFER:
    case FORMAT_IMAGE: return "Dars";
    case FORMAT_EXPORT:
    case FORMAT_TENSOR: return "asvr";
    default: return description->flags & IS_ASYNCHRONOUS && description->flags & FILLS_LDS ? "vas" : "davs";
    }
}
