; targets: gfx700 gfx942 gfx1100
; let: ramp = [i % 251 for i in range(700)]
; let: moved = lambda to, start, count: ramp[:to] + ramp[start:start + count] + ramp[to + count:]

; run: inout(i8, ramp, moved(401, 3, 39))
define amdgpu_kernel void @short_unaligned_copy(ptr addrspace(1) %p) {
  %to = getelementptr i8, ptr addrspace(1) %p, i32 401
  %from = getelementptr i8, ptr addrspace(1) %p, i32 3
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 39, i1 false)
  ret void
}

; run: inout(i8, ramp, moved(4, 0, 203))
define amdgpu_kernel void @short_overlapping_move(ptr addrspace(1) %p) {
  %to = getelementptr i8, ptr addrspace(1) %p, i32 4
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) align 4 %to, ptr addrspace(1) align 4 %p, i64 203, i1 false)
  ret void
}

; run: inout(i8, ramp, moved(8, 0, 523)), i32(8), i32(0)
; run: inout(i8, ramp, moved(0, 4, 523)), i32(0), i32(4)
define amdgpu_kernel void @long_move(ptr addrspace(1) %p, i32 %a, i32 %b) {
  %to = getelementptr i8, ptr addrspace(1) %p, i32 %a
  %from = getelementptr i8, ptr addrspace(1) %p, i32 %b
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) align 4 %to, ptr addrspace(1) align 4 %from, i64 523, i1 false)
  ret void
}

; run: inout(i8, ramp, moved(5, 2, 77)), i32(5), i32(2), i32(77)
; run: inout(i8, ramp, moved(2, 5, 64)), i32(2), i32(5), i32(64)
; run: inout(i8, ramp, moved(2, 1, 3)), i32(2), i32(1), i32(3)
; run: inout(i8, ramp, ramp), i32(2), i32(1), i32(0)
define amdgpu_kernel void @move_of_any_length(ptr addrspace(1) %p, i32 %a, i32 %b, i32 %count) {
  %to = getelementptr i8, ptr addrspace(1) %p, i32 %a
  %from = getelementptr i8, ptr addrspace(1) %p, i32 %b
  call void @llvm.memmove.p1.p1.i32(ptr addrspace(1) %to, ptr addrspace(1) %from, i32 %count, i1 false)
  ret void
}

; run: inout(i8, [255] * 1024, [i // 64 if i % 64 < 3 * (i // 64) else 255 for i in range(1024)]), block=16
define amdgpu_kernel void @divergent_fill(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [64 x i8], ptr addrspace(1) %p, i32 %id
  %byte = trunc i32 %id to i8
  %count = mul i32 %id, 3
  call void @llvm.memset.p1.i32(ptr addrspace(1) align 16 %to, i8 %byte, i32 %count, i1 false)
  ret void
}
