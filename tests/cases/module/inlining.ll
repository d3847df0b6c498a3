; Which calls --optimize inlines, and why not the others.
; targets: gfx803 gfx942 gfx1100
; flags: --optimize
; file-lacks: ^(twice|choose|sum_to|fill|apply|unused|unused_table):
; file-has: ^exported:

declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.amdgcn.s.barrier()

@unused_table = internal addrspace(1) constant [2 x ptr] [ptr @unused, ptr null]

define internal void @unused() {
  ret void
}

define linkonce_odr i32 @twice(i32 %x) {
  %slot = alloca i32, addrspace(5)
  store i32 %x, ptr addrspace(5) %slot
  %y = load i32, ptr addrspace(5) %slot
  %z = add i32 %y, %y
  ret i32 %z
}

define i32 @exported(i32 %x) {
  %y = call i32 @twice(i32 %x)
  %z = add i32 %y, 1
  ret i32 %z
}

define internal i32 @slow(i32 %x) noinline {
  %y = mul i32 %x, 1000
  ret i32 %y
}

define internal i32 @choose(i32 %x, i1 %is_fast) {
  br i1 %is_fast, label %fast, label %other
fast:
  %a = call i32 @exported(i32 %x)
  ret i32 %a
other:
  %b = call i32 @slow(i32 %x)
  ret i32 %b
}

define internal i32 @sum_to(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %body]
  %sum = phi i32 [0, %entry], [%more, %body]
  %done = icmp ugt i32 %i, %n
  br i1 %done, label %exit, label %body
body:
  %more = add i32 %sum, %i
  %next = add i32 %i, 1
  %is_large = icmp ugt i32 %more, 500
  br i1 %is_large, label %early, label %loop
early:
  ret i32 -1
exit:
  ret i32 %sum
}

define internal void @fill(ptr %pair, i32 %x) {
  store i32 %x, ptr %pair
  %second = getelementptr i32, ptr %pair, i32 1
  store i32 7, ptr %second
  ret void
}

; The alloca follows a call that splits the entry, and is part of the fixed frame all the same.
; lacks: s_swappc|scratch_|buffer_store
; run: out(i32, [(i * (i + 1) // 2 if i < 32 else -1) + 2 * i + 1 + 7 for i in range(64)]), block=64
define amdgpu_kernel void @all_inlined(ptr addrspace(1) %out) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %a = call i32 @sum_to(i32 %i)
  %pair = alloca [2 x i32], addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %pair to ptr
  %b = call i32 @choose(i32 %i, i1 true)
  call void @fill(ptr %flat, i32 %b)
  %first = load i32, ptr addrspace(5) %pair
  %place = getelementptr i32, ptr addrspace(5) %pair, i32 1
  %second = load i32, ptr addrspace(5) %place
  %c = add i32 %a, %first
  %d = add i32 %c, %second
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %d, ptr addrspace(1) %p
  ret void
}

define weak i32 @replaceable(i32 %x) {
  ret i32 %x
}

define internal i32 @factorial(i32 %n) {
  %is_last = icmp eq i32 %n, 0
  br i1 %is_last, label %last, label %more
last:
  ret i32 1
more:
  %m = sub i32 %n, 1
  %f = call i32 @factorial(i32 %m)
  %g = mul i32 %f, %n
  ret i32 %g
}

define internal float @flushing(float %x) "denormal-fp-math-f32"="preserve-sign" {
  %y = fmul float %x, %x
  ret float %y
}

; count: 5 s_swappc
; explains: inlining slow: it is marked noinline
; explains: inlining replaceable: another definition may replace it
; explains: inlining factorial: it is recursive
; explains: inlining exported: the call is marked noinline
; explains: inlining flushing: its floating-point mode differs
; run: out(i32, [(2 * 24 + 1) * 1000]), i32(4), out(f32, [9]), f32(3)
define amdgpu_kernel void @none_inlined(ptr addrspace(1) %out, i32 %n, ptr addrspace(1) %square, float %x) {
  %a = call i32 @replaceable(i32 %n)
  %b = call i32 @factorial(i32 %a)
  %c = call i32 @exported(i32 %b) noinline
  %d = call i32 @choose(i32 %c, i1 false)
  store i32 %d, ptr addrspace(1) %out
  %y = call float @flushing(float %x)
  store float %y, ptr addrspace(1) %square
  ret void
}

define internal i32 @apply(ptr %function, i32 %x) {
  %y = call i32 %function(i32 %x)
  ret i32 %y
}

; lacks: s_swappc
; run: out(i32, [11]), i32(5)
define amdgpu_kernel void @pointer_becomes_known(ptr addrspace(1) %out, i32 %x) {
  %y = call i32 @apply(ptr @exported, i32 %x)
  store i32 %y, ptr addrspace(1) %out
  ret void
}

; A callee's variable in LDS is shared by a kernel that inlines it and one that calls it.
@cells = internal addrspace(3) global [64 x i32] poison
@own = internal addrspace(3) global [64 x i32] poison

define internal i32 @exchange(i32 %x) convergent {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr i32, ptr addrspace(3) @cells, i32 %i
  store i32 %x, ptr addrspace(3) %mine
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %j = xor i32 %i, 63
  %other = getelementptr i32, ptr addrspace(3) @cells, i32 %j
  %y = load i32, ptr addrspace(3) %other
  ret i32 %y
}

; lacks: s_swappc
; run: out(i32, [63 - i for i in range(64)]), block=64
define amdgpu_kernel void @inlines_exchange(ptr addrspace(1) %out) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @exchange(i32 %i)
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %y, ptr addrspace(1) %p
  ret void
}

; run: out(i32, [63 - i + 5 for i in range(64)]), block=64
define amdgpu_kernel void @calls_exchange(ptr addrspace(1) %out) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr i32, ptr addrspace(3) @own, i32 %i
  store volatile i32 5, ptr addrspace(3) %mine
  %y = call i32 @exchange(i32 %i) noinline
  %kept = load volatile i32, ptr addrspace(3) %mine
  %z = add i32 %y, %kept
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %z, ptr addrspace(1) %p
  ret void
}

