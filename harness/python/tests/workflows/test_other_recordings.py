"""`report` on torch.profiler's traces and RMM's logs, and on what snapshots lack."""

import json
import pickle

import pytest

from vramlab import traces
from vramlab.cli import load
from vramlab.errors import VramlabError

MIB, GIB = 1 << 20, 1 << 30
HEADER = "Thread,Time,Action,Pointer,Size,Stream\n"


@pytest.fixture
def explain(tmp_path):
    def read(content):
        (tmp_path / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load.load(tmp_path / "file")[0]

    return read


def memory(time, amount, address, allocated, reserved, device=0, name="[memory]"):
    figures = {"Total Reserved": reserved, "Total Allocated": allocated, "Bytes": amount}
    figures |= {"Device Id": device, "Device Type": int(device >= 0), "Addr": address}
    return {"ph": "i", "name": name, "tid": 1, "ts": time, "args": figures}


def span(category, name, start, length):
    return {"ph": "X", "cat": category, "name": name, "tid": 1, "ts": start, "dur": length}


def profile(card, reserved=6 * GIB, spans=()):
    events = [
        memory(30, GIB, 0, 5 * GIB, reserved, name="[OutOfMemory]"),  # the file is in no order
        memory(11, 4 * GIB, 4096, 6 * GIB, reserved),
        memory(12, 9 * GIB, 64, 0, 0, device=-1),
        memory(20, -GIB, 512, 5 * GIB, reserved),
        span("cpu_op", "aten::empty", 10.5, 1),
        span("cpu_op", "aten::linear", 10, 5),
        span("cpu_op", "aten::relu", 2, 3),
        *spans,
    ]
    cards = [{"id": 0, "totalGlobalMem": card}]
    return json.dumps({"schemaVersion": 1, "deviceProperties": cards, "traceEvents": events})


@pytest.mark.parametrize(
    ("card", "reserved", "cause"),
    [(6, 5, "capacity"), (8, 7, "fragmentation"), (7, 5.75, "unknown"), (80, 5, "other-process")],
)
def test_a_profilers_trace(explain, card, reserved, cause):
    result = explain(profile(card * GIB, int(reserved * GIB)))
    assert (result["exit_code"], result["failure"]["cause"]) == (1, cause)
    assert (result["live_bytes"], result["peak_live_bytes"]) == (5 * GIB, 6 * GIB)
    assert [(row["site"], row["bytes"]) for row in result["holders"]] == [
        ("aten::linear", 4 * GIB),
        ("before the trace began", GIB),
    ]


def test_a_trace_with_stacks_names_the_users_function_and_can_be_replayed(explain, tmp_path):
    calls = ["train.py(3): step", "contextlib.py(9): inner", "torch/nn/linear.py(5): forward"]
    spans = [span("python_function", name, n, 25 - 2 * n) for n, name in enumerate(calls)]
    holder = explain(profile(GIB, spans=spans))["holders"][0]
    assert holder["site"] == "train.py:3 (step: aten::linear)"
    assert traces.read_trace(tmp_path / "file", tmp_path).totals.peak_live_bytes == 6 * GIB


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"traceEvents": []}', "profile_memory=True"),
        (profile(GIB)[:300], "cut short"),
        (profile(GIB).replace('"Addr"', '"At"'), "lacks a field"),
        (profile(GIB).replace("[OutOfMemory]", "other"), "has a wrong one"),
        (HEADER.replace("Size,", ""), "lacks 'size'"),
    ],
)
def test_a_trace_that_shows_nothing_is_refused(explain, text, message):
    with pytest.raises(VramlabError, match=message):
        explain(text)


@pytest.mark.parametrize(
    ("rows", "code", "cause"),
    [
        ("allocate,0xa,600|allocate failure,(nil),700", 1, "capacity"),
        (
            "allocate,0xa,600|allocate,0xb,99|free,0xa,600|allocate failure,0,500",
            1,
            "fragmentation",
        ),
        ("allocate,0xa,600|allocate failure,0,700|free,0xa,600|allocate,0xa,700", 0, "capacity"),
        ("free,0xc,1|allocate,0xa,600", 0, None),
    ],
)
def test_an_rmm_log(explain, rows, code, cause):
    text = HEADER + "".join(f"1,10:00:00.1,{row},0\n" for row in rows.split("|"))
    result = explain(text)
    assert (result["exit_code"], result["failure"] and result["failure"]["cause"]) == (code, cause)
    assert explain(text + "1,10:00")["exit_code"] == (code or 3)


def snapshot(events):
    segments = [{"address": 0, "total_size": 64 * MIB, "blocks": []}]
    history = [
        {"action": "alloc", "addr": n * MIB, "size": size, "frames": frames}
        for n, (size, frames) in enumerate(events)
    ]
    return pickle.dumps({"segments": segments, "device_traces": [history]})


def frames(*rows):
    return [{"filename": file, "name": name, "line": line} for file, name, line in rows]


def test_gradients_are_the_backward_passes_and_no_leak(explain):
    engine = frames(
        ("??", "torch::autograd::Engine::thread_main()", 0), ("./nptl/a.c", "start_thread", 442)
    )
    weights = [(MIB, frames(("a.py", "f", n + 1))) for n in range(6)]
    result = explain(snapshot(weights + [(MIB, engine)] * 6))
    assert (result["holders"][0]["site"], result["growing"]) == ("the backward pass", [])
    leaky = explain(snapshot(weights + [(MIB, engine)] * 30))
    assert [row["site"] for row in leaky["growing"]] == ["the backward pass"]


def test_a_snapshot_from_windows_gives_own_code_its_peak_and_its_reserve(sim):
    stack = frames(
        (r"C:\Python312\Lib\site-packages\torch\nn\linear.py", "forward", 9),
        (r"C:\Python312\Lib\contextlib.py", "inner", 81),
        (r"C:\job\train.py", "step", 4),
    )
    (sim.folder / "file").write_bytes(snapshot([(MIB, stack)]))
    run = sim("report", "file")
    assert "1 MiB in 1 tensor from C:/job/train.py:4 (step)" in run.stdout
    assert run.lines[2:4] == [
        "  peak         1 MiB live",
        "  reserved     64 MiB at the end, and 64 MiB at its peak",
    ]
