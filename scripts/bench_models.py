"""Real models on the simulator: their errors against a recorded H200, and what they cost.

It needs the packages that fixtures/models/jobs.py imports. With a GPU, it also times them there.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarking import ROOT, VRAMLAB

MODELS = ROOT / "fixtures/models"
SIMULATED = (VRAMLAB, "run", "--card", "H200", "--")
FIGURES = ("allocated", "reserved", "whole_card")

# A script, so that the imports are not timed. The weights come from the file that it is given.
STEP_OF_7B = """
import json, resource, sys, time, torch
from transformers import LlamaConfig, LlamaForCausalLM
torch.cuda.init()
start = time.monotonic()
if sys.argv[1:]:
    model = LlamaForCausalLM.from_pretrained(sys.argv[1], dtype=torch.bfloat16, device_map="cuda")
else:
    with torch.device("cuda"):
        model = LlamaForCausalLM._from_config(LlamaConfig(), dtype=torch.bfloat16)
optimizer = torch.optim.AdamW(model.train().parameters())
ids = torch.randint(0, 32000, (1, 1024)).cuda()
loss = model(ids, labels=ids).loss
loss.backward(), optimizer.step(), loss.item()
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10
print(json.dumps({"seconds": time.monotonic() - start, "host_bytes": peak}))
"""
# A sparse file, which takes no room on the disk. Reading it would take host memory all the same.
WRITE_7B = """
import json, sys, torch
from transformers import LlamaConfig, LlamaForCausalLM
with torch.device("meta"):
    model = LlamaForCausalLM(LlamaConfig())
model.config.save_pretrained(sys.argv[1])
header, end = {"__metadata__": {"format": "pt"}}, 0
for name, weights in model.state_dict().items():
    offsets = [end, end := end + 2 * weights.numel()]
    header[name] = {"dtype": "BF16", "shape": weights.shape, "data_offsets": offsets}
text = json.dumps(header).encode()
text += b" " * (-len(text) % 8)
with open(sys.argv[1] + "/model.safetensors", "wb") as file:
    file.write(len(text).to_bytes(8, "little") + text)
    file.truncate(file.tell() + end)
"""


def figures_of(*command: str) -> dict[str, float]:
    start = time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}")
    found: dict[str, float] = json.loads(done.stdout.splitlines()[-1])
    return found | {"whole_seconds": time.monotonic() - start}


def job(name: str) -> tuple[str, ...]:
    return sys.executable, str(MODELS / "jobs.py"), name


def errors() -> None:
    recorded = [json.loads(line) for line in (MODELS / "h200.jsonl").read_text().splitlines()]
    print("The H200's MiB, and the simulator's error: allocated, reserved, whole card")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        simulated = pool.map(lambda row: figures_of(*SIMULATED, *job(row["job"])), recorded)
        for real, ours in zip(recorded, simulated, strict=True):
            cells = [f"{real[one] >> 20:>8}{ours[one] / real[one] - 1:>+8.1%}" for one in FIGURES]
            print(f"  {real['job']:<30}{''.join(cells)}", flush=True)
    if shutil.which("nvidia-smi"):
        print("Seconds for the whole job: on the GPU, on the simulator, and their ratio")
        for name in (row["job"] for row in recorded):
            there, here = (
                figures_of(*prefix, *job(name))["whole_seconds"] for prefix in ((), SIMULATED)
            )
            print(f"  {name:<30}{there:>8.1f}{here:>8.1f}{here / there:>8.2f}x", flush=True)


def large_model() -> None:
    folder = ROOT / "build/weights-7b"
    subprocess.run([sys.executable, "-c", WRITE_7B, folder], check=True)
    print("Making a 7B model and training it for one step, beyond the imports")
    for title, arguments in (("made on the device", []), ("loaded from a file", [str(folder)])):
        found = figures_of(*SIMULATED, sys.executable, "-c", STEP_OF_7B, *arguments)
        print(f"  {title:<30}{found['seconds']:>6.1f} s{found['host_bytes'] / 2**30:>8.2f} GiB")
    shutil.rmtree(folder)


if __name__ == "__main__":
    large_model()
    errors()
