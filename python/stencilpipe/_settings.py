"""Writes dicts as a pipeline file's text."""

import math
import numbers
import os
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .errors import InputError

WIDTH = 120


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\r", "\\r") + '"'


def name_text(name: object) -> str:
    is_plain = re.fullmatch(r"(?!(?i:true|false)$)[A-Za-z]\w*", str(name), re.ASCII)
    return str(name) if is_plain else quoted(str(name))


def number_text(number: Any, path: str) -> str:
    if not math.isfinite(abs(number)):
        raise InputError(f"{path}: expected a finite number, not {number}")
    if isinstance(number, numbers.Real):
        return str(number) if isinstance(number, numbers.Integral) else repr(float(number))
    return quoted(f"{float(number.real)!r} + {float(number.imag)!r}j")


def wrapped(opening: str, items: list[str], separator: str, closing: str, indent: str) -> str:
    line = f"{opening}{(separator + ' ').join(items)}{closing}"
    if len(indent) + len(line) < WIDTH - 20 and "\n" not in line:
        return line
    return f"{opening.strip()}\n{indent}  " + f"{separator}\n{indent}  ".join(items) + f"\n{indent}{closing.strip()}"


def members(group: Mapping[Any, Any], path: str, indent: str) -> list[str]:
    return [
        f"{name_text(name)} = {value_text(value, f'{path}{name}', indent)};"
        for name, value in group.items()
        if value is not None
    ]


def value_text(value: Any, path: str, indent: str = "") -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str | os.PathLike):
        return quoted(os.fsdecode(value))
    if isinstance(value, numbers.Complex):
        return number_text(value, path)
    if isinstance(value, Mapping):
        return wrapped("{ ", members(value, f"{path}.", indent + "  "), "", " }", indent)
    if isinstance(value, list | tuple | range):
        return wrapped("(", [value_text(item, path, indent + "  ") for item in value], ",", ")", indent)
    raise InputError(f"{path}: expected a number, a string, a list or a dict, not {type(value).__name__}")


def pipeline_text(settings: Mapping[str, Any]) -> str:
    return "".join(f"{line}\n" for line in members(settings, "", ""))


def with_inputs_moved(value: Any, move: Callable[[str], str], path: tuple[str, ...] = ()) -> Any:
    """A copy of the groups and lists, in which each file to read has another path."""
    if isinstance(value, Mapping):
        return {name: with_inputs_moved(item, move, (*path, name)) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [with_inputs_moved(item, move, path) for item in value]
    is_input = path[-1:] == ("file",) and (len(path) > 2 or path[0] == "mesh")
    return move(os.fsdecode(value)) if is_input and isinstance(value, str | os.PathLike) else value
