"""FileSink and the older StreamingFileSink, which write a line for each value to part files."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, TypeVar

from transom._job import verdicts
from transom._job.connector import Sink, Writing
from transom._job.filebuckets import BucketAssigner
from transom._job.filenames import Path, charset, local_path
from transom._job.fileparts import OnCheckpointRollingPolicy, OutputFileConfig, RollingPolicy
from transom._job.printing import java_text
from transom._standin import StandIn
from transom.types import TypeInformation, Types

_Self = TypeVar("_Self", bound="_Builder")

_FORMATS = "use Encoder.simple_string_encoder() with for_row_format, or CsvBulkWriters with for_bulk_format"


class _Format:
    def _lines(self, values: TypeInformation) -> Writing:
        """Its settings are those of the text alone."""
        return Writing("file", {"ending": "\n"}, java_text(values), Types.STRING())


class Encoder(_Format):
    def __init__(self, charset_name: str) -> None:
        self._charset = charset(charset_name)

    @staticmethod
    def simple_string_encoder(charset_name: str = "UTF-8") -> Encoder:
        return Encoder(charset_name)

    def _lines(self, values: TypeInformation) -> Writing:
        lines = super()._lines(values)
        return replace(lines, settings={**lines.settings, "charset": self._charset})


class BulkWriterFactory(_Format):
    """What CsvBulkWriters gives."""


def _is_supported(given: object, kind: type, instead: str) -> bool:
    if not isinstance(given, (kind, StandIn)):  # A stand-in has recorded its own refusal.
        verdicts.refuse(f"a {type(given).__name__} as a FileSink's {kind.__name__}", instead)
    return isinstance(given, kind)


class _Builder:
    def __init__(self, base_path: Path, text: _Format, kind: type[_Format]) -> None:
        self._base = local_path(base_path)
        self._format = text if _is_supported(text, kind, _FORMATS) else _Format()
        self._buckets = BucketAssigner.date_time_bucket_assigner()
        self._names = OutputFileConfig.builder().build()
        self._rolling = RollingPolicy.default_rolling_policy() if kind is Encoder else RollingPolicy()

    with_bucket_check_interval = verdicts.ignored("FileSink.with_bucket_check_interval")

    def with_bucket_assigner(self: _Self, bucket_assigner: BucketAssigner) -> _Self:
        instead = "use BucketAssigner.date_time_bucket_assigner or base_path_bucket_assigner"
        if _is_supported(bucket_assigner, BucketAssigner, instead):
            self._buckets = bucket_assigner
        return self

    def with_output_file_config(self: _Self, output_file_config: OutputFileConfig) -> _Self:
        if _is_supported(output_file_config, OutputFileConfig, "use OutputFileConfig.builder()"):
            self._names = output_file_config
        return self

    def _roll_by(self: _Self, policy: RollingPolicy) -> _Self:
        if _is_supported(policy, RollingPolicy, "use RollingPolicy.default_rolling_policy()"):
            self._rolling = policy
        return self

    def _settings(self) -> dict[str, Any]:
        return {
            **self._buckets._settings,
            "base": self._base,
            "prefix": self._names.get_part_prefix(),
            "suffix": self._names.get_part_suffix(),
            "part_bytes": self._rolling._part_bytes,
        }


class _PartsSink(Sink):
    def __init__(self, builder: _Builder) -> None:
        self._format = builder._format
        self._settings = builder._settings()

    def _writing(self, values: TypeInformation) -> Writing:
        lines = self._format._lines(values)
        return replace(lines, settings={**self._settings, **lines.settings})


class FileSink(_PartsSink):
    class BaseBuilder(_Builder):
        enable_compact = verdicts.ignored("FileSink.enable_compact")
        disable_compact = verdicts.ignored("FileSink.disable_compact")

        def with_rolling_policy(self: _Self, rolling_policy: RollingPolicy) -> _Self:
            return self._roll_by(rolling_policy)

        def build(self) -> FileSink:
            return FileSink(self)

    class RowFormatBuilder(BaseBuilder):
        pass

    class BulkFormatBuilder(BaseBuilder):
        def with_rolling_policy(self: _Self, rolling_policy: RollingPolicy) -> _Self:
            if not isinstance(rolling_policy, (OnCheckpointRollingPolicy, StandIn)):
                raise ValueError("a bulk format takes only RollingPolicy.on_checkpoint_rolling_policy()")
            return self

    @staticmethod
    def for_row_format(base_path: Path, encoder: Encoder) -> FileSink.RowFormatBuilder:
        return FileSink.RowFormatBuilder(base_path, encoder, Encoder)

    @staticmethod
    def for_bulk_format(base_path: Path, writer_factory: BulkWriterFactory) -> FileSink.BulkFormatBuilder:
        return FileSink.BulkFormatBuilder(base_path, writer_factory, BulkWriterFactory)

    def get_transformer(self) -> None:
        """No step comes before the sink."""


class StreamingFileSink(_PartsSink):
    class BaseBuilder(_Builder):
        def with_rolling_policy(self: _Self, policy: RollingPolicy) -> _Self:
            return self._roll_by(policy)

        def build(self) -> StreamingFileSink:
            return StreamingFileSink(self)

    class DefaultRowFormatBuilder(BaseBuilder):
        pass

    class DefaultBulkFormatBuilder(BaseBuilder):
        pass

    @staticmethod
    def for_row_format(base_path: Path, encoder: Encoder) -> StreamingFileSink.DefaultRowFormatBuilder:
        return StreamingFileSink.DefaultRowFormatBuilder(base_path, encoder, Encoder)

    @staticmethod
    def for_bulk_format(
        base_path: Path, writer_factory: BulkWriterFactory
    ) -> StreamingFileSink.DefaultBulkFormatBuilder:
        return StreamingFileSink.DefaultBulkFormatBuilder(base_path, writer_factory, BulkWriterFactory)
