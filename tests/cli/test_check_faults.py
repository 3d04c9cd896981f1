"""`transom check` finds each planted bug on its line, and raises no alarm on what is right."""

# A kernel's lines are part of what is tested, so they are not wrapped.
# ruff: noqa: E501

from pathlib import Path

import pytest

START = """__device__ unsigned counter;
__global__ void k(int* a, int* b, int n) {
  __shared__ int s[64];
  int t = threadIdx.x, i = blockIdx.x * 64 + t;
"""
LAUNCH = "int32[128] empty:int32[128] 128 --grid 2 --block 64"

# Each has its kind, and marks the lines that are to be named.
BUGS = {
    "no barrier": ("race", "s[t] = a[i]; //!\n b[i] = s[63 - t]; //!"),
    "no barrier before reuse": (
        "race",
        "s[t] = a[i]; __syncthreads();\n b[i] = s[63 - t]; //!\n s[t] = n; //!\n __syncthreads(); a[i] = s[t ^ 1];",
    ),
    "within a warp": ("race", "volatile int* v = s;\n v[t] = a[i]; //!\n b[i] = v[t ^ 1]; //!"),
    "past half a warp's barrier": (
        "race",
        "s[t] = a[i]; //!\n __syncwarp(0xffffU << (t & 16));\n b[i] = s[t ^ 16]; //!",
    ),
    "a counter": ("race", "a[0] += t + 1; //!"),
    "between blocks": ("race", "b[t] = i; //!"),
    "a barrier is no use between blocks": (
        "race",
        "a[i] = i; //!\n __syncthreads();\n b[i] = a[127 - i]; //!",
    ),
    "bytes of one word": ("race", "((char*)a)[i] = t; //!\n if (i == 9) b[0] = a[0]; //!"),
    "an atomic and a store": ("race", "if (i == 0) a[0] = 0; //!\n atomicAdd(a, 1); //!"),
    "past the end": ("out_of_bounds", "b[i] = a[i + 1]; //!"),
    "before the start": ("out_of_bounds", "b[i - 1] = 1; //!"),
    "past a shared array": ("out_of_bounds", "s[t + 1] = 1; //!\n __syncthreads(); b[i] = s[n % 7];"),
    "no dynamic shared memory": ("out_of_bounds", "extern __shared__ int d[];\n d[t] = 1; //!"),
    "past a local array": ("out_of_bounds", "int own[9] = {};\n own[t] = n; //!\n b[i] = own[n % 9];"),
    "null": ("out_of_bounds", "*(int*)(size_t)(n - 128) = 1; //!"),
    "a vector": ("misaligned", "if (i < 8) b[i] = ((int4*)(a + 1))[i].x * ((int4*)(a + 1))[i].y; //!"),
    "half a tile": (
        "uninitialized",
        "if (t < 32) s[t] = a[i]; __syncthreads();\n int v = s[63 - t]; //!\n b[i] = v + 1;",
    ),
    "a sum into nothing": ("uninitialized", "atomicAdd(s + t, 1); //!"),
    "no first value": (
        "uninitialized",
        "int sum;\n#pragma unroll 1\n for (int j = 0; j < n; ++j) sum += a[j]; //!\n b[i] = sum;",
    ),
    "by way of shared memory": (
        "uninitialized",
        "if (t < 63) s[t] = a[i]; __syncthreads();\n if (t == 0) s[0] += s[63]; //!\n __syncthreads(); b[i] = s[0];",
    ),
    "in a tree's branch": (
        "barrier",
        "s[t] = a[i]; __syncthreads();\n if (t < 32) { s[t] += s[t + 32];\n __syncthreads(); //!\n b[i] = s[31 - t]; }",
    ),
    "an output": ("uninitialized", "b[i] += 1; //!"),
    "a lane that has left": (
        "uninitialized",
        "if (t > 20) return;\n b[i] = __shfl_down_sync(~0U, a[i], 1); //!",
    ),
    "a copy with no wait": (
        "uninitialized",
        """asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" :: "r"((int)__cvta_generic_to_shared(s + t)),
        "l"(a + i) : "memory");\n b[i] = s[t]; //!""",
    ),
    "in a branch": ("barrier", "if (t < 16)\n __syncthreads(); //!\n b[i] = 1; //!"),
    "one on each side": (
        "barrier",
        "if (t < 32) { a[i] = 1;\n __syncthreads(); //!\n b[i] = 2; } else { b[i] = 3;\n __syncthreads(); //!\n"
        " atomicAdd(a + i, 1); }",
    ),
    "a mask that is too wide": (
        "barrier",
        "if (t < 16)\n b[i] = __shfl_xor_sync(~0U, t, 1); //!\n __syncthreads();",
    ),
}

