"""Serves the application with uvicorn."""

import gc
import logging
import shlex
import socket
from pathlib import Path
from types import FrameType

import uvicorn

from clinrank.core.errors import InputError
from clinrank_service.app import create_app
from clinrank_store import keys
from clinrank_store.store import Store

_EXAMPLE = Path("examples/readmissions.csv")


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # Requests that wait get their answer now, instead of being cut off.
        if service := getattr(self.config.app.state, "service", None):  # type: ignore[union-attr]
            service.endings.closing = True
        super().handle_exit(sig, frame)


def serve(store: Store, host: str, port: int) -> None:
    settings = store.settings
    config = uvicorn.Config(
        create_app(store),
        log_config=None,
        access_log=False,
        server_header=False,
        lifespan="on",
        ws="none",
        # The other parser, httptools, drops a body sent with `Upgrade: h2c`, as Java's client does.
        http="h11",
        root_path=settings.root_path,
        timeout_keep_alive=75,  # longer than a proxy's usual 60 s, so that it closes first
        timeout_graceful_shutdown=3,
        ssl_certfile=settings.tls_cert,
        ssl_keyfile=settings.tls_key,
    )
    try:
        if settings.tls_key and not settings.tls_cert:
            raise FileNotFoundError
        config.load()
    except OSError:
        detail = "CLINRANK_TLS_CERT and CLINRANK_TLS_KEY must name a PEM certificate and its key."
        raise InputError("invalid_tls", detail) from None
    listener = _listen(host, port)
    _greet(store, "https" if settings.tls_cert else "http", host, listener.getsockname()[1])
    logging.getLogger("uvicorn.error").addFilter(_is_not_about_an_upgrade)
    gc.freeze()  # a full collection over all the imported modules would stall every request
    _Server(config).run([listener])


def _is_not_about_an_upgrade(record: logging.LogRecord) -> bool:
    """Declining an upgrade is in order, and would log two warnings for each request from Java."""
    return "upgrade" not in record.funcName


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        detail = f"Cannot listen on {host}, port {port}: {error.strerror}."
        raise InputError("cannot_listen", detail) from None


def _greet(store: Store, scheme: str, host: str, port: int) -> None:
    key_file = store.settings.data_dir / "api-key"
    if store.settings.api_key:
        key = "$CLINRANK_API_KEY"
    else:
        keys.create_first(store, key_file)
        key = f"$(cat {shlex.quote(str(key_file))})" if key_file.exists() else "$KEY"
    url = f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}"
    table, target = (_EXAMPLE, "readmit_30d") if _EXAMPLE.exists() else ("TABLE.csv", "COLUMN")
    print(
        f"clinrank is at {url} (API docs at {url}/docs). Try:\n"
        f"  curl -H \"Authorization: Bearer {key}\" -H 'Prefer: wait=60'"
        f" -F file=@{table} -F target={target} {url}/rank",
        flush=True,
    )
