"""One line of what the doctor has to say."""

from typing import NamedTuple

from vramlab.results.doctor import RemarkRow

OK, NOTE, PROBLEM = "ok", "note", "problem"
BACKENDS = ("gpu", "sim")


class Remark(NamedTuple):
    topic: str
    status: str
    message: str
    cure: str = ""
    backends: tuple[str, ...] = BACKENDS  # those that it bears on

    def as_row(self) -> RemarkRow:
        return {
            "topic": self.topic,
            "status": self.status,
            "message": self.message,
            "cure": self.cure,
            "backends": list(self.backends),
        }
