"""One line of what the doctor has to say."""

from typing import NamedTuple

OK, NOTE, PROBLEM = "ok", "note", "problem"
BACKENDS = ("gpu", "sim")


class Remark(NamedTuple):
    topic: str
    status: str
    message: str
    cure: str = ""
    backends: tuple[str, ...] = BACKENDS  # those that it bears on
