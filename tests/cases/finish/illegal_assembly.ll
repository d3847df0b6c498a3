; targets: gfx900
; error: in inline assembly for gfx900, the constant bus is full: v_add_f32_e64 v0, s0, s1
define void @two_scalars() {
  call void asm sideeffect "v_add_f32_e64 v0, s0, s1", "~{v0}"()
  ret void
}
