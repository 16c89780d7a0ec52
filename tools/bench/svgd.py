"""The SVGD step on a standard normal: shapes, precisions, kernels, threads and plugins."""

import os
import statistics
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from harness import (
    PROGRAM,
    SCRATCH,
    best,
    cells,
    columns,
    command,
    heading,
    limit,
    on_normal,
    peer,
    recipe_file,
    row,
    run,
    shared_peer,
    step,
)
from peers import kernels as numpy_kernels

# Evenly spaced on log scales.
GRID = " ".join(f"{n}x{d}" for n in (20, 95, 447, 2115, 10000) for d in (1, 13, 159, 2000))
SHAPES = os.environ.get("STEINLAB_SHAPES", GRID)


def normal(n: int, d: int, kernel: str = "'rbf'") -> str:
    return on_normal(d, f"type = 'svgd', particles = {n}, kernel = {kernel}, optimizer.rate = 0.01")


def fastest(names: list[str], n: int, d: int, precision: str = "float64") -> float:
    peers, start = shared_peer("svgd_step"), np.random.default_rng(0).normal(size=(n, d)).astype(precision)
    return min(peers.seconds_per_step(peers.PEERS[name](start), 0.5) for name in names)


def shapes(precision: str, names: str) -> None:
    heading(f"particles × dimensions, {precision}", "NumPy, PyTorch, JAX", "gain from 2 threads")
    ratios = []
    for n, d in (map(int, shape.split("x")) for shape in names.split()):
        seconds, alone = (step(normal(n, d), "--set", f"sampler.precision={precision}", "--threads", t) for t in (2, 1))
        theirs = fastest(["numpy", "torch"] + ["jax"] * (n <= 1000), n, d, precision)  # JAX sorts, and is far behind
        row(f"{n} × {d}", seconds, theirs, limit(3 * n * n * d, n * n / 2, precision=precision), alone / seconds)
        ratios.append(theirs / seconds)
    cells("geometric mean", None, None, statistics.geometric_mean(ratios), None, None)


def part_step() -> None:
    shapes("float64", SHAPES)
    if SHAPES == GRID:
        shapes("float64", "7x20000 100x2 100x753 1000x50 4000x100")


def part_float32() -> None:
    shapes("float32", SHAPES)


def part_frameworks() -> None:
    heading("particles × dimensions", "NumPyro, Pyro")
    for n, d in (20, 1), (20, 2000), (100, 2), (100, 753), (257, 11), (1000, 50):
        row(f"{n} × {d}", step(normal(n, d)), fastest(["numpyro", "pyro"], n, d))


def part_kernels() -> None:
    heading("kernel, a step", "NumPy")
    for name, forces in numpy_kernels.ALL.items():
        kernel = "{ type = 'sum', kernels = ['rbf', 'imq'] }" if name == "sum" else f"'{name}'"
        for n, d in (
            ((33, 3), (301, 19), (3010, 19)) if name != "random_batches" else ((1001, 2), (10010, 19), (10**6, 2))
        ):
            row(f"`{name}`, {n} × {d}", step(normal(n, d, kernel)), peer(numpy_kernels.stepper(forces, n, d)))


def part_batches() -> None:
    columns("variance ÷ that of the exact step", "least", "greatest")
    for target in "{ type = 'gaussian', sd = [1, 3] }", "{ type = 'gaussian', dimension = 10 }", "'banana'":
        options = "--set", f"target={target}", "--set", "sampler.optimizer.rate=0.05", "--set", "sampler.steps=500"
        exact, batched = (
            np.array([p["sd"] ** 2 for p in run(normal(10000, 2, kernel), *options)["parameters"]])
            for kernel in ("'rbf'", "'random_batches'")
        )
        cells(f"`{target}`", float((batched / exact).min()), float((batched / exact).max()))


def part_plugins() -> None:
    heading("a plugin as `new-plugin` writes it, a step", "NumPy")
    for kind in "kernel", "target":
        command(PROGRAM, "new-plugin", kind, f"my_{kind}")
        command("sh", "-c", f"cd my_{kind} && cmake -B build && cmake --build build")
        for n in 33, 301, 3010:
            recipe = normal(n, 19, "'my_kernel'") if kind == "kernel" else normal(n, 2)
            options = ["--plugins", SCRATCH / f"my_{kind}/build", *["--set", "target=my_target"] * (kind == "target")]
            forces = numpy_kernels.rational if kind == "kernel" else numpy_kernels.rbf
            row(
                f"{kind}, {n} particles",
                step(recipe, *options),
                peer(numpy_kernels.stepper(forces, n, 19 if kind == "kernel" else 2)),
            )


def part_crowding() -> None:
    columns("two runs at once", "one alone (s)", "both (s)", "ratio")
    for n, d, steps in (100, 2, 50000), (100, 753, 2000), (1000, 50, 400):
        words = PROGRAM, recipe_file(normal(n, d)), "--quiet", "--set", f"sampler.steps={steps}"
        with ThreadPoolExecutor() as pool:
            one, both = (best(lambda: max(pool.map(lambda _: command(*words), range(runs)))) for runs in (1, 2))
        cells(f"{n} × {d}", one, both, both / one)
