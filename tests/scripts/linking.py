"""Our functions and llc's call each other: arguments, results, inputs and saved registers."""

import itertools

from runner.launch import VOCABULARY, Launch, out
from runner.tools import GCNC, HSA, run, run_quietly

i32 = VOCABULARY["i32"]

PARAMETERS = (
    "i8 signext {}, i32 inreg {}, <3 x half> {}, double {}, <29 x i32> {}, ptr addrspace(5) byval([2 x i32]) {}"
)

NAMES = ("%byte", "%scalar", "%halves", "%real", "%words", "%copy")

# It overwrites registers that a callee must save, and calls back.
CALLEE = f"""
declare hidden i32 @twice(i32)

define hidden {{ i32, <2 x i16> }} @mix({PARAMETERS.format(*NAMES)}) {{
  call void asm sideeffect "v_mov_b32 v40, 0\\0Av_mov_b32 v41, 0\\0As_mov_b64 s[34:35], 0",
      "~{{v40}},~{{v41}},~{{s[34:35]}}"()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %a = sext i8 %byte to i32
  %half = extractelement <3 x half> %halves, i32 2
  %b = fptosi half %half to i32
  %c = fptosi double %real to i32
  %d = extractelement <29 x i32> %words, i32 28
  %second = getelementptr i32, ptr addrspace(5) %copy, i32 1
  %e = load i32, ptr addrspace(5) %second
  %f = call i32 @twice(i32 %scalar)
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %ef = add i32 %e, %f
  %abcd = add i32 %ab, %cd
  %sum = add i32 %abcd, %ef
  %ids = insertelement <2 x i32> poison, i32 %y, i32 0
  %both = insertelement <2 x i32> %ids, i32 %group, i32 1
  %narrow = trunc <2 x i32> %both to <2 x i16>
  %first = insertvalue {{ i32, <2 x i16> }} poison, i32 %sum, 0
  %result = insertvalue {{ i32, <2 x i16> }} %first, <2 x i16> %narrow, 1
  ret {{ i32, <2 x i16> }} %result
}}
"""

ARGUMENTS = ("-1", "%scalar", "<half 0.0, half 0.0, half 20.0>", "300.0", "%words", "%record")
CALLER = f"""
declare hidden {{ i32, <2 x i16> }} @mix({PARAMETERS.format(*[""] * 6)})

define hidden i32 @twice(i32 %x) {{
  ; For code in other objects, llc grants a kernel as many registers as its own module's functions take.
  call void asm sideeffect "", "~{{v55}},~{{s63}}"()
  %doubled = shl i32 %x, 1
  ret i32 %doubled
}}

define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %scalar) {{
  %record = alloca [2 x i32], addrspace(5)
  store [2 x i32] [i32 0, i32 4000], ptr addrspace(5) %record
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %row = shl i32 %group, 1
  %index = add i32 %row, %y
  %words = insertelement <29 x i32> zeroinitializer, i32 %index, i32 28
  %result = call {{ i32, <2 x i16> }} @mix({PARAMETERS.format(*ARGUMENTS)})
  %place = getelementptr {{ i32, <2 x i16> }}, ptr addrspace(1) %out, i32 %index
  store {{ i32, <2 x i16> }} %result, ptr addrspace(1) %place
  ret void
}}
"""


def test_objects_call_each_other(work):
    expected = [word for i in range(4) for word in (-1 + 20 + 300 + i + 4000 + 2 * 50000, i % 2 | i // 2 << 16)]
    launch = Launch(out(i32, expected), i32(50000), groups=(2, 1), block=(1, 2))
    for processor in ("gfx803", "gfx900", "gfx942", "gfx1030", "gfx1100", "gfx1201", "gfx1250"):
        flags = (f"-mtriple={HSA}", f"-mcpu={processor}", "-filetype=obj")
        # Where s[0:3] hold the scratch resource, llc's callers overwrite it with an inreg argument.
        inreg = "inreg" if processor in ("gfx942", "gfx1100", "gfx1201", "gfx1250") else ""
        for caller, callee in itertools.permutations((GCNC, "llc-22")):
            run_quietly(caller, *flags, "-o", work / "caller.o", input=CALLER.replace("inreg", inreg))
            run_quietly(callee, *flags, "-o", work / "callee.o", input=CALLEE.replace("inreg", inreg))
            run("ld.lld-22", "-shared", work / "callee.o", work / "caller.o", "-o", work / "code.hsaco")
            launch.check(work / "code.hsaco", "kernel", work, allow_warnings=True)
