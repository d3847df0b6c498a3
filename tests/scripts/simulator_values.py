"""The simulator computes what the manuals say, above all for instructions and modes that compilers seldom reach."""

import math
import random
import struct

from runner.assembly import Snippet, simulate
from runner.tools import HSA, SIMULATOR, require, run

NAN, SIGNALLING, INFINITY, NEGATIVE = 0x7FC00000, 0x7F800001, 0x7F800000, 0x80000000
FLUSH, GRAPHICS, UPWARD = "float_denorm_mode_32 0", "ieee_mode 0; float_denorm_mode_32 0", "float_round_mode_32 1"

# Targets, code, v4 onwards (and s4 to s7), the expected v8 onwards, and any settings. v8 starts as 0xaaaabbbb.
SCALAR = [
    ("gfx900", "s_bfe_i32 s4, s4, s5; v_mov_b32 v8, s4", [0xF00, 0x40008], [-1]),
    ("gfx900", "s_bfe_u64 s[4:5], s[4:5], s6; v_mov_b32 v8, s4", [NEGATIVE, 5, 0x3001F], [3]),
    ("gfx900", "s_absdiff_i32 s4, s4, s5; v_mov_b32 v8, s4", [NEGATIVE, 1], [0x7FFFFFFF]),
    ("gfx900", "s_add_i32 s4, s4, s5; v_mov_b32 v8, src_scc", [0x7FFFFFFF, 1], [1]),
    ("gfx900", "s_add_u32 s4, s4, s5; v_mov_b32 v8, src_scc", [0x7FFFFFFF, 1], [0]),
    ("gfx900", "s_lshl2_add_u32 s4, s4, s5; s_addc_u32 s4, s4, 0; v_mov_b32 v8, s4", [0x40000001, 1], [6]),
    ("gfx900", "s_wqm_b32 s4, s4; s_quadmask_b32 s5, s4; v_mov_b32 v8, s4; v_mov_b32 v9, s5", [0x201], [0xF0F, 5]),
    ("gfx900", "s_bitreplicate_b64_b32 s[4:5], s4; v_mov_b32 v8, s4; v_mov_b32 v9, s5", [0x10005], [0x33, 3]),
    ("gfx900", "s_flbit_i32_i64 s4, s[4:5]; v_mov_b32 v8, s4", [0x7FFFFFFF, -1], [32]),
    ("gfx900", "s_cmpk_lt_u32 s4, 0x8000; v_mov_b32 v8, src_scc", [0x10000], [0]),
    ("gfx900", "s_mov_b32 m0, 2; s_movrels_b32 s4, s4; v_mov_b32 v8, s4", [1, 2, 3], [3]),
    ("gfx1100", "s_or_not0_saveexec_b32 s5, s4; v_mov_b32 v8, exec_lo; v_mov_b32 v9, s5", [-1], [1, 1]),
    ("gfx1201", "s_cvt_hi_f32_f16 s4, s4; s_fmac_f32 s4, s5, s5; v_mov_b32 v8, s4", [0x40003C00, 3.0], [11.0]),
    ("gfx1201", "s_trunc_f32 s4, s4; v_s_rcp_f32 s4, s4; v_mov_b32 v8, s4", [-4.5], [-0.25]),
]

