"""The profiler is built with one CUPTI's headers and reads any supported version's records."""

import re
import subprocess
import sys
import zipfile

import pytest

VERSIONS = [
    *("12.0.146", "12.1.105", "12.2.142", "12.3.101", "12.4.127", "12.5.82", "12.6.80"),
    *("12.8.90", "12.9.79", "13.0.85", "13.1.115", "13.2.86", "13.3.75", "13.4.92", "13.5.76"),
]
# These keep their first form for the kind of record that we enable.
NOT_THE_NEWEST = {"CUpti_ActivityMemory"}
CALLBACK_FIELDS = {
    "CUpti_CallbackData": "callbackSite functionName functionParams functionReturnValue "
    "symbolName context contextUid correlationData correlationId",
    "CUpti_ResourceData": "resourceDescriptor",
    "CUpti_GraphData": "graph node originalNode",
    "CUpti_ActivityUnifiedMemoryCounterConfig": "scope kind deviceId enable",
}


def header_text(folder):
    text = "".join(path.read_text(errors="replace") for path in sorted(folder.glob("cupti*.h")))
    return re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)


def fields_read(root):
    """By each struct that records.c names, from that file itself."""
    source = (root / "profiler/cupti/records.c").read_text()
    structs = {name: struct for struct, name in re.findall(r"typedef (CUpti_\w+) (\w+);", source)}
    common = set(re.findall(r"\(record\)->(\w+)", source))
    fields = {struct: set(names.split()) for struct, names in CALLBACK_FIELDS.items()}
    for name, body in re.findall(r"\(const (\w+_record) \*record(.*?)\n}", source, re.DOTALL):
        found = set(re.findall(r"record->([\w.]+)", body)) | (
            common if "TAKE_IDS" in body else set()
        )
        fields.setdefault(structs[name], set()).update(found)
    assert set(structs.values()) <= fields.keys()
    return fields


def newest(struct, text):
    if struct in NOT_THE_NEWEST:
        return struct
    stem = struct.rstrip("0123456789")
    return stem + max(re.findall(rf"}}\s*{stem}(\d*)\s*;", text), key=lambda n: int(n or 0))


def facts(root, folder, cuda_include, tmp_path, choose=newest):
    """Offsets, sizes and constants, as a compiler finds them in one version's headers."""
    text, rows = header_text(folder), {}
    for struct, names in fields_read(root).items():
        theirs = choose(struct, text)
        rows[f"size of {struct}"] = f"sizeof({theirs})"
        for name in names:
            place = f"offsetof({theirs}, {name}) * 1000 + sizeof((({theirs} *)0)->{name})"
            rows[f"{struct}.{name}"] = place
    source = "".join(path.read_text() for path in (root / "profiler/cupti").iterdir())
    used = set(re.findall(r"\bCUPTI_[A-Z_0-9]+\b", source))
    calls = re.findall(r"^[A-Z_]+\((cu\w+),", source, re.MULTILINE)
    used |= {
        f"CUPTI_DRIVER_TRACE_CBID_{name}{end}" for name in calls for end in ("", "_ptsz", "_ptds")
    }
    defined = set(re.findall(r"\b(CUPTI_\w+)\s*=", text))
    rows |= {name: name for name in used & defined if not name.endswith("_SIZE")} | {
        "version": "CUPTI_API_VERSION"
    }
    includes = "stddef stdio cupti_activity cupti_driver_cbid cupti_version".split()  # noqa: SIM905
    lines = [f'printf("%lld\\n", (long long)({value}));' for value in rows.values()]
    program = "".join(f"#include <{name}.h>\n" for name in includes)
    (tmp_path / "facts.c").write_text(program + "int main(void) {" + "\n".join(lines) + "}")
    build = ["cc", "-w", f"-I{folder}", f"-I{cuda_include}", "facts.c", "-o", "facts"]
    subprocess.run(build, cwd=tmp_path, check=True)
    output = subprocess.run([tmp_path / "facts"], check=True, capture_output=True, text=True)
    found = dict(zip(rows, map(int, output.stdout.split()), strict=True))
    # Parameters need that version's cuda.h to compile, so their declarations are compared.
    declared = (folder / "generated_cuda_meta.h").read_text()
    for body, name in re.findall(r"{([^}]*)}\s*(\w+)_params;", declared):
        if name in calls:
            found[f"parameters of {name}"] = re.sub(r"\w+;", ";", " ".join(body.split()))
    return found


def differences(ours, theirs):
    def agrees(name):
        return ours[name] <= theirs[name] if name.startswith("size") else ours[name] == theirs[name]

    return {name for name in ours.keys() & theirs.keys() - {"version"} if not agrees(name)}


@pytest.fixture(scope="module")
def ours(root, cupti_includes, cuda_include, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ours")
    return facts(root, cupti_includes[1], cuda_include, folder, lambda struct, _: struct)


def test_ours_agree_with_the_newest_in_the_headers_that_we_build_with(
    root, ours, cupti_includes, cuda_include, tmp_path
):
    assert len(ours) > 300
    assert not differences(ours, facts(root, cupti_includes[1], cuda_include, tmp_path))


def test_a_field_that_moved_is_noticed(root, ours, cupti_includes, cuda_include, tmp_path):
    for path in cupti_includes[1].glob("cupti*.h"):
        text = path.read_text(errors="replace")
        moved = re.sub(r"(uint16_t\s+registersPerThread;)", r"uint64_t added; \1", text)
        (tmp_path / path.name).write_text(moved)
    for name in "generated_cuda_meta.h", "Openacc", "Openmp", "cuda_stdint.h":
        (tmp_path / name).symlink_to(cupti_includes[1] / name)
    found = differences(ours, facts(root, tmp_path, cuda_include, tmp_path))
    assert "CUpti_ActivityKernel9.start" in found


def download(version, folder):
    """Only the headers are kept."""
    if not (folder / "cupti_version.h").exists():
        package = "nvidia-cuda-cupti" + "-cu12" * version.startswith("12")
        command = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", folder]
        subprocess.run([*command, f"{package}=={version}"], check=True)
        (wheel,) = folder.glob("*.whl")
        with zipfile.ZipFile(wheel) as archive:
            for name in archive.namelist():
                if name.endswith(".h"):
                    path = folder / name.partition("/include/")[2]
                    path.parent.mkdir(exist_ok=True)
                    path.write_bytes(archive.read(name))
        wheel.unlink()
    return folder


@pytest.mark.parametrize(
    "version",
    [
        pytest.param(one, marks=() if one in (VERSIONS[0], VERSIONS[-1]) else pytest.mark.slow)
        for one in VERSIONS
    ],
)
def test_ours_agree_with_each_supported_version(root, ours, cuda_include, tmp_path, version):
    theirs = facts(root, download(version, root / "build/cupti" / version), cuda_include, tmp_path)
    assert not differences(ours, theirs)
    assert 18 <= theirs["version"] <= 28 or 130000 <= theirs["version"] < 130600
    # An older version may lack a call, but nothing else that we use.
    assert all("CBID_cu" in name or "parameters" in name for name in ours.keys() - theirs.keys())
