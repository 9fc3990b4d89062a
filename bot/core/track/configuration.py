"""Following edits of the job files. A job's past belongs to its pipeline, not to its name."""

from dataclasses import replace

from bot.core.turn import Turn
from bot.model.job_memory import JobMemory
from bot.settings.jobpaths import job_path


def follow_configuration(turn: Turn) -> None:
    """Files each job's memory under its present name. It must run before Jenkins is read."""
    memory = turn.memory
    paths = {job.name: job_path(job, turn.records.number).lower() for job in turn.watched}
    unclaimed = dict(memory.jobs)
    jobs: dict[str, JobMemory] = {}
    new_names = {}
    for name, path in paths.items():
        if (old_name := _name_in(unclaimed, name, path)) is not None:
            jobs[name] = unclaimed.pop(old_name)
            new_names[old_name] = name
            if old_name != name:
                _ask_again_for_diagnoses(turn, jobs[name], name)

    for name in unclaimed.keys() & paths.keys():
        memory.consents.overrides.pop(name, None)  # it was about the job that had this name before
    memory.consents.rename_jobs(new_names)
    for optional_jobs in memory.optional_jobs_of.values():
        optional_jobs[:] = [new_names.get(name, name) for name in optional_jobs]

    for name, path in paths.items():
        if name not in jobs:
            memory.consents.overrides.pop(name, None)
            jobs[name] = _take_back(memory.former_jobs, path) or _new_memory(turn, unclaimed.get(name))
        jobs[name].path = path

    # The rest is kept, so that a void build stays void if its job returns.
    for name, known in unclaimed.items():
        known.end_hold()
        _ask_again_for_diagnoses(turn, known, name)
        if name in jobs:
            _hand_over_wanted_start(known, jobs[name])
            memory.former_jobs.append(known)
        else:
            jobs[name] = known
    memory.jobs = jobs


def _name_in(jobs: dict[str, JobMemory], name: str, path: str) -> str | None:
    """Returns the name under which the job with this path is remembered, and prefers its present one."""
    if name in jobs and jobs[name].path in ("", path):
        return name
    return next((each for each, known in jobs.items() if known.path == path), None)


def _take_back(former_jobs: list[JobMemory], path: str) -> JobMemory | None:
    """Removes the former job with this path from the list, and returns it."""
    for index, known in enumerate(former_jobs):
        if known.path == path:
            return former_jobs.pop(index)
    return None


def _new_memory(turn: Turn, namesake: JobMemory | None) -> JobMemory:
    """Returns the memory of a job that is new, or that has a new pipeline."""
    memory = JobMemory(base_changed_at=turn.now if turn.memory.base_changed else None)
    if namesake:
        memory.next_id = namesake.next_id
        memory.commanded = namesake.commanded
    return memory


def _ask_again_for_diagnoses(turn: Turn, memory: JobMemory, name: str) -> None:
    """Forgets that unread failures were asked about, since the task that reads one knows its job by name."""
    for attempt in memory.attempts:
        if (name, attempt.number, attempt.started_at) not in turn.records.diagnoses:
            attempt.end.triage_asked = False


def _hand_over_wanted_start(former: JobMemory, heir: JobMemory) -> None:
    """Makes the job that has taken over a name owe the start that was asked for under that name."""
    if former.put_off:
        former.forget_problem()
    if former.wanted and not heir.wanted:
        heir.want_start(replace(former.wanted, met_from=None, triggers=0))
    former.drop_wanted_start()
