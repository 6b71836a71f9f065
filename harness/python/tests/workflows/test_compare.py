"""`compare`: growth, its lines, and every way in which two results may show nothing."""

import json
from xml.etree import ElementTree

import pytest

from vramlab.analysis.changes import grown_lines

MIB = 1 << 20
BODY = """{}
cudaMalloc(&a, 100 * MIB);
cudaMalloc(&b, {} * MIB);
cudaFree(b);
cudaMalloc(&b, 10 * MIB);
return 0;"""


def save(sim, name, flags, *command, **options):
    result = sim.run(flags, *command, **options).result
    (sim.folder / f"{name}.json").write_text(json.dumps(result))
    return result


def compare(sim, *flags):
    return sim("compare", "base.json", "new.json", "--json", "result.json", *flags)


def of_steps(sim, base, new, flags="", new_flags=None):
    save(sim, "base", flags, "steps", *base.split())
    save(sim, "new", flags if new_flags is None else new_flags, "steps", *new.split())
    return compare(sim, "--junit", "r.xml")


def test_it_names_the_line_that_grew_though_it_moved_and_was_edited(sim, program):
    save(sim, "base", "", program(BODY.format("", 100)))
    save(sim, "new", "", program(BODY.format("\n\n\n", 106)))
    run = compare(sim, "--junit", "r.xml", "--markdown", "r.md", "--html", "r.html")
    assert run.code == 1
    assert "grew by 6 MiB (3.0%), past the tolerance of 2%" in run.lines[0]
    (line,) = run.result["parts"][0]["lines"]
    assert (line["site"], line["base_site"]) == ("program.c:17 (main)", "program.c:14 (main)")
    assert line["new_bytes"] - line["base_bytes"] == 6 * MIB
    assert "program.c:17" in ElementTree.parse(sim.folder / "r.xml").find(".//failure").text
    assert "`cudaMalloc(&b, 106 * MIB);`" in (sim.folder / "r.md").read_text()
    for tolerance, code in (("3%", 0), ("2.9%", 1), ("6M", 0), ("5MiB", 1), ("0", 1), ("5", 2)):
        assert compare(sim, "--tolerance", tolerance).code == code, tolerance
    assert sim("compare", "new.json", "base.json").code == 0
    assert sim("compare", "base.json", "new.json", "--json", "base.json").code == 2


def take(*mebibytes):
    return " ".join(f"take={n * MIB}" for n in mebibytes)


@pytest.mark.parametrize(
    ("base", "new", "code", "words"),
    [
        (take(100), take(102), 0, "within the tolerance"),
        (take(100), take(10) + " exit=1", 3, "exited with 1"),
        (take(100), take(10) + " exit=3", 3, "exited with 3"),
        (take(100), take(110) + " raise=9", 1, "may not have reached its peak"),
        (take(10) + " exit=1", take(100), 3, "base.json exited with 1"),
        (take(100), take(50, 999), 3, "ran out of memory and went on"),
        (take(100), "sleep=0", 3, "took no device memory"),
        (take(100), take(100) + " give give-again", 3, "did not pass"),
        (take(100), take(100) + " graphics", 3, "proves nothing"),
        # The fullest device is unchanged in each of these.
        (f"{take(100)} device=1 {take(10)}", f"{take(100)} device=1 {take(20)}", 1, "device 1"),
        (take(100), f"{take(100)} device=1 {take(9)}", 1, "from nothing"),
        (take(100), f"{take(100)} fork exec {take(9)} end", 1, "process 2"),
        (take(100), f"fork exec {take(9)} end {take(100)}", 0, "unchanged"),
    ],
)
def test_no_pass_without_two_whole_runs(sim, base, new, code, words):
    run = of_steps(sim, base, new, "--devices 2 --limit 200M")
    assert (run.code, words in run.stdout) == (code, True), run.stdout + run.stderr
    counts = ElementTree.parse(sim.folder / "r.xml").getroot().attrib
    assert bool(code) == (counts["failures"] != "0" or counts["errors"] != "0")


