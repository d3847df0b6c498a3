"""Text, bitcode and the ordinary variants of a file all read alike."""

from pathlib import Path

from runner.tools import GCNC, ROOT, attempt, require, run, run_quietly

SAMPLE = ROOT / "tests/fuzz/seeds/everything.ll"


def listing(path: Path) -> str:
    return run_quietly(GCNC, "-mcpu=gfx942", "-stop-after=read", path, "-o", "-")


def test_bitcode(work):
    run("llvm-as-22", SAMPLE, "-o", work / "sample.bc")
    require("compare_exchange flat" in listing(SAMPLE), "the listing lacks the kernel")
    require(listing(work / "sample.bc") == listing(SAMPLE), "bitcode reads differently")


def test_variants(work):
    text = SAMPLE.read_bytes()
    variants = {
        "crlf": text.replace(b"\n", b"\r\n"),
        "cr": text.replace(b"\n", b"\r"),
        "mark": b"\xef\xbb\xbf" + text,
        "unterminated": text.rstrip(),
        "latin": text.replace(b"\n", b" ; caf\xe9 \0 }\n"),
        "tabs": text.replace(b"\n  ", b"\n\t"),
    }
    for name, contents in variants.items():
        (work / name).write_bytes(contents)
        require(listing(work / name) == listing(SAMPLE), f"{name} reads differently")


def test_truncated_bitcode(work):
    run("llvm-as-22", SAMPLE, "-o", work / "sample.bc")
    whole = (work / "sample.bc").read_bytes()
    for length in range(4, len(whole) - 16, 199):
        (work / "cut.bc").write_bytes(whole[:length])
        result = attempt(GCNC, "-mcpu=gfx942", "-filetype=null", work / "cut.bc")
        require(result.returncode == 1 and "bitcode" in result.stderr, f"{length} bytes: {result.stderr}")
