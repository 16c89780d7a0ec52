"""NumPyro's NUTS (4 chains of 1000 + 1000, float64) on one folder of posteriordb. Prints a line of JSON.

`seconds` runs from the start of the process to the draws. `ess_per_second` is the least effective sample size over
the time of a second run, with the compiled code at hand.
"""

import time

START = time.perf_counter()

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import numpyro

numpyro.set_host_device_count(4)
numpyro.enable_x64()

import jax
import jax.numpy as jnp
from numpyro import distributions as dist
from numpyro import sample
from numpyro.diagnostics import effective_sample_size
from numpyro.infer import MCMC, NUTS
from numpyro.infer.hmc import hmc
from numpyro.infer.util import initialize_model

Data = dict[str, Any]


def regression(y: Any, columns: list[Any], has_prior: bool = False) -> None:
    x = np.column_stack([np.ones(len(y)), *columns])
    beta = sample("beta", dist.ImproperUniform(dist.constraints.real, (), (x.shape[1],)))
    sigma = sample(
        "sigma", dist.HalfCauchy(2.5) if has_prior else dist.ImproperUniform(dist.constraints.positive, (), ())
    )
    sample("y", dist.Normal(x @ beta, sigma), obs=y)


def nes(d: Data) -> None:
    ages = [d["age_discrete"] == age for age in (2, 3, 4)]
    regression(d["partyid7"], [d["real_ideo"], d["race_adj"], *ages, d["educ1"], d["gender"], d["income"]])


def mesquite(d: Data) -> None:
    sizes = [np.log(d[name]) for name in ("diam1", "diam2", "canopy_height", "total_height", "density")]
    regression(np.log(d["weight"]), [*sizes, d["group"]])


def schools(d: Data) -> None:
    eta = sample("eta", dist.Normal(0, 1).expand([8]))
    theta = sample("mu", dist.Normal(0, 5)) + sample("tau", dist.HalfCauchy(5)) * eta
    sample("y", dist.Normal(theta, d["sigma"]), obs=d["y"])


def covariance(x: Any) -> Any:
    rho, alpha = sample("rho", dist.Gamma(25, 4)), sample("alpha", dist.HalfNormal(2))
    return alpha**2 * jnp.exp(-((x[:, None] - x) ** 2) / (2 * rho**2))


def gp(d: Data) -> None:
    matrix = covariance(d["x"]) + sample("sigma", dist.HalfNormal(1)) * np.eye(d["N"])
    sample("y", dist.MultivariateNormal(np.zeros(d["N"]), matrix), obs=d["y"])


def gp_poisson(d: Data) -> None:
    root = jnp.linalg.cholesky(covariance(d["x"]) + 1e-10 * np.eye(d["N"]))
    sample("k", dist.Poisson(jnp.exp(root @ sample("eta", dist.Normal(0, 1).expand([int(d["N"])])))), obs=d["k"])


def mixture(d: Data) -> None:
    mu = sample("mu", dist.ImproperUniform(dist.constraints.ordered_vector, (), (2,)))
    sigma, theta = sample("sigma", dist.HalfNormal(2).expand([2])), sample("theta", dist.Beta(5, 5))
    first, second = (dist.Normal(mu[k], sigma[k]).log_prob(d["y"]) for k in (0, 1))
    numpyro.factor("prior", dist.Normal(0, 2).log_prob(mu).sum())
    numpyro.factor("y", jnp.logaddexp(jnp.log(theta) + first, jnp.log1p(-theta) + second).sum())


def blr(d: Data) -> None:
    beta = sample("beta", dist.Normal(0, 10).expand([int(d["D"])]))
    sample("y", dist.Normal(d["X"] @ beta, sample("sigma", dist.HalfNormal(10))), obs=d["y"])


def kilpisjarvi(d: Data) -> None:
    alpha = sample("alpha", dist.Normal(d["pmualpha"], d["psalpha"]))
    beta = sample("beta", dist.Normal(d["pmubeta"], d["psbeta"]))
    sigma = sample("sigma", dist.ImproperUniform(dist.constraints.positive, (), ()))
    sample("y", dist.Normal(alpha + beta * d["x"], sigma), obs=d["y"])


def logistic(data: Any) -> None:
    b = sample("b", dist.Normal(0, 1).expand([data["X"].shape[1]]))
    sample("y", dist.BernoulliLogits(data["X"] @ b), obs=data["y"])


MODELS: dict[str, Callable[[Data], None]] = {
    "blr": blr,
    "eight_schools_noncentered": schools,
    "gp_pois_regr": gp_poisson,
    "gp_regr": gp,
    "kidscore_momhsiq": lambda d: regression(d["kid_score"], [d["mom_hs"], d["mom_iq"]], has_prior=True),
    "kilpisjarvi": kilpisjarvi,
    "logearn_height_male": lambda d: regression(np.log(d["earn"]), [d["height"], d["male"]]),
    "logmesquite": mesquite,
    "low_dim_gauss_mix": mixture,
    "nes": nes,
    "logistic": logistic,
}


def warm_seconds(model: Callable[[], None]) -> float:
    """MCMC.run compiles anew at each call, so the same chains run here as one function that is compiled once."""
    start, potential, _, _ = initialize_model(jax.random.split(jax.random.PRNGKey(0), 4), model)
    initialise, step = hmc(potential, algo="NUTS")

    def chain(point: Any, key: Any) -> Any:
        state = initialise(point, num_warmup=1000, rng_key=key)
        return jax.lax.scan(lambda now, _: (step(now), now.z), state, length=2000)[1]

    run, keys = jax.pmap(chain), jax.random.split(jax.random.PRNGKey(1), 4)
    jax.block_until_ready(run(start.z, keys))
    began = time.perf_counter()
    jax.block_until_ready(run(start.z, keys))
    return time.perf_counter() - began


def main(folder: Path) -> None:
    data = {name: np.asarray(value) for name, value in json.loads((folder / "data.json").read_text()).items()}

    def model() -> None:
        MODELS[folder.name.split("-")[1]](data)

    chains = MCMC(NUTS(model), num_warmup=1000, num_samples=1000, num_chains=4, progress_bar=False)
    chains.run(jax.random.PRNGKey(1))
    draws = jax.device_get(chains.get_samples(group_by_chain=True))
    seconds = time.perf_counter() - START
    ess = min(float(np.min(effective_sample_size(values))) for values in draws.values())
    print(json.dumps({"seconds": seconds, "ess_per_second": ess / warm_seconds(model)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