INTEGER = [
    ("gfx900", "v_perm_b32 v8, v4, v5, v6", [0x01020304, 0x80000607, 0x0D0C0904], [0xFF00FF04]),
    ("gfx900", "v_alignbyte_b32 v8, v4, v5, v6", [0x11223344, 0x55667788, 5], [0x44556677]),
    ("gfx900", "v_bfe_i32 v8, v4, v5, v6", [NEGATIVE, 30, 8], [-2]),
    ("gfx900", "v_lerp_u8 v8, v4, v5, v6", [0xFF010100, 0xFF020200, 0x00000100], [0xFF010200]),
    ("gfx900", "v_msad_u8 v8, v4, v5, v6", [0x09050001, 0x00020300, 10], [16]),
    ("gfx900", "v_qsad_pk_u16_u8 v[8:9], v[4:5], v6, 0", [0x04030201, 0x070605, 0], [0xE000A, 0x160012]),
    ("gfx900", "v_mul_hi_i32_i24 v8, v4, v5", [0x800000, 0x7FFFFF], [0xFFFFC000]),
    ("gfx900", "v_mad_i32_i16 v8, v4, v5, v6 op_sel:[1,0,0,0] clamp", [NEGATIVE, 2, -0x7FFFFFFF], [NEGATIVE]),
    ("gfx900", "v_mad_i64_i32 v[8:9], vcc, v4, v5, 1", [-2, 3], [-5, -1]),
    ("gfx803", "v_sub_u32_e64 v8, s[4:5], v4, v5 clamp", [1, 2], [0]),
    ("gfx900", "v_pk_sub_i16 v8, v4, v5 op_sel:[0,1] op_sel_hi:[1,0] clamp", [0x80000005, 0x00020001], [0x80000003]),
    ("gfx900", "v_add_u16 v8, v4, v5", [0x1FFFF, 2], [1]),
    ("gfx1030", "v_add_nc_u16 v8, v4, v5", [0x1FFFF, 2], [0xAAAA0001]),
    ("gfx900", "v_sat_pk_u8_i16 v8, v4", [0x0100FFFF], [0xFF00]),
    (
        "gfx900",
        "v_add_u32_sdwa v8, sext(v4), v5 dst_sel:BYTE_2 src0_sel:BYTE_1 src1_sel:WORD_1",
        [0xFF00, 0x30000],
        [0xAA02BBBB],
    ),
    ("gfx900", "v_mov_b32_sdwa v8, v4 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT", [0x80], [0xFFFF8000]),
    ("gfx950", "v_bitop3_b32 v8, v4, v5, v6 bitop3:0xca", [0xF0, 0xCC, 0xAA], [0xCA]),
    ("gfx950", "v_ashr_pk_i8_i32 v8, v4, v5, v6", [-4000, 40, 2], [0xAAAA0A80]),
    ("gfx1100", "v_maxmin_i32 v8, v4, v5, v6", [-5, -9, -7], [-7]),
    ("gfx1100", "v_dot4_i32_iu8 v8, v4, v5, v6 neg_lo:[1,0,0]", [0x02FF, 0x03FF, 1], [-248]),
    ("gfx1100/true16", "v_swap_b16 v8.h, v4.l; v_mov_b32 v9, v4", [0x11112222], [0x2222BBBB, 0x1111AAAA]),
    ("gfx1100", "s_mov_b32 m0, 1; v_movreld_b32 v8, v4; v_movrels_b32 v8, v4", [7, 9], [9, 7]),
    ("gfx942", "s_set_gpr_idx_on s4, gpr_idx(SRC0); v_mov_b32 v8, v4; s_set_gpr_idx_off", [2, 0, 6], [6]),
    ("gfx942", "v_pk_mov_b32 v[8:9], v[4:5], v[6:7] op_sel:[1,0]", [1, 2, 3, 4], [2, 3]),
    ("gfx1100", "v_dual_mov_b32 v4, v5 :: v_dual_add_nc_u32 v9, v4, v4; v_mov_b32 v8, v4", [1, 5], [5, 2]),
    ("gfx1250", "v_add_min_i32 v8, v4, v5, v6", [NEGATIVE, -1, 0], [NEGATIVE]),
    (
        "gfx1250",
        "s_set_vgpr_msb 0x40; v_mov_b32 v4, v5; s_set_vgpr_msb 1; v_add_nc_u32 v8, v4, v4; s_set_vgpr_msb 0",
        [1, 20],
        [21],
        "next_free_vgpr 272",
    ),
]

