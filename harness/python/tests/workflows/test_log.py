"""`report` on logs that have PyTorch's out-of-memory message, or its summary table."""

import json
import shlex
import textwrap

import pytest

from vramlab.cli import load
from vramlab.errors import VramlabError
from vramlab.traces.builder import Selection

MIB, GIB = 1 << 20, 1 << 30
START = "CUDA out of memory. Tried to allocate 1.00 GiB"
OLD = START + " (GPU 2; 16.00 GiB total capacity; 12.00 GiB already allocated; 512.00 MiB free; "
NEW = (
    START + ". GPU 2 has a total capacity of 16.00 GiB of which 512.00 MiB is free. {}Of the "
    "allocated memory 12.00 GiB is allocated by PyTorch, and 3.00 GiB is reserved by PyTorch but "
    "unallocated. If reserved but unallocated memory is large try setting"
)
OWN = "Including non-PyTorch memory, this process has {} memory in use. "
WORDINGS = {
    "1.0": OLD + "3.00 GiB cached)",
    "1.4": OLD + "15.00 GiB reserved in total by PyTorch)",
    "2.1": NEW.format(OWN.format("15.50 GiB")).replace("capacity", "capacty"),
    "2.4": NEW.format(""),
    "container": NEW.format("Process 71 has 15.50 GiB memory in use. "),
    "windows": NEW.format(OWN.format("17179869184.00 GiB")),
    "graphs": NEW.format("").replace(
        "and 3", "with 2.00 GiB allocated in private pools (e.g., CUDA Graphs), and 3"
    ),
    "rocm": NEW.format("").replace("CUDA", "HIP"),
}
DISGUISES = {
    "plain": lambda text: text.encode(),
    "utf-16": lambda text: f"PS> python a.py\r\n{text}\r\n".encode("utf-16"),
    "cut-in-mid-word": lambda text: "\n".join(
        text[at : at + 47] for at in range(0, len(text), 47)
    ).encode(),
    "stamped": lambda text: "".join(
        f"2026-01-02 10:00:{n:02},17 ERROR {line}\n"
        for n, line in enumerate(textwrap.wrap(text, 52))
    ).encode(),
    "quoted": lambda text: textwrap.indent(textwrap.fill(text, 60), "> ").encode(),
    "boxed": lambda text: "".join(
        f"\x1b[31m\u2502\x1b[0m {line:70} \u2502\n" for line in textwrap.wrap(text, 70)
    ).encode(),
    "notebook": lambda text: json.dumps({"cells": [{"evalue": textwrap.fill(text)}]}).encode(),
}


@pytest.fixture
def explain(tmp_path):
    def read(content, wanted=None):
        path = tmp_path / "job.log"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load.load(path, wanted)[0]

    return read


@pytest.mark.parametrize("disguise", DISGUISES)
@pytest.mark.parametrize("wording", WORDINGS)
def test_each_wording_gives_the_same_figures_however_it_is_saved(explain, wording, disguise):
    result = explain(DISGUISES[disguise](WORDINGS[wording]))
    names = ("request", "total", "free", "allocated", "reserved")
    figures = [result["failure"][f"{name}_bytes"] for name in names]
    assert figures == [GIB, 16 * GIB, 512 * MIB, 12 * GIB, 15 * GIB]
    assert (result["failure"]["device"], result["exit_code"]) == (2, 1)
    assert result["causes"] == {"fragmentation": 1}


def with_use(allocated, idle, processes=""):
    return NEW.format(processes).replace("12.00 GiB", allocated).replace("3.00 GiB", idle)


def of_async(allocated, cap):
    return (
        "Allocation on device 0 would exceed allowed memory. (out of memory)\n"
        f"Currently allocated     : {allocated}\nRequested               : 1.00 GiB\n"
        "Device limit            : 16.00 GiB\nFree (according to CUDA): "
        f"{'0 bytes' if len(cap) > 10 else '9.00 GiB'}\n"
        f"PyTorch limit (set by user-supplied memory fraction)\n                        : {cap}"
    )


OTHER = "Process 9 has 6.00 GiB memory in use. "
NO_CAP = "17179869184.00 GiB"
ROOMY = OLD.replace("512.00 MiB", "3.00 GiB")


