; IR as a front end leaves it.
; flags: --optimize

@weights = internal addrspace(4) constant [4 x i32] [i32 2, i32 3, i32 5, i32 7]

define internal void @add_to(ptr %sum, i32 %x) {
  %old = load i32, ptr %sum
  %new = add i32 %old, %x
  store i32 %new, ptr %sum
  ret void
}

; The call goes, the loop unrolls, the table folds, and the sum never reaches memory.
; lacks: s_swappc|scratch_|s_cbranch|s_getpc
; run: out(i32, [17 * 6]), i32(6)
define amdgpu_kernel void @everything_folds(ptr addrspace(1) %out, i32 %x) {
entry:
  %slot = alloca i32, addrspace(5)
  %sum = addrspacecast ptr addrspace(5) %slot to ptr
  store i32 0, ptr %sum
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %goes_on = icmp slt i32 %i, 4
  br i1 %goes_on, label %body, label %exit
body:
  %place = getelementptr i32, ptr addrspace(4) @weights, i32 %i
  %weight = load i32, ptr addrspace(4) %place
  %product = mul i32 %weight, %x
  call void @add_to(ptr %sum, i32 %product)
  %next = add nsw i32 %i, 1
  br label %test
exit:
  %result = load i32, ptr %sum
  store i32 %result, ptr addrspace(1) %out
  ret void
}

; A count that only the launch knows, with a remainder. The sum stays in a register until the loop ends.
; at-most: 1 global_store
; run: inout(i32, [100], [100 + sum(range(11))]), data(i32, range(16)), i32(11)
; run: inout(i32, [100], [100]), data(i32, range(16)), i32(0)
define amdgpu_kernel void @run_time_count(ptr addrspace(1) noalias %sum, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %goes_on = icmp slt i32 %i, %n
  br i1 %goes_on, label %body, label %exit
body:
  %place = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %place
  %old = load i32, ptr addrspace(1) %sum
  %new = add i32 %old, %x
  store i32 %new, ptr addrspace(1) %sum
  %next = add nsw i32 %i, 1
  br label %test, !llvm.loop !0
exit:
  ret void
}

; has: s_cbranch
; run: out(i32, range(4))
define amdgpu_kernel void @hinted(ptr addrspace(1) %out) {
entry:
  br label %body
body:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %i, ptr addrspace(1) %place
  %next = add i32 %i, 1
  %goes_on = icmp ult i32 %next, 4
  br i1 %goes_on, label %body, label %exit, !llvm.loop !1
exit:
  ret void
}

; has: v_pk_(fma|mul)_f16
; run: inout(f16, range(128), [3 * i for i in range(128)]), block=64
define amdgpu_kernel void @paired(ptr addrspace(1) %data) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %first = getelementptr inbounds [2 x half], ptr addrspace(1) %data, i32 %lane
  %second = getelementptr inbounds half, ptr addrspace(1) %first, i32 1
  %a = load half, ptr addrspace(1) %first, align 4
  %b = load half, ptr addrspace(1) %second
  %c = fmul half %a, 3.0
  %d = fmul half %b, 3.0
  store half %c, ptr addrspace(1) %first, align 4
  store half %d, ptr addrspace(1) %second
  ret void
}

