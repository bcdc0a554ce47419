"""The IR's arithmetic, one component at a time.

Every operation is defined for all inputs, with one result on all machines: there is no poison,
no trap, no approximation and no fused multiply-add.
"""

from facette.jit.llvm.writer import SCALAR_TYPES, Register, Writer, literal
from facette.shader.folding import convertible_range
from facette.shader.types import DTYPES, type_for

# For floats, signed integers and unsigned integers.
_INSTRUCTIONS = {
    "add": ("fadd", "add", "add"),
    "sub": ("fsub", "sub", "sub"),
    "mul": ("fmul", "mul", "mul"),
    "div": ("fdiv", "sdiv", "udiv"),
    "and": ("", "and", "and"),
    "or": ("", "or", "or"),
    "xor": ("", "xor", "xor"),
    "shl": ("", "shl", "shl"),
    "shr": ("", "ashr", "lshr"),
    "lt": ("fcmp olt", "icmp slt", "icmp ult"),
    "le": ("fcmp ole", "icmp sle", "icmp ule"),
    "eq": ("fcmp oeq", "icmp eq", "icmp eq"),
    "ne": ("fcmp une", "icmp ne", "icmp ne"),
}


def _sort(kind: str) -> int:
    return {"f": 0, "u": 2}.get(DTYPES[kind].kind, 1)


def operate(out: Writer, op: str, kind: str, result_kind: str, *args: Register) -> Register:
    """One operation on registers; `kind` is that of the last."""
    is_float, a = _sort(kind) == 0, args[0]
    match op:
        case "lt" | "le" | "eq" | "ne":
            return out.boolean(_plain(out, op, kind, *args))
        case "min":
            return out.select(_plain(out, "lt", kind, *args), *args)
        case "max":
            return out.select(_plain(out, "lt", kind, *args[::-1]), *args)
        case "select":
            return out.select(out.bit(a), *args[1:])
        case "shl" | "shr":
            count = out.binary("and", args[1], literal(kind, 8 * DTYPES[kind].itemsize - 1))
            return _plain(out, op, kind, a, count)
        case "div" if not is_float:
            return _quotient(out, kind, *args)
        case "rem":
            whole = out.binary("mul", _quotient(out, kind, *args), _divisor(out, kind, args[1]))
            return out.binary("sub", a, whole)
        case "neg":
            return (
                out.value(f"fneg {a}", *a[1:])
                if is_float
                else out.binary("sub", literal(kind, 0), a)
            )
        case "not":
            return out.binary("xor", a, Register("-1", a.scalar))
        case "abs" if is_float:
            return out.intrinsic(f"fabs.{a.suffix}", a, a)
        case "abs":
            return (
                a
                if _sort(kind) == 2
                else out.intrinsic(f"abs.{a.suffix}", a, a, Register("0", "i1"))
            )
        case "sqrt":
            return out.intrinsic(f"sqrt.{a.suffix}", a, a)
        case "floor" | "round":
            return _rounded(out, op, kind, a)
        case "bitcast":
            return out.cast("bitcast", a, SCALAR_TYPES[result_kind])
        case "convert":
            return _converted(out, a, kind, result_kind)
        case "truncate":
            return out.value(f"freeze {out.cast('fptosi', a, 'i32')}", "i32", a.width)
    return _plain(out, op, kind, *args)


def _plain(out: Writer, op: str, kind: str, a: Register, b: Register) -> Register:
    return out.binary(_INSTRUCTIONS[op][_sort(kind)], a, b)


def _divisor(out: Writer, kind: str, b: Register) -> Register:
    """Dividing by zero divides by one."""
    return out.select(out.binary("icmp eq", b, literal(kind, 0)), literal(kind, 1), b)


def _quotient(out: Writer, kind: str, a: Register, b: Register) -> Register:
    is_constant, b = not b.name.startswith("%"), _divisor(out, kind, b)
    signed = _sort(kind) == 1
    negates = out.binary("icmp eq", b, Register("-1", b.scalar)) if signed else None
    if negates:  # the lowest integer divided by -1 would trap
        b = out.select(negates, literal(kind, 1), b)
    if max(a.width, b.width) == 1 or is_constant or kind == "int64":
        quotient = _plain(out, "div", kind, a, b)
    else:  # no vector unit divides integers, but doubles hold these exactly
        into, back = ("sitofp", "fptosi") if signed else ("uitofp", "fptoui")
        ratio = out.binary("fdiv", out.cast(into, a, "double"), out.cast(into, b, "double"))
        quotient = out.cast(back, ratio, "i32")
    return (
        out.select(negates, out.binary("sub", literal(kind, 0), a), quotient)
        if negates
        else quotient
    )


def _rounded(out: Writer, op: str, kind: str, a: Register) -> Register:
    if not out.target.is_x86 or out.target.has("sse4.1"):
        return out.intrinsic(f"{'floor' if op == 'floor' else 'roundeven'}.{a.suffix}", a, a)
    # On SSE2 LLVM would call the C library. From `whole` up, every float is an integer.
    whole = literal(kind, 2.0 ** (23 if kind == "float" else 52))
    size = out.intrinsic(f"fabs.{a.suffix}", a, a)
    nearest = out.binary("fsub", out.binary("fadd", size, whole), whole)
    nearest = out.intrinsic(f"copysign.{a.suffix}", a, nearest, a)
    if op == "floor":
        below = out.binary("fsub", nearest, literal(kind, 1))
        nearest = out.select(out.binary("fcmp ogt", nearest, a), below, nearest)
    return out.select(out.binary("fcmp olt", size, whole), nearest, a)


def _converted(out: Writer, a: Register, source: str, target: str) -> Register:
    if target == "bool":
        return operate(out, "ne", source, "bool", a, literal(source, 0))
    if source == "bool":
        return out.select(out.bit(a), literal(target, 1), literal(target, 0))
    scalar, growth = SCALAR_TYPES[target], DTYPES[target].itemsize - DTYPES[source].itemsize
    if _sort(source) == 0 and _sort(target) == 0:
        return out.cast("fpext" if growth > 0 else "fptrunc", a, scalar)
    if _sort(source) == 0:
        low, high = convertible_range(type_for(source), type_for(target))
        a = operate(out, "max", source, source, a, literal(source, low))
        a = operate(out, "min", source, source, a, literal(source, high))
        return out.cast("fptosi" if _sort(target) == 1 else "fptoui", a, scalar)
    if _sort(target) == 0:
        return out.cast("sitofp" if _sort(source) == 1 else "uitofp", a, scalar)
    if growth == 0:
        return a
    return out.cast("trunc" if growth < 0 else "sext" if _sort(source) == 1 else "zext", a, scalar)
