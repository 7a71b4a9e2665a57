"""PyFlink's streams. Each call adds a node to its environment's graph."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from itertools import islice
from typing import Any, Protocol, TypeVar

from transom._job import builtin, unsupported, verdicts
from transom._job.configuration import ExecutionConfig
from transom._job.connector import Sink
from transom._job.graph import Node
from transom._job.jobs import CloseableIterator, Job
from transom._job.packing import pack, pack_own
from transom._job.parcel import Parcel
from transom._job.rolling import REDUCTIONS
from transom._job.watermarks import WatermarkStrategy
from transom._job.windows import WindowedStream
from transom._standin import StandIn
from transom._typeinfo import TupleTypeInfo, TypeInformation, Types
from transom.functions import OutputTag
from transom.window import CountSlidingWindowAssigner, CountTumblingWindowAssigner

__all__ = ["ConnectedStreams", "DataStream", "DataStreamSink", "KeyedStream"]

_Self = TypeVar("_Self", bound="_Operator")


class Environment(Protocol):
    """What a stream needs of its StreamExecutionEnvironment."""

    _pending: list[Node]

    def get_config(self) -> ExecutionConfig: ...

    def _submit(self, name: str | None, *, collects: bool = False) -> Job: ...


def declared(output_type: Any) -> TypeInformation:
    if output_type is None:
        return Types.PICKLED_BYTE_ARRAY()
    if isinstance(output_type, list):
        return Types.ROW(output_type)
    if not isinstance(output_type, (TypeInformation, StandIn)):
        raise TypeError(f"a {type(output_type).__name__} is not a type; make one by a call, as in Types.STRING()")
    return output_type if isinstance(output_type, TypeInformation) else Types.PICKLED_BYTE_ARRAY()


class _Operator(unsupported.WithoutJava):
    def __init__(self, environment: Environment, node: Node) -> None:
        self._environment, self._node = environment, node

    def name(self: _Self, name: str) -> _Self:
        self._node.name = str(name)
        return self

    def uid(self: _Self, uid: str) -> _Self:
        self._node.uid = str(uid)
        return self

    def start_new_chain(self: _Self) -> _Self:
        self._node.starts_chain = True
        return self

    def disable_chaining(self: _Self) -> _Self:
        self._node.starts_chain = self._node.ends_chain = True
        return self

    def set_parallelism(self: _Self, parallelism: int) -> _Self:
        """Only a function that must be alone matters, since it may keep state in `self`."""
        self._node.is_alone = parallelism == 1 and self._node.function is not None
        if not self._node.is_alone:
            verdicts.ignore("an operator's set_parallelism")
        return self

    def force_non_parallel(self: _Self) -> _Self:
        return self.set_parallelism(1)

    set_buffer_timeout = verdicts.ignored("set_buffer_timeout")
    set_description = verdicts.ignored("set_description")
    set_max_parallelism = verdicts.ignored("set_max_parallelism")
    set_uid_hash = verdicts.ignored("set_uid_hash")
    slot_sharing_group = verdicts.ignored("slot_sharing_group")


class DataStreamSink(_Operator):
    pass


class DataStream(_Operator):
    def _then(self, kind: str, output_type: Any, function: Parcel | None = None, **details: Any) -> DataStream:
        return self._add(Node(kind, [self._node], declared(output_type), function, details))

    def _add(self, node: Node) -> DataStream:
        self._environment._pending.append(node)
        return DataStream(self._environment, node)

    def _refuse(self, what: str, instead: str) -> DataStream:
        verdicts.refuse(what, instead)
        return RefusedStream(self._environment, self._node)

    def get_name(self) -> str:
        return self._node.name or self._node.kind

    def get_type(self) -> TypeInformation:
        return self._node.type

    def get_execution_environment(self) -> Environment:
        return self._environment

    def get_execution_config(self) -> ExecutionConfig:
        return self._environment.get_config()

    def _call(self, method: str, func: Any, output_type: Any) -> DataStream:
        return self._then("call", output_type, pack(func, method))

    def map(self, func: Any, output_type: Any = None) -> DataStream:
        return self._call("map", func, output_type)

    def flat_map(self, func: Any, output_type: Any = None) -> DataStream:
        return self._call("flat_map", func, output_type)

    def filter(self, func: Any) -> DataStream:
        return self._call("filter", func, self._node.type)

    def process(self, func: Any, output_type: Any = None) -> DataStream:
        return self._then("process", output_type, pack(func, "process_element"))

    def project(self, *field_indexes: int) -> DataStream:
        whole = self._node.type
        if not isinstance(whole, TupleTypeInfo):
            raise TypeError("only a stream of the type Types.TUPLE can be projected")
        kept = Types.TUPLE([whole.get_field_types()[at] for at in field_indexes])
        return self._then("call", kept, pack_own("project", partial(builtin.project, field_indexes)))

    def key_by(self, key_selector: Any, key_type: Any = None) -> KeyedStream:
        node = Node("key", [self._node], self._node.type, pack(key_selector, "get_key"), {"type": declared(key_type)})
        return KeyedStream(self._environment, node)

    def assign_timestamps_and_watermarks(self, watermark_strategy: WatermarkStrategy) -> DataStream:
        assigner = watermark_strategy._timestamp_assigner
        function = None if assigner is None else pack(assigner, "extract_timestamp")
        node = Node("time", [self._node], self._node.type, function, {"strategy": watermark_strategy})
        return DataStream(self._environment, node)

    def window_all(self, window_assigner: Any) -> WindowedStream[DataStream]:
        return WindowedStream(self, window_assigner, is_keyed=False)

    def union(self, *streams: DataStream) -> DataStream:
        nodes = [stream._node for stream in (self, *streams) if isinstance(stream, DataStream)]
        return DataStream(self._environment, Node("union", nodes, self._node.type))

    def connect(self, ds: DataStream) -> ConnectedStreams | DataStream:
        if isinstance(ds, (RefusedStream, StandIn)):
            return RefusedStream(self._environment, self._node)
        return ConnectedStreams(self, ds)

    def get_side_output(self, output_tag: OutputTag) -> DataStream:
        return self._then("side_output", output_tag.type_info, tag=output_tag.tag_id)

    def _repartition(self, name: str) -> DataStream:
        verdicts.ignore(name)
        return self.union()

    def shuffle(self) -> DataStream:
        return self._repartition("shuffle")

    def rebalance(self) -> DataStream:
        return self._repartition("rebalance")

    def rescale(self) -> DataStream:
        return self._repartition("rescale")

    def forward(self) -> DataStream:
        return self._repartition("forward")

    def cache(self) -> DataStream:
        return self._repartition("cache")

    def partition_custom(self, partitioner: Any, key_selector: Any) -> DataStream:
        """With one worker, any rows that it would put together are."""
        stream = self.union()
        stream._node.is_alone = True
        return stream

    def broadcast(self, *descriptors: Any, **named: Any) -> DataStream:
        if descriptors or named:
            return self._refuse("broadcast state", unsupported.BROADCAST)
        return self._repartition("broadcast")

    def join(self, *args: Any) -> DataStream:
        return self._refuse("a join", unsupported.JOIN)

    co_group = interval_join = join

    def _to(self, sink: Sink) -> DataStreamSink:
        return DataStreamSink(self._environment, self._then("sink", None, writing=sink._writing(self._node.type))._node)

    def sink_to(self, sink: Any) -> DataStreamSink:
        if isinstance(sink, Sink):
            return self._to(sink)
        if not isinstance(sink, StandIn):
            verdicts.refuse(f"the sink {type(sink).__name__}", unsupported.CONNECTOR)
        return self._to(builtin.Discard())

    def add_sink(self, sink_func: Any) -> DataStreamSink:
        return self.sink_to(sink_func)

    def print(self, sink_identifier: str | None = None) -> DataStreamSink:
        return self._to(builtin.Print(sink_identifier))

    def execute_and_collect(self, job_execution_name: str | None = None, limit: int | None = None) -> Iterable[Any]:
        left_out, self._environment._pending = self._environment._pending, []
        for sink in (node for node in left_out if node.kind == "sink"):
            verdicts.warn(
                f"as in PyFlink, execute_and_collect runs only its own stream, and drops the sink at {sink.place}"
            )
        self._to(builtin.Collect())
        values = CloseableIterator(self._environment._submit(job_execution_name, collects=True))
        if limit is None:
            return values
        with values:
            return list(islice(values, limit))


class RefusedStream(DataStream):
    """Follows a refusal, and takes any call, so that the script reaches its further ones."""

    def __getattr__(self, name: str) -> Any:
        return super().__getattr__(name) if name.startswith("_") else self._again

    def _again(self, *args: Any, **kwargs: Any) -> RefusedStream:
        return self

    process = _again


class KeyedStream(DataStream):
    def _call(self, method: str, func: Any, output_type: Any) -> DataStream:
        """One instance gets all the rows of a key, and may keep keyed state."""
        return self._then("process", output_type, pack(func, method))

    def reduce(self, func: Any) -> DataStream:
        return self._then("reduce", self._node.type, pack(func, "reduce"))

    def _roll(self, name: str, position: int | str) -> DataStream:
        reduce, compare = REDUCTIONS[name]
        function = partial(reduce, compare, position)
        return self._then("reduce", self._node.type, pack_own(f"{name}({position})", function, "reduce", is_pure=False))

    def sum(self, position_to_sum: int | str = 0) -> DataStream:
        return self._roll("sum", position_to_sum)

    def min(self, position_to_min: int | str = 0) -> DataStream:
        return self._roll("min", position_to_min)

    def max(self, position_to_max: int | str = 0) -> DataStream:
        return self._roll("max", position_to_max)

    def min_by(self, position_to_min_by: int | str = 0) -> DataStream:
        return self._roll("min_by", position_to_min_by)

    def max_by(self, position_to_max_by: int | str = 0) -> DataStream:
        return self._roll("max_by", position_to_max_by)

    def key_by(self, key_selector: Any, key_type: Any = None) -> KeyedStream:
        return DataStream(self._environment, self._node.inputs[0]).key_by(key_selector, key_type)

    def window(self, window_assigner: Any) -> WindowedStream[DataStream]:
        return WindowedStream(self, window_assigner, is_keyed=True)

    def count_window(self, size: int, slide: int = 0) -> WindowedStream[DataStream]:
        return self.window(CountSlidingWindowAssigner(size, slide) if slide else CountTumblingWindowAssigner(size))

    def print(self, sink_identifier: str | None = None) -> DataStreamSink:
        """PyFlink leaves the identifier out here."""
        return self.union().print()


class ConnectedStreams:
    def __init__(self, stream1: DataStream, stream2: DataStream) -> None:
        self.stream1, self.stream2 = stream1, stream2

    def key_by(self, key_selector1: Any, key_selector2: Any, key_type: Any = None) -> ConnectedStreams:
        return ConnectedStreams(
            self.stream1.key_by(key_selector1, key_type), self.stream2.key_by(key_selector2, key_type)
        )

    def _call(self, method: str, func: Any, output_type: Any) -> DataStream:
        inputs = [self.stream1._node, self.stream2._node]
        function = pack(func, f"{method}1", f"{method}2")
        return self.stream1._add(Node("process", inputs, declared(output_type), function))

    def map(self, func: Any, output_type: Any = None) -> DataStream:
        return self._call("map", func, output_type)

    def flat_map(self, func: Any, output_type: Any = None) -> DataStream:
        return self._call("flat_map", func, output_type)

    def process(self, func: Any, output_type: Any = None) -> DataStream:
        return self._call("process_element", func, output_type)
