"""Which of a day's points a bucket may hold. It is noted before the write, never after."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import date

from sqlalchemy import ColumnElement, Connection, select

from twin_runtime.store.dialect import upsert
from twin_runtime.store.schema.copies import copied_days
from twin_runtime.store.schema.intake import days
from twin_runtime.store.series import still_present

SCORE = "(score)"
"""Stands among the metrics for the day's score."""

Held = Mapping[tuple[int, date], frozenset[str]]
"""By athlete key and day."""


def load(db: Connection, bucket: str, *which_days: ColumnElement[bool]) -> Held:
    copied = copied_days.c
    query = select(copied.athlete, copied.day, copied.metrics).where(
        copied.athlete == days.c.athlete, copied.day == days.c.day, copied.bucket == bucket
    )
    found = db.execute(query.where(*which_days))
    return defaultdict(frozenset, {(key, day): frozenset(text.split()) for key, day, text in found})


def note(db: Connection, bucket: str, held: Held) -> None:
    present = still_present(db, {key for key, _ in held}) if held else set()
    rows = [
        {"athlete": key, "day": day, "bucket": bucket, "metrics": " ".join(sorted(metrics))}
        for (key, day), metrics in held.items()
        if key in present
    ]
    if rows:
        insert = upsert(db, copied_days)
        replaced = {"metrics": insert.excluded.metrics}
        db.execute(
            insert.on_conflict_do_update(
                index_elements=list(copied_days.primary_key), set_=replaced
            ),
            rows,
        )
