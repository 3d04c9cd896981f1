"""`transom check` on kernels that are right: its counts, its results and its forms of output."""

# A kernel's lines are part of what is tested, so they are not wrapped.
# ruff: noqa: E501

import json
import math
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

TRANSPOSE = r"""
#include <cstdio>
#include <vector>
#ifndef PAD
#define PAD 0
#endif
template <class T>
__global__ void tiled(T* out, T const* in, int n) {
  __shared__ T tile[32][32 + PAD];
  size_t x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8) tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * n + x];  // fill
  __syncthreads();
  x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8) out[(y + j) * n + x] = tile[threadIdx.x][threadIdx.y + j];  // drain
}
namespace lesson {
static __global__ void naive(float* out, float const* in, int n) {
  size_t x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8) out[x * n + y + j] = in[(y + j) * n + x];  // </pre><script>&
}
}
int main() {
  std::vector<float> host(4);
  lesson::naive<<<1, 1>>>(nullptr, nullptr, 1);
  std::printf("}\n");
}
"""
SQUARE = "zeros:float32[64,64] float32[64,64] 64 --grid 2x2 --block 32x8"


@pytest.fixture(params=["nvcc", "NVRTC"])
def compiler(request, check, monkeypatch):
    if request.param == "nvcc":
        if not shutil.which("nvcc"):
            pytest.skip("nvcc is not on the path")
        monkeypatch.delenv("TRANSOM_NVCC")
    return request.param


def costs(report):
    return {
        (one["space"], one["kind"]): (
            one["requests"],
            one.get("sectors", one.get("wavefronts")),
            one["fewest"],
        )
        for one in report["accesses"]
    }


def test_a_tiled_transpose_has_a_conflict_that_the_advice_ends(check, compiler):
    report = check(TRANSPOSE, "tiled<float>", SQUARE, save=[0, 1])
    assert np.array_equal(report.arrays[0], report.arrays[1].T)
    assert len(np.unique(report.arrays[1])) > 4000
    assert costs(report) == {
        ("global", "load"): (128, 512, 512),
        ("shared", "store"): (128, 128, 128),
        ("shared", "load"): (128, 4096, 128),
        ("global", "store"): (128, 512, 512),
    }
    assert [one["line"] for one in report["accesses"]] == [report.line("fill")] * 2 + [
        report.line("drain")
    ] * 2
    assert (report["shared_bytes"], report["occupancy"], report["blocks_run"], report["blocks"]) == (
        4096,
        1,
        4,
        4,
    )
    assert 8 <= report["registers"] <= 32
    assert report["compiler"].startswith(compiler)
    assert "Pad each row of tile by 1 element" in report["advice"]
    assert costs(check(TRANSPOSE, "tiled<float>", SQUARE + " -DPAD=1"))["shared", "load"] == (128, 128, 128)


def test_a_huge_grid_is_sampled_and_its_counts_scaled(check):
    report = check(
        TRANSPOSE,
        "naive",
        "zeros:float32[65536,65536] float32[65536,65536] 65536 --grid 2048x2048 --block 32x8",
    )
    assert 4 <= report["blocks_run"] < report["blocks"] == 2**22
    assert costs(report)["global", "store"] == (2**27, 2**32, 2**29)
    assert "262144 bytes apart" in report["advice"]


def test_a_very_long_block_is_cut_short(check):
    source = "__global__ void k(float* a, long n) { for (long i = threadIdx.x; i < n; i += 32) a[i] *= 2; }"
    report = check(source, "k", f"float32[{2**34}] {2**34} --block 32")
    assert (report["blocks_run"], report["blocks_cut_short"], report["stopped"]) == (1, 1, None)
    requests, sectors, _ = costs(report)["global", "load"]
    assert 0 < sectors == 4 * requests


