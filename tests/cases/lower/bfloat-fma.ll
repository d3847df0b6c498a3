; fma rounds once. 17 * 17 lies halfway between the bfloats 288 and 290, and 17 * 19 between 322 and 324.
; targets: gfx600 gfx900 gfx942 gfx950 gfx1100 gfx1250

; let: tiny = 2.0**-100
;   cases = [(17, 17, tiny, 290), (17, 17, 2.0**-20, 290), (17, 17, -tiny, 288), (17, 17, 0, 288), (17, 19, -tiny, 322),
;            (17, -19, tiny, -322), (17, 19, 0, 324), (tiny, tiny, 3, 3), (inf, 2, -1, inf), (2, 3, -inf, -inf),
;            (2.0**64, 2.0**64, -2.0**127, 2.0**127), (0.0, -1, -0.0, -0.0), (2, 3, -6, 0.0), (inf, 0, 1, nan)]
; run: out(bf16, [case[3] for case in cases]), data(bf16, [x for case in cases for x in case]), block=len(cases)
define amdgpu_kernel void @fused(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <4 x bfloat>, ptr addrspace(1) %in, i32 %id
  %case = load <4 x bfloat>, ptr addrspace(1) %from
  %a = extractelement <4 x bfloat> %case, i32 0
  %b = extractelement <4 x bfloat> %case, i32 1
  %c = extractelement <4 x bfloat> %case, i32 2
  %result = call bfloat @llvm.fma.bf16(bfloat %a, bfloat %b, bfloat %c)
  %to = getelementptr bfloat, ptr addrspace(1) %out, i32 %id
  store bfloat %result, ptr addrspace(1) %to
  ret void
}
