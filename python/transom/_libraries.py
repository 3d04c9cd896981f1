"""Which library an array belongs to. A framework that has made one is already imported, so none is here."""

import importlib
import sys
from typing import Any

from transom._library import Library

# A framework's module and its array type. Each has a module of that name, after an underscore.
_FRAMEWORKS = (("torch", "Tensor"), ("cupy", "ndarray"), ("jax", "Array"))

_by_type: dict[type, Library] = {}


def library_of(array: object) -> Library:
    try:
        return _by_type[type(array)]
    except KeyError:
        module: Any = importlib.import_module(f"transom._{_module_for(array)}")
        if len(_by_type) > 256:  # Some programs make classes as they go, as ctypes does for each length.
            _by_type.clear()
        return _by_type.setdefault(type(array), module.LIBRARY)


def _module_for(array: object) -> str:
    for framework, name in _FRAMEWORKS:
        if isinstance(array, getattr(sys.modules.get(framework), name, ())):
            return framework
    is_numpy = isinstance(array, getattr(sys.modules.get("numpy"), "ndarray", ()))
    return "dlpack" if hasattr(array, "__dlpack_device__") and not is_numpy else "numpy"
