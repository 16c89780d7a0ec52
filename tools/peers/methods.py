"""Vectorised NumPy versions of the methods, for their speed alone.

`methods.py NAME BOSTON.csv` prints the seconds for one step, three times. The sizes are those of tools/bench.
"""

import itertools
import sys
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit, ndtr, softmax

Step = Callable[[], object]
random = np.random.default_rng(0)


def squared_distances(x: Any) -> Any:
    norms = (x * x).sum(1)
    return norms + norms[:, None] - 2 * x @ x.T


def svgd_direction(x: Any, score: Any, h: float | None = None) -> tuple[Any, Any]:
    squared = squared_distances(x)
    h = h or np.median(squared) / np.log(len(x) + 1)
    k = np.exp(squared / -h)
    return (k @ (score - 2 / h * x) + 2 / h * k.sum(1)[:, None] * x) / len(x), k


def table() -> Any:
    rows = np.loadtxt(sys.argv[2], delimiter=",", skiprows=1)[:455]
    return (rows - rows.mean(0)) / rows.std(0)


def svn(n: int = 100, d: int = 10) -> Step:
    x = random.normal(size=(n, d))

    def step() -> None:
        a = np.tile(np.eye(d), (n, 1, 1))
        u = x @ a.mean(0) / d
        half = (u * x).sum(1) / 2
        k = np.exp(u @ x.T - half - half[:, None])
        k2, outer = k * k, u[:, :, None] * u[:, None]
        cross = u[:, :, None] * (k2 @ u)[:, None]
        h = (k2 @ (a + outer).reshape(n, -1)).reshape(n, d, d) + k2.sum(1)[:, None, None] * outer
        phi = k @ (-x - u) + k.sum(1)[:, None] * u
        x[:] += 0.5 * np.linalg.solve(h - cross - cross.transpose(0, 2, 1), phi[:, :, None])[:, :, 0]

    return step


def npv(n: int = 10, d: int = 10) -> Step:
    mu, v, history, count = random.normal(size=(n, d)), np.ones(n), np.ones((n, d)), itertools.count()

    def step() -> None:
        r, s = squared_distances(mu), v + v[:, None]
        w = softmax(-(r / s + d * np.log(s)) / 2, axis=1)
        w = (w + w.T) / s
        direction = -mu + w.sum(1)[:, None] * mu - w @ mu
        if next(count) % 10 == 0:
            trace = np.einsum("ikk->i", mu[:, None] + 1e-5 * np.eye(d) - mu[:, None]) / 1e-5
            v[:] *= np.sqrt(d * w.sum(1) / (trace + (w * r / s).sum(1)))
        history[:] = 0.9 * history + 0.1 * direction**2
        mu[:] += 0.05 * direction / (1e-6 + np.sqrt(history))

    return step


def slice_sweep(n: int = 100, d: int = 10) -> Step:
    x = random.normal(size=(n, d))

    def height(rows: Any, k: int, places: Any) -> Any:
        p = x[rows]
        p[:, k] = places
        return -(p[:, 0] ** 2) / 18 - (d - 1) * p[:, 0] / 2 - (p[:, 1:] ** 2).sum(1) * np.exp(-p[:, 0]) / 2

    def step() -> None:
        for k in range(d):
            everyone, width = np.arange(n), 4 * np.exp(x[:, 0] / 2) if k else np.ones(n)  # as if tuned
            level = height(everyone, k, x[:, k]) - random.exponential(size=n)
            low = x[:, k] - width * random.random(n)
            high = low + width
            for end, sign in ((low, -1), (high, 1)):
                rows = everyone
                while (rows := rows[height(rows, k, end[rows]) > level[rows]]).size:
                    end[rows] += sign * width[rows]
            rows = everyone
            while rows.size:
                places = random.uniform(low[rows], high[rows])
                inside, below = height(rows, k, places) > level[rows], places < x[rows, k]
                low[rows[below]], high[rows[~below]] = places[below], places[~below]
                x[rows[inside], k] = places[inside]
                rows = rows[~inside]

    return step


def sgld(n: int = 100) -> Step:
    rows, theta = table(), random.normal(size=(n, 15))
    inputs, y = np.column_stack([np.delete(rows, 3, 1), np.ones(455)]), rows[:, 3] > 0

    def step() -> None:
        batch, w, precision = random.integers(455, size=100), theta[:, :-1], np.exp(theta[:, -1:])
        weights = (y[batch] - expit(w @ inputs[batch].T)) @ inputs[batch] * 4.55 - precision * w
        score = np.hstack([weights, 8 - precision * (0.01 + (w * w).sum(1, keepdims=True) / 2)])
        theta[:] += 1e-3 * score + np.sqrt(2e-3) * random.normal(size=theta.shape)

    return step


def noisy_svgd(n: int = 100, d: int = 10) -> Step:
    x, count = random.normal(size=(n, d)), itertools.count()

    def step() -> None:
        phi, k = svgd_direction(x, -x, 4.0 if next(count) % 2 else None)  # half the steps are a warm-up
        x[:] += 0.05 * phi + np.sqrt(0.1 / n) * np.linalg.cholesky(k + 1e-8 * np.eye(n)) @ random.normal(size=x.shape)

    return step


