"""Waivers and baselines."""

import codecs
import json
from xml.etree import ElementTree

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from vramlab.errors import VramlabError
from vramlab.results import waivers

NULL, ZERO = "alloc.free.null", "alloc.zero.succeeds"
LEAK, SILENT = "alloc.fail.create", "alloc.fail.reported"  # which CUB fails
CASES = [f"--case={name}/" for name in (LEAK, SILENT, "alloc.basic.usable")]


def read(folder, content):
    path = folder / "waivers.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return {waiver.id: waiver.reason for waiver in waivers.read([path])}


def test_the_sample_of_version_1_opens(root):
    found = waivers.read([root / "fixtures/formats/waivers-1.txt"])
    assert [waiver.id for waiver in found] == [NULL, ZERO, "alloc.fail.no_leak/*"]
    assert found[1].reason == "Zero bytes takes a real block, e.g. so that addresses stay distinct."


@pytest.mark.parametrize(
    "content",
    [
        "a.b Café, 2\r\nc.d/e x",
        "\n  # note\n  a.b:  Café, 2  \n\n\tc.d/e\t-\tx\n",
        'id,reason\n"a.b","Café, 2",\n,\nc.d/e,x\n',
        'sep=;\rCase;Reason\rA.b;"Café,\r2"\rc.d/e = x\r',
        "| Case | Reason |\n|---|---|\n| `a.b` | Café, 2 |\n| c.d/e | x |",
        "vramlab-waivers 1\n- a.b \u2014 \u201cCafé, 2\u201d\n* c.d/e  # x",
        "a.b\xa0Café,\n    2\nc.d/e x\nc.d/e x",
        "Our waivers,\n,\nid,reason\na.b,Café, 2\nc.d/e,x",
        "Our waivers\nvramlab-waivers 1\n```\na.b Café, 2\nc.d/e x\n```",
        'Owner;Reason;ID\nops;"Café,\n2";a.b\n;;\n# gone;y;e.f\n;x;c.d/e\n',
        "| Case | Why | Until |\n|---|---|---|\n| `a.b` | Café, 2 | May |\n| c.d/e | x | |",
        codecs.BOM_UTF8 + "a.b Café, 2\nc.d/e x".encode(),
        *("a.b Café, 2\nc.d/e x".encode(name) for name in ("utf-16", "utf-16-be")),
    ],
)
def test_waivers_read_as_people_save_them(tmp_path, content):
    assert read(tmp_path, content) == {"a.b": "Café, 2", "c.d/e": "x"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a.b x\nc.d:\n", "line 2: c.d has no reason"),
        ('a.b,""', "has no reason"),
        ("alloc.* all of it", "would waive rules that it does not name"),
        ("* all of it", "line 1: .* is not a waiver"),
        ("a.b x\nwe know", "line 2: 'we know' is not a waiver"),
        ("a.b x\na.b y", "another reason at .*line 1"),
        ('a.b "x\nc.d y', "line 1: the quote .* is never closed"),
        pytest.param(f"a.b {'x' * 10001}\nc.d y", "line 1: shorten the reason", id="long"),
        ("id,reason,owner\na.b,x,me\nc.d,,me", "line 3: c.d has no reason"),
        ("id,reason,owner\n,x,me", "line 2: .* is not a waiver"),
        ("Title\nversion 2\nreason,id\n", "upgrade vramlab"),
        ("version 2\n", "upgrade vramlab"),
        (b"\x7fELF\x02\x01\x01\0", "is not text"),
        pytest.param(b"#" * (2 << 20), "over 1 MiB", id="large"),
    ],
)
def test_a_bad_waiver_is_refused_with_its_line(tmp_path, content, message):
    with pytest.raises(VramlabError, match=message):
        read(tmp_path, content)


@settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.text(st.sampled_from("ab.*/ \t\n\r\"',#:-|1"), max_size=40))
def test_any_text_is_refused_or_gives_named_cases_with_reasons(tmp_path, text):
    try:
        found = read(tmp_path, f"a.b {text}")
    except VramlabError:
        return
    assert all(reason and "*" not in name.partition("/")[0] for name, reason in found.items())


def test_a_waiver_covers_its_own_case_and_no_variant_unless_it_says_so():
    row = {"id": "a.b/pinned", "verdict": "crash", "message": ""}
    assert waivers.apply([waivers.Waiver("a.b", "x")], row) == row
    assert waivers.apply([waivers.Waiver("a.b/*", "x")], row)["waived_verdict"] == "crash"


def test_a_waived_case_is_shown_and_an_unneeded_waiver_is_reported(sim):
    def check(text, *flags):
        (sim.folder / "w.txt").write_text(text)
        return sim.check("allocator", "cub", *CASES, "--waivers", "w.txt", *flags)

    assert check(f"{LEAK} by design").code == 1
    text = f"{LEAK} by <design>\n{SILENT} too\nalloc.basic.usable old\nalloc.fail.free not run"
    run = check(text, "--junit", "r.xml")
    assert (run.code, run.lines[-1]) == (0, "vramlab: passed, with 2 cases waived")
    assert [run.cases[LEAK][name] for name in ("verdict", "waived_verdict")] == ["waived", "fail"]
    assert [waiver["needed"] for waiver in run.result["waivers"]] == [True, True, False, None]
    assert "waiver no longer needed: alloc.basic.usable; remove it" in run.lines
    report = ElementTree.parse(sim.folder / "r.xml")
    assert report.getroot().get("failures") == "0"
    assert "waived: by <design>" in report.find(f".//*[@name='{LEAK}']/skipped").text

    for index in (1, 2):
        shard = check(text, "--shard", f"{index}/2").result
        (sim.folder / f"{index}.json").write_text(json.dumps(shard))
    merged = sim("report", "1.json", "2.json", "--json", "result.json")
    assert (merged.code, merged.result["waivers"]) == (0, run.result["waivers"])

    typo = check("alloc.fail.creat x")
    assert (typo.code, f"did you mean '{LEAK}'?" in typo.stderr) == (2, True)


def test_a_baseline_fails_only_on_what_is_new(sim):
    before = sim.check("allocator", "cub", *CASES).result

    def check(subject="cub", **verdicts):
        changed = {f"alloc.{name.replace('_', '.')}": value for name, value in verdicts.items()}
        cases = [
            row | {"verdict": changed.get(row["id"], row["verdict"])} for row in before["cases"]
        ]
        cases = [row | {"repro": "", "output": ""} for row in cases]
        (sim.folder / "old.json").write_text(json.dumps(before | {"cases": cases}))
        return sim.check("allocator", subject, *CASES, "--baseline", "old.json")

    same = check(basic_usable="fail")
    assert (same.code, same.cases[LEAK]["verdict"], same.cases[LEAK]["known"]) == (0, "fail", True)
    assert "fixed: alloc.basic.usable (fail in the baseline, now pass)" in same.lines
    worse = check(fail_create="pass", fail_reported="unexercised")
    assert worse.code == 1
    assert len([line for line in worse.lines if line.startswith("new: ")]) == 2
    assert "it is of other subjects (cub)" in check("direct").stderr


def test_a_reason_in_an_unknown_encoding_is_not_guessed_at(sim):
    (sim.folder / "w.txt").write_bytes("alloc.free.null \u041c\u044b ok".encode("cp1251"))
    run = sim.check("allocator", "direct", "--case", "alloc.free.null/", "--waivers", "w.txt")
    assert (run.code, run.result["waivers"][0]["reason"][:9]) == (0, "\\xcc\\xfb ")
    assert "w.txt, line 1: the reason is not UTF-8" in run.stdout
