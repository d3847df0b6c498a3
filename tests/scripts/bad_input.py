"""Invalid IR, the stated limits and a lack of memory each give an error and exit 1."""

import re

from runner.tools import GCNC, ROOT, attempt, require, run_quietly

MEGABYTE = 1 << 20
IS_SANITIZED = b"__asan_init" in GCNC.read_bytes()


def kernel(body, head="", parameters=""):
    """The head is line 1, and the body starts on line 3."""
    return f"{head}\ndefine amdgpu_kernel void @k({parameters}ptr addrspace(1) %p, i32 %i) {{\n{body}\nret void\n}}\n"


def keep(kind, expression):
    return kernel(f"%a = {expression}\nstore volatile {kind} %a, ptr addrspace(1) %p")


def call(kind, intrinsic):
    return keep(kind, f"call {kind} @llvm.{intrinsic}")


def compile_within(megabytes, *arguments, **options):
    """The sanitizers cannot live under a cap on memory."""
    cap = ["prlimit", f"--as={megabytes * MEGABYTE}", "--cpu=2"] if not IS_SANITIZED else []
    return attempt(*cap, GCNC, "-mcpu=gfx942", "-filetype=hsaco", *arguments, **options)


def expect(result, pattern):
    is_refusal = result.returncode == 1 and not result.stdout and "internal error" not in result.stderr
    require(is_refusal and re.search(pattern, result.stderr), f"{pattern}: exit {result.returncode}, {result.stderr}")


DIAMOND = "%c = icmp eq i32 %i, 0\nbr i1 %c, label %a, label %b\na:\n%x = add i32 %i, 1\nbr label %b\nb:\n"
MATRIX = "amdgcn.mfma.f32.4x4x1f32(float 1.0, float 1.0, <4 x float> zeroinitializer, i32 {}, i32 0, i32 0)"
DPP = "amdgcn.update.dpp.i32(i32 %i, i32 %i, i32 {}, i32 15, i32 15, i1 0)"
TO_LDS = "call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %p, ptr addrspace(3) null, i32 4, i32 {}, i32 0)"
IN_LDS = "addrspace(3) global i32 poison"
TOKEN_AFTER_LOOP = """%all = call token @llvm.experimental.convergence.anchor()
br label %loop
loop:
%round = call token @llvm.experimental.convergence.loop() ["convergencectrl"(token %all)]
%again = load volatile i1, ptr addrspace(1) %p
br i1 %again, label %loop, label %exit
exit:
call i64 @llvm.amdgcn.ballot.i64(i1 true) ["convergencectrl"(token %round)]"""

# The input, the line of the error, and its message.
INVALID = [
    (keep("float", "fadd float %i, 1.0"), 3, "%i is i32, not float"),
    (kernel(DIAMOND + "store i32 %x, ptr addrspace(1) %p"), 9, "does not dominate"),
    (kernel("call void @llvm.amdgcn.s.sleep(i32 %i)"), 3, "argument 1 of llvm.amdgcn.s.sleep must be a constant"),
    (call("i32", "sqrt.i32(i32 %i)"), 3, "wrong types"),
    (call("float", "fma.f32(float 1.0)"), 3, "wrong number of arguments"),
    (call("float", "amdgcn.nothing()"), 3, "llvm.amdgcn.nothing is not supported"),
    (call("float", "amdgcn.cvt.f32.fp8(i32 %i, i32 4)"), 3, "argument 2 .* from 0 to 3"),
    (call("<4 x float>", MATRIX.format(8)), 3, "argument 4 .* from 0 to 7"),
    (call("i1", "is.fpclass.f32(float 1.0, i32 1024)"), 3, "from 0 to 1023"),
    (call("i32", "umul.fix.i32(i32 %i, i32 %i, i32 33)"), 3, "from 0 to 32"),
    (call("i32", DPP.format(0x201)), 3, "with this control"),
    (call("i32", DPP.format(0x160)), 3, "gfx942 has no v_mov_b32 with this DPP control"),
    (call("i32", "amdgcn.ds.swizzle(i32 %i, i32 65536)"), 3, "so large an offset"),
    (kernel(TO_LDS.format(4096)), 3, "so large an offset"),
    (kernel("", 'target triple = "x86_64-pc-linux-gnu"'), 1, "not for amdgcn"),
    (call("i32", "amdgcn.permlane64.i32(i32 %i)"), 3, "not supported on gfx942"),
    (kernel('call void asm sideeffect "s_clause 1", ""()'), 3, "in inline assembly for gfx942"),
    (kernel("store volatile i8 0, ptr addrspace(3) @l", "@l = addrspace(3) global [65537 x i8] poison"), 2, "LDS"),
    ("define amdgpu_kernel i32 @k() { ret i32 0 }", 1, "a kernel can neither return"),
    ("@g = external global [4294967296 x [4294967296 x i64]]", 1, "a type is too large"),
    ('module asm "s_nop 0"', 1, "module-level inline assembly"),
    (kernel(TOKEN_AFTER_LOOP), 10, "convergence token that is used after its loop"),
    (kernel('call void @f() ["deopt"(i32 1)]', "declare void @f()"), 3, 'operand bundle "deopt" is not supported'),
    (kernel('call void @f() ["novel"()]', "declare void @f()"), 3, 'operand bundle "novel" is not supported'),
    (keep("fp128", "call fp128 @llvm.sqrt.f128(fp128 zeroinitializer)"), 3, "arithmetic on fp128"),
    (keep("i32", "load i32, ptr addrspace(2) null"), 3, "GDS"),
    (kernel("call void @llvm.memset(ptr null, i8 0, <2 x i32> undef, i1 false)"), 3, "a vector as its length"),
    (kernel(r'call void asm sideeffect ".if 1\0As_nop 0", ""()'), 3, "directive is missing: .endif"),
    (kernel('call void asm sideeffect ".else", ""()'), 3, "no .if is open"),
    ("define void @f() naked { unreachable }", 1, "the attribute naked is not supported"),
    ("declare i32 @setjmp(ptr) returns_twice", 1, "the attribute returns_twice is not supported"),
    ('define void @f() "amdgpu-dynamic-vgpr-block-size"="16" { ret void }', 1, "block-size. is not supported"),
    ("define swiftcc void @f() { ret void }", 1, "calling convention .* is not one of amdgcn's"),
    ("define void @f() prefix i32 1 { ret void }", 1, "a prefix"),
    ('target datalayout = "E"', 1, "'E' is big-endian"),
    ('target datalayout = "e-p3:64:64"', 1, "'p3:64:64' gives a pointer another size"),
    ('target datalayout = "e-i64:24"', 1, "'i64:24' has an alignment that is no power of two"),
    ('target datalayout = "e-z1"', 1, "'z1' is unknown"),
    (f"@a = {IN_LDS} @b = {IN_LDS}, !absolute_symbol !{{i32 0, i32 1}}", 1, "@a needs an absolute_symbol"),
    ("int main() {}", 1, "expected a definition"),
]

