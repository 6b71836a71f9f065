"""HAMi's limit variables."""

import re
from collections.abc import Mapping

from vramlab.errors import VramlabError

_VARIABLE = "CUDA_DEVICE_MEMORY_LIMIT"
_DEVICES = 16
_SHIFTS = {"": 0, "k": 10, "m": 20, "g": 30}


def _read(environment: Mapping[str, str], name: str) -> str | None:
    text = environment.get(name, "")
    if not text or re.fullmatch("0+[kmgKMG]?", text):
        return None
    clean = re.fullmatch("([1-9][0-9]{0,19})([kmgKMG]?)", text)
    if not clean or int(clean[1]) << _SHIFTS[clean[2].lower()] >> 63:
        # It takes 4GB for 4 bytes, 1.5g for 1 GiB, 010m for 8 MiB, and a word for no limit.
        raise VramlabError(
            f"{name}={text[:80]}: HAMi would not read that as it is meant; write a whole number "
            "with at most one of k, m or g, as in 4g, or give --limit"
        )
    return text


def limits(environment: Mapping[str, str]) -> tuple[str | None, tuple[str, ...]]:
    """For every device, and as INDEX=SIZE for single ones."""
    single = {index: _read(environment, f"{_VARIABLE}_{index}") for index in range(_DEVICES)}
    return _read(environment, _VARIABLE), tuple(
        f"{at}={size}" for at, size in single.items() if size
    )
