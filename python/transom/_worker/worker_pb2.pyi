from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Frame(_message.Message):
    __slots__ = ("data", "more")
    DATA_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    more: bool
    def __init__(self, data: _Optional[bytes] = ..., more: bool = ...) -> None: ...

class Request(_message.Message):
    __slots__ = ("open_aggregate", "open_transform", "step", "batch", "take_snapshot", "restore", "close", "exit", "classify", "fetch", "open_trigger", "story", "open_process", "load", "vet", "export_keys", "check_state", "trace")
    OPEN_AGGREGATE_FIELD_NUMBER: _ClassVar[int]
    OPEN_TRANSFORM_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    TAKE_SNAPSHOT_FIELD_NUMBER: _ClassVar[int]
    RESTORE_FIELD_NUMBER: _ClassVar[int]
    CLOSE_FIELD_NUMBER: _ClassVar[int]
    EXIT_FIELD_NUMBER: _ClassVar[int]
    CLASSIFY_FIELD_NUMBER: _ClassVar[int]
    FETCH_FIELD_NUMBER: _ClassVar[int]
    OPEN_TRIGGER_FIELD_NUMBER: _ClassVar[int]
    STORY_FIELD_NUMBER: _ClassVar[int]
    OPEN_PROCESS_FIELD_NUMBER: _ClassVar[int]
    LOAD_FIELD_NUMBER: _ClassVar[int]
    VET_FIELD_NUMBER: _ClassVar[int]
    EXPORT_KEYS_FIELD_NUMBER: _ClassVar[int]
    CHECK_STATE_FIELD_NUMBER: _ClassVar[int]
    TRACE_FIELD_NUMBER: _ClassVar[int]
    open_aggregate: OpenAggregate
    open_transform: OpenTransform
    step: Step
    batch: Batch
    take_snapshot: TakeSnapshot
    restore: Restore
    close: Close
    exit: Exit
    classify: Classify
    fetch: Fetch
    open_trigger: OpenTrigger
    story: Story
    open_process: OpenProcess
    load: Code
    vet: Vet
    export_keys: ExportKeys
    check_state: CheckState
    trace: bool
    def __init__(self, open_aggregate: _Optional[_Union[OpenAggregate, _Mapping]] = ..., open_transform: _Optional[_Union[OpenTransform, _Mapping]] = ..., step: _Optional[_Union[Step, _Mapping]] = ..., batch: _Optional[_Union[Batch, _Mapping]] = ..., take_snapshot: _Optional[_Union[TakeSnapshot, _Mapping]] = ..., restore: _Optional[_Union[Restore, _Mapping]] = ..., close: _Optional[_Union[Close, _Mapping]] = ..., exit: _Optional[_Union[Exit, _Mapping]] = ..., classify: _Optional[_Union[Classify, _Mapping]] = ..., fetch: _Optional[_Union[Fetch, _Mapping]] = ..., open_trigger: _Optional[_Union[OpenTrigger, _Mapping]] = ..., story: _Optional[_Union[Story, _Mapping]] = ..., open_process: _Optional[_Union[OpenProcess, _Mapping]] = ..., load: _Optional[_Union[Code, _Mapping]] = ..., vet: _Optional[_Union[Vet, _Mapping]] = ..., export_keys: _Optional[_Union[ExportKeys, _Mapping]] = ..., check_state: _Optional[_Union[CheckState, _Mapping]] = ..., trace: bool = ...) -> None: ...

