"""Answers every import from `pyflink`, with Transom's own class where it has one and a stand-in elsewhere.

The real package is never imported, even where it is installed, so no JVM can start.
"""

from __future__ import annotations

import abc
import enum
import importlib
import importlib.machinery
import sys
import typing
from types import ModuleType
from typing import Any

from transom import _datatypes, _typeinfo, functions, metrics, process, row, state, table, time, triggers, types, window
from transom._standin import StandIn  # Stored pickles name it here too.

_REAL: dict[str, Any] = {
    name: value
    for module in (_datatypes, _typeinfo, metrics, process, row, state, time, triggers, types, window, table, functions)
    for name, value in vars(module).items()
    if not name.startswith("_")
    and getattr(value, "__module__", "").startswith(module.__name__ if module is not state else "transom")
} | {"RuntimeContext": functions.RuntimeContext}

# PyFlink's type variables, and the standard names that its modules import, which editors offer from there.
_TYPE_VARIABLES = "ACC IN IN1 IN2 K KEY N OUT T V W W2"
_FROM_TYPING = "Any Callable Collection Dict Generic Iterable Iterator List Optional Tuple TypeVar Union"
_INCIDENTAL: dict[str, Any] = {
    **{name: typing.TypeVar(name) for name in _TYPE_VARIABLES.split()},
    **{name: getattr(typing, name) for name in _FROM_TYPING.split()},
    "ABC": abc.ABC,
    "abstractmethod": abc.abstractmethod,
    "Enum": enum.Enum,
}

# What a star import gives besides: the names that job files subclass or use outside a function.
_STARRED = """
    BroadcastProcessFunction CheckpointConfig CheckpointingMode
    Configuration DataStream DeliveryGuarantee DeserializationSchema Encoder EnvironmentSettings Expression
    ExternalizedCheckpointCleanup FileSink FileSource FlinkKafkaConsumer FlinkKafkaProducer FormatDescriptor
    JsonRowDeserializationSchema JsonRowSerializationSchema KafkaOffsetsInitializer KafkaRecordSerializationSchema
    KafkaSink KafkaSource KeyedBroadcastProcessFunction KeyedStream Over
    Partitioner RestartStrategies RuntimeExecutionMode Schema SerializationSchema Session
    SimpleStringSchema SinkFunction Slide SourceFunction StreamExecutionEnvironment StreamTableEnvironment Table
    TableAggregateFunction TableDescriptor TableEnvironment TableFunction TimeCharacteristic
    Tumble WatermarkStrategy WindowedStream call col lit udtaf udtf
    AssignerWithPeriodicWatermarksWrapper BaseBroadcastProcessFunction BroadcastConnectedStream BroadcastState
    BroadcastStream ByteArraySchema ChangelogMode CheckpointStorage CompiledPlan CompletableFuture ConfigOption
    ConfigOptions ConnectedStreams CountWindowSerializer CustomCheckpointStorage CustomStateBackend DataStreamSink
    EmbeddedRocksDBStateBackend ExecutionConfig ExplainDetail ExternalizedCheckpointRetention
    FileSystemCheckpointStorage GlobalWindowSerializer GroupWindowedTable GroupedTable HashMapStateBackend
    InputDependencyConstraint JobClient JobExecutionResult JobID JobManagerCheckpointStorage JobStatus MemorySize
    Module ModuleEntry OperatorStateStore OverWindowedTable PlanReference PredefinedOptions ReadOnlyBroadcastState
    RestartStrategyConfiguration ResultKind SlotSharingGroup SqlDialect StateBackend StatementSet TableConfig
    BucketAssigner CsvBulkWriters CsvReaderFormat CsvRowDeserializationSchema CsvRowSerializationSchema CsvSchema
    KafkaOffsetResetStrategy KafkaTopicPartition NumberSequenceSource OutputFileConfig RollingPolicy Semantic
    StreamFormat StreamingFileSink
    AvroBulkWriters AvroInputFormat AvroParquetReaders AvroParquetWriters AvroRowDeserializationSchema
    AvroRowSerializationSchema AvroSchema BulkFormat BulkWriterFactory CassandraCommitter CassandraFailureHandler
    CassandraSink CloseableIterator ClusterBuilder ConsistencyLevel CsvSchemaBuilder Elasticsearch6SinkBuilder
    Elasticsearch7SinkBuilder ElasticsearchEmitter ElasticsearchSink FileCompactStrategy FileCompactor
    FileEnumeratorProvider FileSourceBuilder FileSplitAssignerProvider FlinkKinesisConsumer FlushBackoffType
    GenericRecordAvroTypeInfo HybridSource HybridSourceBuilder JdbcConnectionOptions JdbcExecutionOptions JdbcSink
    KafkaRecordSerializationSchemaBuilder KafkaSinkBuilder KafkaSourceBuilder KafkaTopicSelector
    KinesisDeserializationSchema KinesisFirehoseSink KinesisFirehoseSinkBuilder KinesisShardAssigner KinesisStreamsSink
    KinesisStreamsSinkBuilder MapperOptions MessageDelayer OrcBulkWriters ParquetBulkWriters
    ParquetColumnarRowInputFormat PartitionKeyGenerator PulsarSink PulsarSinkBuilder PulsarSource PulsarSourceBuilder
    RMQConnectionConfig RMQSink RMQSource RangeGenerator Sink Source StartCursor StopCursor TopicRoutingMode
    WatermarkTracker
    TablePipeline TableResult TableSchema TimeWindowSerializer TypeSerializer UserDefinedType WindowGroupedTable
"""


# In a script's driver, it takes a dotted name and gives the class that builds that part of the job.
_find_builder: typing.Callable[[str], Any] = StandIn


class _Module(ModuleType):
    """A name in lower case may be a module or a function, so every module can be called."""

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return [*_REAL, *_STARRED.split()]
        if name.startswith("__"):
            raise AttributeError(name)
        if name == "AggregateFunction" and self.__name__.startswith("pyflink.table"):
            return table.AggregateFunction
        if name in _REAL and (name, self.__name__) != ("udf", "pyflink.table"):
            return _REAL[name]
        if name in _INCIDENTAL:
            return _INCIDENTAL[name]
        path = f"{self.__name__}.{name}"
        return importlib.import_module(path) if name.islower() else _find_builder(path)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return (table.udf if self.__name__ == "pyflink.table.udf" else _find_builder(self.__name__))(*args, **kwargs)


class _Finder:
    """A finder and a loader. Their base classes in importlib.abc are slow to import."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> importlib.machinery.ModuleSpec | None:
        if name.partition(".")[0] != "pyflink":
            return None
        return importlib.machinery.ModuleSpec(name, typing.cast(Any, self), is_package=True)

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> ModuleType:
        return _Module(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """There is nothing to run."""


def build_jobs_with(find_builder: typing.Callable[[str], Any]) -> None:
    global _find_builder
    _find_builder = find_builder


def install() -> None:
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())
