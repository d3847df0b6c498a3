; Two pairs of waves each meet at a barrier of their own, and trade a word through LDS.
; targets: gfx1250
; file-has: amdhsa_named_barrier_count 1
@pairs = internal addrspace(3) global [2 x target("amdgcn.named.barrier", 0)] poison
@words = internal addrspace(3) global [4 x i32] poison

; run: out(i32, [11, 10, 13, 12]), block=128
define amdgpu_kernel void @trade(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %lane_wave = lshr i32 %id, 5
  %wave = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %lane_wave)
  %pair = lshr i32 %wave, 1
  %barrier = getelementptr target("amdgcn.named.barrier", 0), ptr addrspace(3) @pairs, i32 %pair
  call void @llvm.amdgcn.s.barrier.init(ptr addrspace(3) %barrier, i32 2)
  call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) %barrier)
  call void @llvm.amdgcn.s.barrier.signal(i32 -1)
  call void @llvm.amdgcn.s.barrier.wait(i16 -1)
  %own = getelementptr i32, ptr addrspace(3) @words, i32 %wave
  %word = add i32 %wave, 10
  store i32 %word, ptr addrspace(3) %own
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier.signal.var(ptr addrspace(3) %barrier, i32 0)
  call void @llvm.amdgcn.s.barrier.wait(i16 1)
  fence syncscope("workgroup") acquire
  %partner = xor i32 %wave, 1
  %theirs = getelementptr i32, ptr addrspace(3) @words, i32 %partner
  %read = load i32, ptr addrspace(3) %theirs
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %wave
  store i32 %read, ptr addrspace(1) %place
  call void @llvm.amdgcn.s.barrier.leave(i16 1)
  ret void
}
