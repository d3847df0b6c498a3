; Leading inreg arguments arrive in SGPRs; a header loads them for firmware that does not preload.
; targets: gfx942 gfx1250

; has gfx942: s_waitcnt lgkmcnt\(0\)\n\s*s_branch
; lacks gfx1250: s_load|s_branch
; run: out(i32, [5 + 70]), i32(5), i16(70)
define amdgpu_kernel void @preloaded(ptr addrspace(1) inreg %out, i32 inreg %a, i16 inreg %b) {
  %wide = zext i16 %b to i32
  %sum = add i32 %a, %wide
  store i32 %sum, ptr addrspace(1) %out
  ret void
}
