"""One comparison of a head's builds: what it gathers on its way, and the outcome that this makes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from bot.jenkins.artifacts import BadArchive
from bot.service.checks.archived import confirmed
from bot.service.checks.archived.base_search import BaseSearch
from bot.service.checks.archived.files import PATIENCE, Missing, NoMatch
from bot.service.checks.archived.group_ahead import GroupAhead, find_group_ahead
from bot.service.checks.archived.history import History
from bot.service.checks.archived.outcome import Item, Outcome, capped, identity, without_duplicates
from bot.service.checks.archived.renames import follow_rename
from bot.service.checks.archived.selection import SELECTION, JobBuilds, SelectedBuild
from bot.service.checks.computing import Computed, Question
from bot.settings.jobpaths import job_path, page_url
from bot.settings.schema import Job
from bot.store import pulls
from bot.store.archives import ArchivedBuild, ArchiveKey
from bot.text import code, link, plain

TABLES_SIZE = 20_000  # two checks share one comment of 60,000
NOTES_SIZE = 4_000
PATIENCE_BEFORE_EJECTING = 600  # seconds; in the merge queue, a red cannot be taken back
SHORTEST_PAUSE = 15  # seconds before Jenkins or the group ahead is asked again


class Comparing(ABC):
    """One comparison of a head's builds. A subclass reads and judges the files; this class sums them up."""

    kind: str  # the check's name
    always_waits = False  # for the base's build of the merged commit; otherwise only before it blames

    def __init__(self, question: Question) -> None:
        self.question = question
        self.bot = question.bot
        self.selection = SELECTION.load(question.subject)
        self.jobs = question.project.config.jobs
        self.may_quote = question.project.config.quote_logs  # archived files are often a tool's own log
        self.items: list[Item] = []
        self.summaries: list[str] = []  # each begins with its job, if there are several
        self.tables: list[str] = []
        self.remarks: list[str] = []  # Markdown
        self.problems: list[str] = []
        self.missing: list[Missing] = []  # what could change the verdict, if Jenkins showed it after all
        self.notable = False
        self._of_broken_builds: list[str] = []  # the job of each problem that follows from its failure
        self._ahead: GroupAhead | None = None
        self._awaited: dict[tuple[str, str], None] = {}
        self._base_commits: dict[str, str] = {}
        self._histories: dict[str, History] = {}

    @abstractmethod
    def compare(self) -> None:
        """Fills in the items, the summaries and the tables."""

    @abstractmethod
    def rules(self, job: Job) -> str:
        """Returns a digest of the settings by which the job's files are read."""

    def compute(self) -> Computed[Outcome]:
        """Compares the builds and stores what is confirmed, unless the verdict must wait for something."""
        earlier: Outcome = self.question.earlier or Outcome()
        if earlier.subject != self.question.subject:
            earlier = Outcome()
        now = self.bot.now()
        follow_rename(self.bot, self.question.project, self.selection.base)
        if self.selection.has_acceptances_ahead:
            self._ahead = find_group_ahead(self.question, self.kind, earlier.commit_ahead)
        if self._ahead and self._ahead.is_undecided:
            delay = f"Waiting for {self._ahead.name}, which is ahead in the merge queue"
            return Computed(replace(self._unchanged(), delay=delay), again_at=now + SHORTEST_PAUSE)

        since = earlier.awaited_since if earlier.awaited else now
        may_wait = now - since < self.bot.settings.watchdog.give_up_after
        if may_wait and any(self._history(self.jobs[job]).is_building(sha) for job, sha in earlier.awaited):
            return self._awaiting_base(earlier.awaited, since)

        for part in self.selection.jobs:
            if part.broken or (part.overridden_by and not part.builds):
                self._lacks(part, "did not run to its end, so its results are incomplete")
        self.compare()
        # The base may have made this change itself, which its build is about to show.
        if may_wait and self._awaited and (self.items or self.always_waits):
            return self._awaiting_base(tuple(self._awaited), since)
        return self._despite_missing() if self.missing else Computed(self._conclude())

    def unread(self, problem: str) -> Outcome:
        """Returns the outcome for a comparison that Jenkins does not allow."""
        return replace(self._unchanged(), problems=(problem,))

    def archived(self, job: Job, build: SelectedBuild) -> ArchivedBuild:
        """Names the files of one of the head's builds."""
        return ArchivedBuild(self._key(job), build.number, build.started_at, self.selection.head)

    def search_base(self, job: Job, build: SelectedBuild) -> BaseSearch:
        """Returns a search around the build's base commit, and records a missing job or awaited build."""
        ahead = self._ahead.build_of(job.name, self._key(job)) if self._ahead else None
        if job.type == "plain":
            return BaseSearch(self.bot, ahead.commit, [ahead]) if ahead else BaseSearch(self.bot, "", [])
        history = self._history(job)
        commit = build.base_commit or self.question.changes.commit("merge_base")
        earlier, later = history.around(commit)
        if history.missing_job:
            self.missing.append(history.missing_job)
        if ahead:
            return BaseSearch(self.bot, ahead.commit, [ahead, *earlier], later, history.has_unknown_builds)
        has_unknown_builds = history.has_unknown_builds
        if history.is_building(commit):
            self._awaited[job.name, commit] = None
            has_unknown_builds |= not history.builds  # in case the wait is given up
        return BaseSearch(self.bot, commit, earlier, later, has_unknown_builds)

    def describe_builds(
        self, job: Job, build: SelectedBuild, search: BaseSearch, base: ArchivedBuild | None
    ) -> None:
        """Adds a remark on what was compared with what, and why if that is not the merged commit."""
        branch = code(self.selection.base)
        ours = self.link_to(self.archived(job, build), f"build {build.number}")
        built = f"{code(job.name)} {ours} of {self.selection.head[:7]}"
        if base is None:
            lack = f"a plain job does not build {branch}, so it" if job.type == "plain" else branch
            self.remarks.append(f"{built}; {lack} has no results to compare with.")
            return
        self._base_commits[job.name] = base.commit
        theirs = self.link_to(base, base.commit[:7])
        if self._ahead and base.commit == self._ahead.commit:
            self.remarks.append(f"{built}, against the group ahead in the merge queue at {theirs}.")
        elif base.commit == search.commit:
            self.remarks.append(f"{built}, against {branch} at {theirs}.")
        else:
            later = "the later " if base in search.later else ""
            why = f"since {search.commit[:7]} has no results"
            self.remarks.append(f"{built}, against {branch} at {later}{theirs}, {why}.")
            self.summaries.append(f"against {later}{base.commit[:7]}, {why}")

    def link_to(self, build: ArchivedBuild, label: str) -> str:
        """Returns a Markdown link to the build's page in Jenkins."""
        return link(label, page_url(self.bot.settings.jenkins, build.key.path, build.number))

    def add_lost_base(self, job: Job, names: Sequence[str] = ()) -> None:
        """Records that the base's results are lost: all of the job's, or those with these names."""
        what = ", ".join(code(name, 100) for name in names[:3]) or "it"
        what += f" and {len(names) - 3:,} more" if len(names) > 3 else ""
        headline = f"no build of {code(self.selection.base)} has results to compare {what} with"
        # Nothing is known of these numbers, so a decision about them covers one head of one pull request.
        finding = identity(job.name, self.selection.base, "lost", self._head_of_pull(), *sorted(names))
        aliases = [plain(name, 300) for name in names[:3]]
        self.items.append(Item(job.name, (job.name, *aliases), headline, finding, standing="unverified"))

    def cannot_read(self, part: JobBuilds, build: SelectedBuild, error: BadArchive) -> None:
        """Records that the files of one of the head's builds cannot be used."""
        self._lacks(part, f"build {build.number}: {error.worded(self.may_quote)}")
        if isinstance(error, Missing) and build.complete:
            self.missing.append(error)
        # The status says enough about files that are not there.
        self.notable |= not (isinstance(error, NoMatch | Missing) or part.overridden_by)

    def _key(self, job: Job) -> ArchiveKey:
        path = job_path(job, self.question.pull.number)
        return ArchiveKey(self.question.project.id, self.kind, path, self.rules(job))

    def _history(self, job: Job) -> History:
        """Returns the job's builds of the base branch. Jenkins is asked once in a comparison."""
        if job.name not in self._histories:
            project = self.question.project
            history = History(self.bot, project, job, self.selection.base, self.kind, self.rules(job))
            self._histories[job.name] = history
        return self._histories[job.name]

    def _head_of_pull(self) -> str:
        """Returns the head that people have seen. For a merge group, that is its pull request's."""
        group = self.question.memory.merge_group
        if group is None or group.pull is None:
            return self.selection.head
        with self.bot.database.read() as connection:
            pull = pulls.memory_of(connection, self.question.project.id, group.pull).pull
        return pull.head if pull else self.selection.head

    def _lacks(self, part: JobBuilds, reason: str) -> None:
        """Records that a job's results are lacking. An override excuses that, but not what they show."""
        if part.overridden_by:
            self.summaries.append(f"{part.job} is overridden by {part.overridden_by}")
        else:
            self.problems.append(plain(f"{part.job} {reason}", 400))
            if part.broken:
                self._of_broken_builds.append(part.job)

    def _awaiting_base(self, awaited: tuple[tuple[str, str], ...], since: float) -> Computed[Outcome]:
        """Returns a result without a verdict, which is computed again until the base's builds have ended."""
        outcome = replace(self._unchanged(), awaited=awaited, awaited_since=since)
        return Computed(outcome, provisional="the base branch is still building")

    def _despite_missing(self) -> Computed[Outcome]:
        """Returns a delay while Jenkins may still show what is missing, and after that concludes.

        Either way it asks again, at longer and longer pauses, until `give_up_after` has passed.
        """
        newest = max(self.missing, key=lambda missing: missing.since)
        now = self.bot.now()
        age = now - newest.since
        may_eject = self.question.memory.merge_group is not None and bool(self.items or self.problems)
        patience = PATIENCE_BEFORE_EJECTING if may_eject else PATIENCE
        again_at = now + max(SHORTEST_PAUSE, age / 2)
        if age < patience:
            outcome = replace(self._unchanged(), delay=f"Asking Jenkins again: {plain(str(newest))}")
            return Computed(outcome, again_at=min(again_at, newest.since + patience + 1))
        has_given_up = age >= self.bot.settings.watchdog.give_up_after
        return Computed(self._conclude(), again_at=None if has_given_up else again_at)

    def _unchanged(self) -> Outcome:
        """Returns an outcome that leaves the comment as it is, and keeps what was confirmed."""
        earlier: Outcome = self.question.earlier or Outcome()
        items = confirmed.recall(self.question, self.kind, self.selection)
        unlisted = [_line(item) for item in items if item not in earlier.items]
        return Outcome(
            summary=earlier.summary,
            text="\n\n".join(filter(None, [earlier.text, _bullets(unlisted)])),
            notable=earlier.notable,
            items=tuple(items),
            subject=self.question.subject,
            commit_ahead=self._ahead.commit if self._ahead else "",
        )

    def _conclude(self) -> Outcome:
        """Stores what has been confirmed, and returns the outcome of the comparison."""
        found = without_duplicates(self.items)
        fresh: list[Item] = []
        for part in self.selection.jobs:
            fresh += capped([item for item in found if item.job == part.job])
        items = without_duplicates([*fresh, *confirmed.recall(self.question, self.kind, self.selection)])
        confirmed.keep(self.question, self.kind, self.selection, items)

        # The tables show the first that was found of each. Whatever else can be accepted must be seen too.
        tabled = {item.identity: item for item in reversed(self.items) if item.standing != "unverified"}
        others = [item for item in items if tabled.get(item.identity) != item]
        lines = [_line(item) for item in others]
        lines += [f"Cannot compare: {code(problem, 400)}" for problem in self.problems]
        notable = self.notable or any(item.standing != "suspect" for item in items)
        tables = self.tables or [f"**{self.kind.capitalize()}**"]
        text = "\n\n".join([*tables, _bullets([*lines, *self.remarks])]) if notable or items else ""
        return Outcome(
            summary=self._summary([item for item in others if item not in fresh]),
            text=text,
            notable=notable,
            items=tuple(items),
            problems=tuple(self.problems),
            of_broken_builds=tuple(self._of_broken_builds),
            base_commits=self._base_commits,
            subject=self.question.subject,
        )

    def _summary(self, from_earlier_builds: Sequence[Item]) -> str:
        """Returns the status's description."""
        parts = [] if self.selection.jobs else ["Nothing to compare"]
        if from_earlier_builds:
            parts.append(f"Found in an earlier build: {from_earlier_builds[0].names[0]}")
        parts += dict.fromkeys(self.summaries)
        if self.selection.left_out:
            parts.append(f"not run: {', '.join(self.selection.left_out)}")
        return plain("; ".join(parts))


def _line(item: Item) -> str:
    """Words an item that no table shows."""
    if item.standing == "unverified":
        return f"Cannot judge {code(item.job)}: {item.headline}."
    return f"Also counts, from {code(item.job)}: {item.headline}."


def _bullets(lines: list[str]) -> str:
    """Returns a Markdown list of as many lines as fit, and counts the rest."""
    kept: list[str] = []
    room = NOTES_SIZE
    for line in lines:
        room -= len(line.encode()) + 3
        if room < 0:
            kept.append(f"- {len(lines) - len(kept):,} more did not fit.")
            break
        kept.append(f"- {line}")
    return "\n".join(kept)
