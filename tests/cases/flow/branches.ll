; targets: gfx600 gfx803 gfx942 gfx1030 gfx1100 gfx1100/+wavefrontsize64 gfx1250

; Nothing follows the join, so EXEC is neither saved nor restored.
; lacks: saveexec
; run: out(i32, [i if i < 10 else None for i in range(64)]), block=64
define amdgpu_kernel void @early_return(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %inside = icmp ult i32 %id, 10
  br i1 %inside, label %work, label %end
work:
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %id, ptr addrspace(1) %at
  br label %end
end:
  ret void
}

; Two arms take three changes of EXEC.
; at-most: 3 ^s_\S* .*exec|^s_\S*saveexec
; run: out(i32, [100 + i if i % 2 else 7 * i for i in range(64)]), data(i32, range(100, 164)), data(i32, range(64)), block=64
define amdgpu_kernel void @two_arms(ptr addrspace(1) %out, ptr addrspace(1) %a, ptr addrspace(1) %b) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %from_a = getelementptr i32, ptr addrspace(1) %a, i32 %id
  %from_b = getelementptr i32, ptr addrspace(1) %b, i32 %id
  %odd = trunc i32 %id to i1
  br i1 %odd, label %first, label %second
first:
  %x = load i32, ptr addrspace(1) %from_a
  br label %join
second:
  %y = load i32, ptr addrspace(1) %from_b
  %z = mul i32 %y, 7
  br label %join
join:
  %r = phi i32 [ %x, %first ], [ %z, %second ]
  store i32 %r, ptr addrspace(1) %at
  ret void
}

; The counter and the flag are the same in all lanes of a round, but lanes leave in different rounds.
; run: out(i32, [(i % 7) * 10 + (i % 7 == 3) for i in range(64)]), block=64
define amdgpu_kernel void @uniform_values_leave_a_divergent_loop(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %last = urem i32 %id, 7
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %third = icmp eq i32 %round, 3
  %tens = mul i32 %round, 10
  %next = add i32 %round, 1
  %again = icmp ult i32 %round, %last
  br i1 %again, label %loop, label %end
end:
  %flag = zext i1 %third to i32
  %r = add i32 %tens, %flag
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %at
  ret void
}

; let:
;   def bounce(x):
;       at_left = x % 2 == 1
;       while x < 100:
;           x, at_left = (x * 3 if at_left else x + 5), not at_left
;       return x
; run: out(i32, [bounce(i) for i in range(64)]), block=64
define amdgpu_kernel void @irreducible(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  br i1 %odd, label %left, label %right
left:
  %a = phi i32 [ %id, %entry ], [ %d, %right ]
  %b = mul i32 %a, 3
  %left_goes_on = icmp ult i32 %b, 100
  br i1 %left_goes_on, label %right, label %end
right:
  %c = phi i32 [ %id, %entry ], [ %b, %left ]
  %d = add i32 %c, 5
  %right_goes_on = icmp ult i32 %d, 100
  br i1 %right_goes_on, label %left, label %end
end:
  %r = phi i32 [ %b, %left ], [ %d, %right ]
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %at
  ret void
}

; The three phis trade places in every round.
; run: out(i32, [[i, 2 * i, 77][i % 5 % 3] for i in range(64)]), block=64
define amdgpu_kernel void @rotating_phis(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %twice = shl i32 %id, 1
  %rounds = urem i32 %id, 5
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %a = phi i32 [ %id, %entry ], [ %b, %loop ]
  %b = phi i32 [ %twice, %entry ], [ %c, %loop ]
  %c = phi i32 [ 77, %entry ], [ %a, %loop ]
  %next = add i32 %round, 1
  %again = icmp ult i32 %round, %rounds
  br i1 %again, label %loop, label %end
end:
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %a, ptr addrspace(1) %at
  ret void
}

; The inner loop has a uniform exit that jumps past the block where its divergent exit leaves lanes waiting.
; run: out(i32, [2 * (100 if i < 5 else 1) for i in range(64)]), data(i32, [100]), block=64
define amdgpu_kernel void @exits_of_an_inner_loop(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %stays = icmp uge i32 %id, 5
  %limit = select i1 %stays, i32 2, i32 200
  br label %outer
outer:
  %sum = phi i32 [ 0, %entry ], [ %added, %latch ]
  br label %inner
inner:
  %round = phi i32 [ 0, %outer ], [ 1, %second_exit ]
  %done = icmp ne i32 %round, 0
  br i1 %done, label %latch, label %second_exit
second_exit:
  br i1 %stays, label %inner, label %early
early:
  %loaded = load volatile i32, ptr addrspace(1) %in
  br label %latch
latch:
  %term = phi i32 [ 1, %inner ], [ %loaded, %early ]
  %added = add i32 %sum, %term
  %again = icmp ult i32 %added, %limit
  br i1 %again, label %outer, label %end
end:
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %added, ptr addrspace(1) %at
  ret void
}

; The registers are swapped for the next round after the comparison, which therefore cannot move to the branch.
; let:
;   def chase(a, b):
;       while True:
;           c = a + 7
;           if c >= 100:
;               return c + b
;           a, b = b, c
; run: out(i32, [chase(i, 3 * i) for i in range(64)]), block=64
define amdgpu_kernel void @comparison_before_a_swap(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %thrice = mul i32 %id, 3
  br label %loop
loop:
  %a = phi i32 [ %id, %entry ], [ %b, %loop ]
  %b = phi i32 [ %thrice, %entry ], [ %c, %loop ]
  %c = add i32 %a, 7
  %r = add i32 %c, %b
  %again = icmp ult i32 %c, 100
  br i1 %again, label %loop, label %end
end:
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %at
  ret void
}
