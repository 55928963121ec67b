"""Simulated cohorts whose true predictors are known.

`auto` was tuned on seeds below `HELD_OUT`. From there on, cohorts also draw distributions, effects
and links that the tuning never saw.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special, stats

from clinrank.core.outcome import Outcome, Target
from clinrank.core.table import Table
from testbed.samples import classes_of, continuous_of, survival_of, table_of

HELD_OUT = 1_000_000
FAMILIES = {
    "causes": "Columns that drive the outcome",
    "markers": "Columns that the outcome shifts",
    "proxies": "Drivers, and correlated columns that count as false",
}

# Each turns a normal variable into a column as it might be recorded.
MEASURES = [
    lambda z, rng: z,
    lambda z, rng: z,
    lambda z, rng: np.exp(rng.uniform(0.4, 1.1) * z),
    lambda z, rng: special.ndtr(z),
    lambda z, rng: (55 + 15 * z).round(),
    lambda z, rng: np.floor(np.exp(0.8 * z + 0.3)),
    lambda z, rng: np.digitize(z, [-1, -0.2, 0.5, 1.3]) * 1.0,
]
UNSEEN_MEASURES = [
    lambda z, rng: np.sinh(z),
    lambda z, rng: np.maximum(z - rng.uniform(-0.5, 0.7), 0) ** 1.5,
    lambda z, rng: (z + 2 * np.tanh(3 * z)).round(1),
]
# Each turns a column, and the normal variable behind it, into an effect.
CURVES = [
    lambda x, z, rng: x,
    lambda x, z, rng: x,
    lambda x, z, rng: z,
    lambda x, z, rng: z > rng.uniform(-0.8, 1.3),
    lambda x, z, rng: (z - rng.uniform(-0.3, 0.3)) ** 2,
    lambda x, z, rng: np.abs(z),
    lambda x, z, rng: np.maximum(z - rng.uniform(0, 0.8), 0),
]
UNSEEN_CURVES = [
    lambda x, z, rng: np.abs(z) > rng.uniform(0.7, 1.5),
    lambda x, z, rng: np.tanh(2 * z),
    lambda x, z, rng: np.sin(2 * z + rng.uniform(0, 3)),
    lambda x, z, rng: np.exp(-((z - rng.uniform(-1, 1)) ** 2)),
]


@dataclass(frozen=True)
class Cohort:
    table: Table
    outcome: Outcome
    truth: np.ndarray


class _Columns:
    def __init__(self, rows, rng, unseen):
        self.rows, self.rng = rows, rng
        self.measures = MEASURES + UNSEEN_MEASURES * unseen
        self.curves = CURVES + UNSEEN_CURVES * unseen
        self.values, self.levels, self.hidden = [], {}, []
        self.kinds = [self.number] * 6 + [self.flag] * 2 + [self.category]

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def normal(self, like=0.0, correlation=0.0):
        return correlation * like + np.sqrt(1 - correlation**2) * self.rng.normal(size=self.rows)

    def add(self, column, gaps=None):
        if gaps is None:
            gaps = self.rng.random(self.rows) < self.pick([0] * 6 + [0.05, 0.25])
        self.values.append(np.where(gaps, np.nan, column))

    def number(self, z):
        x = self.pick(self.measures)(z, self.rng)
        self.add(x)
        self.hidden.append(z)
        return self.pick(self.curves)(x, z, self.rng)

    def flag(self, z):
        flag = special.ndtr(-z) < self.pick([0.02, 0.05, 0.1, 0.3, 0.5])
        self.add(flag)
        return flag

    def category(self, z, most=8):
        levels = self.rng.integers(3, most + 1)
        edges = self.rng.dirichlet(np.full(levels, 3.0)).cumsum()[:-1]
        codes = self.rng.permutation(levels)[np.digitize(special.ndtr(z), edges)]
        if self.rng.random() < 0.5:  # the rest stay integer codes
            self.levels[len(self.values)] = levels
        self.add(codes)
        return self.rng.normal(size=levels)[codes]

    def many_levels(self, z):
        return self.category(z, most=60)

    def gaps(self, z):
        gaps = special.ndtr(z) < self.rng.uniform(0.1, 0.6)
        self.add(self.normal(), gaps)
        return gaps

    def pair(self, z):
        form = self.pick([lambda z: z, np.sign])
        sides = [z, self.normal()]
        for side in sides:
            self.add(np.sign(side) if form is np.sign and self.rng.random() < 0.4 else side)
        return form(sides[0]) * form(sides[1])


def cohort(seed, family="causes", target=Target.BINARY, most_cells=np.inf):
    rng, unseen = np.random.default_rng(seed), bool(seed >= HELD_OUT)
    while True:
        rows = rng.choice([150, 300, 500, 1000, 2000, 5000])
        width = rng.choice([15, 30, 50, 100, 300])
        prevalence = rng.choice([0.03, 0.08, 0.15, 0.3, 0.5])
        if rows * prevalence >= 30 and rows * width <= most_cells:
            break
    made = _Columns(rows, rng, unseen)
    count = rng.integers(3, min(width // 3, 12) + 1)
    # A typical effect is 4 to 9 standard errors, but an odds ratio of at most 3 per SD.
    typical = min(rng.uniform(4, 9) / np.sqrt(rows * prevalence * (1 - prevalence)), 1.1)
    if family == "markers":
        outcome = classes_of(rng.random(rows) < prevalence)
        for shift in typical * rng.lognormal(0, 0.4, count):
            made.pick([*made.kinds, made.gaps])(made.normal() + shift * (outcome.y - prevalence))
    else:
        links = [stats.logistic] + [stats.norm(0, 1.7), stats.gumbel_r(0, 1.4)] * unseen
        signal = _signal(made, typical * rng.lognormal(0, 0.3, count))
        outcome = _outcome(signal, prevalence, made.pick(links), target, rng)
    predictors = len(made.values)

    for z in made.hidden[: 4 if family == "proxies" else 0]:
        made.number(made.normal(z, rng.uniform(0.3, 0.9)))
    while len(made.values) < width:
        block, correlation = made.normal(), made.pick([0, 0, 0.7, 0.95])
        for _ in range(min(5, width - len(made.values))):
            made.pick([*made.kinds, made.many_levels])(made.normal(block, correlation))
    order = rng.permutation(len(made.values))
    levels = {new: made.levels[old] for new, old in enumerate(order) if old in made.levels}
    return Cohort(table_of(np.array(made.values)[order].T, levels), outcome, order < predictors)


def _signal(made, sizes):
    signal, frailty, related = np.zeros(made.rows), made.normal(), made.pick([0, 0, 0.5])
    for size in sizes:
        kind = made.pick([*made.kinds, made.gaps, made.pair])
        effect = kind(made.normal(frailty, related)) * 1.0
        size *= made.pick([-1, 1]) * (1.3 if kind == made.pair else 1)
        signal += size * (effect - effect.mean()) / (effect.std() or 1)
    return signal


def _outcome(signal, prevalence, link, target, rng):
    latent = signal + link.rvs(size=len(signal), random_state=rng)
    if target is Target.CONTINUOUS:
        return continuous_of(np.exp(latent / 3).round())
    if target is Target.SURVIVAL:
        time = rng.exponential(np.exp(-0.7 * signal))
        censored = rng.uniform(0, 2 * np.quantile(time, prevalence), len(time))
        return survival_of(time <= censored, np.minimum(time, censored))
    cut = optimize.brentq(lambda cut: link.sf(cut - signal).mean() - prevalence, -50, 50)
    if target is Target.BINARY:
        return classes_of(latent > cut)
    return classes_of((latent > cut) * rng.integers(1, 3, len(latent)))
