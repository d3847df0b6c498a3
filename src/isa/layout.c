#include "isa/layout.h"

// clang-format off
#define AT(field, position, width)          {FIELD_##field, position, width, 0}
#define PART(field, shift, position, width) {FIELD_##field, position, width, shift}
#define CONTROL(member, position, width)    {FIELD_CONTROL, position, width, BIT_##member}
#define CACHE(bit, position)                {FIELD_CONTROL, position, 1, bit}
#define TOP(width, bits)                    ~0u << (32 - (width)), (unsigned)(bits) << (32 - (width))

enum { GLC = 0, SLC = 1, DLC = 2, SCC = 4, NV = 5 };

#define ALL   EVERY_FAMILY
#define SI    (GFX6 | GFX7)
#define GCN3  (GFX8 | GFX9)
#define RDNA1 GFX10
#define RDNA3 GFX11
#define RDNA4 GFX12

#define LONG_SOURCES   AT(RESULT, 0, 8), AT(SOURCE_0, 32, 9), AT(SOURCE_1, 41, 9), AT(SOURCE_2, 50, 9)
#define VOP3           LONG_SOURCES, AT(OMOD, 59, 2), AT(NEG, 61, 3)
#define VOP3_MODIFIERS AT(ABS, 8, 3), AT(OP_SEL, 11, 4), AT(CLAMP, 15, 1)
#define VOP3P          LONG_SOURCES, AT(ABS, 8, 3), AT(OP_SEL, 11, 3), PART(OP_SEL_HIGH, 2, 14, 1), AT(CLAMP, 15, 1), \
                       AT(OP_SEL_HIGH, 59, 2), AT(NEG, 61, 3)
#define SMEM           PART(ADDRESS, 1, 0, 6), AT(RESULT, 6, 7), AT(DATA, 6, 7), AT(SCALAR, 57, 7)
#define LDS            AT(OFFSET, 0, 16), AT(ADDRESS, 32, 8), AT(DATA, 40, 8), AT(SCALAR, 48, 8), AT(RESULT, 56, 8)
#define FLAT           AT(OPCODE, 18, 7), AT(ADDRESS, 32, 8), AT(DATA, 40, 8), AT(SCALAR, 48, 7), AT(RESULT, 56, 8)
#define RDNA4_CACHE    CACHE(NV, 7), PART(CONTROL, CACHE_SCOPE_SHIFT, 50, 2), CONTROL(CACHE, 52, 3)
#define GCN_FLAT       FLAT, AT(OFFSET, 0, 13), CACHE(GLC, 16), CACHE(SLC, 17), CACHE(SCC, 25), AT(AGPRS, 55, 1)
#define FLAT_SEGMENT(segment) {                                                                                        \
    {GFX7 | GFX8 | GFX900 | GFX906 | GFX908 | GFX90A, 2, 0xfc00c000, 0xdc000000 | (segment) << 14, {GCN_FLAT, PART(OPCODE, 7, 13, 1)}},         \
    {GFX942 | GFX950,        2, 0xfc00c000, 0xdc000000 | (segment) << 14, {GCN_FLAT, AT(PRESENT, 13, 1)}},             \
    {RDNA1, 2, 0xfc00c000, 0xdc000000 | (segment) << 14,                                                               \
     {FLAT, AT(OFFSET, 0, 12), CACHE(DLC, 12), PART(OPCODE, 7, 13, 1), CACHE(GLC, 16), CACHE(SLC, 17)}},               \
    {RDNA3, 2, 0xfc030000, 0xdc000000 | (segment) << 16,                                                               \
     {FLAT, AT(OFFSET, 0, 13), CACHE(DLC, 13), CACHE(GLC, 14), CACHE(SLC, 15), AT(PRESENT, 55, 1)}},                   \
    {RDNA4, 3, TOP(8, 0xec | (segment)),                                                                               \
     {AT(SCALAR, 0, 7), AT(OPCODE, 14, 8), AT(RESULT, 32, 8), CONTROL(SCALE_OFFSET, 48, 1), AT(PRESENT, 49, 1),        \
      RDNA4_CACHE, AT(DATA, 55, 8), AT(ADDRESS, 64, 8), AT(OFFSET, 72, 24)}}}
