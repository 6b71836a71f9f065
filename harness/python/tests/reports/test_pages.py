"""What HTML and Markdown say, and that users' text stays text in every format."""

import json
import os
import re
import shutil
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fixtures.sample_results import KINDS, NAME, SHOWN, sample, with_names
from vramlab.base.text import printable
from vramlab.reports import html, junit, markdown

CONTROL_CODES = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e\ud800-\udfff]"
MARKDOWN_TAGS = {
    *("h2", "h3", "p", "ul", "li", "strong", "code", "pre", "blockquote"),
    *("table", "thead", "tbody", "tr", "th", "td"),
}


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text, self.commands, self._open = [], [], "", [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes
        self._open = [self._open[-1:], tag]

    def handle_endtag(self, tag):
        self._open = []

    def handle_data(self, data):
        self.text += data * (self._open[-1:] not in (["script"], ["style"], ["a"]))
        self.commands += [data] * (self._open == [["pre"], "code"])


def from_markdown(text):
    cmarkgfm = pytest.importorskip("cmarkgfm")
    unsafe = cmarkgfm.cmark.Options.CMARK_OPT_UNSAFE
    return Parsed(cmarkgfm.github_flavored_markdown_to_html(text, unsafe))


def texts(result):
    pages = Parsed(html.render(result)), from_markdown(markdown.render(result))
    return [" ".join(page.text.split()) for page in pages]


@pytest.mark.parametrize(
    ("kind", "verdict", "advice"),
    [
        ("run", "Failed", "It needed a limit of 38 MiB"),
        ("sweep", "Failed", "Free what was taken before the failure"),
        ("fit", "Passed", "--limit 8M"),
        ("check", "Passed", "Nothing needs fixing"),
        ("broken", "Failed", "cub breaks alloc.fail.no_leak"),
        ("certificate", "Partial", "check --verify"),
        ("capture", "Failed", "No allocator can mend that"),
        ("snapshot", "Failed", "A request for 16 TiB"),
        ("replay", "Failed", "direct did not complete (fragmentation)"),
        ("replay", "Failed", "It was cut from 6 to 4 events"),
        ("profile", "Passed", "MemcpyH2D, pinned to device"),
        ("doctor", "Passed", "What works here"),
        ("merged", "Failed", "In the sweep of outcomes: Leak at"),
    ],
)
def test_a_report_opens_with_its_verdict_and_what_to_do(sim, root, kind, verdict, advice):
    for text in texts(sample(kind, sim, root)):
        opening, _, rest = text.partition("What to do next")
        assert re.search("Passed|Failed|Partial|Not tested", text)[0] == verdict
        assert advice in rest
        assert kind == "snapshot" or "simulator" in opening


@pytest.mark.parametrize("kind", KINDS)
def test_names_stay_text_wherever_they_are(sim, root, kind):
    result = sample(kind, sim, root)
    named = with_names(result)
    page, summary, report = (form.render(named) for form in (html, markdown, junit))
    assert not re.search(CONTROL_CODES, page + summary + report)

    parsed = Parsed(page)
    assert SHOWN in parsed.text
    assert not {"img", "b"} & set(parsed.tags)
    assert parsed.tags.count("script") == Parsed(html.render(result)).tags.count("script")
    assert not [name for name, _ in parsed.attributes if name.startswith("on") or name == "src"]
    assert {value[0] for name, value in parsed.attributes if name == "href"} == {"#", "d"}

    shown, plain = from_markdown(summary), from_markdown(markdown.render(result))
    assert SHOWN in shown.text
    assert set(shown.tags) <= MARKDOWN_TAGS
    assert [shown.tags.count(tag) for tag in ("h2", "h3", "table")] == [
        plain.tags.count(tag) for tag in ("h2", "h3", "table")
    ]

    suites = ElementTree.fromstring(report)
    assert {element.tag for element in suites.iter()} <= {
        *("testsuites", "testsuite", "properties", "property", "testcase"),
        *("failure", "error", "skipped", "system-out"),
    }


PIECES = [
    *"`|\\*_~[]()<>!#@:&;$-+=.'\"\n\t 1a\x1b\udcff",
    "www.a.b",
    "a@b.c",
    "http://a",
    "`vramlab a`",
]


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join))
@example("www... a_www.. (www.)")
def test_markdown_gives_back_any_text(text):
    run = {"kind": "ctl", "backend": "gpu", "exit_code": 0, "summary": "x"}
    result = run | {"kind": "report", "results": [run | {"summary": f"0 {text}?"}] * 2}
    shown = from_markdown(markdown.render(result | {"warnings": [f"{text}?"]}))
    expected = printable(text).replace("\n", "\\n").replace("\t", "\\t")
    assert set(shown.tags) <= MARKDOWN_TAGS
    assert (shown.tags.count("td"), shown.tags.count("li")) == (11, 3)

    def bare(words):
        return "".join(words.replace("`vramlab a`", "vramlab a").split()).lower()

    assert bare(shown.text).count(bare(f"{expected}?")) >= 5  # in cells, headings and a note


