"""Recovers a plate's conductivity from temperatures, by gradients through a sparse solve.

Each of 16 heaters is turned on alone, and 64 sensors read the temperature. The edges stay cold.
usage: python recover_conductivity.py [PICTURE.png]
"""

import sys

import torch

import cusp

SIDE = 48
STEPS = 200

torch.set_default_dtype(torch.float64)
torch.set_default_device("cuda" if torch.cuda.is_available() and cusp.gpu_name() else "cpu")
torch.manual_seed(1)

cells = torch.arange(SIDE * SIDE).reshape(SIDE, SIDE)
first = torch.cat([cells[:, :-1].flatten(), cells[:-1].flatten()])
second = torch.cat([cells[:, 1:].flatten(), cells[1:].flatten()])
edge = torch.cat([cells[0], cells[-1], cells[:, 0], cells[:, -1]])
rows = torch.cat([first, second, first, second, edge])
columns = torch.cat([first, second, second, first, edge])
indices = torch.stack([rows, columns])

sensors = cells[3::6, 3::6].flatten()
heaters = torch.eye(SIDE * SIDE)[:, cells[6::12, 6::12].flatten()]


def readings(log_conductivity: torch.Tensor) -> torch.Tensor:
    """By finite volumes. Entries that share a place are summed."""
    k = log_conductivity.exp().flatten()
    face = 2 / (1 / k[first] + 1 / k[second])
    values = torch.cat([face, face, -face, -face, 2 * k[edge]])
    return cusp.torch.solve((indices, values), heaters)[sensors]


def roughness(field: torch.Tensor) -> torch.Tensor:
    """The total variation, which keeps edges sharp."""
    return (field.flatten()[first] - field.flatten()[second]).square().add(1e-3).sqrt().mean()


y, x = torch.meshgrid(*[torch.linspace(0, 1, SIDE)] * 2, indexing="ij")
disc = (x - 0.32) ** 2 + (y - 0.66) ** 2 < 0.16**2
bar = ((x - 0.62).abs() < 0.22) & ((y - 0.28).abs() < 0.09)
truth = 1.2 * disc - 1.2 * bar
measured = readings(truth) * (1 + 1e-3 * torch.randn(len(sensors), heaters.shape[1]))

guess = torch.zeros(SIDE, SIDE, requires_grad=True)
optimizer = torch.optim.LBFGS([guess], max_iter=STEPS, line_search_fn="strong_wolfe")


def loss() -> torch.Tensor:
    optimizer.zero_grad()
    total = 1e4 * (readings(guess) / measured - 1).square().mean() + 2 * roughness(guess)
    total.backward()
    return total


optimizer.step(loss)
found = guess.detach()
print(f"the error in log conductivity is {(found - truth).norm() / truth.norm():.0%} of its norm")

if len(sys.argv) > 1:
    from matplotlib import pyplot

    figure, panels = pyplot.subplots(1, 2, figsize=(6.4, 2.9), layout="constrained")
    for panel, title, field in zip(panels, ("True", "Recovered"), (truth, found), strict=True):
        image = panel.imshow(field.cpu(), cmap="RdBu_r", vmin=-1.5, vmax=1.5, origin="lower")
        panel.scatter(sensors.cpu() % SIDE, sensors.cpu() // SIDE, s=2, color="black")
        panel.set(title=title, xticks=[], yticks=[])
    figure.colorbar(image, label="log conductivity")
    figure.savefig(sys.argv[1])
