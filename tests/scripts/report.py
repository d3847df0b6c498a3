"""--report."""

import json

from runner.tools import GCNC, run_quietly


def holding(vectors, lds_words=1, name="kernel"):
    """A kernel that has so many loads of four registers live at once."""
    loads = (f"%v{i} = load volatile <4 x i32>, ptr addrspace(1) %p" for i in range(vectors))
    stores = (f"store volatile <4 x i32> %v{i}, ptr addrspace(1) %p" for i in range(vectors))
    lines = [
        f"@lds = addrspace(3) global [{lds_words} x i32] poison",
        f'define amdgpu_kernel void @"{name}"(ptr addrspace(1) %base) "amdgpu-flat-work-group-size"="256,256" {{',
        "%lane = call i32 @llvm.amdgcn.workitem.id.x()",
        "%p = getelementptr <4 x i32>, ptr addrspace(1) %base, i32 %lane",
        "store volatile i32 0, ptr addrspace(3) @lds",
    ]
    return "\n".join([*lines, *loads, *stores, "ret void", "}"])


def report(source, kind):
    return run_quietly(GCNC, "-mcpu=gfx942", "-filetype=null", f"--report={kind}", input=source)


def figures(source):
    (kernel,) = json.loads(report(source, "json"))["functions"]
    return kernel


def test_registers_limit_occupancy(work):
    kernel = figures(holding(25))
    assert kernel["waves"] == 4 and kernel["most_waves"] == 8
    assert kernel["vgprs"]["is_limit"] and kernel["vgprs"]["next_step"] == 96 and not kernel["lds_bytes"]["is_limit"]
    assert 100 < kernel["vgpr_peak"]["vgprs"] <= kernel["vgprs"]["used"]
    values = kernel["values_at_vgpr_peak"]
    assert sum(value["count"] for value in values) == kernel["vgpr_peak"]["vgprs"]
    assert sum("global_load_dwordx4" in value["writer"]["instruction"] for value in values if value["writer"]) == 25
    assert "VGPRs; the next step is at 96" in report(holding(25), "text")


def test_lds_limits_occupancy(work):
    kernel = figures(holding(1, lds_words=5000))
    step = kernel["lds_bytes"]["next_step"]
    assert kernel["waves"] == 3 and kernel["lds_bytes"]["is_limit"] and not kernel["vgprs"]["is_limit"]
    assert [figures(holding(1, words))["waves"] for words in (step // 4, step // 4 + 1)] == [4, 3]


def test_spills_are_counted(work):
    kernel = figures(holding(140))
    assert kernel["vgpr_spills"] and kernel["scratch_bytes"]


def test_odd_names_are_escaped(work):
    source = holding(1, name="<b>\\22\\FF")
    assert figures(source)["name"] == '<b>"\ufffd'
    assert "<b>" not in report(source, "html")


def test_the_report_does_not_change_the_code(work):
    plain = run_quietly(GCNC, "-mcpu=gfx942", input=holding(25))
    assert run_quietly(GCNC, "-mcpu=gfx942", f"--report={work}/page.html", input=holding(25)) == plain
    assert (work / "page.html").read_text().startswith("<!doctype html>")
