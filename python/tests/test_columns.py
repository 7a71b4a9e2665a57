"""Every fast path between Arrow and Python must give what pyarrow's own conversion does."""

from datetime import timezone

import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from transom._worker.columns import column_values
from transom._worker.results import ResultColumn
from transom._worker.vectorised import as_numpy

int64s = st.integers(-(2**63), 2**63 - 1)
SCALARS = [
    (pa.int64(), int64s),
    (pa.int32(), st.integers(-(2**31), 2**31 - 1)),
    (pa.float64(), st.floats()),
    (pa.float32(), st.floats(width=32)),
    (pa.bool_(), st.booleans()),
    (pa.string(), st.text()),
    (pa.binary(), st.binary()),
    (pa.timestamp("us", "UTC"), st.datetimes(timezones=st.just(timezone.utc))),
]
NESTED = [
    (pa.list_(pa.int64()), st.lists(st.none() | int64s)),
    (pa.struct({"a": pa.string(), "b": pa.float64()}), st.fixed_dictionaries({"a": st.text(), "b": st.none()})),
]
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)


@st.composite
def columns(draw, kinds):
    kind, values = draw(st.sampled_from(kinds))
    column = pa.array(draw(st.lists(values) | st.lists(st.none() | values)), kind)
    return column.slice(draw(st.integers(0, len(column))))


@seeded
@given(columns(SCALARS + NESTED))
def test_values_equal_to_pylist(column):
    assert repr(list(column_values(column, pa.field("x", column.type)))) == repr(column.to_pylist())


@seeded
@given(columns(SCALARS).filter(len))
def test_numpy_arrays_are_exact(column):
    assert repr(np.ma.asarray(as_numpy(column, pa.field("x", column.type))).tolist()) == repr(column.to_pylist())


@seeded
@given(columns(SCALARS + NESTED))
def test_results_come_back_as_they_went(column):
    results = ResultColumn(column.type)
    for value in column.to_pylist():
        results.append(value)
    made = results.take()
    made.validate(full=True)
    assert repr(made.to_pylist()) == repr(column.to_pylist())
