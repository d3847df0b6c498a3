; Each memory's address modes.
; targets: all

@shared = internal addrspace(3) global [512 x i32] undef, align 4
@table = internal addrspace(4) constant [4 x i32] [i32 10, i32 20, i32 30, i32 40]
@exported = addrspace(1) global i32 77

; has gfx900..: global_store_\w+ v\d+, v\d+, s\[\d+:\d+\] offset:12
; has gfx600: addr64 offset:12
; run: out(i32, [None] * 3 + list(range(8))), block=8
define amdgpu_kernel void @scalar_base(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %id
  %place = getelementptr inbounds i32, ptr addrspace(1) %row, i64 3
  store i32 %id, ptr addrspace(1) %place
  ret void
}

; lacks: ^(global|flat|buffer)_load
; run: out(i32, [5000 + 2 + 30]), data(i32, range(5001)), i32(2)
define amdgpu_kernel void @scalar_loads(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %index) {
  %far = getelementptr i32, ptr addrspace(1) %in, i64 5000
  %a = load i32, ptr addrspace(1) %far
  %wide = zext i32 %index to i64
  %near = getelementptr i32, ptr addrspace(1) %in, i64 %wide
  %b = load i32, ptr addrspace(1) %near
  %entry = getelementptr i32, ptr addrspace(4) @table, i64 %wide
  %c = load i32, ptr addrspace(4) %entry
  %sum = add i32 %a, %b
  %all = add i32 %sum, %c
  store i32 %all, ptr addrspace(1) %out
  ret void
}

; has: exported@gotpcrel
; run: out(i32, [77])
define amdgpu_kernel void @through_table(ptr addrspace(1) %out) {
  %value = load i32, ptr addrspace(1) @exported
  store i32 %value, ptr addrspace(1) %out
  ret void
}

; has gfx700..: ds_(write2|store_2addr)_b32 .* offset0:1 offset1:2
; has gfx600..gfx803: s_mov_b32 m0, -1
; run: out(i32, [x for i in range(8) for x in (8 * (7 - i), 100)]), block=8
define amdgpu_kernel void @underaligned_lds(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = getelementptr inbounds <2 x i32>, ptr addrspace(3) @shared, i32 %id
  %own = getelementptr inbounds i32, ptr addrspace(3) %row, i32 1
  %bytes = shl i32 %id, 3
  %pair = insertelement <2 x i32> <i32 0, i32 100>, i32 %bytes, i32 0
  store <2 x i32> %pair, ptr addrspace(3) %own, align 4
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %mirror = xor i32 %id, 7
  %other_row = getelementptr inbounds <2 x i32>, ptr addrspace(3) @shared, i32 %mirror
  %other = getelementptr inbounds i32, ptr addrspace(3) %other_row, i32 1
  %read = load <2 x i32>, ptr addrspace(3) %other, align 4
  %place = getelementptr <2 x i32>, ptr addrspace(1) %out, i32 %id
  store <2 x i32> %read, ptr addrspace(1) %place
  ret void
}

; A negative index with a positive offset must not be split where the hardware takes each part as unsigned.
; run: out(i32, [11, 22]), i32(-3), i32(1500)
define amdgpu_kernel void @stack_offsets(ptr addrspace(1) %out, i32 %negative, i32 %far) {
  %array = alloca [2000 x i32], addrspace(5)
  %below = getelementptr i32, ptr addrspace(5) %array, i32 %negative
  %first = getelementptr i32, ptr addrspace(5) %below, i32 4
  store volatile i32 11, ptr addrspace(5) %first
  %fixed = getelementptr i32, ptr addrspace(5) %array, i32 1500
  store volatile i32 22, ptr addrspace(5) %fixed
  %second = getelementptr i32, ptr addrspace(5) %array, i32 1
  %a = load volatile i32, ptr addrspace(5) %second
  %indexed = getelementptr i32, ptr addrspace(5) %array, i32 %far
  %b = load volatile i32, ptr addrspace(5) %indexed
  store i32 %a, ptr addrspace(1) %out
  %next = getelementptr i32, ptr addrspace(1) %out, i64 1
  store i32 %b, ptr addrspace(1) %next
  ret void
}
