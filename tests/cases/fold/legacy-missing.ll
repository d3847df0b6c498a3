; targets: gfx900 gfx942
; error: fma\.legacy
define float @no_such_instruction(float %x, float %y, float %z) {
  %result = call float @llvm.amdgcn.fma.legacy(float %x, float %y, float %z)
  ret float %result
}
