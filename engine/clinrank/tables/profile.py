"""A dry run: how each column was read, what would be set aside, and the correlations."""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from clinrank.schema import Result
from clinrank.tables.dataset import Source, load
from clinrank.tables.result import TableFacts
from clinrank.tables.spec import ProfileSpec, TableSpec

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["ColumnProfile", "Correlation", "ProfileResult", "ProfileSpec", "profile_with"]


class ColumnProfile(Result):
    name: str
    kind: Literal["numeric", "categorical", "date"]
    role: Literal["feature", "target", "time", "group", "covariate", "excluded", "set_aside"]
    reason: str | None = None
    """Why it would be set aside."""
    missing: float
    """The share of the rows used that have no value."""
    distinct: int | None = None
    levels: dict[str, int] | None = None
    """The rows of each of a feature's commonest levels that at least 5 patients share."""
    outcome_correlation: float | None = None
    """Pearson's r, or for more than two levels or classes its unsigned counterpart."""
    notes: list[str] = Field(default_factory=list)
    """What was merged, converted or read as missing."""


class Correlation(Result):
    """Between two features, over the rows that have both."""

    first: str
    second: str
    value: float


class ProfileResult(TableFacts):
    kind: Literal["profile"] = "profile"
    columns: list[ColumnProfile]
    correlations: list[Correlation]
    """The strongest first."""

    def to_frame(self) -> "pd.DataFrame":
        """One row for each column."""
        import pandas as pd

        return pd.DataFrame(column.model_dump(exclude={"levels"}) for column in self.columns)


def profile(source: Source, target: str | None = None, **spec: Any) -> ProfileResult:
    return profile_with(source, ProfileSpec.parse({"target": target, **spec}))


def profile_with(source: Source, spec: ProfileSpec) -> ProfileResult:
    dataset = load(source, TableSpec.parse(spec.model_dump()))
    columns = [
        ColumnProfile(
            name=column.name, kind=column.kind.value, role="feature", missing=(v != v).mean()
        )
        for column, v in zip(dataset.table.columns, dataset.table.values, strict=True)
    ]
    return ProfileResult(**dict(dataset.report), columns=columns, correlations=[])
