"""Reads from a configuration what bears on a job's answer or its checkpoints, and ignores the rest."""

from __future__ import annotations

import os
from dataclasses import dataclass
from urllib.parse import unquote, urlencode, urlsplit

from transom import _settings
from transom._job import verdicts
from transom._job.configuration import CHAINING, INTERVAL, LOCATION, MODE, PARALLELISM, Configuration, milliseconds

_OTHER_NAMES = {
    "state.checkpoints.dir": LOCATION,
    "pipeline.operator-chaining": CHAINING,
    "pipeline.operator-chaining.enabled": CHAINING,
    "s3.path.style.access": "s3.path-style-access",
}
_SAVEPOINTS = ("execution.savepoint.path", "execution.state-recovery.path")


@dataclass
class Settings:
    name: str
    mode: str
    # It is 0 if the script gives none.
    parallelism: int
    chains: bool
    # In milliseconds, or 0 for no checkpoints.
    interval: int
    # A folder or an address in S3, or empty.
    location: str
    parameters: dict[str, str]
    python_files: list[str]


def read_settings(configuration: Configuration, *, has_location: bool) -> Settings:
    """`has_location` says that the host has its own place for checkpoints."""
    given = {_OTHER_NAMES.get(key, key): value for key, value in configuration.to_dict().items()}
    interval = max(milliseconds(given.pop(INTERVAL, "0")), 0)
    pairs = (pair.partition(":") for pair in given.pop("pipeline.global-job-parameters", "").strip("{}").split(","))
    settings = Settings(
        name=given.pop("pipeline.name", ""),
        mode=given.pop(MODE, "STREAMING").upper(),
        parallelism=max(int(given.pop(PARALLELISM, "0")), 0),
        chains=given.pop(CHAINING, "true").lower() == "true",
        interval=interval,
        location=_take_location(given) if interval and not has_location else "",
        parameters={name.strip(): value.strip() for name, colon, value in pairs if colon},
        python_files=[_local_path(path) for path in given.pop("python.files", "").split(",") if path],
    )
    if settings.mode not in ("STREAMING", "BATCH", "AUTOMATIC"):
        raise ValueError(f"{MODE} is {settings.mode!r}; use STREAMING, BATCH or AUTOMATIC")
    for key in given:
        if key in _SAVEPOINTS:
            verdicts.refuse(f"a savepoint of Flink's, in {key},", "a job resumes from its own checkpoint location")
        else:
            verdicts.ignore(key)
    return settings


def _take_location(given: dict[str, str]) -> str:
    location = given.pop(LOCATION, "")
    parts = urlsplit(location)
    if parts.scheme in ("", "file"):
        return location and _local_path(location)
    if parts.scheme not in ("s3", "s3a", "s3p"):
        verdicts.refuse(
            f"a checkpoint location in {parts.scheme}", f"give a folder or s3://, here or with {_settings.CHECKPOINT}"
        )
        return ""
    if "s3.secret-key" in given and "AWS_SECRET_ACCESS_KEY" not in os.environ:
        verdicts.refuse("s3.secret-key", "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY where Transom starts")
    names = {"s3.endpoint": "endpoint", "s3.path-style-access": "use_path_style", "s3.endpoint.region": "region"}
    query = urlencode({name: given.pop(key) for key, name in names.items() if key in given})
    return parts._replace(scheme="s3", query="&".join(filter(None, [parts.query, query]))).geturl()


def _local_path(location: str) -> str:
    parts = urlsplit(location)
    return os.path.abspath(unquote(parts.netloc + parts.path) if parts.scheme == "file" else location)
