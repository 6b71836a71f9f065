"""A few training steps of a small language model, on random tokens."""

import argparse

import torch
from torch import nn

WORDS, WIDTH, LENGTH = 32000, 512, 128


def make_model() -> nn.Module:
    layers = nn.TransformerEncoder(nn.TransformerEncoderLayer(WIDTH, 8, batch_first=True), 2)
    return nn.Sequential(nn.Embedding(WORDS, WIDTH), layers, nn.Linear(WIDTH, WORDS)).cuda()


def train(model: nn.Module, batch: int, steps: int) -> list[object]:
    optimizer = torch.optim.AdamW(model.parameters())
    history: list[object] = []
    for _ in range(steps):
        tokens = torch.randint(WORDS, (batch, LENGTH), device="cuda")
        logits = model(tokens)
        loss = nn.functional.cross_entropy(logits.flatten(0, 1), tokens.flatten())
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        history.append(loss.item())
    return history


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--steps", type=int, default=3)
    given = parser.parse_args()
    train(make_model(), given.batch, given.steps)
