"""PyTorch's tensors, on its current stream and from its allocator. What is traced is in _torch_operators."""

from collections.abc import Sequence
from functools import cache, lru_cache, partial
from typing import Any

import torch
from torch.autograd import forward_ad

from transom import _reshaping
from transom._core import Device, DType, Place, View, add_library, view_at, view_in_storage
from transom._library import Description, Library

# A quantised tensor's scale and zero point are not in its elements.
DTYPES = {
    dtype: DType(name, dtype.itemsize)
    for dtype in vars(torch).values()
    if isinstance(dtype, torch.dtype) and not (name := str(dtype).removeprefix("torch.")).startswith("q")
}
_PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)


def _scratch(device: Any, size: int) -> tuple[object, int]:
    memory = torch.empty(size, dtype=torch.uint8, device=device)
    return memory, memory.data_ptr()


@cache
def _device(device: Any) -> Device:
    if device.type == "cpu":
        return Device.cpu()
    if device.type != "cuda":
        raise ValueError(f"the tensor is on {device}, not on a CPU or a CUDA or ROCm GPU")
    return Device.hip(device.index) if torch.version.hip else Device.cuda(device.index)


def _view(tensor: Any, dtype: DType, device: Device) -> View:
    return view_at(tensor, tensor.data_ptr(), dtype, tensor.shape, tensor.stride(), False, device)


def holders_of(tensor: Any) -> list[Any]:
    """As `Library.holders`, but for files. Dynamo can trace it."""
    owner = tensor._base
    found = [tensor, *_reshaping.aliases(tensor, [] if owner is None else [(owner, owner.is_contiguous())])]
    for holder in found:
        if holder.requires_grad and holder.is_leaf and holder.grad is not None:
            raise ValueError("transpose_inplace: a.grad would keep the old shape; set it to None first")
    return found


def _check_no_detached_alias(tensor: Any) -> None:
    """`p.data` and `p.detach()` keep no link to `p`. But each view holds its base, and they do not."""
    root = tensor if tensor._base is None else tensor._base
    storage = tensor.untyped_storage()
    if root.is_inference() or _reshaping.is_flat(root) or not hasattr(torch._C, "_storage_Use_Count"):
        return
    if torch._C._storage_Use_Count(storage._cdata) > root._use_count() + 1:  # `storage` itself is one.
        raise ValueError(
            "transpose_inplace: another tensor shares the memory of a, as p does with p.data, and would keep "
            "the old shape; pass that tensor itself, under torch.no_grad()"
        )


def check_no_header(tensor: Any) -> None:
    if tensor.is_cpu and not tensor.untyped_storage().resizable():  # Otherwise PyTorch allocated it.
        _reshaping.check_no_header(tensor.data_ptr())


def set_shape(tensor: Any, shape: Sequence[int]) -> None:
    tensor.as_strided_(shape, tensor.view(shape).stride())


def _place(device: Any, stream: int) -> Place:
    return Place(_device(device), stream, partial(_scratch, device))


_known_place = lru_cache(maxsize=256)(_place)


def _stream(index: int) -> int:
    """The public function makes a Stream object, which takes as long as the rest of a small call."""
    return torch._C._cuda_getCurrentRawStream(index) if index >= 0 else 0


def _is_watched() -> bool:
    """Whether PyTorch must see every operation."""
    return bool(
        forward_ad._current_level >= 0
        or torch._C._len_torch_dispatch_stack()
        or torch._C._are_functorch_transforms_active()
        or torch._C._is_tracing()
    )


def _describe(tensor: Any, is_written: bool) -> Description | None:
    if (
        (tensor.requires_grad and torch.is_grad_enabled())
        or _is_watched()
        or tensor.is_conj()
        or tensor.is_neg()
    ):
        return None
    try:
        address, dtype = tensor.data_ptr(), tensor.dtype
        offset = tensor.storage_offset() * dtype.itemsize
        room = tensor.untyped_storage().nbytes() - offset
        found = dtype, address, tensor.shape, tensor.stride(), _device(tensor.device), room
    except (RuntimeError, ValueError):  # It is sparse or nested, or on another kind of device.
        return None
    if address in (0, offset) and 0 not in found[2]:  # It has no memory.
        return None
    if is_written:
        torch.autograd.graph.increment_version(tensor)
    return found


