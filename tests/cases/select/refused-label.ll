; error: :3:.*a branch must go to a label of the same statement: elsewhere
define amdgpu_kernel void @kernel() {
  call void asm sideeffect "s_branch elsewhere", ""()
  call void asm sideeffect "elsewhere:", ""()
  ret void
}
