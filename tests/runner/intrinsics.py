"""Lists ways to call intrinsics: their types, from llvm-tblgen-22, and the values that each argument may have."""

import itertools
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .tools import ROOT, run

HEADERS = Path("/usr/include/llvm-22")
SPELLINGS = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double"}
OVERLOADS = {
    "iAny": ["i8", "i16", "i32", "i64", "v2i16"],
    "fAny": ["f16", "bf16", "f32", "f64", "v2f16", "v2f32"],
    "vAny": ["v4i32"],
    "Any": ["i16", "i32", "i64", "f32", "f64", "v2f16", "v2i32", "v3i32", "v4i32", "v8f16"],
    "pAny": ["p1", "p3"],
}

# Where LLVM's types allow more than the intrinsic means.
FEWER_OVERLOADS = [
    (r"amdgcn\.flat\.atomic\.f", ["f32 p0 f32"]),
    (r"amdgcn\.global\.atomic\.f", ["f32 p1 f32"]),
    (r"amdgcn\..*(load|read)\.tr", ["v2i32", "v3i32", "v4i16", "v8i16"]),
    (r"amdgcn\.mfma\.scale", ["v8i32 v8i32"]),
    (r"amdgcn\.frexp\.exp", ["i16 f16", "i32 f32", "i32 f64"]),
    (r"amdgcn\.s\.(quadmask|wqm)", ["i32 i32", "i64 i64"]),
    (r"amdgcn\.icmp", [f"{mask} {each}" for mask in ("i32", "i64") for each in ("i16", "i32", "i64")]),
    (r"amdgcn\.fcmp", [f"{mask} {each}" for mask in ("i32", "i64") for each in ("f16", "f32", "f64")]),
    (r"amdgcn\.(sffbh|[su]bfe)", ["i32"]),
    (r"amdgcn\.trig\.preop", ["f64"]),
    (r"amdgcn\.wave\.shuffle", ["i32", "f32"]),
    (r"amdgcn\.wave\.reduce\.f", ["f32"]),
    (r"amdgcn\.wave\.reduce|amdgcn\.(inverse\.)?ballot", ["i32", "i64"]),
    (r"amdgcn\..*buffer\.atomic\.f", ["f32", "f64", "v2f16", "v2bf16"]),
    (r"amdgcn\..*buffer\.atomic", ["i32", "i64"]),
    (r"amdgcn\..*(cluster\.load|load\.monitor)", ["i32", "v2i32", "v4i32"]),
    (r"amdgcn\.mul\.[iu]24|amdgcn\.mov\.dpp", ["i32", "i64"]),
    (r"amdgcn\.ds\.(append|consume)", ["p3"]),
    (r"amdgcn\.load\.to\.lds", ["p1"]),
    (r"amdgcn\.bitop3", ["i16", "i32"]),
    (r"amdgcn\.s\.buffer\.load", ["i32", "f32", "v2i32", "v3i32", "v4i32"]),
    (r"vector\.reduce\.f", ["v4f32"]),
    (r"vector\.reduce", ["v4i32", "v3i16"]),
    (r"ldexp|frexp|powi", ["f16 i32", "bf16 i32", "f32 i32", "f64 i32", "v2f32 v2i32"]),
    (r"ll?r(int|ound)", ["i32 f32", "i64 f32", "i32 f64", "i64 f64", "i32 f16"]),
]

NOT_CALLED = re.compile(
    # The simulator runs no images, formats or graphics stages, and named barriers have cases of their own.
    r"amdgcn\.(image|exp$|exp\.|interp|lds\.|tensor|kill|wqm|softwqm|strict|wwm|init\.|cs\.|call\.|set\.inactive|ds\.gws"
    r"|ds\.ordered|ds\.bvh|ds\..*barrier|.*tbuffer|.*\.format|.*barrier|s\.(send|set|sleep|ttrace)"
    # llc loses the bytes that these must keep.
    r"|cvt\.scalef32\.sr\.pk\.fp4"
    # LLVM's own marks of control flow, and what gives nothing that two compilers must agree on.
    r"|if|else|loop|end\.cf|is\.|addrspacecast|make\.buffer|.*prefetch)"
    r"|r600|vp\.|experimental|is\.constant|objectsize|ptr|ssa|preserve|matrix|loop|get\.|vector\.(?!reduce)|.*\.group"
)
APPROXIMATE = re.compile(
    r"(amdgcn\.)?(a?(sin|cos|tan)h?|sincos|atan2|exp|exp2|exp10|log|log2|log10|powi?|rcp|rsq|sqrt|fmuladd|fdiv\.fast)\b"
)

