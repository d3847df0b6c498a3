@left = internal addrspace(3) global [64 x i32] poison
@right = internal addrspace(3) global [64 x i32] poison

define internal i32 @factorial(i32 %n) alwaysinline {
  %is_small = icmp ult i32 %n, 2
  br i1 %is_small, label %one, label %more
one:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(3) @left, i32 %id
  store volatile i32 1, ptr addrspace(3) %p
  %back = load volatile i32, ptr addrspace(3) %p
  ret i32 %back
more:
  %less = sub i32 %n, 1
  %rest = call i32 @factorial(i32 %less)
  %product = mul i32 %rest, %n
  ret i32 %product
}

define internal i32 @stored(i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(3) @right, i32 %id
  %value = load i32, ptr addrspace(3) %p
  ret i32 %value
}

; Lanes call different functions, which are recursive or share LDS with the kernel.
; run: out(i32, [math.factorial(i % 4) if i % 3 else 100 + i for i in range(64)]), block=64
define amdgpu_kernel void @divergent_callee(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(3) @right, i32 %id
  %value = add i32 %id, 100
  store i32 %value, ptr addrspace(3) %own
  %rest = urem i32 %id, 3
  %reads = icmp eq i32 %rest, 0
  %callee = select i1 %reads, ptr @stored, ptr @factorial
  %n = and i32 %id, 3
  %result = call i32 %callee(i32 %n)
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %p
  ret void
}