def test_counts_are_of_machine_instructions(check, compiler):
    """The PTX has four loads of a word, and the assembler makes them one."""
    source = """__global__ void k(float* out) {
      __shared__ float s[128];
      for (int i = 0; i < 4; ++i) s[threadIdx.x + 32 * i] = out[threadIdx.x + 32 * i];
      __syncthreads();
      float const* four = s + 4 * threadIdx.x;
      out[threadIdx.x] = four[0] + four[1] + four[2] + four[3];
    }"""
    assert costs(check(source, "k", "float32[128] --block 32"))["shared", "load"] == (1, 4, 4)


def test_loads_that_are_merged_across_the_rounds_of_a_loop(check):
    """Each of 16 warps reads 64 words as 16 vectors, whether the compiler or the assembler unrolls the loop."""
    source = """__global__ void k(float* out, int n) {
      __shared__ float s[512], v[512];
      s[threadIdx.x] = v[threadIdx.x] = out[threadIdx.x] + out[512 + threadIdx.x] + out[1024 + threadIdx.x];
      __syncthreads();
      float sums[8] = {};
      for (unsigned i = 0; i < 8; ++i) {
        float const factor = v[i * 64 + threadIdx.x % 64];
        for (unsigned j = 0; j < 8; ++j) sums[j] += s[(threadIdx.x / 64 * 8 + j) * 8 + i] * factor;  // merged
      }
      __syncthreads();
      for (int j = 0; j < 8; ++j) out[512 * j + threadIdx.x] = sums[j];
    }"""
    report = check(source, "k", "float32[4096] 4 --block 512")
    (loads,) = (one for one in report["accesses"] if one["line"] == report.line("merged"))
    assert (loads["requests"], loads["wavefronts"]) == (16 * 16, 16 * 32)


@pytest.mark.parametrize(
    ("arch", "step", "wavefronts"), [("sm_90", 1, 1), ("sm_90", 2, 16), ("sm_75", 1, 16)]
)
def test_ampere_and_later_count_the_lanes_that_add_one_in_shared_memory(check, arch, step, wavefronts):
    source = """__global__ void k(int* out) {
      __shared__ int bins[32];
      bins[threadIdx.x] = 0;
      __syncthreads();
      atomicAdd(&bins[out[threadIdx.x] + threadIdx.x % 2], STEP);
      __syncthreads();
      out[threadIdx.x] = bins[threadIdx.x];
    }"""
    report = check(source, "k", f"zeros:int32[32] --block 32 -D STEP={step}", arch)
    assert costs(report)["shared", "atomic"][:2] == (1, wavefronts)


def test_atomics_on_one_address_move_one_sector_and_take_turns(check):
    source = "__global__ void k(float* a, float* b) { atomicAdd(a, b[threadIdx.x]); }"
    report = check(source, "k", "zeros:float32[1] float32[64] --block 64")
    assert costs(report)["global", "atomic"] == (2, 2, 2)
    assert "take turns" in report["advice"]


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("out[t / 2] = 1;", "50% of argument 0 is never written"),
        ("for (int j = 0; j < 16; ++j) sum += in[t / 16 * 64 + j * 2]; out[t] = sum;", "load a tile"),
        ("out[t] = in[in[t] * 10];", "is scattered over argument 1"),
        (
            "__shared__ float s; if (t == 0) s = 0; __syncthreads(); atomicAdd(&s, in[t]); __syncthreads(); out[t] = s;",
            "take turns",
        ),
        (
            "__shared__ int s[2048]; s[t] = in[t]; s[t * 8 + 256] = t; __syncthreads(); out[t] = s[t ^ 1];",
            "`s[i + i / 32]`",
        ),
        ("out[t] = in[t] + in[t + 1] + in[t + 2];", "Nothing stands out"),
        ("out[t] = table[t];", "Constant memory"),
    ],
)
def test_the_advice(check, body, advice):
    source = f"__constant__ int table[128];\n__global__ void k(int* out, int* in) {{ int t = threadIdx.x, sum = 0; {body} }}"
    assert advice in check(source, "k", "empty:int32[128] int32[1024] --block 128")["advice"]


