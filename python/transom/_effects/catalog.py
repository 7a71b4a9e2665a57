"""What is known of the standard library and of installed packages, by name."""

from __future__ import annotations

import collections
import enum
from typing import TypeVar

from transom._effects.findings import Level

_T = TypeVar("_T")


class Gives(enum.Enum):
    """What a call gives. None of these changes its arguments."""

    NOTHING = enum.auto()  # An immutable value, and it calls no argument.
    SCALAR = enum.auto()  # An immutable value.
    FLAT = enum.auto()  # A new container of immutable values.
    FRESH = enum.auto()  # New objects at every depth.
    COPY = enum.auto()  # A new container of its arguments' members.
    REGROUPED = enum.auto()  # New containers, of any depth, around its arguments' members.
    WRAPPER = enum.auto()  # A new object around its arguments.
    MEMBER = enum.auto()  # A member of its first argument, or another argument.
    NUMBER = enum.auto()  # What arithmetic on its arguments' members gives.


def _table(groups: dict[_T, str]) -> dict[str, _T]:
    return {name: value for value, names in groups.items() for name in names.split()}


def find(table: dict[str, _T], name: str) -> _T | None:
    """The entry of a dotted name, or else of the nearest module or class that holds it."""
    while name and name not in table:
        name = name.rpartition(".")[0]
    return table.get(name)


ACTIONS = _table(
    {
        Level.NONE: "os.fspath posix.fspath io.StringIO io.BytesIO urllib.parse sys.intern uuid.UUID uuid.uuid3 "
        "uuid.uuid5 posixpath.join posixpath.basename posixpath.dirname posixpath.splitext",
        Level.LOOKS: "time posixpath genericpath os.path os.getenv os.environ os._Environ os.listdir posix.listdir "
        "pathlib glob platform",
        Level.SHOWS: "print input breakpoint id exit quit SystemExit KeyboardInterrupt sitebuiltins "
        "logging loguru structlog warnings traceback "
        "pprint.pprint pprint.pp os posix sys io shutil tempfile fileinput mmap dbm shelve sqlite3 socket ssl select "
        "subprocess multiprocessing threading thread concurrent asyncio queue signal atexit gc ctypes resource syslog "
        "random secrets uuid numpy.random faker torch tensorflow http urllib urllib3 smtplib ftplib requests httpx "
        "aiohttp grpc redis kafka confluent_kafka pika boto3 botocore psycopg psycopg2 pymysql mysql pymongo "
        "sqlalchemy elasticsearch cassandra duckdb prometheus_client statsd tqdm rich click",
        Level.STATE: "decimal.getcontext decimal.setcontext locale.setlocale contextvars os.putenv posix.putenv",
        Level.DOUBT: "eval exec globals locals __import__ importlib inspect sys._getframe operator.methodcaller super",
    }
)

# By the last part of the name, whatever it belongs to.
ACTIONS_BY_WORD = _table(
    {
        Level.LOOKS: "now utcnow today current_processing_time read_text read_bytes read_csv read_json read_parquet "
        "read_table loadtxt genfromtxt fromfile load exists is_file is_dir iterdir",
        Level.SHOWS: "write_text write_bytes touch mkdir unlink rename rmdir symlink_to chmod to_csv to_parquet "
        "to_pickle to_sql tofile save savez savetxt savefig write_table sample shuffle rvs get_index_of_this_subtask "
        "get_number_of_parallel_subtasks get_max_number_of_parallel_subtasks get_task_name_with_subtasks",
    }
)

_DRAWING = ("random.", "Random.", "numpy.random.", "secrets.", "tempfile.", "uuid.uuid1", "uuid.uuid4", "time.")
_DRAWING_WORDS = (".now", ".utcnow", ".getpid", ".urandom")


def differs_by_process(name: str) -> bool:
    return name.startswith(_DRAWING) or name.endswith(_DRAWING_WORDS)