@pytest.mark.parametrize(("tensors", "outside", "grown"), [(103, 100, 103), (100, 105, 205)])
def test_tensors_are_judged_by_themselves_and_with_the_rest(sim, tensors, outside, grown):
    for name, own, rest in (("base", 100, 100), ("new", tensors, outside)):
        result = save(sim, name, "", "steps", *take(own, rest).split())
        result["peaks"][0] |= {"level": "tensors", "kinds": {"outside": rest * MIB}}
        (sim.folder / f"{name}.json").write_text(json.dumps(result))
    run = compare(sim)
    assert (run.code, run.result["parts"][0]["new_bytes"]) == (1, grown * MIB)


def test_ranks_are_matched_whatever_their_order(sim):
    def ranks(name, *pairs):
        line = "; ".join(f"RANK={rank} steps {take(amount)}" for rank, amount in pairs)
        save(sim, name, "", "sh", "-c", line)
        return name == "new" and compare(sim)

    ranks("base", (0, 100), (1, 50))
    assert ranks("new", (1, 50), (0, 100)).code == 0
    assert ranks("new", (0, 50), (1, 100)).result["parts"][0]["name"] == "rank 1, device 0"
    assert ranks("new", (0, 100)).code == 3


def test_unlike_results_are_refused(sim, root):
    for flags, words in (("--card T4", "different cards"), ("--limit 1G", "different limits")):
        run = of_steps(sim, take(9), take(9), "", flags)
        assert (run.code, words in run.stderr) == (2, True)
    result = save(sim, "new", "", "steps", take(9))
    (sim.folder / "new.json").write_text(json.dumps(result | {"backend": "gpu"}))
    assert "different back ends" in compare(sim).stderr
    run = sim("compare", "base.json", root / "fixtures/formats/fit-1.json")
    assert (run.code, "is not one result of" in run.stderr) == (2, True)


def test_a_result_with_no_allocated_peak_proves_nothing(sim, root):
    stored = root / "fixtures/formats/run-1-stacks.json"
    run = sim("compare", stored, stored)
    assert (run.code, "an older vramlab wrote it" in run.stdout) == (3, True)
    assert of_steps(sim, take(9), take(9), "", "--no-stacks").code == 3
    result = save(sim, "new", "", "steps", take(9))
    result["peaks"][0]["cache"] = "XLA"
    (sim.folder / "new.json").write_text(json.dumps(result))
    assert "the cache of XLA hides" in compare(sim).stdout


def lines(*rows, file="a.py", function="f"):
    return [
        {"site": f"{file}:{n}", "file": file, "line": n, "function": function, "source": source}
        | {"bytes": held, "most_bytes": most[0] if most else held}
        for n, source, held, *most in rows
    ]


BASE = lines((3, "x = f(x)", 100), (4, "y = g(x)", 70), (5, "x = f(x)", 40))


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (lines((9, "x = f(x)", 100), (10, "y = g(x)", 70), (11, "x = f(x)", 49)), (11, 5)),
        (
            lines(
                (3, "x = f(x)", 100), (4, "x = f(x)", 9), (5, "y = g(x)", 70), (6, "x = f(x)", 40)
            ),
            (4, None),
        ),
        (lines((3, "x = f(x)", 100), (4, "y = g(x).float()", 79), (5, "x = f(x)", 40)), (4, 4)),
        (lines((1, "x = f(x)", 100), (2, "y = g(x)", 79), file="b.py", function="h"), (2, 4)),
        (
            lines((3, "x = f(x)", 100), (4, "keep.append(x.clone())", 9), (5, "y = g(x)", 70)),
            (4, None),
        ),
    ],
)
def test_lines_are_matched_across_edits(new, expected):
    (change,) = grown_lines(BASE, new)
    numbers = [site and int(site[5:]) for site in (change["site"], change["base_site"])]
    assert (*numbers, change["new_bytes"] - change["base_bytes"]) == (*expected, 9)


def test_when_the_peak_moves_the_line_that_moved_it_comes_first():
    base = lines((1, "forward()", 500), (2, "backward()", 0, 400), (3, "step()", 0, 90))
    new = lines((1, "forward()", 0, 500), (2, "backward()", 400), (3, "step()", 120))
    assert [change["source"] for change in grown_lines(base, new)] == ["step()", "backward()"]
