"""Random cases against NumPy. Where Transom promises bits, they must be NumPy's.

Elsewhere no fixed tolerance is sound, so both Transom's result and NumPy's must pass `reference::verify`,
whose bounds follow the operands. That tests the bounds too.
"""

import numpy as np

import bridge
from oracle import Oracle, differences, is_array
from random_case import describe


def check(back_end, case, seed):
    """Returns the share of the elements that nothing could be said of."""
    oracle = Oracle(case.operands, case.dtype)
    expected = oracle(case.text).copy()
    assert bridge.result(case.text, case.operands, case.dtype) == (expected.shape, expected.dtype)
    saved = {name: value.copy() if is_array(value) else value for name, value in case.operands.items()}
    out = case.output(expected.shape, expected.dtype)
    print("  out:", describe(out))
    arrays = [bridge.owner(value) for value in (out, *case.operands.values()) if is_array(value)]
    memories = [array.copy() for array in arrays]
    old_elements = out.copy()

    actual = bridge.evaluate(back_end, case.text, case.operands, out, case.dtype, seed).copy()
    out[...] = old_elements
    assert all(map(np.array_equal, arrays, memories)), "a byte outside the output has changed"

    if oracle.exact:
        wrong = differences(actual, expected)
        assert not wrong.any(), f"at {np.argwhere(wrong)[0]}: {actual[wrong][:5]}, not {expected[wrong][:5]}"
        return 0
    bridge.verify(expected, case.text, saved, case.dtype)
    return bridge.verify(actual, case.text, saved, case.dtype) / max(actual.size, 1)


def check_cases(back_end, cases, capsys):
    """Each is a class and its arguments, with the seed first. Returns the mean of what `check` does."""
    undecided = []
    for kind, arguments in cases:
        case = kind(*arguments)
        capsys.readouterr()  # Only the case that fails is shown.
        print(f"{kind.__name__}{arguments}: {case}")
        undecided.append(check(back_end, case, arguments[0]))
    return np.mean(undecided)