def _element_type(dtype: Any) -> DType | None:
    """Not for those that pack several values into a byte."""
    return None if str(dtype).endswith(("x2", "x4", "x8")) else DTYPES.get(dtype)


def _own_dtype(name: str) -> Any:
    if not hasattr(torch, name):
        raise TypeError(f"the result is {name}, which this PyTorch does not have")
    return getattr(torch, name)


def _allocate(shape: tuple[int, ...], dtype: Any, like: Any) -> tuple[Any, int]:
    tensor = like.new_empty(shape) if dtype is like.dtype else like.new_empty(shape, dtype=dtype)
    return tensor, tensor.data_ptr()


class Torch(Library):
    rank = 4
    element_type = staticmethod(_element_type)
    own_dtype = staticmethod(_own_dtype)
    describe = staticmethod(_describe)
    allocate = staticmethod(_allocate)
    permuted = staticmethod(torch.permute)

    def is_plain(self, array: Any) -> bool:
        return (
            type(array) in _PLAIN_TYPES
            and not (array.requires_grad and torch.is_grad_enabled())
            and not array.is_meta
            and not _is_watched()
        )

    def place(self, like: Any) -> Place:
        return _place(like.device, _stream(like.get_device()) if like.is_cuda else 0)

    def plain_place(self, like: Any) -> Place:
        return _known_place(like.device, _stream(like.get_device()))

    def view(self, array: Any, place: Place, what: str) -> View:
        if array.layout is not torch.strided or array.is_nested or array.dtype not in DTYPES:
            raise TypeError(f"{what} is a sparse, nested or quantised tensor; only dense ones are supported")
        if array._is_zerotensor():  # Autograd's zeros, which have no memory.
            array = torch.zeros(array.shape, dtype=array.dtype, device=array.device)
        # FSDP and the like shrink a storage under its tensors.
        address, shape, strides = array.data_ptr(), array.shape, array.stride()
        storage = (what, array.storage_offset(), array.untyped_storage().nbytes())
        view = view_in_storage(
            array, address, DTYPES[array.dtype], shape, strides, _device(array.device), *storage
        )
        if array.is_conj() or array.is_neg():
            return self.view(array.resolve_conj().resolve_neg(), place, what)
        return view

    def destination(self, array: Any, place: Place, what: str) -> View:
        if array.is_conj() or array.is_neg() or array._is_zerotensor():
            raise ValueError(
                f"{what} is lazily conjugated, negated or zero, so it cannot be written; clone it"
            )
        view = self.view(array, place, what)
        torch.autograd.graph.increment_version(array)
        return view

    def holders(self, array: View, like: Any) -> list[Any]:
        check_no_header(like)
        _check_no_detached_alias(like)
        return holders_of(like)

    def set_shape(self, holder: Any, shape: tuple[int, ...]) -> None:
        set_shape(holder, shape)

    def empty(self, shape: tuple[int, ...], dtype: DType, like: Any, place: Place) -> View:
        return _view(like.new_empty(shape, dtype=_own_dtype(dtype.name)), dtype, place.device)

    def uploaded(self, array: Any, like: Any) -> Any:
        memory = torch.from_numpy(array.astype(array.dtype.name).ravel().view("uint8"))
        return memory.to(like.device).view(getattr(torch, array.dtype.name)).view(array.shape)

    def empty_like(self, source: View, shape: tuple[int, ...], like: Any, place: Place) -> View:
        return _view(like.new_empty(shape), DTYPES[like.dtype], place.device)


LIBRARY = Torch()
add_library(LIBRARY, _PLAIN_TYPES)
