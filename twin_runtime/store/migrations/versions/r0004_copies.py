"""What the InfluxDB copy holds."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "copied_days",
        sa.Column("athlete", sa.BigInteger(), nullable=False),
        sa.Column("day", sa.Integer(), nullable=False),
        sa.Column("bucket", sa.String(), nullable=False),
        sa.Column("metrics", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["athlete"], ["athletes.key"], name=op.f("fk_copied_days_athlete"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("athlete", "day", "bucket", name=op.f("pk_copied_days")),
        sqlite_with_rowid=False,
    )
