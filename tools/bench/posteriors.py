"""The samplers auto and nuts, on posteriordb and on regressions of growing size."""

import json
import math
import re
import subprocess
import sys
from pathlib import Path
from statistics import mean
from typing import Any

import pandas as pd

from harness import ROOT, SCRATCH, SHARED, cells, columns, run, write_table

DATABASE = SHARED / "data/posteriordb"
TIMED = """eight_schools-eight_schools_noncentered sblri-blr kilpisjarvi_mod-kilpisjarvi mesquite-logmesquite
gp_pois_regr-gp_regr gp_pois_regr-gp_pois_regr kidiq-kidscore_momhsiq earnings-logearn_height_male nes1992-nes
low_dim_gauss_mix-low_dim_gauss_mix"""
LOGISTIC = "target = { type = 'formula', model = 'param b[cols(X)]; b ~ normal(0, 1); y ~ bernoulli_logit(X @ b)' }"


def recipe_of(folder: Path) -> Path:
    return ROOT / f"tests/posteriordb/{folder.name.split('-')[1]}.toml"


def seeds(folder: Path, recipe: str | Path, sampler: str = "auto") -> list[dict[str, Any]]:
    data = f"data={{ type = 'json', path = '{folder}/data.json' }}"
    return [run(recipe, "--set", data, "--set", f"sampler={sampler}", "--set", f"seed={seed}") for seed in (1, 2, 3)]


def part_posteriors() -> None:
    columns("posterior", "dimensions", "worst mean (sd)", "worst sd", "converged", "gradients")
    dimensions = dict(re.findall(r"\| (\S+) \| (\d+)", (DATABASE / "INDEX.md").read_text()))
    for folder in sorted(folder for folder in DATABASE.glob("*-*") if recipe_of(folder).exists()):
        runs, truth = seeds(folder, recipe_of(folder)), pd.read_csv(folder / "reference.csv", index_col=0)
        pairs = [(p, truth.loc[p["name"]]) for one in runs for p in one["parameters"] if p["name"] in truth.index]
        cells(
            folder.name,
            dimensions[folder.name],
            math.ceil(100 * max(abs(p["mean"] - true["mean"]) / true["sd"] for p, true in pairs)) / 100,
            f"{math.ceil(100 * max(abs(p['sd'] / true['sd'] - 1) for p, true in pairs))}%",
            f"{sum(one['verdict']['converged'] for one in runs)} of 3",
            float(round(mean(one["gradient_evaluations"] for one in runs), -3)),
        )


def race(name: str, folder: Path, recipe: str | Path) -> None:
    both = [seeds(folder, recipe, sampler) for sampler in ("auto", "nuts")]
    seconds = [mean(one["seconds"] for one in runs) for runs in both]
    rates = [mean(min(p["ess_bulk"] for p in one["parameters"]) / one["step_seconds"] for one in runs) for runs in both]
    theirs = json.loads(
        subprocess.check_output([sys.executable, Path(__file__).parent / "peers/numpyro_nuts.py", folder])
    )
    cells(name, *seconds, theirs["seconds"], theirs["seconds"] / seconds[0], *rates, theirs["ess_per_second"])


def part_nuts() -> None:
    columns(
        "posterior", "auto (s)", "nuts (s)", "NumPyro (s)", "ratio", "auto (ESS/s)", "nuts (ESS/s)", "NumPyro (ESS/s)"
    )
    for name in TIMED.split():
        race(name.split("-")[1], DATABASE / name, recipe_of(DATABASE / name))
    (folder := SCRATCH / "made-logistic").mkdir(exist_ok=True)
    for rows, d in (2003, 19), (20030, 19), (2003, 190):
        table = write_table("t.csv", rows, d, classes=True)
        (folder / "data.json").write_text(
            json.dumps({"X": table[:, :-1].tolist(), "y": table[:, -1].astype(int).tolist()})
        )
        race(f"logistic, {rows} × {d}", folder, LOGISTIC)
