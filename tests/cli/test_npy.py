""".npy in and out, with NumPy as the oracle: the output must equal what numpy.save writes, byte for byte."""

import gzip
import io
import math
import pickle
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.filterwarnings("ignore:Stored array in format")

PADDED = np.dtype({"names": ["a", "b"], "formats": ["u1", "<f4"], "offsets": [1, 8], "itemsize": 19})
DTYPES = [
    *["?", "i1", "<u2", ">i4", "<f2", "<f4", ">f8", ">c8", "<c16", "longdouble", "clongdouble"],
    *["S3", "<U5", ">U1", "V7", "S1000", "M8[ns]", ">m8[25us]", "M8", "V0"],
    [],
    PADDED,
    np.dtype([("a", "u1"), ("b", "f8")], align=True),
    [("position", ">f4", (2, 3)), ("inner", [("padded", PADDED, (2,)), ("name", "U2")], (3,))],
    [("nested subarray", ("<i2", (2,)), (3,)), ("nothing", "f4", (0,))],
    [(("a title", "a"), "i2"), ((1.5, "b"), "i1")],
    [("O", "u1"), ('it\'s "(O)",\\\n', "u1")],
    [("données", "f4")],
    [("温度", "f4"), ("é", "u1")],
    [(f"field{index}", "u1") for index in range(40)],
    [(f"field{index}", "u1") for index in range(4000)],
]


def random_array(shape, dtype):
    dtype = np.dtype(dtype)
    return np.ndarray(shape, dtype, np.random.default_rng(0).bytes(math.prod(shape) * dtype.itemsize))


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def expected_file(array, axes=None):
    """Moves whole elements, since NumPy's own copy of a record skips its padding."""
    moved = array.view(f"V{array.itemsize}") if array.itemsize else array
    moved = moved.transpose(axes).copy(order="C")
    header = saved(np.zeros(moved.shape, array.dtype))
    return header[: len(header) - moved.nbytes] + moved.tobytes()


def handmade(header, data=b"", version=1):
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    return b"\x93NUMPY" + bytes([version, 0]) + length + header.encode("latin1") + data


def header_of(descr="'<f4'", shape="(2, 3)", order="False"):
    return f"{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}}}\n"


@pytest.fixture
def transposed(transom):
    def run(contents, *options):
        Path("in.npy").write_bytes(contents)
        transom("transpose", "in.npy", "-o", "out.npy", *options)
        return Path("out.npy").read_bytes()

    return run


@pytest.mark.parametrize("dtype", DTYPES, ids=lambda dtype: ascii(str(dtype))[1:-1][:30])
def test_any_fixed_size_dtype_is_kept(transposed, dtype):
    array = random_array((5, 3, 7), dtype)
    header = saved(array)[: -array.nbytes or None]
    assert transposed(header + bytes(array.base)) == expected_file(array)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [">i2", [("é", "<f8")]], ids=["number", "record"])
def test_any_version_and_order_gives_c_order_in_the_lowest_version(transposed, version, order, dtype):
    array = random_array((4, 5, 6), dtype).copy(order=order)
    assert transposed(saved(array, version), "--axes", "2,0,1") == expected_file(array, (2, 0, 1))


@pytest.mark.parametrize(
    "shape", [(), (7,), (0,), (1, 1, 1, 1), (1, 0, 32, 32), (80, 60, 1), (3,) * 9, (1,) * 60 + (2, 3, 1, 2)]
)
def test_degenerate_shapes_and_high_ranks(transposed, shape):
    array = random_array(shape, "<f4")
    assert transposed(saved(array)) == expected_file(array)


@pytest.mark.parametrize(
    ("shape", "dtype", "axes", "order"),
    [
        ((1021, 769), "<f4", (1, 0), "C"),
        ((240, 321, 3), "u1", (2, 0, 1), "C"),
        ((17, 33, 9, 20), ">c16", (1, 3, 0, 2), "F"),
        ((130, 70), "S5", (1, 0), "C"),
        ((0, 5), "<i8", (1, 0), "C"),
    ],
)
def test_on_each_device(transom, device, shape, dtype, axes, order):
    array = random_array(shape, dtype).copy(order=order)
    np.save("in.npy", array)
    listed = ",".join(map(str, axes))
    _, notes = transom.run(
        "transpose", "in.npy", "-o", "out.npy", "--axes", listed, "--device", device, "--verify"
    )
    assert "verified" in notes
    assert Path("out.npy").read_bytes() == expected_file(array, axes)


@pytest.mark.parametrize("axes", ["-1,0,1", "(2, 0, 1)", "[2,0,-2]"])
def test_axes_as_python_spells_them(transposed, axes):
    array = random_array((2, 3, 4), "u1")
    assert transposed(saved(array), "--axes", axes) == expected_file(array, (2, 0, 1))


