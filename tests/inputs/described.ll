; Kernels whose descriptors and metadata use every field that the IR can ask for.
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [40 x i32] poison, align 16

define amdgpu_kernel void @opencl(ptr addrspace(1) noalias readonly %in, ptr addrspace(1) %out, i8 %small,
                                  <3 x float> %vector, ptr addrspace(3) align 8 %local, ptr addrspace(4) %image,
                                  ptr addrspace(4) %sampler, ptr addrspace(4) byref({ i8, i64 }) %pair) #0
    !kernel_arg_name !0 !kernel_arg_type !1 !kernel_arg_base_type !1 !kernel_arg_access_qual !2
    !kernel_arg_type_qual !3 !reqd_work_group_size !4 !work_group_size_hint !4 !vec_type_hint !5 {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %blocks = load i32, ptr addrspace(4) %hidden
  %dispatch = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %header = load i32, ptr addrspace(4) %dispatch
  %group.x = call i32 @llvm.amdgcn.workgroup.id.x()
  %group.z = call i32 @llvm.amdgcn.workgroup.id.z()
  %item.y = call i32 @llvm.amdgcn.workitem.id.y()
  %slot = getelementptr i32, ptr addrspace(3) @tile, i32 %item.y
  store volatile i32 %blocks, ptr addrspace(3) %slot
  store volatile i32 %header, ptr addrspace(1) %out
  store volatile i32 %group.x, ptr addrspace(1) %out
  store volatile i32 %group.z, ptr addrspace(1) %out
  ret void
}

define weak amdgpu_kernel void @flushing(ptr %flat, i16 %odd) #1 {
  %group.x = call i32 @llvm.amdgcn.workgroup.id.x()
  %global = addrspacecast ptr %flat to ptr addrspace(1)
  store i32 %group.x, ptr addrspace(1) %global
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="64,64" "uniform-work-group-size"="true" "amdgpu-no-heap-ptr"
  "amdgpu-implicitarg-num-bytes"="256" "amdgpu-no-default-queue"
  "amdgpu-max-num-workgroups"="7,8,9" "amdgpu-no-queue-ptr" "amdgpu-no-dispatch-id" "amdgpu-no-lds-kernel-id"
  "amdgpu-no-workgroup-id-y" "amdgpu-no-cluster-id-y" "amdgpu-no-workitem-id-z" "amdgpu-no-flat-scratch-init" }
attributes #1 = { "denormal-fp-math-f32"="preserve-sign,preserve-sign" "amdgpu-ieee"="false"
  "amdgpu-dx10-clamp"="false" "amdgpu-no-implicitarg-ptr" "amdgpu-no-dispatch-ptr" "amdgpu-no-queue-ptr"
  "amdgpu-no-dispatch-id" "amdgpu-no-lds-kernel-id" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z"
  "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z"
  "amdgpu-no-flat-scratch-init" }

!opencl.ocl.version = !{!6}
!llvm.printf.fmts = !{!7}

!0 = !{!"in", !"out", !"small", !"vector", !"local", !"image", !"sampler", !"pair"}
!1 = !{!"int*", !"int*", !"char", !"float3", !"long*", !"image2d_t", !"sampler_t", !"struct pair"}
!2 = !{!"none", !"none", !"none", !"none", !"none", !"read_only", !"none", !"none"}
!3 = !{!"restrict const", !"volatile", !"", !"", !"", !"", !"", !""}
!4 = !{i32 16, i32 4, i32 1}
!5 = !{<4 x i16> poison, i32 0}
!6 = !{i32 2, i32 0}
!7 = !{!"1:1:4:%d\5Cn"}
