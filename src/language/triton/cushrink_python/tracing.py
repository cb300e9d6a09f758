"""The type of each expression, as Triton's front end sees it."""

from __future__ import annotations

import ast
import contextlib
import json
import os
import runpy
import sys
from typing import Any, TextIO

from .text import Text, Type


def type_of(value: Any) -> Type | None:
    tl = sys.modules["triton.language"]
    value = value.value if isinstance(value, tl.constexpr) else value
    if isinstance(value, tl.tensor):
        scalar = value.type.scalar
        element = scalar.element_ty if scalar.is_ptr() else scalar
        shape = tuple(int(getattr(size, "value", size)) for size in value.shape)
        return None if element.is_block() else Type(element.codegen_name(), shape, scalar.is_ptr())
    if type(value) is tl.dtype:
        return Type(literal=f"tl.{value.codegen_name()}")
    if isinstance(value, (int, str)) or (isinstance(value, float) and value - value == 0):
        return Type(literal=repr(value))
    return None


def run_front_end(file: str, out: TextIO) -> None:
    generator = sys.modules["triton.compiler.code_generator"].CodeGenerator
    visit = generator.visit

    def noting(self: Any, node: Any) -> Any:
        value = visit(self, node)
        if isinstance(node, ast.expr) and (found := type_of(value)):
            place = [node.lineno, node.col_offset, node.end_lineno, node.end_col_offset]
            print(json.dumps([self.jit_fn.fn.__name__, place, found]), file=out, flush=True)
        return value

    generator.visit = noting
    # The stages after the front end are those that may crash or hang.
    for backend in sys.modules["triton.backends"].backends.values():
        backend.compiler.add_stages = lambda self, stages, *_: stages.update(ttir=end, ttgir=end)
    runpy.run_path(file)


def end(*_: Any) -> None:
    os._exit(0)


def add_types(text: Text, file: str) -> None:
    """The front end runs in a child, since it may be what crashes."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        with contextlib.suppress(BaseException):
            run_front_end(file, os.fdopen(writing, "w"))
        end()
    os.close(writing)
    nodes = {}
    for function in text.functions:
        above, left = function.lineno - 1, function.col_offset
        for node in text.expressions(function):
            last_line, last_column = node.end_lineno or 0, node.end_col_offset or 0
            place = (node.lineno - above, node.col_offset - left, last_line - above, last_column - left)
            nodes[function.name, place] = node
    with os.fdopen(reading) as lines:
        for name, where, (element, shape, *rest) in map(json.loads, lines):
            if (key := (name, tuple(where))) in nodes:
                text.types.setdefault(nodes[key], Type(element, tuple(shape), *rest))
    os.waitpid(child, 0)
