; targets: gfx600 gfx803 gfx942 gfx1100 gfx1201

; count: 1 ^s_load
; count: 1 _store_
; run: out(i32, [-3, 200, 30000, 4]), i8(-3), i8(200), i16(30000), i32(4)
define amdgpu_kernel void @arguments_and_stores(ptr addrspace(1) %out, i8 %a, i8 %b, i16 %c, i32 %d) {
  %p1 = getelementptr i32, ptr addrspace(1) %out, i32 1
  %p2 = getelementptr i32, ptr addrspace(1) %out, i32 2
  %p3 = getelementptr i32, ptr addrspace(1) %out, i32 3
  %wide.a = sext i8 %a to i32
  %wide.b = zext i8 %b to i32
  %wide.c = sext i16 %c to i32
  store i32 %d, ptr addrspace(1) %p3
  store i32 %wide.a, ptr addrspace(1) %out
  store i32 %wide.c, ptr addrspace(1) %p2
  store i32 %wide.b, ptr addrspace(1) %p1
  ret void
}

; count: 1 ^(global|flat|buffer)_load
; count: 1 _store_
; run: inout(i8, range(256), [i - i % 4 + [3, 2, 0, 1][i % 4] for i in range(256)]), block=64
define amdgpu_kernel void @bytes(ptr addrspace(1) %buffer) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p0 = getelementptr i32, ptr addrspace(1) %buffer, i32 %id
  %p1 = getelementptr i8, ptr addrspace(1) %p0, i32 1
  %p2 = getelementptr i8, ptr addrspace(1) %p0, i32 2
  %p3 = getelementptr i8, ptr addrspace(1) %p0, i32 3
  %ab = load i16, ptr addrspace(1) %p0, align 4
  %c = load i8, ptr addrspace(1) %p2
  %d = load i8, ptr addrspace(1) %p3
  store i8 %d, ptr addrspace(1) %p0, align 4
  store i8 %c, ptr addrspace(1) %p1
  store i16 %ab, ptr addrspace(1) %p2
  ret void
}

; run: inout(i32, [1, 2, 3, 4], [1, 9, 1, 9]), i32(1)
; run: inout(i32, [1, 2, 3, 4], [1, 2, 9, 2]), i32(2)
define amdgpu_kernel void @a_store_that_may_alias_keeps_them_apart(ptr addrspace(1) %p0, i32 %i) {
  %p1 = getelementptr i32, ptr addrspace(1) %p0, i32 1
  %p2 = getelementptr i32, ptr addrspace(1) %p0, i32 2
  %p3 = getelementptr i32, ptr addrspace(1) %p0, i32 3
  %any = getelementptr i32, ptr addrspace(1) %p0, i32 %i
  %a = load i32, ptr addrspace(1) %p0
  store i32 %a, ptr addrspace(1) %p2
  store i32 9, ptr addrspace(1) %any
  %b = load i32, ptr addrspace(1) %p1
  store i32 %b, ptr addrspace(1) %p3
  ret void
}

; lacks: ^(global|flat|buffer)_load
; run: out(i32, [signed(3 * i, 8) for i in range(64)]), block=64
define amdgpu_kernel void @a_load_of_what_was_stored(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %product = mul i32 %id, 3
  %byte = trunc i32 %product to i8
  store i8 %byte, ptr addrspace(1) %p
  %again = load i8, ptr addrspace(1) %p
  %wide = sext i8 %again to i32
  store i32 %wide, ptr addrspace(1) %p
  ret void
}

; lacks: ^(global|flat|buffer)_load_(dwordx|b64|b96|b128)
; run: out(i32, [4 * i + 2 for i in range(64)]), data(i32, range(256)), block=64
define amdgpu_kernel void @unused_ends(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %id
  %all = load <4 x i32>, ptr addrspace(1) %from
  %one = extractelement <4 x i32> %all, i32 2
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %one, ptr addrspace(1) %p
  ret void
}

; The first store would move down, and the last load up past it.
; run: inout(i32, [1, 2, 3], [9, 0x90002, 7])
define amdgpu_kernel void @a_load_and_a_store_do_not_cross(ptr addrspace(1) %base) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p0 = getelementptr i32, ptr addrspace(1) %base, i32 %id
  %p1 = getelementptr i32, ptr addrspace(1) %p0, i32 1
  %p2 = getelementptr i32, ptr addrspace(1) %p0, i32 2
  %below = getelementptr i8, ptr addrspace(1) %p2, i32 -2
  store i16 7, ptr addrspace(1) %p2, align 4
  %a = load i32, ptr addrspace(1) %p1
  store i16 9, ptr addrspace(1) %below
  %b = load i32, ptr addrspace(1) %p2
  %sum = add i32 %a, %b
  store i32 %sum, ptr addrspace(1) %p0
  ret void
}

; lacks: bfe|ashr
; run: out(i32, [i - 32 for i in range(64)]), data(i16, range(-32, 32)), block=64
define amdgpu_kernel void @a_load_extends_the_sign(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i16, ptr addrspace(1) %in, i32 %id
  %short = load i16, ptr addrspace(1) %from
  %wide = sext i16 %short to i32
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %wide, ptr addrspace(1) %p
  ret void
}
