"""The kernels in NumPy: each gives φ from the particles and their scores."""

from collections.abc import Callable
from typing import Any

import numpy as np

Forces = Callable[[Any, Any], Any]
random = np.random.default_rng(0)


def squared_distances(x: Any) -> Any:
    norms = (x * x).sum(1)
    return norms + norms[:, None] - 2 * x @ x.T


def bandwidth(squared: Any) -> float:
    return np.partition(squared, squared.size // 2, axis=None)[squared.size // 2] / np.log(len(squared) + 1)


def gram_forces(x: Any, score: Any, h: float | None = None) -> tuple[Any, Any]:
    """Of the RBF kernel, and its matrix."""
    k = squared_distances(x)
    h = h or bandwidth(k)
    np.exp(np.multiply(k, -1 / h, out=k), out=k)
    return (k @ (score - 2 / h * x) + 2 / h * k.sum(1)[:, None] * x) / len(x), k


def rbf(x: Any, score: Any) -> Any:
    return gram_forces(x, score)[0]


def radial(profile: Callable[[Any], tuple[Any, Any]]) -> Forces:
    def forces(x: Any, score: Any) -> Any:
        squared = squared_distances(x)
        h = bandwidth(squared)
        value, slope = profile(np.maximum(squared, 0) / h)
        return (value @ score + 2 / h * (slope @ x - slope.sum(1)[:, None] * x)) / len(x)

    return forces


imq = radial(lambda u: (f := 1 / np.sqrt(1 + u), f * f * f / -2))
rational = radial(lambda u: (f := 1 / (1 + u), -f * f))
matern = radial(lambda u: ((1 + (t := np.sqrt(5 * u)) + t * t / 3) * (e := np.exp(-t)), (1 + t) * e * (-5 / 6)))


def linear(x: Any, score: Any) -> Any:
    z = x - x.mean(0)
    return score.mean(0) + (z @ (z.T @ score) / len(x) + z) / (z * z).mean()


FREQUENCIES = random.normal(size=(128, 100))


def random_features(x: Any, score: Any) -> Any:
    w = FREQUENCIES[:, : x.shape[1]] * np.sqrt(2 / bandwidth(squared_distances(x[:256])))
    cosine, sine = np.cos(angles := x @ w.T), np.sin(angles)
    return (
        cosine @ (cosine.T @ score - sine.sum(0)[:, None] * w) + sine @ (sine.T @ score + cosine.sum(0)[:, None] * w)
    ) / (128 * len(x))


def preconditioned(x: Any, score: Any) -> Any:
    root = np.linalg.cholesky(np.cov(x.T))
    return rbf(x @ np.linalg.inv(root).T, score @ root) @ root.T


def in_batches(x: Any, score: Any) -> Any:
    phi = np.empty_like(x)
    for rows in np.array_split(random.permutation(len(x)), -(len(x) // -500)):
        phi[rows] = rbf(x[rows], score[rows])
    return phi


ALL: dict[str, Forces] = {
    "imq": imq,
    "matern": matern,
    "linear": linear,
    "random_features": random_features,
    "preconditioned": preconditioned,
    "per_coordinate": lambda x, score: np.hstack([rbf(x[:, [k]], score[:, [k]]) for k in range(x.shape[1])]),
    "sum": lambda x, score: rbf(x, score) + imq(x, score),
    "random_batches": in_batches,
}


def stepper(forces: Forces, n: int, d: int, score: Callable[[Any], Any] = np.negative) -> Callable[[], None]:
    """SVGD with RMSProp."""
    x, history = random.normal(size=(n, d)), np.ones((n, d))

    def step() -> None:
        phi = forces(x, score(x))
        history[:] = 0.9 * history + 0.1 * phi * phi
        x[:] += 0.01 * phi / (1e-6 + np.sqrt(history))

    return step
