"""How a model's raw output becomes a probability, a risk or a value."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, softmax

from clinrank.core.arrays import Floats


class Link(StrEnum):
    """The scale on which a model adds up its terms."""

    IDENTITY = "identity"
    LOGIT = "logit"
    SOFTMAX = "softmax"
    CLOGLOG = "cloglog"

    def predictor(self, expected: Floats) -> Floats:
        """Return the linear predictor that gives these (outputs, rows) predictions."""
        with np.errstate(divide="ignore"):
            match self:
                case Link.LOGIT:
                    return logit(expected)
                case Link.SOFTMAX:
                    return np.log(expected)
                case Link.CLOGLOG:
                    return np.log(-np.log1p(-expected))
        return expected

    def expected(self, predictor: Floats) -> Floats:
        """Return the predictions of this (outputs, rows) linear predictor."""
        match self:
            case Link.LOGIT:
                return expit(predictor)
            case Link.SOFTMAX:
                return softmax(predictor, axis=0)
            case Link.CLOGLOG:
                return -np.expm1(-np.exp(np.minimum(predictor, 10.0)))
        return predictor


class Scaling(NamedTuple):
    """The linear predictor is `weights @ raw + offsets`, for an estimator's raw output."""

    weights: Floats
    offsets: Floats

    def apply(self, raw: Floats) -> Floats:
        return self.weights @ raw + self.offsets[:, None]
