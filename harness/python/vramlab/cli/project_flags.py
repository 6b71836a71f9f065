"""A project's settings as flags, which stand in for those that the command line leaves out."""

import argparse
import re
import sys
from pathlib import Path

from vramlab.base.text import printable, shell_command
from vramlab.cli import commands, project_file
from vramlab.cli.arguments import NO_SETTINGS, Parser
from vramlab.cli.project_file import Table
from vramlab.errors import VramlabError, did_you_mean
from vramlab.results import common

# Commands that run no test take only these from the common table, so as to overwrite no result.
_FOR_EVERY_COMMAND = ("backend", "own-code")
_NOT_SETTINGS = ("--help", NO_SETTINGS)
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

Options = dict[str, argparse.Action]


def _options(parser: Parser) -> Options:
    return {
        flag[2:]: action
        for action in parser.options
        for flag in action.option_strings
        if flag.startswith("--") and flag not in _NOT_SETTINGS
    }


def _expect_known(keys: Table, known: list[str], table: str) -> None:
    for key in keys:
        if key not in known:
            hint = did_you_mean(key[:80], known, cutoff=0.6) or "; its keys are the long flags"
            raise ValueError(f"[{table}] has no setting '{key[:80]}'{hint}")


def _for_command(table: Table, name: str, options: Options) -> Table:
    names = commands.names()
    common = {key: value for key, value in table.items() if not isinstance(value, dict)}
    _expect_known({key: None for key in table if key not in common}, names, "tool.vramlab")
    if common.keys() - options.keys():  # the other commands are slow to import
        known = [key for other in names for key in _options(commands.parser(other))]
        _expect_known(common, known, "tool.vramlab")
    own = project_file.normalised({} if name in common else table.get(name, {}), "tool.vramlab")
    _expect_known(own, list(options), f"tool.vramlab.{name}")
    takes = options if "seed" in options else options.keys() & _FOR_EVERY_COMMAND
    return {key: value for key, value in common.items() if key in takes} | own


def _flags(key: str, value: object, action: argparse.Action, folder: Path) -> list[str]:
    if action.nargs == 0:
        if (wanted := _TRUTH.get(str(value).lower())) is None:
            raise ValueError(f"{key} must be true or false")
        opposite = [flag for flag in action.option_strings if flag == f"--no-{key}"]
        return [f"--{key}"] if wanted else opposite
    if isinstance(value, list) and not Parser.repeats(action):
        raise ValueError(f"{key} takes one value, not a list")
    texts = []
    for one in value if isinstance(value, list) else [value]:
        if type(one) not in (str, int, float) or "\0" in str(one):
            raise ValueError(f"{key} needs a text or a number, as --{key} does")
        text = str(one).lower() if Parser.choices(action) else str(one)
        texts.append(str(folder / text) if action.type is Path else text)
    return [f"--{key}={text}" for text in texts]


def _was_given(action: argparse.Action, words: list[str]) -> bool:
    forms = [f"{flag}(=|$)" if flag[1] == "-" else flag for flag in action.option_strings]
    return any(re.match(form, word) for form in forms for word in words)


def parse(name: str, words: list[str]) -> argparse.Namespace:
    """Says which settings it took, since one that went unseen could weaken a test."""
    parser = commands.parser(name)
    given = parser.parse(words)
    is_refused = vars(given).pop("no_settings", False)
    found = None if is_refused else project_file.find()
    if is_refused or found:
        common.repro_flags[:] = [NO_SETTINGS]  # a repro command spells out all that it needs
    if not found or getattr(given, "verify", None):  # a certificate has its own
        return given

    (path, table), options = found, _options(parser)
    own_words = words[: len(words) - len(getattr(given, "command", ()))]
    try:
        settings = _for_command(table, name, options)
        for key, needed in parser.needs.items():
            if needed not in settings and not _was_given(options[needed], own_words):
                settings.pop(key, None)
        flags = [
            flag
            for key, value in settings.items()
            for flag in _flags(key, value, options[key], path.parent)
            if not _was_given(options[key], own_words)
        ]
        given = parser.parse(flags + words)
    except (ValueError, VramlabError) as error:
        raise VramlabError(f"{path}: {error}") from error
    if flags:
        print(printable(f"vramlab: from {path}: {shell_command(flags)}"), file=sys.stderr)
    return given
