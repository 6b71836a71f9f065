"""Runs the shell steps of ci/templates/, with stand-ins for what each service does around them."""

import re
import shlex
import shutil
import subprocess

import pytest
import yaml

# By what befalls the shards: the program's argument, the exit code, and words of the summary.
FATES = {
    "whole": ("error", 0, "Passed: Passed 2 trials"),
    "leaky": ("leak", 1, "Failed: 1 of 2 trials failed"),
    "missing": ("error", 3, "shards are missing"),
    "doubled": ("error", 2, None),
}
SBATCH = """#!/bin/bash
# Runs a copy of the script, as Slurm does, for each task and at once.
tasks=0
for word; do
    case $word in
        --array=*) tasks=$(seq "${word#*1-}") ;;
        --output=*) output=${word#*=} ;;
        --dependency=*) [ "$word" = --dependency=afterany:41 ] || exit 99 ;;
        --*) ;;
        *) break ;;
    esac
    shift
done
cp "$1" spooled && shift
[ "$tasks" = 0 ] && exec ./spooled "$@" >"$output" 2>&1
for task in $tasks; do
    [ "$FATE$task" = missing2 ] && continue
    SLURM_ARRAY_TASK_ID=$task ./spooled "$@" >"${output/\\%a/$task}" 2>&1
done
[ "$FATE" != doubled ] || cp "$2/shard-1.json" "$2/shard-3.json"
echo "41;cluster"
"""


@pytest.fixture(
    params=[pytest.param(n, marks=[pytest.mark.slow] * (n != "missing")) for n in FATES]
)
def fate(request):
    return request.param


@pytest.fixture
def shell(sim, fate):
    """pip and make are stand-ins too."""
    scripts = {
        "vramlab": f'#!/bin/sh\nexec {shlex.join(sim.command)} "$@"\n',
        "my_program": f"#!/bin/sh\nexec outcomes {FATES[fate][0]}\n",
        "pip": '#!/bin/sh\n[ -n "$2" ]\n',
        "make": "#!/bin/sh\n",
        "sbatch": SBATCH,
    }
    for name, text in scripts.items():
        (sim.folder / name).write_text(text)
        (sim.folder / name).chmod(0o755)
    path = {"PATH": f"{sim.folder}:{sim.environment['PATH']}", "FATE": fate}

    def run(script, variables):
        environment = sim.environment | path | variables
        return subprocess.run(
            ["bash", "-ec", script], cwd=sim.folder, env=environment, check=False
        ).returncode

    return run


def befall(fate, folder):
    last = max((folder / "shards").iterdir())
    if fate == "missing":
        last.unlink()
    elif fate == "doubled":
        shutil.copy(last, folder / "shards/again.json")


def expect(fate, code, folder):
    _, expected, words = FATES[fate]
    assert code == expected
    written = {path.suffix for path in folder.glob("vramlab.*")}
    assert written == ({".json", ".xml", ".html", ".md"} if words else set())
    assert not words or words in (folder / "vramlab.md").read_text()


def test_github_actions(sim, root, shell, fate):
    workflow = yaml.safe_load((root / "ci/templates/github-actions.yml").read_text())
    summary = sim.folder / "summary"

    def job(name, context):
        code = 0
        for step in workflow["jobs"][name]["steps"]:
            if "run" in step and (not code or "if" in step):
                variables = {
                    key: re.sub(r"\$\{\{ (\S+) }}", lambda match: str(context[match[1]]), value)
                    for key, value in (workflow["env"] | step.get("env", {})).items()
                }
                code = shell(step["run"], variables | {"GITHUB_STEP_SUMMARY": str(summary)}) or code
        return code

    for index, shard in enumerate(workflow["jobs"]["shard"]["strategy"]["matrix"]["shard"][:2]):
        job("shard", {"matrix.shard": shard, "strategy.job-index": index, "strategy.job-total": 2})
    befall(fate, sim.folder)
    expect(fate, job("merge", {}), sim.folder / "report")
    assert (FATES[fate][2] or "could not be merged") in summary.read_text()
    assert workflow["jobs"]["merge"]["if"] == "${{ always() }}"


def test_gitlab(sim, root, shell, fate):
    jobs = yaml.safe_load((root / "ci/templates/gitlab-ci.yml").read_text())

    def job(name, variables):
        whole = jobs[jobs[name]["extends"]] | jobs[name]
        assert whole["artifacts"]["when"] == "always"
        return shell(
            "\n".join(whole["before_script"] + whole["script"]), whole["variables"] | variables
        )

    for index in "12":
        job("vramlab-shard", {"CI_NODE_INDEX": index, "CI_NODE_TOTAL": "2"})
    befall(fate, sim.folder)
    expect(fate, job("vramlab-merge", {}), sim.folder / "report")
    assert jobs["vramlab-merge"]["when"] == "always"


def test_slurm(sim, root, shell, fate):
    code = shell(shlex.join([str(root / "ci/templates/slurm-array.sh"), "2", "./my_program"]), {})
    (folder,) = sim.folder.glob("vramlab-results.*")
    expect(fate, code, folder)


@pytest.mark.parametrize("fate", ["whole"])
@pytest.mark.parametrize("service", ["github-actions", "gitlab-ci"])
@pytest.mark.parametrize(
    ("change", "code", "words"),
    [
        ("take=103000000", 1, "grew by 2.86 MiB"),
        pytest.param("take=101000000", 0, "within the tolerance", marks=pytest.mark.slow),
        pytest.param("take=9 exit=1", 3, "exited with 1", marks=pytest.mark.slow),
    ],
)
def test_the_memory_gates(sim, root, shell, service, change, code, words):
    jobs = yaml.safe_load((root / f"ci/templates/{service}-memory.yml").read_text())
    commit = "git add job && git -c user.name=a -c user.email=a@b.invalid commit -qm job"
    history = [f"echo steps {steps} >job && {commit}" for steps in ("take=100000000", change)]
    assert (
        shell("\n".join(["git init -q", *history, "git tag change && git tag base HEAD^"]), {}) == 0
    )
    variables = {"JOB": "sh job", "VRAMLAB_PACKAGE": "vramlab", "RUNNER_TEMP": str(sim.folder)}
    variables |= {"CI_COMMIT_SHA": "change", "CI_MERGE_REQUEST_DIFF_BASE_SHA": "base"}
    if service == "gitlab-ci":
        job = jobs["vramlab-memory"]
        scripts = ["\n".join(job["before_script"] + job["script"])]
    else:
        scripts = [step["run"] for step in jobs["jobs"]["memory"]["steps"] if "run" in step]
    summary = {"GITHUB_STEP_SUMMARY": str(sim.folder / "summary")}
    assert max(shell(script, variables | summary) for script in scripts) == code
    assert words in (sim.folder / "report/vramlab.md").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        "check-jsonschema --builtin-schema github-workflows github-actions.yml",
        "check-jsonschema --builtin-schema gitlab-ci gitlab-ci.yml",
        "check-jsonschema --builtin-schema github-workflows github-actions-memory.yml",
        "check-jsonschema --builtin-schema gitlab-ci gitlab-ci-memory.yml",
        "actionlint github-actions.yml github-actions-memory.yml",
        "shellcheck slurm-array.sh",
    ],
)
def test_the_services_own_rules(root, line):
    if not shutil.which(tool := line.split()[0]):
        pytest.skip(f"needs {tool}")
    subprocess.run(line.split(), cwd=root / "ci/templates", check=True)
