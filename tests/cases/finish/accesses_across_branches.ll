; On gfx10.1, LDS and vector memory on the two sides of a branch need a wait between them.
; targets: gfx1010 gfx1030

@cells = addrspace(3) global [64 x i32] poison

; has gfx1010: s_waitcnt_vscnt null, 0\nflat_store
; lacks gfx1030: s_waitcnt_vscnt
; run: out(i32, range(32)), i32(1), block=32
define amdgpu_kernel void @flat_after_lds(ptr addrspace(1) %out, i32 %takes) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %cell = getelementptr i32, ptr addrspace(3) @cells, i32 %id
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %flat = call ptr asm "", "=v,0"(ptr addrspace(1) %place)
  %is_taken = icmp ne i32 %takes, 0
  call void asm sideeffect "ds_write_b32 $0, $1", "v,v"(ptr addrspace(3) %cell, i32 %id)
  br i1 %is_taken, label %taken, label %exit
taken:
  store i32 %id, ptr %flat
  br label %exit
exit:
  ret void
}

; has gfx1010: s_waitcnt_vscnt null, 0\nds_write
; run: out(i32, range(32)), i32(1), block=32
define amdgpu_kernel void @lds_after_flat(ptr addrspace(1) %out, i32 %takes) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %cell = getelementptr i32, ptr addrspace(3) @cells, i32 %id
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %flat = call ptr asm "", "=v,0"(ptr addrspace(1) %place)
  %is_taken = icmp ne i32 %takes, 0
  store i32 %id, ptr %flat
  br i1 %is_taken, label %taken, label %exit
taken:
  call void asm sideeffect "ds_write_b32 $0, $1", "v,v"(ptr addrspace(3) %cell, i32 %id)
  br label %exit
exit:
  ret void
}

; A load to LDS counts as both.
; has gfx1010: s_waitcnt_vscnt null, 0\nglobal_store
define void @after_load_to_lds(ptr addrspace(1) %data, ptr addrspace(3) inreg %cell, i32 inreg %takes) {
entry:
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %data, ptr addrspace(3) %cell, i32 4, i32 0, i32 0)
  %is_taken = icmp ne i32 %takes, 0
  br i1 %is_taken, label %taken, label %exit
taken:
  store i32 0, ptr addrspace(1) %data
  br label %exit
exit:
  ret void
}
