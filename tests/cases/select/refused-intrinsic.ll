; targets: gfx900
; error: :4:.*llvm.amdgcn.mfma.f32.4x4x1f32 is not supported on gfx900
define <4 x float> @matrix(float %a, <4 x float> %c) {
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float %a, float %a, <4 x float> %c, i32 0, i32 0, i32 0)
  ret <4 x float> %d
}
