"""An earlier check's verdicts, so that a later one fails only on what is new."""

from pathlib import Path

from vramlab import __version__
from vramlab.errors import VramlabError
from vramlab.results.causes import findings_of, leading
from vramlab.results.check import BROKEN, CaseFinding, CaseResult, CheckResult
from vramlab.results.kinds import SingleResult
from vramlab.subjects.subject import Subject


def _identity(finding: CaseFinding) -> tuple[str, ...]:
    """It has functions, which outlast a change that moves their lines, and no more of a hang."""
    if " at " not in finding["cause"]:
        return (finding["cause"],)
    stacks = [*finding["stacks"][:1], *filter(None, [finding["injected"] and finding["failure"]])]
    return finding["kind"], *(stack["frames"][0].get("function", "") for stack in stacks)


class Baseline:
    def __init__(self, path: Path, results: list[SingleResult], subjects: list[Subject]) -> None:
        checks = [result for result in results if result["kind"] == "check"]
        if not checks:
            raise VramlabError(
                f"--baseline {path}: it holds no check; give what --json wrote of one"
            )
        self.path = path
        self._verdicts: dict[tuple[str, str], str] = {}
        self._findings: dict[str, set[tuple[str, ...]]] = {}  # by subject, if it has them
        for subject in subjects:
            for result, name in self._matching_subjects(subject, checks, alone=len(subjects) == 1):
                for case in result["cases"]:
                    if case["subject"] == name:
                        verdict = case.get("waived_verdict", case["verdict"])
                        self._verdicts[subject.name, case["id"]] = verdict
                        # Another release words its checks otherwise, and finds more in a case.
                        if "findings" in case and result["versions"]["vramlab"] == __version__:
                            seen = self._findings.setdefault(subject.name, set())
                            seen.update(map(_identity, case["findings"]))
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

    def knows(self, subject: str, case_id: str, finding: CaseFinding, first: CaseFinding) -> bool:
        """`first` is the case's first finding, which is all that an earlier release kept."""
        before = self._verdicts.get((subject, case_id))
        if subject not in self._findings or "unexercised" in (before, finding["verdict"]):
            return first["verdict"] == before
        # Which case meets a race first is a matter of luck.
        seen, identity = self._findings[subject], _identity(finding)
        return before in BROKEN and (identity in seen or identity[:2] in seen)

    def apply(self, row: CaseResult) -> CaseResult:
        key, findings = (row["subject"], row["id"]), findings_of(row)
        marked = [
            one if "waiver" in one else one | {"known": self.knows(*key, one, findings[0])}
            for one in findings
        ]
        new = [one for one in marked if one.get("known") is False]
        row = row | {
            "baseline_verdict": self._verdicts.get(key),
            "known": not new and any(one.get("known") for one in marked),
        }
        if "findings" in row:
            row["findings"] = marked
        if new:
            row |= {"verdict": leading(new)["verdict"], "message": leading(new)["message"]}
        return row
