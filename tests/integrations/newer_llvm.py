"""LLVM 23's text and bitcode give the same code as the files that they were made from."""

import random

from runner.tools import CLANG_23, GCNC, HSA, ROOT, attempt, run, run_quietly

CLANG = [CLANG_23, "--no-default-config", "-nogpulib", "-emit-llvm", "-w"]


def code_for(path, work):
    run_quietly(GCNC, "-mcpu=gfx942", "-filetype=hsaco", path, "-o", "code", cwd=work)
    return (work / "code").read_bytes()


def rewritten(source, work, *flags):
    """The code for the source as LLVM 23 prints it, and as it writes it in bitcode."""
    for stage, name in (("-S", "new.ll"), ("-c", "new.bc")):
        run(*CLANG, "-target", HSA, "-mcpu=gfx942", *flags, stage, source, "-o", name, cwd=work)
    return code_for("new.ll", work), code_for("new.bc", work)


def test_the_reading_cases(work):
    for name in ("llvm-23", "convergence", "quads", "wide-switch"):
        source = ROOT / f"tests/cases/read/{name}.ll"
        assert set(rewritten(source, work, "-Xclang", "-disable-llvm-passes")) == {code_for(source, work)}, name


def test_what_clang_23_makes_of_opencl(work):
    for flags in (["-O0"], ["-O3", "-g"], ["-O2", "-cl-fast-relaxed-math", "-cl-denorms-are-zero"]):
        assert len(set(rewritten(ROOT / "bench/training/typical.cl", work, "-cl-std=CL2.0", *flags))) == 1, flags


def test_literals_round_as_in_llvm(work):
    numbers = random.Random(1)
    lines = []
    for kind, smallest, largest in (("half", -7, 3), ("bfloat", -39, 37), ("float", -44, 37), ("fp128", -4960, 4930)):
        for index in range(200):
            digits = f"{numbers.randint(1, 9)}.{numbers.getrandbits(numbers.choice((4, 20, 130)))}"
            exponent = numbers.choice((smallest, numbers.randint(smallest, largest), 0))
            literal = f"{digits}e{exponent}" if index % 4 else f"-0x1.{numbers.getrandbits(124):x}p{3 * exponent}"
            lines.append(f"@{kind}{index} = addrspace(1) global {kind} {literal}")
    (work / "literals.ll").write_text("\n".join(lines))
    assert set(rewritten("literals.ll", work, "-Xclang", "-disable-llvm-passes")) == {code_for("literals.ll", work)}


def test_an_attribute_from_the_future_is_refused(work):
    """The records of attributes have numbers in chunks of 6 bits: flatten's 108 is changed to 110."""
    run(
        *CLANG,
        "-target",
        HSA,
        "-x",
        "ir",
        "-c",
        "-",
        "-o",
        work / "in.bc",
        input="define void @f() flatten { ret void }",
    )
    known = (work / "in.bc").read_bytes()
    whole = int.from_bytes(known, "little")
    flatten = (108 & 31 | 32) << 6 | 108 >> 5 << 12
    messages = ""
    for place in (place for place in range(8 * len(known)) if whole >> place & 0x3FFFF == flatten):
        (work / "in.bc").write_bytes((whole | 2 << place + 6).to_bytes(len(known), "little"))
        messages += attempt(GCNC, "-filetype=null", work / "in.bc").stderr
    assert "attribute number 110 is unknown" in messages
