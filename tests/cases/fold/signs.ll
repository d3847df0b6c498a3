; targets: gfx600 gfx900 gfx1100 gfx1201
; flags: -mtriple=amdgcn

; at-most: 1 ^v_
; explains: folded: negation into a multiply-add
define amdgpu_ps float @into_fma(float %x, float %y, float %z) {
  %sum = call nsz float @llvm.fma.f32(float %x, float %y, float %z)
  %result = fneg float %sum
  ret float %result
}

; has: v_xor_b32
; explains: blocked: negation into an addition: needs nsz
define amdgpu_ps float @zero_keeps_its_sign(float %x, float %y) {
  %sum = fadd float %x, %y
  %result = fneg float %sum
  ret float %result
}

; at-most: 1 ^v_
; has: v_ceil_f32
define amdgpu_ps float @floor_becomes_ceiling(float %x) {
  %floor = call float @llvm.floor.f32(float %x)
  %result = fneg float %floor
  ret float %result
}

; count: 1 v_max_(num_)?f32
; lacks: v_xor
define amdgpu_ps { float, float } @other_user_takes_the_sign(float %x, float %y) {
  %least = call float @llvm.minnum.f32(float %x, float %y)
  %negated = fneg float %least
  %rounded = call float @llvm.rint.f32(float %least)
  %first = insertvalue { float, float } poison, float %negated, 0
  %both = insertvalue { float, float } %first, float %rounded, 1
  ret { float, float } %both
}

; at-most: 1 ^v_
; has: clamp mul:4
define amdgpu_ps float @scaled_and_clamped(float %x, float %y) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %difference = fsub float %x, %y
  %scaled = fmul nsz float %difference, 4.0
  %positive = call float @llvm.maxnum.f32(float %scaled, float 0.0)
  %result = call float @llvm.minnum.f32(float %positive, float 1.0)
  ret float %result
}

; lacks: mul:
; explains: blocked: output modifier: needs denormals flushed
define amdgpu_ps float @denormals_block_scaling(float %x, float %y) {
  %difference = fsub float %x, %y
  %result = fmul nsz float %difference, 4.0
  ret float %result
}
