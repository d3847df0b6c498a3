"""The processors that only LLVM 23 knows. Its clang is the assembler, and its code is run beside gcnc's."""

from runner.cases import Case
from runner.tools import BUILD, CLANG_23, ROOT, require, run


def check_launches(model, target, work):
    """Runs the launches that the cases have for an older processor. LLVM's code must pass those on values too."""
    failures = []
    cases = [Case(path) for path in sorted(ROOT.glob("tests/cases/**/*.ll"))]
    cases = [case for case in cases if model in case.targets and not case.select(model, "error")]
    cases = [case for case in cases if case.select(model, "run")]
    for case in cases:
        case.borrow_launches(model, target)
        try:
            case.check(target, work)
            if case.path.parent.name in ("fold", "lower", "select") and not case.select(target, "flags"):
                case.check_launches_with_llc(target, work)
        except AssertionError as failure:
            failures.append(f"{case.path.name}: {str(failure)[:300]}")
    require(len(cases) > 20 and not failures, "\n".join(failures))


def test_rows_of_the_instruction_table(work):
    run(BUILD / "unit/instructions", "--clang", CLANG_23)


def test_gfx1170(work):
    check_launches("gfx1151", "gfx1170", work)


def test_gfx12_5_generic(work):
    check_launches("gfx1250", "gfx12-5-generic", work)
