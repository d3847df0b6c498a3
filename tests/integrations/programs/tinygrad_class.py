"""tinygrad is in neither Debian nor conda-forge, so here a few classes stand in for it."""

import importlib
import pickle
import struct
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import gcnc


class AMDLLVMRenderer:
    def __init__(self, target):
        from tinygrad.runtime.support.compiler_llvm import AMDLLVMCompiler

        self.target, self.compiler = target, AMDLLVMCompiler(target.arch)


sys.modules["tinygrad.device"] = SimpleNamespace(
    Compiler=type("Compiler", (), {"__init__": lambda self, key: None}),
    CompileError=type("CompileError", (Exception,), {}),
)
sys.modules["tinygrad.helpers"] = SimpleNamespace(amdgpu_disassemble=None)
sys.modules["tinygrad.renderer.llvmir"] = SimpleNamespace(AMDLLVMRenderer=AMDLLVMRenderer)
importlib.import_module("gcnc.tinygrad").enable()

# In tinygrad's manner: no triple or declarations, typed flat pointers, an accumulator in memory, and a helper.
ROW_LENGTHS = """
define float @square(float %x) {
  %square = fmul nsz arcp contract afn float %x, %x
  ret float %square
}
define amdgpu_kernel void @lengths(float* noalias align 32 %data0, float* noalias align 32 %data1) #0 {
  %acc = alloca [1 x float]
  %row = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %acc0 = getelementptr inbounds float, float* %acc, i32 0
  store float 0.0, float* %acc0
  %start = shl i32 %row, 3
  br label %loop
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %loop ]
  %index = add nsw i32 %start, %i
  %at = getelementptr inbounds float, float* %data1, i32 %index
  %x = load float, float* %at
  %old = load float, float* %acc0
  %square = call float @square(float %x)
  %new = fadd nsz arcp contract afn float %old, %square
  store float %new, float* %acc0
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 8
  br i1 %more, label %loop, label %done
done:
  %sum = load float, float* %acc0
  %length = call float @llvm.sqrt.float(float %sum)
  %to = getelementptr inbounds float, float* %data0, i32 %row
  store float %length, float* %to
  ret void
}
attributes #0 = { alwaysinline nounwind "amdgpu-flat-work-group-size"="1,1" }
"""

renderer = pickle.loads(pickle.dumps(AMDLLVMRenderer(SimpleNamespace(arch="gfx1100"))))
Path("code.o").write_bytes(renderer.compiler.compile(ROW_LENGTHS))

# Its loader takes the descriptor from the start of .rodata, knows one relocation, and fills in few registers.
relocations = subprocess.check_output(["llvm-readelf-22", "--relocations", "code.o"], text=True)
assert relocations.count("R_AMDGPU") == relocations.count("R_AMDGPU_REL64") == 1
subprocess.run(["llvm-objcopy-22", "--dump-section=.rodata=descriptor", "code.o"], check=True)
scratch, arguments, properties = struct.unpack_from("<4xII44xH", Path("descriptor").read_bytes())
assert (scratch, arguments, properties & 0x7F) == (0, 16, 0b1000)

subprocess.run(["ld.lld-22", "-shared", "code.o", "-o", "code.hsaco"], check=True)
rows, lengths = np.arange(32, dtype=np.float32).reshape(4, 8), np.zeros(4, np.float32)
gcnc.launch(Path("code.hsaco").read_bytes(), "lengths", lengths, rows, groups=4)
np.testing.assert_allclose(lengths, np.linalg.norm(rows, axis=1), rtol=1e-6)
