"""Compiles LLVM IR for AMD GPUs, and runs the code on a simulator."""

from typing import TYPE_CHECKING

from ._library import version as _version
from .compiler import Code, CompileError, Function, Resource, compile

__version__ = _version()
__all__ = ["Code", "CompileError", "Function", "LaunchError", "Local", "Resource", "Statistics", "compile", "launch"]

if TYPE_CHECKING:
    from .simulator import LaunchError, Local, Statistics, launch
else:

    def __getattr__(name: str) -> object:
        """The simulator's names load on first use, since its imports take longer than most compiles."""
        if name not in __all__:
            raise AttributeError(f"module 'gcnc' has no attribute '{name}'")
        from . import simulator

        return getattr(simulator, name)
