"""The words of a `; run:` directive, and the launch on the simulator that they describe."""

import math
import struct
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .tools import SIMULATOR, require, run, run_quietly

Number = Any
FILLER = b"\xcd"


@dataclass(frozen=True)
class Element:
    """A type. Calling it makes an argument that is passed by value."""

    size: int
    float_format: str = ""

    def __call__(self, *values: Number) -> str:
        return "hex:" + self.pack(values).hex()

    def pack(self, values: Iterable[Number]) -> bytes:
        return b"".join(self.pack_one(value) for value in values)

    def pack_one(self, value: Number) -> bytes:
        if not self.float_format:
            return (int(value) % 256**self.size).to_bytes(self.size, "little")
        try:
            return struct.pack(self.float_format, value)[-self.size :]
        except OverflowError:
            return self.pack_one(math.copysign(math.inf, value))

    def unpack(self, raw: bytes) -> Number:
        if not self.float_format:
            return int.from_bytes(raw, "little")
        return struct.unpack(self.float_format, raw.rjust(struct.calcsize(self.float_format), b"\0"))[0]

    def round(self, value: Number) -> Number:
        return self.unpack(self.pack_one(value))

    def agrees(self, got: bytes, want: bytes, ulp: int) -> bool:
        if got == want or not self.float_format:
            return got == want
        a, b = self.unpack(got), self.unpack(want)
        if math.isnan(a) or math.isnan(b):
            return math.isnan(a) and math.isnan(b)
        return abs(int.from_bytes(got, "little") - int.from_bytes(want, "little")) <= ulp


@dataclass
class Buffer:
    element: Element
    before: bytes
    after: list[Number] = field(default_factory=list)
    ulp: int = 0

    def check(self, contents: bytes, name: str) -> None:
        size = self.element.size
        for index, value in enumerate(self.after):
            got = contents[index * size :][:size]
            if value is not None and not self.element.agrees(got, want := self.element.pack_one(value), self.ulp):
                shown = (f"{self.element.unpack(raw)} (0x{raw[::-1].hex()})" for raw in (got, want))
                raise AssertionError(f"{name}[{index}] is {', not '.join(shown)}")


def data(element: Element, values: Iterable[Number]) -> Buffer:
    return Buffer(element, element.pack(values))


def out(element: Element, values: Iterable[Number], ulp: int = 0) -> Buffer:
    after = list(values)
    return Buffer(element, FILLER * element.size * len(after), after, ulp)


def inout(element: Element, before: Iterable[Number], after: Iterable[Number], ulp: int = 0) -> Buffer:
    return Buffer(element, element.pack(before), list(after), ulp)


def local(size: int) -> str:
    return f"local:{size}"


def dimensions(sizes: int | tuple[int, ...]) -> str:
    return ",".join(map(str, sizes)) if isinstance(sizes, tuple) else str(sizes)


class Launch:
    def __init__(
        self,
        *arguments: Buffer | str,
        groups: int | tuple[int, ...] = 1,
        block: int | tuple[int, ...] = 1,
        lds: int = 0,
    ) -> None:
        self.arguments = arguments
        self.flags = ["--groups", dimensions(groups), "--block", dimensions(block), "--lds", str(lds)]

    def check(self, code: Path, kernel: str, work: Path, allow_warnings: bool = False) -> None:
        words = [str(argument) for argument in self.arguments]
        buffers = {index: each for index, each in enumerate(self.arguments) if isinstance(each, Buffer)}
        require(any(buffer.after for buffer in buffers.values()), "the launch expects nothing")
        for index, buffer in buffers.items():
            (work / f"{index}.in").write_bytes(buffer.before)
            words[index] = f"buf:{work}/{index}.in:{work}/{index}.out"
        (run if allow_warnings else run_quietly)(SIMULATOR, code, kernel, *self.flags, *words)
        for index, buffer in buffers.items():
            buffer.check((work / f"{index}.out").read_bytes(), f"argument {index}")


VOCABULARY: dict[str, Any] = {
    **{f"{sign}{bits}": Element(bits // 8) for sign in "iu" for bits in (8, 16, 32, 64, 128)},
    "f16": Element(2, "<e"),
    "bf16": Element(2, "<f"),
    "f32": Element(4, "<f"),
    "f64": Element(8, "<d"),
    "signed": lambda value, bits=32: (value + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1),
    "null": "null",
    "math": math,
    "inf": math.inf,
    "nan": math.nan,
    **{word.__name__: word for word in (data, out, inout, local, Launch)},
}
