""".npz and safetensors files, against NumPy and the safetensors package."""

import json
import struct
import zipfile
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

A = np.arange(6000, dtype=np.float32).reshape(60, 100)


@pytest.fixture
def safetensors():
    return pytest.importorskip("safetensors.numpy")


def tensor_file(header, data, length=None):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return struct.pack("<Q", len(text) if length is None else length) + text + data


def entry(dtype="U8", shape=(2, 2), offsets=(0, 4)):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("options", [[], ["--memory", "4K"]])
def test_npz_in_and_out(transom, save, options):
    save("in.npz", a=A, größe=np.asfortranarray(A.astype(">i2")), names=np.array([["a", "bc"]]))
    for name, array in np.load("in.npz").items():
        transom("transpose", f"in.npz:{name}", "-o", "out.npz", *options)
        assert list(np.load("out.npz")) == [name]
        np.testing.assert_array_equal(np.load("out.npz")[name], array.T, strict=True)
    transom("eval", "A + B", "A=in.npz:a", "B=in.npz:größe", "-o", "sum.npz:total", *options)
    np.testing.assert_array_equal(np.load("sum.npz")["total"], 2 * A, strict=True)
    assert transom("eval", "max(A)", "A=-", *options, piped=Path("sum.npz").read_bytes()) == "11998.0\n"


@pytest.mark.parametrize("options", [[], ["--memory", "4K"]])
def test_safetensors_in_and_out(transom, safetensors, options):
    dtypes = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
    arrays = {f"layer.{dtype}:w": (A % 100).astype(dtype) for dtype in dtypes}
    arrays |= {"empty": np.zeros((0, 3), "f4"), "scalar": np.array(5, "i4")}
    safetensors.save_file(arrays, "in.safetensors", metadata={"format": "pt"})
    for name, array in arrays.items():
        transom("transpose", f"in.safetensors:{name}", "-o", "out.safetensors", *options)
        np.testing.assert_array_equal(safetensors.load_file("out.safetensors")[name], array.T, strict=True)
    np.save("big.npy", A.astype(">f4"))
    transom("transpose", "big.npy", "-o", "big.safetensors:w", *options)
    np.testing.assert_array_equal(safetensors.load_file("big.safetensors")["w"], A.T, strict=True)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("BF16", "bfloat16"),
        ("F8_E5M2", "float8_e5m2"),
        ("F8_E4M3", "float8_e4m3fn"),
        ("F8_E4M3FNUZ", "float8_e4m3fnuz"),
    ],
)
def test_dtypes_that_npy_lacks(transom, name, dtype):
    array = np.arange(6).reshape(2, 3).astype(getattr(ml_dtypes, dtype))
    data = tensor_file({"w": entry(name, (2, 3), (0, array.nbytes))}, array.tobytes())
    Path("w.safetensors").write_bytes(data)
    assert "use -o x.safetensors" in transom.error("transpose", "w.safetensors", "-o", "w.npy", status=2)
    assert transom("eval", "W * 2", "W=w.safetensors") == "0.0 2.0 4.0\n6.0 8.0 10.0\n"
    transom("transpose", "w.safetensors", "-o", "w.safetensors")
    written = Path("w.safetensors").read_bytes()
    assert json.loads(written[8 : -array.nbytes]) == {"w": entry(name, [3, 2], [0, array.nbytes])}
    assert written.endswith(array.T.tobytes())


def test_minifloats_from_text_and_back(transom):
    Path("a.txt").write_text("448 0.1\n1.0625000000000000001 nan\n")
    assert transom("eval", "A.T", "A=a.txt", "--dtype", "float8_e4m3fn") == "448.0 1.125\n0.1015625 nan\n"
    for dtype, cell in [
        ("float8_e4m3fn", 465),
        ("float8_e4m3fn", "inf"),
        ("float8_e8m0fnu", 0),
        ("float4_e2m1fn", 7),
    ]:
        Path("b.txt").write_text(f"1 {cell}\n")
        assert f"does not fit in {dtype}" in transom.error("eval", "B", "B=b.txt", "--dtype", dtype)
    for output in ("x.npy", "x.safetensors"):
        message = transom.error("eval", "A.astype(float4_e2m1fn)", "A=a.txt", "-o", output, status=2)
        assert "has no float4_e2m1fn; use text" in message


def test_a_name_is_needed_among_several_and_the_others_are_never_lost(transom):
    np.savez("in.npz", a=A, b=A)
    before = Path("in.npz").read_bytes()
    np.save("c.npy", A)
    assert "2 arrays: a, b; name one, as in in.npz:a" in transom.error("transpose", "in.npz")
    assert "not 'c'" in transom.error("transpose", "in.npz:c")
    assert "would lose" in transom.error("transpose", "in.npz:a", "-o", "in.npz")
    for output in ("in.npz:c", "in.npz"):
        assert "would lose" in transom.error("transpose", "c.npy", "-o", output)
    assert Path("in.npz").read_bytes() == before


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (tensor_file({"w": entry()}, b"1234", length=2**20), "its header claims 1048576 bytes"),
        (tensor_file({"w": entry(shape=(2**20, 2**20))}, b"1234"), "has 4 bytes, but shape"),
        (tensor_file({"w": entry(shape=(2**62, 4))}, b"1234"), "too large"),
        (tensor_file({"w": entry(shape=(-2, -2))}, b"1234"), "whole numbers from 0 up"),
        (tensor_file({"w": entry(offsets=(0, 2**60))}, b"1234"), "but it holds 4"),
        (tensor_file({"w": entry(), "x": entry(offsets=(2, 6))}, b"123456"), "the offsets of 'x'"),
        (tensor_file({"w": entry()}, b"12345"), "but it holds 5"),
        (tensor_file({"w": entry("F4")}, b"1234"), "the dtype F4"),
        (tensor_file(b'{"w":' + b"[" * 100_000, b""), "header"),
    ],
    ids=range(9),
)
def test_a_safetensors_header_that_lies_is_refused(transom, data, message):
    Path("in.safetensors").write_bytes(data)
    assert message in transom.error("transpose", "in.safetensors:w", "-o", "out.npy")


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("options", [[], ["--memory", "4K"]])
def test_a_damaged_npz_is_refused(transom, method, options):
    def archive_of(member):
        with zipfile.ZipFile("in.npz", "w", method) as archive:
            archive.writestr("a.npy", member)
        return Path("in.npz").read_bytes()

    np.save("a.npy", np.random.default_rng(0).normal(size=(300, 300)))
    member = Path("a.npy").read_bytes()
    whole = archive_of(member)
    transom("transpose", "in.npz", "-o", "whole.npy", *options)
    for data, message in [
        (whole[:-30], "damaged"),
        (whole[:400_000] + bytes([whole[400_000] ^ 1]) + whole[400_001:], "damaged"),
        (archive_of(member.replace(b"(300, 300), }    ", b"(99999, 99999), }")), "truncated"),
    ]:
        Path("in.npz").write_bytes(data)
        assert message in transom.error("transpose", "in.npz", "-o", "out.npy", *options)
