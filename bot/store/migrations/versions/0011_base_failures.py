"""A base branch has a record for each failing test or error, in place of one for each red job."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    texts = ("commits", "failures", "namings", "comparisons")
    op.create_table(
        "base_branches",
        sa.Column("repository_id", sa.BigInteger(), primary_key=True),
        sa.Column("branch", sa.Text(), primary_key=True),
        sa.Column("since", sa.Double(), server_default=sa.text("0"), nullable=False),
        *(sa.Column(name, sa.Text(), server_default="", nullable=False) for name in texts),
    )
    # The failures follow from the builds, so each branch only has to be looked at.
    op.execute(
        "INSERT INTO work (kind, repository_id, number, subject, priority, wakes) "
        "SELECT DISTINCT 'breakages', repository_id, 0, branch, 2, 1 FROM builds WHERE number = 0"
    )
    op.drop_table("red_jobs")
