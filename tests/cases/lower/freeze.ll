; A frozen value is some value of its type, so what is done to bound it must not be dropped.

; run: out(i32, [0]), i32(0)
define amdgpu_kernel void @count_of_zero(ptr addrspace(1) %out, i32 %zero) {
  %count = call i32 @llvm.cttz.i32(i32 %zero, i1 true)
  %frozen = freeze i32 %count
  %bounded = and i32 %frozen, 63
  store volatile i32 %bounded, ptr addrspace(1) %out
  %stored = load volatile i32, ptr addrspace(1) %out
  %excess = lshr i32 %stored, 6
  store volatile i32 %excess, ptr addrspace(1) %out
  ret void
}
