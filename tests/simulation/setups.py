"""The project that a seed simulates."""

from dataclasses import dataclass, replace

import yaml

from bot.sandbox.jenkins import Script, Umbrella
from tests.simulation import archived, breakage, flaky
from tests.simulation.merge_queue import Group

UMBRELLA = "full"
BYSTANDER = "release"  # a pipeline that the bot was not told about
PARAMETERS = {"PULL": "{number}", "SHA": "{commit}", "TARGET": "{base}"}
INTERVAL, START_WITHIN, SILENT_FOR = 30, 100, 150
STALE_AFTER = 120
OPTIONAL, LABEL = "gpu", "needs-gpu"  # the job that may be optional, and what asks for it
OVERALL = "ci/all"
PINS = "requirements.txt"
WATCHED = "src/"  # by a job that has paths


def pinned(version):
    return {PINS: f"numpy==1.{version}\n"}


def context_of(job):
    return f"ci/jenkins/ci/{job}"


@dataclass(frozen=True)
class Setup:
    start: str
    jobs: tuple[str, ...]
    needs: bool  # all the others need the first
    umbrella: bool
    own_statuses: bool
    plain: tuple[str, ...]  # the parameters of the last job, if it is a plain one
    callbacks: str | None
    authors_may_run: bool
    retries: int
    fetch_takes: float
    cleanup_takes: float
    stop_takes: float
    concurrent: bool
    crowded: bool  # so many pull requests that the sweep's look at each in turn never reaches these
    skew: float  # of Jenkins' clock
    drafts: bool  # whether they are built
    approval: bool
    lagging: bool  # Jenkins handles every event 5 s late, and not only a change of base
    merge_queue: bool
    leaves_branches: bool  # of the groups that have ended
    optional: bool
    state_labels: bool
    stale: bool
    numbers: str  # the check that reads what the first job archives, if any
    quarantine: bool  # a test fails by chance, and operators quarantine it
    freeze: bool  # master breaks, and that freezes the overall status
    # Maintainers edit the rest.
    overall: bool
    with_paths: tuple[str, ...]
    renamed: tuple[str, ...] = ()
    moved: tuple[str, ...] = ()  # to another pipeline, under the same context
    shadow: bool = False

    @classmethod
    def draw(cls, random):
        start = random.choice(["jenkins", "jenkins", "bot", "bot", "comment"])
        umbrella = start == "jenkins" and random.random() < 0.6
        optional = not umbrella and random.random() < 0.3
        merge_queue = random.random() < 0.4
        setup = cls(
            start=start,
            jobs=("lint", "unit", "gpu")[: 3 if optional else random.choice([2, 2, 2, 3])],
            needs=umbrella or random.random() < 0.4,
            umbrella=umbrella,
            own_statuses=umbrella or random.random() < 0.25,
            plain=() if umbrella else random.choice([(), (), ("PULL", "SHA"), tuple(PARAMETERS)]),
            callbacks=random.choice([None, "notification", "snippet"]),
            authors_may_run=random.random() < 0.8,
            retries=random.choice([0, 1, 1, 2]),
            fetch_takes=random.choice([0, 3, 20]),
            cleanup_takes=random.choice([0, 0, 8]),
            stop_takes=random.choice([0, 0, 4, 50]),
            concurrent=random.random() < 0.8,
            crowded=random.random() < 0.5,
            skew=random.choice([0, 20, -20, 7200, -7200]),
            drafts=random.random() < 0.5,
            approval=start != "jenkins" and random.random() < 0.6,
            overall=random.random() < 0.6,
            with_paths=random.choice([(), ("unit",)]),
            lagging=random.random() < 0.7,
            merge_queue=merge_queue,
            leaves_branches=merge_queue and random.random() < 0.4,
            optional=optional,
            state_labels=random.random() < 0.4,
            stale=random.random() < 0.3,
            numbers=random.choice(["", "", "", "outputs", "benchmarks"]),
            quarantine=random.random() < 0.4,
            freeze=random.random() < 0.5,
        )
        # Numbers, the quarantine and the freeze all concern the first job, so a story has only one of them.
        setup = replace(setup, quarantine=setup.quarantine and not setup.numbers)
        setup = replace(setup, freeze=setup.freeze and not (setup.numbers or setup.quarantine))
        return replace(setup, overall=setup.overall or setup.freeze)

    def is_plain(self, job):
        return bool(self.plain) and job == self.jobs[-1]

    def needs_of(self, job):
        return list(self.jobs[:1]) if self.needs and job != self.jobs[0] else []

    def is_gated(self, pull, job):
        """The first job is a cheap one."""
        return self.approval and job != self.jobs[0] and not isinstance(pull, Group)

    def is_optional(self, job):
        return self.optional and job == OPTIONAL

    @property
    def required_jobs(self):
        return tuple(job for job in self.jobs if not self.is_optional(job))

    @property
    def checks(self):
        return ("dependencies", self.numbers) if self.numbers else ("dependencies",)

    @property
    def required_contexts(self):
        return [*map(context_of, self.required_jobs), *self.checks, *[OVERALL] * self.overall]

    def name(self, job):
        """Of its file, and so in commands."""
        return f"{job}-renamed" if job in self.renamed else job

    def pipeline(self, job):
        return f"{'moved' if job in self.moved else 'ci'}/{job}"

    def path(self, pull, job):
        return self.pipeline(job) + ("" if self.is_plain(job) else f"/PR-{pull.number}")

    def parameters(self, pull, job):
        values = {"number": pull.number, "commit": pull.head, "base": pull.base}
        return {name: PARAMETERS[name].format(**values) for name in self.plain if self.is_plain(job)}

    def install(self, world, on_start):
        """`on_start` is told of each build of a job once it has fetched its commit."""
        jenkins = world.jenkins
        jenkins.clock_skew = self.skew
        if self.lagging:
            jenkins.prompt_events = set()
        world.github.leaves_queue_branches = self.leaves_branches
        on_pushes = {}
        for job in self.jobs:
            script = Script(
                revision_after=self.fetch_takes,
                on_start=on_start,
                cleanup=self.cleanup_takes,
                stop_takes=self.stop_takes,
                post_statuses=self.own_statuses,
                callbacks=self.callbacks,
                concurrent=self.concurrent or self.is_plain(job),
            )
            if self.is_plain(job):
                jenkins.add_job(f"ci/{job}", dict.fromkeys(self.plain, ""), script)
            else:
                on_push = self.start == "jenkins" and not self.umbrella and not self.needs_of(job)
                on_push = on_push and not self.is_optional(job)
                jenkins.add_multibranch(f"ci/{job}", world.repo, script)
                on_pushes[job] = on_push
                jenkins.add_multibranch(f"moved/{job}", world.repo, script)
        self._give_the_base_a_past(world)
        for job, on_push in on_pushes.items():
            jenkins.project(f"ci/{job}").build_on_push = on_push
        jenkins.add_multibranch(f"ci/{BYSTANDER}", world.repo, build_on_push=True)
        if self.umbrella:
            first, *then = (f"ci/{job}" for job in self.jobs)
            script = Script(revision_after=self.fetch_takes, umbrella=Umbrella(first, then, timeout=600))
            jenkins.add_multibranch(f"ci/{UMBRELLA}", world.repo, script, build_on_push=True)
        watchdog = {
            "interval": f"{INTERVAL}s",
            "start_within": f"{START_WITHIN}s",
            "silent_for": f"{SILENT_FOR}s",
            "retries": self.retries,
            "incident_builds": 3,
            "incident_window": f"{START_WITHIN}s",
        }
        world.start(self._job_files(), repository=self._repository(), watchdog=watchdog)

    def _give_the_base_a_past(self, world):
        for index in range(1, archived.BASE_BUILDS.get(self.numbers, 0)):
            world.github.push_branch(world.repo, "master", {"notes.txt": f"{index}\n"})
            archived.build_base(world, self.numbers)
            world.clock.now += 1
        world.github.push_branch(world.repo, "master", pinned(5))
        if self.quarantine:
            flaky.build_base(world.jenkins)
        if self.numbers:
            archived.build_base(world, self.numbers)
        elif self.freeze:
            breakage.build_base(world)
        else:
            world.jenkins.start_build(f"ci/{self.jobs[0]}/master")  # which the bot must leave running
        world.clock.now += world.jenkins.event_delay

    def write(self, world):
        """Its configuration, for the next start."""
        for path in (world.folder / "jobs").iterdir():
            path.unlink()
        for name, job in self._job_files().items():
            (world.folder / "jobs" / f"{name}.yaml").write_text(yaml.safe_dump(job))
        world.config["repositories"]["org/project"] |= self._repository()

    def _job_files(self):
        files = {}
        for job in self.jobs:
            file = files[self.name(job)] = {
                "pipeline": self.pipeline(job),
                "context": context_of(job),
                "needs": [self.name(need) for need in self.needs_of(job)],
                "needs_approval": job != self.jobs[0],
                "paths": [f"{WATCHED}**"] * (job in self.with_paths),
            }
            if self.is_optional(job):
                file |= {"optional": True, "labels": [LABEL]}
            if self.numbers and job == self.jobs[0]:
                file[self.numbers] = archived.FILES[self.numbers]
            if self.is_plain(job):
                file |= {"type": "plain", "parameters": {name: PARAMETERS[name] for name in self.plain}}
        return files

    def _repository(self):
        return {
            "start": self.start,
            "allow": ["committer", *["author"] * self.authors_may_run],
            "umbrella": f"ci/{UMBRELLA}" if self.umbrella else None,
            "approval": "outsiders" if self.approval else "nobody",
            "override": ["committer"],
            "overall_context": OVERALL if self.overall else None,
            "freeze_on_broken_base": self.freeze and self.overall,
            "drafts": self.drafts,
            "shadow": self.shadow,
            "merge_queue": self.merge_queue,
            "state_labels": self.state_labels,
            "stale_after": f"{STALE_AFTER}s" if self.stale else None,
        }
