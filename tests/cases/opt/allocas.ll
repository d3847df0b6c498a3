; targets: gfx803 gfx942 gfx1100

; As clang -O0 writes it: every variable is behind a flat pointer, and one of them holds the address of another.
; lacks: scratch_|buffer_|flat_load
; run: out(i32, [i * (i - 1) // 2 for i in range(64)]), block=64
define amdgpu_kernel void @unoptimised(ptr %out) {
  %sum.private = alloca i32, addrspace(5)
  %i.private = alloca i32, addrspace(5)
  %link.private = alloca ptr, addrspace(5)
  %sum = addrspacecast ptr addrspace(5) %sum.private to ptr
  %i = addrspacecast ptr addrspace(5) %i.private to ptr
  %link = addrspacecast ptr addrspace(5) %link.private to ptr
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  store ptr %sum, ptr %link
  store i32 0, ptr %sum
  store i32 0, ptr %i
  br label %test
test:
  %now = load i32, ptr %i
  %more = icmp slt i32 %now, %id
  br i1 %more, label %body, label %done
body:
  %target = load ptr, ptr %link
  %old = load i32, ptr %target
  %new = add i32 %old, %now
  store i32 %new, ptr %target
  %next = add i32 %now, 1
  store i32 %next, ptr %i
  br label %test
done:
  %result = load i32, ptr %sum
  %p = getelementptr i32, ptr %out, i32 %id
  store i32 %result, ptr %p
  ret void
}

; lacks: scratch_|buffer_
; run: out(i8, [1, 2, 3, 0x77, 5, 6, 7, 8, 0, 0, 0x80, 0x3f, 1, 0, 0, 0, 0x77, 5]), i64(0x0807060504030201)
define amdgpu_kernel void @punned(ptr addrspace(1) %out, i64 %x) {
  %union = alloca [16 x i8], align 8, addrspace(5)
  call void @llvm.memset.p5.i32(ptr addrspace(5) align 8 %union, i8 0, i32 16, i1 false)
  store i64 %x, ptr addrspace(5) %union
  %byte = getelementptr i8, ptr addrspace(5) %union, i32 3
  store i8 119, ptr addrspace(5) %byte
  %tail = getelementptr i8, ptr addrspace(5) %union, i32 8
  store {float, i8} {float 1.0, i8 1}, ptr addrspace(5) %tail
  %padding = getelementptr i8, ptr addrspace(5) %union, i32 13
  store i24 0, ptr addrspace(5) %padding, align 1
  call void @llvm.memcpy.p1.p5.i32(ptr addrspace(1) align 4 %out, ptr addrspace(5) align 8 %union, i32 16, i1 false)
  %straddling = load half, ptr addrspace(5) %byte, align 1
  %last = getelementptr i8, ptr addrspace(1) %out, i32 16
  store half %straddling, ptr addrspace(1) %last
  ret void
}

; lacks: scratch_|buffer_
; run: out(f64, [-1.0 if i % 3 == i // 3 % 3 else 0.5 + i // 3 % 3 for i in range(64)]), block=64
define amdgpu_kernel void @indexed(ptr addrspace(1) %out) {
  %array = alloca [3 x double], addrspace(5)
  store [3 x double] [double 0.5, double 1.5, double 2.5], ptr addrspace(5) %array
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %written = urem i32 %id, 3
  %third = udiv i32 %id, 3
  %read = urem i32 %third, 3
  %to = getelementptr double, ptr addrspace(5) %array, i32 %written
  store double -1.0, ptr addrspace(5) %to
  %from = getelementptr double, ptr addrspace(5) %array, i32 %read
  %value = load double, ptr addrspace(5) %from
  %p = getelementptr double, ptr addrspace(1) %out, i32 %id
  store double %value, ptr addrspace(1) %p
  ret void
}

; lacks: scratch_|buffer_
; run: out(i16, [10 * (i % 6) for i in range(64)]), block=64
define amdgpu_kernel void @walked_by_a_pointer(ptr addrspace(1) %out) {
entry:
  %array = alloca [6 x i16], addrspace(5)
  %end = getelementptr i16, ptr addrspace(5) %array, i32 6
  br label %fill
fill:
  %at = phi ptr addrspace(5) [%array, %entry], [%next, %fill]
  %value = phi i16 [0, %entry], [%more, %fill]
  store i16 %value, ptr addrspace(5) %at
  %more = add i16 %value, 10
  %next = getelementptr i16, ptr addrspace(5) %at, i32 1
  %full = icmp eq ptr addrspace(5) %next, %end
  br i1 %full, label %done, label %fill
done:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %index = urem i32 %id, 6
  %from = getelementptr i16, ptr addrspace(5) %array, i32 %index
  %result = load i16, ptr addrspace(5) %from
  %p = getelementptr i16, ptr addrspace(1) %out, i32 %id
  store i16 %result, ptr addrspace(1) %p
  ret void
}

; run: out(i32, [(1 if i % 2 else 5) * 16 + (5 if i % 2 else 2) for i in range(64)]), block=64
define amdgpu_kernel void @one_of_two_stays_in_memory(ptr addrspace(1) %out) {
  %a = alloca i32, addrspace(5)
  %b = alloca i32, addrspace(5)
  store i32 1, ptr addrspace(5) %a
  store i32 2, ptr addrspace(5) %b
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  %either = select i1 %odd, ptr addrspace(5) %b, ptr addrspace(5) %a
  store i32 5, ptr addrspace(5) %either
  %first = load i32, ptr addrspace(5) %a
  %second = load i32, ptr addrspace(5) %b
  %high = shl i32 %first, 4
  %both = add i32 %high, %second
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %both, ptr addrspace(1) %p
  ret void
}

@beside = internal addrspace(3) global i32 poison

; lacks: scratch_|buffer_(load|store)
; has: ^ds_
; run: out(i32, [i * (i % 10) + 3 for i in range(48)]), groups=(1, 1, 1), block=(4, 3, 4)
define amdgpu_kernel void @indexed_in_lds(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="1,64" {
entry:
  %array = alloca [20 x i32], addrspace(5)
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %row = mul i32 %y, 4
  %plane = mul i32 %z, 12
  %in_plane = add i32 %x, %row
  %id = add i32 %in_plane, %plane
  store volatile i32 3, ptr addrspace(3) @beside
  br label %fill
fill:
  %i = phi i32 [0, %entry], [%next, %fill]
  %to = getelementptr i32, ptr addrspace(5) %array, i32 %i
  %value = mul i32 %i, %id
  store i32 %value, ptr addrspace(5) %to
  %next = add i32 %i, 1
  %full = icmp eq i32 %next, 20
  br i1 %full, label %done, label %fill
done:
  %index = urem i32 %id, 10
  %from = getelementptr i32, ptr addrspace(5) %array, i32 %index
  %picked = load i32, ptr addrspace(5) %from
  %kept = load volatile i32, ptr addrspace(3) @beside
  %result = add i32 %picked, %kept
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %p
  ret void
}

; LDS for 1,024 items would leave room for one work-group, however small it is.
; lacks: ^ds_|scratch_
; run: out(i32, [i * (i % 10) for i in range(48)]), groups=(1, 1, 1), block=(4, 3, 4)
define amdgpu_kernel void @in_groups_of_any_size(ptr addrspace(1) %out) {
entry:
  %array = alloca [12 x i32], addrspace(5)
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %row = mul i32 %y, 4
  %plane = mul i32 %z, 12
  %in_plane = add i32 %x, %row
  %id = add i32 %in_plane, %plane
  br label %fill
fill:
  %i = phi i32 [0, %entry], [%next, %fill]
  %to = getelementptr i32, ptr addrspace(5) %array, i32 %i
  %value = mul i32 %i, %id
  store i32 %value, ptr addrspace(5) %to
  %next = add i32 %i, 1
  %full = icmp eq i32 %next, 12
  br i1 %full, label %done, label %fill
done:
  %index = urem i32 %id, 10
  %from = getelementptr i32, ptr addrspace(5) %array, i32 %index
  %picked = load i32, ptr addrspace(5) %from
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %picked, ptr addrspace(1) %p
  ret void
}
