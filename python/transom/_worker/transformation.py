"""Serves a row function and its followers, and keeps the objects that they make until an aggregate has read them."""

from __future__ import annotations

import weakref
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, cast

import pyarrow as pa

from transom import _settings, _standin
from transom._worker import worker_pb2 as pb
from transom._worker.columns import uint32s, write_batch
from transom._worker.failures import Refusal
from transom._worker.passes import Pass
from transom._worker.pickling import load, save
from transom._worker.projection import join, like
from transom._worker.results import build_array
from transom._worker.rowfunction import RowFunction
from transom._worker.turns import shown

# Both last only while the stream of some instance does.
_open: weakref.WeakValueDictionary[int, RowFunction] = weakref.WeakValueDictionary()
_holders: weakref.WeakSet[Transformation] = weakref.WeakSet()
# The latest pieces. One that was made anew has its number and its unchanged objects, and the rest only push those out.
_recent: deque[tuple[int, dict[int, Any]]] = deque(maxlen=32)


class Transformation:
    def __init__(self, request: pb.OpenTransform, reply: pb.Reply) -> None:
        self._chain = [_opened(each) for each in (request, *request.followers)]
        self.functions = [each.function for each in self._chain]
        self.held: dict[int, list[Any]] = {}
        _holders.add(self)
        reply.MergeFrom(self._chain[0].description)

    def batch(self, request: pb.Batch, reply: pb.Reply) -> None:
        for number in request.release:
            self.held.pop(number, None)
        work = Pass(self._chain, request, reply, is_rerun=False)
        if work.run(len(self._chain)) and request.hold and work.objects:
            self.held[request.hold] = work.objects

    def fetch(self, request: pb.Fetch, reply: pb.Reply) -> None:
        if request.spell:
            cells = [shown(value) for value in gather(request.objects)]
            reply.main.record = write_batch([build_array(cells, pa.binary())])
            return
        for objects in request.objects:
            packed = b""
            with suppress(Exception):  # They were another worker's, or cannot be pickled. Their reader makes them anew.
                packed = save(_chosen(objects))
            reply.packed.append(packed)

    def close(self, _: pb.Close, __: pb.Reply) -> None:
        self.held.clear()
        failures = []
        for function in self.functions:
            try:
                function.close()
            except Exception as error:
                failures.append(error)
        if failures:
            raise failures[0]

    def rerun(self, request: pb.Rerun) -> list[Any]:
        reply = pb.Reply()
        work = Pass(self._chain, request.batch, reply, is_rerun=True)
        is_whole = request.functions == len(self._chain)
        if not work.run(request.functions) or (is_whole and request.digest not in (0, reply.digest)):
            raise Refusal(
                ", ".join(function.label for function in self.functions),
                "run again on the same rows, they gave other keys, times or rows, so the values that were lost "
                f"cannot be made anew; with {_settings.CHECKPOINT}, a restart loses nothing",
            )
        return work.objects


def _opened(request: pb.OpenTransform) -> RowFunction:
    function = _open.get(request.id)
    if function is None:
        with _standin.lenient():
            function = _open[request.id] = RowFunction(request)
    return function


def gather(pieces: Sequence[pb.Objects], *, may_change: bool = False) -> list[Any]:
    """The objects, or a Projection of them."""
    gathered = []
    for piece in pieces:
        if piece.rerun.held and piece.rows:
            gathered.append(_remade(piece, may_change))
        else:
            _recent.append((0, {}))
            gathered.append(_chosen(piece))
    return join(gathered)


def _remade(piece: pb.Objects, may_change: bool) -> list[Any]:
    """Any number of steps may read one part, so they share a rerun."""
    objects = next((kept for held, kept in _recent if held == piece.rerun.held), {})
    _recent.append((piece.rerun.held, objects))
    rows = uint32s(piece.rows)
    if not all(row in objects for row in rows):
        objects.update(enumerate(_source(piece)))
    return [objects.pop(row) if may_change else objects[row] for row in rows]


def _chosen(piece: pb.Objects) -> list[Any]:
    source, first = _source(piece), piece.first
    return like(source, [source[row - first] for row in uint32s(piece.rows)]) if piece.rows else source


def _source(piece: pb.Objects) -> list[Any]:
    if piece.HasField("rerun"):
        return _reopened(piece.rerun.open.SerializeToString()).rerun(piece.rerun)
    if piece.HasField("packed"):
        return cast(list[Any], load(piece.packed))
    for holder in _holders:
        if piece.held in holder.held:
            return holder.held[piece.held]
    raise LookupError(f"the objects of batch {piece.held} are gone")


@lru_cache(16)
def _reopened(request: bytes) -> Transformation:
    return Transformation(pb.OpenTransform.FromString(request), pb.Reply())
