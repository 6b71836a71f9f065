import os
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vramlab.base.text import shell_command, size


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.binary().map(lambda word: word.replace(b"\0", b"")), min_size=1))
def test_a_shell_reads_back_any_words(words):
    line = shell_command(["printf", "%s\\0", *map(os.fsdecode, words)])
    assert subprocess.check_output(["sh", "-c", line]).split(b"\0")[:-1] == words


@pytest.mark.parametrize(
    ("count", "text"),
    [(1, "1 byte"), (1023, "1023 bytes"), (100 << 20, "100 MiB"), (3 << 29, "1.5 GiB")],
)
def test_sizes(count, text):
    assert size(count) == text
