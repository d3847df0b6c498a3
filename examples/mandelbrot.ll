; Draws the Mandelbrot set in characters: a work-group for each row, and a lane for each column.
; Lanes leave the loop at different times. mandelbrot.c computes the same picture on the CPU.
target triple = "amdgcn-amd-amdhsa"

@shades = private addrspace(4) constant [16 x i8] c"  ..::--==++**#@"

define amdgpu_kernel void @mandelbrot(ptr addrspace(1) %picture, float %scale) {
entry:
  %column = call i32 @llvm.amdgcn.workitem.id.x()
  %row = call i32 @llvm.amdgcn.workgroup.id.x()
  %right = sub i32 %column, 46
  %twice.row = shl i32 %row, 1
  %down = sub i32 %twice.row, 23
  %right.float = sitofp i32 %right to float
  %down.float = sitofp i32 %down to float
  %cx = fmul float %right.float, %scale
  %cy = fmul float %down.float, %scale
  br label %loop

loop:
  %steps = phi i32 [ 0, %entry ], [ %next.steps, %loop ]
  %x = phi float [ 0.0, %entry ], [ %next.x, %loop ]
  %y = phi float [ 0.0, %entry ], [ %next.y, %loop ]
  %minus.y = fneg float %y
  %real = call float @llvm.fma.f32(float %minus.y, float %y, float %cx)
  %next.x = call float @llvm.fma.f32(float %x, float %x, float %real)
  %twice.x = fadd float %x, %x
  %next.y = call float @llvm.fma.f32(float %twice.x, float %y, float %cy)
  %next.steps = add i32 %steps, 1
  %y.squared = fmul float %next.y, %next.y
  %distance = call float @llvm.fma.f32(float %next.x, float %next.x, float %y.squared)
  %is.near = fcmp olt float %distance, 4.0
  %has.time = icmp ult i32 %next.steps, 32
  %again = and i1 %is.near, %has.time
  br i1 %again, label %loop, label %draw

draw:
  %level = lshr i32 %steps, 1
  %shade.address = getelementptr inbounds i8, ptr addrspace(4) @shades, i32 %level
  %shade = load i8, ptr addrspace(4) %shade.address
  %address = getelementptr inbounds [64 x i8], ptr addrspace(1) %picture, i32 %row, i32 %column
  store i8 %shade, ptr addrspace(1) %address
  ret void
}
