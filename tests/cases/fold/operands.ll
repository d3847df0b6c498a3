; targets: gfx900 gfx942 gfx1030 gfx1100
; flags: -mtriple=amdgcn

; has gfx942 gfx1030 gfx1100: v_fmamk_f32
; explains gfx1100: folded: literal into a multiply-add
define amdgpu_ps float @literal_factor(float %x, float %y) {
  %result = call float @llvm.fma.f32(float 100.0, float %x, float %y)
  ret float %result
}

; at-most gfx1030 gfx1100: 1 ^v_
; explains gfx942: constant bus full
define amdgpu_ps float @scalar_and_literal(float inreg %x, float %y) {
  %result = call float @llvm.fma.f32(float %y, float %x, float 100.0)
  ret float %result
}

; has: v_subrev_(nc_)?u32\S* v0, 40, v0
define amdgpu_ps float @negative_becomes_inline(i32 %x) {
  %sum = add i32 %x, -40
  %result = bitcast i32 %sum to float
  ret float %result
}

; count gfx900 gfx942: 1 0x12345
define amdgpu_ps float @one_copy_for_two_users(i32 %x, i32 %y) {
  %a = mul i32 %x, 74565
  %b = mul i32 %y, 74565
  %both = xor i32 %a, %b
  %result = bitcast i32 %both to float
  ret float %result
}

; has gfx900 gfx942 gfx1030: v_xor_b32_sdwa.*BYTE_1
define amdgpu_ps float @byte_operand(i32 %x, i32 %y) {
  %shifted = lshr i32 %x, 8
  %byte = and i32 %shifted, 255
  %both = xor i32 %byte, %y
  %result = bitcast i32 %both to float
  ret float %result
}

; has gfx942 gfx1030 gfx1100: v_fma_mix_f32
; at-most gfx942 gfx1030 gfx1100: 1 ^v_
define amdgpu_ps float @mixed_precision(<2 x half> %x, float %y) {
  %high = extractelement <2 x half> %x, i32 1
  %wide = fpext half %high to float
  %result = fsub float %y, %wide
  ret float %result
}

; at-most: 1 ^v_
; lacks: 0x|s_mov
define amdgpu_ps <2 x half> @opposite_halves(<2 x half> %x) {
  %result = fmul <2 x half> %x, <half 2.0, half -2.0>
  ret <2 x half> %result
}

; count: 1 0x42c80000
define amdgpu_ps float @frequent_literal(float %v0) {
  %v1 = fmul float %v0, 100.0
  %v2 = fmul float %v1, 100.0
  %v3 = fmul float %v2, 100.0
  %v4 = fmul float %v3, 100.0
  %v5 = fmul float %v4, 100.0
  %v6 = fmul float %v5, 100.0
  %v7 = fmul float %v6, 100.0
  %v8 = fmul float %v7, 100.0
  ret float %v8
}
