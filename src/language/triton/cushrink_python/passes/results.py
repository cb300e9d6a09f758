"""Stores a variable at once, in place of all that follows it.

x = tl.dot(a, b); y = f(x); tl.store(q, y)   ->   x = tl.dot(a, b); tl.store(p + ..., x)
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..dead_code import DeadCode
from ..plain_values import addresses_of, parameter_types
from ..text import Candidate, Edit, Text, names_in

# A loop may set many.
MOST_VARIABLES = 3


def candidates(text: Text, dead: DeadCode) -> Iterator[Candidate]:
    kernel = text.kernel
    pointers = [name for name, found in parameter_types(text, kernel).items() if found.is_pointer]
    reads = sorted((name for name in names_in(kernel) if name in text.types), key=text.begin)
    for statement in text.statements(kernel) if pointers else []:
        holders = [
            each for each in text.around(statement) if isinstance(each, ast.stmt) and each is not kernel
        ]
        later = [each for held in holders for each in text.block_of(held) if each.lineno > held.lineno]
        if not later or later[0] not in text.block_of(statement):
            continue
        stored = {name.id for name in names_in(statement, ast.Store)}
        types = {
            name.id: text.types[name] for name in reversed(reads) if text.begin(name) > text.end(statement)
        }
        names = [name for name in sorted(stored & types.keys()) if types[name].element]
        for name in [each for each in names if not types[each].is_pointer][:MOST_VARIABLES]:
            for address in addresses_of(pointers[0], types[name].shape):
                store = Edit(text.begin(later[0]), text.end(later[0]), f"tl.store({address}, {name})")
                yield dead.along_with([store], later[0], later[1:])
