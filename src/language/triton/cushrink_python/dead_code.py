"""What an edit leaves unused: assignments, helpers, constants and imports."""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

from .text import Candidate, Edit, Text, locals_of, names_in

ASSIGNMENTS = (ast.Assign, ast.AugAssign, ast.AnnAssign)
WORD = re.compile(r"(?<![\w.])[^\W\d]\w*")


class Definition(NamedTuple):
    statement: ast.stmt
    begin: int
    # No definition that lies further back can reach the read.
    hides_others: bool


def names_defined_by(statement: ast.stmt) -> list[str]:
    if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
        return [statement.name]
    if isinstance(statement, (ast.Import, ast.ImportFrom)):
        return [
            each.asname or each.name.split(".")[0] for each in statement.names if each.name != "annotations"
        ]
    return [name.id for name in names_in(statement, ast.Store)] if isinstance(statement, ASSIGNMENTS) else []


class DeadCode:
    def __init__(self, text: Text) -> None:
        self.text = text
        self.locals = {function: set(locals_of(function)) for function in text.functions}
        self.definitions: dict[tuple[ast.AST | None, str], list[ast.stmt]] = {}
        scopes: list[tuple[ast.AST | None, list[ast.stmt]]] = [(None, text.tree.body)]
        for scope, statements in scopes + [(each, text.statements(each)) for each in text.functions]:
            for statement in statements:
                for defined in names_defined_by(statement):
                    self.definitions.setdefault((scope, defined), []).append(statement)
        self.removable = {statement for found in self.definitions.values() for statement in found}
        # Each read matters only if the innermost removable statement around it stays; None always does.
        self.reads: dict[ast.AST | None, list[tuple[int, list[Definition]]]] = {}
        updated = [node.target for node in ast.walk(text.tree) if isinstance(node, ast.AugAssign)]
        for name in names_in(text.tree) + [each for each in updated if isinstance(each, ast.Name)]:
            owner = next((each for each in text.around(name) if each in self.removable), None)
            self.reads.setdefault(owner, []).append((text.begin(name), self.reaching(name.id, name)))
        self.live = self.live_after([], [])

    def reaching(self, name: str, place: ast.AST) -> list[Definition]:
        """The statements whose value the name may have at this place, the nearest last."""
        text = self.text
        around = list(text.around(place))
        scope = next((each for each in around if name in self.locals.get(each, ())), None)  # type: ignore[call-overload]
        loops = [each for each in around if isinstance(each, (ast.For, ast.While))]
        start = text.begin(text.statement_of(place))
        earlier, later = [], []
        for statement in self.definitions.get((scope, name), []):
            begin = text.begin(statement)
            if scope is None or begin < start:
                hides = scope is not None and any(each in around for each in text.block_of(statement))
                earlier.append(Definition(statement, begin, hides))
            elif loops and begin < text.end(loops[-1]):
                later.append(Definition(statement, begin, False))
        return earlier + later

    def live_after(self, edits: list[Edit], new_reads: list[list[Definition]]) -> set[ast.stmt]:
        def is_gone(offset: int) -> bool:
            return any(edit.begin <= offset < edit.end for edit in edits)

        live: set[ast.stmt] = set()
        pending = new_reads + [found for at, found in self.reads.get(None, []) if not is_gone(at)]
        while pending:
            for statement, begin, hides_others in reversed(pending.pop()):
                if is_gone(begin):
                    continue
                if statement not in live:
                    live.add(statement)
                    pending += [found for at, found in self.reads.get(statement, []) if not is_gone(at)]
                if hides_others:
                    break
        return live

    def outermost(self, statements: set[ast.stmt]) -> list[ast.stmt]:
        text = self.text
        found = [each for each in statements if statements.isdisjoint(text.around(text.parents[each]))]
        return sorted(found, key=text.begin)

    def along_with(
        self, edits: list[Edit], place: ast.AST, erased: list[ast.stmt] | None = None
    ) -> Candidate:
        """The edits, whose texts are read at `place`; and the end of `erased` and of all that is then unused."""
        text = self.text
        erased = erased or []
        words = {word for edit in edits for word in WORD.findall(edit.text)}
        gone = edits + [text.erase(each) for each in erased]
        dead = self.live - self.live_after(gone, [self.reaching(word, place) for word in words])
        dead = {
            each
            for each in dead
            if not any(edit.begin < text.end(each) and text.begin(each) < edit.end for edit in edits)
        }
        statements = self.outermost(dead | set(erased))
        return edits + text.erase_all(sorted(statements, key=lambda each: each not in erased))
