/* The table of features: what a processor can do, and what it gets wrong.
 *
 * A feature is the set of the families and traits that bring it, so target_has tests it with one AND. Whether an
 * instruction exists is no feature: has_opcode reads that from the instruction table. */
#pragma once

#include "target/families.h"

// clang-format off
/* Waves and registers. */
/* It can run waves of 32 lanes; FEATURE_WAVE32 says that it does: */
#define FEATURE_32_LANES                         RDNA
#define FEATURE_64_LANES                         (EVERY_FAMILY & ~GFX125)
/* Outside CU mode, a work-group spreads over two units, each with its own cache: */
#define FEATURE_WORK_GROUP_PROCESSORS            (RDNA & ~GFX125)
#define FEATURE_OPTIONAL_SPLITTING               (GFX90A | GFX942 | GFX950) /* FEATURE_SPLIT_GROUPS can be chosen */
#define FEATURE_CLUSTERS                         GFX125
#define FEATURE_NAMED_BARRIERS                   GFX125
#define FEATURE_AGPRS                            (GFX908 | GFX90A | GFX942 | GFX950)
#define FEATURE_UNIFIED_AGPRS                    (GFX90A | GFX942 | GFX950) /* they share one file with the VGPRs */
#define FEATURE_ALIGNED_VGPR_TUPLES              (GFX90A | GFX942 | GFX950 | GFX125)
#define FEATURE_1024_VGPRS                       GFX125
/* Waves divide the SGPRs among them, and VCC and its kin take the last of each share: */
#define FEATURE_SHARED_SGPR_FILE                 GCN
/* In that file, and not 512; XNACK_MASK lies between VCC and FLAT_SCRATCH: */
#define FEATURE_800_SGPRS                        (GFX8 | GFX9)
#define FEATURE_FLAT_SCRATCH_REGISTER            (GFX7 | GFX8 | GFX9) /* it can be an operand */
#define FEATURE_IEEE_MODE_BIT                    (GCN | GFX10 | GFX110 | GFX115)

/* Operands and encodings. */
#define FEATURE_VOP3_LITERAL                     RDNA
#define FEATURE_64_BIT_LITERALS                  GFX125
#define FEATURE_TWO_SCALAR_SOURCES               RDNA
#define FEATURE_SDWA                             (GFX8 | GFX9 | GFX10)
#define FEATURE_DPP                              (GFX8 | GFX9 | RDNA)
#define FEATURE_DPP8                             RDNA
#define FEATURE_DUAL_ISSUE                       (GFX11 | GFX12)
#define FEATURE_REGISTER_HALVES                  (GFX11 | GFX12) /* FEATURE_TRUE16_SYNTAX can be chosen */
#define FEATURE_REPEATED_SCALAR_IN_PAIRS         GFX125 /* a packed f32 operation reads one SGPR for both halves */
#define FEATURE_CONSTANT_MATRIX_ADDEND           (EVERY_FAMILY & ~GFX908)

/* Arithmetic. */
#define FEATURE_16_BIT_INSTRUCTIONS              (GFX8 | GFX9 | RDNA)
#define FEATURE_PACKED_16                        (GFX9 | RDNA)
#define FEATURE_PACKED_F32                       (GFX90A | GFX942 | GFX950 | GFX125)
#define FEATURE_SCALAR_FLOAT                     (GFX115 | GFX117 | GFX12)
#define FEATURE_FAST_F64                         (GFX90A | GFX942 | GFX950)
#define FEATURE_FAST_WIDE_MULTIPLY_ADD           (GFX9 | RDNA) /* v_mad_u64_u32 is no slower than a multiplication */
#define FEATURE_FLUSHING_MAXIMUM                 (GFX9 | RDNA) /* minima and maxima obey the denormal mode */
#define FEATURE_FULL_RANGE_SINE                  (GFX9 | RDNA)
#define FEATURE_DIV_SCALE_FLAG                   (EVERY_FAMILY & ~GFX6) /* v_div_scale_f64's flag can be trusted */
#define FEATURE_UNSIGNED_ZERO_FP8                GFX942 /* the formats that v_cvt_f32_fp8 and v_cvt_f32_bf8 take */
#define FEATURE_STANDARD_FP8                     (GFX950 | GFX117 | GFX12)
#define FEATURE_E5M3                             GFX125
/* Elsewhere ds_bpermute is missing, or stays within 32 lanes: */
#define FEATURE_WHOLE_WAVE_PERMUTE               (GFX8 | GFX9 | GFX12 | FEATURE_WAVE32)
/* In a WMMA, each 16 lanes hold all of A and B, and results of 16 bits are not packed: */
#define FEATURE_REPEATED_FACTORS                 (GFX110 | GFX115)
/* Assemblers accept gfx1200's matrix instructions, but the manual has none of them: */
#define FEATURE_ONLY_LARGE_WMMA                  GFX125

