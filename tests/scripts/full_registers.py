"""Code that fills every register it may have, so that each fallback of the allocator is needed."""

from pathlib import Path

from runner.tools import ROOT, run

TARGETS = "gfx600 gfx803 gfx900 gfx942 gfx1030 gfx1100 gfx1100/+wavefrontsize64 gfx1201 gfx1250"

# The kernel reaches it through a pointer, so it must keep the whole calling convention.
HOOK = """
define void @nothing() {
  ret void
}
@hook = addrspace(1) global ptr @nothing
"""
CALL_HOOK = ["%hook = load volatile ptr, ptr addrspace(1) @hook", "call void %hook()"]


def check(work: Path, targets: str, text: str) -> None:
    (work / "full.ll").write_text(f"; targets: {targets}\n{text}")
    run(ROOT / "tests/run", work / "full.ll")


def hold_scalars(count: int, between: list[str]) -> str:
    """Reads the uniform values 0 to count - 1 from %in, and after `between` makes %sum of them."""
    lines = []
    for i in range(count):
        lines += [
            f"%p{i} = getelementptr i32, ptr addrspace(1) %in, i32 {i}",
            f"%v{i} = load volatile i32, ptr addrspace(1) %p{i}",
            f"%u{i} = call i32 @llvm.amdgcn.readfirstlane(i32 %v{i})",
        ]
    lines += [*between, "%first = load volatile i32, ptr addrspace(1) %in"]
    lines += ["%s0 = call i32 @llvm.amdgcn.readfirstlane(i32 %first)"]
    for i in range(count):
        lines += [f"%m{i} = mul i32 %s{i}, 31", f"%s{i + 1} = xor i32 %m{i}, %u{i}"]
    return "\n".join([*lines, f"%sum = add i32 %s{count}, 0"])


def scalar_sum(count: int) -> int:
    total = 0
    for i in range(count):
        total = (total * 31 ^ i) % 2**32
    return total


def scalar_kernel(count: int, attributes: str, between: list[str], directives: str) -> str:
    return f"""
{directives}
; run: out(i32, [{scalar_sum(count)}]), data(i32, range({count})), block=5
define amdgpu_kernel void @scalars(ptr addrspace(1) %out, ptr addrspace(1) %in) {attributes} {{
{hold_scalars(count, between)}
store i32 %sum, ptr addrspace(1) %out
ret void
}}
"""


def test_scalars_cross_a_call_in_scattered_vgprs(work: Path) -> None:
    """A call keeps only eight VGPRs in a row, and a wave of 32 needs more."""
    check(work, TARGETS, HOOK + scalar_kernel(400, "", CALL_HOOK, "; lacks gfx1100: scratch_"))


def test_scalars_cross_a_call_in_memory(work: Path) -> None:
    """A call keeps none of the first 40 VGPRs."""
    directives = "; has: (scratch|buffer)_store\n; lacks: \\bv(2[4-9]|[3-9]\\d)\\b(?<!v31)"
    check(work, TARGETS, HOOK + scalar_kernel(150, '"amdgpu-num-vgpr"="12"', CALL_HOOK, directives))


def test_scalars_alone_bring_scratch_memory_into_use(work: Path) -> None:
    """No vector is spilled and nothing is called, but no VGPR survives the assembly."""
    clobbers = ",".join(f"~{{v{i}}}" for i in range(24))
    between = [f'call void asm sideeffect "", "{clobbers}"()']
    attributes = '"amdgpu-num-vgpr"="12" "amdgpu-num-sgpr"="32"'
    check(work, TARGETS, scalar_kernel(100, attributes, between, "; has: (scratch|buffer)_store"))


def test_scalars_beyond_the_reach_of_an_offset(work: Path) -> None:
    """A callee keeps them, and the SGPRs that it saves, above a large array."""
    between = ["store volatile i32 1, ptr addrspace(5) %array", *CALL_HOOK]
    check(
        work,
        TARGETS,
        f"""{HOOK}
define i32 @callee(ptr addrspace(1) %in) noinline convergent "amdgpu-num-vgpr"="12" {{
%array = alloca [1100 x i32], addrspace(5)
{hold_scalars(100, between)}
ret i32 %sum
}}
; run: out(i32, [{scalar_sum(100)}]), data(i32, range(100)), block=5
define amdgpu_kernel void @caller(ptr addrspace(1) %out, ptr addrspace(1) %in) {{
%sum = call i32 @callee(ptr addrspace(1) %in)
store i32 %sum, ptr addrspace(1) %out
ret void
}}
""",
    )