def test_divergence_and_reconvergence(check):
    source = """__global__ void k(int* out) {
      int x = threadIdx.x;
      if (x % 2) for (int i = 0; i < x; ++i) atomicAdd(out + 64 + x, i);  // odd
      out[x] = __activemask();  // after
    }"""
    report = check(source, "k", "zeros:int32[128] --block 64", save=[0])
    assert report.arrays[0].tolist() == [-1] * 64 + [x % 2 * x * (x - 1) // 2 for x in range(64)]
    assert sum(one["divergent"] for one in report["branches"] if one["line"] == report.line("odd")) >= 2
    assert costs(report)["global", "store"] == (2, 8, 8)


def test_arithmetic_equals_numpy(check):
    source = """#include <cuda_fp16.h>
    #include <cuda_bf16.h>
    __global__ void k(double* real, long long* whole, float const* f, int const* n) {
      int i = threadIdx.x; float x = f[i], y = f[i + 32]; int a = n[i], b = n[i + 32]; unsigned u = a;
      double reals[] = {x / y, sqrtf(fabsf(x)), __half2float(__hmul(__float2half(x), __float2half(y))), rintf(x),
                        fminf(x, y), __bfloat162float(__float2bfloat16(x)), (float)a, __fadd_rd(x, y),
                        sinf(x * 1e6f), exp((double)x), erff(x), powf(fabsf(x), y), __expf(x)};
      long long wholes[] = {a / b, a % b, a >> 7, u >> 7, __mulhi(a, b), (long long)a * b, __popc(u), __clz(u),
                            (short)a, (int)x, __float2int_rd(x), min(a, b), __byte_perm(u, 0, 0x0123), u / 7};
      for (int j = 0; j < 13; ++j) real[j * 32 + i] = reals[j];
      for (int j = 0; j < 14; ++j) whole[j * 32 + i] = wholes[j];
    }"""
    random = np.random.default_rng(0)
    np.save("f.npy", np.asfortranarray(random.normal(0, 3, (2, 32)).astype(">f4")))
    np.save("n.npy", random.integers(-(2**31), 2**31, (2, 32), "int32") >> np.int32([[0], [20]]))
    real, whole = check(
        source, "k", "empty:float64[13,32] empty:int64[14,32] f.npy n.npy --block 32", save=[0, 1]
    ).arrays
    (x, y), (a, b) = np.load("f.npy").astype("f4"), np.load("n.npy").astype("i8")
    bits, u = x.view("u4"), a % 2**32
    down = np.where((x + y) > x.astype("f8") + y, np.nextafter(x + y, np.float32(-np.inf)), x + y)
    exact = [x / y, np.sqrt(abs(x)), x.astype("f2") * y.astype("f2"), np.rint(x), np.minimum(x, y)]
    exact += [((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view("f4"), a.astype("f4"), down]
    assert np.array_equal(real[:8], exact)
    close = [
        np.sin((x * np.float32(1e6)).astype("f8")),
        np.exp(x),
        list(map(math.erf, x)),
        abs(x) ** y,
        np.exp(x),
    ]
    np.testing.assert_allclose(real[8:], close, rtol=2e-6)
    expected = [(a - np.fmod(a, b)) // b, np.fmod(a, b), a >> 7, u >> 7, a * b >> 32, a * b]
    expected += [
        [int(v).bit_count() for v in u],
        [32 - int(v).bit_length() for v in u],
        a.astype("i2"),
        np.trunc(x),
    ]
    expected += [np.floor(x), np.minimum(a, b), u.astype("u4").byteswap(), u // 7]
    assert whole.tolist() == [list(map(int, row)) for row in expected]


def test_calls_local_arrays_constants_structs_and_printf(check):
    source = r"""struct Matrix { char tag; int* data; double scale; };
    __constant__ int table[3] = {5, 6, 7};
    __constant__ float gain;
    __device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
    __device__ int twice(int n) { return 2 * n; }
    __device__ int (*ways[2])(int) = {fibonacci, twice};
    extern "C" __global__ void k(Matrix m, int n) {
      int own[16], x = threadIdx.x;
      for (int i = 0; i < n; ++i) own[i] = i * table[i % 3];
      m.data[x] = ways[x % 2](x) * m.scale * gain + own[x % n] + m.tag;
      if (x == 3) printf("%d%% %5.2f|%-3s|%lld %n\033\n", -x, gain, "a", 1LL << 40);
    }"""
    report = check(
        source, "k", "{int8:1,zeros:int32[12],float64:2} 9 --block 12 --set gain=1.5", save=["0.1"]
    )
    called = [0, 2, 1, 6, 3, 10, 8, 14, 21, 18, 55, 22]
    assert report.arrays[0].tolist() == [3 * called[x] + x % 9 * (5 + x % 9 % 3) + 1 for x in range(12)]
    assert report["output"] == "-3%  1.50|a  |1099511627776 %n\033\n"
    assert ("local", "load") in costs(report)


def test_warp_operations_and_asynchronous_copies(check):
    source = """__global__ void k(int* out, int const* in) {
      extern __shared__ int4 staged[];
      int x = threadIdx.x;
      unsigned to = __cvta_generic_to_shared(staged + x);
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" :: "r"(to), "l"(in + 4 * x), "r"(x ? 16 : 0));
      asm volatile("cp.async.wait_all;" ::: "memory");
      int count = __syncthreads_count(x % 3 == 0), v = staged[31 - x].y;
      int found[] = {v, __shfl_up_sync(~0U, v, 2, 8), __shfl_xor_sync(0xffffU << (x & 16), v, 5), count,
                     (int)__ballot_sync(~0U, x < 5), __reduce_add_sync(~0U, v), (int)__match_any_sync(~0U, x / 30)};
      for (int i = 0; i < 7; ++i) out[32 * i + x] = found[i];
    }"""
    out, given = check(
        source, "k", "empty:int32[7,32] int32[32,4] --block 32 --shared 512", save=[0, 1]
    ).arrays
    v, x = np.append(given[:0:-1, 1], 0), np.arange(32)
    expected = [
        v,
        v[np.where(x % 8 < 2, x, x - 2)],
        v[x ^ 5],
        11,
        31,
        v.sum(),
        np.where(x < 30, 2**30 - 1, -(2**30)),
    ]
    assert np.array_equal(out, np.broadcast_arrays(*expected))


@pytest.mark.parametrize(("arch", "lanes"), [("MI300X", 64), ("gfx1100", 32), ("T4", 32)])
def test_hip_with_its_host_code_and_old_spellings(check, arch, lanes):
    source = """#include <hip/hip_runtime.h>
    struct Timer { hipEvent_t event; void start() { hipEventRecord(event, 0); } };
    __global__ void k(double* out, double const* in) {
      double total = in[hipThreadIdx_x];
      for (int step = warpSize / 2; step > 0; step /= 2) total += __shfl_down(total, step);
      int voters = __popcll(__ballot(1));
      if (hipThreadIdx_x % warpSize == 0) out[hipThreadIdx_x / warpSize] = total / voters;
    }
    int main() { hipLaunchKernelGGL(k, dim3(1), dim3(128), 0, 0, nullptr, nullptr); return hipDeviceSynchronize(); }"""
    out, given = check(
        source, "k", f"zeros:float64[{128 // lanes}] float64[128] --block 128", arch=arch, save=[0, 1]
    ).arrays
    np.testing.assert_allclose(out, given.reshape(-1, lanes).mean(1), atol=1e-15)


def test_headers_and_a_file_as_windows_saves_it(transom, compiler):
    folder = Path("my $(files); here")
    folder.mkdir()
    (folder / "twice.h").write_text(
        "#include <absent_library.h>\n__device__ void put(int* p) {\n*p = VALUE; }\n"
    )
    source = "\ufeff#include <twice.h>\n// naïve\n__global__ void k(int* p) { put(p + threadIdx.x); }\n"
    Path("a b.cu").write_bytes(source.replace("\n", "\r\n").encode())
    words = ["check", "a b.cu", "k", "int32[2]", "--block=2", "--arch=A100", "-I", folder, "-DVALUE=(3, 4)"]
    (store,) = json.loads(transom(*words, "--json", "--save=0=p.npy"))["accesses"]
    assert (store["file"], store["line"], np.load("p.npy").tolist()) == (f"{folder}/twice.h", 3, [4, 4])


def test_the_margin_the_comments_and_the_page(transom, check):
    Path("t.cu").write_text(TRANSPOSE)
    words = ["check", "t.cu", "naive", *SQUARE.split(), "--arch", "RTX 4090"]
    text = transom(*words, "--html", "page.html")
    assert "on sm_89" in text
    assert re.search(
        r"global load: 4 sectors +19 \|   for .*\n! global store: 32 sectors, fewest 4 +\|\n", text
    )

    annotated = transom(*words, "--annotate")
    assert annotated.splitlines()[18].endswith(
        "&  // transom: global load: 4 sectors; global store: 32 sectors, fewest 4"
    )
    assert re.sub(r"  // transom: .*|// transom: .*\n", "", annotated) == TRANSPOSE
    Path("t.cu").write_text(annotated)
    assert transom(*words, "--annotate") == annotated

    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = (lambda tag, _: tags.append(tag)), texts.append
    parser.feed(Path("page.html").read_text())
    assert TRANSPOSE.splitlines()[18] in texts
    assert (tags.count("table"), tags.count("tr"), "script" in tags) == (2, 5 + 33, False)


@pytest.mark.parametrize(
    ("kernel", "words", "status", "message"),
    [
        ("absent", SQUARE, 1, "no kernel 'absent'. It has lesson::naive"),
        ("tiled<3>", SQUARE, 1, "could not compile"),
        ("a; int b", SQUARE, 1, "neither a kernel's name"),
        ("naive", "0 0 --block 1", 2, "lesson::naive(float*, float const*, int) takes 3 arguments, not 2"),
        (
            "naive",
            "0 float64[4] 1 --block 1",
            2,
            "argument 1 (float const*): it points to float32, but the array is float64",
        ),
        ("naive", "7 0 1 --block 1", 2, "it needs an array"),
        ("naive", "0 0 int32[1] --block 1", 2, "not a pointer"),
        ("naive", "0 0 1.5 --block 1", 2, "not a whole number"),
        ("naive", "0 0 3000000000 --block 1", 2, "out of range for int32"),
        ("naive", "0 float32[2000000,2000000] 1 --block 1", 2, "over 2^40 bytes"),
        ("naive", "0 absent.npy 1 --block 1", 1, "absent.npy"),
        ("naive", "0 0 1 --block 64x64", 1, "at most 1024 threads"),
        ("naive", "0 0 1 --block 1 --shared 300000", 1, "bytes of shared memory"),
        ("naive", SQUARE + " --save 2=n.npy", 2, "argument 2 is not an array"),
        ("naive", SQUARE + " --html t.cu", 2, "names the source"),
    ],
)
def test_a_mistake_is_named(transom, check, kernel, words, status, message):
    Path("t.cu").write_text(TRANSPOSE)
    assert message in transom.error("check", "t.cu", kernel, *words.split(), "--arch=sm_90", status=status)


def test_the_same_launch_on_a_gpu(transom, check, gpus):
    if not any(name.startswith("cuda") for name in gpus):
        pytest.skip("no NVIDIA GPU")
    Path("t.cu").write_text(TRANSPOSE)
    report = json.loads(transom("check", "t.cu", "tiled<float>", *SQUARE.split(), "--device=gpu", "--json"))
    assert report["gpu"]["differences"] == []
    assert report["gpu"]["copy_fraction"] > 0
    check('#include <cstdio>\n__global__ void k() { printf("once"); }', "k", "--block 1")
    assert (
        json.loads(transom("check", "k.cu", "k", "--block=1", "--device=gpu", "--json"))["output"] == "once"
    )
