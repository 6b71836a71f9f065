"""Finds programs. shutil.which() would cost every run the import of three compression libraries."""

import os
from pathlib import Path


def find_program(name: str) -> Path | None:
    folders = [""] if "/" in name else os.get_exec_path()
    names = (os.path.join(folder, name) for folder in folders)  # noqa: PTH118
    return next(
        (Path(one) for one in names if os.access(one, os.X_OK) and Path(one).is_file()), None
    )
