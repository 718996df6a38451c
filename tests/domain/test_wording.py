import pytest

from twin_runtime.domain.profile import DEFAULT_PROFILE
from twin_runtime.domain.wording import amount, chance


@pytest.mark.parametrize(
    ("metric", "value", "words"),
    [
        ("asleep_min", 425.4, "7 h 05"),
        ("asleep_min", 479.7, "8 h"),
        ("intense_min", 95.2, "95 min"),
        ("steps", 12345.6, "12,346"),
        ("mood", 3.24, "3.2"),
        ("distance_km", 12.34, "12.3 km"),
    ],
)
def test_amounts_read_as_people_say_them(metric, value, words):
    assert amount(value, DEFAULT_PROFILE.by_name[metric]) == words


def test_no_chance_is_rounded_to_certainty():
    assert list(map(chance, (0.004, 0.5, 0.996))) == ["<1%", "50%", ">99%"]
