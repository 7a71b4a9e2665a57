"""What a script gets for a part of PyFlink that builds no part of a job. Using one is refused, or changes nothing."""

from __future__ import annotations

import re
from typing import Any

from transom._job import verdicts
from transom._standin import StandIn

GATEWAY = "there is no JVM, so use the Python API"
JOIN = "connect the two keyed streams, and match their rows in a KeyedCoProcessFunction"
BROADCAST = (
    "key both streams and connect them to a KeyedCoProcessFunction, or give a CoProcessFunction the rules in self"
)
CONNECTOR = (
    "use KafkaSource, KafkaSink, FileSource or FileSink, or have a Go program lend the script a source or a sink"
)
EVICTOR = "leave the rows out in a ProcessWindowFunction"

# The first pattern that is found in a dotted name has its advice.
_ADVICE = {
    r"^pyflink\.table|TableEnvironment": "use the DataStream API, or give the query to transom sql",
    r"gateway|java_utils": GATEWAY,
    r"SimpleStringEncoder": "use Encoder.simple_string_encoder()",
    r"Evictor": EVICTOR,
    r"Broadcast": BROADCAST,
    r"Async": "make the call in a MapFunction, and raise the parallelism",
    r"\.formats\.|Avro|Parquet|Orc": "use strings, JSON rows or CSV, or decode bytes in a map",
    r"\.connectors\.|Source|Sink|Consumer|Producer": CONNECTOR,
    r"": "the manual's page docs/pyflink.md lists what runs",
}
_CHANGES_NO_ANSWER = re.compile(
    r"\.(RestartStrateg\w+|\w*StateBackend|PredefinedOptions|SlotSharingGroup|MemorySize|TimeCharacteristic"
    r"|Externalized\w+|JobManagerCheckpointStorage|InputDependencyConstraint|add_jars_to_context_class_loader)\b"
)


class Unsupported(StandIn):
    """Naming it does nothing. A call is noted, and gives a stand-in that takes any further ones."""

    def __call__(self, *args: object, **kwargs: object) -> StandIn:
        path = repr(self)
        name = ".".join(part for part in path.split(".")[:-1] if not part.islower())
        name = f"{name}.{path.rpartition('.')[2]}".lstrip(".")
        if _CHANGES_NO_ANSWER.search(path):
            verdicts.ignore(name)
        else:
            verdicts.refuse(name, next(advice for pattern, advice in _ADVICE.items() if re.search(pattern, path)))
        return StandIn(path)

    def __getattr__(self, name: str) -> StandIn:
        return Unsupported(repr(super().__getattr__(name)))

    def __reduce__(self) -> tuple[Any, ...]:
        return StandIn, (repr(self),)


class WithoutJava:
    """PyFlink's objects wrap Java's, in attributes whose names start with `_j_`."""

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_j_"):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        verdicts.refuse(f"the Java object {name}", GATEWAY)
        return StandIn(name)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("it builds the job, and cannot be a part of it")
