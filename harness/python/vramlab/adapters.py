"""Our tensor adapters: where they are, and how DGL comes to load one.

`python -m vramlab.adapters facade|pytorch` prints an adapter's path, building it if need be.
"""

import contextlib
import hashlib
import os
import sys
from pathlib import Path

from vramlab.errors import BAD_USAGE, VramlabError
from vramlab.machine import native
from vramlab.subjects.adapters import NAMES, path

__all__ = ["NAMES", "path", "use_in_dgl"]


def use_in_dgl(name: str = "facade") -> Path:
    """Makes DGL load one of ours in place of its own. Call it before importing dgl.

    DGL looks for its adapter beside the first libdgl.so on DGL_LIBRARY_PATH. So that is given a
    folder of links: to all that is beside the real one, and to our adapter.
    """
    import importlib.metadata
    import importlib.util

    if "dgl" in sys.modules:
        raise VramlabError(
            "DGL has loaded its adapter already; call use_in_dgl() before importing it"
        )
    spec = importlib.util.find_spec("dgl")
    if not spec or not spec.origin:
        raise VramlabError("DGL is not installed; pip install dgl")
    adapter, package = path(name), Path(spec.origin).parent
    version = importlib.metadata.version("torch").partition("+")[0]
    key = hashlib.sha256(ascii((package, adapter)).encode()).hexdigest()[:16]
    folder = native.cache_directory() / f"dgl-{key}"
    links = {
        folder / entry.name: entry for entry in package.iterdir() if entry.name != "tensoradapter"
    }
    links[folder / f"tensoradapter/pytorch/libtensoradapter_pytorch_{version}.so"] = adapter
    for link, target in links.items():
        link.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileExistsError):
            link.symlink_to(target)
    os.environ["DGL_LIBRARY_PATH"] = str(folder)
    return adapter


if __name__ == "__main__":
    try:
        print(path(" ".join(sys.argv[1:])))
    except (VramlabError, OSError) as failure:
        print(f"vramlab: {failure}", file=sys.stderr)
        sys.exit(BAD_USAGE)
