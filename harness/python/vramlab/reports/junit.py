"""Results as JUnit XML, in the shape that GitLab, Jenkins and test-reporter all read."""

from collections import Counter
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from vramlab.base.text import printable
from vramlab.reports import JUnitCase, for_kind
from vramlab.results.kinds import Result, SingleResult, parts_of


def _add_case(suite: Element, case: JUnitCase) -> None:
    element = SubElement(
        suite,
        "testcase",
        classname=suite.attrib["name"],
        name=printable(case.name),
        time=f"{case.seconds:.3f}",
    )
    if case.status:
        outcome = SubElement(element, case.status, message=printable(case.lines[0]))
        if case.status != "skipped":
            outcome.set("type", case.kind)
        outcome.text = printable("\n".join(case.lines))
    if case.output:
        SubElement(element, "system-out").text = printable(case.output)


def _add_suite(root: Element, name: str, result: SingleResult) -> Element:
    suite = SubElement(root, "testsuite", name=printable(name), timestamp=result["started"])
    properties = SubElement(suite, "properties")
    values = {
        "backend": result["backend"],
        "seed": result["seed"],
        "kernels_skipped": result["kernels_skipped"],
        "unimplemented": " ".join(result["unimplemented"]),
    }
    for key, value in values.items():
        SubElement(properties, "property", name=key, value=str(value))
    return suite


def _count_cases(element: Element) -> None:
    cases = list(element.iter("testcase"))
    element.set("tests", str(len(cases)))
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        element.set(attribute, str(sum(case.find(tag) is not None for case in cases)))
    element.set("time", f"{sum(float(case.attrib['time']) for case in cases):.3f}")


def render(result: Result) -> str:
    root = Element("testsuites", name="vramlab")
    seen = Counter[tuple[str, str]]()
    for part in parts_of(result):
        for name, cases in for_kind("text", part["kind"]).suites(part):
            suite = _add_suite(root, name, part)
            for case in cases:
                # Of cases with one name, GitLab keeps only the first.
                seen[name, case.name] += 1
                again = f" ({seen[name, case.name]})" if seen[name, case.name] > 1 else ""
                _add_case(suite, case._replace(name=case.name + again))
    for element in (root, *root):
        _count_cases(element)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
