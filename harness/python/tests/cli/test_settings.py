"""[tool.vramlab] in pyproject.toml."""

import os
import random

import pytest

from vramlab.cli import project_file
from vramlab.errors import VramlabError

CLEAN = """\
[project]
name = "café"

[tool.vramlab]
backend = "sim"
limit = "64M"
jobs = 1

[tool.vramlab.run]
fail-on = ["leak"]
allow-unexercised = true
json = "result.json"
"""
INLINE = """[tool]
vramlab = { backend = "sim", limit = "64M", fail-on = "leak", run.allow-unexercised = true, \
run.json = "result.json" }"""


def save(sim, content):
    content = content if isinstance(content, bytes) else content.encode()
    (sim.folder / "pyproject.toml").write_bytes(content)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CLEAN, id="clean"),
        pytest.param(CLEAN.replace("\n", "\r\n").encode("utf-8-sig"), id="Windows"),
        pytest.param(INLINE, id="inline"),
        pytest.param(CLEAN.encode("utf-16"), id="PowerShell"),
        pytest.param(CLEAN.replace("\n", "\r").encode("cp1252"), id="old"),
        pytest.param(
            CLEAN.title().replace("True", '"Yes"').replace("Result.J", "result.j"), id="case"
        ),
        pytest.param(
            "# mine\n\n" + CLEAN.replace("-", "_").replace('["leak"]', "'leak'"), id="typed"
        ),
    ],
)
def test_settings_as_people_save_them(sim, content):
    save(sim, content)
    run = sim("run", "steps", "memory")
    assert (run.code, run.lines) == (0, [f"{64 << 20} free of {64 << 20}"]), run.stderr
    assert "--fail-on leak --allow-unexercised" in run.result["repro"]
    assert "pyproject.toml: --backend=sim --limit=64M --fail-on=leak" in run.stderr


def test_the_command_line_wins_and_the_programs_own_flags_do_not(sim):
    save(sim, CLEAN)
    run = sim("run", "--fail-on=refusal", "--", "sh", "-c", "steps take=9", "--limit", "1G")
    assert (run.code, run.result["limit"], run.result["leaked_bytes"]) == (0, "64M", 9)
    assert sim("run", "--limit", "1G", "steps", "memory").result["limit"] == "1G"
    assert sim("run", "--no-settings", "true").code == 3


def test_a_repro_command_takes_no_more_settings(sim):
    save(sim, "[tool.vramlab]\nseed = 5\nlimit = '64M'\nbackend = 'sim'")
    run = sim.run("--seed 0", "steps", "memory")
    again = sim.shell(run.result["repro"])
    assert (again.stdout, "seed" in again.stderr) == (run.stdout, False)


def test_the_nearest_table_counts_and_its_paths_start_there(sim):
    save(sim, CLEAN)
    top, sim.folder = sim.folder, sim.folder / "with space/inner"
    sim.folder.mkdir(parents=True)
    save(sim, 'vramlab = "^0.1"\nnot even TOML')
    assert sim("run", "true").code == 0
    assert (top / "result.json").exists()
    (sim.folder / ".git").mkdir()
    assert sim("run", "true").code == 3


def test_a_common_output_is_not_overwritten_by_a_command_that_tests_nothing(sim):
    save(sim, "[tool.vramlab]\njson = 'saved.json'\nbackend = 'sim'")
    sim("run", "steps", "memory")
    before = (sim.folder / "saved.json").read_bytes()
    assert (sim("report", "saved.json").code, sim("doctor").code) == (0, 0)
    assert (sim.folder / "saved.json").read_bytes() == before


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a file away")
def test_a_strangers_file_in_a_shared_directory_is_passed_over(sim):
    save(sim, CLEAN)
    os.chown(sim.folder / "pyproject.toml", 12345, -1)
    assert sim("run", "true").code == 0
    sim.folder.chmod(0o1777)
    assert sim("run", "true").code == 3


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("limt = '1G'", "did you mean 'limit'?"),
        ("limit = 1G", "line 2, column 10): limit = 1G"),
        ("limit = “1G”", "plain quotes"),
        ("limit = '1G';", "line 2"),
        ("limit = '1GG'", "did you mean '1G"),
        ("limit = ['1G']", "takes one value"),
        ("limit = true", "needs a text or a number"),
        ("limit = '1G'\nLimit = '2G'", "'limit' twice"),
        ("timeout = -1", "not a number of seconds"),
        ("tensors = 3", "true or false"),
        ("backend = 'simm'", "did you mean 'sim'?"),
        ("sweep = 1", "has no setting 'sweep'"),
        ("[tool.vramlab.swep]", "did you mean 'sweep'?"),
        ("[tool.vramlab.run]\njobs = 2", "[tool.vramlab.run] has no setting 'jobs'"),
        ("[vramlab]", "must be named [tool.vramlab]"),
        ("[tools.vramlab]", "must be named [tool.vramlab]"),
        pytest.param("a = " + "[" * 100_000, "nested too deeply", id="deep"),
        pytest.param("a." * 100_000 + "b = 1", "nested too deeply", id="long key"),
        pytest.param("#" * (2 << 20), "over 1 MiB", id="large"),
    ],
)
def test_a_bad_setting_names_its_file_and_runs_nothing(sim, lines, message):
    save(sim, f"[tool.vramlab]\n{lines}\n")
    run = sim("run", "touch", "ran")
    assert (run.code, message in run.stderr, "pyproject.toml" in run.stderr) == (2, True, True), (
        run.stderr
    )
    assert not (sim.folder / "ran").exists()


def test_a_mangled_file_is_read_or_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chance, refused = random.Random(1), 0
    for _ in range(300):
        content = bytearray(CLEAN.encode())
        content[chance.randrange(len(content))] = chance.choice(b"[]{}=.\"'\n\r\0\xff a1")
        (tmp_path / "pyproject.toml").write_bytes(content)
        try:
            project_file.find()
        except VramlabError:
            refused += 1
    assert 0 < refused < 300
