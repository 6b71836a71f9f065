"""The manual's commands run, its quotations are current, and its links lead somewhere."""

import importlib.util
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from vramlab.cli import commands
from vramlab.machine import native

ROOT = Path(__file__).parents[4]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
GUIDES = [ROOT / "README.md", *sorted(ROOT.glob("docs/guides/*.md"))]
# A guide's `sh` block installs or builds, which is left to the step of CI that does the same.
SET_UP_BY_CI = {
    "pip install .": "ci/try-install",
    "scripts/vramlab check": "harness/conformance/tests",
    "ci/test": ".ci/run",
    "cmake -S . -B build/mine": "ci/test",
    "cmake --build build/mine": "ci/test",
    "cmake --install build/mine --prefix ~/.local": "ci/check-install",
}
NEEDS_MORE = r"torch|cupy|rmm|thrust|fixtures/frameworks|examples/(model|training|server)|build/"
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, languages):
    found = re.findall(rf"(?ms)^ *```(?:{languages})\n(.*?)^ *```", page.read_text())
    return [re.sub(r"\\\n\s*", "", block) for block in found]


def words_of(line):
    """The arguments of a vramlab command, or None for any other line."""
    if not (found := re.match(r"\s*(?:\$ )?(?:scripts/)?vramlab (.*)", line)):
        return None
    words = shlex.split(found[1], comments=True)
    ends = [i for i, word in enumerate(words) if word in ("&", "&&", "|", "||", "<", ">", ">>")]
    return words[: min(ends, default=None)]


def transcript(page):
    """Each command of a `console` block, with what it is shown to print."""
    return re.findall(r"(?m)^(\$ .*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")))


def examples(page):
    yield from transcript(page)
    for block in blocks(page, "sh"):
        yield from ((line, "") for line in block.splitlines())


@every_page
def test_every_command_parses(page):
    for line, _ in examples(page):
        if (words := words_of(line)) and not words[0].startswith("-") and "$" not in line[1:]:
            given = commands.parser(words[0]).parse(words[1:])
            for rule in getattr(given, "fail", []):
                native.check_rule(rule)


def can_run(words, folder):
    """Whether the checkout has all that it names."""
    if words[0].startswith("-") or re.search(NEEDS_MORE + r"|\$|\bgpu\b", " ".join(words)):
        return False
    given = vars(commands.parser(words[0]).parse(words[1:]))
    command = given.get("command") or []
    inputs = [*given.get("files", []), *given.get("waivers", []), *command[:2]]
    inputs += [given.get(name) for name in ("trace", "verify", "baseline", "base")]
    named = [str(name) for name in inputs if name and name != "python"]
    is_ours = words[0] != "check" or re.fullmatch(r"[\w-]+", given["subject"] or "")
    libraries = any(".so" in word for word in words)
    return (
        words[0] != "ctl"
        and is_ours
        and not libraries
        and all((folder / n).exists() for n in named)
    )


def matches(shown, printed):
    """A page may leave out the last lines."""
    pattern = ".*?".join(map(re.escape, re.split(r"\.\.\.\n?", shown)))
    return re.match(pattern, printed, re.S)


