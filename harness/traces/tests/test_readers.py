"""Each reader against a plain model of its format, and against damage."""

import collections
import contextlib
import gzip
import json
import os
import pickle
import struct
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vramlab.errors import VramlabError
from vramlab.traces import read_trace, table
from vramlab.traces.builder import Selection

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)
TRACES = Path(__file__).parents[3] / "fixtures/traces"
EVENTS = "op,id,bytes,stream\n"
RMM = "Thread,Time,Action,Pointer,Size,Stream\n"


def read(data, wanted=None):
    """The trace, and its events."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trace")
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        trace = read_trace(path, Path(folder), wanted)
        return trace, [trace.event(i) for i in range(min(trace.totals.events, 1000))]


def changes(data):
    return [-event.bytes if event.is_free else event.bytes for event in read(data)[1]]


@st.composite
def histories(draw):
    """Rows of (is_free, key, bytes, stream), in which keys are used again."""
    rows, live = [], {}
    step = st.tuples(st.integers(1, 90), st.integers(1, 1 << 40), st.integers(0, 3))
    for key, size, stream in draw(st.lists(step, max_size=150)):
        is_free = key in live
        rows.append((is_free, key, *(live.pop(key) if is_free else (size, stream))))
        if not is_free:
            live[key] = size, stream
    return rows


def as_events(rows):
    return [["op", "id", "bytes", "stream"]] + [
        ["free" if is_free else "alloc", f"t{key}", size, stream]
        for is_free, key, size, stream in rows
    ]


def as_rmm(rows):
    return [RMM.strip().split(",")] + [
        [7, "09:15:02.000131", "free" if is_free else "allocate", hex(key), size, hex(stream)]
        for is_free, key, size, stream in rows
    ]


def as_minimalloc(rows):
    ends, buffers = {}, []
    for step, (is_free, key, size, _) in reversed(list(enumerate(rows))):
        if is_free:
            ends[key] = step
        else:
            buffers.append([f"b{step}", step, ends.pop(key, len(rows)), size])
    return [["id", "lower", "upper", "size"], *buffers]


def expect(rows, data, streams=True):
    trace, events = read(data)
    live, peak, slots = 0, 0, {}
    numbers = {0: 0} | {s: n for n, s in enumerate(dict.fromkeys(r[3] for r in rows if r[3]), 1)}
    assert len(events) >= len(rows)
    for (is_free, key, size, stream), event in zip(rows, events, strict=False):
        assert (event.is_free, event.bytes) == (is_free, size)
        assert not streams or event.stream == numbers[stream]
        if is_free:
            assert slots.pop(key) == event.slot
        else:
            assert event.slot not in slots.values()
            slots[key] = event.slot
        live += -size if is_free else size
        peak = max(peak, live)
    assert trace.totals.peak_live_bytes == peak
    return trace


@seeded
@given(
    histories(),
    st.sampled_from([(as_events, "csv"), (as_rmm, "rmm"), (as_minimalloc, "minimalloc")]),
    st.sampled_from([",", ", ", ";", "\t"]),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le"]),
    st.sets(st.sampled_from(["quoted", "gzip", "title", "unended", "upper", "reordered"])),
    st.sampled_from([40, 1 << 18]),
)
def test_a_table_reads_the_same_however_it_was_saved(
    rows, kind, delimiter, ending, encoding, habits, batch
):
    cell = '"{}"' if "quoted" in habits else "{}"
    order = -1 if "reordered" in habits else 1
    lines = [delimiter.join(map(cell.format, row[::order])) for row in kind[0](rows)]
    text = ending.join(["Monday's run"] * ("title" in habits) + lines)
    text += "" if "unended" in habits else ending
    data = (text.upper() if "upper" in habits else text).encode(encoding)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(table, "_BATCH_CHARACTERS", batch)
        data = gzip.compress(data) if "gzip" in habits else data
        assert expect(rows, data, streams=kind[1] != "minimalloc").format == kind[1]


def entry(action, address, size, stream=0):
    return {"action": action, "addr": address, "size": size, "stream": stream}


@seeded
@given(histories(), st.integers(0, 150), st.integers(2, 5))
def test_a_snapshot_has_the_right_live_bytes_wherever_its_history_begins(rows, forgotten, protocol):
    live, history, totals = {}, [], [0]
    for is_free, key, size, stream in rows:
        actions = ("free_requested", "free_completed") if is_free else ("alloc",)
        history.append([entry(action, key, size, stream) for action in actions])
        live.pop(key) if is_free else live.update({key: size})
        totals.append(sum(live.values()))
    blocks = [
        {"address": key, "size": size + 512, "requested_size": size, "state": "active_allocated"}
        for key, size in live.items()
    ] + [{"address": 99, "size": 512, "requested_size": 7, "state": "inactive"}]
    kept = [event for events in history[forgotten:] for event in events]
    snapshot = {"segments": [{"address": 0, "blocks": blocks}], "device_traces": [kept]}
    data = pickle.dumps(snapshot, protocol)
    trace = read(data)[0] if forgotten else expect(rows, data)
    assert trace.totals.peak_live_bytes == max(totals[min(forgotten, len(rows)) :])
    assert trace.totals.live_bytes == totals[-1]


SAMPLES = [
    (EVENTS + "alloc,1,1000,0\nalloc,2,3000000,1\nfree,1,1000,0\n").encode(),
    b"id,lower,upper,size,gaps\na,0,9,4,2-3 5-6@1:2\nb,1,2,8,\n",
    (TRACES / "rmm_log.csv").read_bytes(),
    (TRACES / "mlp_snapshot.pickle").read_bytes(),
    (TRACES.parent / "formats/capture-1.gz").read_bytes(),
    gzip.decompress((TRACES.parent / "formats/capture-1.gz").read_bytes()),
]


@settings(seeded, max_examples=400)
@given(st.integers(0, len(SAMPLES) - 1), st.randoms(use_true_random=False))
def test_damage_is_read_or_refused_and_never_a_traceback(sample, random):
    data = bytearray(SAMPLES[sample])
    written = [at for at, byte in enumerate(data) if byte]
    for _ in range(random.randint(1, 4)):
        at = random.choice(written)
        data[at : at + 1] = random.choice([b"", b'"', b"\n", b"-", b"\xff", random.randbytes(1)])
    with contextlib.suppress(VramlabError):
        totals = read(bytes(data[: random.choice([None, random.choice(written)])]))[0].totals
        assert totals.live_bytes <= totals.peak_live_bytes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: this is empty"),
        ('{"a": 1}', "line 1: this is not a trace"),
        ("BZh91AY", "packed with bzip2"),
        ("op,id,stream\n", "line 1: this looks like an event trace, but the header lacks 'bytes'"),
        ("op,id,bytes,id\n", "line 1: the column 'id' appears twice"),
        ("Event Type,Device ID,Address,Stream\n", "RMM 0.14 and earlier is unsupported"),
        (EVENTS + "alloc,1,8,0\n\nmalloc,2,8,0\n", "line 4: op is 'malloc', but must be alloc or"),
        (EVENTS + "alloc,1,-8,0\n", "line 2: bytes is '-8'"),
        (EVENTS + "alloc,1,1.000,0\n", "line 2: bytes is '1.000'"),
        (EVENTS + "alloc,1,1.3E+10,0\n", "line 2: bytes is '1.3E\\+10'"),
        (EVENTS + "alloc,1,,0\n", "line 2: the id '1' has no size"),
        (EVENTS + f"alloc,1,{1 << 64},0\n", "line 2: bytes is '18446744073709551616'"),
        (EVENTS + f"alloc,1,{1 << 62},0\nalloc,2,{1 << 62},0\n", "line 3: the id '2' takes the"),
        (EVENTS + "alloc,1,8,main\n", "line 2: stream is 'main'"),
        (EVENTS + "alloc,,8,0\n", "line 2: id is '', but must be a name"),
        (EVENTS + "alloc,1,8\nalloc,2,8,0,0\n", "line 2: the row has 3 fields, but the header has"),
        (EVENTS + "alloc,1,8,0\nfree,1", "line 3: the file ends in mid-row"),
        (EVENTS + "alloc,1,8,0\nalloc,1,8,0\n", "line 3: the id '1' is allocated again"),
        (EVENTS + "alloc,1,8,0\nfree,2,8,0\n", "line 3: the id '2' is freed, but is not live"),
        (EVENTS + "alloc,1,8,0\nfree,1,9,0\n", "line 3: the id '1' is freed with another size"),
        (EVENTS + "alloc,1,8,0\nfree,1,8,0\n" * 40000 + "free,1,8,0\n", "line 80002: "),
        (EVENTS + "alloc," + "9" * 400000, "line 2: this is not text, or is longer"),
        (RMM + "1,t,allocate,zz,8,0\n", "line 2: pointer is 'zz', but must be hexadecimal"),
        (RMM + "1,t,realloc,0x10,8,0\n", "line 2: action is 'realloc'"),
        ("id,lower,upper,size\na,5,4,1\n", "line 2: the buffer ends before it starts"),
        ("id,lower,upper,size\na,0,4,1\nb,1,2,2\nTotal,1,6,3\n", "line 4: this row is the total"),
        ("id,lower,upper,size\na,1,4,-1\n", "line 2: size is '-1'"),
        ("id,lower,upper,size,gaps\na,0,4,1,3-9\n", "line 2: gaps is '3-9'"),
        (gzip.compress(SAMPLES[0])[:-9], "the gzip data is damaged or cut short"),
        (pickle.dumps({"weights": 1}), "has no 'segments' or 'device_traces'"),
        (pickle.dumps({"device_traces": [[{"action": "alloc"}]]}), "entry 1: 'addr' is missing"),
        (b"\x80\x04Nr\xff\xff\xff\x7f.", "damaged|has no 'segments'"),  # asks for a 32 GiB table
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_a_malformed_trace_is_refused_with_its_place_and_cause(text, message):
    with pytest.raises(VramlabError, match=message):
        read(text)


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_no_code_in_a_pickle_runs(tmp_path, protocol):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(
        VramlabError, match=r"would run posix\.mkdir" if protocol else "not a trace"
    ):
        read(pickle.dumps({"segments": [Trap()]}, protocol))
    assert not (tmp_path / "ran").exists()
    with pytest.raises(VramlabError, match=r"would run collections\.OrderedDict"):
        read(pickle.dumps(collections.OrderedDict(segments=[])))


def test_numbers_and_rows_as_people_write_them():
    text = (
        EVENTS
        + 'alloc,a,"1,024",0\n# warm\nalloc,b, 2048.0 ,0x0,\n,,,\n'
        + EVENTS
        + "free,a,1.024E+03,\nfree,b,,\n"
    )
    assert changes(text) == [1024, 2048, -1024, -2048]
    assert changes(f"```csv\n{EVENTS}alloc,a,3.000.000,0\n```\n") == [3_000_000]
    assert changes("id,lower,upper,size\na,0,1,1\nb,1,2,2\nsum,2,3,4\n") == [1, -1, 2, -2, 4, -4]


def test_rmms_oddities_are_left_out_and_noted():
    trace, events = read(
        RMM + "1,09:15:02:000131,free,0x50,8,0\n1,t,allocate,(nil),0,0\n1,t,free,0x0,0,0\n"
        "1,t,allocate,0x10,1000,0x55d0\n2,t,allocate failure,(nil),99,0\n2,t,free,0x10,1000,21968\n"
        "2,t,alloc"
    )
    assert [(e.is_free, e.place, e.stream, e.thread) for e in events] == [
        (0, 5, 1, 0),
        (1, 7, 1, 1),
    ]
    assert trace.notes == [
        "left out line 8, which is cut short",
        "left out 1 free with no allocation",
        "left out 1 request that failed when recorded",
    ]
    assert changes("Time,Action,Pointer,Size,Stream\nt,allocate,0x10,5,0\n") == [5]


def test_minimallocs_steps_and_gaps():
    assert changes("id,lower,upper,size\na,0,3,1\nb,3,4,2\nnever,1,1,9\n") == [1, -1, 2, -2]
    assert changes("buffer,start,end,size\na,0,3,1\nb,3,4,2\n") == [1, 2, -1, -2]
    assert changes(SAMPLES[1]) == [4, 8, -4, -8, 4, -4, 1, -1, 4, -4]


def test_the_busiest_device_of_a_snapshot_is_replayed_unless_another_is_named():
    histories = [[entry("alloc", 1, 5)], [], [entry("alloc", 1, 6), entry("alloc", 2, 7)]]
    data = pickle.dumps({"device_traces": histories})
    trace = read(data)[0]
    assert trace.totals.peak_live_bytes == 13
    assert trace.notes == ["replayed --device 2 alone; it also has --device 0"]
    assert read(data, Selection(device=0))[0].totals.peak_live_bytes == 5
    with pytest.raises(VramlabError, match="no allocation for --device 1; it has --device 2, "):
        read(data, Selection(device=1))


def test_a_snapshot_without_some_kinds_of_event_or_of_the_old_shape():
    history = [entry("alloc", 1, 5), entry("free_requested", 1, 5), *[entry("alloc", 2, 6)] * 2]
    assert changes(pickle.dumps({"device_traces": [history]})) == [5, -5, 6, -6, 6]
    blocks = [{"size": 512, "state": "active_allocated", "history": [{"real_size": 9}]}] * 2
    assert changes(pickle.dumps([{"address": 4096, "blocks": blocks}])) == [9, 9]


def test_a_free_that_a_capture_recorded_after_its_address_was_reused():
    def event(point, size):
        return struct.pack("<II8QIiHBBhH16x", 3, 96, 0, 4096, size, *[0] * 8, point, 0, 0, 0)

    names = json.dumps({"calls": [], "points": ["alloc.device", "free.device"]}).encode()
    header = struct.pack("<8sIIQQ", b"VRAMLAB\n", 1, 4096, 32 + len(names), len(names)) + names
    records = event(0, 5) + event(0, 6) + event(1, 0)
    for last, expected in ((b"", [5, -5, 6]), (event(1, 0), [5, -5, 6, -6])):
        chunk = struct.pack("<II", 1, len(records + last)) + records + last
        assert changes(header + chunk) == expected
