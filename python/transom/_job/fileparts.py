"""The settings of a FileSink's part files: their names, when they end, and their compaction."""

from __future__ import annotations

from transom._job import verdicts

_PART_BYTES = 128 << 20
_INTERVAL_MILLIS = 60_000


class RollingPolicy:
    def __init__(self, part_bytes: int = 0) -> None:
        """With 0, a part's size has no limit."""
        self._part_bytes = part_bytes

    @staticmethod
    def default_rolling_policy(
        part_size: int = _PART_BYTES,
        rollover_interval: int = _INTERVAL_MILLIS,
        inactivity_interval: int = _INTERVAL_MILLIS,
    ) -> DefaultRollingPolicy:
        if not isinstance(part_size, int) or part_size <= 0:
            verdicts.object_to(f"part_size must be a number of bytes above 0, and is {part_size!r}")
        if rollover_interval != _INTERVAL_MILLIS or inactivity_interval != _INTERVAL_MILLIS:
            verdicts.ignore("the intervals of RollingPolicy.default_rolling_policy")
        return DefaultRollingPolicy(part_size)

    @staticmethod
    def on_checkpoint_rolling_policy() -> OnCheckpointRollingPolicy:
        return OnCheckpointRollingPolicy()


class DefaultRollingPolicy(RollingPolicy):
    pass


class OnCheckpointRollingPolicy(RollingPolicy):
    pass


class OutputFileConfig:
    def __init__(self, part_prefix: str, part_suffix: str) -> None:
        if "/" in part_prefix + part_suffix:
            verdicts.refuse("a slash in the prefix or suffix of a part", "put the folder in the sink's path")
        self._prefix = part_prefix
        self._suffix = part_suffix

    @staticmethod
    def builder() -> OutputFileConfig.OutputFileConfigBuilder:
        return OutputFileConfig.OutputFileConfigBuilder()

    def get_part_prefix(self) -> str:
        return self._prefix

    def get_part_suffix(self) -> str:
        return self._suffix

    class OutputFileConfigBuilder:
        def __init__(self) -> None:
            self.part_prefix = "part"
            self.part_suffix = ""

        def with_part_prefix(self, prefix: str) -> OutputFileConfig.OutputFileConfigBuilder:
            self.part_prefix = prefix
            return self

        def with_part_suffix(self, suffix: str) -> OutputFileConfig.OutputFileConfigBuilder:
            self.part_suffix = suffix
            return self

        def build(self) -> OutputFileConfig:
            return OutputFileConfig(self.part_prefix, self.part_suffix)


class FileCompactStrategy:
    """Parts are never compacted, so its settings have no effect."""

    @staticmethod
    def builder() -> FileCompactStrategy.Builder:
        return FileCompactStrategy.Builder()

    class Builder:
        enable_compaction_on_checkpoint = verdicts.ignored("FileCompactStrategy")
        set_size_threshold = verdicts.ignored("FileCompactStrategy")
        set_num_compact_threads = verdicts.ignored("FileCompactStrategy")

        def build(self) -> FileCompactStrategy:
            return FileCompactStrategy()


class FileCompactor:
    @staticmethod
    def concat_file_compactor(file_delimiter: bytes | None = None) -> FileCompactor:
        return FileCompactor()

    @staticmethod
    def identical_file_compactor() -> FileCompactor:
        return FileCompactor()
