"""Transom's Python package on another library's own arrays, so that the two are timed in one process."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

from cases import AnyCase, Case, MatmulCase
from library import Library
from workbench import Contender


def import_transom(build: Path) -> Any:
    """The build's own, or None if it was made without the package."""
    folder = build.resolve() / "python"
    if not any(folder.glob("transom/_core.*.so")):
        return None
    sys.path.insert(0, str(folder))
    import transom

    return transom


def contender(transom: Any, library: Library, case: AnyCase) -> Contender:
    """On a GPU it allocates each result. On the CPU that would time the kernel's page faults instead."""
    if isinstance(case, MatmulCase):
        a, b, out = library.factors_and_output(case)
        call = partial(transom.matmul, a, b, dtype=case.result_dtype)
    elif isinstance(case, Case):
        source, out = library.source_and_output(case)
        if case.is_in_place:
            return library.into_output(partial(transom.transpose_inplace, out.reshape(case.shape), case.axes))
        call = partial(transom.transpose, source, case.axes)
    else:
        out = library.wrap(library.workbench.buffers.output, library.workbench.layout(case).result)
        names = [operand.name for operand in case.operands]
        call = partial(
            transom.evaluate, case.expression, dict(zip(names, library.operands(case), strict=True))
        )
    if not library.workbench.on_gpu:
        return library.into_output(partial(call, out=out))
    return library.into_new_array(case if isinstance(case, MatmulCase) else case.as_expression(), call)
