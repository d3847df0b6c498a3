; A wide constant serves blocks of which neither dominates the other.
; run: out(i32, [0] * 4 + [7] * 4), i32(0)
; run: out(i32, [7] * 4 + [0] * 4), i32(1)
define amdgpu_kernel void @both_arms(ptr addrspace(1) %out, i32 %choice) {
  %second = getelementptr i128, ptr addrspace(1) %out, i32 1
  %is_first = icmp eq i32 %choice, 0
  br i1 %is_first, label %one, label %other
one:
  store volatile i128 zeroinitializer, ptr addrspace(1) %out
  store volatile <4 x i32> splat (i32 7), ptr addrspace(1) %second
  ret void
other:
  store volatile <4 x i32> splat (i32 7), ptr addrspace(1) %out
  store volatile i128 zeroinitializer, ptr addrspace(1) %second
  ret void
}
