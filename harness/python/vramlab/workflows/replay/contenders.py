"""The allocators that `replay` compares."""

import contextlib
from typing import NamedTuple

from vramlab.errors import VramlabError
from vramlab.subjects.find import find_subject
from vramlab.subjects.subject import Subject, own_subjects

# Two serve no device memory, and the others only repeat the allocator that they wrap.
_UNCOMPARED = ("pinned_arena", "pinned_cache", "aligned", "checked", "retry")
# Those that need no compiler, and are quick enough to replay unasked.
_COMPARED = ("cub", "cuda-async", "torch", "torch-expandable")


class Contender(NamedTuple):
    """A subject of `replay`."""

    subject: Subject
    options: tuple[str, ...] = ()  # that it cannot do without


def find_contender(text: str) -> Contender:
    subject = find_subject(text)
    return Contender(subject, subject.options)


def with_torch_setting(torch: Contender, setting: str) -> Contender:
    """`setting` is as in PYTORCH_CUDA_ALLOC_CONF."""
    subject = torch.subject._replace(name=f"torch with {setting}")
    return Contender(subject, (torch.options[0], f"backend:native,{setting}"))


def usual_contenders() -> list[Contender]:
    found = [Contender(subject) for subject in own_subjects() if subject.name not in _UNCOMPARED]
    for name in _COMPARED:
        with contextlib.suppress(VramlabError):  # it is not installed
            found.append(find_contender(name))
    return found


def argument(contender: Contender) -> str:
    """Names it from any directory."""
    return contender.subject.argument
