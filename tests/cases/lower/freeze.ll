; A frozen value is some value of its type, so what is done to bound it must not be dropped.

; run: out(i32, [0]), i32(-1)
define amdgpu_kernel void @broken_range(ptr addrspace(1) %out, i32 range(i32 0, 32) %count) {
  %frozen = freeze i32 %count
  %bounded = and i32 %frozen, 63
  store volatile i32 %bounded, ptr addrspace(1) %out
  %stored = load volatile i32, ptr addrspace(1) %out
  %excess = lshr i32 %stored, 6
  store volatile i32 %excess, ptr addrspace(1) %out
  ret void
}

; Poison stays in its own lane.
; run gfx700 gfx942 gfx1100: out(i8, [None, 3, None, 0]), i32(0, 8, 0, 1)
define amdgpu_kernel void @poison_lane(ptr addrspace(1) %out, <4 x i32> %x) {
  %wide = call <4 x i32> @llvm.cttz.v4i32(<4 x i32> %x, i1 true)
  %counts = trunc <4 x i32> %wide to <4 x i8>
  store <4 x i8> %counts, ptr addrspace(1) %out
  ret void
}
