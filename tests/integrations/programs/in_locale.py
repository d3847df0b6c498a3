"""Prints the locale's decimal point, and then all that the library makes of a file in that locale."""

import locale
import sys
from pathlib import Path

import gcnc

locale.setlocale(locale.LC_ALL, "")
print(locale.localeconv()["decimal_point"])
for report in ("text", "json", "html"):
    print(ascii(gcnc.compile(Path(sys.argv[1]).read_bytes(), "gfx942", format="asm", report=report, explain=True)))
