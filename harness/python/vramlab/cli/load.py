"""Reads saved results, certificates, captures and snapshots as results."""

import io
from collections.abc import Collection
from pathlib import Path
from typing import Any

from vramlab import errors, reports, traces
from vramlab.base import inputs
from vramlab.errors import VramlabError
from vramlab.results.common import SCHEMA, Result, repro_command
from vramlab.results.merge import merge_results, merge_shards
from vramlab.traces.builder import Selection
from vramlab.workflows.diagnosis import diagnose

_LARGEST_FILE = 1 << 30
_DAMAGE = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError)
_CERTIFICATE = "vramlab-certificate"


def _check_whole(result: Result, forms: Collection[str]) -> None:
    """By using every part of it, so that a file is refused before anything is written."""
    report = reports.for_kind(result["kind"])
    report.print_result(result, "", io.StringIO())
    for form in {"junit", "lcov", *forms} - {"json"}:
        reports.for_format(form).render(result)
    if type(result["exit_code"]) is not int:
        raise TypeError("exit_code")
    if result.get("shard"):
        merge_shards([result])


def _expect_known(path: Path, result: Any, is_part: bool = False) -> None:
    if (
        not isinstance(result, dict)
        or not isinstance(result.get("schema"), int)
        or "kind" not in result
        or (is_part and result["kind"] == "report")
    ):
        raise VramlabError(f"{path} is not a result of vramlab's; report takes what --json wrote")
    if result["schema"] > SCHEMA or result["kind"] not in reports.KINDS:
        raise VramlabError(f"{path} is a result of a later vramlab; upgrade to read it")


def load(
    path: Path,
    wanted: Selection | None = None,
    own_code: tuple[str, ...] = (),
    forms: Collection[str] = reports.FORMATS,
) -> list[Result]:
    """A merged report gives back its parts, and a capture or a snapshot its diagnosis.

    `forms` are the formats that it is going to be written in.
    """
    drawn = "json" in forms or "html" in forms
    try:
        with traces.opened(path, "") as file:
            if found := diagnose(path, file, wanted or Selection(), own_code, drawn):
                return [found]
            text = inputs.json_text(file, _LARGEST_FILE, "a result")
        result = inputs.parse_json(text)
    except OSError as error:
        raise VramlabError(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise VramlabError(
            f"{path} is not JSON, or is cut short ({error}); report takes what --json wrote, "
            "a capture or a PyTorch snapshot"
        ) from error
    if isinstance(result, dict) and result.get("format") == _CERTIFICATE:
        result = _read_certificate(path)
    _expect_known(path, result)
    if result["kind"] == "report" and isinstance(result.get("results"), list):
        for part in result["results"]:
            _expect_known(path, part, is_part=True)
    try:
        _check_whole(result, forms)
    except _DAMAGE as error:
        raise VramlabError(f"{path} is damaged, at {error}; make it again") from error
    return list(result["results"]) if result["kind"] == "report" else [result]


def merge(results: list[Result], forms: Collection[str] = ()) -> Result:
    """Shards become the whole sweep or check. More than one result is a `report` of them."""
    try:
        merged = merge_results(results)
        if merged is not results[0]:
            _check_whole(merged, forms)
    except _DAMAGE as error:
        raise VramlabError(f"one of the results is damaged, at {error}; make it again") from error
    return merged


def _read_certificate(path: Path) -> Result:
    from vramlab.workflows.check.certificate import document
    from vramlab.workflows.check.certificate.verification import signs_of_editing

    saved = document.load(path)
    edits = signs_of_editing(saved)
    return {
        "schema": SCHEMA,
        "kind": "certificate",
        "backend": saved.get("backend"),
        "versions": saved.get("versions"),
        "started": saved.get("issued"),
        "seed": None,
        "kernels_skipped": saved.get("kernels_skipped"),
        "unimplemented": [],
        "file": str(path),
        "document": saved,
        "findings": [{"kind": "edited", "message": text} for text in edits],
        "summary": f"FAILED: {path} does not hold" if edits else saved["headline"],
        "exit_code": errors.FINDINGS if edits else errors.OK,
        "repro": repro_command(["check", "--verify", str(path.absolute())]),
    }
