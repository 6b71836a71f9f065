"""What `report` makes of a certificate. Nothing is run again; `check --verify` does that."""

from collections.abc import Iterator
from typing import TextIO

from vramlab.reports import JUnitCase, Suite
from vramlab.reports.text.terminal import Row, print_rows
from vramlab.results.certificate import CertificateResult

NOT_VERIFIED = "this shows what the file says, and only --verify shows that it still holds"


def _rows(result: CertificateResult) -> Iterator[Row]:
    saved = result["document"]
    yield from (("finding", row["message"]) for row in result["findings"])
    yield "subject", f"{saved['subject']['name']}, SHA-256 {saved['subject']['sha256']}"
    yield "issued", f"{saved['issued']} UTC, by vramlab {saved['suite']['version']}"
    yield from (("waived", f"{row['id']}: {row['reason']}") for row in saved["waivers"])
    yield "note", NOT_VERIFIED
    yield "verify", result["repro"]


def print_result(result: CertificateResult, backend: str, stream: TextIO) -> None:
    headline = result["summary"] if result["exit_code"] else f"{result['file']} is a certificate"
    rows = [("says", result["document"]["headline"]), *_rows(result)]
    print_rows(result | {"summary": headline}, backend, rows, stream)


def suites(result: CertificateResult) -> list[Suite]:
    case = JUnitCase(result["file"], 0, output=f"{result['summary']}\n{NOT_VERIFIED}")
    if result["findings"]:
        lines = tuple(row["message"] for row in result["findings"])
        case = case._replace(status="failure", kind="edited", lines=lines)
    return [Suite("vramlab.certificate", [case])]
