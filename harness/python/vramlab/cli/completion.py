"""Scripts with which shells complete the command line, written from its parsers."""

import argparse
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vramlab.cli import commands
from vramlab.cli.arguments import Parser
from vramlab.machine import native
from vramlab.machine.cards import CARDS
from vramlab.subjects import subject
from vramlab.subjects.find import PEERS
from vramlab.subjects.subject import own_subjects

GLOBAL_FLAGS = ("--help", *(query.split()[0] for query in commands.QUERIES))


class _Option(NamedTuple):
    flags: list[str]
    help: str
    takes_value: bool
    words: list[str]
    takes_file: bool


def _allocators() -> list[str]:
    return [*(subject.name for subject in own_subjects()), *PEERS]


def _words(action: argparse.Action) -> list[str]:
    points = ["alloc", *native.point_names()]
    by_name = {"card": list(CARDS), "fail": points, "point": points, "kind": list(subject.KINDS)}
    if action.dest in ("subject", "allocator"):
        return _allocators()
    return Parser.choices(action) or by_name.get(action.dest, [])


def _options(parser: Parser) -> list[_Option]:
    return [
        _Option(
            list(action.option_strings),
            Parser.help_of(action),
            action.nargs != 0,
            _words(action),
            action.type is Path or action.dest == "allocator",
        )
        for action in parser.options
    ]


def _operands(parser: Parser) -> list[list[str]]:
    return [_words(action) for action in parser.operands]


def _bash_command(name: str) -> Iterator[str]:
    parser = commands.parser(name)
    options = _options(parser)
    yield f"    {name})"
    yield f"        flags='{' '.join(flag for option in options for flag in option.flags)}'"
    yield f"        valued=' {' '.join(f for o in options if o.takes_value for f in o.flags)} '"
    yield f"        operands=({shlex.join(map(' '.join, _operands(parser)))})"
    yield f"        runs={'yes' * parser.takes_command}"
    yield "        case $previous in"
    for option in options:
        if option.words:
            yield f"        {'|'.join(option.flags)}) values='{' '.join(option.words)}' ;;"
    yield "        esac ;;"


_BASH = """\
_vramlab() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]}
    local flags= valued= values= runs= operands=() count=0 i one
    [[ $word == = ]] && word=
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD-2]}
    case ${COMP_WORDS[1]} in
@CASES@
    --completion) operands=('@SHELLS@') ;;
    esac
    for ((i = 2; i < COMP_CWORD; i++)); do
        one=${COMP_WORDS[i]}
        if [[ $one == [=:] || $valued == *" $one "* ]]; then
            [[ $one != [=:] && ${COMP_WORDS[i+1]} == = ]] || i=$((i + 1))
        elif [[ $runs && ($one == -- || $one != -*) ]]; then # the rest is the program's
            [[ $one == -- ]] && ((i + 1 == COMP_CWORD)) && break
            return 0
        elif [[ $one != -* ]]; then
            count=$((count + 1))
        fi
    done
    if ((COMP_CWORD == 1)); then values='@FIRST@'
    elif [[ $valued == *" $previous "* ]]; then :
    elif [[ $word == -* ]]; then values=$flags
    elif [[ $runs ]]; then
        [[ $word == */* ]] || values=$(compgen -c -- "$word")
    else values=${operands[count]-}
    fi
    COMPREPLY=($(compgen -W "$values" -- "$word"))
}
complete -o default -F _vramlab vramlab
"""


def _bash() -> str:
    cases = "\n".join(line for name in commands.names() for line in _bash_command(name))
    first = " ".join([*commands.names(), *GLOBAL_FLAGS])
    script = _BASH.replace("@CASES@", cases).replace("@FIRST@", first)
    return script.replace("@SHELLS@", " ".join(SHELLS))


def _zsh_command(name: str) -> Iterator[str]:
    def offer(words: list[str], files: bool) -> str:
        listed = f"({' '.join(words)})"
        if files and words:
            return f"{{compadd {' '.join(words)}; _files}}"
        return listed if words else "_files" if files else " "

    parser = commands.parser(name)
    for option in _options(parser):
        text = option.help.translate({ord(one): f"\\{one}" for one in "\\[]:"})
        value = f": :{offer(option.words, option.takes_file)}" * option.takes_value
        for flag in option.flags:
            yield f"*{flag}{('=' if flag[1] == '-' else '+') * option.takes_value}[{text}]{value}"
    yield from (f": :{offer(words, files=True)}" for words in _operands(parser))
    yield "(-)*:: :_normal" if parser.takes_command else "*: :_files"


def _zsh() -> str:
    summaries = shlex.join(f"{name}:{commands.summary(name)}" for name in commands.names())
    cases = "".join(
        f"    {name}) _arguments -S {shlex.join(_zsh_command(name))} ;;\n"
        for name in commands.names()
    )
    return f"""\
#compdef vramlab
_vramlab() {{
    local -a first=({summaries} {" ".join(GLOBAL_FLAGS)})
    if ((CURRENT == 2)); then _describe command first; return; fi
    shift words
    ((CURRENT--))
    case $words[1] in
{cases}    --completion) compadd {" ".join(SHELLS)} ;;
    esac
}}
if [[ $funcstack[1] == _vramlab ]]; then _vramlab "$@"; else compdef _vramlab vramlab; fi
"""


def _fish_lines() -> Iterator[list[str]]:
    at_first = ["-n", "__fish_use_subcommand", "-f"]
    yield from ([*at_first, "-l", flag[2:]] for flag in GLOBAL_FLAGS)
    yield [*at_first, "-l", "completion", "-xa", " ".join(SHELLS)]
    for name in commands.names():
        yield [*at_first, "-a", name, "-d", commands.summary(name)]
        parser = commands.parser(name)
        ours = "not contains -- -- (commandline -opc)"  # what follows is the program's
        within = ["-n", f"__fish_seen_subcommand_from {name}; and {ours}"]
        for option in _options(parser):
            flags = [f"-l{flag[2:]}" if flag[1] == "-" else f"-s{flag[1]}" for flag in option.flags]
            value = ["-r" if option.takes_file else "-x", "-a", " ".join(option.words)]
            yield [*within, *flags, *value * option.takes_value, "-d", option.help]
        if words := [word for operand in _operands(parser) for word in operand]:
            yield [*within, "-a", " ".join(words)]


def _fish() -> str:
    return "".join(f"complete -c vramlab {shlex.join(line)}\n" for line in _fish_lines())


SHELLS = {"bash": _bash, "zsh": _zsh, "fish": _fish}
