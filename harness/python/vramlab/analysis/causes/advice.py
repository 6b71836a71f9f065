"""What would lower the highest peak of tensors, with the figures of this run."""

import re
from collections import Counter
from collections.abc import Iterator

from vramlab.analysis.causes.evidence import Evidence
from vramlab.base.text import size
from vramlab.results.peaks import ROLES, Peak, has_kinds

_WORTH_A_WORD = 1 / 6  # of the reserved peak
_LEAST_PEAK = 64 << 20
_LAYERS = re.compile(r".*?\.(?=\d+(\.|$))")  # a name, up to its first index


def _activations(peak: Peak, amount: int) -> str:
    text = f"activations take {size(amount)}: half the batch would save about {size(amount // 2)}"
    layers: dict[str, Counter[str]] = {}
    for module in peak["modules"]:
        if found := _LAYERS.match(module["name"]):
            index = module["name"][found.end() :].partition(".")[0]
            layers.setdefault(found[0], Counter())[index] += module["kinds"].get("activations", 0)
    savings = {name: held.total() - max(held.values()) for name, held in layers.items()}
    best = max(savings, key=savings.__getitem__, default="")
    if savings.get(best, 0) >= amount / 3:
        text += f", and in training, checkpointing each of {best}* up to {size(savings[best])}"
    return text


def _temporaries(evidence: Evidence, peak: Peak, amount: int) -> Iterator[str]:
    process = peak["process"]
    balance = next(
        one
        for one in evidence.balances.values()
        if (one.process, one.card) == (process, peak["device"])
    )
    by_site, origins = Counter[str](), {}
    for one in evidence.accounts:
        if (one.process, one.device, ROLES[one.role]) == (*balance[:2], "temporaries") and (
            held := one.at_peak(balance)[1]
        ):
            by_site[site := evidence.site(process, one.origin)] += held
            origins[site] = one.origin
    site, most = by_site.most_common(1)[0]
    if most < peak["reserved_bytes"] * _WORTH_A_WORD / 2:
        return
    stack = evidence.capture.stack_of(process, origins[site])
    cure = "working on a slice at a time would save much of that"
    if any(function.startswith("_multi_tensor_") for _, function, _ in stack):
        cure = "an optimizer with fused=True or foreach=False would save most of that"
    yield f"temporaries take {size(amount)}, and {size(most)} of them come from {site}: {cure}"


def _texts(evidence: Evidence, peak: Peak) -> Iterator[str]:
    for kind, amount in Counter(peak["kinds"]).most_common():
        if amount < peak["reserved_bytes"] * _WORTH_A_WORD:
            return
        if kind == "activations":
            yield _activations(peak, amount)
        elif kind == "temporaries":
            yield from _temporaries(evidence, peak, amount)
        elif kind == "optimizer":
            cure = f"8-bit state in place of 32-bit would save {size(amount * 3 // 4)}"
            yield f"optimizer state takes {size(amount)}: {cure}"
        elif kind == "weights":
            both = amount + peak["kinds"]["gradients"]
            what = "weights and gradients" if both > amount else "weights"
            yield f"{what} take {size(both)}: half their precision would save {size(both // 2)}"
        elif kind == "cache":
            cure = "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True may save much of that"
            yield f"the cache reserved {size(amount)} beyond the peak: {cure}"


def advice(evidence: Evidence, peaks: list[Peak]) -> list[str]:
    """The largest saving first. Only a model's memory has kinds to advise on."""
    peak = max(peaks, key=lambda one: one["reserved_bytes"], default=None)
    if not peak or peak["reserved_bytes"] < _LEAST_PEAK or not has_kinds(peak):
        return []
    return list(_texts(evidence, peak))
