"""A session points to its log, and a trial's words are read from its utterance."""

import sqlalchemy as sql
from alembic import op

revision = "4"
down_revision = None


def upgrade() -> None:
    op.drop_column("trials", "point")
    op.drop_column("trials", "mended")

    op.drop_table("snapshots")  # no later release has their fingerprints
    for table in ("sessions", "trials", "trial_objects", "events", "receipts"):
        op.alter_column(table, "session_id", new_column_name="log_id")
    op.drop_column("sessions", "incarnation")
    op.add_column("sessions", sql.Column("session_id", sql.Text))
    op.execute("UPDATE sessions SET session_id = log_id")
    op.create_index("sessions_by_id", "sessions", ["tenant", "session_id"], unique=True)

    op.create_table(
        "snapshots",
        sql.Column("tenant", sql.Text, primary_key=True),
        sql.Column("log_id", sql.Text, primary_key=True),
        sql.Column("fingerprint", sql.Text, primary_key=True),
        sql.Column("event_number", sql.BigInteger, primary_key=True),
        sql.Column("sha256", sql.Text, nullable=False),
        sql.Column("weights", sql.LargeBinary, nullable=False),
        sql.Column("created_at", sql.Double, nullable=False, index=True),
        sql.ForeignKeyConstraint(
            ["tenant", "log_id"], ["sessions.tenant", "sessions.log_id"], ondelete="CASCADE"
        ),
    )