#define WITH_RESOURCE  AT(ADDRESS, 32, 8), AT(DATA, 40, 8), AT(RESULT, 40, 8), PART(RESOURCE, 2, 48, 5)
#define BUFFER         WITH_RESOURCE, AT(OFFSET, 0, 12), CACHE(GLC, 14), AT(SCALAR, 56, 8)
#define OLD_BUFFER     BUFFER, CONTROL(HAS_OFFSET, 12, 2), CONTROL(TEXTURE_FAIL, 55, 1)
#define CDNA_BUFFER    BUFFER, CONTROL(HAS_OFFSET, 12, 2), AT(AGPRS, 55, 1)
#define RDNA3_BUFFER   BUFFER, CACHE(SLC, 12), CACHE(DLC, 13), CONTROL(TEXTURE_FAIL, 53, 1), CONTROL(HAS_OFFSET, 54, 2)
#define RDNA4_BUFFER   AT(SCALAR, 0, 7), CONTROL(TEXTURE_FAIL, 22, 1), AT(DATA, 32, 8), AT(RESULT, 32, 8),             \
                       AT(RESOURCE, 41, 7), RDNA4_CACHE, CONTROL(HAS_OFFSET, 62, 2), AT(ADDRESS, 64, 8), AT(OFFSET, 72, 24)
#define OLD_IMAGE      WITH_RESOURCE, PART(OPCODE, 7, 0, 1), CONTROL(MASK, 8, 4), CONTROL(UNNORMALISED, 12, 1),        \
                       CACHE(GLC, 13), CONTROL(LOD_WARNING, 17, 1), AT(OPCODE, 18, 7), CACHE(SLC, 25),                 \
                       PART(SCALAR, 2, 53, 5), CONTROL(DATA16, 63, 1)
#define RDNA4_IMAGE    CONTROL(DIMENSION, 0, 3), CONTROL(RESOURCE128, 4, 1), CONTROL(DATA16, 5, 1),                    \
                       CONTROL(ADDRESS16, 6, 1), AT(OPCODE, 14, 8), CONTROL(MASK, 22, 4), AT(DATA, 32, 8),             \
                       AT(RESULT, 32, 8), AT(RESOURCE, 41, 7), RDNA4_CACHE, AT(ADDRESSES, 64, 32)
#define SDWA           AT(EXTENDED, 0, 8), CONTROL(SOURCE_0_SELECT, 16, 3), AT(SIGN_EXTEND, 19, 1), AT(NEG, 20, 1),    \
                       AT(ABS, 21, 1), AT(SCALAR_SOURCES, 23, 1), CONTROL(SOURCE_1_SELECT, 24, 3),                     \
                       PART(SIGN_EXTEND, 1, 27, 1), PART(NEG, 1, 28, 1), PART(ABS, 1, 29, 1), PART(SCALAR_SOURCES, 1, 31, 1)
#define DPP            AT(EXTENDED, 0, 8), CONTROL(DPP_CONTROL, 8, 9), CONTROL(FETCH_INACTIVE, 18, 1),                 \
                       CONTROL(BOUND_CONTROL, 19, 1), CONTROL(BANK_MASK, 24, 4), CONTROL(ROW_MASK, 28, 4)
#define EXPORT         AT(PRESENT, 0, 4), CONTROL(EXPORT_TARGET, 4, 6), CONTROL(DONE, 11, 2), AT(SOURCE_0, 32, 8),     \
                       AT(SOURCE_1, 40, 8), AT(SOURCE_2, 48, 8), AT(SOURCE_3, 56, 8)
#define SCALES         AT(SOURCE_3, 32, 9), AT(SOURCE_4, 41, 9), CONTROL(A_SCALE, 11, 1)

