"""What the pool reserves on real workloads, by the ledger. scripts/bench_pool.py has the times."""

import statistics

import pytest


def replay(vramlab, trace, *flags):
    words = ["--allocator", "pool", "--backend", vramlab.backend, "--json", "result.json"]
    run = vramlab("replay", trace, *words, *flags)
    assert run.code == 0, run.stdout + run.stderr
    return run.result


@pytest.fixture
def traces(root):
    found = sorted((root / "fixtures/traces").glob("*.csv.gz"))
    assert len(found) > 10
    return found


@pytest.mark.uncounted
def test_it_reserves_little_more_than_is_live_and_fits_a_card_that_barely_does(vramlab, traces):
    ratios = []
    for trace in traces:
        result = replay(vramlab, trace)
        row, peak = result["allocators"][0], result["peak_live_bytes"]
        ratios.append(row["reserved_over_live"])
        # What PyTorch's calls, and its pages for each stream, cost in mappings; and half again.
        peers_cost = result["allocations"] / 43 + result["streams"] * peak / (10 << 20)
        assert row["calls"]["vmm.map"] < 1.5 * peers_cost, trace
        replay(vramlab, trace, "--limit", peak * 101 // 100)
    assert statistics.geometric_mean(ratios) < 1.04
