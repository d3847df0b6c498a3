/* The families of processors, and the traits that tell the members of a family apart.
 *
 * Each is one bit, and a processor is the set of its family and its traits. The bits have no order: a newer family may
 * lack what an older one has. Only target/, isa/, the simulator and the rows of hazards name a family. All other code
 * asks for one of the features in features.h. */
#pragma once

#include <stdint.h>

typedef uint64_t Features;
typedef uint32_t Families; /* a set without traits, for large tables */

#define FAMILY(number) (UINT64_C(1) << (number))
#define TRAIT(number) (UINT64_C(1) << (32 + (number)))

/* A family's number is its column in instructions.table. */
#define GFX6 FAMILY(0)
#define GFX7 FAMILY(1)
#define GFX8 FAMILY(2)
#define GFX900 FAMILY(3)
#define GFX906 FAMILY(4)
#define GFX908 FAMILY(5)
#define GFX90A FAMILY(6)
#define GFX942 FAMILY(7)
#define GFX950 FAMILY(8)
#define GFX101 FAMILY(9)
#define GFX103 FAMILY(10)
#define GFX110 FAMILY(11)
#define GFX115 FAMILY(12)
#define GFX117 FAMILY(13)
#define GFX120 FAMILY(14)
#define GFX125 FAMILY(15)
enum { FAMILY_COUNT = 16 };

/* Families that share their encodings. A new member of such a group inherits whatever is said of the group. */
#define GFX9 (GFX900 | GFX906 | GFX908 | GFX90A | GFX942 | GFX950)
#define GFX10 (GFX101 | GFX103)
#define GFX11 (GFX110 | GFX115 | GFX117)
#define GFX12 (GFX120 | GFX125)

/* The two lines of design. GCN runs a wave of 64 lanes over four cycles, and RDNA a wave of 32 in one. */
#define GCN (GFX6 | GFX7 | GFX8 | GFX9)
#define RDNA (GFX10 | GFX11 | GFX12)
#define EVERY_FAMILY (GCN | RDNA)

/* Traits that a processor's row gives. */
#define FEATURE_FAST_FMA_F32 TRAIT(0)
#define FEATURE_LARGE_VGPR_FILE TRAIT(1)
#define FEATURE_REDUCED_SET TRAIT(2)      /* without the family's optional instructions */
#define FEATURE_FIXED_SGPR_COUNT TRAIT(3) /* every wave must be given 96 */
#define FEATURE_SLOW_WMMA TRAIT(4)        /* its matrix instructions take up to four times as long */
#define FEATURE_BLANK_SOURCES                                                               \
    TRAIT(5) /* as LLVM 23 assembles it, a long encoding's unused sources are 0, and not s0 \
              */

/* Traits that -mattr chooses. */
#define FEATURE_WAVE32 TRAIT(16)
#define FEATURE_XNACK_REPLAY TRAIT(17) /* xnack is on, or may be */
#define FEATURE_CU_MODE TRAIT(18)
#define FEATURE_TRUE16_SYNTAX TRAIT(19)  /* assembly names halves of registers, as in v0.l */
#define FEATURE_PRECISE_MEMORY TRAIT(20) /* each access ends before the next instruction starts */
#define FEATURE_SPLIT_GROUPS TRAIT(21)   /* tgsplit: the waves of a work-group may run on several compute units */

/* Runs of families, which only the simulator's older tables use. */
#define FAMILIES(first, last) (2 * (last) - (first))
#define FROM(first) FAMILIES(first, GFX125)
#define UP_TO(last) FAMILIES(GFX6, last)
