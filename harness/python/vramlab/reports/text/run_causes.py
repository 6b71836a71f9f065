"""The rows of a run's summary that say why it went as it did."""

from collections import defaultdict
from collections.abc import Iterator

from vramlab.base.text import plural, size
from vramlab.reports.text.terminal import Row, place, process_name, refusal_rows
from vramlab.results.peaks import Peak, by_layer, describe_kinds, has_kinds
from vramlab.results.rows import Refusal
from vramlab.results.run import RunFields, advice_after
from vramlab.results.run_causes import WASTES, Stall

_SHOWN_CAUSES, _SHOWN_CURES = 4, 2
_SHOWN_PLACES, _SHOWN_NAMES = 4, 4
_SHOWN_MODULES, _SHOWN_REFUSALS = 8, 3


def _names(result: RunFields, processes: list[int]) -> str:
    names = [process_name(one, result.get("ranks")) for one in dict.fromkeys(processes)]
    more = f" and {len(names) - _SHOWN_NAMES} more" if len(names) > _SHOWN_NAMES else ""
    return ", ".join(names[:_SHOWN_NAMES]) + more


def _stall_rows(result: RunFields, verbose: bool) -> Iterator[Row]:
    """The rarest place comes first, since the others tend to wait for the process that is there."""
    by_place: dict[str, list[Stall]] = defaultdict(list)
    for stall in result.get("stalls", []):
        if stall["site"]:
            by_place[place(result["stacks"], stall)].append(stall)
    places = sorted(
        by_place,
        key=lambda where: (
            len(by_place[where]),
            str(by_place[where][0]["process"]) not in result.get("ranks", {}),
        ),
    )
    for where in places if verbose else places[:_SHOWN_PLACES]:
        yield "waiting", f"{_names(result, [one['process'] for one in by_place[where]])} at {where}"
        frames = result["stacks"].get(by_place[where][0]["stack"] or "", []) if verbose else []
        yield from (("", f"  {frame['text']}") for frame in frames if "line" in frame)
    if not verbose and len(places) > _SHOWN_PLACES:
        yield (
            "waiting",
            f"and at {plural(len(places) - _SHOWN_PLACES, 'more place')}; --verbose lists them",
        )


def cause_rows(result: RunFields, verbose: bool) -> Iterator[Row]:
    causes = result.get("causes", [])
    for index, cause in enumerate(causes if verbose else causes[:_SHOWN_CAUSES]):
        is_waste = cause["kind"] in WASTES or not result["exit_code"]
        yield "note" if is_waste else "cause", cause["message"]
        if cause["cure"] and (verbose or index < _SHOWN_CURES):
            yield "", cause["cure"]
    yield from _stall_rows(result, verbose)


def _kind_rows(result: RunFields, peak: Peak, verbose: bool) -> Iterator[Row]:
    is_alone = len(result.get("peaks", [])) == 1
    whose = "" if is_alone else f"{_names(result, [peak['process']])}, device {peak['device']}: "
    yield "at the peak", whose + describe_kinds(peak["kinds"])
    for module in by_layer(peak["modules"])[: _SHOWN_MODULES * verbose]:
        yield (
            "",
            f"  {size(module['bytes'])} in {module['name']}: {describe_kinds(module['kinds'])}",
        )


def memory_rows(result: RunFields, verbose: bool) -> Iterator[Row]:
    peaks = sorted(
        filter(has_kinds, result.get("peaks", [])), key=lambda one: -one["reserved_bytes"]
    )
    for peak in peaks if verbose else peaks[:1]:
        yield from _kind_rows(result, peak, verbose)
    advice = result.get("advice", []) if verbose else advice_after(result)
    yield from (("advice", text) for text in advice)
    for context in result.get("contexts", []) if verbose else []:
        where = f", made at {place(result['stacks'], context)}" if context["site"] else ""
        yield (
            "context",
            f"{_names(result, [context['process']])} on device {context['device']}{where}",
        )
    if result.get("growth") == []:
        yield "growth", "no line's memory rose step after step; a leak takes seven steps to show"


def _with_message(result: RunFields, group: list[Refusal]) -> Refusal:
    """The last of some refusals that are alike."""
    message = group[-1]["message"]
    if result["processes"] > 1:
        message += f", in {_names(result, [row['process'] for row in reversed(group)])}"
    if len(group) > 1:
        message += f"; the last of {len(group)} there"
    return group[-1] | {"message": message}


def refused_rows(result: RunFields, verbose: bool) -> Iterator[Row]:
    stacks, refusals, ranks = result["stacks"], result["refusals"], result.get("ranks")
    if verbose:
        for row in refusals:
            yield from refusal_rows(stacks, [_with_message(result, [row])], 0, ranks)
        return
    groups: dict[object, list[Refusal]] = {}
    for row in [row for row in refusals if row.get("seen", True)]:
        key = row["reason"], row["rule"], row["point"], row["site"]
        groups[key] = groups.pop(key, [])  # the latest goes last
        groups[key].append(row)
    shown = list(groups.values())[-_SHOWN_REFUSALS:]
    rows = [_with_message(result, group) for group in shown]
    rows[:-1] = [row | {"holders": []} for row in rows[:-1]]
    yield from refusal_rows(stacks, rows, 0, ranks)
    seen = result.get("refusals_seen", result["refusal_count"])
    if (more := seen - sum(map(len, shown))) > 0:
        yield "refused", f"and {more} more; --verbose lists them"
    if absorbed := result["refusal_count"] - seen:
        how = "that the framework dealt with, as by emptying its cache"
        yield "absorbed", f"{plural(absorbed, 'refusal')} {how}"