def pbp() -> Step:
    """A pass, without the updates of the two precisions."""
    rows = table()
    m1, m2 = random.normal(size=(50, 14)) / 14**0.5, random.normal(size=51) / 51**0.5
    v1, v2 = np.full_like(m1, 1.2), np.full_like(m2, 1.2)

    def learn(m: Any, v: Any, by_mean: Any, by_variance: Any) -> None:
        after = v - v * v * (by_mean * by_mean - 2 * by_variance)
        np.add(m, v * by_mean, out=m, where=after > 0)
        np.copyto(v, after, where=after > 0)

    def step() -> None:
        a, b = np.ones(51), np.zeros(51)
        for x, y in zip(np.column_stack([rows[:, :-1], np.ones(455)]) / 14**0.5, rows[:, -1], strict=True):
            mean, sd = m1 @ x, np.sqrt(v1 @ (x * x))
            chance, height = ndtr(mean / sd), np.exp(-((mean / sd) ** 2) / 2) * 0.3989423
            a[:50] = mean * chance + sd * height
            b[:50] = (mean - a[:50]) * a[:50] + sd * sd * chance
            total = (v2 @ (b + a * a) + m2 * m2 @ b) / 51 + 0.1
            g = (y - m2 @ a / 51**0.5) / total
            g, h = g / 51**0.5, (g * g - 1 / total) / 102
            by_a, by_b = (g * m2 + 2 * h * v2 * a)[:50], h * (v2 + m2 * m2)[:50]
            learn(m2, v2, g * a + 2 * h * m2 * b, h * (b + a * a))
            by_mean = by_a * chance + by_b * 2 * a[:50] * (1 - chance)
            by_variance = by_a * height / sd / 2 + by_b * (chance - a[:50] * height / sd)
            learn(m1, v1, np.outer(by_mean, x), np.outer(by_variance, x * x))

    return step


def policy(n: int = 16, episodes: int = 16, turns: int = 200) -> Step:
    """Policies that already balance the pole, so that all episodes run to the end, as most of ours do."""
    w1, w2 = np.tile([[0.1], [0.3], [5.0], [1.0]], (n, 1, 16)), np.tile([-1.0, 1.0], (n, 16, 1))

    def step() -> None:
        s, alive, seen = random.uniform(-0.05, 0.05, (n, episodes, 4)), np.ones((n, episodes), bool), []
        for _ in range(turns):
            hidden = np.tanh(s @ w1)
            chances = softmax(hidden @ w2, axis=2)
            right = random.random((n, episodes)) < chances[..., 1]
            seen.append((s, hidden, (np.stack([~right, right], 2) - chances) * alive[..., None], alive))
            sine, cosine = np.sin(s[..., 2]), np.cos(s[..., 2])
            drive = (20 * right - 10 + 0.05 * s[..., 3] ** 2 * sine) / 1.1
            turning = (9.8 * sine - cosine * drive) / (2 / 3 - cosine**2 / 22)
            s = s + 0.02 * np.stack([s[..., 1], drive - turning * cosine / 22, s[..., 3], turning], 2)
            alive = alive & (np.abs(s[..., 0]) < 2.4) & (np.abs(s[..., 2]) < 0.21)
        states, hidden, pulls, rewards = (np.stack(part, 1) for part in zip(*seen, strict=True))
        returns = np.cumsum(rewards[:, ::-1], 1)[:, ::-1]
        pulls = (pulls * (returns - returns.mean(2, keepdims=True))[..., None]).reshape(n, -1, 2)
        hidden, states = hidden.reshape(n, -1, 16), states.reshape(n, -1, 4)
        inner = pulls @ w2.transpose(0, 2, 1) * (1 - hidden**2)
        score = np.hstack([(a.transpose(0, 2, 1) @ b).reshape(n, -1) for a, b in ((states, inner), (hidden, pulls))])
        svgd_direction(random.normal(size=score.shape), score)

    return step


def fit_test(n: int = 5000, d: int = 10) -> Step:
    x = random.normal(size=(n, d))

    def step() -> None:
        r, s = squared_distances(x), -x
        inverse, own = 1 / (1 + r), (s * x).sum(1)
        crossed = x @ s.T
        u = np.sqrt(inverse) * (s @ s.T - inverse * (crossed + crossed.T - own - own[:, None] - d + 3 * r * inverse))
        np.fill_diagonal(u, 0)
        weights = (random.multinomial(n, np.full(n, 1 / n), 999) - 1).astype(np.float32) / n
        np.mean((weights @ u.astype(np.float32) * weights).sum(1) >= u.mean())

    return step


if __name__ == "__main__":
    makers: list[Callable[[], Step]] = [svn, npv, sgld, noisy_svgd, pbp, policy, fit_test]
    timer = timeit.Timer(({maker.__name__: maker for maker in makers} | {"slice": slice_sweep})[sys.argv[1]]())
    number = timer.autorange()[0]
    for seconds in timer.repeat(3, number):
        print(seconds / number)