FLOAT = [
    ("gfx900", "v_mul_f32 v8, v4, v5", [-1e-38, 0.5], [NEGATIVE], FLUSH),
    ("gfx900", "v_mad_f32 v8, v4, v5, 0", [1, 1.0], [0]),
    ("gfx900", "v_add_f32 v8, v4, v5", [1.0, 1e-30], [0x3F800001], UPWARD),
    ("gfx1100", "s_round_mode 0xc; v_cvt_f16_f32 v8, v4", [1e9], [0xAAAA7BFF]),
    ("gfx900", "v_cvt_f16_f32 v8, v4", [2.0**-25 * 1.5], [1]),
    ("gfx900", "v_max_f32 v8, v4, v5", [SIGNALLING, 1.0], [0x7FC00001]),
    ("gfx900", "v_max_f32 v8, v4, v5", [SIGNALLING, 1.0], [1.0], GRAPHICS),
    ("gfx1201", "v_max_num_f32 v8, v4, v5; v_maximum_f32 v9, v5, v6", [SIGNALLING, 1.0, NAN], [1.0, NAN]),
    ("gfx900", "v_min_f32 v8, v4, v5; v_med3_f32 v9, v6, 2.0, 4.0", [0, NEGATIVE, NAN], [NEGATIVE, 2.0]),
    ("gfx803", "v_max_f32 v8, v4, v4", [1], [1], FLUSH),
    ("gfx900", "v_max_f32 v8, v4, v4", [1], [0], FLUSH),
    ("gfx900", "v_add_f32 v8, v4, v5 mul:4", [1.0, 2.0], [3.0], FLUSH),
    ("gfx900", "v_add_f32 v8, v4, v5 mul:4; v_mul_f32 v9, v4, v6 div:2", [1.0, 2.0, NEGATIVE], [12.0, 0], GRAPHICS),
    ("gfx1201", "v_add_f32 v8, v4, v5 div:2", [1.0, 2.0], [1.5]),
    ("gfx900", "v_add_f32 v8, v4, v4 clamp; v_add_f32 v9, -|v5|, 4.0 clamp", [NAN, 2.0], [0, 1.0]),
    ("gfx900", "v_add_f32 v8, v4, v4 clamp", [NAN], [NAN], "dx10_clamp 0"),
    ("gfx1100", "v_mul_dx9_zero_f32 v8, v4, v5; v_fma_dx9_zero_f32 v9, v4, v5, v4", [NEGATIVE, INFINITY], [0, 0]),
    ("gfx900", "v_fract_f32 v8, v4; v_rndne_f32 v9, v5", [-1e-30, -2.5], [0x3F7FFFFF, -2.0]),
    ("gfx900", "v_frexp_mant_f32 v8, v4; v_frexp_exp_i32_f32 v9, v4", [1], [0.5, -148]),
    ("gfx900", "v_sin_f32 v8, v4; v_cos_f32 v9, v5", [0.75, 0.25], [-1.0, 0]),
    ("gfx900", "v_rcp_f32 v8, v4; v_cvt_i32_f32 v9, v5", [1, -1e20], [INFINITY, NEGATIVE]),
    ("gfx900", "v_cubeid_f32 v8, v4, v5, v6; v_cubetc_f32 v9, v4, v5, v6", [1.0, -3.0, 2.0], [3.0, -2.0]),
    (
        "gfx900",
        "v_cvt_pkrtz_f16_f32 v8, v4, v5; v_cvt_pknorm_i16_f32 v9, v4, v5",
        [1e9, -0.5],
        [0xB8007BFF, 0xC0007FFF],
    ),
    ("gfx1100", "v_fma_mixhi_f16 v8, v4, v5, -v4 op_sel:[1,0,0] op_sel_hi:[1,0,1]", [0x40003C00, 3.0], [0x4500BBBB]),
    ("gfx942", "v_pk_mul_f32 v[8:9], v[4:5], s[6:7] neg_hi:[1,0]", [2.0, 3.0, 4.0, 5.0], [8.0, -15.0]),
    ("gfx1250", "v_pk_mul_f32 v[8:9], v[4:5], s[6:7] op_sel_hi:[1,0]", [2.0, 3.0, 4.0, 5.0], [8.0, 12.0]),
    ("gfx1250", "v_pk_fma_bf16 v8, v4, v4, v5", [0x3F883F88, 0x00010000], [0x3F913F90]),
    ("gfx942", "v_cvt_pk_fp8_f32 v8, v4, v5 op_sel:[0,0,1]", [1.0, -240.0], [0xFF40BBBB]),
    ("gfx950", "v_cvt_pk_fp8_f32 v8, v4, v5", [1.0, -448.0], [0xAAAAFE38]),
    ("gfx1201", "v_cvt_f32_bf8 v8, v4 byte_sel:2; v_cvt_f32_fp8 v9, v4", [0x7C0001], [INFINITY, 2.0**-9]),
    ("gfx1201", "v_cvt_sr_fp8_f32 v8, v4, v5 byte_sel:1; v_cvt_sr_fp8_f32 v8, v4, v6", [1.03125, -1, 0], [0xAAAA3938]),
    ("gfx950", "v_cvt_scalef32_pk_f32_fp4 v[8:9], v4, v5 op_sel:[1,0,0]", [0xF100, 4.0], [2.0, -24.0]),
    ("gfx950", "v_cvt_scalef32_pk_fp4_f32 v8, v4, v5, v6 op_sel:[0,0,1,0]", [6.0, -100.0, 4.0], [0xAAAAF3BB]),
]

