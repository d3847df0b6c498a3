"""Every floating-point operation on every type: exact where LLVM says so, and otherwise within OpenCL's bounds."""

import itertools
import math
import operator
from fractions import Fraction

from runner.arithmetic import BFLOAT, DOUBLE, HALF, SINGLE, Integer, Operation, check_operations

FLUSHING = '"denormal-fp-math-f32"="preserve-sign,preserve-sign"'


def call(name, operands="a", flags=""):
    return f"call {flags} R @llvm.{name}({', '.join(f'T %{each}' for each in operands)})"


def exactly(function, special=None):
    """Doubles decide the cases with a zero, an infinity or a NaN, and fractions the others."""

    def meaning(*operands):
        if all(math.isfinite(x) and x for x in operands):
            return function(*map(Fraction, operands))
        return (special or function)(*operands)

    return meaning


def divide(a, b):
    return a / b if b else a * math.copysign(math.inf, b)


def fused(a, b, c):
    if math.isfinite(a) and math.isfinite(b) and a and b:
        return Fraction(a) * Fraction(b) + Fraction(c) if math.isfinite(c) else c
    return a * b + c


def scale(a, exponent):
    return Fraction(a) * Fraction(2) ** max(-3000, min(3000, exponent)) if a and math.isfinite(a) else a


def round_directed(t, mode, a):
    bits = t.encode(a)
    bits -= abs(t.decode(bits)) > abs(a)
    return t.decode(bits + (t.decode(bits) < a if mode == "upward" else mode == "downward" and t.decode(bits) > a))


def whole(function):
    return lambda a: math.copysign(function(a), a) if math.isfinite(a) else a


def round_away(a):
    return math.floor(abs(Fraction(a)) + Fraction(1, 2))


def extreme(function, prefers_nan):
    def meaning(a, b):
        if math.isnan(a) or math.isnan(b):
            return math.nan if prefers_nan else b if math.isnan(a) else a
        return function(a, b, key=lambda x: (x, math.copysign(1, x)))

    return meaning


def library(function):
    def meaning(a):
        try:
            return function(a)
        except OverflowError:
            return math.inf
        except ValueError:
            return math.nan if a else -math.inf

    return meaning


def class_of(t, a):
    if math.isnan(a):
        return 1
    rank = 3 if math.isinf(a) else 2 if t.encode(abs(a)) >> t.fraction_bits else 1 if a else 0
    return 6 + rank if math.copysign(1, a) > 0 else 5 - rank


def exact_operations(t):
    for name in "add", "sub", "mul":
        yield Operation(f"f{name} T %a, %b", t, lambda a, b, *, name=name: exactly(getattr(operator, name))(a, b))
    yield Operation("fdiv T %a, %b", t, lambda a, b: exactly(divide)(a, b))
    yield Operation("fdiv T %a, #4.0", t, lambda a: exactly(divide)(a, 4.0))
    yield Operation("frem T %a, %b", t, lambda a, b: math.fmod(a, b) if b and not math.isinf(a) else math.nan)
    yield Operation(call("sqrt"), t, library(math.sqrt))
    yield Operation(call("fma", "abc"), t, fused, ulps=t is BFLOAT)
    yield Operation("fneg T %a", t, lambda a: -a)
    yield Operation(call("fabs"), t, lambda a: abs(a))
    yield Operation(call("copysign", "ab"), t, lambda a, b: None if math.isnan(b) else math.copysign(a, b))
    yield Operation(call("canonicalize"), t, lambda a: a)
    roundings = {"floor": math.floor, "ceil": math.ceil, "trunc": math.trunc, "rint": round, "round": round_away}
    for name, function in roundings.items():
        yield Operation(call(name), t, whole(function))
    for function in min, max:
        for suffix in "num", "imum", "imumnum":
            yield Operation(call(function.__name__ + suffix, "ab"), t, extreme(function, suffix == "imum"))
    yield Operation("fcmp olt T %a, %b", Integer(1), lambda a, b: a < b)
    yield Operation("%p = fcmp uge T %a, %b; %r = select {i1} %p, T %a, T %c", t, lambda a, b, c: c if a < b else a)
    for mask in 0x003, 0x090, 0x207, 0x1F8, 0x148:
        text = f"call R @llvm.is.fpclass(T %a, i32 {mask})"
        yield Operation(text, Integer(1), lambda a, *, mask=mask: mask >> class_of(t, a))
    for k in -70000, -20, 5, 70000:
        text = f"call R @llvm.ldexp(T %a, {{i32}} #{k})"
        yield Operation(text, t, lambda a, *, k=k: scale(a, k))
    split = "%p = call { T, {i32} } @llvm.frexp(T %a); %r = extractvalue { T, {i32} } %p"
    yield Operation(f"{split}, 0", t, lambda a: math.frexp(a)[0])
    yield Operation(f"{split}, 1", Integer(32), lambda a: math.frexp(a)[1] if math.isfinite(a) else None)
    yield Operation(
        "%p = call { T, T } @llvm.modf(T %a); %r = extractvalue { T, T } %p, 0", t, lambda a: math.modf(a)[0]
    )


