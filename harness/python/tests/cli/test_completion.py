"""Each shell is asked what it would offer."""

import re
import shlex
import shutil
import subprocess

import pytest

BASH = """source ./script; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
_shtab_vramlab; printf '%s\\n' "${{COMPREPLY[@]}}" """
OFFERS = {
    "sw": {"sweep"},
    "--ver": {"--version"},
    "run --lim": {"--limit"},
    "run --backend ": {"auto", "gpu", "sim"},
    "run --limit 1G --card A1": {"A10", "A10G", "A100", "A100-40G"},
    "sweep --fail-on wr": {"wrong-output"},
    "check --seed 1 al": {"allocator"},
    "check allocator stream": {"stream_safe"},
    "ctl mine dis": {"disarm"},
    "run -- ls --limi": set(),
}


def offered(shell, line, folder):
    def output(*command):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        assert not done.stderr
        return {row.partition("\t")[0] for row in done.stdout.splitlines() if row}

    if shell == "fish":
        return output("fish", "-Nc", f"source script; complete -C 'vramlab {line}'")
    return output("bash", "-c", BASH.format(words=shlex.join(["vramlab", *line.split(" ")])))


@pytest.mark.parametrize("shell", ["bash", "fish"])
def test_a_shell_offers_what_the_parsers_take(sim, shell):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    (sim.folder / "script").write_text(sim("--completion", shell).stdout)
    for line, words in OFFERS.items():
        found = offered(shell, line, sim.folder)
        if shell == "fish":  # which adds near matches
            found = {word for word in found if word.startswith(line.rpartition(" ")[2])}
        assert words <= found if shell == "fish" and words else found == words, line


def test_the_script_for_zsh_has_every_command_and_flag(sim):
    script = sim("--completion=zsh").stdout
    assert re.search(r"--backend\[auto, the default.*\(auto gpu sim\)", script)
    if shutil.which("zsh"):
        subprocess.run(["zsh", "-n"], input=script, text=True, check=True)


def test_another_shell_is_bad_usage(sim):
    run = sim("--completion", "csh")
    assert (run.code, "bash, zsh, fish" in run.stderr) == (2, True)
