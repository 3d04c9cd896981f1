"""`transom explain`. bench/check_predictions.py holds its counts against a profiler's."""

import json

import pytest


def steps_of(transom, words, arch="sm_90"):
    return json.loads(transom("explain", *words.split(), "--arch", arch, "--json"))["steps"]


def each_takes(step):
    return [
        (
            access["kind"],
            access["array"],
            access.get("sectors_per_request") or access["wavefronts_per_request"],
        )
        for access in step["accesses"]
    ]


@pytest.mark.parametrize(
    ("rung", "accesses"),
    [
        ("naive", [("load", "A", 4), ("store", "result", 32)]),
        (
            "shared",
            [("load", "A", 4), ("store", "shared", 1), ("load", "shared", 32), ("store", "result", 4)],
        ),
        ("padded", [("load", "A", 4), ("store", "shared", 1), ("load", "shared", 1), ("store", "result", 4)]),
        ("per-row-column", [("load", "A", 32), ("load", "B", 8), ("store", "result", 32)]),
        ("per-column-row", [("load", "A", 8), ("load", "B", 32), ("store", "result", 8)]),
        ("matmul/naive", [("load", "A", 2), ("load", "B", 2), ("store", "result", 4)]),
        ("atomic", [("load", "A", 8), ("atomic", "result", 32)]),
    ],
)
def test_a_rungs_accesses_are_what_its_comments_say(transom, rung, accesses):
    (step,) = steps_of(transom, f"--kernel {rung} --shape 128x128")
    assert each_takes(step) == accesses


def test_unrolling_puts_more_in_flight_with_the_same_warps(transom):
    (rolled,), (unrolled,) = (
        steps_of(transom, f"A+B --kernel {rung} --shape 1000000") for rung in ("rolled", "unrolled")
    )
    assert rolled["occupancy_of_grid"] == unrolled["occupancy_of_grid"] == 0.125
    assert (rolled["bytes_in_flight"], unrolled["bytes_in_flight"]) == (2048, 32768)


def test_a_transpose_moves_each_sector_once_and_needs_no_memory(transom):
    (step,) = steps_of(transom, "--shape 1000x1024x512x512 --axes 0,2,3,1 --dtype float32")
    assert step["kernel"] == "tile_copy"
    assert step["loop_nest"]["extents"] == [1000, 512 * 512, 1024]
    sectors = [access["sectors"] for access in step["accesses"] if access["memory"] == "global"]
    assert sectors == pytest.approx([1000 * 1024 * 512 * 512 * 4 / 32] * 2)


@pytest.mark.parametrize(
    ("words", "arch", "kernels"),
    [
        ("--shape 30x20", "sm_90", ["direct_copy"]),
        ("--shape 1x4096", "sm_90", ["memcpy"]),
        ("--shape 0x4096", "sm_90", []),
        ("A+B.T A=600x700 B=700x600:int8", "gfx90a", ["tile_evaluate"]),
        ("sum(A) A=3000000", "sm_50", ["tile_reduce", "tile_reduce"]),
        ("A@B --shape 2048x2048 --dtype int8", "sm_90", ["split_limbs", "split_limbs", "wgmma_matmul"]),
        ("A@B A=2048x256 B=256x2048 --dtype int32", "gfx1100", ["tiled_matmul"]),
        ("A@B --shape 64x64", "gfx1100", ["BLAS", "tiled_matmul"]),
    ],
)
def test_it_names_the_kernels(transom, words, arch, kernels):
    assert [step["kernel"] for step in steps_of(transom, words, arch)] == kernels


def test_the_pieces_of_a_long_copy_are_one_step(transom):
    (step,) = steps_of(transom, "--shape " + "x".join("2" * 42))
    assert step["launches"] * step["grid"][0] * step["block"][0] * 4 == 2**42


def test_every_block_counts_what_a_sample_leaves_out(transom):
    (sample,), (whole,) = (steps_of(transom, f"--shape 2048x2048 {more}") for more in ("", "--every-block"))
    assert sample["traced_blocks"] < whole["traced_blocks"] == whole["grid"][0]


def test_the_text_has_every_part(transom):
    text = transom("explain", "--shape", "(700, 900)", "--arch", "sm_90")
    for part in ("why", "loop nest", "tile", "a grid of", "occupancy", "in flight", "coalesced", "conflict"):
        assert part in text


def test_source_is_what_is_compiled(transom):
    assert "tile_copy<tile" in transom("explain", "--shape", "700x900", "--arch", "sm_90", "--source")
    rung = transom("explain", "--kernel", "padded", "--shape", 64, "--arch", "sm_90", "--source")
    assert "__syncthreads();" in rung
    assert "shared_transpose_kernel<T, 1>(out, a, m, n);" in rung


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "give --shape"),
        ("--shape 3xfour", "is not a shape"),
        ("--shape 3x4 --axes 0,2", "--axes"),
        ("--shape 3x4 --dtype float", "float32"),
        ("--shape 3x4 --arch sm_35", "5.0"),
        ("--shape 3x4 --arch volta", "gfx90a"),
        ("--shape 100000000x100000000", "2^51"),
        pytest.param("--dtype uint8 --shape " + "x".join("2" * 50), "the limit is 2^44", id="50 axes"),
        ("A@B --shape 16000000x16000000 --dtype int8", "panels"),
        ("--shape 100000x100000 --every-block", "leave it out for a sample"),
        ("A+B A=3x4", "B has no shape"),
        ("A+B A=3x4 B=4x3", "(4, 3)"),
        ("A+B C=3 --shape 3", "the expression's names: A, B"),
        ("--kernel tiled-64", "matmul, for A @ B: cpu-naive"),
        ("A-B --kernel naive", "no ladder has that expression"),
        ("A@B A=3x4 B=5x6 --kernel naive", "does not take those operands"),
        ("--kernel cpu-naive", "launches nothing"),
        ("--kernel rolled --dtype int8", "takes float32"),
    ],
)
def test_what_cannot_work_says_what_would(transom, words, message):
    assert message in transom.error("explain", *words.split(), status=2)
