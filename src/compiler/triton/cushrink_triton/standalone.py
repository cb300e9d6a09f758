"""Copies a kernel and all that it uses out of a running program, as source that needs only Triton."""

from __future__ import annotations

import ast
import dataclasses
import enum
import inspect
import io
import json
import math
import sys
import textwrap
import tokenize
from types import ModuleType
from typing import Any

STANDARD_MODULES = getattr(sys, "stdlib_module_names", {"math", "typing", "enum", "collections"})


class Obstacle(Exception):
    """The kernel uses something that cannot be written as source."""


def is_public(module: str) -> bool:
    return (top := module.split(".")[0]) == "triton" or top in STANDARD_MODULES


def is_jitted(value: Any) -> bool:
    return type(value).__module__.startswith("triton.") and hasattr(value, "fn") and hasattr(value, "src")


def place_line(kind: str, line: int, file: str) -> str:
    """captured.cpp reads these."""
    return f"#{kind} {line} {json.dumps(file)}\n"


def without_comments(source: str) -> str:
    lines = source.split("\n")
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT:
            lines[token.start[0] - 1] = lines[token.start[0] - 1][: token.start[1]].rstrip()
    return "\n".join(lines).rstrip() + "\n"


def definition_in_module(value: Any) -> tuple[str, int]:
    """The text of a class or a plain function with its decorators, which may have replaced it, and its line."""
    try:
        whole = inspect.getsource(sys.modules[value.__module__])
    except (OSError, TypeError, KeyError):
        whole = ""
    for node in ast.walk(ast.parse(whole)):
        if isinstance(node, (ast.ClassDef, ast.FunctionDef)) and node.name == value.__name__:
            first = min([node.lineno] + [each.lineno for each in node.decorator_list])
            return textwrap.dedent("\n".join(whole.split("\n")[first - 1 : node.end_lineno])), first
    return "", 0


