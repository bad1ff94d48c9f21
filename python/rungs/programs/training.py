"""The transformer learns to predict the next word of Python's reference manual."""

import copy
import re
import statistics
from pydoc_data.topics import topics

import torch

from rungs.programs.measuring import Figures, milliseconds, relative_error
from rungs.programs.transformer import MOST_TOKENS, encode, make_model

BATCH, LEARNING_RATE = 8, 3e-4
SAMPLES, STEPS_A_SAMPLE = 4, 5
STAGES = {"training, early": 0, "training, after 350 steps": 350}


def read_words() -> torch.Tensor:
    numbers: dict[str, int] = {}
    words = re.findall(r"\w+|\S", "\n".join(topics.values()))
    return torch.tensor([numbers.setdefault(word, len(numbers)) for word in words], device="cuda")


def backpropagate(model: torch.nn.Module, text: torch.Tensor) -> torch.Tensor:
    model.zero_grad()
    logits = model.head(encode(model, text[:, :-1], is_causal=True))
    loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), text[:, 1:].flatten())
    loss.backward()
    return loss.detach()


def errors(model: torch.nn.Module, text: torch.Tensor) -> Figures:
    """Against FP64 with the same weights, since any two long runs drift apart."""
    exact = copy.deepcopy(model).double()
    loss, exact_loss = backpropagate(model, text), backpropagate(exact, text)
    gradients = ([weight.grad for weight in m.parameters()] for m in (model, exact))
    return {"error": relative_error(*gradients), "loss_error": abs(float(loss - exact_loss))}


def train() -> dict[str, Figures]:
    model = make_model()
    optimizer = torch.optim.AdamW(model.parameters(), LEARNING_RATE, fused=True)
    passages = read_words().unfold(0, MOST_TOKENS + 1, 1)
    losses: list[torch.Tensor] = []

    def draw() -> torch.Tensor:
        return passages[torch.randint(len(passages), (BATCH,), device="cuda")]

    def step() -> None:
        losses.append(backpropagate(model, draw()))
        optimizer.step()

    works = {}
    for name, first in STAGES.items():
        while len(losses) < first:
            step()
        ms = statistics.median(milliseconds(step, STEPS_A_SAMPLE) for _ in range(SAMPLES))
        timed = [float(loss) for loss in losses[first:]]
        works[name] = {"ms": ms, "losses": timed} | errors(model, draw())
    return works
