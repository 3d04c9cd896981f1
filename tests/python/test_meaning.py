"""An array that means more than its elements is refused just where that would change the answer."""

import collections

import numpy as np
import pytest
from frameworks import Exporter, assert_same, start

import transom

A = np.array([[1.0, 2.0], [3.0, 5.0]])
MASKED = np.ma.masked_less(A, 2)
matrices_are_deprecated = pytest.mark.filterwarnings("ignore:the matrix subclass")


class Metres(np.ndarray):
    unit = "m"


class Wrapped(Exporter):
    """As pint's quantities, which pass on what they are asked for."""

    units = "km"


class Modular(np.ndarray):
    def __array_ufunc__(self, ufunc, method, *inputs, **options):
        return getattr(ufunc, method)(*map(np.asarray, inputs), **options) % 7


class Stored:
    def __array__(self, *_, **__):
        return MASKED


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (MASKED, "is a masked array"),
        (list(MASKED), "holds a masked array"),
        (([1.0, 2.0], [3.0, np.ma.masked]), "holds a masked array"),
        ([collections.deque([A[0], MASKED[0]])], "holds a masked array"),
        (Stored(), "is a masked array"),
        (A.view(Metres), "is a Metres with a unit"),
        (list(A.view(Metres)), "holds a Metres with a unit"),
        (Wrapped(A), "is a Wrapped with a unit"),
    ],
)
def test_no_mask_or_unit_is_dropped(value, message):
    for call in (transom.transpose, transom.sum, lambda x: transom.copyto(np.empty((2, 2)), x)):
        with pytest.raises(TypeError, match=message):
            call(value)


def test_no_mask_or_unit_is_ignored_in_an_output():
    for out in (MASKED.copy(), A.copy().view(Metres), Wrapped(A.copy())):
        with pytest.raises(TypeError, match=r"dst is a (masked|\w+ with a unit)"):
            transom.copyto(out, A)


def test_a_field_may_have_any_name():
    records = np.rec.fromarrays([A, A], names="mask,unit")
    assert_same(transom.transpose(records)["unit"], A.T)


def test_a_list_that_holds_itself_is_left_to_numpy():
    endless = []
    endless.append(endless)
    with pytest.raises(ValueError, match="dimension"):
        transom.transpose(endless)


@matrices_are_deprecated
def test_a_matrix_is_refused_where_its_operators_differ():
    m = np.matrix(A)
    for text, own in (("A * B", r"\*"), ("B * A", r"\*"), ("A ** 2", r"\*\*"), ("A - A.sum(1)", "sum")):
        with pytest.raises(TypeError, match=f"A is a matrix, which has its own '{own}'"):
            transom.evaluate(text, {"A": m, "B": A})
    assert_same(transom.evaluate("A @ A.T + A", A=m), m @ m.T + m)
    assert_same(transom.matmul(m, m), m * m)
    assert_same(transom.transpose(m), m.T)


def test_a_subclass_with_its_own_arithmetic_is_only_moved():
    a = A.view(Modular)
    for call in (transom.sum, lambda x: transom.matmul(A, x), lambda x: transom.evaluate("x + 1", x=x)):
        with pytest.raises(TypeError, match="Modular, which has its own arithmetic"):
            call(a)
    assert_same(transom.transpose(a), A.T)


@pytest.fixture
def frames():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(A, index=["p", "q"], columns=["x", "y"])
    return {
        "A": frame,
        "rows_swapped": frame.iloc[::-1],
        "columns_swapped": frame[["y", "x"]],
        "one_row": frame.iloc[:1],
        "row": frame.loc["p"],
        "column": frame["x"],
        "plain": A,
    }


@pytest.mark.parametrize(
    "text",
    [
        "A - rows_swapped",
        "A - columns_swapped",
        "A - one_row",
        "A - column",
        "A + A.T",
        "(A + plain) * rows_swapped",
        "where(A > 2, plain, rows_swapped)",
        "A / sum(A, axis=1)",
        "A @ A",
        "A @ column",
        "row @ A",
        "plain @ A.mT + A",
        "A.T @ rows_swapped",
    ],
)
def test_labels_that_differ_are_never_paired(frames, text):
    with pytest.raises(ValueError, match="but their labels differ"):
        transom.evaluate(text, frames)