def test_callee_that_fills_its_vgprs_and_calls(work: Path) -> None:
    """It has no VGPR for its return address, and one more would keep the work-group from fitting."""
    check(
        work,
        TARGETS,
        f"""{HOOK}
define i32 @callee(ptr addrspace(1) %to, ptr addrspace(1) %from) noinline {{
%all = load volatile <260 x i32>, ptr addrspace(1) %from, align 16
store volatile <260 x i32> %all, ptr addrspace(1) %to, align 16
{" ".join(CALL_HOOK)}
%last = extractelement <260 x i32> %all, i32 259
ret i32 %last
}}
; file-lacks gfx803 gfx900: \\bv64\\b
; run: out(i32, [*range(260), 259]), data(i32, range(260))
define amdgpu_kernel void @caller(ptr addrspace(1) %out, ptr addrspace(1) %in) {{
%last = call i32 @callee(ptr addrspace(1) %out, ptr addrspace(1) %in)
%end = getelementptr i32, ptr addrspace(1) %out, i32 260
store i32 %last, ptr addrspace(1) %end
ret void
}}
""",
    )


def matrix_kernel(count: int, attributes: str, directives: str) -> str:
    """Each round adds 4 * (i + 1) to every word of accumulator i, which starts as i."""
    wide = "<32 x i32>"
    lines = ["entry:", "%id = call i32 @llvm.amdgcn.workitem.id.x()", "br label %loop", "loop:"]
    lines += ["%round = phi i32 [ 0, %entry ], [ %next, %loop ]"]
    lines += [f"%a{i} = phi {wide} [ splat (i32 {i}), %entry ], [ %b{i}, %loop ]" for i in range(count)]
    for i in range(count):
        factors = f"i32 {0x01010101}, i32 {0x01010101 * (i + 1)}"
        lines += [f"%b{i} = call {wide} @llvm.amdgcn.mfma.i32.32x32x4i8({factors}, {wide} %a{i}, i32 0, i32 0, i32 0)"]
    lines += ["%next = add i32 %round, 1", "%again = icmp ult i32 %next, %rounds"]
    lines += ["br i1 %again, label %loop, label %end", "end:"]
    for i in range(count):
        lines += [
            f"%c{i} = add {wide} %b{i}, {'%a0' if i == 0 else 'zeroinitializer'}",
            f"%p{i} = getelementptr [64 x {wide}], ptr addrspace(1) %out, i32 {i}, i32 %id",
            f"store {wide} %c{i}, ptr addrspace(1) %p{i}, align 16",
        ]
    body = "\n".join(lines)
    return f"""
{directives}
; run: out(i32, [13 * i + 12 + 8 * (i == 0) for i in range({count}) for _ in range(64 * 32)]), i32(3), block=64
define amdgpu_kernel void @matrices(ptr addrspace(1) %out, i32 %rounds) {attributes} {{
{body}
ret void
}}
"""


def test_more_accumulators_than_agprs(work: Path) -> None:
    attributes = '"amdgpu-flat-work-group-size"="64,64"'
    check(work, "gfx908 gfx90a gfx942", matrix_kernel(10, attributes, "; has gfx908: buffer_store"))


def test_matrix_operands_that_block_one_another(work: Path) -> None:
    for limit in (20, 34, 40, 48, 64):
        directives = f"; lacks gfx90a gfx950: \\b[va]{2 * limit}\\b"
        check(work, "gfx908 gfx90a gfx950", matrix_kernel(5, f'"amdgpu-num-vgpr"="{limit}"', directives))


