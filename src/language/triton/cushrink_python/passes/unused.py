"""Removes all that nothing reads.

a = tl.load(p); b = a + 1; tl.store(p, 0)   ->   tl.store(p, 0)
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..dead_code import DeadCode
from ..text import Candidate, Text


def candidates(text: Text, dead: DeadCode) -> Iterator[Candidate]:
    for edit in reversed(text.erase_all(dead.outermost(dead.removable - dead.live))):
        yield [edit]
    for function in text.functions:
        for statement in text.statements(function):
            is_idle = isinstance(statement, ast.Pass) or (
                isinstance(statement, ast.Expr) and isinstance(statement.value, (ast.Constant, ast.Name))
            )
            if is_idle and len(text.block_of(statement)) > 1:
                yield [text.erase(statement)]
