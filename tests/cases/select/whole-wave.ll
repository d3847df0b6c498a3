; Whole-wave mode: inactive lanes take part with the values of set.inactive, and keep their own registers.
; targets: gfx803..gfx1250 gfx1100/+wavefrontsize64

; Each odd lane gets the sum of the odd lanes up to it, and 100 for each even one. The even lanes wait meanwhile.
; let: scanned = [i * i + 7 * i + i // 2 if i % 2 == 0 else sum(j if j % 2 else 100 for j in range(max(i - 3, 0), i + 1)) for i in range(16)]
; run: out(i32, scanned), block=16
define amdgpu_kernel void @among_waiting_lanes(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %square = mul i32 %id, %id
  %seven = mul i32 %id, 7
  %half = lshr i32 %id, 1
  %odd = trunc i32 %id to i1
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  br i1 %odd, label %scan, label %rest
scan:
  %filled = call i32 @llvm.amdgcn.set.inactive.i32(i32 %id, i32 100)
  %one_back = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %filled, i32 273, i32 15, i32 15, i1 false)
  %pairs = add i32 %filled, %one_back
  %two_back = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %pairs, i32 274, i32 15, i32 15, i1 false)
  %fours = add i32 %pairs, %two_back
  %sum = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %fours)
  store i32 %sum, ptr addrspace(1) %place
  ret void
rest:
  %both = add i32 %square, %seven
  %all = add i32 %both, %half
  store i32 %all, ptr addrspace(1) %place
  ret void
}

define i64 @from_the_left(i64 %x, float %scale) noinline convergent {
  %uniform = call float @llvm.amdgcn.readfirstlane.f32(float %scale)
  %doubled = fmul float %uniform, 2.0
  %fill = fptoui float %doubled to i64
  %filled = call i64 @llvm.amdgcn.set.inactive.i64(i64 %x, i64 %fill)
  %left = call i64 @llvm.amdgcn.update.dpp.i64(i64 9, i64 %filled, i32 273, i32 15, i32 15, i1 false)
  %sum = add i64 %left, %filled
  %result = call i64 @llvm.amdgcn.wwm.i64(i64 %sum)
  ret i64 %result
}

; run: out(i64, [9, 1, 5 + 2, 2 + 3, 4, 5, 5 + 6, 6 + 7]), f32(2.5), block=8
define amdgpu_kernel void @in_a_callee(ptr addrspace(1) %out, float %scale) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %wide = zext i32 %id to i64
  %bit = lshr i32 205, %id
  %calls = trunc i32 %bit to i1
  br i1 %calls, label %call, label %end
call:
  %sum = call i64 @from_the_left(i64 %wide, float %scale)
  br label %end
end:
  %result = phi i64 [%wide, %entry], [%sum, %call]
  %place = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %result, ptr addrspace(1) %place
  ret void
}

; No lane waits, so nothing is saved.
; lacks: (scratch|buffer)_store
; run: out(i32, [42, 42]), block=2
define amdgpu_kernel void @from_a_lane_that_never_started(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %filled = call i32 @llvm.amdgcn.set.inactive.i32(i32 %id, i32 42)
  %read = call i32 @llvm.amdgcn.readlane.i32(i32 %filled, i32 20)
  %result = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %read)
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %place
  ret void
}
