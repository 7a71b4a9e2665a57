"""FileSource, which reads files and folders once or watches them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from transom._job import verdicts
from transom._job.connector import Reading, Source
from transom._job.filenames import Path, charset, local_path
from transom._standin import StandIn
from transom.time import Duration
from transom.types import Types

_FORMATS = "use StreamFormat.text_line_format() or CsvReaderFormat, or read Parquet with `transom run`"


class StreamFormat:
    """How each file is read."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading

    @staticmethod
    def text_line_format(charset_name: str = "UTF-8") -> StreamFormat:
        return StreamFormat(Reading("file", {"charset": charset(charset_name)}, Types.STRING()))


class BulkFormat:
    """No such format is supported."""

    def __init__(self, j_bulk_format: object = None) -> None:
        pass


class FileEnumeratorProvider:
    """Both find the same files."""

    @staticmethod
    def default_splittable_file_enumerator() -> FileEnumeratorProvider:
        return FileEnumeratorProvider()

    @staticmethod
    def default_non_splittable_file_enumerator() -> FileEnumeratorProvider:
        return FileEnumeratorProvider()


class FileSplitAssignerProvider:
    @staticmethod
    def locality_aware_split_assigner() -> FileSplitAssignerProvider:
        return FileSplitAssignerProvider()


@dataclass
class FileSourceBuilder:
    _format: Reading
    _paths: list[str]
    # It is 0 unless the paths are watched.
    _watch_millis: int = 0

    def monitor_continuously(self, discovery_interval: Duration) -> FileSourceBuilder:
        self._watch_millis = discovery_interval.to_milliseconds()
        if self._watch_millis <= 0:
            verdicts.object_to("monitor_continuously needs an interval of at least a millisecond")
        return self

    def process_static_file_set(self) -> FileSourceBuilder:
        self._watch_millis = 0
        return self

    set_file_enumerator = verdicts.ignored("FileSourceBuilder.set_file_enumerator")
    set_split_assigner = verdicts.ignored("FileSourceBuilder.set_split_assigner")

    def build(self) -> FileSource:
        settings: dict[str, Any] = {**self._format.settings, "paths": self._paths, "watch_millis": self._watch_millis}
        return FileSource(replace(self._format, settings=settings, is_bounded=not self._watch_millis))


class FileSource(Source):
    def __init__(self, reading: Reading) -> None:
        self._built = reading

    @staticmethod
    def for_record_stream_format(stream_format: StreamFormat, *paths: Path) -> FileSourceBuilder:
        if isinstance(stream_format, StreamFormat):
            return _builder(stream_format._reading, paths)
        return _refused("this format of a FileSource", stream_format, paths)

    @staticmethod
    def for_bulk_file_format(bulk_format: BulkFormat, *paths: Path) -> FileSourceBuilder:
        return _refused("FileSource.for_bulk_file_format", bulk_format, paths)

    def _reading(self) -> Reading:
        return self._built


def _builder(reading: Reading, paths: tuple[Path, ...]) -> FileSourceBuilder:
    if not paths:
        verdicts.object_to("a FileSource needs at least one path")
    return FileSourceBuilder(reading, [local_path(path) for path in paths])


def _refused(what: str, given: object, paths: tuple[Path, ...]) -> FileSourceBuilder:
    if not isinstance(given, StandIn):  # That has recorded its own refusal.
        verdicts.refuse(what, _FORMATS)
    return _builder(Reading("file", {}, Types.PICKLED_BYTE_ARRAY()), paths)
