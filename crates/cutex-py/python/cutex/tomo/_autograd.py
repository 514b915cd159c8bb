"""A projector and its transpose as one function of PyTorch's autograd."""

import functools
import sys
from collections.abc import Callable
from typing import Any

from .._libraries import Torch, library_of

TRANSPOSED = {"forward": "adjoint", "adjoint": "forward"}


def is_tensor(array: Any) -> bool:
    return isinstance(library_of(array), Torch)


def forward(tensor: Any, projector: Any, operation: str) -> Any:
    return projector._apply(operation, tensor, None)


def setup_context(context: Any, inputs: tuple[Any, Any, str], output: Any) -> None:
    _, context.projector, context.operation = inputs


def backward(context: Any, gradient: Any) -> tuple[Any, None, None]:
    return linear_function().apply(gradient, context.projector, TRANSPOSED[context.operation]), None, None


def jvp(context: Any, tangent: Any, *_: None) -> Any:
    return linear_function().apply(tangent, context.projector, context.operation)


def vmap(
    _: Any, axes: tuple[int, None, None], tensor: Any, projector: Any, operation: str
) -> tuple[Any, int]:
    return linear_function().apply(tensor.movedim(axes[0], 0), projector, operation), 0


@functools.cache
def linear_function() -> Any:
    """Creates the autograd function on first use, so that this package never imports PyTorch."""
    functions: list[Callable[..., Any]] = [forward, setup_context, backward, jvp, vmap]
    methods = {function.__name__: staticmethod(function) for function in functions}
    return type("Projection", (sys.modules["torch"].autograd.Function,), methods)
