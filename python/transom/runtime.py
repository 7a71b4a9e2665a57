"""The context that a function's `open` receives."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from transom import _settings
from transom._base import missing
from transom.metrics import MetricGroup
from transom.state import KeyedStateStore, KeyedStore

__all__ = ["LocalRuntimeContext", "RuntimeContext"]

_FLINK_DEFAULT_MAX_PARALLELISM = 128


class RuntimeContext(KeyedStateStore):
    """Where a function runs, with its parameters, metrics and per-key state."""

    def get_task_name(self) -> str:
        raise missing(self, "get_task_name")

    def get_task_name_with_subtasks(self) -> str:
        raise missing(self, "get_task_name_with_subtasks")

    def get_number_of_parallel_subtasks(self) -> int:
        raise missing(self, "get_number_of_parallel_subtasks")

    def get_max_number_of_parallel_subtasks(self) -> int:
        raise missing(self, "get_max_number_of_parallel_subtasks")

    def get_index_of_this_subtask(self) -> int:
        raise missing(self, "get_index_of_this_subtask")

    def get_attempt_number(self) -> int:
        raise missing(self, "get_attempt_number")

    def get_job_parameter(self, key: str, default_value: Any = None) -> Any:
        raise missing(self, "get_job_parameter")

    def get_metrics_group(self) -> MetricGroup:
        raise missing(self, "get_metrics_group")


class LocalRuntimeContext(RuntimeContext):
    """The context of a function in this process. Without a `store`, asking for state is an error."""

    def __init__(
        self,
        task_name: str,
        store: KeyedStore | None = None,
        *,
        job_parameters: Mapping[str, str] | None = None,
        subtask: int = 0,
        parallelism: int = 1,
        attempt: int = 0,
    ) -> None:
        self._task_name = task_name
        self._store = store
        self._job_parameters = dict(job_parameters or {})
        self._subtask = subtask
        self._parallelism = parallelism
        self._attempt = attempt
        self._metrics = MetricGroup()

    def get_task_name(self) -> str:
        return self._task_name

    def get_task_name_with_subtasks(self) -> str:
        return f"{self._task_name} ({self._subtask + 1}/{self._parallelism})#{self._attempt}"

    def get_number_of_parallel_subtasks(self) -> int:
        return self._parallelism

    def get_max_number_of_parallel_subtasks(self) -> int:
        return max(self._parallelism, _FLINK_DEFAULT_MAX_PARALLELISM)

    def get_index_of_this_subtask(self) -> int:
        return self._subtask

    def get_attempt_number(self) -> int:
        return self._attempt

    def get_job_parameter(self, key: str, default_value: Any = None) -> Any:
        return self._job_parameters.get(key, default_value)

    def get_metrics_group(self) -> MetricGroup:
        return self._metrics

    def _keyed_store(self) -> KeyedStore:
        if self._store is None:
            raise RuntimeError(
                f"{self._task_name} has no keyed state: that is for a window function, a process function, and a map, "
                f"filter or flat map after {_settings.KEY}; if it is one of those, give it to {_settings.PROCESS}"
            )
        return self._store
