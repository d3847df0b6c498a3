; An accumulator that comes as one phi for each register stays in place.
; targets: gfx908 gfx942

; lacks: v_mfma.*\n(.*\n)*.*(v_mov|v_accvgpr).*\n(.*\n)*.*s_cbranch
; run: out(f32, [3 * 2.0 * 1.5] * 256), i32(3), block=64
define amdgpu_kernel void @split_phis(ptr addrspace(1) %out, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %c3 = phi float [ 0.0, %entry ], [ %d3, %loop ]
  %c2 = phi float [ 0.0, %entry ], [ %d2, %loop ]
  %c1 = phi float [ 0.0, %entry ], [ %d1, %loop ]
  %c0 = phi float [ 0.0, %entry ], [ %d0, %loop ]
  %v0 = insertelement <4 x float> poison, float %c0, i32 0
  %v1 = insertelement <4 x float> %v0, float %c1, i32 1
  %v2 = insertelement <4 x float> %v1, float %c2, i32 2
  %c = insertelement <4 x float> %v2, float %c3, i32 3
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float 2.0, float 1.5, <4 x float> %c, i32 0, i32 0, i32 0)
  %d0 = extractelement <4 x float> %d, i32 0
  %d1 = extractelement <4 x float> %d, i32 1
  %d2 = extractelement <4 x float> %d, i32 2
  %d3 = extractelement <4 x float> %d, i32 3
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %id
  store <4 x float> %d, ptr addrspace(1) %place
  ret void
}

; Six accumulators of 32 registers go to AGPRs, where there are any to spare.
; has: v_mfma_f32_32x32x1\w+ a\[\d+:\d+\]
; lacks: scratch_|buffer_store
; run: out(f32, [2 * 1.5 * 21] * 64), i32(2), block=64
define amdgpu_kernel void @many(ptr addrspace(1) %out, i32 %n) "amdgpu-flat-work-group-size"="1,64" {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %c0 = phi <32 x float> [ zeroinitializer, %entry ], [ %d0, %loop ]
  %c1 = phi <32 x float> [ zeroinitializer, %entry ], [ %d1, %loop ]
  %c2 = phi <32 x float> [ zeroinitializer, %entry ], [ %d2, %loop ]
  %c3 = phi <32 x float> [ zeroinitializer, %entry ], [ %d3, %loop ]
  %c4 = phi <32 x float> [ zeroinitializer, %entry ], [ %d4, %loop ]
  %c5 = phi <32 x float> [ zeroinitializer, %entry ], [ %d5, %loop ]
  %d0 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float 1.0, float 1.5, <32 x float> %c0, i32 0, i32 0, i32 0)
  %d1 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float 2.0, float 1.5, <32 x float> %c1, i32 0, i32 0, i32 0)
  %d2 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float 3.0, float 1.5, <32 x float> %c2, i32 0, i32 0, i32 0)
  %d3 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float 4.0, float 1.5, <32 x float> %c3, i32 0, i32 0, i32 0)
  %d4 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float 5.0, float 1.5, <32 x float> %c4, i32 0, i32 0, i32 0)
  %d5 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float 6.0, float 1.5, <32 x float> %c5, i32 0, i32 0, i32 0)
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  %s1 = fadd <32 x float> %d0, %d1
  %s2 = fadd <32 x float> %s1, %d2
  %s3 = fadd <32 x float> %s2, %d3
  %s4 = fadd <32 x float> %s3, %d4
  %s5 = fadd <32 x float> %s4, %d5
  %last = extractelement <32 x float> %s5, i32 31
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %last, ptr addrspace(1) %place
  ret void
}
