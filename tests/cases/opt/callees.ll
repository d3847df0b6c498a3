; file-lacks: ^(unused|larger|scaled):
@shared = internal addrspace(3) global i32 poison
@own = internal addrspace(3) global [4 x i32] poison
@launched = external addrspace(3) global [0 x i32]

define internal void @unused() {
  ret void
}

define internal i32 @larger(i32 %a, i32 %b) alwaysinline {
  %less = icmp slt i32 %a, %b
  br i1 %less, label %second, label %first
first:
  ret i32 %a
second:
  ret i32 %b
}

define internal i32 @scaled(ptr addrspace(5) byval(i32) %copy) alwaysinline {
  %old = load i32, ptr addrspace(5) %copy
  %new = mul i32 %old, 100
  store i32 %new, ptr addrspace(5) %copy
  %result = call i32 @larger(i32 %new, i32 1000)
  ret i32 %result
}

; lacks: s_swappc|scratch_
; run: out(i32, [max(100 * i, 1000) + i for i in range(64)]), block=64
define amdgpu_kernel void @inlines(ptr addrspace(1) %out) {
  %slot = alloca i32, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  store i32 %id, ptr addrspace(5) %slot
  %result = call i32 @scaled(ptr addrspace(5) byval(i32) %slot)
  %kept = load i32, ptr addrspace(5) %slot
  %sum = add i32 %result, %kept
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %p
  ret void
}

define internal void @write_lds() noinline {
  %group = call i32 @llvm.amdgcn.workgroup.id.y()
  %value = add i32 %group, 5
  store i32 %value, ptr addrspace(3) @shared
  store i32 70, ptr addrspace(3) @launched
  ret void
}

define internal void @pass_on() noinline {
  call void @write_lds()
  ret void
}

; run: out(i32, [375, 376]), groups=(1, 2), lds=4
define amdgpu_kernel void @shares_lds_with_a_callee(ptr addrspace(1) %out) {
  store <4 x i32> splat (i32 300), ptr addrspace(3) @own
  call void @pass_on()
  %a = load i32, ptr addrspace(3) @shared
  %b = load i32, ptr addrspace(3) @own
  %c = load i32, ptr addrspace(3) @launched
  %ab = add i32 %a, %b
  %sum = add i32 %ab, %c
  %index = sub i32 %a, 5
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %index
  store i32 %sum, ptr addrspace(1) %p
  ret void
}
