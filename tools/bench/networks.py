"""The trainers, on networks that PyTorch exports, with batches of 64."""

import warnings
from typing import Any

import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from harness import BARE, SCRATCH, heading, limit, peer, row, shared_peer, step

FASHION = "/usr/share/datasets/fashion-mnist/t10k"


def build(name: str) -> tuple[nn.Module, nn.Module, tuple[int, ...]]:
    """The network, its classifier and the shape of one input."""
    if name in ("mlp", "cnn", "resnet18"):
        network, classifier, shape = shared_peer("variational_step").build(name)
        return (
            (nn.Sequential(nn.Flatten(), network), classifier, (1, 28, 28))
            if name == "mlp"
            else (network, classifier, shape)
        )
    stem = nn.Conv2d(3, 24, 3, 2, 1), nn.ReLU()
    layers = {
        "small": lambda: [nn.Flatten(), nn.Linear(784, 17), nn.Tanh(), nn.Linear(17, 96)],
        "depthwise": lambda: [
            *stem,
            nn.Conv2d(24, 96, 1),
            *(part for _ in range(3) for part in (nn.Conv2d(96, 96, 3, padding=1, groups=96), nn.ReLU())),
        ],
        "pointwise": lambda: [
            *stem,
            nn.Conv2d(24, 96, 1),
            *(part for _ in range(3) for part in (nn.Conv2d(96, 96, 1), nn.ReLU())),
        ],
    }[name]()
    pool = [] if name == "small" else [nn.AdaptiveAvgPool2d(1), nn.Flatten()]
    return (
        nn.Sequential(*layers, *pool, classifier := nn.Linear(96, 10)),
        classifier,
        (3, 37, 37) if pool else (1, 28, 28),
    )


def compare(name: str, trainer: str) -> None:
    peers = shared_peer("variational_step")
    network, classifier, shape = build(name)
    x, y = torch.randn(64, *shape), torch.randint(10, (64,))
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(network.eval(), (x[:1],), SCRATCH / "network.onnx", dynamo=False)
    files = f"path = '{FASHION}-images-idx3-ubyte.gz', labels = '{FASHION}-labels-idx1-ubyte.gz'"
    recipe = f"{BARE}data = {{ type = 'images', {files}, limit = 128 }}\nmodel = {{ type = 'onnx', path = 'network.onnx' }}\n"
    options = {"fisher": "draws = 128, classifier_epochs = 0", "variational": "batch_size = 64, samples = 1"}[trainer]
    seconds = step(f"{recipe}trainer = {{ type = '{trainer}', {options} }}", key="trainer.epochs", trial=1)

    for weight in network.parameters():
        weight.requires_grad_(weight.dim() == 1)
    with FlopCounterMode(display=False) as counter:  # without noise; the weights' gradients cost a forward pass
        network(x[:1]).sum().backward()
        if trainer != "fisher":
            network(x[:1])

    network.requires_grad_(trainer != "fisher")
    classifier.requires_grad_(True)
    peers.wrap(network, classifier)
    noisy: list[Any] = [layer for layer in network.modules() if isinstance(layer, peers.Noisy)]
    optimiser = torch.optim.Adam([weight for weight in network.parameters() if weight.requires_grad], lr=1e-3)

    def train() -> None:
        optimiser.zero_grad()
        (nn.functional.cross_entropy(network(x), y) + 1e-7 * sum(layer.penalty() for layer in noisy)).backward()
        optimiser.step()

    row(f"`{trainer}`, {name}", seconds, peer(train), limit(64 * counter.get_total_flops(), precision="float32"))


def part_trainers() -> None:
    heading("trainer, a step", "PyTorch")
    for trainer in "fisher", "variational":
        for name in ["small", "mlp", "cnn", "depthwise", "pointwise"] + ["resnet18"] * (trainer == "fisher"):
            compare(name, trainer)
