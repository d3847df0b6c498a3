"""An older LLVM's files give the same code."""

from runner.tools import GCNC, HSA, ROOT, run, run_quietly


def test_the_text_and_bitcode_of_llvm_14(work):
    clang = ["clang-14", "-target", HSA, "-mcpu=gfx90a", "-cl-std=CL2.0", "-nogpulib", "-O2", "-g", "-emit-llvm"]
    for stage, name in (("-c", "old.bc"), ("-S", "old.ll")):
        run(*clang, stage, ROOT / "bench/training/typical.cl", "-o", work / name)
    assert "addrspace(1)*" in (work / "old.ll").read_text()
    run("opt-22", "old.bc", "-o", "new.bc", cwd=work)
    for name in ("old.bc", "old.ll", "new.bc"):
        run_quietly(GCNC, "-filetype=hsaco", name, "-o", f"{name}.hsaco", cwd=work)
    assert len({path.read_bytes() for path in work.glob("*.hsaco")}) == 1
