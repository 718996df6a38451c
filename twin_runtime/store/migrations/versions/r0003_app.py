"""Coaches and their sign-ins, absences, breaks, and file mappings."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "coaches",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("login", sa.String(), nullable=True),
        sa.Column("password", sa.String(), nullable=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_coaches")),
        sa.UniqueConstraint("login", name=op.f("uq_coaches_login")),
    )
    op.create_table(
        "coach_posts",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("coach", sa.String(), nullable=False),
        sa.Column("team", sa.String(), nullable=False),
        sa.Column("revoked_at", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["coach"], ["coaches.id"], name=op.f("fk_coach_posts_coach"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["team"], ["teams.id"], name=op.f("fk_coach_posts_team"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_coach_posts")),
    )
    op.create_index(op.f("ix_coach_posts_coach"), "coach_posts", ["coach"], unique=False)
    op.create_table(
        "file_mappings",
        sa.Column("team", sa.String(), nullable=False),
        sa.Column("mapping", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["team"], ["teams.id"], name=op.f("fk_file_mappings_team"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("team", name=op.f("pk_file_mappings")),
    )
    op.create_table(
        "links",
        sa.Column("hash", sa.String(), nullable=False),
        sa.Column("purpose", sa.String(), nullable=False),
        sa.Column("team", sa.String(), nullable=True),
        sa.Column("coach", sa.String(), nullable=True),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["coach"], ["coaches.id"], name=op.f("fk_links_coach"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["team"], ["teams.id"], name=op.f("fk_links_team"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("hash", name=op.f("pk_links")),
        info={"transient": True},
    )
    op.create_index(op.f("ix_links_coach"), "links", ["coach"], unique=False)
    op.create_table(
        "sessions",
        sa.Column("hash", sa.String(), nullable=False),
        sa.Column("coach", sa.String(), nullable=False),
        sa.Column("by_link", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["coach"], ["coaches.id"], name=op.f("fk_sessions_coach"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("hash", name=op.f("pk_sessions")),
        info={"transient": True},
    )
    op.create_index(op.f("ix_sessions_coach"), "sessions", ["coach"], unique=False)
    op.create_table(
        "absences",
        sa.Column("athlete", sa.BigInteger(), nullable=False),
        sa.Column("day", sa.Integer(), nullable=False),
        sa.Column("author", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["athlete"], ["athletes.key"], name=op.f("fk_absences_athlete"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("athlete", "day", name=op.f("pk_absences")),
    )
    op.create_table(
        "breaks",
        sa.Column("athlete", sa.BigInteger(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("since", sa.Integer(), nullable=False),
        sa.Column("until", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(
            ["athlete"], ["athletes.key"], name=op.f("fk_breaks_athlete"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("athlete", name=op.f("pk_breaks")),
    )
    op.create_table(
        "mood_mappings",
        sa.Column("athlete", sa.BigInteger(), nullable=False),
        sa.Column("moods", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["athlete"], ["athletes.key"], name=op.f("fk_mood_mappings_athlete"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("athlete", name=op.f("pk_mood_mappings")),
    )
