"""A step's time and its error."""

import statistics
import time
from collections.abc import Callable, Iterable
from typing import Any

import torch

Figures = dict[str, Any]
Step = Callable[[], Any]

SECONDS = 1.5
STEPS_A_SAMPLE = 10


def milliseconds(step: Step, steps: int = 1) -> float:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    for _ in range(steps):
        step()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / steps


def sustained(step: Step) -> float:
    """The first half of the samples is dropped, since the clock falls as the card draws power."""
    milliseconds(step)
    samples = []
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        samples.append(milliseconds(step, STEPS_A_SAMPLE))
    return statistics.median(samples[len(samples) // 2 :])


def captured(step: Step) -> tuple[Step, Any]:
    """The step as a CUDA graph, and the tensor that holds its result after each replay."""
    step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = step()
    return graph.replay, result


def relative_error(got: Iterable[torch.Tensor], exact: Iterable[torch.Tensor]) -> float:
    """Of all the tensors as one vector."""
    pairs = [((x - y).norm() ** 2, y.norm() ** 2) for x, y in zip(got, exact, strict=True)]
    return float((sum(error for error, _ in pairs) / sum(size for _, size in pairs)) ** 0.5)
