; The WMMAs whose factors are not repeated. Each lane has half a row of A, which holds the lane's number.
; targets: gfx1201

; run: out(f32, [2 * (8 * row + 8 * (row + 16)) + 1 for lane in range(32) for row in range(lane // 16 * 8, lane // 16 * 8 + 8)]), block=32
define amdgpu_kernel void @sums_of_rows(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %number = uitofp i32 %id to half
  %first = insertelement <8 x half> poison, half %number, i32 0
  %a = shufflevector <8 x half> %first, <8 x half> poison, <8 x i32> zeroinitializer
  %d = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v8f16(<8 x half> %a, <8 x half> splat (half 2.0), <8 x float> splat (float 1.0))
  %place = getelementptr <8 x float>, ptr addrspace(1) %out, i32 %id
  store <8 x float> %d, ptr addrspace(1) %place
  ret void
}