@pytest.mark.parametrize(
    "text",
    [
        "A * A + plain.T - row",
        "A.T - column",
        "A / A.sum(axis=0)",
        "A / A.sum(axis=-1, keepdims=True)",
        "A.sum(axis=0) - rows_swapped.sum(axis=0)",
        "A @ A.transpose(1, 0) @ column",
        "A @ rows_swapped.T",
        "A @ plain @ row + column",
        "A.sum() + rows_swapped",
    ],
)
def test_labels_that_agree_or_never_meet_are_no_obstacle(frames, text):
    assert_same(transom.evaluate(text, frames), eval(text, {k: np.asarray(v) for k, v in frames.items()}))


def test_a_product_pairs_columns_with_rows(frames):
    a = frames["A"]
    assert_same(transom.matmul(a, a.T), a @ a.T)
    with pytest.raises(ValueError, match=r"axis 1 of a meets axis 0 of b.* first at 'x' and 'p'"):
        transom.matmul(a, a)


def test_xarrays_axes_are_paired_by_name_and_label():
    xarray = pytest.importorskip("xarray")
    a = xarray.DataArray(A, {"x": [10, 20]}, ("x", "y"))
    assert_same(transom.evaluate("A * B.T", A=a, B=a.T.drop_vars("x")), a * a)
    with pytest.raises(ValueError, match="names differ, 'x' and 'y'"):
        transom.evaluate("A * B", A=a, B=a.T)
    with pytest.raises(ValueError, match="labels differ"):
        transom.evaluate("A * B", A=a, B=a[::-1])


@matrices_are_deprecated
@pytest.mark.parametrize("is_compiled", [False, True])
def test_the_same_holds_beside_a_tensor_that_torch_traces(frames, is_compiled):
    torch = start("torch-cpu").module

    class Traced(torch.Tensor):
        pass

    def evaluate(x, a, b):
        return transom.evaluate("X + A * B", X=x, A=a, B=b)

    x = torch.tensor(A) if is_compiled else torch.tensor(A).as_subclass(Traced)
    for a, b, message in [
        (A, MASKED, "masked"),
        (A, list(MASKED), "masked"),
        (np.matrix(A), A, "matrix"),
        (frames["A"], frames["rows_swapped"], "labels differ"),
    ]:
        torch.compiler.reset()
        with pytest.raises((TypeError, ValueError), match=message):
            (torch.compile(evaluate, backend="eager") if is_compiled else evaluate)(x, a, b)


@matrices_are_deprecated
@pytest.mark.parametrize(
    "text", ["A[0]", "A.reshape(-1)", "A.mean(0)", "amax(A, 0)", "a, b = A; a", "pow(A, 2)", "A.flatten()"]
)
def test_a_matrix_is_refused_where_it_would_keep_two_axes(text):
    with pytest.raises(TypeError, match="A is a matrix, which has its own"):
        transom.evaluate(text, A=np.matrix(A))


def test_a_mapped_file_is_indexed_as_any_array(tmp_path):
    np.save(tmp_path / "a.npy", A)
    assert_same(transom.evaluate("A[1] + A.reshape(-1)[:2]", A=np.load(tmp_path / "a.npy", "r")), A[1] + A[0])


def test_labels_do_not_survive_movement(frames):
    with pytest.raises(ValueError, match="cannot be compared after a slice, flip"):
        transom.evaluate("flip(A, 0) - rows_swapped", frames)
    for text, own in (("row[0]", "indexing"), ("row.var()", "'var'")):
        with pytest.raises(TypeError, match=f"row is a Series, which has its own {own}"):
            transom.evaluate(text, frames)
    assert_same(transom.evaluate("flip(A, 0) / A.shape[0] + [1, 2]", frames), A[::-1] / 2 + [1, 2])


def test_swapped_bytes_are_not_viewed():
    with pytest.raises(TypeError, match="byte-swapped"):
        transom.evaluate("A.view(uint8)", A=A.astype(">f8"))
