"""The shorter way through json.loads must give what the full one does."""

import json
import random
import traceback

import pytest

from transom._tracebacks import is_plumbing
from transom._worker.quickjson import quick_json

PIECES = [*'{}[],:"\\ \t\r\n\x0b\x0c\xa0\ufeff-.e0', '"a"', '"\\ud800"', "1", "9" * 30, "null", "NaN", "-0.0", "true"]
WHOLE = ['{"a": [1, 2.5, null], "a": "é"}', '"text"', "12", "[]", "[" * 100_000]


def outcome(text):
    try:
        return repr(json.loads(text))
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not is_plumbing(frame.filename)]
        return repr(error), repr(error.__context__), traceback.format_list(frames)


def test_values_errors_and_tracebacks_are_the_same():
    rng = random.Random(1)

    def noise(most):
        return "".join(rng.choices(PIECES, k=rng.randint(0, most)))

    texts = [noise(5) for _ in range(2000)] + [noise(1) + rng.choice(WHOLE) + noise(2) for _ in range(2000)]
    texts += [b'{"a": 1}', '"é"'.encode("utf-16"), None]
    expected = list(map(outcome, texts))
    with quick_json():
        assert list(map(outcome, texts)) == expected
    assert 200 < sum(isinstance(each, str) for each in expected) < 3000


def test_a_decoder_that_the_user_has_changed_is_left_alone(monkeypatch):
    monkeypatch.setattr(json.JSONDecoder, "raw_decode", lambda self, text, idx: ("mine", len(text)))
    with quick_json():
        assert json.loads("1") == "mine"


def test_a_later_change_takes_effect_even_after_a_failure(monkeypatch):
    with pytest.raises(json.JSONDecodeError), quick_json():
        json.loads("{")
    monkeypatch.setattr(json.JSONDecoder, "decode", lambda self, text: "mine")
    assert json.loads("1") == "mine"


def test_a_decoder_that_lends_its_method_is_left_alone(monkeypatch):
    monkeypatch.setitem(vars(json._default_decoder), "decode", json.JSONDecoder(parse_float=str).decode)
    with quick_json():
        assert json.loads("1.5") == "1.5"
    assert json.loads("1.5") == "1.5"
