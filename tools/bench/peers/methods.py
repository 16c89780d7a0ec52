"""Vectorised NumPy versions of the methods and models, for their speed alone. Each returns a step."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit, ndtr, softmax

from peers.kernels import gram_forces, random, rbf, squared_distances, stepper

Step = Callable[[], object]


def svn(n: int, d: int) -> Step:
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


def npv(n: int, d: int) -> Step:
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


def slice_sweep(n: int, d: int) -> Step:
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


def logistic_score(table: Any) -> Callable[[Any], Any]:
    inputs, y = np.column_stack([table[:, :-1], np.ones(len(table))]), table[:, -1]

    def score(theta: Any) -> Any:
        batch, w, precision = random.integers(len(y), size=100), theta[:, :-1], np.exp(theta[:, -1:])
        weights = (y[batch] - expit(w @ inputs[batch].T)) @ inputs[batch] * (len(y) / 100) - precision * w
        return np.hstack([weights, w.shape[1] / 2 + 1 - precision * (0.01 + (w * w).sum(1, keepdims=True) / 2)])

    return score


def logistic_svgd(table: Any, n: int) -> Step:
    return stepper(rbf, n, table.shape[1] + 1, logistic_score(table))


def sgld(table: Any, n: int) -> Step:
    score, theta = logistic_score(table), random.normal(size=(n, table.shape[1] + 1))

    def step() -> None:
        theta[:] += 1e-5 * score(theta) + np.sqrt(2e-5) * random.normal(size=theta.shape)

    return step


def noisy_svgd(n: int, d: int) -> Step:
    x, count = random.normal(size=(n, d)), itertools.count()

    def step() -> None:
        phi, k = gram_forces(x, -x, 4.0 if next(count) % 2 else None)  # half the steps are a warm-up
        x[:] += 0.05 * phi + np.sqrt(0.1 / n) * np.linalg.cholesky(k + 1e-8 * np.eye(n)) @ random.normal(size=x.shape)

    return step


def pbp(rows: Any, units: int) -> Step:
    """A pass, without the updates of the two precisions."""
    d, k = rows.shape[1], units + 1
    m1, m2 = random.normal(size=(units, d)) / d**0.5, random.normal(size=k) / k**0.5
    v1, v2 = np.full_like(m1, 1.2), np.full_like(m2, 1.2)

    def learn(m: Any, v: Any, by_mean: Any, by_variance: Any) -> None:
        after = v - v * v * (by_mean * by_mean - 2 * by_variance)
        np.add(m, v * by_mean, out=m, where=after > 0)
        np.copyto(v, after, where=after > 0)

    def step() -> None:
        a, b = np.ones(k), np.zeros(k)
        for x, y in zip(np.column_stack([rows[:, :-1], np.ones(len(rows))]) / d**0.5, rows[:, -1], strict=True):
            mean, sd = m1 @ x, np.sqrt(v1 @ (x * x))
            chance, height = ndtr(mean / sd), np.exp(-((mean / sd) ** 2) / 2) * 0.3989423
            a[:units] = mean * chance + sd * height
            b[:units] = (mean - a[:units]) * a[:units] + sd * sd * chance
            total = (v2 @ (b + a * a) + m2 * m2 @ b) / k + 0.1
            g = (y - m2 @ a / k**0.5) / total
            g, h = g / k**0.5, (g * g - 1 / total) / (2 * k)
            by_a, by_b = (g * m2 + 2 * h * v2 * a)[:units], h * (v2 + m2 * m2)[:units]
            learn(m2, v2, g * a + 2 * h * m2 * b, h * (b + a * a))
            by_mean = by_a * chance + by_b * 2 * a[:units] * (1 - chance)
            by_variance = by_a * height / sd / 2 + by_b * (chance - a[:units] * height / sd)
            learn(m1, v1, np.outer(by_mean, x), np.outer(by_variance, x * x))

    return step


def policy(n: int, episodes: int = 16, turns: int = 200) -> Step:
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
        gram_forces(random.normal(size=score.shape), score)

    return step


def fit_test(n: int, d: int) -> Step:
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
