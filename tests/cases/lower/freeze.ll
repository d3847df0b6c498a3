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

; The broken promise lies far back, and behind a phi.
; run: out(i32, [0, 0]), i32(-1), i32(0)
define amdgpu_kernel void @distant_range(ptr addrspace(1) %out, i32 range(i32 0, 32) %count, i32 %choice) {
entry:
  %a = mul i32 %count, 3
  %b = xor i32 %a, 5
  %c = add i32 %b, %count
  %d = xor i32 %c, %a
  %e = add i32 %d, %b
  %deep = freeze i32 %e
  %is_zero = icmp eq i32 %choice, 0
  br i1 %is_zero, label %side, label %join
side:
  store volatile i32 0, ptr addrspace(1) %out
  br label %join
join:
  %joined = phi i32 [ %count, %side ], [ 1, %entry ]
  %frozen = freeze i32 %joined
  %first = insertelement <2 x i32> poison, i32 %deep, i32 0
  %both = insertelement <2 x i32> %first, i32 %frozen, i32 1
  %bounded = and <2 x i32> %both, splat (i32 65535)
  store volatile <2 x i32> %bounded, ptr addrspace(1) %out
  %stored = load volatile <2 x i32>, ptr addrspace(1) %out
  %excess = lshr <2 x i32> %stored, splat (i32 16)
  store volatile <2 x i32> %excess, ptr addrspace(1) %out
  ret void
}

; A test for NaN agrees with the bits.
; run: out(i32, [0]), f32(nan)
define amdgpu_kernel void @broken_flag(ptr addrspace(1) %out, float %x) {
  %sum = fadd nnan float %x, 1.0
  %frozen = freeze float %sum
  store volatile float %frozen, ptr addrspace(1) %out
  %stored = load volatile float, ptr addrspace(1) %out
  %claimed = fcmp uno float %frozen, 0.0
  %seen = fcmp uno float %stored, 0.0
  %differ = xor i1 %claimed, %seen
  %result = zext i1 %differ to i32
  store volatile i32 %result, ptr addrspace(1) %out
  ret void
}
