"""occupancy, launch, thread-id, access and devices --arch, none of which needs a GPU."""

import json
import math
import shlex

import pytest

EXERCISE = "occupancy --max-blocks-per-sm 8 --max-threads-per-sm 1024 --max-threads-per-block 512"


@pytest.fixture
def ask(transom):
    """The first line of the text, and the JSON."""

    def ask(line):
        words = shlex.split(line)
        return transom(*words).partition("\n")[0], json.loads(transom(*words, "--json"))

    return ask


@pytest.fixture
def access(transom):
    def access(memory, index, *more):
        return json.loads(transom("access", "--arch", "sm_90", "--json", *more, "--", memory, index))

    return access


def test_thread_id(ask):
    first, report = ask("thread-id --grid 4x3 --block 8x4x2 --block-index 2,1 --thread-index 3,2,1")
    assert (first, report["id"]) == ("435", 435)


@pytest.mark.parametrize(
    ("line", "answer", "words"),
    [
        (f"{EXERCISE} --block 8x8", [True, 8, 0.5, "blocks"], "0.5, held back by the block limit"),
        (f"{EXERCISE} --block 16x16", [True, 4, 1.0, "warps"], "occupancy 1.0"),
        (f"{EXERCISE} --block 32x32", [False, 0, 0, "warps"], "1024 threads is over the 512"),
        (EXERCISE, [True, 2, 1.0, "warps"], "2 blocks of 512"),
        (
            "occupancy --arch sm_90 --block 256 --registers 64 --shared 16384",
            [True, 4, 0.5, "registers"],
            "0.5, held back by registers",
        ),
        ("occupancy --arch 9.0 --block 1x1x128", [False, 0, 0, "warps"], "at most 1024, 1024 and 64"),
        ("occupancy --arch 9.0 --block 1024 --registers 65", [False, 0, 0, "registers"], "the 65536"),
        ("occupancy --arch 9.0 --shared 300000", [False, 0, 0, "shared_memory"], "over the 232448"),
    ],
)
def test_occupancy(ask, line, answer, words):
    first, report = ask(line)
    assert [report[key] for key in ("launchable", "blocks_per_sm", "occupancy", "limited_by")] == answer
    assert words in first


def test_occupancy_names_the_best_size(ask):
    _, report = ask("occupancy --arch sm_90 --block 1024 --registers 40")
    assert [size["threads"] for size in report["sweep"]] == list(range(32, 1025, 32))
    assert (report["occupancy"], report["best"]["threads"], report["best"]["occupancy"]) == (0.5, 768, 0.75)


def test_with_no_arch_it_is_the_gpu_present_or_says_which(transom, gpus):
    out, errors = transom.run("occupancy", "--json")
    if not gpus:
        assert json.loads(out)["architecture"] == "sm_90"
    assert ("sm_90" in errors) == (not gpus)


def test_launch_folds_the_data(ask):
    first, launches = ask("launch 1440x1280x24 --arch sm_13 --grid-rank 2 --block-rank 2")
    assert "86,400 blocks of 512 threads, and no idle thread" in first
    assert [(each["block"], each["grid"], each["idle_threads"]) for each in launches[:2]] == [
        ([32, 16, 1], [45, 1920, 1], 0),
        ([16, 32, 1], [90, 960, 1], 0),
    ]


def test_launch_with_equal_sides(ask):
    line = "launch 1440x1280x24 --arch sm_35 --grid-rank 2 --block-rank 3 --equal-sides"
    _, (best, *_) = ask(line)
    assert (best["block"], math.prod(best["grid"]), best["idle_threads"]) == ([8, 8, 8], 86400, 0)
    _, (larger,) = ask(f"{line} --block 10x10x10")
    assert larger["idle_threads"] == 1440 * 1280 * 6


