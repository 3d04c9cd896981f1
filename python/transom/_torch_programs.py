"""Any program as one PyTorch operator, with its gradient, its tangents and its form for a batch.

Each of those is another recipe for the same operator, so they compose in any order.
"""

import ast
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import torch
from torch.autograd import forward_ad

from transom import _direct, _torch, _torch_shapes
from transom._recipe import Recipe, inverse, leading_order


@lru_cache(maxsize=1024)
def _read(recipe: str) -> Recipe:
    return Recipe(*ast.literal_eval(recipe))


def _parted(recipe: Recipe, values: Sequence[Any]) -> tuple[str, str, list[Any], list[Any]]:
    """An operator has no list of both tensors and numbers, so a "t" or an "n" says which comes next."""
    kinds = "".join(["t" if isinstance(value, torch.Tensor) else "n" for value in values])
    tensors = [value for value in values if isinstance(value, torch.Tensor)]
    return (
        repr(tuple(recipe)),
        kinds,
        tensors,
        [value for value in values if not isinstance(value, torch.Tensor)],
    )


def _joined(
    recipe: str, kinds: str, tensors: Sequence[Any], numbers: Sequence[Any]
) -> tuple[Recipe, list[Any]]:
    sources = {"t": iter(tensors), "n": iter(numbers)}
    return _read(recipe), [next(sources[kind]) for kind in kinds]


def refuse_tangents(operation: str) -> None:
    """For an operator's body. PyTorch gives an operator no rule for forward mode, and takes that for zero."""
    if forward_ad._current_level >= 0 and torch._C._is_fwd_grad_enabled():
        raise RuntimeError(
            f"{operation} has no forward derivative in an exported or compiled graph, or under functionalize"
        )


_PARAMETERS = "str recipe, str kinds, Tensor[] tensors, Scalar[] numbers"


@torch.library.custom_op("transom::evaluate", mutates_args=(), schema=f"({_PARAMETERS}) -> Tensor[]")  # type: ignore[untyped-decorator]
def _operator(*arguments: Any) -> list[Any]:
    recipe, values = _joined(*arguments)
    refuse_tangents(recipe.operation)
    return list(_direct.try_run(recipe, values) or _direct.run(recipe, values))


@torch.library.custom_op(  # type: ignore[untyped-decorator]
    "transom::evaluate_into", mutates_args=("out",), schema=f"(Tensor(a!) out, {_PARAMETERS}) -> ()"
)
def _operator_into(out: Any, *arguments: Any) -> None:
    _direct.run(*_joined(*arguments), out)


@_operator.register_fake  # type: ignore[untyped-decorator]
def _(*arguments: Any) -> list[Any]:
    kinds, _ = _torch_shapes.results(*_joined(*arguments))
    return [arguments[2][0].new_empty(shape, dtype=_torch.LIBRARY.own_dtype(dtype)) for shape, dtype in kinds]


def is_functionalized() -> bool:
    """`torch.func.functionalize` takes no `autograd.Function`, and no operator of ours that writes."""
    if torch.compiler.is_dynamo_compiling():
        return False
    transforms = torch._C._functorch.get_interpreter_stack() or ()
    return any(transform.key() == torch._C._functorch.TransformType.Functionalize for transform in transforms)


def _is_transformed() -> bool:
    return bool(forward_ad._current_level >= 0 or torch._C._are_functorch_transforms_active())


def _varied(values: Sequence[Any]) -> tuple[int, ...]:
    return tuple([at for at, value in enumerate(values) if getattr(value, "requires_grad", False)])


def _launch(recipe: Recipe, values: Sequence[Any]) -> tuple[Any, ...]:
    if (results := _direct.try_run(recipe, values)) is not None:
        return results
    if all(_torch.LIBRARY.is_plain(value) for value in values if isinstance(value, torch.Tensor)):
        return _direct.run(recipe, values)
    return tuple(_operator(*_parted(recipe, values)))


