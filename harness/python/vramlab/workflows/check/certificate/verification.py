"""`check --verify`: runs the check that a certificate describes, and compares."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vramlab.errors import UnexercisedError, VramlabError
from vramlab.machine.backend import Backend, choose_backend
from vramlab.machine.plan import Plan
from vramlab.results import waivers
from vramlab.subjects.find import find
from vramlab.subjects.subject import KINDS, Subject
from vramlab.workflows.check.case_runner import CheckSettings
from vramlab.workflows.check.certificate.document import Certificate, digest
from vramlab.workflows.check.evidence import hash_file
from vramlab.workflows.check.search_record import USUAL_SEQUENCES, Search

# Threads reach a few sites in one run and not in the next.
_SHARE_TOLERANCE = 0.1

_TEXT, _MAYBE_TEXT = (str,), (str, type(None))
_SHAPE: dict[str, Any] = {
    "headline": _TEXT,
    "status": _TEXT,
    "counts": (dict,),
    "backend": _TEXT,
    "suite": {"version": _TEXT, "sha256": _TEXT},
    "subject": {
        **dict.fromkeys(("name", "kind", "sha256"), _TEXT),
        **dict.fromkeys(("path", "absolute_path"), _MAYBE_TEXT),
        **{name: [_TEXT] for name in ("symbols", "capabilities", "promises")},
    },
    "libraries": [{"path": _TEXT, "sha256": _TEXT}],
    "seeds": [(int,)],
    "settings": {
        "declare": _TEXT,
        "options": [_TEXT],
        "card": _MAYBE_TEXT,
        "devices": _MAYBE_TEXT,
        "timeout": (int, float, type(None)),
    },
    "call_sites": {"share": (int, float), "failed": (int,), "total": (int,)},
    "waivers": [{"id": _TEXT, "reason": _TEXT}],
    "cases": [{"id": _TEXT, "level": _TEXT, "verdict": _TEXT}],
}


def _misshapen(value: Any, shape: Any, where: str) -> Iterator[str]:
    if isinstance(shape, tuple):
        if not isinstance(value, shape) or (isinstance(value, str) and "\0" in value):
            yield where
    elif not isinstance(value, type(shape)):
        yield where
    elif isinstance(shape, list):
        for item in value:
            yield from _misshapen(item, shape[0], where)
    else:
        for name, part in shape.items():
            yield from _misshapen(value.get(name, ...), part, f"{where}.{name}".lstrip("."))


def signs_of_editing(saved: Certificate) -> list[str]:
    if saved.get("digest") != digest(saved):
        return ["it has been edited since it was issued: its content does not match its digest"]
    fields = list(_misshapen(saved, _SHAPE, ""))
    if not fields and (saved["backend"] not in ("gpu", "sim") or not saved["seeds"]):
        fields = ["backend or seeds"]
    sites = saved.get("call_sites", {})
    if not fields and not (0 <= sites["share"] <= 1 and 0 <= sites["failed"] <= sites["total"]):
        fields = ["call_sites"]
    return [f"it has been edited: no certificate has such a '{field}'" for field in fields[:1]]


def subject_of(saved: Certificate, path: Path, instead: str | None) -> Subject:
    """Its library is looked for from the certificate's folder, and then where it was."""
    entry = saved["subject"]
    if entry["kind"] not in KINDS:
        raise VramlabError(f"{path} is of the kind '{entry['kind']}'; upgrade vramlab")
    text = instead or entry["name"]
    if entry["path"] and not instead:
        places = [path.absolute().parent / entry["path"], Path(entry["absolute_path"] or "")]
        if not (found := next(filter(Path.is_file, places), None)):
            raise VramlabError(
                f"the subject of {path} is not at {places[0]}; say where it is, as in: "
                f"vramlab check {entry['kind']} LIB.so --verify {path}"
            )
        text = str(found)
    subject = find(entry["kind"], text)
    return subject._replace(name=entry["name"], symbols=tuple(entry["symbols"]))


