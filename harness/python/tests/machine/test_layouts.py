"""Python's copies of C structures have the sizes that the compiler gives them."""

import ctypes
import importlib
import struct
import subprocess

import pytest

from vramlab.machine import layouts

# By the file to include: a name in layouts.py, or a ctypes class, and its size in C.
SIZES = {
    "core/capture.c": {
        "FILE_HEADER": "sizeof(file_header)",
        "TWO_WORDS": "sizeof(record_header)",
        "LABELLED_START": "offsetof(vl_chunk, records) + sizeof(record_header)"
        " + offsetof(chunk_label, is_closed)",
        "THREE_WORDS": "3 * sizeof(uint32_t)",
        "TALLY": "sizeof(vl_tally)",
        "SHORTAGE": "sizeof(vl_shortage)",
        "KEPT_TENSOR": "sizeof(vl_kept_by_error)",
        "DROPPED": "sizeof(vl_dropped)",
    },
    "core/event.h": {
        "EVENT": "offsetof(vl_event, origin)",
        "EVENT_CAUSE_OFFSET": "offsetof(vl_event, cause)",
        "POINT_CAPACITY": "VL_POINT_CAPACITY",
    },
    "core/origin.h": {
        "ORIGIN": "sizeof(vl_origin_tally)",
        "FRAME": "sizeof(vl_frame)",
        "HOLDER": "sizeof(vl_holder)",
    },
    "core/accounts.h": {
        "BALANCE": "offsetof(vl_balance, now)",
        "MOMENT": "sizeof(vl_moment)",
        "ACCOUNT": "sizeof(vl_account)",
    },
    "core/trends.h": {
        "TREND": "offsetof(vl_trend, rises)",
        "RISE": "sizeof(vl_rise)",
        "PROGRESS": "sizeof(vl_progress)",
    },
    "copier/loop/loop.c": {
        "trials.copies.loop.Piece": "sizeof(piece)",
        "trials.copies.loop._Trial": "sizeof(trial)",
        "trials.copies.loop.Loop": "sizeof(loop)",
    },
    "copier/sources.c": {"SOURCE_PLACE": "sizeof(place)"},
    "core/facts.h": {"FACT": "sizeof(vl_fact)"},
    "core/reads.h": {"READ": "sizeof(vl_read_tally)"},
    "core/block_list.h": {
        "LISTED_BLOCK": "sizeof(vl_listed_block)",
        "ENDED_BLOCK": "sizeof(vl_listed_block) + sizeof(uint64_t)",
    },
    "traces/history.h": {
        "HISTORY_SAMPLE": "sizeof(history_sample)",
        "HISTORY_BLOCK": "sizeof(history_block)",
        "analysis.memory.history._Reader": "sizeof(history_reader)",
        "traces.from_capture._Source": "sizeof(capture_source)",
    },
    "replay/runner.c": {
        "REPLAY_EVENT": "sizeof(replay_event)",
        "REPLAY_OUTCOME": "offsetof(struct outcome, span_events)",
        "REPLAY_PEAKS": "sizeof *outcome - offsetof(struct outcome, span_events)",
        "REPLAY_SPANS": "SPANS",
    },
    "conformance/framework/case.h": {
        "CASE_OUTCOME": "offsetof(outcome, progress)",
        "CASE_ACTIVITY": "offsetof(outcome, stall_kind) - offsetof(outcome, progress)",
        "CASE_STALL": "sizeof(outcome) - offsetof(outcome, stall_kind)",
        "CASE_BYTES": "sizeof(outcome)",
    },
    "conformance/allocator/search/sequence.h": {
        "MOVE": "sizeof(move)",
        "SEARCH_HEADER": "offsetof(search_record, moves)",
    },
    "profile_agent/settings.h": {"PROFILE_SETTINGS": "sizeof(profile_settings)"},
    "vramlab/testing.h": {
        "machine.native.Error": "sizeof(vl_error)",
        "testing._Entry": "sizeof(vl_ledger_entry)",
        "testing._SweepOptions": "sizeof(vl_sweep_options)",
    },
    "vramlab/profiler.h": {"workflows.profile.journal.Summary": "sizeof(vl_profile_summary)"},
}


def size_in_python(name):
    module, _, structure = name.rpartition(".")
    if module:
        return ctypes.sizeof(getattr(importlib.import_module(f"vramlab.{module}"), structure))
    value = getattr(layouts, name)
    return value.size if isinstance(value, struct.Struct) else value


@pytest.mark.parametrize("file", SIZES)
def test_each_has_its_size_in_c(root, cuda_include, file):
    checks = [
        f'_Static_assert({size} == {size_in_python(name)}, "{name}");'
        for name, size in SIZES[file].items()
    ]
    text = "\n".join([f'#include "{file}"', "#include <stddef.h>", *checks])
    folders = root / "harness", root / "harness/include", root / "profiler/include", cuda_include
    command = ["cc", "-fsyntax-only", "-D_GNU_SOURCE", *(f"-I{path}" for path in folders)]
    subprocess.run([*command, "-x", "c", "-"], input=text, text=True, check=True)


def test_none_is_left_out():
    listed = {name for names in SIZES.values() for name in names}
    assert set(filter(str.isupper, vars(layouts))) <= listed
