"""Drops a parameter that is unused, or whose uses can take a constant or another parameter.

def kernel(p, n, BLOCK: tl.constexpr): f(p, BLOCK)   ->   def kernel(p): f(p, 64)
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..dead_code import DeadCode
from ..text import Candidate, Edit, Text, names_in


def without_parameter(text: Text, function: ast.FunctionDef, index: int) -> list[Edit]:
    parameters = function.args.args
    name = parameters[index].arg
    defaults = dict(zip(reversed(parameters), reversed(function.args.defaults)))
    given: list[ast.AST] = [each for each in text.entries() if each.arg == name and function is text.kernel]
    for call in text.calls_of(function):
        given += call.args[index : index + 1] + [each for each in call.keywords if each.arg == name]
    return [text.erase_item(parameters[index], defaults.get(parameters[index])), *map(text.erase_item, given)]


def substitutes(text: Text, function: ast.FunctionDef, name: str, uses: list[ast.Name]) -> list[str]:
    if function is not text.kernel:
        return [text.types[use].literal for use in uses[:1] if use in text.types and text.types[use].literal]
    if constants := [text.of(each.value) for each in text.entries("constexprs") if each.arg == name]:
        return constants
    types = {each.arg or "": text.of(each.value) for each in text.entries("signature")}
    is_pointer = "*" in types.get(name, "")
    earlier = [
        other for other in list(types)[: list(types).index(name)] if ("*" in types[other]) == is_pointer
    ]
    earlier.sort(key=lambda other: types[other] != types[name])
    return ([] if is_pointer else ["1"]) + [each for each in earlier if "constexpr" not in types[each]][:2]


def candidates(text: Text, dead: DeadCode) -> Iterator[Candidate]:
    described = {each.arg for each in text.entries("signature")}
    for function in text.functions:
        for index, parameter in enumerate(function.args.args):
            edits = without_parameter(text, function, index)
            uses = [name for name in names_in(function, ast.expr_context) if name.id == parameter.arg]
            if not uses:
                yield dead.along_with(edits, function)
            elif function is not text.kernel or parameter.arg in described:
                for value in substitutes(text, function, parameter.arg, uses):
                    spelt = f"({value})" if value.startswith("-") else value
                    yield edits + [text.replace(use, spelt) for use in uses]
