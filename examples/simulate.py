"""Compiles a kernel and tests it with numpy, without a GPU."""

import numpy as np

import gcnc

AXPY = """
define amdgpu_kernel void @axpy(float %a, ptr addrspace(1) %x, ptr addrspace(1) %y) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %x.i = getelementptr float, ptr addrspace(1) %x, i32 %i
  %y.i = getelementptr float, ptr addrspace(1) %y, i32 %i
  %x.value = load float, ptr addrspace(1) %x.i
  %y.value = load float, ptr addrspace(1) %y.i
  %sum = call float @llvm.fma.f32(float %a, float %x.value, float %y.value)
  store float %sum, ptr addrspace(1) %y.i
  ret void
}
"""

code = gcnc.compile(AXPY, "gfx942")
x, y = np.arange(100, dtype=np.float32), np.ones(100, dtype=np.float32)
statistics = gcnc.launch(code, "axpy", 2.0, x, y, block=100)
np.testing.assert_array_equal(y, 2 * x + 1)
print(f"axpy is right, with {code.functions['axpy'].vgprs.used} VGPRs and {statistics.instructions} instructions")
