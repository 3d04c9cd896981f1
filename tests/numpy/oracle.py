"""Python parses an expression and NumPy computes it, but for the departures that docs/arithmetic.md lists."""

import ast
import operator

import numpy as np

from values import BFLOAT16, DTYPES, from_parts, is_bfloat16, is_floating

# What NumPy or Python raises for an expression that Transom should refuse too.
REFUSALS = (TypeError, ValueError, OverflowError, ZeroDivisionError)

OPERATORS = {
    ast.Add: (operator.add, np.add),
    ast.Sub: (operator.sub, np.subtract),
    ast.Mult: (operator.mul, np.multiply),
    ast.MatMult: (operator.matmul, np.matmul),
    ast.Div: (operator.truediv, np.divide),
    ast.FloorDiv: (operator.floordiv, np.floor_divide),
    ast.Mod: (operator.mod, np.remainder),
    ast.Pow: (operator.pow, np.power),
    ast.BitAnd: (operator.and_, np.bitwise_and),
    ast.BitOr: (operator.or_, np.bitwise_or),
    ast.BitXor: (operator.xor, np.bitwise_xor),
    ast.LShift: (operator.lshift, np.left_shift),
    ast.RShift: (operator.rshift, np.right_shift),
    ast.Eq: (operator.eq, np.equal),
    ast.NotEq: (operator.ne, np.not_equal),
    ast.Lt: (operator.lt, np.less),
    ast.LtE: (operator.le, np.less_equal),
    ast.Gt: (operator.gt, np.greater),
    ast.GtE: (operator.ge, np.greater_equal),
    ast.USub: (operator.neg, np.negative),
    ast.UAdd: (operator.pos, np.positive),
    ast.Invert: (operator.invert, np.invert),
}
# Those whose bits are not promised for floats, and those for which that is so only for complex numbers.
INEXACT = {np.exp, np.exp2, np.expm1, np.log, np.log2, np.log10, np.log1p, np.logaddexp, np.cbrt, np.hypot}
INEXACT |= {np.sin, np.cos, np.tan, np.arcsin, np.arccos, np.arctan, np.arctan2, np.power, np.matmul}
INEXACT |= {np.sinh, np.cosh, np.tanh, np.arcsinh, np.arccosh, np.arctanh}
INEXACT_IF_COMPLEX = {np.multiply, np.divide, np.sqrt, np.abs, np.sign, np.reciprocal}
DTYPE_NAMES = {dtype.name: dtype for dtype in DTYPES}


def is_array(value):
    return isinstance(value, np.ndarray)


def cast(value, dtype):
    value = np.asarray(value)
    if value.dtype.kind == "c" and dtype.kind not in "bc":
        value = value.real
    if is_bfloat16(value.dtype):
        value = value.astype(np.float32)
    if is_bfloat16(dtype):
        # Rounded here, so that nothing hangs on whether this version of ml_dtypes goes by way of float32.
        wide = value.astype(np.longdouble)
        last_place = np.maximum(np.frexp(wide)[1], -125) - 8
        value = np.asarray(np.ldexp(np.rint(np.ldexp(wide, -last_place)), last_place)).astype(np.float32)
    if not (is_floating(value.dtype) and dtype.kind in "iu"):
        return value.astype(dtype)
    info = np.iinfo(dtype)
    wide = np.where(np.isnan(value), 0.0, value.astype(float))
    inside = np.where((wide > info.min) & (wide < float(info.max)), wide, 0).astype(dtype)
    return np.select(
        [wide <= info.min, wide >= float(info.max)], np.array([info.min, info.max], dtype), inside
    )


def with_bfloat16(function, arguments, dtypes_for):
    """It promotes as float16 does, and with float16 gives float32. Each result is rounded from a float32."""
    dtypes = [value.dtype for value in arguments if is_array(value)]
    if not any(map(is_bfloat16, dtypes)):
        return np.asarray(function(*arguments))
    stand_in = np.dtype(np.float32 if np.dtype(np.float16) in dtypes else np.float16)
    *inputs, output = dtypes_for(
        [
            np.ones((), stand_in) if is_array(value) and is_bfloat16(value.dtype) else value
            for value in arguments
        ]
    )

    def converted(value, dtype):
        if dtype != np.float16:
            return cast(value, dtype) if is_array(value) else value
        rounded = cast(cast(value if is_array(value) else float(value), BFLOAT16), np.dtype(np.float32))
        return rounded if is_array(value) else float(rounded)

    result = np.asarray(function(*map(converted, arguments, inputs)))
    return cast(result, BFLOAT16) if output == np.float16 else result


