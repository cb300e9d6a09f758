"""Gives a slow compile a marked count, which its tests can raise.

x = tl.dot(x, x)   ->   for _ in tl.static_range(0B01): x = tl.dot(x, x)
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..dead_code import DeadCode
from ..text import KNOB_MARK, Candidate, Edit, Text

ONCE = f"tl.static_range({KNOB_MARK}1)"


def candidates(text: Text, dead: DeadCode) -> Iterator[Candidate]:
    for loop in ast.walk(text.tree):
        if isinstance(loop, ast.For) and "static_range" in text.of(loop.iter):
            yield [text.replace(loop.iter, ONCE)]
    first = text.kernel.body[0]
    starts = text.line_starts[first.lineno : (text.kernel.end_lineno or 0) + 1]
    heading = f"{' ' * first.col_offset}for _ in {ONCE}:\n"
    yield [Edit(at, at, (heading if at == starts[0] else "") + "    ") for at in starts]