def test_a_command_copied_from_any_report_runs_the_same_program(sim, program):
    name = NAME.replace("/", "")[-90:] + "<b>"
    (folder := sim.folder / name).mkdir()
    body = 'if (cudaMalloc(&a, 1)) { fputs(getenv("SAID"), stderr); abort(); }'
    path = program(body).rename(folder / name)
    outputs = ["--html", "r.html", "--markdown", "r.md", "--junit", "r.xml"]
    script = 'printf "%s\\0" "$PWD" "$0" "$1" >"$LOG"; exec "$0"'
    sim.environment |= {"SAID": NAME, "LOG": str(log := sim.folder / "log")}
    sim.folder = folder
    assert (
        sim("sweep", "--backend", "sim", *outputs, "--", "sh", "-c", script, path, NAME).code == 1
    )

    failure = ElementTree.parse(folder / "r.xml").find("*/*/failure").text
    page = Parsed((folder / "r.html").read_text())
    summary = from_markdown((folder / "r.md").read_text())
    assert SHOWN in page.text
    (line,) = {page.commands[0], summary.commands[0].rstrip("\n"), failure.partition("repro: ")[2]}
    log.unlink()
    assert sim.shell(line).returncode == 1
    assert log.read_bytes().split(b"\0")[:3] == [*map(os.fsencode, (folder, path, NAME))]


def test_every_commands_repro_survives_its_names(sim, compile_source):
    name = NAME.replace("/", "").replace(":", "")[-90:]
    (sim.folder / name).write_text(
        f"op,id,bytes,stream\nalloc,1,{3 << 20},0\nalloc,2,{3 << 20},0\n"
    )
    (program := sim.folder / f"{name}.run").symlink_to(
        shutil.which("steps", path=sim.environment["PATH"])
    )
    source = "void *take(long n, int d, void *s) { return (void *)8; } void give() {}"
    library = compile_source("bad.so", source).rename(sim.folder / f"{name}.so")
    flags = "--backend", "sim", "--json", "result.json"
    replay = sim(
        "replay",
        name,
        "--limit",
        "4M",
        "--allocator",
        "direct",
        "--minimize",
        f"{name}.csv",
        *flags,
    )
    check = sim.check("allocator", f"{library}:take,give", "--case", "alloc.align.base")
    (row,), (case,) = replay.result["allocators"], check.result["cases"]
    run = sim.run("--fail-on leak", program, "take=1").result
    for line in (row["repro"], row["shrunk"]["repro"], case["repro"], run["repro"]):
        assert not re.search(CONTROL_CODES, line)
        assert sim.shell(line).returncode == 1, line


def test_half_a_surrogate_pair_is_shown_as_its_bytes():
    assert printable("a\ud800") == "a\\xed\\xa0\\x80"


@pytest.mark.parametrize("form", ["html", "markdown"])
def test_a_saved_result_gives_the_same_report_later(sim, form):
    run = sim.steps(f"--limit 8M --{form} now", "fill=3000000 exit=1")
    (sim.folder / "saved.json").write_text(json.dumps(run.result))
    sim("report", "saved.json", f"--{form}", "later")
    assert (sim.folder / "now").read_text() == (sim.folder / "later").read_text()


@pytest.mark.parametrize("flag", ["--html", "--markdown"])
def test_a_report_never_takes_the_place_of_an_input(sim, root, flag):
    saved = (root / "fixtures/formats/capture-1.gz").read_bytes()
    (sim.folder / "input").write_bytes(saved)
    for words in (["report"], ["replay"], ["check", "allocator", "direct", "--waivers"]):
        assert sim(*words, "input", flag, "input").code == 2
    assert (sim.folder / "input").read_bytes() == saved


def test_a_result_whose_pictures_are_damaged_is_refused_before_anything_is_written(sim, root):
    (sim.folder / "bad.json").write_text(json.dumps(sample("run", sim, root) | {"memory": [{}]}))
    run = sim("report", "bad.json", "--junit", "r.xml", "--html", "r.html")
    assert (run.code, list(sim.folder.glob("r.*"))) == (2, [])
    assert "bad.json is damaged" in run.stderr


def test_an_edited_certificate_is_not_shown_as_sound(sim, root):
    text = (root / "fixtures/formats/certificate-1.json").read_text()
    (sim.folder / "c.json").write_text(text.replace('"partial"', '"full"'))
    run = sim("report", "c.json", "--json", "result.json")
    assert run.code == 1
    assert all("Do not rely on it" in text for text in texts(run.result))


def test_what_was_not_tested_is_never_shown_as_passed(sim):
    shard = sim.sweep("--shard 1/2", "outcomes", "error").result
    assert all("in shard 1 of 2" in text for text in texts(shard))
    (sim.folder / "1.json").write_text(json.dumps(shard))
    for result, words in (
        (sim("report", "1.json", "--json", "result.json").result, "shards are missing: 2/2"),
        (sim.run("", "true").result, "No CUDA call was seen"),
    ):
        for text in texts(result):
            assert re.search("Passed|Failed|Not tested", text)[0] == "Not tested"
            assert words in text
    assert "Failed" in markdown.render(sim.steps("", "take=1 exit=3").result)


def test_a_vast_result_gives_reports_of_a_bounded_size(sim, root):
    result = sample("sweep", sim, root)
    trial = next(trial for trial in result["trials"] if trial["failed"])
    trials = [trial | {"ordinal": n, "site": f"a.c:{n % 2000}"} for n in range(6000)]
    assert len(html.render(result | {"trials": trials})) < 2 << 20
    parts = [result | {"command": ["x" * 500] * 2}] * 600 + [sample("broken", sim, root)]
    summary = markdown.render(sample("merged", sim, root) | {"results": parts})
    assert 900_000 < len(summary.encode()) < 1 << 20
    assert "There is no room here for" in summary


def test_the_page_carries_the_licence_of_its_plotting_library(sim, root):
    licence = (root / "third_party/dygraphs/LICENSE").read_text()
    assert licence in html.render(sample("run", sim, root))
    assert "Dygraph" not in html.render(sample("sweep", sim, root))
