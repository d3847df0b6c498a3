"""Has Triton use gcnc in place of LLVM's code generator, assembler and linker: call enable() before compiling."""

from typing import Any

from triton.backends.amd.compiler import HIPBackend

from ._library import cache_key
from .compiler import compile

_stock_add_stages = HIPBackend.add_stages
_stock_hash = HIPBackend.hash


def _add_stages(backend: Any, stages: dict[str, Any], options: Any, language: Any) -> None:
    def make_hsaco(ir: str, metadata: dict[str, Any]) -> bytes:
        features = "-real-true16" if options.arch.startswith("gfx11") else ""
        code = compile(ir, options.arch, features=features, contract=options.enable_fp_fusion)
        (metadata["name"],) = code.kernels
        return code.data

    _stock_add_stages(backend, stages, options, language)
    del stages["amdgcn"]
    stages["hsaco"] = make_hsaco


def _hash(backend: Any) -> str:
    """Without this, Triton would serve LLVM's cached code as gcnc's, and the other way round."""
    return f"{_stock_hash(backend)}-{cache_key()}"


def enable() -> None:
    HIPBackend.add_stages, HIPBackend.hash = _add_stages, _hash


def disable() -> None:
    HIPBackend.add_stages, HIPBackend.hash = _stock_add_stages, _stock_hash
