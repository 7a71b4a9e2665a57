"""The windows that a trigger knows, and the order of their timers."""

from __future__ import annotations

from heapq import heapify, heappop, heappush

from transom.window import Window

BEGINNING_OF_TIME, END_OF_TIME = -(2**63), 2**63 - 1
# The domains of timers.
EVENT_TIME, PROCESSING_TIME = 0, 1

# A timer's time, its window's order, its domain, its window's slot, and the occasion on which it was set.
Timer = tuple[int, int, int, int, int]

_FEWEST_TO_COMPACT = 1024


class LiveWindow:
    """One window of one key. It is also the scope of the trigger's state."""

    __slots__ = ("bounds", "dropped_at", "hears_drop", "order", "slot", "timers")

    def __init__(self, slot: int, bounds: Window, order: int) -> None:
        self.slot, self.bounds = slot, bounds
        # Of timers for one time, those of the least order ring first.
        self.order = order
        # By domain and then by time.
        self.timers: tuple[dict[int, Timer], dict[int, Timer]] = ({}, {})
        # The time of the timer that drops it. A trigger may delete that timer, but then only stops hearing of it.
        self.dropped_at: int | None = None
        self.hears_drop = False

    @property
    def has_timers(self) -> bool:
        return any(self.timers)


class TimerQueue:
    """Timers in order. One that its window no longer has is passed over when it comes to the top."""

    def __init__(self, windows: dict[int, LiveWindow]) -> None:
        self._windows = windows
        self.heap: list[Timer] = []
        self.count = 0

    def add(self, window: LiveWindow, domain: int, time: int, occasion: int = -1) -> None:
        """The window has no such timer."""
        timer = window.timers[domain][time] = (time, window.order, domain, window.slot, occasion)
        heappush(self.heap, timer)
        self.count += 1

    def remove(self, window: LiveWindow, domain: int, time: int) -> None:
        if window.timers[domain].pop(time, None) is not None:
            self.count -= 1

    def remove_all(self, window: LiveWindow, domain: int) -> None:
        self.count -= len(window.timers[domain])
        window.timers[domain].clear()

    def take(self, now: int) -> Timer | None:
        """Remove the first timer, if it is due."""
        while self.heap and self.heap[0][0] <= now:
            timer = heappop(self.heap)
            if self._is_set(timer):
                time, _, domain, slot, _ = timer
                self.remove(self._windows[slot], domain, time)
                return timer
        return None

    def next_time(self) -> int:
        """That of the first timer. It also frees the memory of those that were removed."""
        if len(self.heap) > 2 * self.count + _FEWEST_TO_COMPACT:
            self.heap[:] = filter(self._is_set, self.heap)
            heapify(self.heap)
        while self.heap and not self._is_set(self.heap[0]):
            heappop(self.heap)
        return self.heap[0][0] if self.heap else END_OF_TIME

    def _is_set(self, timer: Timer) -> bool:
        time, _, domain, slot, _ = timer
        window = self._windows.get(slot)
        return window is not None and window.timers[domain].get(time) is timer
