"""Reads the directives of an IR file, and checks them for one target."""

import re
import textwrap
from dataclasses import dataclass, replace
from pathlib import Path

from .elf import NO_BITS, NOTE, PROGRAM_BITS, Elf
from .launch import VOCABULARY
from .tools import CLANG_23, GCNC, HSA, attempt, describe, require, run, run_quietly

PROCESSORS = (
    *("gfx600", "gfx700", "gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950"),
    *("gfx1010", "gfx1030", "gfx1100", "gfx1151", "gfx1201", "gfx1250"),
)
# Only LLVM 23 knows these, so the integration tests take them.
NEWER_PROCESSORS = ("gfx1154", "gfx1170", "gfx1171", "gfx1172", "gfx11-7-generic", "gfx12-5-generic")
DEFAULT_TARGETS = ["gfx942", "gfx1100"]
SRAMECC_ANY = 0x400
KINDS = "targets|flags|let|has|lacks|count|at-most|file-has|file-lacks|explains|run|error"
DIRECTIVE = re.compile(rf"^ *; ({KINDS})((?: gfx[^\s:]+)*):(.*(?:\n *;   .*)*)", re.MULTILINE)
FUNCTION = re.compile(r'^define [^@]*@([-\w.$]+|"[^"]*")(?:.*}$|(?s:.*?)^})', re.MULTILINE)


def expand(words: str) -> list[str]:
    targets: list[str] = []
    for word in words.replace("all", "gfx600..").split():
        first, dots, last = word.partition("..")
        end = PROCESSORS.index(last) + 1 if last else None
        targets += PROCESSORS[PROCESSORS.index(first) : end] if dots else [word]
    return targets


def split_target(target: str) -> tuple[str, list[str]]:
    """gfx1100/+wavefrontsize64 is a processor and its flags."""
    processor, _, features = target.partition("/")
    return processor, [f"-mcpu={processor}", *([f"-mattr={features}"] if features else [])]


@dataclass
class Directive:
    kind: str
    targets: list[str]
    text: str
    line: int
    function: str

    def applies_to(self, target: str) -> bool:
        return not self.targets or target in self.targets or split_target(target)[0] in self.targets


def read_directives(source: str) -> list[Directive]:
    functions = [(match.end(), match[1].strip('"')) for match in FUNCTION.finditer(source)]
    directives = []
    for match in DIRECTIVE.finditer(source):
        first, *rest = match[3].split("\n")
        continued = textwrap.dedent("\n".join(line.lstrip()[1:] for line in rest))
        function = next((name for end, name in functions if end > match.start()), "")
        line = source.count("\n", 0, match.start()) + 1
        directives.append(Directive(match[1], expand(match[2]), f"{first}\n{continued}".strip(), line, function))
    return directives


def instructions_of(assembly: str, function: str) -> str:
    body = re.search(rf'^"?{re.escape(function)}"?:\n(.*?)^\s*\.size\s', assembly, re.MULTILINE | re.DOTALL)
    if not body:
        raise AssertionError(f"the assembly has no function '{function}'")
    return "\n".join(" ".join(line.split()) for line in body[1].splitlines())


def check_pattern(directive: Directive, assembly: str) -> None:
    kind, pattern, number = directive.kind.removeprefix("file-"), directive.text, "0"
    text = assembly if directive.kind.startswith("file-") else instructions_of(assembly, directive.function)
    if kind in ("count", "at-most"):
        number, pattern = pattern.split(None, 1)
    found = sum(1 for _ in re.finditer(pattern, text, re.MULTILINE))
    holds = found > 0 if kind == "has" else found == int(number) if kind == "count" else found <= int(number)
    require(holds, f"{found} found in\n{textwrap.indent(text[:3000], '  ')}")


def clang_flags(flags: list[str]) -> list[str]:
    """llc's choice of a processor and its features, as clang's own jobs take it."""
    names = {"-mcpu": "-target-cpu", "-mattr": "-target-feature"}
    options = [flag.split("=", 1) for flag in flags if flag.startswith(tuple(names))]
    return [word for name, values in options for value in values.split(",") for word in (names[name], value)]


