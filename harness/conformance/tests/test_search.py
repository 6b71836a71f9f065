"""The search, and what a failure is cut down to."""

import json
import random
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fixtures.defects import DEFECTS
from fixtures.defects.defect import CACHE, STREAMS, before
from vramlab.machine import native
from vramlab.shrinking import moves
from vramlab.shrinking.moves import Move, Op
from vramlab.shrinking.shrink import shrink

BY_NAME = {defect.name: defect for defect in DEFECTS}
BARE = ":cache_alloc,cache_free,cache_release"
# It takes three sizes that no other request has, in this order, and then one more block.
LATE_OVERLAP = {
    "rest->start += bytes;": """static int first, second;
        first |= bytes == 77056, second |= first && bytes == 33024;
        rest->start += second && bytes == 55040 ? bytes - UNIT : bytes;"""
}


def run_c_file(vramlab, path, *arguments):
    """By the two commands at its top."""
    compile_line, run_line = re.findall(r"^ \*     (.*)", Path(path).read_text(), re.M)
    strict = [*shlex.split(compile_line), "-Wall", "-Wextra", "-Werror"]
    subprocess.run(strict, cwd=Path(path).parent, check=True)
    words = shlex.split(run_line)[1:-1]
    return vramlab(*words, Path(path).with_name("reproducer"), *arguments)


def shown(name, case, most_events, said, symbols="", slow=True):
    marks = [pytest.mark.slow] * slow
    return pytest.param(name, case, most_events, said, symbols, id=name + symbols[:6], marks=marks)


@pytest.mark.parametrize(
    ("name", "case", "most_events", "said", "symbols"),
    [
        shown("one free list for all streams", "plain", 4, "overwritten", BARE, slow=False),
        shown("chunk lost with its record", "faults", 1, "left behind 1", slow=False),
        shown("a long cache is searched outside the lock", "pauses", 8, "overlaps", slow=False),
        shown("a handle is taken for its stream", "plain", 5, "overwritten"),
        shown("one per-thread stream for all threads", "plain", 4, "races with"),
        shown("record does nothing", "plain", 4, "overwritten"),
        shown("unmapped under a recorded stream", "plain", 4, "races with"),
        shown("dead stream synchronised", "plain", 3, "a destroyed stream"),
        shown("one cache for all devices", "plain", 3, "is on device", BARE),
        shown("error path keeps the device", "faults", 2, "another device"),
        shown("exits quietly when out of memory", "faults", 2, "ended the process", BARE),
        shown("lock kept when the record fails", "faults", 2, "never returned"),
        shown("withheld block counted in use", "plain", 2, "the statistics have"),
        shown("remainder left unaligned", "plain", 2, "not aligned"),
        shown("limit checked before the request", "plain", 4, "past the limit"),
    ],
)
@pytest.mark.uncounted
def test_a_planted_defect_is_cut_to_a_trace_and_a_c_file_that_show_it(
    sim, build_allocator, name, case, most_events, said, symbols
):
    defect, case = BY_NAME[name], f"alloc.search.{case}"
    declared = "cache,multi_device" + ",streams,threads" * (defect.source == STREAMS)
    flags = ["--case", f"{case}/", *["--declare", declared] * bool(symbols)]
    faulty, sound = build_allocator(defect.source, defect.patch), build_allocator(defect.source)
    run = sim.check("allocator", faulty + symbols, *flags, "--sequences", 200, "--budget", 60)
    shrunk = run.cases[case]["shrunk"]
    assert run.code == 1
    assert shrunk["minimal"], run.stdout
    assert shrunk["events"] <= most_events, run.stdout
    assert Path(shrunk["trace_file"]).read_text() == shrunk["trace"]
    assert (
        sim.check(
            "allocator",
            faulty + symbols,
            *flags,
            "--trace",
            shrunk["trace_file"],
            "--reproducers",
            "again",
        ).code
        == 1
    )
    shows = run_c_file(sim, shrunk["c_file"])
    assert (shows.code, said in shows.stderr) == (1, True), shows.stderr
    assert run_c_file(sim, shrunk["c_file"], sound).code == 0


def test_a_trace_with_a_pause_must_pass_more_than_once(sim, build_allocator):
    second_time = 'if (request->bytes == 8192 && mkdir("played", 0700)) abort();'
    patch = before("found->live = true;", second_time)
    patch |= before("#include <stdlib.h>", "#include <sys/stat.h>\n")
    (sim.folder / "trace.csv").write_text("op,id,bytes,pause\nalloc,1,8192,before alloc.device 1\n")
    flags = "--case=alloc.search.pauses/", "--trace", "trace.csv"
    run = sim.check("allocator", build_allocator(STREAMS, patch), *flags)
    assert run.cases["alloc.search.pauses"]["verdict"] == "crash"


