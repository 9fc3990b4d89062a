"""A made-up project: its master, its contributors, and builds that end as their commits say."""

from collections.abc import Mapping

from bot.demo import numbers
from bot.demo.changes import BASE_FILES, BREAKAGE, BREAKING_FILE, FLAKE, OPENING, Change, Failure, Job
from bot.demo.stage import Options, Stage, job_of
from bot.sandbox.github import Pull
from bot.sandbox.jenkins import Build, Script

# What was merged into master, one a day, and by whom.
HISTORY = (
    ("alice", "Add the softmax operator"),
    ("bob", "Report the shape in reshape's error"),
    ("carol", "Document the sparse optimizers"),
    ("alice", "Free the workspace after a failed launch"),
    ("dave", "Drop the unused thread pool"),
    ("bob", "Export LayerNorm to ONNX"),
    ("carol", "Fix a typo in the tutorial"),
    ("dave", "Check the axis of concat"),
    ("alice", "Add float16 to batch_norm"),
    ("bob", "Cache the parsed attributes"),
    ("carol", "Explain how to build on Windows"),
    ("dave", "Remove a deprecated alias"),
    ("alice", "Name the operator in shape errors"),
    ("carol", "Update the list of operators"),
)
FLAKED_DAYS_AGO = (6, 3)  # two witnesses, which make the test known flaky
FIRST_NUMBER = 100  # of the pull requests that are opened today
BREAKING_TITLE = "Add a fast path for pooling"
HANGS_AFTER = 2
# A pull request's first builds are over before a visitor can type, or `run ci` would leave them alone.
FIRST_PACE = 0.1
SETTINGS: Options = {"start": "bot", "notify_culprit": True, "retry_after_base_fix": True}


class Project:
    """Adds example/NAME to a stage that is not open yet. `pace` multiplies the time that its builds take."""

    def __init__(self, stage: Stage, name: str, jobs: Mapping[str, Job], **settings: object) -> None:
        self.pace = 1.0
        self._stage = stage
        self._jobs = jobs
        self._changes: dict[str, Change] = {}  # by commit
        self._flakes: dict[tuple[str, str], Failure] = {}  # still to come, by commit and job
        script = Script(on_start=self._build, log_every=1, callbacks="snippet")
        options = {name: job.options for name, job in jobs.items()}
        self.repository = stage.add_repository(name, options, script, BASE_FILES, **SETTINGS, **settings)

    @property
    def is_broken(self) -> bool:
        """Whether master has the change that breaks it."""
        return BREAKING_FILE in self.repository.git.commits[self._tip()].files

    def build_history(self) -> None:
        """Merges and builds a pull request on each of the last days. The bot learns from those builds."""
        self.repository.last_number = FIRST_NUMBER - len(HISTORY) - 1
        for day, (author, title) in enumerate(HISTORY):
            days_ago = len(HISTORY) - day
            with self._stage.days_ago(days_ago):
                self._merge(author, title, {"NEWS": f"{title}\n"})
                if days_ago in FLAKED_DAYS_AGO:
                    self._flakes[self._tip(), FLAKE.job] = FLAKE
                self._build_master()

    def open_pull(self, title: str) -> Pull:
        """Opens a pull request of one good commit."""
        with self._stage.github.lock:
            head = self._commit(OPENING, self._tip())
            return self._stage.github.open_pull(self.repository, title=title, head=head)

    def push(self, pull: Pull, change: Change) -> None:
        """Pushes a commit that makes this change, and undoes the one before."""
        with self._stage.github.lock:
            self._stage.github.push(pull, sha=self._commit(change, pull.head))

    def break_master(self) -> list[Pull]:
        """Merges a harmless pull request and one that breaks a test, and returns both."""
        with self._stage.github.lock:
            harmless = self._merge("alice", "Document pooling", {"NEWS": f"Pooling, after {self._tip()}\n"})
            self._build_master()
            culprit = self._merge("bob", BREAKING_TITLE, {BREAKING_FILE: "// skips the bounds check\n"})
            self._build_master()
        return [harmless, culprit]

    def repair_master(self) -> Pull:
        """Merges a revert of what broke master, and returns it."""
        with self._stage.github.lock:
            revert = self._merge("bob", f'Revert "{BREAKING_TITLE}"', {BREAKING_FILE: None})
            self._build_master()
        return revert

    def _tip(self) -> str:
        return self.repository.git.branches["master"]

    def _commit(self, change: Change, parent: str) -> str:
        files = {**BASE_FILES, **change.files}
        sha = self._stage.github.commit(self.repository, files, parents=[parent], message=change.message)
        self._changes[sha] = change
        if change.flakes:
            self._flakes[sha, change.flakes.job] = change.flakes
        return sha

    def _merge(self, author: str, title: str, files: Mapping[str, str | None]) -> Pull:
        """Opens somebody else's pull request, which a committer merges without waiting for its builds."""
        pull = self._stage.github.open_pull(self.repository, author, title=title, files=files)
        self._stage.github.merge(pull, squash=True)
        for job in self._jobs:
            self._stage.jenkins.delete(f"{self.repository.name}/{job}/PR-{pull.number}")
        return pull

    def _build_master(self) -> None:
        for job in self._jobs:
            self._stage.jenkins.start_build(f"{self.repository.name}/{job}/master")

    def _build(self, build: Build) -> None:
        """Does what the project's Jenkinsfile would."""
        jenkins = self._stage.jenkins
        name = job_of(build)
        job = self._jobs[name]
        commit = self.repository.git.commits[build.head or ""]
        change = self._changes.get(commit.sha, Change(commit.message))
        is_first = build.number == 1 and build.job.pull is not None
        pace = self.pace * (FIRST_PACE if is_first else 1)
        jenkins.write_log(build, f"Checking out {commit.sha[:7]}: {commit.message}\n")
        if name == change.hangs:
            jenkins.during(build, HANGS_AFTER * pace, lambda: jenkins.hang(build))
            return
        master = self.repository.git.commits[build.target or commit.sha]
        inherited = BREAKAGE if BREAKING_FILE in master.files else None
        possible = (change.fails, inherited, self._flakes.pop((commit.sha, name), None))
        failures = [failure for failure in possible if failure and failure.job == name]
        result = "FAILURE" if failures else "SUCCESS"
        log = _test_log(job, failures)
        files = numbers.timings(**change.slows)
        jenkins.during(
            build, job.seconds * pace, lambda: jenkins.finish(build, result, log=log, artifacts=files)
        )


def _test_log(job: Job, failures: list[Failure]) -> str:
    """Returns the end of a log, as pytest prints it."""
    failed = f"{len(failures)} failed, " if failures else ""
    lines = "".join(failure.line for failure in failures)
    return f"{lines}===== {failed}{job.tests - len(failures)} passed =====\n"
