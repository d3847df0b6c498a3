; Names that the assembler or YAML would take for something else.
; targets: gfx900 gfx1100

@v0 = protected addrspace(1) global i32 1
@"quote\22 and \\ slash" = protected addrspace(1) global i32 2
@"1st;@x" = addrspace(1) global i32 4
@"caf\C3\A9\FF" = addrspace(1) global i32 8
@0 = private addrspace(1) global i32 16
@"\01kept" = addrspace(1) global ptr addrspace(1) @"1st;@x"

; run: out(i32, [31]), i32(0), i32(0), i32(0)
define amdgpu_kernel void @"a kernel: #1"(ptr addrspace(1) %y, i32 %true, i32 %"12", i32 %"new\0Aline; \22") {
  %a = load i32, ptr addrspace(1) @v0
  %b = load i32, ptr addrspace(1) @"quote\22 and \\ slash"
  %c = load i32, ptr addrspace(1) @"1st;@x"
  %d = load i32, ptr addrspace(1) @"caf\C3\A9\FF"
  %e = load i32, ptr addrspace(1) @0
  %ab = or i32 %a, %b
  %cd = or i32 %c, %d
  %abcd = or i32 %ab, %cd
  %all = or i32 %abcd, %e
  store i32 %all, ptr addrspace(1) %y
  ret void
}

define amdgpu_kernel void @null() {
  ret void
}
