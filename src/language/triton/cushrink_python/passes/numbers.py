"""Lowers block sizes and other numbers, each wherever it stands.

tl.zeros((128, 64), tl.float32) + 0.044715   ->   tl.zeros((16, 2), tl.float32) + 1.0
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..dead_code import DeadCode
from ..text import KNOB_MARK, Candidate, Text

# The least size of a dot's operands.
TILE = 16


def candidates(text: Text, dead: DeadCode) -> Iterator[Candidate]:
    # A slow compile would make up for a lower size with a higher count.
    if KNOB_MARK.encode() in text.source:
        return
    places: dict[str, list[ast.Constant]] = {}
    for holder in [*text.functions, *text.entries("constexprs")]:
        for node in ast.walk(holder):
            if isinstance(node, ast.Constant) and type(node.value) in (int, float):
                places.setdefault(repr(node.value), []).append(node)
    for nodes in places.values():
        value = nodes[0].value
        lower: list[float] = [] if value in (0, 1) else [1.0]
        if isinstance(value, int):
            lower = sorted(each for each in {2, TILE, value // 2} if 1 < each < value)
        for each in lower:
            yield [text.replace(node, repr(each)) for node in nodes]
