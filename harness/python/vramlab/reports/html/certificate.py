"""The sections of a certificate."""

from collections.abc import Iterator

from vramlab.base.text import plural
from vramlab.reports.html import widgets
from vramlab.reports.html.check import columns_of, rules_by_subject
from vramlab.reports.html.markup import Section, tag
from vramlab.reports.html.widgets import Stacks, badge
from vramlab.results.certificate import CertificateResult


def sections(result: CertificateResult, stacks: Stacks) -> Iterator[Section]:
    saved = result["document"]
    subject, lines = saved["subject"], saved["line_coverage"]
    about = [
        (
            "Status",
            badge("bad", "edited")
            if result["findings"]
            else badge("good" if saved["status"] == "full" else "warn", saved["status"]),
        ),
        ("Subject", (tag("code", subject["name"]), f", {subject['kind']}")),
        ("SHA-256", tag("code", subject["sha256"])),
        ("Capabilities", ", ".join(subject["capabilities"])),
        ("Promises", ", ".join(subject["promises"])),
        ("Libraries", [tag("div", tag("code", row["path"])) for row in saved["libraries"]]),
        ("Lines run", lines and f"{lines['lines_run']:,} of {plural(lines['lines'], 'line')}"),
        (
            "Waivers",
            [tag("div", tag("code", row["id"]), ": ", row["reason"]) for row in saved["waivers"]],
        ),
        ("Digest", tag("code", saved["digest"])),
    ]
    yield Section("What it covers", widgets.facts(about))
    yield rules_by_subject(columns_of(result))
