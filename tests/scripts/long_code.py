"""Code that is too long for a branch to span."""

from pathlib import Path

from runner.tools import ROOT, run


def test_branches_beyond_16_bits(work: Path) -> None:
    """A loop with a forward branch, both over 70,000 words."""
    padding = "v_nop\\0A" * 70_000
    (work / "far.ll").write_text(f"""
; targets: gfx900 gfx1010 gfx1201
; run: out(i32, [3]), i32(2)
define amdgpu_kernel void @far(ptr addrspace(1) %out, i32 %skipped) {{
entry:
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %latch ]
  %skips = icmp ult i32 %trip, %skipped
  br i1 %skips, label %latch, label %long
long:
  call void asm sideeffect "{padding}", ""()
  br label %latch
latch:
  %next = add i32 %trip, 1
  %repeats = icmp ule i32 %next, %skipped
  br i1 %repeats, label %loop, label %exit
exit:
  store i32 %next, ptr addrspace(1) %out
  ret void
}}
""")
    run(ROOT / "tests/run", work / "far.ll")
