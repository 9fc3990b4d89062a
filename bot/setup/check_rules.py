"""Whether the bot can satisfy what GitHub requires before a merge."""

import re
from collections.abc import Mapping
from functools import partial

from bot.core.track.merge_group import LONGEST_TIMEOUT
from bot.github import merging
from bot.github.repository import GitHubRepository, unless_absent
from bot.model.pulls import BranchRules
from bot.service.checks.listing import CHECKS
from bot.settings.schema import Repository, Settings
from bot.setup.results import Check, failed, ok, unknown, warning

MOST_BRANCHES = 10  # each costs two requests


def read_rules(repository: GitHubRepository, configured: Repository) -> dict[str, BranchRules]:
    """Reads the rules of the branches that matter.

    Those are the default one, those that a job file names, and the bases of the newest open pull requests.
    """
    named = (name for job in configured.jobs.values() for name in job.branches)
    branches = [
        repository.identity().default_branch,
        *(name for name in named if not re.search(r"[*?\[]", name)),
        *repository.get("/pulls", lambda pulls: [str(pull["base"]["ref"]) for pull in pulls]),
    ]
    found = {}
    for branch in list(dict.fromkeys(filter(None, branches)))[:MOST_BRANCHES]:
        if rules := unless_absent(partial(merging.branch_rules, repository, branch)):
            found[branch] = rules
    return found


def judge_required_checks(
    name: str, settings: Settings, configured: Repository, rules: Mapping[str, BranchRules]
) -> Check:
    tied = []
    foreign = []
    on_request = []
    required = []
    for branch, each in rules.items():
        ours = _contexts(settings, configured, branch)
        optional = {job.context.lower() for job in configured.jobs_for(branch) if job.optional}
        for check in each.checks:
            label = f"{check.context} on {branch}"
            required.append(label)
            if check.context.lower() not in ours:
                foreign.append(label)
            elif check.app_id not in (None, settings.github.app_id):
                tied.append(f"{label} (App {check.app_id})")
            elif check.context.lower() in optional:
                on_request.append(label)
    unposted = f"no job here posts {_listed(foreign)}"
    if tied:
        detail = f"GitHub takes only another App's status for {_listed(tied)}"
        source = "any source, or the bot's App" if settings.github.app_id else "any source"
        fix = f"in the branch's protection or ruleset, set the check's source to {source}"
        return failed(name, f"{detail}; {unposted}" if foreign else detail, fix)
    if foreign:
        fix = "unless another service posts it, correct the job's `context` or stop requiring it"
        return warning(name, unposted, fix)
    if on_request:
        detail = f"an optional job posts {_listed(on_request)}: only on request, and never in a merge queue"
        return warning(name, detail, "stop requiring it; `overall_context` counts it once it is asked for")
    if hidden := [branch for branch, each in rules.items() if not each.is_complete]:
        fix = "see that each required check is posted here, and is tied to no other App"
        return unknown(name, f"GitHub does not show the bot all the rules of {_listed(hidden)}", fix)
    return ok(name, f"the bot posts {_listed(required)}" if required else "none is required")


def judge_merge_queue(
    name: str, repository: GitHubRepository, configured: Repository, rules: Mapping[str, BranchRules]
) -> Check:
    """Says whether the bot follows the merge queue, if there is one."""
    queues = [branch for branch, each in rules.items() if each.has_merge_queue]
    queues = queues or _bases_of_groups(repository)
    if configured.merge_queue:
        return ok(name, f"followed on {_listed(queues)}" if queues else "followed, though GitHub shows none")
    if queues:
        detail = f"the bot does not follow the queue of {_listed(queues)}, so its statuses never come there"
        return failed(name, detail, f"set merge_queue: true under repositories.{configured.name}")
    if not all(each.is_complete for each in rules.values()):
        return unknown(name, "GitHub does not show the bot all the rules", "if there is one, set merge_queue")
    return ok(name, "GitHub shows none")


def _bases_of_groups(repository: GitHubRepository) -> list[str]:
    """Finds the queues that a branch's protection asks for, which show only by their present groups."""
    entries = merging.queue_entries(repository)
    open_pulls = {pull.number for pull in repository.open_pulls()} if entries else set()
    bases = []
    for entry in entries:
        if entry.base in bases or (entry.number and entry.number not in open_pulls):
            continue
        age = merging.commit_age(repository, entry.head)
        if age is None or age.seconds <= LONGEST_TIMEOUT:
            bases.append(entry.base)
    return bases


def _contexts(settings: Settings, configured: Repository, branch: str) -> set[str]:
    """Returns the contexts that the bot posts for this base branch, in lower case."""
    here = configured.model_copy(update={"jobs": {job.name: job for job in configured.jobs_for(branch)}})
    contexts = [
        *(job.context for job in here.jobs.values()),
        *(check.context(settings) for check in CHECKS if check.applies(settings, here)),
        configured.overall_context or "",
    ]
    return {context.lower() for context in contexts}


def _listed(names: list[str]) -> str:
    return ", ".join(dict.fromkeys(names))
