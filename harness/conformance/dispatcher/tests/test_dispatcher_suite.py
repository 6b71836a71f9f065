import pytest

from fixtures.defects.dispatcher import DEFECTS

NEED_TWO_DEVICES = {"dispatch.route.device_first", "dispatch.copy.stream/peer"}


def test_ours_passes_and_every_rule_has_a_defect(vramlab):
    run = vramlab.check("dispatcher", "-j", "4")
    not_passed = {name for name, case in run.cases.items() if case["verdict"] != "pass"}
    assert run.code == 0, run.stdout
    assert not_passed <= (NEED_TWO_DEVICES if vramlab.backend == "gpu" else set())
    assert run.cases.keys() == {defect.case for defect in DEFECTS}
    assert len({name.partition("/")[0] for name in run.cases}) == 43


@pytest.mark.parametrize("defect", DEFECTS, ids=lambda defect: defect.name)
@pytest.mark.uncounted
def test_a_planted_defect_is_caught_for_its_own_reason(expect_caught, defect):
    unrelated = "dispatch.pool.reuse" if ".load." in defect.case else "dispatch.load.bad_file"
    expect_caught("dispatcher", defect, unrelated)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("int other;", "exports no 'vramlab_dispatcher_ops'"),
        ("{sizeof ops, 2}", "set it to 1"),
        ("{sizeof ops, 1}", "lacks the required 'create'"),
    ],
)
def test_a_bad_table_is_refused_by_name(sim, compile_source, table, message):
    entry = f"""#include <vramlab/dispatcher_ops.h>
        const vl_dispatcher_ops *vramlab_dispatcher_ops(void) {{
            static const vl_dispatcher_ops ops = {table}; return &ops; }}"""
    run = sim.check("dispatcher", compile_source("bad.so", entry if "{" in table else table))
    assert run.code == 2
    assert message in run.stderr
