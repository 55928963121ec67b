"""Feature selection as a step of a scikit-learn Pipeline."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_consistent_length, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from clinrank.core import threads
from clinrank.core.limits import Limits
from clinrank.loading.dataset import load
from clinrank.selection.fitting import rank_by_spec, require_suitable
from clinrank.selection.spec import RankSpec
from clinrank.selection.transforming import TransformSpec, reduced

_TARGET, _GROUP = "(outcome)", "(patient)"


class Selector(TransformerMixin, BaseEstimator):
    """Keeps the features that `clinrank.rank` would select.

    `methods` and `cutoff` are the spec's fields of those names, and `spec` is a dict of any
    others. A data frame may hold text and gaps, and comes out as a data frame.
    """

    def __init__(
        self, methods: Any = "auto", cutoff: Any = "auto", spec: dict[str, Any] | None = None
    ) -> None:
        self.methods = methods
        self.cutoff = cutoff
        self.spec = spec

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` gives each row's patient."""
        frame = self._frame(X, reset=True)
        if y is None:
            raise ValueError("Selector requires y to be passed, but the target y is None.")
        check_consistent_length(frame, y, groups)
        fields = {"methods": self.methods, "cutoff": self.cutoff, "target": _TARGET}
        added = {_TARGET: column_or_1d(y, warn=True)}
        if groups is not None:
            fields["group"], added[_GROUP] = _GROUP, column_or_1d(groups)
        spec = RankSpec.parse((self.spec or {}) | fields)
        limits = Limits()
        with threads.using(limits.threads):
            dataset = load(frame.assign(**added), spec, limits)
            require_suitable(dataset.table, dataset.outcome, spec, limits)
            ranking = rank_by_spec(dataset.table, dataset.outcome, spec)
            self.selection_ = ranking.select(spec.cutoff).reading(dataset)
        self.set_aside_ = dataset.report.set_aside
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        frame = self._frame(X, reset=False)
        if self.selection_.outputs:
            output = reduced(frame, self.selection_, TransformSpec())[0].to_pandas()
        else:
            output = pd.DataFrame(index=frame.index)
        output.index = frame.index
        return output if isinstance(X, pd.DataFrame) else output.to_numpy()

    def get_support(self, indices: bool = False) -> np.ndarray:
        """Which input columns are selected, as a mask or as their positions."""
        check_is_fitted(self)
        mask = np.isin(self._input_names(), self.selection_.selected)
        return np.flatnonzero(mask) if indices else mask

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """In rank order, as the output's columns are."""
        check_is_fitted(self)
        own = self._input_names()
        given = own if input_features is None else list(input_features)
        if len(given) != len(own):
            raise ValueError(f"input_features should have length equal to {len(own)}.")
        if hasattr(self, "feature_names_in_") and given != own:
            raise ValueError("input_features is not equal to feature_names_in_.")
        renamed = dict(zip(own, given, strict=True))
        return np.array([renamed.get(name, name) for name in self.selection_.outputs], object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, reset=reset, skip_check_array=True)
            return X.set_axis(self._input_names(), axis="columns")
        rows = 2 if reset else 1
        array = validate_data(
            self, X, reset=reset, ensure_all_finite="allow-nan", ensure_min_samples=rows
        )
        return pd.DataFrame(array, columns=self._input_names(), dtype=np.float64)

    def _input_names(self) -> list[str]:
        if hasattr(self, "feature_names_in_"):
            return list(self.feature_names_in_)
        return [f"x{position}" for position in range(self.n_features_in_)]
