"""Descriptors, metadata, linking and line tables, beside those of llc and lld."""

import re
import struct

from runner.cases import PROCESSORS, check_assembler_agrees
from runner.elf import Elf
from runner.launch import VOCABULARY, Launch, out
from runner.tools import GCNC, HSA, ROOT, attempt, run, run_quietly

i32 = VOCABULARY["i32"]

# The descriptor's bits that depend on the code: register counts, its length, and whether it needs a scratch buffer.
DEPENDS_ON_CODE = 0xFFF << 8 * 44 | 0x3FF << 8 * 48 | 0x7E << 8 * 52 | 1 << 8 * 56


def compile_with_both(source, flags, work):
    run_quietly(GCNC, *flags, "-filetype=obj", source, "-o", work / "own.o")
    run("llc-22", *flags, "-filetype=obj", source, "-o", work / "llc.o")
    return work / "own.o", work / "llc.o"


def metadata_of(path):
    notes = run("llvm-readelf-22", "--notes", path).partition("---")[2]
    return [line for line in notes.splitlines() if not re.search(r"\.[sv]gpr_count", line)]


def compare_with_llc(flags, work):
    paths = compile_with_both(ROOT / "tests/inputs/described.ll", flags, work)
    own, llc = map(Elf, paths)
    assert (own.identity, own.flags) == (llc.identity, llc.flags), flags
    for ours, theirs in zip(*map(metadata_of, paths), strict=False):
        assert ours == theirs, f"{flags}: {ours}, but llc has {theirs}"
    for kernel in ("opencl", "flushing"):
        assert own.symbols[kernel][:4] == llc.symbols[kernel][:4]
        assert own.symbols[f"{kernel}.kd"] == llc.symbols[f"{kernel}.kd"]
        ours, theirs = (int.from_bytes(each.contents_of(f"{kernel}.kd"), "little") for each in (own, llc))
        differing = [divmod(bit, 8) for bit in range(512) if ((ours ^ theirs) & ~DEPENDS_ON_CODE) >> bit & 1]
        assert not differing, f"{flags}: these bytes and bits of {kernel}.kd differ from llc's: {differing}"
    run_quietly(GCNC, *flags, ROOT / "tests/inputs/described.ll", "-o", work / "own.s")
    check_assembler_agrees(work / "own.s", paths[0], flags)


def test_descriptors_and_metadata_are_those_of_llc(work):
    for processor in (*PROCESSORS, "gfx802", "gfx9-generic", "gfx11-generic"):
        compare_with_llc([f"-mcpu={processor}"], work)


def test_versions_and_features_reach_the_object(work):
    compare_with_llc(["-mcpu=gfx1030", "-amdhsa-code-object-version=4"], work)
    compare_with_llc(["-mcpu=gfx90a", "-mattr=+xnack,-sramecc", "-amdhsa-code-object-version=5"], work)
    compare_with_llc(["-mcpu=gfx1100", "-mattr=+wavefrontsize64,+cumode", "-amdhsa-code-object-version=5"], work)


def test_lld_links_our_object_to_the_same_program(work):
    """But for the missing weak symbol, which lld leaves to the loader."""
    launch = Launch(out(i32, [20, ord("b"), 0, 7, 0, 30, 7, 40, 0]), i32(1))
    source = (ROOT / "tests/cases/object/globals.ll").read_text().replace("@missing, null", "@counter, null")
    for processor in ("gfx900", "gfx1250"):
        run_quietly(GCNC, f"-mcpu={processor}", "-filetype=obj", "-o", work / "code.o", input=source)
        run_quietly("ld.lld-22", "-shared", work / "code.o", "-o", work / "code.hsaco")
        launch.check(work / "code.hsaco", "read_all", work)


def test_the_code_object_is_what_the_loader_wants(work):
    run_quietly(GCNC, "-mcpu=gfx942", "-filetype=hsaco", ROOT / "tests/cases/object/globals.ll", "-o", work / "code")
    facts = run_quietly("llvm-readelf-22", "--all", "--hash-symbols", "--wide", work / "code")
    assert "DYN (Shared object file)" in facts and re.search(r"^  NOTE .* 0x4$", facts, re.MULTILINE)
    assert set(re.findall(r"R_AMDGPU_\w+", facts)) == {"R_AMDGPU_RELATIVE64"}
    assert len(re.findall(r"64 OBJECT +GLOBAL +DEFAULT +\d+ read_all\.kd", facts)) == 3  # both tables, and by hash
    end = 0
    for fields in re.findall(r"^  LOAD +(\S+) (\S+) \S+ \S+ (\S+)", facts, re.MULTILINE):
        offset, address, size = (int(field, 16) for field in fields)
        assert address >= end and (address - offset) % 4096 == 0
        end = address + size
    code = Elf(work / "code")
    (distance,) = struct.unpack_from("<q", code.contents_of("read_all.kd"), 16)
    assert code.symbols["read_all.kd"].value + distance == code.symbols["read_all"].value
    assert end and code.symbols["read_all"].value % 256 == 0


CALLS = """
define void @leaf() noinline {
  %array = alloca [100 x i32], addrspace(5)
  store volatile i32 0, ptr addrspace(5) %array
  call void asm sideeffect "", "~{v39}"()
  ret void
}
define void @middle() noinline {
  %array = alloca [50 x i32], addrspace(5)
  store volatile i32 0, ptr addrspace(5) %array
  call void @leaf()
  store volatile i32 0, ptr addrspace(5) %array
  ret void
}
define void @recursive() noinline {
  call void @recursive()
  call void @leaf()
  ret void
}
define amdgpu_kernel void @alone() { ret void }
define amdgpu_kernel void @direct() { call void @middle() ret void }
define amdgpu_kernel void @cyclic() { call void @recursive() ret void }
define amdgpu_kernel void @indirect(ptr %callee) { call void %callee() ret void }
"""