class Reader:
    """Types a page's commands in a copy of the checkout."""

    def __init__(self, sim, headers):
        self.sim = sim
        for folder in ("examples", "fixtures/frameworks"):  # copied, so that paths show as relative
            shutil.copytree(ROOT / folder, sim.folder / folder)
        for path in (ROOT / "fixtures").iterdir():
            if path.name != "frameworks":
                (sim.folder / "fixtures" / path.name).symlink_to(path)
        tools, cuda = sim.folder / ".tools", sim.folder / ".cuda"
        programs = {
            "vramlab": sim.command,
            "python": [sys.executable],
            "pytest": [sys.executable, "-m", "pytest", "-p", "vramlab.pytest_plugin"],
        }
        tools.mkdir()
        for name, words in programs.items():
            (tools / name).write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"')
            (tools / name).chmod(0o755)
        (cuda / "lib64").mkdir(parents=True)
        (cuda / "include").symlink_to(headers)
        (cuda / "lib64/libcudart.so").symlink_to(native.directory() / "sim/libcudart.so.13")
        sim.environment |= {"PATH": f"{tools}:{sim.environment['PATH']}", "CUDA_HOME": str(cuda)}

    def lacks_a_framework(self, line):
        named = [self.sim.folder / word for word in shlex.split(line) if word.endswith(".py")]
        code = "".join(path.read_text() for path in named if path.exists())
        imported = re.findall(r"(?m)^(?:import|from) (torch\w*|transformers|cupy)", code)
        return not all(map(importlib.util.find_spec, imported))

    def enter(self, line):
        """Returns the exit code, and all that it printed."""
        line = line.removeprefix("$ ")
        if line.startswith("cd "):
            self.sim.folder /= line.removeprefix("cd ")
            return 0, ""
        if line.startswith("vramlab ") and not re.search(r"[$|&<>;]", line):
            run = self.sim(*words_of(line))
            # Only a slow sweep says how long it will take, and how far it has come.
            said = re.sub(r"(?m)^vramlab: .*(should take about .*| left)\n", "", run.stderr)
            return run.code, run.stdout + said
        done = self.sim.shell(f"cd {shlex.quote(str(self.sim.folder))} && {line}")
        return done.returncode, done.stdout + done.stderr


@pytest.fixture
def reader(sim, cuda_include):
    return Reader(sim, cuda_include)


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.name)
def test_a_guide_shows_what_each_command_prints(reader, page):
    for block in blocks(page, "sh"):
        assert {line.split("#")[0].strip() for line in block.splitlines()} <= set(SET_UP_BY_CI)
    typed, left_out = transcript(page), []
    assert typed
    for line, shown in typed:
        # Later commands may read the files of one that was left out.
        if reader.lacks_a_framework(line) or any(name in line for name in left_out):
            left_out += [line, *re.findall(r"\S+\.(?:json|vl|pickle|log|txt|py)\b", line)]
            continue
        code, printed = reader.enter(line)
        assert matches(shown, printed), f"{line}\n{printed}"
        assert code in ((0, 1) if shown else (0,)), f"{line}\n{printed}"
        assert ("vramlab: FAILED" in shown) <= (code == 1), f"{line}\n{printed}"
    if left_out:
        pytest.skip(f"the rest passed, but this needs a framework: {left_out[0]}")


@pytest.mark.parametrize("page", sorted({*PAGES} - {*GUIDES}), ids=lambda page: page.name)
def test_the_other_pages_commands_run(reader, page):
    """What they show is not compared, since it has figures and hardware that vary."""
    for line, shown in examples(page):
        if (words := words_of(line)) and can_run(words, reader.sim.folder):
            run = reader.sim(*words)
            assert run.code in ((0, 1) if shown else (0,)), f"{line}\n{run.stderr}"
            assert ("vramlab: FAILED" in shown) <= (run.code == 1), f"{line}\n{run.stderr}"


def test_the_settings_are_taken(sim):
    (settings,) = blocks(ROOT / "docs/guides/install.md", "toml")
    (sim.folder / "pyproject.toml").write_text(settings)
    run = sim("sweep", "--json", "result.json", "steps", "take=9", "give")
    assert (run.result["limit"], run.result["modes"]) == ("8G", ["once", "from"]), run.stderr


def test_the_quoted_code_is_in_the_files():
    quotations = blocks(ROOT / "docs/internals/contributing.md", "c|python|cmake")
    assert len(quotations) >= 6
    for quotation in quotations:
        heading, _, code = quotation.partition("\n")
        source = " ".join((ROOT / heading.split()[1]).read_text().split())
        for piece in code.split("\n...\n"):
            assert " ".join(piece.split()) in source, heading


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@every_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
