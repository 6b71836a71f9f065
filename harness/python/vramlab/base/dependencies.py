"""Imports the packages that only some commands need."""

import importlib
import sys
from types import ModuleType

from vramlab.errors import VramlabError


def import_dependency(name: str) -> ModuleType:
    if sys.flags.no_site:  # scripts/vramlab starts Python so, to save time
        import site

        site.main()
    try:
        return importlib.import_module(name)
    except ImportError:
        raise VramlabError(f"this needs the package {name}: pip install {name}") from None