/* Addresses. */
#define FEATURE_FLAT                             (EVERY_FAMILY & ~GFX6)
#define FEATURE_GLOBAL_INSTRUCTIONS              (GFX9 | RDNA)
#define FEATURE_BUFFER_ADDRESS64                 (GFX6 | GFX7) /* a buffer instruction takes a whole address */
#define FEATURE_SIGNED_GLOBAL_OFFSET             GFX125
#define FEATURE_TWO_SCALAR_OFFSETS               (GFX9 | RDNA)
/* Elsewhere the bases of LDS and scratch are read from the queue: */
#define FEATURE_APERTURE_REGISTERS               (GFX9 | RDNA)
#define FEATURE_ARCHITECTED_SCRATCH              (GFX942 | GFX950 | GFX11 | GFX12)
#define FEATURE_FLAT_SCRATCH_AS_ADDRESS          (GFX9 | RDNA) /* elsewhere FLAT_SCRATCH holds a size and an offset */
#define FEATURE_SIGNED_SCRATCH_ADDRESSES         GFX12
#define FEATURE_GLOBALLY_ADDRESSABLE_SCRATCH     GFX125 /* a flat address names the lane too */
/* Elsewhere a buffer checks its vector offset without the immediate: */
#define FEATURE_UNCHECKED_STACK_BASE             (GFX9 | RDNA)
/* Elsewhere an offset may be added only to an address that is not negative: */
#define FEATURE_SIGNED_LDS_BASE                  (EVERY_FAMILY & ~GFX6)
#define FEATURE_LDS_BOUND_IN_M0                  (GFX6 | GFX7 | GFX8)
#define FEATURE_GDS_ACCESSES                     (GFX6 | GFX7 | GFX8 | GFX900 | GFX906 | GFX908 | GFX10 | GFX11)
#define FEATURE_GDS                              (GCN | GFX10 | GFX11)

/* Accesses. */
#define FEATURE_WIDE_ACCESS                      (EVERY_FAMILY & ~GFX6) /* 12 bytes anywhere, and 16 in LDS */
/* Elsewhere a flat access reaches scratch one word at a time: */
#define FEATURE_WIDE_FLAT_SCRATCH                (GFX9 | RDNA)
#define FEATURE_HALF_ACCESSES                    (GFX9 | RDNA)
#define FEATURE_UNALIGNED_GLOBAL                 (EVERY_FAMILY & ~GFX6)
#define FEATURE_UNALIGNED_LOCAL                  (GFX9 | RDNA) /* LDS and scratch */
#define FEATURE_AGENT_SCOPE_REMOTE_ATOMICS       (GFX942 | GFX950 | GFX12)
#define FEATURE_EMULATED_SYSTEM_ATOMICS          GFX125
#define FEATURE_ATOMIC_ADD_KEEPS_DENORMALS       (GFX942 | GFX950 | GFX11 | GFX12)
#define FEATURE_SUBTRACTIONS_MUST_RETURN         (EVERY_FAMILY & ~GFX125) /* the conditional and the clamping atomic */

/* Buffers and images. */
/* A resource says how its bounds are checked, and has one field for its format: */
#define FEATURE_RESOURCE_BOUNDS_MODE             RDNA
#define FEATURE_RESOURCE_ELEMENT_SIZE            (GFX6 | GFX7 | GFX8) /* it gives the size of a swizzled element */
/* Where it adds the lane's number, its format extends the stride: */
#define FEATURE_RESOURCE_FORMAT_AS_STRIDE        (GFX8 | GFX9)
#define FEATURE_45_BIT_BUFFER_SIZE               GFX125
#define FEATURE_UNWRAPPED_BUFFER_OFFSETS         GFX125 /* the offsets are summed in more than 32 bits */
#define FEATURE_NO_CONSTANT_SCALAR_OFFSET        GFX12
#define FEATURE_PACKED_D16                       (GFX9 | RDNA)
#define FEATURE_IMAGE_DIMENSION_FIELD            RDNA
/* An access without a sampler has no bit for unnormalised coordinates: */
#define FEATURE_UNSAMPLED_IMAGE_ENCODING         GFX12

