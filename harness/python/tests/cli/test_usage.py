"""Bad input exits 2 with the cause and the nearest valid spelling, and runs nothing."""

import pytest


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "a command is needed"),
        ("chekc", "did you mean 'check'?"),
        ("run", "there is no program to run"),
        ("run --limt 1G -- true", "did you mean '--limit'?"),
        ("run --limit 1GG -- true", "did you mean '1G"),
        ("run --limit 256MiBs -- true", "did you mean '256MiB'?"),
        ("run --limit lots -- true", "is not a size"),
        ("run --limit=-1G -- true", "is not a size"),
        ("run --limit -1G -- true", "needs a value that is not negative"),
        ("run --limit= -- true", "is not a size"),
        ("run --limit 1,5G -- true", "has a comma"),
        ("run --limit 0.5 -- true", "add a unit"),
        ("run --limit 150% -- true", "out of range"),
        ("run --limit 99999999999T -- true", "too large"),
        ("run --fail aloc:nth=3 -- true", "did you mean 'alloc'?"),
        ("run --fail alloc.devise -- true", "did you mean 'alloc.device'?"),
        ("run --fail cudaMaloc -- true", "did you mean 'cudaMalloc'?"),
        ("run --fail alloc:nht=3 -- true", "did you mean 'nth'?"),
        ("run --fail alloc:3 -- true", "did you mean 'nth=3'?"),
        ("run --fail nth=3 -- true", "starts with a point"),
        ("run --fail alloc:nth=0 -- true", "a whole number from 1"),
        ("run --fail alloc:p=10 -- true", "at most 1"),
        (
            "run --fail alloc:error=ilegal_address -- true",
            "did you mean 'CUDA_ERROR_ILLEGAL_ADDRESS'?",
        ),
        ("run --fail alloc:stack= -- true", "needs a value"),
        ("run --device-limit 4G -- true", "as in 1=4G"),
        ("run --no-stacks --lcov a -- touch ran", "--lcov needs stacks"),
        ("sweep", "there is no program to run"),
        ("sweep --point aloc -- touch ran", "did you mean 'alloc'?"),
        ("sweep --point alloc:nth=3 -- touch ran", "a sweep chooses the calls itself"),
        ("sweep --mode onec -- touch ran", "did you mean 'once'?"),
        ("sweep --fail-on wrong_output -- touch ran", "did you mean 'wrong-output'?"),
        ("sweep --shard 0/2 -- touch ran", "counting from 1"),
        ("sweep --shard 3/2 -- touch ran", "is not a shard"),
        ("sweep --expect-exit 0 -- touch ran", "from 1 to 255"),
        ("sweep --ignore-output ( -- touch ran", "not a regular expression"),
        ("sweep --trial 0 -- touch ran", "counts from 1"),
        ("sweep --limit 1GG -- touch ran", "did you mean '1G"),
        ("sweep --lcov no/such.info -- touch ran", "does not exist"),
        ("sweep -- sleeep", "did you mean 'sleep'?"),
        ("fit --limit 1G -- touch ran", "add --vary"),
        ("fit --seed x -- touch ran", "is not a whole number"),
        ("report", "FILE"),
        ("report nothing.json", "cannot read nothing.json"),
        ("report note.txt", "has no out-of-memory message"),
        ("run --fail-on leaks -- true", "did you mean 'leak'?"),
        ("run --backend simm -- true", "did you mean 'sim'?"),
        ("run --backend gpu --devices 2 -- true", "--devices is for the simulator"),
        ("run --devices 99 -- true", "from 0 to 32"),
        ("run --card H1000 -- true", "did you mean 'H100'?"),
        ("run --seed x -- true", "--seed: 'x' is not a whole number"),
        ("run --timeout nan -- true", "not a number of seconds"),
        ("run --json no/such.json -- touch ran", "does not exist"),
        ("run --json . -- touch ran", "is a directory"),
        ("run --json a --junit a -- touch ran", "give each its own file"),
        ("run -- sleeep", "did you mean 'sleep'?"),
        ("run -- ./note.txd", "did you mean './note.txt'?"),
        ("run -- note.txt", "did you mean './note.txt'?"),
        ("run -- ./note.txt", "is it executable?"),
        ("check alocator", "did you mean 'allocator'?"),
        ("check direct", "vramlab check allocator SUBJECT"),
        ("check allocator dirct", "did you mean 'direct'?"),
        ("check allocator direct --case alloc.fail.noleak", "did you mean 'alloc.fail.no_leak'?"),
        ("check allocator direct --declare thread", "did you mean 'threads'?"),
        ("check allocator direct --declare alignment=48", "not a power of two"),
        ("check allocator direct --declare release", "has no such function"),
        ("check allocator note.txt", "cannot load the subject"),
        ("check -j 0", "from 1"),
    ],
)
def test_bad_usage(sim, words, message):
    (sim.folder / "note.txt").write_text("hello")
    run = sim(*words.split())
    assert (run.code, run.stdout) == (2, "")
    assert message in run.stderr
    assert "Traceback" not in run.stderr
    assert not (sim.folder / "ran").exists()


@pytest.mark.parametrize(
    ("subject", "message"),
    [
        ("libpol.so:my_alloc,my_free", "did you mean 'libpool.so'?"),
        ("libpool.so:my_aloc,my_free", "did you mean 'my_alloc'?"),
        ("libpool.so:my_alloc,my_free,my_relase", "exports no 'my_relase'"),
        ("libpool.so:my_alloc,mangled", 'declare it extern "C"'),
        ("libpool.so:my_alloc,hidden", "does not export it"),
        ("libpool.so:my_alloc", "needs two or three symbols"),
        ("libpool.so", "write LIBRARY:ALLOC,FREE"),
    ],
)
def test_bad_subjects(sim, compile_source, subject, message):
    text = """void mangled() {}
        extern "C" { void my_alloc() {} void my_free() {} }
        extern "C" [[gnu::visibility("hidden")]] void hidden() {}"""
    compile_source("libpool.so", text, language="cpp")
    run = sim("check", "allocator", subject)
    assert run.code == 2
    assert message in run.stderr


def test_bad_usage_leaves_an_earlier_capture_alone(sim):
    (earlier := sim.folder / "all.vl").write_text("precious")
    assert sim("run", "--capture", earlier, "--limit", "x", "--", "true").code == 2
    assert sim("run", "--capture", earlier, "--", "no-such-program").code == 2
    assert earlier.read_text() == "precious"


@pytest.mark.parametrize(
    "size", ["1073741824", "1G", "1g", "1GB", "1GiB", "1Gi", "1024 MiB", " 1.0 gb "]
)
def test_sizes_as_people_write_them(sim, programs, size):
    run = sim("run", "--backend", "sim", "--limit", size, programs / "steps", "memory")
    assert run.lines == [f"{1 << 30} free of {1 << 30}"]


def test_a_percentage_is_of_the_card(sim):
    whole, part = (
        sim.steps(flags, "memory").lines[0].split()[-1] for flags in ("", "--limit 1.25%")
    )
    assert 0 <= int(whole) / 80 - int(part) < 2 << 20


@pytest.mark.parametrize("words", ["--help", "--version", "run --help", "check --help"])
def test_help(sim, words):
    run = sim(*words.split())
    assert run.code == 0
    assert "vramlab" in run.stdout
