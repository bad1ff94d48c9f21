"""An ordinary FP32 program of PyTorch's, which times itself and prints its figures as JSON."""

import json
import statistics
import time
from collections.abc import Callable

import torch

SIZE = 4096
LAYERS = 4
STEPS = 20
SUSTAINED_SECONDS = 3.0


def milliseconds(work: Callable[[], object], calls: int) -> float:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    for _ in range(calls):
        work()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / calls


def burst(work: Callable[[], object]) -> float:
    samples = []
    for _ in range(25):
        time.sleep(0.04)
        samples.append(milliseconds(work, 4))
    return statistics.median(samples)


def sustained(work: Callable[[], object]) -> float:
    samples = []
    end = time.monotonic() + SUSTAINED_SECONDS
    while time.monotonic() < end:
        samples.append(milliseconds(work, 20))
    return statistics.median(samples[len(samples) // 2 :])


def time_product() -> dict[str, float]:
    a, b = torch.randn(2, SIZE, SIZE, device="cuda")
    figures = {"burst": burst(lambda: a @ b), "sustained": sustained(lambda: a @ b)}
    exact = a.double() @ b.double()
    return figures | {"error": float((a @ b - exact).norm() / exact.norm())}


def time_training() -> dict[str, float | list[float]]:
    """A wide MLP memorises random labels, so its loss depends on every step."""
    layers = []
    for _ in range(LAYERS):
        linear = torch.nn.Linear(SIZE, SIZE, device="cuda")
        torch.nn.init.kaiming_normal_(linear.weight)
        layers += [linear, torch.nn.GELU()]
    model = torch.nn.Sequential(*layers[:-1])
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    inputs = torch.randn(SIZE, SIZE, device="cuda")
    labels = torch.randint(SIZE, (SIZE,), device="cuda")
    losses = []

    def step() -> None:
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(inputs), labels)
        loss.backward()
        optimizer.step()
        losses.append(loss.detach())

    samples = [milliseconds(step, 1) for _ in range(STEPS)]
    return {"training": statistics.median(samples), "losses": [float(loss) for loss in losses]}


if __name__ == "__main__":
    torch.manual_seed(1)
    about = {"gpu": torch.cuda.get_device_name(), "torch_version": torch.__version__}
    print(json.dumps(about | time_product() | time_training()))
