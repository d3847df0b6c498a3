"""Functions with far more live values than registers, over many blocks."""

from pathlib import Path

from runner.tools import ROOT, run

START = """define amdgpu_kernel void @crowded(ptr addrspace(1) %out, i32 %seed) {attributes} {{
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %out, i32 %id
"""


def check(work: Path, expected: list[int], attributes: str, lines: list[str]) -> None:
    directives = f"; targets: gfx803 gfx942 gfx1100\n; run: out(i32, {expected}), i32(3), block=64\n"
    (work / "crowded.ll").write_text(
        directives + START.format(attributes=attributes) + "\n".join(lines) + "\nret void\n}\n"
    )
    run(ROOT / "tests/run", work / "crowded.ll")


def test_values_parked_across_branches(work: Path) -> None:
    """Too many values times blocks to list, so they are kept in memory between blocks."""
    count = 330
    lines = []
    for i in range(count):
        lines += [f"%p{i} = mul i32 %id, {i}", f"store volatile i32 %p{i}, ptr addrspace(1) %own"]
    for i in range(count):
        lines += [f"%c{i} = icmp ugt i32 %id, {i % 60}", f"br i1 %c{i}, label %t{i}, label %e{i}"]
        lines += [f"t{i}:", f"store volatile i32 {i}, ptr addrspace(1) %own", f"br label %e{i}", f"e{i}:"]
    lines += [f"%s{i} = sub i32 %p{i}, {f'%s{i - 1}' if i else '%seed'}" for i in range(count)]
    lines += [f"store volatile i32 %s{count - 1}, ptr addrspace(1) %own"]
    check(work, [3 + lane * count // 2 for lane in range(64)], "", lines)


def test_masks_that_need_more_lanes_than_guessed(work: Path) -> None:
    """Each level of nesting keeps a mask, and the vector values leave no register over for them."""
    depth, values = 300, 40
    lines = []
    for i in range(values):
        lines += [f"%p{i} = mul i32 %id, {i}", f"store volatile i32 %p{i}, ptr addrspace(1) %own"]
    for i in range(depth):
        lines += [f"%c{i} = icmp ugt i32 %id, {i // 5}", f"br i1 %c{i}, label %t{i}, label %e{i}", f"t{i}:"]
    for i in reversed(range(depth)):
        lines += [f"br label %e{i}", f"e{i}:", f"store volatile i32 {i}, ptr addrspace(1) %own"]
    lines += [f"%s{i} = sub i32 %p{i}, {f'%s{i - 1}' if i else '%seed'}" for i in range(values)]
    lines += [f"store volatile i32 %s{values - 1}, ptr addrspace(1) %own"]
    check(work, [3 + lane * values // 2 for lane in range(64)], '"amdgpu-num-vgpr"="32"', lines)
