"""Pickles the user's objects. A script's driver needs that without the rest of a worker."""

from __future__ import annotations

import pickle
from typing import Any

import cloudpickle


def save(value: Any) -> bytes:
    try:
        return pickle.dumps(value, 5)
    except (pickle.PicklingError, AttributeError, TypeError):  # a lambda or a local class, perhaps
        return bytes(cloudpickle.dumps(value, 5))
