"""Put an allocator, dispatcher, adapter or executable through its conformance suite."""

import sys
from argparse import Namespace
from pathlib import Path

from vramlab.cli.arguments import Parser, add_common, common_plan, count, seconds, shard
from vramlab.errors import VramlabError, did_you_mean
from vramlab.machine import native
from vramlab.reports import FORMATS
from vramlab.reports.text.check import CheckPrinter
from vramlab.results import waivers
from vramlab.results.check import CheckResult
from vramlab.subjects.find import find
from vramlab.subjects.subject import KINDS, Subject, own_subjects
from vramlab.trials import process_tree
from vramlab.workflows.check.baseline import Baseline
from vramlab.workflows.check.case_runner import CheckSettings
from vramlab.workflows.check.driver import check
from vramlab.workflows.check.search_record import USUAL_SEQUENCES, Search


def parser() -> Parser:
    parser = Parser(
        "check",
        "Put a subject through its conformance suite. With no SUBJECT, check ours.",
        "Exit code: 1 if a required rule is broken, 2 for bad usage, 3 if one could not be tested.",
    )
    add = parser.add_argument
    add("kind", nargs="?", metavar="KIND", help=", ".join(KINDS))
    add(
        "subject",
        nargs="?",
        metavar="SUBJECT",
        help="a built-in name, LIB.so (an ops table or an adapter), or LIB.so:ALLOC,FREE[,RELEASE]",
    )
    add(
        "--case",
        action="append",
        default=[],
        metavar="GLOB",
        help="run only these cases, such as 'alloc.fail.*'",
    )
    add(
        "--declare",
        action="append",
        default=[],
        metavar="CAP,...",
        help="capabilities, and alignment=SIZE, growth=SIZE, wait_ms=N, zero=null|distinct",
    )
    add(
        "--option",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="passed to the subject's create()",
    )
    add(
        "-j",
        "--jobs",
        type=count,
        metavar="N",
        help="cases at once (default: a few more than there are cores; 1 on a GPU)",
    )
    add("-v", "--verbose", action="store_true", help="list each case as it ends, as --case does")
    add("--budget", type=seconds, metavar="SECONDS", help="search for about so long in all")
    add(
        "--sequences",
        type=count,
        metavar="N",
        help=f"for each search case, at least (default {USUAL_SEQUENCES})",
    )
    add("--trace", type=Path, metavar="FILE", help="play what a search wrote, in place of a search")
    add(
        "--reproducers",
        type=Path,
        metavar="DIR",
        help="for the short trace and C file of what a search finds (default: in ~/.cache/vramlab)",
    )
    add("--shard", type=shard, metavar="I/N", help="run part I of N, from 1")
    add(
        "--waivers",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="cases that may fail: on each line an id, and then the reason",
    )
    for flag, text in (
        ("--baseline", "an earlier check's --json; fail only on what is new since"),
        ("--certificate", "write a certificate, if the subject earns one"),
        ("--verify", "run the check of a certificate again, and compare"),
    ):
        add(flag, type=Path, metavar="FILE", help=text)
    add(
        "--lcov",
        dest="lcov_file",
        type=Path,
        metavar="FILE",
        help="write the lines run of a subject built with --coverage; else its call sites failed",
    )
    add_common(parser, "for each case (default: 30 for each of its trials; 300 on a GPU)")
    return parser


def _subjects(given: Namespace) -> list[Subject]:
    if given.kind not in (None, *KINDS):
        hint = did_you_mean(given.kind, KINDS, cutoff=0.6) or (
            f"; the kinds are {', '.join(KINDS)}, as in: vramlab check allocator SUBJECT"
        )
        raise VramlabError(f"cannot check the kind '{given.kind}'{hint}")
    kind = given.kind or ("allocator" if given.declare or given.option else None)
    if kind != "allocator" and (given.option or given.declare):
        raise VramlabError(
            f"--{'option' if given.option else 'declare'} is only for allocators; drop it"
        )
    if kind and given.subject is not None:
        return [find(kind, given.subject)]
    return [subject for name in ([kind] if kind else KINDS) for subject in own_subjects(name)]


def _search(given: Namespace, subjects: list[Subject]) -> Search:
    asked = [flag for flag in ("trace", "budget", "sequences") if getattr(given, flag)]
    if asked and all(subject.kind != "allocator" for subject in subjects):
        raise VramlabError(f"--{asked[0]} is only for allocators; drop it")
    search = Search(
        given.budget,
        given.sequences,
        reproducers=Path(given.reproducers or native.cache_directory() / "reproducers").absolute(),
    )
    if not given.trace:
        return search
    if asked[1:]:
        raise VramlabError(f"--trace takes the place of a search; drop --{asked[1]}")
    from vramlab.shrinking import moves

    return search._replace(trace=given.trace, given=moves.pack(moves.read(given.trace)))


def _settings(given: Namespace, subjects: list[Subject]) -> CheckSettings:
    baseline = None
    if given.baseline:
        from vramlab.cli import load

        baseline = Baseline(
            given.baseline, load.load(given.baseline, with_memory_views=False), subjects
        )
    return CheckSettings(
        common_plan(given),
        ",".join(given.declare),
        tuple(given.option),
        tuple(given.case or (["alloc.search.plain"] if given.trace else [])),
        given.timeout,
        given.jobs,
        given.shard,
        waived=waivers.read(given.waivers),
        baseline=baseline,
        search=_search(given, subjects),
    )


def _expect_whole_check(given: Namespace) -> None:
    if given.subject is None:
        raise VramlabError("--certificate is for one subject: write vramlab check KIND SUBJECT")
    for flag, why in (
        ("case", "a certificate needs every case; waive those that may fail"),
        ("trace", "a certificate needs the search"),
        ("shard", "a certificate needs every case, in one run"),
        ("baseline", "what may fail in a certificate needs a reason; use --waivers"),
    ):
        if getattr(given, flag):
            raise VramlabError(f"--certificate cannot go with --{flag}: {why}")
    if given.sequences and given.sequences < USUAL_SEQUENCES:
        raise VramlabError(f"a certificate needs at least --sequences {USUAL_SEQUENCES}")


def _expect_only_verification(given: Namespace) -> None:
    allowed = ("verify", "kind", "subject", "jobs", "verbose", "backend", *FORMATS)
    for name, value in vars(given).items():
        if name not in allowed and value not in (None, [], False):
            flag = name.removesuffix("_file").replace("_", "-")
            raise VramlabError(f"--verify takes its settings from the certificate; drop --{flag}")


def execute(given: Namespace) -> CheckResult:
    """What only one path needs is imported there, to keep start-up short."""
    process_tree.exit_on_termination()
    lists_cases = bool(given.verbose or given.case or given.trace)
    if given.verify:
        from vramlab.workflows.check.certificate.issue import Request, verify

        _expect_only_verification(given)
        printer = CheckPrinter("", sys.stdout, lists_cases)
        request = Request(given.kind, given.subject, given.backend, given.jobs)
        result = verify(given.verify, request, printer.case)
    else:
        if given.certificate:
            _expect_whole_check(given)
        subjects = _subjects(given)
        settings = _settings(given, subjects)

        printer = CheckPrinter(str(settings.plan.backend), sys.stdout, lists_cases)
        on_case = printer.case
        if given.certificate or given.lcov_file:
            from vramlab.reports import lcov
            from vramlab.workflows.check.certificate.issue import certify

            result = certify(
                subjects, settings, on_case, given.certificate, given.lcov_file, lcov.render
            )
        else:
            result = check(subjects, settings, on_case)
    printer.summary(result)
    return result
