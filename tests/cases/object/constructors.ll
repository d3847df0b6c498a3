; The runtime launches these kernels around a program's own.
; file-has: \.name: amdgcn\.device\.init
; file-has: \.kind: fini
; file-has: \.section\s+\.init_array\.200,"aw",@init_array

@llvm.global_ctors = appending addrspace(1) global [2 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @nothing, ptr null }, { i32, ptr, ptr } { i32 200, ptr @nothing, ptr null }]
@llvm.global_dtors = appending addrspace(1) global [1 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 1, ptr @nothing, ptr null }]

define internal void @nothing() {
  ret void
}
