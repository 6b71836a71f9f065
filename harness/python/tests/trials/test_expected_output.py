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
        ("loss 0.251\n", "loss 0.252\n", "loss 3\n", "loss -nan\n"),
        ("loss=0.251\n", "loss=0.252\n", "loss=1e-9\n", "loss=inf\n"),
        ("loss 0.251\n", "loss 0.252\n", "loss 0.3\n", "loss None\n"),
        ("a-b 0.1 c\n", "d 0.2 c\n", "e-f-g 0.3 c\n", "d NaN c\n"),
        ("a-b sum 4 c\n", "d sum 4 e-f-g\n", "h sum 4 i\n", "h sum 5 i\n"),
        ("max 9 min 1\n", "max 9 min 1\n", "max 9 min 1\n", "max 8 min 1\n"),
        ("took 3 steps\n", "took 3 steps\n", "took 3 steps\n", "took 4 steps\n"),
        ("one\n", "one\n", "one\n", "one"),
        ("", "", "", "retrying\n"),
    ],
)
def test_only_what_clean_runs_differ_in_is_noise(first, second, right, wrong):
    assert learnt(first, second).difference(right) is None
    assert learnt(first, second).difference(wrong)


@pytest.mark.parametrize(
    ("clean", "slow"),
    [
        ("0.0 s", "0.3 s"),
        ("0.00s", "12.50s"),
        ("   0 sec", "1,200 sec"),
        ("1 second", "2 seconds"),
        ("999 us", "1.2 milliseconds"),
        ("0m0.003s", "1m2.5s"),
        ("59 s", "1 min 3 s"),
        ("0.0 minutes", "0.1 hours"),
        ("1e-05 s", "2.5e-03 s"),
        ("0:00:00.01", "0:01:02"),
        ("[00:00<00:00, 91.2it/s]", "[00:03<00:01, 1.2s/it]"),
        ("time_ms=0", "time_ms=31"),
        ("Elapsed (s): 0.0", "Elapsed (s): 0.4"),
    ],
)
def test_a_duration_may_differ_and_the_result_beside_it_may_not(clean, slow):
    expected = learnt(f"sum 42, {clean}, count 7\n")
    assert expected.difference(f"sum 42, {slow}, count 7\n") is None
    assert expected.difference(f"sum 41, {slow}, count 7\n")
    assert expected.difference(f"sum 42, {slow}, count 8\n")


texts = st.text("ab1 .-\n", max_size=30)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(texts, min_size=1, max_size=3), texts)
def test_any_output_can_be_judged_and_a_steady_program_has_no_leeway(cleans, other):
    expected = learnt(*cleans)
    expected.difference(other)
    assert not any(map(expected.difference, cleans))
    assert bool(learnt(cleans[0]).difference(other)) == (other != cleans[0])


@pytest.mark.parametrize(
    ("text", "differs"),
    [
        ("{'loss': '0.7292', 'step': 3}\n", False),
        ("{'loss': 'nan', 'step': 3}\n", True),
        ("{'loss': '0.7291', 'step': 2}\n", True),
        ("", True),
    ],
)
def test_the_looser_test_for_a_gpu_excuses_only_fractions(text, differs):
    expected = learnt("{'loss': '0.7291', 'step': 3}\n")
    assert (bool(expected.difference(text)), expected.differs_beyond_fractions(text)) == (
        True,
        differs,
    )
