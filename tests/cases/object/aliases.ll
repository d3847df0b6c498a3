; Aliases of aliases and of functions, named before what they stand for.

@outer = alias i32, getelementptr (i32, ptr addrspace(1) @inner, i32 1)
@inner = internal alias i32, getelementptr (i32, ptr addrspace(1) @numbers, i32 2)
@numbers = addrspace(1) global [4 x i32] [i32 1, i32 2, i32 3, i32 4]
@other.name = hidden alias i32 (i32), ptr @triple

define internal i32 @triple(i32 %x) noinline {
  %y = mul i32 %x, 3
  ret i32 %y
}

; run: out(i32, [12])
define amdgpu_kernel void @kernel(ptr addrspace(1) %out) {
  %x = load i32, ptr addrspace(1) @outer
  %y = call i32 @other.name(i32 %x)
  store i32 %y, ptr addrspace(1) %out
  ret void
}