def strict_where(condition, choices):
    """As from NumPy 2.5. Earlier releases wrap a Python integer that does not fit."""
    dtype = np.result_type(*(0 if type(value) is int else value for value in choices))
    return np.where(
        condition, *(np.array(value, dtype) if type(value) is int else value for value in choices)
    )


def kind_of(dtype):
    return 2 if is_bfloat16(dtype) else {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}[dtype.kind]


def loop_dtypes(ufunc, arguments):
    kinds = (
        a.dtype if is_array(a) else np.dtype(bool) if isinstance(a, bool) else type(a) for a in arguments
    )
    return ufunc.resolve_dtypes((*kinds, None))


def power(base, exponent):
    """`numpy.power` element by element, with none of the shortcuts that it takes for a single exponent."""
    dtype = np.result_type(base, exponent)
    dtype = np.dtype(np.int8) if dtype.kind == "b" else dtype
    if dtype.kind == "i" and not is_array(exponent) and exponent < 0:
        raise ValueError("a negative exponent")
    base, exponent = np.broadcast_arrays(np.asarray(base, dtype), np.asarray(exponent, dtype))
    truncates = (exponent < 0) & (dtype.kind == "i")
    if truncates.any():
        exponent = np.where(truncates, exponent % 2, exponent)
    result = np.power(np.stack([base] * 2, -1).copy(), np.stack([exponent] * 2, -1).copy())[..., 0]
    return np.where(truncates & (base != 1) & (base != -1), dtype.type(0), result)


def in_long_double(function, ufunc):
    """`function`, with the dtypes of `ufunc`."""

    def rounded(value):
        dtype = loop_dtypes(ufunc, [np.asarray(value)])[-1]
        return function(np.asarray(value, np.result_type(dtype, np.longdouble))).astype(dtype)

    return rounded


def erf(value):
    """By a series whose terms all have one sign."""
    x = np.clip(value, -7, 7)
    term = total = x
    for odd in range(3, 400, 2):
        term = term * (2 * x * x / odd)
        total = total + term
    return total * np.exp(-x * x) / np.sqrt(np.arctan(np.longdouble(1)))


def log1p(value):
    """NumPy adds 1 to a complex number first, and so loses a small one."""
    if not np.iscomplexobj(value):
        return np.log1p(value)
    x, y = value.real, value.imag
    small = from_parts(np.log1p(x * (2 + x) + y * y) / 2, np.arctan2(y, 1 + x), value.dtype)
    return np.where(abs(value) < 0.5, small, np.log1p(value))


def reciprocal(value):
    result = np.reciprocal(value)
    return result if is_floating(result.dtype) else result * (value != 0)


def nextafter(start, goal):
    result = np.nextafter(start, goal)
    start, goal = (cast(value if is_array(value) else float(value), result.dtype) for value in (start, goal))
    return np.where(start == goal, goal, result)


def complex_of(real, imag):
    dtype = np.result_type(*(np.float16 if is_array(x) and is_bfloat16(x.dtype) else x for x in (real, imag)))
    if dtype.kind == "c":
        raise TypeError("a part is complex")
    part = np.promote_types(dtype, np.float32) if dtype.kind == "f" else np.dtype(float)
    return from_parts(cast(real, part), cast(imag, part), np.promote_types(part, np.complex64))


# What NumPy lacks or computes otherwise, each with the ufunc whose dtypes it has.
FUNCTIONS = {
    "erf": (in_long_double(erf, np.cbrt), np.cbrt),
    "rsqrt": (in_long_double(lambda x: 1 / np.sqrt(x), np.cbrt), np.cbrt),
    "log1p": (in_long_double(log1p, np.log1p), np.log1p),
    "sign": (lambda x: (in_long_double(np.sign, np.sign) if np.iscomplexobj(x) else np.sign)(x), np.sign),
    "reciprocal": (reciprocal, np.reciprocal),
    "nextafter": (nextafter, np.nextafter),
}


