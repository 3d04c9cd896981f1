"""Lets einops take stand-ins for NumPy's arrays. It finds its back ends among the subclasses of its own."""

from einops._backends import NumpyBackend

from transom._traced import Traced


class TracedBackend(NumpyBackend):  # type: ignore[misc]
    framework_name = "transom"

    def is_appropriate_type(self, tensor: object) -> bool:
        return isinstance(tensor, Traced)
