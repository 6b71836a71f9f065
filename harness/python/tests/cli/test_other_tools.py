"""faultinj's JSON, and HAMi's variables."""

import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vramlab.cli import faultinj, hami
from vramlab.errors import VramlabError

MIB = 1 << 20
OOM = {"injectionType": 2, "substituteReturnCode": 2, "percent": 100}


def run_with(vramlab, document, steps, flags=""):
    (vramlab.folder / "faults.json").write_text(json.dumps(document))
    return vramlab.steps(f"--faultinj faults.json {flags}", steps)


@pytest.mark.parametrize(
    ("document", "printed"),
    [
        ({"cudaDriverFaults": {"cuMemAlloc_v2": OOM | {"interceptionCount": 2}}}, "2 2 0 0"),
        ({"cudaDriverFaults": {"cuMemAllocPitch_v2": OOM}}, "0 0 2 0"),
        (
            {"cudaRuntimeFaults": {"cudaEventCreate": OOM | {"substituteReturnCode": 999}}},
            "0 0 0 999",
        ),
        (
            {"cudaDriverFaults": {"cuMemAlloc_v2": {"injectionType": 1, "percent": 100}}},
            "710 710 710 710",
        ),
    ],
)
def test_faultinj_rules(vramlab, document, printed):
    run = run_with(vramlab, document, "take=9 take=9 pitched take=4096 event")
    assert (run.code, run.lines) == (int("710" in printed), printed.split())  # 710 is sticky


def test_a_named_rule_shields_its_function_from_the_star(sim):
    spared = [
        "cuInit",
        "cuDevicePrimaryCtxRetain",
        "cuCtxSetCurrent",
        "cuCtxGetDevice",
        "cuMemAlloc_v2",
    ]
    document = {"cudaDriverFaults": {name: {"percent": 0} for name in spared} | {"*": OOM}}
    assert run_with(sim, document, "take=9 pitched take=4096 event").lines == ["0", "2", "2"]
    (rule,) = faultinj.parse(
        json.dumps({"cudaRuntimeFaults": {"*": OOM, "cudaMalloc": {}}}).encode()
    ).rules
    assert ("alloc.async+" in rule, "alloc.device" in rule) == (True, False)
    assert sim.steps(f"--fail {rule}", "start").result["faults_fired"]


def test_its_seed_and_percent_pick_the_same_calls_as_the_repro(sim):
    document = {
        "seed": 7,
        "dynamic": True,
        "cudaDriverFaults": {"cuMemAlloc_v2": OOM | {"percent": 30}},
    }
    run = run_with(sim, document, "repeat=200")
    assert 40 < len(run.stdout.split()) < 80
    assert "dynamic is ignored" in run.stderr
    assert sim.shell(run.result["repro"]).stdout == run.stdout
    assert run_with(sim, document, "repeat=200", "--seed 0").stdout != run.stdout
    assert (
        sim.steps("", "repeat=200", env={"FAULT_INJECTOR_CONFIG_PATH": "faults.json"}).stdout
        == run.stdout
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_another_editor_reads_the_same(encoding):
    text = json.dumps(
        {"cudaDriverFaults": {"*": OOM | {"percent": "50"}}, "//": "a note"}, indent=1
    )
    assert faultinj.parse(text.replace("\n", "\r\n").encode(encoding)).rules == ("*:error=2,p=0.5",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not JSON"),
        pytest.param("[" * 100000, "nested too deeply", id="deep"),
        ("[]", "must be an object"),
        ("{}", "injects nothing"),
        ('{"cudaDriverFault": {}}', "did you mean 'cudaDriverFaults'?"),
        ('{"cudaDriverFaults": {"243": {}}}', "name the function"),
        ('{"cudaDriverFaults": {"cudaMalloc": {}}}', "name of a driver function"),
        ('{"cudaDriverFaults": {"*": {"percnt": 5}}}', "did you mean 'percent'?"),
        ('{"cudaDriverFaults": {"*": {"percent": 0.5}}}', "whole number"),
        ('{"cudaDriverFaults": {"*": {"injectionType": 3}}}', "0, 1 or 2"),
        ('{"cudaDriverFaults": {"*": {"percent": 100}}}', "injects nothing"),
        ('{"cudaDriverFaults": {"cuMemAloc": {"percent": 1, "injectionType": 0}}}', "cuMemAlloc"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, message):
    with pytest.raises(VramlabError) as refusal:
        faultinj.parse(text.encode())
    assert message in str(refusal.value)


words = st.sampled_from(["cudaDriverFaults", "cudaRuntimeFaults", "*", "cuInit", "seed", *OOM])
values = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3)


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.recursive(
        values,
        lambda inner: st.dictionaries(words, inner, max_size=3) | st.lists(inner, max_size=1),
        max_leaves=8,
    )
)
def test_any_json_is_read_or_refused(document):
    with contextlib.suppress(VramlabError):
        assert faultinj.parse(json.dumps(document).encode()).rules


