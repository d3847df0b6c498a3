; count: 1 ^v_(mul_lo|mad_u64|mul_u32|mad_u32|mul_i32|mad_i32)
; run: out(i32, [sum((i * 3 + row) * 77777777 + 5 ^ row for row in (0, 1, 2, 4)) for i in range(64)]),
;   data(i32, range(0, 192, 3)), i32(77777777), i32(5), block=64
define amdgpu_kernel void @rows(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %pitch, i32 %column) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %row0 = load i32, ptr addrspace(1) %from
  %start0 = mul i32 %row0, %pitch
  %index0 = add i32 %start0, %column
  %row1 = add i32 %row0, 1
  %start1 = mul i32 %row1, %pitch
  %index1 = add i32 %start1, %column
  %mixed1 = xor i32 %index1, 1
  %row2 = add i32 %row0, 2
  %start2 = mul i32 %row2, %pitch
  %index2 = add i32 %start2, %column
  %mixed2 = xor i32 %index2, 2
  %row4 = add i32 %row0, 4
  %start4 = mul i32 %row4, %pitch
  %index4 = add i32 %start4, %column
  %mixed4 = xor i32 %index4, 4
  %a = add i32 %index0, %mixed1
  %b = add i32 %mixed2, %mixed4
  %sum = add i32 %a, %b
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %p
  ret void
}

; lacks: (?s)BB\w+:.*\n(v_mul|v_mad|v_lshl)\w+ .*s_cbranch
; run: out(i32, [sum(j * 1000003 ^ (i + 7 * (j - i) // 16 + 7) * 8 + 9 for j in range(i, 100, 16)) for i in range(64)]),
;   i32(1000003), i32(9), block=64
define amdgpu_kernel void @counters(ptr addrspace(1) %out, i32 %pitch, i32 %bias) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [%id, %entry], [%next, %loop]
  %other = phi i32 [%id, %entry], [%further, %loop]
  %sum = phi i32 [0, %entry], [%more, %loop]
  %product = mul i32 %pitch, %i
  %further = add i32 %other, 7
  %scaled = shl i32 %further, 3
  %biased = add i32 %scaled, %bias
  %mixed = xor i32 %product, %biased
  %more = add i32 %sum, %mixed
  %next = add i32 %i, 16
  %again = icmp ult i32 %next, 100
  br i1 %again, label %loop, label %done
done:
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %more, ptr addrspace(1) %p
  ret void
}
