"""Programs that call the products themselves."""

import torch

from rungs.programs.measuring import Figures, relative_error, sustained
from rungs.programs.transformer import HEADS, MOST_TOKENS, WIDTH

BATCH, SIZE = 8, 4096


def attention(inputs: torch.Tensor) -> list[torch.Tensor]:
    """The output, and the gradients of the queries, keys and values."""
    *qkv, gradient = inputs.unbind()
    q, k, v = (x.detach().requires_grad_() for x in qkv)
    weights = torch.bmm(q * q.shape[-1] ** -0.5, k.transpose(1, 2)).softmax(-1)
    output = torch.bmm(weights, v)
    return [output.detach(), *torch.autograd.grad(output, (q, k, v), gradient)]


def attend() -> dict[str, Figures]:
    inputs = torch.randn(4, BATCH * HEADS, MOST_TOKENS, WIDTH // HEADS, device="cuda")
    ms = sustained(lambda: attention(inputs))
    error = relative_error(attention(inputs), attention(inputs.double()))
    return {"attention by bmm": {"ms": ms, "error": error}}


def multiply() -> dict[str, Figures]:
    a, b = torch.randn(2, SIZE, SIZE, device="cuda")
    ms = sustained(lambda: a @ b)
    return {"a @ b": {"ms": ms, "error": relative_error([a @ b], [a.double() @ b.double()])}}