MEMORY = [
    ("gfx1100", "ds_write_b32 v1, v4; ds_dec_u32 v1, v5; ds_rsub_u32 v1, v6; ds_read_b32 v8, v1", [0, 7, 10], [3]),
    ("gfx900", "ds_write_b32 v1, v4; ds_cmpst_b32 v1, v4, v5; ds_read_b32 v8, v1", [1, 2], [2]),
    ("gfx1100", "ds_write_b32 v1, v4; ds_cmpstore_b32 v1, v5, v4; ds_read_b32 v8, v1", [1, 2], [2]),
    ("gfx942", "ds_write_b32 v1, v4; ds_pk_add_f16 v1, v4; ds_read_b32 v8, v1", [0x40003C00], [0x44004000]),
    ("gfx1100", "ds_write_b32 v1, v4; ds_read_i8_d16_hi v8, v1", [0x80], [0xFF80BBBB]),
    ("gfx942", "ds_write_b32 v1, v4; ds_read_u16_d16 v8, v1", [0x1234], [0x1234]),
    ("gfx942 gfx1100 gfx1250", "buffer_load_dwordx2 v[8:9], v4, s[8:11], s5 offen", [4092, 0], [1023, 0]),
    ("gfx1100", "buffer_load_dword v8, v4, s[8:11], s5 offen", [4092, 4], [0]),
    ("gfx1201", "s_load_i8 s4, s[2:3], 0x200; s_wait_kmcnt 0; v_mov_b32 v8, s4", [], [-128]),
    ("gfx1250", "global_load_b64 v[8:9], v4, s[2:3] scale_offset", [3], [6, 7]),
]

