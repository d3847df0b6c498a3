"""gcnc.h, for ctypes."""

import ctypes
import os
from ctypes import POINTER, Structure, c_bool, c_char_p, c_int, c_size_t, c_uint, c_void_p

FOLDER = os.path.dirname(__file__)
PATH = os.path.join(FOLDER, "libgcnc.so")


def fields(kind: type, names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


class Debugging(Structure):
    _fields_ = (
        *fields(c_bool, "verify time_passes"),
        *fields(c_void_p, "print_after stop_after trace context run_passes"),
    )


class Input(Structure):
    _fields_ = (("bytes", c_char_p), ("size", c_size_t), *fields(c_bool, "is_library ends_in_zero"))


class Options(Structure):
    _fields_ = (
        *fields(c_char_p, "processor features triple default_triple"),
        ("format", c_int),
        *fields(c_uint, "code_object_version fast_math"),
        *fields(c_char_p, "denormals f32_denormals"),
        ("threads", c_uint),
        ("report", c_int),
        *fields(c_bool, "omit_line_tables explain input_ends_in_zero"),
        ("debugging", Debugging),
        *fields(c_uint, "optimize dynamic_lds_bytes"),
        ("linked", POINTER(Input)),
        ("linked_count", c_size_t),
    )


class Diagnostic(Structure):
    _fields_ = (
        *fields(c_char_p, "message function"),
        *fields(c_uint, "line column"),
        ("is_internal", c_bool),
        ("input", c_size_t),
    )


class Resource(Structure):
    _fields_ = fields(c_uint, "used waves next_step")


class Function(Structure):
    _fields_ = (
        ("name", c_char_p),
        *fields(c_bool, "is_kernel has_dynamic_stack"),
        *fields(c_uint, "wave_size waves most_waves"),
        *fields(Resource, "vgprs sgprs lds_bytes"),
        *fields(c_uint, "agprs scratch_bytes vgpr_spills sgpr_spills code_bytes"),
    )


class Result(Structure):
    _fields_ = (
        ("error", POINTER(Diagnostic)),
        ("code", c_void_p),
        ("code_size", c_size_t),
        ("functions", POINTER(Function)),
        ("function_count", c_size_t),
        *fields(c_char_p, "report explanation"),
        ("function_places", c_void_p),
        ("warnings", POINTER(POINTER(Diagnostic))),
        ("warning_count", c_size_t),
    )


STATUS = os.stat(PATH)
library = ctypes.CDLL(PATH)
library.gcnc_compile_sized.argtypes = (c_char_p, c_size_t, POINTER(Options), c_size_t)
library.gcnc_compile_sized.restype = POINTER(Result)
library.gcnc_release.argtypes = (POINTER(Result),)
library.gcnc_release.restype = None
library.gcnc_version.restype = c_char_p


def version() -> str:
    return str(library.gcnc_version().decode())


def cache_key() -> str:
    """Tells this build of the compiler from any other, for the caches of front ends."""
    return f"gcnc_{version().replace('.', '_')}_{STATUS.st_size:x}_{STATUS.st_mtime_ns:x}"