# A scalar scale gives its low byte to every block, so only these mean the same in any register.
EQUAL_SCALES = [0x0101010101010101 * byte for byte in (0x7D, 0x7F, 0x80)]
# By the name, and then by the argument's place: the values that have a defined result.
RANGES: list[tuple[str, dict[int, Sequence[int]]]] = [
    (r"amdgcn\.update\.dpp", {2: [0x1B, 0x102, 0x111, 0x121, 0x140], 3: [15, 5], 4: [15, 14]}),
    (r"amdgcn\.mov\.dpp8", {1: [0x53977, 0]}),
    (r"amdgcn\.mov\.dpp", {1: [0x1B, 0x111], 2: [15], 3: [15], 4: [1]}),
    (r"amdgcn\.icmp", {2: range(32, 42)}),
    (r"amdgcn\.fcmp", {2: [*range(1, 6), *range(7, 15)]}),  # llc takes 6, "ordered and unequal", for 14
    (r"amdgcn\.fdot2c", {3: [0]}),
    (r"amdgcn\.wmma\.scale.*f8f6f4", {8: EQUAL_SCALES, 11: EQUAL_SCALES}),
    (r"amdgcn\.wmma\.scale", {6: EQUAL_SCALES, 9: EQUAL_SCALES}),
    (r"amdgcn\.ds\.swizzle", {1: [0x041F, 0x801B]}),
    (r"amdgcn\.wave\.reduce", {1: range(3)}),
    (r"amdgcn\.(readlane|writelane|wave\.shuffle)", {1: range(32)}),
    (r"amdgcn\.[su]bfe", {1: range(16), 2: range(17)}),
    (r"amdgcn\..*load(\.to)?\.lds", {2: [1, 2, 4]}),
    (r"is\.fpclass", {1: range(1024)}),
    (r"(abs|ctlz|cttz)$", {1: [0]}),
    (r"[su]shl\.sat", {1: range(8)}),
    (r"[su]mul\.fix", {2: range(8)}),
    (r"[su]div\.fix", {1: range(1, 100)}),
    (r"powi", {1: range(-4, 5)}),
]
# By the argument's letter in src/ir/intrinsics.def. Other immediates are 0, or either value of an i1.
LETTER_RANGES: dict[str, Sequence[int]] = {
    "B": range(4),
    "E": range(2),
    "M": range(4),
    "O": [0, 16, 256],
    "S": range(8),
    "T": range(256),
    "i": range(4),
    "m": [0],
    "o": [0, 16, 64, 80, 4080, 4096, 4112],
    "s": [0, 16, 64, 80, 4096],
}
UNIFORM_LETTERS = "ums"
UNIFORM_NAMES = re.compile(r"amdgcn\.(s\.|inverse\.ballot)")

Records = dict[str, Any]


