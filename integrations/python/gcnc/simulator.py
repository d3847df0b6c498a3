"""Launches a kernel on gcnc-sim, with numpy arrays or other buffers as its memory."""

import json
import struct
import subprocess
import tempfile
import warnings
from pathlib import Path
from typing import Any, NamedTuple

from ._library import FOLDER
from .compiler import Code

Dimensions = int | tuple[int, ...]


class LaunchError(Exception):
    """The kernel faulted or broke a rule of the hardware, or the arguments do not fit it."""


class Local(NamedTuple):
    """An argument that points to so many bytes of LDS."""

    size: int


class Statistics(NamedTuple):
    instructions: int
    cycles: int


def spell_value(argument: Any) -> str | None:
    """The simulator's word for an argument, unless it is an array."""
    if argument is None:
        return "null"
    if isinstance(argument, Local):
        return f"local:{argument.size}"
    if type(argument) is int:
        return "hex:" + argument.to_bytes(4, "little", signed=argument < 0).hex()
    if type(argument) is float:
        return "hex:" + struct.pack("<f", argument).hex()
    if type(argument) is bool:
        return f"hex:{argument:02x}"
    if isinstance(argument, bytes) or memoryview(argument).ndim == 0:
        return "hex:" + memoryview(argument).hex()
    return None


def spell_dimensions(sizes: Dimensions) -> str:
    return ",".join(map(str, sizes)) if isinstance(sizes, tuple) else str(sizes)


def launch(
    code: Code | bytes, kernel: str, *arguments: Any, groups: Dimensions = 1, block: Dimensions = 1, lds: int = 0
) -> Statistics:
    """Runs the kernel of a linked code object.

    Each array is a buffer of its own, and gets what the kernel wrote. An int is an i32 and a float an f32; numpy
    scalars and bytes are passed as they are, and None is a null pointer. `lds` is the dynamic LDS, in bytes.
    """
    with tempfile.TemporaryDirectory(prefix="gcnc-") as folder:
        work = Path(folder)
        (work / "code").write_bytes(code.data if isinstance(code, Code) else code)
        command = [str(Path(FOLDER, "gcnc-sim")), "code", kernel, "--stats", "statistics", "--lds", str(lds)]
        command += ["--groups", spell_dimensions(groups), "--block", spell_dimensions(block)]
        arrays = {}
        for index, argument in enumerate(arguments):
            word = spell_value(argument)
            if word is None:
                arrays[index] = memoryview(argument).cast("B")
                (work / f"{index}.in").write_bytes(arrays[index])
            command.append(word or f"buf:{index}.in:{index}.out")
        result = subprocess.run(command, cwd=work, capture_output=True, text=True, errors="replace", check=False)
        if result.returncode:
            raise LaunchError(result.stderr.strip())
        if result.stderr:
            warnings.warn(result.stderr.strip(), stacklevel=2)
        for index, array in arrays.items():
            if (written := (work / f"{index}.out").read_bytes()) != (work / f"{index}.in").read_bytes():
                array[:] = written
        counts = json.loads((work / "statistics").read_text())
        return Statistics(counts["instructions"], counts["cycles"])
