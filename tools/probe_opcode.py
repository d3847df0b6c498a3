#!/usr/bin/env python3
"""Finds an instruction's opcode number in each family by assembling it with llvm-mc, for a row of instructions.table.

    tools/probe_opcode.py 'v_max_f32 v0, v1, v2' 'v_max_num_f32 v0, v1, v2'

Each family takes the first of the spellings that it accepts.
"""

import re
import subprocess
import sys
from itertools import groupby

# The table's name for each family, a processor of it, and its column in OPCODE_FIELDS.
FAMILIES = [
    ("6", "gfx600", 0),
    ("7", "gfx700", 0),
    ("8", "gfx803", 1),
    ("900", "gfx900", 1),
    ("906", "gfx906", 1),
    ("908", "gfx908", 1),
    ("90a", "gfx90a", 1),
    ("942", "gfx942", 1),
    ("950", "gfx950", 1),
    ("101", "gfx1010", 2),
    ("103", "gfx1030", 2),
    ("110", "gfx1100", 2),
    ("115", "gfx1151", 2),
    ("120", "gfx1201", 3),
    ("125", "gfx1250", 3),
]

# The table's prefix for the number, the first word's leading bits, and the field's position and width in each column.
OPCODE_FIELDS: list[tuple[str, str, list[tuple[int, int]]]] = [
    ("vop1=", "0111111", [(9, 8)] * 4),
    ("vopc=", "0111110", [(17, 8)] * 4),
    ("vop2=", "0", [(25, 6)] * 4),
    ("", "101111101", [(8, 8)] * 4),  # SOP1
    ("", "10111111", [(16, 7)] * 4),  # SOPC and SOPP
    ("", "1011", [(23, 5)] * 4),  # SOPK
    ("", "10", [(23, 7)] * 4),  # SOP2
    ("", "110001", [(22, 5), (0, 0), (0, 0), (14, 7)]),  # scalar memory, then buffers
    ("", "110000|111101", [(22, 5), (18, 8), (18, 8), (13, 6)]),  # scalar memory
    ("", "110100111|11001100", [(0, 0), (16, 7), (16, 7), (16, 8)]),  # VOP3P
    ("vop3=", "11010", [(17, 9), (16, 10), (16, 10), (16, 10)]),
    ("", "110110", [(18, 8), (17, 8), (18, 8), (18, 8)]),  # LDS
    ("", "110111|111011", [(18, 7), (18, 7), (18, 7), (14, 8)]),  # flat, global and scratch
    ("", "111000", [(18, 7), (18, 7), (18, 8), (0, 0)]),  # buffers
]


def assemble(processor: str, line: str) -> tuple[str, int] | None:
    """The mnemonic as llvm-mc prints it, and the first word."""
    command = ["llvm-mc-22", "-triple=amdgcn", f"-mcpu={processor}", "-mattr=-real-true16", "-show-encoding"]
    output = subprocess.run(command, input=line, text=True, capture_output=True, check=False).stdout
    found = re.search(r"(\w+?)(?:_e32|_e64)?\s.*encoding: \[(.*)\]", output)
    if not found:
        return None
    return found[1], int.from_bytes(bytes(int(byte, 16) for byte in found[2].split(",")[:4]), "little")


def describe(processor: str, column: int, lines: list[str]) -> str:
    assembled = next(filter(None, (assemble(processor, line) for line in lines)), None)
    if not assembled:
        return ""
    mnemonic, word = assembled
    for prefix, leading_bits, fields in OPCODE_FIELDS:
        position, width = fields[column]
        if width and re.match(leading_bits, f"{word:032b}"):
            spelling = "" if mnemonic == lines[0].split()[0] else f" as={mnemonic}"
            return f"{prefix}{word >> position & (1 << width) - 1}{spelling}"
    sys.exit(f"{processor}: typed buffer and image instructions are not probed")


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    found = [(name, describe(processor, column, sys.argv[1:])) for name, processor, column in FAMILIES]
    for text, group in groupby(found, key=lambda pair: pair[1]):
        names = [name for name, _ in group]
        if text:
            print("|", "-".join(dict.fromkeys((names[0], names[-1]))), text, end=" ")
    print()


if __name__ == "__main__":
    main()
