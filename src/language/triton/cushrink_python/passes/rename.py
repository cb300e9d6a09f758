"""Gives plain names to functions, constants and variables.

def streaming_norm(x_ptr, width)   ->   def kernel(a, b)
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import count

from ..dead_code import DeadCode
from ..text import Candidate, Edit, Text, locals_of, names_in


def plain_names(letters: str, text: Text) -> Iterator[str]:
    names = (letter + (str(number) if number > 1 else "") for number in count(1) for letter in letters)
    return (name for name in names if name not in text.avoided_names)


def at_start(text: Text, node: ast.AST, old: str, new: str) -> Edit:
    return Edit(text.begin(node), text.begin(node) + len(old.encode()), new)


def candidates(text: Text, dead: DeadCode) -> Iterator[Candidate]:
    helpers = plain_names("fgh", text)
    for function in text.functions:
        names = dict(zip(locals_of(function), plain_names("abcdeijkmnpqrstuvwxyz", text)))
        keywords = text.entries() if function is text.kernel else []
        keywords += [each for call in text.calls_of(function) for each in call.keywords]
        named: list[ast.arg | ast.keyword] = [*function.args.args, *keywords]
        places = [(each.id, each) for each in names_in(function, ast.expr_context)]
        # A saved launch knows the kernel's parameters by name, so they may have to stay when the rest goes.
        parameters = {each.arg for each in function.args.args}
        for group in (names.keys() - parameters, parameters):
            edits = [
                at_start(text, node, name, names[name])
                for name, node in [*places, *((each.arg or "", each) for each in named)]
                if name in group
            ]
            if edits:
                yield edits
        if function.col_offset == 0:
            new = "kernel" if function is text.kernel else next(helpers)
            uses = [each for each in names_in(text.tree) if each.id == function.name]
            at = text.source.index(function.name.encode(), text.begin(function) + len("def"))
            yield [
                Edit(at, at + len(function.name.encode()), new),
                *(text.replace(each, new) for each in uses),
            ]
