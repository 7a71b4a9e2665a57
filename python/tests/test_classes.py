import pickle

from transom import ListStateDescriptor, Row, StateTtlConfig, Time, Types
from transom.state import KeyedStore


def test_a_row_answers_to_names_and_places_and_pickles():
    row = Row(count=1, name="a")
    row.name = "b"
    assert (row.count, row["name"], row[0], tuple(row)) == (1, "b", 1, (1, "b"))
    assert pickle.loads(pickle.dumps(row)).as_dict() == {"count": 1, "name": "b"}


def test_expired_state_is_freed_without_being_read():
    now = 0
    store, descriptor = KeyedStore(lambda: now), ListStateDescriptor("seen", Types.LONG())
    descriptor.enable_time_to_live(StateTtlConfig.new_builder(Time.seconds(1)).build())
    seen = store.get_list_state(descriptor)
    for store.scope, now in (("old", 0), ("new", 900)):  # noqa: B007
        seen.add(1)
    now = 1500
    assert store.expire() == ["old"]
    assert store.scopes() == ["new"]
