"""The generated references are current, and the libraries export what their headers declare."""

import pytest

from scripts import write_references as references
from vramlab.machine import native


@pytest.mark.parametrize("name", references.FILES)
def test_a_generated_file_is_current(root, name):
    assert (root / name).read_text() == references.text_of(name), "run scripts/references"


def test_the_published_libraries_export_their_headers_functions_and_no_others():
    declared = {name for path in references.headers() for name in references.declarations(path)}
    exports, published = references.exported(), set()
    for package in (native.directory() / "pkgconfig").glob("*.pc"):
        published |= set(exports[f"lib/lib{package.stem.replace('-', '_')}.so"])
    assert "vl_scope_begin" in published
    assert published - declared <= {"InitializeInjectionNvtx2"}  # which NVTX looks up by name
    assert declared - {name for names in exports.values() for name in names} == set()
