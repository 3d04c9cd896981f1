"""An expression as a Python function. Transom's language is a subset of NumPy's, so little has to change.

The text is run as Python, so it must have passed Transom's parser: making a `Workbench` sees to that.
"""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from cases import ELEMENT_BYTES, ExpressionCase

REDUCTIONS = {"sum", "prod", "min", "max"}
FUNCTIONS = {
    "transpose",
    "where",
    "minimum",
    "maximum",
    "abs",
    "sqrt",
    "exp",
    "log",
    "tanh",
    "conj",
    "real",
    "imag",
}


def vocabulary_of(module: Any) -> dict[str, Any]:
    """For a module that has NumPy's names."""
    names = [*FUNCTIONS, *REDUCTIONS, *ELEMENT_BYTES]
    return {name: getattr(module, name) for name in names if hasattr(module, name)}


def make_function(parameters: Iterable[str], body: str, vocabulary: dict[str, Any]) -> Callable[..., Any]:
    function: Callable[..., Any] = eval(f"lambda {', '.join(parameters)}: {body}", dict(vocabulary))
    return function


def function_of(case: ExpressionCase, body: str, vocabulary: dict[str, Any]) -> Callable[..., Any]:
    """Takes the case's operands, in their order."""
    return make_function([operand.name for operand in case.operands], body, vocabulary)


def parse(case: ExpressionCase) -> ast.expr:
    return ast.parse(case.expression.strip(), mode="eval").body


def called_name(node: ast.AST) -> str | None:
    """Of a function or a method."""
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return None


@dataclass(frozen=True)
class ElementWise:
    """For the libraries that fuse only element-wise work, and must be handed operands already transposed."""

    body: str
    views: dict[str, str]  # For each name in the body, the transposed operand that it stands for.

    def make_views(self, case: ExpressionCase, arrays: list[Any], module: Any) -> list[Any]:
        return [function_of(case, view, vocabulary_of(module))(*arrays) for view in self.views.values()]


def hoist_views(case: ExpressionCase, root: ast.expr) -> ElementWise:
    names: dict[str, str] = {}

    def is_view(node: ast.AST) -> bool:
        match node:
            case ast.Name(id=name):
                return any(operand.name == name for operand in case.operands)
            case (
                ast.Attribute(attr="T" | "mT", value=inner)
                | ast.Call(func=ast.Name(id="transpose"), args=[inner, *_])
            ):
                return is_view(inner)
        return False

    class Hoister(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            if not is_view(node):
                return self.generic_visit(node)
            return ast.Name(names.setdefault(ast.unparse(node), f"view{len(names)}"))

    body = ast.unparse(Hoister().visit(root))
    return ElementWise(body, {name: view for view, name in names.items()})