def test_wide_scalar_load_under_a_limit(work: Path) -> None:
    """The address must stay out of the 16 registers that are loaded, and the convention takes eight more."""
    for limit in (24, 32, 40):
        check(
            work,
            "gfx803 gfx900 gfx942 gfx1100",
            f"""
@table = addrspace(4) constant [18 x i32] [{", ".join(f"i32 {7 * i}" for i in range(18))}]
; lacks: \\bs4[3-9]\\b
define void @callee(ptr addrspace(1) %out, ptr addrspace(4) inreg %other) noinline "amdgpu-num-sgpr"="{limit}" {{
%head = load <3 x i32>, ptr addrspace(4) %other, align 16
%rest = getelementptr i32, ptr addrspace(1) %out, i32 3
call void @llvm.memcpy(ptr addrspace(1) align 4 %rest, ptr addrspace(4) align 16 @table, i64 72, i1 false)
store <3 x i32> %head, ptr addrspace(1) %out, align 4
ret void
}}
; run: out(i32, [0, 7, 14, *range(0, 126, 7)])
define amdgpu_kernel void @caller(ptr addrspace(1) %out) {{
call void @callee(ptr addrspace(1) %out, ptr addrspace(4) inreg @table)
ret void
}}
""",
        )


def test_tied_operand_keeps_clear_of_a_named_result(work: Path) -> None:
    """Wherever the pair would go by itself, one of these results is named there."""
    for named in range(8):
        check(
            work,
            "gfx900 gfx1100",
            f"""
; run: out(i32, [5, 6, 9]), data(i32, [5, 6])
define amdgpu_kernel void @tied(ptr addrspace(1) %out, ptr addrspace(1) %in) {{
%pair = load volatile i64, ptr addrspace(1) %in
%both = call {{ i64, i32 }} asm "v_mov_b32 $1, 9", "=v,={{v{named}}},0"(i64 %pair)
%same = extractvalue {{ i64, i32 }} %both, 0
%nine = extractvalue {{ i64, i32 }} %both, 1
%end = getelementptr i32, ptr addrspace(1) %out, i32 2
store volatile i64 %same, ptr addrspace(1) %out
store volatile i32 %nine, ptr addrspace(1) %end
ret void
}}
""",
        )


def test_assembly_that_clobbers_every_vector_register(work: Path) -> None:
    """The accumulator must wait in memory, and on gfx908 it gets there through a VGPR that the assembly names too."""
    clobbers = ",".join(f"~{{{kind}{i}}}" for kind in "va" for i in range(256))
    attributes = '"amdgpu-flat-work-group-size"="1,64" "amdgpu-num-vgpr"="48"'
    check(
        work,
        "gfx908 gfx90a gfx942",
        f"""
; lacks: v256
; run: out(i32, [77])
define amdgpu_kernel void @clobbers(ptr addrspace(1) %out) {attributes} {{
%kept = call i32 asm sideeffect "v_accvgpr_write_b32 $0, $1", "=a,v"(i32 77)
call void asm sideeffect "v_accvgpr_write_b32 a0, 0", "{clobbers}"()
%back = call i32 asm sideeffect "v_accvgpr_read_b32 $0, $1", "={{v255}},a"(i32 %kept)
store i32 %back, ptr addrspace(1) %out
ret void
}}
""",
    )


def test_all_vgprs_of_gfx1250(work: Path) -> None:
    """900 values stay in registers, and pass through each kind of instruction that has a field for one."""
    count = 900
    lines = [
        "%id = call i32 @llvm.amdgcn.workitem.id.x()",
        "%cell = getelementptr i32, ptr addrspace(3) @cells, i32 %id",
    ]
    for i in range(count):
        lines += [f"%p{i} = getelementptr i32, ptr addrspace(1) %in, i32 {i}"]
        lines += [f"%v{i} = load volatile i32, ptr addrspace(1) %p{i}"]
    lines += ["%s0 = load volatile i32, ptr addrspace(1) %in"]
    for i in range(count):
        lines += [
            f"store volatile i32 %v{i}, ptr addrspace(3) %cell",
            f"%u{i} = load volatile i32, ptr addrspace(3) %cell",
        ]
        lines += [f"%m{i} = mul i32 %s{i}, 31", f"%s{i + 1} = xor i32 %m{i}, %u{i}"]
    body = "\n".join(lines)
    text = f"""
@cells = addrspace(3) global [32 x i32] poison
; has: s_set_vgpr_msb
; lacks: scratch_
; run: out(i32, [{scalar_sum(count)}]), data(i32, range({count})), block=5
define amdgpu_kernel void @many(ptr addrspace(1) %out, ptr addrspace(1) %in) "amdgpu-flat-work-group-size"="1,32" {{
{body}
store i32 %s{count}, ptr addrspace(1) %out
ret void
}}
"""
    check(work, "gfx1250", text)
