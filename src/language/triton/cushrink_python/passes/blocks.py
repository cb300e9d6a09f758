"""Puts one of its blocks in the place of an `if`, a loop or a `with`.

for i in range(n): x += i   ->   i = 0; x += i
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..dead_code import DeadCode
from ..text import Candidate, Edit, Text, blocks_of, names_in


def candidates(text: Text, dead: DeadCode) -> Iterator[Candidate]:
    starts = text.line_starts
    for function in text.functions:
        for statement in text.statements(function):
            for block in filter(None, blocks_of(statement)):
                first, last = block[0], block[-1]
                if text.source[starts[first.lineno] : text.begin(first)].strip():
                    continue
                opening = ""
                if isinstance(statement, ast.For) and text.of(statement.target) in {
                    name.id for name in names_in(statement)
                }:
                    opening = f"{' ' * statement.col_offset}{text.of(statement.target)} = 0\n"
                after, end = (last.end_lineno or 0) + 1, (statement.end_lineno or 0) + 1
                edits = [Edit(starts[statement.lineno], starts[first.lineno], opening)]
                edits.append(Edit(starts[after], starts[end]))
                if text.of(first).startswith("elif"):
                    edits.append(Edit(text.begin(first), text.begin(first) + len("el")))
                # Only the block's own columns go, so that blocks inside it can be unwrapped as well.
                for line in range(first.lineno, after):
                    if text.source.startswith(b" " * first.col_offset, starts[line]):
                        edits.append(
                            Edit(starts[line] + statement.col_offset, starts[line] + first.col_offset)
                        )
                yield dead.along_with([edit for edit in edits if edit.begin < edit.end], statement)
            if isinstance(statement, ast.If) and statement.orelse:
                after, end = (statement.body[-1].end_lineno or 0) + 1, (statement.end_lineno or 0) + 1
                yield dead.along_with([Edit(starts[after], starts[end])], statement)