@pytest.mark.parametrize(
    ("names", "axes", "grid_x", "threads", "blocks", "warps"),
    [
        ("1.0 1.1", 2, 65535, 512, 8, 24),
        ("1.2 1.3", 2, 65535, 512, 8, 32),
        ("2.0 2.1", 3, 65535, 1024, 8, 48),
        ("3.0 3.2 3.5 3.7", 3, 2**31 - 1, 1024, 16, 64),
        ("5.0 5.2", 3, 2**31 - 1, 1024, 32, 64),
    ],
)
def test_limits(ask, names, axes, grid_x, threads, blocks, warps):
    for name in names.split():
        first, limits = ask(f"devices --arch {name}")
        assert first == "sm_" + name.replace(".", "")
        assert (limits["grid_axes"], limits["grid"]) == (axes, [grid_x, 65535, 65535 if axes == 3 else 1])
        assert (limits["threads_per_block"], limits["block"]) == (threads, [threads, threads, 64])
        assert (limits["blocks_per_multiprocessor"], limits["warps_per_multiprocessor"]) == (blocks, warps)


@pytest.mark.parametrize(
    ("index", "size", "ways", "padding"),
    [
        ("tx * 32 + ty", 4, 32, (32, 1)),
        ("tx * 33 + ty", 4, 1, None),
        ("ty", 4, 1, None),
        ("tx * 12", 4, 4, (12, 1)),
        ("threadIdx.x * blockDim.x + threadIdx.y", 8, 16, (32, 1)),
        ("tx << 5 | ty", 16, 8, (32, 1)),
        ("tx * 32 + (tx ^ ty)", 4, 1, None),
        ("tx * 128 + ty", 1, 32, (128, 4)),
        ("tx % 2 * 32 + tx / 2", 4, 2, (32, 16)),
        ("tx + tx", 4, 2, (32, 1)),
        ("tid", 12, 1, None),
        ("warp == 7 ? lane * 2 : lane", 4, 2, (32, 1)),
        ("tx == 1 ? 1024 : tx", 4, 2, None),
    ],
)
def test_shared_access(access, index, size, ways, padding):
    report = access("shared", index, "--block", "32x8", "--bytes", size)
    assert report["conflict_ways"] == ways
    assert report["padding"] == (padding and {"row": padding[0], "elements": padding[1]})


@pytest.mark.parametrize(
    ("index", "size", "sectors"),
    [("tx * 4096 + ty", 4, 32), ("ty * 4096 + tx", 4, 4), ("tx + 1", 4, 5), ("tid", 1, 1), ("tid", 16, 16)],
)
def test_global_access(access, index, size, sectors):
    assert access("global", index, "--block", "32x8", "--bytes", size)["sectors_per_request"] == sectors


@pytest.mark.parametrize(
    "truth",
    [
        "2 + 3 * 4 == 14 && 20 - 5 - 3 == 12 && 1 << 2 + 1 == 8 && 64 >> 2 >> 1 == 8",
        "(1 | 6 ^ 3 & 5) == 7 && (4 & 4 == 4) == 0 && ~5 == -6 && !0 == 1",
        "-7 / 2 == -3 && -7 % 2 == -1 && 0x1Fu == 31 && 010 == 8",
        "1 < 2 && 2 <= 2 && 3 > 2 && 3 >= 3 && 1 != 2 && (0 ? 1 : 0 ? 2 : 3) == 3",
        "(1 || 1 / 0) && !(0 && 1 / 0) && (1 ? 1 : 1 / 0)",
        "bx == 2 && blockIdx.y == 1 && gridDim.x == 5 && tid == tx + 4 * ty + 8 * tz && warpSize == 32",
    ],
)
def test_an_index_means_what_it_does_in_c(access, truth):
    place = ["--block", "4x2x4", "--grid", "5x2", "--block-index", "2,1"]
    assert access("global", f"({truth}) * tid", *place)["sectors_per_request"] == 4


@pytest.mark.parametrize(
    "words",
    [
        "tx+1",
        "32-tid",
        "blockIdx.x*blockDim.x+threadIdx.x+1 --block 256",
        "bx*1001+tx+1 --grid 1",
        "bx*1001+tx --block-index 1",
    ],
)
def test_a_launch_that_makes_no_difference_can_be_left_out(access, words):
    assert access("global", *words.split())["sectors_per_request"] == 5


