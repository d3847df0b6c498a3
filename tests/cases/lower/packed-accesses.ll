; llvm.masked.expandload and compressstore: each work-item's number is its mask.

; let: on = lambda mask: [i for i in range(4) if mask >> i & 1]
; run: out(i16, [10 + on(m).index(i) if i in on(m) else 7 for m in range(16) for i in range(4)]),
;   inout(i16, [0] * 64, [x for m in range(16) for x in ([i + 1 for i in on(m)] + [0] * 4)[:4]]),
;   data(i16, [10, 11, 12, 13]), block=16
define amdgpu_kernel void @packed(ptr addrspace(1) %spread, ptr addrspace(1) %packed, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %bits = trunc i32 %id to i4
  %mask = bitcast i4 %bits to <4 x i1>
  %from = addrspacecast ptr addrspace(1) %in to ptr
  %loaded = call <4 x i16> @llvm.masked.expandload.v4i16(ptr %from, <4 x i1> %mask, <4 x i16> splat (i16 7))
  %place = getelementptr <4 x i16>, ptr addrspace(1) %spread, i32 %id
  store <4 x i16> %loaded, ptr addrspace(1) %place
  %row = getelementptr <4 x i16>, ptr addrspace(1) %packed, i32 %id
  %to = addrspacecast ptr addrspace(1) %row to ptr
  call void @llvm.masked.compressstore.v4i16(<4 x i16> <i16 1, i16 2, i16 3, i16 4>, ptr %to, <4 x i1> %mask)
  ret void
}
