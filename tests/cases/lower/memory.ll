; Accesses of odd sizes and alignments, kernel arguments, and pointers in every address space.
; targets: gfx700 gfx803 gfx942 gfx1100 gfx1250

@shared = addrspace(3) global [64 x i8] poison, align 16

; run gfx600 gfx700 gfx803 gfx942 gfx1100 gfx1250: out(i8, [0xcd, *range(3, 26), 0xcd]), data(i8, range(32)), i32(1)
define amdgpu_kernel void @unaligned(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %one) {
  %from = getelementptr i8, ptr addrspace(1) %in, i32 3
  %x = load <23 x i8>, ptr addrspace(1) %from, align 1
  %middle = getelementptr i8, ptr addrspace(3) @shared, i32 %one
  store <23 x i8> %x, ptr addrspace(3) %middle, align 1
  %y = load volatile i184, ptr addrspace(3) %middle, align 1
  %to = getelementptr i8, ptr addrspace(1) %out, i32 1
  store i184 %y, ptr addrspace(1) %to, align 1
  ret void
}

; run gfx600 gfx700 gfx803 gfx942 gfx1100 gfx1250: out(i8, [1, 0xcd, 0xff, 0x07, 0x34, 0x12, 0x78, 0x56, 0xff]), i8(1), i8(-1), i16(0x1234, 0x5678)
define amdgpu_kernel void @small_arguments(ptr addrspace(1) %out, i1 %flag, i8 %byte, <2 x i16> %pair) {
  %wide = sext i8 %byte to i11
  %1 = insertvalue { i1, i11, <2 x i16>, i8 } poison, i1 %flag, 0
  %2 = insertvalue { i1, i11, <2 x i16>, i8 } %1, i11 %wide, 1
  %3 = insertvalue { i1, i11, <2 x i16>, i8 } %2, <2 x i16> %pair, 2
  %4 = insertvalue { i1, i11, <2 x i16>, i8 } %3, i8 %byte, 3
  store { i1, i11, <2 x i16>, i8 } %4, ptr addrspace(1) %out
  ret void
}

; run: inout(i32, [1, 2, 3, 4], [1, 9, 3, 4]), out(i32, [1, 9, 3, 9]), i8(0b0101), i8(0b0010)
define amdgpu_kernel void @masked(ptr addrspace(1) %io, ptr addrspace(1) %out, i4 %loaded, i4 %stored) {
  %load_mask = bitcast i4 %loaded to <4 x i1>
  %store_mask = bitcast i4 %stored to <4 x i1>
  %x = call <4 x i32> @llvm.masked.load.v4i32.p1(ptr addrspace(1) align 4 %io, <4 x i1> %load_mask, <4 x i32> splat (i32 9))
  call void @llvm.masked.store.v4i32.p1(<4 x i32> %x, ptr addrspace(1) align 4 %io, <4 x i1> %store_mask)
  store <4 x i32> %x, ptr addrspace(1) %out
  ret void
}
