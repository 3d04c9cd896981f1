"""Workloads that are timed forward and backward together."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from workloads import CASES, swiglu


class Training(NamedTuple):
    workload: Any
    learned: tuple[int, ...]
    """The operands that get a gradient."""
    read_again: tuple[int, ...]
    """Those that any backward pass must read."""


TRAINING = {
    "train-rmsnorm": Training(CASES["rmsnorm"], (0, 1), (0, 1)),
    "train-softmax": Training(CASES["softmax-4096"], (0,), (0,)),
    "train-swiglu": Training((swiglu, CASES["swiglu-columns"][1]), (0,), (0,)),
    "train-rotary": Training(CASES["rotary"], (0,), (1, 2)),
}


def add(names: list[str]) -> None:
    """Puts the ones among these that train into `CASES`."""
    CASES.update({name: TRAINING[name].workload for name in names if name in TRAINING})


def in_torch(case: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """A function of the operands and a cotangent, which gives the result and the gradients."""
    import torch

    def step(*given: Any) -> tuple[Any, ...]:
        *operands, cotangent = given
        learned = [operands[at].requires_grad_() for at in TRAINING[case].learned]
        result = function(*operands)
        return result.detach(), *torch.autograd.grad(result, learned, cotangent)

    return step


def in_jax(case: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """The same, in two compiled parts, since a model's other layers come between them."""
    import jax

    forward = jax.jit(lambda learned, rest: jax.vjp(lambda *learned: function(*learned, *rest), *learned))
    backward = jax.jit(lambda pull_back, cotangent: pull_back(cotangent))

    def step(*given: Any) -> tuple[Any, ...]:
        count = len(TRAINING[case].learned)
        result, pull_back = forward(given[:count], given[count:-1])
        return result, *backward(pull_back, given[-1])

    return step


def bytes_read_again(case: str, operands: Sequence[Any]) -> int:
    return sum(operands[at].nbytes for at in TRAINING[case].read_again)
