"""Compiles LLVM IR for AMD GPUs, and runs the code on a simulator."""

from ._library import version as _version
from .compiler import Code, CompileError, Function, Resource, compile
from .simulator import LaunchError, Local, Statistics, launch

__version__ = _version()
__all__ = ["Code", "CompileError", "Function", "LaunchError", "Local", "Resource", "Statistics", "compile", "launch"]
