"""Mutates JSON and pickles as trees. Changes to their bytes seldom get past the standard parser."""

import copy
import io
import json
import os
import pickle
import random
from collections.abc import Iterator
from typing import Any

from vramlab.traces import pickles

_ODD_VALUES: tuple[Any, ...] = (
    *(None, True, False, 0, 1, 2, -1, 1 << 31, 1 << 63, (1 << 64) - 1, 1 << 64, 10**400),
    *(0.5, 1e308, float("inf"), float("nan"), "", "0", "\0", "\n", "\ud800", "\udcff", "é<&"),
    *([], {}, [[]], [{}], [None], [1], ["a"], {"a": 1}),
)


def _places(holder: Any, depth: int = 0) -> Iterator[tuple[Any, Any]]:
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        yield holder, key
        if isinstance(value, dict | list) and depth < 8:
            yield from _places(value, depth + 1)


def _change(root: list[Any], chance: random.Random) -> None:
    places = list(_places(root))
    (holder, key), (donor, donor_key) = chance.choice(places), chance.choice(places)
    value, step = holder[key], chance.randrange(6)
    if step == 0 and holder is not root:
        del holder[key]
    elif step == 1 and isinstance(holder, list) and holder is not root:
        holder.insert(chance.randrange(len(holder)), copy.deepcopy(value))
    elif step == 2:
        kin = [one[at] for one, at in places if at == key or type(one[at]) is type(value)]
        holder[key] = copy.deepcopy(chance.choice(kin))
    elif step == 3 and isinstance(holder, dict) and isinstance(donor, dict):
        holder[donor_key] = copy.deepcopy(donor[donor_key])
    else:
        holder[key] = copy.deepcopy(chance.choice(_ODD_VALUES))


def _unpickled(data: bytes) -> Any:
    with os.fdopen(os.memfd_create("pickle"), "w+b", buffering=0) as file:
        file.write(data)
        return pickles.load(io.BufferedReader(file))


def mutated(form: str, data: bytes, chance: random.Random) -> bytes | None:
    """None if it is not of that form."""
    try:
        root = [json.loads(data) if form == "json" else _unpickled(data)]
        _change(root, chance)
        return json.dumps(root[0]).encode() if form == "json" else pickle.dumps(root[0], 4)
    except Exception:  # noqa: BLE001 (whatever damage raises)
        return None