# Targets, code, and v8 in a lane. v0 is the lane's number, and v8 starts as 99.
LANES = [
    ("gfx900", "v_mov_b32_dpp v8, v0 row_shr:2", lambda lane: lane - 2 if lane % 16 >= 2 else 99),
    ("gfx900", "v_mov_b32_dpp v8, v0 wave_shl:1 bound_ctrl:1", lambda lane: (lane + 1) % 64),
    ("gfx900", "v_mov_b32_dpp v8, v0 row_bcast:15 row_mask:0xa", lambda lane: lane // 16 * 16 - 1 if lane & 16 else 99),
    ("gfx1100", "v_mov_b32_dpp v8, v0 row_xmask:5 bank_mask:3", lambda lane: 99 if lane & 8 else lane ^ 5),
    ("gfx1100", "v_mov_b32_dpp v8, v0 dpp8:[7,6,5,4,3,2,1,0]", lambda lane: lane ^ 7),
    ("gfx1100", "v_permlanex16_b32 v8, v0, -1, 0", lambda lane: (lane & 48 ^ 16) + (0 if lane & 8 else 15)),
    ("gfx1100/64", "v_permlane64_b32 v8, v0", lambda lane: lane ^ 32),
    ("gfx950", "v_mov_b32 v4, v0; v_permlane32_swap_b32 v8, v4", lambda lane: lane - 32 if lane >= 32 else 99),
    ("gfx1250", "v_permlane_down_b32 v8, v0, 3, 8", lambda lane: lane + 3 if lane % 8 < 5 else lane),
    ("gfx900", "ds_swizzle_b32 v8, v0 offset:swizzle(REVERSE,8)", lambda lane: lane ^ 7),
    ("gfx900", "ds_permute_b32 v8, v1, v0 offset:4", lambda lane: (lane - 1) % 64),
    ("gfx1100/64", "ds_bpermute_b32 v8, v1, v0 offset:4", lambda lane: lane & 32 | (lane + 1) % 32),
    (
        "gfx900",
        "v_mbcnt_lo_u32_b32 v8, 5, 0; v_mbcnt_hi_u32_b32 v8, 1, v8",
        lambda lane: (lane > 0) + (lane > 2) + (lane > 32),
    ),
    ("gfx1100", "v_cmpx_gt_u32 3, v0; v_mov_b32 v8, 1; s_mov_b32 exec_lo, -1", lambda lane: 1 if lane < 3 else 99),
]

UNCHECKED = "--no-check=wait,hazard"


def bits_of(value):
    return struct.unpack("<I", struct.pack("<f", value))[0] if isinstance(value, float) else value % 2**32


def store(*registers, spacing=4):
    return "; ".join(
        f"buffer_store_dword v{n}, v1, s[8:11], s7 offen offset:{i * spacing}" for i, n in enumerate(registers)
    )


def check_lane_zero(work, rows):
    cases, snippets = [(target, *row[1:]) for row in rows for target in row[0].split()], []
    for target, code, inputs, _, *settings in cases:
        setup = "".join(
            f"s_mov_b32 s{n}, {bits_of(value)}; v_mov_b32 v{n}, s{n}; " for n, value in enumerate(inputs, 4)
        )
        text = f"{setup}v_mov_b32 v8, 0xaaaabbbb; {code}; s_mov_b32 s7, 0; {store(8, 9)}"
        snippets.append(Snippet(target, text, *settings))
    problems = [
        f"{target}: {code}: {[hex(word) for word in outcome.words[:2]]} {outcome.result.stderr}"
        for (target, code, _, expected, *_), outcome in zip(
            cases, simulate(work, snippets, UNCHECKED, block=1), strict=True
        )
        if outcome.words[: len(expected)] != [bits_of(value) for value in expected]
    ]
    require(not problems, "\n".join(problems))


def test_scalar_operations(work):
    check_lane_zero(work, SCALAR)


def test_integer_operations(work):
    check_lane_zero(work, INTEGER)


def test_float_operations_and_modes(work):
    check_lane_zero(work, FLOAT)


def test_memory_operations(work):
    check_lane_zero(work, MEMORY)


def test_lane_operations(work):
    snippets = [Snippet(target, f"v_mov_b32 v8, 99; {code}; {store(8)}") for target, code, _ in LANES]
    for (_, code, value), outcome in zip(LANES, simulate(work, snippets, UNCHECKED), strict=True):
        require(outcome.words[:64] == [value(lane) for lane in range(64)], f"{code}: {outcome.words[:64]}")


def mfma_result_place(size, blocks, block, row, column):
    """The item and the lane, by the formula of the CDNA manuals."""
    blocks_per_item = math.ceil(64 / (size * size // 4))
    rows_per_item = 64 // blocks_per_item // size
    row_groups = size // (4 * rows_per_item)
    item = row % 4 + 4 * (row // (4 * rows_per_item) + row_groups * (block // blocks_per_item))
    return item, column + size * (row // 4 % rows_per_item + rows_per_item * (block % min(blocks, blocks_per_item)))


def test_mfma_layouts(work):
    """In each lane A is the lane's number, and B is that plus 100."""
    factors = "v_cvt_f32_u32 v4, v0; v_add_f32 v5, 100.0, v4"
    for name, size, depth, blocks in (("4x4x1_16b", 4, 1, 16), ("16x16x1_4b", 16, 1, 4), ("32x32x2", 32, 2, 1)):
        registers = range(8, 8 + size * size * blocks // 64)
        text = f"{factors}; v_mfma_f32_{name}_f32 v[8:{registers[-1]}], v4, v5, 1.0; {store(*registers, spacing=256)}"
        [outcome] = simulate(work, [Snippet("gfx942", text)], UNCHECKED)
        for block, row, column in ((b, i, j) for b in range(blocks) for i in range(size) for j in range(size)):
            first_lanes = [size * (block + blocks * k) for k in range(depth)]
            expected = 1.0 + sum((first + row) * (first + column + 100) for first in first_lanes)
            item, lane = mfma_result_place(size, blocks, block, row, column)
            require(outcome.words[64 * item + lane] == bits_of(expected), f"{name}: {block}, {row}, {column}")


def test_sparse_mfma(work):
    """A holds ones at k = 1 and 3 of every four, and B holds its k % 16 + 1."""
    rows_of_b = "; ".join(f"v_mov_b32 v{12 + n}, {0x04030201 + 0x04040404 * n}" for n in range(4))
    text = f"v_mov_b32 v4, 0x01010101; v_mov_b32 v5, v4; v_mov_b32 v6, 0xdddd0000; {rows_of_b};"
    text += f"v_smfmac_i32_16x16x64_i8 v[8:11], v[4:5], v[12:15], v6 abid:1; {store(8)}"
    [outcome] = simulate(work, [Snippet("gfx942", text)], UNCHECKED)
    require(outcome.words[:64] == [4 * sum(range(2, 17, 2))] * 64, str(outcome.words[:64]))


DIVISION = """
define amdgpu_kernel void @divide(ptr addrspace(1) %pairs) {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %at = getelementptr <2 x TYPE>, ptr addrspace(1) %pairs, i32 %group
  %pair = load volatile <2 x TYPE>, ptr addrspace(1) %at
  %a = extractelement <2 x TYPE> %pair, i32 0
  %b = extractelement <2 x TYPE> %pair, i32 1
  %quotient = fdiv TYPE %a, %b
  store TYPE %quotient, ptr addrspace(1) %at
  ret void
}
"""


def rounded(code, value):
    try:
        return struct.pack(code, value)
    except OverflowError:
        return struct.pack(code, math.copysign(math.inf, value))


def test_llc_divides_exactly(work):
    """v_div_scale, v_div_fmas and v_div_fixup together, at the ends of the range."""
    generator = random.Random(1)
    for name, code, bias, digits in (("float", "f", 127, 24), ("double", "d", 1023, 53)):
        centres = (-bias - digits // 2, -bias + digits, -bias // 4, 0, bias - digits, bias - 2)
        exponents = [generator.choice(centres) + generator.randint(-digits // 2 + 2, 2) for _ in range(4000)]
        data = b"".join(rounded(code, math.ldexp(generator.uniform(1, 1.99), exponent)) for exponent in exponents)
        (work / "in").write_bytes(data)
        run(
            "llc-22",
            f"-mtriple={HSA}",
            "-mcpu=gfx942",
            "-filetype=obj",
            "-o",
            work / "o",
            input=DIVISION.replace("TYPE", name),
        )
        run("ld.lld-22", "-shared", work / "o", "-o", work / "code")
        run(SIMULATOR, work / "code", "divide", "--groups", 2000, "--block", 1, f"buf:{work / 'in'}:{work / 'out'}")
        inputs, outputs = memoryview(data).cast(code), memoryview((work / "out").read_bytes()).cast(code)
        for a, b, quotient in zip(inputs[::2], inputs[1::2], outputs[::2], strict=True):
            require(rounded(code, quotient) == rounded(code, a / b), f"{a.hex()} / {b.hex()} gave {quotient.hex()}")
