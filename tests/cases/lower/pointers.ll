; Casts between address spaces, and fat buffer pointers.
; targets: gfx700 gfx803 gfx942 gfx1100 gfx1250

@shared = addrspace(3) global [4 x i32] poison

; Each lane writes through a flat pointer to another kind of memory, and reads back through that kind's own.
; run: out(i32, [0b01 + 4 * 10, 0b10 + 4 * 11]), block=2
define amdgpu_kernel void @apertures(ptr addrspace(1) %out) {
  %slot = alloca i32, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %first = icmp eq i32 %id, 0
  %in_lds = addrspacecast ptr addrspace(3) @shared to ptr
  %in_frame = addrspacecast ptr addrspace(5) %slot to ptr
  %flat = select i1 %first, ptr %in_lds, ptr %in_frame
  %value = add i32 %id, 10
  store volatile i32 0, ptr addrspace(5) %slot
  store volatile i32 %value, ptr %flat
  %is_shared = call i1 @llvm.amdgcn.is.shared(ptr %flat)
  %is_private = call i1 @llvm.amdgcn.is.private(ptr %flat)
  %a = load volatile i32, ptr addrspace(3) @shared
  %b = load volatile i32, ptr addrspace(5) %slot
  %read = select i1 %first, i32 %a, i32 %b
  %1 = zext i1 %is_shared to i32
  %2 = select i1 %is_private, i32 2, i32 0
  %3 = shl i32 %read, 2
  %4 = or i32 %1, %2
  %r = or i32 %4, %3
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %p
  ret void
}

; run: out(i64, [2**32 - 1, 0]), i64(0)
define amdgpu_kernel void @null_stays_null(ptr addrspace(1) %out, i64 %zero) {
  %flat = inttoptr i64 %zero to ptr
  %local = addrspacecast ptr %flat to ptr addrspace(3)
  %bits = ptrtoint ptr addrspace(3) %local to i64
  store volatile i64 %bits, ptr addrspace(1) %out
  %again = load volatile ptr addrspace(3), ptr addrspace(1) %out
  %back = addrspacecast ptr addrspace(3) %again to ptr
  %p = getelementptr i64, ptr addrspace(1) %out, i32 1
  store ptr %back, ptr addrspace(1) %p
  ret void
}

; run gfx942 gfx1100: inout(i16, [1, 2, 3, 4, 10, 0, 0, 0], [1, 2, 3, 4, 15, 0, 2, 3]), i32(2), i32(0x31027000 if target == "gfx1100" else 0x27000)
define amdgpu_kernel void @fat_pointer(ptr addrspace(1) %io, i32 %offset, i32 %flags) {
  %base = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %io, i16 0, i64 16, i32 %flags)
  %from = getelementptr i8, ptr addrspace(7) %base, i32 %offset
  %x = load <2 x i16>, ptr addrspace(7) %from, align 2
  %to = getelementptr i8, ptr addrspace(7) %base, i32 12
  store <2 x i16> %x, ptr addrspace(7) %to
  %counter = getelementptr i8, ptr addrspace(7) %base, i32 8
  %old = atomicrmw add ptr addrspace(7) %counter, i32 5 syncscope("agent") acq_rel
  ret void
}
