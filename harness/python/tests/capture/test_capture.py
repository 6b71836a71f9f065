import gzip
from collections import Counter

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from vramlab.capture.reader import Capture, Held
from vramlab.errors import VramlabError

seeded = settings(
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@pytest.fixture
def sample(root):
    """As version 1 wrote it, for: --limit 4M -- steps take=1000 take=8388608 give give-again"""
    return gzip.decompress((root / "fixtures/formats/capture-1.gz").read_bytes())


def read(folder, content):
    (folder / "capture").write_bytes(content)
    return Capture(folder / "capture")


def test_a_capture_of_version_1_opens_whole(tmp_path, sample):
    capture = read(tmp_path, sample)
    assert capture.description["limit"] == "4M"
    assert capture.processes[1].command == [
        "steps",
        "take=1000",
        "take=8388608",
        "give",
        "give-again",
    ]
    assert [
        (event.call, event.bytes, event.cause, event.charged)
        for event in capture.events()
        if "Mem" in event.call
    ] == [
        ("cuMemAlloc_v2", 1000, "", 2 << 20),
        ("cuMemAlloc_v2", 8 << 20, "limit", 2 << 20),
        ("cuMemFree_v2", 1000, "", 0),
        ("cuMemFree_v2", 0, "double-free", 0),
    ]


def test_every_call_of_every_process_is_kept_after_kill_9(vramlab):
    run = vramlab.steps(
        "--capture all.vl", "fork repeat=1000 take=5 raise=9 end repeat=500 raise=9"
    )
    capture = Capture(vramlab.folder / "all.vl")
    assert run.code == 137
    assert Counter(
        event.process for event in capture.events() if event.point == "alloc.device"
    ) == {1: 1001, 2: 500}
    assert capture.processes[1].held["device"] == Held(1, 5)


@seeded
@given(st.data())
def test_a_capture_cut_short_gives_its_whole_events(tmp_path, sample, data):
    whole = list(read(tmp_path, sample).events())
    cut = list(read(tmp_path, sample[: data.draw(st.integers(65536, 68000))]).events())
    assert cut == whole[: len(cut)]


@seeded
@given(
    st.lists(
        st.tuples(st.integers(0, 40) | st.integers(65536, 66900), st.integers(0, 255)), min_size=1
    )
)
def test_a_damaged_capture_is_read_or_refused_by_name(tmp_path, sample, damage):
    content = bytearray(sample)
    for offset, byte in damage:
        content[offset] = byte
    try:
        message = f"{len(list(read(tmp_path, content).events()))} events in the capture"
    except VramlabError as error:
        message = str(error)
    assert "capture" in message


def test_a_later_version_is_refused_with_the_cure(tmp_path, sample):
    with pytest.raises(VramlabError, match="upgrade vramlab"):
        read(tmp_path, sample[:8] + b"\x02" + sample[9:])
