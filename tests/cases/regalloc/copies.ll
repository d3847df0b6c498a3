; targets: gfx942 gfx1100

; The sums stay in the registers from which they are stored.
; at-most gfx1100: 4 v_(dual_)?mov
; run: out(f32, [12 * i + 3 * j + 96 for i in range(8) for j in range(4)]), data(f32, range(96)), i32(3), block=8
define amdgpu_kernel void @accumulators(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %rounds) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi <4 x float> [ zeroinitializer, %entry ], [ %added, %loop ]
  %row = shl nuw i32 %round, 3
  %index = add nuw i32 %row, %id
  %from = getelementptr <4 x float>, ptr addrspace(1) %in, i32 %index
  %term = load <4 x float>, ptr addrspace(1) %from
  %added = fadd <4 x float> %sum, %term
  %next = add i32 %round, 1
  %again = icmp ult i32 %next, %rounds
  br i1 %again, label %loop, label %end
end:
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %id
  store <4 x float> %added, ptr addrspace(1) %to
  ret void
}