def test_resources_are_summed_over_calls(work):
    assembly = run_quietly(GCNC, "-mcpu=gfx1100", input=CALLS)
    kernels = {
        name: {key: int(value) for key, value in re.findall(r"amdhsa_(\w+) (\d+)", fields)}
        for name, fields in re.findall(r"\.amdhsa_kernel (\w+)(.*?)\.end", assembly, re.DOTALL)
    }
    assert [name for name in kernels if kernels[name]["uses_dynamic_stack"]] == ["cyclic", "indirect"]
    assert [name for name in kernels if kernels[name]["next_free_vgpr"] < 40] == ["alone"]
    assert [name for name in kernels if not kernels[name]["enable_private_segment"]] == ["alone"]
    assert 600 <= kernels["direct"]["private_segment_fixed_size"] < 700


def ordered_calls(array, priorities):
    """Each function traps unless as many have run before it as its number says."""
    entries = ", ".join(f"{{ i32, ptr, ptr }} {{ i32 {p}, ptr @step{i}, ptr null }}" for i, p in priorities.items())
    step = """define internal void @step{0}() {{
      %before = atomicrmw add ptr addrspace(1) @steps, i32 1 monotonic
      %is.right = icmp eq i32 %before, {0}
      br i1 %is.right, label %right, label %wrong
    wrong:
      call void @llvm.trap()
      unreachable
    right:
      ret void
    }}
    """
    head = f'target triple = "{HSA}"\n@steps = internal addrspace(1) global i32 0\n'
    head += f"@llvm.{array} = appending addrspace(1) global [{len(priorities)} x {{ i32, ptr, ptr }}] [{entries}]\n"
    head += "define amdgpu_kernel void @first() {\n  ret void\n}\n"
    return head + "".join(map(step.format, priorities))


def test_constructors_run_in_order(work):
    """The simulator launches amdgcn.device.init before the first kernel, as the runtime does."""

    def runs_through(kernel, source, filetype):
        run_quietly(GCNC, "-mcpu=gfx1100", f"-filetype={filetype}", "-o", work / filetype, input=source)
        if filetype == "obj":
            run("ld.lld-22", "-shared", work / "obj", "-o", work / "hsaco")
        result = attempt(GCNC.with_name("gcnc-sim"), work / "hsaco", kernel, "--groups", 1, "--block", 1)
        assert result.returncode == 0 or "trap" in result.stderr, result
        return result.returncode == 0

    for filetype in ("hsaco", "obj"):
        assert runs_through("first", ordered_calls("global_ctors", {2: 65535, 0: 9, 1: 100}), filetype)
        assert not runs_through("first", ordered_calls("global_ctors", {0: 1, 1: 2, 3: 3}), filetype)
        assert runs_through("amdgcn.device.fini", ordered_calls("global_dtors", {1: 100, 0: 65535, 2: 9}), filetype)
        assert not runs_through("amdgcn.device.fini", ordered_calls("global_dtors", {0: 3, 1: 2, 3: 1}), filetype)


def test_line_tables(work):
    def rows(path):
        table = run_quietly("llvm-dwarfdump-22", "--debug-line", path)
        return re.findall(r"^0x(\w{16}) +(\d+) +(\d+).*is_stmt$", table, re.MULTILINE)

    clang = ["clang-22", "-target", HSA, "-mcpu=gfx942", "-nogpulib", "-O2", "-g", "-emit-llvm", "-c"]
    run(*clang, ROOT / "tests/inputs/blur.cl", "-o", work / "in.bc")
    for filetype in ("asm", "obj", "hsaco"):
        run_quietly(GCNC, work / "in.bc", f"-filetype={filetype}")
    check_assembler_agrees(work / "in.s", work / "in.o", ["-mcpu=gfx942"])
    assert rows(work / "in.o") == rows(work / "in.mc.o") != []
    run_quietly("ld.lld-22", "-shared", work / "in.o", "-o", work / "lld.hsaco")
    for path in (work / "in.hsaco", work / "lld.hsaco"):
        run_quietly("llvm-dwarfdump-22", "--verify", path)
        listing = run("llvm-objdump-22", "-d", "--disassemble-symbols=blur", path)
        for instruction, line in (("v_add_f32", 7), ("global_store", 8)):
            address = re.search(rf"{instruction}.*// (\w+):", listing)[1]
            assert f"blur.cl:{line}:" in run("llvm-symbolizer-22", f"--obj={path}", f"0x{address}")
    assert ".loc" not in run_quietly(GCNC, work / "in.bc", "-no-line-tables", "-o", "-")


def test_no_processor_finds_its_own_features_foreign(work):
    (work / "plain.cl").write_text("int plain(int x) { return x + 1; }")
    listed = re.findall(r"^\s+(gfx[-\w]+)$", attempt("clang-22", "-target", HSA, "-print-supported-cpus").stderr, re.M)
    assert len(listed) > 40
    for processor in listed:
        if attempt(GCNC, f"-mcpu={processor}", input="").returncode == 0:
            ir = run(
                "clang-22",
                "-target",
                HSA,
                f"-mcpu={processor}",
                "-nogpulib",
                "-S",
                "-emit-llvm",
                work / "plain.cl",
                "-o-",
            )
            assert "s_trap" not in run_quietly(GCNC, input=ir), processor
