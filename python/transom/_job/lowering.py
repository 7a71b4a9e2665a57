"""Turns a script's graph into the steps of the host's plan, each of which takes and gives the one column "value".

PyFlink converts a value to its declared type only where it passes through the JVM, and not between two Python
functions that it has chained. Jobs rely on both, so conversions go in the same places here.
"""

from __future__ import annotations

import pickle
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from transom._job import verdicts
from transom._job.builtin import Discard
from transom._job.connector import Reading, Writing
from transom._job.declared import converter, is_pickled, unchanged
from transom._job.graph import Node, needed_by
from transom._job.packing import pack_own
from transom._job.parcel import Parcel
from transom._job.rolling import InTimeOrder
from transom._job.settings import Settings
from transom._job.twins import twin_source
from transom._job.watermarks import WatermarkStrategy
from transom._typeinfo import RowTypeInfo, TypeInformation, Types

# After the source, Flink has one watermark for all partitions. So a silent one holds the others back only briefly.
_PATIENCE_MILLIS = 1000


@dataclass(frozen=True)
class Flow:
    """The output of a step."""

    step: int
    # Its values are Python objects, and not a column of some type.
    has_objects: bool = True
    # They have the form of their declared type.
    is_converted: bool = False
    is_timed: bool = False


class Lowering:
    """`folder` takes the files that the workers need."""

    def __init__(self, ends: list[Node], settings: Settings, folder: Path) -> None:
        self.steps: list[dict[str, Any]] = []
        self.parcels: list[Parcel] = []
        self._chains, self._checkpoints, self._folder = settings.chains, settings.interval > 0, folder
        read = {each for node in needed_by(ends) for each in node.inputs}
        unread = [end for end in ends if end not in read and end.kind != "sink"]
        self._nodes = needed_by(ends + [_discarding(end) for end in unread])
        self._readers: dict[Node, list[Node]] = defaultdict(list)
        for node in self._nodes:
            for each in node.inputs:
                self._readers[each].append(node)
        endless = [node for node in self._nodes if node.kind == "source" and not node.details["reading"].is_bounded]
        self.is_endless = bool(endless)
        self.is_batch = settings.mode == "BATCH" or (settings.mode == "AUTOMATIC" and not endless)
        if self.is_batch and endless:
            verdicts.object_to(
                "batch mode needs a bounded source; give this one an end, or use streaming mode", endless[0].place
            )
        self.parallelism = 1 if any(node.is_alone for node in self._nodes) else settings.parallelism
        self._names = Counter(node.name for node in self._nodes)
        self._flows: dict[Node, Flow] = {}
        # The step whose side outputs a node has.
        self._operators: dict[Node, Flow] = {}
        for node in self._nodes:
            self._flows[node] = getattr(self, f"_{node.kind}")(node)

    def _add(self, kind: str, *inputs: Flow, **settings: Any) -> Flow:
        """The flow is like that of the first input."""
        self.steps.append({"kind": kind, "inputs": [each.step for each in inputs], **self._shipped(settings)})
        return replace(inputs[0] if inputs else Flow(0), step=len(self.steps) - 1)

    def _shipped(self, settings: dict[str, Any]) -> dict[str, Any]:
        return {name: self._ship(value) if isinstance(value, Parcel) else value for name, value in settings.items()}

    def _ship(self, parcel: Parcel) -> dict[str, Any]:
        self.parcels.append(parcel)
        return {"label": parcel.label, "parcel": len(self.parcels) - 1}

    def _state_name(self, node: Node) -> str:
        return node.uid or (node.name if self._names[node.name] == 1 else "")

    def _read(self, node: Node) -> Flow:
        """A node's values, as they are after a trip through the JVM."""
        flow = self._flows[node]
        if not (flow.is_converted or is_pickled(node.type)):
            label = f"{node.place.partition(':')[0]}:the declared type[line {node.place.rpartition(':')[2]}]"
            conversion = pack_own(label, converter(node.type), twin=self._write_twin(node.type))
            flow = self._flows[node] = replace(
                self._add("map", flow, function=conversion), has_objects=True, is_converted=True
            )
        return flow

    def _write_twin(self, declared: TypeInformation) -> str:
        source, file = twin_source(declared), self._folder / f"twin{len(self.steps)}.py"
        if source is None:
            return ""
        file.write_text(source)
        return str(file)

    def _read_in_chain(self, reader: Node) -> Flow:
        """The values of a Python function's only input."""
        (node,) = reader.inputs
        is_chained = node.kind not in ("key", "time") and len(self._readers[node]) == 1
        if is_chained and self._chains and not (node.ends_chain or reader.starts_chain):
            return self._flows[node]
        return self._read(node)

    def _read_by_key(self, node: Node) -> Flow:
        flow = self._read(node)
        if not (self.is_batch and flow.is_timed):
            return flow
        in_order = Parcel("in time order", pickle.dumps(InTimeOrder()), ("process_element",))
        return self._add("process", flow, function=in_order, role="process", keyed=True)

    def _prepared(self, node: Node, function: Parcel) -> Parcel:
        """Ready a node's function. Text that goes only to sinks is a column at once, and needs no further function."""
        is_text = node.type == Types.STRING() and function.methods != ("filter",)
        takes_text = all(each.kind == "sink" and each.details["writing"].encode is None for each in self._readers[node])
        key_type = node.inputs[0].details["type"] if node.inputs[0].kind == "key" else None
        if isinstance(key_type, RowTypeInfo):
            function = replace(function, convert_key=converter(key_type))
        return replace(function, result_type=node.type) if is_text and takes_text else function

    def _made_by(self, function: Parcel, flow: Flow) -> Flow:
        is_column = function.result_type is not None
        return replace(flow, has_objects=not is_column, is_converted=is_column)

    def _source(self, node: Node) -> Flow:
        reading: Reading = node.details["reading"]
        settings = reading.settings | ({"checkpointing": self._checkpoints} if reading.connector == "kafka" else {})
        flow = self._add("source", connector=reading.connector, settings=settings, name=self._state_name(node))
        flow = replace(flow, has_objects=False, is_converted=True)
        if reading.time_column:
            watermarks = self._watermarks(node.details["strategy"]) if self._needs_watermarks(node) else None
            flow = replace(self._add("time", flow, column=reading.time_column, watermarks=watermarks), is_timed=True)
        if reading.connector == "lent":
            rows = pack_own("as rows", unchanged)
            return Flow(self._add("map", flow, function=rows, takes_rows=True).step)
        if reading.decode is None:
            return flow
        decoding = pack_own("decode", reading.decode, "flat_map", is_pure=reading.connector != "collection")
        return replace(self._add("flat_map", flow, function=decoding), has_objects=True)

    def _needs_watermarks(self, node: Node) -> bool:
        """Only the first watermarks can be made for each partition, so those that nothing uses are left out."""
        waiting, seen = [node], {node}
        while waiting:
            readers = [each for each in self._readers[waiting.pop()] if each.kind != "time" and each not in seen]
            if any(each.kind in ("process", "window", "reduce", "side_output") for each in readers):
                return True
            seen.update(readers)
            waiting += readers
        return False

    def _watermarks(self, strategy: WatermarkStrategy, patience: int = 0) -> dict[str, Any]:
        if self.is_batch or strategy._bound is None:
            return {"at_end": True}
        is_live = self.is_endless or any(step.get("connector") == "lent" for step in self.steps)
        return {"bound": strategy._bound} | ({"idle": strategy._idle, "patience": patience} if is_live else {})

    def _time(self, node: Node) -> Flow:
        flow = self._read_in_chain(node)
        if node.function is None and not flow.is_timed:
            return flow
        watermarks = self._watermarks(node.details["strategy"], _PATIENCE_MILLIS)
        return replace(self._add("time", flow, function=node.function, watermarks=watermarks), is_timed=True)

    def _key(self, node: Node) -> Flow:
        return self._add("key", self._read_in_chain(node), function=node.function)

    def _has_side_outputs(self, node: Node) -> bool:
        return any(reader.kind == "side_output" for reader in self._readers[node])

    def _call(self, node: Node) -> Flow:
        if self._has_side_outputs(node):
            return self._process(node)
        assert node.function is not None
        function, (method,) = self._prepared(node, node.function), node.function.methods
        flow = self._add(method, self._read_in_chain(node), function=function)
        return flow if method == "filter" else self._made_by(function, flow)

    def _process(self, node: Node) -> Flow:
        assert node.function is not None
        is_keyed = all(each.kind == "key" for each in node.inputs)
        if is_keyed:
            inputs = [self._read_by_key(each) for each in node.inputs]
        else:
            inputs = [self._read_in_chain(node)] if len(node.inputs) == 1 else list(map(self._read, node.inputs))
        function = self._prepared(node, node.function)
        is_plain = function.methods[0] in ("map", "flat_map", "filter") and not self._has_side_outputs(node)
        role = function.methods[0] if is_plain else "process"
        flow = self._add("process", *inputs, function=function, role=role, keyed=is_keyed, name=self._state_name(node))
        flow = self._operators[node] = replace(flow, is_timed=any(each.is_timed for each in inputs))
        return flow if role == "filter" else self._made_by(function, flow)

    def _reduce(self, node: Node) -> Flow:
        assert node.function is not None
        flow, function = self._read_by_key(node.inputs[0]), self._prepared(node, node.function)
        if self.is_batch:
            flow = flow if flow.is_timed else self._add("time", flow, watermarks={"at_end": True})
            last = {"assigner": "global", "keyed": True, "fires_at_end": True, "reduce": self._ship(function)}
            flow = self._add("results", self._add("window", flow, window=last, name=self._state_name(node)))
        else:
            flow = self._add("reduce", flow, function=function, name=self._state_name(node))
        return self._made_by(function, flow)

    def _window(self, node: Node) -> Flow:
        settings = node.details["settings"] | ({} if node.function is None else {"function": node.function})
        flow = self._read_by_key(node.inputs[0]) if settings["keyed"] else self._read(node.inputs[0])
        if settings["time"] == "event" and not flow.is_timed:
            advice = "call assign_timestamps_and_watermarks before it, with a timestamp assigner"
            verdicts.object_to(f"this window needs event time, and its rows have none; {advice}", node.place)
        last = next(role for role in ("function", "aggregate", "reduce", "lent") if role in settings)
        if last != "lent":
            settings[last] = self._prepared(node, settings[last])
        flow = self._add("window", flow, window=self._shipped(settings), name=self._state_name(node))
        flow = self._operators[node] = replace(flow, is_timed=flow.is_timed or bool(settings["time"]))
        flow = self._add("results", flow)
        return (
            replace(flow, has_objects=False, is_converted=False)
            if last == "lent"
            else self._made_by(settings[last], flow)
        )

    def _side_output(self, node: Node) -> Flow:
        (source,), tag = node.inputs, node.details["tag"]
        if source.details.get("late_tag") == tag:
            return replace(self._add("late", self._operators[source]), is_converted=False)
        if source not in self._operators or source.function is None:
            advice = "ask the result of the function that yields to it, or of the window that is given it"
            verdicts.object_to(f"nothing here can write to the side output {tag!r}; {advice}", node.place)
            return self._flows[source]
        flow = self._add("side_output", self._operators[source], tag=tag)
        self._flows[node] = replace(flow, has_objects=True, is_converted=False)
        return self._read(node)

    def _union(self, node: Node) -> Flow:
        inputs = [self._read(each) for each in node.inputs]
        if len(inputs) == 1:
            return inputs[0]
        as_objects = pack_own("as objects", unchanged)
        inputs = [each if each.has_objects else self._add("map", each, function=as_objects) for each in inputs]
        flow = self._add("union", *inputs)
        return replace(flow, has_objects=True, is_converted=True, is_timed=all(each.is_timed for each in inputs))

    def _sink(self, node: Node) -> Flow:
        writing: Writing = node.details["writing"]
        (source,) = node.inputs
        # PyFlink prints a Row with a Python function.
        is_function = writing.connector == "discard" or (
            writing.connector == "print" and isinstance(source.type, RowTypeInfo)
        )
        flow = self._read_in_chain(node) if is_function else self._read(source)
        if writing.encode is not None or flow.has_objects:
            encode = writing.encode or unchanged
            flow = self._add(
                "map", flow, function=pack_own(f"for {writing.connector}", encode, result_type=writing.type)
            )
        elif source.kind != "source":
            flow = self._add("not_none", flow, place=source.place)
        return self._add(
            "sink", flow, connector=writing.connector, settings=writing.settings, name=self._state_name(node)
        )


def _discarding(end: Node) -> Node:
    return Node("sink", [end], end.type, details={"writing": Discard()._writing(end.type)})
