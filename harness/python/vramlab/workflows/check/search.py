"""Running a search case of `check`, and cutting down what it finds."""

import math
import re
from pathlib import Path

from vramlab.base.files import unused_name
from vramlab.errors import VramlabError
from vramlab.results.check import BROKEN, CaseFinding
from vramlab.results.rows import Reproducer
from vramlab.shrinking import reproducer
from vramlab.shrinking.failures import Failure, Symptom
from vramlab.shrinking.moves import PER_THREAD, Op, unpack
from vramlab.shrinking.shrink import Shrunk
from vramlab.workflows.check import search_record
from vramlab.workflows.check.case_runner import (
    Case,
    CaseOutcome,
    CheckSettings,
    ask_runner,
    explained,
    is_excused,
    repro,
    with_findings,
)

_SHRINKING_SECONDS = 10, 60  # the least and the most; between them, the budget
_LONGEST_SEQUENCE_SECONDS = 300
# A search goes on past a failure, until so many sequences have shown nothing new.
_MOST_REPEATS, _MOST_REPEATS_ON_A_GPU = 6, 1
_REPLAYS_OF_PAUSES = 2
_COUNTS = ("moves", "faults", "pauses")
_STALLS = ("deadlock", "hang", "deadline")


def _symptom(answer: CaseOutcome) -> Symptom | None:
    found = answer.raw_findings
    return Symptom(found[-1].kind, found[-1].check, found[-1].message) if found else None


def _sum(first: CaseOutcome, later: CaseOutcome) -> CaseOutcome:
    """`later` went on from the sequence after the last of `first`."""
    assert first.played
    assert later.played
    calls = {
        point: (
            made + first.calls.get(point, (0, 0))[0],
            failed + first.calls.get(point, (0, 0))[1],
        )
        for point, (made, failed) in later.calls.items()
    }
    counts = {name: getattr(first.played, name) + getattr(later.played, name) for name in _COUNTS}
    return first._replace(
        seconds=first.seconds + later.seconds,
        calls=first.calls | calls,
        played=later.played._replace(**counts),
    )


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
        if not (symptom := _symptom(answer)):
            return None
        if symptom.kind in _STALLS:
            order = order._replace(stuck_seconds=patience / 5, deadline_seconds=patience / 2)

        def play(moves: bytes) -> tuple[Symptom | None, bytes]:
            again, replayed = self._ask(order._replace(given=moves), plain)
            return _symptom(again), replayed.latest

        failure = Failure(play, symptom, unpack(played.latest))
        return failure if failure.recurs() else None

    def _find_failure(self, answer: CaseOutcome, played: search_record.Played) -> Failure | None:
        if (failure := self._alone(answer, played)) or self._order.given:
            return failure
        # Earlier sequences left something in the subject's static state, or it took luck.
        order = self._order._replace(sequences=1, each_alone=True)
        order = order._replace(budget_seconds=self._shrinking_seconds)
        symptom = _symptom(answer)
        again, played = self._ask(order, self._settings._replace(counts=None))
        failure = self._alone(again, played)
        return failure if failure and symptom and failure.symptom.resembles(symptom) else None

    def _save(self, shrunk: Shrunk, events: int, symptom: Symptom, folder: Path) -> Reproducer:
        """A folder that cannot be written costs the files, and never the verdict."""
        case, settings, message = self._case, self._settings, symptom.message
        setup = reproducer.Setup(
            case.subject,
            (*case.subject.options, *settings.options),
            self._words,
            message,
            settings.plan._replace(seed="0", devices=None).flags(),
            pinned=case.id.endswith("/pinned"),
            kind=symptom.kind,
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

    def _cut_down(self, finding: CaseFinding, answer: CaseOutcome, folder: Path) -> CaseFinding:
        assert answer.played
        if not (failure := self._find_failure(answer, answer.played)):
            why = "; no sequence gave it again by itself, so it was not cut down"
            return finding | {"message": f"{finding['message'].removesuffix(')')}{why})"}
        events = len(failure.moves)
        cut = failure.shrink(self._shrinking_seconds)
        return finding | {"shrunk": self._save(cut, events, failure.symptom, folder)}

    def _add_findings(self, answer: CaseOutcome, findings: list[CaseFinding]) -> bool:
        """Returns whether any has a new cause."""
        case, settings, played = self._case, self._settings, answer.played
        assert played
        where = f"by event {played.latest_count}"
        where += "" if self._order.given else f" of sequence {played.sequences}"
        causes = {finding["cause"] for finding in findings}
        new = [one for one in explained(answer).findings if one["cause"] not in causes]
        folder = settings.search.reproducers if answer.verdict in BROKEN else None
        for finding in new:
            if played.sequences and answer.verdict in BROKEN:
                finding["message"] += f" ({where})"
            findings.append(finding)
            if folder and played.sequences and not is_excused(case, finding, findings[0], settings):
                findings[-1], folder = self._cut_down(finding, answer, folder), None
        return bool(new)

    def run(self, budget_seconds: float) -> CaseOutcome:
        order, settings = self._order, self._settings
        whole, played = self._ask(order._replace(budget_seconds=budget_seconds), settings)
        has_pauses = any(move.pause_points for move in unpack(order.given or b""))
        # On a busy machine a thread can seem blocked when it is not, and a pause then ends early.
        for _ in range(_REPLAYS_OF_PAUSES if has_pauses else 0):
            if not whole.raw_findings and whole.verdict == "pass":
                whole, played = self._ask(order, settings)
        if not whole.raw_findings and whole.verdict == "pass" and order.given:
            missed = _missed(order.given, played.latest)
            return whole._replace(verdict="unexercised", message=missed) if missed else whole
        answer, findings = whole, list[CaseFinding]()
        repeats_left = _MOST_REPEATS if settings.plan.backend.simulated else _MOST_REPEATS_ON_A_GPU
        while symptom := _symptom(answer):
            if not self._add_findings(answer, findings):
                repeats_left -= _MOST_REPEATS if symptom.kind in _STALLS else 1
            if order.given or repeats_left <= 0 or not 0 < played.sequences < order.sequences:
                break
            answer, played = self._ask(order._replace(skipped=played.sequences), settings)
            whole = _sum(whole, answer)
        return with_findings(whole, findings)


def search(
    case: Case, words: list[str], settings: CheckSettings, budget_seconds: float
) -> CaseOutcome:
    """`words` are the subject's capabilities and promises."""
    return _Search(case, words, settings).run(budget_seconds)
