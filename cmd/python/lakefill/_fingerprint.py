"""Sums up a function, and the code and values that it uses, so that one run is not built by two versions of it.

It reads the compiled code, since a cell may have no source, and a module's file may have been edited since its import.
So comments, layout and the cell's number make no difference, and another kernel gets the same digest.
"""

from __future__ import annotations

import argparse
import contextlib
import dis
import enum
import functools
import hashlib
import importlib.util
import io
import json
import re
import sys
import sysconfig
import types
import uuid
from collections import deque
from collections.abc import Iterable, Iterator
from datetime import date, time, timedelta, tzinfo
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePath
from typing import Any

from lakefill._bytecode import changed_names, instructions_of, nested_code

# The values that their own text describes in full.
PLAIN = (
    *(types.NoneType, bool, int, float, complex, bytes, bytearray, range, slice, Decimal, Fraction),
    *(date, time, timedelta, tzinfo, PurePath, uuid.UUID),
)
LIBRARY_FOLDERS = {"site-packages", "dist-packages", "pyspark.zip", "py4j"}
# The numbers by which Spark tells expressions apart, which differ from kernel to kernel.
EXPRESSION_IDS = re.compile(r"#\d+L?|(?<=\b[xyz])_\d+\b|\$?\$Lambda[\w$/@.]*|@[0-9a-f]{6,8}\b")


def fingerprint(function: object) -> dict[str, object]:
    """Gives the digest, with the strings and attribute names that were met, in which the program looks for hints."""
    walk = _Walk(own_package=str(getattr(getattr(function, "func", function), "__module__", "")).partition(".")[0])
    return {"digest": walk.digest(function), "texts": sorted(walk.texts), "attributes": sorted(walk.attributes)}


def is_library_file(path: str) -> bool:
    """Reports whether a file is Python's own, or of an installed package."""
    is_installed = not LIBRARY_FOLDERS.isdisjoint(Path(path).parts)
    return is_installed or path.startswith((sysconfig.get_path("stdlib"), "<frozen", "/databricks/"))


