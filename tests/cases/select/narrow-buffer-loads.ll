; llvm.amdgcn.s.buffer.load of bytes and halves.
; targets: gfx900 gfx1100 gfx1201

; has gfx1201: s_buffer_load_u8
; run: out(i32, [-3 + 0x201, -3 + 0x4fd]), data(u8, [1, 2, 0xfd, 4]), i32(2), block=2
define amdgpu_kernel void @narrow(ptr addrspace(1) %out, i64 %base, i32 %offset) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %words = insertelement <2 x i64> <i64 poison, i64 u0x3102700000000004>, i64 %base, i32 0
  %resource = bitcast <2 x i64> %words to <4 x i32>
  %byte = call i8 @llvm.amdgcn.s.buffer.load.i8(<4 x i32> %resource, i32 %offset, i32 0)
  %twice = shl i32 %id, 1
  %half = call i16 @llvm.amdgcn.s.buffer.load.i16(<4 x i32> %resource, i32 %twice, i32 0)
  %a = sext i8 %byte to i32
  %b = zext i16 %half to i32
  %sum = add i32 %a, %b
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %place
  ret void
}