def conversions(t):
    for to in HALF, BFLOAT, SINGLE, DOUBLE:
        if to.size != t.size:
            yield Operation(f"{'fpext' if to.size > t.size else 'fptrunc'} T %a to R", to, lambda a: a)
    for to, mode in itertools.product((HALF, BFLOAT, SINGLE), ("towardzero", "upward", "downward")):
        if to.size < t.size:
            text = f'call R @llvm.fptrunc.round(T %a, metadata !"round.{mode}")'
            yield Operation(text, to, lambda a, *, to=to, mode=mode: round_directed(to, mode, a))
    for to in map(Integer, (8, 16, 32, 40, 64, 128)):
        for sign, low in ("u", 0), ("s", -(2 ** (to.width - 1))):
            high = low + 2**to.width - 1

            def convert(a, *, low=low, high=high):
                return int(a) if math.isfinite(a) and low <= int(a) <= high else None

            def saturate(a, *, low=low, high=high):
                return 0 if math.isnan(a) else int(max(low, min(high, a)))

            yield Operation(f"fpto{sign}i T %a to R", to, convert)
            yield Operation(call(f"fpto{sign}i.sat"), to, saturate)
    yield Operation(call("lrint"), Integer(64), lambda a: round(a) if abs(a) < 2**62 else None)
    yield Operation(call("lround"), Integer(32), lambda a: whole(round_away)(a) if abs(a) < 2**30 else None)


def approximations(t):
    functions = {"exp": math.exp, "exp2": math.exp2, "exp10": lambda a: 10.0**a}
    functions |= {"log": math.log, "log2": math.log2, "log10": math.log10}
    for name, function in functions.items():
        yield Operation(call(name), t, library(function), ulps=3 if t is SINGLE else 1)
    yield Operation("fdiv T %a, %b, !fpmath !2", t, divide, ulps=2)
    yield Operation(
        "%one = fadd T #1.0, zeroinitializer; %r = fdiv T %one, %a, !fpmath !1", t, lambda a: divide(1, a), 1
    )
    root = f"%x = {call('sqrt', flags='contract')}, !fpmath !2; %one = fadd T #1.0, zeroinitializer"
    yield Operation(
        f"{root}; %r = fdiv contract T %one, %x, !fpmath !2", t, lambda a: divide(1, library(math.sqrt)(a)), 2
    )
    yield Operation(call("sqrt") + ", !fpmath !2", t, library(math.sqrt), ulps=2)


def test_half(work):
    check_operations(work, HALF, [*exact_operations(HALF), *conversions(HALF), *approximations(HALF)])


def test_bfloat(work):
    check_operations(work, BFLOAT, [*exact_operations(BFLOAT), *conversions(BFLOAT), *approximations(BFLOAT)])


def test_single(work):
    check_operations(work, SINGLE, [*exact_operations(SINGLE), *conversions(SINGLE), *approximations(SINGLE)])


def test_double(work):
    check_operations(work, DOUBLE, [*exact_operations(DOUBLE), *conversions(DOUBLE)])


def test_single_without_denormals(work):
    def on_normals(operation):
        def meaning(a, b):
            result = operation.meaning(*(a, b)[: operation.meaning.__code__.co_argcount])
            return None if any(0 < abs(x) < 2**-125 for x in (a, b, result)) else result

        return Operation(operation.text, SINGLE, meaning, operation.ulps)

    exact = [Operation("fdiv T %a, %b", SINGLE, divide), Operation(call("sqrt"), SINGLE, library(math.sqrt))]
    check_operations(work, SINGLE, [on_normals(each) for each in [*exact, *approximations(SINGLE)]], FLUSHING)
