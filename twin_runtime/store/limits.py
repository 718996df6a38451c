"""The coach's locks and narrowed ranges for one athlete's advice."""

from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import Connection, delete, insert, select

from twin_runtime.store.schema.output import advice_limits

Limits = dict[str, dict[str, Any]]
"""`locked`, `low` and `high`, by metric."""


def load(db: Connection, keys: Collection[int]) -> dict[int, Limits]:
    found: dict[int, Limits] = {key: {} for key in keys}
    for row in db.execute(select(advice_limits).where(advice_limits.c.athlete.in_(keys))):
        found[row.athlete][row.metric] = {"locked": row.locked, "low": row.low, "high": row.high}
    return found


def replace(db: Connection, key: int, limits: Mapping[str, Mapping[str, Any]]) -> None:
    db.execute(delete(advice_limits).where(advice_limits.c.athlete == key))
    if limits:
        rows = [{"athlete": key, "metric": metric, **limit} for metric, limit in limits.items()]
        db.execute(insert(advice_limits), rows)
