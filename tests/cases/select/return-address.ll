; The return address outlasts a call: it lies a little way into the caller.
; targets: gfx900 gfx942 gfx1100

define i64 @leaf() noinline {
  %address = call ptr @llvm.returnaddress(i32 0)
  %bits = ptrtoint ptr %address to i64
  ret i64 %bits
}

define { i64, i64 } @middle() noinline {
  %inner = call i64 @leaf()
  %address = call ptr @llvm.returnaddress(i32 0)
  %bits = ptrtoint ptr %address to i64
  %first = insertvalue { i64, i64 } poison, i64 %inner, 0
  %both = insertvalue { i64, i64 } %first, i64 %bits, 1
  ret { i64, i64 } %both
}

; run: out(i8, [1, 1])
define amdgpu_kernel void @kernel(ptr addrspace(1) %out) {
  %near = call i64 @leaf()
  %both = call { i64, i64 } @middle()
  %inner = extractvalue { i64, i64 } %both, 0
  %outer = extractvalue { i64, i64 } %both, 1
  %distance = sub i64 %outer, %near
  %follows = icmp ult i64 %distance, 128
  %differs = icmp ne i64 %inner, %outer
  %a = zext i1 %follows to i8
  %b = zext i1 %differs to i8
  %second = getelementptr i8, ptr addrspace(1) %out, i32 1
  store i8 %a, ptr addrspace(1) %out
  store i8 %b, ptr addrspace(1) %second
  ret void
}
