"""The transformer on a batch of sentences, and one token at a time."""

import torch

from rungs.programs.measuring import Figures, captured, relative_error, sustained
from rungs.programs.transformer import HEADS, LAYERS, VOCABULARY, WIDTH, encode, make_model

BATCH, TOKENS = 32, 128


def infer() -> dict[str, Figures]:
    model = make_model().requires_grad_(False)
    tokens = torch.randint(VOCABULARY, (BATCH, TOKENS), device="cuda")

    def step() -> torch.Tensor:
        return encode(model, tokens)

    eager = sustained(step), step()
    replay, output = captured(step)
    runs = {"inference": eager, "inference, in a graph": (sustained(replay), output)}
    exact = encode(model.double(), tokens)
    return {
        name: {"ms": ms, "error": relative_error([got], [exact])}
        for name, (ms, got) in runs.items()
    }


def decode() -> dict[str, Figures]:
    model = make_model().requires_grad_(False)
    token = torch.randint(VOCABULARY, (1, 1), device="cuda")
    cache = torch.randn(LAYERS, 2, 1, HEADS, TOKENS, WIDTH // HEADS, device="cuda")
    replay, logits = captured(lambda: model.head(encode(model, token, cache=cache)))
    ms = sustained(replay)
    exact = model.double().head(encode(model, token, cache=cache.double()))
    return {"decoding, in a graph": {"ms": ms, "error": relative_error([logits], [exact])}}
