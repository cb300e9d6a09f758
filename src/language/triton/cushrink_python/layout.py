"""Lays a text out for a reader."""

from __future__ import annotations

import ast
import json
import sys
from pathlib import Path

from .text import KNOB_MARK, Text

LONGEST_LINE = 100


class Spelling(ast.NodeTransformer):
    """`ast.unparse` would use single quotes, and spell a marked count like any other."""

    def __init__(self, text: Text) -> None:
        self.text = text

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if isinstance(node.value, str):
            return ast.Name(json.dumps(node.value, ensure_ascii=False))
        return ast.Name(self.text.of(node)) if self.text.of(node).startswith(KNOB_MARK) else node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        return node


def wrapped(statement: ast.stmt) -> str:
    """A long call at the top level gets a line for each argument."""
    line = ast.unparse(statement)
    call = getattr(statement, "value", None)
    if len(line) <= LONGEST_LINE or not isinstance(call, ast.Call):
        return line
    arguments = "".join(f"    {ast.unparse(each)},\n" for each in [*call.args, *call.keywords])
    return f"{line.removesuffix(ast.unparse(call))}{ast.unparse(call.func)}(\n{arguments})"


def main() -> None:
    file = Path(sys.argv[1])
    text = Text(file.read_bytes())
    result, before = "", None
    for statement in Spelling(text).visit(text.tree).body:
        is_import = isinstance(statement, (ast.Import, ast.ImportFrom))
        kind = statement if isinstance(statement, (ast.FunctionDef, ast.ClassDef)) else is_import
        if result and kind != before:
            result += "\n" if isinstance(kind, bool) and isinstance(before, bool) else "\n\n"
        result += wrapped(statement) + "\n"
        before = kind
    file.write_bytes(result.encode())
