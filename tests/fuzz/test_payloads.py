"""Whatever a gateway sends, intake can answer it and store what it admits."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from device_adapters.payloads import read_payload
from tests.fuzz.damage import damaged_bytes, damaged_json, fuzzing
from tests.fuzz.samples import NOW, PAYLOADS, ZONE
from twin_runtime.domain.days import latest_versions, merge_days
from twin_runtime.domain.messages import Receipt
from twin_runtime.domain.readings import admit, score_fault
from twin_runtime.domain.team import Team

TEAM = Team(id="t", zone=ZONE)


def take(kind, payload):
    """The days and the scores that a message gives, and its rejections."""
    parsed = read_payload(kind, payload, TEAM.profile, ZONE, NOW)
    values, rejections = [], list(parsed.rejections)
    for index, reading in parsed.readings:
        admitted, refused = admit(reading, TEAM.profile, ZONE, NOW, index)
        values += admitted
        rejections += refused
    scores = [score for _, score in parsed.scores if not score_fault(score, ZONE, NOW)]
    return merge_days(latest_versions(values), TEAM, ZONE), scores, rejections


def is_answerable(kind, payload):
    _, scores, rejections = take(kind, payload)
    assert all(score.level in (None, 1, 2, 3) for score in scores)
    # A lone surrogate cannot be written to the record, nor a NUL to PostgreSQL.
    assert all(one.describe().isprintable() and len(one.describe()) < 500 for one in rejections)
    assert json.loads(Receipt(rejected=tuple(rejections)).model_dump_json())


@pytest.mark.parametrize("kind", PAYLOADS)
def test_each_sample_is_stored_whole_before_it_is_damaged(kind):
    days, scores, rejections = take(kind, json.dumps(PAYLOADS[kind]).encode())
    assert days or scores
    assert rejections == []


@pytest.mark.parametrize("kind", PAYLOADS)
@fuzzing
@given(data=st.data())
def test_a_damaged_message_is_answered_in_printable_words(kind, data):
    sample = PAYLOADS[kind]
    is_answerable(
        kind, data.draw(damaged_json(sample) | damaged_bytes(json.dumps(sample).encode()))
    )
