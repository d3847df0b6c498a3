; In waves of 64, gfx11 may forward a stale VGPR to an instruction that reads results from both sides of a change of
; EXEC. The first write may be in one function and the rest in another.
; targets: gfx1100/+wavefrontsize64 gfx1151/+wavefrontsize64

define internal i32 @reads_both(i32 %first) noinline {
  %sum = call i32 asm "s_mov_b64 exec, exec\0Av_mov_b32 $0, 1\0Av_add_nc_u32 $0, $0, $1", "=&v,v"(i32 %first)
  ret i32 %sum
}

; has: va_vdst\(0\).*\ns_swappc
; run: out(i32, [3 * i + 1 for i in range(64)]), block=64
define amdgpu_kernel void @before_call(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %first = mul i32 %id, 3
  %sum = call i32 @reads_both(i32 %first)
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %place
  ret void
}

; has: va_vdst\(0\).*\ns_setpc
define internal i32 @writes_first(i32 %id) noinline {
  %first = mul i32 %id, 3
  ret i32 %first
}

; run: out(i32, [3 * i + 1 for i in range(64)]), block=64
define amdgpu_kernel void @before_return(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %first = call i32 @writes_first(i32 %id)
  %sum = call i32 asm "s_mov_b64 exec, exec\0Av_mov_b32 $0, 1\0Av_add_nc_u32 $0, $0, $1", "=&v,v"(i32 %first)
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %place
  ret void
}
