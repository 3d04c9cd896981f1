"""A fused function inside `torch.compile`.

Dynamo cannot follow a trace, so it puts the call in its graph whole, and the compiler's next stage sees the
operator that it comes to. Dynamo then knows nothing of what the function reads besides its arguments. It
guards on an attribute of this module instead, which says whether all of that is unchanged.
"""

import itertools
import sys
from typing import Any

import numpy as np
import torch

from transom._fuse import Fused
from transom._surroundings import Reading, Surroundings, hold, weakly
from transom._torch_shapes import fixed
from transom._trees import leaves_of, mapped

_MODULE: Any = sys.modules[__name__]
_TAKES_OBJECTS = bool(torch.__version__ >= "2.13")  # Dynamo must hand them to `_register`.
_TENSOR = "<a tensor of the graph>"


class _Call:
    """`tree` is nested as the arguments are, and says of each whether it is in the graph or in `objects`."""

    def __init__(self, token: str, tree: Any, objects: tuple[Any, ...]) -> None:
        self.token, self.tree = token, tree
        # Dynamo may have made any other object just for this call.
        self.objects = [
            weakly(item) if isinstance(item, torch.nn.Module) else itertools.repeat(item).__next__
            for item in objects
        ]
        self.surroundings: Any = Surroundings(Fused.BY_TOKEN[token].__wrapped__, objects)
        self.conditions: list[Reading] | None = None
        self.returned: Any = None


_CALLS: dict[str, _Call] = {}
_SERIALS = itertools.count()


def __getattr__(name: str) -> Any:
    """What a call returns around its tensors, or None once its trace is out of date."""
    if name not in _CALLS:
        raise AttributeError(name)
    call = _CALLS[name]
    if call.surroundings is not None:
        call.conditions, call.surroundings = call.surroundings.conditions(), None
    return call.returned if hold(call.conditions or ()) else None


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _register(token: str, tree: Any, *objects: Any) -> str:
    """Empty if a change could go unseen."""
    call = _Call(token, tree, objects)
    if call.surroundings.conditions() is None:
        return ""
    _CALLS[name := f"call_{next(_SERIALS)}"] = call
    return name


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _call(function: Fused, arguments: Any, named: Any) -> Any:
    return function(*arguments, **named)


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _call_in_graph(name: str, *leaves: Any) -> Any:
    call = _CALLS[name]
    sources = {True: map(fixed, leaves), False: (reference() for reference in call.objects)}
    returned = _call(
        Fused.BY_TOKEN[call.token], *mapped(lambda is_in_graph: next(sources[is_in_graph]), call.tree)
    )
    call.returned = mapped(lambda leaf: _TENSOR if isinstance(leaf, torch.Tensor) else leaf, returned)
    return tuple([leaf for leaf in leaves_of(returned) if isinstance(leaf, torch.Tensor)])


def _fits_in_graph(leaf: Any) -> bool:
    return leaf is None or isinstance(leaf, (torch.Tensor, int, float, complex, str, torch.dtype))


def call(function: Fused, token: str, arguments: Any, named: Any) -> Any:
    leaves = leaves_of((arguments, named))
    objects = [leaf for leaf in leaves if not _fits_in_graph(leaf)]
    if not any(isinstance(leaf, torch.Tensor) for leaf in leaves) or any(
        not _TAKES_OBJECTS or isinstance(item, (np.ndarray, np.generic)) for item in objects
    ):
        return _call(function, arguments, named)
    for item in objects:
        if not isinstance(item, (np.ufunc, np.dtype, type)):
            id(item)  # Dynamo then guards on which object it is, as it always does for those.
    if not (name := _register(token, mapped(_fits_in_graph, (arguments, named)), *objects)):
        return _call(function, arguments, named)
    tensors = list(_call_in_graph(name, *[leaf for leaf in leaves if _fits_in_graph(leaf)]))
    if (returned := getattr(_MODULE, name)) is None:
        return _call(function, arguments, named)
    return mapped(
        lambda leaf: tensors.pop(0) if isinstance(leaf, str) and leaf == _TENSOR else leaf, returned
    )
