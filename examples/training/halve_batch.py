"""halve_batch.py [--keep-error]: a training loop that halves its batch when PyTorch runs out.

With --keep-error it has the usual bug: it holds on to the exception, whose traceback holds the
batch that did not fit, so the retry has less room than the first attempt had. To find it:

    vramlab sweep -- python halve_batch.py --keep-error
"""

import sys

import torch

FEATURES, STEPS = 4096, 4


def step(weights: torch.Tensor, rows: int) -> None:
    batch = torch.ones(rows, FEATURES, device="cuda")
    hidden = torch.tanh(batch * weights)
    (gradient,) = torch.autograd.grad(hidden.square().mean(), weights)
    weights.data.sub_(gradient, alpha=0.1)


def train() -> None:
    weights = torch.ones(FEATURES, device="cuda", requires_grad=True)
    rows, done, failures = 1024, 0, []
    while done < STEPS:
        try:
            step(weights, rows)
            done += 1
        except torch.OutOfMemoryError as error:
            if rows == 1:
                raise
            rows //= 2
            failures.append(error if "--keep-error" in sys.argv else str(error))
            print(f"out of memory; the batch is now {rows}", file=sys.stderr)
    print(f"trained for {STEPS} steps")


if __name__ == "__main__":
    train()
