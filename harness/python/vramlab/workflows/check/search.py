"""Running a search case of `check`, and cutting down what it finds."""

import math
import re
from pathlib import Path

from vramlab.base.files import unused_name
from vramlab.errors import VramlabError
from vramlab.results.check import BROKEN
from vramlab.results.rows import Reproducer
from vramlab.shrinking import reproducer
from vramlab.shrinking.failures import Failure
from vramlab.shrinking.moves import PER_THREAD, Op, unpack
from vramlab.shrinking.shrink import Shrunk
from vramlab.workflows.check import search_record
from vramlab.workflows.check.case_runner import (
    Case,
    CaseOutcome,
    CheckSettings,
    ask_runner,
    is_excused,
    repro,
)

_SHRINKING_SECONDS = 10, 60  # the least and the most; between them, the budget
_LONGEST_SEQUENCE_SECONDS = 300


def _missed(given: bytes, played: bytes) -> str:
    """Why these moves, which passed, have not shown what they were written for."""
    asked, made = unpack(given), unpack(played)
    for field, what in ("fail_points", "fault"), ("pause_points", "pause"):
        if sum(bool(getattr(m, field)) for m in made) < sum(bool(getattr(m, field)) for m in asked):
            return f"a {what} of the trace never came about: the subject made no such call there"
    return "" if made else "no event of the trace could be played"


def _exclusion_hint(shrunk: Shrunk) -> str | None:
    needed = {
        "per_thread_stream": any(move.stream == PER_THREAD for move in shrunk.moves),
        "recycled_stream": any(move.op == Op.RECYCLE for move in shrunk.moves),
    }
    if word := next((word for word in needed if needed[word] and shrunk.minimal), None):
        return f"if its contract leaves this out, use --declare excludes={word}"
    return None


class _Search:
    def __init__(self, case: Case, words: list[str], settings: CheckSettings) -> None:
        self._case, self._words, self._settings = case, words, settings
        asked = settings.search
        self._order = search_record.Order(
            stuck_seconds=1 if settings.plan.backend.simulated else 10,
            deadline_seconds=settings.case_seconds,
            sequences=asked.sequences_by_case.get(case.id)
            or asked.sequences
            or search_record.USUAL_SEQUENCES,
            given=asked.given,
        )
        least, most = _SHRINKING_SECONDS
        is_quick = settings.plan.backend.simulated
        self._shrinking_seconds = min(max(asked.budget or 0, least), most) if is_quick else most

    def _ask(
        self, order: search_record.Order, settings: CheckSettings
    ) -> tuple[CaseOutcome, search_record.Played]:
        # The runner times each move itself, so this is only for one that it cannot end.
        seconds = settings.case_seconds + self._case.extra_seconds
        seconds *= math.ceil(order.sequences / search_record.USUAL_SEQUENCES)
        seconds += order.budget_seconds and order.budget_seconds + _LONGEST_SEQUENCE_SECONDS
        answer = ask_runner(self._case.id, self._case.subject, settings, seconds, order)
        assert answer.played
        return answer, answer.played

    def _alone(self, answer: CaseOutcome, played: search_record.Played) -> Failure | None:
        """The failure, if its sequence gives it again in a process of its own."""
        plain, patience = self._settings._replace(counts=None), self._order.stuck_seconds
        order = self._order._replace(sequences=1, deadline_seconds=5 * patience)
        if "never returned" in answer.message:
            order = order._replace(stuck_seconds=patience / 5, deadline_seconds=patience / 2)

        def play(moves: bytes) -> tuple[str, str, bytes]:
            again, replayed = self._ask(order._replace(given=moves), plain)
            return again.verdict, again.message, replayed.latest

        failure = Failure(play, answer.verdict, answer.message, unpack(played.latest))
        return failure if failure.recurs() else None

    def _find_failure(self, answer: CaseOutcome, played: search_record.Played) -> Failure | None:
        if (failure := self._alone(answer, played)) or self._order.given:
            return failure
        # Earlier sequences left something in the subject's static state, or it took luck.
        order = self._order._replace(sequences=1, each_alone=True)
        order = order._replace(budget_seconds=self._shrinking_seconds)
        answer, played = self._ask(order, self._settings._replace(counts=None))
        return self._alone(answer, played) if answer.verdict in BROKEN else None

    def _save(self, shrunk: Shrunk, events: int, message: str, folder: Path) -> Reproducer:
        """A folder that cannot be written costs the files, and never the verdict."""
        case, settings = self._case, self._settings
        setup = reproducer.Setup(
            case.subject,
            (*case.subject.options, *settings.options),
            self._words,
            message,
            settings.plan._replace(seed="0", devices=None).flags(),
            pinned=case.id.endswith("/pinned"),
            refusal="nothing in its way" in message,
        )
        name = Path(case.subject.name).name.replace(".so", "")[:100]
        stem = re.sub(r"[^\w.-]+", "-", f"{name}-{case.id}", flags=re.ASCII)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            trace_file = unused_name(folder / f"{stem}.csv", ".c")
            saved = reproducer.save(shrunk, events, setup, trace_file, trace_file.with_suffix(".c"))
        except (OSError, VramlabError) as error:
            note = f"its files were not written ({error}); name another folder with --reproducers"
            return reproducer.summary(shrunk, events, message) | {"note": note}
        saved["repro"] = repro(case, settings, ["--trace", saved["trace_file"]])
        if hint := _exclusion_hint(shrunk):
            saved["note"] = hint
        return saved

    def run(self, budget_seconds: float) -> CaseOutcome:
        case, settings, given = self._case, self._settings, self._order.given
        answer, played = self._ask(self._order._replace(budget_seconds=budget_seconds), settings)
        if answer.verdict == "pass" and given and (missed := _missed(given, played.latest)):
            return answer._replace(verdict="unexercised", message=missed)
        if answer.verdict not in BROKEN or not played.sequences:
            return answer
        where = f"by event {played.latest_count}" + (
            f" of sequence {played.sequences}" if not given else ""
        )
        shrunk, folder = None, settings.search.reproducers
        if folder and not is_excused(case, answer.verdict, settings):
            if failure := self._find_failure(answer, played):
                events = len(failure.moves)
                cut = failure.shrink(self._shrinking_seconds)
                shrunk = self._save(cut, events, failure.message, folder)
            else:
                where += "; no sequence gave it again by itself, so it was not cut down"
        return answer._replace(message=f"{answer.message} ({where})", shrunk=shrunk)


def search(
    case: Case, words: list[str], settings: CheckSettings, budget_seconds: float
) -> CaseOutcome:
    """`words` are the subject's capabilities and promises."""
    return _Search(case, words, settings).run(budget_seconds)
