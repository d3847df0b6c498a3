; targets: gfx700 gfx900 gfx908 gfx90a gfx942 gfx1030 gfx1100 gfx1201

; run: inout(i8, [1, 2, 3, 4, 9], [17, 18, 19, 20, 9]), block=64
define amdgpu_kernel void @bytes(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %index = and i32 %id, 3
  %at = getelementptr i8, ptr addrspace(1) %p, i32 %index
  %old = atomicrmw add ptr addrspace(1) %at, i8 1 monotonic
  ret void
}

; lacks: cmpswap
; run: inout(i16, [0x1111, 0x7777], [0x1111, 0x0707]), out(i16, [0x7777])
define amdgpu_kernel void @half_word_mask(ptr addrspace(1) %p, ptr addrspace(1) %out) {
  %at = getelementptr i16, ptr addrspace(1) %p, i32 1
  %old = atomicrmw and ptr addrspace(1) %at, i16 3855 monotonic, !amdgpu.no.fine.grained.memory !{}
  store i16 %old, ptr addrspace(1) %out
  ret void
}

; run: inout(i8, [1, 2, 3, 4], [1, 2, 99, 4]), out(i8, [3]), i32(3)
; run: inout(i8, [1, 2, 3, 4], [1, 2, 3, 4]), out(i8, [3]), i32(4)
define amdgpu_kernel void @byte_exchange(ptr addrspace(1) %p, ptr addrspace(1) %out, i32 %wide) {
  %at = getelementptr i8, ptr addrspace(1) %p, i32 2
  %expected = trunc i32 %wide to i8
  %pair = cmpxchg ptr addrspace(1) %at, i8 %expected, i8 99 monotonic monotonic
  %old = extractvalue {i8, i1} %pair, 0
  store i8 %old, ptr addrspace(1) %out
  ret void
}

; has: cmpswap
; run: inout(f32, [1.0], [33.0]), block=64
define amdgpu_kernel void @float_that_may_be_remote(ptr addrspace(1) %p) {
  %old = atomicrmw fadd ptr addrspace(1) %p, float 0.5 monotonic
  ret void
}

; lacks gfx908 gfx90a gfx942 gfx1100 gfx1201: cmpswap
; run: inout(f32, [1.0], [33.0]), block=64
define amdgpu_kernel void @float_in_coarse_memory(ptr addrspace(1) %p) {
  %old = atomicrmw fadd ptr addrspace(1) %p, float 0.5 monotonic, !amdgpu.no.fine.grained.memory !{}, !amdgpu.ignore.denormal.mode !{}
  ret void
}

; run: inout(i32, [0, 0, 10, 70, 6], [64 % 10, -64 % 10, 1, 0, 6]), block=64
define amdgpu_kernel void @wrapping_and_saturating(ptr addrspace(1) %p) {
  %b = getelementptr i32, ptr addrspace(1) %p, i32 1
  %c = getelementptr i32, ptr addrspace(1) %p, i32 2
  %d = getelementptr i32, ptr addrspace(1) %p, i32 3
  %e = getelementptr i32, ptr addrspace(1) %p, i32 4
  %1 = atomicrmw uinc_wrap ptr addrspace(1) %p, i32 9 monotonic
  %2 = atomicrmw udec_wrap ptr addrspace(1) %b, i32 9 monotonic
  %3 = atomicrmw usub_cond ptr addrspace(1) %c, i32 3 monotonic
  %4 = atomicrmw usub_sat ptr addrspace(1) %d, i32 3 monotonic
  %5 = atomicrmw nand ptr addrspace(1) %e, i32 -1 monotonic
  ret void
}

; run: inout(i64, [7] * 64, [7 + i if i % 2 else 100 + i for i in range(64)]), block=64
define amdgpu_kernel void @flat_that_may_be_private(ptr %out) {
  %slot = alloca i64, addrspace(5)
  store i64 100, ptr addrspace(5) %slot
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  %wide = zext i32 %id to i64
  %global = getelementptr i64, ptr %out, i32 %id
  %private = addrspacecast ptr addrspace(5) %slot to ptr
  %p = select i1 %odd, ptr %global, ptr %private
  %old = atomicrmw add ptr %p, i64 %wide monotonic
  %new = load i64, ptr %p
  store i64 %new, ptr %global
  ret void
}

; Each lane that takes part gets a ticket of its own.
; has: v_mbcnt_lo
; run: inout(i32, [0], [3 * 40]), inout(i32, [0] * 120, [1, 0, 0] * 40), i32(3), block=64
define amdgpu_kernel void @one_atomic_for_the_wave(ptr addrspace(1) %counter, ptr addrspace(1) %seen, i32 %step) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %takes_part = icmp uge i32 %id, 24
  br i1 %takes_part, label %draw, label %done
draw:
  %ticket = atomicrmw add ptr addrspace(1) %counter, i32 %step syncscope("agent") monotonic
  %p = getelementptr i32, ptr addrspace(1) %seen, i32 %ticket
  store i32 1, ptr addrspace(1) %p
  br label %done
done:
  ret void
}

; Each of these is a loop on most targets, which one lane runs.
; let: bits = lambda count: (1 << count) - 1
; run: inout(i64, [0], [bits(64) - bits(5)]), out(i64, [None] * 5 + [1] * 59), block=64
define amdgpu_kernel void @one_loop_for_the_wave(ptr addrspace(1) %word, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %takes_part = icmp uge i32 %id, 5
  br i1 %takes_part, label %set, label %done
set:
  %wide = zext i32 %id to i64
  %bit = shl i64 1, %wide
  %old = atomicrmw or ptr addrspace(1) %word, i64 %bit monotonic
  %own = and i64 %old, %bit
  %before = lshr i64 %bit, 1
  %found = and i64 %old, %before
  %is_leader = icmp eq i32 %id, 5
  %is_half = icmp eq i32 %id, 32
  %starts = or i1 %is_leader, %is_half
  %follows = icmp ne i64 %found, 0
  %in_order = or i1 %starts, %follows
  %flag = zext i1 %in_order to i64
  %result = add i64 %flag, %own
  %p = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %result, ptr addrspace(1) %p
  br label %done
done:
  ret void
}

; run: inout(i32, [1000, -70, 5], [1000 - 3 * 64, -9, 5]), i32(3), block=64
define amdgpu_kernel void @uniform_and_divergent_operands(ptr addrspace(1) %p, i32 %step) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %negative = sub i32 -9, %id
  %q = getelementptr i32, ptr addrspace(1) %p, i32 1
  %r = getelementptr i32, ptr addrspace(1) %p, i32 2
  %1 = atomicrmw sub ptr addrspace(1) %p, i32 %step monotonic
  %2 = atomicrmw max ptr addrspace(1) %q, i32 %negative monotonic
  %3 = atomicrmw xor ptr addrspace(1) %r, i32 %step monotonic
  ret void
}
