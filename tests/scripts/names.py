"""Odd names of kernels, functions, variables and arguments survive every output."""

import json

from runner.elf import Elf
from runner.launch import VOCABULARY, Launch, out
from runner.tools import GCNC, HSA, run, run_quietly

FOR_ASSEMBLERS = ["a b", "a\nb", "1st", "v0", "s_endpgm", "a;b", "//a", "a,b", "a@b", "%s%n", "x" * 70000]
FOR_YAML = ["true", "null", "1e3", "~", "a: b", "#a", "it's", " a ", ".end_amdgpu_metadata"]
FOR_TEXT = ["ядро😀", "</script><blink>&", "a\x1bb"]
ESCAPED = ['a"b', "a\\b"]


def module(name):
    def quoted(text):
        return '"' + "".join(f"\\{byte:02X}" for byte in text.encode()) + '"'

    kernel, function, variable = (quoted(name + suffix) for suffix in ("", "f", "v"))
    return f"""
        @{variable} = addrspace(1) global i32 5
        define i32 @{function}() noinline {{
            %value = load i32, ptr addrspace(1) @{variable}
            ret i32 %value
        }}
        define amdgpu_kernel void @{kernel}(ptr addrspace(1) %{kernel}) {{
            %value = call i32 @{function}()
            store i32 %value, ptr addrspace(1) %{kernel}
            ret void
        }}"""


def compile_to(name, filetype, path, *flags):
    run_quietly(GCNC, "-mcpu=gfx942", f"-filetype={filetype}", "-o", path, *flags, input=module(name))


def test_the_assembly_gives_the_same_symbols_and_metadata(work):
    """But for the escaped names, which llvm-mc does not unescape in .amdhsa_kernel."""
    for name in FOR_ASSEMBLERS + FOR_YAML + FOR_TEXT:
        compile_to(name, "obj", work / "own.o")
        compile_to(name, "asm", work / "own.s")
        run("llvm-mc-22", f"-triple={HSA}", "-mcpu=gfx942", "-filetype=obj", work / "own.s", "-o", work / "mc.o")
        own, assembled = Elf(work / "own.o"), Elf(work / "mc.o")
        assert own.sections[".note"].contents == assembled.sections[".note"].contents, name[:20]
        assert own.symbols.keys() <= assembled.symbols.keys(), name[:20]


def test_the_kernel_is_found_and_reported(work):
    for name in FOR_ASSEMBLERS + FOR_YAML + FOR_TEXT + ESCAPED:
        compile_to(name, "hsaco", work / "code", f"--report={work}/report.json")
        Launch(out(VOCABULARY["i32"], [5])).check(work / "code", name, work)
        functions = json.loads((work / "report.json").read_bytes())["functions"]
        assert [function["name"] for function in functions] == [name + "f", name]
        compile_to(name, "null", "-", f"--report={work}/report.html")
        assert b"<blink>" not in (work / "report.html").read_bytes()
