"""The processors that only LLVM 23 knows. Its clang is the assembler, and its code is run beside gcnc's."""

from runner.cases import Case
from runner.tools import BUILD, CLANG_23, ROOT, require, run

# Many other cases are there because LLVM miscompiles or refuses them.
WITH_REFERENCE = ("calls", "integers", "lanes", "named-barriers", "small-matrices", "whole-wave")


def check_launches(model, target, work, is_wanted=lambda text: True):
    """Runs the launches that the cases have for an older processor. LLVM's code must pass some too."""
    failures = []
    cases = [Case(path) for path in sorted(ROOT.glob("tests/cases/**/*.ll"))]
    cases = [case for case in cases if model in case.targets and not case.select(model, "error")]
    cases = [case for case in cases if case.select(model, "run") and is_wanted(case.path.read_text(errors="replace"))]
    for case in cases:
        case.borrow_launches(model, target)
        try:
            case.check(target, work)
            is_plain_fold = case.path.parent.name == "fold" and not case.select(target, "flags")
            if is_plain_fold or case.path.stem in WITH_REFERENCE:
                case.check_launches_with_llc(target, work)
        except AssertionError as failure:
            failures.append(f"{case.path.name}: {str(failure)[:300]}")
    require(cases and not failures, "\n".join(failures))


def test_rows_of_the_instruction_table(work):
    run(BUILD / "unit/instructions", "--clang", CLANG_23)


def test_gfx1170(work):
    check_launches("gfx1100", "gfx1170", work, lambda text: "wmma" not in text and "ieee" not in text)
    check_launches("gfx1201", "gfx1170", work, lambda text: "wmma" in text or "fp8" in text)


def test_gfx12_5_generic(work):
    check_launches("gfx1250", "gfx12-5-generic", work)
