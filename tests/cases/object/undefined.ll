; error: :2:\d+: error: undefined symbol elsewhere
@elsewhere = external hidden addrspace(1) global i32

define amdgpu_kernel void @kernel() {
  store i32 1, ptr addrspace(1) @elsewhere
  ret void
}