def test_the_drawings_put_lanes_on_banks_and_sectors(transom):
    def rows(memory, index):
        return [line.split() for line in transom("access", memory, index, "--arch", "sm_90").splitlines()]

    assert rows("shared", "tx * 2")[-1][:6] == ["pass", "2", "16", ".", "17", "."]
    assert rows("global", "tx + 1")[-1] == ["sector", "4", "31", *"." * 7]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("occupancy --arch sm_99", "sm_89, sm_90"),
        ("devices --arch gfx803", "gfx900"),
        ("occupancy --block 0", "sizes above 0"),
        ("occupancy --block 2x2x2x2", "one to three"),
        ("occupancy --block 4294967296x4294967296", "below 2^63"),
        ("occupancy --arch 9.0 --max-threads-per-block 8", "at least a warp"),
        ("launch 100 --arch sm_13 --grid-rank 3", "1 to 2 axes"),
        ("launch 100 --arch sm_13 --block 32x32", "over the 512"),
        ("launch 100000000 --arch sm_13", "the largest is 65535 x 65535"),
        ("thread-id --block 8x4 --thread-index 8,0", "to 7,3,0"),
        ("access shared tx --arch sm_35", "5.0 and later"),
        ("thread-id --grid 4 --block 8 --thread-index 1", "give --block-index"),
        ("access shared threadIdx.x*17+threadIdx.y", "has threadIdx.y, so the answer depends on the block"),
        ("access shared tx*blockDim.x", "give --block,"),
        ("access shared tx*gridDim.x --block 32", "give --grid"),
        ("access shared lane*(warp+1) --arch 9.0", "a block of 64; give --block"),
        ("access shared tx*(bx+1) --block 32 --arch 9.0", "block 1,0,0; give --block-index"),
        ("access global by*1001+tx --block 32 --arch 9.0", "block 0,1,0; give --block-index"),
        ("access local tx", "shared,global"),
        ("access shared tx --bytes 17", "1 to 16"),
        ("access shared tx --arch 9.0 --block 64x64", "over the 1024"),
        ("access shared tx --arch 9.0 --grid 2 --block-index 2", "outside a grid of 2"),
        ("access shared 'tx * n' --arch 9.0", "tx, ty, tz"),
        ("access shared '(tx' --arch 9.0", "a ) was expected"),
        ("access shared 'tx ty' --arch 9.0", "an operator was expected"),
        ("access shared 'tx *' --arch 9.0", "a number or a name"),
        ("access shared 'tx * 1.5' --arch 9.0", "not a whole number"),
        ("access shared '8 / (3 - tx)' --arch 9.0", "divides by zero for thread 3,0,0"),
        ("access shared 'tx - 1' --arch 9.0", "is -1"),
        ("access shared '(tx << 62) * 0' --arch 9.0", "overflows"),
        ("access shared '1 << 64' --arch 9.0", "more than 63"),
        pytest.param(f"access shared '{'(' * 1000}' --arch 9.0", "a number or a name", id="deep"),
        pytest.param(f"access shared '{'(' * 1001}' --arch 9.0", "1000 characters", id="long"),
    ],
)
def test_a_refusal_says_what_is_allowed(transom, line, words):
    assert words in transom.error(*shlex.split(line), status=2)


def test_an_amd_launch_has_fewer_than_2_to_the_32_threads_along_an_axis(transom):
    assert "fewer than 2^32 threads" in transom.error("launch", 10**10, "--arch", "gfx90a", status=2)
    assert "3906250" in transom("launch", 4 * 10**9, "--arch", "gfx90a").replace(",", "")


@pytest.mark.parametrize(
    ("card", "architecture"),
    [
        ("T4", "sm_75"),
        ("NVIDIA GeForce RTX 4070 Ti", "sm_89"),
        ("rtx3060", "sm_86"),
        ("A10G", "sm_86"),
        ("A100-SXM4-80GB", "sm_80"),
        ("RTX 5000 Ada", "sm_89"),
        ("L40S", "sm_89"),
        ("H200", "sm_90"),
        ("MI250X", "gfx90a"),
    ],
)
def test_a_card_stands_for_its_architecture(transom, card, architecture):
    assert transom("devices", "--arch", card) == transom("devices", "--arch", architecture)
