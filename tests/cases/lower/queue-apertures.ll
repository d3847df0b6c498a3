; In code object version 4, old targets find the apertures of flat memory in the queue.
; targets: gfx700 gfx803

@shared = addrspace(3) global i32 poison

define void @write(ptr %flat, i32 %value) noinline {
  store i32 %value, ptr %flat
  ret void
}

define i32 @through_flat(i32 %value) noinline {
  %private = alloca i32, addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %private to ptr
  call void @write(ptr %flat, i32 %value)
  %copy = load i32, ptr addrspace(5) %private
  call void @write(ptr addrspacecast (ptr addrspace(3) @shared to ptr), i32 %copy)
  %result = load i32, ptr addrspace(3) @shared
  ret i32 %result
}

; run: out(i32, [42]), i32(42)
define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %value) {
  %result = call i32 @through_flat(i32 %value)
  store i32 %result, ptr addrspace(1) %out
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 400}
