"""Column types that mean the same on every database."""

from datetime import UTC, date, datetime, timedelta
from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    Dialect,
    ForeignKey,
    Integer,
    MetaData,
    String,
    TypeDecorator,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

MICROSECONDS_A_DAY = 86_400_000_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EPOCH_ORDINAL = _EPOCH.toordinal()
_MICROSECOND = timedelta(microseconds=1)


def to_microseconds(instant: datetime) -> int:
    return (instant - _EPOCH) // _MICROSECOND


def from_microseconds(count: int) -> datetime:
    return _EPOCH + count * _MICROSECOND


def to_day_number(day: date) -> int:
    return day.toordinal() - _EPOCH_ORDINAL


def from_day_number(number: int) -> date:
    return date.fromordinal(number + _EPOCH_ORDINAL)


class Instant(TypeDecorator[datetime]):
    """Microseconds since 1970, UTC."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else to_microseconds(value)

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        return None if value is None else from_microseconds(value)


class LocalDay(TypeDecorator[date]):
    """Days since 1970."""

    impl = Integer
    cache_ok = True

    def process_bind_param(self, value: date | None, dialect: Dialect) -> int | None:
        return None if value is None else to_day_number(value)

    def process_result_value(self, value: int | None, dialect: Dialect) -> date | None:
        return None if value is None else from_day_number(value)


# SQLite counts upwards only in a column declared INTEGER, which has 64 bits there.
Serial = BigInteger().with_variant(Integer, "sqlite")


def serial_id() -> Column[int]:
    """A rising id. With `sqlite_autoincrement=True` on its table, it is never reused."""
    return Column("id", Serial, primary_key=True)


def athlete_key(**options: Any) -> Column[int]:
    """What every personal row hangs from, so that erasing the athlete erases the row."""
    reference = ForeignKey("athletes.key", ondelete="CASCADE")
    return Column("athlete", BigInteger, reference, **{"nullable": False, **options})


def team_id(**options: Any) -> Column[str]:
    reference = ForeignKey("teams.id", ondelete="CASCADE")
    return Column("team", String, reference, **{"nullable": False, **options})
