"""What the copies hold."""

from sqlalchemy import Column, String, Table, Text

from twin_runtime.store.schema.columns import LocalDay, athlete_key, metadata

# The metrics that a bucket may hold for a day. Only those are deleted there when they are
# withdrawn: a file withdraws much that was never sent, and a deletion is slow or impossible.
copied_days = Table(
    "copied_days",
    metadata,
    athlete_key(primary_key=True),
    Column("day", LocalDay, primary_key=True),
    Column("bucket", String, primary_key=True),
    Column("metrics", Text, nullable=False),
    sqlite_with_rowid=False,
)
