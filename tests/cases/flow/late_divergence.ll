; A condition leaves two loops. The outer one is seen to be divergent only on a second trip through the loop around both.
; targets: gfx900 gfx1100

; run: out(i32, [None] + [int(5 < i) if i % 4 == 1 else int(9 < i) for i in range(1, 32)]), data(i128, range(32)), block=32
define amdgpu_kernel void @leaves_two_loops(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %input = getelementptr i128, ptr addrspace(1) %in, i32 %id
  %own_trips = call i32 @llvm.umin(i32 1, i32 %id)
  br label %round
round:
  %rounds = phi i32 [ 0, %entry ], [ %next_round, %after ]
  %trips = phi i32 [ 0, %entry ], [ %late_trips, %after ]
  br label %outer
outer:
  %left = phi i32 [ %trips, %round ], [ 0, %latch ]
  %bound = phi i128 [ 5, %round ], [ 9, %latch ]
  %wide = load volatile i128, ptr addrspace(1) %input
  br label %inner
inner:
  %count = phi i32 [ %own_trips, %outer ], [ 0, %inner ]
  %is_above = icmp slt i128 %bound, %wide
  %again = icmp sgt i32 %count, 0
  br i1 %again, label %inner, label %latch
latch:
  %repeats = icmp sgt i32 %left, 0
  br i1 %repeats, label %outer, label %after
after:
  %result = zext i1 %is_above to i32
  store volatile i32 %result, ptr addrspace(1) %place
  %next_round = add i32 %rounds, 1
  %earlier = sub i32 %id, %next_round
  %late_trips = and i32 %earlier, 3
  %is_done = icmp eq i32 %next_round, 2
  br i1 %is_done, label %exit, label %round
exit:
  ret void
}
