"""Programs with movement and several results, from files and into them."""

from pathlib import Path

import numpy as np
import pytest

A = np.arange(-3000, 3000, dtype=np.int32).reshape(60, 100)
SEVERAL = "q = (A // 50).astype(int8); turned = q.T; most = max(A, 0); q, turned, most, mean(A), A[:0]"
EXPECTED = {
    "q": (A // 50).astype(np.int8),
    "turned": (A // 50).astype(np.int8).T,
    "most": A.max(0),
    "arr_3": np.array(A.mean()),
    "arr_4": A[:0],
}
TABLE = "gene,s1,s2\nTP53,1,3\nEGFR,3,1\n"


@pytest.fixture(autouse=True)
def _operand(_in_empty_folder):
    np.save("a.npy", A)


@pytest.mark.parametrize("options", [["--verify"], ["--memory", "16K", "--device", "cpu"]])
@pytest.mark.parametrize("output", ["out.npz", "out.safetensors"])
def test_several_results_go_to_one_file_by_name(transom, output, options):
    load = np.load if output.endswith("npz") else pytest.importorskip("safetensors.numpy").load_file
    for _ in range(2):  # The second run replaces every array, and so loses none.
        transom.run("eval", SEVERAL, "A=a.npy", "-o", output, *options)
    found = dict(load(output))
    assert found.keys() == EXPECTED.keys()
    for name, array in EXPECTED.items():
        np.testing.assert_array_equal(found[name], array, strict=True)


def test_several_results_need_a_file_that_holds_them(transom):
    assert "-o x.npz" in transom.error("eval", SEVERAL, "A=a.npy", status=2)
    assert "there are 5 results" in transom.error("eval", SEVERAL, "A=a.npy", "-o", "x.npz:q", status=2)
    assert "it is taken" in transom.error("eval", "b = A; b, b", "A=a.npy", "-o", "x.npz", status=2)
    np.savez("x.npz", q=A, other=A)
    before = Path("x.npz").read_bytes()
    assert "'other'" in transom.error("eval", SEVERAL, "A=a.npy", "-o", "x.npz")
    assert Path("x.npz").read_bytes() == before


@pytest.mark.parametrize(
    "text",
    [
        "np.flip(A)",
        "np.flip(A, 1).T",
        "A[3::2, ::-3] + 1",
        "np.pad(A.T, 3, 'wrap')",
        "np.roll(A, 7).reshape(-1, 8).T",
        "np.tile(A, (2, 2))",
        "np.concatenate([A, A * 2]).sum(0)",
        "np.argmax(A % 977)",
        "np.argmin(A.reshape(2, -1) % 977, 1)",
        "np.diagonal(A)",
        "A.view(np.uint8).T",
    ],
)
def test_movement_streams_through_little_memory(transom, text):
    transom.run("eval", text, "A=a.npy", "-o", "out.npy", "--memory", "16K", "--device", "cpu")
    np.testing.assert_array_equal(np.load("out.npy"), eval(text), strict=True)


def test_labels_follow_statements_and_whole_axes(transom):
    assert transom("eval", "m = mean(A, 0); (A - m).swapaxes(0, 1)", "A=-", piped=TABLE).split() == [
        "gene,TP53,EGFR",
        "s1,-1.0,1.0",
        "s2,1.0,-1.0",
    ]
    assert transom("eval", "sum(A[1:], 0)", "A=-", piped=TABLE).split() == ["s1,s2", "3,1"]


@pytest.mark.parametrize(
    "text", ["flip(A, 0)", "A[1:]", "A.reshape(4)", "concatenate([A, A])", "roll(A, 1, 1)"]
)
def test_labels_are_never_left_on_the_wrong_rows(transom, text):
    assert "--drop-labels" in transom.error("eval", text, "A=-", piped=TABLE)
    assert "TP53" not in transom("eval", text, "A=-", "--drop-labels", piped=TABLE)


@pytest.mark.parametrize("text", ["square(A)", "b = A[0]; b * b", "nansum(A * A)", "outer(A, A)"])
def test_text_never_wraps_in_a_program_either(transom, text):
    assert "does not fit in int64" in transom.error("eval", text, "A=-", piped="4000000000 1\n2 3\n")
