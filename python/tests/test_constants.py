"""A global or an attribute is a constant only if nothing can rebind or change it after open."""

import pytest

from transom._compiling import translate

# A case is the rest of this file, from line 5.
GLOBAL = "import sys, threading\nN = {value}\ndef F(v):\n    return {use}{comment}\n{rest}"
ATTRIBUTE = (
    "import threading\nclass F:\n    def map(self, v):\n        return self.n{comment}\n{rest}\n"
    "    def __init__(self): self.n = 1"
)
SETS_GLOBAL = """
N = None
class F:
    def open(self, context):
        global N
        N = 2
    def map(self, v):
        return v * N{comment}
class Other(F): pass
class Unrelated: pass
"""


def rebound(name, line):
    return f"  # {name} is not a constant: job.py:{line} may rebind it" if line else ""


@pytest.mark.parametrize(
    ("rest", "line"),
    [
        ("N = 2", 0),
        ("def load():\n global N\n N = 2\nload()", 0),
        ("def other(acc):\n acc.N = N = 2", 0),
        ("def other():\n global N\n return N", 0),
        ("def other():\n global N\n N = 2", 6),
        ("def load():\n global N\n N = 2\nload()\nthreading.Thread(target=load)", 6),
        ("class Other:\n def open(self, context):\n  global N\n  N = 2", 7),
        ("def other():\n import job\n job.N = 2", 7),
        ("def other():\n me = sys.modules[__name__]\n me.N = 2", 7),
        ("def other():\n globals()['N'] = 2", 6),
        ("everything = globals()", 5),
        ("def other(text):\n exec(text)", 6),
    ],
)
def test_a_global(job, rest, line):
    job.check(GLOBAL.format(value=1, use="N", comment=rebound("N", line), rest=rest))


@pytest.mark.parametrize(
    ("rest", "line"),
    [
        ("    def open(self, context): self.n = 2", 0),
        ("    def open(self, context): self._set()\n    def _set(self): self.n = 2", 0),
        ("    def open(self, context): self.__dict__.update(n=2)", 0),
        ("    class Other:\n        def bump(self): self.n += 1", 0),
        ("    def other(self): return len(vars(self))", 0),
        ("    def other(self): self.n += 1", 5),
        ("    def other(self): del self.n", 5),
        ("    class Other:\n        def bump(self): self.n += 1\n    bump = Other.bump", 6),
        ("    def other(self): type(self).n = 2", 5),
        ("    def other(self): setattr(self, 'n', 2)", 5),
        ("    def other(self): self.__init__()", 6),
        ("    def open(self, context): self.n = 2\n    def other(self): self.open(None)", 5),
        ("    def open(self, context):\n        def later(): self.n = 2", 6),
        ("    def open(self, context): threading.Thread(target=self._set)\n    def _set(self): self.n = 2", 6),
    ],
)
def test_an_attribute(job, rest, line):
    job.check(ATTRIBUTE.format(comment=rebound("n", line), rest=rest))


@pytest.mark.parametrize("change", ["setattr(self, name, 2)", "vars(self)[name] = 2", "self.__dict__.update(name)"])
def test_an_attribute_of_any_name_may_replace_the_method_itself(job, change):
    job.check(f"class F:\n def map(self, v): return v{rebound('map', 3)}\n def other(self, name): {change}")


@pytest.mark.parametrize(
    ("value", "use", "rest", "reason"),
    [
        ("{'a': 1}", "N.get(v, 0) + len(N)", "N['b'] = 2", ""),
        ("{'a': [1]}", "N[v][0]", "def other():\n return sorted(N['a'])", ""),
        ("{'a', 'b'}", "v in N", "SAME = N", ""),
        ("(1, (2, 3))", "N", "SAME = [N]", ""),
        ("[1]", "N[0]", "circle = [N]\ncircle.append(circle)\ndel circle", ""),
        ("[0, 0]", "N", "", "job.py:4 may change or share it"),
        ("{'a': [1]}", "N[v]", "", "job.py:4 may change or share it"),
        ("{'a': [1]}", "dict(N)", "", "job.py:4 may change or share it"),
        ("[1]", "N[0]", "def other():\n N.append(1)", "job.py:6 may change or share it"),
        ("[1]", "N[0]", "def other(f):\n f(N)", "job.py:6 may change or share it"),
        ("[1]", "N[0]", "def other(acc):\n return vars(acc).items(), acc.N", ""),
        ("[1]", "N[0]", "later = threading.Thread(args=[N])", "something else holds it, and may change it"),
        ("[[1]]", "N[0][0]", "INNER = N[0]", "something else holds it, and may change it"),
    ],
)
def test_a_container(job, value, use, rest, reason):
    comment = f"  # N is not a constant: {reason}" if reason else ""
    job.check(GLOBAL.format(value=value, use=use, comment=comment, rest=rest))


