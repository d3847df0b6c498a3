; A function for other processors traps, and one for this processor is compiled.
; targets: gfx1030 gfx1100

; has gfx1030: s_memrealtime
; has gfx1100: s_trap 2
define i64 @clock() noinline "target-features"="+gfx9-insts,+s-memrealtime" {
  %now = call i64 @llvm.amdgcn.s.memrealtime()
  ret i64 %now
}

; run: out(i64, [7]), i32(0)
define amdgpu_kernel void @guarded(ptr addrspace(1) %out, i32 %is.old) {
entry:
  %asks = icmp ne i32 %is.old, 0
  br i1 %asks, label %ask, label %done
ask:
  %now = call i64 @clock()
  br label %done
done:
  %value = phi i64 [ 7, %entry ], [ %now, %ask ]
  store i64 %value, ptr addrspace(1) %out
  ret void
}