@dataclass(frozen=True)
class Type:
    """Named as in an intrinsic's suffix: i32, v2f16, p3."""

    name: str

    @property
    def element(self) -> str:
        return re.sub(r"^v\d+", "", self.name)

    @property
    def lanes(self) -> int:
        return int(re.findall(r"\d+", self.name)[0]) if self.name[0] == "v" else 1

    @property
    def element_bits(self) -> int:
        return int(re.findall(r"\d+", self.name)[-1])

    @property
    def element_bytes(self) -> int:
        return -(-self.element_bits // 8)

    def __str__(self) -> str:
        if self.name[0] == "p":
            return f"ptr addrspace({self.name[1:]})"
        element = SPELLINGS.get(self.element, self.element)
        return f"<{self.lanes} x {element}>" if self.name[0] == "v" else element


@dataclass
class Parameter:
    type: Type
    letter: str
    is_immediate: bool
    is_uniform: bool
    values: Sequence[int] | None  # if not all are allowed

    @property
    def is_address(self) -> bool:
        return self.type.name[0] == "p" or self.letter == "r"


@dataclass
class Overload:
    name: str  # without "llvm." and the types
    callee: str
    results: list[Type]
    parameters: list[Parameter]
    writes_memory: bool


def read_records(work: Path) -> Records:
    """Other targets' intrinsics would take ten times as long."""
    text = (HEADERS / "llvm/IR/Intrinsics.td").read_text()
    (work / "intrinsics.td").write_text(re.sub(r'include "llvm/IR/Intrinsics(?!AMDGPU).*', "", text))
    records: Records = json.loads(run("llvm-tblgen-22", "--dump-json", "-I", HEADERS, work / "intrinsics.td"))
    return records


def matrix_overloads(name: str) -> Iterator[dict[str, str]]:
    """The types of the result, of A and B, and of the addend, for the layouts of gfx11, gfx12 and gfx1250."""
    result, rows, depth, inputs = re.findall(r"\.([a-z]+\d+(?:f32)?)\.(\d+)x16x(\d+)\.([a-z0-9]+)", name)[0]
    bits = 8 if inputs == "f8f6f4" else Type(inputs).element_bits
    for copies, bfloat in [(2, "i16")] * (depth == "16") + [(1, "i16"), (1, "bf16")]:

        def vector(element: str, total_bits: int, bfloat: str = bfloat) -> str:
            element = bfloat if element == "bf16" else element if element in ("f16", "f32") else "i32"
            lanes = total_bits // 32 // Type(element).element_bits
            return f"v{lanes}{element}" if lanes > 1 else element

        output = result[:4] if result == "bf16f32" else result
        output_bits = 32 if copies == 2 else Type(output).element_bits
        factor_bits = int(depth) * bits * copies
        yield {
            "result": vector(output, int(rows) * 16 * output_bits),
            "a": vector(inputs, int(rows) * factor_bits // (2 if "swmmac" in name else 1)),
            "b": vector(inputs, 16 * factor_bits),
            "addend": "v8f32",
        }


def choose_overloads(name: str, kinds: list[str]) -> list[tuple[str, ...]]:
    if "wmma" in name:
        if "swmmac" in name:
            indices = ["i16", "i32", "i64", "v2i32"]
            return [(m["result"], m["a"], m["b"], i) for m in matrix_overloads(name) for i in indices]
        third = "addend" if "bf16f32" in name else "b"
        return [(m["result"], m["a"], m[third])[: len(kinds)] for m in matrix_overloads(name)]
    for pattern, overloads in FEWER_OVERLOADS:
        if kinds and re.match(pattern, name):
            return [tuple(each.split()) for each in overloads]
    if name.startswith("amdgcn.") and kinds == ["fAny"]:
        return [(each,) for each in SPELLINGS]
    choices = itertools.product(*(OVERLOADS[kind] for kind in kinds))
    return [types for types in choices if len({Type(each).lanes for each in types if each[0] != "p"}) < 2]


def resolve_type(records: Records, record: Records, overloads: tuple[str, ...], pending: list[str]) -> Type | None:
    classes, value_type = record["!superclasses"], record["VT"]["def"]
    if "LLVMMatchType" in classes:
        matched = Type(overloads[record["Number"]])
        if classes[-1] == "LLVMScalarOrSameVectorWidth" and record["Sig"][-1] == records["llvm_i1_ty"]["Sig"][0]:
            return Type("i1") if matched.lanes == 1 else None
        return {"LLVMMatchType": matched, "LLVMVectorElementType": Type(matched.element)}.get(classes[-1])
    if "LLVMQualPointerType" in classes:
        return Type(f"p{record['Sig'][1] if len(record['Sig']) > 1 else 0}")
    if value_type in OVERLOADS:
        return Type(pending.pop(0))
    return Type(value_type) if re.fullmatch(r"(v\d+)?(i|f|bf)\d+", value_type) else None


def describe_parameter(name: str, place: int, type_: Type, letter: str, is_immediate: bool) -> Parameter:
    ranges = next((ranges for pattern, ranges in RANGES if re.match(pattern, name)), {})
    values = ranges.get(place, range(2) if type_.name == "i1" else LETTER_RANGES.get(letter))
    is_uniform = letter in UNIFORM_LETTERS or bool(UNIFORM_NAMES.match(name))
    return Parameter(type_, letter, is_immediate, is_uniform, values or ([0] if is_immediate else None))


def overloads_of(records: Records, intrinsic: Records, name: str, letters: str) -> Iterator[Overload]:
    properties = [records[each["def"]] for each in intrinsic["IntrProperties"]]
    immediates = {each["ArgNo"] - 1 for each in properties if "ImmArg" in each["!superclasses"]}
    effects = {each["!name"] for each in properties}
    if "IntrNoMem" not in effects and not name.startswith("amdgcn."):
        return
    slots = [records[each["def"]] for each in intrinsic["RetTypes"] + intrinsic["ParamTypes"]]
    kinds = [slot["VT"]["def"] for slot in slots if slot["VT"]["def"] in OVERLOADS]
    result_count = len(intrinsic["RetTypes"])
    for overloads in dict.fromkeys(choose_overloads(name, kinds)):
        pending = list(overloads)
        types = [type_ for slot in slots if (type_ := resolve_type(records, slot, overloads, pending))]
        if len(types) < len(slots) or any(each.name[0] == "p" for each in types[:result_count]):
            continue
        parameters = [
            describe_parameter(name, i, type_, letters[i : i + 1] or "v", i in immediates)
            for i, type_ in enumerate(types[result_count:])
        ]
        writes = any(each.is_address for each in parameters) and not effects & {"IntrNoMem", "IntrReadMem"}
        if (result_count or writes) and not all(each.is_immediate for each in parameters):
            yield Overload(name, ".".join(["llvm", name, *overloads]), types[:result_count], parameters, writes)


def list_overloads(work: Path) -> list[Overload]:
    """Every intrinsic that takes a value and gives one or writes memory, with types that it may have. Whether a
    processor has it with those types is for a compiler to say."""
    records = read_records(work)
    rows = (ROOT / "src/ir/intrinsics.def").read_text()
    letters = dict(re.findall(r'^INTRINSIC\(\w+, "([\w.]+)".*"(\w*)"\)', rows, re.MULTILINE))
    found: list[Overload] = []
    for key in records["!instanceof"]["Intrinsic"]:
        name = records[key]["LLVMName"].removeprefix("llvm.") or key.removeprefix("int_").replace("_", ".")
        if not NOT_CALLED.match(name):
            found += overloads_of(records, records[key], name, letters.get(name, ""))
    return found
