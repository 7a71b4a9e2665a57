"""The five kinds of state. A handle holds no data: it reads and writes its store's current scope.

An entry is a pair of a value and the time at which it expires, None for never. A cell is what one name
holds in one scope: an entry, a list of entries or a dict of them. No cell is ever empty.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Optional, Protocol, TypeVar

from transom._base import Generic, Subscriptable
from transom._descriptors import (
    AggregatingStateDescriptor,
    ReducingStateDescriptor,
    StateDescriptor,
    StateTtlConfig,
)

T = TypeVar("T")
K = TypeVar("K")
Out = TypeVar("Out")

Entry = tuple[Any, Optional[int]]


def is_live(entry: Entry, now: int) -> bool:
    return entry[1] is None or entry[1] > now


class Store(Protocol):
    """What a handle needs of the store that holds its cells."""

    scope: Hashable
    _cells: dict[Hashable, dict[str, Any]]
    _clock: Callable[[], int]
    _unswept: set[str]
    _layouts: dict[str, type]

    def _deadline(self, ttl: int) -> int: ...

    def _get(self, name: str) -> Any: ...

    def _put(self, scope: Hashable, name: str, cell: Any) -> None: ...


class State(Subscriptable):
    """A handle on one named piece of state."""

    _layout: ClassVar[type] = tuple

    def __init__(self, store: Store, descriptor: StateDescriptor) -> None:
        self._store = store
        self._name = descriptor.name
        store._layouts[self._name] = self._layout
        self._ttl: int | None = None
        self._reads_renew = self._shows_expired = False
        config = descriptor.ttl_config
        if config is not None and config.is_enabled():
            self._ttl = config.ttl.to_milliseconds()
            self._reads_renew = config.update_type is StateTtlConfig.UpdateType.OnReadAndWrite
            self._shows_expired = config.state_visibility is not StateTtlConfig.StateVisibility.NeverReturnExpired
            if not config.cleanup_in_background:
                store._unswept.add(self._name)

    def clear(self) -> None:
        """Forget this state in the current scope."""
        self._store._put(self._store.scope, self._name, None)

    def _cell(self) -> Any:
        cell = self._store._get(self._name)
        if cell is None:
            return self._layout()
        if type(cell) is not self._layout:
            raise TypeError(f"the name {self._name!r} is used for two kinds of state; rename one")
        return cell

    def _keep(self, cell: Any) -> None:
        self._store._put(self._store.scope, self._name, cell)

    def _entry(self, value: Any) -> Entry:
        return value, None if self._ttl is None else self._store._deadline(self._ttl)

    def _read(self, entry: Entry) -> tuple[bool, Entry | None]:
        """Whether a read sees the entry, and what is left of it afterwards."""
        if entry[1] is not None and not is_live(entry, self._store._clock()):
            return self._shows_expired, None
        return True, self._entry(entry[0]) if self._reads_renew else entry


class _SingleState(State):
    def _load(self) -> Any:
        store = self._store
        cells = store._cells.get(store.scope)
        cell = None if cells is None else cells.get(self._name)
        if type(cell) is tuple and cell[1] is None and not self._reads_renew:  # The usual case needs no more calls.
            return cell[0]
        entry = self._cell()
        if not entry:
            return None
        visible, left = self._read(entry)
        if left is not entry:
            self._keep(left)
        return entry[0] if visible else None

    def _save(self, value: Any) -> None:
        store = self._store
        cells = store._cells.get(store.scope)
        if value is not None and self._ttl is None and cells is not None and type(cells.get(self._name)) is tuple:
            cells[self._name] = value, None
            return
        self._cell()  # refuses to overwrite a list or map of the same name
        self._keep(None if value is None else self._entry(value))


class ValueState(_SingleState, Generic[T]):
    """One value; None until it is set."""

    if TYPE_CHECKING:

        def value(self) -> T | None: ...

        def update(self, value: T | None) -> None: ...

    else:  # A call in between would cost nearly as much as these do.
        value, update = _SingleState._load, _SingleState._save


class ReducingState(_SingleState, Generic[T]):
    """The reduction of the values added; None before the first."""

    def __init__(self, store: Store, descriptor: ReducingStateDescriptor) -> None:
        super().__init__(store, descriptor)
        function = descriptor.get_reduce_function()
        self._reduce = getattr(function, "reduce", function)

    def get(self) -> T | None:
        value: T | None = self._load()
        return value

    def add(self, value: T) -> None:
        so_far = self._load()
        self._save(value if so_far is None else self._reduce(so_far, value))


class AggregatingState(_SingleState, Generic[T, Out]):
    """The aggregate of the values added; None before the first. As in Flink, adding None clears it."""

    def __init__(self, store: Store, descriptor: AggregatingStateDescriptor) -> None:
        super().__init__(store, descriptor)
        self._function = descriptor.get_agg_function()

    def get(self) -> Out | None:
        accumulator = self._load()
        return None if accumulator is None else self._function.get_result(accumulator)

    def add(self, value: T | None) -> None:
        if value is None:
            self.clear()
            return
        accumulator = self._load()
        if accumulator is None:
            accumulator = self._function.create_accumulator()
        self._save(self._function.add(value, accumulator))


class ListState(State, Generic[T]):
    """Values in the order they were added."""

    _layout = list

    def get(self) -> list[T]:
        """A copy of the list."""
        values, kept = [], []
        for entry in self._cell():
            visible, left = self._read(entry)
            if visible:
                values.append(entry[0])
            if left is not None:
                kept.append(left)
        self._keep(kept)
        return values

    def add(self, value: T) -> None:
        self.add_all((value,))

    def add_all(self, values: Iterable[T]) -> None:
        added = [self._entry(value) for value in values]
        entries = self._cell()
        entries.extend(added)
        self._keep(entries)

    def update(self, values: Iterable[T]) -> None:
        self._cell()  # refuses to overwrite a value or map of the same name
        self._keep([self._entry(value) for value in values])

    def __iter__(self) -> Iterator[T]:
        return iter(self.get())


class MapState(State, Generic[K, T]):
    """Values by key. Its listings are copies, so the map may change while one is walked."""

    _layout = dict

    def get(self, key: K) -> T | None:
        """The key's value, or None."""
        entry = self._lookup(key)
        return None if entry is None else entry[0]

    def contains(self, key: K) -> bool:
        return self._lookup(key) is not None

    def put(self, key: K, value: T) -> None:
        entries = self._cell()
        entries[key] = self._entry(value)
        self._keep(entries)

    def put_all(self, dict_value: Mapping[K, T] | Iterable[tuple[K, T]]) -> None:
        for key, value in dict(dict_value).items():
            self.put(key, value)

    def remove(self, key: K) -> None:
        entries = self._cell()
        entries.pop(key, None)
        self._keep(entries)

    def items(self) -> list[tuple[K, T]]:
        found = [(key, self._lookup(key)) for key in list(self._cell())]
        return [(key, entry[0]) for key, entry in found if entry is not None]

    def keys(self) -> list[K]:
        return [key for key, _ in self.items()]

    def values(self) -> list[T]:
        return [value for _, value in self.items()]

    def is_empty(self) -> bool:
        entries, now = self._cell(), self._store._clock()
        return not any(self._shows_expired or is_live(entry, now) for entry in reversed(entries.values()))

    def __iter__(self) -> Iterator[K]:
        return iter(self.keys())

    __getitem__ = get
    __setitem__ = put
    __delitem__ = remove
    __contains__ = contains

    def _lookup(self, key: K) -> Entry | None:
        entries = self._cell()
        entry: Entry | None = entries.get(key)
        if entry is None:
            return None
        visible, left = self._read(entry)
        if left is None:
            self.remove(key)
        else:
            entries[key] = left
        return entry if visible else None
