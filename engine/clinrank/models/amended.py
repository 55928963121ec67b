"""scikit-learn's classifiers, each amended where it fails or is slow on patient tables."""

from typing import Self

import numpy as np
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms

from clinrank.core.arrays import Floats, Ints

_ROWS_AT_ONCE = 32


class NaiveBayes(GaussianNB):
    """A term that is constant in a class takes the variance pooled over the classes.

    With no variance, a rare flag or level that a small class lacks would outvote all other terms.
    """

    def fit(self, train: Floats, y: Ints) -> Self:
        super().fit(train, y)
        constant = self.var_ < 2 * self.epsilon_
        np.copyto(self.var_, self.class_prior_ @ self.var_, where=constant)
        return self


class RadialSVM(SVC):
    """Two classes' margins as matrix products, where libsvm takes one pair of rows at a time."""

    def decision_function(self, rows: Floats) -> Floats:
        if len(self.classes_) > 2:
            return super().decision_function(rows)
        # Equal rows must tie, however a product rounds.
        distinct, place = np.unique(rows, axis=0, return_inverse=True)
        vectors, margins = self.support_vectors_, np.empty(len(distinct))
        # The product of these is minus gamma times the squared distance.
        left = np.c_[2 * distinct, -row_norms(distinct, squared=True), np.ones(len(distinct))]
        right = np.c_[vectors, np.ones(len(vectors)), -row_norms(vectors, squared=True)]
        right *= self._gamma
        for some in gen_batches(len(distinct), _ROWS_AT_ONCE):
            margins[some] = np.exp(left[some] @ right.T) @ self.dual_coef_[0]
        return margins[place] + self.intercept_
