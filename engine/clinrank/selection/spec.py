"""The fields of a spec that say how features are ranked and chosen."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, create_model, model_validator

from clinrank.core.errors import InputError, unknown
from clinrank.core.schema import Spec
from clinrank.ingest.spec import Names, TableSpec
from clinrank.methods import RANKERS
from clinrank.selection.cutoffs.registry import parse_cutoff

DEFAULT_METHODS = ["auto"]


def _registered(name: str) -> str:
    if name not in RANKERS:
        raise unknown("method", name, RANKERS)
    return name


def _valid_cutoff(text: str) -> str:
    parse_cutoff(text)
    return text


def _count_as_text(given: Any) -> Any:
    return str(given) if isinstance(given, int) else given


MethodName = Annotated[
    str, AfterValidator(_registered), Field(json_schema_extra={"enum": [*sorted(RANKERS)]})
]
MethodNames = Annotated[
    list[MethodName],
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
    Field(min_length=1),
    AfterValidator(lambda names: list(dict.fromkeys(names))),
]
CutoffText = Annotated[str, BeforeValidator(_count_as_text), AfterValidator(_valid_cutoff)]

if TYPE_CHECKING:
    MethodOptions = Spec
else:
    MethodOptions = create_model(
        "MethodOptions",
        __base__=Spec,
        __doc__="Options by method name.",
        **{
            name: (method.options | None, Field(None, exclude_if=lambda given: given is None))
            for name, method in sorted(RANKERS.items())
            if method.options
        },
    )


class SelectionSpec(TableSpec):
    methods: MethodNames = DEFAULT_METHODS
    """Several methods give a consensus order."""
    options: MethodOptions = MethodOptions()
    """Options by method name, as in `{"forest": {"trees": 100}}`."""
    keep: Names = []
    """Columns to select whatever their rank."""
    balance: Literal["none", "downsample"] = "none"
    """Rank on equal classes. Risk ratios and other effects still use all rows."""
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    """The seed of every random draw."""

    @model_validator(mode="after")
    def _keep_only_features(self) -> Self:
        not_ranked = set(self.reserved_columns())
        for name in self.keep:
            if name in not_ranked:
                detail = f"The column {name!r} is not a feature in this job, so it cannot be kept."
                raise InputError("invalid_spec", detail)
        return self

    def options_for(self, method: str) -> Spec | None:
        return getattr(self.options, method, None)

    def named_columns(self) -> list[str]:
        return super().named_columns() + self.keep

    def protected_columns(self) -> list[str]:
        return super().protected_columns() + self.keep


class RankSpec(SelectionSpec):
    cutoff: CutoffText = "auto"
    """Which features are selected. Under the default method, `auto` is the panel, `core` its core,
    and `fdr` every associated column. Also `all`, `5`, `40%`, `log2`, `>=0.2`, `mean`, `elbow`."""
    bootstraps: Annotated[int, Field(ge=0, le=1000)] | None = None
    """Half-samples for stability; 0 for none. By default up to 30, where that is cheap."""
    describe: Annotated[int, Field(ge=0)] | None = None
    """How many top features get an effect and a shape. By default, as many as is cheap."""