@pytest.mark.parametrize(
    ("text", "cause", "flags"),
    [
        (with_use("14.90 GiB", "100.00 MiB"), "capacity", "--limit 15869M"),
        (with_use("14.50 GiB", "600.00 MiB"), "fragmentation", "--limit 15960M"),
        (with_use("9.00 GiB", "0 bytes", OTHER + OWN.format("9.50 GiB")), "other-process", "9728M"),
        (
            with_use("9.00 GiB", "0 bytes", OTHER + "Process 8 has 9.50 GiB memory in use. "),
            "other-process",
            "9728M",
        ),
        (with_use("9.00 GiB", "0 bytes"), "other-process", "9728M"),
        (with_use("9.00 GiB", "0 bytes", OWN.format("15.50 GiB")), "outside", "14848M"),
        (with_use("30.00 GiB", "0 bytes"), "capacity", "16384M"),
        (ROOMY + "12.50 GiB allowed; 12.00 GiB reserved in total by PyTorch)", "cap", "16384M"),
        (ROOMY + "12.00 GiB reserved in total by PyTorch)", "unknown", "15360M"),
        (of_async("15.20 GiB", NO_CAP), "capacity", "16384M"),
        (of_async("5.00 GiB", NO_CAP), "unknown", "16384M"),
        (of_async("5.00 GiB", "5.50 GiB"), "cap", "16384M"),
        (
            WORDINGS["1.4"].replace("16.00", "14.74").replace("15.00", "13.50"),
            "fragmentation",
            "T4",
        ),
        (START + ". GPU ", "unknown", None),
        ("torch.OutOfMemoryError: Allocation on device ", "unknown", None),
        ("CUDA out of memory. Tried to allocate more than 1EB memory.", "capacity", None),
        ("RuntimeError: CUDA error: out of memory", "outside", None),
        ("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate`", "outside", None),
        (
            "CUDA out of memory. Allocation was preemptively rejected because it would exceed "
            "per_process_memory_fraction limit. Requested size: 1.00 GiB",
            "cap",
            None,
        ),
    ],
)
def test_the_cause_and_the_room_that_there_was(explain, text, cause, flags):
    result = explain(text)
    assert (result["cause"], result["exit_code"]) == (cause, 1)
    assert flags in result["repro"] if flags else not result["repro"]


def test_a_traceback_gives_the_users_line_and_the_rank(sim, root):
    run = sim("report", root / "fixtures/logs/two_ranks.log")
    assert run.code == 1
    assert run.lines[0].startswith("vramlab: ran out of memory through fragmentation")
    assert "line 9, rank 1, device 1" in run.stdout
    assert "1.5 GiB at /home/user/job/train.py:41 (main) < train.py:58 (<module>)" in run.stdout


def test_the_command_gives_a_program_that_room(sim, explain):
    words = shlex.split(explain(with_use("9.00 GiB", "0 bytes"))["repro"])
    flags = words[words.index("run") + 1 : words.index("--")]
    assert sim.steps(shlex.join(flags), f"take={9 * GIB} take={GIB}").lines == ["0", "2"]


@pytest.mark.parametrize(
    "library", [r"C:\Users\a\anaconda3\envs\ml\lib\runpy.py", r"D:\v\Lib\site-packages\torch\a.py"]
)
def test_windows_paths_get_the_right_own_code(explain, library):
    frames = [r"C:\job\lib\train.py", library]
    lines = [f'  File "{path}", line 7, in step' for path in frames]
    assert explain("\n".join([*lines, START]))["failure"]["site"] == "C:/job/lib/train.py:7 (step)"


def test_the_last_whole_message_is_explained_unless_another_is_chosen(explain):
    lines = [
        "[rank0]: " + with_use("14.90 GiB", "100.00 MiB").replace("GPU 2", "GPU 0"),
        "[rank1]: " + WORDINGS["2.4"],
        "[rank1]: RuntimeError: CUDA error: out of memory",
    ]
    result = explain("\n".join(lines))
    assert (result["cause"], sum(result["causes"].values())) == ("fragmentation", 3)
    assert explain("\n".join(lines), Selection(device=0))["cause"] == "capacity"
    assert explain("\n".join(lines), Selection(process=0))["cause"] == "capacity"
    with pytest.raises(VramlabError, match="no message of that rank or device"):
        explain("\n".join(lines), Selection(device=5))


@pytest.mark.parametrize("form", [str, repr, lambda text: text.replace("iB", "B ")])
def test_a_summary_table(explain, root, form):
    text = (root / "fixtures/logs/memory_summary.txt").read_text()
    result = explain(form(text))
    assert (result["exit_code"], result["table"]["failed_requests"]) == (1, 2)
    assert result["table"]["peak_allocated_bytes"] == 492585 << 10
    assert result["table"]["reserved_bytes"] == 482 * MIB
    assert explain(form(text.replace("OOMs: 2", "OOMs: 0")))["exit_code"] == 0
    with pytest.raises(VramlabError, match=r"line 2: .* lacks rows"):
        explain(text[:900])


@pytest.mark.parametrize(
    "text",
    [
        "step 1: loss 2.3\n",
        "DefaultCPUAllocator: can't allocate memory: you tried to allocate 800 bytes.",
        '{"kind": "sweep", "schema": 1, "backend": "sim", "stderr": "' + WORDINGS["2.4"],
    ],
)
def test_other_text_is_no_verdict(explain, text):
    with pytest.raises(VramlabError, match="report takes what"):
        explain(text)