@pytest.mark.parametrize(("other", "line"), [("Unrelated", 0), ("Other", 5), ("F", 5)])
def test_a_global_that_open_sets_for_one_function_or_for_two(job, other, line):
    job.check(SETS_GLOBAL.format(comment=rebound("N", line)), f"job.py:{other}")


def test_what_open_would_set_is_taken_for_a_constant(job):
    source = """
    class F:
        def open(self, context):
            self.table, self.power, self.count = {}, 2, context.counter()
        def map(self, v):
            v = self.table.get(v) ** self.power
            self.count.inc()  # the method inc is not compiled
    """
    job.check(source, opened=False)


@pytest.mark.parametrize(("other", "is_changed"), [("self.table.get(v)", False), ("self.table.pop(v)", True)])
def test_a_container_that_open_fills(job, other, is_changed):
    source = f"""
    class F:
        def open(self, context):
            self.table = dict()
            self.table["a"] = 1
        def map(self, v):
            return self.table[v]{"  # table is not a constant: job.py:9 may change or share it" * is_changed}
        def other(self, v):
            return {other}
    """
    job.check(source)


def test_a_container_that_is_changed_under_another_name(job):
    comment = "  # SAME is not a constant: job.py:7 may change or share it"
    job.check(GLOBAL.format(value=[1], use="N[0]", comment=comment, rest="SAME = N\ndef other():\n SAME[0] = 2"))


def test_a_variable_of_a_closure(job):
    source = """
    def make(n):
        def bump():
            nonlocal n
            n += 1
        return lambda v: n  # n is not a constant: job.py:4 may rebind it
    F = make(1)
    """
    job.check(source)


@pytest.mark.parametrize(("imports", "targets"), [("", ["late.py:G"]), ("def other():\n import late", [])])
def test_a_file_that_is_yet_to_be_loaded(job, imports, targets):
    job.write("import job\njob.N = 2", "late.py")
    comment = "  # N is not a constant: late.py:2 may rebind it"
    job.check(GLOBAL.format(value=1, use="N", comment=comment, rest=imports), *targets)


def test_a_table_that_another_file_imports_and_changes(job):
    job.write("RATES = {'a': 1}\ndef refresh():\n RATES.clear()", "rates.py")
    comment = "  # RATES is not a constant: rates.py:3 may change or share it"
    job.check(f"from rates import RATES as T\ndef F(v):\n    return T[v]{comment}")


@pytest.mark.parametrize("value", ["tuple(range(100_001))", "((0,) * 1000,) * 1000", "(((0,) * 1000,) * 1000,) * 1000"])
def test_a_constant_with_too_many_items_at_any_depth(job, value):
    job.check(GLOBAL.format(value=value, use="N[v]", comment="  # N has more than 100000 items", rest=""))


@pytest.mark.parametrize(
    "source",
    [
        "class C:\n seen = [0]\n def __init__(self): self.seen[0] += 1\nc = C()\nF = lambda v: c.seen[0]\nother = C",
        "class C:\n def __new__(cls): return globals().get('c') or object.__new__(cls)\n"
        " def __init__(self): self.n = len(made)\nmade = []\nc = C()\nF = lambda v: c.n\n"
        "def other(): made.append(1), C()",
        "class C:\n n = 0\n def __init__(self): self.on_a()\n def on_a(self): self.n += 1\n"
        " def on(self, kind): getattr(self, 'on_' + kind)()\nc = C()\nF = lambda v: c.n\ndef other(): c.on('a')",
        "N = 0\ndef bump():\n global N\n N += 1\nbump()\nF = lambda v: N\ndef other(): globals().get('bump')()",
        "import types\nT = [1]\nh = types.SimpleNamespace(set=list.clear)\nF = lambda v: len(T)\ndef other(): h.set(T)",
    ],
)
def test_what_another_function_is_seen_to_change(job, source):
    function = job.load(source)
    refusals = translate({"call": function}).refusals
    before = function(0)
    function.__globals__["other"]()
    assert function(0) != before
    assert "is not a constant" in refusals["call"].reason


def test_many_paths_to_the_code_that_sets_a_global(job):
    callers = "".join(f"def f{at + 1}():\n f{at}() or f{at}()\n return 1\n" for at in range(40))
    job.check(GLOBAL.format(value=1, use="N", comment="", rest=f"def f0():\n global N\n N = 2\n{callers}f40()"))
