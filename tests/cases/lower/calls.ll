; Values that are flattened to pass between functions.
; targets: gfx700 gfx942 gfx1100

%mixed = type { half, <3 x i16>, i1, i72, bfloat, <2 x i8> }

define internal %mixed @change(%mixed %x, i8 signext %step) noinline {
  %halves = extractvalue %mixed %x, 1
  %wide = extractvalue %mixed %x, 3
  %1 = sext i8 %step to i72
  %2 = add i72 %wide, %1
  %3 = sub <3 x i16> zeroinitializer, %halves
  %4 = insertvalue %mixed %x, i72 %2, 3
  %5 = insertvalue %mixed %4, <3 x i16> %3, 1
  ret %mixed %5
}

; run: out(i16, [0x3e00, None, None, None, -1, -2, -3, None, 0xcd01, None, None, None, -1, -1, -1, -1, 0xcd00, None, None, None, 0x4000, 0x0605])
define amdgpu_kernel void @parts(ptr addrspace(1) %out) {
  %r = call %mixed @change(%mixed { half 1.5, <3 x i16> <i16 1, i16 2, i16 3>, i1 true, i72 18446744073709551616, bfloat 2.0, <2 x i8> <i8 5, i8 6> }, i8 signext -1)
  store %mixed %r, ptr addrspace(1) %out
  ret void
}

define internal <40 x i32> @many(i32 %x) noinline {
  %1 = insertelement <40 x i32> splat (i32 7), i32 %x, i32 39
  ret <40 x i32> %1
}

; run: out(i32, [7] * 39 + [3]), i32(3)
define amdgpu_kernel void @result_in_memory(ptr addrspace(1) %out, i32 %x) {
  %r = call <40 x i32> @many(i32 %x)
  store <40 x i32> %r, ptr addrspace(1) %out, align 4
  ret void
}

define internal i32 @sum_copy(ptr addrspace(5) byval([3 x i16]) %copy) noinline {
  %last = getelementptr i16, ptr addrspace(5) %copy, i32 2
  %x = load i16, ptr addrspace(5) %last
  store volatile i16 0, ptr addrspace(5) %last
  %r = zext i16 %x to i32
  ret i32 %r
}

; run: out(i32, [6])
define amdgpu_kernel void @by_value(ptr addrspace(1) %out) {
  %original = alloca [3 x i16], addrspace(5)
  store [3 x i16] [i16 1, i16 2, i16 3], ptr addrspace(5) %original
  %a = call i32 @sum_copy(ptr addrspace(5) byval([3 x i16]) %original)
  %b = call i32 @sum_copy(ptr addrspace(5) byval([3 x i16]) %original)
  %r = add i32 %a, %b
  store i32 %r, ptr addrspace(1) %out
  ret void
}

define internal double @weigh(double %scale, ...) noinline {
  %list = alloca ptr, addrspace(5)
  call void @llvm.va_start(ptr addrspace(5) %list)
  %a = va_arg ptr addrspace(5) %list, i32
  %b = va_arg ptr addrspace(5) %list, double
  %1 = sitofp i32 %a to double
  %r = call double @llvm.fma(double %1, double %scale, double %b)
  ret double %r
}

; run: out(f64, [-5.5])
define amdgpu_kernel void @variadic(ptr addrspace(1) %out) {
  %r = call double (double, ...) @weigh(double 2.0, i32 -3, double 0.5)
  store double %r, ptr addrspace(1) %out
  ret void
}
