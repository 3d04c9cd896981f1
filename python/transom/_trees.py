"""Nested tuples, lists and dicts."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Any


def is_branch(kind: type) -> bool:
    return kind in (tuple, list, dict, OrderedDict) or (issubclass(kind, tuple) and hasattr(kind, "_make"))


def mapped(function: Callable[[Any], Any], tree: Any) -> Any:
    """The same nesting, with `function(leaf)` for each leaf."""
    kind = type(tree)
    if not is_branch(kind):
        return function(tree)
    if isinstance(tree, dict):
        return kind({key: mapped(function, item) for key, item in tree.items()})
    return getattr(kind, "_make", kind)([mapped(function, item) for item in tree])


def leaves_of(tree: object) -> list[Any]:
    leaves: list[Any] = []
    mapped(leaves.append, tree)
    return leaves
