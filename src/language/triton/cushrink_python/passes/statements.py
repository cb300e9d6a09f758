"""Removes a statement, unless it gives a name its only value.

x += 1; tl.store(p, x)   ->   tl.store(p, x)
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..dead_code import ASSIGNMENTS, DeadCode, names_defined_by
from ..text import Candidate, Text


def candidates(text: Text, dead: DeadCode) -> Iterator[Candidate]:
    for function in text.functions:
        known = {each.arg for each in function.args.args}
        for statement in text.statements(function):
            names = set(names_defined_by(statement))
            is_needed = isinstance(statement, ASSIGNMENTS) and statement in dead.live and not names <= known
            known |= names
            if not is_needed and not isinstance(statement, ast.Pass):
                yield dead.along_with([], statement, [statement])
    # The settings of the environment.
    for statement in text.tree.body[:-2]:
        if statement not in dead.removable:
            yield dead.along_with([], statement, [statement])
