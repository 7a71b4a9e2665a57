"""What the translator takes and refuses. What its programs answer is tested in tests/compiled."""

import json
import math
import sys

import pytest

from transom._compiling import translate

PRELUDE = """
import collections, dataclasses, json, math, operator, statistics, sys, typing
from math import sqrt as root
from pyflink.common import Row, RowKind
Pair = collections.namedtuple("Pair", "a b", defaults=[0])
Person = Row("name", "age")
@dataclasses.dataclass(frozen=True)
class Point:
    x: int
    y: tuple = dataclasses.field(default_factory=tuple)
class Plain:
    shared = 0
    def __init__(self, n=1):
        self.n = n
class Child(Plain):
    def __init__(self):
        super().__init__(n=2)
        self.__m = 0
def scaled(x, /, by=2, *rest, plus=0):
    return x * by + plus
"""


@pytest.mark.parametrize(
    "body",
    [
        "return root(v) + math.pi - sys.maxsize + sys.float_info.max",
        "return Pair(b=v, a=1), Point(v), Child(), Person(v, 2), Row(v), Row(a=v), Row('a')(v)",
        "return Row.of_kind(RowKind.INSERT, a=v), dict(a=v), {'a': [v]}",
        "return 2**63 - 1, -(2**63)",
        "return scaled(v, plus=1) + scaled(v, 1, 2)",
        "return v in {'a', 'b'} and f'{v}!' or str.lower(v)[1:]",
        "for i in range(3): yield from (v, i)",
        "print(v)  # it calls print",
        "return statistics.mean(v)  # it calls statistics.mean",
        "v.append(1)  # the method append is not compiled",
        "return [x for x in v]  # a comprehension is not compiled",
        "return v + [1]  # + of lists, tuples or dicts is not compiled",
        "return '%d' % v  # formatting with % is not compiled; an f-string is",
        "return f'{v:.2f}'  # a format or a conversion in an f-string is not compiled",
        "return v ** 0.5  # ** is compiled only with a whole, constant exponent; math.sqrt is compiled",
        "return 2 ** 63  # an integer does not fit in 64 bits",
        "return '\\ud800'  # a string holds a lone surrogate",
        "return max(v, key=abs)  # max is not compiled with the keyword key",
        "return int(v, 16)  # int is not compiled with 2 argument(s)",
        "return v is 1.5  # `is` is compiled only before None, True or False",
        "return v in {1, 2}  # only a set of strings is compiled; use a tuple",
        "return {1: v}  # a dict has a key that is not a string",
        "v[v[0]] = 1  # it stores under a key or an index that is not a constant",
        "Plain.shared += 1  # it changes Plain.shared",
        "return Plain().shared  # shared is not an attribute that __init__ sets",
        "return F(v)  # F is recursive",
        "return missing  # missing is not defined",
        "return v(1)  # it calls v, which is not a fixed function",
        "return scaled()  # scaled cannot take these arguments: missing a required argument: 'x'",
        "while v: pass  # a while loop is not compiled",
        "return sys.argv[0]  # argv is not a constant: it belongs to a library, which may change it",
    ],
)
@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_a_line(job, body):
    job.check(f"{PRELUDE}def F(v):\n    {body}\n")


@pytest.mark.parametrize(
    "source",
    [
        "F = int",
        "F = str.lower",
        "from json import loads as F",
        "import operator\nF = operator.itemgetter('a', 1)",
        "def make(n):\n    return lambda v: v + n\nF = make(2)",
        "class F:\n    __n = 2\n    def __call__(self, v, more=1):\n        return v * self.__n + more",
        "def F(v):\n    import json\n    from math import floor\n    return floor(json.loads(v))",
        """
        class Base:
            def map(self, v):
                return self.twice(v) + self.limit
            @staticmethod
            def twice(v):
                return 2 * v
            @property
            def limit(self):
                return 3
        class F(Base):
            def map(self, v):
                return super().map(v) + Base.map(self, v)
        """,
        """
        def F(v):
            try:
                return int(v)
            except ValueError:
                print(v)  # it calls print
        """,
        """
        import functools
        def logged(function):
            @functools.wraps(function)
            def wrapper(v):
                print(v)  # it calls print
                return function(v)
            return wrapper
        @logged
        def F(v):
            return v
        """,
        """
        def max(a, b):
            return print(a)  # it calls print
        def F(v):
            return max(v, 1)
        """,
        """
        class F:
            def map(self, v):
                self.last = v  # it changes self.last
        """,
        """
        def F(v, seen=[]):  # the default of seen can be changed
            return seen
        """,
        """
        def F(v):
            v["a"] = 1
            return v
            [].append(v)  # the method append is not compiled
        """,
    ],
)
def test_a_file(job, source):
    job.check(source)


