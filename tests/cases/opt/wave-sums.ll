; One atomic serves a whole wave, and each lane still gets the sum of the lanes before it.
; targets: gfx900 gfx942 gfx1030 gfx1100 gfx1100/+wavefrontsize64 gfx1201

; has: dpp|row_
; run: inout(i32, [5], [5 + sum(range(32))]), out(i32, [5 + sum(range(i)) for i in range(32)]), block=32
; run: inout(i32, [5], [5 + sum(range(19))]), out(i32, [5 + sum(range(i)) for i in range(19)]), block=19
; run: inout(i32, [5], [5 + sum(range(128))]), out(i32, [None] * 128), block=128
define amdgpu_kernel void @integers(ptr addrspace(1) %total, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %before = atomicrmw add ptr addrspace(1) %total, i32 %lane syncscope("agent") monotonic
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %before, ptr addrspace(1) %place
  ret void
}

; run: inout(f32, [0.5], [0.5 + sum(range(100))]), block=100
define amdgpu_kernel void @floats(ptr addrspace(1) %total) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %x = uitofp i32 %lane to float
  %before = atomicrmw fadd ptr addrspace(1) %total, float %x syncscope("agent") monotonic, !amdgpu.no.fine.grained.memory !{}
  ret void
}

; has: readlane
; run: inout(f32, [0.5], [0.5 + sum(range(100))]), block=100
define amdgpu_kernel void @own_float(ptr addrspace(1) %total) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %x = uitofp i32 %lane to float
  %before = atomicrmw fadd ptr addrspace(1) %total, float %x monotonic
  ret void
}

; has: bcnt
; run: inout(f32, [0.5], [0.5 + 150]), block=100
define amdgpu_kernel void @same_float(ptr addrspace(1) %total) {
  %before = atomicrmw fadd ptr addrspace(1) %total, float 1.5 monotonic
  ret void
}

; has: readlane
; run: inout(f64, [0.5], [0.5 + sum(range(100))]), block=100
define amdgpu_kernel void @own_double(ptr addrspace(1) %total) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %x = uitofp i32 %lane to double
  %before = atomicrmw fadd ptr addrspace(1) %total, double %x monotonic
  ret void
}

; has: bcnt
; run: inout(f64, [0.5], [0.5 + 150]), block=100
define amdgpu_kernel void @same_double(ptr addrspace(1) %total) {
  %before = atomicrmw fadd ptr addrspace(1) %total, double 1.5 monotonic
  ret void
}

; has: bcnt
; run: out(f64, [0.5 + 1.5 * 19]), local(8), block=19
define amdgpu_kernel void @in_lds(ptr addrspace(1) %out, ptr addrspace(3) %total) {
  store atomic double 0.5, ptr addrspace(3) %total monotonic, align 8
  %before = atomicrmw fadd ptr addrspace(3) %total, double 1.5 monotonic
  %after = load atomic double, ptr addrspace(3) %total monotonic, align 8
  store double %after, ptr addrspace(1) %out
  ret void
}

; Lane 7 gives a NaN, which counts for nothing.
; has: readlane
; run: inout(f32, [-1000], [-3]), inout(f64, [1000], [3]), block=100
define amdgpu_kernel void @extremes(ptr addrspace(1) %most, ptr addrspace(1) %least) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %number = sub i32 -3, %lane
  %negative = sitofp i32 %number to float
  %is_seventh = icmp eq i32 %lane, 7
  %x = select i1 %is_seventh, float 0x7FF8000000000000, float %negative
  %a = atomicrmw fmax ptr addrspace(1) %most, float %x syncscope("agent") monotonic, !amdgpu.no.fine.grained.memory !{}
  %positive = fneg float %x
  %y = fpext float %positive to double
  %b = atomicrmw fmin ptr addrspace(1) %least, double %y monotonic
  ret void
}
