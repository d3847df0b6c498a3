#!/usr/bin/env python3
"""Writes src/read/signatures.def: the types of each row of src/ir/intrinsics.def, as llvm-tblgen-22 reports them."""

import json
import re
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
HEADERS = "/usr/include/llvm-22"
OVERLOADED = {"iAny": "I", "fAny": "F", "vAny": "V", "pAny": "P", "Any": "*"}
HEADING = "/* The types of the intrinsics, from tools/learn_signatures.py. signature.c explains them. */\n"

Records = dict[str, Any]


def spell(records: Records, name: str, overloaded: list[int]) -> str:
    record = records[name]
    classes, code = record["!superclasses"], record["Sig"]
    if "LLVMMatchType" in classes:
        is_mask = classes[-1] == "LLVMScalarOrSameVectorWidth" and code[-1] == records["llvm_i1_ty"]["Sig"][0]
        letter = "m" if is_mask else {"LLVMMatchType": "=", "LLVMVectorElementType": "e"}.get(classes[-1])
        return f"{letter}{overloaded[record['Number']]}" if letter else "*"
    if "LLVMQualPointerType" in classes:
        return f"p{code[1] if len(code) > 1 else 0}"
    value_type = record["VT"]["def"]
    if value_type in OVERLOADED:
        return OVERLOADED[value_type]
    if records[value_type]["isVector"]:
        return f"v{records[value_type]['Size']}"
    return value_type.replace("bf", "b") if re.fullmatch(r"(i|f|bf)\d+", value_type) else "*"


def signature(records: Records, intrinsic: Records) -> str:
    names = [each["def"] for each in intrinsic["RetTypes"] + intrinsic["ParamTypes"]]
    overloaded = [i for i, name in enumerate(names) if records[name]["VT"]["def"] in OVERLOADED]
    words = [spell(records, name, overloaded) for name in names]
    split = len(intrinsic["RetTypes"])
    return " ".join([*words[:split], ":", *words[split:]])


def row_name(intrinsic: Records) -> str:
    name: str = intrinsic["LLVMName"].removeprefix("llvm.") or intrinsic["!name"].removeprefix("int_")
    return name.replace(".", "_").upper()


def main() -> None:
    command = ["llvm-tblgen-22", "--dump-json", "-I", HEADERS, f"{HEADERS}/llvm/IR/Intrinsics.td"]
    records = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    rows = re.findall(r"^INTRINSIC\((\w+),", (ROOT / "src/ir/intrinsics.def").read_text(), re.MULTILINE)
    known = {row_name(records[name]): records[name] for name in records["!instanceof"]["Intrinsic"]}
    lines = [f'SIGNATURE({row}, "{signature(records, known[row])}")\n' for row in rows if row in known]
    (ROOT / "src/read/signatures.def").write_text(HEADING + "".join(lines))


if __name__ == "__main__":
    main()
