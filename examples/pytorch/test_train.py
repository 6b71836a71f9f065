import torch
from train import LENGTH, WORDS, make_model, train


def test_training():
    assert len(train(make_model(), batch=32, steps=2)) == 2


def test_inference():
    with torch.inference_mode():
        logits = make_model().eval()(torch.zeros(8, LENGTH, dtype=torch.long, device="cuda"))
    assert logits.shape == (8, LENGTH, WORDS)
