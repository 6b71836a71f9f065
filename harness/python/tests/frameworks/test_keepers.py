"""When a program runs out of memory, the summary starts with who kept it."""

import pytest

FAULTS = {
    "collection": ("collection", "`history` in collection() (12 items)"),
    "view": ("view", "views in `samples` in view() (12 items), which show only 12 KiB"),
    "garbage": ("garbage", "240 MiB is kept by garbage in a reference cycle, through `Node.value`"),
    "handler": ("exception", "160 MiB is kept by the frames of the exception that is being"),
    "future": ("exception", "exception in `job._exception` in future()"),
    "outlived": (
        "outlived",
        "100 MiB outlived an earlier recovery from this error, in `finder.settings['best']`",
    ),
    "capacity": ("capacity", "with 160 MiB live of 256 MiB, and was 64 MiB short"),
}
CASES = [
    *(("like_cupy", name) for name in FAULTS),
    *(("cupy", name) for name in ("view", "future")),
    *(("torch", name) for name in ("view", "garbage", "handler")),
]


@pytest.mark.parametrize(("framework", "name"), CASES)
def test_the_first_cause_names_the_keeper(vramlab, script, framework, name):
    run = vramlab.run("--limit 256M", *script("keepers", framework, name))
    kind, words = FAULTS[name]
    assert run.result["causes"][0]["kind"] == kind, run.stderr
    summary = run.stderr[run.stderr.rindex("vramlab: ") :].splitlines()
    assert words in "\n".join(summary[:4]), run.stderr
    assert (run.code, run.result["warnings"]) == (1, [])


@pytest.mark.parametrize("name", ["optimizer", "skip_connections"])
def test_a_model_that_is_just_too_large_has_no_list_blamed(vramlab, script, name):
    run = vramlab.run("--limit 256M", *script("keepers", "torch", name))
    assert run.result["causes"][0]["kind"] == "capacity", run.stderr
    assert "  advice" in run.stderr


def test_a_graph_is_put_down_to_the_variable_that_keeps_it(vramlab, script):
    run = vramlab.run("--limit 256M", *script("keepers", "torch", "graph"))
    assert "kept by the autograd graph of `total` in graph()" in run.result["causes"][0]["message"]


@pytest.mark.parametrize("framework", ["like_cupy", "torch"])
def test_the_program_cannot_tell_that_it_was_looked_at(vramlab, script, framework):
    run = vramlab.run("--limit 256M", *script("keepers", framework, "unseen"))
    assert run.lines == [f"{attempt} True 0 0" for attempt in range(3)], run.stderr
    assert (run.code, run.result["causes"]) == (0, [])


@pytest.mark.parametrize("framework", ["like_cupy", "torch"])
def test_fail_on_oom_counts_the_errors_that_were_caught(vramlab, script, framework):
    run = vramlab.run("--limit 256M --fail-on oom", *script("keepers", framework, "unseen"))
    (finding,) = run.result["findings"]
    assert (run.code, finding["message"]) == (1, "it saw 3 out-of-memory errors")
    assert run.stderr.count("  refused") == 1