define internal i32 @last_of(i32 %n) alwaysinline {
  %array = alloca i32, i32 %n, addrspace(5)
  %k = sub i32 %n, 1
  %p = getelementptr i32, ptr addrspace(5) %array, i32 %k
  store volatile i32 %n, ptr addrspace(5) %p
  %x = load volatile i32, ptr addrspace(5) %p
  ret i32 %x
}

; Without the stack given back, the rounds would take 500 KB.
; run: out(i32, [2000 * 64]), i32(64), i32(2000)
define amdgpu_kernel void @stack_is_given_back(ptr addrspace(1) %out, i32 %n, i32 %rounds) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %sum = phi i32 [0, %entry], [%more, %loop]
  %x = call i32 @last_of(i32 %n)
  %more = add i32 %sum, %x
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %rounds
  br i1 %again, label %loop, label %exit
exit:
  store i32 %more, ptr addrspace(1) %out
  ret void
}

define internal i32 @counts(ptr addrspace(1) %counter) noinline {
  %old = atomicrmw add ptr addrspace(1) %counter, i32 1 monotonic
  ret i32 %old
}

; Neither result is used, but the second callee has an effect.
; count: 1 s_swappc
; run: inout(i32, [4], [5]), i32(4)
define amdgpu_kernel void @unused_results(ptr addrspace(1) %counter, i32 %n) {
  %a = call i32 @slow(i32 %n)
  %b = call i32 @counts(ptr addrspace(1) %counter)
  ret void
}

define internal void @give_up(ptr addrspace(1) %out, i32 %n) {
  %quotient = udiv i32 1000, %n
  store i32 %quotient, ptr addrspace(1) %out
  call void @llvm.amdgcn.endpgm()
  unreachable
}

; count: 2 s_swappc
; explains: inlining give_up: it does not return, and has several callers
; run: out(i32, [125]), i32(8)
define amdgpu_kernel void @dead_ends(ptr addrspace(1) %out, i32 %n) {
  %is_small = icmp ult i32 %n, 4
  br i1 %is_small, label %small, label %large
small:
  call void @give_up(ptr addrspace(1) %out, i32 1)
  unreachable
large:
  call void @give_up(ptr addrspace(1) %out, i32 %n)
  unreachable
}
