"""What a method reports beside its scores."""

from clinrank.core.schema import Result

# The longest that any list here may be, so that a wide table does not give a huge result.
MOST_LISTED = 200


class Loading(Result):
    column: str
    level: str | None = None
    values: list[float]
    """The correlation with each of the components in `names`."""


class Components(Result):
    """Principal components or common factors of the standardised columns."""

    eigenvalues: list[float]
    """The correlation matrix's eigenvalues, largest first, for a scree plot. At most 200."""
    explained: list[float]
    """Each eigenvalue's share of the total variance."""
    ranked_by: int
    """How many components the ranking rests on."""
    names: list[str]
    """The components that the selection gives, or the first 20 of them."""
    shares: list[float]
    """The share of the total variance that each of `names` accounts for."""
    loadings: list[Loading]
    """The loadings of the best-ranked columns. At most 200."""


class Weight(Result):
    column: str
    level: str | None = None
    weight: float


class Compound(Result):
    """The weighted sum of the standardised columns that were not selected."""

    name: str
    columns: int
    """How many columns it holds."""
    weights: list[Weight]
    """Largest in size first. At most 200."""


class SubsetStep(Result):
    """The subset of one size: that of the step before, with `added` and without `removed`."""

    size: int
    added: list[str]
    removed: list[str]
    rss: float
    """The residual sum of squares of least squares on the outcome, which is 0/1 if binary."""
    r_squared: float
    adjusted_r_squared: float | None
    bic: float
    cp: float | None
    """Mallows' Cp. Null if the model with every column was not fitted or leaves no error."""


class Coefficient(Result):
    column: str
    level: str | None = None
    """Compared with the column's commonest level."""
    estimate: float
    """The change in the log odds, or in a continuous outcome, for one unit of the column."""
    standard_error: float


class Verdicts(Result):
    """Boruta's decisions. A column in neither list was rejected."""

    runs: int
    confirmed: list[str]
    tentative: list[str]


class Details(Result):
    """Each method fills in the parts that it has."""

    components: Components | None = None
    """From `pca` and `factor_analysis`."""
    compound: Compound | None = None
    """From `cwcf` and `fswcf`."""
    subsets: list[SubsetStep] | None = None
    """From `best_subset`, `forward` and `backward`. At most 200."""
    coefficients: list[Coefficient] | None = None
    """From `logistic`, for the best-ranked columns that have finite ones. At most 200."""
    penalty: float | None = None
    """From `lasso`: the penalty at which the coefficients were taken."""
    verdicts: Verdicts | None = None
    """From `boruta`."""
