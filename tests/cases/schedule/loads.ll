; targets: gfx942 gfx1100

; The second load cannot overlap the first store, and so is issued before it.
; lacks: global_store(.|\n)*global_load
; run: out(i32, [i + 1 for i in range(128)]), data(i32, range(128)), block=64
define amdgpu_kernel void @apart(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %a = load i32, ptr addrspace(1) %from
  %b = add i32 %a, 1
  store i32 %b, ptr addrspace(1) %to
  %next_from = getelementptr i32, ptr addrspace(1) %from, i32 64
  %next_to = getelementptr i32, ptr addrspace(1) %to, i32 64
  %c = load i32, ptr addrspace(1) %next_from
  %d = add i32 %c, 1
  store i32 %d, ptr addrspace(1) %next_to
  ret void
}

; Here it may, and does.
; run: inout(i32, range(192), [*range(64), *range(1, 65), *range(2, 66)]), block=64
define amdgpu_kernel void @overlapping(ptr addrspace(1) %in) {
  %out = getelementptr i32, ptr addrspace(1) %in, i32 64
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %a = load i32, ptr addrspace(1) %from
  %b = add i32 %a, 1
  store i32 %b, ptr addrspace(1) %to
  %next_from = getelementptr i32, ptr addrspace(1) %from, i32 64
  %next_to = getelementptr i32, ptr addrspace(1) %to, i32 64
  %c = load i32, ptr addrspace(1) %next_from
  %d = add i32 %c, 1
  store i32 %d, ptr addrspace(1) %next_to
  ret void
}