; The assumption makes the division a narrow one, and must not reach the use before it.
; run: out(i64, [2**40 // 7, 0]), i64(2**40), i64(7), i32(0)
; run: out(i64, [1000 // 7, 1000 % 7]), i64(1000), i64(7), i32(1)
define amdgpu_kernel void @assumed(ptr addrspace(1) %out, i64 %x, i64 %y, i32 %is_small) {
entry:
  %quotient = udiv i64 %x, %y
  store i64 %quotient, ptr addrspace(1) %out
  %test = icmp ne i32 %is_small, 0
  br i1 %test, label %small, label %exit
small:
  %fits = icmp ult i64 %x, 1024
  call void @llvm.assume(i1 %fits)
  %remainder = urem i64 %x, %y
  br label %exit
exit:
  %result = phi i64 [ 0, %entry ], [ %remainder, %small ]
  %second = getelementptr i64, ptr addrspace(1) %out, i32 1
  store i64 %result, ptr addrspace(1) %second
  ret void
}

define internal void @fill(ptr addrspace(5) %array) noinline {
  store i32 9, ptr addrspace(5) %array
  ret void
}

; explains: blocked: .*fill.*noinline
; explains: blocked: keeping a variable of 16 bytes out of scratch memory: its address is passed to a call
; run: out(i32, [9])
define amdgpu_kernel void @explained(ptr addrspace(1) %out) {
  %array = alloca [4 x i32], addrspace(5)
  call void @fill(ptr addrspace(5) %array)
  %x = load i32, ptr addrspace(5) %array
  store i32 %x, ptr addrspace(1) %out
  ret void
}

!0 = distinct !{!0, !{!"llvm.loop.unroll.count", i32 4}}
!1 = distinct !{!1, !{!"llvm.loop.unroll.disable"}}

; A table that is passed by value, and that the front end copies.
; lacks: scratch_|ds_|flat_|v_cndmask
; run: out(i32, [30]), i32(2), i32(10, 20, 30, 40)
define amdgpu_kernel void @copied(ptr %out, i32 %i, ptr addrspace(4) byref([4 x i32]) align 4 %argument) {
  %slot = alloca [4 x i32], align 16, addrspace(5)
  %copy = addrspacecast ptr addrspace(5) %slot to ptr
  call void @llvm.memcpy(ptr align 16 %copy, ptr addrspace(4) align 4 %argument, i64 16, i1 false)
  %place = getelementptr i32, ptr %copy, i32 %i
  %x = load i32, ptr %place
  store i32 %x, ptr %out
  ret void
}

; run: out(i32, [7]), i32(1), i32(10, 20, 30, 40)
; run: out(i32, [30]), i32(2), i32(10, 20, 30, 40)
define amdgpu_kernel void @copied_and_changed(ptr %out, i32 %i, ptr addrspace(4) byref([4 x i32]) align 4 %argument) {
  %copy = alloca [4 x i32], addrspace(5)
  call void @llvm.memcpy(ptr addrspace(5) align 4 %copy, ptr addrspace(4) align 4 %argument, i64 16, i1 false)
  %second = getelementptr i32, ptr addrspace(5) %copy, i32 1
  store i32 7, ptr addrspace(5) %second
  %place = getelementptr i32, ptr addrspace(5) %copy, i32 %i
  %x = load i32, ptr addrspace(5) %place
  store i32 %x, ptr %out
  ret void
}

; lacks: frexp
; run: out(f64, [-0.75]), out(i32, [-2])
define amdgpu_kernel void @split_constant(ptr %fraction, ptr %exponent) {
  %both = call { double, i32 } @llvm.frexp(double -0.1875)
  %a = extractvalue { double, i32 } %both, 0
  %b = extractvalue { double, i32 } %both, 1
  store double %a, ptr %fraction
  store i32 %b, ptr %exponent
  ret void
}

; Whichever exponent is chosen, twice it is a whole number.
; lacks: trunc
; run: out(f32, [6, 1.5]), f32(1), f32(2)
define amdgpu_kernel void @choice_of_constants(ptr addrspace(1) %out, float %a, float %b) {
  %x = call float @exponent_for(float %a)
  %y = call float @exponent_for(float %b)
  %second = getelementptr float, ptr addrspace(1) %out, i32 1
  store float %x, ptr addrspace(1) %out
  store float %y, ptr addrspace(1) %second
  ret void
}

define internal float @exponent_for(float %base) {
  %is_one = fcmp oeq float %base, 1.0
  %exponent = select i1 %is_one, float 2.0, float 0.5
  %twice = fadd float %exponent, %exponent
  %whole = call float @llvm.trunc.f32(float %twice)
  %is_whole = fcmp oeq float %whole, %twice
  %thrice = fmul float %exponent, 3.0
  %result = select i1 %is_whole, float %thrice, float %base
  ret float %result
}

define internal float @__ocml_native_sin_f32(float %x) {
  %y = call float @llvm.sin.f32(float %x)
  ret float %y
}

; has: v_sin_f32
; lacks: branch
define float @native_sine(float %x) {
  %y = call float @__ocml_native_sin_f32(float %x)
  ret float %y
}

; The loop's test holds `limit < 4 ? limit : 4`. Once it is rotated, the loop has one branch, at its end.
; lacks: s_branch
; run: out(i32, [0 + 1 + 2 + 3]), i32(9)
; run: out(i32, [0 + 1 + 2]), i32(3)
define amdgpu_kernel void @choice_in_a_test(ptr addrspace(1) %out, i32 %limit) {
  %sum = call i32 @sum_below(i32 %limit)
  store i32 %sum, ptr addrspace(1) %out
  ret void
}

define internal i32 @sum_below(i32 %limit) {
entry:
  br label %test
test:
  %i = phi i32 [0, %entry], [%next, %body]
  %sum = phi i32 [0, %entry], [%more, %body]
  %is_small = icmp slt i32 %limit, 4
  br i1 %is_small, label %small, label %chosen
small:
  br label %chosen
chosen:
  %bound = phi i32 [%limit, %small], [4, %test]
  %goes_on = icmp slt i32 %i, %bound
  br i1 %goes_on, label %body, label %done
body:
  %more = add i32 %sum, %i
  %next = add i32 %i, 1
  br label %test
done:
  ret i32 %sum
}

; The select repeats the branch, and the load from LDS is needed in one arm only.
; lacks: cndmask|cselect
; has: cbranch.*\n(.*\n)*\s*ds_(read|load)
; run: out(i32, [3, 7]), local(4), i32(0), i32(3)
define amdgpu_kernel void @guarded_twice(ptr addrspace(1) %out, ptr addrspace(3) %shared, i32 %n, i32 %old) {
entry:
  %loaded = load i32, ptr addrspace(3) %shared
  %has_work = icmp ne i32 %n, 0
  br i1 %has_work, label %work, label %join
work:
  store volatile i32 %loaded, ptr addrspace(1) %out
  %new = xor i32 %loaded, %old
  br label %join
join:
  %joined = phi i32 [%new, %work], [7, %entry]
  %result = select i1 %has_work, i32 %joined, i32 %old
  store i32 %result, ptr addrspace(1) %out
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %joined, ptr addrspace(1) %second
  ret void
}

; The xors only add, so the two loads are one.
; count: 1 (global|flat|buffer)_load
; run: out(i32, [1, 5, 9, 13]), inout(i32, list(range(8)), list(range(8))), block=4
define amdgpu_kernel void @indices_by_xor(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %even = shl i32 %id, 1
  %far = xor i32 %even, 4097
  %odd = xor i32 %far, 4096
  %p = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %even
  %q = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %odd
  %a = load i32, ptr addrspace(1) %p
  %b = load i32, ptr addrspace(1) %q
  %sum = add i32 %a, %b
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %place
  ret void
}
