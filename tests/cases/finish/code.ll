; Waits, hazards and encodings. The simulator checks every launch for a missing wait or no-op.
; targets: all

; A use waits for its own load, and leaves the younger one in flight.
; has gfx942 gfx1100: s_waitcnt vmcnt\(1\)
; has gfx1201: s_wait_loadcnt 1
; run: inout(i32, range(128), [i + 1 for i in range(128)]), block=64
define amdgpu_kernel void @own_load(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %first = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %second = getelementptr i32, ptr addrspace(1) %first, i32 64
  %a = load i32, ptr addrspace(1) %first
  %b = load i32, ptr addrspace(1) %second
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %x = add i32 %a, 1
  call void @llvm.amdgcn.s.sleep(i32 1)
  call void @llvm.amdgcn.sched.barrier(i32 8)
  %y = add i32 %b, 1
  store i32 %x, ptr addrspace(1) %first
  store i32 %y, ptr addrspace(1) %second
  ret void
}

; A load from one trip is used in the next.
; run: out(i32, [sum(i + 64 * k for k in range(3)) for i in range(64)]), data(i32, range(256)), i32(3), block=64
define amdgpu_kernel void @carried_load(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %trips) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %start = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %first = load i32, ptr addrspace(1) %start
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next_trip, %loop ]
  %value = phi i32 [ %first, %entry ], [ %next_value, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %next_sum, %loop ]
  %next_sum = add i32 %sum, %value
  %next_trip = add i32 %trip, 1
  %address = getelementptr [64 x i32], ptr addrspace(1) %start, i32 %next_trip
  %next_value = load i32, ptr addrspace(1) %address
  %done = icmp eq i32 %next_trip, %trips
  br i1 %done, label %exit, label %loop
exit:
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %next_sum, ptr addrspace(1) %place
  ret void
}

; has gfx1100..: v_dual_mul_f32 .* :: v_dual_
define <2 x float> @dual_issue(float %a, float %b, float %c, float %d) {
  %x = fmul float %a, %c
  %y = fmul float %b, %d
  %low = insertelement <2 x float> poison, float %x, i32 0
  %both = insertelement <2 x float> %low, float %y, i32 1
  ret <2 x float> %both
}

; has: v_bfrev_b32_e32 v0, 1$
define i32 @no_literal() {
  ret i32 -2147483648
}

; Inline assembly gets its no-ops too.
; has gfx600..gfx950: v_readfirstlane.*\ns_nop 3\nv_readlane
; run: out(i32, [0x30 + 5] * 64), block=64
define amdgpu_kernel void @lane_select(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %value = add i32 %id, 48
  %lane = call i32 asm "V_READFIRSTLANE_B32 $0, $1\0Av_readlane_b32 $0, $2, $0", "=&s,v,v"(i32 5, i32 %value)
  %first = call i32 asm "s_and_b32 $0, $1, (1 << 4) - 1", "=s,s,~{scc}"(i32 %lane)
  %result = add i32 %first, 48
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %place
  ret void
}

; has gfx1030..: s_clause 1\nglobal_load
define i32 @clause(ptr addrspace(1) %pointer) {
  %far = getelementptr i32, ptr addrspace(1) %pointer, i32 100
  %a = load i32, ptr addrspace(1) %pointer
  %b = load i32, ptr addrspace(1) %far
  %sum = add i32 %a, %b
  ret i32 %sum
}
