@tile = internal addrspace(3) global [64 x i32] poison
@small = internal addrspace(3) global [3 x i8] poison
@launched = external addrspace(3) global [0 x i32], align 16

; lacks: flat_
; run: out(i32, [63 - i for i in range(64)]), block=64
define amdgpu_kernel void @flat_pointers_through_a_loop(ptr %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %id
  store i32 %id, ptr %own
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  br label %walk
walk:
  %at = phi ptr [getelementptr (i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 64), %entry], [%back, %walk]
  %steps = phi i32 [0, %entry], [%more, %walk]
  %back = getelementptr i32, ptr %at, i64 -1
  %more = add i32 %steps, 1
  %there = icmp eq i32 %steps, %id
  br i1 %there, label %done, label %walk
done:
  %value = load i32, ptr %back
  %p = getelementptr i32, ptr %out, i32 %id
  store i32 %value, ptr %p
  ret void
}

; has: flat_store
; run: inout(i32, [9] * 64, [i if i % 2 else 9 for i in range(64)]), block=64
define amdgpu_kernel void @mixed_spaces_stay_flat(ptr %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  %base = select i1 %odd, ptr %out, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
  %p = getelementptr i32, ptr %base, i32 %id
  store i32 %id, ptr %p
  ret void
}

; file-has: amdhsa_group_segment_fixed_size 272
; run: out(i32, [0, 256, 272]), lds=16
define amdgpu_kernel void @launched_lds_comes_last(ptr addrspace(1) %out) {
  %a = insertelement <3 x ptr addrspace(3)> poison, ptr addrspace(3) @launched, i32 2
  %b = insertelement <3 x ptr addrspace(3)> %a, ptr addrspace(3) @small, i32 1
  %c = insertelement <3 x ptr addrspace(3)> %b, ptr addrspace(3) @tile, i32 0
  store <3 x ptr addrspace(3)> %c, ptr addrspace(1) %out, align 4
  ret void
}

; count: 1 ^global_load
; run: inout(i32, [1, 2, 3], [1, 2, 3]), data(i32, [2]), i32(1)
define amdgpu_kernel void @only_a_clobbered_load_needs_the_vector_unit(ptr addrspace(1) %p, ptr addrspace(1) noalias %apart, i32 %i) {
  %first = load i32, ptr addrspace(1) %p
  %to = getelementptr i32, ptr addrspace(1) %p, i32 %i
  %two = shl i32 %first, 1
  store i32 %two, ptr addrspace(1) %to
  %other = load i32, ptr addrspace(1) %apart
  %from = getelementptr i32, ptr addrspace(1) %p, i32 %first
  %again = load i32, ptr addrspace(1) %from
  %three = add i32 %again, 1
  %last = getelementptr i32, ptr addrspace(1) %p, i32 %other
  store i32 %three, ptr addrspace(1) %last
  ret void
}
