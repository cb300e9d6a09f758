"""Puts a variable's value where it is read.

rows = tl.arange(0, 8); x = tl.load(p + rows)   ->   x = tl.load(p + tl.arange(0, 8))
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..dead_code import DeadCode
from ..layout import LONGEST_LINE
from ..text import Candidate, Text, names_in


def candidates(text: Text, dead: DeadCode) -> Iterator[Candidate]:
    for function in text.functions:
        readers: dict[ast.stmt, list[ast.Name]] = {}
        for name in names_in(function):
            for definition in reversed(dead.reaching(name.id, name)):
                readers.setdefault(definition.statement, []).append(name)
                if definition.hides_others:
                    break
        for statement, uses in readers.items():
            if not isinstance(statement, (ast.Assign, ast.AnnAssign)) or statement.value is None:
                continue
            value = statement.value
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            if isinstance(targets[0], ast.Tuple):
                if isinstance(value, ast.Tuple):
                    lines = [f"{text.of(a)} = {ast.unparse(b)}" for a, b in zip(targets[0].elts, value.elts)]
                    yield [text.replace(statement, ("\n" + " " * statement.col_offset).join(lines))]
                continue
            if statement.col_offset == 0 and isinstance(value, ast.Call) and len(value.args) == 1:
                value = value.args[0]
            longest = max(len(ast.unparse(text.statement_of(use)).split("\n")[0]) for use in uses)
            if isinstance(value, ast.Name) or longest + len(ast.unparse(value)) <= LONGEST_LINE:
                is_local = statement.col_offset > 0
                yield ([text.erase(statement)] if is_local else []) + [text.copy(value, use) for use in uses]