class Reply(_message.Message):
    __slots__ = ("notices", "failure", "types", "main", "side", "snapshot", "order_free", "spent", "is_aggregate", "counts", "peak_bytes", "stateful_keys", "time_fields", "compiled", "recalled", "difference", "failures", "conduct", "applied", "digest", "packed", "fresh", "wears", "fields", "spreads", "pins", "obstacle", "verdicts", "inputs", "processed", "keeps_state", "unreadable")
    class SideEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Rows
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Rows, _Mapping]] = ...) -> None: ...
    class SpentEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    NOTICES_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    TYPES_FIELD_NUMBER: _ClassVar[int]
    MAIN_FIELD_NUMBER: _ClassVar[int]
    SIDE_FIELD_NUMBER: _ClassVar[int]
    SNAPSHOT_FIELD_NUMBER: _ClassVar[int]
    ORDER_FREE_FIELD_NUMBER: _ClassVar[int]
    SPENT_FIELD_NUMBER: _ClassVar[int]
    IS_AGGREGATE_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    PEAK_BYTES_FIELD_NUMBER: _ClassVar[int]
    STATEFUL_KEYS_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELDS_FIELD_NUMBER: _ClassVar[int]
    COMPILED_FIELD_NUMBER: _ClassVar[int]
    RECALLED_FIELD_NUMBER: _ClassVar[int]
    DIFFERENCE_FIELD_NUMBER: _ClassVar[int]
    FAILURES_FIELD_NUMBER: _ClassVar[int]
    CONDUCT_FIELD_NUMBER: _ClassVar[int]
    APPLIED_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    PACKED_FIELD_NUMBER: _ClassVar[int]
    FRESH_FIELD_NUMBER: _ClassVar[int]
    WEARS_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    SPREADS_FIELD_NUMBER: _ClassVar[int]
    PINS_FIELD_NUMBER: _ClassVar[int]
    OBSTACLE_FIELD_NUMBER: _ClassVar[int]
    VERDICTS_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    PROCESSED_FIELD_NUMBER: _ClassVar[int]
    KEEPS_STATE_FIELD_NUMBER: _ClassVar[int]
    UNREADABLE_FIELD_NUMBER: _ClassVar[int]
    notices: _containers.RepeatedCompositeFieldContainer[Notice]
    failure: Failure
    types: _containers.RepeatedCompositeFieldContainer[ResultType]
    main: Rows
    side: _containers.MessageMap[str, Rows]
    snapshot: Snapshot
    order_free: bool
    spent: _containers.ScalarMap[str, int]
    is_aggregate: bool
    counts: _containers.RepeatedCompositeFieldContainer[Count]
    peak_bytes: int
    stateful_keys: int
    time_fields: _containers.RepeatedCompositeFieldContainer[TimeField]
    compiled: _containers.RepeatedCompositeFieldContainer[Compiled]
    recalled: _containers.RepeatedCompositeFieldContainer[SlotState]
    difference: Failure
    failures: _containers.RepeatedCompositeFieldContainer[Failure]
    conduct: Conduct
    applied: _containers.RepeatedCompositeFieldContainer[Applied]
    digest: int
    packed: _containers.RepeatedScalarFieldContainer[bytes]
    fresh: bool
    wears: bool
    fields: str
    spreads: bool
    pins: bool
    obstacle: str
    verdicts: Verdicts
    inputs: _containers.RepeatedCompositeFieldContainer[Reply]
    processed: Processed
    keeps_state: bool
    unreadable: _containers.RepeatedCompositeFieldContainer[Failure]
    def __init__(self, notices: _Optional[_Iterable[_Union[Notice, _Mapping]]] = ..., failure: _Optional[_Union[Failure, _Mapping]] = ..., types: _Optional[_Iterable[_Union[ResultType, _Mapping]]] = ..., main: _Optional[_Union[Rows, _Mapping]] = ..., side: _Optional[_Mapping[str, Rows]] = ..., snapshot: _Optional[_Union[Snapshot, _Mapping]] = ..., order_free: bool = ..., spent: _Optional[_Mapping[str, int]] = ..., is_aggregate: bool = ..., counts: _Optional[_Iterable[_Union[Count, _Mapping]]] = ..., peak_bytes: _Optional[int] = ..., stateful_keys: _Optional[int] = ..., time_fields: _Optional[_Iterable[_Union[TimeField, _Mapping]]] = ..., compiled: _Optional[_Iterable[_Union[Compiled, _Mapping]]] = ..., recalled: _Optional[_Iterable[_Union[SlotState, _Mapping]]] = ..., difference: _Optional[_Union[Failure, _Mapping]] = ..., failures: _Optional[_Iterable[_Union[Failure, _Mapping]]] = ..., conduct: _Optional[_Union[Conduct, _Mapping]] = ..., applied: _Optional[_Iterable[_Union[Applied, _Mapping]]] = ..., digest: _Optional[int] = ..., packed: _Optional[_Iterable[bytes]] = ..., fresh: bool = ..., wears: bool = ..., fields: _Optional[str] = ..., spreads: bool = ..., pins: bool = ..., obstacle: _Optional[str] = ..., verdicts: _Optional[_Union[Verdicts, _Mapping]] = ..., inputs: _Optional[_Iterable[_Union[Reply, _Mapping]]] = ..., processed: _Optional[_Union[Processed, _Mapping]] = ..., keeps_state: bool = ..., unreadable: _Optional[_Iterable[_Union[Failure, _Mapping]]] = ...) -> None: ...

