"""Readers, writers and `predict`."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from scipy.special import expit, ndtr

from harness import (
    BARE,
    PROGRAM,
    ROOT,
    RUN,
    SCRATCH,
    best,
    command,
    heading,
    limit,
    on_normal,
    ours,
    peer,
    row,
    run,
    write_table,
)
from methods import TABLE, network

LOGISTIC = "model = 'logistic_regression'\nsampler = { type = 'svgd', particles = 2, steps = 1, batch_size = 2 }\n"


def reading(title: str, file: str, data: str, theirs: Callable[[], object] | None, rest: str = LOGISTIC) -> None:
    path = SCRATCH / file
    size = sum(part.stat().st_size for part in ([path] if path.is_file() else path.glob("*/*")))
    seconds = ours("read_seconds", f"{BARE}data = {{ path = '{file}', {data} }}\n{rest}")
    row(title, seconds, theirs and peer(theirs), limit(moved=2 * size))


def read_tables(rows: int, d: int) -> None:
    table, size, data = write_table("t.csv", rows, d, classes=True), f"{rows} × {d}", "type = 'table', response = 'y'"
    reading(f"CSV, {size}", "t.csv", data, lambda: pd.read_csv(SCRATCH / "t.csv"))
    if d > 100:
        return
    frame = pd.read_csv(SCRATCH / "t.csv")
    frame.iloc[:, :3].gt(0).astype(str).add(', "so"').join(frame.iloc[:, 3:]).to_csv(SCRATCH / "t.txt", index=False)
    reading(f"CSV with quoted text, {size}", "t.txt", data, lambda: pd.read_csv(SCRATCH / "t.txt"))
    np.savetxt(SCRATCH / "t.txt", np.roll(table, 1, 1), fmt=["%d", *(f"{k + 1}:%.6g" for k in range(d))])
    reading(f"LIBSVM, {size}", "t.txt", "type = 'table'", None)
    (SCRATCH / "t.json").write_text(json.dumps({"X": table.tolist()}))
    formula = "target = { type = 'formula', model = 'param b; b ~ normal(X[1, 1], 1)' }\nsampler = { type = 'svgd', steps = 1 }"
    reading(
        f"JSON, {size}",
        "t.json",
        "type = 'json'",
        lambda: np.array(json.loads((SCRATCH / "t.json").read_text())["X"]),
        formula,
    )


def read_pictures(count: int, side: int, suffix: str) -> None:
    folder, random = SCRATCH / f"{count}{suffix}", np.random.default_rng(0)
    for i in range(count):
        (folder / str(i % 2)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(256, size=(9, 9, 3), dtype=np.uint8)).resize((side, side)).save(
            folder / f"{i % 2}/{i}.{suffix}"
        )

    def theirs() -> Any:
        return [np.asarray(Image.open(file).resize((31, 31), Image.Resampling.BILINEAR)) for file in folder.glob("*/*")]

    reading(f"{count} {suffix} files of {side} × {side}, resized", folder.name, "type = 'images', resize = 31", theirs)


def part_readers() -> None:
    heading("reading", "pandas, json, Pillow")
    for rows, d in (2003, 13), (20030, 13), (200300, 13), (101, 20000):
        read_tables(rows, d)
    for suffix in "png", "jpg":
        for count, side in (51, 67), (510, 67), (51, 670):
            read_pictures(count, side, suffix)
    command(ROOT / "tools/fetch-covertype", ROOT / "data/downloads")
    file = ROOT / "data/downloads/covertype.csv.gz"
    seconds = ours("read_seconds", ROOT / "experiments/covertype.toml", "--set", "sampler.steps=1")
    row("Covertype, gzipped", seconds, peer(lambda: pd.read_csv(file)))


def rest(recipe: str, *options: str) -> float:
    return best(lambda: (result := run(recipe, *options))["seconds"] - result["step_seconds"] - result["read_seconds"])


def rewrite(file: str) -> float:
    frame = pd.read_csv(RUN / file)
    return peer(lambda: frame.to_csv(SCRATCH / "copy.csv", index=False))


def part_writers() -> None:
    heading("all of a command but reading and steps", "pandas, the table alone", "with report and GIF (ms)")
    for n, d in (101, 2), (10100, 2), (10**6, 2), (1010, 190), (7, 20000):
        recipe = on_normal(d, f"type = 'svgd', particles = {n}, steps = 3, kernel = 'random_batches'")
        row(
            f"{n} × {d} particles",
            rest(recipe),
            rewrite("particles.csv"),
            None,
            1000 * rest(recipe, "--set", "output={}"),
        )
    for draws, d in (101, 3), (1010, 19), (10100, 19), (1010, 190):
        recipe = on_normal(d, f"type = 'nuts', draws = {draws}, warmup = 100")
        row(
            f"4 chains of {draws} × {d}, with netCDF",
            rest(recipe),
            rewrite("draws.csv"),
            None,
            1000 * rest(recipe, "--set", "output={}"),
        )


def numpy_predict(name: str) -> None:
    """The same work with made-up weights: read, run every member, find a 90% interval, write."""
    x, random = pd.read_csv(SCRATCH / "new.csv").to_numpy()[:, :-1], np.random.default_rng(0)
    members, parts = {"pbp": 200, "formula": 1000}.get(name, 20), []
    inner, outer = (
        random.normal(size=(members, 13, 47)).astype("f") / 4,
        random.normal(size=(members, 47, 1)).astype("f") / 7,
    )
    noise = random.normal(size=(4, members))
    for rows in np.array_split(x, len(x) // 200):
        if name == "logistic":
            means = values = expit(rows @ inner[:, :, 0].T)
        elif name == "formula":
            means = noise[0] + rows[:, :1] * noise[1]
            values = (means[:, None] + noise).reshape(len(rows), -1)
        else:
            means = values = (np.maximum(rows.astype("f") @ inner, 0) @ outer)[:, :, 0].T
        ends = np.quantile(values, [0.05, 0.95], axis=1).T
        for _ in range(4 * (name in ("network", "pbp"))):  # Newton's method on a mixture of normals
            z = ends[:, :, None] - means[:, None]
            ends -= (ndtr(z).mean(2) - [0.05, 0.95]) / (0.39894 * np.exp(-z * z / 2).mean(2) + 1e-9)
        parts.append(np.column_stack([means.mean(1), ends]))
    pd.DataFrame(np.vstack(parts)).to_csv(SCRATCH / "copy.csv")


def part_predict() -> None:
    heading("the command `predict`", "NumPy and pandas")
    formula = "target = { type = 'formula', model = 'param a; param b; param s > 0; y ~ normal(a + b * x1, s)' }"
    svgd = "sampler = { type = 'svgd', particles = 20, steps = 10 }"
    recipes = {
        "logistic": "model = 'logistic_regression'\n" + svgd,
        "network": network(47) + svgd,
        "pbp": network(47) + "trainer = 'pbp'",
        "formula": formula,
    }
    for name, recipe in recipes.items():
        write_table("t.csv", 503, 13, classes=name == "logistic")
        run(TABLE + recipe)
        for rows in 1001, 10010, 100100:
            write_table("new.csv", rows, 13)
            theirs = peer(lambda: numpy_predict(name))
            row(f"{name}, {rows} rows", best(lambda: command(PROGRAM, "predict", RUN, "new.csv")), theirs)