def _apply(recipe: Recipe, values: Sequence[Any]) -> tuple[Any, ...]:
    """The results, with their derivatives if anything may ask for those."""
    if any(map(_is_in_old_batch, values)):
        return _apply_to_old_batch(recipe, values)
    if _is_transformed():
        return _launch(recipe, values) if is_functionalized() else tuple(_Transformed.apply(recipe, *values))
    varied = _varied(values) if torch.is_grad_enabled() else ()
    if not varied or torch.jit.is_tracing():
        return _launch(recipe, values)
    saved = _torch_shapes.needs(recipe, values, varied).saved
    results = _Function.apply(recipe.then("save", varied, more=[saved]) if saved else recipe, *values)
    return tuple(results[: len(results) - saved])


def _is_in_old_batch(value: Any) -> bool:
    """`is_grads_batched` and `vectorize` use a vmap that came before `torch.func`, and knows no rules."""
    return isinstance(value, torch.Tensor) and torch._C._functorch.is_legacy_batchedtensor(value)


def _apply_to_old_batch(recipe: Recipe, values: Sequence[Any], level: int = 1) -> tuple[Any, ...]:
    # A tensor that has no batch at this level is given an empty one.
    opened = {
        at: torch._remove_batch_dim(value, level, 0, 0)
        for at, value in enumerate(values)
        if _is_in_old_batch(value)
    }
    batches = {at: value for at, value in opened.items() if len(value)}
    if not batches:
        return _apply_to_old_batch(recipe, values, level + 1)
    results = _apply(
        recipe.then("vmap", batches), [batches.get(at, value) for at, value in enumerate(values)]
    )
    return tuple([torch._add_batch_dim(result, 0, level) for result in results])


class _Backward:
    """What is kept for the gradients, besides the tensors that the context has."""

    def __init__(
        self, ctx: Any, recipe: Recipe, values: Sequence[Any], results: Sequence[Any], varied: tuple[int, ...]
    ) -> None:
        self.recipe, self._saved = recipe.without("save")
        self._saved_for = recipe.transforms[-1][1] if self._saved else ()
        self._count = len(results) - self._saved
        self._varied = varied
        reads = _torch_shapes.needs(self.recipe, values, varied).reads if varied else [False] * len(values)
        tensors = {at: value for at, value in enumerate(values) if isinstance(value, torch.Tensor)}
        self._numbers = [None if at in tensors else value for at, value in enumerate(values)]
        self._absent = {at: (value.shape, value.dtype) for at, value in tensors.items() if not reads[at]}
        self._orders = {
            at: order
            for at in varied
            if not values[at].is_contiguous()
            and (order := leading_order([(values[at].shape, values[at].stride())]))
        }
        ctx.save_for_backward(*[value for at, value in tensors.items() if reads[at]], *results[self._count :])
        ctx.mark_non_differentiable(*results[self._count :])
        ctx.set_materialize_grads(False)

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def gradients(self, ctx: Any, cotangents: Sequence[Any]) -> list[Any]:
        """One for each operand, or None. Each has its operand's order in memory."""
        gradients: list[Any] = [None] * len(self._numbers)
        given = {at: value for at, value in enumerate(cotangents[: self._count]) if value is not None}
        if not given or not self._varied:
            return gradients
        device = next(iter(given.values())).device
        kept = iter(ctx.saved_tensors)
        values = list(self._numbers)
        for at, number in enumerate(values):
            if at in self._absent:
                shape, dtype = self._absent[at]
                values[at] = torch.empty((0, *shape), dtype=dtype, device=device)
            elif number is None:
                values[at] = next(kept)
        # An embedding with `sparse=True` gives a sparse one.
        values += [value if value.layout == torch.strided else value.to_dense() for value in given.values()]

        recipe = self.recipe.then("adjoint", self._varied, given)
        for at, order in self._orders.items():
            recipe = recipe.then("permute", results=[self._varied.index(at)], more=order)
        recipe = recipe.then("absent", self._absent)
        is_last = not (torch.is_grad_enabled() or _is_transformed() or any(map(_is_in_old_batch, values)))
        if self._saved and is_last:
            recipe = recipe.then("reuse", self._saved_for, more=[len(self.recipe.transforms), self._saved])
            values += kept
        for at, gradient in zip(self._varied, _apply(recipe, values), strict=True):
            gradients[at] = gradient.permute(inverse(self._orders[at])) if at in self._orders else gradient
        return gradients


