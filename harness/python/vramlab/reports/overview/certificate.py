"""The overview of a certificate."""

from vramlab.base.text import plural
from vramlab.reports.overview.parts import (
    PARTIAL,
    Figure,
    Overview,
    Step,
    Table,
    sentence,
)
from vramlab.reports.text.certificate import NOT_VERIFIED
from vramlab.results.certificate import CertificateResult


def overview(result: CertificateResult, plain: Overview) -> Overview:
    saved = result["document"]
    counts, sites = saved["counts"], saved["call_sites"]
    figures = [
        Figure("Passed", str(counts["passed"]), f"of {plural(len(saved['cases']), 'case')}"),
        Figure("Waived", str(counts["waived"])),
        Figure("Required, not shown", str(counts["not_shown"])),
        Figure("Sites made to fail", str(sites["failed"]), f"of {sites['total']}"),
    ]
    is_sound = not result["findings"]
    steps = [Step(f"Do not rely on it: {row['message']}.") for row in result["findings"]]
    waivers = [(row["id"], row["reason"]) for row in saved["waivers"]]
    return plain._replace(
        status=PARTIAL if is_sound and saved["status"] != "full" else plain.status,
        subject=saved["subject"]["name"],
        headline=f"a {saved['status']} certificate, issued on {saved['issued'][:10]}"
        if is_sound
        else f"{result['file']} does not hold",
        figures=figures,
        steps=steps or [Step("Check it against the library that you have:", result["repro"])],
        notes=[f"It says: {saved['headline']}.", sentence(NOT_VERIFIED)],
        tables=[Table("Waivers", ("Case", "Reason"), waivers)] if waivers else [],
    )
