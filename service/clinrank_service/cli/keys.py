"""`clinrank keys`."""

from datetime import UTC, datetime
from typing import Annotated, Literal

import typer

from clinrank_service.cli.opening import opened_store

app = typer.Typer(help="Create, list, rotate and revoke API keys.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="What the key is for, such as nightly-etl.")]
NameOrId = Annotated[str, typer.Argument(help="The key's name or id, as `list` shows them.")]
Tenant = Annotated[str, typer.Option(help="Keys of one tenant share its jobs and datasets.")]
RoleName = Annotated[
    Literal["full", "analyst", "reader"],
    typer.Option(
        help="`analyst` submits jobs and reads results, but gets no patient rows and deletes"
        " nothing. `reader` only reads results."
    ),
]
Among = Annotated[str | None, typer.Option(help="Needed if several tenants use the name.")]


@app.command()
def create(name: Name, tenant: Tenant = "default", role: RoleName = "full") -> None:
    """Print a new key. It is shown only this once."""
    from clinrank_store import keys, tables

    with opened_store() as store:
        print(keys.create(store, name, tenant, tables.Role(role)))


@app.command("list")
def list_keys() -> None:
    """List the keys, without their secrets."""
    from clinrank_store import keys

    lines = [("ID", "TENANT", "NAME", "ROLE", "CREATED", "STATE")]
    with opened_store() as store:
        for key in keys.listed(store):
            ending = "works until" if key.live else "revoked"
            state = "active" if key.ends_at is None else f"{ending} {_time(key.ends_at)}"
            lines.append((key.id, key.tenant, key.name, key.role, _time(key.created_at), state))
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


@app.command()
def rotate(
    key: NameOrId,
    tenant: Among = None,
    grace_hours: Annotated[
        float, typer.Option(min=0, max=8760, help="How long the old key still works.")
    ] = 24,
) -> None:
    """Print a new key that replaces this one."""
    from clinrank_store import keys

    with opened_store() as store:
        print(keys.rotate(store, key, tenant, grace_hours * 3600))


@app.command()
def revoke(key: NameOrId, tenant: Among = None) -> None:
    """Stop a key from working, at once and on every replica."""
    from clinrank_store import keys

    with opened_store() as store:
        keys.revoke(store, key, tenant)


def _time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%MZ}"
