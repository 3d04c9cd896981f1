"""Arrays of numbers, printed as text."""

from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def printed(transom):
    def run(array):
        np.save("in.npy", array)
        return transom("transpose", "in.npy")

    return run


@pytest.mark.parametrize(
    ("array", "text"),
    [
        (np.array([[1, 2, 3], [4, 5, 6]]), "1 4\n2 5\n3 6\n"),
        (np.array(7), "7\n"),
        (np.array([1, 2, 3]), "1 2 3\n"),
        (np.zeros((0, 3)), ""),
        (np.array([0, 1, 255], "u1").view("?"), "0 1 1\n"),
        (np.array([1, -0.0, 0.1, 1e15, 1e16, 1e-5]), "1.0 -0.0 0.1 1000000000000000.0 1e+16 1e-05\n"),
        (np.array([np.nan, -np.nan, np.inf, -np.inf], "f4"), "nan nan inf -inf\n"),
        (np.array([0.1, 16777216], ">f4"), "0.1 16777216.0\n"),
        (
            np.array([1 + 2j, complex(0.1, -0.0), complex(np.inf, -np.nan)], ">c8"),
            "1.0+2.0j 0.1-0.0j inf+nanj\n",
        ),
    ],
)
def test_spelling(printed, array, text):
    assert printed(array) == text


@pytest.mark.parametrize("dtype", ["i1", "u1", ">i2", "<u2", "<i4", ">u4", ">i8", "<u8"])
def test_integers_over_their_whole_range(printed, dtype):
    values = [np.iinfo(dtype).min, 0, 1, np.iinfo(dtype).max]
    assert printed(np.array(values, dtype)).split() == [str(value) for value in values]


@pytest.mark.parametrize("order", "<>")
def test_every_float16_has_the_digits_that_numpy_gives_it(printed, order):
    halves = np.arange(2**16, dtype="u2").view("f2")
    words = printed(halves.astype(order + "f2")).split()
    assert words == [repr(float(str(half))) for half in halves]


@pytest.mark.parametrize("dtype", ["<f4", ">f4", "<f8", ">f8", "<c8", ">c16"])
def test_floats_read_back_to_the_same_bits(printed, dtype):
    values = np.frombuffer(np.random.default_rng(0).bytes(2**17), dtype)
    array = values[~np.isnan(values)][:6000].reshape(60, 100)
    read_back = np.loadtxt(printed(array).splitlines(), dtype)
    assert read_back.tobytes() == array.T.tobytes()


def test_the_float32_whose_shortest_digits_round_wrongly_through_a_double(printed):
    array = np.array([0x15AE43FD, 0x95AE43FD], "u4").view("f4")
    assert np.float32(float(str(array[0]))) != array[0]
    assert np.loadtxt([printed(array)], "f4").tobytes() == array.tobytes()


@pytest.mark.parametrize(("name", "text"), [("a.csv", "1,2\n"), ("a.TSV", "1\t2\n"), ("a.txt", "1 2\n")])
def test_the_extension_picks_the_separator(transom, name, text):
    np.save("in.npy", [[1], [2]])
    assert transom("transpose", "in.npy", "-o", name) == ""
    assert Path(name).read_text() == text


@pytest.mark.parametrize(
    "array", [np.zeros((2, 2, 2)), np.zeros(2, "U3"), np.zeros(2, "M8[s]"), np.zeros(2, "f4,i4")]
)
def test_what_text_cannot_hold_needs_npy(transom, array):
    np.save("in.npy", array)
    assert "use -o x.npy" in transom.error("transpose", "in.npy", status=2)
