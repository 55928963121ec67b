"""Tables that are uploaded once and used in many jobs."""

from anyio import to_thread
from fastapi import APIRouter, Response

from clinrank.core.errors import InputError, unknown
from clinrank_service import bodies, downloads, forms
from clinrank_service.context import Analyst, DatasetId, FullAccess
from clinrank_service.filters import PagingQuery
from clinrank_service.problems import documented
from clinrank_service.request_schemas import DATASET_BODY
from clinrank_service.views import Dataset, DatasetPage
from clinrank_store import audit, datasets

router = APIRouter(prefix="/datasets", tags=["datasets"])

_BYTES = "application/octet-stream"


@router.post(
    "",
    status_code=201,
    responses=documented(400, 408, 413, 415, 422, 507),
    openapi_extra=DATASET_BODY,
)
async def create_dataset(call: Analyst, response: Response) -> Dataset:
    """It stays until it is deleted, or until a retention period that the operator set."""
    bodies.content_type(call.request, bodies.FORM)
    async with forms.read_form(call.request, call.store.settings) as form:
        for field in form.keys() - {"file"}:
            raise unknown("field", field, ["file"])
        file = forms.table_of(form)
        if file is None:
            raise InputError("missing_field", "The field 'file' is required.")
        arguments = call.store, call.actor, file.file_name or "table", file.content, file.size
        dataset = await to_thread.run_sync(datasets.create, *arguments, limiter=call.upload_threads)
    call.request.state.logged["dataset_id"] = dataset.id
    response.headers["Location"] = f"{call.root_path}/datasets/{dataset.id}"
    return Dataset.model_validate(dataset)


@router.get("", responses=documented(422))
def list_datasets(call: Analyst, query: PagingQuery) -> DatasetPage:
    """Newest first."""
    query.require_only_known(call.request)
    rows, next_cursor = datasets.page(call.store, call.tenant, query.cursor, query.limit)
    return DatasetPage(items=list(map(Dataset.model_validate, rows)), next_cursor=next_cursor)


@router.get("/{dataset_id}", responses=documented(404))
def get_dataset(call: Analyst, dataset_id: DatasetId) -> Dataset:
    return Dataset.model_validate(datasets.get(call.store, call.tenant, dataset_id))


@router.get(
    "/{dataset_id}/file",
    response_class=Response,
    responses=downloads.documented(_BYTES) | documented(404),
)
def get_dataset_file(call: FullAccess, dataset_id: DatasetId) -> Response:
    """The bytes as they were uploaded."""
    dataset = datasets.get(call.store, call.tenant, dataset_id)
    audit.record_read(call.store, call.actor, "dataset.read_file", dataset_id)
    return downloads.stored(call, dataset.file, dataset.name, _BYTES)


@router.delete("/{dataset_id}", status_code=204, responses=documented(404, 409))
def delete_dataset(call: FullAccess, dataset_id: DatasetId) -> None:
    """Refused while a queued or running job uses it."""
    datasets.erase(call.store, call.actor, dataset_id)