def test_a_search_is_the_same_for_one_seed_and_differs_for_another(sim):
    def search(*flags):
        words = "allocator", "auto_growth", "--case", "alloc.search.faults"
        return sim.check(*words, "--sequences", 4, *flags).cases["alloc.search.faults"]

    first, again, other = search(), search(), search("--seed", 7)
    assert (first["search"], first["faults_fired"]) == (again["search"], again["faults_fired"])
    assert (other["search"]["seed"], other["search"]["sequences"]) == (7, 4)
    assert other["faults_fired"] != first["faults_fired"]


def test_a_budget_makes_it_go_on_and_finds_what_the_short_search_does_not(sim, build_allocator):
    late = before("found->used = true;", "static int calls; if (++calls == 1000) abort();")
    words = "allocator", build_allocator(CACHE, late), "--case=alloc.search.plain", "--sequences", 2
    assert sim.check(*words).code == 0
    (sim.folder / "known.txt").write_text("alloc.search.plain [*] So that it is not shrunk")
    case = sim.check(*words, "--budget", 400, "--waivers", "known.txt").cases["alloc.search.plain"]
    assert (case["waived_verdict"], case["search"]["sequences"] > 2) == ("crash", True)
    again = sim.shell(f"{case['repro']} --waivers {shlex.quote(str(sim.folder / 'known.txt'))}")
    assert case["message"] in again.stdout


@pytest.mark.slow
def test_a_certificate_has_the_search_and_verifying_plays_as_much_again(sim, build_allocator):
    words = "allocator", build_allocator(CACHE), "--seed", 3, "--sequences", 60, "--budget", 1
    assert sim.check(*words, "--certificate", "c.json").code == 0
    saved = json.loads((sim.folder / "c.json").read_text())
    searches = {case["id"]: case["search"] for case in saved["cases"] if "search" in case}
    assert (saved["seeds"], saved["settings"]["budget"], len(searches)) == ([3], 1, 2)
    again = sim.check("--verify", "c.json")
    assert (again.code, {name: again.cases[name]["search"] for name in searches}) == (0, searches)


@pytest.mark.parametrize(
    ("text", "code", "said"),
    [
        ("\ufeffOp;ID;Bytes;Stream\r\n# mine\r\nalloc;1;100;1\r\nfree;1\r\n", 0, "2 events"),
        ("op,id,bytes,fail\nalloc,1,100,event.sync 9\n", 3, "never came about"),
        ("op,id\nfree,1\n", 3, "no event of the trace could be played"),
        ("op,id,bytes\nalloc,1,1\nalocc,2,1\n", 2, "line 3: there is no op 'alocc'; did you mean"),
        ("op,id,stream\nalloc,1,9\n", 2, "not a whole number up to 4"),
        ("op,pause\nalloc,sometime\n", 2, "write it as 'before event.record 1'"),
        ("op,colour\nalloc,red\n", 2, "unknown column 'colour'"),
        ("", 2, "needs a header"),
    ],
)
def test_a_trace_of_the_users(sim, text, code, said):
    (sim.folder / "t.csv").write_text(text)
    run = sim.check("allocator", "stream_safe", "--trace", "t.csv")
    assert (run.code, said in run.stdout + run.stderr) == (code, True), run.stdout + run.stderr


@pytest.mark.parametrize("subject", ["facade", "stream_safe"])
def test_ours_forget_a_stream_at_a_free_that_cannot_reach_the_device(sim, subject):
    rows = "alloc,1,1024,0,", "use,1,,1,", "free,1,,0,device.get 1", "renew,,,1,", "alloc,2,9,2,"
    (sim.folder / "t.csv").write_text("\n".join(["op,id,bytes,stream,fail", *rows]))
    run = sim.check("allocator", subject, "--trace", "t.csv")
    assert run.code == 0, run.stdout


def test_what_a_subject_excludes_is_left_out_of_the_search_too(sim, build_allocator):
    subject = build_allocator(STREAMS, {"cleared(cudaStreamGetId(stream, &id));": ";"})
    cases = [
        f"--case=alloc.{name}/" for name in ("stream.per_thread", "stream.recycled", "search.plain")
    ]
    words = "excludes=per_thread_stream,excludes=recycled_stream"
    run = sim.check("allocator", subject, *cases, "--declare", words)
    assert [case["verdict"] for case in run.cases.values()] == [
        "unsupported",
        "unsupported",
        "pass",
    ]
    assert set(words.split(",")) < set(run.result["subjects"][0]["promises"])
    assert (
        "did you mean 'excludes=coalescing'"
        in sim.check("allocator", subject, "--declare", "excludes=coalesce").stderr
    )


