"""Drops masks, options and other arguments that may be left out.

tl.load(p, mask=live, other=0.0)   ->   tl.load(p)
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..dead_code import DeadCode
from ..text import Candidate, Text


def candidates(text: Text, dead: DeadCode) -> Iterator[Candidate]:
    kept = {*text.entries("signature"), *text.entries("constexprs")}
    kept |= {
        each for each in text.description.keywords if each.arg != "attrs" and text.entries(each.arg or "")
    }
    for call in ast.walk(text.tree):
        if not isinstance(call, ast.Call) or text.of(call.func) == "GPUTarget":
            continue
        keywords = [
            each for each in call.keywords if each not in kept and each.arg not in ("signature", "target")
        ]
        choices: list[list[ast.AST]] = [[each] for each in keywords]
        # A load's `other` cannot stay without its mask, and either may be given by position.
        for count in range(1, len(call.args) + (len(keywords) > 1)):
            choices.append([*call.args[count:], *keywords])
        for choice in choices:
            yield dead.along_with([text.erase_item(each) for each in choice], call)
