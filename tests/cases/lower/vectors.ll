; Moving lanes about: shuffles, casts between shapes, indices known only at run time, phis and reductions.
; targets: gfx600 gfx803 gfx942 gfx1100 gfx1250

; at-most gfx942 gfx1100: 2 ^v_perm_b32
; run: inout(i8, range(16), [7, 0, 5, 2, 1, 1, 6, 3, 15, 8, 13, 10, 9, 9, 14, 11]), block=2
define amdgpu_kernel void @shuffle_bytes(ptr addrspace(1) %io) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i64, ptr addrspace(1) %io, i32 %id
  %x = load <8 x i8>, ptr addrspace(1) %p
  %r = shufflevector <8 x i8> %x, <8 x i8> poison, <8 x i32> <i32 7, i32 0, i32 5, i32 2, i32 1, i32 1, i32 6, i32 3>
  store <8 x i8> %r, ptr addrspace(1) %p
  ret void
}

; run: out(i8, [0x81, 0x82, 0x83, 0x85, 0x85, 0x86, 0x89, 0x88, 0x89, 0x8d, 0x8b, 0x8c]), i8(*range(0x81, 0x8d), 0, 0, 0, 0)
define amdgpu_kernel void @lanes_across_registers(ptr addrspace(1) %out, <12 x i8> %bytes) {
  %x = bitcast <12 x i8> %bytes to <4 x i24>
  %sum = add <4 x i24> %x, <i24 0, i24 1, i24 2, i24 3>
  %r = bitcast <4 x i24> %sum to <6 x i16>
  store <6 x i16> %r, ptr addrspace(1) %out
  ret void
}

; run: out(i32, [0b10010, 5, 0, 0, 5, 5]), i32(1, -2, 3, 4, -5, 0, 0, 0), i8(0b11001)
define amdgpu_kernel void @flags_as_bits(ptr addrspace(1) %out, [8 x i32] %numbers, i5 %mask) {
  %a = extractvalue [8 x i32] %numbers, 1
  %b = extractvalue [8 x i32] %numbers, 4
  %1 = insertelement <5 x i32> splat (i32 1), i32 %a, i32 1
  %x = insertelement <5 x i32> %1, i32 %b, i32 4
  %negative = icmp slt <5 x i32> %x, zeroinitializer
  %bits = bitcast <5 x i1> %negative to i5
  %word = zext i5 %bits to i32
  store i32 %word, ptr addrspace(1) %out
  %flags = bitcast i5 %mask to <5 x i1>
  %r = select <5 x i1> %flags, <5 x i32> splat (i32 5), <5 x i32> zeroinitializer
  %p = getelementptr i32, ptr addrspace(1) %out, i32 1
  store <5 x i32> %r, ptr addrspace(1) %p, align 4
  ret void
}

; run: out(i32, [100 + (i + 3) % 12 for i in range(12)]), data(i32, range(100, 112)), i32(3), block=12
define amdgpu_kernel void @pick_for_each_lane(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %step) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %x = load <12 x i32>, ptr addrspace(1) %in, align 4
  %sum = add i32 %id, %step
  %index = urem i32 %sum, 12
  %r = extractelement <12 x i32> %x, i32 %index
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %p
  ret void
}

; run: inout(i64, [2**40 + i for i in range(8)], [2**40 + i for i in (0, 1, 6, 3, 4, 5, 6, 7)]), i32(6), i32(2)
define amdgpu_kernel void @move_for_the_wave(ptr addrspace(1) %io, i32 %from, i32 %to) {
  %x = load volatile <8 x i64>, ptr addrspace(1) %io, align 8
  %lane = extractelement <8 x i64> %x, i32 %from
  %r = insertelement <8 x i64> %x, i64 %lane, i32 %to
  store <8 x i64> %r, ptr addrspace(1) %io, align 8
  ret void
}

; let: moved = [(8 * n + 7 - n if k == n else 8 * n + k) for n in range(8) for k in range(8)]
; run: inout(i8, range(64), moved), inout(i16, range(64), moved), block=8
define amdgpu_kernel void @move_packed_lanes(ptr addrspace(1) %bytes, ptr addrspace(1) %halves) {
  %to = call i32 @llvm.amdgcn.workitem.id.x()
  %from = sub i32 7, %to
  %p = getelementptr <8 x i8>, ptr addrspace(1) %bytes, i32 %to
  %x = load <8 x i8>, ptr addrspace(1) %p
  %byte = extractelement <8 x i8> %x, i32 %from
  %r = insertelement <8 x i8> %x, i8 %byte, i32 %to
  store <8 x i8> %r, ptr addrspace(1) %p
  %q = getelementptr <8 x half>, ptr addrspace(1) %halves, i32 %to
  %y = load <8 x half>, ptr addrspace(1) %q
  %half = extractelement <8 x half> %y, i32 %from
  %s = insertelement <8 x half> %y, half %half, i32 %to
  store <8 x half> %s, ptr addrspace(1) %q
  ret void
}

