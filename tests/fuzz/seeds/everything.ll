; One of nearly everything that the readers know. It seeds the fuzzers, and must read alike as text and as bitcode.
source_filename = "everything"
target datalayout = "e-p2:32:32-p3:32:32-p5:32:32-p6:32:32-i64:64-A5-G1"
target triple = "amdgcn-amd-amdhsa"

%pair = type { i8, [2 x <3 x half>] }
$shared = comdat any

@table = protected addrspace(4) constant [3 x i16] [i16 1, i16 -2, i16 3], section "tables", align 8
@text = private unnamed_addr addrspace(4) constant [3 x i8] c"a\0A\00"
@mixed = linkonce_odr addrspace(1) global <{ i1, ptr addrspace(4), i96, double }> <{ i1 true, ptr addrspace(4) getelementptr inbounds (i16, ptr addrspace(4) @table, i64 2), i96 -3, double 0.1 }>, comdat($shared)
@lds = internal addrspace(3) global [8 x %pair] poison, align 16
@outside = external hidden addrspace(1) externally_initialized global i32
@llvm.used = appending addrspace(1) global [1 x ptr] [ptr @helper], section "llvm.metadata"
@other = weak alias i16, ptr addrspace(4) @table

declare signext i8 @variadic(ptr addrspace(5) byval(%pair) align 8, ...) nounwind

define internal fastcc range(i32 0, 9) i32 @helper(i32 inreg %x, ptr %list, float nofpclass(nan inf) %f) noinline memory(read) {
  %next = va_arg ptr %list, i32
  switch i32 %x, label %done [ i32 1, label %loop
                               i32 -7, label %done ]
late:
  %early = xor i32 %step, 5
  br i1 %more, label %loop, label %done
loop:
  %i = phi i32 [ 0, %0 ], [ %early, %late ], [ 3, %dead ]
  %step = add nuw nsw i32 %i, %next
  %more = icmp samesign ult i32 %step, 100
  br label %late
dead:
  br label %loop
done:
  %result = phi i32 [ 1, %0 ], [ 1, %0 ], [ %early, %late ]
  ret i32 %result
}

define amdgpu_kernel void @kernel(ptr addrspace(1) noalias %out, <2 x float> %v, ptr addrspace(4) byref(i128) %wide) #0 !dbg !4 !reqd_work_group_size !8 !kernel_arg_type !9 {
  %slot = alloca %pair, i32 2, align 8, addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %slot)
  %id = call range(i32 0, 64) i32 @llvm.amdgcn.workitem.id.x(), !dbg !6
  %place = getelementptr inbounds nuw [8 x %pair], ptr addrspace(3) @lds, i32 0, i32 %id, i32 1, i32 1
  %halves = load volatile <3 x half>, ptr addrspace(3) %place, align 2, !nontemporal !{i32 1}, !dbg !7
  %big = load i128, ptr addrspace(4) %wide, align 8, !invariant.load !{}
  %shifted = ashr exact i128 %big, 70
  %small = trunc nsw i128 %shifted to i16
  %byte = load i16, ptr addrspace(4) @other, align 2, !range !{i16 0, i16 4, i16 8, i16 12}
  %joined = or disjoint i16 %small, %byte
  %number = uitofp nneg i16 %joined to float
  %quotient = fdiv arcp float %number, 0x3FB99999A0000000, !fpmath !{float 2.5}
  %lanes = insertelement <2 x float> %v, float %quotient, i32 %id
  %mixed = shufflevector <2 x float> %lanes, <2 x float> splat (float 1.0), <3 x i32> <i32 3, i32 poison, i32 0>
  %widened = fpext nnan <3 x half> %halves to <3 x float>
  %less = fcmp ninf ule <3 x float> %mixed, %widened
  %chosen = select nsz <3 x i1> %less, <3 x float> %mixed, <3 x float> <float 0.0, float undef, float -2.0>
  %fused = tail call contract <3 x float> @llvm.fma.v3f32(<3 x float> %chosen, <3 x float> %mixed, <3 x float> zeroinitializer)
  %negated = fneg fast <3 x float> %fused
  %lane = extractelement <3 x float> %negated, i64 1
  %frozen = freeze float %lane
  %old = atomicrmw volatile fadd ptr addrspace(1) %out, float %frozen syncscope("agent") monotonic, align 4, !amdgpu.no.remote.memory !{}
  %flat = addrspacecast ptr addrspace(1) %out to ptr
  %swap = cmpxchg weak ptr %flat, i32 %id, i32 ptrtoint (ptr addrspace(3) @lds to i32) syncscope("wavefront-one-as") acq_rel acquire, align 4, !noalias.addrspace !{i32 5, i32 6}
  %seen = extractvalue { i32, i1 } %swap, 0
  fence syncscope("workgroup") release, !mmra !{!"amdgpu-synchronize-as", !"local"}
  %built = insertvalue %pair { i8 1, [2 x <3 x half>] poison }, <3 x half> %halves, 1, 0
  store %pair %built, ptr addrspace(5) %slot, align 8
  call void @llvm.memcpy.p1.p4.i64(ptr addrspace(1) align 4 %out, ptr addrspace(4) @text, i64 3, i1 false)
  %called = call signext i8 (ptr addrspace(5), ...) @variadic(ptr addrspace(5) byval(%pair) align 8 %slot, double 2.0)
  %helped = notail call fastcc range(i32 0, 9) i32 @helper(i32 inreg %seen, ptr null, float %old)
  %exec = call i64 @llvm.read_register.i64(metadata !{!"exec"})
  %assembled = call i32 asm sideeffect "v_mov_b32 $0, $1", "=v,v"(i32 %helped)
  store atomic i32 %assembled, ptr addrspace(1) @outside seq_cst, align 4
  unreachable
}

declare void @llvm.lifetime.start.p5(ptr addrspace(5))
declare i32 @llvm.amdgcn.workitem.id.x()
declare <3 x float> @llvm.fma.v3f32(<3 x float>, <3 x float>, <3 x float>)
declare void @llvm.memcpy.p1.p4.i64(ptr addrspace(1), ptr addrspace(4), i64, i1)
declare i64 @llvm.read_register.i64(metadata)

attributes #0 = { convergent "amdgpu-flat-work-group-size"="64,64" "amdgpu-no-heap-ptr" "denormal-fp-math-f32"="preserve-sign,ieee" }

!llvm.module.flags = !{!0, !1}
!llvm.dbg.cu = !{!2}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!2 = distinct !DICompileUnit(language: DW_LANG_C, file: !3, emissionKind: LineTablesOnly)
!3 = !DIFile(filename: "k.c", directory: "/src")
!4 = distinct !DISubprogram(name: "kernel", file: !3, line: 1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !2)
!5 = distinct !DILexicalBlock(scope: !4, file: !DIFile(filename: "k.h", directory: "/src"), line: 2)
!6 = !DILocation(line: 3, column: 5, scope: !4)
!7 = !DILocation(line: 9, column: 1, scope: !5)
!8 = !{i32 64, i32 1, i32 1}
!9 = !{!"float*", !"float2", !"wide"}
