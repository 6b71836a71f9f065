"""The causes that `check` has found, and the findings of one case."""

import textwrap
from collections.abc import Iterator

from vramlab.base.text import plural
from vramlab.reports.text.shrunk import shrunk_lines
from vramlab.results.causes import Cause, Sighting
from vramlab.results.check import CaseFinding, TitledStack
from vramlab.results.waivers import line_for

_FRAMES, _THREADS, _CALLS, _VARIANTS, _TRACE_ROWS, _OUTPUT_LINES = 6, 8, 5, 3, 7, 2
_MOST_RULES_IN_FULL = 12
_SUDDEN = ("crash", "deadlock", "hang")  # a call that failed may well have led to one
_WIDTH = 116
_MARGIN = " " * 7


def _call(call: TitledStack) -> str:
    return ", at ".join([call["title"], *(frame["text"] for frame in call["frames"][:1])])


def _stack_lines(finding: CaseFinding) -> Iterator[str]:
    """Threads that are at one place are shown together."""
    titles: dict[tuple[str, ...], list[str]] = {}
    for stack in finding["stacks"]:
        frames = tuple(dict.fromkeys(frame["text"] for frame in stack["frames"]))
        titles.setdefault(frames, []).append(stack["title"])
    for index, (frames, alike) in enumerate(list(titles.items())[:_THREADS]):
        title = alike[0] if len(alike) == 1 else f"{alike[0]}, and {len(alike) - 1} more,"
        yield f"{_MARGIN if index else 'where: '}{title} at {frames[0]}"
        yield from (f"{_MARGIN}  called from {frame}" for frame in frames[1:_FRAMES])


def evidence_lines(finding: CaseFinding) -> Iterator[str]:
    yield from _stack_lines(finding)
    failure = finding["failure"]
    calls = [] if finding["stacks"] else finding["calls"][-_CALLS:]
    if failure and (finding["injected"] or finding["kind"] in _SUDDEN):
        is_same_line = failure["frames"][0]["text"] == finding["site"]
        yield "after: " + (f"{failure['title']}, there" if is_same_line else _call(failure))
    for index, call in enumerate(calls):
        lines = call["frames"][:1]
        is_same_line = bool(index and lines) and lines == calls[index - 1]["frames"][:1]
        told = f"{call['title']}, there too" if is_same_line else _call(call)
        yield f"{_MARGIN if index else 'calls: '}{told}"
    frames = [frame for one in (*finding["stacks"], *calls) for frame in one["frames"]]
    if frames and not any("line" in frame for frame in frames):
        yield "note:  build the subject with -g to see its files and lines"


def _variant(lead: CaseFinding, sighting: Sighting) -> str:
    finding, failure = sighting.finding, sighting.finding["failure"]
    parts = []
    if finding["kind"] != lead["kind"] or not finding["site"]:
        message = finding["message"]  # whose end says what was under way
        parts.append(message if len(message) < 200 else f"{message[:80]} ... {message[-110:]}")
    if finding["site"] and finding["site"] != lead["site"]:
        parts.append(f"at {finding['site']}")
    if failure and finding["injected"]:
        is_told = finding["injected"] in (lead["site"], lead["injected"])
        parts.append(f"after {failure['title'] if is_told else _call(failure)}")
    return f"{', '.join(parts) or 'with no injected fault'} [{sighting.case['id']}]"


def _rules(cause: Cause) -> list[str]:
    rules = dict.fromkeys(case_id.partition("/")[0] for case_id in cause.case_ids)
    families: dict[str, list[str]] = {}
    for rule in rules:
        family, _, name = rule.rpartition(".")
        families.setdefault(family, []).append(name)
    named = (
        list(rules)
        if len(rules) <= _MOST_RULES_IN_FULL
        else [
            f"{family}.{{{','.join(names)}}}" if names[1:] else f"{family}.{names[0]}"
            for family, names in families.items()
        ]
    )
    text = f"rules: {len(rules)}, in {plural(len(cause.case_ids), 'case')}: {' '.join(named)}"
    return textwrap.wrap(text, _WIDTH, subsequent_indent=_MARGIN, break_long_words=False)


def heading(cause: Cause) -> str:
    case, finding = cause.sightings[0]
    word = finding["verdict"] if finding["kind"] == "other" else finding["kind"]
    if cause.is_excused:
        return f"{'waived' if 'waiver' in finding else 'known'} ({word})"
    if case["level"] == "should":
        return f"{word} (should)"
    return finding["verdict"].upper() + (f" ({word})" if word != finding["verdict"] else "")


def cause_lines(cause: Cause) -> Iterator[str]:
    """What follows its heading and message."""
    case, finding = cause.sightings[0]
    if cause.is_excused:
        yield from [f"where: {finding['site']}"] if finding["site"] else []
        yield f"why:   {finding.get('waiver', 'it is known from the baseline')}"
        yield from _rules(cause)
        return
    yield from evidence_lines(finding)
    variants = cause.variants
    yield from (f"also:  {_variant(finding, sighting)}" for sighting in variants[:_VARIANTS])
    if variants[_VARIANTS:]:
        yield f"also:  in {plural(len(variants) - _VARIANTS, 'more way')}; see --html or --json"
    if finding["kind"] != "sanitizer":  # whose report has been read
        yield from (f"said:  {line[:300]}" for line in case["output"].splitlines()[-_OUTPUT_LINES:])
    yield f"rule:  {case['id']}: {case['rule']}"
    yield from _rules(cause) if len(cause.case_ids) > 1 else []
    yield f"repro: {case['repro']}"
    yield from shrunk_lines(cause.shortest, _TRACE_ROWS)
    for one, unnamed in cause.sightings:
        if any("waiver" in other for other in one.get("findings", [])):
            yield f"note:  the waiver of {one['id']} is for another finding; this one would take"
            yield f"{_MARGIN}  {line_for(one['id'], unnamed)}"
            break
