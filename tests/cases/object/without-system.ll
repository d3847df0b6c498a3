; Without HSA there are no descriptors, but the values of the registers that start each function.
; targets: gfx600 gfx900 gfx1100 gfx1250
; flags: -mtriple=amdgcn
; file-lacks: amdhsa
; file-has: \.AMDGPU\.config.*\n\t\.long\t0xb848, 0x\w+, 0xb84c
; file-has: \.AMDGPU\.config.*\n\t\.long\t0xb028, 0x\w+, 0x286e8, 0x0, 0xb02c, 0x0, 0x286cc, 0x3

define amdgpu_kernel void @kernel(ptr addrspace(1) %out) {
  store i32 1, ptr addrspace(1) %out
  ret void
}

define amdgpu_ps float @shader(float inreg %a, float %b, float %c) {
  %sum = fadd float %a, %c
  ret float %sum
}

; Here an addend lies in the code, and counts from the section's start if the symbol is local.
@first = internal addrspace(1) global i32 1
@second = internal addrspace(1) global i32 2
@exported = addrspace(1) global ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @second, i64 -2)

define void @refer() {
  store volatile i32 0, ptr addrspace(1) @first
  store volatile i32 0, ptr addrspace(1) @second
  store volatile i32 0, ptr addrspace(1) @exported
  ret void
}