/* For each shape, its layouts: the families, the words, the bits that tell it from other shapes, and the slots. */
const Layout layouts[SHAPE_COUNT][MOST_LAYOUTS] = {
    [FORMAT_SOP1] = {{ALL, 1, TOP(9, 0x17d), {AT(SOURCE_0, 0, 8), AT(OPCODE, 8, 8), AT(RESULT, 16, 7)}}},
    [FORMAT_SOP2] = {{ALL, 1, TOP(2, 2), {AT(SOURCE_0, 0, 8), AT(SOURCE_1, 8, 8), AT(RESULT, 16, 7), AT(OPCODE, 23, 7)}}},
    [FORMAT_SOPK] = {{ALL, 1, TOP(4, 0xb), {AT(OFFSET, 0, 16), AT(RESULT, 16, 7), AT(SOURCE_0, 16, 7), AT(OPCODE, 23, 5)}}},
    [FORMAT_SOPC] = {{ALL, 1, TOP(9, 0x17e), {AT(SOURCE_0, 0, 8), AT(SOURCE_1, 8, 8), AT(OPCODE, 16, 7)}}},
    [FORMAT_SOPP] = {{ALL, 1, TOP(9, 0x17f), {AT(OFFSET, 0, 16), AT(OPCODE, 16, 7)}}},
    [FORMAT_SMEM] = {
        {SI,    1, TOP(5, 0x18), {AT(OFFSET, 0, 8), AT(PRESENT, 8, 1), PART(ADDRESS, 1, 9, 6), AT(RESULT, 15, 7), AT(OPCODE, 22, 5)}},
        {GCN3,  2, TOP(6, 0x30), {SMEM, PART(PRESENT, 1, 14, 1), CACHE(GLC, 16), AT(PRESENT, 17, 1), AT(OPCODE, 18, 8), AT(OFFSET, 32, 21)}},
        {RDNA1, 2, TOP(6, 0x3d), {SMEM, CACHE(DLC, 14), CACHE(GLC, 16), AT(OPCODE, 18, 8), AT(OFFSET, 32, 21)}},
        {RDNA3, 2, TOP(6, 0x3d), {SMEM, CACHE(DLC, 13), CACHE(GLC, 14), AT(OPCODE, 18, 8), AT(OFFSET, 32, 21)}},
        {RDNA4, 2, TOP(6, 0x3d), {SMEM, AT(OPCODE, 13, 6), CACHE(NV, 20), PART(CONTROL, CACHE_SCOPE_SHIFT, 21, 2),
                                  CONTROL(CACHE, 23, 2), AT(OFFSET, 32, 24), CONTROL(SCALE_OFFSET, 56, 1)}}},

    [SHAPE_VOP1] = {{ALL, 1, TOP(7, 0x3f), {AT(SOURCE_0, 0, 9), AT(OPCODE, 9, 8), AT(RESULT, 17, 8)}}},
    [SHAPE_VOP2] = {{ALL, 1, TOP(1, 0), {AT(SOURCE_0, 0, 9), AT(SOURCE_1, 9, 8), AT(RESULT, 17, 8), AT(OPCODE, 25, 6)}}},
    [SHAPE_VOPC] = {{ALL, 1, TOP(7, 0x3e), {AT(SOURCE_0, 0, 9), AT(SOURCE_1, 9, 8), AT(OPCODE, 17, 8)}}},
    [SHAPE_VOP3] = {
        {SI,           2, TOP(6, 0x34), {VOP3, AT(ABS, 8, 3), AT(CLAMP, 11, 1), AT(OPCODE, 17, 9)}},
        {GCN3,         2, TOP(6, 0x34), {VOP3, VOP3_MODIFIERS, AT(OPCODE, 16, 10)}},
        {RDNA, 2, TOP(6, 0x35), {VOP3, VOP3_MODIFIERS, AT(OPCODE, 16, 10)}}},
    [SHAPE_VOP3_CARRY] = {
        {SI,           2, TOP(6, 0x34), {VOP3, AT(CARRY, 8, 7), AT(OPCODE, 17, 9)}},
        {GCN3,         2, TOP(6, 0x34), {VOP3, AT(CARRY, 8, 7), AT(CLAMP, 15, 1), AT(OPCODE, 16, 10)}},
        {RDNA, 2, TOP(6, 0x35), {VOP3, AT(CARRY, 8, 7), AT(CLAMP, 15, 1), AT(OPCODE, 16, 10)}}},
    [FORMAT_VOP3P] = {
        {GCN3,         2, TOP(9, 0x1a7), {VOP3P, AT(OPCODE, 16, 7)}},
        {RDNA, 2, TOP(8, 0xcc),  {VOP3P, AT(OPCODE, 16, 8)}}},
    [SHAPE_MFMA] = {{FEATURE_AGPRS, 2, TOP(9, 0x1a7), {LONG_SOURCES, CONTROL(CBSZ, 8, 3), CONTROL(ABID, 11, 4), AT(AGPRS, 15, 1),
                                                       AT(OPCODE, 16, 7), PART(AGPRS, 1, 59, 2), CONTROL(BLGP, 61, 3)}}},
    [SHAPE_SCALES] = {
        {GFX950, 2, TOP(9, 0x1a7), {SCALES, CONTROL(B_SCALE, 12, 1), AT(OPCODE, 16, 7), PART(CONTROL, BIT_A_SCALE + 1, 59, 1),
                                    PART(CONTROL, BIT_B_SCALE + 1, 60, 1)}},
        {GFX125, 2, TOP(8, 0xcc),  {SCALES, CONTROL(B_SCALE_FORMAT, 8, 2), CONTROL(A_REUSE, 13, 2), AT(OPCODE, 16, 8),
                                    AT(ONES, 58, 1), CONTROL(B_SCALE, 59, 1), CONTROL(A_SCALE_FORMAT, 61, 2)}}},
    [SHAPE_SDWA] = {{FEATURE_SDWA, 1, 0, 0, {SDWA, CONTROL(RESULT_SELECT, 8, 3), CONTROL(UNUSED, 11, 2), AT(CLAMP, 13, 1), AT(OMOD, 14, 2)}}},
    [SHAPE_SDWA_COMPARE] = {{FEATURE_SDWA, 1, 0, 0, {SDWA, AT(RESULT, 8, 7), AT(PRESENT, 15, 1)}}},
    [SHAPE_DPP] = {{FEATURE_DPP, 1, 0, 0, {DPP, AT(NEG, 20, 1), AT(ABS, 21, 1), PART(NEG, 1, 22, 1), PART(ABS, 1, 23, 1)}}},
    [SHAPE_LONG_DPP] = {{GFX11 | GFX12, 1, 0, 0, {DPP}}},
    [SHAPE_DPP8] = {{RDNA, 1, 0, 0, {AT(EXTENDED, 0, 8), AT(CONTROL, 8, 24)}}},
    [SHAPE_FIRST_OF_DUAL] = {{FEATURE_DUAL_ISSUE, 2, TOP(6, 0x32), {AT(SOURCE_0, 0, 9), AT(SOURCE_1, 9, 8), AT(OPCODE, 22, 4), AT(RESULT, 56, 8)}}},
    [SHAPE_SECOND_OF_DUAL] = {{FEATURE_DUAL_ISSUE, 2, 0, 0, {AT(OPCODE, 17, 5), AT(SOURCE_0, 32, 9), AT(SOURCE_1, 41, 8), PART(RESULT, 1, 49, 7)}}},
    [SHAPE_FIRST_OF_LONG_DUAL] = {{GFX125, 3, TOP(8, 0xcf), {AT(SOURCE_0, 0, 9), AT(OPCODE, 18, 6), AT(NEG, 41, 3), AT(SOURCE_1, 48, 8),
                                                             AT(SOURCE_2, 56, 8), AT(RESULT, 64, 8)}}},
    [SHAPE_SECOND_OF_LONG_DUAL] = {{GFX125, 3, 0, 0, {AT(OPCODE, 12, 6), AT(SOURCE_0, 32, 9), AT(NEG, 44, 3), AT(SOURCE_1, 72, 8),
                                                      AT(SOURCE_2, 80, 8), AT(RESULT, 88, 8)}}},

    [FORMAT_EXPORT] = {{GCN3, 2, TOP(6, 0x31), {EXPORT}}, {SI | RDNA1, 2, TOP(6, 0x3e), {EXPORT}}},
    [FORMAT_LDS] = {
        {GCN3,        2, TOP(6, 0x36), {LDS, CONTROL(GDS, 16, 1), AT(OPCODE, 17, 8), AT(AGPRS, 25, 1)}},
        {ALL & ~GCN3, 2, TOP(6, 0x36), {LDS, CONTROL(GDS, 17, 1), AT(OPCODE, 18, 8)}}},
    [FORMAT_FLAT] = FLAT_SEGMENT(0),
    [FORMAT_SCRATCH] = FLAT_SEGMENT(1),
    [FORMAT_GLOBAL] = FLAT_SEGMENT(2),
    [FORMAT_BUFFER] = {
        {SI,    2, TOP(6, 0x38), {OLD_BUFFER, CONTROL(ADDRESS64, 15, 1), CONTROL(TO_LDS, 16, 1), AT(OPCODE, 18, 7), CACHE(SLC, 54)}},
        {FEATURE_UNIFIED_AGPRS, 2, TOP(6, 0x38), {CDNA_BUFFER, CACHE(SCC, 15), CONTROL(TO_LDS, 16, 1), CACHE(SLC, 17), AT(OPCODE, 18, 7)}},
        {GCN3,  2, TOP(6, 0x38), {OLD_BUFFER, CONTROL(TO_LDS, 16, 1), CACHE(SLC, 17), AT(OPCODE, 18, 7)}},
        {RDNA1, 2, TOP(6, 0x38), {OLD_BUFFER, CACHE(DLC, 15), CONTROL(TO_LDS, 16, 1), AT(OPCODE, 18, 8), CACHE(SLC, 54)}},
        {RDNA3, 2, TOP(6, 0x38), {RDNA3_BUFFER, AT(OPCODE, 18, 8)}},
        {RDNA4, 3, TOP(6, 0x31), {RDNA4_BUFFER, AT(OPCODE, 14, 8), AT(ONES, 55, 1)}}},
    [FORMAT_TYPED_BUFFER] = {
        {SI,    2, TOP(6, 0x3a), {OLD_BUFFER, CONTROL(ADDRESS64, 15, 1), AT(OPCODE, 16, 3), CONTROL(FORMAT, 19, 7), CACHE(SLC, 54)}},
        {FEATURE_UNIFIED_AGPRS, 2, TOP(6, 0x3a), {CDNA_BUFFER, AT(OPCODE, 15, 4), CONTROL(FORMAT, 19, 7), CACHE(SCC, 53), CACHE(SLC, 54)}},
        {GCN3,  2, TOP(6, 0x3a), {OLD_BUFFER, AT(OPCODE, 15, 4), CONTROL(FORMAT, 19, 7), CACHE(SLC, 54)}},
        {RDNA1, 2, TOP(6, 0x3a), {OLD_BUFFER, CACHE(DLC, 15), AT(OPCODE, 16, 3), CONTROL(FORMAT, 19, 7), PART(OPCODE, 3, 53, 1), CACHE(SLC, 54)}},
        {RDNA3, 2, TOP(6, 0x3a), {RDNA3_BUFFER, AT(OPCODE, 15, 4), CONTROL(FORMAT, 19, 7)}},
        {RDNA4, 3, 0xfc3c0000, 0xc4200000, {RDNA4_BUFFER, AT(OPCODE, 14, 4), CONTROL(FORMAT, 55, 7)}}},
    [FORMAT_IMAGE] = {
        {GFX6 | GFX7 | GFX8, 2, TOP(6, 0x3c), {OLD_IMAGE, CONTROL(IS_ARRAY, 14, 1), CONTROL(RESOURCE128, 15, 1), CONTROL(IMAGE_FAIL, 16, 1)}},
        {FEATURE_UNIFIED_AGPRS, 2, TOP(6, 0x3c), {OLD_IMAGE, CACHE(SCC, 7), CONTROL(IS_ARRAY, 14, 1), CONTROL(ADDRESS16, 15, 1), AT(AGPRS, 16, 1)}},
        {GCN3,  2, TOP(6, 0x3c), {OLD_IMAGE, CONTROL(IS_ARRAY, 14, 1), CONTROL(ADDRESS16, 15, 1), CONTROL(IMAGE_FAIL, 16, 1)}},
        {RDNA1, 2, 0xfc000006, 0xf0000000, {OLD_IMAGE, CONTROL(DIMENSION, 3, 3), CACHE(DLC, 7), CONTROL(RESOURCE128, 15, 1),
                                            CONTROL(IMAGE_FAIL, 16, 1), CONTROL(ADDRESS16, 62, 1)}},
        {RDNA3, 2, 0xfc000001, 0xf0000000, {WITH_RESOURCE, CONTROL(DIMENSION, 2, 3), CONTROL(UNNORMALISED, 7, 1), CONTROL(MASK, 8, 4),
                                            CACHE(SLC, 12), CACHE(DLC, 13), CACHE(GLC, 14), CONTROL(RESOURCE128, 15, 1), CONTROL(ADDRESS16, 16, 2),
                                            AT(OPCODE, 18, 8), CONTROL(IMAGE_FAIL, 53, 2), PART(SCALAR, 2, 58, 5)}},
        {GFX120, 3, TOP(6, 0x34), {RDNA4_IMAGE, CONTROL(IMAGE_FAIL, 55, 1), AT(FIFTH_ADDRESS, 56, 8)}}},
    [SHAPE_SAMPLE] = {{GFX120, 3, TOP(6, 0x39), {RDNA4_IMAGE, CONTROL(IMAGE_FAIL, 3, 1), CONTROL(UNNORMALISED, 13, 1),
                                                 CONTROL(LOD_WARNING, 40, 1), AT(SCALAR, 55, 7)}}},
    [FORMAT_TENSOR] = {{GFX125, 3, 0xfc000001, 0xd0000001, {AT(OPCODE, 14, 8), AT(ONES, 22, 1), RDNA4_CACHE, AT(ONES, 58, 5), AT(SOURCE_0, 64, 8),
                                                            AT(SOURCE_1, 72, 8), AT(SOURCE_2, 80, 8), AT(SOURCE_3, 88, 8)}}},
};

