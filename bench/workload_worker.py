"""Times one library on some workloads, for run_workloads.py, and prints a line of JSON before and after each.

On a GPU, PyTorch makes every library's inputs, and does the plain copy.
"""

import argparse
import faulthandler
import json
import math
import os
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

import random_workloads
import training_workloads
import workload_ports
import workloads
from through_python import import_transom
from training_workloads import TRAINING
from workload_checks import as_tuple, difference, difference_in_gradients

BATCH_SECONDS = 5e-3
CASE_SECONDS = 0.25
MIN_ROUNDS, MAX_ROUNDS = 3, 9
UNDER_JIT = ("jax", "transom.jit")

Timer = Callable[[int], float]  # The seconds of one call in a batch of that many.


def by_clock(call: Callable[[], Any], count: int, wait: Callable[[Any], Any] = id) -> float:
    started = time.perf_counter()
    for _ in range(count - 1):
        call()
    wait(call())
    return (time.perf_counter() - started) / count


def by_events(call: Callable[[], Any], count: int) -> float:
    import torch

    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    for _ in range(2):  # They keep the GPU busy while the host queues the batch.
        call()
    start.record()
    for _ in range(count):
        call()
    stop.record()
    stop.synchronize()
    return float(start.elapsed_time(stop)) / 1e3 / count


def replayed(call: Callable[[], Any]) -> Timer:
    """From a CUDA graph of several calls, so that the host's time does not count."""
    import torch

    calls = 10
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(calls):
            call()
    return lambda count: by_events(graph.replay, math.ceil(count / calls)) / calls


