"""The tables. Times are epoch seconds. A change here needs a migration."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
)

metadata = MetaData()


def _serial() -> Column[int]:
    return Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True)


def _pull(primary_key: bool = False) -> list[Column[Any]]:
    return [
        Column("repository_id", BigInteger, nullable=False, primary_key=primary_key),
        Column("number", Integer, nullable=False, primary_key=primary_key),
    ]


def _text(name: str) -> Column[str]:
    return Column(name, Text, nullable=False, server_default="")


def _time(name: str) -> Column[float]:
    return Column(name, Double, nullable=False, server_default=text("0"))


def _count(name: str) -> Column[int]:
    return Column(name, Integer, nullable=False, server_default=text("0"))


def _flag(name: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, server_default=text("false"))


def _key(*texts: str) -> list[Column[Any]]:
    repository = Column("repository_id", BigInteger, primary_key=True)
    return [repository, *(Column(name, Text, primary_key=True) for name in texts)]


def _where(condition: str) -> dict[str, Any]:
    return {"sqlite_where": text(condition), "postgresql_where": text(condition)}


repositories = Table(
    "repositories",
    metadata,
    Column("name", Text, primary_key=True),  # as configured
    Column("id", BigInteger, unique=True),  # GitHub's; unknown until it has been asked
    _text("full_name"),  # GitHub's current name
    _text("default_branch"),
    _time("since"),
    _text("jobs_since"),
    _time("state_labels_since"),
    _flag("surveyed"),
    _flag("shadow"),
)

pulls = Table(
    "pulls",
    metadata,
    *_pull(primary_key=True),
    # Copied from the memory, for queries.
    _flag("is_open"),  # never for a merge group, so that no list of pull requests has one
    _flag("in_queue"),  # a merge group's counterpart
    _text("head"),
    _text("base"),
    _text("title"),
    _text("author"),
    _text("url"),
    _flag("draft"),
    _text("labels"),  # one a line
    _time("updated_at"),
    _time("checked_at"),
    _text("looked_head"),  # the head that its rows in pull_jobs describe
    _time("waiting_since"),
    _count("waiting_starts"),  # held by an outage or the drain cap
    # Written by webhooks and sweeps, without the lease.
    _text("announced_head"),
    _text("announced_base"),
    _time("announced_at"),
    _time("announced_head_at"),  # on GitHub's clock
    _flag("opened"),
    _time("due_at"),
    _time("base_changed_at"),
    _time("reviews_at"),
    _text("queue_branch"),  # set for a merge group
    _count("queued_pull"),  # the pull request that a merge group was made for
    _text("queued_head"),  # that pull request's head at the time; empty once it has a newer group
    _text("memory"),
    Index("pulls_by_head", "repository_id", "head"),
    Index("pulls_by_update", "is_open", "updated_at"),
    Index("pulls_by_queue_branch", "repository_id", "queue_branch"),
    Index("pulls_by_queued_pull", "repository_id", "queued_pull"),
    Index("pulls_in_queue", "in_queue", "repository_id"),
    Index("pulls_waiting", "waiting_since", **_where("waiting_starts > 0")),
)

pull_jobs = Table(
    "pull_jobs",
    metadata,
    *_pull(primary_key=True),
    Column("job", Text, primary_key=True),
    _text("state"),  # empty where there is nothing to say about the head
    _text("description"),
    _text("url"),
    _text("stall"),
    _text("cause"),
    _text("hold"),
    _flag("failed"),
    _flag("live"),
    _time("last_build_at"),
    _time("changed_at"),
    _time("stalled_since"),
    _text("waiting_for"),  # Jenkins' reason, where the stall is a wait
    _text("check_name"),  # empty for a job
    _flag("awaits_approval"),
    _time("waiting_since"),  # where the stall is a wait
    _flag("skipped"),
    _flag("overridden"),
    Index("pull_jobs_stalled", "stall", **_where("stall <> ''")),
    Index("pull_jobs_held", "hold", **_where("hold <> ''")),
    Index("pull_jobs_live", "live", "repository_id", "job"),
)

checks = Table(
    "checks",
    metadata,
    *_pull(primary_key=True),
    Column("name", Text, primary_key=True),
    _text("subject"),
    _text("result"),  # empty until it is known
    _flag("delayed"),
    _flag("outdated"),  # the result answers an earlier question
    _text("base_tip"),  # what the result was last found valid for; empty if the tip does not matter
    _text("basis"),
)

archives = Table(
    "archives",
    metadata,
    _serial(),
    Column("repository_id", BigInteger, nullable=False),
    _text("kind"),
    _text("path"),
    _text("rules"),
    _text("commit"),
    _text("problem"),
    _count("build"),
    _count("size"),
    _time("started_at"),
    _time("used_at"),
    Column("data", LargeBinary, nullable=False),
    UniqueConstraint("repository_id", "kind", "path", "rules", "build", "started_at", name="archives_once"),
    sqlite_autoincrement=True,
)
confirmed_findings = Table(
    "confirmed_findings",
    metadata,
    *_key("commit", "base", "check_name", "rules"),
    _text("findings"),
    _time("seen_at"),
)

announcements = Table(
    "announcements", metadata, *_pull(primary_key=True), Column("key", Text, primary_key=True), _text("text")
)

requests = Table(
    "requests",
    metadata,
    _serial(),
    Column("key", Text, nullable=False, unique=True),
    *_pull(),
    _text("source"),
    _text("actor"),
    _text("commands"),
    _time("received_at"),
    Column("head", Text),
    Column("comment_id", BigInteger),
    _flag("on_issue"),
    _flag("swept"),
    _flag("bulk"),
    Column("created_at", Double),
    Column("outcome", Text),
    Index("requests_by_pull", "repository_id", "number", "received_at"),
    sqlite_autoincrement=True,
)

# With `failed_tests`, the one history of failures. A base branch's build has the number 0.
builds = Table(
    "builds",
    metadata,
    _serial(),
    *_pull(),
    _text("pipeline"),  # of a base branch's build, like the next
    _text("branch"),
    _text("job"),
    _count("build"),
    _time("started_at"),
    _text("commit"),
    _text("base"),
    _text("result"),
    _text("url"),
    _time("duration"),
    _time("waited_for"),  # the part of its duration in which it only waited for an agent
    Column("queued_for", Double),  # unknown for a build that the bot never saw in the queue
    _text("cause"),
    _text("diagnosis"),
    _text("base_commit"),  # that it merged, if known
    _text("origin"),
    _text("stopped"),  # the bot's reason for stopping it, or "lost"
    _flag("inherited"),  # all of its failure is the base branch's too
    _flag("flaky"),  # it failed by chance
    _text("passed_url"),  # of the job's pass that followed
    _text("passed_tests"),  # one a line: those of its report that had failed lately
    _flag("tests_read"),
    _time("seen_at"),  # when the bot saw it end; 0 if it did not
    _text("agents"),  # one a line: of the failed step, or all of a pass
    _text("agent_source"),
    _text("bad_agent"),  # that it failed through
    Index("builds_by_sight", "seen_at"),
    UniqueConstraint(
        "repository_id", "number", "job", "build", "started_at", "pipeline", "branch", name="builds_once"
    ),
    Index("builds_of_branch", "repository_id", "pipeline", "branch", "started_at"),
    Index("builds_by_job", "repository_id", "job", "started_at"),
    Index("builds_by_age", "started_at"),
    Index("builds_by_stop", "stopped", "started_at"),
    Index("builds_flaky", "flaky", "started_at"),
    sqlite_autoincrement=True,
)

failed_tests = Table(
    "failed_tests",
    metadata,
    Column("build_id", BigInteger, primary_key=True),
    Column("name", Text, primary_key=True),
    _text("error"),  # its own message, from the log or the report
    Column("touched", Boolean),  # the pull request changes its file, if that is known
    _flag("retried"),  # it passed on a retry within the build
    _text("passed_url"),  # of the build in which it passed next
    _flag("flaky"),  # this failure is a witness
    Index("failed_tests_by_name", "name"),
)

# What follows from the history for each base branch, and what has been read from GitHub for it.
base_branches = Table(
    "base_branches",
    metadata,
    *_key("branch"),
    _time("since"),
    *map(_text, ("commits", "failures", "namings", "comparisons")),
)

green_logs = Table(
    "green_logs",
    metadata,
    *_key("pipeline", "url"),
    _time("read_at"),
    Column("digest", LargeBinary, nullable=False),  # empty if Jenkins no longer had the log
)

bad_agents = Table(
    "bad_agents",
    metadata,
    Column("name", Text, primary_key=True),
    Column("repository_id", BigInteger, nullable=False),  # where it was found
    _text("state"),  # empty once it is over
    _text("jobs"),  # the pipelines that it failed, one a line
    _time("failed_at"),  # last, on Jenkins' clock
    _time("seen_at"),  # the same on ours
    _time("cleared_at"),
    _flag("verified"),  # Jenkins itself named it
    _time("refused_at"),  # when Jenkins last would not take it offline
    _text("kept_online"),  # the reason that operators were told
)

events = Table(
    "events",
    metadata,
    _serial(),
    _time("at"),
    *_pull(),  # both 0 for what concerns no pull request
    _text("kind"),
    _text("job"),
    _text("actor"),
    _text("case"),
    _text("text"),
    Index("events_by_pull", "repository_id", "number", "id"),
    Index("events_by_kind", "kind", "at"),
    sqlite_autoincrement=True,
)

incidents = Table(
    "incidents",
    metadata,
    _serial(),
    _text("kind"),
    Column("open_key", Text, unique=True),  # cleared when it ends
    _text("text"),
    _time("started_at"),
    Column("ended_at", Double),
    sqlite_autoincrement=True,
)

pauses = Table(
    "pauses", metadata, Column("job", Text, primary_key=True), _text("actor"), _time("at"), _text("reason")
)

spending = Table(
    "spending",
    metadata,
    _serial(),
    _text("budget"),
    _count("amount"),
    _time("expires_at"),
    Index("spending_by_budget", "budget", "expires_at"),
)

owed_writes = Table(
    "owed_writes",
    metadata,
    *_pull(primary_key=True),
    Column("rank", Integer, primary_key=True),
    _count("amount"),
    _time("since"),
    _count("queued"),
    _time("queued_from"),
    _time("queued_until"),
)

work = Table(
    "work",
    metadata,
    Column("kind", Text, primary_key=True),
    *_pull(primary_key=True),
    Column("subject", Text, primary_key=True),
    _time("due_at"),
    _count("priority"),
    _count("wakes"),
    _count("failures"),
    _text("owner"),
    _time("lease_until"),
    Index("work_due", "kind", "priority", "due_at"),
)

notes = Table(
    "notes",
    metadata,
    Column("key", Text, primary_key=True),
    _text("value"),
    Column("expires_at", Double),
)

quarantines = Table(
    "quarantines",
    metadata,
    *_key("identity"),
    *map(_text, ("test", "actor", "reason")),
    _time("decided_at"),
    _time("ends_at"),
    _flag("by_operator"),
    _time("changed_at"),
    _text("stage"),  # how far its task has followed it: new, running, ending or over
)

inspections = Table(
    "inspections",
    metadata,
    *_pull(primary_key=True),
    Column("job", Text, primary_key=True),
    Column("build", Integer, primary_key=True),
    Column("started_at", Double, primary_key=True),
    _text("found"),
)
