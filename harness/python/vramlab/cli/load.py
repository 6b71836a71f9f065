"""Reads saved results, certificates, recordings and logs as results."""

import contextlib
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vramlab import errors, traces
from vramlab.base import inputs
from vramlab.base.text import start_of
from vramlab.errors import VramlabError
from vramlab.results.certificate import FORMAT, Certificate, CertificateResult
from vramlab.results.common import SCHEMA, repro_command
from vramlab.results.kinds import TYPES, SingleResult, parts_of
from vramlab.results.validation import bad_field
from vramlab.traces.builder import Selection
from vramlab.workflows import log
from vramlab.workflows.diagnosis import diagnose, diagnose_rmm

_LARGEST_FILE = 1 << 30
# A result may quote a program's message, and is no log even when it is damaged.
_OURS = re.compile(r'"schema": ?[0-9]+,\s*"backend"|"kernels_skipped"|"vramlab-certificate"')
_TAKES = (
    "report takes what --json wrote, a capture, a PyTorch snapshot, a torch.profiler trace, an RMM "
    "log, or a log with PyTorch's out-of-memory message or memory_summary()"
)


@contextlib.contextmanager
def refusing_damage() -> Iterator[None]:
    """Fields that are each well formed can still contradict each other."""
    try:
        yield
    except (LookupError, TypeError, ValueError, ArithmeticError, AssertionError) as error:
        raise VramlabError(f"one of the results is damaged, at {error}; make it again") from error


def _expect_known(path: Path, result: object, is_part: bool = False) -> None:
    if (
        not isinstance(result, dict)
        or not isinstance(result.get("schema"), int)
        or "kind" not in result
        or (is_part and result["kind"] == "report")
    ):
        raise VramlabError(f"{path} is not a result of vramlab's; {_TAKES}")
    if (kind := str(result["kind"])) not in TYPES:
        raise VramlabError(f"{path} is of the kind '{kind[:40]}'; upgrade vramlab to read it")
    if result["schema"] > SCHEMA:
        raise VramlabError(f"{path} is a result of a later vramlab; upgrade to read it")


def _explain_text(
    path: Path, file: io.BufferedReader, wanted: Selection, own_code: tuple[str, ...], views: bool
) -> SingleResult | None:
    with inputs.regular(file) as again:
        if found := diagnose_rmm(path, again, wanted, views):
            return found
    with inputs.regular(file) as again:
        return log.explain(path, again, wanted, own_code)


def _read(
    path: Path, file: io.BufferedReader, wanted: Selection, own_code: tuple[str, ...], views: bool
) -> Any:
    """What the file holds as JSON, or else a result that explains it. Some logs are JSON too."""
    if found := diagnose(path, file, wanted, own_code, views):
        return found
    if not (start := start_of(file)).strip("\0"):
        raise inputs.InputError(f"it is empty; {_TAKES}")
    problem = "is not a result of vramlab's, and has no out-of-memory message"
    with inputs.regular(file) as whole:
        if start.lstrip().startswith("{"):
            try:
                document = inputs.parse_json(inputs.json_text(whole, _LARGEST_FILE, "a result"))
                if "schema" in document or document.get("format") == FORMAT:
                    return document
            except ValueError as error:
                problem = f"is not JSON, or is cut short ({error})"
        explained = not _OURS.search(start) and _explain_text(path, whole, wanted, own_code, views)
    if not explained:
        raise VramlabError(f"{path} {problem}; {_TAKES}")
    return explained


def load(
    path: Path,
    wanted: Selection | None = None,
    own_code: tuple[str, ...] = (),
    with_memory_views: bool = True,
) -> list[SingleResult]:
    """A merged report gives back its parts, and a recording or a log what explains it."""
    try:
        with traces.opened(path, "") as file:
            result = _read(path, file, wanted or Selection(), own_code, with_memory_views)
    except OSError as error:
        raise VramlabError(f"cannot read {path}: {error.strerror}") from error
    if result.get("format") == FORMAT:
        result = _read_certificate(path)
    _expect_known(path, result)
    if result["kind"] == "report" and isinstance(result.get("results"), list):
        for part in result["results"]:
            _expect_known(path, part, is_part=True)
    if bad := bad_field(result, TYPES[result["kind"]]):
        raise VramlabError(f"{path} is damaged: {bad}; make it again")
    return parts_of(result)


def _read_certificate(path: Path) -> CertificateResult:
    from vramlab.workflows.check.certificate import document
    from vramlab.workflows.check.certificate.verification import signs_of_editing

    saved = document.load(path)
    if bad := bad_field(saved, Certificate):
        raise VramlabError(f"{path} is damaged: {bad}; certify again")
    edits = signs_of_editing(saved)
    return {
        "schema": SCHEMA,
        "kind": "certificate",
        "backend": saved["backend"],
        "versions": saved["versions"],
        "started": saved["issued"],
        "seed": None,
        "kernels_skipped": saved["kernels_skipped"],
        "unimplemented": [],
        "file": str(path),
        "document": saved,
        "findings": [{"kind": "edited", "message": text} for text in edits],
        "summary": f"FAILED: {path} does not hold" if edits else saved["headline"],
        "exit_code": errors.FINDINGS if edits else errors.OK,
        "repro": repro_command(["check", "--verify", str(path.absolute())]),
    }
