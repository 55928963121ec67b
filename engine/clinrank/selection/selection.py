"""A fitted selection: all that is needed to reduce a new table, as JSON."""

import numpy as np
from pydantic import BaseModel

from clinrank.core.privacy import public_levels
from clinrank.core.table import Table
from clinrank.ingest.preparation import Preparation
from clinrank.loading.dataset import ColumnRecipe, Dataset
from clinrank.selection.drift import ColumnSummary, summarise
from clinrank.stats.design import Projection


class Selection(BaseModel):
    selected: list[str]
    # The columns that are passed on as they are: the selected ones, unless components replace them.
    columns: list[str]
    projection: Projection | None = None
    preparation: Preparation = Preparation()
    # How each input was typed, for reading it from another file.
    recipes: dict[str, ColumnRecipe] = {}
    # What each input looked like. A selection stored by the first release has none.
    summaries: dict[str, ColumnSummary] = {}

    @property
    def inputs(self) -> list[str]:
        terms = self.projection.terms if self.projection else []
        return list(dict.fromkeys([*self.columns, *(term.column for term in terms)]))

    @property
    def outputs(self) -> list[str]:
        return self.columns + (self.projection.names if self.projection else [])

    def reading(self, dataset: Dataset) -> "Selection":
        """A copy that knows how to type its inputs.

        It outlives the table, so it forgets each rare level that has no weight or rule of its own.
        """
        terms = self.projection.terms if self.projection else []
        weighted = {(term.column, term.level) for term in terms}
        recipes = {name: dataset.recipes[name] for name in self.inputs}
        for name, recipe in recipes.items():
            if recipe.levels:
                known = {
                    *public_levels(dataset.table, dataset.outcome, dataset.table.position[name]),
                    *self.preparation.kept_levels.get(name, []),
                    self.preparation.fills.get(name),
                }
                kept = (one for one in recipe.levels if one in known or (name, one) in weighted)
                recipes[name] = recipe.but(levels=tuple(kept))
        inputs = dataset.table.select(dataset.table.position[name] for name in self.inputs)
        summaries = {
            column.name: summarise(column, values, dataset.outcome)
            for column, values in zip(inputs.columns, inputs.values, strict=True)
            if not recipes[column.name].date
        }
        return self.model_copy(update={"recipes": recipes, "summaries": summaries})

    def apply(self, table: Table) -> Table:
        """The reduced table, from one that has the inputs, neither pooled nor filled."""
        inputs = table.select(table.position[name] for name in self.inputs)
        prepared = self.preparation.apply(inputs)
        if self.projection is None:
            return prepared
        derived, passed = self.projection.apply(prepared), len(self.columns)
        return Table(
            (*prepared.columns[:passed], *derived.columns),
            np.concatenate([prepared.values[:passed], derived.values]),
        )
