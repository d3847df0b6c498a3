; Each frame fits, but not both.
; targets: gfx942
; error: kernel needs 2\d{5} bytes of stack for each lane, and the limit is 131056

define internal void @callee() noinline {
  %array = alloca [100000 x i8], addrspace(5)
  store volatile i8 0, ptr addrspace(5) %array
  ret void
}

define amdgpu_kernel void @kernel() {
  %array = alloca [100000 x i8], addrspace(5)
  store volatile i8 0, ptr addrspace(5) %array
  call void @callee()
  ret void
}
