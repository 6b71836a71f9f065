"""PyTorch calls this as it is imported, through an entry point, so VRAMLAB_POOL needs no edit."""

import os
import sys


def start() -> None:
    if not os.environ.get("VRAMLAB_POOL"):
        return  # every import of PyTorch comes here, so nothing more is loaded
    from vramlab.errors import VramlabError
    from vramlab.frameworks import torch_install, torch_pool

    torch, options = sys.modules["torch"], torch_install.options_in_environment()
    if options is not None:
        library = torch_pool.library(*torch_install.release_of(torch))
        if why := torch_install.install(torch, str(library), options):
            raise VramlabError(f"{torch_install.VARIABLE}: {why}")