def changed_binary(saved: Certificate, subject: Subject) -> list[str]:
    """Known before any of it is run."""
    if (now := hash_file(subject.library)) == saved["subject"]["sha256"]:
        return []
    then = saved["subject"]["sha256"]
    return [f"{subject.library} has changed: its SHA-256 is {now}, and was {then}"]


def _sequences(certificate: Certificate) -> dict[str, int]:
    """As many as it says were played, however long they take here."""
    searches = {case["id"]: case.get("search") for case in certificate["cases"]}
    counts = {name: one.get("sequences") for name, one in searches.items() if isinstance(one, dict)}
    return {name: max(n, USUAL_SEQUENCES) for name, n in counts.items() if isinstance(n, int)}


def settings_of(saved: Certificate, path: Path) -> CheckSettings:
    asked = saved["settings"]
    if saved["backend"] == "gpu" and (here := choose_backend("auto")).simulated:
        raise UnexercisedError(f"{path} was issued on a GPU, and {here.reason}; verify it on one")
    plan = Plan(
        Backend(saved["backend"]),
        seed=str(saved["seeds"][0]),
        card=asked["card"],
        devices=asked["devices"],
    )
    waived = (waivers.Waiver(row["id"], row["reason"], str(path)) for row in saved["waivers"])
    return CheckSettings(
        plan,
        asked["declare"],
        tuple(asked["options"]),
        timeout=asked["timeout"],
        waived=waivers.checked(waived),
        search=Search(sequences_by_case=_sequences(saved)),
    )


def _libraries(certificate: Certificate) -> set[tuple[str, str]]:
    return {(Path(row["path"]).name, row["sha256"]) for row in certificate["libraries"]}


def _verdicts(certificate: Certificate) -> dict[str, str]:
    def text(case: dict[str, Any]) -> str:
        waived = f" ({case.get('waived_verdict')}, as '{case.get('waiver')}')"
        level = "" if case["level"] == "must" else f" ({case['level']})"
        return f"{case['verdict']}{waived * (case['verdict'] == 'waived')}{level}"

    return {case["id"]: text(case) for case in certificate["cases"]}


def differences(saved: Certificate, fresh: Certificate) -> list[str]:
    found = []
    then, now = _libraries(saved), _libraries(fresh)
    for name in sorted({name for name, _ in then ^ now}):
        was, is_now = (name in dict(libraries) for libraries in (then, now))
        change = "has changed" if was and is_now else "is no longer loaded" if was else "is new"
        found.append(f"the library {name} {change}")
    if saved["suite"] != fresh["suite"]:
        found.append(
            f"it was issued by another suite, that of vramlab {saved['suite']['version']}; verify "
            "it with that one, or certify again"
        )
    before, after = _verdicts(saved), _verdicts(fresh)
    found += [
        f"{name} is {before.get(name, 'left out')} in it, and {after.get(name, 'no case')} now"
        for name in before | after
        if before.get(name) != after.get(name)
    ]
    if len(before) < len(saved["cases"]):
        found.append("it lists a case twice")
    found += [
        f"{case['id']} was searched with another seed than the certificate's"
        for case in saved["cases"]
        if isinstance(search := case.get("search"), dict)
        and search.get("seed") != saved["seeds"][0]
    ]
    claims = {
        name: (saved["subject"][name], fresh["subject"][name])
        for name in ("sha256", "capabilities", "promises")
    }
    if not found:  # or these would only repeat it
        derived = ("status", "headline", "counts", "waivers", "seeds")
        claims |= {name: (saved[name], fresh[name]) for name in derived}
    found += [
        f"its {name}: {old} in it, {new} now" for name, (old, new) in claims.items() if old != new
    ]
    sites, measured = saved["call_sites"], fresh["call_sites"]
    claimed = max(sites["share"], sites["failed"] / max(sites["total"], 1))
    if not claimed <= measured["share"] + _SHARE_TOLERANCE:
        found.append(
            f"it says that {claimed:.0%} of the call sites were made to fail, and now "
            f"{measured['share']:.0%} were"
        )
    return found
