"""Scripts with which shells complete the command line. shtab writes them from its parsers."""

import argparse
from pathlib import Path

from vramlab.base.dependencies import import_dependency
from vramlab.cli import commands
from vramlab.cli.arguments import Parser
from vramlab.machine import native
from vramlab.machine.cards import CARDS
from vramlab.subjects.find import PEERS
from vramlab.subjects.subject import KINDS, own_subjects

SHELLS = ("bash", "zsh", "fish")


def _choices(action: argparse.Action) -> list[str]:
    if action.dest in ("subject", "allocator"):
        return [*(subject.name for subject in own_subjects()), *PEERS]
    points = ["alloc", *native.point_names()]
    by_name = {"card": list(CARDS), "fail": points, "point": points, "kind": list(KINDS)}
    return Parser.choices(action) or by_name.get(action.dest, [])


def script(shell: str) -> str:
    shtab = import_dependency("shtab")
    top = argparse.ArgumentParser("vramlab")
    for query, text in commands.QUERIES.items():
        flag, _, values = query.partition(" ")
        if values:
            top.add_argument(flag, choices=SHELLS, help=text)
        else:
            top.add_argument(flag, action="store_true", help=text)
    subparsers = top.add_subparsers()
    for name in commands.names():
        parser = commands.parser(name)
        for action in (*parser.options, *parser.operands):
            action.choices = _choices(action) or None
            if action.nargs == "?":  # shtab would never move on to the next operand
                action.nargs = None
            if action.type is Path:
                vars(action)["complete"] = shtab.FILE
        subparsers.add_parser(name, help=commands.summary(name), parents=[parser], add_help=False)
    # A subject is a built-in name or a file, and shtab offers only one of the two.
    files_too = "\ncompopt -o default vramlab" if shell == "bash" else ""
    return f"{shtab.complete(top, shell)}{files_too}"
