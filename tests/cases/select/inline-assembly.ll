; Constraints, ties and clobbers.
; targets: gfx803 gfx942 gfx1100

; has: v_xor_b32\w* v7, s\d+, v\d+
; run: out(i32, [(i ^ 6) * 8 | 1 for i in range(4)]), i32(6), block=4
define amdgpu_kernel void @operands(ptr addrspace(1) %out, i32 %scalar) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %mixed = call i32 asm "v_xor_b32 $0, $1, $2 ; a comment", "={v7},s,v"(i32 %scalar, i32 %id)
  %shifted = call i32 asm "v_lshlrev_b32 $0, ${2:c}, $0", "=v,0,i"(i32 %mixed, i32 3)
  %pair = call { i32, i32 } asm "s_mov_b32 $1, 1\0A\09v_mov_b32 $0, $2", "=&v,=&s,v"(i32 %shifted)
  %first = extractvalue { i32, i32 } %pair, 0
  %second = extractvalue { i32, i32 } %pair, 1
  %both = or i32 %first, %second
  call void asm sideeffect "v_mov_b32 v0, 0\0Av_mov_b32 v1, 0\0As_mov_b64 s[0:1], 0", "~{v0},~{v1},~{s[0:1]}"()
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %both, ptr addrspace(1) %place
  ret void
}

; has: v_writelane_b32 v\d+, s35
; has: _store_\w+ (off, )?v40
define void @saves_what_it_clobbers() {
  call void asm sideeffect "", "~{v40},~{s35}"()
  ret void
}
