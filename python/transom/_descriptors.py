"""Descriptors name a piece of state and say how long it lives. Their types are accepted and not enforced."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

from transom._base import Subscriptable
from transom.time import Duration, Time
from transom.types import Types


@dataclass(frozen=True)
class StateTtlConfig:
    """How long state lives, by the clock. Each entry of a list or map has its own time."""

    class UpdateType(Enum):
        """What starts an entry's time again."""

        Disabled = 0
        OnCreateAndWrite = 1
        OnReadAndWrite = 2

    class StateVisibility(Enum):
        """Whether a read may see an expired entry that is still there."""

        ReturnExpiredIfNotCleanedUp = 0
        NeverReturnExpired = 1

    class TtlTimeCharacteristic(Enum):
        ProcessingTime = 0

    ttl: Time | Duration
    update_type: UpdateType = UpdateType.OnCreateAndWrite
    state_visibility: StateVisibility = StateVisibility.NeverReturnExpired
    cleanup_in_background: bool = True

    @staticmethod
    def new_builder(ttl: Time | Duration) -> _Builder:
        return _Builder(ttl)

    def get_ttl(self) -> Time | Duration:
        return self.ttl

    def get_update_type(self) -> UpdateType:
        return self.update_type

    def get_state_visibility(self) -> StateVisibility:
        return self.state_visibility

    def get_ttl_time_characteristic(self) -> TtlTimeCharacteristic:
        return self.TtlTimeCharacteristic.ProcessingTime

    def is_enabled(self) -> bool:
        return self.update_type is not self.UpdateType.Disabled

    class Builder:
        """Collects the settings of a StateTtlConfig."""

        def __init__(self, ttl: Time | Duration) -> None:
            self._config = StateTtlConfig(ttl)

        def build(self) -> StateTtlConfig:
            return self._config

        def set_ttl(self, ttl: Time | Duration) -> _Builder:
            return self._set(ttl=ttl)

        def set_update_type(self, update_type: StateTtlConfig.UpdateType) -> _Builder:
            return self._set(update_type=update_type)

        def update_ttl_on_create_and_write(self) -> _Builder:
            return self.set_update_type(StateTtlConfig.UpdateType.OnCreateAndWrite)

        def update_ttl_on_read_and_write(self) -> _Builder:
            return self.set_update_type(StateTtlConfig.UpdateType.OnReadAndWrite)

        def set_state_visibility(self, state_visibility: StateTtlConfig.StateVisibility) -> _Builder:
            return self._set(state_visibility=state_visibility)

        def return_expired_if_not_cleaned_up(self) -> _Builder:
            return self.set_state_visibility(StateTtlConfig.StateVisibility.ReturnExpiredIfNotCleanedUp)

        def never_return_expired(self) -> _Builder:
            return self.set_state_visibility(StateTtlConfig.StateVisibility.NeverReturnExpired)

        def disable_cleanup_in_background(self) -> _Builder:
            return self._set(cleanup_in_background=False)

        def cleanup_incrementally(self, *tuning: object, **named_tuning: object) -> _Builder:
            """Turn the background sweep on. It paces itself, so the arguments are ignored."""
            return self._set(cleanup_in_background=True)

        cleanup_full_snapshot = cleanup_in_rocksdb_compact_filter = cleanup_incrementally

        def use_processing_time(self) -> _Builder:
            """Change nothing: there is no other time to choose."""
            return self

        def set_ttl_time_characteristic(self, ttl_time_characteristic: object) -> _Builder:
            return self.use_processing_time()

        def _set(self, **settings: Any) -> _Builder:
            self._config = replace(self._config, **settings)
            return self


_Builder = StateTtlConfig.Builder


class StateDescriptor(Subscriptable):
    """Descriptors with the same name reach the same state."""

    def __init__(self, name: str, type_info: Any = None) -> None:
        self.name = name
        self.type_info = type_info
        self.ttl_config: StateTtlConfig | None = None

    def get_name(self) -> str:
        return self.name

    def enable_time_to_live(self, ttl_config: StateTtlConfig) -> None:
        self.ttl_config = ttl_config


class ValueStateDescriptor(StateDescriptor):
    """Describes a single value."""

    def __init__(self, name: str, value_type_info: Any = None) -> None:
        super().__init__(name, value_type_info)


class ListStateDescriptor(StateDescriptor):
    """Describes a list."""

    def __init__(self, name: str, elem_type_info: Any = None) -> None:
        super().__init__(name, Types.LIST(elem_type_info))


class MapStateDescriptor(StateDescriptor):
    """Describes a map."""

    def __init__(self, name: str, key_type_info: Any = None, value_type_info: Any = None) -> None:
        super().__init__(name, Types.MAP(key_type_info, value_type_info))


class ReducingStateDescriptor(StateDescriptor):
    """Describes a value that a ReduceFunction, or a function of two values, keeps up to date."""

    def __init__(self, name: str, reduce_function: Any, type_info: Any = None) -> None:
        if not callable(getattr(reduce_function, "reduce", reduce_function)):
            raise TypeError(f"the state {name!r} needs a ReduceFunction or a function of two values")
        super().__init__(name, type_info)
        self._reduce_function = reduce_function

    def get_reduce_function(self) -> Any:
        return self._reduce_function


class AggregatingStateDescriptor(StateDescriptor):
    """Describes the accumulator of an AggregateFunction."""

    def __init__(self, name: str, agg_function: Any, state_type_info: Any = None) -> None:
        if not hasattr(agg_function, "create_accumulator"):
            raise TypeError(f"the state {name!r} needs an AggregateFunction")
        super().__init__(name, state_type_info)
        self._agg_function = agg_function

    def get_agg_function(self) -> Any:
        return self._agg_function
