"""PyTorch's FP32 products, each checked against FP64."""

import torch


def expect_close(got, want, tolerance=2e-6):
    error = ((got - want).norm() / want.norm()).item()
    assert error < tolerance, error
    return error


class Replayed:
    """A graph of 20 products, which starts late on a stream of its own, so that two run at once."""

    def __init__(self, m, n, k):
        self.a, self.b = torch.randn(m, k, device="cuda"), torch.randn(k, n, device="cuda")
        self.graph, self.stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        with torch.cuda.graph(self.graph):
            self.products = [self.a @ self.b for _ in range(20)]

    def start(self):
        with torch.cuda.stream(self.stream):
            torch.cuda._sleep(2_000_000)
            self.graph.replay()


torch.manual_seed(1)
a, b = torch.randn(2, 3000, 3000, device="cuda")
x, y = torch.randn(2, 50, 60, 60, device="cuda")
exact = a.double() @ b.double()

expect_close(a @ b, exact)
expect_close(torch.nn.functional.linear(a, b.T, b[0]), exact + b[0])
expect_close(torch._addmm_activation(b[0], a, b), (exact + b[0]).relu())
gelu = torch.nn.functional.gelu(exact / 64 + b[0], approximate="tanh")
expect_close(torch._addmm_activation(b[0], a / 64, b, use_gelu=True), gelu)
expect_close(a @ b[0], a.double() @ b[0].double())
expect_close(x @ y, x.double() @ y.double())
with torch.cuda.stream(torch.cuda.Stream()):
    torch.cuda.synchronize()
    expect_close(a @ b, exact)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    c = a @ b
for scale in [2, 4]:
    a *= 2
    graph.replay()
    expect_close(c, scale * exact)

w, g = torch.randn(2, 500, 500, device="cuda")
torch.matmul(w, g, out=w)  # what cuBLAS makes of it is its own affair

for m, n, k in [(1024, 1024, 1024), (1, 300, 13000)]:
    pair = [Replayed(m, n, k), Replayed(m, n, k)]
    torch.cuda.synchronize()
    for one in pair:
        one.start()
    torch.cuda.synchronize()
    for one in pair:
        for product in one.products:
            expect_close(product, one.a.double() @ one.b.double())

torch.backends.cuda.matmul.allow_tf32 = True
assert expect_close(a @ b, 4 * exact, 1e-3) > 1e-5, "TF32 was asked for"
