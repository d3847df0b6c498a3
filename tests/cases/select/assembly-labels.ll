; Labels, branches, repetitions and comments in inline assembly.
; targets: gfx803 gfx942 gfx1010 gfx1100 gfx1201

; The same names serve twice, in a loop of the function's own.
; run: out(i32, [6 * 2 + 100]), data(i32, [3]), i32(2)
define amdgpu_kernel void @loops(ptr addrspace(1) %out, ptr addrspace(4) %count, i32 %rounds) {
entry:
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %pair = call { i32, i32 } asm sideeffect "s_load_dword $1, $3, 0\0A1: s_add_u32 $0, $0, $1\0As_sub_u32 $1, $1, 1\0As_cmp_eq_u32 $1, 0\0As_cbranch_scc1 1f\0As_branch 1b\0A1:\0As_branch .Lend${:uid}\0As_mov_b32 $0, 0\0A.Lend${:uid}:", "=s,=&s,0,s,~{scc}"(i32 %total, ptr addrspace(4) %count)
  %sum = extractvalue { i32, i32 } %pair, 0
  %next = add i32 %round, 1
  %again = icmp ult i32 %next, %rounds
  br i1 %again, label %loop, label %done
done:
  %result = call i32 asm "s_cmp_eq_u32 $0, 0\0As_cbranch_scc1 1f\0As_add_u32 $0, $0, 100\0A1:", "=s,0,~{scc}"(i32 %sum)
  store i32 %result, ptr addrspace(1) %out
  ret void
}

; run: out(i32, [(1 + 3 * 2) * 2 + 3 * 2 << 1]), i32(1)
define amdgpu_kernel void @repeats(ptr addrspace(1) %out, i32 %x) {
  %result = call i32 asm ".rept 2\0A.rept 1 + 2 /* three ; \0A times */\0As_add_u32 $0, $0, 2 // each\0A.endr\0As_lshl_b32 $0, $0, 1\0A.endr\0A.rept 0\0As_mov_b32 $0, 0\0A.endr", "=s,0,~{scc}"(i32 %x)
  store i32 %result, ptr addrspace(1) %out
  ret void
}
