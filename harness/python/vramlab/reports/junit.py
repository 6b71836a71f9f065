"""Results as JUnit XML, in the shape that GitLab, Jenkins and test-reporter all read.

A case is a `failure` when the subject is wrong and an `error` when it could not be tested, exactly
where that also makes the exit code non-zero.
"""

from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from vramlab.results import Result
from vramlab.text import printable, shell_command


def _add_case(suite: Element, name: str, seconds: float) -> Element:
    return SubElement(
        suite,
        "testcase",
        classname=suite.attrib["name"],
        name=printable(name),
        time=f"{seconds:.3f}",
    )


def _add_outcome(case: Element, tag: str, kind: str, message: str, *details: str) -> None:
    outcome = SubElement(case, tag, message=printable(message))
    if tag != "skipped":
        outcome.set("type", kind)
    outcome.text = printable("\n".join((message, *details)))


def _add_suite(root: Element, name: str, result: Result) -> Element:
    suite = SubElement(root, "testsuite", name=printable(name), timestamp=result["started"])
    properties = SubElement(suite, "properties")
    for key in ("backend", "seed", "kernels_skipped"):
        SubElement(properties, "property", name=key, value=str(result[key]))
    SubElement(
        properties, "property", name="unimplemented", value=" ".join(result["unimplemented"])
    )
    return suite


def _add_run(root: Element, result: Result) -> None:
    case = _add_case(
        _add_suite(root, "vramlab.run", result), shell_command(result["command"]), result["seconds"]
    )
    if not result["exit_code"]:
        return
    failed = not result["obstacles"] and (
        result["program_exit_code"] or result["timed_out"] or result["findings"]
    )
    details = [f"{row['kind']}: {row['message']}" for row in result["findings"][:100]]
    details += [*result["obstacles"], *result["unexercised"], f"repro: {result['repro']}"]
    _add_outcome(
        case,
        "failure" if failed else "error",
        f"exit {result['exit_code']}",
        result["summary"],
        *details,
    )


def _add_check_case(suite: Element, row: dict[str, Any]) -> None:
    case = _add_case(suite, row["id"], row["seconds"])
    if row["verdict"] == "unsupported":
        _add_outcome(case, "skipped", "", f"unsupported: {row['message']}")
    elif row["verdict"] != "pass":
        tag = (
            "skipped"
            if row["level"] == "should"
            else "error"
            if row["verdict"] == "unexercised"
            else "failure"
        )
        message = (
            f"{row['verdict']} (should): {row['message']}" if tag == "skipped" else row["message"]
        )
        _add_outcome(
            case, tag, row["verdict"], message, f"rule: {row['rule']}", f"repro: {row['repro']}"
        )
        if row["output"]:
            SubElement(case, "system-out").text = printable(row["output"])


def _count_cases(element: Element) -> None:
    cases = list(element.iter("testcase"))
    element.set("tests", str(len(cases)))
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        element.set(attribute, str(sum(case.find(tag) is not None for case in cases)))
    element.set("time", f"{sum(float(case.attrib['time']) for case in cases):.3f}")


def render_junit(result: Result) -> str:
    root = Element("testsuites", name="vramlab")
    if result["kind"] == "run":
        _add_run(root, result)
    for subject in result.get("subjects", []):
        suite = _add_suite(root, f"vramlab.allocator.{subject['name']}", result)
        for row in result["cases"]:
            if row["subject"] == subject["name"]:
                _add_check_case(suite, row)
    for element in (root, *root):
        _count_cases(element)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
