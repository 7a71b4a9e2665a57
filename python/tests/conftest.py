import sys
import textwrap

import pytest

from transom import _loading
from transom._compiling import translate
from transom._loading import modules
from transom._loading.survey import is_users


class Job:
    """A user's files, loaded as a worker loads them, with no other code of the user's in sight."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, source, name="job.py"):
        (self.folder / name).write_text(textwrap.dedent(source), encoding="utf-8")

    def load(self, source, *others, mode="auto"):
        """The function or the instance that the file calls F. `others` are the job's further targets."""
        self.write(source)
        targets = [str(self.folder / target) for target in ("job.py:F", *others)]
        _loading.prepare(targets, mode, quiet=True)
        found = _loading.load(targets[0])
        return found() if isinstance(found, type) and found.__module__ != "builtins" else found

    def translate(self, source, *others, entry="call", opened=True, mode="auto"):
        found = self.load(source, *others, mode=mode)
        if opened and hasattr(found, "open"):
            found.open(None)
        return translate({entry: getattr(found, "map", found)}, owner=found, opened=opened)

    def check(self, source, *others, **options):
        """It is refused at the line that has a comment, for that reason. With no comment it compiles."""
        refusals = list(self.translate(source, *others, **options).refusals.values())
        lines = enumerate(textwrap.dedent(source).split("\n"), 1)
        file = str(self.folder / "job.py")
        assert refusals == [(file, number, line.partition("  # ")[2]) for number, line in lines if "  # " in line]


@pytest.fixture
def job(tmp_path, monkeypatch):
    def users_modules():
        return [name for name, each in sys.modules.items() if is_users(str(vars(each).get("__file__")))]

    monkeypatch.setattr(modules, "_registry", modules._Registry())
    for name in ("path", "meta_path", "argv"):
        monkeypatch.setattr(sys, name, list(getattr(sys, name)))
    for name in users_modules():
        monkeypatch.delitem(sys.modules, name)
    yield Job(tmp_path.resolve())
    for name in users_modules():
        del sys.modules[name]
