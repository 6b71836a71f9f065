"""`check --verify`: runs the check that a certificate describes, and compares."""

from pathlib import Path

from vramlab.base.text import plural
from vramlab.errors import UnexercisedError, VramlabError
from vramlab.machine.backend import Backend, choose_backend
from vramlab.machine.plan import Plan
from vramlab.results import waivers
from vramlab.results.certificate import Certificate
from vramlab.results.check import CaseVerdict
from vramlab.results.validation import bad_field
from vramlab.subjects.find import find
from vramlab.subjects.subject import KINDS, Subject
from vramlab.workflows.check.case_runner import CheckSettings
from vramlab.workflows.check.certificate.document import digest
from vramlab.workflows.check.evidence import hash_file
from vramlab.workflows.check.search_record import USUAL_SEQUENCES, Search

# Threads reach a few sites in one run and not in the next.
_SHARE_TOLERANCE = 0.1


def _impossible_field(saved: Certificate) -> str | None:
    if bad := bad_field(saved, Certificate):
        return bad
    subject, asked, sites = saved["subject"], saved["settings"], saved["call_sites"]
    arguments = [subject["name"], subject["path"], subject["absolute_path"], *subject["symbols"]]
    arguments += [asked["declare"], asked["card"], asked["devices"], *asked["options"]]
    if any("\0" in text for text in arguments if text):
        return "a text holds a zero byte"
    if saved["backend"] not in ("gpu", "sim") or not saved["seeds"]:
        return "its 'backend' or 'seeds' is impossible"
    if not (0 <= sites["share"] <= 1 and 0 <= sites["failed"] <= sites["total"]):
        return "its 'call_sites' are impossible"
    return None


def signs_of_editing(saved: Certificate) -> list[str]:
    if saved.get("digest") != digest(saved):
        return ["it has been edited since it was issued: its content does not match its digest"]
    bad = _impossible_field(saved)
    return [f"it has been edited: {bad}"] if bad else []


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
    return {
        case["id"]: max(case["search"]["sequences"], USUAL_SEQUENCES)
        for case in certificate["cases"]
        if "search" in case
    }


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
    waived = (waivers.from_row(row, str(path)) for row in saved["waivers"])
    return CheckSettings(
        plan,
        asked["declare"],
        tuple(asked["options"]),
        timeout=asked["timeout"],
        waived=waivers.checked(waived),
        search=Search(sequences_by_case=_sequences(saved)),
    )


def _libraries(certificate: Certificate) -> set[tuple[str, str | None]]:
    return {(Path(row["path"]).name, row["sha256"]) for row in certificate["libraries"]}


def _verdicts(certificate: Certificate) -> dict[str, str]:
    def text(case: CaseVerdict) -> str:
        waived = f" ({case.get('waived_verdict')}, as '{case.get('waiver')}')"
        level = "" if case["level"] == "must" else f" ({case['level']})"
        return f"{case['verdict']}{waived if case['verdict'] == 'waived' else ''}{level}"

    return {case["id"]: text(case) for case in certificate["cases"]}


def differences(saved: Certificate, fresh: Certificate) -> list[str]:
    found = []
    then, now = _libraries(saved), _libraries(fresh)
    for name in sorted({name for name, _ in then ^ now}):
        was, is_now = (name in dict(libraries) for libraries in (then, now))
        change = "has changed" if was and is_now else "is no longer loaded" if was else "is new"
        found.append(f"the library {name} {change}")
    before, after = _verdicts(saved), _verdicts(fresh)
    # A later release has more cases. They can bar the subject, though the saved one lacks them.
    is_older = (
        saved["suite"]["version"] == saved["versions"]["vramlab"] != fresh["suite"]["version"]
    )
    if is_older:
        after = {name: verdict for name, verdict in after.items() if name in before}
        passed = sum(case["verdict"] == "pass" for case in saved["cases"])
        if (
            saved["counts"]["passed"] != passed
            or f" {plural(passed, 'case')} " not in saved["headline"]
        ):
            found.append("its counts or its headline do not match its cases")
        if (saved["status"] == "partial") != bool(saved["counts"]["not_shown"]):
            found.append("its status does not match its counts")
    elif saved["suite"] != fresh["suite"]:
        found.append("it was issued by another suite; certify again")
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
        if "search" in case and case["search"]["seed"] != saved["seeds"][0]
    ]
    claims: dict[str, tuple[object, object]] = {
        "sha256": (saved["subject"]["sha256"], fresh["subject"]["sha256"]),
        "capabilities": (saved["subject"]["capabilities"], fresh["subject"]["capabilities"]),
        "promises": (saved["subject"]["promises"], fresh["subject"]["promises"]),
    }
    if not found:  # or these would only repeat it
        claims |= {
            "waivers": (saved["waivers"], fresh["waivers"]),
            "seeds": (saved["seeds"], fresh["seeds"]),
        }
    if not found and not is_older:
        claims["status"] = saved["status"], fresh["status"]
        claims["headline"] = saved["headline"], fresh["headline"]
        claims["counts"] = saved["counts"], fresh["counts"]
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
