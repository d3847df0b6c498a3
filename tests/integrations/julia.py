"""Bitcode from Julia's own compiler, with the command line of AMDGPU.jl."""

from runner.tools import BUILD, ROOT, run_quietly

JULIA = [ROOT / "build/tools/julia/bin/julia", "--startup-file=no", ROOT / "tests/integrations/programs/kernels.jl"]


def test_julia_functions_agree_with_the_host(work):
    for processor, features in (("gfx942", "+sramecc,-wavefrontsize32,+wavefrontsize64"), ("gfx1100", "")):
        assert run_quietly(*JULIA, BUILD, processor, features, cwd=work).count("is right") == 6
