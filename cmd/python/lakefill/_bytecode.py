"""Reads a function's compiled code."""

from __future__ import annotations

import dis
import types
from collections.abc import Iterator

# The instructions that depend on a function's layout, or on whether its imports are in the same cell.
INCIDENTAL = {"NOP", "EXTENDED_ARG", "RESUME", "PRECALL", "PUSH_NULL", "NOT_TAKEN"}
SYNONYMS = {"LOAD_METHOD": "LOAD_ATTR", "CALL_METHOD": "CALL_FUNCTION"}

# The methods by which a list, a set or a dict is changed.
CHANGING_METHODS = {"append", "appendleft", "add", "extend", "insert", "update", "setdefault", "pop", "remove", "clear"}


def nested_code(code: types.CodeType) -> Iterator[types.CodeType]:
    """Gives the code, and that of the lambdas, comprehensions and functions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from nested_code(constant)


def instructions_of(code: types.CodeType) -> list[tuple[str, object]]:
    """Gives each operation with its argument. That of a jump is the position of its target in the list."""
    positions: dict[int, int] = {}
    kept: list[dis.Instruction] = []
    for step in dis.get_instructions(code):
        positions[step.offset] = len(kept)
        if step.opname not in INCIDENTAL:
            kept.append(step)

    instructions: list[tuple[str, object]] = []
    for step in kept:
        argument = step.argval
        if step.opcode in dis.hasjrel or step.opcode in dis.hasjabs:
            argument = positions[argument]
        if step.opname == "KW_NAMES" and step.arg is not None:  # which dis does not look up
            argument = code.co_consts[step.arg]
        instructions.append((SYNONYMS.get(step.opname, step.opname), argument))
    return instructions


def changed_names(code: types.CodeType) -> set[str]:
    """Names the variables from outside a function that it assigns to, or whose items it changes."""
    changed = set()
    for inner in nested_code(code):
        instructions = instructions_of(inner)
        for at, (operation, name) in enumerate(instructions):
            is_assigned = operation in ("STORE_GLOBAL", "STORE_DEREF")
            is_loaded = operation in ("LOAD_GLOBAL", "LOAD_DEREF")
            if is_assigned or (is_loaded and _changes_it(instructions[at + 1 : at + 8])):
                changed.add(str(name))
    return changed


def _changes_it(following: list[tuple[str, object]]) -> bool:
    """Takes the instructions after a variable is loaded, and finds x.append(...), x[key] = ... and x[key] += ..."""
    if len(following) < 2:
        return False
    operation, argument = following[0]
    if operation == "LOAD_ATTR":
        return argument in CHANGING_METHODS
    after_key = next((step for step in following[1:] if step[0] != "LOAD_ATTR"), ("", None))
    sets_item = after_key[0] in ("STORE_SUBSCR", "DUP_TOP_TWO") or after_key == ("COPY", 2)
    return operation.startswith("LOAD_") and sets_item
