"""What `report` makes of a certificate. Nothing is run again; `check --verify` does that."""

from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from vramlab import errors
from vramlab.reports import Case, Suite
from vramlab.reports.terminal import Row, print_rows
from vramlab.results import SCHEMA, Result, repro_command

NOT_VERIFIED = "this shows what the file says, and only --verify shows that it still holds"


def read(path: Path) -> Result:
    from vramlab.certificate.document import load
    from vramlab.certificate.verification import signs_of_editing

    saved = load(path)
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


def _rows(result: Result) -> Iterator[Row]:
    saved = result["document"]
    yield from (("finding", row["message"]) for row in result["findings"])
    yield "subject", f"{saved['subject']['name']}, SHA-256 {saved['subject']['sha256']}"
    yield "issued", f"{saved['issued']} UTC, by vramlab {saved['suite']['version']}"
    yield from (("waived", f"{row['id']}: {row['reason']}") for row in saved["waivers"])
    yield "note", NOT_VERIFIED
    yield "verify", result["repro"]


def print_result(result: Result, backend: str, stream: TextIO) -> None:
    headline = result["summary"] if result["exit_code"] else f"{result['file']} is a certificate"
    rows = [("says", result["document"]["headline"]), *_rows(result)]
    print_rows(result | {"summary": headline}, backend, rows, stream)


def suites(result: Result) -> list[Suite]:
    case = Case(result["file"], 0, output=f"{result['summary']}\n{NOT_VERIFIED}")
    if result["findings"]:
        lines = tuple(row["message"] for row in result["findings"])
        case = case._replace(status="failure", kind="edited", lines=lines)
    return [Suite("vramlab.certificate", [case])]
