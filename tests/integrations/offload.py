"""gcnc-clang on each way in which clang makes GPU code, and what it says of that code."""

import os
import re
import struct

from runner.elf import Elf
from runner.launch import VOCABULARY, Launch, out
from runner.tools import BUILD, HSA, ROOT, attempt, run, run_quietly

LAUNCHER = BUILD / "gcnc-clang"
CLANG_22, CLANG_23 = ["clang++-22"], [ROOT / "build/tools/clang23/bin/clang++", "--no-default-config"]
HIP = ["-x", "hip", "-nogpuinc", "-nogpulib", "-O2", "--offload-arch=gfx942"]
i32 = VOCABULARY["i32"]

PRELUDE = """
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
"""
KERNEL = """
__device__ int triple(int x);
extern "C" __global__ void kernel(int *p, int x) { p[0] = triple(x) + 1; }
"""
CALLEE = "__device__ int triple(int x) { return 3 * x; }"


def source(work, name, text):
    (work / f"{name}.hip").write_text(PRELUDE + text)
    return work / f"{name}.hip"


def code_objects(path, work):
    """Those for AMD GPUs within a file, however it wraps them."""
    contents = path.read_bytes()
    for index, match in enumerate(re.finditer(b"\x7fELF\x02\x01\x01\x40", contents)):
        (table,) = struct.unpack_from("<Q", contents, match.start() + 40)
        (count,) = struct.unpack_from("<H", contents, match.start() + 60)
        (work / f"{index}.hsaco").write_bytes(contents[match.start() : match.start() + table + 64 * count])
        yield work / f"{index}.hsaco"


def is_ours(code):
    comment = Elf(code).sections[".comment"].contents
    return b"gcnc " in comment and b"LLD" not in comment


def check(path, work):
    (code,) = code_objects(path, work)
    assert is_ours(code) and "_Z6triplei" not in Elf(code).symbols
    Launch(out(i32, [22]), i32(7)).check(code, "kernel", work)


def test_one_file_with_each_driver(work):
    whole = source(work, "whole", KERNEL + CALLEE)
    for clang in (
        CLANG_22,
        [*CLANG_22, "--offload-new-driver"],
        [*CLANG_22, "-foffload-lto"],
        [*CLANG_22, "--offload-new-driver", "-foffload-lto"],
        CLANG_23,
    ):
        run_quietly(LAUNCHER, *clang, *HIP, "-c", whole, "-o", work / "whole.o")
        check(work / "whole.o", work)


def test_relocatable_code_with_each_driver(work):
    for driver in "--no-offload-new-driver", "--offload-new-driver":
        for name, text in ("kernel", KERNEL), ("callee", CALLEE):
            flags = [*HIP, driver, "-fgpu-rdc", "-fPIC", "-c", source(work, name, text)]
            run_quietly(LAUNCHER, *CLANG_22, *flags, "-o", work / f"{name}.o")
        (work / "libcallee.a").unlink(missing_ok=True)
        run("ar", "rcs", work / "libcallee.a", work / "callee.o")
        for callee in [work / "callee.o"], [f"-L{work}", "-lcallee"]:
            flags = ["--hip-link", driver, "-fgpu-rdc", "--offload-arch=gfx942", "-shared", work / "kernel.o"]
            run_quietly(LAUNCHER, *CLANG_22, *flags, *callee, "-o", work / "whole.so")
            check(work / "whole.so", work)


def test_it_says_when_llvm_links(work):
    (work / "callee.c").write_text("int triple(int x) { return 3 * x; }")
    (work / "caller.c").write_text("int triple(int); int nine(void) { return triple(3); }")
    clang = [LAUNCHER, "clang-22", f"--target={HSA}", "-mcpu=gfx942", "-nogpulib", "-O2"]
    run_quietly(*clang, "-c", "callee.c", cwd=work)
    result = attempt(*clang, "-flto", "caller.c", "callee.o", "-o", "code", cwd=work)
    assert result.returncode == 0 and not is_ours(work / "code")
    assert result.stderr.count("\n") == 1 and "instead of gcnc: 'callee.o' is not all bitcode" in result.stderr


def test_which_optimiser_runs(work):
    whole = source(work, "whole", KERNEL + CALLEE)
    command = [LAUNCHER, *CLANG_22, *HIP, "--offload-device-only", "-Xclang", "-fdebug-pass-manager", "-c", whole]
    assert "InstCombine" not in attempt(*command, cwd=work).stderr
    assert "InstCombine" in attempt(*command, cwd=work, env=os.environ | {"GCNC_LLVM_OPT": "1"}).stderr