@pytest.mark.parametrize("text", ["1g", "1G", "1024m", "1048576k", "1073741824"])
def test_hamis_limit(vramlab, text):
    run = vramlab.steps("", "memory", env={"CUDA_DEVICE_MEMORY_LIMIT": text})
    assert run.lines == [f"{1 << 30} free of {1 << 30}"]
    assert "HAMi" in run.stderr


def test_hamis_limit_for_one_device_overrides_and_limit_overrides_both(sim):
    limits = {
        "CUDA_DEVICE_MEMORY_LIMIT": "8m",
        "CUDA_DEVICE_MEMORY_LIMIT_1": "4m",
        "CUDA_DEVICE_MEMORY_LIMIT_2": "0",
    }
    steps = " ".join(f"device={device} fill={2 * MIB}" for device in range(3))
    run = sim.steps("--devices 3", steps, env=limits)
    assert run.lines == ["4 then 2", "2 then 2", "4 then 2"]
    assert sim.shell(run.result["repro"]).stdout == run.stdout
    assert sim.steps("--devices 3 --limit 2M", steps, env=limits).lines == ["1 then 2"] * 3


@pytest.mark.parametrize(
    "text", ["4GB", "4Gi", "1.5g", "010m", "0x10m", "lots", "-1", "99999999999g"]
)
def test_what_hami_would_misread_is_refused(text):
    with pytest.raises(VramlabError, match="CUDA_DEVICE_MEMORY_LIMIT_3"):
        hami.limits({"CUDA_DEVICE_MEMORY_LIMIT_3": text})


@pytest.mark.parametrize("text", ["", "0", "0m"])
def test_hamis_zero_is_no_limit(text):
    assert hami.limits({"CUDA_DEVICE_MEMORY_LIMIT": text}) == (None, ())


RULE = '{"percent": 100, "substituteReturnCode": 2}'


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        (', "cudaFree": {"probability": 100, "substituteReturnCode": 2}}', "has no percent"),
        (f', "cudaMalloc": {RULE}}}', "'cudaMalloc' is there twice"),
        (f'}}, "cudaRuntimeFaults": {{"cudaFree": {RULE}}}', "'cudaRuntimeFaults' is there twice"),
        (f'}}, "more": {{"cudaFree": {RULE}}}', "'more' holds rules"),
    ],
)
def test_no_rule_of_faultinj_is_dropped(rest, message):
    with pytest.raises(VramlabError, match=message):
        faultinj.parse(f'{{"cudaRuntimeFaults": {{"cudaMalloc": {RULE}{rest}}}'.encode())


def test_a_file_whose_percents_are_all_zero_loads_and_is_no_test(sim):
    rules = {"*": OOM | {"percent": 0}, "cuLaunchKernel_ptsz": OOM | {"percent": 0}}
    (sim.folder / "idle.json").write_text(json.dumps({"cudaDriverFaults": rules}))
    run = sim.steps("--faultinj idle.json", "take=9")
    assert (run.code, run.lines) == (3, ["0"])
    assert "raise a rule's percent" in run.stderr
    assert sim.steps("--faultinj idle.json --allow-unexercised", "take=9").code == 0
