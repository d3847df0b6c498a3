"""What the optimisers of clang 22 and 23 make of plain C, and whole libraries of such code."""

import math

from runner.launch import VOCABULARY, Launch, data, out
from runner.tools import CLANG_23, GCNC, HSA, ROOT, run_quietly

CLANGS = ["clang-22", CLANG_23]
TARGETS = ["gfx942", "gfx1100"]
i16, i32, f32, f64 = (VOCABULARY[name] for name in ("i16", "i32", "f32", "f64"))

SOURCE = """
#define KERNEL __attribute__((amdgpu_kernel)) void
#define GLOBAL __attribute__((address_space(1)))
typedef int Ints __attribute__((ext_vector_type(4)));
typedef _Bool Mask __attribute__((ext_vector_type(4)));

short table[256] = {5, 6, 7, 8};
KERNEL search(GLOBAL int *out, int key) {
    int i = 0;
    while (i < 256 && table[i] != (short)key)
        i++;
    *out = i;
}

KERNEL fill(GLOBAL int *out, int count) {
    for (int i = 0; i < count; i++)
        out[i] = 0x01020304;
}

KERNEL idioms(GLOBAL int *restrict out, GLOBAL const short *restrict in, int a, int b) {
    int last = -1, total = 0, highest = 0;
    for (int i = 0; i < 64; i++) {
        last = in[i] < a ? i : last;
        total += in[i] * in[i];
        highest = in[i] > highest ? in[i] : highest;
    }
    out[0] = last, out[1] = total, out[2] = highest, out[3] = (a > b) - (a < b);
    Ints x = {a, b, a + b, a - b};
    Mask is_large = __builtin_convertvector(x > 7, Mask);
    out[4] = __builtin_reduce_add(__builtin_masked_expand_load(is_large, (const int *)out, x));
}

KERNEL singles(GLOBAL float *out, float x) {
    out[0] = __builtin_sinf(x), out[1] = __builtin_tanf(x), out[2] = __builtin_atan2f(x, -x);
    out[3] = __builtin_powf(-2, x / 1e9f), out[4] = __builtin_tanhf(1e9f / x);
}

KERNEL doubles(GLOBAL double *out, double x, int n) {
    out[0] = __builtin_exp(x), out[1] = __builtin_log10(x), out[2] = __builtin_acos(x);
    out[3] = __builtin_powi(-x, n), out[4] = __builtin_cosh(x);
}
"""

SINGLES = [math.sin(3e9), math.tan(3e9), 0.75 * math.pi, -8, math.tanh(f32.round(1 / 3))]
DOUBLES = [math.exp(0.5), math.log10(0.5), math.acos(0.5), -8, math.cosh(0.5)]
TOTAL = sum(i * i for i in range(64))
LAUNCHES = {
    "search": Launch(out(i32, [2]), i32(7)),
    "fill": Launch(out(i32, [0x01020304] * 37), i32(37)),
    "idioms": Launch(out(i32, [8, TOTAL, 63, 1, 8 + 4 + TOTAL + 5]), data(i16, range(64)), i32(9), i32(4)),
    "singles": Launch(out(f32, SINGLES, ulp=3), f32(3e9)),
    "doubles": Launch(out(f64, DOUBLES, ulp=3), f64(0.5), i32(-3)),
}


def test_optimised_c(work):
    source, module, code = work / "plain.c", work / "plain.bc", work / "plain.hsaco"
    source.write_text(SOURCE)
    for clang in CLANGS:
        for target in TARGETS:
            flags = ["--no-default-config", "-target", HSA, f"-mcpu={target}", "-nogpulib", "-O3", "-fno-math-errno"]
            run_quietly(clang, *flags, "-c", "-emit-llvm", source, "-o", module)
            run_quietly(GCNC, "-verify-machineinstrs", f"-mcpu={target}", "-filetype=hsaco", module, "-o", code)
            for kernel, launch in LAUNCHES.items():
                launch.check(code, kernel, work)


def test_whole_libraries(work):
    """ROCm's ockl holds code for every processor, and compiles only once it is linked with the choice of one."""
    rocm = ROOT / "build/tools/rocm/lib/amdgcn/bitcode"
    for library in f"/usr/lib/clc/{HSA}.bc", rocm / "ocml.bc", rocm / "opencl.bc", rocm / "hip.bc":
        for target in TARGETS:
            run_quietly(GCNC, f"-mcpu={target}", "-filetype=obj", library, "-o", work / "library.o")