/* Caches. */
#define FEATURE_SCOPE_BITS                       (GFX942 | GFX950) /* sc0 and sc1 */
#define FEATURE_SCOPE_FIELD                      GFX12
#define FEATURE_TEMPORAL_HINTS                   GFX12
#define FEATURE_SYSTEM_COHERENCE_BIT             (GFX90A | GFX942 | GFX950) /* scc or sc1 */
#define FEATURE_DLC_BIT                          RDNA
#define FEATURE_DLC_BYPASSES_L1                  GFX10
#define FEATURE_DLC_AVOIDS_ALLOCATION            GFX11 /* in the last cache */
#define FEATURE_SLC_STREAMS_LOADS                RDNA /* a non-temporal load needs no glc, and a store does */
/* A release to the system must write the L2 cache back: */
#define FEATURE_SYSTEM_WRITE_BACK                (GFX90A | GFX942 | GFX950 | GFX12)
/* So must one to the agent, which has several: */
#define FEATURE_AGENT_WRITE_BACK                 (GFX942 | GFX950 | GFX125)
#define FEATURE_UNSCOPED_L2_OPERATIONS           GFX90A /* buffer_wbl2 takes no scope, and buffer_invl2 invalidates */
#define FEATURE_UNORDERED_UNIT_RELEASES          RDNA /* a release must wait even if the work-group shares one cache */
#define FEATURE_UNORDERED_UNIT_ACQUIRES          GFX125 /* so must an acquire */

/* Counters. */
#define FEATURE_COUNTER_FOR_STORES               RDNA
#define FEATURE_WAIT_FOR_EACH_COUNTER            GFX12 /* s_wait_loadcnt and its kin, in place of s_waitcnt */
#define FEATURE_COPY_COUNTERS                    GFX125
#define FEATURE_REPLAY_COUNTER                   GFX125
#define FEATURE_6_BIT_LOAD_COUNTER               (GFX9 | RDNA) /* elsewhere it has 4 */
#define FEATURE_6_BIT_LDS_COUNTER                RDNA
#define FEATURE_UNORDERED_FLAT                   GCN
#define FEATURE_ORDERED_LOAD_RESULTS             (GCN | GFX10 | GFX11) /* loads write their registers in order */
#define FEATURE_STORES_READ_LATE                 GFX6
#define FEATURE_BARRIER_NEEDS_IDLE_COUNTERS      (GFX6 | GFX7 | GFX8 | GFX900 | GFX906 | GFX908)
#define FEATURE_SYSTEM_STORES_NEED_IDLE_COUNTERS GFX120
#define FEATURE_OVERTAKEN_CACHE_OPERATIONS       GFX125 /* accesses may overtake a write-back or an invalidation */
#define FEATURE_VECTOR_ACCESSES_REPLAY_TOGETHER  GCN
#define FEATURE_64_BIT_CYCLE_COUNTER             GFX12 /* in two hardware registers */

/* Timing. */
#define FEATURE_ISSUES_EVERY_CYCLE               RDNA
#define FEATURE_MASK_LATENCY                     (GFX942 | GFX950 | RDNA)
#define FEATURE_FAST_COMPARE_TO_EXEC             (RDNA & ~GFX101)
#define FEATURE_MATRIX_PIPE                      (FEATURE_AGPRS | GFX125) /* vector arithmetic runs beside it */
#define FEATURE_MFMA_BLOCKS_PACKED               (GFX942 | GFX950) /* but for packed and transcendental arithmetic */
#define FEATURE_CLAUSES                          RDNA
#define FEATURE_STORE_CLAUSES                    (GFX11 | GFX12)
#define FEATURE_VGPR_RELEASE                     (GFX11 | GFX120) /* a wave can give them up before its stores end */
#define FEATURE_DELAY_HINTS                      (GFX11 | GFX12)

