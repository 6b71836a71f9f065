"""The rules of every suite as Markdown, from the suites' own descriptions of them."""

import re

from vramlab.machine.backend import Backend
from vramlab.machine.plan import Plan
from vramlab.subjects.subject import KINDS, own_subjects
from vramlab.workflows.check.case_runner import Case, CheckSettings, describe

_INTRODUCTION = """\
# Rules

`scripts/rules` writes this page from the suites; change a rule there, and run it again.

A case's id is its rule's id, with any variant after a `/`. A variant has a row only if it says
something else than its rule. A rule is required unless it is marked *should*. One that **needs**
capabilities binds only a subject that [declares](check.md#declarations) them. An allocator's rules
outside `alloc` bind a subject whose ops table names their first word as its `contract`, and which
exports the functions of that part's header.
"""


def _cases(kind: str) -> list[Case]:
    settings = CheckSettings(Plan(Backend("sim")))
    listed = [case for subject in own_subjects(kind) for case in describe(subject, settings).cases]
    return list({case.id: case for case in listed}.values())


def _row(case: Case, with_needs: bool) -> str:
    cells = [
        f"`{case.id}`" + (" *should*" if case.level == "should" else ""),
        re.sub(r"[\\|*<`]", r"\\\g<0>", case.rule),
    ]
    needs = ", ".join(f"`{name}`" for name in case.needs.split(",") if name)
    return f"| {' | '.join([*cells, needs] if with_needs else cells)} |\n"


def _table(cases: list[Case]) -> str:
    with_needs = any(case.needs for case in cases)
    titles = ["Rule", "What must hold", *(["Needs"] if with_needs else [])]
    head = f"| {' | '.join(titles)} |\n{'|---' * len(titles)}|\n"
    return head + "".join(_row(case, with_needs) for case in cases)


def render() -> str:
    page = _INTRODUCTION
    said: set[str] = set()
    for kind in KINDS:
        families: dict[str, list[Case]] = {}
        cases = _cases(kind)
        said |= {case.rule for case in cases if "/" not in case.id}
        for case in cases:
            if "/" not in case.id or case.rule not in said:
                families.setdefault(case.id.partition(".")[0], []).append(case)
                said.add(case.rule)
        page += f"\n## {kind.capitalize()}\n"
        for family, members in families.items():
            page += (f"\n### `{family}`\n" if len(families) > 1 else "") + f"\n{_table(members)}"
    return page


if __name__ == "__main__":
    print(render(), end="")