def check_assembler_agrees(assembly: Path, own: Path, flags: list[str]) -> None:
    """llvm-mc makes the same code, data, descriptors, metadata and symbols from the text."""
    triple = HSA if ".amdgcn_target" in assembly.read_text(errors="replace") else "amdgcn"
    target_flags = [flag for flag in flags if flag.startswith(("-mcpu", "-mattr"))]
    theirs = assembly.with_suffix(".mc.o")
    if target_flags[0].removeprefix("-mcpu=") in NEWER_PROCESSORS:
        run(CLANG_23, "-cc1as", "-triple", triple, *clang_flags(flags), "-filetype", "obj", assembly, "-o", theirs)
    else:
        run("llvm-mc-22", f"-triple={triple}", *target_flags, "-filetype=obj", assembly, "-o", theirs)
    ours, witness = Elf(own), Elf(theirs)
    # For this target, LLVM 23's assembler drops the setting of sramecc that its compiler writes.
    flags_of_witness = witness.flags | (SRAMECC_ANY if "-mcpu=gfx12-5-generic" in flags else 0)
    require((ours.identity, ours.flags) == (witness.identity, flags_of_witness), "llvm-mc writes another ELF header")
    for name, section in ours.sections.items():
        if section.type in (PROGRAM_BITS, NO_BITS, NOTE) and not name.startswith(".debug"):
            require(section == witness.sections.get(name), f"llvm-mc makes another {name} from the assembly")
    for name, symbol in ours.symbols.items():
        require(symbol == witness.symbols.get(name), f"llvm-mc makes another symbol {name}")


class Case:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.directives = read_directives(path.read_text(errors="replace"))
        listed = [each.text for each in self.directives if each.kind == "targets"]
        named = [target for each in self.directives for target in each.targets]
        self.targets = list(dict.fromkeys(expand(" ".join(listed)) + named if listed else DEFAULT_TARGETS + named))

    def borrow_launches(self, model: str, target: str) -> None:
        """Keeps only the model's flags and launches, and gives them to the target."""
        kept = self.select(model, "flags", "let", "run")
        self.directives = [replace(each, targets=[target], text=each.text.replace(model, target)) for each in kept]

    def select(self, target: str, *kinds: str) -> list[Directive]:
        return [each for each in self.directives if each.kind in kinds and each.applies_to(target)]

    def flags(self, target: str) -> list[str]:
        return split_target(target)[1] + [flag for each in self.select(target, "flags") for flag in each.text.split()]

    def command(self, target: str, filetype: str, output: Path) -> list[object]:
        return [GCNC, "-verify-machineinstrs", *self.flags(target), f"-filetype={filetype}", self.path, "-o", output]

    def check_error(self, target: str, directive: Directive, work: Path) -> None:
        result = attempt(*self.command(target, "hsaco", work / "refused"))
        is_refusal = result.returncode == 1 and "internal error" not in result.stderr
        require(is_refusal and re.search(directive.text, result.stderr), describe(result))
        require(not (work / "refused").exists(), "an output was written")

    def check_directive(self, target: str, directive: Directive, work: Path, use_llc: bool) -> None:
        if directive.kind == "run":
            names = dict(VOCABULARY, target=split_target(target)[0])
            for definition in self.select(target, "let"):
                exec(definition.text, names)
            eval(f"Launch({directive.text}\n)", names).check(work / "code.hsaco", directive.function, work, use_llc)
        elif directive.kind == "error":
            self.check_error(target, directive, work)
        elif directive.kind == "explains":
            explanation = run(*self.command(target, "null", work), "--explain")
            part = re.search(rf"^{re.escape(directive.function)}:\n(?: .*\n)*", explanation, re.MULTILINE)
            require(part and re.search(directive.text, part[0]), explanation)
        else:
            check_pattern(directive, (work / "code.s").read_text(errors="replace"))

    def compile(self, target: str, work: Path) -> None:
        run_quietly(*self.command(target, "asm", work / "code.s"))
        run_quietly(*self.command(target, "obj", work / "code.o"))
        check_assembler_agrees(work / "code.s", work / "code.o", self.flags(target))
        if self.select(target, "run"):
            run_quietly(*self.command(target, "hsaco", work / "code.hsaco"))

    def check_directives(self, target: str, directives: list[Directive], work: Path, use_llc: bool = False) -> None:
        failures = []
        for directive in directives:
            try:
                self.check_directive(target, directive, work, use_llc)
            except AssertionError as failure:
                summary = f"{directive.function} {directive.kind}: {directive.text.splitlines()[0][:70]}"
                failures.append(f"line {directive.line}: {summary}: {failure}")
        require(not failures, "\n".join(failures))

    def check(self, target: str, work: Path) -> None:
        directives = self.select(target, "error")
        if not directives:
            self.compile(target, work)
            directives = self.select(target, "has", "lacks", "count", "at-most", "file-has", "file-lacks")
            directives += self.select(target, "explains", "run")
        self.check_directives(target, directives, work)

    def check_launches_with_llc(self, target: str, work: Path) -> None:
        flags, files = self.flags(target), (self.path, "-o", work / "code.o")
        if split_target(target)[0] in NEWER_PROCESSORS:
            run(
                CLANG_23,
                "-cc1",
                "-triple",
                HSA,
                *clang_flags(flags),
                "-O2",
                "-disable-llvm-passes",
                "-emit-obj",
                *files,
            )
        else:
            run("llc-22", f"-mtriple={HSA}", *flags, "-filetype=obj", *files)
        run("ld.lld-22", "-shared", work / "code.o", "-o", work / "code.hsaco")
        self.check_directives(target, self.select(target, "run"), work, use_llc=True)
