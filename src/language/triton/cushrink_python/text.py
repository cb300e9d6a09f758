"""A parsed text, with the look-ups and the building blocks of the passes. Offsets count bytes."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

# As `markedSpelling` in knobs.h starts a count.
KNOB_MARK = "0B0"
ATOMS = (ast.Name, ast.Constant, ast.Call, ast.Attribute, ast.Subscript, ast.List, ast.Tuple)
OPERATORS = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Attribute, ast.Subscript)


class Edit(NamedTuple):
    begin: int
    end: int
    text: str = ""
    is_item: bool = False
    copied_from: int | None = None


# The first edit is the subject.
Candidate = list[Edit]


class Type(NamedTuple):
    """What Triton's front end made of an expression: a constant's `literal`, or else a tensor."""

    element: str = ""
    shape: tuple[int, ...] = ()
    is_pointer: bool = False
    literal: str = ""


def names_in(node: ast.AST, context: type = ast.Load) -> list[ast.Name]:
    return [each for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, context)]


def blocks_of(node: ast.AST) -> list[list[ast.stmt]]:
    return [block for name in ("body", "orelse") if isinstance(block := getattr(node, name, None), list)]


def locals_of(function: ast.FunctionDef) -> list[str]:
    """In the order of their first appearance."""
    stored = sorted(names_in(function, ast.Store), key=lambda name: (name.lineno, name.col_offset))
    return list(dict.fromkeys([each.arg for each in function.args.args] + [name.id for name in stored]))


class Text:
    def __init__(self, source: bytes) -> None:
        self.source = source
        self.tree = ast.parse(source)
        self.line_starts = [0, 0, *accumulate(len(line) + 1 for line in source.split(b"\n"))]
        self.parents = {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}
        self.functions = [node for node in ast.walk(self.tree) if isinstance(node, ast.FunctionDef)]
        # The call that names the kernel and describes its parameters.
        self.description = next(
            node
            for node in ast.walk(self.tree.body[-2])
            if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("ASTSource")
        )
        self.kernel = next(each for each in self.functions if each.name == self.of(self.description.args[0]))
        self.types: dict[ast.AST, Type] = {}
        self.avoided_names: set[str] = set()

    def begin(self, node: Any) -> int:
        return int(self.line_starts[node.lineno] + node.col_offset)

    def end(self, node: Any) -> int:
        return int(self.line_starts[node.end_lineno] + node.end_col_offset)

    def of(self, node: ast.AST) -> str:
        return self.source[self.begin(node) : self.end(node)].decode()

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        """The node, and then each that holds it."""
        yield node
        while node in self.parents:
            yield (node := self.parents[node])

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(each for each in self.around(node) if isinstance(each, ast.stmt))

    def block_of(self, statement: ast.stmt) -> list[ast.stmt]:
        return next((block for block in blocks_of(self.parents[statement]) if statement in block), [])

    def statements(self, function: ast.FunctionDef) -> list[ast.stmt]:
        found = [node for node in ast.walk(function) if isinstance(node, ast.stmt) and node is not function]
        return sorted(found, key=self.begin)

    def expressions(self, function: ast.FunctionDef) -> list[ast.expr]:
        """Those of its body that give a value."""
        return [
            node
            for statement in function.body
            for node in ast.walk(statement)
            if isinstance(node, ast.expr)
            and not isinstance(getattr(node, "ctx", None), ast.Store)
            and node is not getattr(self.parents[node], "func", None)
            and node is not getattr(self.parents[node], "annotation", None)
        ]

    def calls_of(self, function: ast.FunctionDef) -> list[ast.Call]:
        calls = [node for node in ast.walk(self.tree) if isinstance(node, ast.Call)]
        return [call for call in calls if getattr(call.func, "id", "") == function.name]

    def entries(self, part: str = "") -> list[ast.keyword]:
        """What the description says of the kernel's parameters, or what its `signature` or `constexprs` do."""
        return [
            entry
            for keyword in self.description.keywords
            if part in ("", keyword.arg)
            for entry in ast.walk(keyword.value)
            if isinstance(entry, ast.keyword)
        ]

    def replace(self, node: ast.AST, text: str) -> Edit:
        return Edit(self.begin(node), self.end(node), text)

    def needs_brackets(self, value: ast.AST, place: ast.AST) -> bool:
        """Whether the value must be put in brackets to stand in the place of another."""
        is_atom = isinstance(value, ATOMS) and not (
            isinstance(value, ast.Constant) and isinstance(self.parents[place], ast.Attribute)
        )
        return not is_atom and (isinstance(self.parents[place], OPERATORS) or "\n" in self.of(value))

    def copy(self, value: ast.AST, place: ast.AST) -> Edit:
        text = f"({self.of(value)})" if self.needs_brackets(value, place) else self.of(value)
        return self.replace(place, text)._replace(copied_from=self.begin(value))

    def erase(self, statement: Any) -> Edit:
        """Takes whole lines, unless the statement shares one."""
        first = min([statement.lineno] + [each.lineno for each in getattr(statement, "decorator_list", [])])
        begin, end = (
            self.line_starts[first],
            min(self.line_starts[statement.end_lineno + 1], len(self.source)),
        )
        before = self.source[self.line_starts[statement.lineno] : self.begin(statement)]
        if before.strip() or self.source[self.end(statement) : end].strip():
            return self.replace(statement, "pass")
        return Edit(begin, end)

    def erase_all(self, statements: list[ast.stmt]) -> list[Edit]:
        """A block that loses all of its statements keeps a `pass`."""
        gone = set(statements)
        return [
            self.replace(each, "pass") if each is block[0] and gone.issuperset(block) else self.erase(each)
            for each in statements
            if (block := self.block_of(each))
        ]

    def erase_item(self, item: ast.AST, last: ast.AST | None = None) -> Edit:
        """An argument, or a parameter up to the end of `last`, with its brackets and its comma."""
        begin, end = self.begin(item), self.end(last or item)
        limit = self.end(self.parents[item]) - 1 if isinstance(self.parents[item], ast.Call) else end
        while (rest := self.source[end:limit].lstrip()).startswith(b")"):
            end = limit - len(rest) + 1
            begin = self.source.rindex(b"(", 0, begin) if isinstance(item, ast.expr) else begin
        if (rest := self.source[end:].lstrip()).startswith(b","):
            end = len(self.source) - len(rest[1:].lstrip())
        return Edit(begin, end, is_item=True)
