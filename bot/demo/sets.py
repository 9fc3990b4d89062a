"""The repositories in which the story is set."""

from bot.demo import numbers, upstream
from bot.demo.changes import BREAKAGE, Job
from bot.demo.project import Project
from bot.demo.stage import Options, Stage, job_of
from bot.sandbox.github import Pull, Submodule
from bot.sandbox.jenkins import Build, Outcome, Script

JOBS = ("sanity", "centos-cpu", "unix-cpu", "unix-gpu", "windows-gpu")
KERNEL_JOBS: dict[str, Options] = {
    "cpu": {**numbers.BENCHMARKS, "outputs": numbers.OUTPUTS},
    "gpu-t4": {"outputs": {"files": numbers.OUTPUTS, "reference": "cpu"}},
    "gpu-a10": {"outputs": {"files": numbers.OUTPUTS, "reference": "cpu"}},
}
SUBMODULE = "3rdparty/mkldnn"


class Sets:
    """Adds the story's repositories to a stage that is not open yet. Their builds end as they are planned."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self._plans: dict[tuple[Pull | None, str], list[Outcome]] = {}
        self.releases = upstream.create(stage.folder / "dnnl")
        stage.mirrors[upstream.URL] = str(stage.folder / "dnnl")
        script = Script(outcome=self._outcome, log_every=0.2, callbacks="snippet")
        gitmodules = f'[submodule "{SUBMODULE}"]\n\tpath = {SUBMODULE}\n\turl = {upstream.URL}\n'
        files = {".gitmodules": gitmodules, **self.pinned("v1.1.2")}
        self.main = stage.add_repository("mxnet", {job: {} for job in JOBS}, script, files, start="comment")
        with stage.days_ago(1):
            stage.github.push_branch(self.main, "master", self.pinned("v1.2.2"))
        self.site = stage.add_repository("website", {"pages": {}}, script, start="jenkins")
        self.kernels = stage.add_repository("kernels", KERNEL_JOBS, script, start="bot")
        self.operators = Project(stage, "operators", {BREAKAGE.job: Job(1.5, 212, {})})

    def pinned(self, release: str) -> dict[str, str | Submodule]:
        """Returns the change that moves the submodule to this release."""
        return {SUBMODULE: Submodule(self.releases[release])}

    def plan(self, pull: Pull, job: str, *outcomes: Outcome) -> None:
        """Says how the pull request's next builds of this job end. Any further one passes."""
        self._plans[pull, job] = list(outcomes)

    def build_history(self) -> None:
        """Gives master a build a day, in the repositories where the bot compares with it."""
        self.operators.build_history()
        for days in range(numbers.BASE_RUNS, 0, -1):
            with self.stage.days_ago(days):
                self.stage.github.push_branch(self.kernels, "master", {"NEWS": f"{days} days to go\n"})
                for job in KERNEL_JOBS:
                    self.stage.jenkins.start_build(f"kernels/{job}/master")

    def _outcome(self, build: Build) -> Outcome:
        if plan := self._plans.get((build.job.pull, job_of(build))):
            return plan.pop(0)
        return Outcome(1.5, artifacts=numbers.timings() | numbers.logits())
