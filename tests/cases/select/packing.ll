; Halves that are picked, negated and packed without instructions of their own.
; targets: gfx900 gfx942 gfx1100

; has: v_pk_add_f16 v0, v0, v1 op_sel:\[1,0\] op_sel_hi:\[0,1\] neg_hi:\[1,0\]
; at-most: 1 ^v_
define <2 x half> @swapped_halves(<2 x half> %a, <2 x half> %b) {
  %low = extractelement <2 x half> %a, i32 0
  %high = extractelement <2 x half> %a, i32 1
  %negated = fneg half %low
  %first = insertelement <2 x half> poison, half %high, i32 0
  %swapped = insertelement <2 x half> %first, half %negated, i32 1
  %sum = fadd <2 x half> %swapped, %b
  ret <2 x half> %sum
}

; has gfx942: v_pk_mul_f32 .*op_sel_hi:\[(1,0|0,1)\]
; at-most gfx942: 1 ^v_
define <2 x float> @repeated_word(<2 x float> %a, float %b) {
  %first = insertelement <2 x float> poison, float %b, i32 0
  %both = shufflevector <2 x float> %first, <2 x float> poison, <2 x i32> zeroinitializer
  %product = fmul <2 x float> %a, %both
  ret <2 x float> %product
}

; has: _d16_hi
; lacks: ^v_
define void @store_high_half(ptr addrspace(1) %out, <2 x i16> %pair) {
  %high = extractelement <2 x i16> %pair, i32 1
  store i16 %high, ptr addrspace(1) %out
  ret void
}

; has gfx900 gfx1100: _d16_hi
; lacks gfx942: _d16
; run: out(i16, [x for i in range(4) for x in (i, i + 8)]), data(i16, range(12)), block=4
define amdgpu_kernel void @load_into_halves(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %near = getelementptr i16, ptr addrspace(1) %in, i32 %id
  %far = getelementptr i16, ptr addrspace(1) %near, i64 8
  %low = load half, ptr addrspace(1) %near
  %high = load half, ptr addrspace(1) %far
  %first = insertelement <2 x half> poison, half %low, i32 0
  %pair = insertelement <2 x half> %first, half %high, i32 1
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store <2 x half> %pair, ptr addrspace(1) %place
  ret void
}

; has gfx900 gfx1100: _d16_hi
; lacks gfx942: _d16
; run: out(i16, [x for i in range(4) for x in (i, i + 8)]), data(i16, range(12)), block=4
define amdgpu_kernel void @high_half_first(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %near = getelementptr i16, ptr addrspace(1) %in, i32 %id
  %far = getelementptr i16, ptr addrspace(1) %near, i64 8
  %high = load half, ptr addrspace(1) %far
  %low = load half, ptr addrspace(1) %near
  %first = insertelement <2 x half> poison, half %low, i32 0
  %pair = insertelement <2 x half> %first, half %high, i32 1
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store <2 x half> %pair, ptr addrspace(1) %place
  ret void
}
