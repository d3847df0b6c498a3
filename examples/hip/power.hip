// Declares by hand the little that it needs of HIP, so that it compiles without ROCm's headers too.
#if __has_include(<hip/hip_runtime.h>)
#include <hip/hip_runtime.h>
#else
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
struct dim3 {
    unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
#endif

__device__ unsigned modulus = 1009;

extern "C" __global__ void power(unsigned *out, unsigned base)
{
    unsigned lane = __builtin_amdgcn_workitem_id_x(), result = 1;
    for (unsigned exponent = lane; exponent; exponent /= 2) {
        if (exponent % 2)
            result = result * base % modulus;
        base = base * base % modulus;
    }
    out[lane] = result;
}
