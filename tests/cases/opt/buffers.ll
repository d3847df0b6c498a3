; The last lane's second word is out of bounds, and so reads as zero.
; count: 1 ^buffer_load
; count: 1 ^buffer_store
; run: out(i32, [x for i in range(64) for x in (2 * i + 1 if i < 63 else 0, 2 * i, 7)]), data(i32, range(128)), block=64
define amdgpu_kernel void @words(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %from = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %in, i16 0, i64 508, i32 822243328)
  %to = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 0, i64 768, i32 822243328)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from0 = shl i32 %id, 3
  %from1 = add nuw i32 %from0, 4
  %a = call float @llvm.amdgcn.raw.ptr.buffer.load.f32(ptr addrspace(8) %from, i32 %from0, i32 0, i32 0)
  %b = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %from, i32 %from1, i32 0, i32 0)
  %to0 = mul i32 %id, 12
  %to1 = add nuw i32 %to0, 4
  %to2 = add nuw i32 %to0, 8
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %b, ptr addrspace(8) %to, i32 %to0, i32 0, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.store.f32(float %a, ptr addrspace(8) %to, i32 %to1, i32 0, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 7, ptr addrspace(8) %to, i32 %to2, i32 0, i32 0)
  ret void
}

; The constants leave the indices for the instructions, and the far ones share what is too large for that.
; count: 3 ^buffer_load.* offset:(4|12)$
; run: out(i32, [4 * i + 1 + 4 * i + 2049 + 4 * i + 2051 for i in range(4)]), data(i32, range(2100)), block=4
define amdgpu_kernel void @offsets(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %from = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %in, i16 0, i64 8400, i32 822243328)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = shl i32 %id, 2
  %i = or i32 %row, 1
  %j = add i32 %row, 2049
  %k = add i32 %row, 2051
  %from.i = shl i32 %i, 2
  %from.j = shl i32 %j, 2
  %from.k = shl i32 %k, 2
  %a = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %from, i32 %from.i, i32 0, i32 0)
  %b = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %from, i32 %from.j, i32 0, i32 0)
  %c = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %from, i32 %from.k, i32 0, i32 0)
  %ab = add i32 %a, %b
  %sum = add i32 %ab, %c
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %place
  ret void
}

; Two rows are read in turns. The last load must see the store before it.
; count: 2 ^buffer_load_(dwordx2|b64)
; run: out(i32, [0 + 4 + 1 + 5 + 77]), inout(i32, range(8), [0, 1, 77, 3, 4, 5, 6, 7])
define amdgpu_kernel void @interleaved(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %from = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %in, i16 0, i64 32, i32 822243328)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at0 = shl i32 %id, 5
  %at1 = add nuw i32 %at0, 4
  %at2 = add nuw i32 %at0, 8
  %at4 = add nuw i32 %at0, 16
  %at5 = add nuw i32 %at0, 20
  %a = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %from, i32 %at0, i32 0, i32 0)
  %b = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %from, i32 %at4, i32 0, i32 0)
  %c = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %from, i32 %at1, i32 0, i32 0)
  %d = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %from, i32 %at5, i32 0, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 77, ptr addrspace(8) %from, i32 %at2, i32 0, i32 0)
  %e = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %from, i32 %at2, i32 0, i32 0)
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %four = add i32 %ab, %cd
  %sum = add i32 %four, %e
  store i32 %sum, ptr addrspace(1) %out
  ret void
}
