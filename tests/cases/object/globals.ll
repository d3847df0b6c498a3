; Variables of every kind of section, reached directly, through the global offset table and through other variables.
; targets: gfx700 gfx900 gfx942 gfx1100 gfx1250

@table = addrspace(4) constant [4 x i32] [i32 10, i32 20, i32 30, i32 40], align 16
@letters = private unnamed_addr addrspace(4) constant [3 x i8] c"ab\00"
@counter = protected addrspace(1) global i32 0
@seven = weak hidden addrspace(1) global i32 7, section "numbers"
@shared = common addrspace(1) global i32 0
@third = addrspace(1) global ptr addrspace(4) getelementptr (i32, ptr addrspace(4) @table, i32 2)
@pointers = internal addrspace(4) constant [2 x ptr addrspace(1)] [ptr addrspace(1) @counter, ptr addrspace(1) @seven]
@last = alias i32, getelementptr (i32, ptr addrspace(4) @table, i32 3)
@missing = extern_weak addrspace(1) global i32

; run: out(i32, [20, ord("b"), 0, 7, 0, 30, 7, 40, 1]), i32(1)
define amdgpu_kernel void @read_all(ptr addrspace(1) %out, i32 %one) {
  %in.table = getelementptr i32, ptr addrspace(4) @table, i32 %one
  %v0 = load i32, ptr addrspace(4) %in.table
  %in.letters = getelementptr i8, ptr addrspace(4) @letters, i32 %one
  %letter = load i8, ptr addrspace(4) %in.letters
  %v1 = zext i8 %letter to i32
  %v2 = load i32, ptr addrspace(1) @counter
  %v3 = load i32, ptr addrspace(1) @seven
  %v4 = load i32, ptr addrspace(1) @shared
  %to.third = load ptr addrspace(4), ptr addrspace(1) @third
  %v5 = load i32, ptr addrspace(4) %to.third
  %in.pointers = getelementptr ptr addrspace(1), ptr addrspace(4) @pointers, i32 %one
  %to.seven = load ptr addrspace(1), ptr addrspace(4) %in.pointers
  %v6 = load i32, ptr addrspace(1) %to.seven
  %v7 = load i32, ptr addrspace(4) @last
  %is.null = icmp eq ptr addrspace(1) @missing, null
  %v8 = zext i1 %is.null to i32
  %a0 = insertvalue [9 x i32] poison, i32 %v0, 0
  %a1 = insertvalue [9 x i32] %a0, i32 %v1, 1
  %a2 = insertvalue [9 x i32] %a1, i32 %v2, 2
  %a3 = insertvalue [9 x i32] %a2, i32 %v3, 3
  %a4 = insertvalue [9 x i32] %a3, i32 %v4, 4
  %a5 = insertvalue [9 x i32] %a4, i32 %v5, 5
  %a6 = insertvalue [9 x i32] %a5, i32 %v6, 6
  %a7 = insertvalue [9 x i32] %a6, i32 %v7, 7
  %a8 = insertvalue [9 x i32] %a7, i32 %v8, 8
  store [9 x i32] %a8, ptr addrspace(1) %out
  ret void
}
