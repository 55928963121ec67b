"""Seeded data frames, and a look-up into a result."""

import numpy as np
import pandas as pd


def cohort(rows=200, columns=6, *, outcome="binary", effect=1.0, shift=0.0, seed=0):
    """The first three columns bear on `y`, less and less."""
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(rows, columns))
    latent = effect * features[:, :3] @ [1.5, -1.0, 0.6] + rng.logistic(size=rows) + shift
    y = {
        "binary": (latent > 0).astype(int),
        "classes": np.array(["a", "b", "c"])[np.digitize(latent, [-1, 1.5])],
        "continuous": 40 + 10 * latent,
    }[outcome]
    return pd.DataFrame(features, columns=[f"x{j:03}" for j in range(columns)]).assign(y=y)


def survival_cohort(rows=400, columns=6, *, effect=1.0, seed=0):
    """The first three columns bear on the hazard of `y`, and about 40% are censored."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        rng.normal(size=(rows, columns)), columns=[f"x{j:03}" for j in range(columns)]
    )
    event = rng.exponential(365, rows) / np.exp(effect * frame.iloc[:, :3] @ [0.8, -0.6, 0.4])
    censored = rng.uniform(30, 1100, rows)
    return frame.assign(days=np.minimum(event, censored), y=(event <= censored).astype(int))


def variant(result, method, cutoff, classifier):
    [found] = [
        each
        for each in result.variants
        if (each.method, each.cutoff, each.classifier) == (method, cutoff, classifier)
    ]
    return found


def timeless(result):
    """The result as a dict, without what differs from run to run."""
    dumped = result.model_dump(exclude={"provenance"})
    for each in [dumped["best"], *dumped["variants"]]:
        del each["metrics"]["fit_time"]
    return dumped
