"""The real tinygrad, with gcnc as its compiler and the simulator as its GPU. DEV is PYTHON:AMDLLVM:PROCESSOR."""

import subprocess
from pathlib import Path

import numpy as np
from tinygrad import Device, Tensor, dtypes
from tinygrad.device import Program
from tinygrad.renderer.llvmir import AMDLLVMRenderer
from tinygrad.runtime.support.elf import elf_loader

import gcnc
import gcnc.tinygrad

R_AMDGPU_REL64 = 5


class SimulatedProgram(Program):
    def __init__(self, _device, program):
        _, sections, relocations = elf_loader(program.lib)
        assert [kind for _, _, kind, _ in relocations] == [R_AMDGPU_REL64], "tinygrad's loader would refuse it"
        assert ".note.GNU-stack" not in [section.name for section in sections], "LLVM compiled it"
        Path("code.o").write_bytes(program.lib)
        subprocess.run(["ld.lld-22", "-shared", "code.o", "-o", "code.hsaco"], check=True)
        self.name, self.code = program.name, Path("code.hsaco").read_bytes()

    def __call__(self, *buffers, global_size, local_size, vals=(), **_):
        gcnc.launch(self.code, self.name, *buffers, *vals, groups=tuple(global_size), block=tuple(local_size or (1,)))


def check(tensor, expected):
    np.testing.assert_allclose(tensor.numpy(), expected, rtol=1e-5, atol=1e-5)


gcnc.tinygrad.enable()
Device.default.renderers, Device.default.runtime_t = [AMDLLVMRenderer], SimulatedProgram

random = np.random.default_rng(1)
a, b = random.integers(-3, 4, (2, 64, 64)).astype(np.float32)
check(Tensor(a) @ Tensor(b), a @ b)
check(Tensor(a.astype(np.float16)).matmul(Tensor(b.astype(np.float16)), dtype=dtypes.float), a @ b)
assert any(word in subprocess.getoutput("llvm-objdump-22 -d code.o") for word in ("v_wmma", "v_mfma"))

if dtypes.fp8e4m3 in Device.default.renderer.supported_dtypes():
    check(Tensor(a).cast(dtypes.fp8e4m3).contiguous().float(), a)

# Several kernels at once, which tinygrad gives to its worker processes.
check(Tensor(a).softmax(), np.exp(a) / np.exp(a).sum(axis=1, keepdims=True))
check(Tensor(a).cumsum(1).argmax(0), a.cumsum(1).argmax(0))

windows = np.lib.stride_tricks.sliding_window_view(a, (3, 3))
check(Tensor(a[None, None]).conv2d(Tensor(b[None, None, :3, :3]))[0, 0], (windows * b[:3, :3]).sum(axis=(2, 3)))

assert "libLLVM" not in Path("/proc/self/maps").read_text()
