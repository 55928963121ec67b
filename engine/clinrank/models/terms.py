"""The numbers that a model is given, for any subset of a fold's columns."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.core.table import Table
from clinrank.stats.design import encoding

# The source of a covariate's terms, which every subset has.
ALWAYS = -1


@dataclass(frozen=True, eq=False)
class Terms:
    """As (terms, rows), with the position of each term's column in `source`."""

    train: Floats
    test: Floats
    source: Ints

    @classmethod
    def fit(cls, train: Table, test: Table) -> Self:
        """Fill with the mean, flag the gaps, spread the levels and standardise, all by `train`."""
        fitted = encoding(train, True)
        # Divide by n, not n - 1, as scikit-learn's scaler does.
        fitted = replace(fitted, scale=fitted.scale * np.sqrt(1 - 1 / train.rows))
        share = np.isnan(train.values).mean(axis=1)
        gapped = np.flatnonzero((share > 0) & (share < 1))
        mean = share[gapped, None]

        def matrix(table: Table) -> Floats:
            terms = fitted.matrix(table)
            if not len(gapped):
                return terms
            flags = (np.isnan(table.values[gapped]) - mean) / np.sqrt(mean * (1 - mean))
            return np.concatenate([terms, flags])

        return cls(matrix(train), matrix(test), np.concatenate([fitted.source, gapped]))

    def beside(self, covariates: "Terms") -> "Terms":
        return Terms(
            np.concatenate([self.train, covariates.train]),
            np.concatenate([self.test, covariates.test]),
            np.concatenate([self.source, np.full(len(covariates.source), ALWAYS)]),
        )

    def of(self, positions: Ints) -> Ints:
        """The terms of these columns, and of the covariates."""
        return np.flatnonzero(np.isin(self.source, positions) | (self.source == ALWAYS))
