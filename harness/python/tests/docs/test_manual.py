"""The manual's commands run, its quotations are current, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from vramlab.cli import commands
from vramlab.machine import native

ROOT = Path(__file__).parents[4]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
# All that these show is checked. Other pages show figures and hardware that vary.
EXACT = ("install.md", "application.md", "out-of-memory.md")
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


def examples(page):
    """Each command, with what it is shown to print."""
    for block in blocks(page, "console"):
        yield from re.findall(r"(?m)^(\$ .*)\n((?:(?!\$ ).*\n)*)", block)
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
    inputs += [given.get(name) for name in ("trace", "verify", "baseline")]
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
    pattern = re.escape(shown).replace(re.escape("...\n"), ".*?").replace(re.escape("..."), ".*?")
    return re.match(pattern, printed, re.S)


@every_page
def test_the_commands_run_as_shown(sim, page):
    shutil.copytree(ROOT / "examples", sim.folder / "examples")  # so that paths show as relative
    (sim.folder / "fixtures").symlink_to(ROOT / "fixtures")
    (sim.folder / "python").write_text(f'#!/bin/sh\nexec {shlex.quote(sim.command[0])} -S "$@"')
    (sim.folder / "python").chmod(0o755)
    variables = {"PATH": f"{sim.folder}:{sim.environment['PATH']}"}
    for line, shown in examples(page):
        if not (words := words_of(line)):
            continue
        if not can_run(words, sim.folder):
            assert page.name not in EXACT, line
            continue
        run = sim(*words, env=variables)
        printed = run.stdout + run.stderr
        assert run.code in ((0, 1) if shown else (0,)), f"{line}\n{printed}"
        assert ("vramlab: FAILED" in shown) <= (run.code == 1), f"{line}\n{printed}"
        assert page.name not in EXACT or matches(shown, printed), f"{line}\n{printed}"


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
