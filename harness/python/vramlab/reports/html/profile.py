"""The sections of `profile`."""

from collections.abc import Iterator

from vramlab.reports.html import widgets
from vramlab.reports.html.markup import Section
from vramlab.reports.html.run import sections as run_sections
from vramlab.reports.html.widgets import Stacks
from vramlab.reports.overview.profile import work_tables
from vramlab.results.profile import ProfileResult


def sections(result: ProfileResult, stacks: Stacks) -> Iterator[Section]:
    yield from map(widgets.plain_table, work_tables(result["profile"]))
    yield from run_sections(result, stacks)
