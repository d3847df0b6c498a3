; Dimensions, masks and flags of image instructions. They are only compiled.
; targets: gfx803 gfx1030 gfx1201

; has gfx803: image_sample_l .* dmask:0xf unorm glc da
; has gfx803: image_load_mip .* dmask:0x5 unorm da
; has gfx1030 gfx1201: image_sample_l .* dim:SQ_RSRC_IMG_2D_ARRAY unorm
; has gfx1030 gfx1201: image_store .* dim:SQ_RSRC_IMG_3D
; has: image_gather4_lz v\[\d+:\d+\], .* dmask:0x2
define amdgpu_kernel void @images(ptr addrspace(1) %o, <8 x i32> %r, <4 x i32> %s, float %x, float %y, float %z, i32 %i, i32 %j) {
  %a = call <4 x float> @llvm.amdgcn.image.sample.l.2darray.v4f32.f32(i32 15, float %x, float %y, float %z, float %x, <8 x i32> %r, <4 x i32> %s, i1 1, i32 0, i32 1)
  store volatile <4 x float> %a, ptr addrspace(1) %o
  %b = call <2 x float> @llvm.amdgcn.image.load.mip.cube.v2f32.i32(i32 5, i32 %i, i32 %j, i32 %i, i32 %j, <8 x i32> %r, i32 0, i32 0)
  store volatile <2 x float> %b, ptr addrspace(1) %o
  %c = call <4 x float> @llvm.amdgcn.image.getresinfo.1d.v4f32.i32(i32 15, i32 %i, <8 x i32> %r, i32 0, i32 0)
  store volatile <4 x float> %c, ptr addrspace(1) %o
  %d = call <4 x float> @llvm.amdgcn.image.sample.d.3d.v4f32.f32.f32(i32 15, float %x, float %y, float %z, float %x, float %y, float %z, float %x, float %y, float %z, <8 x i32> %r, <4 x i32> %s, i1 0, i32 0, i32 0)
  store volatile <4 x float> %d, ptr addrspace(1) %o
  %e = call <4 x float> @llvm.amdgcn.image.gather4.lz.2d.v4f32.f32(i32 2, float %x, float %y, <8 x i32> %r, <4 x i32> %s, i1 0, i32 0, i32 0)
  call void @llvm.amdgcn.image.store.3d.v4f32.i32(<4 x float> %e, i32 15, i32 %i, i32 %j, i32 %i, <8 x i32> %r, i32 0, i32 2)
  ret void
}

; has: image_atomic_add\w* v\d+, .* dmask:0x1 .*(glc|TH_ATOMIC_RETURN)
; has: image_atomic_cmpswap v\[\d+:\d+\], .* dmask:0xf .*(glc|TH_ATOMIC_RETURN)
; has: image_atomic_or v\d+, .* dmask:0x1
; lacks: image_atomic_or .*(glc|TH_ATOMIC_RETURN)
define amdgpu_kernel void @atomics(ptr addrspace(1) %o, <8 x i32> %r, i32 %i, i32 %j, i64 %new, i64 %old) {
  %a = call i32 @llvm.amdgcn.image.atomic.add.2d.i32.i32(i32 1, i32 %i, i32 %j, <8 x i32> %r, i32 0, i32 0)
  %b = call i64 @llvm.amdgcn.image.atomic.cmpswap.1d.i64.i32(i64 %new, i64 %old, i32 %a, <8 x i32> %r, i32 0, i32 0)
  %c = call i32 @llvm.amdgcn.image.atomic.or.3d.i32.i32(i32 %a, i32 %i, i32 %j, i32 %i, <8 x i32> %r, i32 0, i32 0)
  store i64 %b, ptr addrspace(1) %o
  ret void
}

; has: _cvt_f32_f16
; has: 0xffff
; lacks: a16
define <4 x float> @short_coordinates(<8 x i32> inreg %r, <4 x i32> inreg %s, half %x, i16 %i) {
  %a = call <4 x float> @llvm.amdgcn.image.sample.lz.1d.v4f32.f16(i32 15, half %x, <8 x i32> %r, <4 x i32> %s, i1 0, i32 0, i32 0)
  call void @llvm.amdgcn.image.store.1d.v4f32.i16(<4 x float> %a, i32 15, i16 %i, <8 x i32> %r, i32 0, i32 0)
  ret <4 x float> %a
}
