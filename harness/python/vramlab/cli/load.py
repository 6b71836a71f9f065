"""Reads saved results, certificates, captures and snapshots as results."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from vramlab import errors, traces
from vramlab.base import inputs
from vramlab.errors import VramlabError
from vramlab.results.certificate import FORMAT, Certificate, CertificateResult
from vramlab.results.common import SCHEMA, repro_command
from vramlab.results.kinds import TYPES, SingleResult, parts_of
from vramlab.results.validation import bad_field
from vramlab.traces.builder import Selection
from vramlab.workflows.diagnosis import diagnose

_LARGEST_FILE = 1 << 30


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
        raise VramlabError(f"{path} is not a result of vramlab's; report takes what --json wrote")
    if (kind := str(result["kind"])) not in TYPES:
        raise VramlabError(f"{path} is of the kind '{kind[:40]}'; upgrade vramlab to read it")
    if result["schema"] > SCHEMA:
        raise VramlabError(f"{path} is a result of a later vramlab; upgrade to read it")


def load(
    path: Path,
    wanted: Selection | None = None,
    own_code: tuple[str, ...] = (),
    with_memory_views: bool = True,
) -> list[SingleResult]:
    """A merged report gives back its parts, and a capture or a snapshot its diagnosis."""
    try:
        with traces.opened(path, "") as file:
            if found := diagnose(path, file, wanted or Selection(), own_code, with_memory_views):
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
    if isinstance(result, dict) and result.get("format") == FORMAT:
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
