"""The time series of forecasts and advice: appended to, and never rewritten."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Generic, TypeVar

from sqlalchemy import Connection, Row, Table, func, insert, select

from twin_runtime.domain.messages import Advice, Forecast, Issued
from twin_runtime.store.schema import output as tables
from twin_runtime.store.schema.roster import athletes

M = TypeVar("M", bound=Issued)


@dataclass(frozen=True)
class Series(Generic[M]):
    table: Table
    message: type[M]

    def append(
        self, db: Connection, entries: Sequence[tuple[int, M]], now: datetime
    ) -> list[tuple[int, M]]:
        """Append and return (athlete key, message) pairs, but for athletes erased meanwhile."""
        present = still_present(db, {key for key, _ in entries}) if entries else set()
        kept = [(key, message) for key, message in entries if key in present]
        rows = [
            {
                "athlete": key,
                "day": message.day,
                "issued_at": now,
                "body": message.model_dump_json(exclude={"id", "issued_at"}),
            }
            for key, message in kept
        ]
        if rows:
            db.execute(insert(self.table), rows)
        return kept

    def latest(
        self, db: Connection, keys: Collection[int], first: date = date.min, last: date = date.max
    ) -> dict[int, dict[date, M]]:
        """Each athlete's last entry for each day. For a day that has closed, that is frozen."""
        entry = self.table.c
        newest = (
            select(func.max(entry.id))
            .where(entry.athlete.in_(keys), entry.day.between(first, last))
            .group_by(entry.athlete, entry.day)
        )
        found: dict[int, dict[date, M]] = {key: {} for key in keys}
        for row in db.execute(select(self.table).where(entry.id.in_(newest)).order_by(entry.day)):
            found[row.athlete][row.day] = self._read(row)
        return found

    def on_day(self, db: Connection, key: int, day: date) -> list[M]:
        """Every entry for one athlete and day, oldest first."""
        entry = self.table.c
        query = select(self.table).where(entry.athlete == key, entry.day == day).order_by(entry.id)
        return [self._read(row) for row in db.execute(query)]

    def get(self, db: Connection, key: int, entry_id: int) -> M | None:
        entry = self.table.c
        query = select(self.table).where(entry.athlete == key, entry.id == entry_id)
        row = db.execute(query).first()
        return self._read(row) if row else None

    def after(self, db: Connection, cursor: int, limit: int) -> list[tuple[int, int, M]]:
        """(id, athlete key, message) of the entries that follow a cursor."""
        entry = self.table.c
        rows = db.execute(
            select(self.table).where(entry.id > cursor).order_by(entry.id).limit(limit)
        )
        return [(row.id, row.athlete, self._read(row)) for row in rows]

    def _read(self, row: Row[Any]) -> M:
        message = self.message.model_validate_json(row.body)
        return message.model_copy(update={"id": row.id, "issued_at": row.issued_at})


def still_present(db: Connection, keys: Collection[int]) -> set[int]:
    """Those of the athletes who have not been erased."""
    return set(db.scalars(select(athletes.c.key).where(athletes.c.key.in_(keys))))


FORECASTS = Series(tables.forecasts, Forecast)
ADVICE = Series(tables.advice, Advice)
PASSED_PLANS = Series(tables.passed_plans, Advice)
"""Advice cut down to the one plan that a coach passed on to the athlete."""
