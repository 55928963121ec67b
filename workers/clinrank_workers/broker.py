"""Redis, through Celery. It carries only job ids, and may lose them."""

import logging
import os
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlsplit

from celery import Celery
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry

from clinrank.core.errors import InputError
from clinrank_workers.worker import Notify

log = logging.getLogger(__name__)

TASK = "clinrank.drain"
_TIMEOUTS = {"socket_timeout": 1, "socket_connect_timeout": 1}
_REST_SECONDS = 3

_ADDRESS = ("host", "port", "db", "username", "password", "connection_class")
_TRANSPORT = (
    "client_name",
    "health_check_interval",
    "max_connections",
    "retry_on_timeout",
    "socket_connect_timeout",
    "socket_keepalive",
    "socket_timeout",
)
_TLS = (
    "ssl_ca_certs",
    "ssl_ca_path",
    "ssl_cert_reqs",
    "ssl_certfile",
    "ssl_check_hostname",
    "ssl_ciphers",
    "ssl_keyfile",
    "ssl_password",
)


def redis_options(url: str) -> dict[str, Any]:
    """Return the URL's address and options. Celery's parser differs, so it never sees the URL."""
    try:
        options = parse_url(url)
    except ValueError:
        raise InputError("invalid_setting", "CLINRANK_BROKER_URL is not a valid URL.") from None
    for name in options.keys() - {*_ADDRESS, *_TRANSPORT, *(_TLS if _has_tls(url) else ())}:
        detail = f"CLINRANK_BROKER_URL has the option {name!r}, which cannot be used here."
        raise InputError("invalid_setting", detail)
    return options


def celery_app(url: str, installation: str, **transport_defaults: object) -> Celery:
    # Celery would let these variables, meant for another program, override the URL given here.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    options = redis_options(url)
    user, password = (quote(options.get(name, ""), safe="") for name in ("username", "password"))
    address = urlsplit(url).netloc.rpartition("@")[2]
    app = Celery("clinrank", set_as_current=False)
    app.conf.update(
        broker_url=f"redis://{user}:{password}@{address}/{options.get('db', 0)}",
        broker_transport_options=transport_defaults | _only(options, _TRANSPORT),
        task_default_queue=f"clinrank-{installation}",
        task_ignore_result=True,
        task_publish_retry=False,
    )
    if _has_tls(url):
        app.conf.broker_use_ssl = {"ssl_cert_reqs": "required"} | _only(options, _TLS)
    return app


def _has_tls(url: str) -> bool:
    return url.startswith("rediss://")


def _only(options: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in names}


class Broker:
    name = "broker"

    def __init__(self, url: str, installation: str) -> None:
        self._celery = celery_app(url, installation, max_retries=0, **_TIMEOUTS)
        self._redis = Redis.from_url(
            url, retry=Retry(NoBackoff(), 0), decode_responses=True, **_TIMEOUTS
        )
        self._endings = f"clinrank-{installation}-ended"
        self._resting_until = 0.0
        self._closed = threading.Event()

    def announce(self, job_id: str) -> None:
        self._try(lambda: self._celery.send_task(TASK, [job_id], ignore_result=True), job_id)

    def ended(self, job_id: str) -> None:
        self._try(lambda: self._redis.publish(self._endings, job_id), job_id)

    def listen(self, ended: Notify) -> None:
        threading.Thread(target=self._listen, args=(ended,), name="endings", daemon=True).start()

    def is_ready(self) -> bool:
        try:
            return bool(self._redis.ping())
        except RedisError:
            return False

    def close(self) -> None:
        self._closed.set()

    def _try(self, send: Callable[[], object], job_id: str) -> None:
        """After a failure, rest: a frozen broker must not cost every request its timeout."""
        if time.monotonic() < self._resting_until:
            return
        try:
            send()
        except Exception as error:
            self._resting_until = time.monotonic() + _REST_SECONDS
            log.warning(
                "broker unavailable", extra={"job_id": job_id, "type": type(error).__name__}
            )

    def _listen(self, ended: Notify) -> None:
        while not self._closed.is_set():
            with suppress(RedisError), self._redis.pubsub(ignore_subscribe_messages=True) as news:
                news.subscribe(self._endings)
                while not self._closed.is_set():
                    if message := news.get_message(timeout=1):
                        ended(message["data"])
            self._closed.wait(1)