def test_diagnostics(work):
    command = [LAUNCHER, *CLANG_22, *HIP, "--offload-device-only", "-o", work / "code", "-c"]
    result = attempt(*command, source(work, "undefined", KERNEL))
    assert result.returncode == 1 and "triple(int)" in result.stderr

    text = "__global__ void deep(float *p, int i) { volatile float a[200]; a[i] = p[0]; p[1] = a[3]; }"
    command.append(source(work, "deep", text))
    expected = r"stack frame size \(8\d\d\) exceeds limit \(64\) in 'deep\(float\*, int\)'"
    result = attempt(*command, "-Wframe-larger-than=64", "-Werror")
    assert result.returncode == 1 and re.search(f"error: {expected}", result.stderr) and not (work / "code").exists()
    result = attempt(*command, "-Wframe-larger-than=64")
    assert result.returncode == 0 and re.search(f"warning: {expected}", result.stderr)
    remarks = attempt(*command, "-Rpass-analysis=kernel-resource-usage").stderr
    assert "Function Name: _Z4deepPfi" in remarks and re.search(r"ScratchSize \[bytes/lane\]: 8\d\d", remarks)
    notes = attempt(*command, "-mllvm", "-amdgpu-kernarg-preload-count=2").stderr
    assert "gcnc ignores '-mllvm -amdgpu-kernarg-preload-count=2'" in notes


GUARDS = """
__attribute__((error("must fold away"))) __device__ void never();
__attribute__((warning("slow path"), noinline)) __device__ void slow(float *p) { *p = 1; }
__global__ void guarded(float *p) {
    if (GUARD) never();
    slow(p);
}
__attribute__((amdgpu_flat_work_group_size(64, 64), amdgpu_waves_per_eu(8, 8))) __global__ void crowded(float *p) {
    __attribute__((shared)) volatile float tile[16000];
    p[0] = tile[(int)p[1]];
}
"""


def test_attributes_that_ask_for_diagnostics(work):
    command = [LAUNCHER, *CLANG_22, *HIP, "--offload-device-only", "-o", "code", "-c", source(work, "a", GUARDS).name]
    result = attempt(*command, "-DGUARD=p[0]>0", cwd=work)
    assert result.returncode == 1 and result.stderr.startswith("a.hip:10:")
    assert "call to 'never()' declared with 'error' attribute: must fold away" in result.stderr

    command.append("-DGUARD=p!=p")
    result = attempt(*command, "-Wno-tautological-compare", cwd=work)
    call, occupancy = result.stderr.splitlines()
    assert result.returncode == 0 and call.startswith("a.hip:11:5: warning: call to 'slow(float*)' declared with")
    assert re.match(r"a.hip:13: warning: .* 'crowded\(float\*\)': desired occupancy was 8, final .* is 1 ", occupancy)
    assert attempt(*command, "-Werror=pass-failed", cwd=work).returncode == 1
    run_quietly(
        *command, "-Werror", "-Wno-tautological-compare", "-Wno-pass-failed", "-Wno-attribute-warning", cwd=work
    )


def test_warnings_at_link_time(work):
    command = [LAUNCHER, *CLANG_22, *HIP, "-w", "-DGUARD=0", "-fgpu-rdc", "-fPIC", "-shared", "-o", work / "code"]
    result = attempt(*command, "-no-hip-rt", source(work, "a", GUARDS))
    assert result.returncode == 0 and "gcnc-clang: warning: call to 'slow(float*)' declared with" in result.stderr


OPENMP = """
#pragma omp declare target
int triple(int x) { return 3 * x; }
#pragma omp end declare target
void fill(int *p, int n) {
#pragma omp target teams distribute parallel for is_device_ptr(p)
    for (int i = 0; i < n; i++) p[i] = triple(i) + 1;
}
"""
NEWER_RUNTIME = """
const __attribute__((address_space(4))) int __oclc_ABI_version = 600;
void __kmpc_parallel_51(void *, int, int, int, int, void *, void *, void *, long);
void __kmpc_parallel_60(void *a, int b, int c, int d, int e, void *f, void *g, void *h, long i, int strict) {
    __kmpc_parallel_51(a, b, c, d, e, f, g, h, i);
}
"""


def test_openmp(work):
    """Debian has OpenMP's device runtime only from LLVM 19. Here it gets what clang 22 also expects."""
    runtime = "/usr/lib/llvm-19/lib"
    (work / "fill.c").write_text(OPENMP)
    (work / "unused.c").write_text("int missing(void); int unused(void) { return missing(); }")
    (work / "newer.c").write_text(NEWER_RUNTIME)
    run("clang-22", f"--target={HSA}", "-nogpulib", "-flto", "-O2", "-c", "unused.c", "newer.c", cwd=work)
    run(
        "llvm-ar-22",
        "rcs",
        "libompdevice.a",
        "unused.o",
        "newer.o",
        f"{runtime}/libomptarget-amdgpu-gfx942.bc",
        cwd=work,
    )
    clang = [LAUNCHER, "clang-22", "-fopenmp", "--offload-arch=gfx942", "-O2", "-fPIC"]
    run_quietly(*clang, "-nogpulib", "-c", "fill.c", cwd=work)
    libraries = [f"-L{runtime}", "-Xoffload-linker", f"-L{work}"]
    run_quietly(*clang, "-shared", "fill.o", *libraries, "-o", "fill.so", cwd=work)
    (code,) = code_objects(work / "fill.so", work)
    symbols = Elf(code).symbols
    assert is_ours(code) and "__omp_rtl_device_environment" in symbols and "unused" not in symbols
    (kernel,) = (name[:-3] for name in symbols if name.startswith("__omp_offloading") and name.endswith(".kd"))
    i64 = VOCABULARY["i64"]
    Launch(i64(0), i64(200), out(i32, range(1, 600, 3)), groups=2, block=64).check(code, kernel, work)
