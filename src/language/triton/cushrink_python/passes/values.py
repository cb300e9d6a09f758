"""Puts an earlier variable, or a plain value of the same shape and type, in the place of an expression.

y = tl.exp(tl.load(p + rows, mask=live))   ->   y = tl.zeros((64,), tl.float32)
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..dead_code import DeadCode
from ..plain_values import parameter_types, plain_values
from ..text import OPERATORS, Candidate, Text, Type, names_in

# In a longer text only whole values and arguments are tried, since most of it is about to go.
MOST_DETAILED_BYTES = 2500
MOST_VARIABLES = 2


def is_outermost(text: Text, node: ast.expr) -> bool:
    parent = text.parents[node]
    parent = text.parents[parent] if isinstance(parent, ast.keyword) else parent
    return isinstance(text.parents[parent] if isinstance(parent, ast.Call) else parent, ast.stmt)


def candidates(text: Text, dead: DeadCode) -> Iterator[Candidate]:
    for function in text.functions:
        parameters = parameter_types(text, function)
        # For each type, the variables that are seen to have it, and where each is first set.
        first_set = {
            name.id: name for name in sorted(names_in(function, ast.Store), key=text.begin, reverse=True)
        }
        variables: dict[Type, dict[str, int]] = {}
        for name in sorted(names_in(function), key=text.begin):
            if name in text.types and (name.id in parameters or name.id in first_set):
                at = 0 if name.id in parameters else text.end(text.statement_of(first_set[name.id]))
                variables.setdefault(text.types[name], {})[name.id] = at
        for node in text.expressions(function):
            wanted = text.types.get(node)
            if not wanted or isinstance(node, ast.Constant):
                continue
            if len(text.source) > MOST_DETAILED_BYTES and not is_outermost(text, node):
                continue
            known = variables.get(wanted, {})
            earlier = sorted(
                (name for name, at in known.items() if at <= text.begin(node)), key=known.__getitem__
            )
            for value in (
                plain_values(wanted, parameters) + earlier[: 0 if wanted.literal else MOST_VARIABLES]
            ):
                is_sum = not isinstance(
                    ast.parse(value, mode="eval").body, (ast.Call, ast.Name, ast.Constant)
                )
                spelt = f"({value})" if is_sum and isinstance(text.parents[node], OPERATORS) else value
                if value != text.of(node):
                    yield dead.along_with([text.replace(node, spelt)], node)