class Oracle:
    def __init__(self, operands, dtype=None):
        self.operands = operands
        self.dtype = dtype
        self.exact = True  # Whether Transom promises the bits of everything so far.

    def __call__(self, text):
        return np.asarray(self.value_of(ast.parse(text, mode="eval").body))

    def value_of(self, node):
        match node:
            case ast.Name(name) if name in self.operands:
                value = self.operands[name]
                if self.dtype is None or not is_array(value):
                    return value
                if kind_of(self.dtype) < kind_of(value.dtype):
                    raise TypeError("the dtype option lowers the kind")
                return cast(value, self.dtype)
            case ast.UnaryOp(op, operand):
                return self.operate(op, operand)
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return self.operate(op, left, right)
            case ast.Attribute(operand, "T" | "mT" as name):
                return getattr(np.asarray(self.value_of(operand)), name)
            case ast.Call(ast.Attribute(operand, "astype"), [ast.Name(name)]):
                return cast(self.value_of(operand), DTYPE_NAMES[name])
            case ast.Call(ast.Name(name), arguments, keywords):
                options = {keyword.arg: ast.literal_eval(keyword.value) for keyword in keywords}
                return self.call(name, *map(self.value_of, arguments), **options)
        return ast.literal_eval(node)

    def operate(self, op, *nodes):
        function, ufunc = OPERATORS[type(op)]
        arguments = [self.value_of(node) for node in nodes]
        if not any(map(is_array, arguments)):
            return function(*arguments)
        if ufunc is not np.power:
            return self.apply(function, ufunc, arguments)
        is_literal = not any(isinstance(node, ast.Name) for node in ast.walk(nodes[1]))
        is_real = np.asarray(arguments[0]).dtype.kind not in "biuc"
        if not (is_literal and arguments[1] in ((2, 0.5, -1) if is_real else (2, 0.5))):
            return self.apply(power, ufunc, arguments)
        return self.apply(operator.pow, np.multiply, arguments)  # A product, a root or a quotient.

    def apply(self, function, ufunc, arguments):
        result = with_bfloat16(function, arguments, lambda stand_ins: loop_dtypes(ufunc, stand_ins))
        if ufunc is np.matmul and arguments[0].shape[-1] == 1:
            # The sign of a lone term that underflows depends on whether it is fused with the sum's first 0.
            result = np.where(result == 0, np.zeros_like(result), result)
        if ufunc is np.nextafter and is_bfloat16(result.dtype):
            result = nextafter(*(cast(value, BFLOAT16) for value in arguments))
        if ufunc in INEXACT and is_floating(result.dtype):
            self.exact = False
        if ufunc in INEXACT_IF_COMPLEX and any(map(np.iscomplexobj, arguments)):
            self.exact = False
        if ufunc in (np.minimum, np.maximum):
            self.allow_either_zero(result)
        return result

    def allow_either_zero(self, chosen):
        if is_floating(chosen.dtype) and np.any(chosen.real == 0):
            self.exact = False
        if chosen.dtype.kind == "c" and np.any((chosen.imag == 0) | np.isnan(chosen)):
            self.exact = False

    def call(self, name, first, *rest, **options):
        if name == "where":
            condition = cast(first, np.dtype(bool))
            return with_bfloat16(
                lambda *both: strict_where(condition, both), rest, lambda both: [np.result_type(*both)] * 3
            )
        if name in ("sum", "min", "max"):
            return self.reduce(name, np.asarray(first), options)
        if name in ("transpose", "real", "imag"):
            return np.asarray(getattr(np, name)(first, *rest))
        if name == "complex":
            return complex_of(first, *rest)
        return self.apply(*FUNCTIONS.get(name) or [getattr(np, name)] * 2, [first, *rest])

    def reduce(self, name, terms, options):
        if not is_floating(terms.dtype):
            return np.asarray(getattr(np, name)(terms, **options))
        # Along an outer axis NumPy adds one term at a time, which is not as accurate as Transom promises.
        narrow = cast(terms, np.dtype(np.float32)) if terms.itemsize == 2 else terms
        wide = narrow.astype(np.clongdouble if terms.dtype.kind == "c" else np.longdouble)
        result = cast(np.asarray(getattr(np, name)(wide, **options)).astype(narrow.dtype), terms.dtype)
        self.exact &= name != "sum"
        self.allow_either_zero(result)
        return result


def differences(actual, expected):
    """Where the bits differ. Any NaN equals any NaN."""
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    if actual.dtype.kind == "c":
        return differences(actual.real, expected.real) | differences(actual.imag, expected.imag)
    bits = f"u{actual.itemsize}"
    differ = actual.view(bits) != expected.view(bits)
    return differ & ~(np.isnan(actual) & np.isnan(expected)) if is_floating(actual.dtype) else differ