static const Overlay overlays[] = {
    {FORM_SOURCE_BYTE,   GCN3,  {CONTROL(BYTE_SELECT, 11, 2)}},
    {FORM_SOURCE_BYTE,   RDNA,  {PART(CONTROL, BIT_BYTE_SELECT + 1, 11, 1), CONTROL(BYTE_SELECT, 12, 1)}},
    {FORM_RESULT_BYTE,   ALL,   {CONTROL(BYTE_SELECT, 13, 2)}},
    {FORM_TRUTH_TABLE,   ALL,   {CONTROL(TRUTH_TABLE, 61, 3), PART(CONTROL, 3, 8, 3), PART(CONTROL, 6, 59, 2)}},
    {FORM_SCALE_SELECT,  ALL,   {CONTROL(SCALE_SELECT, 11, 4)}},
    {FORM_LANE_CONTROLS, ALL,   {CONTROL(LANE_FETCH, 11, 2)}},
    {FORM_INDEX_KEY,     ALL,   {CONTROL(INDEX_KEY, 11, 2)}},
    {FORM_FORMATS,       ALL,   {CONTROL(A_FORMAT, 11, 3), CONTROL(B_FORMAT, 59, 2), PART(CONTROL, BIT_B_FORMAT + 2, 14, 1)}},
    {FORM_REUSE,         ALL,   {CONTROL(A_REUSE, 13, 2)}},
};
// clang-format on

