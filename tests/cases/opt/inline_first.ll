define internal i32 @pick(ptr addrspace(1) %from, i32 %index) alwaysinline {
  %copy = alloca [64 x i32], align 16, addrspace(5)
  call void @llvm.memcpy.p5.p1.i32(ptr addrspace(5) align 16 %copy, ptr addrspace(1) align 16 %from, i32 256, i1 false)
  %at = getelementptr i32, ptr addrspace(5) %copy, i32 %index
  %picked = load i32, ptr addrspace(5) %at
  ret i32 %picked
}

; The callee's stack slot goes to the entry block, in which nothing comes before the call.
; run: out(i32, [137]), data(i32, range(100, 164)), i32(37)
define amdgpu_kernel void @call_comes_first(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %index) {
  %picked = call i32 @pick(ptr addrspace(1) %in, i32 %index)
  store i32 %picked, ptr addrspace(1) %out
  ret void
}
