"""Metrics that a function can keep. They live in the worker that runs it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

__all__ = ["Counter", "Distribution", "Gauge", "Meter", "Metric", "MetricGroup"]


class Metric:
    """The base of all metrics."""


class Counter(Metric):
    """A number that goes up and down."""

    def __init__(self) -> None:
        self._count = 0

    def inc(self, n: int = 1) -> None:
        self._count += n

    def dec(self, n: int = 1) -> None:
        self._count -= n

    def get_count(self) -> int:
        return self._count


class Meter(Metric):
    """A count of events."""

    def __init__(self) -> None:
        self._count = 0

    def mark_event(self, value: int = 1) -> None:
        self._count += value

    def get_count(self) -> int:
        return self._count


class Distribution(Metric):
    """The count, sum and extremes of the values reported."""

    def __init__(self) -> None:
        self.count = 0
        self.sum: float = 0
        self.min: float | None = None
        self.max: float | None = None

    def update(self, value: float) -> None:
        self.count += 1
        self.sum += value
        self.min = value if self.min is None else min(self.min, value)
        self.max = value if self.max is None else max(self.max, value)


class Gauge(Metric):
    """A value that is computed when it is read."""

    def __init__(self, read: Callable[[], float]) -> None:
        self.get_value = read


_M = TypeVar("_M", bound=Metric)


class MetricGroup:
    """A named set of metrics. Asking twice for a name gives the same metric."""

    def __init__(self) -> None:
        self._metrics: dict[tuple[str, type], Metric] = {}
        self._groups: dict[str, MetricGroup] = {}

    def add_group(self, name: str, extra: str | None = None) -> MetricGroup:
        group = self._groups.setdefault(name, MetricGroup())
        return group if extra is None else group.add_group(extra)

    def counter(self, name: str) -> Counter:
        return self._metric(name, Counter)

    def meter(self, name: str, time_span_in_seconds: int = 60) -> Meter:
        return self._metric(name, Meter)

    def distribution(self, name: str) -> Distribution:
        return self._metric(name, Distribution)

    def gauge(self, name: str, obj: Callable[[], float]) -> None:
        self._metrics[name, Gauge] = Gauge(obj)

    def all_metrics(self) -> dict[str, Metric]:
        """The metrics of this group and those below it, by dotted name."""
        found = {name: metric for (name, _), metric in self._metrics.items()}
        for prefix, group in self._groups.items():
            found.update({f"{prefix}.{name}": metric for name, metric in group.all_metrics().items()})
        return found

    def _metric(self, name: str, kind: type[_M]) -> _M:
        metric = self._metrics.get((name, kind))
        if not isinstance(metric, kind):
            metric = self._metrics[name, kind] = kind()
        return metric