class _Function(torch.autograd.Function):  # type: ignore[misc]
    """It takes less of the host's time than the operator's own gradient, which serves exported graphs."""

    @staticmethod
    def forward(ctx: Any, recipe: Recipe, *values: Any) -> tuple[Any, ...]:
        results = _launch(recipe, values)
        ctx.kept = _Backward(ctx, recipe, values, results, _varied(values))
        return results

    @staticmethod
    def backward(ctx: Any, *cotangents: Any) -> tuple[Any, ...]:
        return None, *ctx.kept.gradients(ctx, cotangents)


class _Transformed(torch.autograd.Function):  # type: ignore[misc]
    """For forward mode and `torch.func`."""

    @staticmethod
    def forward(recipe: Recipe, *values: Any) -> tuple[Any, ...]:
        return _launch(recipe, values)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Any, ...]) -> None:
        recipe, *values = inputs
        varied = tuple([at for at, is_needed in enumerate(ctx.needs_input_grad[1:]) if is_needed])
        ctx.kept = _Backward(ctx, recipe, values, output, varied)
        ctx.numbers = [None if isinstance(value, torch.Tensor) else value for value in values]
        ctx.inexact = [result.is_floating_point() or result.is_complex() for result in output]
        ctx.save_for_forward(*[value for value in values if isinstance(value, torch.Tensor)])

    backward = staticmethod(_Function.backward)

    @staticmethod
    def jvp(ctx: Any, _recipe: None, *tangents: Any) -> tuple[Any, ...]:
        kept = iter(ctx.saved_tensors)
        values = [next(kept) if number is None else number for number in ctx.numbers]
        given = {at: tangent for at, tangent in enumerate(tangents) if tangent is not None}
        wanted = [at for at, is_inexact in enumerate(ctx.inexact) if is_inexact]
        found = iter(
            _apply(ctx.kept.recipe.then("jvp", given, wanted), [*values, *given.values()]) if wanted else ()
        )
        return tuple([next(found) if is_inexact else None for is_inexact in ctx.inexact])

    @staticmethod
    def vmap(_info: Any, axes: tuple[Any, ...], recipe: Recipe, *values: Any) -> tuple[Any, Any]:
        batched = {at: axis for at, axis in enumerate(axes[1:]) if axis is not None}
        moved = [value.movedim(batched[at], 0) if at in batched else value for at, value in enumerate(values)]
        results = _apply(recipe.then("vmap", batched), moved)
        return results, (0,) * len(results)


def _keep_for_operator(ctx: Any, inputs: tuple[Any, ...], output: list[Any]) -> None:
    recipe, values = _joined(*inputs)
    ctx.kinds = inputs[1]
    ctx.kept = _Backward(ctx, recipe, values, output, _varied(values))


def _operators_gradients(ctx: Any, cotangents: list[Any]) -> tuple[Any, ...]:
    gradients = zip(ctx.kinds, ctx.kept.gradients(ctx, cotangents), strict=True)
    return (
        None,
        None,
        [gradient for kind, gradient in gradients if kind == "t"],
        None if "n" in ctx.kinds else [],
    )


_operator.register_autograd(_operators_gradients, setup_context=_keep_for_operator)


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _run(fields: Sequence[Any], out: Any, leaders: Sequence[int], values: Sequence[Any]) -> Any:
    recipe = Recipe(*fields)
    if out is not None:
        return _operator_into(out, *_parted(recipe, values))
    order = leading_order([(values[at].shape, values[at].stride()) for at in leaders])
    _, is_tuple = _torch_shapes.results(recipe, values)
    results = _apply(recipe.then("permute", more=order) if order else recipe, values)
    if order:
        results = tuple(
            [item.permute(inverse(order)) if item.ndim == len(order) else item for item in results]
        )
    return results if is_tuple else results[0]


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def run(fields: Sequence[Any], out: Any, leaders: Sequence[int], values: Sequence[Any]) -> Any:
    """`fields` begin a recipe. The results take their order in memory from the operands that `leaders` lists.

    Dynamo leaves this to the compiler's next stage, which sees the operators that it calls.
    """
    return _run(fields, out, leaders, values)
