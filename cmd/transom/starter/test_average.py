from average import Average

from transom.testing import aggregate, merged


def test_skips_nulls():
    assert aggregate(Average(), [1.0, None, 2.0]) == 1.5


def test_merges_by_weight():
    assert merged(Average(), [1.0], [2.0, 6.0]) == 3.0
