// The kernels of bench/simulator. Each takes a buffer of 1 MiB, and runs in work-groups of 256.

static uint global_id(void)
{
    return __builtin_amdgcn_workgroup_id_x() * 256 + __builtin_amdgcn_workitem_id_x();
}

static void synchronise(void)
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

kernel void hash(global uint *data)
{
    uint id = global_id(), a = data[id], b = id, c = 7, d = 9;
    for (int round = 0; round < 400; round++) {
        a += b ^ round;
        d = __builtin_rotateleft32(d ^ a, 16);
        c += d;
        b = __builtin_rotateleft32(b ^ c, 12);
        a = a > c ? a * 5 : a + 3;
    }
    data[id] = a + b + c + d;
}

kernel void mandelbrot(global float *data)
{
    float real = global_id() * 1e-5f - 0.3f, x = 0, y = 0;
    int steps = 0;
    for (; steps < 300 && x * x + y * y < 4; steps++) {
        float next = x * x - y * y + real;
        y = 2 * x * y + 0.2f;
        x = next;
    }
    data[global_id()] = steps + x;
}

kernel void stream(global float *data)
{
    for (int round = 0; round < 250; round++) {
        uint index = (global_id() + round * 1024) & 65535;
        data[index + 65536] = data[index] * 2 + data[index ^ 256];
    }
}

kernel void tiles(global float *data)
{
    local float a[16][16], b[16][16];
    uint x = __builtin_amdgcn_workitem_id_x() & 15, y = __builtin_amdgcn_workitem_id_x() >> 4;
    float sum = 0;
    for (int tile = 0; tile < 48; tile++) {
        a[y][x] = data[y * 256 + tile * 16 + x];
        b[y][x] = data[(tile * 16 + y) * 64 + x + __builtin_amdgcn_workgroup_id_x()];
        synchronise();
        for (int k = 0; k < 16; k++)
            sum += a[y][k] * b[k][x];
        synchronise();
    }
    data[100000 + global_id()] = sum;
}

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#if defined(__GFX9__)
typedef half4 Factor;
typedef float4 Sums;
#define MULTIPLY(a, b, c) __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0)
#elif defined(WAVE64)
typedef half16 Factor;
typedef float4 Sums;
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w64
#else
typedef half16 Factor;
typedef float8 Sums;
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
#endif

// Four 16x16x16 products for each four factors, as in the inner loop of a GEMM.
kernel void matrix(global Factor *data)
{
    local Factor a[256], b[256];
    uint id = __builtin_amdgcn_workitem_id_x();
    Sums sums[2][2] = {0};
    for (int tile = 0; tile < 48; tile++) {
        a[id] = data[tile * 256 + id];
        b[id] = data[tile * 256 + id + 4096];
        synchronise();
        for (int i = 0; i < 2; i++)
            for (int j = 0; j < 2; j++)
                sums[i][j] = MULTIPLY(a[id ^ 64 * i], b[id ^ 128 * j], sums[i][j]);
        synchronise();
    }
    ((global Sums *)(data + 20000))[global_id() & 4095] = sums[0][0] + sums[0][1] + sums[1][0] + sums[1][1];
}
