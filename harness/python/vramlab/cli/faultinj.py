"""Reads faultinj's JSON as fault rules. docs/reference/run.md says where the two tools differ."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from vramlab.errors import VramlabError, did_you_mean
from vramlab.machine import native

_LARGEST_FILE = 1 << 20
_SECTIONS = {"cudaDriverFaults": "cu[A-Z]", "cudaRuntimeFaults": "cuda[A-Z]"}
_TOP_KEYS = ("logLevel", "dynamic", "seed", *_SECTIONS)
_DEFAULTS = {"injectionType": 2, "substituteReturnCode": 0, "percent": 0, "interceptionCount": None}
_ERROR_OF_TYPE = {0: "launch_failed", 1: "assert"}  # what a kernel that traps, or asserts, leaves
_IDLE_RULE = f"*:nth={2**64 - 1}"  # it never fires, so that the run is not taken for a test


class Faults(NamedTuple):
    rules: tuple[str, ...]
    seed: str | None
    warnings: list[str]


def _object(value: object, where: str, keys: tuple[str, ...] = ()) -> dict[str, object]:
    if not isinstance(value, dict):
        raise VramlabError(f"{where} must be an object, in braces")
    for key in value if keys else ():
        # An unknown key is a comment, unless it looks like a slip that would cost a fault.
        if key not in keys and (hint := did_you_mean(key, keys, cutoff=0.8)):
            raise VramlabError(f"{where} has the unknown key '{key[:80]}'{hint}")
    return value


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """JSON keeps the last of two equal keys, which would drop the first one's faults."""
    fields: dict[str, object] = {}
    for key, value in pairs:
        if key in fields and (key in _DEFAULTS or isinstance(value, dict)):
            raise VramlabError(f"the key '{key[:80]}' is there twice; keep one")
        fields[key] = value
    return fields


def _whole(value: object, where: str) -> int:
    if not re.fullmatch(r"\s*-?[0-9]{1,19}(\.0*)?\s*", text := str(value)):
        raise VramlabError(f"{where} must be a whole number, not {json.dumps(value)[:80]}")
    return int(text.partition(".")[0])


def _keys(rule: object, where: str, warnings: list[str]) -> list[str] | None:
    """None for a rule that injects nothing."""
    written = _object(rule, where, tuple(_DEFAULTS))
    given = _DEFAULTS | written
    kind, code, percent = (_whole(given[key], f"{where}.{key}") for key in list(_DEFAULTS)[:3])
    count = given["interceptionCount"]
    count = None if count is None else _whole(count, f"{where}.interceptionCount")
    if kind not in (0, 1, 2):
        raise VramlabError(f"{where}.injectionType must be 0, 1 or 2, not {kind}")
    if written.keys() & _DEFAULTS.keys() and "percent" not in written:
        raise VramlabError(f"{where} has no percent, so it would never fire; add one, such as 100")
    if percent <= 0 or (count is not None and count <= 0):
        return None
    if kind == 2 and not code:
        warnings.append(f"{where} substitutes success, which is no fault, so it was left out")
        return None
    keys = [f"error={code}"] if kind == 2 else [f"error={_ERROR_OF_TYPE[kind]}", "sticky"]
    keys += [f"p={percent / 100}"] if percent < 100 else []
    return keys + ([f"count={count}"] if count else [])


def _driver_glob(name: str) -> str:
    return name if "_" in name else f"{name}?(_v[0-9])"


def _everything_but(names: list[str], of_driver: bool) -> tuple[str, list[str]]:
    """The point and keys for `*`, from which a function that has its own rule is shielded."""
    if of_driver:
        return "*", [f"call=!({'|'.join(map(_driver_glob, names))})"] if names else []
    shielded = set()
    for name in names:
        try:
            shielded.update(native.points_named(name))
        except VramlabError:
            continue  # it is never failed anyway
    return "+".join(
        p for p in native.points_named("*") if p not in shielded
    ) if shielded else "*", []


def _section(name: str, selectors: dict[str, object], warnings: list[str]) -> list[str]:
    rules, of_driver = [], name == "cudaDriverFaults"
    for selector, rule in sorted(selectors.items()):  # a rule's place decides its random choices
        where = f"{name}.{selector[:80]}"
        if selector.strip().isdecimal():
            raise VramlabError(
                f"{where}: CUPTI's callback ids are not known here; name the function"
            )
        if selector != "*" and not re.fullmatch(_SECTIONS[name] + r"\w*", selector, re.ASCII):
            kind = "driver" if of_driver else "runtime"
            raise VramlabError(f"{where}: a selector here is * or the name of a {kind} function")
        if (keys := _keys(rule, where, warnings)) is None:
            continue
        if selector == "*":
            point, only = _everything_but([other for other in selectors if other != "*"], of_driver)
        else:
            try:
                native.points_named(selector)
            except VramlabError as error:
                raise VramlabError(f"{where} is not a call that can be failed: {error}") from error
            point, only = selector, [f"call={_driver_glob(selector)}"] if of_driver else []
        rules.append(f"{point}:{','.join(only + keys)}")
    return rules


def parse(content: bytes) -> Faults:
    if len(content) > _LARGEST_FILE:
        raise VramlabError("it is over 1 MiB, which is too large for a list of rules")
    try:
        document = _object(
            json.loads(content, object_pairs_hook=_without_repeats), "the file", _TOP_KEYS
        )
    except RecursionError:
        raise VramlabError("it is nested too deeply; a rule lies three levels down") from None
    except ValueError as error:
        raise VramlabError(f"it is not JSON: {error}") from error
    for key, value in document.items():
        rows = value.values() if isinstance(value, dict) and key not in _SECTIONS else ()
        if any(isinstance(row, dict) and "percent" in row for row in rows):
            raise VramlabError(f"'{key[:80]}' holds rules; name it {' or '.join(_SECTIONS)}")
    warnings = (
        ["dynamic is ignored: the file is read once"]
        if document.get("dynamic") in (True, "true")
        else []
    )
    rules = [
        rule
        for name in _SECTIONS
        for rule in _section(name, _object(document.get(name, {}), name), warnings)
    ]
    written = [
        rule for name in _SECTIONS for rule in _object(document.get(name, {}), name).values()
    ]
    if not rules and not any(isinstance(one, dict) and one.get("percent") == 0 for one in written):
        raise VramlabError(
            "it injects nothing; a rule needs a percent above 0 and, with injectionType 2, a "
            "substituteReturnCode such as 2"
        )
    if not rules:  # as in faultinj's own example, whose percents its users raise
        rules = [_IDLE_RULE]
        warnings.append("it injects nothing; raise a rule's percent above 0")
    seed = str(_whole(document["seed"], "seed") % 2**64) if "seed" in document else None
    return Faults(tuple(rules), seed, warnings)


def read(path: Path) -> Faults:
    try:
        with path.open("rb") as file:
            faults = parse(file.read(_LARGEST_FILE + 1))
    except OSError as error:
        raise VramlabError(f"cannot read faultinj's file {path}: {error.strerror}") from error
    except VramlabError as error:
        raise VramlabError(f"{path}: {error}") from error
    return faults._replace(warnings=[f"{path}: {warning}" for warning in faults.warnings])
