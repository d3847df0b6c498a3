; error: needs 80000 bytes of LDS
@first = internal addrspace(3) global [10000 x i32] poison
@second = internal addrspace(3) global [10000 x i32] poison

define amdgpu_kernel void @kernel() {
  store i32 0, ptr addrspace(3) @first
  store i32 0, ptr addrspace(3) @second
  ret void
}