class Compiled(_message.Message):
    __slots__ = ("program", "refusals", "style", "argument", "result", "resets")
    class Style(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        ROW_FUNCTION: _ClassVar[Compiled.Style]
        STREAM: _ClassVar[Compiled.Style]
        TABLE: _ClassVar[Compiled.Style]
        REDUCE: _ClassVar[Compiled.Style]
    ROW_FUNCTION: Compiled.Style
    STREAM: Compiled.Style
    TABLE: Compiled.Style
    REDUCE: Compiled.Style
    class Refusal(_message.Message):
        __slots__ = ("entry", "reason", "file", "line")
        ENTRY_FIELD_NUMBER: _ClassVar[int]
        REASON_FIELD_NUMBER: _ClassVar[int]
        FILE_FIELD_NUMBER: _ClassVar[int]
        LINE_FIELD_NUMBER: _ClassVar[int]
        entry: str
        reason: str
        file: str
        line: int
        def __init__(self, entry: _Optional[str] = ..., reason: _Optional[str] = ..., file: _Optional[str] = ..., line: _Optional[int] = ...) -> None: ...
    PROGRAM_FIELD_NUMBER: _ClassVar[int]
    REFUSALS_FIELD_NUMBER: _ClassVar[int]
    STYLE_FIELD_NUMBER: _ClassVar[int]
    ARGUMENT_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    RESETS_FIELD_NUMBER: _ClassVar[int]
    program: bytes
    refusals: _containers.RepeatedCompositeFieldContainer[Compiled.Refusal]
    style: Compiled.Style
    argument: Argument
    result: Result
    resets: bool
    def __init__(self, program: _Optional[bytes] = ..., refusals: _Optional[_Iterable[_Union[Compiled.Refusal, _Mapping]]] = ..., style: _Optional[_Union[Compiled.Style, str]] = ..., argument: _Optional[_Union[Argument, _Mapping]] = ..., result: _Optional[_Union[Result, _Mapping]] = ..., resets: bool = ...) -> None: ...

class Argument(_message.Message):
    __slots__ = ("shape", "reshapes", "record")
    class Shape(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        OTHER: _ClassVar[Argument.Shape]
        SINGLE: _ClassVar[Argument.Shape]
        SPREAD: _ClassVar[Argument.Shape]
        TUPLE: _ClassVar[Argument.Shape]
        COLUMNS: _ClassVar[Argument.Shape]
        ROW: _ClassVar[Argument.Shape]
        DICT: _ClassVar[Argument.Shape]
        JSON: _ClassVar[Argument.Shape]
        RECORD: _ClassVar[Argument.Shape]
    OTHER: Argument.Shape
    SINGLE: Argument.Shape
    SPREAD: Argument.Shape
    TUPLE: Argument.Shape
    COLUMNS: Argument.Shape
    ROW: Argument.Shape
    DICT: Argument.Shape
    JSON: Argument.Shape
    RECORD: Argument.Shape
    class Field(_message.Message):
        __slots__ = ("name", "optional", "default")
        NAME_FIELD_NUMBER: _ClassVar[int]
        OPTIONAL_FIELD_NUMBER: _ClassVar[int]
        DEFAULT_FIELD_NUMBER: _ClassVar[int]
        name: str
        optional: bool
        default: bytes
        def __init__(self, name: _Optional[str] = ..., optional: bool = ..., default: _Optional[bytes] = ...) -> None: ...
    class Record(_message.Message):
        __slots__ = ("module", "name", "is_tuple", "frozen", "fields")
        MODULE_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        IS_TUPLE_FIELD_NUMBER: _ClassVar[int]
        FROZEN_FIELD_NUMBER: _ClassVar[int]
        FIELDS_FIELD_NUMBER: _ClassVar[int]
        module: str
        name: str
        is_tuple: bool
        frozen: bool
        fields: _containers.RepeatedCompositeFieldContainer[Argument.Field]
        def __init__(self, module: _Optional[str] = ..., name: _Optional[str] = ..., is_tuple: bool = ..., frozen: bool = ..., fields: _Optional[_Iterable[_Union[Argument.Field, _Mapping]]] = ...) -> None: ...
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    RESHAPES_FIELD_NUMBER: _ClassVar[int]
    RECORD_FIELD_NUMBER: _ClassVar[int]
    shape: Argument.Shape
    reshapes: bool
    record: Argument.Record
    def __init__(self, shape: _Optional[_Union[Argument.Shape, str]] = ..., reshapes: bool = ..., record: _Optional[_Union[Argument.Record, _Mapping]] = ...) -> None: ...

class Result(_message.Message):
    __slots__ = ("capture", "annotated", "key_hint")
    class Capture(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        FIT: _ClassVar[Result.Capture]
        TEXT: _ClassVar[Result.Capture]
        EXACT: _ClassVar[Result.Capture]
        KEY: _ClassVar[Result.Capture]
        TRUTH: _ClassVar[Result.Capture]
    FIT: Result.Capture
    TEXT: Result.Capture
    EXACT: Result.Capture
    KEY: Result.Capture
    TRUTH: Result.Capture
    CAPTURE_FIELD_NUMBER: _ClassVar[int]
    ANNOTATED_FIELD_NUMBER: _ClassVar[int]
    KEY_HINT_FIELD_NUMBER: _ClassVar[int]
    capture: Result.Capture
    annotated: bool
    key_hint: bytes
    def __init__(self, capture: _Optional[_Union[Result.Capture, str]] = ..., annotated: bool = ..., key_hint: _Optional[bytes] = ...) -> None: ...

class SlotState(_message.Message):
    __slots__ = ("accumulators", "given")
    ACCUMULATORS_FIELD_NUMBER: _ClassVar[int]
    GIVEN_FIELD_NUMBER: _ClassVar[int]
    accumulators: _containers.RepeatedScalarFieldContainer[bytes]
    given: bytes
    def __init__(self, accumulators: _Optional[_Iterable[bytes]] = ..., given: _Optional[bytes] = ...) -> None: ...

class TimeField(_message.Message):
    __slots__ = ("column", "note", "is_date")
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    IS_DATE_FIELD_NUMBER: _ClassVar[int]
    column: int
    note: str
    is_date: bool
    def __init__(self, column: _Optional[int] = ..., note: _Optional[str] = ..., is_date: bool = ...) -> None: ...

class Count(_message.Message):
    __slots__ = ("function", "name", "added")
    FUNCTION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    ADDED_FIELD_NUMBER: _ClassVar[int]
    function: str
    name: str
    added: int
    def __init__(self, function: _Optional[str] = ..., name: _Optional[str] = ..., added: _Optional[int] = ...) -> None: ...

class Code(_message.Message):
    __slots__ = ("targets", "mode", "import_path", "shard", "shards", "examining", "shelf")
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    IMPORT_PATH_FIELD_NUMBER: _ClassVar[int]
    SHARD_FIELD_NUMBER: _ClassVar[int]
    SHARDS_FIELD_NUMBER: _ClassVar[int]
    EXAMINING_FIELD_NUMBER: _ClassVar[int]
    SHELF_FIELD_NUMBER: _ClassVar[int]
    targets: _containers.RepeatedScalarFieldContainer[str]
    mode: str
    import_path: _containers.RepeatedScalarFieldContainer[str]
    shard: int
    shards: int
    examining: bool
    shelf: str
    def __init__(self, targets: _Optional[_Iterable[str]] = ..., mode: _Optional[str] = ..., import_path: _Optional[_Iterable[str]] = ..., shard: _Optional[int] = ..., shards: _Optional[int] = ..., examining: bool = ..., shelf: _Optional[str] = ...) -> None: ...

class Function(_message.Message):
    __slots__ = ("label", "target", "arguments", "output_type", "value", "bundle", "parcel")
    LABEL_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    ARGUMENTS_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_TYPE_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    BUNDLE_FIELD_NUMBER: _ClassVar[int]
    PARCEL_FIELD_NUMBER: _ClassVar[int]
    label: str
    target: str
    arguments: bytes
    output_type: bytes
    value: str
    bundle: str
    parcel: int
    def __init__(self, label: _Optional[str] = ..., target: _Optional[str] = ..., arguments: _Optional[bytes] = ..., output_type: _Optional[bytes] = ..., value: _Optional[str] = ..., bundle: _Optional[str] = ..., parcel: _Optional[int] = ...) -> None: ...

class Call(_message.Message):
    __slots__ = ("name", "function", "columns", "reduce")
    NAME_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    REDUCE_FIELD_NUMBER: _ClassVar[int]
    name: str
    function: Function
    columns: _containers.RepeatedScalarFieldContainer[int]
    reduce: bool
    def __init__(self, name: _Optional[str] = ..., function: _Optional[_Union[Function, _Mapping]] = ..., columns: _Optional[_Iterable[int]] = ..., reduce: bool = ...) -> None: ...

class OpenAggregate(_message.Message):
    __slots__ = ("code", "args", "calls", "window_function", "windows", "keyed", "retracts", "sole", "chained", "side_outputs", "merges", "durable", "recoverable", "lenient", "float_columns", "float_keys", "compile", "tolerant")
    class Windows(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        TIME: _ClassVar[OpenAggregate.Windows]
        SESSION: _ClassVar[OpenAggregate.Windows]
        COUNT: _ClassVar[OpenAggregate.Windows]
        GLOBAL: _ClassVar[OpenAggregate.Windows]
    TIME: OpenAggregate.Windows
    SESSION: OpenAggregate.Windows
    COUNT: OpenAggregate.Windows
    GLOBAL: OpenAggregate.Windows
    CODE_FIELD_NUMBER: _ClassVar[int]
    ARGS_FIELD_NUMBER: _ClassVar[int]
    CALLS_FIELD_NUMBER: _ClassVar[int]
    WINDOW_FUNCTION_FIELD_NUMBER: _ClassVar[int]
    WINDOWS_FIELD_NUMBER: _ClassVar[int]
    KEYED_FIELD_NUMBER: _ClassVar[int]
    RETRACTS_FIELD_NUMBER: _ClassVar[int]
    SOLE_FIELD_NUMBER: _ClassVar[int]
    CHAINED_FIELD_NUMBER: _ClassVar[int]
    SIDE_OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    MERGES_FIELD_NUMBER: _ClassVar[int]
    DURABLE_FIELD_NUMBER: _ClassVar[int]
    RECOVERABLE_FIELD_NUMBER: _ClassVar[int]
    LENIENT_FIELD_NUMBER: _ClassVar[int]
    FLOAT_COLUMNS_FIELD_NUMBER: _ClassVar[int]
    FLOAT_KEYS_FIELD_NUMBER: _ClassVar[int]
    COMPILE_FIELD_NUMBER: _ClassVar[int]
    TOLERANT_FIELD_NUMBER: _ClassVar[int]
    code: Code
    args: bytes
    calls: _containers.RepeatedCompositeFieldContainer[Call]
    window_function: Function
    windows: OpenAggregate.Windows
    keyed: bool
    retracts: bool
    sole: bool
    chained: bool
    side_outputs: _containers.RepeatedScalarFieldContainer[str]
    merges: bool
    durable: bool
    recoverable: bool
    lenient: bool
    float_columns: _containers.RepeatedScalarFieldContainer[int]
    float_keys: _containers.RepeatedScalarFieldContainer[int]
    compile: bool
    tolerant: bool
    def __init__(self, code: _Optional[_Union[Code, _Mapping]] = ..., args: _Optional[bytes] = ..., calls: _Optional[_Iterable[_Union[Call, _Mapping]]] = ..., window_function: _Optional[_Union[Function, _Mapping]] = ..., windows: _Optional[_Union[OpenAggregate.Windows, str]] = ..., keyed: bool = ..., retracts: bool = ..., sole: bool = ..., chained: bool = ..., side_outputs: _Optional[_Iterable[str]] = ..., merges: bool = ..., durable: bool = ..., recoverable: bool = ..., lenient: bool = ..., float_columns: _Optional[_Iterable[int]] = ..., float_keys: _Optional[_Iterable[int]] = ..., compile: bool = ..., tolerant: bool = ...) -> None: ...

class OpenTransform(_message.Message):
    __slots__ = ("code", "args", "function", "role", "rejects", "lenient", "float_columns", "compile", "id", "followers")
    CODE_FIELD_NUMBER: _ClassVar[int]
    ARGS_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    REJECTS_FIELD_NUMBER: _ClassVar[int]
    LENIENT_FIELD_NUMBER: _ClassVar[int]
    FLOAT_COLUMNS_FIELD_NUMBER: _ClassVar[int]
    COMPILE_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    FOLLOWERS_FIELD_NUMBER: _ClassVar[int]
    code: Code
    args: bytes
    function: Function
    role: str
    rejects: bool
    lenient: bool
    float_columns: _containers.RepeatedScalarFieldContainer[int]
    compile: bool
    id: int
    followers: _containers.RepeatedCompositeFieldContainer[OpenTransform]
    def __init__(self, code: _Optional[_Union[Code, _Mapping]] = ..., args: _Optional[bytes] = ..., function: _Optional[_Union[Function, _Mapping]] = ..., role: _Optional[str] = ..., rejects: bool = ..., lenient: bool = ..., float_columns: _Optional[_Iterable[int]] = ..., compile: bool = ..., id: _Optional[int] = ..., followers: _Optional[_Iterable[_Union[OpenTransform, _Mapping]]] = ...) -> None: ...

class Conduct(_message.Message):
    __slots__ = ("acts", "spreads", "fuses", "takes_time")
    ACTS_FIELD_NUMBER: _ClassVar[int]
    SPREADS_FIELD_NUMBER: _ClassVar[int]
    FUSES_FIELD_NUMBER: _ClassVar[int]
    TAKES_TIME_FIELD_NUMBER: _ClassVar[int]
    acts: bool
    spreads: bool
    fuses: bool
    takes_time: bool
    def __init__(self, acts: bool = ..., spreads: bool = ..., fuses: bool = ..., takes_time: bool = ...) -> None: ...

class OpenTrigger(_message.Message):
    __slots__ = ("code", "args", "function", "windows", "float_columns", "lateness", "by_clock")
    CODE_FIELD_NUMBER: _ClassVar[int]
    ARGS_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_FIELD_NUMBER: _ClassVar[int]
    WINDOWS_FIELD_NUMBER: _ClassVar[int]
    FLOAT_COLUMNS_FIELD_NUMBER: _ClassVar[int]
    LATENESS_FIELD_NUMBER: _ClassVar[int]
    BY_CLOCK_FIELD_NUMBER: _ClassVar[int]
    code: Code
    args: bytes
    function: Function
    windows: OpenAggregate.Windows
    float_columns: _containers.RepeatedScalarFieldContainer[int]
    lateness: int
    by_clock: bool
    def __init__(self, code: _Optional[_Union[Code, _Mapping]] = ..., args: _Optional[bytes] = ..., function: _Optional[_Union[Function, _Mapping]] = ..., windows: _Optional[_Union[OpenAggregate.Windows, str]] = ..., float_columns: _Optional[_Iterable[int]] = ..., lateness: _Optional[int] = ..., by_clock: bool = ...) -> None: ...

class Story(_message.Message):
    __slots__ = ("args", "kinds", "positions", "slots", "values", "bounds", "watermark", "now", "first_order")
    ARGS_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    SLOTS_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    BOUNDS_FIELD_NUMBER: _ClassVar[int]
    WATERMARK_FIELD_NUMBER: _ClassVar[int]
    NOW_FIELD_NUMBER: _ClassVar[int]
    FIRST_ORDER_FIELD_NUMBER: _ClassVar[int]
    args: bytes
    kinds: bytes
    positions: bytes
    slots: bytes
    values: bytes
    bounds: _containers.RepeatedScalarFieldContainer[int]
    watermark: int
    now: int
    first_order: int
    def __init__(self, args: _Optional[bytes] = ..., kinds: _Optional[bytes] = ..., positions: _Optional[bytes] = ..., slots: _Optional[bytes] = ..., values: _Optional[bytes] = ..., bounds: _Optional[_Iterable[int]] = ..., watermark: _Optional[int] = ..., now: _Optional[int] = ..., first_order: _Optional[int] = ...) -> None: ...

class Verdicts(_message.Message):
    __slots__ = ("decisions", "failure", "more", "timers", "next_by_watermark", "next_by_clock", "changed", "blank")
    DECISIONS_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    TIMERS_FIELD_NUMBER: _ClassVar[int]
    NEXT_BY_WATERMARK_FIELD_NUMBER: _ClassVar[int]
    NEXT_BY_CLOCK_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    BLANK_FIELD_NUMBER: _ClassVar[int]
    decisions: bytes
    failure: Failure
    more: bool
    timers: int
    next_by_watermark: int
    next_by_clock: int
    changed: _containers.RepeatedScalarFieldContainer[int]
    blank: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, decisions: _Optional[bytes] = ..., failure: _Optional[_Union[Failure, _Mapping]] = ..., more: bool = ..., timers: _Optional[int] = ..., next_by_watermark: _Optional[int] = ..., next_by_clock: _Optional[int] = ..., changed: _Optional[_Iterable[int]] = ..., blank: _Optional[_Iterable[int]] = ...) -> None: ...

class OpenProcess(_message.Message):
    __slots__ = ("code", "function", "inputs", "role", "rejects", "chained_timers", "float_keys", "side_outputs", "chained", "lenient", "overdue_file")
    class Input(_message.Message):
        __slots__ = ("args", "float_columns")
        ARGS_FIELD_NUMBER: _ClassVar[int]
        FLOAT_COLUMNS_FIELD_NUMBER: _ClassVar[int]
        args: bytes
        float_columns: _containers.RepeatedScalarFieldContainer[int]
        def __init__(self, args: _Optional[bytes] = ..., float_columns: _Optional[_Iterable[int]] = ...) -> None: ...
    CODE_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    REJECTS_FIELD_NUMBER: _ClassVar[int]
    CHAINED_TIMERS_FIELD_NUMBER: _ClassVar[int]
    FLOAT_KEYS_FIELD_NUMBER: _ClassVar[int]
    SIDE_OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    CHAINED_FIELD_NUMBER: _ClassVar[int]
    LENIENT_FIELD_NUMBER: _ClassVar[int]
    OVERDUE_FILE_FIELD_NUMBER: _ClassVar[int]
    code: Code
    function: Function
    inputs: _containers.RepeatedCompositeFieldContainer[OpenProcess.Input]
    role: str
    rejects: bool
    chained_timers: int
    float_keys: _containers.RepeatedScalarFieldContainer[int]
    side_outputs: _containers.RepeatedScalarFieldContainer[str]
    chained: bool
    lenient: bool
    overdue_file: str
    def __init__(self, code: _Optional[_Union[Code, _Mapping]] = ..., function: _Optional[_Union[Function, _Mapping]] = ..., inputs: _Optional[_Iterable[_Union[OpenProcess.Input, _Mapping]]] = ..., role: _Optional[str] = ..., rejects: bool = ..., chained_timers: _Optional[int] = ..., float_keys: _Optional[_Iterable[int]] = ..., side_outputs: _Optional[_Iterable[str]] = ..., chained: bool = ..., lenient: bool = ..., overdue_file: _Optional[str] = ...) -> None: ...

class Calls(_message.Message):
    __slots__ = ("input", "rows", "slots", "passed", "times", "watermarks", "first_order", "freed", "opened", "keys", "portion_count", "portion_until")
    INPUT_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    SLOTS_FIELD_NUMBER: _ClassVar[int]
    PASSED_FIELD_NUMBER: _ClassVar[int]
    TIMES_FIELD_NUMBER: _ClassVar[int]
    WATERMARKS_FIELD_NUMBER: _ClassVar[int]
    FIRST_ORDER_FIELD_NUMBER: _ClassVar[int]
    FREED_FIELD_NUMBER: _ClassVar[int]
    OPENED_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    PORTION_COUNT_FIELD_NUMBER: _ClassVar[int]
    PORTION_UNTIL_FIELD_NUMBER: _ClassVar[int]
    input: int
    rows: bytes
    slots: bytes
    passed: bytes
    times: bytes
    watermarks: bytes
    first_order: int
    freed: _containers.RepeatedScalarFieldContainer[int]
    opened: _containers.RepeatedScalarFieldContainer[int]
    keys: bytes
    portion_count: int
    portion_until: Rank
    def __init__(self, input: _Optional[int] = ..., rows: _Optional[bytes] = ..., slots: _Optional[bytes] = ..., passed: _Optional[bytes] = ..., times: _Optional[bytes] = ..., watermarks: _Optional[bytes] = ..., first_order: _Optional[int] = ..., freed: _Optional[_Iterable[int]] = ..., opened: _Optional[_Iterable[int]] = ..., keys: _Optional[bytes] = ..., portion_count: _Optional[int] = ..., portion_until: _Optional[_Union[Rank, _Mapping]] = ...) -> None: ...

class Rank(_message.Message):
    __slots__ = ("time", "order")
    TIME_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    time: int
    order: int
    def __init__(self, time: _Optional[int] = ..., order: _Optional[int] = ...) -> None: ...

class Processed(_message.Message):
    __slots__ = ("fired", "failures", "touched", "emptied", "live", "clock_timers", "next_by_clock", "fatal", "reached", "is_full")
    FIRED_FIELD_NUMBER: _ClassVar[int]
    FAILURES_FIELD_NUMBER: _ClassVar[int]
    TOUCHED_FIELD_NUMBER: _ClassVar[int]
    EMPTIED_FIELD_NUMBER: _ClassVar[int]
    LIVE_FIELD_NUMBER: _ClassVar[int]
    CLOCK_TIMERS_FIELD_NUMBER: _ClassVar[int]
    NEXT_BY_CLOCK_FIELD_NUMBER: _ClassVar[int]
    FATAL_FIELD_NUMBER: _ClassVar[int]
    REACHED_FIELD_NUMBER: _ClassVar[int]
    IS_FULL_FIELD_NUMBER: _ClassVar[int]
    fired: bytes
    failures: _containers.RepeatedCompositeFieldContainer[Failure]
    touched: bytes
    emptied: bytes
    live: int
    clock_timers: int
    next_by_clock: int
    fatal: Failure
    reached: Rank
    is_full: bool
    def __init__(self, fired: _Optional[bytes] = ..., failures: _Optional[_Iterable[_Union[Failure, _Mapping]]] = ..., touched: _Optional[bytes] = ..., emptied: _Optional[bytes] = ..., live: _Optional[int] = ..., clock_timers: _Optional[int] = ..., next_by_clock: _Optional[int] = ..., fatal: _Optional[_Union[Failure, _Mapping]] = ..., reached: _Optional[_Union[Rank, _Mapping]] = ..., is_full: bool = ...) -> None: ...

class Classify(_message.Message):
    __slots__ = ("code", "function", "about_state")
    CODE_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_FIELD_NUMBER: _ClassVar[int]
    ABOUT_STATE_FIELD_NUMBER: _ClassVar[int]
    code: Code
    function: Function
    about_state: bool
    def __init__(self, code: _Optional[_Union[Code, _Mapping]] = ..., function: _Optional[_Union[Function, _Mapping]] = ..., about_state: bool = ...) -> None: ...

class ResultType(_message.Message):
    __slots__ = ("declared",)
    DECLARED_FIELD_NUMBER: _ClassVar[int]
    declared: bytes
    def __init__(self, declared: _Optional[bytes] = ...) -> None: ...

class Step(_message.Message):
    __slots__ = ("args", "rows", "first_row", "stretches", "slot_count", "firings", "now", "adopted", "recall", "expected", "objects", "exclusive", "trial", "calls")
    ARGS_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    FIRST_ROW_FIELD_NUMBER: _ClassVar[int]
    STRETCHES_FIELD_NUMBER: _ClassVar[int]
    SLOT_COUNT_FIELD_NUMBER: _ClassVar[int]
    FIRINGS_FIELD_NUMBER: _ClassVar[int]
    NOW_FIELD_NUMBER: _ClassVar[int]
    ADOPTED_FIELD_NUMBER: _ClassVar[int]
    RECALL_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_FIELD_NUMBER: _ClassVar[int]
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    EXCLUSIVE_FIELD_NUMBER: _ClassVar[int]
    TRIAL_FIELD_NUMBER: _ClassVar[int]
    CALLS_FIELD_NUMBER: _ClassVar[int]
    args: bytes
    rows: bytes
    first_row: int
    stretches: _containers.RepeatedCompositeFieldContainer[Stretch]
    slot_count: int
    firings: Firings
    now: int
    adopted: _containers.RepeatedCompositeFieldContainer[SlotState]
    recall: _containers.RepeatedScalarFieldContainer[int]
    expected: _containers.RepeatedCompositeFieldContainer[Outcome]
    objects: _containers.RepeatedCompositeFieldContainer[Objects]
    exclusive: bool
    trial: bool
    calls: Calls
    def __init__(self, args: _Optional[bytes] = ..., rows: _Optional[bytes] = ..., first_row: _Optional[int] = ..., stretches: _Optional[_Iterable[_Union[Stretch, _Mapping]]] = ..., slot_count: _Optional[int] = ..., firings: _Optional[_Union[Firings, _Mapping]] = ..., now: _Optional[int] = ..., adopted: _Optional[_Iterable[_Union[SlotState, _Mapping]]] = ..., recall: _Optional[_Iterable[int]] = ..., expected: _Optional[_Iterable[_Union[Outcome, _Mapping]]] = ..., objects: _Optional[_Iterable[_Union[Objects, _Mapping]]] = ..., exclusive: bool = ..., trial: bool = ..., calls: _Optional[_Union[Calls, _Mapping]] = ...) -> None: ...

class Outcome(_message.Message):
    __slots__ = ("accumulators", "results")
    ACCUMULATORS_FIELD_NUMBER: _ClassVar[int]
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    accumulators: _containers.RepeatedScalarFieldContainer[bytes]
    results: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, accumulators: _Optional[_Iterable[bytes]] = ..., results: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Stretch(_message.Message):
    __slots__ = ("slots", "ops", "operands")
    SLOTS_FIELD_NUMBER: _ClassVar[int]
    OPS_FIELD_NUMBER: _ClassVar[int]
    OPERANDS_FIELD_NUMBER: _ClassVar[int]
    slots: bytes
    ops: bytes
    operands: bytes
    def __init__(self, slots: _Optional[bytes] = ..., ops: _Optional[bytes] = ..., operands: _Optional[bytes] = ...) -> None: ...

class Firings(_message.Message):
    __slots__ = ("key_ids", "keys", "starts", "ends", "watermarks", "timings")
    KEY_IDS_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    STARTS_FIELD_NUMBER: _ClassVar[int]
    ENDS_FIELD_NUMBER: _ClassVar[int]
    WATERMARKS_FIELD_NUMBER: _ClassVar[int]
    TIMINGS_FIELD_NUMBER: _ClassVar[int]
    key_ids: _containers.RepeatedScalarFieldContainer[bytes]
    keys: bytes
    starts: _containers.RepeatedScalarFieldContainer[int]
    ends: _containers.RepeatedScalarFieldContainer[int]
    watermarks: _containers.RepeatedScalarFieldContainer[int]
    timings: bytes
    def __init__(self, key_ids: _Optional[_Iterable[bytes]] = ..., keys: _Optional[bytes] = ..., starts: _Optional[_Iterable[int]] = ..., ends: _Optional[_Iterable[int]] = ..., watermarks: _Optional[_Iterable[int]] = ..., timings: _Optional[bytes] = ...) -> None: ...

class Batch(_message.Message):
    __slots__ = ("args", "row_count", "times", "spell", "pack", "hold", "release", "fields")
    ARGS_FIELD_NUMBER: _ClassVar[int]
    ROW_COUNT_FIELD_NUMBER: _ClassVar[int]
    TIMES_FIELD_NUMBER: _ClassVar[int]
    SPELL_FIELD_NUMBER: _ClassVar[int]
    PACK_FIELD_NUMBER: _ClassVar[int]
    HOLD_FIELD_NUMBER: _ClassVar[int]
    RELEASE_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    args: bytes
    row_count: int
    times: _containers.RepeatedScalarFieldContainer[int]
    spell: bool
    pack: int
    hold: int
    release: _containers.RepeatedScalarFieldContainer[int]
    fields: str
    def __init__(self, args: _Optional[bytes] = ..., row_count: _Optional[int] = ..., times: _Optional[_Iterable[int]] = ..., spell: bool = ..., pack: _Optional[int] = ..., hold: _Optional[int] = ..., release: _Optional[_Iterable[int]] = ..., fields: _Optional[str] = ...) -> None: ...

class Applied(_message.Message):
    __slots__ = ("rows", "verdicts", "failures", "fatal", "fatal_row", "shown", "arguments")
    class ShownEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: bytes
        def __init__(self, key: _Optional[int] = ..., value: _Optional[bytes] = ...) -> None: ...
    ROWS_FIELD_NUMBER: _ClassVar[int]
    VERDICTS_FIELD_NUMBER: _ClassVar[int]
    FAILURES_FIELD_NUMBER: _ClassVar[int]
    FATAL_FIELD_NUMBER: _ClassVar[int]
    FATAL_ROW_FIELD_NUMBER: _ClassVar[int]
    SHOWN_FIELD_NUMBER: _ClassVar[int]
    ARGUMENTS_FIELD_NUMBER: _ClassVar[int]
    rows: Rows
    verdicts: bytes
    failures: _containers.RepeatedCompositeFieldContainer[Failure]
    fatal: Failure
    fatal_row: int
    shown: _containers.ScalarMap[int, bytes]
    arguments: bytes
    def __init__(self, rows: _Optional[_Union[Rows, _Mapping]] = ..., verdicts: _Optional[bytes] = ..., failures: _Optional[_Iterable[_Union[Failure, _Mapping]]] = ..., fatal: _Optional[_Union[Failure, _Mapping]] = ..., fatal_row: _Optional[int] = ..., shown: _Optional[_Mapping[int, bytes]] = ..., arguments: _Optional[bytes] = ...) -> None: ...

class Objects(_message.Message):
    __slots__ = ("held", "life", "packed", "rerun", "rows", "first", "fresh", "wears")
    HELD_FIELD_NUMBER: _ClassVar[int]
    LIFE_FIELD_NUMBER: _ClassVar[int]
    PACKED_FIELD_NUMBER: _ClassVar[int]
    RERUN_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    FRESH_FIELD_NUMBER: _ClassVar[int]
    WEARS_FIELD_NUMBER: _ClassVar[int]
    held: int
    life: int
    packed: bytes
    rerun: Rerun
    rows: bytes
    first: int
    fresh: bool
    wears: bool
    def __init__(self, held: _Optional[int] = ..., life: _Optional[int] = ..., packed: _Optional[bytes] = ..., rerun: _Optional[_Union[Rerun, _Mapping]] = ..., rows: _Optional[bytes] = ..., first: _Optional[int] = ..., fresh: bool = ..., wears: bool = ...) -> None: ...

class Rerun(_message.Message):
    __slots__ = ("open", "batch", "functions", "digest", "held")
    OPEN_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    FUNCTIONS_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    HELD_FIELD_NUMBER: _ClassVar[int]
    open: OpenTransform
    batch: Batch
    functions: int
    digest: int
    held: int
    def __init__(self, open: _Optional[_Union[OpenTransform, _Mapping]] = ..., batch: _Optional[_Union[Batch, _Mapping]] = ..., functions: _Optional[int] = ..., digest: _Optional[int] = ..., held: _Optional[int] = ...) -> None: ...

class Fetch(_message.Message):
    __slots__ = ("objects", "spell")
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    SPELL_FIELD_NUMBER: _ClassVar[int]
    objects: _containers.RepeatedCompositeFieldContainer[Objects]
    spell: bool
    def __init__(self, objects: _Optional[_Iterable[_Union[Objects, _Mapping]]] = ..., spell: bool = ...) -> None: ...

class Rows(_message.Message):
    __slots__ = ("record", "origins", "misfits")
    class MisfitsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: bytes
        def __init__(self, key: _Optional[int] = ..., value: _Optional[bytes] = ...) -> None: ...
    RECORD_FIELD_NUMBER: _ClassVar[int]
    ORIGINS_FIELD_NUMBER: _ClassVar[int]
    MISFITS_FIELD_NUMBER: _ClassVar[int]
    record: bytes
    origins: bytes
    misfits: _containers.ScalarMap[int, bytes]
    def __init__(self, record: _Optional[bytes] = ..., origins: _Optional[bytes] = ..., misfits: _Optional[_Mapping[int, bytes]] = ...) -> None: ...

class TakeSnapshot(_message.Message):
    __slots__ = ("slots", "and_others")
    SLOTS_FIELD_NUMBER: _ClassVar[int]
    AND_OTHERS_FIELD_NUMBER: _ClassVar[int]
    slots: _containers.RepeatedScalarFieldContainer[int]
    and_others: bool
    def __init__(self, slots: _Optional[_Iterable[int]] = ..., and_others: bool = ...) -> None: ...

class ExportKeys(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class CheckState(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Vet(_message.Message):
    __slots__ = ("call", "accumulators")
    CALL_FIELD_NUMBER: _ClassVar[int]
    ACCUMULATORS_FIELD_NUMBER: _ClassVar[int]
    call: str
    accumulators: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, call: _Optional[str] = ..., accumulators: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Restore(_message.Message):
    __slots__ = ("slots", "snapshot")
    SLOTS_FIELD_NUMBER: _ClassVar[int]
    SNAPSHOT_FIELD_NUMBER: _ClassVar[int]
    slots: _containers.RepeatedScalarFieldContainer[int]
    snapshot: Snapshot
    def __init__(self, slots: _Optional[_Iterable[int]] = ..., snapshot: _Optional[_Union[Snapshot, _Mapping]] = ...) -> None: ...

class Snapshot(_message.Message):
    __slots__ = ("accumulators", "windows", "keys", "others")
    class Blobs(_message.Message):
        __slots__ = ("blobs",)
        BLOBS_FIELD_NUMBER: _ClassVar[int]
        blobs: _containers.RepeatedScalarFieldContainer[bytes]
        def __init__(self, blobs: _Optional[_Iterable[bytes]] = ...) -> None: ...
    class KeyState(_message.Message):
        __slots__ = ("key_id", "state")
        KEY_ID_FIELD_NUMBER: _ClassVar[int]
        STATE_FIELD_NUMBER: _ClassVar[int]
        key_id: bytes
        state: bytes
        def __init__(self, key_id: _Optional[bytes] = ..., state: _Optional[bytes] = ...) -> None: ...
    class AccumulatorsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Snapshot.Blobs
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Snapshot.Blobs, _Mapping]] = ...) -> None: ...
    ACCUMULATORS_FIELD_NUMBER: _ClassVar[int]
    WINDOWS_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    OTHERS_FIELD_NUMBER: _ClassVar[int]
    accumulators: _containers.MessageMap[str, Snapshot.Blobs]
    windows: Snapshot.Blobs
    keys: _containers.RepeatedCompositeFieldContainer[Snapshot.KeyState]
    others: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, accumulators: _Optional[_Mapping[str, Snapshot.Blobs]] = ..., windows: _Optional[_Union[Snapshot.Blobs, _Mapping]] = ..., keys: _Optional[_Iterable[_Union[Snapshot.KeyState, _Mapping]]] = ..., others: _Optional[_Iterable[int]] = ...) -> None: ...

class Close(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Exit(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Notice(_message.Message):
    __slots__ = ("level", "text")
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    level: int
    text: str
    def __init__(self, level: _Optional[int] = ..., text: _Optional[str] = ...) -> None: ...

class Failure(_message.Message):
    __slots__ = ("kind", "function", "method", "message", "traceback", "position")
    class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        RAISED: _ClassVar[Failure.Kind]
        REFUSED: _ClassVar[Failure.Kind]
        NO_RETRACT: _ClassVar[Failure.Kind]
    RAISED: Failure.Kind
    REFUSED: Failure.Kind
    NO_RETRACT: Failure.Kind
    KIND_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    TRACEBACK_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    kind: Failure.Kind
    function: str
    method: str
    message: str
    traceback: str
    position: int
    def __init__(self, kind: _Optional[_Union[Failure.Kind, str]] = ..., function: _Optional[str] = ..., method: _Optional[str] = ..., message: _Optional[str] = ..., traceback: _Optional[str] = ..., position: _Optional[int] = ...) -> None: ...
