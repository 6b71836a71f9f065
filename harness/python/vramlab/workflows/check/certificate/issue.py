"""Checks that issue or verify a certificate, or measure a subject's coverage."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from vramlab import errors
from vramlab.analysis.coverage import missing_lines
from vramlab.base.files import write_atomically
from vramlab.base.scratch import Scratch
from vramlab.errors import UnexercisedError, VramlabError
from vramlab.machine.backend import Backend
from vramlab.results.certificate import Certificate
from vramlab.results.check import CaseResult, CheckResult
from vramlab.results.common import new_header
from vramlab.results.simulator import sum_figures
from vramlab.subjects.subject import Subject
from vramlab.workflows.check.case_runner import CheckSettings
from vramlab.workflows.check.certificate import document, line_coverage, verification
from vramlab.workflows.check.driver import check

OnCase = Callable[[CaseResult], None]


class Request(NamedTuple):
    """What was given beside --verify."""

    kind: str | None
    subject: str | None
    backend: str
    jobs: int | None


def _check_in_full(
    subjects: list[Subject], settings: CheckSettings, on_case: OnCase
) -> tuple[CheckResult, str | None]:
    """Also the lcov data of whatever was built with --coverage."""
    with Scratch() as folder:
        result = check(subjects, settings._replace(counts=folder), on_case)
        result.setdefault("notes", [])
        loaded = [Path(row["path"]) for one in result["subjects"] for row in one["libraries"]]
        libraries = filter(Path.exists, [*(subject.library for subject in subjects), *loaded])
        if not (files := line_coverage.counter_files(libraries)):
            return result, None
        try:
            text, result["line_coverage"] = line_coverage.measure(files, folder)
        except VramlabError as error:  # the verdicts stand without it
            result["notes"].append(f"there is no report of the subject's lines: {error}")
            return result, None
        return result, text


def certify(
    subjects: list[Subject],
    settings: CheckSettings,
    on_case: OnCase,
    path: Path | None,
    lcov_path: Path | None,
    render_lcov: Callable[[CheckResult], str],
) -> CheckResult:
    result, lines = _check_in_full(subjects, settings, on_case)
    if lines and path and not lcov_path and not path.is_relative_to("/dev"):
        lcov_path = path.with_name(f"{path.name}.info")
    if lines and lcov_path:
        write_atomically(lcov_path, lines)
        result["notes"].append(
            "{lines_run} of the subject's {lines} lines were run".format(**result["line_coverage"])
            + f"; see {lcov_path}"
        )
    elif lcov_path:
        write_atomically(lcov_path, render_lcov(result))
        result["notes"] += missing_lines(result["coverage"])
    if not path:
        return result

    if bars := document.bars(result):
        if path.is_file():
            result["notes"].append(f"{path} is from before this check, and was left as it was")
        return result | {
            "certificate": {"file": str(path), "status": "refused", "bars": bars},
            "exit_code": result["exit_code"] or errors.UNEXERCISED,
        }
    certificate = document.draw_up(result, subjects[0], settings, path)
    write_atomically(path, json.dumps(certificate, indent=2) + "\n")
    result["certificate"] = {
        "file": str(path),
        "bars": [],
        "status": certificate["status"],
        "headline": certificate["headline"],
        "digest": certificate["digest"],
    }
    return result


def _with_differences(
    result: CheckResult, path: Path, found: list[str], headline: str = ""
) -> CheckResult:
    return result | {
        "verification": {"file": str(path), "differences": found, "headline": headline},
        "exit_code": errors.FINDINGS if found else errors.OK,
    }


def _refuted_unrun(saved: Certificate, path: Path, found: list[str]) -> CheckResult:
    result: CheckResult = {
        "kind": "check",
        **new_header(Backend("gpu" if saved.get("backend") == "gpu" else "sim")),
        **sum_figures([]),
        "seed": 0,
        "subjects": [],
        "cases": [],
        "obstacles": [],
        "exit_code": errors.FINDINGS,
    }
    return _with_differences(result, path, found)


def verify(path: Path, request: Request, on_case: OnCase) -> CheckResult:
    saved = document.load(path)
    if found := verification.signs_of_editing(saved):
        return _refuted_unrun(saved, path, found)
    for what, given, certified in (
        ("kind", request.kind, saved["subject"]["kind"]),
        ("back end", request.backend, saved["backend"]),
    ):
        if given not in (None, "auto", certified):
            raise VramlabError(f"the {what} of {path} is {certified}, not {given}; leave that out")
    subject = verification.subject_of(saved, path, request.subject)
    if found := verification.changed_binary(saved, subject):
        return _refuted_unrun(saved, path, found)

    settings = verification.settings_of(saved, path)._replace(jobs=request.jobs)
    try:
        result, _ = _check_in_full([subject], settings, on_case)
    except UnexercisedError:
        raise
    except VramlabError as error:
        return _refuted_unrun(saved, path, [f"its check no longer starts: {error}"])
    fresh = document.draw_up(result, subject, settings, path)
    found = verification.differences(saved, fresh) + document.bars(result)
    return _with_differences(result, path, found, fresh["headline"])
