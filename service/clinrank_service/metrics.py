"""Prometheus metrics. No label names a tenant, a job or a column."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

from prometheus_client import CollectorRegistry, Histogram, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from clinrank_store import totals
from clinrank_store.store import Store
from clinrank_store.tables import ACTIVE, Status


class Metrics(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store
        self._registry = CollectorRegistry()
        self._registry.register(self)
        self.requests = Histogram(
            "clinrank_request_seconds",
            "Time to answer, on this replica.",
            ["route", "status"],
            buckets=(0.005, 0.025, 0.1, 0.5, 2.5, 10, 60),
            registry=self._registry,
        )

    def render(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        yield from self._queue()
        yield from self._ended()

    def _queue(self) -> Iterator[Metric]:
        active = {row.status: row for row in totals.active(self._store)}
        depth = GaugeMetricFamily("clinrank_jobs", "Jobs that have not ended.", labels=["status"])
        for status in ACTIVE:
            depth.add_metric([status], active[status].jobs if status in active else 0)
        yield depth
        age = active[Status.QUEUED].age if Status.QUEUED in active else 0
        yield GaugeMetricFamily("clinrank_queue_age_seconds", "Age of the oldest queued job.", age)

    def _ended(self) -> Iterator[Metric]:
        edges = [*map(str, totals.BUCKET_SECONDS), "+Inf"]
        outcomes: defaultdict[tuple[str, str], int] = defaultdict(int)
        buckets: defaultdict[str, list[int]] = defaultdict(lambda: [0] * len(edges))
        seconds: defaultdict[str, float] = defaultdict(float)
        for row in totals.ended(self._store):
            outcomes[row.kind, row.outcome] += row.jobs
            buckets[row.kind][row.bucket] += row.jobs
            seconds[row.kind] += row.seconds

        ended = CounterMetricFamily(
            "clinrank_jobs_ended", "Jobs that have ended.", labels=["kind", "status", "code"]
        )
        for (kind, outcome), count in outcomes.items():
            failed = outcome not in (Status.SUCCEEDED, Status.CANCELLED)
            ended.add_metric(
                [kind, Status.FAILED, outcome] if failed else [kind, outcome, ""], count
            )
        yield ended
        durations = HistogramMetricFamily("clinrank_job_seconds", "Run time.", labels=["kind"])
        for kind, counts in buckets.items():
            cumulative = list(zip(edges, accumulate(counts), strict=True))
            durations.add_metric([kind], cumulative, seconds[kind])
        yield durations
