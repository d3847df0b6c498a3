; Uniform comparisons live in SCC, and become masks only where a vector instruction needs one.
; targets: all gfx1100/+wavefrontsize64
; let: bits = lambda *tests: [int(test) for test in tests]
; let: wide = lambda a, b: bits(a < b, a <= b, a > b, a >= b, a == b, a != b, signed(a, 64) < signed(b, 64))

; has: s_subb_u32|s_sub_co_ci_u32
; run: out(i32, wide(5, 1 << 32)), i64(5), i64(1 << 32)
; run: out(i32, wide(1 << 63, 7)), i64(1 << 63), i64(7)
; run: out(i32, wide(9 << 32, 9 << 32)), i64(9 << 32), i64(9 << 32)
define amdgpu_kernel void @wide(ptr addrspace(1) %out, i64 %a, i64 %b) {
  %lt = icmp ult i64 %a, %b
  %le = icmp ule i64 %a, %b
  %gt = icmp ugt i64 %a, %b
  %ge = icmp uge i64 %a, %b
  %eq = icmp eq i64 %a, %b
  %ne = icmp ne i64 %a, %b
  %slt = icmp slt i64 %a, %b
  %v0 = insertelement <7 x i1> poison, i1 %lt, i32 0
  %v1 = insertelement <7 x i1> %v0, i1 %le, i32 1
  %v2 = insertelement <7 x i1> %v1, i1 %gt, i32 2
  %v3 = insertelement <7 x i1> %v2, i1 %ge, i32 3
  %v4 = insertelement <7 x i1> %v3, i1 %eq, i32 4
  %v5 = insertelement <7 x i1> %v4, i1 %ne, i32 5
  %v6 = insertelement <7 x i1> %v5, i1 %slt, i32 6
  %words = zext <7 x i1> %v6 to <7 x i32>
  store <7 x i32> %words, ptr addrspace(1) %out
  ret void
}

; count: 1 ^s_cmp
; lacks: ^v_cndmask
; run: out(i32, [3, 4]), i32(1), i32(3), i32(4)
; run: out(i32, [4, 3]), i32(9), i32(3), i32(4)
define amdgpu_kernel void @one_test_for_two_choices(ptr addrspace(1) %out, i32 %n, i32 %a, i32 %b) {
  %small = icmp slt i32 %n, 5
  %first = select i1 %small, i32 %a, i32 %b
  %second = select i1 %small, i32 %b, i32 %a
  store i32 %first, ptr addrspace(1) %out
  %next = getelementptr i32, ptr addrspace(1) %out, i64 1
  store i32 %second, ptr addrspace(1) %next
  ret void
}

; let: mixed = lambda n: [(n & 8 != 0 and i >= 3) + 2 * (n & 8 == 0 or i < 3) + 4 * ((n & 8 != 0) != (i < 3)) for i in range(8)]
; run: out(i32, mixed(8)), i32(8), block=8
; run: out(i32, mixed(7)), i32(7), block=8
define amdgpu_kernel void @uniform_with_divergent(ptr addrspace(1) %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %bit = and i32 %n, 8
  %set = icmp ne i32 %bit, 0
  %clear = xor i1 %set, true
  %low = icmp ult i32 %id, 3
  %high = xor i1 %low, true
  %both = and i1 %set, %high
  %either = or i1 %clear, %low
  %differ = xor i1 %set, %low
  %one = zext i1 %both to i32
  %two = select i1 %either, i32 2, i32 0
  %four = select i1 %differ, i32 4, i32 0
  %three = or i32 %one, %two
  %all = or i32 %three, %four
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %all, ptr addrspace(1) %place
  ret void
}

; The counter stays scalar, and the sum of floats goes wherever floats can be added.
; lacks: v_readfirstlane
; has: ^s_cbranch_scc
; run: out(f32, [7.5]), i32(5), f32(1.5)
define amdgpu_kernel void @loop_banks(ptr addrspace(1) %out, i32 %n, float %step) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %more, %loop ]
  %more = fadd float %sum, %step
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  store float %more, ptr addrspace(1) %out
  ret void
}

; The counter is uniform in the loop, but each lane leaves with its own.
; run: out(i32, [2 * max(i, 1) + (max(i, 1) > 3) for i in range(8)]), block=8
define amdgpu_kernel void @scalar_leaves_loop(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %late = icmp ugt i32 %next, 3
  %again = icmp ult i32 %next, %id
  br i1 %again, label %loop, label %done
done:
  %twice = shl i32 %next, 1
  %extra = zext i1 %late to i32
  %result = add i32 %twice, %extra
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %place
  ret void
}