def test_a_folder_that_cannot_be_made_costs_the_files_and_not_the_verdict(sim, build_allocator):
    (sim.folder / "file").touch()
    subject = build_allocator(CACHE, BY_NAME["remainder left unaligned"].patch)
    run = sim.check("allocator", subject, "--case=alloc.search.plain", "--reproducers", "file/x")
    shrunk = run.cases["alloc.search.plain"]["shrunk"]
    assert (run.code, "were not written" in shrunk["note"], shrunk["events"]) == (1, True, 2)


def long_trace(events):
    chance, live, rows = random.Random(1), [], []
    special = {events // 20: 77000, events // 2: 33000, events - 100: 55000}
    while len(rows) < events:
        if len(rows) in special or not live or (len(live) < 300 and chance.random() < 0.55):
            live.append(len(rows))
            size = special.get(len(rows)) or chance.randrange(1, 30000)
            rows.append(f"alloc,{live[-1]},{size},{chance.randrange(3)}\n")
        else:
            rows.append(f"free,{live.pop(chance.randrange(len(live)))},,0\n")
    return "op,id,bytes,stream\n" + "".join(rows)


def minimize(sim, subject, *flags):
    words = "--backend", "sim", "--json", "result.json", "--allocator", subject
    return sim("replay", "t.csv", *words, "--minimize", "short.csv", *flags)


@pytest.mark.uncounted
@pytest.mark.parametrize("events", [2000, pytest.param(130_000, marks=pytest.mark.slow)])
def test_replay_minimizes_a_bug_that_is_first_hit_late(sim, build_allocator, events):
    (sim.folder / "t.csv").write_text(long_trace(events))
    run = minimize(sim, build_allocator(CACHE, LATE_OVERLAP) + BARE)
    (row,) = run.result["allocators"]
    assert (run.code, row["failure"]["event"] > events - 100) == (1, True)
    assert row["shrunk"]["events"] <= 6, run.stdout
    assert sim.shell(row["shrunk"]["repro"]).returncode == 1
    assert "overlaps block" in run_c_file(sim, sim.folder / "short.c").stderr
    assert run_c_file(sim, sim.folder / "short.c", build_allocator(CACHE)).code == 0


@pytest.mark.parametrize(
    ("patch", "flags", "said"),
    [
        (BY_NAME["remainder left unaligned"].patch, (), "not aligned"),
        ({"release(pool, &released, error);": ""}, ("--limit", "10M"), "gave a failure"),
    ],
)
def test_replay_minimizes_other_failures(sim, build_allocator, patch, flags, said):
    rows = "".join(
        f"alloc,{n},{n * 1_000_001}\nalloc,a,9\nfree,a,\nfree,{n},\n" for n in range(1, 7)
    )
    (sim.folder / "t.csv").write_text("op,id,bytes\n" + rows)
    run = minimize(sim, build_allocator(CACHE, patch), *flags)
    assert (run.code, run.result["allocators"][0]["shrunk"]["events"] <= 7) == (1, True)
    assert said in run_c_file(sim, sim.folder / "short.c").stderr


def test_replay_writes_nothing_unless_something_failed_and_overwrites_no_source(sim):
    (sim.folder / "t.csv").write_text("op,id,bytes\nalloc,1,5\n")
    run = minimize(sim, "pool")
    assert (run.code, "nothing failed" in run.stdout, [*sim.folder.glob("short*")]) == (0, True, [])
    (sim.folder / "short.c").write_text("int mine;")
    assert "would overwrite short.c" in minimize(sim, "pool").stderr
    assert sim("replay", "t.csv", "--minimize", "t.c").code == 2


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(1, 200), st.data())
def test_shrinking_keeps_exactly_the_blocks_that_matter(count, data):
    needed = data.draw(st.sets(st.integers(1, count), min_size=1, max_size=4))
    sequence = [Move(n, id=n, op=op) for n in range(1, count + 1) for op in (Op.ALLOC, Op.FREE)]

    def attempt(tried):
        return tried if needed <= {move.bytes for move in tried if move.op == Op.ALLOC} else None

    shrunk = shrink(sequence, attempt, 600)
    assert ([move.bytes for move in shrunk.moves], shrunk.minimal) == (sorted(needed), True)
    assert not shrink(sequence, attempt, -1).minimal


def test_a_trace_reads_back_as_it_was_written(tmp_path):
    heap = 1 << native.point_names().index("heap")
    written = [
        Move(5, heap, heap | 1, 2, 1, 512, 999, 2, 3, True, Op.ALLOC, moves.PER_THREAD, 3, 1, 1),
        Move(op=Op.RECYCLE, stream=2),
    ]
    (tmp_path / "t.csv").write_text(moves.to_text(written))
    assert moves.unpack(moves.pack(moves.read(tmp_path / "t.csv"))) == written