const Layout *layout_of(const Target *target, Shape shape)
{
    for (const Layout *layout = layouts[shape]; layout < layouts[shape] + COUNT_OF(layouts[shape]); layout++)
        if (target_has(target, layout->families))
            return layout;
    return NULL;
}

const Overlay *next_overlay(const Target *target, uint32_t properties, const Overlay *previous)
{
    if (properties & FORM_SCALED)
        properties &= ~FORM_REUSE; /* the prefix has it */
    for (const Overlay *overlay = previous ? previous + 1 : overlays; overlay < overlays + COUNT_OF(overlays);
         overlay++)
        if (overlay->property & properties && target_has(target, overlay->families))
            return overlay;
    return NULL;
}

Shape shape_of(const Target *target, Opcode opcode, bool is_long)
{
    const Description *description = describe(opcode);
    const Form *form = form_of(target, opcode);
    switch (description->format) {
    case FORMAT_VALU:
        if (!is_long && form->short_format)
            return FORMAT_TENSOR + form->short_format;
        return description->definition_count == 2 ? SHAPE_VOP3_CARRY : SHAPE_VOP3;
    case FORMAT_VOP3P: return form->passes ? SHAPE_MFMA : (Shape)FORMAT_VOP3P;
    case FORMAT_IMAGE:
        if (target_has(target, GFX120) && (description->sources[SOURCE_SCALAR].size || description->flags & GATHERS))
            return SHAPE_SAMPLE;
    }
    return description->format;
}

unsigned opcode_field(const Target *target, Opcode opcode, Shape shape)
{
    const Form *form = form_of(target, opcode);
    if ((shape == SHAPE_VOP3 || shape == SHAPE_VOP3_CARRY) && form->short_format == SHORT_VOP1)
        return form->number + (target_has(target, GCN3) ? 0x140 : 0x180);
    if ((shape == SHAPE_VOP3 || shape == SHAPE_VOP3_CARRY) && form->short_format == SHORT_VOP2)
        return form->number + 0x100;
    /* Before loads to LDS had opcodes of their own, they were loads with one more bit set. */
    return form->number |
           (describe(opcode)->flags & FILLS_LDS && !target_has(target, GFX942 | GFX950 | GFX125) ? 0x80 : 0);
}

unsigned scale_prefix_opcode(const Target *target, Opcode opcode)
{
    return target_has(target, GFX950) ? 0x2c : describe(opcode)->sources[3].size == 1 ? 0x35 : 0x3a;
}
