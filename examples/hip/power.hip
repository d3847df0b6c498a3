#include <hip/hip_runtime.h>

__device__ unsigned modulus = 1009;

extern "C" __global__ void power(unsigned *out, unsigned base)
{
    unsigned result = 1;
    for (unsigned exponent = threadIdx.x; exponent; exponent /= 2) {
        if (exponent % 2)
            result = result * base % modulus;
        base = base * base % modulus;
    }
    out[threadIdx.x] = result;
}

// Adds up the energy of a damped wave: within each 32 lanes, then within the block, then over the grid.
extern "C" __global__ void energy(float *total, const float *times)
{
    __shared__ float parts[32];
    float time = times[blockIdx.x * blockDim.x + threadIdx.x];
    float sum = powf(sinf(time), 2) * erfc(time / 64.0);
    for (int distance = 16; distance; distance /= 2)
        sum += __shfl_down(sum, distance, 32);
    if (threadIdx.x % 32 == 0)
        parts[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x < blockDim.x / 32)
        atomicAdd(total, parts[threadIdx.x]);
}

void launch_power(unsigned *out, unsigned count, unsigned base)
{
    power<<<1, count>>>(out, base);
}