@pytest.mark.parametrize(
    ("definition", "reason"),
    [
        ("class A:\n def __init__(self): self.n = 0\n def __bool__(self): return False", "A defines __bool__"),
        ("class A:\n def __init__(self): self.n = 0\n def __iter__(self): yield self.n", "A defines __iter__"),
        ("class A:\n def __init__(self): self.n = 0\n def __call__(self): pass", "A defines __call__"),
        ("class A:\n __slots__ = ('n',)\n def __init__(self): self.n = 0", "A defines __slots__"),
        ("class A:\n n = property(id)\n def __init__(self): self.n = 0", "A.n is not a plain attribute"),
        ("class A(dict):\n def __init__(self): self.n = 0", "A extends dict"),
        ("class A:\n n = 0", "A sets no attribute in __init__"),
        ("A = collections.namedtuple('B', '')", "B is not defined under that name at the top of its file"),
        (
            "@dataclasses.dataclass\nclass A:\n n: int = dataclasses.field(default=0, init=False)",
            "A has an InitVar, or a field with init=False",
        ),
    ],
)
def test_a_class_that_is_no_plain_record(job, definition, reason):
    job.check(f"{PRELUDE}{definition}\ndef F(v):\n    return A()  # {reason}")


def test_an_accumulator_that_starts_as_an_empty_list(job):
    job.check("def F():\n    return 0, []  # the accumulator holds a list that grows", entry="create")


def test_each_of_two_lambdas_on_a_line_is_itself(job):
    pair = job.load("F = (lambda v: 1, lambda v: 1.0)")
    bodies = [translate({"call": each}).program["functions"][0]["body"] for each in pair]
    assert [body[0]["args"][0]["op"] for body in bodies] == ["int", "float"]


def test_a_function_that_has_changed_on_disk(job):
    function = job.load("def F(v):\n    return 1")
    job.write("def F(v):\n    return True")
    assert translate({"call": function}).refusals["call"].reason == "the source of F is not the code that was loaded"


def test_another_function_that_has_changed_on_disk(job):
    function = job.load("N = 1\ndef F(v):\n    return N\ndef bump():\n    global N\n    N += 1")
    job.write("N = 1\ndef F(v):\n    return N")
    assert translate({"call": function}).refusals["call"].reason == "job.py has changed since it was loaded"


def test_a_file_that_is_loaded_in_part(job):
    job.check("import json\ndef F(v: Missing):\n    return json.loads(v)\nraise SystemExit", mode="partial")


def test_a_library_function_that_has_been_replaced(job, monkeypatch):
    monkeypatch.setattr(math, "floor", math.ceil)
    program = job.translate("import math\ndef F(v):\n    return math.floor(v)").program
    assert program["functions"][0]["body"][0]["args"][0]["s"] == "math.ceil"


def test_a_json_decoder_that_has_been_replaced(job, monkeypatch):
    monkeypatch.setattr(json, "_default_decoder", json.JSONDecoder(parse_float=str))
    job.check("import json\ndef F(v):\n    return json.loads(v)  # it calls json.loads")


def test_a_refused_entry_leaves_nothing_in_the_program(job):
    good = job.load(f"{PRELUDE}def F(a, *more):\n    return more\ndef bad(v):\n    return Point(scaled(v)), id(v)")
    module = sys.modules[good.__module__]
    found = translate({"a": module.bad, "b": good}, records=[module.Pair, module.Plain], arguments={"b": 3})
    assert found.program["entries"] == {"b": 0}
    assert [each["params"] for each in found.program["functions"]] == [3]
    assert "Point" not in [each["name"] for each in found.program["classes"]]
    assert found.program["classes"][found.records[module.Pair]]["fields"] == ["a", "b"]
    assert found.records[module.Plain].reason == "Plain is not itself a dataclass"
