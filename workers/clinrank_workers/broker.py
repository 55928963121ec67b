"""Redis, through Celery. It carries only job ids, and may lose them."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from celery import Celery
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from clinrank_workers.worker import Notify

log = logging.getLogger(__name__)

TASK = "clinrank.drain"
_TIMEOUTS = {"socket_timeout": 1, "socket_connect_timeout": 1}
_REST_SECONDS = 3


def celery_app(url: str, installation: str, **transport_options: object) -> Celery:
    if url.startswith("rediss://") and "ssl_cert_reqs=" not in url:
        url += ("&" if "?" in url else "?") + "ssl_cert_reqs=required"  # kombu would trust anyone
    app = Celery("clinrank", broker=url, set_as_current=False)
    app.conf.update(
        task_default_queue=f"clinrank-{installation}",
        task_ignore_result=True,
        task_publish_retry=False,
        broker_transport_options=transport_options,
    )
    return app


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