; run: out(f16, [3, 4, 5]), out(i128, [2**100 * 8]), out(i8, [2, 3, 4, 5, 1]), i32(3)
define amdgpu_kernel void @carry_around_a_loop(ptr addrspace(1) %halves, ptr addrspace(1) %wide, ptr addrspace(1) %bytes, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %h = phi <3 x half> [ <half 0.0, half 1.0, half 2.0>, %entry ], [ %h2, %loop ]
  %both = phi { i128, <5 x i8> } [ { i128 1267650600228229401496703205376, <5 x i8> <i8 4, i8 5, i8 1, i8 2, i8 3> }, %entry ], [ %both2, %loop ]
  %h2 = fadd <3 x half> %h, splat (half 1.0)
  %w = extractvalue { i128, <5 x i8> } %both, 0
  %b = extractvalue { i128, <5 x i8> } %both, 1
  %w2 = add i128 %w, %w
  %b2 = shufflevector <5 x i8> %b, <5 x i8> poison, <5 x i32> <i32 1, i32 2, i32 3, i32 4, i32 0>
  %both1 = insertvalue { i128, <5 x i8> } poison, i128 %w2, 0
  %both2 = insertvalue { i128, <5 x i8> } %both1, <5 x i8> %b2, 1
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  store <3 x half> %h2, ptr addrspace(1) %halves
  store i128 %w2, ptr addrspace(1) %wide
  store <5 x i8> %b2, ptr addrspace(1) %bytes
  ret void
}

; An insertion may take over the pieces of the one before only if nothing else reads those.
; run: out(i32, [5, 0, 5, 6]), i32(5), i32(6)
define amdgpu_kernel void @shared_insertion(ptr addrspace(1) %out, i32 %a, i32 %b) {
  %x = insertelement <2 x i32> zeroinitializer, i32 %a, i32 0
  %y = insertelement <2 x i32> %x, i32 %b, i32 1
  %r = shufflevector <2 x i32> %x, <2 x i32> %y, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  store <4 x i32> %r, ptr addrspace(1) %out
  ret void
}

; run: out(i16, [-14, -9, 3 ^ -9 ^ 4 ^ -7 ^ -5]), out(f32, [1]), i16(3, -9, 4, -7, -5, 0, 0, 0), f32(2**24, 1, -2**24, 1)
define amdgpu_kernel void @reductions(ptr addrspace(1) %out, ptr addrspace(1) %sum, <5 x i16> %x, <4 x float> %y) {
  %add = call i16 @llvm.vector.reduce.add(<5 x i16> %x)
  %min = call i16 @llvm.vector.reduce.smin(<5 x i16> %x)
  %xor = call i16 @llvm.vector.reduce.xor(<5 x i16> %x)
  %1 = insertvalue [3 x i16] poison, i16 %add, 0
  %2 = insertvalue [3 x i16] %1, i16 %min, 1
  %3 = insertvalue [3 x i16] %2, i16 %xor, 2
  store [3 x i16] %3, ptr addrspace(1) %out
  %in_order = call float @llvm.vector.reduce.fadd(float -0.0, <4 x float> %y)
  store float %in_order, ptr addrspace(1) %sum
  ret void
}

; run: out(i32, [sum(range(1, 40, 2)), 39]), block=40
define amdgpu_kernel void @reduce_the_wave(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %early = icmp ult i32 %id, 20
  br i1 %early, label %reduce, label %exit
reduce:
  %twice = shl i32 %id, 1
  %odd = or i32 %twice, 1
  %sum = call i32 @llvm.amdgcn.wave.reduce.add(i32 %odd, i32 0)
  %most = call i32 @llvm.amdgcn.wave.reduce.umax(i32 %odd, i32 0)
  %1 = insertelement <2 x i32> poison, i32 %sum, i32 0
  %r = insertelement <2 x i32> %1, i32 %most, i32 1
  store <2 x i32> %r, ptr addrspace(1) %out
  br label %exit
exit:
  ret void
}
