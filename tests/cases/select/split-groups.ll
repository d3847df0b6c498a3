; With tgsplit the waves of a work-group do not share a cache, so work-group scope must reach past it.
; targets: gfx90a gfx942
; flags: -mattr=+tgsplit
; file-has: \.amdhsa_tg_split 1

; has gfx90a: glc\n.*vmcnt\(0\)\n\s*buffer_wbinvl1_vol
; has gfx942: sc0\n.*vmcnt\(0\)\n\s*buffer_inv sc0$
define i32 @acquire(ptr addrspace(1) %flag) {
  %value = load atomic i32, ptr addrspace(1) %flag syncscope("workgroup") acquire, align 4
  ret i32 %value
}

; has: global_store_byte.*\n(.*\n)*.*vmcnt\(0\).*\n\s*global_store_dword
define amdgpu_kernel void @release(ptr addrspace(1) %data, ptr addrspace(1) %flag) {
  store i8 1, ptr addrspace(1) %data
  store atomic i32 1, ptr addrspace(1) %flag syncscope("workgroup") release, align 4
  ret void
}
