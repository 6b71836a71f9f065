"""RMM's logs, as `report` explains them. `replay` takes their events from from_table.py."""

import io
from array import array
from collections.abc import Iterator

from vramlab.base.inputs import InputError
from vramlab.base.text import size
from vramlab.capture.reader import RawStack
from vramlab.traces.builder import ALLOCATE, FREE, NO_SIZE, REFUSED, Selection, choose
from vramlab.traces.from_table import RMM_FIELDS
from vramlab.traces.recording import TRUNCATED, Entry, EntryRecording, Failure, label
from vramlab.traces.table import Table

_MOST_SIZES = 1 << 16


def table_of(file: io.BufferedReader) -> Table | None:
    """None unless the file has the header of RMM's log."""
    try:
        table = Table(file, RMM_FIELDS)
    except InputError:  # prose that has two of the header's words
        return None
    if len(missing := RMM_FIELDS.keys() - table.names) == 1 and {"thread", "stream"} & {
        *table.names
    }:
        lack = f"this looks like an RMM log, but the header lacks '{missing.pop()}'; add it"
        raise InputError(lack, f"line {table.line}")
    return None if missing else table


class RmmLog(EntryRecording):
    """It has no stacks, so the blocks of one size stand for one holder."""

    format = "rmm"
    level = "blocks"
    place_name = "line"

    def __init__(self, table: Table, wanted: Selection) -> None:
        self.chosen, self.notes = choose({}, wanted)
        self._columns = [array("Q") for _ in range(4)]
        for batch in table.batches(RMM_FIELDS):
            for column, more in zip(
                self._columns, [*batch.values.values(), batch.lines], strict=True
            ):
                column.extend(more)
        actions, _, sizes, lines = self._columns
        if NO_SIZE in sizes:
            raise InputError("the row has no size", f"line {lines[sizes.index(NO_SIZE)]}")
        if table.cut_line:
            self.is_truncated, self.cut = True, TRUNCATED
        if count := actions.count(REFUSED):
            last = len(actions) - 1 - actions[::-1].index(REFUSED)
            self.failed_at = lines[last]
            self.failure = Failure(sizes[last], (), 0, "unrecorded", 0, 0, count)

    def entries(self) -> Iterator[Entry]:
        holders: dict[int, RawStack] = {}
        for action, address, amount, line in zip(*self._columns, strict=True):
            if action == ALLOCATE and amount not in holders and len(holders) < _MOST_SIZES:
                holders[amount] = label(f"requests of {size(amount)}")
            if action == REFUSED or (address and (amount or action == FREE)):
                stack = holders.get(amount, ()) if action == ALLOCATE else ()
                yield Entry(action, line, 0, address, amount, 0, stack)
