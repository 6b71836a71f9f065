"""No row or column of a CSV trace changes its meaning unnoticed."""

import pytest

from vramlab.errors import VramlabError
from vramlab.traces import read_trace
from vramlab.traces.builder import Selection

TWO_DEVICES = "op,id,bytes,device\nalloc,a,100,0\nalloc,b,20,1\nfree,b,,\nalloc,c,3,1\nfree,a,,\n"


def read(folder, text, wanted=None):
    (folder / "trace.csv").write_text(text)
    return read_trace(folder / "trace.csv", folder, wanted)


@pytest.mark.parametrize(
    "text",
    ["id,lower,upper,size\na,0,3,4096\n#b,0,3,9999\n", "id,op,bytes\na,alloc,4096\n#b,alloc,9\n"],
)
def test_a_row_that_is_commented_out_is_left_out(tmp_path, text):
    trace = read(tmp_path, text)
    assert trace.totals.peak_live_bytes == 4096
    assert trace.notes == ["left out the rows that begin with #, such as line 3"]


def test_a_column_is_used_or_named_as_unused(tmp_path):
    trace = read(
        tmp_path, "op,id,bytes,Stream ID,thread_id,when\nalloc,a,1,1,1,0\nalloc,b,1,2,2,0\n"
    )
    assert (trace.totals.streams, trace.totals.threads) == (2, 2)
    assert trace.notes == ["these columns are not used: 'when'"]


def test_two_devices_are_never_replayed_as_one(tmp_path):
    busiest = read(tmp_path, TWO_DEVICES)
    assert busiest.totals.peak_live_bytes == 20
    assert busiest.notes == ["replayed --device 1 alone; it also has --device 0"]
    with pytest.raises(VramlabError, match="no allocation for --device 2"):
        read(tmp_path, TWO_DEVICES, Selection(None, 2))
    traces = (read(tmp_path, TWO_DEVICES, Selection(None, device)) for device in (0, 1))
    assert [(one.totals.events, one.totals.peak_live_bytes) for one in traces] == [
        (2, 100),
        (3, 20),
    ]


def test_a_spreadsheets_error_is_no_comment(tmp_path):
    with pytest.raises(VramlabError, match="line 2: lower is '#DIV/0!'"):
        read(tmp_path, "lower,upper,size\n#DIV/0!,3,4096\n0,3,1\n")
