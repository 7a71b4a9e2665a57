"""A script's settings. Whichever way one is given, it ends under Flink's key for it."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from typing import Any

from transom._job import verdicts
from transom._job.unsupported import WithoutJava
from transom._standin import StandIn

__all__ = [
    "CheckpointConfig",
    "CheckpointingMode",
    "Configuration",
    "ExecutionConfig",
    "FileSystemCheckpointStorage",
    "FsStateBackend",
    "RocksDBStateBackend",
    "RuntimeExecutionMode",
]

MODE = "execution.runtime-mode"
PARALLELISM = "parallelism.default"
INTERVAL = "execution.checkpointing.interval"
LOCATION = "execution.checkpointing.dir"
CHAINING = "python.operator-chaining.enabled"


class RuntimeExecutionMode(Enum):
    STREAMING = 0
    BATCH = 1
    AUTOMATIC = 2


class CheckpointingMode(Enum):
    EXACTLY_ONCE = 0
    AT_LEAST_ONCE = 1


class Configuration(WithoutJava):
    def __init__(self, other: Configuration | None = None, j_configuration: object = None) -> None:
        self._values: dict[str, Any] = {} if other is None else dict(other._values)

    def _set(self, key: str, value: Any) -> Configuration:
        self._values[key] = value
        return self

    set_string = set_integer = set_boolean = set_float = set_bytearray = _set

    def get_string(self, key: str, default_value: Any) -> Any:
        return self.to_dict().get(key, default_value)

    def get_integer(self, key: str, default_value: int) -> int:
        return int(self._values.get(key, default_value))

    def get_float(self, key: str, default_value: float) -> float:
        return float(self._values.get(key, default_value))

    def get_boolean(self, key: str, default_value: bool) -> bool:
        return str(self._values.get(key, default_value)).lower() == "true"

    def get_bytearray(self, key: str, default_value: Any) -> Any:
        return self._values.get(key, default_value)

    def key_set(self) -> set[str]:
        return set(self._values)

    def contains_key(self, key: str) -> bool:
        return key in self._values

    def remove_config(self, key: str) -> bool:
        return self._values.pop(key, None) is not None

    def add_all(self, other: Configuration, prefix: str | None = None) -> Configuration:
        self._values.update({(prefix or "") + key: value for key, value in other._values.items()})
        return self

    def add_all_to_dict(self, target_dict: dict[str, str]) -> None:
        target_dict.update(self.to_dict())

    def to_dict(self) -> dict[str, str]:
        return {
            key: str(value).lower() if isinstance(value, bool) else str(value) for key, value in self._values.items()
        }


class _Settings(WithoutJava):
    """Any setter that it lacks changes no answer."""

    def __init__(self, configuration: Configuration) -> None:
        self._configuration = configuration

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("set_", "enable_", "disable_", "register_", "add_")):
            return verdicts.ignored(name).__get__(self)
        if name.startswith(("get_", "is_", "has_")):
            return lambda: None
        return super().__getattr__(name)


class ExecutionConfig(_Settings):
    def __init__(self, configuration: Configuration) -> None:
        super().__init__(configuration)
        self._parameters: dict[str, str] = {}

    def set_parallelism(self, parallelism: int) -> ExecutionConfig:
        self._configuration.set_integer(PARALLELISM, parallelism)
        return self

    def get_parallelism(self) -> int:
        return self._configuration.get_integer(PARALLELISM, 1)

    def set_global_job_parameters(self, global_job_parameters_dict: Mapping[str, str]) -> ExecutionConfig:
        self._parameters = dict(global_job_parameters_dict)
        return self

    def get_global_job_parameters(self) -> dict[str, str]:
        return dict(self._parameters)


class CheckpointConfig(_Settings):
    def is_checkpointing_enabled(self) -> bool:
        return self._configuration.contains_key(INTERVAL)

    def set_checkpoint_interval(self, checkpoint_interval: int) -> CheckpointConfig:
        self._configuration.set_integer(INTERVAL, int(checkpoint_interval))
        return self

    def get_checkpoint_interval(self) -> int:
        return milliseconds(self._configuration.get_string(INTERVAL, "-1"))

    def set_checkpoint_storage_dir(self, checkpoint_path: str) -> CheckpointConfig:
        self._configuration.set_string(LOCATION, checkpoint_path)
        return self

    def set_checkpoint_storage(self, storage: Any) -> CheckpointConfig:
        """It also takes a state backend, since the older ones have a location."""
        path = storage.get_checkpoint_path() if isinstance(storage, FileSystemCheckpointStorage) else storage
        return self if path is None or isinstance(path, StandIn) else self.set_checkpoint_storage_dir(path)


class FileSystemCheckpointStorage(_Settings):
    def __init__(self, checkpoint_path: str | None = None, *args: Any, **kwargs: Any) -> None:
        self._path = checkpoint_path or kwargs.get("checkpoint_directory_uri") or kwargs.get("checkpoint_data_uri")

    def get_checkpoint_path(self) -> str | None:
        return self._path


FsStateBackend = RocksDBStateBackend = FileSystemCheckpointStorage

_UNITS = {"": 1, "ms": 1, "milli": 1, "millisecond": 1, "s": 1000, "sec": 1000, "second": 1000}
_UNITS |= {"m": 60_000, "min": 60_000, "minute": 60_000, "h": 3_600_000, "hour": 3_600_000, "d": 86_400_000}


def milliseconds(duration: str) -> int:
    """Read Flink's spelling, as in "10 s" or "500ms"."""
    unit = duration.lstrip(" -0123456789")
    name = unit.strip().lower()
    factor = _UNITS.get(name) or _UNITS.get(name.removesuffix("s"))
    if factor is None or unit == duration:
        raise ValueError(f"{duration!r} is not a duration; write a whole number and a unit, as in '10 s'")
    return int(duration.removesuffix(unit)) * factor
