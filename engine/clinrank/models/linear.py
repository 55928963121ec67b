"""Ridge-penalised linear models, fitted under several weightings of the rows at once.

`terms` is (terms, rows) and `weights` is (fits, rows). An answer is (fits, 1 + terms), with the
intercept first, and equals scikit-learn's `LogisticRegression()` or `Ridge()`.
"""

import numpy as np
from scipy.special import expit

from clinrank.arrays import Floats

_MOST_STEPS = 50
_LONGEST_STEP = 2.0
_CONVERGED = 1e-4  # Newton's method squares the error, so what is left is about 1e-8


def with_intercept(terms: Floats) -> Floats:
    return np.concatenate([np.ones((1, terms.shape[1])), terms])


def least_squares_weights(terms: Floats, y: Floats, weights: Floats) -> Floats:
    design = with_intercept(terms)
    return _solve(design, weights, (weights * y) @ design.T)


def logistic_weights(terms: Floats, y: Floats, weights: Floats) -> Floats:
    design = with_intercept(terms)
    fitted = np.zeros((len(weights), len(design)))
    for _ in range(_MOST_STEPS):
        risk = expit(fitted @ design)
        gradient = (weights * (y - risk)) @ design.T
        gradient[:, 1:] -= fitted[:, 1:]
        step = _solve(design, weights * risk * (1 - risk), gradient)
        length = np.abs(step).max(axis=1, keepdims=True)
        fitted += step / np.maximum(length / _LONGEST_STEP, 1)
        if length.max() < _CONVERGED:
            break
    return fitted


def _solve(design: Floats, weights: Floats, right: Floats) -> Floats:
    penalty = np.eye(len(design))
    penalty[0, 0] = 1e-10
    curvature = np.array([(design * row) @ design.T for row in weights]) + penalty
    return np.linalg.solve(curvature, right[..., None])[..., 0]
