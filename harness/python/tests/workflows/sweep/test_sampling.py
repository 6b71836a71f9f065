"""A long job has few trials, and a short one has all."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vramlab.workflows.sweep import sampling


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.sampled_from("ab"), st.integers(1, 9)), min_size=1), st.integers(3, 20)
)
def test_the_first_the_last_and_the_largest_are_always_chosen(calls, most):
    chosen = sampling.choose(calls, most)
    assert len(chosen) == min(most, len(calls))
    assert {0, len(calls) - 1} <= set(chosen)
    assert max(calls[index][1] for index in chosen) == max(size for _, size in calls)


def test_the_choice_keeps_step_with_no_period_and_finds_a_rare_size():
    calls = [("a", 8)] * 5000
    calls[1234] = "a", 4
    chosen = sampling.choose(calls, 100)
    assert 1234 in chosen
    assert all(len({index % period for index in chosen}) == period for period in range(2, 9))


def test_places_share_the_budget():
    assert sampling.share([1, 999], has_tensors=False) >= 999
    assert sampling.share([1, 9999, 9999], has_tensors=False) == 499
    assert sampling.share([50] * 100, has_tensors=True) == 3


@pytest.mark.uncounted
def test_a_long_loop_is_sampled_and_the_report_says_so(sim):
    run = sim.sweep("", "retries", "3000")
    assert (run.code, len(run.outcomes), run.result["forked"]) == (0, 1000, True)
    assert "2000 calls from the same lines; --every-call fails all" in run.stdout
    assert len(sim.sweep("--every-call", "retries", "1100").outcomes) == 1100
