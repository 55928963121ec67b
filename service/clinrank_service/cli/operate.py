"""Commands that run and look after the service."""

import json
from datetime import UTC, datetime
from typing import Annotated

import typer

from clinrank.core.errors import InputError
from clinrank_service.cli.opening import opened_store
from clinrank_store.errors import Unavailable

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
) -> None:
    """Serve the API. Without CLINRANK_BROKER_URL it also runs the jobs."""
    from clinrank_workers import logs

    logs.configure()
    with opened_store() as store:
        from clinrank_service import server

        server.serve(store, host, port)


@app.command()
def worker() -> None:
    """Run jobs as a Celery worker, with the same settings as the API."""
    from clinrank_workers import celery_worker, logs

    logs.configure()
    with opened_store() as store:
        if store.settings.broker_url is None:
            detail = "Set CLINRANK_BROKER_URL. Without one, `clinrank serve` runs the jobs itself."
            raise InputError("no_broker", detail)
        raise typer.Exit(celery_worker.run(store, store.settings.broker_url))


@app.command()
def migrate() -> None:
    """Bring the database's schema up to date, as `serve` and `worker` also do."""
    with opened_store():
        print("The schema is up to date.")


@app.command()
def check() -> None:
    """Check the settings, and that the database, storage and broker can be reached."""
    from clinrank_workers.broker import Broker

    with opened_store() as store:
        store.files.check()
        url = store.settings.broker_url
        if url and not Broker(url, store.installation).is_ready():
            raise Unavailable("broker")
        print("All is in order.")


@app.command()
def audit(
    tenant: Annotated[str | None, typer.Option(help="Only this tenant's entries.")] = None,
    subject: Annotated[str | None, typer.Option(help="Only this job, dataset or key id.")] = None,
    since: Annotated[datetime | None, typer.Option(help="From this time, in UTC.")] = None,
) -> None:
    """Print the audit trail as JSON lines, oldest first."""
    from clinrank_store.audit import entries

    start = since.replace(tzinfo=UTC).timestamp() if since else 0
    with opened_store() as store:
        for entry in entries(store, tenant=tenant, subject=subject, since=start):
            at = datetime.fromtimestamp(entry.at, UTC).isoformat(timespec="milliseconds")
            print(json.dumps(entry._asdict() | {"at": at}))
