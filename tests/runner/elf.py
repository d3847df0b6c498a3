"""Just enough of an ELF reader to compare objects."""

import struct
from pathlib import Path
from typing import NamedTuple

PROGRAM_BITS, SYMBOL_TABLE, NOTE, NO_BITS = 1, 2, 7, 8


class Section(NamedTuple):
    type: int
    flags: int
    address: int
    size: int
    contents: bytes


class Symbol(NamedTuple):
    binding: int
    type: int
    visibility: int
    section: str
    value: int
    size: int


def string_at(table: bytes, offset: int) -> str:
    return table[offset : table.index(0, offset)].decode(errors="surrogateescape")


class Elf:
    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        self.identity = data[:16]
        start, self.flags, count, names = struct.unpack_from("<QI8xHH", data, 40)
        headers = [struct.unpack_from("<IIQQQQ", data, start + 64 * index) for index in range(count)]
        self.sections = {
            string_at(data, headers[names][4] + name): Section(
                kind, flags, address, size, b"" if kind == NO_BITS else data[offset : offset + size]
            )
            for name, kind, flags, address, offset, size in headers
        }
        section_names = dict(enumerate(self.sections))
        table = self.sections[".symtab"].contents if ".symtab" in self.sections else b""
        self.symbols = {
            string_at(self.sections[".strtab"].contents, name): Symbol(
                info >> 4, info & 15, other, section_names.get(section, "*"), value, size
            )
            for name, info, other, section, value, size in struct.iter_unpack("<IBBHQQ", table)
            if name
        }

    def contents_of(self, name: str) -> bytes:
        symbol = self.symbols[name]
        section = self.sections[symbol.section]
        return section.contents[symbol.value - section.address :][: symbol.size]
