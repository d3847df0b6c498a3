"""Finds the tests, runs them side by side, and counts."""

import argparse
import importlib
import os
import re
import tempfile
import textwrap
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from .cases import Case, split_target
from .tools import BUILD, ROOT, attempt, require

TESTS = ROOT / "tests"

Test = tuple[str, Callable[[Path], None]]


def find_cases(paths: list[Path], targets: list[str], use_llc: bool) -> Iterator[Test]:
    for path in paths:
        case = Case(path)
        for target in case.targets:
            if targets and split_target(target)[0] not in targets:
                continue
            name = f"{os.path.relpath(path, TESTS)} [{target}]"
            if not use_llc:
                yield name, partial(case.check, target)
            elif case.select(target, "run") and not case.select(target, "error"):
                yield name, partial(case.check_launches_with_llc, target)


def run_unit_test(program: Path, _work: Path) -> None:
    result = attempt(program, cwd=ROOT)
    lines = (result.stdout + result.stderr).splitlines()
    complaints = [line for line in lines if not re.match(r"\[ +(RUN|OK) +\]", line)]
    require(result.returncode == 0, "\n".join([f"exit {result.returncode}", *complaints[-30:]]))


def find_units() -> Iterator[Test]:
    for source in sorted(TESTS.glob("unit/*.c")):
        yield f"unit/{source.name}", partial(run_unit_test, BUILD / "unit" / source.stem)


def find_scripts(folder: str) -> Iterator[Test]:
    for path in sorted(TESTS.glob(f"{folder}/*.py")):
        for name, function in vars(importlib.import_module(f"{folder}.{path.stem}")).items():
            if name.startswith("test_"):
                yield f"{folder}/{path.name} {name}", function


def find_tests(options: argparse.Namespace) -> list[Test]:
    files = [Path(word).resolve() for word in options.names if word.endswith(".ll") and Path(word).is_file()]
    if files:
        return list(find_cases(files, options.target, options.llc))
    if options.integrations:
        tests = list(find_scripts("integrations"))
    else:
        tests = [] if options.llc or options.target else [*find_scripts("scripts"), *find_units()]
        tests += find_cases(sorted(TESTS.glob("cases/**/*.ll")), options.target, options.llc)
    return [test for test in tests if not options.names or any(word in f"tests/{test[0]}" for word in options.names)]


def passes(test: Test, lines: int) -> bool:
    name, check = test
    with tempfile.TemporaryDirectory(prefix="gcnc-test-") as work:
        try:
            check(Path(work))
        except Exception as error:
            is_explained = isinstance(error, AssertionError) and str(error)
            report = str(error) if is_explained else traceback.format_exc(limit=-1)
            shown = "\n".join(report.splitlines()[:lines]).encode(errors="replace").decode()
            print(f"FAIL {name}\n{textwrap.indent(shown, '    ')}", flush=True)
            return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/run", description="Runs gcnc's tests.")
    parser.add_argument("names", nargs="*", help="IR files, or parts of the names of tests")
    parser.add_argument("--target", type=lambda text: text.split(","), default=[], help="only cases for these")
    parser.add_argument("--llc", action="store_true", help="check the launches' expected values on llc's code")
    parser.add_argument("--integrations", action="store_true", help="test with other projects' front ends instead")
    parser.add_argument("--lines", type=int, default=40, help="of each failure to show")
    parser.add_argument("-j", type=int, default=os.cpu_count(), help="tests to run at once")
    options = parser.parse_args()
    with ThreadPoolExecutor(options.j) as pool:
        results = list(pool.map(partial(passes, lines=options.lines), find_tests(options)))
    print(f"{sum(results)} passed, {len(results) - sum(results)} failed")
    return 0 if results and all(results) else 1
