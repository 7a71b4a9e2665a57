"""PyFlink's windowed streams."""

from __future__ import annotations

from typing import Any, Protocol, TypeVar

from transom import window as windows
from transom._base import Generic
from transom._job import unsupported, verdicts
from transom._job.packing import pack
from transom._job.parcel import Parcel
from transom._standin import StandIn
from transom._typeinfo import TypeInformation
from transom.functions import OutputTag
from transom.lent import LentAggregate

__all__ = ["AllWindowedStream", "WindowedStream"]

_Stream = TypeVar("_Stream", covariant=True)


class _Input(Protocol[_Stream]):
    def get_execution_environment(self) -> Any: ...

    def get_type(self) -> TypeInformation: ...

    def _then(self, kind: str, output_type: Any, function: Parcel | None = None, **details: Any) -> _Stream: ...


class WindowedStream(unsupported.WithoutJava, Generic[_Stream]):
    """Its settings are those of the host's step, with parcels for the functions."""

    def __init__(self, stream: _Input[_Stream], assigner: Any, *, is_keyed: bool) -> None:
        self._stream, self._late_tag = stream, ""
        self._settings: dict[str, Any] = {"keyed": is_keyed, **_describe_assigner(assigner)}
        self._trigger: dict[str, Any] = {}

    def get_execution_environment(self) -> Any:
        return self._stream.get_execution_environment()

    def get_input_type(self) -> TypeInformation:
        return self._stream.get_type()

    def trigger(self, trigger: Any) -> WindowedStream[_Stream]:
        self._trigger = _describe_trigger(trigger, self._settings["time"])
        return self

    def allowed_lateness(self, time_ms: int) -> WindowedStream[_Stream]:
        if self._settings["time"] == "event":
            self._settings["lateness"] = int(time_ms)
        return self

    def side_output_late_data(self, output_tag: OutputTag) -> WindowedStream[_Stream]:
        self._late_tag = output_tag.tag_id
        return self

    def evictor(self, evictor: Any) -> WindowedStream[_Stream]:
        if not isinstance(evictor, StandIn):
            verdicts.refuse("an evictor", unsupported.EVICTOR)
        return self

    def reduce(self, reduce_function: Any, window_function: Any = None, output_type: Any = None) -> _Stream:
        if window_function is None and output_type is None:
            output_type = self.get_input_type()
        return self._compute({"reduce": pack(reduce_function, "reduce")}, window_function, output_type)

    def aggregate(
        self,
        aggregate_function: Any,
        window_function: Any = None,
        accumulator_type: Any = None,
        output_type: Any = None,
    ) -> _Stream:
        if isinstance(aggregate_function, LentAggregate):
            return self._compute({"lent": aggregate_function.name}, window_function, output_type)
        return self._compute({"aggregate": pack(aggregate_function, "add")}, window_function, output_type)

    def apply(self, window_function: Any, output_type: Any = None) -> _Stream:
        return self._compute({}, window_function, output_type)

    def process(self, process_window_function: Any, output_type: Any = None) -> _Stream:
        return self._compute({}, process_window_function, output_type)

    def _compute(self, fold: dict[str, Parcel | str], window_function: Any, output_type: Any) -> _Stream:
        function = None if window_function is None else pack(window_function, "process", "apply")
        settings = self._settings | self._trigger | fold
        return self._stream._then("window", output_type, function, settings=settings, late_tag=self._late_tag)


AllWindowedStream = WindowedStream


def _describe_assigner(assigner: Any) -> dict[str, Any]:
    """`time` is "event", "processing" or empty."""
    if isinstance(assigner, windows.CountTumblingWindowAssigner):
        return {"assigner": "count", "time": "", "size": assigner.window_size}
    if isinstance(assigner, windows.CountSlidingWindowAssigner):
        return {"assigner": "count", "time": "", "size": assigner.window_size, "slide": assigner.window_slide}
    if isinstance(assigner, windows.GlobalWindows):
        return {"assigner": "global", "time": ""}
    if not isinstance(assigner, windows._BuiltIn) or hasattr(assigner, "assign_windows"):
        if not isinstance(assigner, StandIn):
            advice = "use tumbling, sliding, session or global windows, with a trigger of your own"
            verdicts.refuse(f"the window assigner {type(assigner).__name__}", advice)
        return {"assigner": "global", "time": ""}
    time = "event" if assigner.is_event_time() else "processing"
    if isinstance(assigner, windows._DynamicSessions):
        return {"assigner": "session", "time": time, "gap": pack(assigner.extractor, "extract")}
    if isinstance(assigner, windows._Sessions):
        return {"assigner": "session", "time": time, "size": int(assigner.gap)}
    kind = "sliding" if isinstance(assigner, windows._Sliding) else "tumbling"
    return {"assigner": kind, "time": time} | {name: int(millis) for name, millis in vars(assigner).items()}


def _describe_trigger(trigger: Any, time: str) -> dict[str, Any]:
    """The host runs the commonest itself."""
    purges = type(trigger) is windows.PurgingTrigger
    inner = trigger.nested_trigger if purges else trigger
    if type(inner) is windows.CountTrigger:
        return {"count": inner.window_size, "purges": purges}
    if type(trigger) is {"event": windows.EventTimeTrigger, "processing": windows.ProcessingTimeTrigger}.get(time):
        return {}
    return {"trigger": pack(trigger, "on_element")}
