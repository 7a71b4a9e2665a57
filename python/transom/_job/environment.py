"""Where a script starts its streams and runs its jobs."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from typing import Any, ClassVar

from transom._job import builtin, configuration, session, unsupported, verdicts
from transom._job.configuration import CheckpointConfig, Configuration, ExecutionConfig, RuntimeExecutionMode
from transom._job.connector import Source
from transom._job.graph import Node, needed_by
from transom._job.jobs import Job, JobClient, JobExecutionResult
from transom._job.settings import read_settings
from transom._job.streams import DataStream, declared
from transom._job.submitting import submit
from transom._job.watermarks import WatermarkStrategy
from transom._standin import StandIn

__all__ = ["StreamExecutionEnvironment"]


class StreamExecutionEnvironment(configuration.IgnoredSettings):
    _defaults: ClassVar[dict[str, Any]] = {
        "buffer_timeout": 100,
        "checkpointing_consistency_mode": configuration.CheckpointingMode.EXACTLY_ONCE,
        "checkpointing_mode": configuration.CheckpointingMode.EXACTLY_ONCE,
        "default_local_parallelism": os.cpu_count(),
        "default_savepoint_directory": None,
        "max_parallelism": -1,
        "restart_strategy": None,
        "stream_time_characteristic": None,
        "unaligned_checkpoints_enabled": False,
    }
    _switches = """
        add_classpaths add_default_kryo_serializer add_jars enable_changelog_state_backend register_cached_file
        register_slot_sharing_group register_type register_type_with_kryo_serializer set_python_executable
        set_python_requirements
    """

    def __init__(self) -> None:
        self._configuration = Configuration()
        self._config, self._checkpoints = ExecutionConfig(self._configuration), CheckpointConfig(self._configuration)
        # The operators and sinks since the last job. As in Flink, the next one runs them all.
        self._pending: list[Node] = []

    @staticmethod
    def get_execution_environment(configuration: Configuration | None = None) -> StreamExecutionEnvironment:
        environment = StreamExecutionEnvironment()
        if configuration is not None:
            environment.configure(configuration)
        return environment

    def configure(self, configuration: Configuration) -> None:
        self._configuration.add_all(configuration)

    def get_config(self) -> ExecutionConfig:
        return self._config

    def get_checkpoint_config(self) -> CheckpointConfig:
        return self._checkpoints

    def set_parallelism(self, parallelism: int) -> StreamExecutionEnvironment:
        self._config.set_parallelism(parallelism)
        return self

    def get_parallelism(self) -> int:
        return self._config.get_parallelism()

    def set_runtime_mode(self, execution_mode: RuntimeExecutionMode) -> StreamExecutionEnvironment:
        self._configuration.set_string(configuration.MODE, execution_mode.name)
        return self

    def disable_operator_chaining(self) -> StreamExecutionEnvironment:
        self._configuration.set_boolean(configuration.CHAINING, False)
        return self

    def is_chaining_enabled(self) -> bool:
        return self._configuration.get_boolean(configuration.CHAINING, True)

    def enable_checkpointing(self, interval: int, mode: Any = None) -> StreamExecutionEnvironment:
        self.get_checkpoint_config().set_checkpoint_interval(interval)
        return self

    def get_checkpoint_interval(self) -> int:
        return self.get_checkpoint_config().get_checkpoint_interval()

    def set_state_backend(self, state_backend: Any) -> StreamExecutionEnvironment:
        self.get_checkpoint_config().set_checkpoint_storage(state_backend)
        return self

    def add_python_file(self, file_path: str) -> None:
        earlier = self._configuration.get_string("python.files", "")
        self._configuration.set_string("python.files", f"{os.fspath(file_path)},{earlier}")

    def add_python_archive(self, archive_path: str, target_dir: str | None = None) -> None:
        verdicts.refuse("add_python_archive", "unpack it in the folder where the job runs")

    def from_source(
        self, source: Any, watermark_strategy: WatermarkStrategy, source_name: str, type_info: Any = None
    ) -> DataStream:
        if not isinstance(source, Source):
            if not isinstance(source, StandIn):
                verdicts.refuse(f"the source {type(source).__name__}", unsupported.CONNECTOR)
            source = builtin.Collection([], declared(type_info))
        reading = source._reading()
        has_assigner = watermark_strategy._timestamp_assigner is not None
        strategy = WatermarkStrategy.no_watermarks() if has_assigner else watermark_strategy
        kind = declared(type_info) if reading.connector == "lent" else reading.type
        stream = DataStream(self, Node("source", [], kind, details={"reading": reading, "strategy": strategy}))
        return stream.assign_timestamps_and_watermarks(watermark_strategy) if has_assigner else stream

    def add_source(self, source_func: Any, source_name: str = "Custom Source", type_info: Any = None) -> DataStream:
        return self.from_source(source_func, WatermarkStrategy.no_watermarks(), source_name, type_info)

    def create_input(self, input_format: Any, type_info: Any = None) -> DataStream:
        return self.add_source(input_format, type_info=type_info)

    def from_collection(self, collection: Iterable[Any], type_info: Any = None) -> DataStream:
        return self.add_source(builtin.Collection(collection, declared(type_info)))

    def from_sequence(self, start: int, end: int) -> DataStream:
        return self.add_source(builtin.NumberSequenceSource(start, end))

    def read_text_file(self, file_path: str, charset_name: str = "UTF-8") -> DataStream:
        from transom._job.files import FileSource, StreamFormat  # Most scripts start sooner without it.

        lines = StreamFormat.text_line_format(charset_name)
        return self.add_source(FileSource.for_record_stream_format(lines, file_path).build())

    def get_execution_plan(self) -> str:
        nodes = [
            {
                "id": node.number,
                "type": node.name or node.kind,
                "predecessors": [{"id": each.number} for each in node.inputs],
            }
            for node in needed_by(self._pending)
        ]
        return json.dumps({"nodes": nodes}, indent=2)

    def execute(self, job_name: str | None = None) -> JobExecutionResult:
        return self._submit(job_name).result()

    def execute_async(self, job_name: str | None = None) -> JobClient:
        return JobClient(self._submit(job_name))

    def _submit(self, name: str | None, *, collects: bool = False) -> Job:
        ends, self._pending = self._pending, []
        settings = read_settings(self._configuration, has_location=session.current().start["has_location"])
        settings.name = str(name or settings.name)
        settings.parameters |= self._config.get_global_job_parameters()
        return submit(ends, settings, collects=collects)

    def close(self) -> None:
        """There is nothing to free."""