@pytest.mark.parametrize("offset", [81, 82, 2**20 + 12])
def test_data_at_any_offset(transposed, offset):
    array = random_array((64, 48), "<f8")
    header = header_of("'<f8'", "(64, 48)").ljust(offset - 12)
    assert transposed(handmade(header, array.tobytes(), version=2)) == expected_file(array)


def test_headers_from_python_2_and_other_writers(transposed):
    array = random_array((2, 3), [("a", "<i2", (2,))])
    header = """{"shape":(2L,3L,),'fortran_order' : False,\n'descr':[('a','<i2',(2L,))]}"""
    assert transposed(handmade(header, array.tobytes())) == expected_file(array)


def test_is_recognised_by_its_magic_in_a_file_a_pipe_or_part_way_through_standard_input(transom):
    array = random_array((700, 900), "<f4")
    Path("misnamed.csv").write_bytes(saved(array))
    transom("transpose", "misnamed.csv", "-o", "0.npy")
    transom("transpose", "-", "-o", "1.npy", piped=saved(array))
    transom("transpose", "-o", "2.npy", piped=saved(array))
    transom("transpose", "/dev/stdin", "-o", "3.npy", piped=saved(array))
    Path("offset").write_bytes(b"junk!" + saved(array))
    with Path("offset").open("rb") as file:
        file.seek(5)
        transom("transpose", "-o", "4.npy", stdin=file)
    for index in range(5):
        assert Path(f"{index}.npy").read_bytes() == expected_file(array)


@pytest.mark.parametrize("name", ["a.npy", "a.dat"])
def test_the_output_may_be_the_input(transom, name):
    array = random_array((300, 200), "<i4")
    Path(name).write_bytes(saved(array))
    transom("transpose", name, "-o", name)
    assert Path(name).read_bytes() == expected_file(array)


def test_a_second_array_in_the_file_is_an_error(transom):
    data = saved(random_array((2, 3), "u1")) * 2
    Path("two.npy").write_bytes(data)
    assert "134 bytes more" in transom.error("transpose", "two.npy", "-o", "two.npy")
    assert "134 bytes more" in transom.error("eval", "A", "A=-", piped=data)
    assert Path("two.npy").read_bytes() == data


def test_a_npy_file_is_not_taken_for_a_raw_one(transom):
    data = saved(random_array((2, 4), "u1"))
    error = transom.error("transpose", "--shape", f"1x{len(data)}", "--dtype", "uint8", piped=data, status=2)
    assert "header would be read as data" in error


def zipped():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("xl/workbook.xml", "")
    return file.getvalue()


GOOD = saved(np.zeros((2, 3), "<f4"))
BAD_FILES = {
    "it is empty": b"",
    "after 3 bytes": GOOD[:3],
    "after 40 of its header's 128 bytes": GOOD[:40],
    "needs 24 bytes of data, but it holds 23": GOOD[:-1],
    "needs 400000000000000 bytes": handmade(header_of(shape="(10000000, 10000000)"), b"x"),
    "too large to address": handmade(header_of(shape=f"({2**32}, 0, {2**32})")),
    "the limit is 1 MiB": b"\x93NUMPY\2\0\xff\xff\xff\xff{",
    "version is 4.0": handmade(header_of(), version=4),
    "lacks the .npy magic": b"\x92" + GOOD[1:],
    "holds -2": handmade(header_of(shape="(-2, 3)")),
    "holds 99999999999999999999": handmade(header_of(shape="(99999999999999999999,)")),
    "is not a tuple": handmade(header_of(shape="(6)")),
    "65 axes": handmade(header_of(shape=str((1,) * 65)), b"1234"),
    "fortran_order is 1": handmade(header_of(order="1")),
    "no 'shape'": handmade("{'descr': '<f4', 'fortran_order': False}"),
    "keys besides": handmade(header_of(shape="(), 'shape': (2,)")),
    "'<f5' is unknown": handmade(header_of(descr="'<f5'")),
    "expected a value": handmade(header_of(descr="dtype('f4')")),
    "nests more than": handmade(header_of(descr="[" * 60000)),
    "holds Python objects": saved(np.array([[None, 1]])),
    "pickles are refused": saved(np.zeros(2, [("a", "f4"), ("b", [("c", "O", (2,))])])),
    "a Python pickle": pickle.dumps(np.eye(2)),
    "a zip archive with no .npy file": zipped(),
    "gzip": gzip.compress(gzip.compress(GOOD)),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_is_named_with_its_fault(transom, old_output, message):
    Path("bad.npy").write_bytes(BAD_FILES[message])
    error = transom.error("transpose", "bad.npy", "-o", old_output)
    assert "cannot read bad.npy: " in error
    assert message in error
    assert message in transom.error("transpose", "-o", old_output, piped=BAD_FILES[message])
