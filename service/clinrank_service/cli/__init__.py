"""The `clinrank` command. Commands import what they need when they run, so --help is quick."""

import sys

import typer

from clinrank.core.errors import InputError
from clinrank_service.cli import keys, local, operate
from clinrank_store.errors import StoreError, Unavailable

app = typer.Typer(
    help="Rank the columns of a clinical table, on this machine or as a service.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(local.app)
app.add_typer(operate.app)
app.add_typer(keys.app, name="keys")


def main() -> None:
    """Exits with 2 for a mistake in the command or its input, and 1 for any other failure."""
    try:
        app()
    except (InputError, StoreError) as error:
        reason = error.reason if isinstance(error, Unavailable) else ""
        print(f"Error: {error.detail} {reason}".rstrip(), file=sys.stderr)
        sys.exit(1 if error.code.endswith(("_unavailable", "_full")) else 2)
