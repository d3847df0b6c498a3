"""Runs the programs under test, and the LLVM tools that witness them."""

import os
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("BUILD", "build")
GCNC = BUILD / "gcnc"
SIMULATOR = BUILD / os.environ.get("TEST_SIMULATOR", "gcnc-sim")
CLANG_23 = ROOT / "build/tools/clang23/bin/clang"
HSA = "amdgcn-amd-amdhsa"
TIME_LIMIT_S = 300

Result = subprocess.CompletedProcess[str]


def require(condition: object, message: str) -> None:
    if not condition:
        raise AssertionError(message)


def attempt(*command: object, **options: Any) -> Result:
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    words = [str(word) for word in command]
    return subprocess.run(
        words, capture_output=True, text=True, errors="surrogateescape", timeout=TIME_LIMIT_S, check=False, **options
    )


def describe(result: Result) -> str:
    output = (result.stderr or result.stdout).strip()
    shown = output if len(output) < 2000 else f"{output[:1200]}\n...\n{output[-800:]}"
    return f"exit {result.returncode} from {' '.join(result.args)}\n{shown}"


def run(*command: object, **options: Any) -> str:
    """The output of a command that must succeed."""
    result = attempt(*command, **options)
    require(result.returncode == 0, describe(result))
    return result.stdout


def run_quietly(*command: object, **options: Any) -> str:
    """The output of a command that must succeed without a warning."""
    result = attempt(*command, **options)
    require(result.returncode == 0 and not result.stderr, describe(result))
    return result.stdout
