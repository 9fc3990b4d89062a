"""Adds builds' waits for an agent, greens without a build, and each merge group's pull request."""

import re

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_ZERO = sa.text("0")
_FALSE = sa.text("false")


def upgrade() -> None:
    op.add_column("builds", sa.Column("waited_for", sa.Double(), server_default=_ZERO, nullable=False))
    op.create_index("builds_by_stop", "builds", ["stopped", "started_at"])

    op.add_column("pull_jobs", sa.Column("waiting_since", sa.Double(), server_default=_ZERO, nullable=False))
    op.add_column("pull_jobs", sa.Column("skipped", sa.Boolean(), server_default=_FALSE, nullable=False))
    op.add_column("pull_jobs", sa.Column("overridden", sa.Boolean(), server_default=_FALSE, nullable=False))
    green_job = "state = 'success' AND check_name = ''"
    op.execute(f"UPDATE pull_jobs SET skipped = true WHERE {green_job} AND description LIKE 'Skipped:%'")
    op.execute(f"UPDATE pull_jobs SET overridden = true WHERE {green_job} AND description LIKE 'Overridden%'")

    op.add_column("pulls", sa.Column("queued_pull", sa.Integer(), server_default=_ZERO, nullable=False))
    op.add_column("pulls", sa.Column("queued_head", sa.Text(), server_default="", nullable=False))
    op.create_index("pulls_by_queued_pull", "pulls", ["repository_id", "queued_pull"])
    _link_groups()


def _link_groups() -> None:
    """Gives each merge group its pull request's number, and each queued one that pull request's head."""
    connection = op.get_bind()
    groups = sa.text("SELECT repository_id, number, queue_branch FROM pulls WHERE queue_branch <> ''")
    link = sa.text("UPDATE pulls SET queued_pull = :pull WHERE repository_id = :id AND number = :number")
    for repository_id, number, branch in connection.execute(groups).all():
        if named := re.match(r"pr-([1-9][0-9]{0,8})(?:-|$)", branch.rpartition("/")[2]):
            connection.execute(link, {"pull": int(named[1]), "id": repository_id, "number": number})
    op.execute(
        "UPDATE pulls SET queued_head = coalesce((SELECT own.head FROM pulls AS own"
        " WHERE own.repository_id = pulls.repository_id AND own.number = pulls.queued_pull), '')"
        " WHERE in_queue"
    )
