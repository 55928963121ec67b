"""A fitted job, as JSON: all that is needed to reduce a new table and to score its patients."""

import json
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel, ValidationError

from clinrank.core.errors import InputError
from clinrank.core.privacy import public_levels
from clinrank.core.table import Table
from clinrank.ingest.preparation import Preparation
from clinrank.ingest.recipe import ColumnRecipe
from clinrank.ingest.target import OutcomeRecipe
from clinrank.loading.dataset import Dataset
from clinrank.methods.projection import Projection
from clinrank.models.stored import StoredModel
from clinrank.screening.summary import ColumnSummary, summarise_columns
from clinrank.selection.panel.model import PanelModel

# Raise this when an earlier release would apply the stored form wrongly. Old forms must still open.
VERSION = 2


class Selection(BaseModel):
    """What a ranking or an evaluation leaves for later tables. It holds no patient's row."""

    # The first release wrote no version, no summaries and no model.
    version: int = 1
    selected: list[str]
    # The columns that are passed on as they are: the selected ones, unless components replace them.
    columns: list[str]
    projection: Projection | None = None
    preparation: Preparation = Preparation()
    # A ranking's model, which reads columns that are neither pooled nor filled.
    panel: PanelModel | None = None
    # An evaluation's chosen model, which reads what `apply` returns.
    model: StoredModel | None = None
    # How each column was typed, and what it looked like.
    recipes: dict[str, ColumnRecipe] = {}
    summaries: dict[str, ColumnSummary] = {}
    # The columns that were sparse flags, which every output then holds as bytes and not as floats.
    flags: list[str] = []
    # With a model: how to find the outcome in another table, to validate the model there.
    outcome: OutcomeRecipe | None = None

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """Open a saved job, raising an `InputError` if the file is anything else."""
        try:
            stored = json.loads(Path(path).read_bytes())
            if isinstance(stored, dict) and stored.get("version", 1) in range(VERSION + 1, 1000):
                detail = "That model was saved by a later release of clinrank. Upgrade to use it."
                raise InputError("later_model", detail)
            selection = cls.model_validate(stored)
        except OSError as error:
            raise InputError("invalid_model", f"The model cannot be read: {error}.") from None
        except (json.JSONDecodeError, UnicodeDecodeError, ValidationError):
            selection = None
        if selection is None or not selection.recipes.keys() >= set(selection.inputs):
            detail = (
                "That file is not a fitted job. Make one with `save` when ranking or evaluating."
            )
            raise InputError("invalid_model", detail)
        return selection

    @property
    def inputs(self) -> list[str]:
        """The columns that `apply` needs."""
        terms = self.projection.terms if self.projection else []
        return list(dict.fromkeys([*self.columns, *(term.column for term in terms)]))

    @property
    def outputs(self) -> list[str]:
        """The columns that `apply` returns."""
        return self.columns + (self.projection.names if self.projection else [])

    @property
    def predictors(self) -> list[str]:
        """The columns that the model needs, with any that it was adjusted for."""
        if self.model is not None:
            return list(dict.fromkeys([*self.inputs, *self.model.covariates]))
        return self.panel.inputs if self.panel else []

    def reading(self, dataset: Dataset) -> Self:
        """Return a copy that knows how to type and check its columns in another table.

        It outlives the table, so it forgets each rare level that has no weight or rule of its own.
        """
        terms = self.projection.terms if self.projection else []
        weighted = {(term.column, term.level) for term in terms}
        outcome, recipes = dataset.outcome, {}
        summaries: dict[str, ColumnSummary] = {}
        for name in dict.fromkeys([*self.inputs, *self.predictors]):
            table = dataset.table if name in dataset.table.position else dataset.covariates
            assert table is not None
            position, recipe = table.position[name], dataset.recipes[name]
            if recipe.levels:
                known = {
                    *public_levels(table, outcome, position),
                    *self.preparation.kept_levels.get(name, []),
                    self.preparation.fills.get(name),
                }
                kept = (one for one in recipe.levels if one in known or (name, one) in weighted)
                recipe = recipe.model_copy(update={"levels": tuple(kept)})
            recipes[name] = recipe
        for table in filter(None, (dataset.table, dataset.covariates)):
            # Dates move on as time passes, so no summary of them would hold.
            steady = [name for name in recipes if name in table.position and not recipes[name].date]
            summaries |= summarise_columns(table, outcome, map(table.position.__getitem__, steady))
        # A new table is checked with its incomplete rows.
        for name in summaries.keys() & dataset.missing_as_read.keys():
            summaries[name] = summaries[name].with_missing(dataset.missing_as_read[name])
        flags = [
            name for name in self.columns if dataset.table.sparse[dataset.table.position[name]]
        ]
        fields = {"version": VERSION, "flags": flags, "recipes": recipes, "summaries": summaries}
        modelled = dataset.outcome_recipe if self.model or self.panel else None
        return self.model_copy(update={**fields, "outcome": modelled})

    def apply(self, table: Table) -> Table:
        """Return the reduced table, from one that has the inputs, neither pooled nor filled."""
        inputs = table.select(table.position[name] for name in self.inputs)
        prepared = self.preparation.apply(inputs)
        if self.projection is None:
            return prepared
        passed, derived = prepared.select(range(len(self.columns))), self.projection.apply(prepared)
        sparse = np.append(passed.sparse, derived.sparse) if passed.flags is not None else None
        dense = np.concatenate([passed.dense, derived.dense])
        return Table((*passed.columns, *derived.columns), dense, passed.flags, sparse)
