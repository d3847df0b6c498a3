; What C programs say, as a front end leaves it.
; flags: --optimize

; The nearest float to 0.1 is above it, so it counts as greater.
; lacks: _f64
; run: out(f32, [0.75, 1]), f32(3), f32(0.1)
; run: out(f32, [-0.125, 0]), f32(-0.5), f32(0.099999994)
define amdgpu_kernel void @double_literals(ptr addrspace(1) %out, float %x, float %y) {
  %wide_x = fpext float %x to double
  %quarter = fdiv double %wide_x, 4.0
  %result = fptrunc double %quarter to float
  store float %result, ptr addrspace(1) %out
  %wide_y = fpext float %y to double
  %is_greater = fcmp ogt double %wide_y, 0.1
  %choice = select i1 %is_greater, float 1.0, float 0.0
  %second = getelementptr float, ptr addrspace(1) %out, i32 1
  store float %choice, ptr addrspace(1) %second
  ret void
}

; No float is 0.1, and with the nearest one the product would be 0.90000004.
; run: out(f32, [0.9]), f32(9)
define amdgpu_kernel void @inexact_literal(ptr addrspace(1) %out, float %x) {
  %wide = fpext float %x to double
  %tenth = fmul double %wide, 0.1
  %result = fptrunc double %tenth to float
  store float %result, ptr addrspace(1) %out
  ret void
}

; lacks: v_log|v_rsq|v_sqrt
; run: out(f32, [9]), f32(-3)
define amdgpu_kernel void @square_and_root(ptr addrspace(1) %out, float %x) {
  %two = call float @llvm.sqrt.f32(float 4.0)
  %square = call float @llvm.pow.f32(float %x, float %two)
  store float %square, ptr addrspace(1) %out
  ret void
}

; at-most: 1 global_store
; run: out(i32, [6]), data(i32, [5]), i32(1)
; run: out(i32, [15]), data(i32, [5]), i32(0)
define amdgpu_kernel void @both_arms_store(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %which) {
  %adds = icmp ne i32 %which, 0
  br i1 %adds, label %add, label %multiply
add:
  %a = load i32, ptr addrspace(1) %in
  %sum = add i32 %a, 1
  store i32 %sum, ptr addrspace(1) %out
  br label %exit
multiply:
  %b = load i32, ptr addrspace(1) %in
  %product = mul i32 %b, 3
  store i32 %product, ptr addrspace(1) %out
  br label %exit
exit:
  ret void
}

; at-most: 1 ds_swizzle
; run: out(i32, [0]), i32(7)
define amdgpu_kernel void @same_swizzle_twice(ptr addrspace(1) %out, i32 %x) {
  %first = call i32 @llvm.amdgcn.ds.swizzle(i32 %x, i32 31)
  %second = call i32 @llvm.amdgcn.ds.swizzle(i32 %x, i32 31)
  %both = mul i32 %first, %second
  %rest = sub i32 %both, 49
  store i32 %rest, ptr addrspace(1) %out
  ret void
}

; A stride that doubles needs no division.
; lacks: v_rcp
; run: out(i32, [sum(45 % d + 45 // d for d in (2, 4, 8, 16))]), i32(45), i32(20)
define amdgpu_kernel void @doubling_stride(ptr addrspace(1) %out, i32 %x, i32 %end) {
entry:
  br label %loop
loop:
  %stride = phi i32 [ 2, %entry ], [ %doubled, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %new, %loop ]
  %remainder = urem i32 %x, %stride
  %quotient = udiv i32 %x, %stride
  %both = add i32 %remainder, %quotient
  %new = add i32 %sum, %both
  %doubled = mul i32 %stride, 2
  %goes_on = icmp ult i32 %doubled, %end
  br i1 %goes_on, label %loop, label %exit
exit:
  store i32 %new, ptr addrspace(1) %out
  ret void
}

; Shifting the sign to the right gives no powers of two.
; run: out(i32, [0xe0000005 % 0x80000000 + 0xe0000005 % 0xc0000000 + 5]), i32(0xe0000005 - 2**32), i32(-2**28)
define amdgpu_kernel void @negative_stride(ptr addrspace(1) %out, i32 %x, i32 %end) {
entry:
  br label %loop
loop:
  %stride = phi i32 [ -2147483648, %entry ], [ %halved, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %new, %loop ]
  %remainder = urem i32 %x, %stride
  %new = add i32 %sum, %remainder
  %halved = ashr i32 %stride, 1
  %goes_on = icmp ne i32 %halved, %end
  br i1 %goes_on, label %loop, label %exit
exit:
  store i32 %new, ptr addrspace(1) %out
  ret void
}
