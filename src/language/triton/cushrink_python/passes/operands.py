"""Puts an operand in the place of its expression.

tl.exp(x).to(tl.float16) * scale   ->   tl.exp(x)
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..dead_code import DeadCode
from ..text import Candidate, Edit, Text


def operands_of(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.Call):
        receiver = [node.func.value] if isinstance(node.func, ast.Attribute) else []
        return receiver + node.args + [each.value for each in node.keywords]
    if isinstance(node, ast.Subscript):
        return [node.value]
    is_operator = isinstance(node, (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp))
    return [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr) and is_operator]


def may_stand_for(text: Text, operand: ast.expr, node: ast.expr) -> bool:
    """Triton converts between most types and broadcasts, so only what is sure to fail is left out."""
    own, wanted = text.types.get(operand), text.types.get(node)
    if own and wanted:
        return own.is_pointer == wanted.is_pointer and not own.literal.startswith(("tl.", "'"))
    return not isinstance(text.parents[node], (ast.Expr, ast.For)) and not wanted and text.of(operand) != "tl"


def candidates(text: Text, dead: DeadCode) -> Iterator[Candidate]:
    for function in text.functions:
        for node in text.expressions(function):
            for operand in operands_of(node):
                if may_stand_for(text, operand, node):
                    opening, closing = "()" if text.needs_brackets(operand, node) else ("", "")
                    before = Edit(text.begin(node), text.begin(operand), opening)
                    after = Edit(text.end(operand), text.end(node), closing)
                    yield dead.along_with(
                        sorted([before, after], key=lambda edit: edit.begin - edit.end), node
                    )
        for statement in text.statements(function):
            if isinstance(statement, ast.AugAssign):
                operator = Edit(
                    text.end(statement.target), text.source.index(b"=", text.end(statement.target)), " "
                )
                yield [operator]
