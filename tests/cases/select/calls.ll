; The default calling convention, on the stack and in registers.
; targets: gfx700..gfx1250 gfx1100/+wavefrontsize64

define internal void @put(ptr addrspace(1) %out, i32 %value) noinline {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %row = shl i32 %y, 2
  %rows = shl i32 %group, 3
  %inner = add i32 %row, %x
  %index = add i32 %rows, %inner
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %index
  store i32 %value, ptr addrspace(1) %place
  ret void
}

define internal i32 @factorial(i32 %n) noinline {
entry:
  %is_last = icmp ult i32 %n, 2
  br i1 %is_last, label %done, label %more
more:
  %less = sub i32 %n, 1
  %rest = call i32 @factorial(i32 %less)
  %product = mul i32 %rest, %n
  br label %done
done:
  %result = phi i32 [ 1, %entry ], [ %product, %more ]
  ret i32 %result
}

; run: out(i32, [1, 1, 2, 6] * 4), block=(4, 2), groups=(2, 1)
define amdgpu_kernel void @recursion_and_inputs(ptr addrspace(1) %out) {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %value = call i32 @factorial(i32 %x)
  call void @put(ptr addrspace(1) %out, i32 %value)
  ret void
}

define internal i32 @many(<32 x i32> %words, i32 inreg %scalar, i32 %last, ptr addrspace(5) byval([3 x i32]) %copy) noinline {
  %aligned = alloca i32, align 128, addrspace(5)
  store volatile i32 %last, ptr addrspace(5) %aligned
  %address = ptrtoint ptr addrspace(5) %aligned to i32
  %misalignment = urem i32 %address, 128
  %kept = load volatile i32, ptr addrspace(5) %aligned
  %third = getelementptr i32, ptr addrspace(5) %copy, i32 2
  %member = load i32, ptr addrspace(5) %third
  store volatile i32 0, ptr addrspace(5) %third
  %word = extractelement <32 x i32> %words, i32 31
  %a = add i32 %word, %scalar
  %b = add i32 %a, %kept
  %c = add i32 %b, %member
  %d = add i32 %c, %misalignment
  ret i32 %d
}

; run: out(i32, [i + 20 + 300 + 2 * 4000 for i in range(4)]), i32(20), block=4
define amdgpu_kernel void @stack_arguments(ptr addrspace(1) %out, i32 %scalar) {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %record = alloca [3 x i32], addrspace(5)
  store [3 x i32] [i32 0, i32 0, i32 4000], ptr addrspace(5) %record
  %words = insertelement <32 x i32> zeroinitializer, i32 %x, i32 31
  %sum = call i32 @many(<32 x i32> %words, i32 inreg %scalar, i32 300, ptr addrspace(5) byval([3 x i32]) %record)
  %third = getelementptr i32, ptr addrspace(5) %record, i32 2
  %unchanged = load volatile i32, ptr addrspace(5) %third
  %all = add i32 %sum, %unchanged
  call void @put(ptr addrspace(1) %out, i32 %all)
  ret void
}

; has: ^s_set_?pc_.64 s\[44:45\]
; lacks: s_swap_?pc|writelane
define internal i32 @by_jump(i32 %n) noinline {
  %more = add i32 %n, 1
  %result = tail call i32 @factorial(i32 %more)
  ret i32 %result
}

; run: out(i32, [1, 1, 6, 6]), block=4
define amdgpu_kernel void @divergent_callee(ptr addrspace(1) %out) {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %is_odd = trunc i32 %x to i1
  %callee = select i1 %is_odd, ptr @factorial, ptr @by_jump
  %value = call i32 %callee(i32 %x)
  call void @put(ptr addrspace(1) %out, i32 %value)
  ret void
}

define internal i32 @growing(i32 inreg %count, i32 %value) noinline {
  %array = alloca i32, i32 %count, align 32, addrspace(5)
  %index = sub i32 %count, 1
  %last = getelementptr i32, ptr addrspace(5) %array, i32 %index
  store volatile i32 %value, ptr addrspace(5) %last
  %other = call i32 @factorial(i32 4)
  %kept = load volatile i32, ptr addrspace(5) %last
  %sum = add i32 %kept, %other
  ret i32 %sum
}

; run: out(i32, [24, 25, 26, 27]), i32(9), block=4
define amdgpu_kernel void @dynamic_stack(ptr addrspace(1) %out, i32 %count) {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %value = call i32 @growing(i32 inreg %count, i32 %x)
  call void @put(ptr addrspace(1) %out, i32 %value)
  ret void
}
