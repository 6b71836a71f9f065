"""Nothing of the user's is overwritten, and no secret is written."""

import json
import shutil
import subprocess

import pytest

from vramlab.base.secrets import mask, mask_json
from vramlab.capture.reader import Capture


@pytest.mark.parametrize(
    "words",
    [
        "--json mine -- ./mine",
        "--capture mine -- true",
        "--html link -- ./mine",
        "--json data -- steps --input=data",
        "--junit data -- sh -c cat<data",
        "--markdown job.py -- true",
        "--json old.vl -- true",
    ],
)
def test_an_output_never_takes_the_place_of_the_users_file(sim, programs, words):
    shutil.copy(programs / "steps", sim.folder / "mine")
    (sim.folder / "link").symlink_to("mine")
    for name, text in {"data": "1 2", "job.py": "pass", "old.vl": "VRAMLAB\n..."}.items():
        (sim.folder / name).write_text(text)
    before = {path: path.read_bytes() for path in sim.folder.iterdir()}
    run = sim("run", "--backend", "sim", *words.split())
    assert (run.code, "name another file" in run.stderr) == (2, True)
    assert {path: path.read_bytes() for path in sim.folder.iterdir()} == before


def test_a_capture_that_another_run_is_writing_is_left_to_it(sim):
    line = "steps take=9 give give-again; read go"
    command = [*sim.command, "run", "--backend", "sim", "--capture", "c.vl", "--", "sh", "-c", line]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=sim.folder, env=sim.environment, **pipes) as first:
        first.stdout.readline()
        for flag in ("--capture", "--json"):
            second = sim("run", "--backend", "sim", flag, "./c.vl", "--", "steps", "take=9")
            assert (second.code, "another run is writing" in second.stderr) == (2, True)
        assert b"double-free" in first.communicate(b"\n")[1]
    assert sim.steps("--capture c.vl", "take=9 give").code == 0


def test_a_reproducer_overwrites_no_earlier_one_and_stays_out_of_the_working_directory(sim):
    (sim.folder / "t.csv").write_text("op,id,bytes\nalloc,a,9999999\n")
    for _ in range(2):
        sim(
            "replay",
            "t.csv",
            "--backend=sim",
            "--allocator=direct",
            "--limit=2M",
            "--minimize=m.csv",
        )
    assert {path.name for path in sim.folder.glob("m*")} == {"m.csv", "m.c", "m-2.csv", "m-2.c"}

    cache = {"XDG_CACHE_HOME": str(sim.folder / "cache")}
    before, case = set(sim.folder.iterdir()), "alloc.search.plain"
    runs = [sim.check("allocator", "cub", "--case", case, env=cache) for _ in range(2)]
    files = {run.cases[case]["shrunk"]["c_file"] for run in runs}
    assert [name.startswith(f"{sim.folder}/cache/") for name in files] == [True, True]
    assert set(sim.folder.iterdir()) - before == {sim.folder / "cache"}


def test_no_secret_reaches_a_file_or_the_terminal(sim):
    line = 'echo "$DB_PASSWORD" >&2; outcomes error; steps take=9 "sleep=0$PIN"; true --api-key k3y'
    environment = {"DB_PASSWORD": "hunter-2!", "PIN": "00000000"}
    outputs = "--html r.html --junit r.xml --markdown r.md"
    runs = [
        sim.on_program(
            "profile", f"{outputs} --capture c.vl --trace t.json", "sh", "-c", line, env=environment
        ),
        sim.sweep(f"--trial 1 {outputs.replace('r.', 's.')}", "sh", "-c", line, env=environment),
    ]
    written = [path.read_text(errors="replace") for path in sim.folder.glob("*.*")]
    written += [runs[1].stdout, *(json.dumps(run.result) for run in runs)]
    assert len(written) == 11
    for secret in ("hunter-2!", "k3y", "sleep=000000000"):
        assert not [text for text in written if secret in text], secret
    assert runs[1].result["trials"][0]["stderr"].startswith("REDACTED")
    assert Capture(sim.folder / "c.vl").processes[2].command == ["steps"]


@pytest.mark.parametrize(
    "text",
    [
        "serve --token {} --port 1",
        "serve --hf_token={}",
        "env WANDB_API_KEY='{}' job",
        "postgres://me:{}@host/db",
        "curl -H 'Authorization: Bearer {}'",
        "http://host/x?access_token={}&y=1",
    ],
)
def test_what_looks_like_a_secret_is_masked(text):
    assert mask(text.format("a1b2c3d4e5f6g7")) == text.format("REDACTED")


def test_what_is_no_secret_stays():
    words = "--max-tokens 4096 --eos_token end --token 5 --password-file p --tokenizer t5 a://b:1/c"
    assert (mask(words), mask_json(words.split())) == (words, words.split())
    assert mask(f"it is hf_{'x' * 34}.") == "it is REDACTED."
    assert mask_json(["--password", "two words"]) == ["--password", "REDACTED"]
