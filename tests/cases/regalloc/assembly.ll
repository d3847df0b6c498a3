; targets: gfx900 gfx1100

define void @elsewhere() noinline {
  call void asm sideeffect "", "~{v0},~{v1},~{v2}"()
  ret void
}

; The id must survive the call, and does so in some other register than the one that the assembly uses.
; run: out(i32, [77 + i for i in range(64)]), block=64
define amdgpu_kernel void @register_kept_between_statements(ptr addrspace(1) %out) {
entry:
  call void asm sideeffect "v_mov_b32 v40, 77", "~{v40}"()
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  br i1 %odd, label %call, label %end
call:
  call void @elsewhere()
  br label %end
end:
  %kept = call i32 asm sideeffect "v_mov_b32 $0, v40", "=v,~{v40}"()
  %sum = add i32 %kept, %id
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %at
  ret void
}