/* Hazards and faults. Those that pass with distance are rows of machine/finish/distances.c. */
/* Only vector arithmetic puts distance between two instructions: */
#define FEATURE_DISTANCE_IN_VALU                 (GFX11 | GFX12)
/* A memory instruction waits for all results of vector arithmetic: */
#define FEATURE_MEMORY_DRAINS_VALU               GFX11
#define FEATURE_INTERLOCK_GAPS                   RDNA /* it has some of the hazards of machine/finish/interlocks.c */
#define FEATURE_LATE_SCALAR_READ_HAZARD          GFX101
#define FEATURE_EXEC_WRITE_HAZARD                GFX101
#define FEATURE_LDS_BRANCH_HAZARD                GFX101
#define FEATURE_MASK_WRITE_HAZARD                GFX11 /* in wave64 */
#define FEATURE_SCALAR_READ_HAZARD               GFX120
#define FEATURE_DPP_NEEDS_DISTANCE               (GFX8 | GFX9) /* from the write of its source */
#define FEATURE_SCALAR_SOURCE_HAZARDS            GCN /* vector arithmetic may read an SGPR, VCC or EXEC too soon */
#define FEATURE_PARTIAL_WRITE_HAZARD             (GFX942 | GFX950)
#define FEATURE_STATUS_READ_HAZARD               GFX120
/* MODE, the status registers and the scratch base have no interlock: */
#define FEATURE_UNGUARDED_STATE                  GFX125
#define FEATURE_SCALAR_WRITE_HAZARD              GFX6 /* a scalar load may miss what the scalar unit has just written */
#define FEATURE_MFMA_ONLY_IN_AGPRS               GFX908
#define FEATURE_UNPIPELINED_MFMA                 GFX90A /* all but the f64 kinds take the same distances */
#define FEATURE_LONGER_MFMA                      GFX950
#define FEATURE_WMMA_BESIDE_VALU                 GFX125 /* vector arithmetic runs while a WMMA does */
#define FEATURE_COLD_START_FAULT                 GFX125 /* a kernel must start with a prefetch */
#define FEATURE_STALE_VCCZ                       GCN
#define FEATURE_SCALAR_LOADS_CORRUPT_VCCZ        (GFX6 | GFX7)
#define FEATURE_FREXP_FAULT                      GFX6 /* v_frexp_* gives nonsense for infinity and NaN */
/* The amount of a 64-bit shift may not be in the wave's last VGPR: */
#define FEATURE_LAST_VGPR_SHIFT_FAULT            GFX90A
#define FEATURE_WIDE_MULTIPLY_ADD_FAULT          GFX110 /* the result of v_mad_u64_u32 may not overlap a source */
#define FEATURE_FP8_CONVERSION_NEEDS_SDWA        GFX942 /* the plain form is unreliable */
#define FEATURE_MISALIGNED_LDS_FAULT             GFX101 /* outside CU mode */
#define FEATURE_SCRATCH_CARRY_FAULT              GFX11
#define FEATURE_BRANCH_OFFSET_BUG                GFX101
#define FEATURE_TRAP_MAY_BE_IGNORED              GFX110 /* in a privileged wave */
#define FEATURE_SHORT_PROGRAM_COUNTER            GFX120 /* s_getpc_b64 does not extend its 48 bits */
#define FEATURE_SIXTEEN_ENTRY_SGPRS              GFX110 /* a wave32 kernel must be given at least so many */

/* The start of a kernel, and its descriptor. */
#define FEATURE_PACKED_WORK_ITEM_IDS             (GFX90A | GFX942 | GFX950 | GFX11 | GFX12)
#define FEATURE_GROUP_IDS_IN_TTMPS               GFX12
#define FEATURE_ARGUMENT_PRELOAD                 (GFX90A | GFX942 | GFX950 | GFX125)
#define FEATURE_OPTIONAL_PRELOADING              (GFX90A | GFX942 | GFX950) /* older firmware does not preload */
#define FEATURE_32_USER_SGPRS                    GFX125
#define FEATURE_TRAP_FINDS_QUEUE                 (GFX9 | RDNA)
/* Hull and geometry shaders run together with the stage before: */
#define FEATURE_MERGED_SHADERS                   (GFX9 | RDNA)
#define FEATURE_ORDER_AND_PROGRESS_MODES         RDNA
#define FEATURE_6_BIT_PREFETCH_SIZE              GFX11
#define FEATURE_8_BIT_PREFETCH_SIZE              GFX12
#define FEATURE_FINE_SCRATCH_SIZE                (GFX11 | GFX12) /* it is counted in 256 bytes, and not in 1,024 */
#define FEATURE_18_BIT_SCRATCH_SIZE              GFX12
/* A pixel shader's LDS is counted in blocks of twice the size: */
#define FEATURE_COARSE_PIXEL_LDS                 (GFX11 | GFX12)
#define FEATURE_128_BYTE_CODE_LINES              (GFX11 | GFX12)
/* The code is padded with s_nop, since it is prefetched: */
#define FEATURE_NOP_CODE_END                     (GFX90A | GFX942 | GFX950)
// clang-format on
