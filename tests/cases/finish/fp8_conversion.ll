; On gfx942 only the SDWA form of a conversion from 8 bits is reliable.
; targets: gfx942 gfx950 gfx1201

; has gfx942: v_cvt_f32_fp8_sdwa .* src0_sel:BYTE_0
; has gfx942: v_cvt_f32_bf8_sdwa .* src0_sel:BYTE_0
; run: out(f32, [1.0, 1.0] if target == "gfx942" else [2.0, 2.0]), i32(0x40)
define amdgpu_kernel void @lowest_byte(ptr addrspace(1) %out, i32 %bytes) {
  %fp8 = call float @llvm.amdgcn.cvt.f32.fp8(i32 %bytes, i32 0)
  %bf8 = call float @llvm.amdgcn.cvt.f32.bf8(i32 %bytes, i32 0)
  %second = getelementptr float, ptr addrspace(1) %out, i32 1
  store float %fp8, ptr addrspace(1) %out
  store float %bf8, ptr addrspace(1) %second
  ret void
}
