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
