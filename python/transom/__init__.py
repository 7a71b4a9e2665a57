"""The classes that Transom's Python functions extend and use.

The table-style aggregate shares its name with the DataStream one: it is `transom.table.AggregateFunction`.
"""

from transom.functions import (
    AggregateFunction,
    AllWindowFunction,
    FilterFunction,
    FlatMapFunction,
    Function,
    KeySelector,
    MapFunction,
    OutputTag,
    ProcessAllWindowFunction,
    ProcessWindowFunction,
    ReduceFunction,
    RuntimeContext,
    SessionWindowTimeGapExtractor,
    TimestampAssigner,
    Trigger,
    WindowFunction,
)
from transom.process import KeyedCoProcessFunction, KeyedProcessFunction, TimeDomain, TimerService
from transom.row import Row, RowKind
from transom.state import (
    AggregatingStateDescriptor,
    ListStateDescriptor,
    MapStateDescriptor,
    ReducingStateDescriptor,
    StateTtlConfig,
    ValueStateDescriptor,
)
from transom.table import FunctionContext, ListView, MapView, ScalarFunction, udaf, udf
from transom.time import Duration, Instant, Time
from transom.types import DataTypes, Types
from transom.window import CountWindow, GlobalWindow, TimeWindow

__all__ = [
    "AggregateFunction",
    "AggregatingStateDescriptor",
    "AllWindowFunction",
    "CountWindow",
    "DataTypes",
    "Duration",
    "FilterFunction",
    "FlatMapFunction",
    "Function",
    "FunctionContext",
    "GlobalWindow",
    "Instant",
    "KeySelector",
    "KeyedCoProcessFunction",
    "KeyedProcessFunction",
    "ListStateDescriptor",
    "ListView",
    "MapFunction",
    "MapStateDescriptor",
    "MapView",
    "OutputTag",
    "ProcessAllWindowFunction",
    "ProcessWindowFunction",
    "ReduceFunction",
    "ReducingStateDescriptor",
    "Row",
    "RowKind",
    "RuntimeContext",
    "ScalarFunction",
    "SessionWindowTimeGapExtractor",
    "StateTtlConfig",
    "Time",
    "TimeDomain",
    "TimeWindow",
    "TimerService",
    "TimestampAssigner",
    "Trigger",
    "Types",
    "ValueStateDescriptor",
    "WindowFunction",
    "udaf",
    "udf",
]
