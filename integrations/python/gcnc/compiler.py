"""From LLVM IR to code, in this process. Other threads run meanwhile."""

import ctypes
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from . import _library

FORMATS = {"hsaco": 0, "obj": 1, "asm": 2}
REPORTS = {None: 0, "text": 1, "json": 2, "html": 3}
CONTRACT = 1


class CompileError(Exception):
    """The input was refused. The line and column are 0 for bitcode.

    `input` is 0 for the first input, and counts on through `link` and `libraries`.
    """

    def __init__(self, message: str, function: str = "", line: int = 0, column: int = 0, input: int = 0) -> None:
        super().__init__(message, function, line, column, input)
        self.message, self.function, self.line, self.column, self.input = message, function, line, column, input

    def __str__(self) -> str:
        if self.line:
            return f"{self.line}:{self.column}: {self.message}"
        return f"in function {self.function}: {self.message}" if self.function else self.message


class Resource(NamedTuple):
    used: int
    waves: int
    next_step: int


class Function(NamedTuple):
    """What a function uses, as gcnc_function in gcnc.h describes."""

    name: str
    is_kernel: bool
    has_dynamic_stack: bool
    wave_size: int
    waves: int
    most_waves: int
    vgprs: Resource
    sgprs: Resource
    lds_bytes: Resource
    agprs: int
    scratch_bytes: int
    vgpr_spills: int
    sgpr_spills: int
    code_bytes: int


class Code(NamedTuple):
    data: bytes
    functions: dict[str, Function]
    report: str | None
    explanation: str | None
    warnings: list[str]

    @property
    def kernels(self) -> list[str]:
        return [name for name, function in self.functions.items() if function.is_kernel]


def to_python(value: Any) -> Any:
    if isinstance(value, _library.Resource):
        return Resource(value.used, value.waves, value.next_step)
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else value


def copy_result(result: _library.Result) -> Code:
    if result.error:
        error = result.error.contents
        message = ("internal error: " if error.is_internal else "") + to_python(error.message)
        raise CompileError(message, to_python(error.function), error.line, error.column, error.input)
    functions = (
        Function(*(to_python(getattr(function, field)) for field in Function._fields))
        for function in result.functions[: result.function_count]
    )
    return Code(
        ctypes.string_at(result.code, result.code_size),
        {function.name: function for function in functions},
        to_python(result.report),
        to_python(result.explanation),
        [to_python(result.warnings[i].contents.message) for i in range(result.warning_count)],
    )


def to_bytes(ir: str | bytes) -> bytes:
    return ir.encode(errors="surrogateescape") if isinstance(ir, str) else ir


def describe_input(ir: str | bytes, is_library: bool) -> _library.Input:
    source = to_bytes(ir)
    return _library.Input(source, len(source), is_library, ends_in_zero=True)


def compile(
    ir: str | bytes,
    processor: str = "",
    *,
    features: str = "",
    triple: str = "",
    format: "Literal['hsaco', 'obj', 'asm']" = "hsaco",  # quoted, to spare the import the work
    optimize: bool = False,
    link: Sequence[str | bytes] = (),
    libraries: Sequence[str | bytes] = (),
    dynamic_lds: int = 0,
    contract: bool = False,
    code_object_version: int = 0,
    line_tables: bool = True,
    threads: int = 0,
    report: "Literal['text', 'json', 'html'] | None" = None,
    explain: bool = False,
) -> Code:
    """Compiles IR text or bitcode. The options are those of gcnc_options in gcnc.h; `contract` is -fp-contract=fast."""
    if format not in FORMATS or report not in REPORTS:
        raise ValueError(f"the formats are {list(FORMATS)}, and the reports {list(REPORTS)}")
    source = to_bytes(ir)
    linked = [describe_input(each, False) for each in link] + [describe_input(each, True) for each in libraries]
    options = _library.Options(
        processor=processor.encode(),
        features=features.encode(),
        triple=triple.encode(),
        format=FORMATS[format],
        code_object_version=code_object_version,
        fast_math=CONTRACT if contract else 0,
        threads=threads,
        report=REPORTS[report],
        omit_line_tables=not line_tables,
        explain=explain,
        input_ends_in_zero=True,  # as every bytes object does
        optimize=optimize,
        dynamic_lds_bytes=dynamic_lds,
        linked=(_library.Input * len(linked))(*linked) if linked else None,
        linked_count=len(linked),
    )
    result = _library.library.gcnc_compile_sized(source, len(source), options, ctypes.sizeof(options))
    try:
        return copy_result(result.contents)
    finally:
        _library.library.gcnc_release(result)