RIGHT = {
    "a tree": "s[t] = a[i]; for (int h = 32; h; h /= 2) { __syncthreads(); if (t < h) s[t] += s[t + h]; } b[i] = s[t];",
    "a warp's barrier": "s[t] = a[i]; __syncwarp(); b[i] = s[t ^ 31];",
    "half a warp's": "s[t] = a[i]; __syncwarp(0xffffU << (t & 16)); b[i] = s[t ^ 15];",
    "an early return": "if (i >= n - 9) return; s[t] = a[i]; __syncthreads(); b[i] = s[0];",
    "one flag": "if (a[i] > 9) b[0] = 1;",
    "neighbouring bytes": "((char*)b)[i] = t;",
    "garbage that is dropped": "if (t < 40) s[t] = a[i]; __syncthreads(); int v = s[t] * 3; b[i] = t < n - 88 && v ? v : 0;",
    "compare and swap": "int old = a[0], seen; do { seen = old; old = atomicCAS(a, seen, seen * 3 + t); } while (old != seen);",
    "a lock": "while (atomicCAS(&counter, 0, 1)) {} __threadfence(); a[0] += t; __threadfence(); atomicExch(&counter, 0);",
    "the last block": """b[i] = a[i]; __threadfence(); __syncthreads();
        if (t == 0) s[0] = atomicInc(&counter, 2); __syncthreads(); if (s[0] == 1) a[t] = b[t] + b[i];""",
    "waiting for a later warp": """if (t == 0) s[0] = 0; __syncthreads();
        if (t == 63) { s[1] = n; __threadfence_block(); atomicExch(s, 1); }
        if (t == 0) { while (!atomicAdd(s, 0)) {} __threadfence_block(); b[i] = s[1]; }""",
    "a producer and a consumer": """if (t >= 32) { s[t] = a[i]; asm volatile("bar.arrive 1, 64;" ::: "memory"); }
        else { asm volatile("bar.sync 1, 64;" ::: "memory"); b[i] = s[t + 32]; }""",
}


@pytest.mark.parametrize("name", BUGS)
def test_a_planted_bug(check, name):
    kind, body = BUGS[name]
    source = f"{START}{body}\n}}"
    errors = check(source, "k", LAUNCH, status=1)["errors"]
    marked = {number for number, line in enumerate(source.splitlines(), 1) if "//!" in line}
    assert {error["kind"] for error in errors} == {kind}
    others = ("line", "other_line") if kind in ("race", "barrier") else ("line",)
    assert {error[key] for error in errors for key in others} - {None} == marked


@pytest.mark.parametrize("name", RIGHT)
def test_no_alarm(check, name):
    report = check(f"{START}{RIGHT[name]}\n}}", "k", LAUNCH)
    assert report["errors"] == []
    assert len(report["notes"]) == (name == "an early return")


def test_the_last_corner_of_a_sampled_grid(check):
    source = "__global__ void k(char* a) { a[(blockIdx.y * 60000L + blockIdx.x) * 32 + threadIdx.x] = 1; }"
    (error,) = check(source, "k", f"int8[{60000 * 60000 * 32 - 1}] --grid 60000x60000 --block 32", status=1)[
        "errors"
    ]
    assert (error["kind"], error["block"], error["thread"]) == (
        "out_of_bounds",
        [59999, 59999, 0],
        [31, 0, 0],
    )


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("while (*(volatile int*)a != -1) {}", "raise --limit"),
        ("assert(t < 63);", "assertion `t < 63`"),
        ("__trap();", "traps"),
        (
            "struct R { static __device__ __noinline__ int f(int x) { return x ? f(x + 1) % x : 0; } }; b[i] = R::f(n);",
            "stack",
        ),
    ],
)
def test_a_kernel_that_does_not_end_saves_nothing(check, old_output, body, message):
    report = check(f"{START}{body}\n}}", "k", f"{LAUNCH} --limit 100000 --save 0={old_output}", status=1)
    assert report["stopped"]["line"] == 5
    assert message in report["stopped"]["message"]


def test_an_unknown_instruction_is_named_only_if_it_is_reached(transom, check):
    source = f'{START}if (n) asm volatile("mbarrier.inval.shared.b64 [%0];" :: "r"(t));\n}}'
    assert check(source, "k", "0 0 0 --block 1")["errors"] == []
    message = transom.error("check", Path("k.cu"), "k", *LAUNCH.split(), "--arch=sm_90")
    assert "k.cu, line 5: the instruction mbarrier.inval.shared.b64 is not supported" in message


@pytest.mark.parametrize(
    ("name", "before", "mending"),
    [
        ("transpose", set(), {"[32][32]": "[32][33]"}),
        ("add", set(), {"id * 8 + step": "id + step * 1024"}),
        ("fused", {"out_of_bounds", "race"}, {"row * n + column >= m * n": "row >= m || column >= n"}),
        (
            "sum",
            {"race"},
            {
                "if (half >= 32) ": "",
                "*total += sums[0]": "atomicAdd(total, sums[0])",
                "if (i < n) sums[x] = in[i]": "sums[x] = i < n ? in[i] : 0",
            },
        ),
        (
            "matmul",
            {"race"},
            {
                "[term][x];": "[term][x]; __syncthreads();",
                "x = threadIdx.y": "x = threadIdx.x",
                "y = threadIdx.x": "y = threadIdx.y",
            },
        ),
    ],
)
def test_an_exercise_of_the_guide_can_be_mended(check, name, before, mending):
    root = Path(__file__).parents[2]
    words = (
        (root / "docs/guide.md").read_text().split(f"{name}.cu {name} ")[1].split("\n")[0].replace("'", "")
    )
    source = (root / f"examples/exercises/{name}.cu").read_text()
    flawed = check(source, name, words, status=int(bool(before)))
    assert {error["kind"] for error in flawed["errors"]} >= before
    assert not flawed["advice"].startswith("Nothing")
    for old, new in mending.items():
        source = source.replace(old, new)
    assert check(source, name, words)["advice"].startswith("Coalesce" if name == "fused" else "Nothing")
