"""Runs steinlab through its command line, times peers, and prints the rows of a Markdown table."""

import atexit
import functools
import importlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("STEINLAB_SHARED", ROOT.parent / "shared"))
PROGRAM = ROOT / "build/bin/steinlab"
SCRATCH = Path(tempfile.mkdtemp())
RUN = SCRATCH / "run"
BARE = "output = { report = false, animation = false }\n"
atexit.register(shutil.rmtree, SCRATCH)


def shared_peer(name: str) -> Any:
    if not (SHARED / "peers").is_dir():
        sys.exit(f"This part needs the peers in {SHARED / 'peers'}. Set STEINLAB_SHARED to the folder that holds them.")
    sys.path.append(str(SHARED / "peers"))
    return importlib.import_module(name)


def command(*words: Any, allowed: Sequence[int] = (0,)) -> float:
    """Its seconds."""
    start = time.perf_counter()
    status = subprocess.run(
        [str(word) for word in words], stdout=subprocess.DEVNULL, cwd=SCRATCH, check=False
    ).returncode
    if status not in allowed:
        sys.exit(f"{words} ended with status {status}.")
    return time.perf_counter() - start


def on_normal(d: int, sampler: str, target: str = "gaussian") -> str:
    return f"{BARE}target = {{ type = '{target}', dimension = {d} }}\nsampler = {{ {sampler} }}\n"


def recipe_file(recipe: str | Path) -> Path:
    if isinstance(recipe, Path):
        return recipe
    (SCRATCH / "recipe.toml").write_text(recipe)
    return SCRATCH / "recipe.toml"


def run(recipe: str | Path, *options: Any, launcher: Sequence[str] = ()) -> dict[str, Any]:
    """The run's timing and summary, with the command's `seconds` and those of a `step`. Its folder is RUN."""
    shutil.rmtree(RUN, ignore_errors=True)
    seconds = command(*launcher, PROGRAM, recipe_file(recipe), "--out", RUN, "--quiet", *options, allowed=(0, 3))
    summary = json.loads((RUN / "summary.json").read_text())
    timing = summary["timing"]
    step = timing.get("step_seconds", 0) / max(summary.get("steps", 1), 1)
    if summary.get("steps", 1) > 1:  # the first step warms up, as it does for the peers
        step = (timing["step_seconds"] - timing["trace_seconds"][0]) / (summary["steps"] - 1)
    return summary | timing | {"seconds": seconds, "step": step}


def best(measure: Callable[[], float]) -> float:
    """The least of three tries, or of those that start within three seconds."""
    time.sleep(0.25)  # until a peer's threads have stopped spinning
    end, times = time.perf_counter() + 3, list[float]()
    while len(times) < 3 and time.perf_counter() < end:
        times.append(measure())
    return min(times)


def ours(figure: str, recipe: str | Path, *options: Any) -> float:
    return best(lambda: run(recipe, *options)[figure])


def step(recipe: str, *options: Any, key: str = "sampler.steps", trial: int = 5) -> float:
    """Seconds for a step, with `key` set so that the steps take about a third of a second, or longer if they are few."""
    seconds = run(recipe, *options, "--set", f"{key}={trial}")["step_seconds"]
    if seconds < 0.01:
        trial *= 20
        seconds = run(recipe, *options, "--set", f"{key}={trial}")["step_seconds"]
    per_second = trial / seconds
    count = max(int(0.33 * per_second), min(4 * trial, int(10 * per_second)), 4 * trial // 5, 1)
    return ours("step", recipe, *options, "--set", f"{key}={count}")


def peer(work: Callable[[], object]) -> float:
    """Seconds for one call."""
    timer = timeit.Timer(work)
    first = timer.timeit(1)
    number = max(1, int(0.15 / timer.timeit(1))) if first < 0.15 else 1
    return first if first > 3 else best(lambda: timer.timeit(number) / number)


@functools.cache
def rates() -> dict[str, float]:
    return json.loads(subprocess.check_output(ROOT / "build/bin/steinlab-limits"))


def limit(flops: float = 0, exps: float = 0, moved: float = 0, precision: str = "float64") -> float:
    """The seconds that the machine needs for those operations of products, calls of exp and bytes."""
    return flops / rates()[f"{precision} flops"] + exps / rates()[f"{precision} exps"] + moved / rates()["bytes"]


def short(value: Any) -> str:
    if isinstance(value, float):
        return f"{float(f'{value:.3g}'):,.9f}".rstrip("0").rstrip(".")
    return "" if value is None else str(value)


def cells(*values: Any) -> None:
    print("|", " | ".join(map(short, values)), "|", flush=True)


def columns(*names: str) -> None:
    print("\n|", " | ".join(names), "|\n|---|" + "--:|" * (len(names) - 1))


def heading(title: str, peers: str, *more: str) -> None:
    columns(title, "steinlab (ms)", f"{peers} (ms)", "ratio", "of the limit", *more)


def row(name: str, seconds: float, theirs: float | None, least: float | None = None, *more: Any) -> None:
    cells(
        name,
        1000 * seconds,
        theirs and 1000 * theirs,
        theirs and theirs / seconds,
        least and f"{least / seconds:.0%}",
        *more,
    )


def write_table(name: str, rows: int, features: int, classes: bool = False) -> Any:
    """A regression or two classes, with the response y last. Returns the numbers."""

    random = np.random.default_rng(0)
    x = random.normal(size=(rows, features)).round(5)
    y = x @ random.normal(size=features) / features**0.5 + random.normal(size=rows)
    table = np.column_stack([x, y > 0 if classes else y])
    header = ",".join([*(f"x{k}" for k in range(1, features + 1)), "y"])
    np.savetxt(SCRATCH / name, table, fmt="%.6g", delimiter=",", header=header, comments="")
    return table
