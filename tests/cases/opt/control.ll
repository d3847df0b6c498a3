; targets: gfx803 gfx942 gfx1100

; lacks: exec
; run: out(i32, [3 * i if i < 20 else i ^ 5 for i in range(64)]), block=64
define amdgpu_kernel void @short_diamond(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %low = icmp ult i32 %id, 20
  br i1 %low, label %a, label %b
a:
  %product = mul i32 %id, 3
  br label %join
b:
  %flipped = xor i32 %id, 5
  br label %join
join:
  %result = phi i32 [%flipped, %b], [%product, %a]
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %p
  ret void
}

; run: out(i32, [1 if i >= 50 else 2 if i % 4 == 1 else 100 + i for i in range(64)]), data(i32, range(100, 150)), block=64
define amdgpu_kernel void @nested_conditions(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %outside = icmp uge i32 %id, 50
  br i1 %outside, label %join, label %second
second:
  %rest = and i32 %id, 3
  %wanted = icmp ne i32 %rest, 1
  br i1 %wanted, label %read, label %join
read:
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %value = load i32, ptr addrspace(1) %from
  br label %join
join:
  %result = phi i32 [1, %entry], [2, %second], [%value, %read]
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %p
  ret void
}

; The counter is only ever truncated, and the divisor never changes.
; lacks: _u64|_i64
; has: (?s)v_rcp.*\n\.?L?BB
; run: out(i32, [sum(j // 7 for j in range(i, 200, 64)) for i in range(64)]), i32(7), i64(1 << 32 | 64), block=64
define amdgpu_kernel void @narrow_loop(ptr addrspace(1) %out, i32 %divisor, i64 %step) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %start = zext i32 %id to i64
  br label %loop
loop:
  %i = phi i64 [%start, %entry], [%next, %loop]
  %sum = phi i32 [0, %entry], [%more, %loop]
  %low = trunc i64 %i to i32
  %quotient = udiv i32 %low, %divisor
  %more = add i32 %sum, %quotient
  %next = add i64 %i, %step
  %next.low = trunc i64 %next to i32
  %again = icmp ult i32 %next.low, 200
  br i1 %again, label %loop, label %done
done:
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %more, ptr addrspace(1) %p
  ret void
}

; run: out(i32, [10 + i % 3 + (i % 2) * 100 for i in range(64)]), data(i32, [10, 11, 12]), data(i32, [110, 111, 112]), block=64
define amdgpu_kernel void @divergent_resource_and_offset(ptr addrspace(1) %out, ptr addrspace(1) %a, ptr addrspace(1) %b) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  %base = select i1 %odd, ptr addrspace(1) %b, ptr addrspace(1) %a
  %resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %base, i16 0, i64 12, i32 822243328)
  %index = urem i32 %id, 3
  %offset = shl i32 %index, 2
  %value = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %resource, i32 0, i32 %offset, i32 0)
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %p
  ret void
}

; run: inout(i32, [9] * 64, [((((i * i ^ 5) * i ^ 6) * i ^ 7) * i) if i < 20 else 9 for i in range(64)]), block=64
define amdgpu_kernel void @a_store_stays_in_its_arm(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %low = icmp ult i32 %id, 20
  br i1 %low, label %long, label %short
long:
  %a = mul i32 %id, %id
  %b = xor i32 %a, 5
  %c = mul i32 %b, %id
  %d = xor i32 %c, 6
  %e = mul i32 %d, %id
  %f = xor i32 %e, 7
  %g = mul i32 %f, %id
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %g, ptr addrspace(1) %p
  br label %join
short:
  br label %join
join:
  ret void
}