KEYED_STATE = frozenset(
    {"window_state", "global_state"}
    | {f"get_{kind}state" for kind in ("", "list_", "map_", "reducing_", "aggregating_")}
)

FUNCTIONS = _table(
    {
        Gives.NOTHING: "isinstance issubclass callable hasattr id print len dataclasses.is_dataclass",
        Gives.SCALAR: "int float complex bool str bytes repr ascii format hash ord chr bin hex oct round range slice "
        "any all pow divmod object math cmath zlib binascii base64 unicodedata string textwrap html datetime time "
        "calendar zoneinfo decimal fractions uuid ipaddress re json.dumps pickle.dumps struct.pack struct.calcsize "
        "bisect.bisect bisect.bisect_left bisect.bisect_right gzip.compress gzip.decompress posixpath os.path "
        "os.getenv os.getpid posix.getpid urllib.parse logging.info logging.debug logging.warning logging.error "
        "logging.Logger numpy.mean numpy.std numpy.var numpy.isnan numpy.float64 numpy.int64 dateutil.parser",
        Gives.FLAT: "re.findall re.split bytearray hashlib hmac struct.unpack textwrap.wrap array.array",
        Gives.FRESH: "json.loads json.load orjson ujson pickle.loads ast.literal_eval copy.deepcopy csv.reader "
        "csv.DictReader urllib.parse.parse_qs urllib.parse.parse_qsl dataclasses.asdict dataclasses.astuple "
        "dataclasses.fields numpy.array numpy.zeros numpy.ones io.StringIO io.BytesIO io.open open",
        Gives.COPY: "list tuple set frozenset sorted reversed iter filter collections.deque heapq.nlargest "
        "heapq.nsmallest itertools.islice",
        Gives.REGROUPED: "copy.copy dict zip enumerate map itertools collections.Counter collections.OrderedDict "
        "collections.defaultdict",
        Gives.WRAPPER: "transom.row transom.window transom.time transom.types transom.functions.OutputTag "
        "types.SimpleNamespace dataclasses.replace functools.partial itertools.repeat operator.itemgetter "
        "operator.attrgetter",
        Gives.MEMBER: "min max next functools.reduce",
        Gives.NUMBER: "sum abs statistics operator.add operator.sub operator.mul operator.truediv",
    }
)

METHODS = _table(
    {
        Gives.SCALAR: " ".join(name for kind in (str, bytes, int, float) for name in dir(kind) if name[0] != "_")
        + " match fullmatch search finditer sub subn group groups start end span digest hexdigest isoformat strftime"
        " timestamp total_seconds date time weekday isoweekday isocalendar astimezone toordinal utcoffset quantize"
        " issubset issuperset isdisjoint get_row_kind current_watermark current_processing_time timing window"
        " max_timestamp get_job_parameter get_task_name mean std pack __len__ __contains__ __str__ __repr__ __hash__",
        Gives.FLAT: "split rsplit splitlines findall groupdict unpack",
        Gives.COPY: "copy keys values union intersection difference symmetric_difference elements tolist "
        "get_fields_by_names",
        Gives.REGROUPED: "items most_common as_dict _asdict _replace",
        Gives.MEMBER: "get __getitem__",
        Gives.NUMBER: "sum min max",
    }
)

# These change their receiver and may keep their arguments, which they do not change.
CHANGING_METHODS = frozenset(
    name
    for kind in (list, set, bytearray, collections.deque, collections.OrderedDict, collections.Counter)
    for name in dir(kind)
    if name[0] != "_" and name not in METHODS
) | {"set_row_kind", "set_field_names", "__init__", "__setattr__", "__setitem__", "output", "write"}

# These do the same to their first argument.
CHANGING_FUNCTIONS = frozenset(
    {f"heapq.{name}" for name in ("heappush", "heappop", "heapify", "heapreplace", "heappushpop")}
    | {"bisect.insort", "bisect.insort_left", "bisect.insort_right", "setattr", "delattr", "object.__setattr__"}
)
