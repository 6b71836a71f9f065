"""An earlier check's verdicts, so that a later one fails only on what is new."""

from pathlib import Path

from vramlab.errors import VramlabError
from vramlab.results.check import CaseResult, CheckResult
from vramlab.results.kinds import SingleResult
from vramlab.results.waivers import WAIVABLE
from vramlab.subjects.subject import Subject


class Baseline:
    def __init__(self, path: Path, results: list[SingleResult], subjects: list[Subject]) -> None:
        checks = [result for result in results if result["kind"] == "check"]
        if not checks:
            raise VramlabError(
                f"--baseline {path}: it holds no check; give what --json wrote of one"
            )
        self.path = path
        self._verdicts: dict[tuple[str, str], str] = {}
        for subject in subjects:
            for result, name in self._matching_subjects(subject, checks, alone=len(subjects) == 1):
                for case in result["cases"]:
                    if case["subject"] == name:
                        verdict = case.get("waived_verdict", case["verdict"])
                        self._verdicts[subject.name, case["id"]] = verdict
        if not self._verdicts:
            names = ", ".join(row["name"] for result in checks for row in result["subjects"])
            raise VramlabError(
                f"--baseline {path}: it is of other subjects ({names[:200]}); make one of this "
                "subject with --json"
            )

    @staticmethod
    def _matching_subjects(
        subject: Subject, checks: list[CheckResult], alone: bool
    ) -> list[tuple[CheckResult, str]]:
        """A library may have been moved or renamed since, so a lone one is taken to be the same."""
        of_kind = [
            (result, row["name"])
            for result in checks
            for row in result["subjects"]
            if row["kind"] == subject.kind
        ]
        if named := [pair for pair in of_kind if pair[1] == subject.name]:
            return named
        is_lone_library = alone and not subject.built_in and len({n for _, n in of_kind}) == 1
        return of_kind if is_lone_library else []

    def knows(self, subject: str, case_id: str, verdict: str) -> bool:
        """A case that went wrong in another way than it did before is new."""
        return verdict in WAIVABLE and verdict == self._verdicts.get((subject, case_id))

    def apply(self, row: CaseResult) -> CaseResult:
        key = row["subject"], row["id"]
        return row | {
            "baseline_verdict": self._verdicts.get(key),
            "known": self.knows(*key, row["verdict"]),
        }
