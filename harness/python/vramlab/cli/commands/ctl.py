"""Steer a run that is under way: arm faults, change its limit, see its state."""

import sys
from argparse import Namespace

from vramlab.cli.arguments import Parser, add_outputs, one_of
from vramlab.errors import OK, VramlabError
from vramlab.machine.backend import Backend
from vramlab.reports.text.ctl import print_result
from vramlab.results.common import new_header
from vramlab.results.ctl import CtlResult
from vramlab.results.simulator import no_figures
from vramlab.trials import live_control

_EXAMPLES = {"arm": "alloc:nth=3", "disarm": "", "limit": "4G", "status": ""}
_EPILOG = """\
  arm RULE     add a fault rule, as for `run --fail`; its calls are counted from now
  disarm       end every rule
  limit SIZE   change the limit, or with INDEX=SIZE one device's; nothing that is held is freed
  status       show the rules, their counts and the memory held

Exit code: 0 once the order is in force, and 2 if it is refused or there is no such run."""


def parser() -> Parser:
    parser = Parser(
        "ctl",
        "Steer a run that was started with `vramlab run --name NAME`.",
        _EPILOG,
        "NAME arm RULE | disarm | limit SIZE | status",
    )
    parser.add_argument("name", metavar="NAME", help="the run's name")
    parser.add_argument("order", type=one_of(_EXAMPLES), metavar="ORDER", help="see below")
    parser.add_argument("value", nargs="?", default="", metavar="VALUE", help="a rule or a size")
    add_outputs(parser)
    return parser


def execute(given: Namespace) -> CtlResult:
    name, order, example = given.name, given.order, _EXAMPLES[given.order]
    if bool(given.value) != bool(example):
        needs = "needs a value" if example else "takes no value"
        raise VramlabError(f"{order} {needs}: write vramlab ctl {name} {order} {example}".strip())
    status = live_control.send(name, order, given.value)
    backend = Backend(str(status["backend"]))
    done = {
        "arm": f"armed {given.value} in",
        "disarm": "disarmed",
        "limit": f"set a limit of {given.value} for",
        "status": "status of",
    }[order]
    result: CtlResult = {
        "kind": "ctl",
        **new_header(backend),
        **status,
        **no_figures(),
        "name": name,
        "summary": f"{done} {name}",
        "exit_code": OK,
        "seed": None,
    }
    print_result(result, str(backend), sys.stdout)
    return result
