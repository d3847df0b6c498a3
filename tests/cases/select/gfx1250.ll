; Intrinsics that only gfx1250 has.
; targets: gfx1250

; has: s_barrier_signal_isfirst -1\n(.*\n)*s_barrier_wait 0xffff\ns_cbranch_scc0 .*\n(.*\n)?s_barrier_signal -3\n(.*\n)?s_barrier_wait 0xfffd
; has: s_get_barrier_state s\d+, m0
define i32 @barriers(i32 inreg %barrier) {
  call void @llvm.amdgcn.s.cluster.barrier()
  %state = call i32 @llvm.amdgcn.s.get.barrier.state(i32 %barrier)
  ret i32 %state
}

; has: v_cvt_f32_fp8_e64 .* byte_sel:1 clamp
; has: v_cvt_pk_fp8_f32 .* clamp
; has: v_cvt_sr_fp8_f32 .* byte_sel:2 clamp
define i32 @e5m3(i32 %bytes, float %y) {
  %x = call float @llvm.amdgcn.cvt.f32.fp8.e5m3(i32 %bytes, i32 1)
  %pair = call i32 @llvm.amdgcn.cvt.pk.fp8.f32.e5m3(float %x, float %y, i32 %bytes, i1 false)
  %third = call i32 @llvm.amdgcn.cvt.sr.fp8.f32.e5m3(float %y, i32 %bytes, i32 %pair, i32 2)
  ret i32 %third
}
