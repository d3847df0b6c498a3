; Operations across lanes, and registers picked by a variable.
; targets: gfx803..gfx1250 gfx1100/+wavefrontsize64

; run: out(i64, [0b0111 + (3 << 32) + 2] * 4), i32(2), block=4
define amdgpu_kernel void @ballot_and_read(ptr addrspace(1) %out, i32 %lane) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %low = icmp ult i32 %id, 3
  %votes = call i64 @llvm.amdgcn.ballot.i64(i1 %low)
  %wide = zext i32 %id to i64
  %tagged = or i64 %wide, u0x300000000
  %read = call i64 @llvm.amdgcn.readlane.i64(i64 %tagged, i32 %lane)
  %sum = add i64 %votes, %read
  %place = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %sum, ptr addrspace(1) %place
  ret void
}

; run: out(i32, [-7, 0, 50, 2]), i32(50), i32(2), block=4
define amdgpu_kernel void @shift_and_write(ptr addrspace(1) %out, i32 %value, i32 %lane) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %shifted = call i32 @llvm.amdgcn.update.dpp.i32(i32 -7, i32 %id, i32 273, i32 15, i32 15, i1 false)
  %written = call i32 @llvm.amdgcn.writelane.i32(i32 %value, i32 %lane, i32 %shifted)
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %written, ptr addrspace(1) %place
  ret void
}

; let: picked = lambda index: [(99 if i == index else 16 * i + i) + (99 if index == 5 else 16 * i + 5) + 16 * i + index for i in range(16)]
; run: out(i32, picked(5)), data(i32, range(256)), i32(5), block=16
; run: out(i32, picked(15)), data(i32, range(256)), i32(15), block=16
define amdgpu_kernel void @variable_register(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %index) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = getelementptr <16 x i32>, ptr addrspace(1) %in, i32 %id
  %words = load <16 x i32>, ptr addrspace(1) %row
  %uniform = extractelement <16 x i32> %words, i32 %index
  %changed = insertelement <16 x i32> %words, i32 99, i32 %index
  %divergent = extractelement <16 x i32> %changed, i32 %id
  %fixed = extractelement <16 x i32> %changed, i32 5
  %some = add i32 %uniform, %divergent
  %sum = add i32 %some, %fixed
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %place
  ret void
}
