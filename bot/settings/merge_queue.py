"""The configuration as it holds for a group of GitHub's merge queue."""

from bot.settings.jobpaths import branch_path
from bot.settings.schema import Repository

# A group has the default of each of these settings. Every other setting holds for it as configured.
LEFT_OUT = (
    "approval",  # whoever queued the pull request has approved it
    "override",  # a decision about a pull request's build says nothing about the group's
    "runs_per_commit",  # only operators can ask for a group's builds
    "stale_after",  # GitHub makes a new group when the base moves
    "retry_after_base_fix",  # likewise
    "freeze_on_broken_base",  # a frozen group would keep the repair behind it from merging
    "state_labels",  # a group has no labels
    "notify_author",  # GitHub itself tells of a merge, and a failure gets a comment of its own
)


def for_merge_group(repository: Repository, branch: str) -> Repository:
    """Returns the settings of the group on this branch.

    Each job is the branch's own in Jenkins, and none waits for a comment.
    """
    jobs = {
        name: job.model_copy(update={"child": branch_path(job, branch).rpartition("/")[2]})
        for name, job in repository.jobs.items()
    }
    start = "jenkins" if repository.start == "jenkins" else "bot"
    defaults = {name: Repository.model_fields[name].get_default() for name in LEFT_OUT}
    return repository.model_copy(update={"jobs": jobs, "start": start, **defaults})