def shrink(case: str) -> None:
    """To about a tenth, along the first long axis. Its remainder by a block's 128 stays."""
    function, operands = workloads.CASES[case]
    old = next(extent for extent in operands[0][1] if extent >= 64)
    new = round(old / 1280) * 128 + old % 128 if old >= 1280 else old // 10

    def shrunk(shape: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(
            new if extent == old and old not in shape[:at] else extent for at, extent in enumerate(shape)
        )

    workloads.CASES[case] = (function, [(dtype, shrunk(large), small) for dtype, large, small in operands])


def sample_in_turn(timers: Sequence[Timer]) -> list[float]:
    """Medians, as in sampling.cpp."""
    counts = [min(math.ceil(BATCH_SECONDS / max(timer(1), 1e-7)), 200) for timer in timers]
    deadline = time.perf_counter() + CASE_SECONDS
    rounds: list[list[float]] = []
    while len(rounds) < MIN_ROUNDS or (len(rounds) < MAX_ROUNDS and time.perf_counter() < deadline):
        rounds.append([timer(count) for timer, count in zip(timers, counts, strict=True)])
    return [statistics.median(own) for own in zip(*rounds, strict=True)]


def plain_copies(size: int, options: argparse.Namespace, pool: ThreadPoolExecutor) -> list[Timer]:
    """The fastest is the yardstick."""
    if options.device == "gpu":
        import torch

        pair = [torch.randint(256, (size,), dtype=torch.uint8, device="cuda") for _ in range(2)]
        copy = partial(pair[0].copy_, pair[1])
        # A graph does not keep its arrays alive, but the first timer does.
        return [partial(by_events, copy), *([replayed(copy)] if options.tenth else [])]
    to, source = np.ones(size, np.uint8), np.ones(size, np.uint8)
    parts = [np.array_split(array, len(os.sched_getaffinity(0))) for array in (to, source)]
    return [
        partial(by_clock, partial(np.copyto, to, source)),
        partial(by_clock, lambda: list(pool.map(np.copyto, *parts))),
    ]


class OnHost:
    """NumPy's arrays."""

    def hardware(self) -> str:
        return f"{len(os.sched_getaffinity(0))} CPU cores"

    def from_numpy(self, array: Any) -> Any:
        return array

    def to_numpy(self, array: Any) -> Any:
        return np.asarray(array)

    def large(self, case: str) -> list[Any]:
        """Drawing so many numbers would take longer than timing the work, so the small ones repeat."""
        shapes = [shape for _, shape, _ in workloads.CASES[case][1]]
        small = workloads.operands(case, small=True)
        return [self.from_numpy(np.resize(array, shape)) for array, shape in zip(small, shapes, strict=True)]

    def wait(self, results: object = None) -> None:
        """For all that has been queued."""

    def timer(self, call: Callable[[], Any]) -> Timer:
        return partial(by_clock, call)


class InTorch(OnHost):
    def __init__(self, on_gpu: bool) -> None:
        import torch

        self.torch, self.on_gpu = torch, on_gpu
        self.device = "cuda" if on_gpu else "cpu"

    def hardware(self) -> str:
        return str(self.torch.cuda.get_device_name()) if self.on_gpu else super().hardware()

    def adopted(self, tensor: Any) -> Any:
        return tensor

    def from_numpy(self, array: Any) -> Any:
        memory = self.torch.tensor(array.ravel().view(np.uint8), device=self.device)
        return self.adopted(memory.view(getattr(self.torch, array.dtype.name)).view(array.shape))

    def to_numpy(self, array: Any) -> Any:
        memory = array.detach().reshape(-1).view(self.torch.uint8).cpu().numpy()
        return memory.view(str(array.dtype).removeprefix("torch.")).reshape(array.shape)

    def large(self, case: str) -> list[Any]:
        if not self.on_gpu:
            return super().large(case)
        return [
            self.adopted(self._drawn(np.dtype(kind).name, shape))
            for kind, shape, _ in workloads.CASES[case][1]
        ]

    def _drawn(self, name: str, shape: tuple[int, ...]) -> Any:
        torch, dtype = self.torch, getattr(self.torch, name)
        if not shape:
            return torch.full((), 0.37, dtype=dtype, device=self.device)
        if name == "uint8":
            return torch.randint(256, shape, dtype=dtype, device=self.device)
        return torch.randn(shape, dtype=dtype if dtype.itemsize > 1 else None, device=self.device).to(dtype)

    def wait(self, results: object = None) -> None:
        if self.on_gpu:
            self.torch.cuda.synchronize()

    def timer(self, call: Callable[[], Any]) -> Timer:
        return partial(by_events if self.on_gpu else by_clock, call)


class InJax(InTorch):
    def __init__(self, on_gpu: bool) -> None:
        super().__init__(on_gpu)
        import jax

        self.jax = jax

    def adopted(self, tensor: Any) -> Any:
        super().wait()
        return self.jax.dlpack.from_dlpack(tensor)

    def to_numpy(self, array: Any) -> Any:
        return np.asarray(array)

    def wait(self, results: object = None) -> None:
        self.jax.block_until_ready(results)
        super().wait()

    def timer(self, call: Callable[[], Any]) -> Timer:
        """No event can be put on JAX's stream. A short batch shows what starting and waiting cost."""

        def batch(count: int) -> float:
            return count * by_clock(call, count, self.jax.block_until_ready)

        if not self.on_gpu:
            return lambda count: batch(count) / count
        return lambda count: max(batch(6 * count + 30) - batch(2 * count + 10), 0) / (4 * count + 20)


class CompiledError(Exception):
    """In place of the first run, at which a kernel would tune itself on a GPU that is not quiet."""


def torch_compiled(case: str, compile_only: bool) -> Any:
    import torch

    def stop(*_tensors: object) -> None:
        raise CompiledError

    def backend(graph: Any, inputs: Any) -> Any:
        kernel = torch._dynamo.lookup_backend("inductor")(graph, inputs)
        return stop if compile_only else kernel

    torch.compiler.reset()
    return torch.compile(workload_ports.for_torch(case), backend=backend, dynamic=False, fullgraph=True)


def function_of(case: str, options: argparse.Namespace) -> Any:
    if options.library.startswith("transom"):
        if (transom := import_transom(options.build)) is None:
            raise ImportError(f"{options.build} has no Python package; run make python first")
        function = transom.fuse(workloads.CASES[case][0])
    if options.library == "transom":
        return function
    if options.library in UNDER_JIT:
        import jax

        return jax.jit(workload_ports.for_jax(case) if options.library == "jax" else function)
    is_eager = options.library == "torch"
    return workload_ports.for_torch(case) if is_eager else torch_compiled(case, options.compile_only)


def measure(case: str, arrays: OnHost, options: argparse.Namespace, found: dict[str, Any]) -> None:
    """Adds to `found`, which keeps what it has if a later part fails."""
    function = function_of(case, options)
    small = [arrays.from_numpy(array) for array in workloads.operands(case, small=True)]
    operands = small if options.small else arrays.large(case)
    if case in TRAINING:
        # Any array of the result's shape will do for its cotangent.
        small, operands = ([*given, function(*given)] for given in (small, operands))
        trained = training_workloads.in_jax if options.library in UNDER_JIT else training_workloads.in_torch
        function = trained(case, function)
    arrays.wait()
    started = time.perf_counter()
    with suppress(CompiledError):
        arrays.wait(results := as_tuple(function(*operands)))
    found["first_call_seconds"] = time.perf_counter() - started
    if options.compile_only:
        return
    found["bytes"] = sum(array.nbytes for array in (*operands, *results))
    found["bytes"] += training_workloads.bytes_read_again(case, operands) if case in TRAINING else 0
    del results
    call = partial(function, *operands)
    with ThreadPoolExecutor() as pool:
        copies = plain_copies(found["bytes"] // 2, options, pool)
        is_replayed = (
            (options.tenth or case in TRAINING)
            and options.device == "gpu"
            and options.library not in UNDER_JIT
        )
        seconds, *others = sample_in_turn([replayed(call) if is_replayed else arrays.timer(call), *copies])
        if is_replayed and case in TRAINING:  # Autograd can take the host longer than the GPU.
            direct, copy = sample_in_turn([arrays.timer(call), copies[0]])
            found["fraction_without_graph"] = copy / direct
    found.update(seconds=seconds, copy_seconds=min(others), fraction=min(others) / seconds)
    if options.device == "gpu" and not is_replayed:
        queuing = statistics.median(by_clock(call, 1) for _ in range(9))
        found.update(host_seconds=queuing, is_host_bound=queuing > 0.9 * seconds)
    if options.library == "transom" and case not in TRAINING:
        found["steps"] = int(function.explain(*operands).split("\n\n")[1].split()[0])
    if options.library.startswith("transom") or options.small:
        on_host = [arrays.to_numpy(result) for result in as_tuple(function(*small))]
        if wrong := (
            difference_in_gradients(case, on_host)
            if case in TRAINING
            else difference(case, on_host, is_strict=options.library == "transom")
        ):
            raise ValueError(f"wrong: {wrong}")
        found["is_checked"] = True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    parser.add_argument("cases", nargs="+")
    parser.add_argument("--device", required=True)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--timeout", type=float, required=True)
    parser.add_argument("--small", action="store_true")
    parser.add_argument("--tenth", action="store_true")
    parser.add_argument("--compile-only", action="store_true")
    options = parser.parse_args()
    random_workloads.add(options.cases)
    training_workloads.add(options.cases)
    on_gpu = options.device == "gpu"
    needs_torch = on_gpu or options.library != "transom" or options.cases[0] in TRAINING
    arrays = InJax(on_gpu) if options.library in UNDER_JIT else InTorch(on_gpu) if needs_torch else OnHost()
    module = options.library.partition(".")[0]
    facts = {
        "hardware": arrays.hardware(),
        "version": "" if module == "transom" else metadata.version(module),
    }
    for case in options.cases:
        if options.tenth:
            shrink(case)
        print(json.dumps({"starting": case}), flush=True)
        faulthandler.dump_traceback_later(options.timeout, exit=True)
        found: dict[str, Any] = {"case": case, "library": options.library, **facts}
        try:
            measure(case, arrays, options, found)
        except Exception as error:
            found["error"] = f"{type(error).__name__}: {error}"[:600]
        print(json.dumps(found), flush=True)
        arrays.wait()  # If the GPU has faulted, this ends the process, and a new one takes the next case.


if __name__ == "__main__":
    main()
