/* Tells a kernel's author what the code uses, what that costs in waves, and where the registers go. */
#pragma once

#include "gcnc.h"
#include "object/program.h"

typedef enum { SPILLS_NOTHING, SPILLS_TO_LANES, REACHES_STACK } SpillKind;

/* One instruction of the finished code, with the registers that are in use there. */
typedef struct {
    uint32_t word, text_offset;
    uint32_t file, line; /* in the source, or 0 */
    uint16_t vgprs, sgprs;
    uint8_t spill; /* a SpillKind */
} Sample;

enum { FROM_THE_CALLER = UINT32_MAX };

/* A run of vector registers that are live at the peak, and the sample that last wrote them. */
typedef struct {
    uint16_t first, count;
    uint32_t writer;
} LiveValue;

typedef struct {
    VECTOR(Sample) samples;
    uint32_t vector_peak, scalar_peak; /* the first samples with the most */
    VECTOR(LiveValue) peak_values;
    String explanation;
} FunctionStudy;

/* Fills in all but the explanation. The offsets are those from print_code. */
void study_registers(FunctionStudy *study, const MirFunction *mir, const uint32_t *text_offsets, Arena *arena);

/* In the order of their symbols. */
const gcnc_function *describe_functions(const Program *program, size_t count, Arena *arena);

/* The studies are by symbol. */
const char *write_report(const Program *program, const gcnc_function *functions, const FunctionStudy *const *studies,
                         gcnc_report_format format, Arena *arena, Arena *scratch);
