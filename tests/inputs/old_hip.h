/* What the headers of HIP 5.2, which is Debian's, expect of an older clang and older device libraries. */
#ifdef __GFX9__
#define __AMDGCN_WAVEFRONT_SIZE 64
#else
#define __AMDGCN_WAVEFRONT_SIZE 32
#endif
#define __llvm_amdgcn_rcp_f16 __builtin_amdgcn_rcph
#define __llvm_amdgcn_rcp_2f16(x) (_Float16_2{1, 1} / static_cast<__half2_raw>(x).data)

#include <hip/hip_runtime.h>

extern "C" __device__ inline void __atomic_work_item_fence(unsigned, __memory_order, __memory_scope)
{
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
}
