"""A script's settings. Whichever way one is given, it ends under Flink's key for it."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from functools import partial
from typing import Any, ClassVar

from transom._job import verdicts
from transom._job.unsupported import WithoutJava
from transom._standin import StandIn
from transom.time import Duration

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
_DEFAULT_PARALLELISM = -1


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


class IgnoredSettings(WithoutJava):
    """Has the accessors of the settings that change no answer. A getter gives what was set, or else Flink's default."""

    # By the names that follow "get_" and "set_".
    _defaults: ClassVar[dict[str, Any]] = {}
    # Its other methods that change nothing.
    _switches: ClassVar[str] = ""

    def __getattr__(self, name: str) -> Any:
        verb, _, setting = name.partition("_")
        if verb in ("get", "is") and setting in self._defaults:
            return lambda: vars(self).get(f"_{setting}", self._defaults[setting])
        if verb == "set" and setting in self._defaults:
            return partial(self._remember, setting)
        if name in self._switches.split():
            return verdicts.ignored(name).__get__(self)
        return super().__getattr__(name)

    def _remember(self, setting: str, *args: Any, **kwargs: Any) -> Any:
        verdicts.ignore(f"set_{setting}")
        vars(self)[f"_{setting}"] = next(iter([*args, *kwargs.values()]), True)
        return self


class ExecutionConfig(IgnoredSettings):
    _defaults: ClassVar[dict[str, Any]] = {
        "auto_watermark_interval": 200,
        "default_input_dependency_constraint": None,
        "execution_mode": None,
        "latency_tracking_interval": 0,
        "max_parallelism": -1,
        "object_reuse_enabled": False,
        "restart_strategy": None,
        "task_cancellation_interval": 30_000,
        "task_cancellation_timeout": 180_000,
        "use_snapshot_compression": False,
    }
    _switches = """
        add_default_kryo_serializer disable_auto_generated_uids disable_closure_cleaner disable_force_avro
        disable_force_kryo disable_generic_types disable_object_reuse enable_auto_generated_uids enable_closure_cleaner
        enable_force_avro enable_force_kryo enable_generic_types enable_object_reuse register_kryo_type
        register_pojo_type register_type_with_kryo_serializer
    """

    def __init__(self, configuration: Configuration) -> None:
        self._configuration = configuration
        self._parameters: dict[str, str] = {}

    def set_parallelism(self, parallelism: int) -> ExecutionConfig:
        if parallelism < 1 and parallelism != _DEFAULT_PARALLELISM:
            raise ValueError(f"the parallelism is {parallelism}; it must be at least 1")
        self._configuration.set_integer(PARALLELISM, parallelism)
        return self

    def get_parallelism(self) -> int:
        return self._configuration.get_integer(PARALLELISM, 1)

    def set_global_job_parameters(self, global_job_parameters_dict: Mapping[str, str]) -> ExecutionConfig:
        self._parameters = dict(global_job_parameters_dict)
        return self

    def get_global_job_parameters(self) -> dict[str, str]:
        return dict(self._parameters)


class CheckpointConfig(IgnoredSettings):
    _defaults: ClassVar[dict[str, Any]] = {
        "aligned_checkpoint_timeout": Duration(0),
        "alignment_timeout": Duration(0),
        "checkpoint_timeout": 600_000,
        "checkpointing_consistency_mode": CheckpointingMode.EXACTLY_ONCE,
        "checkpointing_mode": CheckpointingMode.EXACTLY_ONCE,
        "externalized_checkpoint_cleanup": None,
        "externalized_checkpoint_retention": None,
        "externalized_checkpoints_enabled": False,
        "fail_on_checkpointing_errors": True,
        "force_unaligned_checkpoints": False,
        "max_concurrent_checkpoints": 1,
        "min_pause_between_checkpoints": 0,
        "prefer_checkpoint_for_recovery": False,
        "tolerable_checkpoint_failure_number": 0,
        "unaligned_checkpoints_enabled": False,
    }
    _switches = "disable_unaligned_checkpoints enable_externalized_checkpoints enable_unaligned_checkpoints"

    def __init__(self, configuration: Configuration) -> None:
        self._configuration = configuration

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


class FileSystemCheckpointStorage(IgnoredSettings):
    _switches = "set_db_storage_paths set_number_of_transfering_threads set_options set_predefined_options"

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
