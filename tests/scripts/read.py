"""Text, bitcode and the ordinary variants of a file all read alike."""

from pathlib import Path

from runner.tools import GCNC, ROOT, attempt, require, run, run_quietly

SAMPLE = ROOT / "tests/fuzz/seeds/everything.ll"
EXAMPLE = ROOT / "examples/mandelbrot.ll"


def listing(path: Path) -> str:
    return run_quietly(GCNC, "-mcpu=gfx942", "-stop-after=read", path, "-o", "-")


def test_bitcode(work):
    run("llvm-as-22", SAMPLE, "-o", work / "sample.bc")
    require("compare_exchange flat" in listing(SAMPLE), "the listing lacks the kernel")
    require(listing(work / "sample.bc") == listing(SAMPLE), "bitcode reads differently")


def variants_of(text):
    return {
        "crlf": text.replace(b"\n", b"\r\n"),
        "cr": text.replace(b"\n", b"\r"),
        "mark": b"\xef\xbb\xbf" + text,
        "unterminated": text.rstrip(),
        "latin": text.replace(b"\n", b" ; caf\xe9 \0 }\n"),
        "tabs": text.replace(b"\n  ", b"\n\t"),
    }


def code_for(path, work, **options):
    run_quietly(GCNC, "-mcpu=gfx942", "-filetype=hsaco", path, "-o", work / "code", **options)
    return (work / "code").read_bytes()


def test_every_form_gives_the_same_bytes(work):
    expected = code_for(EXAMPLE, work)
    run("llvm-as-22", EXAMPLE, "-o", work / "bitcode")
    for name, contents in (variants_of(EXAMPLE.read_bytes()) | {"bitcode": (work / "bitcode").read_bytes()}).items():
        (work / name).write_bytes(contents)
        require(code_for(work / name, work) == expected, f"{name} gives other code")
        with (work / name).open("rb") as stream:
            require(code_for("-", work, stdin=stream) == expected, f"{name} gives other code from the standard input")


def test_variants(work):
    for name, contents in variants_of(SAMPLE.read_bytes()).items():
        (work / name).write_bytes(contents)
        require(listing(work / name) == listing(SAMPLE), f"{name} reads differently")


def test_truncated_bitcode(work):
    run("llvm-as-22", SAMPLE, "-o", work / "sample.bc")
    whole = (work / "sample.bc").read_bytes()
    for length in range(4, len(whole) - 16, 199):
        (work / "cut.bc").write_bytes(whole[:length])
        result = attempt(GCNC, "-mcpu=gfx942", "-filetype=null", work / "cut.bc")
        require(result.returncode == 1 and "bitcode" in result.stderr, f"{length} bytes: {result.stderr}")
