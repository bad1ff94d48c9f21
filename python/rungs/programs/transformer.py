"""A transformer of the size of BERT-base or the smallest GPT-2."""

import torch

nn, functional = torch.nn, torch.nn.functional

LAYERS, WIDTH, HEADS, VOCABULARY, MOST_TOKENS = 12, 768, 12, 50257, 512


def make_layer() -> torch.nn.Module:
    parts = {
        "norm": nn.LayerNorm(WIDTH),
        "qkv": nn.Linear(WIDTH, 3 * WIDTH),
        "projection": nn.Linear(WIDTH, WIDTH),
        "mlp": nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        ),
    }
    return nn.ModuleDict(parts)


def make_model() -> torch.nn.Module:
    with torch.device("cuda"):
        parts = {
            "words": nn.Embedding(VOCABULARY, WIDTH),
            "positions": nn.Embedding(MOST_TOKENS, WIDTH),
            "layers": nn.ModuleList(make_layer() for _ in range(LAYERS)),
            "head": nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, VOCABULARY, bias=False)),
        }
    return nn.ModuleDict(parts)


def encode(
    model: torch.nn.Module,
    tokens: torch.Tensor,
    is_causal: bool = False,
    cache: torch.Tensor | None = None,
) -> torch.Tensor:
    """A cache has each layer's keys and values, and the tokens take its last places."""
    batch, length = tokens.shape
    end = length if cache is None else cache.shape[-2]
    x = model.words(tokens) + model.positions.weight[end - length : end]
    for index, layer in enumerate(model.layers):
        qkv = layer.qkv(layer.norm(x)).view(batch, length, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        q, k, v = qkv.unbind()
        if cache is not None:
            cache[index, ..., -length:, :] = qkv[1:]
            k, v = cache[index]
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=is_causal)
        x = x + layer.projection(mixed.transpose(1, 2).reshape(batch, length, WIDTH))
        x = x + layer.mlp(x)
    return x
