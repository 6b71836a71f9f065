"""Checks JSON that was read from a file against one of the types of this package."""

import functools
import math
import types
from typing import Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

_NAMES = {
    int: "a whole number",
    float: "a number",
    str: "a text",
    bool: "true or false",
    type(None): "null",
    list: "a list",
    dict: "an object",
}
_LARGEST_NUMBER = 1 << 80  # far above any sum of 64-bit sizes, and still a float

Problem = tuple[str, str]  # a field's path, and what is wrong with it

_hints = functools.cache(get_type_hints)


def _container(expected: object) -> object:
    return dict if is_typeddict(expected) else get_origin(expected) or expected


def _is_instance(value: object, expected: object) -> bool:
    """Of the outermost type alone. A kind of result is told by its `kind`."""
    if get_origin(expected) is Literal:
        return value in get_args(expected)
    if expected in (int, float) and type(value) is int:
        return abs(value) < _LARGEST_NUMBER
    if isinstance(value, float):
        return expected is float and math.isfinite(value)
    if isinstance(value, dict) and is_typeddict(expected):
        tag = _hints(expected).get("kind")
        return get_origin(tag) is not Literal or value.get("kind") in get_args(tag)
    return type(value) is _container(expected)


def _name(expected: object) -> str:
    if get_origin(expected) is Literal:
        return " or ".join(map(repr, get_args(expected)))
    return next(name for known, name in _NAMES.items() if known is _container(expected))


def _problem(value: object, expected: object) -> Problem | None:
    is_union = get_origin(expected) in (Union, types.UnionType)
    choices = get_args(expected) if is_union else (expected,)
    chosen = next((one for one in choices if _is_instance(value, one)), None)
    if chosen is None:
        return "", f"is not {' or '.join(dict.fromkeys(map(_name, choices)))}"
    if isinstance(value, list):
        (of_item,) = get_args(chosen)
        if of_item is str and set(map(type, value)) <= {str}:  # each capture has hundreds
            return None
        for index, item in enumerate(value):
            if found := _problem(item, of_item):
                return f"[{index}]{found[0]}", found[1]
    elif isinstance(value, dict):
        if is_typeddict(chosen):
            fields = _hints(chosen)
            if missing := chosen.__required_keys__ - value.keys():
                return f".{min(missing)}", "is missing"
        else:
            fields = dict.fromkeys(value, get_args(chosen)[1])
        for name, item in value.items():
            if name in fields and (found := _problem(item, fields[name])):
                return f".{name[:80]}{found[0]}", found[1]
    return None


def bad_field(value: object, expected: object) -> str | None:
    """Names the first field that does not fit. Fields that the type does not know are allowed."""
    found = _problem(value, expected)
    return f"'{found[0].removeprefix('.')}' {found[1]}" if found else None
