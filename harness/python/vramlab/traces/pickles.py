"""Loading a snapshot's pickle, of which only plain data is ever taken."""

import io
import pickle
from typing import Any, NoReturn

from vramlab.base import inputs
from vramlab.base.inputs import InputError
from vramlab.traces.builder import library

MAGIC = tuple(bytes([0x80, protocol]) for protocol in range(2, 6))
NOT_A_SNAPSHOT = "torch.cuda.memory._dump_snapshot() writes what is needed"

_LARGEST_FILE = 4 << 30
# By the number that harness/traces/pickle_check.h gives each.
_FAULTS = {
    1: "the pickle is damaged or cut short; dump it again",
    2: f"the pickle has a key that is nested too deeply; {NOT_A_SNAPSHOT}",
    3: "there is not enough memory to read the pickle",
}


class _PlainDataOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise InputError(
            f"this pickle would run {module[:80]}.{name[:80]}, which no snapshot does, so it was "
            f"not loaded; {NOT_A_SNAPSHOT}"
        )


def load(file: io.BufferedReader) -> Any:
    with inputs.regular(file) as whole:
        if inputs.size_of(whole) > _LARGEST_FILE:
            raise InputError("a snapshot may have at most 4 GiB; record it with context=None")
        if fault := library().vl_pickle_check_file(whole.fileno()):
            raise InputError(_FAULTS[fault])
        try:
            return _PlainDataOnly(whole).load()
        except InputError:
            raise
        except MemoryError:
            raise InputError(_FAULTS[3]) from None
        except Exception as error:  # pickle documents no bound on what damage may raise
            cause = str(error)[:200] or type(error).__name__
            raise InputError(
                f"the pickle is damaged or cut short ({cause}); dump it again"
            ) from error
