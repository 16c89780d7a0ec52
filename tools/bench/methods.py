"""The other samplers, the models, and whole commands."""

import json
import subprocess
import sys
from collections.abc import Callable

import pandas as pd

from harness import (
    BARE,
    PROGRAM,
    ROOT,
    RUN,
    SCRATCH,
    SHARED,
    best,
    cells,
    columns,
    command,
    heading,
    limit,
    on_normal,
    ours,
    peer,
    recipe_file,
    row,
    run,
    shared_peer,
    step,
    write_table,
)
from peers import methods

TABLE = BARE + "data = { type = 'table', path = 't.csv', response = 'y' }\n"


def network(units: int) -> str:
    return f"model = {{ type = 'network', layers = [{{ type = 'linear', units = {units} }}, 'relu', {{ type = 'linear', units = 1 }}] }}\n"


def part_samplers() -> None:
    heading("sampler, a step", "NumPy")
    for n, d in (7, 2), (101, 11), (1010, 11), (101, 110):
        row(f"`svn`, {n} × {d}", step(on_normal(d, f"type = 'svn', particles = {n}")), peer(methods.svn(n, d)))
    for n, d in (3, 2), (11, 11), (110, 11), (11, 110):
        row(
            f"`npv`, {n} × {d}",
            step(on_normal(d, f"type = 'npv', components = {n}"), trial=20),
            peer(methods.npv(n, d)),
        )
    for n, d in (7, 2), (101, 11), (1010, 11):
        recipe = on_normal(d, f"type = 'svgd', noise = true, particles = {n}, optimizer = 'sgd', draws = 2")
        row(f"`svgd` with noise, {n} × {d}", step(recipe), peer(methods.noisy_svgd(n, d)))
    for n, d in (7, 2), (101, 11), (101, 110):
        recipe = on_normal(d, f"type = 'slice', chains = {n}, warmup = 100, draws = 100", "funnel")
        row(f"`slice`, {n} × {d}", ours("step", recipe), peer(methods.slice_sweep(n, d)))
    for n, d in (7, 3), (101, 19), (101, 190):
        table = write_table("t.csv", 5003, d, classes=True)
        sampler = f"sampler = {{ type = 'sgld', chains = {n}, batch_size = 100, draws = 10 }}\n"
        seconds = step(TABLE + "model = 'logistic_regression'\n" + sampler, key="sampler.warmup", trial=100)
        row(f"`sgld`, {n} × {d}", seconds, peer(methods.sgld(table, n)), limit(400 * n * d, 100 * n))
    for n in 3, 16, 160:
        recipe = f"{BARE}target = 'cartpole'\nsampler = {{ type = 'svgd', particles = {n}, steps = 100, optimizer = 'adam' }}"
        row(f"`cartpole`, {n} policies", ours("step", recipe), peer(methods.policy(n)))
    for rows, d, units in (101, 3, 11), (455, 13, 50), (455, 13, 500):
        table = write_table("t.csv", rows, d)
        seconds = ours("step_seconds", TABLE + network(units) + "trainer = 'pbp'") / 40
        row(f"`pbp`, a pass over {rows} × {d} with {units} units", seconds, peer(methods.pbp(table, units)))
    for n in 51, 501, 5010:
        recipe = on_normal(11, f"type = 'svgd', particles = {n}, steps = 0")
        run(recipe)
        seconds = best(lambda: command(PROGRAM, "test-fit", recipe_file(recipe), RUN / "particles.csv"))
        row(
            f"the command `test-fit`, {n} × 11",
            seconds,
            peer(methods.fit_test(n, 11)),
            limit(999 * n * n, precision="float32"),
        )


def part_models() -> None:
    heading("model under SVGD, a step on 100 rows", "NumPy")
    for n, d in (7, 3), (101, 19), (101, 190), (1010, 19):
        table = write_table("t.csv", 5003, d, classes=True)
        recipe = (
            f"{TABLE}model = 'logistic_regression'\nsampler = {{ type = 'svgd', particles = {n}, batch_size = 100 }}"
        )
        least = limit(400 * n * d + 3 * n * n * d, 100 * n + n * n / 2)
        row(
            f"logistic, {n} particles, {d} features",
            step(recipe, trial=50),
            peer(methods.logistic_svgd(table, n)),
            least,
        )
    peers = shared_peer("svgd_models")
    for d, units in (3, 11), (17, 47), (17, 470), (170, 47):
        table, weights = write_table("t.csv", 5003, d), (d + 2) * units
        recipe = (
            TABLE
            + network(units)
            + "sampler = { type = 'svgd', particles = 20, batch_size = 100, optimizer.rate = 1e-3 }"
        )
        peers.HIDDEN = units
        theirs = best(lambda: peers.network_split(table, [0], 0, 50)[2] / 50)
        least = limit(8000 * weights, precision="float32") + limit(1200 * weights)
        row(f"network, {d} features, {units} units", step(recipe, trial=50), theirs, least)

    def script(*words: object) -> float:
        return best(
            lambda: json.loads(subprocess.check_output([sys.executable, peers.__file__, *map(str, words)]))["seconds"]
        )

    boston = SHARED / "data/uci/boston"
    theirs = script("network", f"{boston}.csv", "--test-rows", f"{boston}.test-rows.txt", "--splits", 1) / 2000
    row("Boston", ours("step", ROOT / "experiments/boston.toml"), theirs)
    command(ROOT / "tools/fetch-covertype", ROOT / "data/downloads")
    theirs = (
        script("logistic", ROOT / "data/downloads/covertype.csv.gz", "--target", "cover_type", "--positive", 2) / 6000
    )
    row(
        "Covertype",
        ours(
            "step",
            ROOT / "experiments/covertype.toml",
            "--set",
            "data.scale=minmax",
            "--set",
            "sampler.optimizer.decay=none",
        ),
        theirs,
    )


