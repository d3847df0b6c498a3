; Eighty values go round a loop that has far fewer registers, so some phis live in memory.
; targets: gfx600 gfx900 gfx908 gfx942 gfx1030 gfx1100 gfx1201

; let: def mix(start):
;       state = start
;       for _ in range(3):
;           state = [state[(i + 7) % 40] + start[i] for i in range(40)]
;       return state + [None] * 24
;   def row(lane):
;       return [lane * 64 + i for i in range(40)]

; has gfx942 gfx1100: scratch_|accvgpr
; run: out(i32, [x for lane in range(8) for x in mix(row(lane))]), data(i32, range(512)), i32(3), block=8
define amdgpu_kernel void @vectors(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %rounds) "amdgpu-num-vgpr"="24" {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <40 x i32>, ptr addrspace(1) %in, i32 %id
  %start = load <40 x i32>, ptr addrspace(1) %from, align 16
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %state = phi <40 x i32> [ %start, %entry ], [ %mixed, %loop ]
  %turned = shufflevector <40 x i32> %state, <40 x i32> poison, <40 x i32> <i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 16, i32 17, i32 18, i32 19, i32 20, i32 21, i32 22, i32 23, i32 24, i32 25, i32 26, i32 27, i32 28, i32 29, i32 30, i32 31, i32 32, i32 33, i32 34, i32 35, i32 36, i32 37, i32 38, i32 39, i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6>
  %mixed = add <40 x i32> %turned, %start
  %next = add i32 %round, 1
  %again = icmp ult i32 %next, %rounds
  br i1 %again, label %loop, label %end
end:
  %to = getelementptr <40 x i32>, ptr addrspace(1) %out, i32 %id
  store <40 x i32> %mixed, ptr addrspace(1) %to, align 16
  ret void
}

; has gfx942 gfx1100: v_writelane
; run: out(i32, mix(row(0)) * 8), data(i32, range(64)), i32(3), block=8
define amdgpu_kernel void @scalars(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %rounds) "amdgpu-num-sgpr"="32" {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <40 x i32>, ptr addrspace(1) %in, i32 0
  %start = load <40 x i32>, ptr addrspace(1) %from, align 16
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %state = phi <40 x i32> [ %start, %entry ], [ %mixed, %loop ]
  %turned = shufflevector <40 x i32> %state, <40 x i32> poison, <40 x i32> <i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 16, i32 17, i32 18, i32 19, i32 20, i32 21, i32 22, i32 23, i32 24, i32 25, i32 26, i32 27, i32 28, i32 29, i32 30, i32 31, i32 32, i32 33, i32 34, i32 35, i32 36, i32 37, i32 38, i32 39, i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6>
  %mixed = add <40 x i32> %turned, %start
  %next = add i32 %round, 1
  %again = icmp ult i32 %next, %rounds
  br i1 %again, label %loop, label %end
end:
  %to = getelementptr <40 x i32>, ptr addrspace(1) %out, i32 %id
  store <40 x i32> %mixed, ptr addrspace(1) %to, align 16
  ret void
}
