"""Marks the jobs that wait for a committer's approval, so that they can be listed."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column(
        "pull_jobs",
        sa.Column("awaits_approval", sa.Boolean(), server_default=sa.text("false"), nullable=False),
    )
    op.execute(
        "UPDATE pull_jobs SET awaits_approval = true"
        " WHERE state = 'pending' AND description = 'Needs approval: waiting for a committer'"
    )
    _keep_state_labels()


def _keep_state_labels() -> None:
    """Lets the pull requests that wait keep their state label until something next happens on them."""
    connection = op.get_bind()
    waiting = sa.text(
        "SELECT repository_id, number, memory FROM pulls WHERE is_open AND (repository_id, number) IN"
        " (SELECT repository_id, number FROM pull_jobs WHERE awaits_approval)"
    )
    store = sa.text("UPDATE pulls SET memory = :memory WHERE repository_id = :id AND number = :number")
    begin_anew = sa.text("UPDATE repositories SET state_labels_since = 0 WHERE id = :id")
    for repository_id, number, stored in connection.execute(waiting).all():
        memory = json.loads(stored)
        labels = memory.get("labels", {})
        if labels.get("state") == "awaiting-testing":
            del labels["state"]
            labels.pop("is_shown", None)
            connection.execute(store, {"memory": json.dumps(memory), "id": repository_id, "number": number})
            connection.execute(begin_anew, {"id": repository_id})
