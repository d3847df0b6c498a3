; error: enqueue_kernel is not supported
@handle = internal addrspace(1) externally_initialized constant [16 x i8] zeroinitializer, section ".amdgpu.kernel.runtime.handle"
