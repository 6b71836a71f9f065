"""The overview of `profile`: that of a run, and where the device's time went."""

from collections.abc import Iterator
from typing import Literal

from vramlab.base.text import plural, size
from vramlab.reports.overview.parts import PASSED, Figure, Overview, Step, Table
from vramlab.reports.overview.run import NO_FAILURE_PATH
from vramlab.reports.overview.run import overview as run_overview
from vramlab.reports.text.profile import duration, events_text
from vramlab.results.profile import Profile, ProfileResult, Work

_LONGEST_NAME = 300


def _total(rows: list[Work], field: Literal["count", "total_ns", "bytes"]) -> int:
    return sum(row[field] for row in rows)


def _kernel_name(row: Work) -> str:
    name = str(row["name"]).removeprefix("void ")
    return name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}..."


def _times(row: Work) -> tuple[str, ...]:
    mean = row["total_ns"] // max(row["count"], 1)
    return (
        duration(row["total_ns"]),
        f"{row['count']:,}",
        duration(mean),
        duration(row["longest_ns"]),
    )


def work_tables(found: Profile) -> Iterator[Table]:
    time = ">Simulated time" if found["simulated_times"] else ">Time"
    columns = time, ">Count", ">Mean", ">Longest"
    if rows := found["kernels"]:
        cells = [(_kernel_name(row), *_times(row)) for row in rows]
        yield Table("Kernels", ("Kernel", *columns), cells, [row["total_ns"] for row in rows])
    if rows := found["copies"]:
        cells = [
            (
                f"{row['name']}, {' to '.join(filter(None, (row['from'], row['to'])))}",
                *_times(row),
                size(row["bytes"]),
            )
            for row in rows
        ]
        yield Table(
            "Copies",
            ("Operation", *columns, ">Size"),
            cells,
            [row["total_ns"] for row in rows],
        )
    if sites := found["allocation_sites"]:
        cells = [
            (
                row["site"] or "an unknown site",
                size(row["peak_bytes"]),
                f"{row['count']:,}",
                f"{row['refused']:,}",
                row["kind"],
            )
            for row in sites
        ]
        names = ("Site", ">Most held", ">Granted", ">Refused", "Kind")
        yield Table("Allocation sites", names, cells, [row["peak_bytes"] for row in sites])


def _steps(found: Profile) -> Iterator[Step]:
    total = _total(found["kernels"], "total_ns")
    if total and not found["simulated_times"]:
        top = found["kernels"][0]
        yield Step(f"{top['total_ns'] / total:.0%} of the kernels' time is in {_kernel_name(top)}.")
    if found["trace"]:
        yield Step(f"Open {found['trace']} in Perfetto, to see each kernel and copy in time.")
    elif found["processes"]:
        yield Step(
            "Add --trace FILE, and open that in Perfetto to see each kernel and copy in time."
        )
    if found["snapshot"]:
        yield Step(f"Open {found['snapshot']} in PyTorch's memory viewer, to see each block.")


def overview(result: ProfileResult, plain: Overview) -> Overview:
    run, found = run_overview(result, plain), result["profile"]
    kernels, copies = found["kernels"], found["copies"]
    how = "simulated, " if found["simulated_times"] else ""
    figures = [
        Figure(
            "Kernel time",
            duration(_total(kernels, "total_ns")),
            f"{how}in {plural(_total(kernels, 'count'), 'launch')}",
        ),
        Figure(
            "Copied or set",
            size(_total(copies, "bytes")),
            f"in {plural(_total(copies, 'count'), 'operation')}",
        ),
        Figure("Events dropped", f"{found['dropped']:,}", f"of {found['issued']:,}"),
    ]
    dropped = f", with {plural(found['dropped'], 'event')} dropped" if found["dropped"] else ""
    return run._replace(
        headline=run.headline + dropped if plain.status == PASSED else run.headline,
        figures=[*figures, *run.figures[:3]],
        steps=[*(step for step in run.steps if step != NO_FAILURE_PATH), *_steps(found)],
        notes=[f"Events: {events_text(found)}."],
        tables=[*work_tables(found), *run.tables],
    )