DOUBLING = "".join(f"%t{i} = type {{ %t{i + 1}, %t{i + 1} }} " for i in range(28)) + "%t28 = type { i8 }"
INLINED = "define internal void @f{0}() alwaysinline {{ call void @f{1}() call void @f{1}() ret void }} "
INLINING = "".join(INLINED.format(i, i + 1) for i in range(60)) + "declare void @f60()"
STACK = "%a = alloca [{} x i8], addrspace(5)\n%b = getelementptr i8, ptr addrspace(5) %a, i32 %i\n"
STACK += "store volatile i8 0, ptr addrspace(5) %b"

# Each goes beyond a limit of docs/input.md or docs/limits.md.
TOO_LARGE = [
    ("@g = external global " + "[1 x " * 100000 + "i8" + "]" * 100000, "nested more than 256"),
    ("@g = addrspace(1) global i64 " + "add (i64 " * 100000 + "1" + ", i64 1)" * 100000, "nested more than 256"),
    (kernel("store i32768 0, ptr addrspace(1) %p"), "1 to 32767 bits"),
    (kernel("store <4096 x i8> zeroinitializer, ptr addrspace(1) %p"), "1 to 4095 elements"),
    ("@g = addrspace(1) global { i8, [2000000000 x i8] } { i8 1, [2000000000 x i8] zeroinitializer }", "1 GiB"),
    (kernel("store %t0 zeroinitializer, ptr addrspace(1) %p", DOUBLING), "1048576 scalars"),
    (kernel("call void @f0()", INLINING), "inlining adds more than"),
    (kernel(STACK.format(3 << 30)), "at most 2 GiB"),
    (kernel(STACK.format(MEGABYTE)), "bytes of stack"),
    ("define void @f([300000 x i32] %a) { ret void }", "more than a megabyte"),
    (kernel("", parameters="ptr addrspace(4) byref([2000000000 x i8]) %a, "), "arguments take more than"),
    (keep("<256 x i32>", 'call <256 x i32> asm "", "=v"()'), "more than 255 registers"),
    (kernel(r'call void asm sideeffect ".rept 2000000\0As_nop 0\0A.endr", ""()'), "repetition is too long"),
]


def test_invalid_text_is_refused_with_its_place(work):
    for text, line, message in INVALID:
        expect(compile_within(256, input=text), rf"^<stdin>:{line}:\d+: error: .*{message}")


def test_invalid_bitcode_is_refused_with_its_function(work):
    for text, line, message in INVALID:
        if attempt("llvm-as-22", "-disable-verify", "-o", work / "in.bc", input=text).returncode == 0:
            place = "in function k: " if line > 1 else ""
            expect(compile_within(256, "in.bc", cwd=work), rf"^in.bc: error: {place}.*{message}")


def test_limits_are_refused_quickly_in_little_memory(work):
    for text, message in TOO_LARGE:
        expect(compile_within(256, input=text), message)
    with (work / "huge.ll").open("wb") as sparse:
        sparse.truncate(3 << 30)
    expect(compile_within(256, work / "huge.ll"), "larger than 2 GiB")


if not IS_SANITIZED:

    def test_lack_of_memory_is_an_error(work):
        """Wherever it strikes: in reading, in a thread, or in writing."""
        head, _, body = (ROOT / "examples/mandelbrot.ll").read_text().partition("define")
        (work / "in.ll").write_text(head + "".join("define" + body.replace("@mandel", f"@m{i}") for i in range(1500)))
        run_quietly(GCNC, "-mcpu=gfx942", "-filetype=hsaco", "in.ll", "-o", "expected", cwd=work)
        outcomes = set()
        for megabytes in (*range(6, 40, 2), 256):
            (work / "out").write_text("old")
            result = compile_within(megabytes, f"-j{1 + megabytes % 3}", "in.ll", "-o", "out", cwd=work)
            if result.returncode:
                expect(result, "out of memory|Cannot allocate memory")
            assert (work / "out").read_bytes() == (b"old" if result.returncode else (work / "expected").read_bytes())
            outcomes.add(result.returncode)
        assert outcomes == {0, 1}
