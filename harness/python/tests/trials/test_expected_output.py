import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vramlab.trials.expected_output import ExpectedOutput


def learnt(*texts):
    expected = ExpectedOutput()
    for text in texts:
        expected.learn(text)
    return expected


@pytest.mark.parametrize(
    ("first", "second", "right", "wrong"),
    [
        ("sum=42,t=0.12\n", "sum=42,t=0.3\n", "sum=42,t=11.5\n", "sum=41,t=0.12\n"),
        ("t 1e-05 n 3\n", "t 0.2 n 3\n", "t -4E+2 n 3\n", "t 0.2 n -3\n"),
        ("id 3fa9 ok\n", "id bbcd ok\n", "id 0000 ok\n", "id 3fa9 bad\n"),
        ("   9 x\n", "1000 x\n", "  55 x\n", "  55 y\n"),
        ("at 0x7f1200000000\n", "at 0x7f1200000000\n", "at 0x7f1200200000\n", "at (nil)\n"),
        ("crc 0xdeadbeef\n", "crc 0xdeadbeef\n", "crc 0xdeadbeef\n", "crc 0xdeadbeee\n"),
        ("OK (0 ms)\n", "OK (0 ms)\n", "OK (12 ms)\n", "FAILED (0 ms)\n"),
        ("a\nb\nsum 1\n", "b\na\nsum 1\n", "a\nsum 1\nb\n", "a\na\nsum 1\n"),
        ("tick 1\nsum 1\n", "tick 1\ntick 2\nsum 1\n", "sum 1\n", "tick 1\nsum 2\n"),
        ("in /tmp/a-b ok\n", "in /tmp/cd ok\n", "in /tmp/x-y-z ok\n", "in /tmp/cd no\n"),
        ("t 1\nsum 1\n", "t 2\nsum 1\n", "t 3\nsum 1\n", "sum 1\n"),
        ("one\n", "one\n", "one\n", "one"),
        ("", "", "", "retrying\n"),
    ],
)
def test_only_what_clean_runs_differ_in_is_noise(first, second, right, wrong):
    assert learnt(first, second).difference(right) is None
    assert learnt(first, second).difference(wrong)


texts = st.text("ab1 .-\n", max_size=30)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(texts, min_size=1, max_size=3), texts)
def test_any_output_can_be_judged_and_a_steady_program_has_no_leeway(cleans, other):
    expected = learnt(*cleans)
    expected.difference(other)
    assert not any(map(expected.difference, cleans))
    assert bool(learnt(cleans[0]).difference(other)) == (other != cleans[0])
