"""Fine-tunes all of Mistral 7B for two steps. Its weights are random, so nothing is downloaded."""

import torch
from transformers import AutoModelForCausalLM, MistralConfig

with torch.device("cuda"):
    model = AutoModelForCausalLM.from_config(MistralConfig(), dtype=torch.bfloat16)
optimizer = torch.optim.AdamW(model.parameters())
for _ in range(2):
    tokens = torch.randint(32000, (1, 2048), device="cuda")
    loss = model(tokens, labels=tokens).loss
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    print(f"loss {loss.item():.2f}")
