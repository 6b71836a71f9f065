"""A capture, with what every search for a cause asks of it."""

from functools import cached_property

from vramlab.analysis.explanations import Explainer
from vramlab.capture import accounts
from vramlab.capture.accounts import Account, Balance
from vramlab.capture.reader import Capture
from vramlab.results.rows import Place
from vramlab.results.run_causes import Cause


class Evidence:
    def __init__(self, capture: Capture, explainer: Explainer) -> None:
        self.capture, self.explainer = capture, explainer

    @cached_property
    def balances(self) -> dict[tuple[int, int], Balance]:
        """By process and device."""
        return {one[:2]: one for one in accounts.balances(self.capture)}

    @cached_property
    def accounts(self) -> list[Account]:
        return accounts.accounts(self.capture)

    def place(self, process: int, origin: int) -> Place:
        return self.explainer.locate(self.capture.stack_of(process, origin))

    def site(self, process: int, origin: int) -> str:
        return self.explainer.stacks.site(self.capture.stack_of(process, origin)).name

    def at(self, process: int, origin: int) -> str:
        """Words to follow a verb, or nothing if no stack was taken."""
        return f" at {self.site(process, origin)}" if self.capture.stack_of(process, origin) else ""

    def who(self, process: int) -> str:
        is_alone = len(self.capture.processes) == 1 and not self.capture.rank_of(process)
        return "the program" if is_alone else self.capture.name_of(process)

    def cause(
        self, kind: str, process: int, origin: int, message: str, cure: str, size: int | None = None
    ) -> Cause:
        return {
            "kind": kind,
            "process": process,
            "bytes": size,
            "message": message,
            "cure": cure,
            **self.place(process, origin),
        }
