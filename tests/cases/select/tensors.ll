; A tile of 2 by 4 words comes from a tensor whose rows are 5 apart and 3 long, and is stored densely.
; targets: gfx1250
@tile = internal addrspace(3) global [8 x i32] poison

define internal <4 x i32> @places(ptr addrspace(1) %global) alwaysinline {
  %address = ptrtoint ptr addrspace(1) %global to i64
  %typed = or i64 %address, u0x8000000000000000
  %local = ptrtoint ptr addrspace(3) @tile to i64
  %shifted = shl i64 %local, 32
  %valid = or i64 %shifted, 1
  %low = insertelement <2 x i64> poison, i64 %valid, i32 0
  %both = insertelement <2 x i64> %low, i64 %typed, i32 1
  %group = bitcast <2 x i64> %both to <4 x i32>
  ret <4 x i32> %group
}

; run: out(i32, [1, 2, 3, 0, 6, 7, 8, 0]), data(i32, range(1, 11)), block=32
define amdgpu_kernel void @clipped(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %from = call <4 x i32> @places(ptr addrspace(1) %in)
  call void @llvm.amdgcn.tensor.load.to.lds.d2(<4 x i32> %from, <8 x i32> <i32 u0x20000, i32 u0x30000, i32 u0x20000, i32 u0x40000, i32 2, i32 5, i32 0, i32 0>, i32 0)
  call void @llvm.amdgcn.s.wait.tensorcnt(i16 0)
  %to = call <4 x i32> @places(ptr addrspace(1) %out)
  call void @llvm.amdgcn.tensor.store.from.lds.d2(<4 x i32> %to, <8 x i32> <i32 u0x20000, i32 u0x40000, i32 u0x20000, i32 u0x40000, i32 2, i32 4, i32 0, i32 0>, i32 0)
  call void @llvm.amdgcn.s.wait.tensorcnt(i16 0)
  ret void
}
