"""`clinrank worker`: Celery's threads supervise, and child processes compute."""

import logging
from contextlib import closing
from typing import Any

from celery import bootsteps, signals

from clinrank_store.store import Store
from clinrank_workers.broker import TASK, Broker, celery_app
from clinrank_workers.reaper import Reaper
from clinrank_workers.worker import Worker

log = logging.getLogger(__name__)

_NUDGE_SECONDS = 0.05


class _Nudge(bootsteps.StartStopStep):
    """A thread that ends a task does not wake Celery's loop, which would sleep on for a second."""

    _timer: Any = None

    def start(self, consumer: Any) -> None:
        self._timer = consumer.timer.call_repeatedly(_NUDGE_SECONDS, lambda: None)

    def stop(self, consumer: Any) -> None:
        if self._timer:
            self._timer.cancel()


def run(store: Store, url: str) -> int:
    """Work until SIGTERM or Ctrl-C, and give the exit code."""
    broker = Broker(url, store.installation)
    app = celery_app(url, store.installation, socket_timeout=5, socket_connect_timeout=5)
    app.conf.update(
        # Acknowledge early and fetch nothing ahead: leases, not redelivery, recover a job.
        worker_prefetch_multiplier=1,
        worker_disable_prefetch=True,
        worker_enable_remote_control=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
    )
    app.steps["consumer"].add(_Nudge)
    with closing(Worker(store, broker.announce, broker.ended)) as worker:

        @app.task(name=TASK, shared=False)
        def drain(job_id: str) -> None:
            worker.drain()

        @signals.setup_logging.connect
        def keep_our_logging(**_: Any) -> None:
            """Celery leaves logging alone when this signal has a receiver."""

        @signals.worker_ready.connect
        def ready(**_: Any) -> None:
            log.info("worker ready", extra={"jobs": worker.capacity.jobs})

        @signals.worker_shutting_down.connect
        def shutting_down(**_: Any) -> None:
            worker.begin_shutdown()

        Reaper(worker).start()
        celery = app.Worker(
            pool_cls="threads",
            concurrency=worker.capacity.jobs,
            quiet=True,
            redirect_stdouts=False,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        celery.start()
        return celery.exitcode or 0