class Standalone:
    def __init__(self) -> None:
        self.tl = sys.modules["triton.language"]
        self.imports: list[str] = []
        self.definitions: list[str] = []
        # What each name at the top level stands for.
        self.bound: dict[str, Any] = dict.fromkeys(("source", "name", "hint"), self)
        self.name_of(sys.modules["triton"], "triton")
        self.name_of(self.tl, "tl")

    def literal(self, value: Any) -> str:
        """An expression for the value."""
        kind = type(value)
        if kind is float and not math.isfinite(value):
            return f'float("{value}")'
        if kind is str:
            return json.dumps(value, ensure_ascii=False)
        if value is None or kind in (bool, int, float, bytes):
            return repr(value)
        if isinstance(value, self.tl.constexpr):
            return f"tl.constexpr({self.literal(value.value)})"
        if isinstance(value, self.tl.pointer_type):
            return f"tl.pointer_type({self.literal(value.element_ty)})"
        if kind is self.tl.dtype:
            return f"tl.{value.codegen_name()}"
        if isinstance(value, enum.Enum):
            return f"{self.literal(kind)}.{value.name}"
        if isinstance(value, (tuple, list, self.tl.tuple)):
            items = ", ".join(map(self.literal, value))
            if isinstance(value, tuple) and hasattr(value, "_fields"):
                return f"{self.literal(kind)}({items})"
            return f"[{items}]" if kind is list else f"({items}{',' * (len(value) == 1)})"
        if kind is dict:
            return "{" + ", ".join(f"{self.literal(k)}: {self.literal(v)}" for k, v in value.items()) + "}"
        if dataclasses.is_dataclass(kind):
            fields = [each.name for each in dataclasses.fields(kind) if each.init]
            items = ", ".join(f"{name}={self.literal(getattr(value, name))}" for name in fields)
            return f"{self.literal(kind)}({items})"
        if hasattr(value, "__name__"):
            return self.name_of(value, value.__name__.split(".")[-1])
        raise Obstacle(f"it uses a value of the type {kind.__qualname__}")

    def name_of(self, value: Any, wanted: str, hidden: set[str] | None = None) -> str:
        """Defines the value at the top level, under a name that is none of the `hidden` ones."""
        own = getattr(value, "__name__", "")
        if not isinstance(value, ModuleType) and own and vars(self.tl).get(own) is value:
            return f"tl.{own}"
        name = wanted
        while name in (hidden or ()) or self.bound.get(name, value) is not value:
            name += "_"
        if name not in self.bound:
            self.bound[name] = value
            self.define(name, value)
        return name

    def define(self, name: str, value: Any) -> None:
        own, module = getattr(value, "__name__", ""), getattr(value, "__module__", None) or ""
        alias = "" if name == own else f" as {name}"
        if isinstance(value, ModuleType):
            if not is_public(own):
                raise Obstacle(f"it uses the module {own} as a value")
            self.imports.append(f"import {own}{alias}\n")
        elif own and is_public(module) and getattr(sys.modules.get(module), own, None) is value:
            module = "triton.compiler" if own == "ASTSource" else module
            self.imports.append(f"from {module} import {own}{alias}\n")
        elif is_jitted(value):
            self.define_jitted(name, value)
        elif not own:
            self.definitions.append(f"{name} = {self.literal(value)}\n")
        elif (found := definition_in_module(value))[0]:
            home = sys.modules[module]
            self.add_definition("", found[0], name, vars(home), found[1], home.__file__ or "")
        elif hasattr(value, "_fields"):
            maker = self.name_of(sys.modules["collections"], "collections")
            self.definitions.append(f'{name} = {maker}.namedtuple("{name}", {self.literal(value._fields)})\n')
        else:
            raise Obstacle(f"the source of {own} cannot be found")

    def define_jitted(self, name: str, jitted: Any) -> None:
        function = jitted.fn
        decorator = "triton.jit"
        if type(jitted).__name__ == "ConstexprFunction":
            decorator = "triton.constexpr_function"
        elif type(jitted).__name__ == "GluonJITFunction":
            decorator = self.name_of(sys.modules["triton.experimental.gluon"], "gluon") + ".jit"
        settings = [f"{each}=True" for each in ("noinline", "debug") if getattr(jitted, each, False)]
        decorator += f"({', '.join(settings)})" if settings else ""
        try:
            lines, line = inspect.getsourcelines(function)
            line += next(at for at, each in enumerate(lines) if each.lstrip().startswith("def "))
        except OSError:
            line = 0
        scope = {**function.__globals__, **inspect.getclosurevars(function).nonlocals}
        self.add_definition(f"@{decorator}\n", jitted.src, name, scope, line, function.__code__.co_filename)

    def add_definition(
        self, decorator: str, source: str, name: str, scope: dict[str, Any], line: int, file: str
    ) -> None:
        """Keeps each line in its place, and respells only the names that come from outside."""
        source = without_comments(source)
        tree: Any = ast.parse(source).body[0]
        nodes = list(ast.walk(tree))
        parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        hidden = {node.arg for node in nodes if isinstance(node, ast.arg)}
        hidden |= {
            node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        }
        changes = []
        for node in nodes:
            if not isinstance(node, ast.Name) or node.id in hidden or node.id not in scope:
                continue
            last: Any = node
            value, wanted = scope[node.id], node.id
            while isinstance(value, ModuleType) and not is_public(value.__name__):
                if not isinstance(parent := parents[last], ast.Attribute):
                    break
                last, value, wanted = parent, getattr(value, parent.attr), parent.attr
            changes.append(
                (node.lineno, node.col_offset, last.end_col_offset, self.name_of(value, wanted, hidden))
            )
        lines = source.encode().split(b"\n")
        for number, begin, end, new in sorted(changes, reverse=True):
            lines[number - 1] = lines[number - 1][:begin] + new.encode() + lines[number - 1][end:]
        heading = lines[tree.lineno - 1]
        lines[tree.lineno - 1] = heading.replace(f" {tree.name}".encode(), f" {name}".encode(), 1)
        # A heading says nothing of a cause, so only the body's lines are given a place.
        body = max(tree.body[0].lineno - 1, 0) if tree.body[0].lineno > tree.lineno else 0
        lines.insert(body, place_line("line", line + body if line else 0, file).rstrip().encode())
        text = b"\n".join(lines).decode()
        self.definitions.append(f"\n\n{decorator}{text}{place_line('line', 0, '')}\n\n")
