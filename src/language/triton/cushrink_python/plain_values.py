"""Expressions of a given type that need nothing but a function's parameters."""

from __future__ import annotations

import ast

from .text import Text, Type, names_in


def parameter_types(text: Text, function: ast.FunctionDef) -> dict[str, Type]:
    """Of those that are read."""
    parameters = {each.arg for each in function.args.args}
    read = sorted((name for name in names_in(function) if name.id in parameters), key=text.begin)
    return {name.id: text.types[name] for name in reversed(read) if name in text.types}


def offsets_of(shape: tuple[int, ...]) -> list[str]:
    """Integers of this shape: all alike, and all counting up."""
    ranges = [f"tl.arange(0, {size})" for size in shape]
    if len(shape) == 1:
        return ranges
    spread = [
        each + "[" + ", ".join(":" if other == axis else "None" for other in range(len(shape))) + "]"
        for axis, each in enumerate(ranges)
        if shape[axis] > 1
    ]
    return [f"tl.zeros({shape}, tl.int32)", *([" + ".join(spread)] if spread else [])]


def addresses_of(pointer: str, shape: tuple[int, ...]) -> list[str]:
    return [f"{pointer} + {offsets}" for offsets in offsets_of(shape)] if shape else [pointer]


def plain_values(wanted: Type, parameters: dict[str, Type]) -> list[str]:
    """From constants, which the compiler folds away, to loads, of which it knows nothing."""
    if wanted.literal:
        return [wanted.literal]
    pointers = [name for name, found in parameters.items() if found == Type(wanted.element, (), True)]
    addresses = [address for pointer in pointers[-1:] for address in addresses_of(pointer, wanted.shape)]
    if wanted.is_pointer:
        return addresses
    loads = [f"tl.load({address})" for address in addresses]
    element = f"tl.{wanted.element}"
    if not wanted.shape:
        return ["1.0" if "float" in element else "1", *loads]
    values = ["1", f"tl.zeros({wanted.shape}, {element})", f"tl.full({wanted.shape}, 1, {element})"]
    counting = offsets_of(wanted.shape)[-1]
    return [*values, counting if element == "tl.int32" else f"({counting}).to({element})", *loads]
