; targets: gfx700 gfx803 gfx942 gfx950 gfx1030 gfx1100 gfx1250
; let: xs = [(i * 0x9e3779b1 + 0x7f4a7c15) % 2**32 for i in range(64)]
; let: triples = [(xs[i], xs[i ^ 1], xs[i ^ 2]) for i in range(64)]

define internal i32 @word(ptr addrspace(1) %in, i32 %flip) alwaysinline {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %index = xor i32 %id, %flip
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %index
  %word = load i32, ptr addrspace(1) %from
  ret i32 %word
}

define internal void @put(ptr addrspace(1) %out, i32 %word) alwaysinline {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %word, ptr addrspace(1) %to
  ret void
}

; has: v_bfi_b32|v_bitop3_b32
; run: out(i32, [x & y | z & (x | y) for x, y, z in triples]), data(i32, xs), block=64
define amdgpu_kernel void @majority(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %x = call i32 @word(ptr addrspace(1) %in, i32 0)
  %y = call i32 @word(ptr addrspace(1) %in, i32 1)
  %z = call i32 @word(ptr addrspace(1) %in, i32 2)
  %both = and i32 %x, %y
  %either = or i32 %x, %y
  %third = and i32 %either, %z
  %result = or i32 %both, %third
  call void @put(ptr addrspace(1) %out, i32 %result)
  ret void
}

; has gfx803..: v_perm_b32
; run: out(i32, [x >> 8 & 0xff00 | y << 24 | y >> 24 for x, y, z in triples]), data(i32, xs), block=64
define amdgpu_kernel void @bytes(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %x = call i32 @word(ptr addrspace(1) %in, i32 0)
  %y = call i32 @word(ptr addrspace(1) %in, i32 1)
  %shifted = lshr i32 %x, 8
  %second = and i32 %shifted, 65280
  %top = shl i32 %y, 24
  %bottom = lshr i32 %y, 24
  %two = or i32 %second, %top
  %result = or i32 %two, %bottom
  call void @put(ptr addrspace(1) %out, i32 %result)
  ret void
}

; has: v_add_co_ci_u32|v_addc_(co_)?u32
; run: out(i32, [z + (x + y >> 32) for x, y, z in triples]), data(i32, xs), block=64
define amdgpu_kernel void @carry(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %x = call i32 @word(ptr addrspace(1) %in, i32 0)
  %y = call i32 @word(ptr addrspace(1) %in, i32 1)
  %z = call i32 @word(ptr addrspace(1) %in, i32 2)
  %sum = add i32 %x, %y
  %overflows = icmp ult i32 %sum, %x
  %carry = zext i1 %overflows to i32
  %result = add i32 %z, %carry
  call void @put(ptr addrspace(1) %out, i32 %result)
  ret void
}

; has: v_mad_(co_|nc_)?i64_i32
; run: out(i32, [signed(x, 32) * signed(y, 32) + z >> 20 for x, y, z in triples]), data(i32, xs), block=64
define amdgpu_kernel void @wide_product(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %x = call i32 @word(ptr addrspace(1) %in, i32 0)
  %y = call i32 @word(ptr addrspace(1) %in, i32 1)
  %z = call i32 @word(ptr addrspace(1) %in, i32 2)
  %wide_x = sext i32 %x to i64
  %wide_y = sext i32 %y to i64
  %wide_z = zext i32 %z to i64
  %product = mul i64 %wide_x, %wide_y
  %sum = add i64 %product, %wide_z
  %shifted = lshr i64 %sum, 20
  %result = trunc i64 %shifted to i32
  call void @put(ptr addrspace(1) %out, i32 %result)
  ret void
}

; lacks: v_mul_lo_u32
; run: out(i32, [signed(x * y + z, 16) < signed(y, 16) for x, y, z in triples]), data(i32, xs), block=64
define amdgpu_kernel void @sixteen_bits(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %x = call i32 @word(ptr addrspace(1) %in, i32 0)
  %y = call i32 @word(ptr addrspace(1) %in, i32 1)
  %z = call i32 @word(ptr addrspace(1) %in, i32 2)
  %short_x = trunc i32 %x to i16
  %short_y = trunc i32 %y to i16
  %short_z = trunc i32 %z to i16
  %product = mul i16 %short_x, %short_y
  %sum = add i16 %product, %short_z
  %is_less = icmp slt i16 %sum, %short_y
  %result = zext i1 %is_less to i32
  call void @put(ptr addrspace(1) %out, i32 %result)
  ret void
}

; The byte of a scalar that lanes last saw in different rounds.
; run: out(i32, [((i + 1) * 0x9e3779b1 >> 8 & 0xff) ^ i for i in range(64)]), block=64
define amdgpu_kernel void @byte_after_a_loop(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %round, 1
  %hash = mul i32 %next, -1640531535
  %shifted = lshr i32 %hash, 8
  %byte = and i32 %shifted, 255
  %goes_on = icmp ult i32 %round, %id
  br i1 %goes_on, label %loop, label %done
done:
  %result = xor i32 %byte, %id
  call void @put(ptr addrspace(1) %out, i32 %result)
  ret void
}

; has gfx942 gfx1100: ds_\w+ v\d+, v\d+ offset:400
define i32 @offset_stays_in_the_access(i32 %index) {
  %scaled = shl nuw i32 %index, 2
  %sum = add nuw i32 %scaled, 400
  %from = inttoptr i32 %sum to ptr addrspace(3)
  %word = load i32, ptr addrspace(3) %from
  ret i32 %word
}

; The comparison is the carry of the addition, and the second the borrow of the subtraction.
; lacks: v_cmp_.._u64
; run: out(i64, [1, 1, 2**64 - 1 - 2, 0]), data(i64, [2**64 - 1]), i64(2)
; run: out(i64, [2**32 + 1, 0, 2**64 - 2**32 + 1, 1]), data(i64, [1]), i64(2**32)
define amdgpu_kernel void @wide_carries(ptr addrspace(1) %out, ptr addrspace(1) %in, i64 %y) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr i64, ptr addrspace(1) %in, i32 %lane
  %x = load i64, ptr addrspace(1) %place
  %sum = add i64 %x, %y
  %carries = icmp ult i64 %sum, %x
  %carry = zext i1 %carries to i64
  %difference = sub i64 %x, %y
  %borrows = icmp ugt i64 %difference, %x
  %borrow = zext i1 %borrows to i64
  %one = insertelement <4 x i64> poison, i64 %sum, i32 0
  %two = insertelement <4 x i64> %one, i64 %carry, i32 1
  %three = insertelement <4 x i64> %two, i64 %difference, i32 2
  %all = insertelement <4 x i64> %three, i64 %borrow, i32 3
  store <4 x i64> %all, ptr addrspace(1) %out
  ret void
}
