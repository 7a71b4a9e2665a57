"""What a survey says of functions. Each one's comment lists its effects, and running it checks the visible ones."""

import contextlib
import copy
import dataclasses
import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import pytest

from transom._effects import survey
from transom.runtime import LocalRuntimeContext

SAMPLES = Path(__file__).parent / "testdata" / "effects"
MARKED = re.compile(r"^(?:def|class)? ?(\w+).*  # may: (.*)$", re.MULTILINE)
CASES = [
    pytest.param(path, name, set(marks.split()) - {"nothing"}, id=f"{path.stem}.{name}")
    for path in sorted(SAMPLES.glob("*.py"))
    for name, marks in MARKED.findall(path.read_text())
]
IMPLIED = {"doubt": "state share change reuse", "state": "show", "show": "look"}
POSITIONS = {"accumulate": 1, "add": 0, "reduce": 1, "map": 0, "process": 2, "__call__": 0}
SETTINGS = """
import uuid
def draw(): return uuid.uuid4().hex
def stamp(run=draw()): return run
RUN = draw()
LIMIT = 5
class Run:
    shared = draw()
    limit = 5
    def __init__(self): self.own = draw()
"""


@pytest.fixture
def load(monkeypatch):
    """Run a file as the only one of the user's, since a row may be an instance of any of their classes."""

    def load(path):
        spec = importlib.util.spec_from_file_location(f"sample_{path.stem}", path)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, spec.name, module)
        spec.loader.exec_module(module)
        monkeypatch.setattr("transom._effects.sources.Sources.classes", list(filter(is_class, vars(module).values())))
        return module

    return load


def is_class(found):
    return isinstance(found, type) and found.__module__.startswith("sample_")


def marks_of(effects):
    found = {
        "state": effects.changes_state,
        "look": effects.acts,
        "show": not effects.spreads,
        "share": effects.shares,
        "change": effects.changes_argument,
        "reuse": effects.reuses,
    }
    return {name for name, is_found in found.items() if is_found}


def with_implied(marks):
    for mark, implied in IMPLIED.items():
        if mark in marks:
            marks = marks | set(implied.split())
    return marks - {"doubt"}


@pytest.mark.parametrize(("path", "name", "marks"), CASES)
def test_effects(load, path, name, marks):
    found = getattr(load(path), name)
    if not isinstance(found, type):
        assert marks_of(survey(found)) == with_implied(marks)
        return
    owner = found()
    method = next(method for method in POSITIONS if hasattr(owner, method))
    for _ in ("before open", "after open"):
        effects = survey(getattr(owner, method), owner, argument=POSITIONS[method], methods=["get_result", "merge"])
        assert marks_of(effects) == with_implied(marks), effects.reason
        assert bool(effects.reason) != effects.spreads
        if hasattr(owner, "open") and "show" not in with_implied(marks):
            owner.open(LocalRuntimeContext(name))


@pytest.mark.parametrize(("path", "name", "marks"), [case for case in CASES if case.values[0].stem == "arguments"])
def test_the_samples_change_their_argument_exactly_where_they_say(load, path, name, marks):
    row = {"user": "a b", "price": 2.0, "tags": ["y", "x"], "inner": {"n": 1}}
    given = copy.deepcopy(row)
    getattr(load(path), name)(given)
    assert (given != row) == ("change" in marks)


@pytest.mark.parametrize(("path", "name", "marks"), [case for case in CASES if case.values[0].stem == "iterators"])
def test_the_samples_change_their_earlier_items_exactly_where_they_say(load, path, name, marks):
    function = getattr(load(path), name)
    as_given = [copy.deepcopy(item) for item in function({"tags": ["y", "x"]})]
    assert (list(function({"tags": ["y", "x"]})) != as_given) == ("reuse" in marks)


@pytest.mark.parametrize(
    ("head", "use"),
    [
        ("from settings import RUN as R", "R"),
        ("from settings import *", "RUN"),
        ("import settings", "settings.RUN"),
        ("import settings\nR = settings.draw()", "R"),
        ("import settings\ntry:\n R = 1 / 0\nexcept Exception:\n R = settings.RUN", "R"),
        ("from settings import Run", "Run.shared"),
        ("from settings import Run\nR = Run()", "R.own"),
        ("from settings import stamp", "stamp()"),
        ("from settings import *", "LIMIT, Run.limit"),
        ("import settings\nR = 1\nif __name__ == '__main__':\n R = settings.RUN", "R"),
    ],
)
def test_a_value_that_is_drawn_on_loading_keeps_a_function_in_one_worker(job, head, use):
    job.write(SETTINGS, "settings.py")
    function = job.load(f"{head}\ndef F(row):\n return {use}")
    command = [sys.executable, "-c", "import job; print(job.F(0))"]
    is_same = subprocess.check_output(command, cwd=job.folder, text=True) == f"{function(0)}\n"
    assert survey(function).spreads == is_same


def test_a_file_is_not_warned_of_again(load, tmp_path, recwarn):
    (tmp_path / "escapes.py").write_text("def digits(row):\n return '\\d'")
    module = load(tmp_path / "escapes.py")
    recwarn.clear()
    assert survey(module.digits).spreads
    assert not recwarn


def test_the_reason_is_the_first_cause_and_its_line(load):
    path = SAMPLES / "actions.py"
    line = path.read_text().splitlines().index("    print(text)") + 1
    assert survey(load(path).prints_in_a_helper).reason == f"actions.py:{line}: it calls print"


def test_a_function_without_source_may_do_anything():
    effects = dataclasses.asdict(survey(eval("lambda value: value")))
    assert effects.pop("reason") == "the source of <lambda> cannot be read"
    assert [name for name, is_so in effects.items() if not is_so] == ["spreads"]


@pytest.mark.parametrize("function", [int, len, str.upper, re.compile("a").findall, copy.deepcopy])
def test_a_harmless_function_of_a_library(function):
    assert marks_of(survey(function)) == set()


def test_a_plain_reduce_keeps_what_it_returns(load):
    module = load(SAMPLES / "folds.py")
    assert survey(module.dearer, argument=1).changes_argument
    assert survey(module.into_first, argument=1).changes_argument
    assert not survey(module.total, argument=1).changes_argument


def read_through(value):
    """Read all of a value, and a key that it may lack."""
    if isinstance(value, dict):
        present = [(key, read_through(each)) for key, each in value.items()]
        with contextlib.suppress(KeyError):
            value["absent"]
        return present
    if dataclasses.is_dataclass(value):
        return read_through(vars(value))
    return value if isinstance(value, (int, str)) else [read_through(each) for each in value]


@pytest.mark.parametrize(("name", "mark"), re.findall(r"def (\w+).*  # (\w+)", (SAMPLES / "wear.py").read_text()))
def test_a_result_wears_exactly_if_a_second_reading_differs(load, name, mark):
    function = getattr(load(SAMPLES / "wear.py"), name)
    result = function("1 2")
    assert survey(function).wears == (read_through(result) != read_through(result)) == (mark == "wears")


def test_the_items_of_a_generator_wear_only_if_they_hold_an_iterator(load, tmp_path):
    (tmp_path / "items.py").write_text("def plain(text):\n yield [text]\ndef lazy(text):\n yield [iter(text)]")
    module = load(tmp_path / "items.py")
    assert (survey(module.plain).members_wear, survey(module.lazy).members_wear) == (False, True)
