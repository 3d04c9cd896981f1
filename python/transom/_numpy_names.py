"""How NumPy's functions, methods and keywords are written in a program."""

from typing import Any

import numpy as np

from transom._core import Computation

_KNOWN = Computation.functions()

# By the function itself, since np.linalg.trace is not np.trace.
FUNCTIONS: dict[Any, str] = {
    function: function.__name__ if function.__name__ in _KNOWN else name
    for name in _KNOWN
    if (function := vars(np.fft if name.endswith("fftshift") else np).get(name))
}
ELEMENTWISE = {name for name in _KNOWN if isinstance(vars(np).get(name), np.ufunc)} | {"where"}
REDUCTIONS: dict[Any, str] = {
    **{np.add: "sum", np.multiply: "prod", np.minimum: "min", np.maximum: "max"},
    **{np.logical_and: "all", np.logical_or: "any"},
}
# They read no element.
QUESTIONS = {np.shape, np.ndim, np.size, np.result_type, np.can_cast, np.iscomplexobj, np.isrealobj}
METHODS = {
    *("sum", "prod", "min", "max", "mean", "var", "std", "any", "all", "argmin", "argmax", "trace"),
    *("astype", "clip", "copy", "diagonal", "ravel", "repeat", "round", "squeeze", "swapaxes"),
}
JOINS = {"concatenate", "stack", "hstack", "vstack"}
# NumPy's result may share the memory of the first argument.
VIEWS = {
    *("transpose", "matrix_transpose", "swapaxes", "moveaxis", "reshape", "ravel", "expand_dims", "squeeze"),
    *("broadcast_to", "flip", "fliplr", "flipud", "diagonal", "split", "unstack", "real", "imag", "asarray"),
    *("round", "around"),
}

ARITHMETIC = {
    **{"add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide", "floordiv": "floor_divide"},
    **{
        "mod": "remainder",
        "pow": "power",
        "matmul": "matmul",
        "lshift": "left_shift",
        "rshift": "right_shift",
    },
    **{"and": "bitwise_and", "or": "bitwise_or", "xor": "bitwise_xor"},
}
OTHER_OPERATORS = {
    **{"eq": "equal", "ne": "not_equal", "lt": "less", "le": "less_equal", "gt": "greater"},
    **{"ge": "greater_equal", "neg": "negative", "pos": "positive", "invert": "invert", "abs": "abs"},
}

ARRAY_KEYWORDS = {"a", "x", "array", "arrays", "tup", "m", "A", "min", "max", "a_min", "a_max", "fill_value"}
KEYWORDS = {
    *ARRAY_KEYWORDS,
    *("axis", "axes", "axis1", "axis2", "source", "destination", "offset", "shape", "newshape", "keepdims"),
    *(
        "dtype",
        "ddof",
        "correction",
        "decimals",
        "indices_or_sections",
        "pad_width",
        "mode",
        "constant_values",
    ),
    *("shift", "repeats", "reps"),
}
PAD_MODES = ("constant", "edge", "wrap", "reflect", "symmetric")


def is_idle(keyword: str, value: object) -> bool:
    """Whether giving it changes no element of the result."""
    if keyword == "order":
        return value == "C"
    return keyword == "copy" or (value is None and keyword in ("out", "dtype", "device"))
