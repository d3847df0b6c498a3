"""Has tinygrad's LLVM renderer for AMD GPUs use gcnc in place of libLLVM: call enable() before opening the device."""

from tinygrad.device import CompileError, Compiler
from tinygrad.runtime.support import compiler_llvm

from . import compiler
from ._library import cache_key


class GcncCompiler(Compiler):  # type: ignore[misc]
    def __init__(self, arch: str) -> None:
        self.arch = arch
        super().__init__(f"compile_{cache_key()}_{arch}")

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return GcncCompiler, (self.arch,)

    def compile(self, src: str) -> bytes:
        try:
            return compiler.compile(src, self.arch, features="+cumode", format="obj").data
        except compiler.CompileError as error:
            raise CompileError(str(error)) from error


def enable() -> None:
    compiler_llvm.AMDLLVMCompiler = GcncCompiler