class _Walk:
    """Follows the user's own code. It takes only the names of a library's, and the type of an object it cannot read."""

    def __init__(self, own_package: str) -> None:
        self.texts: set[str] = set()
        self.attributes: set[str] = set()
        self._own_package = own_package  # the job's, which counts as the user's even if it is installed
        self._seen: dict[int, tuple[object, str]] = {}  # by id; the object is kept so that its id is not used again

    def digest(self, value: object) -> str:
        if id(value) in self._seen:
            return self._seen[id(value)][1]
        self._seen[id(value)] = (value, "itself")
        parts = [type(value).__qualname__, *self._parts(value)]
        digest = hashlib.sha256(json.dumps(parts).encode()).hexdigest()
        self._seen[id(value)] = (value, digest)
        return digest

    def _each(self, values: Iterable[object]) -> list[str]:
        return [self.digest(value) for value in values]

    def _parts(self, value: object) -> Iterable[str]:
        if isinstance(value, enum.Enum):
            return [value.name, self.digest(value.value)]
        if isinstance(value, str):
            self.texts.add(value)
            return [value]
        if isinstance(value, PLAIN):
            return [re.sub(r" at 0x\w+", "", repr(value))]
        if isinstance(value, re.Pattern):
            return self._each([value.pattern, value.flags])
        if isinstance(value, dict | types.MappingProxyType):
            return self._each(list(value.items()))
        if isinstance(value, list | tuple | deque):
            return self._each(value)
        if isinstance(value, set | frozenset):
            return sorted(self._each(value))
        if isinstance(value, types.FunctionType):
            return self._parts_of_function(value)
        if isinstance(value, types.MethodType):
            return self._each([value.__func__, value.__self__])
        if isinstance(value, functools.partial):
            return self._each([value.func, value.args, value.keywords])
        if isinstance(value, staticmethod | classmethod):
            return self._each([value.__func__])
        if isinstance(value, property):
            return self._each([value.fget])
        if isinstance(value, functools.cached_property):
            return self._each([value.func])
        if isinstance(value, types.ModuleType | types.BuiltinFunctionType):
            return [value.__name__]
        if isinstance(value, type):
            return self._parts_of_class(value)
        return self._parts_of_object(value)

    def _is_users(self, module: str, file: str | None) -> bool:
        if module == "__main__" or (module and module.partition(".")[0] == self._own_package):
            return True
        return file is not None and not is_library_file(file) and not module.startswith("pyspark.")

    def _is_users_class(self, kind: type) -> bool:
        module = sys.modules.get(kind.__module__)
        if module is None:  # it was made by exec, or its module has been unloaded
            return True
        return self._is_users(kind.__module__, getattr(module, "__file__", None))

    def _parts_of_function(self, function: types.FunctionType) -> Iterator[str]:
        code = function.__code__
        if not self._is_users(str(function.__globals__.get("__name__")), code.co_filename):
            # A library's wrapper, such as a UDF or a decorator, holds the user's function.
            yield function.__qualname__
            yield from self._each(vars(function).get(name) for name in ("func", "returnType", "__wrapped__"))
            return

        yield from self._parts_of_code(code)
        yield from self._each([function.__defaults__, function.__kwdefaults__])
        used = _variables_of(function)
        attributes = sorted({name for inner in nested_code(code) for name in inner.co_names})
        self.attributes.update(attributes)
        # What the function changes is its state, such as a cache or a list of calls, and no part of its version.
        for name in changed_names(code) & used.keys():
            state = used.pop(name)
            if isinstance(state, dict | list | set | deque):
                self._seen[id(state)] = (state, "state")
        for name, value in sorted(used.items()):
            yield name
            yield self.digest(value)
            if isinstance(value, types.ModuleType):
                yield from self._parts_of_module(value, attributes, within=())

    def _parts_of_code(self, code: types.CodeType) -> Iterator[str]:
        yield repr(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
        yield getattr(code, "co_exceptiontable", b"").hex()
        for operation, argument in instructions_of(code):
            yield operation
            if isinstance(argument, types.CodeType):
                yield from self._parts_of_code(argument)
            elif operation == "LOAD_CONST":
                yield self.digest(argument)
            else:
                yield repr(argument)
            if operation == "IMPORT_NAME":
                yield from self._parts_of_import(str(argument))

    def _parts_of_module(self, module: types.ModuleType, names: list[str], within: tuple[str, ...]) -> Iterator[str]:
        """Follows the members of a user's module that have one of these names."""
        members = vars(module)
        place = members.get("__file__") or next(iter(members.get("__path__", [])), None)
        if module.__name__ in within or not self._is_users(module.__name__, place):
            return
        for name in names:
            if name in members:
                yield self.digest(members[name])
                if isinstance(members[name], types.ModuleType):
                    yield from self._parts_of_module(members[name], names, (*within, module.__name__))

    def _parts_of_import(self, name: str) -> Iterator[str]:
        """Takes the file of a user's module that a function imports as it runs, since it may not be loaded yet."""
        with contextlib.suppress(ImportError, ValueError, OSError):
            package = importlib.util.find_spec(name.partition(".")[0])
            if package is None or not self._is_users(package.name, package.origin):
                return
            found = importlib.util.find_spec(name)
            if found is not None and found.has_location and found.origin:
                yield hashlib.sha256(Path(found.origin).read_bytes()).hexdigest()

    def _parts_of_class(self, kind: type) -> Iterator[str]:
        yield kind.__qualname__
        if self._is_users_class(kind):
            yield from self._each(kind.__bases__)
            yield from self._each((name, member) for name, member in vars(kind).items() if _is_member(name, member))

    def _parts_of_object(self, value: Any) -> Iterable[str]:  # noqa: ANN401 - its class is known only by name
        kind = type(value)
        if self._is_users_class(kind) or isinstance(value, types.SimpleNamespace | argparse.Namespace):
            slots = [getattr(value, name, None) for name in getattr(kind, "__slots__", ())]
            return self._each([kind, dict(getattr(value, "__dict__", {})), slots])
        families = {(base.__module__.partition(".")[0], base.__name__) for base in kind.__mro__}
        if ("pyspark", "DataFrame") in families:
            return [self.digest(EXPRESSION_IDS.sub("", _plan_of(value)))]
        if ("pyspark", "Column") in families:
            return [EXPRESSION_IDS.sub("", repr(value))]
        if ("pyspark", "DataType") in families:
            return [value.json()]
        if ("pyspark", "UserDefinedFunction") in families:
            return self._each([value.func, value.returnType])
        if ("pyspark", "Broadcast") in families:
            return self._each([value.value])
        if ("pandas", "NDFrame") in families:
            return [value.to_csv()]
        if ("numpy", "ndarray") in families or ("numpy", "generic") in families:
            return self._each([value.tolist()])
        if ("functools", "_lru_cache_wrapper") in families:
            return self._each([value.__wrapped__])
        return []


def _is_member(name: str, member: object) -> bool:
    """Leaves out what Python notes in a class for itself, some of it only once the class has been used."""
    return not name.startswith(("__", "_abc_")) or isinstance(member, types.FunctionType)


def _variables_of(function: types.FunctionType) -> dict[str, object]:
    """Gives the globals and the variables of enclosing functions that a function reads, by name."""
    used: dict[str, object] = {}
    for code in nested_code(function.__code__):
        for step in dis.get_instructions(code):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in function.__globals__:
                used[step.argval] = function.__globals__[step.argval]
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # it has no value yet
            used[name] = cell.cell_contents
    return used


def _plan_of(frame: Any) -> str:  # noqa: ANN401 - PySpark may not be installed
    """Gives a DataFrame's plan as it was analysed. The later stages depend on the cluster and the data."""
    printed = io.StringIO()
    with contextlib.suppress(Exception), contextlib.redirect_stdout(printed):  # using it reports any trouble
        frame.explain(extended=True)
    _, _, analysed = printed.getvalue().partition("== Analyzed Logical Plan ==")
    return analysed.partition("== Optimized Logical Plan ==")[0]
