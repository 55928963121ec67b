"""Opens the store for a command, and puts a mistake in the settings into plain words."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from clinrank.core.errors import InputError

if TYPE_CHECKING:
    from clinrank_store.store import Store


@contextmanager
def opened_store() -> Iterator["Store"]:
    from pydantic import ValidationError
    from sqlalchemy.exc import ArgumentError

    from clinrank.core.limits import Limits
    from clinrank_store.settings import Settings
    from clinrank_store.store import open_store

    os.umask(0o077)
    try:
        Limits()  # the engine reads these with each job, which would be too late to complain
        settings = Settings()
        if settings.broker_url:
            from clinrank_workers.broker import redis_options

            redis_options(settings.broker_url)
        store = open_store(settings)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        detail = f"CLINRANK_{str(error['loc'][0]).upper()} is not valid. {error['msg']}."
        raise InputError("invalid_setting", detail) from None
    except InputError:
        raise
    except (ArgumentError, ValueError):
        raise InputError("invalid_setting", "CLINRANK_DATABASE_URL is not a valid URL.") from None
    except OSError as error:
        raise InputError("invalid_setting", f"Cannot use a file or folder: {error}") from None
    with closing(store):
        yield store
