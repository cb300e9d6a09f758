"""Puts the body of a helper in the place of its only call.

def f(a): b = a * 2; return b + 1 ... y = f(x)   ->   a = x; b = a * 2; y = b + 1
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..dead_code import DeadCode
from ..text import Candidate, Edit, Text, locals_of, names_in


def arguments_of(call: ast.Call, helper: ast.FunctionDef) -> dict[str, ast.expr]:
    names = [each.arg for each in helper.args.args]
    given = dict(zip(reversed(names), reversed(helper.args.defaults)))
    return {**given, **dict(zip(names, call.args)), **{each.arg or "": each.value for each in call.keywords}}


def inlined(text: Text, helper: ast.FunctionDef, call: ast.Call, taken: set[str]) -> Candidate:
    statement = text.statement_of(call)
    result = helper.body[-1].value if isinstance(helper.body[-1], ast.Return) else None
    body = helper.body[:-1] if isinstance(helper.body[-1], ast.Return) else helper.body
    indent = " " * statement.col_offset
    names = {}
    for name in locals_of(helper):
        names[name] = next(
            each for count in range(len(taken) + 1) if (each := name + "_" * count) not in taken
        )
        taken.add(names[name])

    def renamed(node: ast.AST) -> str:
        source, begin = text.source[text.begin(node) : text.end(node)], text.begin(node)
        for name in sorted(names_in(node, ast.expr_context), key=text.begin, reverse=True):
            new = names.get(name.id, name.id).encode()
            source = source[: text.begin(name) - begin] + new + source[text.end(name) - begin :]
        return source.decode().replace("\n" + " " * helper.body[0].col_offset, "\n" + indent)

    lines = []
    for name, value in arguments_of(call, helper).items():
        annotation = ": tl.constexpr" if value in text.types and text.types[value].literal else ""
        lines.append(f"{names.get(name, name)}{annotation} = {ast.unparse(value)}\n{indent}")
    at = text.begin(statement)
    value_text = renamed(result) if result else "None"
    edits = [text.replace(call, f"({value_text})")._replace(copied_from=text.begin(result or call))]
    between = [renamed(each) + "\n" + indent for each in body]
    opening = Edit(at, at, "".join(lines + between), copied_from=text.begin(body[0]) if body else None)
    return [*edits, opening, text.erase(helper)]


def candidates(text: Text, dead: DeadCode) -> Iterator[Candidate]:
    taken = {name.id for name in names_in(text.kernel, ast.expr_context)} | {
        each.name for each in text.functions
    }
    for helper in text.functions:
        calls = text.calls_of(helper)
        uses = [name for name in names_in(text.tree) if name.id == helper.name]
        returns = [node for node in ast.walk(helper) if isinstance(node, ast.Return)]
        # One level at a time, from the kernel down.
        is_inlined = len(calls) == len(uses) == 1 and text.kernel in text.around(calls[0])
        if is_inlined and all(each is helper.body[-1] for each in returns):
            yield inlined(text, helper, calls[0], taken)