def part_sweeps() -> None:
    heading("whole commands", "NumPy, or one rank")
    command(ROOT / "tools/fetch-uci", ROOT / "data/downloads")
    boston = ROOT / "data/downloads/uci/boston"
    seconds = ours("seconds", ROOT / "experiments/uci.toml", "--set", "set=boston", "--set", "method=paper")
    script = shared_peer("svgd_models").__file__
    row(
        "Boston's 20 splits",
        seconds,
        command(sys.executable, script, "network", f"{boston}.csv", "--test-rows", f"{boston}.test-rows.txt"),
    )
    recipe = on_normal(100, "type = 'svgd', particles = 4000, steps = 20")
    seconds = best(lambda: run(recipe, "--threads", 1, launcher=["mpirun", "-n", "2"])["step"])
    row("a step at 4000 × 100 on two single-threaded ranks", seconds, ours("step", recipe, "--threads", 1))
    recipe = on_normal(2, "type = 'svgd', steps = 1")
    row("one run of one step", ours("seconds", recipe), None)
    for runs in 11, 110, 1100:
        row(
            f"a sweep of {runs} such runs",
            ours("seconds", recipe, "--set", f"sweep.seed={{ from = 1, to = {runs} }}"),
            None,
        )


def part_scaling() -> None:
    columns("ten times the", "time (s)", "then (s)", "ratio", "peak (MB)", "then (MB)")
    svgd = "sampler = { type = 'svgd', particles = 21, steps = 201 }"
    groups = "param a[levels(x1)]; param s > 0; a ~ normal(0, 1); y ~ normal(a[x1] + x2, s)"

    def table(rows: int, d: int, rest: str, classes: bool = False) -> str:
        frame = pd.DataFrame(write_table("t.csv", rows, d, classes), columns=[*(f"x{k + 1}" for k in range(d)), "y"])
        frame.assign(x1=frame.index % (rows // 20)).to_csv(SCRATCH / "t.csv", index=False)
        return TABLE + rest

    def formula(model: str) -> str:
        return f"target = {{ type = 'formula', model = '{model}' }}\n"

    cases: dict[str, Callable[[int], str]] = {
        "rows, logistic": lambda k: table(20000 * k, 9, "model = 'logistic_regression'\n" + svgd, True),
        "rows, `auto`": lambda k: table(2000 * k, 2, formula("param b; param s > 0; y ~ student_t(4, b * x2, s)")),
        "rows and groups": lambda k: table(10000 * k, 2, formula(groups) + svgd),
        "rows, `variational`": lambda k: table(
            20000 * k, 9, network(47) + "trainer = { type = 'variational', epochs = 5 }"
        ),
        "features, logistic": lambda k: table(200, 2000 * k, "model = 'logistic_regression'\n" + svgd, True),
        "units, network": lambda k: table(200, 9, network(300 * k) + svgd),
        "dimensions": lambda k: on_normal(10000 * k, "type = 'svgd', particles = 21, steps = 201"),
        "particles, `random_batches`": lambda k: on_normal(
            2, f"type = 'svgd', particles = {100000 * k}, steps = 5, kernel = 'random_batches'"
        ),
        "steps": lambda k: on_normal(5, f"type = 'svgd', steps = {20000 * k}"),
        "draws, `nuts`": lambda k: on_normal(19, f"type = 'nuts', draws = {5000 * k}"),
        "runs": lambda k: f"{formula('param x; x ~ normal(0, 1)')}{svgd}\nsweep.seed = {{ from = 1, to = {200 * k} }}",
    }
    for name, recipe in cases.items():
        seconds, peaks = [], []
        for text in map(recipe, (1, 10)):
            seconds.append(best(lambda: run(text, launcher=["time", "-f", "%M", "-o", "peak"])["seconds"]))
            peaks.append(int((SCRATCH / "peak").read_text().split()[-1]) // 1000)
        cells(name, *seconds, seconds[1] / seconds[0], *peaks)
